#include "sparse/csr.h"

#include "core/memory.h"
#include "core/top_k.h"

#include <math.h>
#include <string.h>

recsys_status rs_csr_alloc(int32_t n_rows, int32_t n_columns, int64_t n_entries, bool has_values, rs_csr *out)
{
    rs_csr matrix = {.n_rows = n_rows, .n_columns = n_columns};
    if (RS_CALLOC(matrix.offsets, (int64_t)n_rows + 1) != RECSYS_OK ||
        RS_ALLOC(matrix.columns, n_entries) != RECSYS_OK ||
        (has_values && RS_ALLOC(matrix.values, n_entries) != RECSYS_OK)) {
        rs_csr_free(&matrix);
        return RECSYS_ERROR_MEMORY;
    }
    *out = matrix;
    return RECSYS_OK;
}

void rs_csr_free(rs_csr *matrix)
{
    rs_free(matrix->offsets);
    rs_free(matrix->columns);
    rs_free(matrix->values);
    *matrix = (rs_csr){0};
}

void rs_csr_copy_out(const rs_csr *matrix, int64_t *offsets, int32_t *columns, float *values)
{
    const int64_t n_entries = rs_csr_n_entries(matrix);
    if (offsets)
        memcpy(offsets, matrix->offsets, ((size_t)matrix->n_rows + 1) * sizeof *offsets);
    if (columns && n_entries > 0)
        memcpy(columns, matrix->columns, (size_t)n_entries * sizeof *columns);
    for (int64_t k = 0; values && k < n_entries; k++)
        values[k] = rs_csr_value(matrix, k);
}

int64_t rs_csr_find(const rs_csr *matrix, int32_t row, int32_t column)
{
    int64_t entry = matrix->offsets[row];
    const int64_t length = matrix->offsets[row + 1] - entry;
    for (int64_t n = length; n > 1; n -= n / 2) /* a binary search whose steps the CPU need not predict */
        entry += matrix->columns[entry + n / 2] <= column ? n / 2 : 0;
    return length > 0 && matrix->columns[entry] == column ? entry : -1;
}

/* About the median size of the values that are not 0, from an even sample of them; 1 if there are none. */
static double typical_size(const rs_csr *matrix)
{
    enum { SAMPLE = 1024 };
    rs_rank_key keys[SAMPLE];
    rs_top_k sizes = rs_top_k_start(keys, SAMPLE);
    const int64_t n_entries = matrix->values ? rs_csr_n_entries(matrix) : 0;
    const int64_t stride = n_entries / SAMPLE + 1;
    for (int64_t k = 0; k < n_entries; k += matrix->values[k] != 0 ? stride : 1)
        if (matrix->values[k] != 0)
            rs_top_k_offer(&sizes, sizes.count, fabsf(matrix->values[k]));
    rs_top_k_sort(&sizes);
    return sizes.count > 0 ? rs_top_k_score(&sizes, sizes.count / 2) : 1;
}

double rs_csr_outlier_size(const rs_csr *matrix)
{
    return 20 * typical_size(matrix);
}

double rs_csr_clipped_squares(const rs_csr *matrix, int32_t row, double outlier)
{
    if (!matrix->values)
        return rs_csr_row_length(matrix, row);
    double sum = 0;
    for (int64_t k = matrix->offsets[row]; k < matrix->offsets[row + 1]; k++) {
        const double size = fabsf(matrix->values[k]);
        sum += size < outlier ? size * size : outlier * outlier;
    }
    return sum;
}

int64_t rs_lengths_to_offsets(int64_t *offsets, int32_t n)
{
    offsets[0] = 0;
    for (int32_t k = 0; k < n; k++)
        offsets[k + 1] += offsets[k];
    return offsets[n];
}

int32_t rs_csr_row_from(const rs_csr *matrix, int64_t entry)
{
    int32_t low = 0;
    for (int32_t high = matrix->n_rows; low < high;) {
        const int32_t middle = low + (high - low) / 2;
        if (matrix->offsets[middle] < entry)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

recsys_status rs_csr_order_by_length(const rs_csr *matrix, int32_t *order)
{
    float *lengths = NULL;
    RS_TRY(RS_ALLOC(lengths, matrix->n_rows));
    for (int32_t row = 0; row < matrix->n_rows; row++)
        lengths[row] = (float)rs_csr_row_length(matrix, row);
    const recsys_status status = rs_order_by_score(matrix->n_rows, lengths, order);
    rs_free(lengths);
    return status;
}
