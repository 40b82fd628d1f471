#include "kernels/dense.h"

#include "core/numbers.h"
#include "kernels/vector.h"

#include <math.h>

/* A tile of the result stays in registers while a strip of the left matrix meets a panel of the right one. */
enum {
    TILE_ROWS = 6,
    TILE_VECTORS = RS_REGISTERS / 8,
    TILE_COLUMNS = TILE_VECTORS * RS_LANES,
    PANEL_DEPTH = 128,
};

/* out (+)= scale * left * right, for up to TILE_ROWS rows and a whole number of vectors. */
typedef struct {
    int32_t n_rows, depth;
    rs_view left;
    const float *right;
    int64_t right_stride;
    float scale;
    float *out;
    int64_t out_stride;
    bool accumulate;
} tile;

RS_INLINE void multiply_tile_of(const tile *t, const int64_t n_vectors)
{
    rs_vector sums[TILE_ROWS][TILE_VECTORS];
    const float *left[TILE_ROWS];
    RS_UNROLL
    for (int64_t r = 0; r < TILE_ROWS; r++) {
        left[r] = t->left.data + rs_min(r, t->n_rows - 1) * t->left.row_step; /* spare rows repeat the last */
        RS_UNROLL
        for (int64_t v = 0; v < n_vectors; v++)
            sums[r][v] = rs_splat(0);
    }
    for (int64_t d = 0; d < t->depth; d++) {
        const float *right = t->right + d * t->right_stride;
        RS_UNROLL
        for (int64_t r = 0; r < TILE_ROWS; r++) {
            const float a = left[r][d * t->left.column_step];
            RS_UNROLL
            for (int64_t v = 0; v < n_vectors; v++)
                sums[r][v] += a * rs_load(right + v * RS_LANES);
        }
    }
    const tile copy = *t; /* or each store would make the compiler reload it */
    RS_UNROLL
    for (int64_t r = 0; r < TILE_ROWS; r++) {
        RS_UNROLL
        for (int64_t v = 0; v < n_vectors; v++) {
            if (r < copy.n_rows) {
                float *out = copy.out + r * copy.out_stride + v * RS_LANES;
                rs_store(out, copy.accumulate ? rs_load(out) + copy.scale * sums[r][v] : copy.scale * sums[r][v]);
            }
        }
    }
}

static void multiply_tile(const tile *t, int64_t n_vectors)
{
    if (n_vectors == TILE_VECTORS)
        multiply_tile_of(t, TILE_VECTORS);
    else if (n_vectors == 1)
        multiply_tile_of(t, 1);
#if RS_REGISTERS == 32
    else if (n_vectors == 2)
        multiply_tile_of(t, 2);
    else
        multiply_tile_of(t, 3);
#endif
}

/* A tile that ends inside a vector goes through a buffer. */
static void multiply_ragged_tile(const tile *t, int64_t n_columns)
{
    _Alignas(rs_vector) float buffer[TILE_ROWS][TILE_COLUMNS] = {0};
    tile whole = *t;
    whole.out = buffer[0];
    whole.out_stride = TILE_COLUMNS;
    whole.accumulate = false;
    multiply_tile(&whole, rs_blocks(n_columns, RS_LANES));
    for (int64_t r = 0; r < t->n_rows; r++) {
        float *out = t->out + r * t->out_stride;
        for (int64_t c = 0; c < n_columns; c++)
            out[c] = t->accumulate ? out[c] + buffer[r][c] : buffer[r][c];
    }
}

/* Copies a corner of `from` into contiguous, padded rows. */
static void pack_panel(rs_view from, int64_t depth, int64_t n_columns, float *panel)
{
    const int64_t n_whole = from.column_step == 1 ? n_columns / RS_LANES * RS_LANES : 0;
    for (int64_t d = 0; d < depth; d++) {
        const float *source = from.data + d * from.row_step;
        float *row = panel + d * TILE_COLUMNS;
        rs_store(row + (n_columns - 1) / RS_LANES * RS_LANES, rs_splat(0));
        RS_UNROLL
        for (int64_t c = 0; c < TILE_COLUMNS; c += RS_LANES)
            if (c < n_whole)
                rs_store(row + c, rs_load(source + c));
        for (int64_t c = n_whole; c < n_columns; c++)
            row[c] = source[c * from.column_step];
    }
}

static rs_view view_from(rs_view view, int64_t row, int64_t column)
{
    view.data += row * view.row_step + column * view.column_step;
    return view;
}

/* The share of the product that comes from the panel of `right` whose corner is (first, column). */
static void multiply_panel(const rs_product *p, int64_t first, int64_t column)
{
    _Alignas(rs_vector) float panel[PANEL_DEPTH * TILE_COLUMNS];
    const int64_t depth = rs_min(PANEL_DEPTH, p->depth - first), width = rs_min(TILE_COLUMNS, p->n_columns - column);
    pack_panel(view_from(p->right, first, column), depth, width, panel);

    tile t = {.depth = (int32_t)depth, .right_stride = TILE_COLUMNS, .scale = p->scale, .out_stride = p->out_stride};
    t.accumulate = p->accumulate || first > 0;
    const int64_t n_rows = p->upper ? rs_min(p->n_rows, column + width) : p->n_rows;
    for (int64_t row = 0; row < n_rows; row += TILE_ROWS) {
        const int64_t skipped = p->upper ? rs_max(row - column, 0) / RS_LANES * RS_LANES : 0;
        t.n_rows = (int32_t)rs_min(TILE_ROWS, n_rows - row);
        t.left = view_from(p->left, row, first);
        t.right = panel + skipped;
        t.out = p->out + row * p->out_stride + column + skipped;
        /* A large result comes from memory, while the tile's sums are found. */
        for (int64_t r = 0; p->accumulate && r < t.n_rows; r++)
            for (int64_t c = 0; c < TILE_COLUMNS; c += 16)
                __builtin_prefetch(t.out + r * t.out_stride + c, 1, 2);
        if (width % RS_LANES == 0)
            multiply_tile(&t, (width - skipped) / RS_LANES);
        else
            multiply_ragged_tile(&t, width - skipped);
    }
}

static void multiply(const rs_product *product)
{
    /* With no depth, one empty panel still writes the zeros. */
    for (int64_t first = 0; first < rs_max(product->depth, 1); first += PANEL_DEPTH)
        for (int64_t column = 0; column < product->n_columns; column += TILE_COLUMNS)
            multiply_panel(product, first, column);
}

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

static void cholesky_solve(int32_t n, const float *factor, int64_t stride, float *b)
{
    for (int64_t j = 0; j < n; j++) { /* U'z = b */
        const float *row = factor + j * stride;
        const float z = b[j] * (row[j] == 0 ? 0 : 1 / row[j]);
        for (int64_t c = vector_start(j); c < n; c += RS_LANES) {
            const rs_vector rest = rs_load(b + c) - z * rs_load(row + c);
            rs_store(b + c, rs_select(lanes_from(c, j) & ~lanes_from(c, j + 1), rs_splat(z), rest));
        }
    }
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
    RS_LANES, multiply, cholesky, cholesky_solve, dot, add_scaled, multiply_elements, add_squares,
};
