/* Limited-memory BFGS, through liblbfgs. */
#include "minimise/minimise.h"

#include <inttypes.h>
#include <lbfgs.h>
#include <limits.h>
#include <math.h>
#include <string.h>

/* A liblbfgs built for SSE wants the variables in whole groups, and the spare ones at 0. */
enum { VARIABLE_GROUP = 16, N_CORRECTIONS = 4 };

typedef struct {
    const rs_minimisation *problem;
    recsys_status status;
    double first_value; /* NaN until it is known */
} session;

static lbfgsfloatval_t evaluate(void *instance, const lbfgsfloatval_t *x, lbfgsfloatval_t *gradient, int n,
                                lbfgsfloatval_t step)
{
    (void)step;
    session *s = instance;
    double value = INFINITY;
    if (s->status == RECSYS_OK)
        s->status = s->problem->evaluate(s->problem->context, x, &value, gradient);
    if (s->status == RECSYS_OK && isnan(s->first_value)) {
        s->first_value = value;
        s->status = rs_check_objective(value);
    }
    /* There is no way to fail from here, but a line search ends at once on a flat point that is infinitely low. */
    const int64_t n_known = s->status == RECSYS_OK ? s->problem->n : 0;
    memset(gradient + n_known, 0, (size_t)(n - n_known) * sizeof *gradient);
    if (s->status != RECSYS_OK)
        return -INFINITY;
    return isfinite(value) ? value : INFINITY;
}

static int take_note(void *instance, const lbfgsfloatval_t *x, const lbfgsfloatval_t *gradient, lbfgsfloatval_t value,
                     lbfgsfloatval_t x_norm, lbfgsfloatval_t gradient_norm, lbfgsfloatval_t step, int n, int iteration,
                     int n_evaluations)
{
    (void)x, (void)gradient, (void)x_norm, (void)gradient_norm, (void)step, (void)n, (void)iteration;
    (void)n_evaluations;
    session *s = instance;
    if (s->status == RECSYS_OK)
        s->status = rs_convergence_next(s->problem->convergence, value);
    return s->status != RECSYS_OK || s->problem->convergence->is_over;
}

static recsys_status minimise(const rs_minimisation *problem, int n, double *x)
{
    lbfgs_parameter_t parameters;
    lbfgs_parameter_init(&parameters);
    parameters.m = N_CORRECTIONS;
    parameters.epsilon = 0;
    parameters.linesearch = LBFGS_LINESEARCH_BACKTRACKING_WOLFE; /* the default cannot step back from an infinity */

    /* A failed line search leaves x at the last point accepted. Start afresh there, unless that just failed too. */
    while (!problem->convergence->is_over) {
        const int32_t n_before = problem->convergence->report.n_iterations;
        session s = {problem, RECSYS_OK, NAN};
        if (lbfgs(n, x, NULL, evaluate, take_note, &s, &parameters) == LBFGSERR_OUTOFMEMORY)
            return rs_fail(RECSYS_ERROR_MEMORY, "not enough memory for L-BFGS on %d parameters", n);
        RS_TRY(s.status);
        if (problem->convergence->report.n_iterations == n_before)
            rs_convergence_settle(problem->convergence, s.first_value);
    }
    return RECSYS_OK;
}

recsys_status rs_lbfgs(const rs_minimisation *problem, double *x)
{
    const int64_t n = rs_round_up(problem->n, VARIABLE_GROUP);
    if (n > INT_MAX)
        return rs_fail(RECSYS_ERROR_LIMIT, "solver=lbfgs takes at most %d parameters, and this fit has %" PRId64,
                       INT_MAX, n);
    double *padded = NULL;
    RS_TRY(RS_CALLOC(padded, n));
    memcpy(padded, x, (size_t)problem->n * sizeof *x);
    const recsys_status status = minimise(problem, (int)n, padded);
    memcpy(x, padded, (size_t)problem->n * sizeof *x);
    rs_free(padded);
    return status;
}
