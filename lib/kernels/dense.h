/* Dense linear algebra in single precision, on one thread, without locks or allocation: safe to call once per row.
 *
 * Matrices are row-major. A "padded" matrix or vector has room for a whole number of SIMD vectors in each row, and
 * zeros beyond its last column. */
#ifndef RS_KERNELS_DENSE_H
#define RS_KERNELS_DENSE_H

#include "kernels/dispatch.h"

#include <stdbool.h>

/* Element (r, c) is data[r * row_step + c * column_step], so swapping the steps transposes. */
typedef struct {
    const void *data;
    int64_t row_step, column_step;
} rs_view;

/* out = scale * left * right, where left is n_rows x depth and right is depth x n_columns. Nothing need be padded.
 * Fastest with 96 or more rows, and where right's column_step is 1. */
typedef struct {
    int32_t n_rows, n_columns, depth;
    rs_view left, right;
    float scale;
    void *out; /* overlaps neither input */
    int64_t out_stride;
    bool accumulate; /* add to `out` */
    bool upper;      /* only the upper triangle is wanted (syrk): what lies below the diagonal is left undefined */
} rs_product;

typedef struct {
    int32_t lanes; /* floats in a SIMD vector */

    void (*multiply)(const rs_product *product);

    /* Overwrites the upper triangle of the padded, positive semi-definite A with U, where A = U'U. What is below the
     * diagonal is ignored and left undefined. A row that depends on those above it, to rounding, becomes zero: returns
     * how many did. Unblocked for the cache, so best up to a few hundred rows. */
    int32_t (*cholesky)(int32_t n, float *matrix, int64_t stride);

    /* Overwrites the padded b with a solution of U'U x = b, which is 0 at the dependent rows. */
    void (*cholesky_solve)(int32_t n, const float *factor, int64_t stride, float *b);

    /* The same, plus U^-1 noise for n numbers: where they are standard normal, the covariance is the inverse of U'U. */
    void (*cholesky_draw)(int32_t n, const float *factor, int64_t stride, const float *noise, float *b);

    /* On n floats, not padded: x . y;  y += a x;  out = x * y by elements;  sums += a x * x by elements. */
    float (*dot)(int32_t n, const float *x, const float *y);
    void (*add_scaled)(int32_t n, float a, const float *x, float *y);
    void (*multiply_elements)(int32_t n, const float *x, const float *y, float *out);
    void (*add_squares)(int32_t n, float a, const float *x, float *sums);
} rs_dense_kernels;

/* The same product, of doubles. */
typedef struct {
    void (*multiply)(const rs_product *product);
} rs_double_kernels;

RS_DECLARE_KERNELS(dense)
RS_DECLARE_KERNELS(double)

#endif
