/* EASE, exactly or approximately. */
#include "slim/defaults.h"
#include "slim/settings.h"

#include "core/budget.h"
#include "ease/ease.h"

#include <math.h>

/* Chosen on validation parts of the sets of `tests/bench/run defaults`. */
static const rs_weighting thin = {.user_exponent = 0.3, .l2_exponent = 0.3, .target_exponent = -0.15};
static const rs_default_weighting weighting = {{.user_exponent = 0.3, .l2_exponent = 0.3, .target_exponent = 0.05},
                                               &thin};

static recsys_status settle_dense(rs_slim_settings *settings, const recsys_options *options, const rs_csr *ratings)
{
    (void)ratings;
    RS_TRY(rs_slim_imply(settings, options, "loss", "all", settings->loss == RS_LOSS_ALL));
    RS_TRY(rs_slim_imply(settings, options, "l1", "0", !(settings->l1 > 0)));
    RS_TRY(rs_slim_imply(settings, options, "nonnegative", "false", !settings->nonnegative));
    settings->l1 = 0;
    settings->nonnegative = false;
    rs_penalty of_slim = {0};
    if (isnan(settings->l2))
        RS_TRY(rs_slim_default_penalty(settings, true, &of_slim));
    /* With no L1 penalty or sign to hold the weights back, EASE needs more of the L2 penalty than SLIM does. */
    rs_slim_default_to(settings, (rs_penalty){0, 3 * of_slim.l2}, 0, 0.25, 100);
    return RECSYS_OK;
}

static recsys_status settle_sparse(rs_slim_settings *settings, const recsys_options *options, const rs_csr *ratings)
{
    if (settings->top_k == RS_AUTO)
        settings->top_k = rs_ease_sparse_top_k(ratings->n_columns, settings->run.memory_limit);
    return settle_dense(settings, options, ratings);
}

static recsys_status solve(const rs_csr *ratings, const rs_slim_settings *settings, bool is_dense, rs_csr *weights,
                           rs_elasticnet_report *out)
{
    rs_csr by_item = {0};
    rs_run run = settings->run;
    RS_TRY(rs_claim_memory(&run,
                           (rs_memory_need){rs_csr_transpose_bytes(rs_csr_size_of(ratings), run.threads), 0, "EASE"}));
    RS_TRY(rs_watched_transpose(&(rs_watch){&run, ratings->n_columns}, ratings, &by_item));
    const rs_ease_problem problem = {.ratings = {ratings, &by_item, settings->weighted.user_weights},
                                     .l2 = settings->l2,
                                     .top_k = settings->top_k,
                                     .tolerance = settings->tolerance,
                                     .max_iterations = settings->max_iterations,
                                     .l2_scales = settings->weighted.l2_scales,
                                     .source_scales = settings->weighted.source_scales};
    rs_ease_report report = {0};
    const recsys_status status = (is_dense ? rs_ease_fit_dense : rs_ease_fit_sparse)(&problem, &run, weights, &report);
    *out = (rs_elasticnet_report){report.objective, report.steps, report.n_unconverged};
    rs_csr_free(&by_item);
    return status;
}

static recsys_status solve_dense(const rs_csr *ratings, const rs_slim_settings *settings,
                                 const rs_slim_request *request, rs_csr *weights, rs_elasticnet_report *report)
{
    (void)request;
    return solve(ratings, settings, true, weights, report);
}

static recsys_status solve_sparse(const rs_csr *ratings, const rs_slim_settings *settings,
                                  const rs_slim_request *request, rs_csr *weights, rs_elasticnet_report *report)
{
    (void)request;
    return solve(ratings, settings, false, weights, report);
}

#define ACCEPTED "loss|textbook|l1|l2|nonnegative|top_k|memory_limit|" RS_WEIGHTING_NAMES "|" RS_FEATURE_OPTION_NAMES

static const rs_tuning_range ranges[] = {
    RS_RESCALING_RANGES, {"l2", 0.001, 1000, 2, .is_relative = true}, RS_WEIGHTING_RANGES, {NULL}};

static const rs_slim_algorithm dense = {{"ease", "cholesky", &rs_slim_kind, recsys_slim_fit_options, ACCEPTED,
                                         rs_slim_fit, .ranges = ranges, .add_items = rs_slim_add_items},
                                        settle_dense,
                                        solve_dense,
                                        .weighting = &weighting};
static const rs_slim_algorithm sparse = {{"ease", "sparse_cholesky", &rs_slim_kind, recsys_slim_fit_options,
                                          ACCEPTED "|tolerance|max_iterations", rs_slim_fit, .ranges = ranges,
                                          .add_items = rs_slim_add_items},
                                         settle_sparse,
                                         solve_sparse,
                                         .weighting = &weighting};
const rs_algorithm *const rs_ease_dense = &dense.base, *const rs_ease_sparse = &sparse.base;
