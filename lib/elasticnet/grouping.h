/* Deals the targets into panels of similar items, which share most of their candidates and so waste few lanes. */
#ifndef RS_ELASTICNET_GROUPING_H
#define RS_ELASTICNET_GROUPING_H

#include "elasticnet/design.h"

typedef struct {
    int32_t count;
    int32_t items[RS_PANEL_LANES];
} rs_targets;

typedef struct rs_grouping rs_grouping;

/* `is_target` may be NULL, for every item. */
recsys_status rs_grouping_new(const rs_design *design, const bool *is_target, rs_grouping **out);
void rs_grouping_free(rs_grouping *grouping);

int32_t rs_grouping_n_targets(const rs_grouping *grouping);

/* The next panel, full unless it is the last. Threads take turns, and the sequence is the same whichever asks. */
rs_targets rs_grouping_next(rs_grouping *grouping);

#endif
