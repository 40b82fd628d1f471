/* Every user's top 10 under a fitted model, to compare one model with another. */
#ifndef TEST_SUPPORT_TOP_TEN_H
#define TEST_SUPPORT_TOP_TEN_H

#include "support/check.h"

#include <recsys/predict.h>

/* Fits `ratings`, and serves with them as the histories. */
recsys_predictor *fit_and_serve(const recsys_urm *ratings, const recsys_options *fit, const recsys_options *options);

/* The share of the items in the top 10s of the users of `a` that their top 10s in `b` lack, by id. Frees `b`. */
double share_changed(recsys_predictor *a, recsys_predictor *b);

/* `ratings` with a random thousandth of the values multiplied by 1,000. */
recsys_urm *with_wild_values(const recsys_urm *ratings, uint64_t seed);

#endif
