#include "mf/settings.h"

#include "als/moments.h"

#include <inttypes.h>
#include <math.h>

/* `values`, which may be NULL, has `width` in each row. The limit keeps every score and Gram matrix finite. */
static recsys_status check_values(const char *name, const float *values, int64_t n_rows, int64_t width)
{
    const float limit = 1e14F;
    for (int64_t k = 0; values && k < n_rows * width; k++)
        if (!(fabsf(values[k]) <= limit))
            return rs_fail(RECSYS_ERROR_DATA, "%s has %g in row %" PRId64 ": values must be finite, and within %g of 0",
                           name, values[k], k / width, limit);
    return RECSYS_OK;
}

static recsys_status check_arguments(const rs_factors *users, const rs_factors *items, const float *mean,
                                     const recsys_urm *catalogue)
{
    if (users->n_rows < 0 || items->n_rows < 0)
        return rs_fail(RECSYS_ERROR_ARGUMENT, "n_users is %d and n_items is %d: neither may be negative", users->n_rows,
                       items->n_rows);
    if (users->n_factors < 1 || users->n_factors > RS_MAX_FACTORS)
        return rs_fail(users->n_factors < 1 ? RECSYS_ERROR_ARGUMENT : RECSYS_ERROR_LIMIT,
                       "n_factors is %d: it must be from 1 to %d", users->n_factors, RS_MAX_FACTORS);
    if (catalogue && (catalogue->ratings.n_rows != users->n_rows || catalogue->ratings.n_columns != items->n_rows))
        return rs_fail(RECSYS_ERROR_ARGUMENT, "the catalogue has %d users and %d items, but the factors have %d and %d",
                       catalogue->ratings.n_rows, catalogue->ratings.n_columns, users->n_rows, items->n_rows);
    RS_TRY(check_values("user_factors", users->values, users->n_rows, users->n_factors));
    RS_TRY(check_values("item_factors", items->values, items->n_rows, items->n_factors));
    RS_TRY(check_values("mean", mean, 1, 1));
    RS_TRY(check_values("user_biases", users->biases, users->n_rows, 1));
    return check_values("item_biases", items->biases, items->n_rows, 1);
}

static recsys_status fill_model(const rs_factors *users, const rs_factors *items, const float *mean,
                                const recsys_urm *catalogue, const recsys_options *options, recsys_mf *model)
{
    rs_rating_summary summary = {0};
    rs_mf_settings settings;
    if (catalogue)
        RS_TRY(rs_summarise_ratings(&catalogue->ratings, &summary));
    RS_TRY(rs_mf_from_factors_settings(options, &summary, mean || users->biases || items->biases, &settings));
    if (mean)
        settings.loss.mean = *mean;
    RS_TRY(rs_factors_extend(&settings.loss, users, users->n_rows, &model->users));
    RS_TRY(rs_factors_extend(&settings.loss, items, items->n_rows, &model->items));
    RS_TRY(rs_find_gram(&model->users, &settings.run));
    RS_TRY(rs_find_gram(&model->items, &settings.run));
    return rs_mf_record(&settings, catalogue, &summary, model);
}

recsys_status recsys_mf_from_factors(int32_t n_users, int32_t n_items, int32_t n_factors, const float *user_factors,
                                     const float *item_factors, const float *mean, const float *user_biases,
                                     const float *item_biases, const recsys_urm *catalogue,
                                     const recsys_options *options, recsys_mf **out)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(out);
    const rs_factors users = {n_users, n_factors, n_factors, (float *)user_factors, (float *)user_biases};
    const rs_factors items = {n_items, n_factors, n_factors, (float *)item_factors, (float *)item_biases};
    RS_TRY(check_arguments(&users, &items, mean, catalogue));
    recsys_mf *model = NULL;
    RS_TRY(rs_model_new(&rs_mf_kind, &model));
    return rs_model_finish(model, fill_model(&users, &items, mean, catalogue, options, model), out);
}
