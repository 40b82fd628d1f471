/* A sparse row times a matrix that is one vector wide. */
#ifndef RS_KERNELS_SIMD_ROW_TIMES_H
#define RS_KERNELS_SIMD_ROW_TIMES_H

#include "kernels/rows.h"
#include "kernels/vector.h"

enum { RS_ROW_SUMS = 4 }; /* to hide the latency of addition */

/* A long sum of floats drifts, so a row is added up in stretches of this many entries. */
enum { RS_ROW_STRETCH = 8192 * RS_ROW_SUMS };

RS_INLINE int64_t rs_stretch_length(int64_t first, int64_t end)
{
    return end - first < RS_ROW_STRETCH ? end - first : RS_ROW_STRETCH;
}

RS_INLINE rs_vector rs_sum_entries(const int32_t *columns, const float *values, int64_t count, const rs_vector *vectors)
{
    rs_vector sums[RS_ROW_SUMS] = {0};
    int64_t k = 0;
    for (; k + RS_ROW_SUMS <= count; k += RS_ROW_SUMS) {
        RS_UNROLL
        for (int i = 0; i < RS_ROW_SUMS; i++)
            sums[i] += (values ? values[k + i] : 1) * vectors[columns[k + i]];
    }
    for (; k < count; k++)
        sums[0] += (values ? values[k] : 1) * vectors[columns[k]];
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/* The sum of value x vectors[column] over the entries from `begin` to the end of `row`. */
RS_INLINE rs_vector rs_row_times(const rs_rows *matrix, int32_t row, int64_t begin, const rs_vector *vectors)
{
    rs_vector sum = {0};
    for (const int64_t end = matrix->offsets[row + 1]; begin < end; begin += RS_ROW_STRETCH) {
        const int64_t count = rs_stretch_length(begin, end);
        sum += matrix->values ? rs_sum_entries(matrix->columns + begin, matrix->values + begin, count, vectors)
                              : rs_sum_entries(matrix->columns + begin, NULL, count, vectors);
    }
    return sum;
}

#endif
