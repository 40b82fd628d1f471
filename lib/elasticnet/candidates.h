/* Which items get a row in a panel, and in which of its lanes. Either call replaces the rows that it had. */
#ifndef RS_ELASTICNET_CANDIDATES_H
#define RS_ELASTICNET_CANDIDATES_H

#include "elasticnet/panel.h"

/* Which items a target may use, and where it starts. */
typedef struct {
    bool nonnegative;
    float least_l1, most_l1; /* of the penalties that the panel will be solved for */
    const rs_csr *allowed;   /* by target; NULL: any item */
    const rs_csr *start;     /* by target; NULL: 0 */
} rs_panel_rules;

/* Gives a row to each target, and to each item that may get a weight in one, and sets the starting weights. The panel
 * must have no residuals. */
void rs_panel_open(rs_panel *panel, const rs_group *targets, const rs_panel_rules *rules);

/* These, in order, and in no lane: they serve only for their products with the targets. */
void rs_open_these_rows(rs_panel *panel, const int32_t *items, int32_t count);

#endif
