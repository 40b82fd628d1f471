/* Which of a panel's rows a sweep visits, and in what order. They are listed in panel->order. */
#ifndef RS_ELASTICNET_SWEEPS_ORDER_H
#define RS_ELASTICNET_SWEEPS_ORDER_H

#include "elasticnet/sweeps/pass.h"

typedef struct {
    rs_panel *panel;
    int32_t n_rows;
    int32_t n_awake; /* the first of those; the others rest */
    int64_t full_work, awake_work;
    int32_t n_in_runs;    /* the rows that were last cut into runs, or 0 */
    int32_t n_reshuffles; /* of those runs */
} rs_row_order;

/* The rows that can matter under the present l1, all awake. */
rs_row_order rs_list_rows(rs_panel *panel);

/* Whether the awake rows are many and short, as on sparse data. */
bool rs_goes_in_runs(const rs_row_order *order);

/* Gives the awake rows a new order. */
void rs_shuffle_rows(rs_row_order *order, rs_random *random);

/* Of the first `n_swept` rows, those with more than `enough` slack go to rest. */
void rs_rest_idle_rows(rs_row_order *order, int32_t n_swept, float enough);

/* Lists in panel->busy the rows that `sweep` has left with much to mend for their cost, and gives their number.
 * `idle_share` receives the share of the work that is in rows with more than `enough` slack. */
int32_t rs_list_busy_rows(const rs_row_order *order, const rs_pass_result *sweep, float enough, double *idle_share);

#endif
