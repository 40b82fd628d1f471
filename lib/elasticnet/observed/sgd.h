/* Stochastic gradient descent on one target's regression. */
#ifndef RS_ELASTICNET_OBSERVED_SGD_H
#define RS_ELASTICNET_OBSERVED_SGD_H

#include "elasticnet/observed/regression.h"

/* Scratch memory: starts zeroed, and grows as needed. */
typedef struct {
    struct rs_sgd_weight *weights; /* one for each active feature */
    struct rs_sgd_entry *entries;  /* the active features' values, sample by sample */
    int64_t *offsets;              /* of each sample's entries */
    int32_t *order;                /* of the samples */
    int32_t *place_of;             /* each feature's place among the active ones, or -1 */
    int64_t weights_capacity, entries_capacity, offsets_capacity, order_capacity, places_capacity;
} rs_sgd;

/* Prepares for epochs on the active features of a regression that has just been checked. A NaN `learning_rate` is
 * chosen from the data. */
recsys_status rs_sgd_begin(rs_sgd *sgd, const rs_regression *regression, double learning_rate);

/* Moves the regression's weights. Returns half the sum of the squared errors that it met, or infinity for NaN. */
double rs_sgd_epoch(const rs_sgd *sgd, rs_regression *regression);

/* The most memory for a regression of this size, whose samples have `n_entries` in all. */
double rs_sgd_bytes(double n_samples, double n_features, double n_entries);

void rs_sgd_free(rs_sgd *sgd);

#endif
