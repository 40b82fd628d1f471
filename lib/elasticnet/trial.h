/* Whether the Gram matrix is worth building depends on how many weights the targets get, which a trial shows. */
#ifndef RS_ELASTICNET_TRIAL_H
#define RS_ELASTICNET_TRIAL_H

#include "elasticnet/panel.h"

/* For a `panel` that has been opened on a fair sample of the targets, and which it may solve on the residuals: whether
 * `n_panels` like it would save more by the Gram matrix that is laid out than counting that costs. */
recsys_status rs_try_without_gram(rs_panel *panel, rs_descent_rules rules, int64_t n_panels, bool *gram_would_pay);

#endif
