/* A matrix in compressed sparse rows. Its transpose serves as the same matrix by columns. */
#ifndef RS_SPARSE_CSR_H
#define RS_SPARSE_CSR_H

#include "core/watch.h"

#include <stdbool.h>

/* For progress: scattering an entry to its row takes about as long as visiting this many. */
#define RS_SCATTER_WORK INT64_C(4)

/* Row r is entries offsets[r] to offsets[r + 1] - 1. Columns ascend within a row unless its maker says otherwise. */
typedef struct {
    int32_t n_rows, n_columns;
    int64_t *offsets;
    int32_t *columns;
    float *values; /* NULL: every entry is 1 */
} rs_csr;

static inline int64_t rs_csr_n_entries(const rs_csr *matrix)
{
    return matrix->offsets[matrix->n_rows];
}

static inline int32_t rs_csr_row_length(const rs_csr *matrix, int32_t row)
{
    return (int32_t)(matrix->offsets[row + 1] - matrix->offsets[row]);
}

static inline float rs_csr_value(const rs_csr *matrix, int64_t entry)
{
    return matrix->values ? matrix->values[entry] : 1.0F;
}

/* Room for `n_entries`, with the offsets zeroed. */
recsys_status rs_csr_alloc(int32_t n_rows, int32_t n_columns, int64_t n_entries, bool has_values, rs_csr *out);

/* Frees the arrays and zeroes the struct, which may be zeroed already. */
void rs_csr_free(rs_csr *matrix);

/* Copies into the caller's arrays, any of which may be NULL, spelling out the ones. */
void rs_csr_copy_out(const rs_csr *matrix, int64_t *offsets, int32_t *columns, float *values);

/* The entry at (row, column), or -1. O(log row length). */
int64_t rs_csr_find(const rs_csr *matrix, int32_t row, int32_t column);

/* Lists all the rows, the longest first, and those of one length in order. O(rows). */
recsys_status rs_csr_order_by_length(const rs_csr *matrix, int32_t *order);

/* The size beyond which a value is so far above the typical one that it should not set a scale. */
double rs_csr_outlier_size(const rs_csr *matrix);

/* The sum of a row's squares, with each size cut down to `outlier`. */
double rs_csr_clipped_squares(const rs_csr *matrix, int32_t row, double outlier);

/* Turns the n lengths at offsets[1..n] into offsets, and returns their total. */
int64_t rs_lengths_to_offsets(int64_t *offsets, int32_t n);

/* The first row that starts at or after `entry`; n_rows if none does. */
int32_t rs_csr_row_from(const rs_csr *matrix, int64_t entry);

/* The result's columns ascend even if those of `matrix` do not. O(entries + rows + columns). */
recsys_status rs_csr_transpose(const rs_csr *matrix, int32_t threads, rs_csr *out);

/* The same on the threads of the watch's run, for a fit that may be cancelled meanwhile. */
recsys_status rs_watched_transpose(rs_watch *watch, const rs_csr *matrix, rs_csr *out);

/* All that a matrix's memory depends on. */
typedef struct {
    int32_t n_rows, n_columns;
    int64_t n_entries;
    bool has_values;
} rs_csr_size;

static inline rs_csr_size rs_csr_size_of(const rs_csr *matrix)
{
    return (rs_csr_size){matrix->n_rows, matrix->n_columns, rs_csr_n_entries(matrix), matrix->values};
}

static inline double rs_csr_bytes(rs_csr_size size)
{
    return (size.has_values ? 8.0 : 4.0) * (double)size.n_entries + 8.0 * size.n_rows;
}

/* The most memory that transposing takes, the result included. */
double rs_csr_transpose_bytes(rs_csr_size size, int32_t threads);

#endif
