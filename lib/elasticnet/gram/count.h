/* Counts the cells of a Gram matrix: the design's, once that is laid out, or one panel's. */
#ifndef RS_ELASTICNET_GRAM_COUNT_H
#define RS_ELASTICNET_GRAM_COUNT_H

#include "elasticnet/panel.h"

/* In the units of costs.h. */
double rs_cost_of_gram(const rs_design *design);

/* Takes a panel's memory for each thread meanwhile. An interruption leaves the cells incomplete. */
recsys_status rs_gram_count(rs_design *design, rs_watch *watch);

/* Where the design's matrix has only the popular items, fills `gram` for a panel's rows, which are its indices: popular
 * pairs are looked up, and a rare item's few users make its row cheap to count. Its cells have room for
 * rs_gram_block_room() rows. Returns false if the panel's are too many, or it would cost more than it saves. */
bool rs_panel_gram_fill(rs_panel *panel, rs_gram_matrix *gram);

#endif
