/* One pass of coordinate descent over some of a panel's rows, in a fresh random order. */
#ifndef RS_ELASTICNET_SWEEP_H
#define RS_ELASTICNET_SWEEP_H

#include "elasticnet/panel.h"

/* Violations are those of stopping.h, for each lane. */
typedef struct {
    rs_lanes seen;     /* the violations that it met and mended */
    rs_lanes rounding; /* those that it left, by rounding to fixed point */
    double blur;       /* that rounding's size over the weights' */
    int64_t n_moved;   /* weights */
    bool is_interrupted;
} rs_sweep;

/* Sweeps the first `count` rows of panel->order, with steps of `relaxation` times the exact one. The residuals then
 * have the whole of the targets in them. */
rs_sweep rs_sweep_panel(rs_panel *panel, int32_t count, float relaxation, rs_descent_rules *rules);

/* The same rows' violations, exactly, as `seen`. It changes nothing. */
rs_sweep rs_check_panel(rs_panel *panel, int32_t count, const rs_descent_rules *rules);

#endif
