/* Item-kNN, whose weights are the items' similarities. */
#include "slim/defaults.h"

#include <math.h>

/* Chosen on validation parts of the sets of `tests/bench/run defaults`. */
static const rs_weighting thin = {.user_exponent = 0.4, .target_exponent = -0.3};
static const rs_default_weighting weighting = {{.user_exponent = 0.7}, &thin};
#define SHRINKAGE 10
#define ASYMMETRY 0.7
enum { TOP_K = 300, TEXTBOOK_TOP_K = 100 };

static recsys_status settle(rs_slim_settings *settings, const recsys_options *options, const rs_csr *ratings)
{
    (void)ratings;
    if (!settings->is_textbook) {
        rs_similarity *similarity = &settings->similarity;
        const bool counts = similarity->kind == RS_JACCARD || similarity->kind == RS_TVERSKY;
        if (isnan(similarity->shrinkage))
            similarity->shrinkage = SHRINKAGE * (counts ? 1 : rs_slim_value_scale(settings));
        if (isnan(similarity->asymmetry))
            similarity->asymmetry = ASYMMETRY;
    }
    if (settings->top_k == RS_AUTO)
        settings->top_k = settings->is_textbook ? TEXTBOOK_TOP_K : TOP_K;
    return rs_slim_settle_similarity(settings, options);
}

static recsys_status solve(const rs_csr *ratings, const rs_slim_settings *settings, const rs_slim_request *request,
                           rs_csr *weights, rs_elasticnet_report *report)
{
    (void)report;
    const rs_neighbour_problem problem = {{ratings, NULL, settings->weighted.user_weights},
                                          settings->similarity,
                                          settings->nonnegative,
                                          settings->top_k,
                                          request->is_target};
    return rs_find_neighbours(&problem, &settings->run, weights);
}

static const rs_tuning_range ranges[] = {
    RS_RESCALING_RANGES,      RS_WEIGHTING_RANGES,          {"top_k", 5, 2000, 2},       {"shrinkage", 1, 10000, 8},
    {"asymmetry", 0, 1, 0.2}, {"tversky_alpha", 0, 2, 0.4}, {"tversky_beta", 0, 2, 0.4}, {NULL},
};

static const rs_slim_algorithm knn = {{"knn", "knn", &rs_slim_kind, recsys_slim_fit_options,
                                       "textbook|nonnegative|top_k|memory_limit|" RS_SIMILARITY_OPTION_NAMES
                                       "|" RS_KNN_WEIGHTING_NAMES "|" RS_FEATURE_OPTION_NAMES,
                                       rs_slim_fit, .keeps_nearest = true, .ranges = ranges,
                                       .add_items = rs_slim_add_items},
                                      settle,
                                      solve,
                                      .has_shards = true,
                                      .weighting = &weighting,
                                      .textbook_options = "top_k|" RS_SIMILARITY_OPTION_NAMES};
const rs_algorithm *const rs_item_knn = &knn.base;
