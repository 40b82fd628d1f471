/* multiply(), the product of two matrices, for a source that has first defined the type `real`. */
#ifndef RS_KERNELS_SIMD_PRODUCT_H
#define RS_KERNELS_SIMD_PRODUCT_H

#include "core/numbers.h"
#include "kernels/dense.h"
#include "kernels/vector.h"

typedef real reals __attribute__((vector_size(sizeof(rs_vector))));

RS_INLINE reals load(const real *from)
{
    return (reals)rs_load((const float *)from);
}

RS_INLINE void store(real *to, reals vector)
{
    rs_store((float *)to, (rs_vector)vector);
}

/* A tile of the result stays in registers while a strip of the left matrix meets a panel of the right one. */
enum {
    LANES = sizeof(reals) / sizeof(real),
    TILE_ROWS = 6,
    TILE_VECTORS = RS_REGISTERS / 8,
    TILE_COLUMNS = TILE_VECTORS * LANES,
    PANEL_DEPTH = 128,
};

/* out (+)= scale * left * right, for up to TILE_ROWS rows and a whole number of vectors. */
typedef struct {
    int32_t n_rows, depth;
    rs_view left;
    const real *right;
    int64_t right_stride;
    real scale;
    real *out;
    int64_t out_stride;
    bool accumulate;
} tile;

RS_INLINE void multiply_tile_of(const tile *t, const int64_t n_vectors)
{
    reals sums[TILE_ROWS][TILE_VECTORS];
    const real *left[TILE_ROWS];
    RS_UNROLL
    for (int64_t r = 0; r < TILE_ROWS; r++) {
        left[r] =
            (const real *)t->left.data + rs_min(r, t->n_rows - 1) * t->left.row_step; /* spare rows repeat the last */
        RS_UNROLL
        for (int64_t v = 0; v < n_vectors; v++)
            sums[r][v] = (reals){0};
    }
    for (int64_t d = 0; d < t->depth; d++) {
        const real *right = t->right + d * t->right_stride;
        RS_UNROLL
        for (int64_t r = 0; r < TILE_ROWS; r++) {
            const real a = left[r][d * t->left.column_step];
            RS_UNROLL
            for (int64_t v = 0; v < n_vectors; v++)
                sums[r][v] += a * load(right + v * LANES);
        }
    }
    const tile copy = *t; /* or each store would make the compiler reload it */
    RS_UNROLL
    for (int64_t r = 0; r < TILE_ROWS; r++) {
        RS_UNROLL
        for (int64_t v = 0; v < n_vectors; v++) {
            if (r < copy.n_rows) {
                real *out = copy.out + r * copy.out_stride + v * LANES;
                store(out, copy.accumulate ? load(out) + copy.scale * sums[r][v] : copy.scale * sums[r][v]);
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
    _Alignas(reals) real buffer[TILE_ROWS][TILE_COLUMNS] = {0};
    tile whole = *t;
    whole.out = buffer[0];
    whole.out_stride = TILE_COLUMNS;
    whole.accumulate = false;
    multiply_tile(&whole, rs_blocks(n_columns, LANES));
    for (int64_t r = 0; r < t->n_rows; r++) {
        real *out = t->out + r * t->out_stride;
        for (int64_t c = 0; c < n_columns; c++)
            out[c] = t->accumulate ? out[c] + buffer[r][c] : buffer[r][c];
    }
}

/* Copies a corner of `from` into contiguous, padded rows. */
static void pack_panel(rs_view from, int64_t depth, int64_t n_columns, real *panel)
{
    const int64_t n_whole = from.column_step == 1 ? n_columns / LANES * LANES : 0;
    for (int64_t d = 0; d < depth; d++) {
        const real *source = (const real *)from.data + d * from.row_step;
        real *row = panel + d * TILE_COLUMNS;
        store(row + (n_columns - 1) / LANES * LANES, (reals){0});
        RS_UNROLL
        for (int64_t c = 0; c < TILE_COLUMNS; c += LANES)
            if (c < n_whole)
                store(row + c, load(source + c));
        for (int64_t c = n_whole; c < n_columns; c++)
            row[c] = source[c * from.column_step];
    }
}

static rs_view view_from(rs_view view, int64_t row, int64_t column)
{
    view.data = (const real *)view.data + row * view.row_step + column * view.column_step;
    return view;
}

/* The share of the product that comes from the panel of `right` whose corner is (first, column). */
static void multiply_panel(const rs_product *p, int64_t first, int64_t column)
{
    _Alignas(reals) real panel[PANEL_DEPTH * TILE_COLUMNS];
    const int64_t depth = rs_min(PANEL_DEPTH, p->depth - first), width = rs_min(TILE_COLUMNS, p->n_columns - column);
    pack_panel(view_from(p->right, first, column), depth, width, panel);

    tile t = {.depth = (int32_t)depth, .right_stride = TILE_COLUMNS, .scale = p->scale, .out_stride = p->out_stride};
    t.accumulate = p->accumulate || first > 0;
    const int64_t n_rows = p->upper ? rs_min(p->n_rows, column + width) : p->n_rows;
    for (int64_t row = 0; row < n_rows; row += TILE_ROWS) {
        const int64_t skipped = p->upper ? rs_max(row - column, 0) / LANES * LANES : 0;
        t.n_rows = (int32_t)rs_min(TILE_ROWS, n_rows - row);
        t.left = view_from(p->left, row, first);
        t.right = panel + skipped;
        t.out = (real *)p->out + row * p->out_stride + column + skipped;
        /* A large result comes from memory, while the tile's sums are found. */
        for (int64_t r = 0; p->accumulate && r < t.n_rows; r++)
            for (int64_t c = 0; c < TILE_COLUMNS; c += 64 / sizeof(real))
                __builtin_prefetch(t.out + r * t.out_stride + c, 1, 2);
        if (width % LANES == 0)
            multiply_tile(&t, (width - skipped) / LANES);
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

#endif
