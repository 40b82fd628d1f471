#include "elasticnet/sweeps/pass.h"

#include "elasticnet/sweeps/residuals.h"
#include "elasticnet/sweeps/tuning.h"

#include <math.h>

enum { ENTRIES_PER_SLICE = 1 << 22, VISITS_PER_ENTRY = 2 };

rs_pass rs_pass_start(rs_panel *panel, const rs_solver_rules *rules, rs_sweep_plan whole, int32_t fewest_slices)
{
    const int64_t n_wanted = panel->is_cold ? rs_min(FIRST_SLICES, whole.count / FEWEST_ROWS_PER_SLICE) : fewest_slices;
    const int64_t n_slices = rs_max(n_wanted, panel->n_entries / ENTRIES_PER_SLICE + 1);
    return (rs_pass){.panel = panel, .rules = rules, .whole = whole, .n_slices = n_slices};
}

/* After a share t of the first sweep, R s should be about t times what it will be at the end, so it is held against
 * about t r_target. Otherwise the first items would take the weight of all. */
static double share_of_targets(const rs_panel *panel, double t)
{
    const double first = rs_panel_is_nonnegative(panel) ? FIRST_SHARE : SIGNED_FIRST_SHARE;
    return panel->is_cold ? first + (1 - first) * t : 1;
}

static float share_of_step(const rs_panel *panel, double t)
{
    const bool is_short = panel->is_cold && rs_panel_is_nonnegative(panel) && t < WHOLE_STEPS_FROM;
    return is_short ? (float)(FIRST_STEP + (1 - FIRST_STEP) * t / WHOLE_STEPS_FROM) : 1;
}

/* The early slices of the first sweep are the shortest, since the share then grows fastest. */
static int32_t end_of_slice(const rs_pass *pass, int64_t slice)
{
    const int64_t even = pass->whole.count * slice / pass->n_slices;
    return (int32_t)(pass->panel->is_cold ? even * slice / pass->n_slices : even);
}

bool rs_pass_go_on(rs_pass *pass)
{
    rs_panel *panel = pass->panel;
    const int32_t first = pass->n_rows_done, end = end_of_slice(pass, ++pass->n_slices_done);
    const double t = ((double)first + end + 1) / 2 / (pass->whole.count + 1.0);
    rs_sweep_plan plan = pass->whole;
    plan.order += first;
    plan.count = end - first;
    plan.share = rs_residuals_raise_share(panel, share_of_targets(panel, t));
    plan.relaxation *= share_of_step(panel, t);
    panel->loops->sweep(&panel->state, &plan, &pass->sums);
    pass->n_rows_done = end;

    const int64_t work = VISITS_PER_ENTRY * panel->n_entries / pass->n_slices;
    pass->is_interrupted = rs_is_interrupted(pass->rules->watch, pass->rules->worker, work);
    if (pass->n_slices_done < pass->n_slices && !pass->is_interrupted)
        return true;
    rs_residuals_raise_share(panel, 1);
    panel->is_cold = false;
    return false;
}

/* A step also makes up for the last rounding, which was about as large as this one. */
rs_pass_result rs_pass_sum_up(const rs_pass *pass)
{
    const rs_sweep_sums *sums = &pass->sums;
    const float relaxation = pass->whole.relaxation, to_whole = (float)(1 / rs_pass_progress(pass));
    rs_pass_result result = {
        .steps = rs_lanes_total(&sums->steps), .n_moved = sums->n_moved, .is_interrupted = pass->is_interrupted};
    for (int32_t lane = 0; lane < RS_PANEL_LANES; lane++) {
        const float factor = to_whole * pass->panel->state.inverse_scale.lane[lane];
        const float mended = sums->steps.lane[lane] / (relaxation * relaxation) - sums->rounding.lane[lane];
        result.seen.lane[lane] = (mended > 0 ? mended : 0) * factor;
        result.rounding.lane[lane] = sums->rounding.lane[lane] * factor;
    }
    result.relative_rounding = sqrt(rs_lanes_total(&sums->rounding) / fmax(rs_lanes_total(&sums->sizes), DBL_MIN));
    return result;
}

rs_pass_result rs_pass_over(rs_panel *panel, const rs_solver_rules *rules, rs_sweep_plan whole)
{
    rs_pass pass = rs_pass_start(panel, rules, whole, 1);
    while (rs_pass_go_on(&pass)) {
    }
    return rs_pass_sum_up(&pass);
}
