/* What fits and queries cost, foreseen from the size of the data. The search is steered by these and not by the clock,
 * so that its result is the same on any machine and for any threads. The unit is about a nanosecond of one core. */
#ifndef RS_TUNE_COST_H
#define RS_TUNE_COST_H

#include "core/options.h"
#include "sparse/csr.h"

/* The total that progress is reported out of. */
enum { RS_WORK_STEPS = 1000 };

typedef struct {
    double fit, query;
    double fold_in; /* what recency adds to a query */
} rs_cost;

/* `options` may leave out what is auto, or be NULL. */
typedef rs_cost (*rs_cost_fn)(const rs_csr *ratings, const recsys_options *options);

rs_cost rs_cost_of_slim(const rs_csr *ratings, const recsys_options *options);
rs_cost rs_cost_of_next_item(const rs_csr *ratings, const recsys_options *options);
rs_cost rs_cost_of_inverse(const rs_csr *ratings, const recsys_options *options);
rs_cost rs_cost_of_factors(const rs_csr *ratings, const recsys_options *options);
rs_cost rs_cost_of_sampling(const rs_csr *ratings, const recsys_options *options);
rs_cost rs_cost_of_popularity(const rs_csr *ratings, const recsys_options *options);

/* Of making a predictor. */
double rs_serving_work(const rs_csr *ratings);

/* All that model=auto may spend. */
double rs_auto_budget(const rs_csr *ratings);

/* The number that an option has; `otherwise` if it has none. */
double rs_options_number(const recsys_options *options, const char *name, double otherwise);

#endif
