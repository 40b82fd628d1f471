/* A similarity, prepared for one matrix: what is left to do for a pair of items is a dot product and a division. */
#ifndef RS_SIMILARITY_MEASURE_H
#define RS_SIMILARITY_MEASURE_H

#include "kernels/similarity.h"
#include "similarity/similarity.h"

typedef struct {
    const rs_neighbour_problem *problem;
    rs_csr by_user, by_item; /* the ratings' entries, with the values that the similarity compares */
    float *own_values;       /* by_user's, unless they are the ratings' own */
    float *item_terms;       /* what each item brings to the denominator as a neighbour */
} rs_measure;

/* Fills in a zeroed measure, which must be freed even if this fails. */
recsys_status rs_measure_init(rs_measure *self, const rs_neighbour_problem *problem, const rs_checkpoint *checkpoint);
void rs_measure_free(rs_measure *self);

/* The most memory that rs_measure_init takes. */
double rs_measure_bytes(const rs_neighbour_problem *problem, int32_t threads);

rs_similarity_formula rs_measure_formula(const rs_measure *self, int32_t target);

#endif
