/* A model of ratings by Gibbs sampling. */
#include "mf/settings.h"

#include "als/gibbs.h"
#include "mf/defaults.h"

static recsys_status settle(const recsys_options *options, const rs_rating_summary *ratings, rs_mf_settings *settings)
{
    (void)options;
    if (settings->loss.is_implicit)
        return rs_fail(RECSYS_ERROR_OPTION, "option solver=gibbs fits ratings: it does not apply to feedback=implicit");
    if (settings->factors == RS_AUTO)
        settings->factors =
            (int32_t)rs_min(rs_mf_default_factors(ratings, &settings->loss), rs_mf_most_sampled_factors(ratings));
    return RECSYS_OK;
}

static recsys_status solve(const rs_mf_settings *settings, rs_factorisation *fit)
{
    (void)settings;
    return rs_gibbs_fit(fit);
}

/* It learns its penalties, which leaves a search nothing but the size. */
static const rs_tuning_range ranges[] = {{"factors", 4, 64, 2}, {NULL}};

static const rs_mf_algorithm gibbs = {{"mf", "gibbs", &rs_mf_kind, recsys_mf_fit_options,
                                       "textbook|feedback|factors|max_iterations|memory_limit|catalogue", rs_mf_fit,
                                       rs_mf_update, ranges, .add_items = rs_mf_add_items},
                                      settle,
                                      solve,
                                      .max_iterations = 100,
                                      .patience = 1,
                                      .bytes = rs_gibbs_bytes,
                                      .fits_only_ratings = true};
const rs_algorithm *const rs_mf_gibbs = &gibbs.base;
