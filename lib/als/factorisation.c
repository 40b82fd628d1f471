#include "als/factorisation.h"

#include "core/parallel.h"
#include "core/random.h"
#include "kernels/dense.h"

#include <math.h>
#include <string.h>

/* Uniform within `bound` of 0. Fills a multiple of four values, one from each quarter of a random number. */
static void fill_random(rs_random random, int64_t n, float bound, float *values)
{
    for (int64_t j = 0; j < n; j += 4) {
        const uint64_t bits = rs_random_bits(&random);
        for (int64_t part = 0; part < 4; part++)
            values[j + part] = ((float)(uint16_t)(bits >> 16 * part) - 32767.5F) * (bound / 32768);
    }
}

typedef struct {
    const rs_factorisation *fit;
    rs_side *side;
    int32_t first_row, row_step;
} start_job;

static recsys_status start_rows(void *context, int64_t task, int32_t worker)
{
    const start_job *job = context;
    const rs_factorisation *fit = job->fit;
    const rs_side *side = job->side;
    const rs_factors *factors = &side->factors;
    const float bound = (float)sqrt(2 * fit->spread / factors->n_factors); /* so that |x| |y| is near the spread */
    RS_TRY(rs_watch_work(&fit->convergence->watch, worker, 0));

    for (int64_t row = task * RS_LIGHT_ROWS; row < rs_min((task + 1) * RS_LIGHT_ROWS, factors->n_rows); row++) {
        const rs_entries entries = rs_row_entries(side->ratings, (int32_t)row);
        const int64_t n_random = entries.count > 0 ? factors->n_factors : 0;
        float *x = rs_factors_row(factors, row);
        const int64_t stream = 2 * (job->first_row + job->row_step * row) + (side == &fit->items);
        fill_random(rs_random_stream(fit->run->seed, stream), n_random, bound, x);
        memset(x + n_random, 0, (size_t)(factors->stride - n_random) * sizeof *x);
        if (factors->biases) {
            x[factors->n_factors] = 1;
            factors->biases[row] = 0;
        }
        side->weights[row] = (float)rs_penalty_weight(&fit->loss, entries, side->ratings->n_columns);
    }
    return RECSYS_OK;
}

recsys_status rs_factorisation_alloc_rows(const rs_factorisation *fit, int32_t n_rows, int32_t n_factors,
                                          rs_factors *out)
{
    return rs_factors_alloc(&fit->loss, n_rows, n_factors, rs_dense_kernels_for(fit->run->simd)->lanes, out);
}

recsys_status rs_factorisation_start_side(rs_factorisation *fit, rs_side *side, int32_t first_row, int32_t row_step)
{
    fit->is_random = true;
    RS_TRY(RS_ALLOC(side->weights, side->factors.n_rows));
    return rs_parallel_for(fit->run->threads, rs_blocks(side->factors.n_rows, RS_LIGHT_ROWS), start_rows,
                           &(start_job){fit, side, first_row, row_step});
}

recsys_status rs_factorisation_start(rs_factorisation *fit, const rs_csr *ratings, int32_t n_factors)
{
    RS_TRY(rs_watched_transpose(&fit->convergence->watch, ratings, &fit->by_item));
    fit->users.ratings = ratings;
    fit->items.ratings = &fit->by_item;
    RS_TRY(rs_factorisation_alloc_rows(fit, ratings->n_rows, n_factors, &fit->users.factors));
    RS_TRY(rs_factorisation_alloc_rows(fit, ratings->n_columns, n_factors, &fit->items.factors));
    RS_TRY(rs_factorisation_start_side(fit, &fit->users, 0, 1));
    return rs_factorisation_start_side(fit, &fit->items, 0, 1);
}

static bool is_zero_row(const rs_factors *factors, int32_t row)
{
    const float *x = rs_factors_row(factors, row);
    for (int32_t j = 0; j < factors->n_factors; j++)
        if (x[j] != 0)
            return false;
    return !factors->biases || factors->biases[row] == 0;
}

void rs_side_adopt(rs_side *side, const rs_factors *from, const int32_t *map, float noise)
{
    const rs_factors *factors = &side->factors;
    const int64_t n_shared = rs_min(factors->n_factors, from->n_factors);
    for (int32_t row = 0; row < factors->n_rows; row++) {
        if (map[row] < 0 || rs_csr_row_length(side->ratings, row) == 0 || is_zero_row(from, map[row]))
            continue;
        float *x = rs_factors_row(factors, row);
        const float *old = rs_factors_row(from, map[row]);
        for (int64_t j = 0; j < n_shared; j++)
            x[j] = noise * x[j] + old[j];
        for (int64_t j = n_shared; j < factors->n_factors; j++)
            x[j] *= noise;
        if (factors->biases && from->biases)
            factors->biases[row] = from->biases[map[row]];
    }
}

rs_factors rs_side_finish(rs_side *side)
{
    rs_factors finished = side->factors;
    side->factors = (rs_factors){0};
    rs_factors_tighten(&finished);
    return finished;
}

static void free_side(rs_side *side)
{
    rs_factors_free(&side->factors);
    rs_free(side->weights);
}

void rs_factorisation_free(rs_factorisation *fit)
{
    free_side(&fit->users);
    free_side(&fit->items);
    rs_csr_free(&fit->by_item);
    rs_free(fit->feature_map);
}
