#include "als/posterior.h"

#include "als/regression.h"
#include "kernels/dense.h"

#include <math.h>
#include <string.h>

recsys_status rs_posterior_start(const rs_factors *rows, int32_t n_others, int32_t n_features, rs_posterior *posterior)
{
    RS_TRY(rs_factors_alloc_like(rows, rows->n_rows, &posterior->rows));
    RS_TRY(rs_factors_alloc_like(rows, n_others, &posterior->who_rated));
    RS_TRY(rs_factors_alloc_like(rows, n_features, &posterior->catalogue));
    RS_TRY(RS_CALLOC(posterior->moments, (int64_t)rows->n_factors * rows->n_factors));
    return RS_ALLOC(posterior->scratch, (RS_BLOCK_ROWS + rows->stride) * rows->stride);
}

void rs_posterior_free(rs_posterior *posterior)
{
    rs_factors_free(&posterior->rows);
    rs_factors_free(&posterior->who_rated);
    rs_factors_free(&posterior->catalogue);
    rs_free(posterior->moments);
    rs_free(posterior->scratch);
}

recsys_status rs_alignment_alloc(const rs_factors *shape, rs_alignment *alignment)
{
    const int64_t size = shape->stride * shape->stride;
    RS_TRY(RS_CALLOC(alignment->rotation, 3 * size));
    alignment->square = alignment->rotation + size;
    alignment->next = alignment->square + size;
    for (int64_t j = 0; j < shape->n_factors; j++)
        alignment->rotation[j * shape->stride + j] = 1;
    return RECSYS_OK;
}

void rs_alignment_free(rs_alignment *alignment)
{
    rs_free(alignment->rotation);
}

/* The rotation is the orthogonal factor of M = rows' sums. Newton and Schulz's iteration, M <- M (3 - M'M) / 2, takes
 * each singular value from between 0 and 1 to 1. */
void rs_align(const rs_alignment *alignment, const rs_factors *rows, const rs_posterior *posterior, int32_t simd)
{
    if (posterior->count == 0)
        return;
    const rs_dense_kernels *dense = rs_dense_kernels_for(simd);
    const int32_t k = rows->n_factors;
    const int64_t stride = rows->stride, size = stride * k;
    float *m = alignment->rotation;
    dense->multiply(&(rs_product){
        k, k, rows->n_rows, {rows->values, 1, stride}, {posterior->rows.values, stride, 1}, 1, m, stride});
    double norm = 0;
    for (int64_t j = 0; j < size; j++)
        norm += (double)m[j] * m[j];
    for (int64_t j = 0; norm > 0 && j < size; j++)
        m[j] = (float)(m[j] / sqrt(norm));

    for (int step = 0; step < RS_ALIGNMENT_STEPS; step++) {
        dense->multiply(
            &(rs_product){k, (int32_t)stride, k, {m, 1, stride}, {m, stride, 1}, -0.5F, alignment->square, stride});
        for (int64_t j = 0; j < k; j++)
            alignment->square[j * stride + j] += 1.5F;
        dense->multiply(&(rs_product){
            k, (int32_t)stride, k, {m, stride, 1}, {alignment->square, stride, 1}, 1, alignment->next, stride});
        memcpy(m, alignment->next, (size_t)size * sizeof *m);
    }
}

static void add_rotated(const rs_factors *rows, const rs_alignment *alignment, int32_t simd, const rs_factors *sums)
{
    const int32_t k = rows->n_factors;
    const int64_t stride = rows->stride;
    rs_dense_kernels_for(simd)->multiply(&(rs_product){rows->n_rows,
                                                       (int32_t)stride,
                                                       k,
                                                       {rows->values, stride, 1},
                                                       {alignment->rotation, stride, 1},
                                                       1,
                                                       sums->values,
                                                       stride,
                                                       .accumulate = true});
    for (int32_t row = 0; row < rows->n_rows; row++)
        rs_factors_row(sums, row)[k] += rows->biases ? rows->biases[row] : rs_factors_row(rows, row)[k];
}

/* moments += amount sum_r n_r x_r x_r', for the side's rows x as the alignment turns them. */
static void add_moments(const rs_posterior *posterior, const rs_side *side, const rs_alignment *alignment,
                        double amount, int32_t simd)
{
    const rs_dense_kernels *dense = rs_dense_kernels_for(simd);
    const int32_t k = side->factors.n_factors, stride = (int32_t)side->factors.stride;
    float *block = posterior->scratch, *square = block + (int64_t)RS_BLOCK_ROWS * stride;
    for (int64_t first = 0; first < side->factors.n_rows; first += RS_BLOCK_ROWS) {
        const int32_t n = (int32_t)rs_min(RS_BLOCK_ROWS, side->factors.n_rows - first);
        const float *rows = rs_factors_row(&side->factors, first);
        if (alignment)
            dense->multiply(
                &(rs_product){n, stride, k, {rows, stride, 1}, {alignment->rotation, stride, 1}, 1, block, stride});
        else
            memcpy(block, rows, (size_t)n * stride * sizeof *block);
        for (int64_t row = 0; row < n; row++) {
            const float root = sqrtf(side->weights[first + row]);
            for (int64_t j = 0; j < stride; j++)
                block[row * stride + j] *= root;
        }
        dense->multiply(&(rs_product){k, stride, n, {block, 1, stride}, {block, stride, 1}, 1, square, stride});
        for (int64_t i = 0; i < k; i++)
            for (int64_t j = 0; j < k; j++)
                posterior->moments[i * k + j] += amount * square[i * stride + j];
    }
}

void rs_posterior_add(rs_posterior *posterior, const rs_sample *sample, const rs_alignment *alignment, int32_t simd)
{
    add_rotated(&sample->side->factors, alignment, simd, &posterior->rows);
    add_rotated(sample->who_rated, alignment, simd, &posterior->who_rated);
    add_rotated(sample->catalogue, alignment, simd, &posterior->catalogue);
    add_moments(posterior, sample->side, alignment, 1, simd);
    posterior->count++;
    posterior->mean += sample->mean;
    posterior->penalties[RS_FACTOR] += sample->penalties[RS_FACTOR];
    posterior->penalties[RS_BIAS] += sample->penalties[RS_BIAS];
}

/* Turns a sum into a tight array of means, and moves it out. */
static float *take_means(rs_factors *sums, double count)
{
    const int64_t width = sums->n_factors + 1;
    float *means = sums->values;
    for (int64_t row = 0; row < sums->n_rows; row++)
        for (int64_t j = 0; j < width; j++)
            means[row * width + j] = (float)(rs_factors_row(sums, row)[j] / count);
    sums->values = NULL;
    return means;
}

static recsys_status finish_side(rs_posterior *own, rs_posterior *other, rs_side *side, const rs_run *run)
{
    rs_factors *rows = &side->factors;
    const int32_t k = rows->n_factors;
    for (int32_t row = 0; row < rows->n_rows; row++) {
        const float *sums = rs_factors_row(&own->rows, row);
        for (int32_t j = 0; j < k; j++)
            rs_factors_row(rows, row)[j] = (float)(sums[j] / own->count);
        rows->biases[row] = (float)(sums[k] / own->count);
    }
    rows->learned =
        (rs_learned_prior){other->penalties[RS_FACTOR] / other->count, other->penalties[RS_BIAS] / other->count,
                           take_means(&other->who_rated, other->count)};
    add_moments(own, side, NULL, -own->count, run->simd);
    RS_TRY(RS_ALLOC(rows->learned.covariance, (int64_t)k * k));
    for (int64_t j = 0; j < (int64_t)k * k; j++)
        rows->learned.covariance[j] = (float)(own->moments[j] / (own->count * (double)rs_csr_n_entries(side->ratings)));
    return RECSYS_OK;
}

recsys_status rs_posterior_finish(rs_posterior *users, rs_posterior *items, rs_factorisation *fit)
{
    fit->loss.mean = (float)(users->mean / users->count);
    if (items->catalogue.n_rows > 0)
        fit->feature_map = take_means(&items->catalogue, items->count);
    RS_TRY(finish_side(users, items, &fit->users, fit->run));
    return finish_side(items, users, &fit->items, fit->run);
}
