/* The handle: its tensors, and what it tells. */
#include "slim/slim.h"

#include <math.h>

static void free_parts(recsys_model *base)
{
    recsys_slim *model = (recsys_slim *)base;
    if (base->storage)
        return;
    rs_csr_free(&model->weights);
    rs_feature_evidence_free(&model->evidence);
    rs_free(model->item_means);
    rs_free(model->part.objectives);
}

/* A whole model has none of a shard's tensors. */
static void put_part(rs_contents *contents, const recsys_slim *model)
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

static recsys_status get_part(const rs_contents *contents, recsys_slim *model)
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

static void pack(const recsys_model *base, rs_contents *contents)
{
    const recsys_slim *model = (const recsys_slim *)base;
    rs_put_csr(contents, &model->weights);
    put_part(contents, model);
    rs_put_array(contents, "item_means", RS_F32, base->n_items, model->item_means);
    contents->is_format_2 |= model->item_means != NULL;
    if (base->features) {
        rs_put_array(contents, "feature_weights", RS_F32, base->features->matrix.n_columns, model->evidence.weights);
        rs_put_array(contents, "is_rated", RS_U8, base->n_items, model->evidence.is_rated);
    }
    rs_put_integer(contents, "n_sweeps", base->report.n_iterations);
    rs_put_integer(contents, "n_unconverged", model->n_unconverged);
    rs_put_integer(contents, "predicts_ratings", base->predicts_ratings);
    if (base->predicts_ratings)
        rs_put_rating_range(contents, base);
}

static recsys_status get_evidence(const rs_contents *contents, const rs_csr *features, rs_feature_evidence *evidence)
{
    RS_TRY(rs_get_array(contents, "feature_weights", RS_F32, features->n_columns, &evidence->weights));
    RS_TRY(rs_get_array(contents, "is_rated", RS_U8, features->n_rows, &evidence->is_rated));
    for (int32_t feature = 0; feature < features->n_columns; feature++)
        if (evidence->weights[feature] < 0 || evidence->weights[feature] > 100)
            return rs_fail(RECSYS_ERROR_FORMAT, "feature %d has a weight of %g", feature, evidence->weights[feature]);
    for (int32_t item = 0; item < features->n_rows; item++)
        if (evidence->is_rated[item] > 1)
            return rs_fail(RECSYS_ERROR_FORMAT, "is_rated is neither 0 nor 1 for item %d", item);
    return RECSYS_OK;
}

static recsys_status unpack(const rs_loaded *file, recsys_model *base)
{
    recsys_slim *model = (recsys_slim *)base;
    const rs_contents *contents = file->contents;
    model->weights.n_rows = model->weights.n_columns = base->n_items;
    RS_TRY(rs_get_csr(file, RS_WEIGHTS, &model->weights));
    RS_TRY(get_part(contents, model));
    if (rs_find_tensor(contents, "item_means"))
        RS_TRY(rs_get_array(contents, "item_means", RS_F32, base->n_items, &model->item_means));
    if (base->features)
        RS_TRY(get_evidence(contents, &base->features->matrix, &model->evidence));
    RS_TRY(rs_get_count(contents, "n_sweeps", INT32_MAX, &base->report.n_iterations));
    RS_TRY(rs_get_count(contents, "n_unconverged", INT32_MAX, &model->n_unconverged));
    base->report.converged = model->n_unconverged == 0;
    RS_TRY(rs_get_flag(contents, "predicts_ratings", &base->predicts_ratings));
    return base->predicts_ratings ? rs_get_rating_range(contents, base) : RECSYS_OK;
}

const rs_model_kind rs_slim_kind = {RECSYS_FILE_SLIM, "recsys_slim", sizeof(recsys_slim), free_parts, pack, unpack};

int64_t recsys_slim_n_weights(const recsys_slim *model)
{
    return model ? rs_csr_n_entries(&model->weights) : 0;
}

recsys_status recsys_slim_copy_weights(const recsys_slim *model, int64_t *offsets, int32_t *items, float *weights)
{
    RS_REQUIRE(model);
    rs_csr_copy_out(&model->weights, offsets, items, weights);
    return RECSYS_OK;
}

int32_t recsys_slim_n_unconverged(const recsys_slim *model)
{
    return model ? model->n_unconverged : 0;
}

recsys_status rs_slim_set_item_means(recsys_slim *model, const float *means)
{
    model->item_means = means ? rs_copy(means, model->base.n_items, sizeof *means) : NULL;
    return model->item_means || !means ? RECSYS_OK : RECSYS_ERROR_MEMORY;
}
