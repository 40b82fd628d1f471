#include "als/factors.h"

#include <string.h>

recsys_status rs_factors_alloc(const rs_loss *loss, int32_t n_rows, int32_t n_factors, int32_t lanes, rs_factors *out)
{
    rs_factors made = {n_rows, n_factors, lanes == 1 ? n_factors : rs_round_up(n_factors + loss->has_biases, lanes)};
    recsys_status status = RS_ALLOC(made.values, n_rows * made.stride);
    if (status == RECSYS_OK && loss->has_biases)
        status = RS_ALLOC(made.biases, n_rows);
    if (status == RECSYS_OK && loss->is_implicit)
        status = RS_ALLOC(made.gram, (int64_t)n_factors * n_factors);
    if (status == RECSYS_OK)
        *out = made;
    else
        rs_factors_free(&made);
    return status;
}

recsys_status rs_factors_alloc_like(const rs_factors *shape, int32_t n_rows, rs_factors *out)
{
    *out = (rs_factors){n_rows, shape->n_factors, shape->stride};
    return RS_CALLOC(out->values, n_rows * out->stride);
}

void rs_factors_copy_rows(const rs_factors *rows, const rs_factors *to)
{
    memcpy(to->values, rows->values, (size_t)(rows->n_rows * rows->stride) * sizeof(float));
    for (int32_t row = 0; rows->biases && row < rows->n_rows; row++)
        rs_factors_row(to, row)[rows->n_factors] = rows->biases[row];
}

void rs_factors_free(rs_factors *factors)
{
    rs_free(factors->values);
    rs_free(factors->biases);
    rs_free(factors->gram);
    rs_free(factors->weights);
    rs_free(factors->learned.implicit);
    rs_free(factors->learned.covariance);
    *factors = (rs_factors){0};
}

/* Fills `to`, if there is one, with what there is of `from` and then zeros. */
static void copy_extended(const float *from, int64_t n_from, float *to, int64_t n_to)
{
    const int64_t n_copied = from ? n_from : 0;
    if (to && from)
        memcpy(to, from, (size_t)n_copied * sizeof *to);
    if (to)
        memset(to + n_copied, 0, (size_t)(n_to - n_copied) * sizeof *to);
}

recsys_status rs_factors_take_prior(const rs_factors *from, rs_factors *to)
{
    const rs_learned_prior *learned = &from->learned;
    to->learned = (rs_learned_prior){learned->penalty, learned->bias_penalty};
    if (!learned->covariance)
        return RECSYS_OK;
    to->learned.covariance = rs_copy(learned->covariance, (int64_t)from->n_factors * from->n_factors, sizeof(float));
    return to->learned.covariance ? RECSYS_OK : RECSYS_ERROR_MEMORY;
}

recsys_status rs_factors_extend(const rs_loss *loss, const rs_factors *factors, int32_t n_rows, rs_factors *out)
{
    const int64_t k = factors->n_factors;
    RS_TRY(rs_factors_alloc(loss, n_rows, factors->n_factors, 1, out));
    copy_extended(factors->values, factors->n_rows * k, out->values, n_rows * k);
    copy_extended(factors->biases, factors->n_rows, out->biases, n_rows);
    copy_extended(factors->gram, k * k, out->gram, k * k);
    if (factors->weights)
        RS_TRY(RS_ALLOC(out->weights, n_rows));
    for (int32_t row = 0; factors->weights && row < n_rows; row++)
        out->weights[row] = row < factors->n_rows ? factors->weights[row] : rs_item_weight(loss, 0);
    RS_TRY(rs_factors_take_prior(factors, out));
    if (factors->learned.implicit)
        RS_TRY(RS_ALLOC(out->learned.implicit, n_rows * (k + 1)));
    copy_extended(factors->learned.implicit, factors->n_rows * (k + 1), out->learned.implicit, n_rows * (k + 1));
    return RECSYS_OK;
}

void rs_factors_tighten(rs_factors *factors)
{
    const int64_t k = factors->n_factors;
    for (int64_t row = 1; factors->stride != k && row < factors->n_rows; row++)
        memmove(factors->values + row * k, rs_factors_row(factors, row), (size_t)k * sizeof(float));
    factors->stride = k;
}

int32_t rs_threads_for(const rs_run *run, double work)
{
    const double worth = work / RS_WORK_FOR_A_THREAD;
    return worth < run->threads ? 1 + (int32_t)worth : run->threads;
}
