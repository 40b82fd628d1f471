#include "fslim/block.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "fslim/tuning.h"

#include <string.h>

/* An odd number of cache lines, so that a column does not fall on a few of the cache's sets. */
static int64_t stride_for(int32_t count)
{
    return (rs_blocks(count, RS_GRAM_PADDING) | 1) * RS_GRAM_PADDING;
}

recsys_status rs_block_alloc(int32_t capacity, int32_t simd, rs_block *self)
{
    const int64_t stride = stride_for(capacity);
    self->kernels = rs_working_set_kernels_for(simd);
    RS_TRY(RS_CALLOC(self->set.block, capacity * stride));
    RS_TRY(RS_ALLOC(self->set.weights, stride));
    RS_TRY(RS_ALLOC(self->set.correlations, stride));
    RS_TRY(RS_ALLOC(self->set.inverse_curvatures, stride));
    RS_TRY(RS_ALLOC(self->products, stride));
    return RS_ALLOC(self->order, stride);
}

void rs_block_free(rs_block *self)
{
    rs_free(self->set.block);
    rs_free(self->set.weights);
    rs_free(self->set.correlations);
    rs_free(self->set.inverse_curvatures);
    rs_free(self->products);
    rs_free(self->order);
}

double rs_block_bytes(int32_t capacity)
{
    return sizeof(float) * (capacity + 5.0) * (double)stride_for(capacity);
}

void rs_block_start(rs_block *self, int32_t count)
{
    self->set.count = count;
    self->set.stride = stride_for(count);
    memset(self->set.weights, 0, (size_t)count * sizeof *self->set.weights);
}

/* Sets the correlations q = b - G s, and the rest that a sweep needs. */
static void prepare(rs_block *self)
{
    const rs_working_set set = self->set;
    memcpy(set.correlations, self->products, (size_t)set.count * sizeof *set.correlations);
    memset(set.correlations + set.count, 0, (size_t)(set.stride - set.count) * sizeof *set.correlations);
    for (int32_t member = 0; member < set.count; member++) {
        const float *row = set.block + member * set.stride;
        set.inverse_curvatures[member] = row[member] >= FLT_MIN ? 1 / row[member] : 0;
        self->order[member] = member;
        if (set.weights[member] != 0)
            self->kernels->subtract_rows(set.correlations, set.count, false, &(const void *){row}, &set.weights[member],
                                         1);
    }
}

/* 1/2 (|r|^2 - s . (b + q)) + l1 |s|_1 */
static double objective(const rs_block *self, double squares, double l1)
{
    double size = 0;
    for (int32_t member = 0; member < self->set.count; member++) {
        squares -= self->set.weights[member] * ((double)self->products[member] + self->set.correlations[member]);
        size += fabsf(self->set.weights[member]);
    }
    return (squares < 0 ? 0 : squares) / 2 + l1 * size;
}

rs_elasticnet_report rs_block_descend(rs_block *self, double squares, bool nonnegative, rs_solver_rules *rules)
{
    prepare(self);
    const rs_shrinkage shrinkage = {rules->l1, 0, nonnegative};
    const double limit = rules->tolerance * rules->tolerance * squares;
    double violation = INFINITY;
    int32_t sweeps = 0;
    for (; violation > RS_MEAN_SHARE * RS_MEAN_SHARE * limit && sweeps < rules->max_sweeps; sweeps++) {
        rs_shuffle(&rules->random, self->order, self->set.count);
        violation = self->kernels->sweep(&self->set, self->order, shrinkage, sweeps < PLAIN_SWEEPS ? 1 : RELAXATION);
    }
    return (rs_elasticnet_report){objective(self, squares, rules->l1), sweeps, violation > limit};
}
