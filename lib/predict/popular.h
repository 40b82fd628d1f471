/* The items in order of popularity, for back-fill and for the popularity baseline. */
#ifndef RS_PREDICT_POPULAR_H
#define RS_PREDICT_POPULAR_H

#include "core/status.h"
#include "kernels/bits.h"
#include "predict/selection.h"

typedef struct {
    int32_t n_items;
    const float *popularity; /* borrowed */
    int32_t *order;          /* most popular first */
    const rs_bits_kernels *kernels;
} rs_popular;

recsys_status rs_popular_init(rs_popular *popular, int32_t n_items, const float *popularity, int32_t simd);
void rs_popular_free(rs_popular *popular);

/* Fills an empty selection by popularity. `places` is scratch for n_items + RS_LIST_BITS_SLACK indices, unless
 * the selection lists its items. */
void rs_popular_select(const rs_popular *popular, rs_selection *selection, int32_t *places);

#endif
