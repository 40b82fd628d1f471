/* The means of Gibbs samples, which make a model of the size of one. Rotating both sides changes no score, so a chain
 * drifts through the rotations, and plain means would fade to 0. Each sample is therefore first rotated to lie closest
 * to the sum of those before it. */
#ifndef RS_ALS_POSTERIOR_H
#define RS_ALS_POSTERIOR_H

#include "als/factorisation.h"

/* One side of one sample. */
typedef struct {
    const rs_side *side;                     /* whose weights are the rows' numbers of entries */
    const rs_factors *who_rated, *catalogue; /* the maps that give the rows' centres */
    double mean, penalties[2];               /* the latter on a factor and on the bias */
} rs_sample;

/* Sums of those. A row's bias is in the column after its factors. */
typedef struct {
    rs_factors rows, who_rated, catalogue;
    double count, mean, penalties[2];
    double *moments; /* k x k: the sum of x x' over the entries' rows */
    float *scratch;  /* a block of rows, and then a square */
} rs_posterior;

/* Three matrices with a side of the factors' stride. */
typedef struct {
    float *rotation, *square, *next;
} rs_alignment;

/* Both start zeroed, and must be freed even after a failure. */
recsys_status rs_posterior_start(const rs_factors *rows, int32_t n_others, int32_t n_features, rs_posterior *posterior);
void rs_posterior_free(rs_posterior *posterior);
recsys_status rs_alignment_alloc(const rs_factors *shape, rs_alignment *alignment);
void rs_alignment_free(rs_alignment *alignment);

/* Finds the rotation that takes `rows` closest to their sum so far (the orthogonal Procrustes problem). */
void rs_align(const rs_alignment *alignment, const rs_factors *rows, const rs_posterior *posterior, int32_t simd);

void rs_posterior_add(rs_posterior *posterior, const rs_sample *sample, const rs_alignment *alignment, int32_t simd);

/* Puts the means in the place of the fit's rows, mean and map of features, and gives each side its learned prior. */
recsys_status rs_posterior_finish(rs_posterior *users, rs_posterior *items, rs_factorisation *fit);

#endif
