/* Solves a panel by sweeps over its residuals. A step costs the item's ratings, and serves every lane. */
#ifndef RS_ELASTICNET_DESCENT_H
#define RS_ELASTICNET_DESCENT_H

#include "elasticnet/panel.h"

recsys_status rs_descend(rs_panel *panel, const rs_descent_rules *rules, rs_descent_report *report);

#endif
