#include "als/moments.h"

#include "core/parallel.h"
#include "kernels/dense.h"

/* The rows are cut into slices, each with a sum of its own. */
typedef struct {
    const rs_factors *factors;
    const float *weights;
    const rs_dense_kernels *dense;
    int64_t n_slices, sum_size;
    float *sums;
} slicing;

/* The slices' sums take at most a quarter of the memory that the rows do, unless there is only one. */
static recsys_status slice_rows(const rs_factors *factors, int64_t sum_size, const rs_run *run, slicing *out)
{
    const int64_t least_rows = rs_max(RS_LEAST_SLICE, 4 * sum_size / factors->stride);
    *out = (slicing){factors, NULL, rs_dense_kernels_for(run->simd), 1, rs_round_up(sum_size, RS_CACHE_LINE)};
    while (out->n_slices < RS_MOST_SLICES && 2 * out->n_slices * least_rows <= factors->n_rows)
        out->n_slices *= 2;
    return RS_CALLOC(out->sums, out->n_slices * out->sum_size);
}

static int64_t slice_start(const slicing *slices, int64_t slice)
{
    return slices->factors->n_rows * slice / slices->n_slices;
}

/* Adds all the sums into the first, in pairs. */
static void add_slices(const slicing *slices)
{
    for (int64_t half = slices->n_slices / 2; half > 0; half /= 2)
        for (int64_t slice = 0; slice < half; slice++)
            slices->dense->add_scaled((int32_t)slices->sum_size, 1, slices->sums + (slice + half) * slices->sum_size,
                                      slices->sums + slice * slices->sum_size);
}

/* One band of rows of the upper triangle of one slice's Gram matrix. */
static recsys_status find_gram_band(void *context, int64_t task, int32_t worker)
{
    (void)worker;
    const slicing *slices = context;
    const int64_t slice = task % slices->n_slices, corner = task / slices->n_slices * RS_GRAM_BAND;
    const int64_t first = slice_start(slices, slice), stride = slices->factors->stride;
    const float *values = rs_factors_row(slices->factors, first) + corner;
    slices->dense->multiply(&(rs_product){
        .n_rows = (int32_t)rs_min(RS_GRAM_BAND, slices->factors->n_factors - corner),
        .n_columns = (int32_t)(stride - corner),
        .depth = (int32_t)(slice_start(slices, slice + 1) - first),
        .left = {values, 1, stride},
        .right = {values, stride, 1},
        .scale = 1,
        .out = slices->sums + slice * slices->sum_size + corner * stride + corner,
        .out_stride = stride,
        .upper = true,
    });
    return RECSYS_OK;
}

recsys_status rs_find_gram(rs_factors *factors, const rs_run *run)
{
    if (!factors->gram)
        return RECSYS_OK;
    const int64_t k = factors->n_factors, stride = factors->stride;
    slicing slices;
    RS_TRY(slice_rows(factors, k * stride, run, &slices));
    const int32_t threads = rs_threads_for(run, (double)factors->n_rows * k * k / 2);
    const recsys_status status =
        rs_parallel_for(threads, slices.n_slices * rs_blocks(k, RS_GRAM_BAND), find_gram_band, &slices);
    add_slices(&slices);
    for (int64_t i = 0; i < k; i++)
        for (int64_t j = i; j < k; j++)
            factors->gram[i * k + j] = factors->gram[j * k + i] = slices.sums[i * stride + j];
    rs_free(slices.sums);
    return status;
}

static recsys_status find_slice_squares(void *context, int64_t slice, int32_t worker)
{
    (void)worker;
    const slicing *slices = context;
    const int64_t end = slice_start(slices, slice + 1);
    for (int64_t row = slice_start(slices, slice); row < end; row++)
        slices->dense->add_squares((int32_t)slices->factors->stride, slices->weights[row],
                                   rs_factors_row(slices->factors, row), slices->sums + slice * slices->sum_size);
    return RECSYS_OK;
}

recsys_status rs_column_squares(const rs_factors *factors, const float *weights, const rs_run *run, double *squares)
{
    slicing slices;
    RS_TRY(slice_rows(factors, factors->stride, run, &slices));
    slices.weights = weights;
    const int32_t threads = rs_threads_for(run, 4.0 * factors->n_rows * factors->stride);
    const recsys_status status = rs_parallel_for(threads, slices.n_slices, find_slice_squares, &slices);
    add_slices(&slices);
    for (int64_t j = 0; j < factors->stride; j++)
        squares[j] = slices.sums[j];
    rs_free(slices.sums);
    return status;
}
