/* What the defaults and the model need to know of the ratings. */
#ifndef RS_MF_SUMMARY_H
#define RS_MF_SUMMARY_H

#include "als/loss.h"

typedef struct {
    double n_users, n_items, n_entries;
    float min, max;
    double mean, variance;
    double mean_size; /* of |r| */
} rs_rating_summary;

/* With no entries, min is FLT_MAX, max is -FLT_MAX and the means are 0. */
rs_rating_summary rs_summarise_ratings(const rs_csr *ratings);

/* The root mean square of what the biases and factors must fit under `loss`; 1 where that is 0. */
double rs_rating_spread(const rs_rating_summary *ratings, const rs_loss *loss);

#endif
