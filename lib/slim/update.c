/* After new events, fits the affected targets again and puts their columns in place of the old ones. */
#include "slim/settings.h"

#include "core/parallel.h"
#include "slim/unrated.h"

#include <math.h>

enum { ROWS_PER_TASK = 512 };

typedef struct {
    const recsys_slim *old;
    const recsys_urm *after;
    rs_slim_settings settings;
    rs_changes changes;
    bool *is_target;
    rs_csr start;       /* the old weights of the targets */
    recsys_slim *fresh; /* their new ones */
    rs_csr merged;
} update;

static bool has_new_item(const update *job, int32_t user)
{
    const rs_csr *ratings = &job->after->ratings;
    const recsys_model *old = &job->old->base;
    for (int64_t k = ratings->offsets[user]; k < ratings->offsets[user + 1]; k++)
        if (ratings->columns[k] >= old->n_items || old->popularity[ratings->columns[k]] == 0)
            return true;
    return false;
}

/* A new item's own column lets it be recommended. To lead to recommendations it must enter its neighbours' too. */
static recsys_status choose_targets(update *job)
{
    const rs_csr *ratings = &job->after->ratings;
    RS_TRY(RS_CALLOC(job->is_target, ratings->n_columns));
    for (int32_t k = 0; k < job->changes.items.count; k++)
        job->is_target[job->changes.items.indices[k]] = true;
    for (int32_t k = 0; k < job->changes.users.count; k++) {
        const int32_t user = job->changes.users.indices[k];
        if (has_new_item(job, user))
            for (int64_t entry = ratings->offsets[user]; entry < ratings->offsets[user + 1]; entry++)
                job->is_target[ratings->columns[entry]] = true;
    }
    return RECSYS_OK;
}

/* A row's entries; none for the row of a new item. */
typedef struct {
    const int32_t *columns;
    const float *values;
    int32_t count;
} row_view;

static row_view row_of(const rs_csr *matrix, int32_t row)
{
    if (row >= matrix->n_rows)
        return (row_view){matrix->columns, matrix->values, 0};
    return (row_view){matrix->columns + matrix->offsets[row], matrix->values + matrix->offsets[row],
                      rs_csr_row_length(matrix, row)};
}

static void count_start(const update *job, int32_t row)
{
    const row_view old = row_of(&job->old->weights, row);
    int32_t count = 0;
    for (int32_t k = 0; k < old.count; k++)
        count += job->is_target[old.columns[k]];
    job->start.offsets[row + 1] = count;
}

static void copy_start(const update *job, int32_t row)
{
    const row_view old = row_of(&job->old->weights, row);
    const rs_csr start = job->start;
    /* Each place is written until a target's weight lands in it, which saves a branch. */
    for (int64_t to = start.offsets[row], k = 0; to < start.offsets[row + 1]; k++) {
        start.columns[to] = old.columns[k];
        start.values[to] = old.values[k];
        to += job->is_target[old.columns[k]];
    }
}

static void merge_row(const update *job, int32_t row)
{
    const row_view old = row_of(&job->old->weights, row);
    const row_view fresh = row_of(&job->fresh->weights, row);
    const rs_csr merged = job->merged;
    int64_t to = merged.offsets[row];
    for (int32_t k = 0, next = 0; next <= fresh.count; next++) {
        const int32_t bound = next < fresh.count ? fresh.columns[next] : INT32_MAX;
        for (; k < old.count && old.columns[k] < bound; k++)
            if (!job->is_target[old.columns[k]]) {
                merged.columns[to] = old.columns[k];
                merged.values[to++] = old.values[k];
            }
        if (next < fresh.count) {
            merged.columns[to] = bound;
            merged.values[to++] = fresh.values[next];
        }
    }
}

typedef struct {
    const update *job;
    void (*visit)(const update *job, int32_t row);
} row_pass;

static recsys_status visit_rows(void *context, int64_t task, int32_t worker)
{
    (void)worker;
    const row_pass *pass = context;
    const int64_t end = rs_min(pass->job->after->ratings.n_columns, (task + 1) * ROWS_PER_TASK);
    for (int64_t row = task * ROWS_PER_TASK; row < end; row++)
        pass->visit(pass->job, (int32_t)row);
    return RECSYS_OK;
}

static recsys_status for_each_row(const update *job, void (*visit)(const update *job, int32_t row))
{
    const int64_t n_tasks = rs_blocks(job->after->ratings.n_columns, ROWS_PER_TASK);
    return rs_parallel_for(job->settings.run.threads, n_tasks, visit_rows, &(row_pass){job, visit});
}

static recsys_status take_start(update *job)
{
    rs_csr *start = &job->start;
    start->n_rows = start->n_columns = job->after->ratings.n_columns;
    RS_TRY(RS_ALLOC(start->offsets, (int64_t)start->n_rows + 1));
    RS_TRY(for_each_row(job, count_start));
    const int64_t n_entries = rs_lengths_to_offsets(start->offsets, start->n_rows);
    RS_TRY(RS_ALLOC(start->columns, n_entries));
    RS_TRY(RS_ALLOC(start->values, n_entries));
    return for_each_row(job, copy_start);
}

/* Gives the fresh model the old weights of all the other targets. */
static recsys_status merge(update *job)
{
    const rs_csr *old = &job->old->weights;
    rs_csr *fresh = &job->fresh->weights;
    const int64_t n_entries = rs_csr_n_entries(old) - rs_csr_n_entries(&job->start) + rs_csr_n_entries(fresh);
    RS_TRY(rs_csr_alloc(fresh->n_rows, fresh->n_rows, n_entries, true, &job->merged));
    for (int32_t row = 0; row <= fresh->n_rows; row++)
        job->merged.offsets[row] =
            old->offsets[rs_min(row, old->n_rows)] - job->start.offsets[row] + fresh->offsets[row];
    RS_TRY(for_each_row(job, merge_row));

    rs_csr_free(fresh);
    *fresh = job->merged;
    job->merged = (rs_csr){0};
    job->fresh->base.report.objective = NAN;
    return RECSYS_OK;
}

static recsys_status run_update(update *job)
{
    RS_TRY(choose_targets(job));
    RS_TRY(take_start(job));
    const rs_slim_request request = {.start = &job->start, .is_target = job->is_target};
    RS_TRY(rs_slim_solve(job->after, &job->settings, request, &job->fresh));
    RS_TRY(merge(job));
    rs_run unwatched = job->settings.run; /* its progress has counted the targets */
    unwatched.progress = NULL;
    return rs_slim_link_unrated(job->fresh, &job->fresh->weights, unwatched);
}

recsys_status rs_slim_update(const rs_algorithm *algorithm, const rs_update *given, recsys_model *model)
{
    update job = {recsys_model_as_slim(given->model), given->after, .changes = given->changes,
                  .fresh = (recsys_slim *)model};
    recsys_status status = rs_slim_settings_read(algorithm, given->options, given->after, &job.settings);
    if (status == RECSYS_OK)
        status = run_update(&job);
    rs_slim_settings_free(&job.settings);
    rs_free(job.is_target);
    rs_csr_free(&job.start);
    rs_csr_free(&job.merged);
    return status;
}
