/* What an item-item model is fitted with where the caller does not say. */
#ifndef RS_SLIM_DEFAULTS_H
#define RS_SLIM_DEFAULTS_H

#include "slim/settings.h"

/* The penalties of loss=all that suit the ratings, in the textbook model or under the default weighting. */
recsys_status rs_slim_default_penalty(const rs_slim_settings *settings, bool is_textbook, rs_penalty *out);

/* Observed ratings are few beside the weights, so they need a heavy penalty. It follows their mean square. */
rs_penalty rs_slim_default_observed_penalty(const rs_csr *ratings, bool are_centred);

#endif
