/* With P the inverse of G + diag(l2_i), target j has s = P b - P_j (P b)_j / P_jj, and the minimum (|y|^2 - b . s) / 2.
 * Each event brings something new to a context, so G is well conditioned, and single precision is enough. */
#include "sequence/contexts.h"

#include "core/format.h"
#include "core/numbers.h"
#include "ease/elimination.h"
#include "kernels/dense.h"
#include "sparse/targets.h"

#include <math.h>
#include <string.h>

enum { BAND = 192 };

typedef struct {
    const rs_sequence_problem *problem;
    rs_run run; /* with no more threads than there is work and memory for */
    rs_watch watch;
    int64_t n, band;
    rs_contexts contexts;
    float *matrix;
    float *bands;   /* for each worker, the b of a band of targets and then their s */
    double *minima; /* of each target */
    rs_targets targets;
} solver;

static recsys_status fill_row(void *context, int64_t item, int32_t worker)
{
    solver *self = context;
    const rs_context_column *column = rs_context_column_of(&self->contexts, (int32_t)item, worker);
    float *row = memset(self->matrix + item * self->n, 0, (size_t)self->n * sizeof *row);
    for (int32_t k = 0; k < column->count; k++)
        row[column->items[k]] = column->gram[k];
    /* An item that is in no context stands apart, so any diagonal will do. */
    row[item] = isnormal(column->square)
                    ? column->square + rs_context_penalty(self->problem, &self->contexts, (int32_t)item)
                    : 1;
    return rs_watch_work(&self->watch, worker, 0);
}

static recsys_status invert(solver *self)
{
    const rs_matrix matrix = {self->matrix, self->n};
    int32_t dependent = 0;
    RS_TRY(rs_watched_for(&self->watch, self->run.threads, self->n, fill_row, self));
    const recsys_status status = rs_eliminate(matrix, (int32_t)self->n, &self->watch, &dependent);
    if (status == RECSYS_ERROR_NUMERIC)
        return rs_fail(status, "these events have no closed form with l2=%g: raise it", self->problem->penalty.l2);
    RS_TRY(status);
    self->watch.done = self->n;
    return rs_write_inverse(matrix, (int32_t)self->n, &self->watch, self->matrix);
}

static recsys_status solve_band(void *context, int64_t band, int32_t worker)
{
    solver *self = context;
    const int64_t n = self->n, first = band * self->band, count = rs_min(self->band, n - first);
    float *crosses = self->bands + 2 * self->band * n * worker, *solutions = crosses + self->band * n;
    memset(crosses, 0, (size_t)(count * n) * sizeof *crosses);
    for (int64_t row = 0; row < count; row++) {
        const rs_context_column *column = rs_context_column_of(&self->contexts, (int32_t)(first + row), worker);
        for (int32_t k = 0; k < column->count; k++)
            crosses[row * n + column->items[k]] = column->cross[k];
        self->minima[first + row] = column->target_square / 2;
        RS_TRY(rs_watch_work(&self->watch, worker, 0));
    }

    const rs_dense_kernels *dense = rs_dense_kernels_for(self->run.simd);
    dense->multiply(
        &(rs_product){(int32_t)count, (int32_t)n, (int32_t)n, {crosses, n, 1}, {self->matrix, n, 1}, 1, solutions, n});

    int32_t *items = self->contexts.columns[worker].items;
    for (int64_t row = 0, target = first; row < count; row++, target++) {
        float *s = solutions + row * n;
        const float *inverse = self->matrix + target * n;
        dense->add_scaled((int32_t)n, -s[target] / inverse[target], inverse, s);
        s[target] = 0;
        self->minima[target] -= dense->dot((int32_t)n, crosses + row * n, s) / 2;
        if (!isfinite(self->minima[target]))
            return rs_fail(RECSYS_ERROR_NUMERIC, "the weights overflow: raise l2 or rescale the values");
        memcpy(items, self->contexts.items, (size_t)n * sizeof *items);
        RS_TRY(rs_keep_weights(&self->targets, 0, worker, self->contexts.items[target], (int32_t)n, items, s));
    }
    return rs_watch_done(&self->watch, worker, count);
}

static recsys_status add_minima(void *context, double *objective)
{
    const solver *self = context;
    *objective = 0;
    for (int64_t target = 0; target < self->n; target++)
        *objective += self->minima[target];
    return RECSYS_OK;
}

static recsys_status claim_memory(solver *self)
{
    const int32_t n = (int32_t)self->n, top_k = self->problem->regression.top_k;
    const double n_weights = (double)n * (top_k > 0 && top_k < n ? top_k : n);
    char work[64];
    rs_format(work, sizeof work, "solver=cholesky on %d items", n);
    const rs_memory_need need = rs_contexts_need(self->problem);
    const double own =
        (4.0 * n + 8) * n + fmax(rs_elimination_bytes(n), rs_collector_bytes(n, self->run.threads, n_weights));
    return rs_claim_memory(
        &self->run,
        (rs_memory_need){need.shared + own, need.per_thread + 8.0 * (double)self->band * n, work, "use solver=cd"});
}

static recsys_status solve(solver *self, rs_csr *weights, rs_elasticnet_report *report)
{
    const int64_t n_bands = rs_blocks(self->n, self->band);
    self->run.threads = rs_workers(self->run.threads, n_bands);
    RS_TRY(claim_memory(self));
    RS_TRY(RS_ALLOC(self->matrix, self->n * self->n));
    RS_TRY(RS_ALLOC(self->bands, 2 * self->band * self->n * self->run.threads));
    RS_TRY(RS_ALLOC(self->minima, self->n));
    RS_TRY(rs_contexts_init(&self->contexts, self->problem, &self->watch));
    RS_TRY(invert(self));
    self->targets = (rs_targets){.watch = &self->watch,
                                 .n_items = (int32_t)self->n,
                                 .top_k = self->problem->regression.top_k,
                                 .n_models = 1,
                                 .n_workers = self->run.threads,
                                 .n_tasks = n_bands,
                                 .solve = solve_band,
                                 .conclude = add_minima,
                                 .context = self};
    RS_TRY(rs_solve_targets(&self->targets, weights));
    *report = (rs_elasticnet_report){0};
    return add_minima(self, &report->objective);
}

recsys_status rs_sequence_invert(const rs_sequence_problem *problem, const rs_run *run, rs_csr *weights,
                                 rs_elasticnet_report *report)
{
    const int64_t n = problem->regression.ratings->n_columns;
    solver self = {problem, *run, {&self.run, 2 * n}, n, rs_min(BAND, n)};
    const recsys_status status = solve(&self, weights, report);
    rs_contexts_free(&self.contexts);
    rs_free(self.matrix);
    rs_free(self.bands);
    rs_free(self.minima);
    return status;
}
