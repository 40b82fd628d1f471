/* Predictors of made-up models, each with every score that it should give. */
#ifndef TEST_SUPPORT_SERVED_H
#define TEST_SUPPORT_SERVED_H

#include "support/matrices.h"

#include <recsys/predict.h>

typedef struct {
    recsys_predictor *predictor; /* the only owner left of its model and histories */
    rs_csr histories;
    double *scores;     /* users x items, by the model's definition; NaN where there is no evidence */
    double *popularity; /* of each item */
    bool *has_dislikes; /* of each user, to a model that only ranks: then only positive scores are listed */
} served;

/* Signed weights in rows from empty to full, and signed ratings, in quarters: sums are exact, and tie and cancel. */
served serve_slim(int32_t n_users, int32_t n_items, const recsys_options *options);

typedef struct {
    int32_t n_factors;
    bool has_biases;
    float unit;  /* the size of an element, before each row is scaled by 1/16 to 4 */
    float shift; /* added to each element, in such units: a large one makes all the vectors nearly parallel */
} factor_shape;

/* Some items are copies of others, and some have no factors. User 0 has neither factors nor ratings. */
served serve_factors(int32_t n_users, int32_t n_items, factor_shape shape, const recsys_options *options);

served serve_popularity(int32_t n_users, int32_t n_items, const recsys_options *options);

void served_free(served *model);

/* 0, 1, ..., n - 1; the caller frees it with rs_free. */
int32_t *all_indices(int32_t n);

#endif
