/* Each target alternates between a check of all its features and a round of work on the active ones. */
#include "elasticnet/observed/observed.h"

#include "core/budget.h"
#include "core/numbers.h"
#include "elasticnet/observed/sgd.h"
#include "elasticnet/observed/tuning.h"
#include "elasticnet/solutions.h"
#include "sparse/gram.h"

#include <float.h>

typedef struct {
    rs_regression regression;
    rs_sgd sgd;
    int32_t *items; /* a finished column */
    float *weights;
} workspace;

typedef struct {
    rs_solutions solutions;
    rs_observed_method method;
    rs_csr by_item;
    workspace *workspaces;
} observed_fit;

static void set_starting_weights(const observed_fit *fit, const rs_regression *regression)
{
    const rs_csr *start = &fit->solutions.start;
    for (int64_t k = start->offsets[regression->target]; k < start->offsets[regression->target + 1]; k++) {
        const int32_t index = regression->feature_of[start->columns[k]];
        if (index >= 0 && regression->features[index].square >= FLT_MIN &&
            (start->values[k] > 0 || !regression->problem->nonnegative))
            regression->features[index].weight = start->values[k];
    }
}

/* One round's limit, and what it did. */
typedef struct {
    int32_t max_sweeps, sweeps;
    double worst_loss; /* of its epochs */
} work_round;

static bool goes_on(const observed_fit *fit, const work_round *round)
{
    return round->sweeps < round->max_sweeps && !fit->solutions.watch.is_stopped;
}

/* Sweeps until no gain is above `goal`. */
static recsys_status run_sweeps(observed_fit *fit, int32_t worker, double goal, work_round *round)
{
    rs_regression *regression = &fit->workspaces[worker].regression;
    for (double gain = INFINITY; gain > goal && goes_on(fit, round); round->sweeps++) {
        gain = rs_regression_sweep(regression);
        RS_TRY(rs_watch_work(&fit->solutions.watch, worker, regression->n_entries));
    }
    return RECSYS_OK;
}

static recsys_status run_epochs(observed_fit *fit, int32_t worker, work_round *round)
{
    workspace *space = &fit->workspaces[worker];
    RS_TRY(rs_sgd_begin(&space->sgd, &space->regression, fit->method.learning_rate));
    for (; goes_on(fit, round); round->sweeps++) {
        RS_TRY(rs_watch_work(&fit->solutions.watch, worker, space->regression.n_entries));
        round->worst_loss = fmax(round->worst_loss, rs_sgd_epoch(&space->sgd, &space->regression));
    }
    return RECSYS_OK;
}

static recsys_status diverged(const observed_fit *fit, int32_t target)
{
    if (fit->method.is_stochastic && !isnan(fit->method.learning_rate))
        return rs_fail(RECSYS_ERROR_NUMERIC, "solver=sgd diverged on item %d: lower learning_rate=%g, or leave it out",
                       target, fit->method.learning_rate);
    return rs_fail(RECSYS_ERROR_NUMERIC, "the fit of item %d diverged: rescale the ratings, or raise l2", target);
}

static recsys_status solve(observed_fit *fit, int32_t worker, rs_elasticnet_report *report)
{
    const rs_elasticnet_problem *problem = fit->solutions.problem;
    rs_regression *regression = &fit->workspaces[worker].regression;
    rs_regression_state state = rs_regression_check(regression);
    const double empty = rs_gram_diagonal(&fit->by_item, regression->target) / 2; /* the objective with no weights */
    const double ceiling = fmax(empty, state.objective);

    for (;;) {
        RS_TRY(rs_watch_work(&fit->solutions.watch, worker, regression->n_entries));
        /* The floor lets a target that can be fitted exactly converge too. */
        const double goal = problem->tolerance * problem->tolerance * (state.objective + 1e-4 * empty);
        work_round round = {problem->max_iterations - report->sweeps};
        report->objective = state.objective;
        report->n_unconverged = state.best_gain > goal;
        if (!report->n_unconverged || !goes_on(fit, &round))
            return RECSYS_OK;

        if (fit->method.is_stochastic) {
            round.max_sweeps = (int32_t)rs_min(round.max_sweeps, rs_min(EPOCHS_PER_ROUND, report->sweeps + 1));
            RS_TRY(run_epochs(fit, worker, &round));
        } else {
            RS_TRY(run_sweeps(fit, worker, fmax(goal / 2, ROUND_REDUCTION * state.best_gain), &round));
        }
        report->sweeps += round.sweeps;
        state = rs_regression_check(regression);
        const bool is_last = report->sweeps == problem->max_iterations;
        if (!(round.worst_loss <= DIVERGENCE_FACTOR * ceiling &&
              state.objective <= (is_last ? 1.001 : DIVERGENCE_FACTOR) * ceiling))
            return diverged(fit, regression->target);
    }
}

static recsys_status fit_target(void *context, int64_t target, int32_t worker)
{
    observed_fit *fit = context;
    rs_solutions *path = &fit->solutions;
    if (!rs_is_target(path->problem, target) || path->watch.is_stopped)
        return RECSYS_OK;
    workspace *space = &fit->workspaces[worker];
    rs_regression *regression = &space->regression;
    RS_TRY(rs_regression_load(regression, &fit->by_item, (int32_t)target));
    regression->random = rs_random_stream(path->run.seed, target);
    if (path->problem->start)
        set_starting_weights(fit, regression);

    for (int32_t point = 0; point < path->n_points; point++) {
        regression->penalty = path->penalties[point];
        rs_elasticnet_report report = {0};
        RS_TRY(solve(fit, worker, &report));
        for (int32_t k = 0; k < regression->n_features; k++) {
            space->items[k] = regression->features[k].item;
            space->weights[k] = regression->features[k].weight;
        }
        RS_TRY(rs_solutions_keep(path, point, worker, (int32_t)target, report, regression->n_features, space->items,
                                 space->weights));
    }
    return rs_watch_done(&path->watch, worker, 1);
}

typedef struct {
    int64_t *counts, *n_products; /* of each item: its ratings, and those of its users */
    int32_t n_popular[32];        /* [b]: the items whose count has at least b bits */
} census;

static int bit_length(int64_t count)
{
    return count > 0 ? 64 - __builtin_clzll((uint64_t)count) : 0;
}

static recsys_status take_census(const rs_csr *ratings, census *items)
{
    RS_TRY(RS_CALLOC(items->counts, ratings->n_columns));
    RS_TRY(RS_CALLOC(items->n_products, ratings->n_columns));
    for (int64_t k = 0; k < rs_csr_n_entries(ratings); k++)
        items->counts[ratings->columns[k]]++;
    rs_gram_count_products(ratings, items->n_products);
    for (int32_t item = 0; item < ratings->n_columns; item++)
        for (int bits = bit_length(items->counts[item]); bits >= 0; bits--)
            items->n_popular[bits]++;
    return RECSYS_OK;
}

/* A thread keeps its arrays from one target to the next, so it needs room for the largest. */
static double thread_bytes(const rs_elasticnet_problem *problem, rs_observed_method method, const census *items)
{
    const int32_t n_items = problem->ratings->n_columns;
    double most_entries = 0, for_sgd = 0;
    for (int32_t target = 0; target < n_items; target++) {
        if (!rs_is_target(problem, target))
            continue;
        const double n_samples = (double)items->counts[target];
        const double n_features = problem->allowed ? rs_csr_row_length(problem->allowed, target) : n_items;
        const double n_ratings = fmin((double)items->n_products[target], n_samples * n_features);
        /* Only a popular item can be a dense feature, and that has at most DENSE_RATIO entries for each rating. */
        const double n_dense = fmin(n_features, items->n_popular[bit_length(items->counts[target] / DENSE_RATIO)]);
        most_entries = fmax(most_entries, fmin(n_ratings + n_dense * n_samples, DENSE_RATIO * n_ratings));
        for_sgd = fmax(for_sgd, rs_sgd_bytes(n_samples, n_features, n_ratings));
    }
    const double for_column = (double)(sizeof(int32_t) + sizeof(float)) * n_items;
    return rs_regression_bytes(problem->ratings, most_entries) + for_column + (method.is_stochastic ? for_sgd : 0);
}

static recsys_status claim_memory(observed_fit *fit)
{
    rs_solutions *path = &fit->solutions;
    const rs_csr *ratings = path->problem->ratings;
    census items = {0};
    const recsys_status status = take_census(ratings, &items);
    const double each = status == RECSYS_OK ? thread_bytes(path->problem, fit->method, &items) : 0;
    rs_free(items.counts);
    rs_free(items.n_products);
    RS_TRY(status);
    const double shared = rs_csr_transpose_bytes(rs_csr_size_of(ratings), path->run.threads) + rs_solutions_bytes(path);
    return rs_claim_memory(&path->run, (rs_memory_need){shared, each, "a fit of observed ratings"});
}

static recsys_status run_fit(observed_fit *fit, rs_csr *weights, rs_elasticnet_report *reports)
{
    rs_solutions *path = &fit->solutions;
    const rs_csr *ratings = path->problem->ratings;
    const int64_t n_shares = rs_blocks(rs_csr_n_entries(ratings), RATINGS_PER_THREAD);
    path->run.threads = rs_workers(path->run.threads, rs_min(n_shares, ratings->n_columns));
    RS_TRY(claim_memory(fit));
    RS_TRY(rs_solutions_start(path));
    RS_TRY(rs_watched_transpose(&path->watch, ratings, &fit->by_item));
    RS_TRY(RS_CALLOC(fit->workspaces, path->run.threads));
    for (workspace *space = fit->workspaces; space < fit->workspaces + path->run.threads; space++) {
        RS_TRY(rs_regression_init(&space->regression, path->problem, path->run.simd));
        RS_TRY(RS_ALLOC(space->items, ratings->n_columns));
        RS_TRY(RS_ALLOC(space->weights, ratings->n_columns));
    }
    return rs_solutions_find(fit, ratings->n_columns, fit_target, weights, reports);
}

recsys_status rs_observed_path(const rs_elasticnet_problem *problem, rs_observed_method method, int32_t n_points,
                               const rs_penalty *penalties, const rs_run *run, rs_csr *weights,
                               rs_elasticnet_report *reports)
{
    observed_fit fit = {{problem, *run, n_points, penalties}, method};
    const recsys_status status = run_fit(&fit, weights, reports);
    for (workspace *space = fit.workspaces; space && space < fit.workspaces + fit.solutions.run.threads; space++) {
        rs_regression_free(&space->regression);
        rs_sgd_free(&space->sgd);
        rs_free(space->items);
        rs_free(space->weights);
    }
    rs_free(fit.workspaces);
    rs_csr_free(&fit.by_item);
    rs_solutions_free(&fit.solutions);
    return status;
}
