/* A better start for a point of a regularisation path than the solution before it. */
#ifndef RS_ELASTICNET_SECANT_H
#define RS_ELASTICNET_SECANT_H

#include "elasticnet/panel.h"

/* Call before each point after the first. It carries the weights on in the direction that they last moved, as far as
 * the penalties go on in theirs. `earlier` has room for every row, and keeps the weights from one call to the next. */
void rs_follow_secant(rs_panel *panel, const rs_penalty *penalties, int32_t point, float *earlier);

#endif
