/* A sparse stand-in for R'R + l2 I, factorised. */
#ifndef RS_EASE_PRUNED_GRAM_H
#define RS_EASE_PRUNED_GRAM_H

#include "ease/ease.h"

/* The most entries that the factor may have: solving with it then costs less than multiplying by R'R. */
int64_t rs_pruned_factor_limit(const rs_csr *ratings);

/* The Cholesky factor, as rs_sparse_cholesky gives it, of R'R + l2 I with only its strongest correlations.
 * Fills `scales` with one over the root of its diagonal. */
recsys_status rs_factorise_pruned_gram(const rs_ease_problem *problem, const rs_run *run, float *scales,
                                       rs_csr *factor);

#endif
