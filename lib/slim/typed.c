/* The calls on a recsys_slim that are those of every model. */
#include "slim/slim.h"

const recsys_model *recsys_slim_as_model(const recsys_slim *model)
{
    return (const recsys_model *)model;
}

const recsys_slim *recsys_model_as_slim(const recsys_model *model)
{
    return model && model->kind == &rs_slim_kind ? (const recsys_slim *)model : NULL;
}

recsys_status recsys_slim_fit(const recsys_urm *ratings, const recsys_options *options, recsys_slim **out)
{
    return rs_model_fit(&rs_slim_kind, ratings, options, out);
}

recsys_status recsys_options_set_slim_warm_start(recsys_options *options, const recsys_slim *model)
{
    return recsys_options_set_warm_start(options, recsys_slim_as_model(model));
}

recsys_status recsys_slim_update(const recsys_slim *model, const recsys_urm *before, const recsys_urm *after,
                                 const recsys_options *options, recsys_slim **out)
{
    return recsys_model_update(recsys_slim_as_model(model), before, after, options, (recsys_model **)out);
}

const recsys_option_table *recsys_slim_update_options(void)
{
    return recsys_model_update_options();
}

recsys_status recsys_slim_save(const recsys_slim *model, const char *path)
{
    return recsys_model_save(recsys_slim_as_model(model), path);
}

recsys_status recsys_slim_save_with_notes(const recsys_slim *model, const char *notes, const char *path)
{
    return recsys_model_save_with_notes(recsys_slim_as_model(model), notes, path);
}

recsys_status recsys_slim_save_buffer(const recsys_slim *model, const char *notes, int64_t capacity, void *buffer,
                                      int64_t *size)
{
    return recsys_model_save_buffer(recsys_slim_as_model(model), notes, capacity, buffer, size);
}

recsys_status recsys_slim_load(const char *path, const recsys_options *options, recsys_slim **out)
{
    return rs_model_load(&rs_slim_kind, path, options, out);
}

recsys_status recsys_slim_load_buffer(const void *buffer, int64_t size, const recsys_options *options,
                                      recsys_slim **out)
{
    return rs_model_load_buffer(&rs_slim_kind, buffer, size, options, out);
}

int32_t recsys_slim_n_items(const recsys_slim *model)
{
    return recsys_model_n_items(recsys_slim_as_model(model));
}

const char *recsys_slim_item_id(const recsys_slim *model, int32_t item)
{
    return recsys_model_item_id(recsys_slim_as_model(model), item);
}

const char *recsys_slim_notes(const recsys_slim *model)
{
    return recsys_model_notes(recsys_slim_as_model(model));
}

const char *recsys_slim_options_used(const recsys_slim *model)
{
    return recsys_model_options_used(recsys_slim_as_model(model));
}

double recsys_slim_objective(const recsys_slim *model)
{
    return recsys_model_objective(recsys_slim_as_model(model));
}

int32_t recsys_slim_n_sweeps(const recsys_slim *model)
{
    return recsys_model_n_iterations(recsys_slim_as_model(model));
}

void recsys_slim_free(recsys_slim *model)
{
    recsys_model_free((recsys_model *)model);
}
