#include "elasticnet/solutions.h"

#include "core/budget.h"
#include "core/memory.h"

#include <math.h>

int32_t rs_count_targets(const rs_elasticnet_problem *problem)
{
    int32_t count = 0;
    for (int32_t item = 0; item < problem->ratings->n_columns; item++)
        count += rs_is_target(problem, item);
    return count;
}

/* Their number is not known beforehand, so room is set aside for a small model, and a larger one takes what is left. */
static double bytes_for_weights(const rs_solutions *self)
{
    enum { FEW_WEIGHTS = 1 << 20 };
    const int32_t n_items = self->problem->ratings->n_columns, top_k = self->problem->top_k;
    const double most = (double)n_items * (top_k > 0 && top_k < n_items ? top_k : n_items);
    return 2 * self->n_points * rs_collector_bytes(n_items, 1, fmin(most, FEW_WEIGHTS));
}

double rs_solutions_bytes(const rs_solutions *self)
{
    const rs_csr *start = self->problem->start;
    return (start ? rs_csr_transpose_bytes(rs_csr_size_of(start), self->run.threads) : 0) +
           (sizeof *self->of_target * (double)self->n_points + 8) * self->problem->ratings->n_columns +
           bytes_for_weights(self);
}

recsys_status rs_solutions_start(rs_solutions *self)
{
    self->watch = (rs_watch){&self->run, rs_count_targets(self->problem), .may_stop = true};
    const int64_t n_solutions = (int64_t)self->n_points * self->problem->ratings->n_columns;
    RS_TRY(RS_ALLOC(self->of_target, n_solutions));
    for (int64_t k = 0; k < n_solutions; k++)
        self->of_target[k].objective = NAN;
    return self->problem->start ? rs_watched_transpose(&self->watch, self->problem->start, &self->start) : RECSYS_OK;
}

void rs_solutions_free(rs_solutions *self)
{
    rs_csr_free(&self->start);
    rs_free(self->of_target);
}

recsys_status rs_solutions_keep(rs_solutions *self, int32_t point, int32_t worker, int32_t target,
                                rs_elasticnet_report report, int32_t count, int32_t *items, float *weights)
{
    if (!isfinite(report.objective))
        return rs_fail(RECSYS_ERROR_NUMERIC, "the weights of item %d overflow; raise l2 or rescale the values", target);
    self->of_target[(int64_t)point * self->targets.n_items + target] = report;
    return rs_keep_weights(&self->targets, point, worker, target, count, items, weights);
}

/* A target that a stop left unfitted keeps those of its starting weights that the problem permits. */
static recsys_status keep_start(const rs_solutions *self, int32_t point, int32_t target)
{
    const rs_elasticnet_problem *problem = self->problem;
    const int32_t count = rs_csr_row_length(&self->start, target);
    int32_t *items = rs_copy(self->start.columns + self->start.offsets[target], count, sizeof *items);
    float *weights = rs_alloc(count, sizeof *weights);
    for (int32_t k = 0; items && weights && k < count; k++) {
        const float weight = rs_csr_value(&self->start, self->start.offsets[target] + k);
        const bool is_allowed = !problem->allowed || rs_csr_find(problem->allowed, target, items[k]) >= 0;
        weights[k] = is_allowed && items[k] != target && (weight > 0 || !problem->nonnegative) ? weight : 0;
    }
    const recsys_status status = items && weights
                                     ? rs_keep_weights(&self->targets, point, 0, target, count, items, weights)
                                     : RECSYS_ERROR_MEMORY;
    rs_free(items);
    rs_free(weights);
    return status;
}

/* In item order, so that the threads leave no mark on it. */
static rs_elasticnet_report add_up(const rs_solutions *self, int32_t point)
{
    const rs_elasticnet_report *each = self->of_target + (int64_t)point * self->targets.n_items;
    rs_elasticnet_report total = {.n_unconverged = (int32_t)self->watch.total};
    for (int32_t item = 0; item < self->targets.n_items; item++)
        if (!isnan(each[item].objective)) {
            total.objective += each[item].objective;
            total.sweeps = each[item].sweeps > total.sweeps ? each[item].sweeps : total.sweeps;
            total.n_unconverged -= !each[item].n_unconverged;
        }
    return total;
}

static recsys_status conclude(void *context, double *objective)
{
    const rs_solutions *self = context;
    const rs_elasticnet_problem *problem = self->problem;
    const rs_elasticnet_report *each = self->of_target;
    for (int32_t point = 0; point < self->n_points; point++)
        for (int32_t item = 0; item < self->targets.n_items; item++, each++) {
            if (problem->objectives)
                problem->objectives[item] = each->objective;
            if (problem->start && isnan(each->objective) && problem->shard.count <= 1 && rs_is_target(problem, item))
                RS_TRY(keep_start(self, point, item));
        }
    *objective = add_up(self, self->n_points - 1).objective;
    return RECSYS_OK;
}

recsys_status rs_solutions_find(void *solver, int64_t n_tasks, rs_task_fn solve, rs_csr *weights,
                                rs_elasticnet_report *reports)
{
    rs_solutions *self = solver;
    self->targets = (rs_targets){.watch = &self->watch,
                                 .n_items = self->problem->ratings->n_columns,
                                 .top_k = self->problem->top_k,
                                 .n_models = self->n_points,
                                 .n_workers = rs_workers(self->run.threads, n_tasks),
                                 .n_tasks = n_tasks,
                                 .solve = solve,
                                 .conclude = conclude,
                                 .source_scales = self->problem->source_scales,
                                 .next_round = self->next_round,
                                 .context = solver,
                                 .most_bytes = rs_memory_left(&self->run) + bytes_for_weights(self)};
    RS_TRY(rs_solve_targets(&self->targets, weights));
    for (int32_t point = 0; point < self->n_points; point++)
        reports[point] = add_up(self, point);
    return RECSYS_OK;
}
