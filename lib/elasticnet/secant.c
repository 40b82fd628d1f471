#include "elasticnet/secant.h"

#include <math.h>
#include <string.h>

/* The last change has the errors of two solutions in it, so it is not followed all the way. */
#define DAMPING 0.9F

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

void rs_follow_secant(rs_panel *panel, const rs_penalty *penalties, int32_t point, float *earlier)
{
    /* On the Gram matrix sweeps are cheap, and the correlations that a move would spoil are not. */
    const float share = point >= 2 && panel->has_residuals ? DAMPING * step_share(penalties + point - 2) : 0;
    if (share > 0)
        panel->kernels->extrapolate(&panel->state, panel->n_rows, share, earlier);
    else
        memcpy(earlier, panel->state.weights, (size_t)panel->n_rows * (size_t)panel->width * sizeof *earlier);
}
