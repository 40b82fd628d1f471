/* Small symmetric blocks of the Gram matrix, packed as lower triangles of 16-bit cells. Row p has p cells, starts at
 * cell p (p - 1) / 2, and has a unit of its own. */
#ifndef RS_KERNELS_BLOCKS_H
#define RS_KERNELS_BLOCKS_H

#include "kernels/dispatch.h"

static inline int64_t rs_triangle_cells(int64_t n_rows)
{
    return n_rows * (n_rows - 1) / 2;
}

typedef struct {
    /* cells[k] = products[members[k]] / unit, rounded, for k < count. Each must fit in a cell. */
    void (*pack_row)(const float *products, const int32_t *members, int32_t count, float unit, int16_t *cells);

    /* Fills the count x count block but for its diagonal, which it spoils. `stride` is count rounded up to a multiple
     * of 16, or more. It may read 16 cells past the triangle. */
    void (*unpack)(const int16_t *cells, const float *units, int32_t count, int64_t stride, float *block);
} rs_blocks_kernels;

RS_DECLARE_KERNELS(blocks)

#endif
