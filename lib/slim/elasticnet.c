/* SLIM, by coordinate descent or by stochastic gradients. */
#include "slim/defaults.h"
#include "slim/settings.h"

#include "elasticnet/observed/observed.h"

#include <math.h>

static recsys_status settle_cd(rs_slim_settings *settings, const recsys_options *options, const rs_csr *ratings)
{
    if (settings->neighbours > 0) {
        RS_TRY(rs_slim_settle_similarity(settings, options));
    } else {
        settings->unused = RS_SIMILARITY_OPTION_NAMES;
        RS_TRY(rs_options_refuse(options, settings->unused, "a fit with neither neighbours nor solver=knn"));
    }
    const double tolerance = rs_elasticnet_default_tolerance(ratings);
    if (settings->loss == RS_LOSS_OBSERVED) {
        if (settings->min_rating == settings->max_rating)
            return rs_fail(RECSYS_ERROR_DATA, "every rating is %g, so loss=observed would fit a constant: use loss=all",
                           settings->min_rating);
        rs_slim_default_to(settings, rs_slim_default_observed_penalty(ratings), 0, fmin(tolerance, 2e-4), 5000);
        return RECSYS_OK;
    }
    rs_penalty penalty = {0};
    if (isnan(settings->l1) || isnan(settings->l2))
        RS_TRY(rs_slim_default_penalty(ratings, &penalty));
    rs_slim_default_to(settings, penalty, 0, tolerance, RS_ELASTICNET_MAX_ITERATIONS);
    settings->deals_shards = true;
    return RECSYS_OK;
}

static recsys_status settle_sgd(rs_slim_settings *settings, const recsys_options *options, const rs_csr *ratings)
{
    RS_TRY(rs_slim_imply(settings, options, "loss", "observed", settings->loss == RS_LOSS_OBSERVED));
    settings->loss = RS_LOSS_OBSERVED;
    return settle_cd(settings, options, ratings);
}

/* Lets the caller cancel a step before the fit, without hearing its count. A stop waits for the fit itself. */
static int32_t report_no_targets(void *context, int64_t done, int64_t total, double objective)
{
    (void)done;
    const rs_run *run = context;
    const int32_t answer = run->progress(run->progress_context, 0, total, objective);
    return answer == RECSYS_STOP ? RECSYS_CONTINUE : answer;
}

/* fSLIM: row j lists the items most similar to target j. */
static recsys_status preselect(const rs_neighbour_problem *problem, const rs_run *caller, rs_csr *allowed)
{
    rs_run run = *caller;
    run.progress = run.progress ? report_no_targets : NULL;
    run.progress_context = (void *)caller;
    rs_csr similar = {0};
    RS_TRY(rs_find_neighbours(problem, &run, &similar));
    rs_free(similar.values);
    similar.values = NULL;
    const recsys_status status = rs_csr_transpose(&similar, run.threads, allowed);
    rs_csr_free(&similar);
    return status;
}

static recsys_status descend(const rs_csr *ratings, const rs_slim_settings *settings, const rs_slim_request *request,
                             bool is_stochastic, rs_csr *weights, rs_elasticnet_report *reports)
{
    const int64_t *memory_limit = settings->run.memory_limit >= 0 ? &settings->run.memory_limit : NULL;
    const rs_neighbour_problem similar = {
        ratings, settings->similarity, settings->nonnegative, settings->neighbours, request->is_target, memory_limit};
    rs_csr allowed = {0};
    if (settings->neighbours > 0)
        RS_TRY(preselect(&similar, &settings->run, &allowed));
    const rs_elasticnet_problem problem = {.ratings = ratings,
                                           .nonnegative = settings->nonnegative,
                                           .top_k = settings->top_k,
                                           .tolerance = settings->tolerance,
                                           .max_iterations = settings->max_iterations,
                                           .start = request->start,
                                           .allowed = settings->neighbours > 0 ? &allowed : NULL,
                                           .is_target = request->is_target,
                                           .shard = request->shard,
                                           .objectives = request->objectives};
    const rs_observed_method method = {is_stochastic, settings->learning_rate};
    const recsys_status status =
        settings->loss == RS_LOSS_OBSERVED
            ? rs_observed_path(&problem, method, request->n_points, request->penalties, &settings->run, weights,
                               reports)
            : rs_elasticnet_path(&problem, request->n_points, request->penalties, &settings->run, weights, reports);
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
    "loss|l1|l2|nonnegative|top_k|tolerance|max_iterations|memory_limit|warm_start|"                                   \
    "neighbours|" RS_SIMILARITY_OPTION_NAMES

static const rs_tuning_range ranges[] = {
    {"l2", 0.001, 1000, 2, .is_relative = true},
    {"l1", 0.01, 100, 4, .is_relative = true},
    {"tversky_alpha", 0, 2, 0.4},
    {"tversky_beta", 0, 2, 0.4},
    {NULL},
};

static const rs_slim_algorithm cd = {{"slim", "cd", &rs_slim_kind, recsys_slim_fit_options, ACCEPTED, rs_slim_fit,
                                      rs_slim_update, ranges, .is_convex = true},
                                     settle_cd,
                                     solve_cd,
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
