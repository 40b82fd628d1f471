/* Solves a panel by sweeps over its residuals. A step costs the item's ratings, and serves every lane. */
#ifndef RS_ELASTICNET_SWEEPS_SWEEPS_H
#define RS_ELASTICNET_SWEEPS_SWEEPS_H

#include "elasticnet/panel.h"

recsys_status rs_solve_by_sweeps(rs_panel *panel, const rs_solver_rules *rules, rs_panel_report *report);

/* A better start for each point of a path after the first. It carries the weights on in the direction that they last
 * moved, as far as the penalties go on in theirs. `earlier` has room for every row, and keeps the weights from one call
 * to the next. */
void rs_follow_secant(rs_panel *panel, const rs_penalty *penalties, int32_t point, float *earlier);

#endif
