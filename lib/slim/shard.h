/* Models that hold the weights of only some targets. */
#ifndef RS_SLIM_SHARD_H
#define RS_SLIM_SHARD_H

#include "slim/slim.h"
#include "store/contents.h"

/* Fails if `model` is a shard, saying that `purpose` needs a whole model. Accepts NULL. */
recsys_status rs_slim_require_whole(const recsys_slim *model, const char *purpose);

/* Fails unless `model`, called `name`, is a shard of the fit that `part` and `options` describe, called `other`. */
recsys_status rs_slim_check_same_fit(const recsys_slim *model, const char *name, const rs_slim_part *part,
                                     const char *options, const char *other);

/* A whole model has none of these tensors. The getter needs the model's weights. */
void rs_slim_put_part(rs_contents *contents, const recsys_slim *model);
recsys_status rs_slim_get_part(const rs_contents *contents, recsys_slim *model);

#endif
