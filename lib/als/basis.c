#include "als/basis.h"

#include "als/moments.h"
#include "core/parallel.h"
#include "kernels/dense.h"

#include <math.h>
#include <string.h>

recsys_status rs_basis_alloc(const rs_factors *shape, rs_basis *basis)
{
    const int64_t k = shape->n_factors, stride = shape->stride;
    RS_TRY(RS_CALLOC(basis->fixed_scales, 5 * stride));
    basis->solved_scales = basis->fixed_scales + stride;
    basis->spectrum = basis->solved_scales + stride;
    basis->mean_squares = basis->spectrum + stride;
    basis->n_sums = 1 + 2 * stride + (shape->gram ? k * k : 0);
    RS_TRY(RS_ALLOC(basis->sums, basis->n_sums));
    basis->total_weight = basis->sums;
    basis->fixed_squares = basis->total_weight + 1;
    basis->solved_squares = basis->fixed_squares + stride;
    basis->gram = basis->solved_squares + stride;
    if (!shape->gram)
        return RECSYS_OK;

    RS_TRY(RS_CALLOC(basis->rotation, 2 * k * stride));
    double *values = NULL;
    RS_TRY(RS_ALLOC(values, 2 * stride));
    basis->eigen = (rs_eigen_problem){
        .n = shape->n_factors,
        .stride = stride,
        .matrix = basis->rotation,
        .vectors = basis->rotation + k * stride,
        .values = values,
        .spare = values + stride,
        .row = basis->mean_squares + stride,
    };
    return RECSYS_OK;
}

void rs_basis_free(rs_basis *basis)
{
    rs_free(basis->fixed_scales);
    rs_free(basis->sums);
    rs_free(basis->rotation);
    rs_free(basis->eigen.values);
}

recsys_status rs_basis_measure(rs_basis *basis, rs_side *fixed, const rs_side *solved, const rs_run *run)
{
    memset(basis->sums, 0, (size_t)basis->n_sums * sizeof *basis->sums);
    if (solved)
        RS_TRY(rs_column_squares(&solved->factors, solved->weights, run, basis->solved_squares));
    if (solved || !basis->rotation)
        RS_TRY(rs_column_squares(&fixed->factors, fixed->weights, run, basis->fixed_squares));
    for (int32_t row = 0; !basis->rotation && row < fixed->factors.n_rows; row++)
        *basis->total_weight += fixed->weights[row];
    RS_TRY(rs_find_gram(&fixed->factors, run));
    for (int64_t k = 0; k < (int64_t)basis->eigen.n * basis->eigen.n; k++)
        basis->gram[k] = fixed->factors.gram[k];
    return RECSYS_OK;
}

/* A factor's penalty, s^2 a + b / s^2, is least at s = (b / a)^1/4, and any s on the way there lowers it. */
static float balancing_scale(double a, double b)
{
    const double limit = 1e3;
    return a > 0 && b > 0 ? (float)fmin(fmax(sqrt(sqrt(b / a)), 1 / limit), limit) : 1;
}

/* From `fixed_squares`, which this brings up to date. */
static void choose_scales(rs_basis *basis, const rs_factors *fixed, bool balances)
{
    for (int64_t j = 0; j < fixed->stride; j++) {
        const bool is_free = balances && j < fixed->n_factors;
        const float scale = is_free ? balancing_scale(basis->fixed_squares[j], basis->solved_squares[j]) : 1;
        basis->fixed_scales[j] = scale;
        basis->solved_scales[j] = 1 / scale;
        basis->fixed_squares[j] *= (double)scale * scale;
    }
}

/* Q holds the eigenvectors of S G S as columns. */
static void choose_rotation(rs_basis *basis, int32_t simd)
{
    const rs_eigen_problem *eigen = &basis->eigen;
    const int64_t k = eigen->n, stride = eigen->stride;
    for (int64_t i = 0; i < k; i++)
        for (int64_t j = 0; j < k; j++)
            eigen->matrix[i * stride + j] =
                (float)basis->gram[i * k + j] * (basis->fixed_scales[i] * basis->fixed_scales[j]);
    rs_eigen_kernels_for(simd)->decompose(eigen);
    for (int64_t i = 0; i < k; i++)
        for (int64_t j = 0; j < k; j++)
            basis->rotation[i * stride + j] = eigen->vectors[j * stride + i];
}

static void record_spectrum(rs_basis *basis, rs_factors *fixed, int32_t n_fixed)
{
    const int64_t k = fixed->n_factors;
    const double rounding = 1e-6 * basis->eigen.values[0]; /* a smaller eigenvalue would let a row run off to no end */
    memset(fixed->gram, 0, (size_t)(k * k) * sizeof *fixed->gram);
    for (int64_t j = 0; j < k; j++) {
        basis->spectrum[j] = fixed->gram[j * k + j] = (float)fmax(basis->eigen.values[j], rounding);
        basis->mean_squares[j] = basis->spectrum[j] / (float)n_fixed;
    }
}

/* Without a spectrum, the means weighted as in the penalty serve. */
static void record_mean_squares(rs_basis *basis, int64_t stride)
{
    for (int64_t j = 0; j < stride; j++)
        basis->mean_squares[j] = (float)(basis->fixed_squares[j] / *basis->total_weight);
}

void rs_basis_move_rows(const rs_basis *basis, const float *scales, const rs_factors *factors, int32_t first,
                        int32_t end, int32_t simd, float *buffer)
{
    const rs_dense_kernels *dense = rs_dense_kernels_for(simd);
    const int64_t stride = factors->stride;
    float *rows = rs_factors_row(factors, first), *scaled = basis->rotation ? buffer : rows;
    for (int64_t row = 0; row < end - first; row++)
        dense->multiply_elements((int32_t)stride, rows + row * stride, scales, scaled + row * stride);
    if (!basis->rotation)
        return;
    dense->multiply(&(rs_product){
        .n_rows = end - first,
        .n_columns = (int32_t)stride,
        .depth = factors->n_factors,
        .left = {scaled, stride, 1},
        .right = {basis->rotation, stride, 1},
        .scale = 1,
        .out = rows,
        .out_stride = stride,
    });
}

typedef struct {
    const rs_basis *basis;
    const float *scales;
    const rs_factors *factors;
    int32_t simd;
    float *buffers;
} move_job;

static recsys_status move_block(void *context, int64_t block, int32_t worker)
{
    const move_job *job = context;
    const int64_t first = block * RS_BLOCK_ROWS, end = rs_min(first + RS_BLOCK_ROWS, job->factors->n_rows);
    rs_basis_move_rows(job->basis, job->scales, job->factors, (int32_t)first, (int32_t)end, job->simd,
                       job->buffers + job->factors->stride * RS_BLOCK_ROWS * worker);
    return RECSYS_OK;
}

recsys_status rs_basis_move(const rs_basis *basis, const float *scales, const rs_factors *factors, const rs_run *run)
{
    const int64_t n_blocks = rs_blocks(factors->n_rows, RS_BLOCK_ROWS);
    const double work = (double)factors->n_rows * factors->stride * (basis->rotation ? factors->n_factors : 4);
    const int32_t n_workers = rs_workers(rs_threads_for(run, work), n_blocks);
    move_job job = {basis, scales, factors, run->simd};
    RS_TRY(RS_ALLOC(job.buffers, factors->stride * RS_BLOCK_ROWS * n_workers));
    const recsys_status status = rs_parallel_for(n_workers, n_blocks, move_block, &job);
    rs_free(job.buffers);
    return status;
}

recsys_status rs_basis_choose(rs_basis *basis, rs_factors *fixed, int32_t n_fixed, bool balances, const rs_run *run)
{
    choose_scales(basis, fixed, balances);
    if (basis->rotation) {
        choose_rotation(basis, run->simd);
        record_spectrum(basis, fixed, n_fixed);
    } else {
        record_mean_squares(basis, fixed->stride);
    }
    return balances || basis->rotation ? rs_basis_move(basis, basis->fixed_scales, fixed, run) : RECSYS_OK;
}
