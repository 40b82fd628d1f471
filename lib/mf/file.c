/* A latent-factor model as tensors. */
#include "mf/mf.h"

typedef struct {
    const char *values, *biases, *gram, *implicit, *penalty, *covariance, *bias_penalty;
} side_names;

/* A side's learned prior is for the rows of the other. */
static const side_names user_names = {"user_factors", "user_biases",     "user_gram",        "user_implicit_factors",
                                      "item_penalty", "user_covariance", "item_bias_penalty"};
static const side_names item_names = {"item_factors", "item_biases",     "item_gram",        "item_implicit_factors",
                                      "user_penalty", "item_covariance", "user_bias_penalty"};

static void put_side(rs_contents *contents, const side_names *names, const rs_factors *side)
{
    rs_put_matrix(contents, names->values, side->n_rows, side->n_factors, side->values);
    rs_put_array(contents, names->biases, RS_F32, side->n_rows, side->biases);
    rs_put_matrix(contents, names->gram, side->n_factors, side->n_factors, side->gram);
    if (side->learned.penalty == 0)
        return;
    rs_put_matrix(contents, names->implicit, side->n_rows, side->n_factors + 1, side->learned.implicit);
    rs_put_real(contents, names->penalty, side->learned.penalty);
    rs_put_matrix(contents, names->covariance, side->n_factors, side->n_factors, side->learned.covariance);
    rs_put_real(contents, names->bias_penalty, side->learned.bias_penalty);
    contents->is_format_2 = true;
}

static void put_loss(rs_contents *contents, const rs_loss *loss)
{
    rs_put_integer(contents, "is_implicit", loss->is_implicit);
    rs_put_integer(contents, "has_biases", loss->has_biases);
    rs_put_real(contents, "mean", loss->mean);
    rs_put_real(contents, "alpha", loss->alpha);
    rs_put_real(contents, "l2", loss->l2);
    rs_put_real(contents, "l2_exponent", loss->l2_exponent);
    if (loss->item_exponent > 0) {
        rs_put_real(contents, "item_exponent", loss->item_exponent);
        rs_put_real(contents, "item_scale", loss->item_scale);
        contents->is_format_2 = true;
    }
    if (loss->bias_l2 > 0) {
        rs_put_real(contents, "bias_l2", loss->bias_l2);
        contents->is_format_2 = true;
    }
}

static void pack(const recsys_model *base, rs_contents *contents)
{
    const recsys_mf *model = (const recsys_mf *)base;
    rs_put_integer(contents, "n_users", model->users.n_rows);
    rs_put_integer(contents, "n_factors", model->items.n_factors);
    rs_put_ids(contents, "user_ids", model->user_ids);
    put_loss(contents, &model->loss);
    put_side(contents, &user_names, &model->users);
    put_side(contents, &item_names, &model->items);
    rs_put_array(contents, "item_weights", RS_F32, model->items.n_rows, model->items.weights);
    if (model->map.rows) {
        const int32_t n_features = base->features->matrix.n_columns;
        rs_put_matrix(contents, "feature_map", n_features, rs_mf_row_width(model), model->map.rows);
        rs_put_array(contents, "feature_scales", RS_F32, n_features, model->map.scales);
        rs_put_real(contents, "centre_length", model->map.typical_length);
        rs_put_array(contents, "is_cold", RS_U8, base->n_items, model->map.is_cold);
    }
    rs_put_rating_range(contents, base);
    rs_put_integer(contents, "n_iterations", base->report.n_iterations);
    rs_put_integer(contents, "converged", base->report.converged);
}

static recsys_status get_loss(const rs_contents *contents, rs_loss *loss)
{
    RS_TRY(rs_get_flag(contents, "is_implicit", &loss->is_implicit));
    RS_TRY(rs_get_flag(contents, "has_biases", &loss->has_biases));
    RS_TRY(rs_get_float(contents, "mean", -FLT_MAX, &loss->mean));
    if ((loss->is_implicit && loss->has_biases) || (!loss->has_biases && loss->mean != 0))
        return rs_fail(RECSYS_ERROR_FORMAT, "is_implicit, has_biases and mean are at odds");
    RS_TRY(rs_get_real_within(contents, "alpha", 0, DBL_MAX, &loss->alpha));
    RS_TRY(rs_get_real_within(contents, "l2", 0, DBL_MAX, &loss->l2));
    if (loss->is_implicit && rs_find_tensor(contents, "item_exponent")) {
        RS_TRY(rs_get_real_within(contents, "item_exponent", 0, 1, &loss->item_exponent));
        RS_TRY(rs_get_real_within(contents, "item_scale", 0, FLT_MAX, &loss->item_scale));
    }
    if (loss->has_biases && rs_find_tensor(contents, "bias_l2"))
        RS_TRY(rs_get_real_within(contents, "bias_l2", 0, DBL_MAX, &loss->bias_l2));
    return rs_get_real_within(contents, "l2_exponent", 0, DBL_MAX, &loss->l2_exponent);
}

static recsys_status get_learned_prior(const rs_contents *contents, const side_names *names, rs_factors *side)
{
    rs_learned_prior *learned = &side->learned;
    if (rs_find_tensor(contents, names->implicit))
        RS_TRY(rs_get_matrix(contents, names->implicit, side->n_rows, side->n_factors + 1, &learned->implicit));
    RS_TRY(rs_get_real_within(contents, names->penalty, DBL_MIN, DBL_MAX, &learned->penalty));
    RS_TRY(rs_get_matrix(contents, names->covariance, side->n_factors, side->n_factors, &learned->covariance));
    return rs_get_real_within(contents, names->bias_penalty, 0, DBL_MAX, &learned->bias_penalty);
}

static recsys_status get_item_weights(const rs_contents *contents, rs_factors *items)
{
    RS_TRY(rs_get_array(contents, "item_weights", RS_F32, items->n_rows, &items->weights));
    for (int32_t item = 0; item < items->n_rows; item++)
        if (items->weights[item] < 0)
            return rs_fail(RECSYS_ERROR_FORMAT, "item %d has a weight of %g", item, items->weights[item]);
    return RECSYS_OK;
}

/* `side` already has its shape. */
static recsys_status get_side(const rs_contents *contents, const side_names *names, const rs_loss *loss,
                              rs_factors *side)
{
    RS_TRY(rs_get_matrix(contents, names->values, side->n_rows, side->n_factors, &side->values));
    if (loss->has_biases)
        RS_TRY(rs_get_array(contents, names->biases, RS_F32, side->n_rows, &side->biases));
    if (loss->is_implicit)
        RS_TRY(rs_get_matrix(contents, names->gram, side->n_factors, side->n_factors, &side->gram));
    return loss->has_biases && rs_find_tensor(contents, names->penalty) ? get_learned_prior(contents, names, side)
                                                                        : RECSYS_OK;
}

static recsys_status get_factors(const rs_contents *contents, recsys_mf *model)
{
    int32_t n_users = 0;
    int64_t n_factors = 0;
    RS_TRY(rs_get_count(contents, "n_users", INT32_MAX, &n_users));
    RS_TRY(rs_get_integer(contents, "n_factors", 1, RS_MAX_FACTORS, &n_factors));
    model->users = (rs_factors){.n_rows = n_users, .n_factors = (int32_t)n_factors, .stride = n_factors};
    model->items = (rs_factors){.n_rows = model->base.n_items, .n_factors = (int32_t)n_factors, .stride = n_factors};
    RS_TRY(get_side(contents, &user_names, &model->loss, &model->users));
    if (model->loss.item_exponent > 0)
        RS_TRY(get_item_weights(contents, &model->items));
    return get_side(contents, &item_names, &model->loss, &model->items);
}

static recsys_status get_map(const rs_contents *contents, recsys_mf *model)
{
    const int32_t n_features = model->base.features ? model->base.features->matrix.n_columns : 0;
    if (n_features == 0 || !rs_find_tensor(contents, "feature_map"))
        return RECSYS_OK;
    RS_TRY(rs_get_matrix(contents, "feature_map", n_features, rs_mf_row_width(model), &model->map.rows));
    RS_TRY(rs_get_array(contents, "feature_scales", RS_F32, n_features, &model->map.scales));
    RS_TRY(rs_get_real_within(contents, "centre_length", 0, FLT_MAX, &model->map.typical_length));
    return rs_get_array(contents, "is_cold", RS_U8, model->base.n_items, &model->map.is_cold);
}

static recsys_status unpack(const rs_loaded *file, recsys_model *base)
{
    recsys_mf *model = (recsys_mf *)base;
    const rs_contents *contents = file->contents;
    RS_TRY(get_loss(contents, &model->loss));
    base->predicts_ratings = !model->loss.is_implicit;
    RS_TRY(get_factors(contents, model));
    RS_TRY(get_map(contents, model));
    RS_TRY(rs_get_ids(contents, "user_ids", model->users.n_rows, &model->user_ids));
    RS_TRY(rs_get_rating_range(contents, base));
    RS_TRY(rs_get_count(contents, "n_iterations", INT32_MAX, &base->report.n_iterations));
    return rs_get_flag(contents, "converged", &base->report.converged);
}

static void free_parts(recsys_model *base)
{
    recsys_mf *model = (recsys_mf *)base;
    rs_ids_release(model->user_ids);
    if (base->storage)
        return;
    rs_factors_free(&model->users);
    rs_factors_free(&model->items);
    rs_free(model->map.rows);
    rs_free(model->map.scales);
    rs_free(model->map.is_cold);
}

const rs_model_kind rs_mf_kind = {RECSYS_FILE_MF, "recsys_mf", sizeof(recsys_mf), free_parts, pack, unpack};
