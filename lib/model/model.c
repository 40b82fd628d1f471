/* The handle: its life, and what it tells. */
#include "model/model.h"

#include "store/header.h"
#include "urm/fingerprint.h"
#include "urm/popularity.h"

#include <math.h>
#include <string.h>

recsys_status rs_model_new(const rs_model_kind *kind, void *out)
{
    recsys_model *model = rs_calloc(1, kind->size);
    if (!model)
        return RECSYS_ERROR_MEMORY;
    *model = (recsys_model){kind, .report.objective = NAN, .min_rating = -FLT_MAX, .max_rating = FLT_MAX};
    return rs_model_finish(model, RECSYS_OK, out);
}

recsys_status rs_model_finish(void *model, recsys_status status, void *out)
{
    if (status == RECSYS_OK)
        memcpy(out, &model, sizeof model);
    else
        recsys_model_free(model);
    return status;
}

void *rs_model_retain(const void *model)
{
    if (model)
        rs_retain(&((const recsys_model *)model)->references);
    return (void *)model;
}

void recsys_model_free(recsys_model *model)
{
    if (!model || !rs_release(&model->references))
        return;
    if (model->kind->free_parts)
        model->kind->free_parts(model);
    rs_storage_release(model->storage);
    rs_free(model->popularity);
    rs_features_delete(model->features);
    rs_trend_free(&model->trend);
    rs_ids_release(model->item_ids);
    rs_free(model->options);
    rs_free(model->notes);
    rs_free(model->search.report);
    rs_free(model);
}

recsys_status rs_model_set_items(recsys_model *model, rs_axis items, const char *options)
{
    model->n_items = items.count;
    model->item_ids = rs_ids_retain(items.ids);
    model->options = rs_copy_text(options);
    return model->options ? RS_CALLOC(model->popularity, items.count) : RECSYS_ERROR_MEMORY;
}

recsys_status rs_model_describe(recsys_model *model, const recsys_urm *ratings, const rs_model_settings *settings,
                                const char *options)
{
    RS_TRY(rs_model_set_items(model, rs_urm_items(ratings), options));
    RS_TRY(rs_features_copy(ratings->features, model->n_items, NULL, &model->features));
    model->settings = *settings;
    model->fingerprint = (int64_t)rs_fingerprint_csr(0, &ratings->ratings);
    if (settings->timing.recency_half_life > 0)
        RS_TRY(rs_urm_require_times(ratings, "recency_half_life"));
    if (settings->timing.trend > 0)
        RS_TRY(rs_trend_count(&model->trend, ratings, &settings->treatment, settings->timing.trend_half_life));
    return rs_urm_popularity(ratings, settings->popularity_half_life, model->popularity);
}

recsys_status rs_model_describe_as(recsys_model *model, const recsys_model *other)
{
    return rs_model_describe_extended(model, other, rs_model_items(other));
}

recsys_status rs_model_describe_extended(recsys_model *model, const recsys_model *other, rs_axis items)
{
    RS_TRY(rs_model_set_items(model, items, other->options));
    RS_TRY(rs_features_copy(other->features, items.count, NULL, &model->features));
    model->settings = other->settings;
    model->fingerprint = other->fingerprint;
    memcpy(model->popularity, other->popularity, (size_t)other->n_items * sizeof *other->popularity);
    RS_TRY(rs_trend_copy(&other->trend, other->n_items, items.count, &model->trend));
    model->notes = rs_copy_text(recsys_model_notes(other));
    return model->notes ? RECSYS_OK : RECSYS_ERROR_MEMORY;
}

bool rs_model_has_popularity(const recsys_model *model)
{
    for (int32_t item = 0; item < model->n_items; item++)
        if (model->popularity[item] > 0)
            return true;
    return false;
}

recsys_status rs_model_require_whole(const recsys_model *model, const char *purpose)
{
    if (!model || model->shard.count == 0)
        return RECSYS_OK;
    return rs_fail(RECSYS_ERROR_ARGUMENT,
                   "the model is only shard %d of %d, and %s needs a whole one: see recsys_slim_merge",
                   model->shard.index, model->shard.count, purpose);
}

const char *recsys_model_kind(const recsys_model *model)
{
    return model ? rs_kind_name(model->kind->code) : NULL;
}

int32_t recsys_model_n_items(const recsys_model *model)
{
    return model ? model->n_items : 0;
}

const char *recsys_model_item_id(const recsys_model *model, int32_t item)
{
    return model ? rs_ids_name(model->item_ids, item) : NULL;
}

const char *recsys_model_notes(const recsys_model *model)
{
    return model && model->notes ? model->notes : "";
}

const char *recsys_model_options_used(const recsys_model *model)
{
    return model ? model->options : NULL;
}

double recsys_model_objective(const recsys_model *model)
{
    return model ? model->report.objective : NAN;
}

int32_t recsys_model_n_iterations(const recsys_model *model)
{
    return model ? model->report.n_iterations : 0;
}

int32_t recsys_model_converged(const recsys_model *model)
{
    return model && model->report.converged;
}
