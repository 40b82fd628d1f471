/* A panel's residuals: making them, and reading off their size. They start in fixed point where they can. */
#ifndef RS_ELASTICNET_SWEEPS_RESIDUALS_H
#define RS_ELASTICNET_SWEEPS_RESIDUALS_H

#include "elasticnet/panel.h"

/* Makes the residuals of a panel that has none; those of a cold panel have no share of the targets yet. Fixed point
 * needs ratings that are ones or counts, and is as fine as the tolerance asks if that can be. */
recsys_status rs_residuals_start(rs_panel *panel, const rs_solver_rules *rules, bool may_be_fixed);

/* Makes them the targets themselves, unrounded. */
recsys_status rs_residuals_hold_targets(rs_panel *panel);

static inline bool rs_residuals_are_fixed(const rs_panel *panel)
{
    return panel->state.one > 0;
}

/* Makes them `share` r_target - R s, for a share that is no less than before. Gives the share as it is rounded. */
float rs_residuals_raise_share(rs_panel *panel, double share);

/* Gives each lane's sum of squared residuals, or returns false if fixed point could not hold them. `wipe` leaves the
 * panel without them. */
bool rs_residuals_sum_squares(rs_panel *panel, bool wipe, double squares[RS_PANEL_LANES]);

#endif
