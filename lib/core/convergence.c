#include "core/convergence.h"

#include <math.h>

recsys_status rs_check_objective(double objective)
{
    if (!isfinite(objective))
        return rs_fail(RECSYS_ERROR_NUMERIC, "the objective overflows single precision: scale the values down, or "
                                             "choose a smaller alpha or a more moderate l2");
    return RECSYS_OK;
}

recsys_status rs_convergence_next(rs_convergence *convergence, double objective)
{
    RS_TRY(rs_check_objective(objective));
    rs_fit_report *report = &convergence->report;
    const bool is_slow = report->n_iterations > 0 && convergence->tolerance > 0 &&
                         report->objective - objective <= convergence->tolerance * fabs(report->objective);
    convergence->n_slow = is_slow ? convergence->n_slow + 1 : 0;
    *report = (rs_fit_report){objective, report->n_iterations + 1, convergence->n_slow >= convergence->patience};
    RS_TRY(rs_watch_report(&convergence->watch, report->n_iterations, objective));
    convergence->is_over |=
        convergence->watch.is_stopped || report->converged || report->n_iterations >= convergence->max_iterations;
    return RECSYS_OK;
}

void rs_convergence_settle(rs_convergence *convergence, double objective)
{
    convergence->report.objective = objective;
    convergence->report.converged = convergence->is_over = true;
}
