/* Inverting a dense positive definite matrix in place, in steps short enough for a cancel to be heard. */
#ifndef RS_EASE_ELIMINATION_H
#define RS_EASE_ELIMINATION_H

#include "core/watch.h"

/* By rows, in one precision or the other. */
typedef struct {
    void *cells;
    int64_t stride;
    bool is_double;
} rs_matrix;

static inline double rs_matrix_get(rs_matrix matrix, int64_t row, int64_t column)
{
    const int64_t k = row * matrix.stride + column;
    return matrix.is_double ? ((double *)matrix.cells)[k] : ((float *)matrix.cells)[k];
}

static inline void rs_matrix_set(rs_matrix matrix, int64_t row, int64_t column, double value)
{
    const int64_t k = row * matrix.stride + column;
    if (matrix.is_double)
        ((double *)matrix.cells)[k] = value;
    else
        ((float *)matrix.cells)[k] = (float)value;
}

/* Replaces the lower triangle of the n x n `matrix` with that of minus its inverse, and spoils the rest. Progress
 * counts rows. Where the matrix is not positive definite it fails with RECSYS_ERROR_NUMERIC, and *dependent is the
 * first row that follows from those above it. */
recsys_status rs_eliminate(rs_matrix matrix, int32_t n, rs_watch *watch, int32_t *dependent);

/* Follows rs_eliminate, and writes the whole inverse to n x n floats, which may be the matrix itself. */
recsys_status rs_write_inverse(rs_matrix negated, int32_t n, rs_watch *watch, float *inverse);

/* The memory that eliminating takes besides the matrix. */
double rs_elimination_bytes(int32_t n);

#endif
