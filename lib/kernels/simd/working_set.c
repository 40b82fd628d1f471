#include "kernels/working_set.h"

#include "kernels/vector.h"

/* `count` is a constant, so that q is loaded and stored once for that many rows. */
RS_INLINE void subtract_some(float *q, int32_t length, const float *const *rows, const float *weights, int count)
{
    enum { MOST = 8 };
    const float *from[MOST];
    rs_vector weight[MOST];
    RS_UNROLL for (int k = 0; k < count; k++)
    {
        from[k] = rows[k];
        weight[k] = rs_splat(weights[k]);
    }
    for (int32_t i = 0; i < length; i += RS_LANES) {
        rs_vector sum = rs_load(q + i);
        RS_UNROLL for (int k = 0; k < count; k++) sum -= weight[k] * rs_load(from[k] + i);
        rs_store(q + i, sum);
    }
}

static void subtract_rows(float *q, int32_t length, const float *const *rows, const float *weights, int32_t count)
{
    int32_t k = 0;
    for (; k + 8 <= count; k += 8)
        subtract_some(q, length, rows + k, weights + k, 8);
    for (; k < count; k++)
        subtract_some(q, length, rows + k, weights + k, 1);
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
        const float next = rs_stepped_weight(set.weights[i], set.correlations[i], relaxation * inverse, shrinkage);
        const float step = next - set.weights[i];
        if (step == 0)
            continue;
        const float *row = set.block + i * set.stride;
        subtract_some(set.correlations, set.count, &row, &step, 1);
        set.weights[i] = next;
        violation += step / inverse * step;
    }
    return violation / (relaxation * relaxation);
}

const rs_working_set_kernels RS_KERNEL_TABLE(working_set) = {subtract_rows, find_violators, sweep};
