/* The whole of G = R'R, for a catalogue that is small beside the ratings. */
#ifndef RS_ELASTICNET_GRAM_MATRIX_H
#define RS_ELASTICNET_GRAM_MATRIX_H

#include "elasticnet/stopping.h"
#include "kernels/working_set.h"
#include "sparse/gram.h"

typedef struct {
    int32_t n_items;
    int32_t stride; /* rows are padded with zeros to RS_GRAM_PADDING */
    float *cells;   /* NULL until built; freed with rs_free */
} rs_gram_matrix;

/* Whether G takes no more than a fixed number of bytes for each rating, so that memory stays linear in the data. */
bool rs_gram_matrix_is_small(const rs_csr *ratings);

/* An interruption leaves G incomplete. */
recsys_status rs_gram_matrix_build(const rs_gram *ratings, int32_t threads, rs_interruption interruption,
                                   rs_gram_matrix *gram);

/* An odd number of cache lines, or a column's cells would compete for the same few places in the cache. */
static inline int32_t rs_gram_stride(int32_t n_items)
{
    return (int32_t)(rs_blocks(n_items, RS_GRAM_PADDING) | 1) * RS_GRAM_PADDING;
}

static inline const float *rs_gram_row(const rs_gram_matrix *gram, int32_t item)
{
    return gram->cells + (int64_t)item * gram->stride;
}

#endif
