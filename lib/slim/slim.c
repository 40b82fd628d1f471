/* The handle: its life, and what it tells. */
#include "slim/slim.h"

#include <math.h>

recsys_status rs_slim_new(recsys_slim **out)
{
    RS_TRY(RS_CALLOC(*out, 1));
    (*out)->report.objective = NAN;
    return RECSYS_OK;
}

recsys_slim *rs_slim_retain(const recsys_slim *model)
{
    if (model)
        rs_retain(&model->references);
    return (recsys_slim *)model;
}

recsys_status rs_slim_finish(recsys_slim *model, recsys_status status, recsys_slim **out)
{
    if (status == RECSYS_OK)
        *out = model;
    else
        recsys_slim_free(model);
    return status;
}

void recsys_slim_free(recsys_slim *model)
{
    if (!model || !rs_release(&model->references))
        return;
    if (!model->info.storage) {
        rs_csr_free(&model->weights);
        rs_free(model->part.objectives);
    }
    rs_model_info_free(&model->info);
    rs_free(model);
}

int32_t recsys_slim_n_items(const recsys_slim *model)
{
    return model ? model->weights.n_rows : 0;
}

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

const char *recsys_slim_item_id(const recsys_slim *model, int32_t item)
{
    return model ? rs_ids_name(model->info.item_ids, item) : NULL;
}

const char *recsys_slim_options_used(const recsys_slim *model)
{
    return model ? model->info.options : NULL;
}

double recsys_slim_objective(const recsys_slim *model)
{
    return model ? model->report.objective : NAN;
}

int32_t recsys_slim_n_sweeps(const recsys_slim *model)
{
    return model ? model->report.sweeps : 0;
}

int32_t recsys_slim_n_unconverged(const recsys_slim *model)
{
    return model ? model->report.n_unconverged : 0;
}
