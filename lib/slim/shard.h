/* Models that hold the weights of only some targets. */
#ifndef RS_SLIM_SHARD_H
#define RS_SLIM_SHARD_H

#include "slim/slim.h"

/* Fails unless `model`, called `name`, is one of `n_shards` of the fit that `part` and `options` describe, called
 * `other`. */
recsys_status rs_slim_check_same_fit(const recsys_slim *model, const char *name, int32_t n_shards,
                                     const rs_slim_part *part, const char *options, const char *other);

#endif
