#include "ease/inverse.h"

#include "core/watch.h"
#include "ease/elimination.h"

#include <math.h>
#include <string.h>

enum { ROWS_FOR_A_THREAD = 32 };

/* A_jj P_jj says how far the other items explain item j, and rounding errors grow by about that factor. It is at most
 * A_jj / l2_j. Up to these bounds the weights keep about four digits. */
static const double max_single_growth = 2e3, max_double_growth = 1e12;

typedef struct {
    const rs_ease_problem *problem;
    rs_watch *watch;
    int32_t n;
    float *singles;
    double *doubles; /* NULL where single precision is enough */
    float *scratch;  /* n for each worker */
} inversion;

bool rs_inverse_needs_doubles(const rs_ease_problem *problem)
{
    for (int32_t item = 0; item < problem->ratings.by_item->n_rows; item++)
        if (rs_gram_weighted_diagonal(&problem->ratings, item) > max_single_growth * rs_ease_penalty(problem, item))
            return true;
    return false;
}

static recsys_status fill_row(void *context, int64_t row, int32_t worker)
{
    inversion *job = context;
    const rs_gram *gram = &job->problem->ratings;
    /* An item with no ratings stands apart, so any diagonal will do, and 1 does even without a penalty. */
    const double square = rs_gram_weighted_diagonal(gram, (int32_t)row);
    const double diagonal = square > 0 ? square + rs_ease_penalty(job->problem, (int32_t)row) : 1;
    if (job->doubles) {
        double *sums = memset(job->doubles + row * job->n, 0, (size_t)job->n * sizeof *sums);
        rs_gram_add_triangle_precisely(gram, (int32_t)row, sums);
        sums[row] = diagonal;
    } else {
        float *sums = memset(job->singles + row * job->n, 0, (size_t)job->n * sizeof *sums);
        rs_gram_sum_column(gram, (int32_t)row, (int32_t)row, sums, job->scratch + (int64_t)worker * job->n);
        sums[row] = (float)diagonal;
    }
    return rs_watch_done(job->watch, worker, 0);
}

static recsys_status singular(const inversion *job)
{
    return rs_fail(RECSYS_ERROR_NUMERIC,
                   "one item's ratings follow from those of others, so l2=%g has no closed form: raise l2",
                   job->problem->l2);
}

static rs_matrix working_matrix(const inversion *job)
{
    return job->doubles ? (rs_matrix){job->doubles, job->n, true} : (rs_matrix){job->singles, job->n, false};
}

static recsys_status invert(const inversion *job)
{
    int32_t dependent = 0;
    const recsys_status status = rs_eliminate(working_matrix(job), job->n, job->watch, &dependent);
    return status == RECSYS_ERROR_NUMERIC ? singular(job) : status;
}

static recsys_status add_minima(const inversion *job, double *objective)
{
    *objective = 0;
    for (int32_t item = 0; item < job->n; item++) {
        const double square = rs_gram_weighted_diagonal(&job->problem->ratings, item);
        const double l2 = rs_ease_penalty(job->problem, item);
        const double inverse = -rs_matrix_get(working_matrix(job), item, item);
        if (square > 0 && !((square + l2) * inverse < max_double_growth && isnormal((float)inverse)))
            return singular(job);
        *objective += fmin(square, fmax(0, 1 / inverse - l2)) / 2;
    }
    return RECSYS_OK;
}

static recsys_status run_inversion(inversion *job, double *objective)
{
    if (rs_inverse_needs_doubles(job->problem))
        RS_TRY(RS_ALLOC(job->doubles, (int64_t)job->n * job->n));
    const int32_t n_workers = rs_workers(job->watch->run->threads, rs_blocks(job->n, ROWS_FOR_A_THREAD));
    RS_TRY(RS_ALLOC(job->scratch, (int64_t)n_workers * job->n));
    RS_TRY(rs_watched_for(job->watch, n_workers, job->n, fill_row, job));
    RS_TRY(invert(job));
    RS_TRY(add_minima(job, objective));
    RS_TRY(rs_watch_finish(job->watch, *objective));
    return rs_write_inverse(working_matrix(job), job->n, job->watch, job->singles);
}

recsys_status rs_invert_gram(const rs_ease_problem *problem, rs_watch *watch, float *inverse, double *objective)
{
    inversion job = {problem, watch, problem->ratings.by_item->n_rows, NULL, NULL};
    job.singles = inverse;
    const recsys_status status = run_inversion(&job, objective);
    rs_free(job.doubles);
    rs_free(job.scratch);
    return status;
}
