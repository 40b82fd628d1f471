/* What a shard knows of its place in the whole. */
#include "slim/shard.h"

#include <recsys/shards.h>

#include <string.h>

int32_t recsys_slim_shard_index(const recsys_slim *model)
{
    return model ? model->base.shard.index : 0;
}

int32_t recsys_slim_n_shards(const recsys_slim *model)
{
    return model ? model->base.shard.count : 0;
}

recsys_status rs_slim_check_same_fit(const recsys_slim *model, const char *name, int32_t n_shards,
                                     const rs_slim_part *part, const char *options, const char *other)
{
    const rs_slim_part *own = &model->part;
    if (model->base.shard.count == 0)
        return rs_fail(RECSYS_ERROR_DATA, "%s is a whole model, not a shard", name);
    if (model->base.shard.count != n_shards)
        return rs_fail(RECSYS_ERROR_DATA, "%s is one of %d shards, but %s is one of %d", name, model->base.shard.count,
                       other, n_shards);
    if (own->ratings_hash != part->ratings_hash)
        return rs_fail(RECSYS_ERROR_DATA, "%s has other ratings than %s", name, other);
    if (strcmp(model->base.options, options) != 0)
        return rs_fail(RECSYS_ERROR_DATA, "%s has other options than %s: \"%s\" against \"%s\"", name, other,
                       model->base.options, options);
    if (own->start_hash != part->start_hash)
        return rs_fail(RECSYS_ERROR_DATA, "%s has another warm_start than %s", name, other);
    return RECSYS_OK;
}
