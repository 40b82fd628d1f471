/* Sparse Cholesky factorisation, by CHOLMOD, which is loaded on first use since it brings BLAS, METIS and OpenMP. */
#ifndef RS_SPARSE_CHOLESKY_H
#define RS_SPARSE_CHOLESKY_H

#include "sparse/csr.h"

typedef struct {
    const rs_csr *off_diagonal; /* of a symmetric matrix: only the entries left of the diagonal are read */
    const double *diagonal;
    const double *min_pivots; /* for each row; a smaller pivot counts as a breakdown */
    int64_t max_entries;      /* of the factor */
} rs_cholesky_problem;

/* Fails, with the reason, if CHOLMOD cannot be loaded or was left out. */
recsys_status rs_require_cholmod(void);

/* A = L L', after a reordering that keeps L sparse. Row k of *factor is the k-th column of L, with its rows under their
 * indices in A: the pivot first, the others in no order. *factor is left zeroed, which is no failure, if it would be
 * too large or breaks down. */
recsys_status rs_sparse_cholesky(const rs_cholesky_problem *problem, rs_csr *factor);

#endif
