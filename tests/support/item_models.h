/* Fitting item-item models on small matrices, and reading them densely. */
#ifndef TEST_SUPPORT_ITEM_MODELS_H
#define TEST_SUPPORT_ITEM_MODELS_H

#include "support/matrices.h"

#include <recsys/slim.h>

/* A URM without ids. It frees `ratings`. */
recsys_urm *urm_taking(rs_csr ratings);

/* Fails the test unless the fit works. */
recsys_slim *fit_item_model(const recsys_urm *ratings, const recsys_options *options);

/* S[item][target]. */
double weight_of(const recsys_slim *model, int32_t item, int32_t target);

/* The same shape, and each weight within `margin`. */
void assert_weights_near(const recsys_slim *a, const recsys_slim *b, double margin);

/* `pruned` has the k weights of largest size in each column of `whole`, the lower item first among equals. */
void assert_top_k_of(const recsys_slim *pruned, const recsys_slim *whole, int32_t k);

#endif
