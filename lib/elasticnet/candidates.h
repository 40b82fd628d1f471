/* Which items get a row in a panel, and in which of its lanes. Either call replaces the rows that it had. */
#ifndef RS_ELASTICNET_CANDIDATES_H
#define RS_ELASTICNET_CANDIDATES_H

#include "elasticnet/panel.h"

/* Those that may get a weight in one of the panel's targets, and the targets themselves. */
void rs_open_candidate_rows(rs_panel *panel, const rs_panel_rules *rules);

/* These, in order, and in no lane: they serve only for their products with the targets. */
void rs_open_these_rows(rs_panel *panel, const int32_t *items, int32_t count);

#endif
