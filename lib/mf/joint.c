/* Factors by gradient methods, which move all the rows at once. */
#include "mf/settings.h"

#include "als/joint.h"

static recsys_status solve(const rs_mf_settings *settings, rs_factorisation *fit)
{
    rs_joint joint;
    recsys_status status = rs_joint_start(fit, &joint);
    const rs_minimisation problem = {joint.n_variables, rs_joint_evaluate, &joint, fit->convergence};
    if (status == RECSYS_OK)
        status = settings->algorithm->minimise(&problem, joint.variables);
    if (status == RECSYS_OK)
        status = rs_joint_set(&joint, joint.variables);
    rs_joint_free(&joint);
    return status;
}

/* They zigzag, so one slow iteration says little. */
#define JOINT(solver)                                                                                                  \
    {"mf",      solver,       &rs_mf_kind,  recsys_mf_fit_options,    RS_MF_OPTION_NAMES,                              \
     rs_mf_fit, rs_mf_update, rs_mf_ranges, .early_stopping_unit = 10},                                                \
        .solve = solve, .max_iterations = 2000, .tolerance = 1e-5, .patience = 5

static const rs_mf_algorithm gd = {JOINT("gd"), .minimise = rs_gradient_descent, .doubles = 5};
static const rs_mf_algorithm cg = {JOINT("nonlinear_cg"), .minimise = rs_nonlinear_cg, .doubles = 5};
static const rs_mf_algorithm lbfgs = {JOINT("lbfgs"), .minimise = rs_lbfgs, .doubles = 15}; /* 8 for its corrections */
const rs_algorithm *const rs_mf_gd = &gd.base, *const rs_mf_nonlinear_cg = &cg.base, *const rs_mf_lbfgs = &lbfgs.base;
