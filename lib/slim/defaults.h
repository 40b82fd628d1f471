/* The penalties of SLIM (loss=all) where the caller gives none. */
#ifndef RS_SLIM_DEFAULTS_H
#define RS_SLIM_DEFAULTS_H

#include "elasticnet/elasticnet.h"

/* The penalties that suit the scale of the ratings. */
recsys_status rs_slim_default_penalty(const rs_csr *ratings, rs_penalty *out);

/* Observed ratings are few beside the weights, so they need a heavy penalty. It follows their mean square. */
rs_penalty rs_slim_default_observed_penalty(const rs_csr *ratings);

#endif
