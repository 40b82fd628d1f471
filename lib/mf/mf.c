/* The handle: its life, and what it tells. */
#include "mf/mf.h"

#include "mf/summary.h"

#include <math.h>
#include <string.h>

recsys_status rs_mf_new(recsys_mf **out)
{
    RS_TRY(RS_CALLOC(*out, 1));
    (*out)->report.objective = NAN;
    (*out)->min_rating = -FLT_MAX;
    (*out)->max_rating = FLT_MAX;
    return RECSYS_OK;
}

recsys_status rs_mf_new_from(const recsys_mf *model, const recsys_urm *ratings, recsys_mf **out)
{
    RS_TRY(rs_mf_new(out));
    (*out)->loss = model->loss;
    (*out)->user_ids = rs_ids_retain(ratings->user_ids);
    (*out)->min_rating = model->min_rating;
    (*out)->max_rating = model->max_rating;
    if (!model->loss.is_implicit)
        rs_cover_ratings(&ratings->ratings, &(*out)->min_rating, &(*out)->max_rating);
    return RECSYS_OK;
}

recsys_mf *rs_mf_retain(const recsys_mf *model)
{
    if (model)
        rs_retain(&model->references);
    return (recsys_mf *)model;
}

recsys_status rs_mf_finish(recsys_mf *model, recsys_status status, recsys_mf **out)
{
    if (status == RECSYS_OK)
        *out = model;
    else
        recsys_mf_free(model);
    return status;
}

void recsys_mf_free(recsys_mf *model)
{
    if (!model || !rs_release(&model->references))
        return;
    if (!model->info.storage) {
        rs_factors_free(&model->users);
        rs_factors_free(&model->items);
    }
    rs_model_info_free(&model->info);
    rs_ids_release(model->user_ids);
    rs_free(model);
}

rs_axis rs_mf_users(const recsys_mf *model)
{
    return (rs_axis){model->users.n_rows, model->user_ids};
}

rs_axis rs_mf_items(const recsys_mf *model)
{
    return rs_model_items(&model->info);
}

int32_t recsys_mf_n_users(const recsys_mf *model)
{
    return model ? model->users.n_rows : 0;
}

int32_t recsys_mf_n_items(const recsys_mf *model)
{
    return model ? model->items.n_rows : 0;
}

int32_t recsys_mf_n_factors(const recsys_mf *model)
{
    return model ? model->items.n_factors : 0;
}

/* Either array may be NULL: `from` then stands for zeros. */
static void copy_out(const float *from, int64_t count, float *to)
{
    if (to && from)
        memcpy(to, from, (size_t)count * sizeof *to);
    else if (to)
        memset(to, 0, (size_t)count * sizeof *to);
}

recsys_status recsys_mf_copy_factors(const recsys_mf *model, float *user_factors, float *item_factors)
{
    RS_REQUIRE(model);
    copy_out(model->users.values, model->users.n_rows * model->users.stride, user_factors);
    copy_out(model->items.values, model->items.n_rows * model->items.stride, item_factors);
    return RECSYS_OK;
}

recsys_status recsys_mf_copy_biases(const recsys_mf *model, float *mean, float *user_biases, float *item_biases)
{
    RS_REQUIRE(model);
    copy_out(&model->loss.mean, 1, mean);
    copy_out(model->users.biases, model->users.n_rows, user_biases);
    copy_out(model->items.biases, model->items.n_rows, item_biases);
    return RECSYS_OK;
}

const char *recsys_mf_user_id(const recsys_mf *model, int32_t user)
{
    return model ? rs_ids_name(model->user_ids, user) : NULL;
}

const char *recsys_mf_item_id(const recsys_mf *model, int32_t item)
{
    return model ? rs_ids_name(model->info.item_ids, item) : NULL;
}

const char *recsys_mf_options_used(const recsys_mf *model)
{
    return model ? model->info.options : NULL;
}

double recsys_mf_objective(const recsys_mf *model)
{
    return model ? model->report.objective : NAN;
}

int32_t recsys_mf_n_iterations(const recsys_mf *model)
{
    return model ? model->report.n_iterations : 0;
}

int32_t recsys_mf_converged(const recsys_mf *model)
{
    return model && model->report.converged;
}
