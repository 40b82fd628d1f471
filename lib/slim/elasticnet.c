/* SLIM, by coordinate descent or by stochastic gradients. */
#include "slim/centring.h"
#include "slim/defaults.h"
#include "slim/settings.h"

#include "elasticnet/observed/observed.h"
#include "fslim/fslim.h"

#include <math.h>

/* Chosen on validation parts of the sets of `tests/bench/run defaults`. Stronger weighting gains on some data, and
 * loses more on other data. */
static const rs_weighting thin = {.user_exponent = 0.35, .l2_exponent = 0.35, .target_exponent = -0.15};
static const rs_weighting dense = {.user_exponent = 0.35, .l2_exponent = 0.35, .target_exponent = 0.05};
static const rs_default_weighting weighting = {
    {.user_exponent = 0.35, .l2_exponent = 0.35, .source_exponent = -0.05, .target_exponent = 0.1}, &thin, &dense};
enum { TOP_K = 2000 };
#define NEIGHBOUR_GROWTH 0.5

static recsys_status settle_neighbours(rs_slim_settings *settings, const recsys_options *options, const rs_csr *ratings)
{
    if (settings->neighbours <= 0) {
        settings->unused = "neighbour_growth|" RS_SIMILARITY_OPTION_NAMES;
        RS_TRY(rs_options_refuse(options, settings->unused, "a fit with neither neighbours nor solver=knn"));
    }
    if (isnan(settings->neighbour_growth))
        settings->neighbour_growth = settings->neighbours == RS_AUTO ? NEIGHBOUR_GROWTH : 0;
    if (settings->neighbours == RS_AUTO) {
        settings->neighbours = 0;
        if (!settings->is_textbook)
            RS_TRY(rs_fslim_default_neighbours(ratings, NEIGHBOUR_GROWTH, &settings->neighbours));
    }
    return settings->neighbours > 0 ? rs_slim_settle_similarity(settings, options) : RECSYS_OK;
}

static recsys_status settle_cd(rs_slim_settings *settings, const recsys_options *options, const rs_csr *ratings)
{
    RS_TRY(settle_neighbours(settings, options, ratings));
    const double tolerance = rs_elasticnet_default_tolerance(ratings);
    if (settings->loss == RS_LOSS_OBSERVED) {
        if (settings->min_rating == settings->max_rating)
            return rs_fail(RECSYS_ERROR_DATA, "every rating is %g, so loss=observed would fit a constant: use loss=all",
                           settings->min_rating);
        if (settings->centre == RS_CENTRE_AUTO)
            settings->centre = rs_is_textbook(options) ? RS_AUTO : RS_CENTRE_TRUE;
        if (settings->centre == RS_CENTRE_TRUE)
            RS_TRY(rs_centre_ratings(&settings->weighted, &settings->run, &settings->item_means));
        const rs_penalty heavy = rs_slim_default_observed_penalty(settings->weighted.ratings, settings->item_means);
        rs_slim_default_to(settings, heavy, 0, fmin(tolerance, 2e-4), 5000);
        return RECSYS_OK;
    }
    RS_TRY(rs_options_refuse(options, "centre", "loss=all"));
    settings->centre = RS_AUTO;
    rs_penalty penalty = {0};
    if (isnan(settings->l1) || isnan(settings->l2))
        RS_TRY(rs_slim_default_penalty(settings, settings->is_textbook, &penalty));
    if (settings->is_textbook)
        rs_slim_default_to(settings, penalty, 0, tolerance, RS_ELASTICNET_MAX_ITERATIONS);
    else /* only its lists matter, and not that its weights match another solver's */
        rs_slim_default_to(settings, penalty, TOP_K, fmin(2 * tolerance, RS_ELASTICNET_USUAL_TOLERANCE),
                           RS_ELASTICNET_MAX_ITERATIONS);
    settings->deals_shards = true;
    return RECSYS_OK;
}

static recsys_status settle_sgd(rs_slim_settings *settings, const recsys_options *options, const rs_csr *ratings)
{
    RS_TRY(rs_slim_imply(settings, options, "loss", "observed", settings->loss == RS_LOSS_OBSERVED));
    settings->loss = RS_LOSS_OBSERVED;
    return settle_cd(settings, options, ratings);
}

static recsys_status descend(const rs_csr *ratings, const rs_slim_settings *settings, const rs_slim_request *request,
                             bool is_stochastic, rs_csr *weights, rs_elasticnet_report *reports)
{
    rs_run run = settings->run;
    rs_elasticnet_problem problem = {.ratings = ratings,
                                     .nonnegative = settings->nonnegative,
                                     .top_k = settings->top_k,
                                     .tolerance = settings->tolerance,
                                     .max_iterations = settings->max_iterations,
                                     .start = request->start,
                                     .is_target = request->is_target,
                                     .shard = request->shard,
                                     .objectives = request->objectives,
                                     .user_weights = settings->weighted.user_weights,
                                     .l2_scales = settings->weighted.l2_scales,
                                     .source_scales = settings->weighted.source_scales};
    const rs_neighbours neighbours = {settings->similarity, settings->neighbours, settings->neighbour_growth};
    bool uses_blocks = false;
    if (settings->neighbours > 0 && settings->loss == RS_LOSS_ALL)
        RS_TRY(rs_fslim_is_better(&problem, neighbours, &uses_blocks));
    if (uses_blocks)
        return rs_fslim_path(&problem, neighbours, request->n_points, request->penalties, &run, weights, reports);

    rs_csr allowed = {0};
    if (settings->neighbours > 0) {
        const rs_neighbour_problem search = {{ratings, NULL, problem.user_weights},
                                             settings->similarity,
                                             settings->nonnegative,
                                             settings->neighbours,
                                             request->is_target,
                                             settings->neighbour_growth};
        RS_TRY(rs_list_neighbours(&search, &run, &allowed));
        problem.allowed = &allowed;
    }
    const rs_observed_method method = {is_stochastic, settings->learning_rate};
    const recsys_status status =
        settings->loss == RS_LOSS_OBSERVED
            ? rs_observed_path(&problem, method, request->n_points, request->penalties, &run, weights, reports)
            : rs_elasticnet_path(&problem, request->n_points, request->penalties, &run, weights, reports);
    rs_csr_free(&allowed);
    return status;
}

static recsys_status solve_cd(const rs_csr *ratings, const rs_slim_settings *settings, const rs_slim_request *request,
                              rs_csr *weights, rs_elasticnet_report *reports)
{
    return descend(ratings, settings, request, false, weights, reports);
}

static recsys_status solve_sgd(const rs_csr *ratings, const rs_slim_settings *settings, const rs_slim_request *request,
                               rs_csr *weights, rs_elasticnet_report *reports)
{
    return descend(ratings, settings, request, true, weights, reports);
}

#define ACCEPTED                                                                                                       \
    "loss|centre|textbook|l1|l2|nonnegative|top_k|tolerance|max_iterations|memory_limit|warm_start|"                   \
    "neighbours|neighbour_growth|" RS_SIMILARITY_OPTION_NAMES

static const rs_tuning_range ranges[] = {
    RS_RESCALING_RANGES,
    {"l2", 0.001, 1000, 2, .is_relative = true},
    RS_WEIGHTING_RANGES,
    {"l1", 0.01, 100, 4, .is_relative = true},
    {"feature_weight", 0.03, 30, 2},
    {"tversky_alpha", 0, 2, 0.4},
    {"tversky_beta", 0, 2, 0.4},
    {NULL},
};

static const rs_slim_algorithm cd = {{"slim", "cd", &rs_slim_kind, recsys_slim_fit_options,
                                      ACCEPTED "|" RS_WEIGHTING_NAMES "|" RS_FEATURE_OPTION_NAMES, rs_slim_fit,
                                      rs_slim_update, ranges, .is_convex = true, .add_items = rs_slim_add_items},
                                     settle_cd,
                                     solve_cd,
                                     .weighting = &weighting,
                                     .has_paths = true,
                                     .has_shards = true};
static const rs_slim_algorithm sgd = {{"slim", "sgd", &rs_slim_kind, recsys_slim_fit_options, "learning_rate|" ACCEPTED,
                                       rs_slim_fit, rs_slim_update, ranges},
                                      settle_sgd,
                                      solve_sgd,
                                      .fits_only_ratings = true,
                                      .has_paths = true,
                                      .has_shards = true};
const rs_algorithm *const rs_slim_cd = &cd.base, *const rs_slim_sgd = &sgd.base;
