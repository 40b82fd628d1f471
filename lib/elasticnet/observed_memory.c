/* A thread keeps its arrays from one target to the next, so it needs room for the largest. */
#include "elasticnet/observed_memory.h"

#include "core/budget.h"
#include "elasticnet/sgd.h"
#include "sparse/collector.h"
#include "sparse/gram.h"

typedef struct {
    int64_t *counts, *reach; /* of each item: its ratings, and those of its users */
    int32_t n_popular[32];   /* [b]: the items whose count has at least b bits */
} census;

static int bit_length(int64_t count)
{
    return count > 0 ? 64 - __builtin_clzll((uint64_t)count) : 0;
}

static recsys_status take_census(const rs_csr *ratings, census *items)
{
    RS_TRY(RS_CALLOC(items->counts, ratings->n_columns));
    RS_TRY(RS_CALLOC(items->reach, ratings->n_columns));
    for (int64_t k = 0; k < rs_csr_n_entries(ratings); k++)
        items->counts[ratings->columns[k]]++;
    rs_gram_add_reach(ratings, items->reach);
    for (int32_t item = 0; item < ratings->n_columns; item++)
        for (int bits = bit_length(items->counts[item]); bits >= 0; bits--)
            items->n_popular[bits]++;
    return RECSYS_OK;
}

static double thread_bytes(const rs_elasticnet_problem *problem, rs_observed_method method, const census *items)
{
    const int32_t n_items = problem->ratings->n_columns;
    double most_entries = 0, for_sgd = 0;
    for (int32_t target = 0; target < n_items; target++) {
        if (problem->is_target && !problem->is_target[target])
            continue;
        const double n_samples = (double)items->counts[target];
        const double n_features = problem->allowed ? rs_csr_row_length(problem->allowed, target) : n_items;
        const double n_ratings = fmin((double)items->reach[target], n_samples * n_features);
        /* Only a popular item can be a dense feature, and that has at most RS_DENSE_RATIO entries for each rating. */
        const double n_dense = fmin(n_features, items->n_popular[bit_length(items->counts[target] / RS_DENSE_RATIO)]);
        most_entries = fmax(most_entries, fmin(n_ratings + n_dense * n_samples, RS_DENSE_RATIO * n_ratings));
        for_sgd = fmax(for_sgd, rs_sgd_bytes(n_samples, n_features, n_ratings));
    }
    const double for_column = (double)(sizeof(int32_t) + sizeof(float)) * n_items;
    return rs_regression_bytes(problem->ratings, most_entries) + for_column + (method.is_stochastic ? for_sgd : 0);
}

static double shared_bytes(const rs_elasticnet_problem *problem, int32_t n_points, int32_t threads)
{
    const int32_t n_items = problem->ratings->n_columns;
    const double for_point = (double)sizeof(rs_elasticnet_report) * n_items + rs_collector_bytes(n_items, threads, 0);
    const double for_start = problem->start ? rs_csr_transpose_bytes(rs_csr_size_of(problem->start), threads) : 0;
    return rs_csr_transpose_bytes(rs_csr_size_of(problem->ratings), threads) + for_start + n_points * for_point;
}

recsys_status rs_observed_fit_in_memory(const rs_elasticnet_problem *problem, rs_observed_method method,
                                        int32_t n_points, int32_t *threads)
{
    census items = {0};
    const recsys_status status = take_census(problem->ratings, &items);
    const double each = status == RECSYS_OK ? thread_bytes(problem, method, &items) : 0;
    rs_free(items.counts);
    rs_free(items.reach);
    RS_TRY(status);

    const double limit = (double)*problem->memory_limit;
    while (*threads > 1 && shared_bytes(problem, n_points, *threads) + *threads * each > limit)
        --*threads;
    return rs_require_memory(shared_bytes(problem, n_points, *threads) + *threads * each, limit,
                             "a fit of observed ratings", "raise memory_limit");
}
