/* Changing how an item-item model weighs popular items, without a fit. */
#ifndef RS_TUNE_RESCALE_H
#define RS_TUNE_RESCALE_H

#include "model/model.h"

/* A copy of `model` with s_ij *= d_i^source_exponent d_j^-target_exponent, where d is an item's popularity over the
 * mean. A fit with its exponents that much higher differs only in which weights top_k drops, and in entries that count
 * for a degree but not for popularity. O(weights). */
recsys_status rs_rescale(const recsys_model *model, double source_exponent, double target_exponent, recsys_model **out);

#endif
