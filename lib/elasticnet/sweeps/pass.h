/* One pass of coordinate descent over some of a panel's rows. It goes in slices, between which it can be cut short. */
#ifndef RS_ELASTICNET_SWEEPS_PASS_H
#define RS_ELASTICNET_SWEEPS_PASS_H

#include "elasticnet/panel.h"

typedef struct {
    rs_sweep_sums sums;
    rs_panel *panel;
    const rs_solver_rules *rules;
    rs_sweep_plan whole;
    int64_t n_slices, n_slices_done;
    int32_t n_rows_done;
    bool is_interrupted;
} rs_pass;

/* Violations are those of stopping.h, for each lane. */
typedef struct {
    rs_lanes seen;            /* the violations that it met and mended */
    rs_lanes rounding;        /* those that it left, by rounding to fixed point */
    double relative_rounding; /* that rounding's size over the weights' */
    double steps;             /* the rows' steps, over all lanes */
    int64_t n_moved;          /* weights */
    bool is_interrupted;
} rs_pass_result;

rs_pass rs_pass_start(rs_panel *panel, const rs_solver_rules *rules, rs_sweep_plan whole, int32_t fewest_slices);

/* Takes the next slice, and tells whether there is another to take. */
bool rs_pass_go_on(rs_pass *pass);

/* The share of its rows that it has visited. */
static inline double rs_pass_progress(const rs_pass *pass)
{
    return pass->n_rows_done > 0 ? (double)pass->n_rows_done / pass->whole.count : 1;
}

/* Its violations are for all the rows, with those visited so far as a sample of them. */
rs_pass_result rs_pass_sum_up(const rs_pass *pass);

/* All of a pass. */
rs_pass_result rs_pass_over(rs_panel *panel, const rs_solver_rules *rules, rs_sweep_plan whole);

#endif
