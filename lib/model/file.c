/* Saving and loading a model of any kind. */
#include "model/algorithm.h"

void rs_model_pack(const void *handle, const char *notes, rs_contents *contents)
{
    const recsys_model *model = handle;
    contents->options = model->options;
    contents->is_format_2 = model->settings.treatment.values != RS_VALUES_RAW ||
                            rs_has_recency(&model->settings.timing) || model->trend.recent || model->features;
    rs_put_integer(contents, "n_items", model->n_items);
    rs_put_ids(contents, "item_ids", model->item_ids);
    rs_put_array(contents, "popularity", RS_F32, model->n_items, model->popularity);
    rs_put_trend(contents, &model->trend, model->n_items);
    rs_put_features(contents, model->features);
    rs_put_text(contents, "notes", notes ? notes : model->notes);
    rs_put_real(contents, "objective", model->report.objective);
    if (model->fingerprint != 0)
        rs_put_integer(contents, "fingerprint", model->fingerprint);
    if (model->search.report) {
        rs_put_text(contents, "search_report", model->search.report);
        rs_put_real(contents, "validation_score", model->search.score);
        rs_put_real(contents, "popularity_score", model->search.popularity_score);
    }
    if (model->kind->pack)
        model->kind->pack(model, contents);
}

static recsys_status get_popularity(const rs_contents *contents, recsys_model *model)
{
    const float *stored = NULL;
    RS_TRY(rs_get_array(contents, "popularity", RS_F32, model->n_items, &stored));
    for (int32_t item = 0; item < model->n_items; item++)
        if (stored[item] < 0)
            return rs_fail(RECSYS_ERROR_FORMAT, "item %d has a popularity of %g", item, stored[item]);
    model->popularity = rs_copy(stored, model->n_items, sizeof *stored);
    return model->popularity ? RECSYS_OK : RECSYS_ERROR_MEMORY;
}

/* Reads the common settings from among the model's options. Where they name no treatment, it is raw. */
static recsys_status get_settings(recsys_model *model)
{
    static const rs_option rows[] = {RS_MODEL_OPTIONS(recsys_model, settings)};
    static const recsys_option_table table = {"a model", rows, RS_COUNT(rows)};
    recsys_options *options = NULL;
    recsys_status status = recsys_options_parse(model->options, &options);
    for (int64_t k = options ? options->n_entries - 1 : -1; status == RECSYS_OK && k >= 0; k--)
        if (!rs_option_named(&table, options->entries[k].name))
            status = recsys_options_set(options, options->entries[k].name, NULL);
    if (status == RECSYS_OK)
        status = rs_options_read(options, &table, model);
    recsys_options_free(options);
    rs_treatment *treatment = &model->settings.treatment;
    if (treatment->values == RS_VALUES_AUTO)
        treatment->values = RS_VALUES_RAW;
    if ((treatment->values == RS_VALUES_LOG && isnan(treatment->value_scale)) ||
        (treatment->values == RS_VALUES_CAPPED && isnan(treatment->value_cap)))
        return rs_fail(RECSYS_ERROR_FORMAT, "its option values lacks value_scale or value_cap");
    return status == RECSYS_OK || status == RECSYS_ERROR_MEMORY ? status : RECSYS_ERROR_FORMAT;
}

static recsys_status get_search(const rs_contents *contents, rs_search_outcome *search)
{
    RS_TRY(rs_get_text(contents, "search_report", &search->report));
    RS_TRY(rs_get_real(contents, "validation_score", &search->score));
    return rs_get_real(contents, "popularity_score", &search->popularity_score);
}

static recsys_status fill(rs_loaded *file, recsys_model *model)
{
    const rs_contents *contents = file->contents;
    model->storage = rs_take_storage(file);
    model->options = rs_copy_text(contents->options);
    RS_TRY(model->options ? get_settings(model) : RECSYS_ERROR_MEMORY);
    RS_TRY(rs_get_count(contents, "n_items", INT32_MAX, &model->n_items));
    RS_TRY(get_popularity(contents, model));
    RS_TRY(rs_get_trend(contents, model->n_items, &model->trend));
    RS_TRY(rs_get_ids(contents, "item_ids", model->n_items, &model->item_ids));
    RS_TRY(rs_get_features(file, model->n_items, &model->features));
    RS_TRY(rs_get_text(contents, "notes", &model->notes));
    RS_TRY(rs_get_real(contents, "objective", &model->report.objective));
    if (rs_find_tensor(contents, "fingerprint"))
        RS_TRY(rs_get_integer(contents, "fingerprint", INT64_MIN, INT64_MAX, &model->fingerprint));
    if (rs_find_tensor(contents, "search_report"))
        RS_TRY(get_search(contents, &model->search));
    model->report.converged = true;
    return model->kind->unpack ? model->kind->unpack(file, model) : RECSYS_OK;
}

recsys_status rs_model_unpack(rs_loaded *file, void *out)
{
    const rs_model_kind *kind = rs_model_kind_of(file->contents->kind);
    if (!kind)
        return rs_fail(RECSYS_ERROR_FORMAT, "it holds ratings, not a model");
    recsys_model *model = NULL;
    RS_TRY(rs_model_new(kind, &model));
    return rs_model_finish(model, fill(file, model), out);
}

void rs_put_rating_range(rs_contents *contents, const recsys_model *model)
{
    rs_put_real(contents, "min_rating", model->min_rating);
    rs_put_real(contents, "max_rating", model->max_rating);
}

recsys_status rs_get_rating_range(const rs_contents *contents, recsys_model *model)
{
    RS_TRY(rs_get_float(contents, "min_rating", -FLT_MAX, &model->min_rating));
    return rs_get_float(contents, "max_rating", model->min_rating, &model->max_rating);
}

recsys_status recsys_model_save(const recsys_model *model, const char *path)
{
    return recsys_model_save_with_notes(model, NULL, path);
}

recsys_status recsys_model_save_with_notes(const recsys_model *model, const char *notes, const char *path)
{
    RS_REQUIRE(model);
    return rs_store_save(&(rs_codec){model->kind->code, rs_model_pack}, model, notes, path);
}

recsys_status recsys_model_save_buffer(const recsys_model *model, const char *notes, int64_t capacity, void *buffer,
                                       int64_t *size)
{
    RS_REQUIRE(model);
    return rs_store_save_buffer(&(rs_codec){model->kind->code, rs_model_pack}, model, notes, capacity, buffer, size);
}

recsys_status rs_model_load(const rs_model_kind *kind, const char *path, const recsys_options *options, void *out)
{
    return rs_store_load(&(rs_codec){kind ? kind->code : 0, .unpack = rs_model_unpack}, path, options, out);
}

recsys_status rs_model_load_buffer(const rs_model_kind *kind, const void *buffer, int64_t size,
                                   const recsys_options *options, void *out)
{
    return rs_store_load_buffer(&(rs_codec){kind ? kind->code : 0, .unpack = rs_model_unpack}, buffer, size, options,
                                out);
}

recsys_status recsys_model_load(const char *path, const recsys_options *options, recsys_model **out)
{
    return rs_model_load(NULL, path, options, out);
}

recsys_status recsys_model_load_buffer(const void *buffer, int64_t size, const recsys_options *options,
                                       recsys_model **out)
{
    return rs_model_load_buffer(NULL, buffer, size, options, out);
}
