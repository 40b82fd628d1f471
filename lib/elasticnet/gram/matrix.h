/* G = R'R, dense: whole for a catalogue that is small beside the ratings, else among the most popular items.
 * Those come first, so that the cells in most use lie together. */
#ifndef RS_ELASTICNET_GRAM_MATRIX_H
#define RS_ELASTICNET_GRAM_MATRIX_H

#include "core/numbers.h"
#include "kernels/working_set.h"
#include "sparse/gram.h"

typedef struct {
    int32_t size;
    int32_t stride;    /* rows are padded with zeros to RS_GRAM_PADDING */
    bool is_narrow;    /* counts that fit 16 bits take half the memory, and half the time to read */
    bool is_whole;     /* it has every item */
    void *cells;       /* uint16_t if is_narrow, else float; NULL until counted */
    int32_t *items;    /* the item at each index */
    int32_t *index_of; /* each item's index, or -1 */
} rs_gram_matrix;

/* For how many items G is worth building within `most_bytes`: all, some or 0. It never takes more than a fixed number
 * of bytes for each rating, so memory stays linear in the data. */
int32_t rs_gram_matrix_size(const rs_csr *ratings, double most_bytes);

/* Sets all but the cells. The caller frees the zeroed `gram` whether or not this works. */
recsys_status rs_gram_matrix_lay_out(rs_gram ratings, int32_t size, rs_gram_matrix *gram);
void rs_gram_matrix_free(rs_gram_matrix *gram);

/* An odd number of cache lines, or a column's cells would compete for the same few places in the cache. */
static inline int32_t rs_gram_stride(int32_t size)
{
    return (int32_t)(rs_blocks(size, RS_GRAM_PADDING) | 1) * RS_GRAM_PADDING;
}

/* At most. */
static inline double rs_gram_bytes(int32_t size)
{
    return (double)size * rs_gram_stride(size) * sizeof(float);
}

/* The most indices in a thread's own copy of a block of G: 150 MB. */
static inline int32_t rs_gram_block_room(int32_t size)
{
    return (int32_t)rs_min(size, 6144);
}

static inline void *rs_gram_row(const rs_gram_matrix *gram, int32_t index)
{
    return (char *)gram->cells + (int64_t)index * gram->stride * rs_gram_cell_size(gram->is_narrow);
}

#endif
