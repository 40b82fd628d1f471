#include "kernels/working_set.h"

#include "kernels/vector.h"

RS_INLINE rs_vector load_cells(bool is_narrow, const void *row, int32_t column)
{
    if (!is_narrow)
        return rs_load((const float *)row + column);
    uint16_t counts __attribute__((vector_size(2 * RS_LANES)));
    memcpy(&counts, (const uint16_t *)row + column, sizeof counts);
#if defined(__AVX512F__)
    const rs_mask wide = (rs_mask)_mm512_cvtepu16_epi32((__m256i)counts); /* GCC would widen it in halves */
#else
    const rs_mask wide = __builtin_convertvector(counts, rs_mask);
#endif
    return __builtin_convertvector(wide, rs_vector);
}

/* `count` is a constant, so that q is loaded and stored once for that many rows. */
RS_INLINE void subtract_some(float *q, int32_t length, bool is_narrow, const void *const *rows, const float *weights,
                             int count)
{
    enum { MOST = 8 };
    const void *from[MOST];
    rs_vector weight[MOST];
    RS_UNROLL for (int k = 0; k < count; k++)
    {
        from[k] = rows[k];
        weight[k] = rs_splat(weights[k]);
    }
    for (int32_t i = 0; i < length; i += RS_LANES) {
        rs_vector sum = rs_load(q + i);
        RS_UNROLL for (int k = 0; k < count; k++) sum -= weight[k] * load_cells(is_narrow, from[k], i);
        rs_store(q + i, sum);
    }
}

RS_INLINE void subtract_rows_as(float *q, int32_t length, bool is_narrow, const void *const *rows, const float *weights,
                                int32_t count)
{
    int32_t k = 0;
    for (; k + 8 <= count; k += 8)
        subtract_some(q, length, is_narrow, rows + k, weights + k, 8);
    for (; k < count; k++)
        subtract_some(q, length, is_narrow, rows + k, weights + k, 1);
}

static void subtract_rows(float *q, int32_t length, bool is_narrow, const void *const *rows, const float *weights,
                          int32_t count)
{
    if (is_narrow)
        subtract_rows_as(q, length, true, rows, weights, count);
    else
        subtract_rows_as(q, length, false, rows, weights, count);
}

RS_INLINE void gather_rows(rs_working_set set, int32_t first, bool is_narrow, const void *const *rows,
                           const int32_t *members)
{
    for (int64_t member = first; member < set.count; member++) {
        const void *from = rows[member];
        const char *soon = rows[member + (member + 1 < set.count)];
        for (int64_t other = 0; other <= member; other++) {
            __builtin_prefetch(soon + members[other] * rs_gram_cell_size(is_narrow));
            set.block[member * set.stride + other] = rs_gram_cell(is_narrow, from, members[other]);
        }
    }
}

static void extend_block(const rs_working_set *shared, int32_t first, bool is_narrow, const void *const *rows,
                         const int32_t *members)
{
    const rs_working_set set = *shared;
    if (is_narrow)
        gather_rows(set, first, true, rows, members);
    else
        gather_rows(set, first, false, rows, members);
    for (int64_t other = 0; other < set.count; other++)
        for (int64_t member = other < first ? first : other + 1; member < set.count; member++)
            set.block[other * set.stride + member] = set.block[member * set.stride + other];
}

static int32_t find_violators(const float *q, const float *inverse_curvatures, int32_t length, rs_shrinkage shrinkage,
                              int32_t *items, float *violations)
{
    int32_t count = 0;
    for (int32_t i = 0; i < length; i += RS_LANES) {
        const rs_vector pull = shrinkage.nonnegative ? rs_load(q + i) : rs_magnitude(rs_load(q + i));
        const rs_vector excess = rs_greater(pull - shrinkage.l1, rs_splat(0));
        const rs_vector violation = excess * rs_load(inverse_curvatures + i) * excess;
        for (uint32_t lanes = rs_mask_bits(violation > 0); lanes != 0; lanes &= lanes - 1) {
            items[count] = i + __builtin_ctz(lanes);
            violations[count++] = violation[__builtin_ctz(lanes)];
        }
    }
    return count;
}

static float sweep(const rs_working_set *shared, const int32_t *order, rs_shrinkage shrinkage, float relaxation)
{
    const rs_working_set set = *shared;
    float violation = 0;
    for (int32_t k = 0; k < set.count; k++) {
        const int32_t i = order[k];
        const float inverse = set.inverse_curvatures[i];
        const float next = rs_stepped_weight(set.weights[i], set.correlations[i], relaxation * inverse,
                                             rs_shrinkage_of(&set, i, shrinkage));
        const float step = next - set.weights[i];
        if (step == 0)
            continue;
        const void *row = set.block + i * set.stride;
        subtract_some(set.correlations, set.count, false, &row, &step, 1);
        set.weights[i] = next;
        violation += step / inverse * step;
    }
    return violation / (relaxation * relaxation);
}

const rs_working_set_kernels RS_KERNEL_TABLE(working_set) = {subtract_rows, extend_block, find_violators, sweep};
