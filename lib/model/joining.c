#include "model/joining.h"

#include "catalogue/catalogue.h"

/* *urm may be shared, and is replaced by a copy that can be given features. */
static recsys_status make_private(recsys_urm **urm, const recsys_urm *original)
{
    if (*urm != original)
        return RECSYS_OK;
    recsys_urm_free(*urm);
    *urm = NULL;
    return rs_urm_select(original, NULL, urm);
}

recsys_status rs_join_catalogue(const recsys_options *options, const recsys_urm *ratings, recsys_urm **out)
{
    const rs_option_entry *given = rs_options_find(options, "catalogue");
    if (!given || ratings->features)
        return RECSYS_OK;
    const recsys_catalogue *catalogue = given->handle.object;
    if (!catalogue)
        return rs_fail(RECSYS_ERROR_OPTION, "the option catalogue is not text: set it by recsys_options_set_catalogue");
    RS_TRY(rs_catalogue_join(catalogue, ratings, out));
    RS_TRY(make_private(out, ratings));
    RS_TRY(RS_CALLOC((*out)->features, 1));
    return rs_catalogue_features(catalogue, rs_urm_items(*out), NULL, (*out)->features);
}

/* The model's items, and then the others of `rated`. The caller releases *ids even after a failure. */
static recsys_status unite_items(const recsys_model *model, rs_axis rated, int32_t *count, rs_ids **ids)
{
    if (!model->item_ids || !rated.ids) {
        *ids = rs_ids_retain(model->item_ids);
        *count = *ids || model->n_items > rated.count ? model->n_items : rated.count;
        return RECSYS_OK;
    }
    RS_TRY(rs_ids_copy(model->item_ids, ids));
    for (int32_t item = 0, index = 0; item < rated.count; item++)
        RS_TRY(rs_ids_add(*ids, rs_span_of(rs_ids_name(rated.ids, item)), &index));
    *count = rs_ids_count(*ids);
    return RECSYS_OK;
}

recsys_status rs_join_model(const recsys_model *model, const recsys_urm *ratings, recsys_urm **out)
{
    int32_t count = 0;
    rs_ids *ids = NULL;
    recsys_status status = unite_items(model, rs_urm_items(ratings), &count, &ids);
    if (status == RECSYS_OK)
        status = rs_urm_align(ratings, rs_urm_users(ratings), (rs_axis){count, ids, .has_unrated = true}, out);
    rs_ids_release(ids);
    RS_TRY(status);
    RS_TRY(make_private(out, ratings));
    return rs_features_copy(model->features, count, NULL, &(*out)->features);
}

static recsys_status add_features(recsys_model *model, const recsys_model *other, const recsys_catalogue *catalogue)
{
    rs_features found = {0};
    recsys_status status = rs_catalogue_features(catalogue, rs_model_items(model), other->features->names, &found);
    if (status == RECSYS_OK && rs_csr_n_entries(&found.matrix) == 0)
        status =
            rs_fail(RECSYS_ERROR_DATA, "no item of the catalogue has a feature that the model knows, such as %.64s",
                    found.matrix.n_columns > 0 ? rs_ids_name(found.names, 0) : "none");
    if (status == RECSYS_OK) {
        rs_features_delete(model->features);
        model->features = NULL;
        status = rs_features_copy(other->features, model->n_items, &found.matrix, &model->features);
    }
    rs_features_free(&found);
    return status;
}

recsys_status rs_model_describe_with(recsys_model *model, const recsys_model *other, const recsys_catalogue *catalogue)
{
    int32_t count = 0;
    rs_ids *ids = NULL;
    RS_TRY(rs_catalogue_extend(catalogue, rs_model_items(other), &count, &ids));
    const recsys_status status = rs_model_describe_extended(model, other, (rs_axis){count, ids});
    rs_ids_release(ids);
    return status == RECSYS_OK ? add_features(model, other, catalogue) : status;
}
