/* The items in order of a score that is the same for everyone: for back-fill, trend and the popularity baseline. */
#ifndef RS_PREDICT_POPULAR_H
#define RS_PREDICT_POPULAR_H

#include "kernels/bits.h"
#include "predict/selection.h"

typedef struct rs_popular {
    int32_t n_items;
    const float *popularity; /* borrowed */
    int32_t *order;          /* most popular first */
    const rs_bits_kernels *kernels;
} rs_popular;

recsys_status rs_popular_init(rs_popular *popular, int32_t n_items, const float *popularity, int32_t simd);
void rs_popular_free(rs_popular *popular);

/* Selects by popularity, as the selection adjusts it, among the items that are not in `taken` (may be NULL). */
void rs_popular_select(const rs_popular *popular, rs_selection *selection, const uint64_t *taken);

/* Offers a selection under a trend every item whose prior alone could bring it in. Each takes its own score out of
 * `scores`, where it leaves RS_UNSCORED. */
void rs_offer_trending(rs_selection *selection, float *scores);

#endif
