/* A similarity, prepared for one matrix: what is left to do for a pair of items is a dot product and a division. */
#ifndef RS_SIMILARITY_COMPARISON_H
#define RS_SIMILARITY_COMPARISON_H

#include "kernels/similarity.h"
#include "similarity/similarity.h"

typedef struct {
    const rs_neighbour_problem *problem;
    rs_gram gram;      /* of the values that the similarity compares */
    float *item_terms; /* what each item brings to the denominator as a neighbour */

    rs_csr by_user, by_item; /* what `gram` points to, where the problem's own do not serve */
} rs_comparison;

/* Fills in a zeroed struct, which must be freed even if this fails. */
recsys_status rs_comparison_init(rs_comparison *self, const rs_neighbour_problem *problem, rs_watch *watch);
void rs_comparison_free(rs_comparison *self);

/* The most memory that rs_comparison_init takes. */
double rs_comparison_bytes(const rs_neighbour_problem *problem, int32_t threads);

rs_similarity_formula rs_comparison_formula(const rs_comparison *self, int32_t target);

#endif
