/* The fit with loss=all. Threads take panels of similar targets. A panel is opened on the items that may predict them,
 * and solved for each penalty in turn: on the Gram matrix where that is at hand and cheaper, else by sweeps. */
#include "elasticnet/elasticnet.h"

#include "core/budget.h"
#include "core/memory.h"
#include "elasticnet/gram/solver.h"
#include "elasticnet/solutions.h"
#include "elasticnet/sweeps/sweeps.h"

#include <math.h>

/* Bounds on what the arrays of this module take, in bytes. */
enum { SHARED_PER_ITEM = 192, SHARED_BESIDES = 4 << 20 };
enum { WORKER_PER_ITEM = 96, LANE_PER_ITEM = 24, WORKER_PER_USER = 72, WIDE_WORKER_PER_USER = 200 };

typedef struct {
    _Alignas(RS_CACHE_LINE) rs_panel panel;
    rs_gram_solver *gram_solver;
    float *earlier_weights; /* for a path */
    int32_t *items;         /* the panel's solutions, lane by lane */
    float *weights;
    int64_t items_capacity, weights_capacity;
} worker_state;

typedef struct {
    rs_solutions solutions; /* its watch counts the targets of this shard */
    rs_design design;
    rs_panel_rules rules;
    rs_grouping *grouping;
    worker_state *workers;
} fit;

double rs_elasticnet_default_tolerance(const rs_csr *ratings)
{
    const double work_of_a_sweep = (double)rs_csr_n_entries(ratings) * ratings->n_columns / RS_REAL_LANES;
    return fmin(fmax(2e-10 * work_of_a_sweep, 1e-6), RS_ELASTICNET_USUAL_TOLERANCE);
}

static rs_solver_rules rules_at(rs_solutions *path, int32_t worker, int32_t point)
{
    return (rs_solver_rules){.l1 = rs_in_single_precision(path->penalties[point].l1),
                             .l2 = rs_in_single_precision(path->penalties[point].l2),
                             .tolerance = path->problem->tolerance,
                             .max_sweeps = path->problem->max_iterations,
                             .watch = &path->watch,
                             .worker = worker,
                             .is_last = point == path->n_points - 1};
}

static recsys_status solve_point(fit *job, int32_t worker, int32_t point, rs_panel_report *report)
{
    rs_solutions *path = &job->solutions;
    worker_state *self = &job->workers[worker];
    rs_solver_rules rules = rules_at(path, worker, point);
    rules.random = rs_random_stream(path->run.seed, self->panel.targets.items[0]);
    if (point > 0)
        rs_follow_secant(&self->panel, path->penalties, point, self->earlier_weights);
    if (self->gram_solver &&
        rs_solve_on_gram(self->gram_solver, &rules, path->n_points - point, path->penalties + point, report))
        return RECSYS_OK;
    return rs_solve_by_sweeps(&self->panel, &rules, report);
}

static double penalty_on(const rs_design *design, const int32_t *items, const float *weights, int32_t count,
                         rs_penalty penalty)
{
    double sizes = 0;
    double squares = 0;
    for (int32_t k = 0; k < count; k++) {
        sizes += fabsf(weights[k]);
        squares += (double)weights[k] * weights[k] * rs_l2_scale(design, items[k]);
    }
    return penalty.l1 * sizes + penalty.l2 / 2 * squares;
}

static recsys_status keep_point(fit *job, int32_t worker, int32_t point, const rs_panel_report *report)
{
    worker_state *self = &job->workers[worker];
    const rs_panel *panel = &self->panel;
    const rs_panel_row *rows = panel->state.rows;
    int64_t room = 1; /* for each lane */
    for (int32_t row = 0; row < panel->n_rows; row++)
        room += rows[row].used != 0;
    RS_TRY(rs_reserve(&self->items, &self->items_capacity, room * panel->width, sizeof *self->items));
    RS_TRY(rs_reserve(&self->weights, &self->weights_capacity, room * panel->width, sizeof *self->weights));

    int32_t counts[RS_PANEL_LANES] = {0};
    for (int32_t row = 0, n_rows = panel->n_rows; row < n_rows; row++) {
        const int32_t item = rows[row].item;
        const float *weights = rs_panel_weights(panel, row);
        for (uint32_t lanes = rows[row].used; lanes != 0; lanes &= lanes - 1) {
            const int lane = __builtin_ctz(lanes);
            const int64_t place = lane * room + counts[lane]++;
            self->items[place] = item;
            self->weights[place] = weights[lane];
        }
    }

    for (int32_t lane = 0; lane < panel->targets.count; lane++) {
        float *weights = self->weights + lane * room;
        int32_t *items = self->items + lane * room;
        const double penalty = penalty_on(&job->design, items, weights, counts[lane], job->solutions.penalties[point]);
        const rs_elasticnet_report result = {report->squares[lane] / 2 + penalty, report->sweeps,
                                             (int32_t)(report->unconverged >> lane & 1)};
        RS_TRY(rs_solutions_keep(&job->solutions, point, worker, panel->targets.items[lane], result, counts[lane],
                                 items, weights));
    }
    return RECSYS_OK;
}

static recsys_status solve_next_panel(void *context, int64_t task, int32_t worker)
{
    (void)task;
    fit *job = context;
    rs_solutions *path = &job->solutions;
    worker_state *self = &job->workers[worker];
    RS_TRY(rs_watch_work(&path->watch, worker, 0));
    if (path->watch.is_stopped)
        return RECSYS_OK;
    if (!self->panel.design)
        RS_TRY(rs_panel_alloc(&job->design, path->run.simd, &self->panel));
    if (path->n_points > 1 && !self->earlier_weights)
        RS_TRY(RS_ALLOC(self->earlier_weights, (int64_t)job->design.by_item.n_rows * self->panel.width));
    if (job->design.gram.cells && !self->gram_solver)
        RS_TRY(rs_gram_solver_new(&job->design, path->run.simd, &self->gram_solver));

    const rs_group targets = rs_grouping_next_of(job->grouping, path->problem->shard);
    rs_panel_open(&self->panel, &targets, &job->rules);
    if (self->gram_solver)
        rs_gram_solver_open(self->gram_solver, &self->panel);
    for (int32_t point = 0; point < path->n_points; point++) {
        rs_panel_report report;
        RS_TRY(rs_watch_work(&path->watch, worker, 0));
        RS_TRY(solve_point(job, worker, point, &report));
        RS_TRY(keep_point(job, worker, point, &report));
    }
    return rs_watch_done(&path->watch, worker, targets.count);
}

static rs_panel_rules rules_of_panels(const rs_solutions *path)
{
    const rs_elasticnet_problem *problem = path->problem;
    rs_panel_rules rules = {problem->nonnegative, INFINITY, 0, problem->allowed, problem->start ? &path->start : NULL};
    for (int32_t point = 0; point < path->n_points; point++) {
        rules.least_l1 = fminf(rules.least_l1, rs_in_single_precision(path->penalties[point].l1));
        rules.most_l1 = fmaxf(rules.most_l1, rs_in_single_precision(path->penalties[point].l1));
    }
    return rules;
}

static double shared_bytes(const rs_solutions *path, rs_value_form values)
{
    const rs_csr *ratings = path->problem->ratings;
    const double copy = (double)rs_csr_n_entries(ratings) * (ratings->values ? 8 : 4);
    const double padding = (values.most - 1) * RS_PANEL_STRIDE * 4.0;
    const double weights = path->problem->user_weights ? 2.5 * (double)rs_csr_n_entries(ratings) +
                                                             (padding + 20) * ratings->n_columns + 4.0 * ratings->n_rows
                                                       : 0;
    return 2 * copy + weights + rs_solutions_bytes(path) + (SHARED_PER_ITEM + padding) * ratings->n_columns +
           SHARED_BESIDES;
}

static double worker_bytes(const rs_csr *ratings, rs_value_kind kind, int32_t gram_size)
{
    const double per_item = WORKER_PER_ITEM + LANE_PER_ITEM * rs_panel_width(kind);
    const double per_user = kind == RS_REALS ? WORKER_PER_USER : WIDE_WORKER_PER_USER;
    return per_item * ratings->n_columns + per_user * ratings->n_rows + rs_gram_solver_bytes(ratings, gram_size);
}

/* Gives the size of the Gram matrix, which never depends on the threads, since the result's last bits do on it. */
static recsys_status claim_memory(rs_solutions *path, rs_value_form values, int32_t *gram_size)
{
    const rs_elasticnet_problem *problem = path->problem;
    const rs_csr *ratings = problem->ratings;
    const double shared = shared_bytes(path, values);
    const double spare = rs_memory_left(&path->run) - shared - worker_bytes(ratings, values.kind, 0);

    /* G pays only if much of it is used. A thread's two blocks of it, and its waiting solutions, each take at most
     * what G does. Further threads leave half of what remains to the weights. */
    const bool has_use_for_gram = !problem->allowed && rs_count_targets(problem) >= ratings->n_columns / 4;
    *gram_size = has_use_for_gram && spare > 0 ? rs_gram_matrix_size(ratings, spare / 5) : 0;
    const rs_memory_need need = {shared + rs_gram_bytes(*gram_size), worker_bytes(ratings, values.kind, *gram_size),
                                 "coordinate descent"};
    path->run.threads = (int32_t)fmax(1, fmin(path->run.threads, spare / 2 / need.per_thread));
    return rs_claim_memory(&path->run, need);
}

static recsys_status solve(fit *job, rs_csr *weights, rs_elasticnet_report *reports)
{
    rs_solutions *path = &job->solutions;
    const rs_elasticnet_problem *problem = path->problem;
    const rs_value_form values = rs_value_form_of(problem->ratings);
    const int32_t width = rs_panel_width(values.kind);
    int32_t gram_size = 0;
    RS_TRY(claim_memory(path, values, &gram_size));
    RS_TRY(rs_solutions_start(path));
    RS_TRY(rs_design_build(problem, values, &path->watch, &job->design));
    RS_TRY(rs_grouping_new(rs_design_ratings(&job->design), width, problem->is_target, &job->grouping));
    path->watch.total = rs_grouping_n_targets_of(job->grouping, problem->shard);
    job->rules = rules_of_panels(path);
    if (gram_size > 0)
        RS_TRY(rs_gram_build_if_it_pays(&job->design, gram_size, job->grouping, &job->rules, rules_at(path, 0, 0)));
    RS_TRY(RS_CALLOC(job->workers, path->run.threads));
    return rs_solutions_find(job, rs_blocks(path->watch.total, width), solve_next_panel, weights, reports);
}

recsys_status rs_elasticnet_path(const rs_elasticnet_problem *problem, int32_t n_points, const rs_penalty *penalties,
                                 const rs_run *run, rs_csr *weights, rs_elasticnet_report *reports)
{
    fit job = {{problem, *run, n_points, penalties}};
    const recsys_status status = solve(&job, weights, reports);
    for (worker_state *self = job.workers; self && self < job.workers + job.solutions.run.threads; self++) {
        rs_panel_free(&self->panel);
        rs_gram_solver_free(self->gram_solver);
        rs_free(self->earlier_weights);
        rs_free(self->items);
        rs_free(self->weights);
    }
    rs_free(job.workers);
    rs_grouping_free(job.grouping);
    rs_design_free(&job.design);
    rs_solutions_free(&job.solutions);
    return status;
}

recsys_status rs_elasticnet_fit(const rs_elasticnet_problem *problem, const rs_run *run, rs_csr *weights,
                                rs_elasticnet_report *report)
{
    return rs_elasticnet_path(problem, 1, &(rs_penalty){problem->l1, problem->l2}, run, weights, report);
}
