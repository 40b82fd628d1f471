#include "kernels/blocks.h"

#include "kernels/vector.h"

#include <math.h>

static void pack_row(const float *restrict products, const int32_t *restrict members, int32_t count, float unit,
                     int16_t *restrict cells)
{
    const float scale = 1 / unit;
    for (int32_t k = 0; k < count; k++) {
        const float cell = products[members[k]] * scale;
        cells[k] = (int16_t)(cell + copysignf(0.5F, cell));
    }
}

typedef float quad __attribute__((vector_size(16)));

/* to = from', on 4 x 4 cells. */
RS_INLINE void transpose_tile(const float *from, int64_t stride, float *to)
{
    quad rows[4];
    for (int64_t k = 0; k < 4; k++)
        memcpy(&rows[k], from + k * stride, sizeof(quad));
    const quad a = {rows[0][0], rows[1][0], rows[0][1], rows[1][1]},
               b = {rows[2][0], rows[3][0], rows[2][1], rows[3][1]};
    const quad c = {rows[0][2], rows[1][2], rows[0][3], rows[1][3]},
               d = {rows[2][2], rows[3][2], rows[2][3], rows[3][3]};
    const quad columns[4] = {
        {a[0], a[1], b[0], b[1]}, {a[2], a[3], b[2], b[3]}, {c[0], c[1], d[0], d[1]}, {c[2], c[3], d[2], d[3]}};
    for (int64_t k = 0; k < 4; k++)
        memcpy(to + k * stride, &columns[k], sizeof(quad));
}

/* Copies the lower triangle to the upper, a strip of four rows at a time. */
RS_INLINE void mirror(int32_t count, int64_t stride, float *block)
{
    for (int64_t first = 0; first < count; first += 4) {
        const int64_t end = first + 4 < count ? first + 4 : count, in_tiles = end - first == 4 ? first : 0;
        for (int64_t column = 0; column < in_tiles; column += 4)
            transpose_tile(block + first * stride + column, stride, block + column * stride + first);
        for (int64_t row = first; row < end; row++)
            for (int64_t column = in_tiles; column < row; column++)
                block[column * stride + row] = block[row * stride + column];
    }
}

static void unpack(const int16_t *cells, const float *units, int32_t count, int64_t stride, float *block)
{
    for (int64_t row = 1; row < count; row++) {
        const int16_t *from = cells + rs_triangle_cells(row);
        for (int64_t k = 0; k < row; k += RS_LANES) {
            int16_t some __attribute__((vector_size(2 * RS_LANES)));
            memcpy(&some, from + k, sizeof some);
            const rs_mask wide = __builtin_convertvector(some, rs_mask);
            rs_store(block + row * stride + k, units[row] * __builtin_convertvector(wide, rs_vector));
        }
    }
    mirror(count, stride, block);
}

const rs_blocks_kernels RS_KERNEL_TABLE(blocks) = {pack_row, unpack};
