/* With A as in ease.h, the correlation of two items is A_ij / sqrt(A_ii A_jj). Each item has a threshold, the size of
 * its weakest kept correlation, and a pair is shrunk by the higher of its two. Shrinking, unlike plain dropping, tends
 * to keep the matrix positive definite. Where it does not, or the factor fills in, the pairs are shrunk further. */
#include "ease/pruned_gram.h"

#include "core/watch.h"
#include "kernels/prune.h"
#include "sparse/cholesky.h"
#include "sparse/collector.h"

#include <math.h>

enum { LINKS_PER_ITEM = 8 };

/* Rounding would swamp a pivot below this share of its diagonal. */
static const double least_pivot = 1e-4;

typedef struct {
    const rs_ease_problem *problem;
    const rs_run *run;
    int32_t n, n_workers;
    double *diagonal, *min_pivots;
    float *scales; /* 1 / sqrt(diagonal) */
    float *thresholds;
    rs_gram_column *columns; /* one for each worker */
    rs_collector *collector;
    rs_watch watch;
    rs_csr links; /* the pruned matrix, without its diagonal */
} pruning;

int64_t rs_pruned_factor_limit(const rs_csr *ratings)
{
    return rs_csr_n_entries(ratings) / 4 + (int64_t)LINKS_PER_ITEM * ratings->n_columns;
}

static recsys_status link_item(void *context, int64_t item, int32_t worker)
{
    pruning *job = context;
    rs_gram_column column = job->columns[worker];
    rs_gram_column_of(&job->problem->ratings, (int32_t)item, &column);
    for (int32_t k = 0; k < column.count; k++)
        column.values[k] *= column.items[k] == item ? 0 : job->scales[column.items[k]] * job->scales[item];

    const rs_prune_kernels *prune = rs_prune_kernels_for(job->run->simd);
    const int32_t count = prune->keep_largest(column.items, column.values, column.count, LINKS_PER_ITEM + 1);
    job->thresholds[item] = count > LINKS_PER_ITEM;
    for (int32_t k = 0; k < count; k++) {
        job->thresholds[item] = fminf(job->thresholds[item], fabsf(column.values[k]));
        column.values[k] /= job->scales[column.items[k]] * job->scales[item];
    }
    RS_TRY(rs_collector_put(job->collector, worker, (int32_t)item, count, column.items, column.values));
    return rs_watch_work(&job->watch, worker, column.work);
}

/* Takes each pair's higher threshold off its correlation, and drops the pairs that reach zero. */
static void shrink_links(const pruning *job)
{
    const rs_csr *links = &job->links;
    int64_t count = 0;
    for (int64_t row = 0, k = 0; row < job->n; row++) {
        for (; k < links->offsets[row + 1]; k++) {
            const int32_t column = links->columns[k];
            const float cut = fmaxf(job->thresholds[row], job->thresholds[column]);
            const float size = fabsf(links->values[k]) - cut / job->scales[row] / job->scales[column];
            links->values[count] = copysignf(size, links->values[k]);
            links->columns[count] = column;
            count += size > 0;
        }
        links->offsets[row + 1] = count;
    }
}

static recsys_status prepare(pruning *job)
{
    RS_TRY(RS_ALLOC(job->diagonal, job->n));
    RS_TRY(RS_ALLOC(job->min_pivots, job->n));
    RS_TRY(RS_ALLOC(job->thresholds, job->n));
    for (int32_t item = 0; item < job->n; item++) {
        const double l2 = rs_ease_penalty(job->problem, item);
        const double diagonal = rs_gram_weighted_diagonal(&job->problem->ratings, item) + l2;
        job->diagonal[item] = isnormal((float)diagonal) ? diagonal : 1;
        job->scales[item] = (float)(1 / sqrt(job->diagonal[item]));
        /* No pivot of A itself is below its penalty. */
        job->min_pivots[item] = fmax(l2 / 2, least_pivot * job->diagonal[item]);
    }
    RS_TRY(RS_CALLOC(job->columns, job->n_workers));
    for (int32_t worker = 0; worker < job->n_workers; worker++)
        RS_TRY(rs_gram_column_alloc(job->n, &job->columns[worker]));
    return rs_collector_new(job->n, job->n_workers, &job->collector);
}

static recsys_status prune_and_factorise(pruning *job, rs_csr *factor)
{
    RS_TRY(prepare(job));
    RS_TRY(rs_watched_for(&job->watch, job->n_workers, job->n, link_item, job));
    RS_TRY(rs_collector_to_csr(job->collector, &job->watch, &job->links));

    /* This ends: no correlation is above 1, and the diagonal alone factorises. */
    const rs_cholesky_problem pruned = {&job->links, job->diagonal, job->min_pivots,
                                        rs_pruned_factor_limit(job->problem->ratings.by_user)};
    *factor = (rs_csr){0};
    for (int32_t attempt = 0; !factor->offsets; attempt++) {
        RS_TRY(rs_watch_report(&job->watch, 0, NAN));
        shrink_links(job);
        RS_TRY(rs_sparse_cholesky(&pruned, factor));
        for (int32_t item = 0; item < job->n; item++)
            job->thresholds[item] = ldexpf(0.002F, attempt);
    }
    return RECSYS_OK;
}

recsys_status rs_factorise_pruned_gram(const rs_ease_problem *problem, const rs_run *run, float *scales, rs_csr *factor)
{
    pruning job = {.problem = problem, .run = run, .n = problem->ratings.by_item->n_rows};
    job.scales = scales;
    job.watch = (rs_watch){run, job.n};
    job.n_workers = rs_workers(run->threads, job.n);
    const recsys_status status = prune_and_factorise(&job, factor);
    for (int32_t worker = 0; job.columns && worker < job.n_workers; worker++)
        rs_gram_column_free(&job.columns[worker]);
    rs_free(job.columns);
    rs_free(job.diagonal);
    rs_free(job.min_pivots);
    rs_free(job.thresholds);
    rs_collector_free(job.collector);
    rs_csr_free(&job.links);
    return status;
}
