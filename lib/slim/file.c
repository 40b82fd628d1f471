/* A SLIM model as tensors. */
#include "slim/shard.h"
#include "urm/file_parts.h"

static void pack(const void *handle, const char *notes, rs_contents *contents)
{
    const recsys_slim *model = handle;
    rs_put_model_info(contents, &model->info, notes);
    rs_put_csr(contents, &model->weights);
    rs_slim_put_part(contents, model);
    rs_put_real(contents, "objective", model->report.objective);
    rs_put_integer(contents, "n_sweeps", model->report.sweeps);
    rs_put_integer(contents, "n_unconverged", model->report.n_unconverged);
    rs_put_integer(contents, "predicts_ratings", model->predicts_ratings);
    if (model->predicts_ratings)
        rs_put_rating_range(contents, model->min_rating, model->max_rating);
}

static recsys_status fill(rs_loaded *file, recsys_slim *model)
{
    const rs_contents *contents = file->contents;
    RS_TRY(rs_get_model_info(file, &model->info));
    model->weights.n_rows = model->weights.n_columns = model->info.n_items;
    RS_TRY(rs_get_csr(file, RS_WEIGHTS, &model->weights));
    RS_TRY(rs_slim_get_part(contents, model));
    RS_TRY(rs_get_real(contents, "objective", &model->report.objective));
    RS_TRY(rs_get_count(contents, "n_sweeps", INT32_MAX, &model->report.sweeps));
    RS_TRY(rs_get_count(contents, "n_unconverged", INT32_MAX, &model->report.n_unconverged));
    RS_TRY(rs_get_flag(contents, "predicts_ratings", &model->predicts_ratings));
    return model->predicts_ratings ? rs_get_rating_range(contents, &model->min_rating, &model->max_rating) : RECSYS_OK;
}

static recsys_status unpack(rs_loaded *file, void *out)
{
    recsys_slim *model = NULL;
    RS_TRY(rs_slim_new(&model));
    return rs_slim_finish(model, fill(file, model), out);
}

static const rs_codec codec = {RECSYS_FILE_SLIM, pack, unpack};

recsys_status recsys_slim_save(const recsys_slim *model, const char *path)
{
    return rs_store_save(&codec, model, NULL, path);
}

recsys_status recsys_slim_save_with_notes(const recsys_slim *model, const char *notes, const char *path)
{
    return rs_store_save(&codec, model, notes, path);
}

recsys_status recsys_slim_save_buffer(const recsys_slim *model, const char *notes, int64_t capacity, void *buffer,
                                      int64_t *size)
{
    return rs_store_save_buffer(&codec, model, notes, capacity, buffer, size);
}

recsys_status recsys_slim_load(const char *path, const recsys_options *options, recsys_slim **out)
{
    return rs_store_load(&codec, path, options, out);
}

recsys_status recsys_slim_load_buffer(const void *buffer, int64_t size, const recsys_options *options,
                                      recsys_slim **out)
{
    return rs_store_load_buffer(&codec, buffer, size, options, out);
}

const char *recsys_slim_notes(const recsys_slim *model)
{
    return model && model->info.notes ? model->info.notes : "";
}
