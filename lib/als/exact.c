/* With G the fixed side's Gram matrix (0 for explicit feedback), Y its rows at the entries, W their weights and
 * t = (w + base) g, the row solves the k x k system
 *
 *     (G + P + Y'W Y) x = Y't + P c,      for the diagonal P of penalties, and a centre c that is mostly 0.
 *
 * Where G is diagonal, c is 0 and there are fewer entries than unknowns, the same x comes from a smaller, n x n system:
 * with S = (G + P)^-1/2 and Z = W^1/2 Y S,
 *
 *     (I + Z Z') a = W^-1/2 t,      x = S Z'a. */
#include "als/exact.h"

#include "kernels/dense.h"

#include <float.h>
#include <math.h>
#include <string.h>

struct rs_exact_solver {
    rs_loss loss;
    double alpha; /* the loss's, before an item's own weight */
    rs_factors fixed;
    const rs_dense_kernels *dense;
    int32_t n_unknowns; /* the factors and the bias */
    int32_t capacity;   /* entries that can be gathered */
    int64_t stride;
    bool is_diagonal;

    float *memory;
    float *system, *gathered;    /* matrices */
    float *spectrum, *penalties; /* the diagonals of G and P */
    float *scales, *solution;    /* S and x */
    float *centre;
    float *weights, *goals; /* of the gathered entries */
};

static bool is_diagonal(const float *gram, int64_t k)
{
    for (int64_t i = 0; gram && i < k; i++)
        for (int64_t j = 0; j < i; j++)
            if (gram[i * k + j] != 0)
                return false;
    return true;
}

static recsys_status allocate_scratch(rs_exact_solver *solver)
{
    const int64_t stride = solver->stride, per_entry = rs_round_up(solver->capacity, RS_CACHE_LINE);
    RS_TRY(RS_ALLOC(solver->memory, (solver->n_unknowns + solver->capacity + 5) * stride + 2 * per_entry));
    solver->system = solver->memory;
    solver->gathered = solver->system + solver->n_unknowns * stride;
    solver->spectrum = solver->gathered + solver->capacity * stride;
    solver->penalties = solver->spectrum + stride;
    solver->scales = solver->penalties + stride;
    solver->solution = solver->scales + stride;
    solver->centre = solver->solution + stride;
    solver->weights = solver->centre + stride;
    solver->goals = solver->weights + per_entry;
    return RECSYS_OK;
}

recsys_status rs_exact_new(const rs_loss *loss, const rs_factors *fixed, int32_t simd, rs_exact_solver **out)
{
    const int64_t k = fixed->n_factors;
    rs_exact_solver *solver = NULL;
    RS_TRY(RS_ALLOC(solver, 1));
    *solver =
        (rs_exact_solver){*loss, loss->alpha, *fixed, rs_dense_kernels_for(simd), fixed->n_factors + loss->has_biases};
    solver->capacity = (int32_t)rs_max(RS_GATHERED_ENTRIES, solver->n_unknowns);
    /* An odd number of cache lines, so that a column does not crowd into a few of the cache's sets. */
    const int64_t line = RS_CACHE_LINE / sizeof(float);
    solver->stride = (rs_blocks(solver->n_unknowns, line) | 1) * line;
    solver->is_diagonal = is_diagonal(fixed->gram, k);
    if (allocate_scratch(solver) != RECSYS_OK) {
        rs_exact_free(solver);
        return RECSYS_ERROR_MEMORY;
    }
    for (int64_t j = 0; j < solver->stride; j++)
        solver->spectrum[j] = fixed->gram && j < k ? fixed->gram[j * k + j] : 0;
    *out = solver;
    return RECSYS_OK;
}

void rs_exact_free(rs_exact_solver *solver)
{
    if (solver)
        rs_free(solver->memory);
    rs_free(solver);
}

static int32_t padded(const rs_exact_solver *solver, int32_t n)
{
    return (int32_t)rs_round_up(n, solver->dense->lanes);
}

/* Finds the weights and goals of as many entries from `first` as there is room for, and returns those entries. */
static rs_entries take_entries(rs_exact_solver *solver, rs_entries all, int64_t first)
{
    const rs_entries taken = {(int32_t)rs_min(solver->capacity, all.count - first), all.indices + first,
                              all.values ? all.values + first : NULL, all.weights,
                              all.fades ? all.fades + first : NULL};
    rs_entry_terms(&solver->loss, taken, solver->fixed.biases, solver->weights, solver->goals);
    return taken;
}

/* t_i */
static float pull(const rs_exact_solver *solver, int32_t entry)
{
    return (solver->weights[entry] + rs_base_confidence(&solver->loss)) * solver->goals[entry];
}

/* out += amount * (fixed row, then 1 for the bias) */
static void add_fixed_row(const rs_exact_solver *solver, int32_t row, float amount, float *out)
{
    solver->dense->add_scaled(solver->fixed.n_factors, amount, rs_factors_row(&solver->fixed, row), out);
    if (solver->loss.has_biases)
        out[solver->fixed.n_factors] += amount;
}

/* gathered = W^1/2 Y */
static void gather(rs_exact_solver *solver, rs_entries taken)
{
    memset(solver->gathered, 0, (size_t)(taken.count * solver->stride) * sizeof(float));
    for (int32_t i = 0; i < taken.count; i++)
        add_fixed_row(solver, taken.indices[i], sqrtf(solver->weights[i]), solver->gathered + i * solver->stride);
}

/* system = the first n rows and columns of `gram` (may be NULL), plus the diagonal `shifts` (NULL: ones). */
static void start_system(rs_exact_solver *solver, int32_t n, const float *gram, const float *shifts)
{
    for (int64_t j = 0; j < n; j++) {
        float *row = solver->system + j * solver->stride;
        memset(row, 0, (size_t)padded(solver, n) * sizeof *row);
        if (gram)
            memcpy(row, gram + j * n, (size_t)n * sizeof *row);
        row[j] += shifts ? shifts[j] : 1;
    }
}

/* system += M'M, for the depth x n matrix M. */
static void add_to_system(rs_exact_solver *solver, int32_t n, int32_t depth, rs_view m)
{
    solver->dense->multiply(&(rs_product){
        .n_rows = n,
        .n_columns = padded(solver, n),
        .depth = depth,
        .left = {m.data, m.column_step, m.row_step},
        .right = m,
        .scale = 1,
        .out = solver->system,
        .out_stride = solver->stride,
        .accumulate = true,
        .upper = true,
    });
}

/* Where the fixed rows are posterior means, the expected y y' of each entry also has their covariance. Without it a row
 * would overfit. */
static void add_uncertainty(rs_exact_solver *solver, rs_entries entries)
{
    const float *covariance = solver->fixed.learned.covariance;
    const int32_t k = solver->fixed.n_factors;
    const float count = covariance ? (float)rs_total_confidence(&solver->loss, entries, solver->fixed.n_rows) : 0;
    for (int64_t j = 0; covariance && j < k; j++)
        solver->dense->add_scaled(k, count, covariance + j * k, solver->system + j * solver->stride);
}

/* Factorises the k x k system, and leaves its right-hand side in `solution`. */
static void factorise_by_factors(rs_exact_solver *solver, rs_entries entries)
{
    start_system(solver, solver->n_unknowns, solver->fixed.gram, solver->penalties);
    add_uncertainty(solver, entries);
    memset(solver->solution, 0, (size_t)solver->stride * sizeof(float));
    for (int64_t first = 0; first < entries.count; first += solver->capacity) {
        const rs_entries taken = take_entries(solver, entries, first);
        gather(solver, taken);
        for (int32_t i = 0; i < taken.count; i++)
            add_fixed_row(solver, taken.indices[i], pull(solver, i), solver->solution);
        add_to_system(solver, solver->n_unknowns, taken.count, (rs_view){solver->gathered, solver->stride, 1});
    }
    solver->dense->cholesky(solver->n_unknowns, solver->system, solver->stride);
}

/* W^-1/2 t into `goals`; false if that needs a weight of 0. */
static bool scale_goals(rs_exact_solver *solver, int32_t n)
{
    for (int32_t i = 0; i < n; i++) {
        if (solver->goals[i] != 0 && solver->weights[i] < FLT_MIN)
            return false;
        solver->goals[i] = solver->goals[i] == 0 ? 0 : pull(solver, i) / sqrtf(solver->weights[i]);
    }
    memset(solver->goals + n, 0, (size_t)(padded(solver, n) - n) * sizeof(float));
    return true;
}

/* Solves the n x n system; false where it does not apply, or is singular to rounding. */
static bool solve_by_entries(rs_exact_solver *solver, rs_entries entries)
{
    const rs_dense_kernels *dense = solver->dense;
    const int32_t n = entries.count, width = solver->n_unknowns;
    if (!solver->is_diagonal || padded(solver, n) >= width || solver->penalties[0] < FLT_MIN / FLT_EPSILON)
        return false;
    gather(solver, take_entries(solver, entries, 0));
    if (!scale_goals(solver, n))
        return false;

    for (int32_t j = 0; j < width; j++)
        solver->scales[j] = 1 / sqrtf(solver->spectrum[j] + solver->penalties[j]);
    float *z = solver->gathered;
    for (int64_t i = 0; i < n; i++)
        dense->multiply_elements(width, z + i * solver->stride, solver->scales, z + i * solver->stride);
    memset(z + n * solver->stride, 0, (size_t)((padded(solver, n) - n) * solver->stride) * sizeof *z);
    start_system(solver, n, NULL, NULL);
    add_to_system(solver, n, width, (rs_view){z, 1, solver->stride});
    if (dense->cholesky(n, solver->system, solver->stride) > 0)
        return false;
    dense->cholesky_solve(n, solver->system, solver->stride, solver->goals);

    memset(solver->solution, 0, (size_t)width * sizeof(float));
    for (int64_t i = 0; i < n; i++)
        dense->add_scaled(width, solver->goals[i], z + i * solver->stride, solver->solution);
    dense->multiply_elements(width, solver->solution, solver->scales, solver->solution);
    return true;
}

/* A user's entries each have their item's weight. Where the fixed side has none, the row is itself an item. */
static rs_entries weigh_entries(rs_exact_solver *solver, rs_entries entries)
{
    entries.weights = solver->fixed.weights;
    if (solver->loss.item_exponent > 0 && !entries.weights)
        solver->loss.alpha = solver->alpha * rs_item_weight(&solver->loss, entries.count);
    return entries;
}

static void find_penalties(rs_exact_solver *solver, rs_entries entries)
{
    const rs_learned_prior *learned = &solver->fixed.learned;
    float penalty = (float)(solver->loss.l2 * rs_penalty_weight(&solver->loss, entries, solver->fixed.n_rows));
    float bias_penalty = rs_bias_penalty(&solver->loss, penalty);
    if (learned->penalty > 0) {
        penalty = (float)learned->penalty;
        bias_penalty = (float)learned->bias_penalty;
    }
    for (int32_t j = 0; j < solver->n_unknowns; j++)
        solver->penalties[j] = j < solver->fixed.n_factors ? penalty : bias_penalty;
}

static const float *implicit_factors(const rs_exact_solver *solver, int32_t row)
{
    return solver->fixed.learned.implicit + (int64_t)row * solver->n_unknowns;
}

static float fade_of(rs_entries entries, int32_t i)
{
    return entries.fades ? entries.fades[i] : 1;
}

/* 1 / sqrt(n), where a faded entry counts for less. */
static float implicit_scale(const rs_exact_solver *solver, rs_entries entries)
{
    return (float)(1 / sqrt(fmax(rs_total_confidence(&solver->loss, entries, solver->fixed.n_rows), FLT_MIN)));
}

/* solution += P c, where c is `given` (may be NULL) plus the entries' share of the implicit factors. */
static void pull_to_centre(rs_exact_solver *solver, rs_entries entries, const float *given)
{
    for (int32_t j = 0; j < solver->n_unknowns; j++)
        solver->centre[j] = given ? given[j] : 0;
    const float scale = implicit_scale(solver, entries);
    for (int32_t i = 0; solver->fixed.learned.implicit && i < entries.count; i++)
        solver->dense->add_scaled(solver->n_unknowns, scale * fade_of(entries, i),
                                  implicit_factors(solver, entries.indices[i]), solver->centre);
    for (int32_t j = 0; j < solver->n_unknowns; j++)
        solver->solution[j] += solver->penalties[j] * solver->centre[j];
}

static recsys_status check_solution(const rs_exact_solver *solver, rs_entries entries)
{
    if (!isfinite(solver->dense->dot(solver->n_unknowns, solver->solution, solver->solution)))
        return rs_fail(RECSYS_ERROR_NUMERIC,
                       "solving for a row of %d ratings overflows single precision: its values, alpha or l2 are too "
                       "large",
                       entries.count);
    return RECSYS_OK;
}

recsys_status rs_exact_solve_near(rs_exact_solver *solver, rs_entries entries, const float *centre, float *factors,
                                  float *bias)
{
    const bool has_centre = centre || solver->fixed.learned.covariance;
    entries = weigh_entries(solver, entries);
    find_penalties(solver, entries);
    if (entries.count == 0) {
        memset(solver->solution, 0, (size_t)solver->n_unknowns * sizeof(float));
    } else if (has_centre || !solve_by_entries(solver, entries)) {
        factorise_by_factors(solver, entries);
        if (has_centre)
            pull_to_centre(solver, entries, centre);
        solver->dense->cholesky_solve(solver->n_unknowns, solver->system, solver->stride, solver->solution);
    }
    RS_TRY(check_solution(solver, entries));
    memcpy(factors, solver->solution, (size_t)solver->fixed.n_factors * sizeof *factors);
    if (bias)
        *bias = solver->loss.has_biases ? solver->solution[solver->fixed.n_factors] : 0;
    return RECSYS_OK;
}

recsys_status rs_exact_contributions(rs_exact_solver *solver, rs_entries entries, int32_t target, float *contributions)
{
    if (entries.count == 0)
        return RECSYS_OK;
    const int32_t k = solver->fixed.n_factors;
    entries = weigh_entries(solver, entries);
    find_penalties(solver, entries);
    factorise_by_factors(solver, entries);
    memset(solver->solution, 0, (size_t)solver->stride * sizeof(float));
    add_fixed_row(solver, target, 1, solver->solution);
    solver->dense->cholesky_solve(solver->n_unknowns, solver->system, solver->stride, solver->solution);
    RS_TRY(check_solution(solver, entries));

    const float through_bias = solver->loss.has_biases ? solver->solution[k] : 0;
    for (int64_t first = 0; first < entries.count; first += solver->capacity) {
        const rs_entries taken = take_entries(solver, entries, first);
        for (int32_t i = 0; i < taken.count; i++) {
            const float *y = rs_factors_row(&solver->fixed, taken.indices[i]);
            contributions[first + i] = pull(solver, i) * (solver->dense->dot(k, y, solver->solution) + through_bias);
        }
    }
    if (!solver->fixed.learned.implicit)
        return RECSYS_OK;
    solver->dense->multiply_elements(k + 1, solver->solution, solver->penalties, solver->centre);
    const float scale = implicit_scale(solver, entries);
    for (int32_t i = 0; i < entries.count; i++)
        contributions[i] += scale * fade_of(entries, i) *
                            solver->dense->dot(k + 1, implicit_factors(solver, entries.indices[i]), solver->centre);
    return RECSYS_OK;
}
