/* The public data sets under RECSYS_DATA. Each call skips the running test if that is not set. */
#ifndef TEST_SUPPORT_REAL_DATA_H
#define TEST_SUPPORT_REAL_DATA_H

#include "support/metric.h"

typedef struct {
    recsys_urm *train, *test;
    recsys_urm *candidates; /* NULL where every unseen item is ranked */
} real_split;

/* The path of "folder/file", which lasts until the next call. */
const char *real_data_path(const char *name);

/* "ml-100k" (fold 1) and "ml-1m" (every fifth row held out) hold ratings. "ml-1m-ncf", "ml-1m-ganmf", "gowalla",
 * "yelp2018" and "polimi-2021" hold ones. */
real_split load_split(const char *name);
void free_split(real_split *split);

/* Top-20 lists under the split's own protocol. The caller frees the result. */
recsys_evaluation *evaluate_on(recsys_predictor *predictor, const real_split *split);

/* The same for an item-item model fitted to the training set, every target of which must converge. */
recsys_evaluation *evaluate_item_model(const real_split *split, const recsys_options *options);

/* Evaluates for just one metric, which may also be "rmse" or "mae". */
double score_on(recsys_predictor *predictor, const real_split *split, const char *metric);

#endif
