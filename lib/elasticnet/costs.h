/* What the two methods cost, in visits to a line that is in a core's own cache. A choice counts work, never time. */
#ifndef RS_ELASTICNET_COSTS_H
#define RS_ELASTICNET_COSTS_H

#include "kernels/panel.h"

#include <math.h>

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
