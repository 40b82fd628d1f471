/* Factors by alternating least squares. */
#include "mf/settings.h"

#include "als/als.h"
#include "mf/defaults.h"

static recsys_status settle(const recsys_options *options, const rs_rating_summary *ratings, rs_mf_settings *settings)
{
    if (settings->row_solver == RS_ROWS_CHOLESKY)
        return rs_options_refuse(options, "cg_steps", "row_solver=cholesky");
    const int32_t steps_needed = rs_mf_default_cg_steps(ratings, &settings->loss);
    const bool is_open = settings->row_solver == RS_ROWS_AUTO && settings->cg_steps == RS_AUTO;
    settings->row_solver = is_open && steps_needed >= RS_CG_STEPS_PER_CHOLESKY ? RS_ROWS_CHOLESKY : RS_ROWS_CG;
    if (settings->row_solver == RS_ROWS_CG && settings->cg_steps == RS_AUTO)
        settings->cg_steps = steps_needed;
    return RECSYS_OK;
}

static recsys_status solve(const rs_mf_settings *settings, rs_factorisation *fit)
{
    return rs_als_fit(fit, rs_mf_cg_steps(settings));
}

static const rs_mf_algorithm als = {{"mf", "als", &rs_mf_kind, recsys_mf_fit_options,
                                     RS_MF_OPTION_NAMES "|row_solver|cg_steps|catalogue|feature_weight", rs_mf_fit,
                                     rs_mf_update, rs_mf_ranges, .early_stopping_unit = 1, .resumes = true,
                                     .add_items = rs_mf_add_items},
                                    settle,
                                    solve,
                                    .max_iterations = 100,
                                    .tolerance = 1e-4,
                                    .patience = 1,
                                    .has_workers = true};
const rs_algorithm *const rs_mf_als = &als.base;
