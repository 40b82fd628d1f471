/* A sweep goes in slices. Between them it can be interrupted, and the first sweep takes in more of the targets: after a
 * share t of it, R s should be about t times what it will be at the end, so it is held against about t r_target.
 * Otherwise the first items would take the weight of all. */
#include "elasticnet/sweep.h"

#include "elasticnet/residuals.h"

#include <math.h>

enum { ENTRIES_PER_SLICE = 1 << 22, FIRST_SLICES = 16, FEWEST_ROWS_PER_SLICE = 8, VISITS_PER_ENTRY = 2 };

/* The share that the first sweep starts with. Signed weights can swing both ways, so they start with more of the
 * targets, and take short steps. */
#define FIRST_SHARE 0.01
#define SIGNED_FIRST_SHARE 0.5
#define SIGNED_FIRST_STEP 0.5F

static double share_of_targets(const rs_panel *panel, double t)
{
    const double first = rs_panel_is_nonnegative(panel) ? FIRST_SHARE : SIGNED_FIRST_SHARE;
    return panel->is_cold ? first + (1 - first) * t : 1;
}

static int64_t count_slices(const rs_panel *panel, int32_t n_rows)
{
    const int64_t n_first = panel->is_cold ? rs_min(FIRST_SLICES, n_rows / FEWEST_ROWS_PER_SLICE) : 0;
    return rs_max(n_first, panel->n_entries / ENTRIES_PER_SLICE + 1);
}

/* A step also makes up for the last rounding, which was about as large as this one. */
static rs_sweep sum_up(const rs_panel *panel, const rs_sweep_sums *sums, float relaxation, bool is_interrupted)
{
    rs_sweep sweep = {.n_moved = sums->n_moved, .is_interrupted = is_interrupted};
    for (int32_t lane = 0; lane < RS_PANEL_LANES; lane++) {
        const float steps = sums->steps.lane[lane] / (relaxation * relaxation);
        sweep.seen.lane[lane] = fmaxf(steps - sums->rounding.lane[lane], 0) * panel->state.inverse_scale.lane[lane];
        sweep.rounding.lane[lane] = sums->rounding.lane[lane] * panel->state.inverse_scale.lane[lane];
    }
    sweep.blur = sqrt(rs_lanes_total(&sums->rounding) / fmax(rs_lanes_total(&sums->sizes), DBL_MIN));
    return sweep;
}

/* The early slices are the shortest, since the share then grows fastest. */
static rs_sweep run_in_slices(rs_panel *panel, rs_sweep_plan whole, const rs_descent_rules *rules)
{
    const int64_t n_slices = count_slices(panel, whole.count);
    rs_sweep_sums sums = {0};
    bool is_interrupted = false;
    for (int64_t slice = 1, first = 0; slice <= n_slices && !is_interrupted; slice++) {
        const int64_t end = whole.count * slice / n_slices * slice / n_slices;
        const double t = (double)(first + end + 1) / 2 / (whole.count + 1.0);
        rs_sweep_plan plan = whole;
        plan.order += first;
        plan.count = (int32_t)(end - first);
        plan.share = rs_residuals_raise_share(panel, share_of_targets(panel, t));
        panel->kernels->sweep(&panel->state, &plan, &sums);
        is_interrupted = rs_is_interrupted(rules->watch, rules->worker, VISITS_PER_ENTRY * panel->n_entries / n_slices);
        first = end;
    }
    rs_residuals_raise_share(panel, 1);
    panel->is_cold = false;
    return sum_up(panel, &sums, whole.relaxation, is_interrupted);
}

rs_sweep rs_sweep_panel(rs_panel *panel, int32_t count, float relaxation, rs_descent_rules *rules)
{
    if (panel->is_cold && !rs_panel_is_nonnegative(panel))
        relaxation = SIGNED_FIRST_STEP;
    rs_shuffle(&rules->random, panel->order, count);
    return run_in_slices(panel, (rs_sweep_plan){panel->order, count, relaxation}, rules);
}

rs_sweep rs_check_panel(rs_panel *panel, int32_t count, const rs_descent_rules *rules)
{
    return run_in_slices(panel, (rs_sweep_plan){panel->order, count, 1, .is_dry_run = true}, rules);
}
