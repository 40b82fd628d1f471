#include "als/joint.h"

#include "als/half.h"
#include "als/moments.h"
#include "core/parallel.h"
#include "kernels/dense.h"

#include <math.h>
#include <string.h>

static int64_t row_width(const rs_factorisation *fit)
{
    return fit->users.factors.n_factors + fit->loss.has_biases;
}

static int64_t count_rows(const rs_factorisation *fit)
{
    return (int64_t)fit->users.factors.n_rows + fit->items.factors.n_rows;
}

/* The side of the row at `position` among the variables, and its index there. */
static const rs_side *locate(const rs_factorisation *fit, int64_t position, int32_t *row)
{
    const int32_t n_users = fit->users.factors.n_rows;
    *row = (int32_t)(position < n_users ? position : position - n_users);
    return position < n_users ? &fit->users : &fit->items;
}

/* The curvature along a factor is the penalty plus sum_i c_i y_i^2, where y is not known yet: this guesses its size
 * in a leading factor. Along a bias y is 1. */
static rs_row_units estimate_units(const rs_factorisation *fit, const rs_side *side, int32_t row)
{
    const rs_csr *ratings = side->ratings;
    const rs_entries entries = rs_row_entries(ratings, row);
    if (entries.count == 0)
        return (rs_row_units){0, 0};
    const double square =
        fit->loss.is_implicit ? 0.5 * sqrt((double)rs_csr_n_entries(ratings)) / ratings->n_columns : 0.1 * fit->spread;
    const double confidence = rs_total_confidence(&fit->loss, entries, ratings->n_columns);
    const double penalty = fit->loss.l2 * side->weights[row];
    const double bias_penalty = fit->loss.bias_l2 > 0 ? fit->loss.bias_l2 : penalty;
    return (rs_row_units){(float)(1 / sqrt(penalty + confidence * square)),
                          (float)(1 / sqrt(bias_penalty + confidence))};
}

static double in_units(float parameter, float unit)
{
    return unit > 0 ? (double)parameter / unit : 0;
}

recsys_status rs_joint_start(rs_factorisation *fit, rs_joint *joint)
{
    const int64_t width = row_width(fit), k = fit->users.factors.n_factors;
    *joint = (rs_joint){fit, count_rows(fit) * width};
    RS_TRY(RS_ALLOC(joint->variables, joint->n_variables));
    RS_TRY(RS_ALLOC(joint->units, count_rows(fit)));
    RS_TRY(RS_CALLOC(joint->zeros, fit->users.factors.stride));
    for (int64_t position = 0; position < count_rows(fit); position++) {
        if (position % RS_LIGHT_ROWS == 0)
            RS_TRY(rs_watch_work(&fit->convergence->watch, 0, 0));
        int32_t row = 0;
        const rs_side *side = locate(fit, position, &row);
        const rs_row_units units = joint->units[position] = estimate_units(fit, side, row);
        double *variables = joint->variables + position * width;
        for (int64_t j = 0; j < k; j++)
            variables[j] = in_units(rs_factors_row(&side->factors, row)[j], units.factor);
        if (side->factors.biases)
            variables[k] = in_units(side->factors.biases[row], units.bias);
    }
    return RECSYS_OK;
}

void rs_joint_free(rs_joint *joint)
{
    rs_free(joint->variables);
    rs_free(joint->units);
    rs_free(joint->zeros);
}

typedef struct {
    const rs_joint *joint;
    const double *variables;
} set_job;

static recsys_status set_rows(void *context, int64_t task, int32_t worker)
{
    const set_job *job = context;
    const rs_factorisation *fit = job->joint->fit;
    RS_TRY(rs_watch_work(&fit->convergence->watch, worker, 0));
    const int64_t end = rs_min((task + 1) * RS_LIGHT_ROWS, count_rows(fit)), k = fit->users.factors.n_factors;
    for (int64_t position = task * RS_LIGHT_ROWS; position < end; position++) {
        int32_t row = 0;
        const rs_factors *factors = &locate(fit, position, &row)->factors;
        const rs_row_units units = job->joint->units[position];
        const double *variables = job->variables + position * row_width(fit);
        float *x = rs_factors_row(factors, row);
        for (int64_t j = 0; j < k; j++)
            x[j] = (float)(variables[j] * units.factor);
        if (factors->biases)
            factors->biases[row] = (float)(variables[k] * units.bias);
    }
    return RECSYS_OK;
}

recsys_status rs_joint_set(const rs_joint *joint, const double *variables)
{
    rs_factorisation *fit = joint->fit;
    RS_TRY(rs_parallel_for(rs_threads_for(fit->run, 16.0 * joint->n_variables),
                           rs_blocks(count_rows(fit), RS_LIGHT_ROWS), set_rows, &(set_job){joint, variables}));
    RS_TRY(rs_find_gram(&fit->users.factors, fit->run));
    return rs_find_gram(&fit->items.factors, fit->run);
}

/* One side's part of the units and of the gradient. */
typedef struct {
    const rs_row_units *units;
    double *gradient;
} gradient_job;

/* block = X G, the gradient of 1/2 sum_all (x_u . y_i)^2; 0 with explicit feedback. */
static void multiply_by_gram(const rs_half *half, int32_t first, int32_t end, float *block)
{
    const rs_factors *fixed = half->fixed;
    memset(block, 0, (size_t)((end - first) * fixed->stride) * sizeof *block);
    if (!fixed->gram)
        return;
    rs_dense_kernels_for(half->run->simd)
        ->multiply(&(rs_product){
            .n_rows = end - first,
            .n_columns = fixed->n_factors,
            .depth = fixed->n_factors,
            .left = {rs_factors_row(&half->side->factors, first), fixed->stride, 1},
            .right = {fixed->gram, fixed->n_factors, 1},
            .scale = 1,
            .out = block,
            .out_stride = fixed->stride,
        });
}

static recsys_status find_block_gradient(const rs_half *half, const void *context, rs_half_scratch *scratch,
                                         int32_t first, int32_t end, rs_half_sums *sums)
{
    const gradient_job *job = context;
    const int32_t k = half->fixed->n_factors, simd = half->run->simd;
    float *downhill = scratch->row.vector_scratch;
    multiply_by_gram(half, first, end, scratch->block);
    for (int32_t row = first; row < end; row++) {
        const float *x = rs_half_open_row(half, row, &scratch->row);
        const float *dense_part = scratch->block + (row - first) * half->fixed->stride;
        const double objective = rs_row_kernels_for(simd)->downhill(&scratch->row, x, downhill) +
                                 rs_dense_kernels_for(simd)->dot((int32_t)half->fixed->stride, x, dense_part) / 2;
        rs_half_close_row(half, row, objective, sums);

        const rs_row_units units = job->units[row];
        double *gradient = job->gradient + (int64_t)row * (k + half->loss->has_biases);
        for (int32_t j = 0; j < k; j++)
            gradient[j] = (dense_part[j] - downhill[j]) * units.factor;
        if (half->loss->has_biases)
            gradient[k] = -downhill[k] * units.bias;
    }
    return RECSYS_OK;
}

static recsys_status find_side_gradient(const rs_joint *joint, rs_side *side, const rs_side *other, gradient_job job,
                                        rs_half_sums *sums)
{
    const rs_factorisation *fit = joint->fit;
    const rs_half half = {&fit->loss, fit->run, fit->convergence, side, &other->factors, joint->zeros};
    return rs_half_visit(&half, find_block_gradient, &job, sums);
}

recsys_status rs_joint_evaluate(void *joint, const double *variables, double *objective, double *gradient)
{
    const rs_joint *self = joint;
    rs_factorisation *fit = self->fit;
    const int64_t n_users = fit->users.factors.n_rows;
    const gradient_job user_part = {self->units, gradient};
    const gradient_job item_part = {self->units + n_users, gradient + n_users * row_width(fit)};
    rs_half_sums users, items;
    RS_TRY(rs_joint_set(self, variables));
    RS_TRY(find_side_gradient(self, &fit->users, &fit->items, user_part, &users));
    RS_TRY(find_side_gradient(self, &fit->items, &fit->users, item_part, &items));
    *objective = users.total + items.penalty;
    return RECSYS_OK;
}
