/* Under an item_exponent, each item has a weight that multiplies its values: see rs_item_weight. */
#ifndef RS_MF_ITEM_WEIGHTS_H
#define RS_MF_ITEM_WEIGHTS_H

#include "als/factors.h"

/* The weights of items with these numbers of entries, for the caller to free. If the loss has no item_scale yet, it
 * gets the one under which the mean entry weighs 1. */
recsys_status rs_weigh_counts(rs_loss *loss, int32_t n_items, const double *counts, float **out);

/* The same for the columns of `ratings`, in place of *weights. With no exponent it does nothing. */
recsys_status rs_weigh_items(rs_loss *loss, const rs_csr *ratings, float **weights);

#endif
