/* EASE without a dense matrix. As in SANSA (Spisak et al., RecSys 2023), a sparse Cholesky factor stands in for the
 * inverse. Pruning loses the many weak co-occurrences, so each column that the factor gives is then corrected against
 * the ratings themselves, by conjugate gradients, and only its largest weights are kept. */
#include "ease/pruned_gram.h"

#include "core/budget.h"
#include "core/parallel.h"
#include "core/text.h"
#include "kernels/prune.h"
#include "kernels/ridge.h"
#include "sparse/collector.h"

#include <math.h>
#include <string.h>

/* A weight is held twice while the model is put together. A factor's entry is held by CHOLMOD and by us. */
enum { DEFAULT_TOP_K = 1000, BYTES_PER_WEIGHT = 16, BYTES_PER_FACTOR_ENTRY = 24, BYTES_PER_ITEM = 512 };

typedef struct {
    rs_ridge_panel panel;
    rs_gram_column column;
} workspace;

typedef struct {
    const rs_ease_problem *problem;
    rs_run run; /* with no more threads than there is memory for */
    const rs_ridge_kernels *kernels;
    int32_t n;
    rs_csr factor;
    rs_ridge_system system;
    workspace *workspaces;
    rs_ease_report *reports; /* one for each panel */
    rs_collector *collector;
} sparse_fit;

int32_t rs_ease_sparse_top_k(int32_t n_items, int64_t memory_limit)
{
    if (memory_limit < 0)
        return DEFAULT_TOP_K;
    const int64_t for_weights = memory_limit / 4 * 3;
    return (int32_t)rs_max(1, rs_min(DEFAULT_TOP_K, for_weights / BYTES_PER_WEIGHT / n_items));
}

static recsys_status plan_memory(sparse_fit *fit)
{
    const rs_csr *ratings = fit->problem->ratings.by_user;
    const int64_t top_k = fit->problem->top_k > 0 ? rs_min(fit->problem->top_k, fit->n) : fit->n;
    const double shared = (double)fit->n * (BYTES_PER_WEIGHT * top_k + BYTES_PER_ITEM) +
                          (double)rs_pruned_factor_limit(ratings) * BYTES_PER_FACTOR_ENTRY +
                          (double)rs_csr_n_entries(ratings) * (ratings->values ? 8 : 4);
    const double each = (4.25 * fit->n + ratings->n_rows) * RS_RIDGE_MAX_LANES * sizeof(float);
    const double budget = rs_memory_budget(fit->problem->memory_limit);
    char work[96];
    rs_format(work, sizeof work, "solver=sparse_cholesky on %d items with top_k=%d", fit->n, fit->problem->top_k);
    RS_TRY(rs_require_memory(shared + each, budget, work, "keep fewer weights with top_k"));
    fit->run.threads = (int32_t)fmin(fit->run.threads, fmax(1, (budget - shared) / each));
    return RECSYS_OK;
}

/* Sets the residuals to R'r_j, and returns the objective with no weights. */
static double start_panel(const sparse_fit *fit, const rs_ridge_panel *panel, rs_gram_column column)
{
    const int64_t lanes = fit->kernels->lanes;
    double objective = 0;
    memset(panel->residuals, 0, (size_t)(lanes * fit->n) * sizeof *panel->residuals);
    for (int32_t lane = 0; lane < panel->n_targets; lane++) {
        rs_gram_column_of(&fit->problem->ratings, panel->first_target + lane, &column);
        for (int32_t k = 0; k < column.count; k++)
            panel->residuals[column.items[k] * lanes + lane] = column.values[k];
        objective += rs_gram_diagonal(fit->problem->ratings.by_item, panel->first_target + lane) / 2;
    }
    return objective;
}

static recsys_status keep_panel(const sparse_fit *fit, int32_t worker, const rs_ridge_panel *panel, int32_t *items)
{
    const rs_prune_kernels *prune = rs_prune_kernels_for(fit->run.simd);
    for (int32_t lane = 0; lane < panel->n_targets; lane++) {
        float *weights = panel->residuals + (int64_t)lane * fit->n;
        for (int32_t item = 0; item < fit->n; item++)
            items[item] = item;
        const int32_t count = prune->keep_largest(items, weights, fit->n, fit->problem->top_k);
        for (int32_t k = 0; k < count; k++)
            if (!isfinite(weights[k]))
                return rs_fail(RECSYS_ERROR_NUMERIC, "the weights of item %d overflow: raise l2=%g",
                               panel->first_target + lane, fit->problem->l2);
        RS_TRY(rs_collector_put(fit->collector, worker, panel->first_target + lane, count, items, weights));
    }
    return RECSYS_OK;
}

static recsys_status fit_panel(void *context, int64_t index, int32_t worker)
{
    const sparse_fit *fit = context;
    const workspace *space = &fit->workspaces[worker];
    rs_ridge_panel panel = space->panel;
    panel.first_target = (int32_t)index * fit->kernels->lanes;
    panel.n_targets = (int32_t)rs_min(fit->kernels->lanes, fit->n - panel.first_target);

    const double objective = start_panel(fit, &panel, space->column);
    fit->kernels->solve(&fit->system, &panel);
    fit->reports[index] = (rs_ease_report){fmax(0, objective - panel.gain), panel.steps, panel.n_unconverged};
    RS_TRY(keep_panel(fit, worker, &panel, space->column.items));
    return worker == 0 ? rs_run_report(&fit->run, panel.first_target, fit->n, NAN, NULL) : RECSYS_OK;
}

static recsys_status make_workspace(const sparse_fit *fit, workspace *space)
{
    const int64_t lanes = fit->kernels->lanes;
    RS_TRY(RS_ALLOC(space->panel.residuals, lanes * (4 * (int64_t)fit->n + fit->system.by_user.n_rows)));
    space->panel.weights = space->panel.residuals + lanes * fit->n;
    space->panel.directions = space->panel.weights + lanes * fit->n;
    space->panel.preconditioned = space->panel.directions + lanes * fit->n;
    space->panel.scores = space->panel.preconditioned + lanes * fit->n;
    return rs_gram_column_alloc(fit->n, &space->column);
}

static recsys_status run_fit(sparse_fit *fit, rs_csr *weights, rs_ease_report *report)
{
    const rs_ease_problem *problem = fit->problem;
    const int64_t n_panels = rs_blocks(fit->n, fit->kernels->lanes);
    fit->run.threads = rs_workers(fit->run.threads, n_panels);
    RS_TRY(plan_memory(fit));
    RS_TRY(rs_factorise_pruned_gram(problem, &fit->run, &fit->factor));
    fit->system = (rs_ridge_system){RS_ROWS_OF(problem->ratings.by_user),
                                    RS_ROWS_OF(problem->ratings.by_item),
                                    RS_ROWS_OF(&fit->factor),
                                    (float)problem->l2,
                                    (float)problem->tolerance,
                                    problem->max_iterations};
    RS_TRY(RS_ALLOC(fit->reports, n_panels));
    RS_TRY(RS_CALLOC(fit->workspaces, fit->run.threads));
    for (int32_t worker = 0; worker < fit->run.threads; worker++)
        RS_TRY(make_workspace(fit, &fit->workspaces[worker]));
    RS_TRY(rs_collector_new(fit->n, fit->run.threads, &fit->collector));

    RS_TRY(rs_parallel_for(fit->run.threads, n_panels, fit_panel, fit));
    *report = (rs_ease_report){0};
    for (const rs_ease_report *part = fit->reports; part < fit->reports + n_panels; part++) {
        report->objective += part->objective;
        report->steps = (int32_t)rs_max(report->steps, part->steps);
        report->n_unconverged += part->n_unconverged;
    }
    RS_TRY(rs_run_report(&fit->run, fit->n, fit->n, report->objective, &(bool){false}));
    return rs_collector_finish(fit->collector, weights);
}

recsys_status rs_ease_fit_sparse(const rs_ease_problem *problem, const rs_run *run, rs_csr *weights,
                                 rs_ease_report *report)
{
    sparse_fit fit = {problem, *run, rs_ridge_kernels_for(run->simd), .n = problem->ratings.by_item->n_rows};
    const recsys_status status = run_fit(&fit, weights, report);
    for (int32_t worker = 0; fit.workspaces && worker < fit.run.threads; worker++) {
        rs_free(fit.workspaces[worker].panel.residuals);
        rs_gram_column_free(&fit.workspaces[worker].column);
    }
    rs_free(fit.workspaces);
    rs_free(fit.reports);
    rs_csr_free(&fit.factor);
    rs_collector_free(fit.collector);
    return status;
}
