#include "core/convergence.h"

#include <math.h>

static const double pulse_seconds = 0.5;

recsys_status rs_check_objective(double objective)
{
    if (!isfinite(objective))
        return rs_fail(RECSYS_ERROR_NUMERIC, "the objective overflows single precision: scale the values down, or "
                                             "choose a smaller alpha or a more moderate l2");
    return RECSYS_OK;
}

recsys_status rs_convergence_step(rs_convergence *convergence, const rs_run *run, double objective)
{
    RS_TRY(rs_check_objective(objective));
    rs_fit_report *report = &convergence->report;
    const bool is_slow = report->n_iterations > 0 && convergence->tolerance > 0 &&
                         report->objective - objective <= convergence->tolerance * fabs(report->objective);
    convergence->next_pulse = run->progress ? rs_clock() + pulse_seconds : 0;
    convergence->n_slow = is_slow ? convergence->n_slow + 1 : 0;
    *report = (rs_fit_report){objective, report->n_iterations + 1, convergence->n_slow >= convergence->patience};
    convergence->is_over |=
        convergence->is_last || report->converged || report->n_iterations >= convergence->max_iterations;
    return rs_run_report(run, report->n_iterations, convergence->max_iterations, objective, &convergence->is_over);
}

void rs_convergence_settle(rs_convergence *convergence, double objective)
{
    convergence->report.objective = objective;
    convergence->report.converged = convergence->is_over = true;
}

recsys_status rs_convergence_pulse(rs_convergence *convergence, const rs_run *run)
{
    const double due = convergence->next_pulse;
    if (!run->progress || rs_clock() < due)
        return RECSYS_OK;
    convergence->next_pulse = rs_clock() + pulse_seconds;
    if (due == 0) /* the first call only starts the clock */
        return RECSYS_OK;
    return rs_run_report(run, convergence->report.n_iterations, convergence->max_iterations, NAN,
                         &convergence->is_last);
}
