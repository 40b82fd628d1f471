/* Kernels on one row of a factor model. With the other side's vectors y_i fixed, the row's x minimises
 *
 *     1/2 sum_i [w_i (g_i - x . y_i)^2 + base g_i (1 - 2 x . y_i)]  +  1/2 sum_j diagonal_j x_j^2
 *
 * over its entries i. Explicit feedback has w = 1, the rating as goal g, no base, and the penalties as diagonal.
 * Implicit feedback has w = c - 1, g = p and base = 1, in a basis where Y'Y is diagonal and adds its spectrum to them.
 */
#ifndef RS_KERNELS_ROW_H
#define RS_KERNELS_ROW_H

#include "kernels/dispatch.h"

/* Entries come in whole groups; the spare ones have any vector, and 0 as weight and goal. */
enum { RS_ENTRY_GROUP = 4 };

/* After the entries' vectors come this many more, which are only prefetched: best those that the next rows need. */
enum { RS_ENTRIES_AHEAD = 32 };

/* Vectors have `stride` floats, padded as in dense.h. */
typedef struct {
    int64_t n_entries, stride;
    int64_t width; /* how much of each y_i to read: its stride, or less where all that follows is a 1 and then zeros */
    const float **vectors;
    float *weights, *goals;
    float base;
    float *diagonal;
    const float *pull;         /* NULL, or p: the objective also has the term -p . x */
    const float *mean_squares; /* of each column of Y, for the preconditioner */
    float *entry_scratch;      /* 2 n_entries */
    float *vector_scratch;     /* 4 stride */
} rs_row_problem;

/* Some whole vectors' width of the columns of a matrix. */
typedef struct {
    float *values;
    int64_t stride, width;
} rs_strip;

typedef struct {
    /* The objective at x. */
    double (*objective)(const rs_row_problem *row, const float *x);

    /* The same, and the negative of its gradient. */
    double (*downhill)(const rs_row_problem *row, const float *x, float *direction);

    /* Takes n_steps of preconditioned conjugate gradient from x, and moves x `relaxation` times as far as they lead,
     * which lowers the objective for any relaxation between 0 and 2. Returns the new objective. */
    double (*conjugate_gradient)(const rs_row_problem *row, int32_t n_steps, float relaxation, float *x);

    /* The upper triangle of sum_i w_i y_i y_i', in a matrix of `stride` rows. It reads each y_i whole. */
    void (*hessian)(const rs_row_problem *row, float *matrix);

    /* For n of a strip's rows z_r, each with a value v: sum = sum_r weights[r] v z_r, and returns sum_r weights[r] v^2.
     * NULL weights are all 1. */
    float (*sum_rows)(rs_strip strip, int32_t n, const int32_t *rows, const float *values, const float *weights,
                      float *sum);

    /* z_r -= v x, for the same. */
    void (*subtract_from_rows)(rs_strip strip, int32_t n, const int32_t *rows, const float *values, const float *x);
} rs_row_kernels;

RS_DECLARE_KERNELS(row)

#endif
