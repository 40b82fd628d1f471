/* What the handle tells. */
#include "mf/mf.h"

#include "mf/summary.h"

#include <string.h>

void rs_mf_inherit(recsys_mf *made, const recsys_mf *model, const recsys_urm *ratings)
{
    made->loss = model->loss;
    made->user_ids = rs_ids_retain(ratings->user_ids);
    made->base.predicts_ratings = model->base.predicts_ratings;
    made->base.min_rating = model->base.min_rating;
    made->base.max_rating = model->base.max_rating;
    if (model->base.predicts_ratings)
        rs_cover_ratings(&ratings->ratings, &made->base.min_rating, &made->base.max_rating);
}

rs_axis rs_mf_users(const recsys_mf *model)
{
    return (rs_axis){model->users.n_rows, model->user_ids};
}

rs_axis rs_mf_items(const recsys_mf *model)
{
    return rs_model_items(&model->base);
}

int32_t recsys_mf_n_users(const recsys_mf *model)
{
    return model ? model->users.n_rows : 0;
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
