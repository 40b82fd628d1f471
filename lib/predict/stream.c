/* Ranking for a batch of stored users, a tile of them at a time, on threads. */
#include "predict/stream.h"

#include "core/parallel.h"
#include "predict/filter.h"
#include "predict/list.h"

#include <inttypes.h>

/* Enough that handing out a task costs nothing beside it. */
enum { MIN_USERS_PER_TASK = 16 };

typedef struct {
    recsys_predictor *predictor;
    const rs_batch *batch;
    rs_ranking_visitor visit;
    void *context;
    int32_t list_length, tile, users_per_task;
} stream;

static recsys_status check_candidates(const rs_batch *batch, int32_t n_items)
{
    const int64_t *offsets = batch->candidate_offsets;
    if (offsets[0] != 0)
        return rs_fail(RECSYS_ERROR_ARGUMENT, "offsets[0] is %" PRId64 ": expected 0", offsets[0]);
    for (int32_t row = 0; row < batch->n_users; row++)
        if (offsets[row + 1] < offsets[row])
            return rs_fail(RECSYS_ERROR_ARGUMENT, "offsets[%d] is %" PRId64 ", less than the one before", row + 1,
                           offsets[row + 1]);
    return rs_check_indices("candidates", offsets[batch->n_users], batch->candidates, n_items);
}

static recsys_status check_batch(const rs_serving *serving, const rs_batch *batch)
{
    RS_TRY(rs_check_seen_is_known(serving, batch->filter));
    RS_TRY(rs_check_indices("users", batch->n_users, batch->users, serving->users.count));
    RS_TRY(rs_check_filter(batch->filter, serving->n_items, serving->item_numbering, "items"));
    return batch->candidate_offsets ? check_candidates(batch, serving->n_items) : RECSYS_OK;
}

/* Narrows a selection to its row's candidates. */
static void set_candidates(rs_workspace *workspace, const rs_batch *batch, int32_t row, rs_selection *selection)
{
    for (int64_t k = batch->candidate_offsets[row]; k < batch->candidate_offsets[row + 1]; k++) {
        const int32_t item = batch->candidates[k];
        if (item < 0 || rs_bits_has(workspace->candidates, item) || !rs_selection_allows(selection, item))
            continue;
        rs_bits_add(workspace->candidates, item);
        workspace->places[selection->n_listed++] = item;
    }
    selection->allowed = workspace->candidates;
    selection->listed = workspace->places;
}

static void clear_candidates(rs_workspace *workspace, const rs_selection *selection)
{
    for (int32_t k = 0; k < selection->n_listed; k++)
        rs_bits_remove(workspace->candidates, selection->listed[k]);
}

static recsys_status select_and_visit(const stream *job, int32_t worker, int32_t first_row, int32_t n_rows)
{
    rs_workspace *workspace = &job->predictor->workspaces[worker];
    if (job->batch->all_scores)
        RS_TRY(rs_select_from_all(workspace, workspace->queries));
    else
        RS_TRY(rs_select_items(workspace, n_rows, workspace->queries));

    for (int32_t k = 0; k < n_rows; k++) {
        rs_ranking ranking = rs_finish_query(workspace, &workspace->queries[k]);
        ranking.row = first_row + k;
        ranking.all_scores = job->batch->all_scores ? workspace->per_item : NULL;
        job->visit(job->context, worker, &ranking);
    }
    return RECSYS_OK;
}

static recsys_status rank_tile(const stream *job, int32_t worker, int32_t first_row, int32_t n_rows)
{
    rs_workspace *workspace = &job->predictor->workspaces[worker];
    const rs_serving *serving = workspace->serving;
    const rs_batch *batch = job->batch;
    for (int32_t k = 0; k < n_rows; k++)
        workspace->queries[k] =
            rs_start_query(workspace, rs_stored_subject(serving, batch->users[first_row + k]), batch->filter, batch->n,
                           workspace->keys + (int64_t)k * job->list_length);
    if (!batch->candidate_offsets)
        return select_and_visit(job, worker, first_row, n_rows);

    set_candidates(workspace, batch, first_row, &workspace->queries->selection);
    const recsys_status status = select_and_visit(job, worker, first_row, n_rows);
    clear_candidates(workspace, &workspace->queries->selection);
    return status;
}

static recsys_status rank_task(void *context, int64_t task, int32_t worker)
{
    const stream *job = context;
    const int64_t end = rs_min((task + 1) * job->users_per_task, job->batch->n_users);
    for (int64_t row = task * job->users_per_task; row < end; row += job->tile)
        RS_TRY(rank_tile(job, worker, (int32_t)row, (int32_t)rs_min(job->tile, end - row)));
    return RECSYS_OK;
}

/* Each list is exact on its own, so how the users are grouped cannot change it. */
static int32_t choose_tile(const stream *job, int32_t threads)
{
    if (job->batch->candidate_offsets || job->batch->all_scores)
        return 1;
    const int64_t with_room = job->predictor->workspaces->n_keys / rs_max(job->list_length, 1);
    const int64_t per_thread = rs_blocks(job->batch->n_users, threads);
    return (int32_t)rs_max(1, rs_min(job->predictor->serving->scorer->tile, rs_min(with_room, per_thread)));
}

recsys_status rs_predictor_stream(recsys_predictor *predictor, int32_t threads, const rs_batch *batch,
                                  rs_ranking_visitor visit, void *context)
{
    RS_TRY(check_batch(predictor->serving, batch));
    stream job = {predictor, batch, visit, context, .list_length = rs_query_capacity(predictor->workspaces, batch->n)};
    job.tile = choose_tile(&job, threads);
    job.users_per_task = (int32_t)rs_max(job.tile, MIN_USERS_PER_TASK);
    const int64_t n_tasks = rs_blocks(batch->n_users, job.users_per_task);
    RS_TRY(rs_reserve_workspaces(predictor, rs_workers(threads, n_tasks)));
    return rs_parallel_for(threads, n_tasks, rank_task, &job);
}
