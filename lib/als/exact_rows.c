#include "als/exact.h"

#include "core/watch.h"

#include <math.h>

typedef struct {
    const rs_csr *ratings;
    const int32_t *rows;
    const float *centres;
    rs_watch *watch;
    rs_factors *solved;
    rs_exact_solver **solvers;
} exact_job;

static recsys_status solve_some(void *context, int64_t task, int32_t worker)
{
    const exact_job *job = context;
    const int64_t first = task * RS_EXACT_ROWS;
    const int64_t end = rs_min(first + RS_EXACT_ROWS, job->watch->total);
    const int64_t width = job->solved->n_factors + (job->solved->biases != NULL);
    for (int64_t i = first; i < end; i++) {
        const int32_t row = job->rows ? job->rows[i] : (int32_t)i;
        const float *centre = job->centres ? job->centres + i * width : NULL;
        RS_TRY(rs_exact_solve_near(job->solvers[worker], rs_row_entries(job->ratings, row), centre,
                                   rs_factors_row(job->solved, row),
                                   job->solved->biases ? job->solved->biases + row : NULL));
    }
    return rs_watch_done(job->watch, worker, end - first);
}

recsys_status rs_exact_solve_rows(const rs_loss *loss, const rs_factors *fixed, const rs_csr *ratings, int32_t n_rows,
                                  const int32_t *rows, const float *centres, const rs_run *run, rs_factors *solved)
{
    const int64_t n_tasks = rs_blocks(n_rows, RS_EXACT_ROWS);
    const double work_per_row = 1e4 + 32.0 * fixed->n_factors * fixed->n_factors;
    const int32_t n_workers = rs_workers(rs_threads_for(run, n_rows * work_per_row), n_tasks);
    rs_watch watch = {run, n_rows};
    exact_job job = {ratings, rows, centres, &watch, solved, rs_calloc(n_workers, sizeof(rs_exact_solver *))};
    if (!job.solvers)
        return RECSYS_ERROR_MEMORY;

    recsys_status status = RECSYS_OK;
    for (int32_t worker = 0; worker < n_workers && status == RECSYS_OK; worker++)
        status = rs_exact_new(loss, fixed, run->simd, &job.solvers[worker]);
    if (status == RECSYS_OK)
        status = rs_watched_for(&watch, n_workers, n_tasks, solve_some, &job);
    for (int32_t worker = 0; worker < n_workers; worker++)
        rs_exact_free(job.solvers[worker]);
    rs_free(job.solvers);
    return status == RECSYS_OK ? rs_watch_finish(&watch, NAN) : status;
}
