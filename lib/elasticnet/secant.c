#include "elasticnet/secant.h"

#include <math.h>

static double log_ratio(double to, double from)
{
    return to > 0 && from > 0 ? log(to) - log(from) : 0;
}

/* The next step of the penalties' logarithms, projected on the last one, as a multiple of it from 0 to 1. */
static float step_share(const rs_penalty three[3])
{
    const rs_penalty last = {log_ratio(three[1].l1, three[0].l1), log_ratio(three[1].l2, three[0].l2)};
    const rs_penalty next = {log_ratio(three[2].l1, three[1].l1), log_ratio(three[2].l2, three[1].l2)};
    const double along = last.l1 * next.l1 + last.l2 * next.l2;
    return along > 0 ? (float)fmin(along / (last.l1 * last.l1 + last.l2 * last.l2), 1) : 0;
}

/* A weight that would cross 0 is left for the next sweep, so the row's `used` lanes stay as they are. */
static void move_row(const rs_panel *panel, int32_t row, float share, rs_lanes *earlier)
{
    const rs_lanes now = panel->state.weights[row];
    rs_lanes step;
    rs_lanes next;
    for (int32_t lane = 0; lane < RS_PANEL_LANES; lane++) {
        const float change = share * (now.lane[lane] - earlier->lane[lane]);
        step.lane[lane] = change * (float)((now.lane[lane] + change) * now.lane[lane] > 0);
        next.lane[lane] = now.lane[lane] + step.lane[lane];
    }
    *earlier = now;
    panel->state.weights[row] = next;
    panel->kernels->subtract(&panel->state, row, &step);
}

void rs_follow_secant(rs_panel *panel, const rs_penalty *penalties, int32_t point, rs_lanes *earlier)
{
    /* On the Gram matrix sweeps are cheap, and the correlations that a move would spoil are not. */
    const float share = point >= 2 && panel->has_residuals ? step_share(penalties + point - 2) : 0;
    for (int32_t row = 0; row < panel->n_rows; row++)
        if (share > 0 && panel->state.rows[row].used)
            move_row(panel, row, share, &earlier[row]);
        else
            earlier[row] = panel->state.weights[row];
}
