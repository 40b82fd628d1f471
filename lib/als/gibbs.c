#include "als/gibbs.h"

#include "als/draws.h"
#include "als/half.h"
#include "als/moments.h"
#include "als/posterior.h"
#include "als/regression.h"
#include "kernels/dense.h"

#include <string.h>

/* Precisions come in pairs, by RS_FACTOR and RS_BIAS. */
typedef struct {
    rs_csr by_feature;
    rs_factors map;
    float *is_used; /* 1 for a feature that some rated row has */
    double kappa[2];
} feature_map;

/* The state of the users or of the items, beside their rows. */
typedef struct {
    rs_side *side;
    rs_factors deviations; /* of the rows from their centres */
    float *is_rated;       /* 1 or 0 */
    float *reliabilities;  /* a */
    double lambda[2];
    feature_map who_rated; /* shares the other side's offsets and columns */
    feature_map catalogue; /* may have no features */
    rs_posterior posterior;
} chain_side;

typedef struct {
    rs_factorisation *fit;
    chain_side sides[2]; /* the items, then the users */
    rs_loss loss;        /* for the rows' squared errors: without penalties, and with the present mean */
    double tau;
    float *zeros;
    double *squares; /* scratch: a stride */
    rs_alignment alignment;
    int64_t stream; /* the last that was handed out */
    rs_random random;
} chain;

/* The first of 2^32 random streams that nothing else uses. */
static int64_t next_streams(chain *self)
{
    return self->stream += INT64_C(1) << 32;
}

static int32_t count_unknowns(const chain *self)
{
    return self->fit->users.factors.n_factors + 1;
}

/* A factor is of the size of the root of a rating, and the more there are the smaller each is. */
static double first_precision(const chain *self, int part)
{
    const double spread = self->fit->spread;
    return part == RS_BIAS ? RS_FIRST_BIAS_PRECISION / (spread * spread)
                           : RS_FIRST_FACTOR_PRECISION * sqrt(count_unknowns(self) - 1) / spread;
}

static recsys_status start_map(const chain *self, const float *is_rated, feature_map *map)
{
    const rs_csr *by_feature = &map->by_feature;
    RS_TRY(rs_factors_alloc_like(&self->fit->users.factors, by_feature->n_rows, &map->map));
    RS_TRY(RS_CALLOC(map->is_used, by_feature->n_rows));
    for (int32_t feature = 0; feature < by_feature->n_rows; feature++)
        for (int64_t k = by_feature->offsets[feature]; k < by_feature->offsets[feature + 1]; k++)
            map->is_used[feature] = fmaxf(map->is_used[feature], is_rated[by_feature->columns[k]]);
    for (int part = RS_FACTOR; part <= RS_BIAS; part++)
        map->kappa[part] = first_precision(self, part) * (part == RS_BIAS ? RS_FIRST_BIAS_MAP_RATIO : 1);
    return RECSYS_OK;
}

static recsys_status start_side(const chain *self, rs_side *side, const rs_side *other, chain_side *state)
{
    const int32_t n_rows = side->factors.n_rows, n_features = state->catalogue.by_feature.n_rows;
    state->side = side;
    RS_TRY(rs_factors_alloc_like(&side->factors, n_rows, &state->deviations));
    rs_factors_copy_rows(&side->factors, &state->deviations);
    RS_TRY(RS_ALLOC(state->is_rated, n_rows));
    RS_TRY(RS_ALLOC(state->reliabilities, n_rows));
    for (int32_t row = 0; row < n_rows; row++) {
        side->weights[row] = (float)rs_csr_row_length(side->ratings, row);
        state->is_rated[row] = side->weights[row] > 0 ? 1 : 0;
        state->reliabilities[row] = 1;
    }
    for (int part = RS_FACTOR; part <= RS_BIAS; part++)
        state->lambda[part] = first_precision(self, part);

    rs_csr *who_rated = &state->who_rated.by_feature;
    *who_rated = (rs_csr){other->ratings->n_rows, n_rows, other->ratings->offsets, other->ratings->columns};
    RS_TRY(RS_ALLOC(who_rated->values, rs_csr_n_entries(who_rated)));
    for (int64_t k = 0; k < rs_csr_n_entries(who_rated); k++)
        who_rated->values[k] = 1 / sqrtf(side->weights[who_rated->columns[k]]);
    RS_TRY(start_map(self, state->is_rated, &state->who_rated));
    RS_TRY(start_map(self, state->is_rated, &state->catalogue));
    return rs_posterior_start(&side->factors, who_rated->n_rows, n_features, &state->posterior);
}

static recsys_status start(chain *self)
{
    rs_factorisation *fit = self->fit;
    self->loss = (rs_loss){.has_biases = true, .mean = fit->loss.mean};
    self->tau = 1 / (fit->spread * fit->spread);
    self->stream = INT64_C(1) << 32; /* past those of the first rows */
    self->random = rs_random_stream(fit->run->seed, next_streams(self));
    RS_TRY(RS_CALLOC(self->zeros, fit->users.factors.stride));
    RS_TRY(RS_ALLOC(self->squares, fit->users.factors.stride));
    RS_TRY(rs_alignment_alloc(&fit->users.factors, &self->alignment));
    self->sides[0].catalogue.by_feature = fit->by_feature;
    RS_TRY(start_side(self, &fit->items, &fit->users, &self->sides[0]));
    return start_side(self, &fit->users, &fit->items, &self->sides[1]);
}

static void free_side(chain_side *state)
{
    rs_factors_free(&state->deviations);
    rs_free(state->is_rated);
    rs_free(state->reliabilities);
    rs_free(state->who_rated.by_feature.values);
    rs_factors_free(&state->who_rated.map);
    rs_free(state->who_rated.is_used);
    rs_factors_free(&state->catalogue.map);
    rs_free(state->catalogue.is_used);
    rs_posterior_free(&state->posterior);
}

typedef struct {
    const chain *chain;
    const chain_side *own, *other;
    int64_t stream;
} draw_job;

/* Draws the row's reliability a, and then the row. With H and g the Hessian and the downhill gradient of its squared
 * errors, and P = lambda / (tau a), its mean lies (H + P)^-1 (g - P z) away and its precision is tau a (H + P). Returns
 * half its weighted squared errors. */
static double draw_row(const draw_job *job, rs_half_scratch *scratch, int32_t row, float *x)
{
    const chain *self = job->chain;
    const rs_row_kernels *kernels = rs_row_kernels_for(self->fit->run->simd);
    const rs_dense_kernels *dense = rs_dense_kernels_for(self->fit->run->simd);
    const rs_entries entries = rs_row_entries(job->own->side->ratings, row);
    const int32_t n = count_unknowns(self);
    const int64_t stride = scratch->row.stride;
    float *step = scratch->row.vector_scratch, *noise = step + stride, *system = scratch->block;
    float *z = rs_factors_row(&job->own->deviations, row);
    rs_random random = rs_random_stream(self->fit->run->seed, job->stream + row);

    for (int32_t i = 0; i < entries.count; i++)
        scratch->row.weights[i] = job->other->reliabilities[entries.indices[i]];
    const double errors = 2 * kernels->downhill(&scratch->row, x, step);
    const double a =
        rs_draw_precision(&random, RS_RELIABILITY_PRIOR + entries.count, RS_RELIABILITY_PRIOR + self->tau * errors);
    job->own->reliabilities[row] = (float)a;

    const double variance = 1 / (self->tau * a);
    const float noise_size = (float)(sqrt(variance) * rs_relaxed_noise() / RS_OVER_RELAXATION);
    kernels->hessian(&scratch->row, system);
    for (int64_t j = 0; j < n; j++) {
        const float penalty = (float)(job->own->lambda[j < n - 1 ? RS_FACTOR : RS_BIAS] * variance);
        system[j * stride + j] += penalty;
        step[j] -= penalty * z[j];
        noise[j] = noise_size * rs_draw_normal(&random);
    }
    dense->cholesky(n, system, stride);
    dense->cholesky_draw(n, system, stride, noise, step);
    dense->add_scaled(n, RS_OVER_RELAXATION, step, x);
    dense->add_scaled(n, RS_OVER_RELAXATION, step, z);
    return a * errors / 2;
}

static recsys_status draw_block(const rs_half *half, const void *job, rs_half_scratch *scratch, int32_t first,
                                int32_t end, rs_half_sums *sums)
{
    for (int32_t row = first; row < end; row++)
        if (rs_csr_row_length(half->side->ratings, row) > 0)
            rs_half_close_row(half, row, draw_row(job, scratch, row, rs_half_open_row(half, row, &scratch->row)), sums);
    return RECSYS_OK;
}

static double add_up(const float *values, int32_t count)
{
    double sum = 0;
    for (int32_t k = 0; k < count; k++)
        sum += values[k];
    return sum;
}

/* Given the rows that `counts` marks. The prior is worth a few rows, and holds the precisions near their first values.
 */
static recsys_status draw_precisions(chain *self, const rs_factors *rows, const float *counts, double *precisions)
{
    RS_TRY(rs_column_squares(rows, counts, self->fit->run, self->squares));
    const int32_t k = rows->n_factors;
    const double count = RS_PRECISION_PRIOR + add_up(counts, rows->n_rows);
    double squares[2] = {0, self->squares[k]};
    for (int32_t j = 0; j < k; j++)
        squares[RS_FACTOR] += self->squares[j];
    for (int part = RS_FACTOR; part <= RS_BIAS; part++) {
        const double n_columns = part == RS_BIAS ? 1 : k, prior = RS_PRECISION_PRIOR / first_precision(self, part);
        precisions[part] = rs_draw_precision(&self->random, n_columns * count, n_columns * prior + squares[part]);
    }
    return RECSYS_OK;
}

/* Moves an amount between the mean and all of one side's biases, which leaves every score as it is. */
static void draw_mean(chain *self, const chain_side *state)
{
    const rs_factors *rows = &state->side->factors;
    const double n_rated = add_up(state->is_rated, rows->n_rows);
    double sum = 0;
    for (int32_t row = 0; row < rows->n_rows; row++)
        sum += state->is_rated[row] * rs_factors_row(&state->deviations, row)[rows->n_factors];
    const float shift = (float)(sum / n_rated + rs_draw_normal(&self->random) / sqrt(n_rated * state->lambda[RS_BIAS]));
    self->loss.mean += shift;
    for (int32_t row = 0; row < rows->n_rows; row++) {
        rows->biases[row] -= state->is_rated[row] * shift;
        rs_factors_row(&state->deviations, row)[rows->n_factors] -= shift;
    }
}

static recsys_status draw_map(chain *self, const chain_side *state, const float *weights, feature_map *map)
{
    if (map->by_feature.n_rows == 0)
        return RECSYS_OK;
    rs_regression regression = {&map->by_feature,
                                weights,
                                state->deviations,
                                map->map.values,
                                .end_column = count_unknowns(self),
                                .stream = next_streams(self)};
    for (int part = RS_FACTOR; part <= RS_BIAS; part++) {
        regression.ridges[part] = map->kappa[part] / state->lambda[part];
        regression.spreads[part] = 1 / sqrt(state->lambda[part]);
    }
    RS_TRY(rs_regress(&regression, self->fit->run, &self->fit->convergence->watch));
    return draw_precisions(self, &map->map, map->is_used, map->kappa);
}

/* Draws all that belongs to one side. `errors` is half the weighted squared errors that its rows found. */
static recsys_status draw_side(chain *self, chain_side *own, const chain_side *other, double *errors)
{
    const rs_half half = {&self->loss,           self->fit->run, self->fit->convergence, own->side,
                          &other->side->factors, self->zeros,    .needs_system = true};
    rs_half_sums sums;
    RS_TRY(rs_half_visit(&half, draw_block, &(draw_job){self, own, other, next_streams(self)}, &sums));
    *errors = sums.total;
    RS_TRY(rs_check_objective(sums.total));
    draw_mean(self, own);
    RS_TRY(draw_map(self, own, NULL, &own->who_rated));
    RS_TRY(draw_map(self, own, own->is_rated, &own->catalogue));
    return draw_precisions(self, &own->deviations, own->is_rated, own->lambda);
}

static recsys_status keep_sample(chain *self)
{
    const rs_run *run = self->fit->run;
    rs_align(&self->alignment, &self->fit->items.factors, &self->sides[0].posterior, run->simd);
    for (chain_side *state = self->sides; state < self->sides + 2; state++) {
        const rs_sample sample = {state->side,
                                  &state->who_rated.map,
                                  &state->catalogue.map,
                                  self->loss.mean,
                                  {state->lambda[RS_FACTOR] / self->tau, state->lambda[RS_BIAS] / self->tau}};
        rs_posterior_add(&state->posterior, &sample, &self->alignment, run->simd);
        RS_TRY(rs_watch_work(&self->fit->convergence->watch, 0, 0));
    }
    return RECSYS_OK;
}

static recsys_status iterate(chain *self)
{
    rs_factorisation *fit = self->fit;
    rs_convergence *convergence = fit->convergence;
    chain_side *items = &self->sides[0], *users = &self->sides[1];
    const double n_entries = (double)rs_csr_n_entries(fit->users.ratings);
    while (!convergence->is_over) {
        double errors = 0;
        RS_TRY(draw_side(self, items, users, &errors));
        RS_TRY(draw_side(self, users, items, &errors));
        self->tau = rs_draw_precision(&self->random, RS_PRECISION_PRIOR + n_entries,
                                      RS_PRECISION_PRIOR * fit->spread * fit->spread + 2 * errors);
        RS_TRY(rs_convergence_next(convergence, errors));
        if (convergence->report.n_iterations > convergence->max_iterations / RS_BURN_IN_PARTS || convergence->is_over)
            RS_TRY(keep_sample(self));
    }
    convergence->report.converged = convergence->report.n_iterations == convergence->max_iterations;
    return rs_posterior_finish(&users->posterior, &items->posterior, fit);
}

recsys_status rs_gibbs_fit(rs_factorisation *fit)
{
    chain self = {fit};
    recsys_status status = start(&self);
    if (status == RECSYS_OK)
        status = iterate(&self);
    free_side(&self.sides[0]);
    free_side(&self.sides[1]);
    rs_alignment_free(&self.alignment);
    rs_free(self.zeros);
    rs_free(self.squares);
    return status;
}

/* A row has a deviation, a row of a map and two sums, and a feature the last two. */
double rs_gibbs_bytes(double n_rows, double n_entries, double n_features, double stride)
{
    return sizeof(float) * ((4 * n_rows + 2 * n_features + 12 * stride + 2 * RS_BLOCK_ROWS) * stride + 4 * n_rows +
                            n_features + 2 * n_entries);
}
