/* The Gram matrix of one panel's rows, where the design has it only among the popular items. */
#ifndef RS_ELASTICNET_PANEL_GRAM_H
#define RS_ELASTICNET_PANEL_GRAM_H

#include "elasticnet/panel.h"

/* Fills `gram`, whose cells have room for rs_gram_block_room() rows, and whose
 * indices are the panel's rows. Returns false if those are too many, or it would cost more than it saves. */
bool rs_panel_gram_fill(rs_panel *panel, rs_gram_matrix *gram);

#endif
