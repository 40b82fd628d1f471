/* One thread's panel: up to RS_PANEL_LANES targets, the items that may predict them, their weights and residuals. */
#ifndef RS_ELASTICNET_PANEL_H
#define RS_ELASTICNET_PANEL_H

#include "elasticnet/grouping.h"

/* Which items a target may use, and where it starts. */
typedef struct {
    bool nonnegative;
    double least_l1;       /* of the penalties that the panel will be solved for */
    const rs_csr *allowed; /* by target; NULL: any item */
    const rs_csr *start;   /* by target; NULL: 0 */
} rs_panel_rules;

typedef struct {
    rs_panel_state state;
    const rs_design *design;
    const rs_panel_kernels *kernels;
    rs_targets targets;
    int32_t n_rows;
    bool is_cold; /* the weights are 0, and their array holds r_i . r_target for the first sweep */

    int32_t *row_of; /* each item's row plus 1, or 0 */
    int32_t *order;  /* room to list every row */
    rs_gram_column correlations;

    /* A panel with few entries lists the users that it reaches, so that its cost does not depend on all of them. */
    int32_t *users;
    int32_t n_users; /* -1: not listed */
    bool *is_listed;
} rs_panel;

/* The caller frees the zeroed `panel` whether or not this works. */
recsys_status rs_panel_alloc(const rs_design *design, int32_t simd, rs_panel *panel);
void rs_panel_free(rs_panel *panel);

/* Sets up the rows, weights and residuals of a panel that is new or closed. */
void rs_panel_open(rs_panel *panel, const rs_targets *targets, const rs_panel_rules *rules);

/* Each lane's sum of squared residuals. `close` also wipes them, which leaves the panel ready to open again. */
void rs_panel_measure(rs_panel *panel, bool close, double squares[RS_PANEL_LANES]);

#endif
