/* The calls on a recsys_mf that are those of every model. */
#include "mf/mf.h"

const recsys_model *recsys_mf_as_model(const recsys_mf *model)
{
    return (const recsys_model *)model;
}

const recsys_mf *recsys_model_as_mf(const recsys_model *model)
{
    return model && model->kind == &rs_mf_kind ? (const recsys_mf *)model : NULL;
}

recsys_status recsys_mf_fit(const recsys_urm *ratings, const recsys_options *options, recsys_mf **out)
{
    return rs_model_fit(&rs_mf_kind, ratings, options, out);
}

recsys_status recsys_options_set_mf_warm_start(recsys_options *options, const recsys_mf *model)
{
    return recsys_options_set_warm_start(options, recsys_mf_as_model(model));
}

recsys_status recsys_mf_update(const recsys_mf *model, const recsys_urm *before, const recsys_urm *after,
                               const recsys_options *options, recsys_mf **out)
{
    return recsys_model_update(recsys_mf_as_model(model), before, after, options, (recsys_model **)out);
}

recsys_status recsys_mf_save(const recsys_mf *model, const char *path)
{
    return recsys_model_save(recsys_mf_as_model(model), path);
}

recsys_status recsys_mf_save_with_notes(const recsys_mf *model, const char *notes, const char *path)
{
    return recsys_model_save_with_notes(recsys_mf_as_model(model), notes, path);
}

recsys_status recsys_mf_save_buffer(const recsys_mf *model, const char *notes, int64_t capacity, void *buffer,
                                    int64_t *size)
{
    return recsys_model_save_buffer(recsys_mf_as_model(model), notes, capacity, buffer, size);
}

recsys_status recsys_mf_load(const char *path, const recsys_options *options, recsys_mf **out)
{
    return rs_model_load(&rs_mf_kind, path, options, out);
}

recsys_status recsys_mf_load_buffer(const void *buffer, int64_t size, const recsys_options *options, recsys_mf **out)
{
    return rs_model_load_buffer(&rs_mf_kind, buffer, size, options, out);
}

int32_t recsys_mf_n_items(const recsys_mf *model)
{
    return recsys_model_n_items(recsys_mf_as_model(model));
}

const char *recsys_mf_item_id(const recsys_mf *model, int32_t item)
{
    return recsys_model_item_id(recsys_mf_as_model(model), item);
}

const char *recsys_mf_notes(const recsys_mf *model)
{
    return recsys_model_notes(recsys_mf_as_model(model));
}

const char *recsys_mf_options_used(const recsys_mf *model)
{
    return recsys_model_options_used(recsys_mf_as_model(model));
}

double recsys_mf_objective(const recsys_mf *model)
{
    return recsys_model_objective(recsys_mf_as_model(model));
}

int32_t recsys_mf_n_iterations(const recsys_mf *model)
{
    return recsys_model_n_iterations(recsys_mf_as_model(model));
}

int32_t recsys_mf_converged(const recsys_mf *model)
{
    return recsys_model_converged(recsys_mf_as_model(model));
}

void recsys_mf_free(recsys_mf *model)
{
    recsys_model_free((recsys_model *)model);
}
