/* One pass over the events gives each target its b, and from that its neighbours. The rest is fSLIM's fit on blocks. */
#include "sequence/contexts.h"

#include "core/numbers.h"
#include "fslim/block_fit.h"
#include "kernels/prune.h"

#include <math.h>

enum { TARGETS_IN_A_TASK = 16 };

typedef struct {
    rs_block_fit fit;
    const rs_sequence_problem *problem;
    rs_contexts contexts;
    float *scales; /* 1 / sqrt(G_ii + l2_i) */
    float *squares, *target_squares, *bounds;
    rs_collector *collector; /* of the neighbours, with their b */
    rs_csr by_source;
} solver;

/* Alone, item i would lower the objective by b_i^2 / (G_ii + l2_i) / 2. */
static recsys_status choose_neighbours(solver *self, int32_t target, int32_t worker)
{
    const rs_context_column *column = rs_context_column_of(&self->contexts, target, worker);
    const bool nonnegative = self->problem->regression.nonnegative;
    float bound = 0, *scores = column->cross;
    for (int32_t k = 0; k < column->count; k++) {
        bound = column->items[k] < target && fabsf(column->gram[k]) > bound ? fabsf(column->gram[k]) : bound;
        scores[k] *= nonnegative && scores[k] < 0 ? 0 : self->scales[column->items[k]];
    }
    self->bounds[target] = bound;
    self->squares[target] = column->square;
    self->target_squares[target] = column->target_square;

    const rs_prune_kernels *prune = rs_prune_kernels_for(self->fit.solutions.run.simd);
    const int32_t count = prune->keep_largest(column->items, scores, column->count, self->fit.n_neighbours);
    for (int32_t k = 0; k < count; k++)
        scores[k] /= self->scales[column->items[k]];
    return rs_collector_put(self->collector, worker, target, count, column->items, scores);
}

static recsys_status choose_for_some(void *context, int64_t task, int32_t worker)
{
    solver *self = context;
    rs_watch *watch = &self->fit.solutions.watch;
    const int64_t end = rs_min(self->contexts.n_items, (task + 1) * TARGETS_IN_A_TASK);
    for (int64_t target = task * TARGETS_IN_A_TASK; target < end && !watch->is_stopped; target++) {
        RS_TRY(choose_neighbours(self, (int32_t)target, worker));
        RS_TRY(rs_watch_work(watch, worker, 0));
    }
    return RECSYS_OK;
}

static recsys_status find_neighbours(solver *self)
{
    rs_watch *watch = &self->fit.solutions.watch;
    const int32_t n_items = self->contexts.n_items, threads = watch->run->threads;
    RS_TRY(RS_ALLOC(self->scales, n_items));
    RS_TRY(RS_ALLOC(self->squares, n_items));
    RS_TRY(RS_ALLOC(self->target_squares, n_items));
    RS_TRY(RS_ALLOC(self->bounds, n_items));
    for (int32_t item = 0; item < n_items; item++) {
        const float penalty = rs_context_penalty(self->problem, &self->contexts, item);
        self->scales[item] = 1 / sqrtf(fmaxf(self->contexts.squares[item] + penalty, FLT_MIN));
    }
    RS_TRY(rs_collector_new(n_items, threads, &self->collector));
    RS_TRY(rs_watched_for(watch, threads, rs_blocks(n_items, TARGETS_IN_A_TASK), choose_for_some, self));
    RS_TRY(rs_collector_to_csr(self->collector, watch, &self->by_source));
    RS_TRY(rs_watched_transpose(watch, &self->by_source, &self->fit.neighbours));
    rs_csr_free(&self->by_source);
    return RECSYS_OK;
}

static void sum_products(const void *contexts, int32_t item, int32_t worker, float *sums, float *scratch)
{
    (void)scratch;
    const rs_context_column *column = rs_context_column_of(contexts, item, worker);
    for (int32_t k = 0; k < column->count; k++)
        sums[column->items[k]] = column->gram[k];
}

static void clear_products(const void *contexts, int32_t item, int32_t worker, float *sums)
{
    (void)item;
    const rs_context_column *column = &((const rs_contexts *)contexts)->columns[worker];
    for (int32_t k = 0; k < column->count; k++)
        sums[column->items[k]] = 0;
}

/* A target has no more neighbours than there are events in its walks. */
static recsys_status claim_memory(solver *self)
{
    const rs_csr *events = self->problem->regression.ratings;
    const int32_t n_items = events->n_columns;
    const double n_listed = fmin((double)n_items * self->fit.n_neighbours,
                                 (double)rs_csr_n_entries(events) * (20 * self->problem->context + 2));
    rs_memory_need need = rs_contexts_need(self->problem);
    need.shared += rs_solutions_bytes(&self->fit.solutions) + 16.0 * n_items + rs_collector_bytes(n_items, 1, n_listed);
    need.per_thread += rs_collector_bytes(n_items, 2, 0) - rs_collector_bytes(n_items, 1, 0);
    need.advice = "use fewer neighbours";
    return rs_claim_memory(&self->fit.solutions.run, need);
}

static recsys_status solve(solver *self, rs_csr *weights, rs_elasticnet_report *report)
{
    rs_block_fit *fit = &self->fit;
    RS_TRY(claim_memory(self));
    RS_TRY(rs_solutions_start(&fit->solutions));
    RS_TRY(rs_contexts_init(&self->contexts, self->problem, &fit->solutions.watch));
    RS_TRY(find_neighbours(self));
    fit->items = self->contexts.items;
    fit->products = (rs_products){&self->contexts, sum_products, clear_products, self->bounds};
    fit->squares = self->squares;
    fit->target_squares = self->target_squares;
    return rs_block_fit_run(fit, weights, report);
}

recsys_status rs_sequence_descend(const rs_sequence_problem *problem, int32_t n_neighbours, const rs_run *run,
                                  rs_csr *weights, rs_elasticnet_report *report)
{
    const int32_t n_items = problem->regression.ratings->n_columns;
    solver self = {{{&problem->regression, *run, 1, &problem->penalty}, (int32_t)rs_min(n_neighbours, n_items)},
                   problem};
    self.fit.solutions.run.threads = rs_block_fit_workers(run->threads, n_items);
    const recsys_status status = solve(&self, weights, report);
    rs_block_fit_free(&self.fit);
    rs_contexts_free(&self.contexts);
    rs_free(self.scales);
    rs_free(self.squares);
    rs_free(self.target_squares);
    rs_free(self.bounds);
    rs_collector_free(self.collector);
    rs_csr_free(&self.by_source);
    return status;
}
