#include "similarity/similarity.h"

#include "core/parallel.h"
#include "kernels/prune.h"
#include "sparse/collector.h"
#include "sparse/gram.h"

#include <float.h>
#include <math.h>

enum { TARGETS_PER_TASK = 16 };

typedef struct {
    const rs_neighbour_problem *problem;
    const rs_run *run;
    rs_csr by_user; /* the ratings' entries, with the values that the similarity compares */
    float *own_values;
    rs_csr by_item;
    float *item_terms; /* what each item brings to the denominator as a neighbour */
    int32_t n_workers;
    rs_gram_column *columns; /* one for each worker */
    rs_collector *collector;
} search;

/* Every similarity is dot / (scale item_terms[i] + offset + slope dot), with these fixed by the target. */
typedef struct {
    float scale, offset, slope;
    float limit; /* on its size, which rounding must not pass */
} denominator;

static bool compares_sets(const rs_similarity *similarity)
{
    return similarity->kind == RS_JACCARD || similarity->kind == RS_TVERSKY;
}

static recsys_status centre_items(const rs_csr *ratings, float *values)
{
    struct {
        double sum, count;
    } *items = NULL;
    RS_TRY(RS_CALLOC(items, ratings->n_columns));
    const int64_t n_entries = rs_csr_n_entries(ratings);
    for (int64_t k = 0; k < n_entries; k++) {
        items[ratings->columns[k]].sum += rs_csr_value(ratings, k);
        items[ratings->columns[k]].count++;
    }
    for (int64_t k = 0; k < n_entries; k++)
        values[k] =
            (float)(rs_csr_value(ratings, k) - items[ratings->columns[k]].sum / items[ratings->columns[k]].count);
    rs_free(items);
    return RECSYS_OK;
}

static recsys_status choose_values(search *job)
{
    const rs_csr *ratings = job->problem->ratings;
    const rs_similarity *similarity = &job->problem->similarity;
    job->by_user = *ratings;
    if (similarity->kind == RS_COSINE || (compares_sets(similarity) && !ratings->values))
        return RECSYS_OK;

    RS_TRY(RS_ALLOC(job->own_values, rs_csr_n_entries(ratings)));
    job->by_user.values = job->own_values;
    if (similarity->kind == RS_PEARSON)
        return centre_items(ratings, job->own_values);
    for (int64_t k = 0; k < rs_csr_n_entries(ratings); k++)
        job->own_values[k] = ratings->values[k] != 0;
    return RECSYS_OK;
}

static float item_term(const rs_similarity *similarity, double square)
{
    return (float)(compares_sets(similarity) ? square : pow(square, similarity->asymmetry));
}

static denominator target_terms(const rs_similarity *similarity, double square)
{
    if (!compares_sets(similarity))
        return (denominator){(float)pow(square, 1 - similarity->asymmetry), (float)similarity->shrinkage, 0,
                             similarity->asymmetry == 0.5 ? 1 : FLT_MAX};
    const double alpha = similarity->kind == RS_JACCARD ? 1 : similarity->alpha;
    const double beta = similarity->kind == RS_JACCARD ? 1 : similarity->beta;
    return (denominator){(float)alpha, (float)(beta * square + similarity->shrinkage), (float)(1 - alpha - beta), 1};
}

/* Turns dot products into similarities, and the target's own into 0. */
static void normalise(const search *job, int32_t target, const rs_gram_column *column)
{
    const denominator terms = target_terms(&job->problem->similarity, rs_gram_diagonal(&job->by_item, target));
    const float least = job->problem->nonnegative ? 0 : -terms.limit;
    const float *restrict item_terms = job->item_terms;
    const int32_t *restrict items = column->items;
    float *restrict values = column->values;
    for (int32_t k = 0, count = column->count; k < count; k++) {
        float value = values[k] / (terms.scale * item_terms[items[k]] + terms.offset + terms.slope * values[k]);
        value = value > least ? value : least;
        value = value < terms.limit ? value : terms.limit;
        values[k] = items[k] == target ? 0 : value;
    }
}

static recsys_status search_targets(void *context, int64_t task, int32_t worker)
{
    const search *job = context;
    const rs_gram gram = {&job->by_user, &job->by_item};
    const rs_prune_kernels *prune = rs_prune_kernels_for(job->run->simd);
    rs_gram_column column = job->columns[worker];
    const int32_t first = (int32_t)task * TARGETS_PER_TASK;
    const int32_t end = (int32_t)rs_min(job->by_item.n_rows, (int64_t)first + TARGETS_PER_TASK);
    for (int32_t target = first; target < end; target++) {
        if (job->problem->is_target && !job->problem->is_target[target])
            continue;
        rs_gram_column_of(&gram, target, &column);
        normalise(job, target, &column);
        const int32_t count = prune->keep_largest(column.items, column.values, column.count, job->problem->top_k);
        RS_TRY(rs_collector_put(job->collector, worker, target, count, column.items, column.values));
    }
    return worker == 0 ? rs_run_report(job->run, first, job->by_item.n_rows, NAN, NULL) : RECSYS_OK;
}

static recsys_status run_search(search *job, rs_csr *out)
{
    const int32_t n_items = job->problem->ratings->n_columns;
    RS_TRY(choose_values(job));
    RS_TRY(rs_csr_transpose(&job->by_user, job->run->threads, &job->by_item));
    RS_TRY(RS_ALLOC(job->item_terms, n_items));
    for (int32_t item = 0; item < n_items; item++)
        job->item_terms[item] = item_term(&job->problem->similarity, rs_gram_diagonal(&job->by_item, item));

    const int64_t n_tasks = rs_blocks(n_items, TARGETS_PER_TASK);
    job->n_workers = rs_workers(job->run->threads, n_tasks);
    RS_TRY(RS_CALLOC(job->columns, job->n_workers));
    for (int32_t worker = 0; worker < job->n_workers; worker++)
        RS_TRY(rs_gram_column_alloc(n_items, &job->columns[worker]));
    RS_TRY(rs_collector_new(n_items, job->n_workers, &job->collector));

    RS_TRY(rs_parallel_for(job->n_workers, n_tasks, search_targets, job));
    RS_TRY(rs_run_report(job->run, n_items, n_items, NAN, &(bool){false}));
    return rs_collector_finish(job->collector, out);
}

recsys_status rs_find_neighbours(const rs_neighbour_problem *problem, const rs_run *run, rs_csr *out)
{
    search job = {.problem = problem, .run = run};
    const recsys_status status = run_search(&job, out);
    for (int32_t worker = 0; job.columns && worker < job.n_workers; worker++)
        rs_gram_column_free(&job.columns[worker]);
    rs_free(job.columns);
    rs_free(job.item_terms);
    rs_free(job.own_values);
    rs_csr_free(&job.by_item);
    rs_collector_free(job.collector);
    return status;
}
