/* The whole fit: threads take panels of targets, solve each for every penalty, and collect the weights. */
#include "elasticnet/elasticnet.h"

#include "core/parallel.h"
#include "elasticnet/descent.h"
#include "elasticnet/gram_count.h"
#include "elasticnet/gram_descent.h"
#include "elasticnet/harvest.h"
#include "elasticnet/plan.h"
#include "elasticnet/secant.h"
#include "elasticnet/trial.h"

#include <math.h>

/* With fewer panels, a trial would cost too large a share of the fit. */
enum { PANELS_FOR_A_TRIAL = 16 };

typedef struct {
    _Alignas(RS_CACHE_LINE) rs_panel panel;
    rs_gram_descent *gram_descent;
    rs_harvest harvest;
    float *earlier_weights; /* for a path */
} worker_state;

/* The outcome of one penalty. */
typedef struct {
    rs_collector *collector;
    double *objectives; /* of each target */
    _Atomic int32_t sweeps, n_unconverged;
} outcome;

typedef struct {
    const rs_elasticnet_problem *problem;
    const rs_run *run;
    int32_t n_points;
    const rs_penalty *penalties;

    rs_design design;
    rs_csr start; /* by target */
    rs_panel_rules rules;
    rs_grouping *grouping;
    outcome *outcomes;
    worker_state *workers;
    int32_t n_workers;
    rs_watch watch; /* counts the targets of this shard */
} fit;

double rs_elasticnet_default_tolerance(const rs_csr *ratings)
{
    const double work_of_a_sweep = (double)rs_csr_n_entries(ratings) * ratings->n_columns / RS_REAL_LANES;
    return fmin(fmax(2e-10 * work_of_a_sweep, 1e-6), 0.01);
}

static void raise_to(_Atomic int32_t *most, int32_t value)
{
    int32_t seen = *most;
    while (seen < value && !atomic_compare_exchange_weak(most, &seen, value))
        ;
}

static rs_descent_rules rules_at(fit *job, int32_t worker, int32_t point)
{
    const rs_group *targets = &job->workers[worker].panel.targets;
    return (rs_descent_rules){.l1 = rs_in_single_precision(job->penalties[point].l1),
                              .l2 = rs_in_single_precision(job->penalties[point].l2),
                              .tolerance = job->problem->tolerance,
                              .max_sweeps = job->problem->max_iterations,
                              .random = rs_random_stream(job->run->seed, targets->items[0]),
                              .watch = &job->watch,
                              .worker = worker,
                              .is_last = point == job->n_points - 1};
}

/* By the Gram matrix where there is one, until that gives way to the residuals. */
static recsys_status descend(fit *job, int32_t worker, int32_t point, rs_descent_report *report)
{
    worker_state *self = &job->workers[worker];
    rs_panel *panel = &self->panel;
    const rs_descent_rules rules = rules_at(job, worker, point);
    if (point > 0)
        rs_follow_secant(panel, job->penalties, point, self->earlier_weights);
    if (self->gram_descent &&
        rs_descend_on_gram(self->gram_descent, &rules, job->n_points - point, job->penalties + point, report))
        return RECSYS_OK;
    return rs_descend(panel, &rules, report);
}

static recsys_status solve_point(fit *job, int32_t worker, int32_t point)
{
    worker_state *self = &job->workers[worker];
    const rs_panel *panel = &self->panel;
    rs_descent_report report;
    RS_TRY(rs_watch_work(&job->watch, worker, 0));
    RS_TRY(descend(job, worker, point, &report));
    outcome *result = &job->outcomes[point];
    raise_to(&result->sweeps, report.sweeps);
    result->n_unconverged += report.n_unconverged;

    double penalties[RS_PANEL_LANES];
    RS_TRY(rs_harvest_panel(&self->harvest, panel, job->penalties[point], result->collector, penalties));
    for (int32_t lane = 0; lane < panel->targets.count; lane++) {
        const int32_t target = panel->targets.items[lane];
        result->objectives[target] = report.squares[lane] / 2 + penalties[lane];
        if (!isfinite(result->objectives[target]))
            return rs_fail(RECSYS_ERROR_NUMERIC, "the weights of item %d overflow; raise l2 or rescale the values",
                           target);
    }
    return RECSYS_OK;
}

static recsys_status solve_next_panel(void *context, int64_t task, int32_t worker)
{
    (void)task;
    fit *job = context;
    worker_state *self = &job->workers[worker];
    RS_TRY(rs_watch_work(&job->watch, worker, 0));
    if (job->watch.is_stopped)
        return RECSYS_OK;
    if (!self->panel.design)
        RS_TRY(rs_panel_alloc(&job->design, job->run->simd, &self->panel));
    if (job->n_points > 1 && !self->earlier_weights)
        RS_TRY(RS_ALLOC(self->earlier_weights, (int64_t)job->design.by_item.n_rows * self->panel.width));
    if (job->design.gram.cells && !self->gram_descent)
        RS_TRY(rs_gram_descent_new(&job->design, job->run->simd, &self->gram_descent));

    const rs_group targets = rs_grouping_next_of(job->grouping, job->problem->shard);
    rs_panel_open(&self->panel, &targets, &job->rules);
    if (self->gram_descent)
        rs_gram_descent_open(self->gram_descent, &self->panel);
    for (int32_t point = 0; point < job->n_points; point++)
        RS_TRY(solve_point(job, worker, point));
    return rs_watch_done(&job->watch, worker, targets.count);
}

static recsys_status alloc_outcomes(fit *job)
{
    const int32_t n_items = job->problem->ratings->n_columns;
    RS_TRY(RS_CALLOC(job->outcomes, job->n_points));
    for (outcome *each = job->outcomes; each < job->outcomes + job->n_points; each++) {
        RS_TRY(rs_collector_new(n_items, job->n_workers, &each->collector));
        RS_TRY(RS_ALLOC(each->objectives, n_items));
        for (int32_t item = 0; item < n_items; item++)
            each->objectives[item] = NAN;
    }
    return RECSYS_OK;
}

static int32_t width(const fit *job)
{
    return rs_panel_width(job->design.columns.form.kind);
}

static int64_t n_panels(const fit *job)
{
    return rs_blocks(job->watch.total, width(job));
}

/* Every shard makes the same trial for the whole fit, and so the same choice. */
static recsys_status make_trial(fit *job, bool *gram_would_pay)
{
    const int64_t n_in_all = rs_blocks(rs_grouping_n_targets(job->grouping), width(job));
    *gram_would_pay = true;
    if (n_in_all < PANELS_FOR_A_TRIAL)
        return RECSYS_OK;
    const rs_group sample = rs_grouping_sample(job->grouping);
    rs_panel *panel = &job->workers[0].panel;
    RS_TRY(rs_panel_alloc(&job->design, job->run->simd, panel));
    rs_panel_open(panel, &sample, &job->rules);
    return rs_try_without_gram(panel, rules_at(job, 0, 0), n_in_all, gram_would_pay);
}

static recsys_status build_gram_if_it_pays(fit *job, rs_plan plan)
{
    if (plan.gram_size == 0)
        return RECSYS_OK;
    bool pays = false;
    RS_TRY(rs_gram_matrix_lay_out(&job->design.by_item, plan.gram_size, &job->design.gram));
    RS_TRY(make_trial(job, &pays));
    rs_panel_free(&job->workers[0].panel); /* the counting has panels of its own */
    return pays ? rs_gram_count(&job->design, plan.threads, &job->watch) : RECSYS_OK;
}

static rs_panel_rules rules_of_panels(const fit *job)
{
    const rs_elasticnet_problem *problem = job->problem;
    rs_panel_rules rules = {problem->nonnegative, INFINITY, 0, problem->allowed, problem->start ? &job->start : NULL};
    for (int32_t point = 0; point < job->n_points; point++) {
        rules.least_l1 = fminf(rules.least_l1, rs_in_single_precision(job->penalties[point].l1));
        rules.most_l1 = fmaxf(rules.most_l1, rs_in_single_precision(job->penalties[point].l1));
    }
    return rules;
}

static recsys_status prepare(fit *job)
{
    const rs_elasticnet_problem *problem = job->problem;
    rs_plan plan;
    RS_TRY(rs_plan_fit(problem, job->run->threads, &plan));
    job->watch.total = problem->ratings->n_columns; /* until the targets are known */
    RS_TRY(rs_design_build(problem->ratings, plan.values, plan.threads, &job->watch, &job->design));
    RS_TRY(rs_grouping_new(rs_design_ratings(&job->design), width(job), problem->is_target, &job->grouping));
    job->watch.total = rs_grouping_n_targets_of(job->grouping, problem->shard);
    if (problem->start)
        RS_TRY(rs_csr_transpose(problem->start, plan.threads, &job->start));

    job->rules = rules_of_panels(job);
    const int32_t n_workers = rs_workers(plan.threads, n_panels(job));
    RS_TRY(RS_CALLOC(job->workers, n_workers));
    job->n_workers = n_workers;
    for (int32_t worker = 0; worker < n_workers; worker++)
        job->workers[worker] =
            (worker_state){.harvest = {worker, problem->top_k, rs_prune_kernels_for(job->run->simd)}};
    RS_TRY(build_gram_if_it_pays(job, plan));
    return alloc_outcomes(job);
}

/* Adds up the objective in item order. Targets that a stop left unfitted keep their starting weights. */
static recsys_status conclude(fit *job, outcome *result, rs_csr *weights, rs_elasticnet_report *report)
{
    const rs_elasticnet_problem *problem = job->problem;
    *report = (rs_elasticnet_report){.sweeps = result->sweeps, .n_unconverged = result->n_unconverged};
    for (int32_t target = 0; target < problem->ratings->n_columns; target++) {
        if (problem->objectives)
            problem->objectives[target] = result->objectives[target];
        if (!isnan(result->objectives[target])) {
            report->objective += result->objectives[target];
        } else if (problem->shard.count <= 1 && (!problem->is_target || problem->is_target[target])) {
            report->n_unconverged++;
            if (problem->start)
                RS_TRY(rs_harvest_start(&job->workers->harvest, target, &job->rules, result->collector));
        }
    }
    if (problem->shard.count > 1)
        report->n_unconverged += (int32_t)(job->watch.total - job->watch.done);
    const rs_checkpoint checkpoint = {job->run, job->watch.done, job->watch.total, &(bool){false}};
    return rs_collector_finish(result->collector, &checkpoint, weights);
}

static recsys_status solve(fit *job, rs_csr *weights, rs_elasticnet_report *reports)
{
    RS_TRY(prepare(job));
    RS_TRY(rs_watched_for(&job->watch, job->n_workers, n_panels(job), solve_next_panel, job));
    RS_TRY(rs_watch_done(&job->watch, 0, 0));
    for (int32_t point = 0; point < job->n_points; point++)
        RS_TRY(conclude(job, &job->outcomes[point], &weights[point], &reports[point]));
    return RECSYS_OK;
}

static void free_fit(fit *job)
{
    for (int32_t worker = 0; worker < job->n_workers; worker++) {
        rs_panel_free(&job->workers[worker].panel);
        rs_gram_descent_free(job->workers[worker].gram_descent);
        rs_free(job->workers[worker].earlier_weights);
        rs_harvest_free(&job->workers[worker].harvest);
    }
    for (int32_t point = 0; job->outcomes && point < job->n_points; point++) {
        rs_collector_free(job->outcomes[point].collector);
        rs_free(job->outcomes[point].objectives);
    }
    rs_free(job->workers);
    rs_free(job->outcomes);
    rs_grouping_free(job->grouping);
    rs_csr_free(&job->start);
    rs_design_free(&job->design);
}

recsys_status rs_elasticnet_path(const rs_elasticnet_problem *problem, int32_t n_points, const rs_penalty *penalties,
                                 const rs_run *run, rs_csr *weights, rs_elasticnet_report *reports)
{
    for (int32_t point = 0; point < n_points; point++)
        weights[point] = (rs_csr){0};
    fit job = {
        .problem = problem, .run = run, .n_points = n_points, .penalties = penalties, .watch = {run, .may_stop = true}};
    const recsys_status status = solve(&job, weights, reports);
    free_fit(&job);
    for (int32_t point = 0; status != RECSYS_OK && point < n_points; point++)
        rs_csr_free(&weights[point]);
    return status;
}

recsys_status rs_elasticnet_fit(const rs_elasticnet_problem *problem, const rs_run *run, rs_csr *weights,
                                rs_elasticnet_report *report)
{
    return rs_elasticnet_path(problem, 1, &(rs_penalty){problem->l1, problem->l2}, run, weights, report);
}
