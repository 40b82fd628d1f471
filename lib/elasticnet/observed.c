/* Each target alternates between a check of all its features and a round of work on the active ones. */
#include "elasticnet/observed.h"

#include "core/watch.h"
#include "elasticnet/observed_memory.h"
#include "elasticnet/sgd.h"
#include "kernels/prune.h"
#include "sparse/collector.h"
#include "sparse/gram.h"

#include <float.h>

enum { EPOCHS_PER_ROUND = 12, RATINGS_PER_THREAD = 256 /* fewer do not repay starting one */ };

/* A round of coordinate descent ends when the gains have fallen to this share of those at its start. */
static const double round_reduction = 0.003;

/* An epoch whose errors are this many times those of no model at all has diverged. */
static const double divergence_factor = 100;

typedef struct {
    rs_regression regression;
    rs_sgd sgd;
    int32_t *items; /* a finished column */
    float *weights;
} workspace;

/* The results under one penalty. */
typedef struct {
    rs_penalty penalty;
    rs_elasticnet_report *reports; /* one for each target */
    rs_collector *collector;
} point;

typedef struct {
    const rs_elasticnet_problem *problem;
    rs_observed_method method;
    rs_run run; /* with no more threads than there is work and memory for */
    rs_csr by_item;
    rs_csr start; /* row j is target j's starting weights */
    workspace *workspaces;
    int32_t n_points;
    point *points;
    rs_watch watch;
} observed_fit;

static bool is_target(const rs_elasticnet_problem *problem, int64_t item)
{
    return !problem->is_target || problem->is_target[item];
}

static bool is_feasible(const rs_elasticnet_problem *problem, float weight)
{
    return weight > 0 || !problem->nonnegative;
}

static void set_starting_weights(const observed_fit *fit, const rs_regression *regression)
{
    const rs_csr *start = &fit->start;
    for (int64_t k = start->offsets[regression->target]; k < start->offsets[regression->target + 1]; k++) {
        const int32_t index = regression->feature_of[start->columns[k]];
        if (index >= 0 && regression->features[index].square >= FLT_MIN && is_feasible(fit->problem, start->values[k]))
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
    return round->sweeps < round->max_sweeps && !fit->watch.is_stopped;
}

/* Sweeps until no gain is above `goal`. */
static recsys_status run_sweeps(observed_fit *fit, int32_t worker, double goal, work_round *round)
{
    rs_regression *regression = &fit->workspaces[worker].regression;
    for (double gain = INFINITY; gain > goal && goes_on(fit, round); round->sweeps++) {
        gain = rs_regression_sweep(regression);
        RS_TRY(rs_watch_work(&fit->watch, worker, regression->n_entries));
    }
    return RECSYS_OK;
}

static recsys_status run_epochs(observed_fit *fit, int32_t worker, work_round *round)
{
    workspace *space = &fit->workspaces[worker];
    RS_TRY(rs_sgd_begin(&space->sgd, &space->regression, fit->method.learning_rate));
    for (; goes_on(fit, round); round->sweeps++) {
        RS_TRY(rs_watch_work(&fit->watch, worker, space->regression.n_entries));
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
    const rs_elasticnet_problem *problem = fit->problem;
    rs_regression *regression = &fit->workspaces[worker].regression;
    rs_regression_state state = rs_regression_check(regression);
    const double empty = rs_gram_diagonal(&fit->by_item, regression->target) / 2; /* the objective with no weights */
    const double ceiling = fmax(empty, state.objective);

    for (;;) {
        RS_TRY(rs_watch_work(&fit->watch, worker, regression->n_entries));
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
            RS_TRY(run_sweeps(fit, worker, fmax(goal / 2, round_reduction * state.best_gain), &round));
        }
        report->sweeps += round.sweeps;
        state = rs_regression_check(regression);
        const bool is_last = report->sweeps == problem->max_iterations;
        if (!(round.worst_loss <= divergence_factor * ceiling &&
              state.objective <= (is_last ? 1.001 : divergence_factor) * ceiling))
            return diverged(fit, regression->target);
    }
}

static recsys_status keep_column(const observed_fit *fit, const point *at, int32_t worker, int32_t target,
                                 int32_t count)
{
    const workspace *space = &fit->workspaces[worker];
    const rs_prune_kernels *prune = rs_prune_kernels_for(fit->run.simd);
    count = prune->keep_largest(space->items, space->weights, count, fit->problem->top_k);
    return rs_collector_put(at->collector, worker, target, count, space->items, space->weights);
}

static recsys_status fit_target(observed_fit *fit, int32_t worker, int32_t target)
{
    workspace *space = &fit->workspaces[worker];
    rs_regression *regression = &space->regression;
    RS_TRY(rs_regression_load(regression, &fit->by_item, target));
    regression->random = rs_random_stream(fit->run.seed, target);
    if (fit->problem->start)
        set_starting_weights(fit, regression);

    for (const point *at = fit->points; at < fit->points + fit->n_points; at++) {
        regression->penalty = at->penalty;
        RS_TRY(solve(fit, worker, &at->reports[target]));
        for (int32_t k = 0; k < regression->n_features; k++) {
            space->items[k] = regression->features[k].item;
            space->weights[k] = regression->features[k].weight;
        }
        RS_TRY(keep_column(fit, at, worker, target, regression->n_features));
    }
    return RECSYS_OK;
}

static recsys_status skip_target(const observed_fit *fit, int32_t worker, int32_t target)
{
    const workspace *space = &fit->workspaces[worker];
    const int32_t count = fit->problem->start ? rs_csr_row_length(&fit->start, target) : 0;
    for (const point *at = fit->points; at < fit->points + fit->n_points; at++) {
        for (int32_t k = 0; k < count; k++) {
            const float weight = fit->start.values[fit->start.offsets[target] + k];
            space->items[k] = fit->start.columns[fit->start.offsets[target] + k];
            space->weights[k] = is_feasible(fit->problem, weight) ? weight : 0;
        }
        at->reports[target].n_unconverged = 1;
        RS_TRY(keep_column(fit, at, worker, target, count));
    }
    return RECSYS_OK;
}

static recsys_status visit_target(void *context, int64_t target, int32_t worker)
{
    observed_fit *fit = context;
    if (!is_target(fit->problem, target))
        return RECSYS_OK;
    if (fit->watch.is_stopped)
        return skip_target(fit, worker, (int32_t)target);
    RS_TRY(fit_target(fit, worker, (int32_t)target));
    return rs_watch_done(&fit->watch, worker, 1);
}

static recsys_status prepare(observed_fit *fit, const rs_penalty *penalties)
{
    const rs_elasticnet_problem *problem = fit->problem;
    const int32_t n_items = problem->ratings->n_columns;
    if (problem->memory_limit)
        RS_TRY(rs_observed_fit_in_memory(problem, fit->method, fit->n_points, &fit->run.threads));
    bool stop = false;
    RS_TRY(rs_csr_transpose_watched(problem->ratings, &(rs_checkpoint){&fit->run, 0, n_items, &stop}, &fit->by_item));
    fit->watch = (rs_watch){&fit->run, n_items, .may_stop = true, .is_stopped = stop};
    if (problem->start)
        RS_TRY(rs_csr_transpose(problem->start, fit->run.threads, &fit->start));
    RS_TRY(RS_CALLOC(fit->workspaces, fit->run.threads));
    for (workspace *space = fit->workspaces; space < fit->workspaces + fit->run.threads; space++) {
        RS_TRY(rs_regression_init(&space->regression, problem, fit->run.simd));
        RS_TRY(RS_ALLOC(space->items, n_items));
        RS_TRY(RS_ALLOC(space->weights, n_items));
    }
    RS_TRY(RS_CALLOC(fit->points, fit->n_points));
    for (int32_t k = 0; k < fit->n_points; k++) {
        fit->points[k].penalty = penalties[k];
        RS_TRY(RS_CALLOC(fit->points[k].reports, n_items));
        RS_TRY(rs_collector_new(n_items, fit->run.threads, &fit->points[k].collector));
    }
    return RECSYS_OK;
}

static rs_elasticnet_report add_up(const rs_elasticnet_report *reports, int32_t count)
{
    rs_elasticnet_report total = {0};
    for (int32_t k = 0; k < count; k++) {
        total.objective += reports[k].objective;
        total.sweeps = (int32_t)rs_max(total.sweeps, reports[k].sweeps);
        total.n_unconverged += reports[k].n_unconverged;
    }
    return total;
}

static void list_objectives(const rs_elasticnet_problem *problem, const rs_elasticnet_report *reports)
{
    for (int32_t item = 0; item < problem->ratings->n_columns; item++)
        problem->objectives[item] = is_target(problem, item) ? reports[item].objective : NAN;
}

static recsys_status run_fit(observed_fit *fit, const rs_penalty *penalties, rs_csr *weights,
                             rs_elasticnet_report *reports)
{
    const int32_t n_items = fit->problem->ratings->n_columns;
    RS_TRY(prepare(fit, penalties));
    RS_TRY(rs_watched_for(&fit->watch, fit->run.threads, n_items, visit_target, fit));
    const rs_checkpoint end = {&fit->run, n_items, n_items, &(bool){false}};
    for (int32_t k = 0; k < fit->n_points; k++) {
        reports[k] = add_up(fit->points[k].reports, n_items);
        RS_TRY(rs_collector_finish(fit->points[k].collector, &end, &weights[k]));
    }
    if (fit->problem->objectives)
        list_objectives(fit->problem, fit->points[fit->n_points - 1].reports);
    const double objective = reports[fit->n_points - 1].objective;
    return fit->watch.is_stopped ? RECSYS_OK : rs_run_report(&fit->run, n_items, n_items, objective, &(bool){false});
}

static void free_fit(observed_fit *fit)
{
    for (int32_t worker = 0; fit->workspaces && worker < fit->run.threads; worker++) {
        rs_regression_free(&fit->workspaces[worker].regression);
        rs_sgd_free(&fit->workspaces[worker].sgd);
        rs_free(fit->workspaces[worker].items);
        rs_free(fit->workspaces[worker].weights);
    }
    for (int32_t k = 0; fit->points && k < fit->n_points; k++) {
        rs_free(fit->points[k].reports);
        rs_collector_free(fit->points[k].collector);
    }
    rs_free(fit->workspaces);
    rs_free(fit->points);
    rs_csr_free(&fit->by_item);
    rs_csr_free(&fit->start);
}

recsys_status rs_observed_path(const rs_elasticnet_problem *problem, rs_observed_method method, int32_t n_points,
                               const rs_penalty *penalties, const rs_run *run, rs_csr *weights,
                               rs_elasticnet_report *reports)
{
    observed_fit fit = {.problem = problem, .method = method, .run = *run, .n_points = n_points};
    const int64_t n_shares = rs_blocks(rs_csr_n_entries(problem->ratings), RATINGS_PER_THREAD);
    fit.run.threads = rs_workers(run->threads, rs_min(n_shares, problem->ratings->n_columns));
    for (int32_t k = 0; k < n_points; k++)
        weights[k] = (rs_csr){0};
    const recsys_status status = run_fit(&fit, penalties, weights, reports);
    for (int32_t k = 0; status != RECSYS_OK && k < n_points; k++)
        rs_csr_free(&weights[k]);
    free_fit(&fit);
    return status;
}
