/* What a shard knows of its place in the whole. */
#include "slim/shard.h"

#include <recsys/shards.h>

#include <math.h>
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

void rs_slim_put_part(rs_contents *contents, const recsys_slim *model)
{
    const rs_slim_part *part = &model->part;
    if (model->base.shard.count == 0)
        return;
    rs_put_integer(contents, "n_shards", model->base.shard.count);
    rs_put_integer(contents, "shard_index", model->base.shard.index);
    rs_put_integer(contents, "ratings_hash", part->ratings_hash);
    rs_put_integer(contents, "start_hash", part->start_hash);
    rs_put_array(contents, "target_objectives", RS_F64, model->base.n_items, part->objectives);
}

/* The merge counts on it that no two shards have a weight for the same target. */
static recsys_status check_targets(const rs_csr *weights, const double *objectives)
{
    for (int64_t k = 0; k < rs_csr_n_entries(weights); k++)
        if (isnan(objectives[weights->columns[k]]))
            return rs_fail(RECSYS_ERROR_FORMAT, "the shard has a weight for item %d, which is not one of its targets",
                           weights->columns[k]);
    return RECSYS_OK;
}

recsys_status rs_slim_get_part(const rs_contents *contents, recsys_slim *model)
{
    rs_slim_part *part = &model->part;
    if (!rs_find_tensor(contents, "n_shards"))
        return RECSYS_OK;
    RS_TRY(rs_get_count(contents, "n_shards", INT32_MAX, &model->base.shard.count));
    RS_TRY(rs_get_count(contents, "shard_index", model->base.shard.count - 1, &model->base.shard.index));
    RS_TRY(rs_get_integer(contents, "ratings_hash", INT64_MIN, INT64_MAX, &part->ratings_hash));
    RS_TRY(rs_get_integer(contents, "start_hash", INT64_MIN, INT64_MAX, &part->start_hash));
    RS_TRY(rs_get_array(contents, "target_objectives", RS_F64, model->base.n_items, &part->objectives));
    return check_targets(&model->weights, part->objectives);
}
