#include "kernels/dense.h"

#include "core/numbers.h"
#include "kernels/vector.h"

#include <math.h>

typedef float real;
#include "kernels/simd/product.h"

/* Where the vector that holds `column` starts. */
RS_INLINE int64_t vector_start(int64_t column)
{
    return column / RS_LANES * RS_LANES;
}

/* True in the lanes of the vector at `start` that are at or after `column`. */
RS_INLINE rs_mask lanes_from(int64_t start, int64_t column)
{
    rs_mask lane;
    RS_UNROLL
    for (int32_t k = 0; k < RS_LANES; k++)
        lane[k] = k;
    return lane >= (int32_t)(column - start);
}

/* Takes U[0:first]'U[0:first] from the strip of rows that starts at `first`. */
static void subtract_finished_rows(int64_t n, float *matrix, int64_t stride, int64_t first)
{
    tile t = {.n_rows = (int32_t)rs_min(TILE_ROWS, n - first), .depth = (int32_t)first, .scale = -1};
    t.left = (rs_view){matrix + first, 1, stride};
    t.right_stride = t.out_stride = stride;
    t.accumulate = true;
    for (int64_t column = vector_start(first); column < n; column += TILE_COLUMNS) {
        t.right = matrix + column;
        t.out = matrix + first * stride + column;
        multiply_tile(&t, rs_blocks(rs_min(TILE_COLUMNS, n - column), RS_LANES));
    }
}

/* Finishes row `first` + `offset` of U from the rows above it in its strip. False if its pivot is below `least`. */
RS_INLINE bool finish_row(int64_t n, float *strip, int64_t stride, int64_t first, const int64_t offset, float least)
{
    const int64_t diagonal = first + offset, start = vector_start(diagonal);
    float *row = strip + offset * stride;
    float above[TILE_ROWS], pivot = row[diagonal];
    RS_UNROLL
    for (int64_t r = 0; r < offset; r++) {
        above[r] = strip[r * stride + diagonal];
        pivot -= above[r] * above[r];
    }
    const bool is_dependent = pivot <= least && isfinite(least); /* an overflow must show in the result */
    const float scale = is_dependent ? 0 : 1 / sqrtf(pivot);
    for (int64_t column = start; column < n; column += RS_LANES) {
        rs_vector rest = rs_load(row + column);
        RS_UNROLL
        for (int64_t r = 0; r < offset; r++)
            rest -= above[r] * rs_load(strip + r * stride + column);
        rs_store(row + column, rs_select(lanes_from(column, diagonal), scale * rest, rs_splat(0)));
    }
    return !is_dependent;
}

/* Left-looking, by strips of rows, so that nearly all the work is in tiles. */
static int32_t cholesky(int32_t n, float *matrix, int64_t stride)
{
    const float rounding = 1e-6F;
    int32_t n_dependent = 0;
    for (int64_t first = 0; first < n; first += TILE_ROWS) {
        float *strip = matrix + first * stride, least[TILE_ROWS] = {0};
        for (int64_t r = 0; r < rs_min(TILE_ROWS, n - first); r++)
            least[r] = rounding * strip[r * stride + first + r];
        subtract_finished_rows(n, matrix, stride, first);
        RS_UNROLL
        for (int64_t r = 0; r < TILE_ROWS; r++)
            if (first + r < n)
                n_dependent += !finish_row(n, strip, stride, first, r, least[r]);
    }
    return n_dependent;
}

static void cholesky_draw(int32_t n, const float *factor, int64_t stride, const float *noise, float *b)
{
    for (int64_t j = 0; j < n; j++) { /* U'z = b */
        const float *row = factor + j * stride;
        const float z = b[j] * (row[j] == 0 ? 0 : 1 / row[j]);
        for (int64_t c = vector_start(j); c < n; c += RS_LANES) {
            const rs_vector rest = rs_load(b + c) - z * rs_load(row + c);
            rs_store(b + c, rs_select(lanes_from(c, j) & ~lanes_from(c, j + 1), rs_splat(z), rest));
        }
    }
    for (int64_t j = 0; noise && j < n; j++)
        b[j] += noise[j];
    for (int64_t j = n - 1; j >= 0; j--) { /* U x = z */
        const float *row = factor + j * stride;
        const int64_t start = vector_start(j);
        rs_vector known = rs_splat(0);
        for (int64_t c = vector_start(n - 1); c > start; c -= RS_LANES)
            known += rs_load(row + c) * rs_load(b + c);
        const rs_vector own = rs_load(b + start);
        const rs_mask after = lanes_from(start, j + 1);
        known += rs_select(after, rs_load(row + start), rs_splat(0)) * own;
        const float x = (b[j] - rs_sum(known)) * (row[j] == 0 ? 0 : 1 / row[j]);
        rs_store(b + start, rs_select(lanes_from(start, j) & ~after, rs_splat(x), own));
    }
}

static void cholesky_solve(int32_t n, const float *factor, int64_t stride, float *b)
{
    cholesky_draw(n, factor, stride, NULL, b);
}

static float dot(int32_t n, const float *x, const float *y)
{
    const int64_t n_whole = vector_start(n);
    rs_vector sums = rs_splat(0);
    for (int64_t k = 0; k < n_whole; k += RS_LANES)
        sums += rs_load(x + k) * rs_load(y + k);
    float sum = rs_sum(sums);
    for (int64_t k = n_whole; k < n; k++)
        sum += x[k] * y[k];
    return sum;
}

static void add_scaled(int32_t n, float a, const float *restrict x, float *restrict y)
{
    for (int64_t k = 0; k < n; k++)
        y[k] += a * x[k];
}

static void multiply_elements(int32_t n, const float *x, const float *y, float *out)
{
    const int64_t n_whole = vector_start(n);
    for (int64_t k = 0; k < n_whole; k += RS_LANES)
        rs_store(out + k, rs_load(x + k) * rs_load(y + k));
    for (int64_t k = n_whole; k < n; k++)
        out[k] = x[k] * y[k];
}

static void add_squares(int32_t n, float a, const float *restrict x, float *restrict sums)
{
    for (int64_t k = 0; k < n; k++)
        sums[k] += a * x[k] * x[k];
}

const rs_dense_kernels RS_KERNEL_TABLE(dense) = {
    RS_LANES, multiply, cholesky, cholesky_solve, cholesky_draw, dot, add_scaled, multiply_elements, add_squares,
};
