/* EASE without a dense matrix. As in SANSA (Spisak et al., RecSys 2023), a sparse Cholesky factor stands in for the
 * inverse. Pruning loses the many weak co-occurrences, so the columns that the factor gives are then corrected against
 * the ratings themselves, by conjugate gradients. Similar targets do that together, on the items nearest to them. */
#include "ease/neighbourhood.h"

#include "core/budget.h"
#include "core/format.h"
#include "ease/pruned_gram.h"
#include "kernels/ridge.h"
#include "sparse/cholesky.h"
#include "sparse/targets.h"

#include <math.h>
#include <string.h>

enum { GROUP_SIZE = 16 };

/* A group's neighbourhood has room for this many items for each weight that a target keeps. */
enum { DEFAULT_TOP_K = 1000, ITEMS_PER_WEIGHT = 4 };

/* A weight is held twice, with some room to spare, while the model is put together. A factor's entry is held by CHOLMOD
 * and by us. */
enum { BYTES_PER_WEIGHT = 17, BYTES_PER_FACTOR_ENTRY = 24, BYTES_PER_ITEM = 512 };

typedef struct {
    _Alignas(RS_CACHE_LINE) rs_neighbourhood near;
    float *scores, *work;
    int32_t *items; /* of a finished column */
    int32_t steps, n_unconverged;
} workspace;

typedef struct {
    const rs_ease_problem *problem;
    rs_run run; /* with no more threads than there is memory for */
    const rs_ridge_kernels *kernels;
    int32_t n;
    rs_csr factor;
    int32_t *row_of;
    float *scales, *penalties;
    rs_csr weighted; /* the ratings by item, times their users' weights: only those values are its own */
    rs_item_pool pool;
    rs_grouping *grouping;
    workspace *workspaces;
    double *gains; /* of each panel, under its first target */
    rs_ease_report report;
    rs_targets targets;
    rs_watch watch;
} sparse_fit;

int32_t rs_ease_sparse_top_k(int32_t n_items, int64_t memory_limit)
{
    if (memory_limit < 0)
        return DEFAULT_TOP_K;
    const int64_t for_weights = memory_limit / 3 * 2;
    return (int32_t)rs_max(1, rs_min(DEFAULT_TOP_K, for_weights / BYTES_PER_WEIGHT / n_items));
}

static int32_t neighbourhood_size(const sparse_fit *fit)
{
    const int32_t top_k = fit->problem->top_k;
    return top_k == 0 ? fit->n : (int32_t)rs_min(fit->n, ITEMS_PER_WEIGHT * rs_max(top_k, DEFAULT_TOP_K));
}

static recsys_status claim_memory(sparse_fit *fit)
{
    const rs_csr *ratings = fit->problem->ratings.by_user;
    const double top_k = fit->problem->top_k > 0 ? fmin(fit->problem->top_k, fit->n) : fit->n;
    const double factor_entries = (double)rs_pruned_factor_limit(ratings);
    const double shared = rs_collector_bytes(fit->n, fit->run.threads, fit->n * top_k) +
                          (double)fit->n * BYTES_PER_ITEM + factor_entries * BYTES_PER_FACTOR_ENTRY +
                          12.0 * (double)rs_csr_n_entries(ratings);
    const double vectors = (double)RS_RIDGE_ARRAYS * neighbourhood_size(fit) + ratings->n_rows;
    const double each = vectors * RS_RIDGE_MAX_LANES * sizeof(float) + 8 * factor_entries + 32.0 * fit->n;
    char work[96];
    rs_format(work, sizeof work, "solver=sparse_cholesky on %d items with top_k=%d", fit->n, fit->problem->top_k);
    return rs_claim_memory(&fit->run, (rs_memory_need){shared, each, work, "keep fewer weights with top_k"});
}

static recsys_status keep_column(const sparse_fit *fit, int32_t worker, int32_t target, float *weights)
{
    const workspace *space = &fit->workspaces[worker];
    const int32_t count = space->near.factor.n_rows;
    for (int32_t k = 0; k < count; k++)
        if (!isfinite(weights[k]))
            return rs_fail(RECSYS_ERROR_NUMERIC, "the weights overflow: raise l2=%g", fit->problem->l2);
    memcpy(space->items, space->near.items, (size_t)count * sizeof *space->items);
    return rs_keep_weights(&fit->targets, 0, worker, target, count, space->items, weights);
}

static recsys_status fit_panel(sparse_fit *fit, int32_t worker, const int32_t *targets, int32_t count)
{
    const rs_ease_problem *problem = fit->problem;
    workspace *space = &fit->workspaces[worker];
    const rs_ridge_system system = {.by_item = RS_ROWS_OF(problem->ratings.by_item),
                                    .weighted = RS_ROWS_OF(&fit->weighted),
                                    .n_users = problem->ratings.by_user->n_rows,
                                    .items = space->near.items,
                                    .factor = RS_ROWS_OF(&space->near.factor),
                                    .penalties = fit->penalties,
                                    .tolerance = (float)problem->tolerance,
                                    .max_steps = problem->max_iterations};
    rs_ridge_panel panel = {count, targets, .scores = space->scores, .work = space->work, &fit->watch, worker};
    for (int32_t lane = 0; lane < count; lane++)
        panel.places[lane] = space->near.place_of[targets[lane]];
    RS_TRY(fit->kernels->solve(&system, &panel));

    fit->gains[targets[0]] = panel.gain;
    space->steps = (int32_t)rs_max(space->steps, panel.steps);
    space->n_unconverged += panel.n_unconverged;
    for (int64_t lane = 0; lane < count; lane++)
        RS_TRY(keep_column(fit, worker, targets[lane], panel.work + lane * system.factor.n_rows));
    return RECSYS_OK;
}

static recsys_status fit_next_group(void *context, int64_t task, int32_t worker)
{
    (void)task;
    sparse_fit *fit = context;
    const int32_t lanes = fit->kernels->lanes;
    const rs_group targets = rs_grouping_next(fit->grouping);
    RS_TRY(rs_neighbourhood_find(&fit->workspaces[worker].near, &fit->pool, &targets));
    for (int32_t first = 0; first < targets.count; first += lanes)
        RS_TRY(fit_panel(fit, worker, targets.items + first, (int32_t)rs_min(lanes, targets.count - first)));
    return rs_watch_done(&fit->watch, worker, targets.count);
}

static recsys_status weigh(sparse_fit *fit)
{
    const rs_gram ratings = fit->problem->ratings;
    fit->weighted = *ratings.by_item;
    if (ratings.user_weights) {
        RS_TRY(RS_ALLOC(fit->weighted.values, rs_csr_n_entries(ratings.by_item)));
        for (int64_t k = 0; k < rs_csr_n_entries(ratings.by_item); k++)
            fit->weighted.values[k] =
                ratings.user_weights[ratings.by_item->columns[k]] * rs_csr_value(ratings.by_item, k);
    }
    RS_TRY(RS_ALLOC(fit->penalties, fit->n));
    for (int32_t item = 0; item < fit->n; item++)
        fit->penalties[item] = (float)rs_ease_penalty(fit->problem, item);
    return RECSYS_OK;
}

static recsys_status prepare(sparse_fit *fit)
{
    const rs_gram ratings = fit->problem->ratings;
    RS_TRY(weigh(fit));
    RS_TRY(RS_ALLOC(fit->scales, fit->n));
    RS_TRY(rs_factorise_pruned_gram(fit->problem, &fit->run, fit->scales, &fit->factor));
    RS_TRY(RS_ALLOC(fit->row_of, fit->n));
    for (int32_t row = 0; row < fit->n; row++)
        fit->row_of[fit->factor.columns[fit->factor.offsets[row]]] = row;
    fit->pool = (rs_item_pool){ratings, &fit->factor, fit->row_of, fit->scales, neighbourhood_size(fit), fit->run.simd};
    RS_TRY(rs_grouping_new(ratings, GROUP_SIZE, NULL, &fit->grouping));
    RS_TRY(RS_CALLOC(fit->gains, fit->n));
    RS_TRY(RS_CALLOC(fit->workspaces, fit->run.threads));
    const int64_t lanes = fit->kernels->lanes;
    for (workspace *space = fit->workspaces; space < fit->workspaces + fit->run.threads; space++) {
        RS_TRY(rs_neighbourhood_init(&space->near, &fit->pool));
        RS_TRY(RS_CALLOC(space->scores, lanes * ratings.by_user->n_rows));
        RS_TRY(RS_ALLOC(space->work, lanes * RS_RIDGE_ARRAYS * fit->pool.max_items));
        RS_TRY(RS_ALLOC(space->items, fit->pool.max_items));
    }
    return RECSYS_OK;
}

static recsys_status add_up(void *context, double *objective)
{
    sparse_fit *fit = context;
    rs_ease_report report = {0};
    for (int32_t target = 0; target < fit->n; target++)
        report.objective += rs_gram_weighted_diagonal(&fit->problem->ratings, target) / 2 - fit->gains[target];
    report.objective = fmax(0, report.objective);
    for (const workspace *space = fit->workspaces; space < fit->workspaces + fit->run.threads; space++) {
        report.steps = (int32_t)rs_max(report.steps, space->steps);
        report.n_unconverged += space->n_unconverged;
    }
    fit->report = report;
    *objective = report.objective;
    return RECSYS_OK;
}

static recsys_status run_fit(sparse_fit *fit, rs_csr *weights)
{
    const int64_t n_groups = rs_blocks(fit->n, GROUP_SIZE);
    fit->run.threads = rs_workers(fit->run.threads, n_groups);
    RS_TRY(claim_memory(fit));
    RS_TRY(rs_require_cholmod());
    RS_TRY(prepare(fit));
    fit->watch = (rs_watch){&fit->run, fit->n};
    fit->targets = (rs_targets){&fit->watch,
                                fit->n,
                                fit->problem->top_k,
                                1,
                                fit->run.threads,
                                n_groups,
                                fit_next_group,
                                add_up,
                                fit,
                                .source_scales = fit->problem->source_scales};
    return rs_solve_targets(&fit->targets, weights);
}

recsys_status rs_ease_fit_sparse(const rs_ease_problem *problem, const rs_run *run, rs_csr *weights,
                                 rs_ease_report *report)
{
    sparse_fit fit = {problem, *run, rs_ridge_kernels_for(run->simd), .n = problem->ratings.by_item->n_rows};
    const recsys_status status = run_fit(&fit, weights);
    *report = fit.report;
    for (int32_t worker = 0; fit.workspaces && worker < fit.run.threads; worker++) {
        rs_neighbourhood_free(&fit.workspaces[worker].near);
        rs_free(fit.workspaces[worker].scores);
        rs_free(fit.workspaces[worker].work);
        rs_free(fit.workspaces[worker].items);
    }
    rs_free(fit.workspaces);
    rs_free(fit.gains);
    rs_free(fit.row_of);
    rs_free(fit.scales);
    rs_free(fit.penalties);
    rs_free(problem->ratings.user_weights ? fit.weighted.values : NULL);
    rs_csr_free(&fit.factor);
    rs_grouping_free(fit.grouping);
    return status;
}
