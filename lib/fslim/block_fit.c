#include "fslim/block_fit.h"

#include "core/budget.h"
#include "core/memory.h"
#include "core/numbers.h"

#include <string.h>

enum { TARGETS_IN_A_TASK = 32 };

/* Under a limit the batches shrink, to a third of what is left: the rest is for the model. */
static recsys_status make_room(rs_block_fit *self)
{
    rs_run *run = &self->solutions.run;
    const int32_t n_items = self->neighbours.n_rows, capacity = (int32_t)rs_min(self->n_neighbours + 1, n_items);
    const double per_thread = rs_block_bytes(capacity) + sizeof(float) * (3.0 * capacity + 2.0 * n_items);
    const double shared = rs_csr_bytes(rs_csr_size_of(&self->neighbours)) + rs_batch_bytes(capacity) +
                          sizeof *self->by_rank * (double)n_items +
                          rs_csr_transpose_bytes((rs_csr_size){0, n_items}, run->threads);
    RS_TRY(rs_claim_memory(run, (rs_memory_need){shared, per_thread, "the fit", "use fewer neighbours"}));
    self->batch_bytes =
        fmin(rs_batch_room(self->solutions.problem->ratings, (double)rs_csr_n_entries(&self->neighbours)),
             rs_memory_left(run) / 3);
    RS_TRY(rs_claim_memory(run, (rs_memory_need){self->batch_bytes, 0, "the fit"}));

    const float *l2_scales = self->solutions.problem->l2_scales;
    RS_TRY(RS_ALLOC(self->by_rank, n_items));
    for (int32_t rank = 0; rank < n_items; rank++)
        self->by_rank[rank] = (rs_block_member){self->items[rank], rs_batch_unit(&self->products, rank),
                                                self->squares[rank], l2_scales ? l2_scales[self->items[rank]] : 1};
    RS_TRY(RS_CALLOC(self->workspaces, run->threads));
    for (rs_block_workspace *space = self->workspaces; space < self->workspaces + run->threads; space++) {
        RS_TRY(rs_block_alloc(capacity, run->simd, &space->block));
        RS_TRY(RS_ALLOC(space->units, capacity));
        RS_TRY(RS_ALLOC(space->items, capacity));
        RS_TRY(RS_ALLOC(space->weights, capacity));
    }
    return RECSYS_OK;
}

static void free_batches(rs_block_fit *self)
{
    rs_batch_free(&self->batch);
    rs_csr_free(&self->neighbours);
}

static recsys_status count_next_batch(void *context, int64_t *n_tasks)
{
    rs_block_fit *self = context;
    rs_watch *watch = &self->solutions.watch;
    *n_tasks = 0;
    if (self->batch.end == self->neighbours.n_rows || watch->is_stopped) {
        free_batches(self);
        return RECSYS_OK;
    }
    RS_TRY(rs_batch_next(&self->batch, &self->products, &self->neighbours, self->batch_bytes, watch));
    *n_tasks = rs_blocks(self->batch.end - self->batch.first, TARGETS_IN_A_TASK);
    return RECSYS_OK;
}

/* Sets up the block of the target of rank `rank`, but for its diagonal. The target is a member without a weight. */
static void load_block(const rs_block_fit *self, int32_t rank, const int32_t *members, int32_t count,
                       rs_block_workspace *space)
{
    const rs_batch *batch = &self->batch;
    rs_block *block = &space->block;
    rs_block_start(block, count);
    int64_t own = 0;
    for (int32_t k = 0; k < count; k++) {
        space->units[k] = self->by_rank[members[k]].unit;
        own += members[k] < rank;
    }
    rs_blocks_kernels_for(self->solutions.run.simd)
        ->unpack(batch->cells + batch->starts[rank - batch->first], space->units, count, block->set.stride,
                 block->set.block);
    const float *given = self->target_squares ? self->neighbours.values + self->neighbours.offsets[rank] : NULL;
    for (int32_t k = 0; k < count; k++)
        if (k == own)
            block->products[k] = 0;
        else
            block->products[k] = given ? given[k - (k > own)] : block->set.block[own * block->set.stride + k];

    const rs_csr *start = &self->solutions.start;
    for (int32_t k = 0; start->offsets && k < count; k++) {
        const int64_t entry = k == own ? -1 : rs_csr_find(start, self->items[rank], self->items[members[k]]);
        block->set.weights[k] = entry < 0 ? 0 : rs_csr_value(start, entry);
    }
}

static recsys_status fit_target(rs_block_fit *self, int32_t rank, int32_t worker)
{
    const rs_elasticnet_problem *problem = self->solutions.problem;
    const rs_csr *lists = &self->batch.members;
    const int32_t *members = lists->columns + lists->offsets[rank - self->batch.first], *items = self->items;
    const int32_t count = rs_csr_row_length(lists, rank - self->batch.first);
    rs_block_workspace *space = &self->workspaces[worker];
    const rs_working_set *set = &space->block.set;
    const float *target_squares = self->target_squares ? self->target_squares : self->squares;
    load_block(self, rank, members, count, space);

    rs_solver_rules rules = {.tolerance = problem->tolerance,
                             .max_sweeps = problem->max_iterations,
                             .random = rs_random_stream(self->solutions.run.seed, rank)};
    for (int32_t point = 0; point < self->solutions.n_points; point++) {
        const rs_penalty penalty = self->solutions.penalties[point];
        for (int32_t k = 0; k < count; k++) {
            const rs_block_member member = self->by_rank[members[k]];
            space->items[k] = member.item;
            set->block[k * set->stride + k] =
                members[k] == rank ? 0 : member.square + rs_in_single_precision(penalty.l2 * member.l2_scale);
        }
        rules.l1 = rs_in_single_precision(penalty.l1);
        const rs_elasticnet_report report =
            rs_block_descend(&space->block, target_squares[rank], problem->nonnegative, &rules);
        memcpy(space->weights, set->weights, (size_t)count * sizeof *space->weights);
        RS_TRY(rs_solutions_keep(&self->solutions, point, worker, items[rank], report, count, space->items,
                                 space->weights));
    }
    return RECSYS_OK;
}

static recsys_status fit_targets(void *context, int64_t task, int32_t worker)
{
    rs_block_fit *self = context;
    const int64_t first = self->batch.first + task * TARGETS_IN_A_TASK;
    const int64_t end = rs_min(first + TARGETS_IN_A_TASK, self->batch.end);
    int32_t n_fitted = 0;
    for (int32_t rank = (int32_t)first; rank < end && !self->solutions.watch.is_stopped; rank++)
        if (!self->is_target || self->is_target[rank]) {
            RS_TRY(fit_target(self, rank, worker));
            n_fitted++;
        }
    return n_fitted > 0 ? rs_watch_done(&self->solutions.watch, worker, n_fitted) : RECSYS_OK;
}

int32_t rs_block_fit_workers(int32_t threads, int32_t n_items)
{
    return rs_workers(threads, rs_blocks(n_items, TARGETS_IN_A_TASK));
}

recsys_status rs_block_fit_run(rs_block_fit *self, rs_csr *weights, rs_elasticnet_report *reports)
{
    RS_TRY(make_room(self));
    self->solutions.next_round = count_next_batch;
    return rs_solutions_find(self, self->solutions.run.threads, fit_targets, weights, reports);
}

void rs_block_fit_free(rs_block_fit *self)
{
    for (int32_t worker = 0; self->workspaces && worker < self->solutions.run.threads; worker++) {
        rs_block_free(&self->workspaces[worker].block);
        rs_free(self->workspaces[worker].units);
        rs_free(self->workspaces[worker].items);
        rs_free(self->workspaces[worker].weights);
    }
    rs_free(self->workspaces);
    rs_free(self->by_rank);
    free_batches(self);
    rs_free(self->is_target);
    rs_solutions_free(&self->solutions);
}
