/* The tuned constants of the Gram method, and what it and the sweeps cost, in visits to a line that is in a core's own
 * cache: a choice counts work, never time. They were set on `tests/bench/run slim scale`. */
#ifndef RS_ELASTICNET_GRAM_TUNING_H
#define RS_ELASTICNET_GRAM_TUNING_H

#include "kernels/panel.h"

#include <math.h>

/* With few users even a whole sweep of the residuals costs next to nothing. With many they leave the cache. */
enum { FEW_USERS = 256, MANY_USERS = 1 << 17 };
enum { WHOLE_BYTES_PER_RATING = 160, PART_BYTES_PER_RATING = 16 };
#define MOST_BYTES 3.2e9

/* A round sweeps until the set's violation has shrunk by this factor; the items outside it then matter more. */
#define ROUND_SHRINKAGE 3e-3
#define RELAXATION 1.3F

/* A round admits twice as many items as have weights, or this many. A working set has room for several members
 * for each weight. */
enum { FEWEST_ADMITTED = 32, MEMBERS_PER_WEIGHT = 5 };

/* With fewer panels, a trial would cost too large a share of the fit. */
enum { PANELS_FOR_A_TRIAL = 16 };

/* The number of weights settles long before their values do. */
#define TRIAL_TOLERANCE 0.03

/* The saving leaves out what is lost by panels that start on the Gram matrix and give it up. */
#define LEAST_RETURN 2

/* A visit gets dearer as the residuals outgrow the caches. */
static inline double rs_cost_of_visits(double n_visits, int32_t n_users)
{
    return n_visits * fmax(cbrt(n_users / 16384.0), 1);
}

/* A panel's sweeps visit its entries about 8 times. */
static inline double rs_cost_of_sweeps(int64_t n_entries, int32_t n_users)
{
    return rs_cost_of_visits(8 * (double)n_entries, n_users);
}

/* For one target on the Gram matrix: `n_weights` of its rows are read a few times, and their block is swept. It counts
 * for a full panel of 32; with real values a panel has half the targets, but cells twice the size. */
static inline double rs_cost_of_rounds(double n_weights, int32_t n_items)
{
    return RS_PANEL_LANES * n_weights * (n_items / 3.0 + 7 * n_weights);
}

/* The number of weights at which rs_cost_of_rounds is `cost`. */
static inline int32_t rs_weights_within(double cost, int32_t n_items)
{
    const double linear = n_items / 3.0;
    return (int32_t)((sqrt(linear * linear + 4 * 7 * cost / RS_PANEL_LANES) - linear) / (2 * 7));
}

/* Of adding so many products of two ratings into the Gram matrix. */
static inline double rs_cost_of_counting(double n_products)
{
    return n_products / 2;
}

#endif
