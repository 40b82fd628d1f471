/* Item-kNN, whose weights are the items' similarities. */
#include "slim/settings.h"

static recsys_status settle(rs_slim_settings *settings, const recsys_options *options, const rs_csr *ratings)
{
    (void)ratings;
    if (settings->top_k == RS_AUTO)
        settings->top_k = 100;
    return rs_slim_settle_similarity(settings, options);
}

static recsys_status solve(const rs_csr *ratings, const rs_slim_settings *settings, const rs_slim_request *request,
                           rs_csr *weights, rs_elasticnet_report *report)
{
    (void)report;
    const rs_neighbour_problem problem = {ratings,         settings->similarity, settings->nonnegative,
                                          settings->top_k, request->is_target,   &settings->run.memory_limit};
    return rs_find_neighbours(&problem, &settings->run, weights);
}

static const rs_tuning_range ranges[] = {
    {"top_k", 5, 2000, 2},        {"shrinkage", 1, 10000, 8},  {"asymmetry", 0, 1, 0.2},
    {"tversky_alpha", 0, 2, 0.4}, {"tversky_beta", 0, 2, 0.4}, {NULL},
};

static const rs_slim_algorithm knn = {{"knn", "knn", &rs_slim_kind, recsys_slim_fit_options,
                                       "nonnegative|top_k|memory_limit|" RS_SIMILARITY_OPTION_NAMES, rs_slim_fit,
                                       .ranges = ranges},
                                      settle,
                                      solve,
                                      .has_shards = true};
const rs_algorithm *const rs_item_knn = &knn.base;
