/* A model from the caller's own weights. */
#include "slim/slim.h"

static recsys_status copy_non_zeros(const rs_csr *given, rs_csr *weights)
{
    RS_TRY(rs_csr_alloc(given->n_rows, given->n_rows, rs_csr_n_entries(given), true, weights));
    int64_t count = 0;
    for (int32_t row = 0; row < given->n_rows; row++) {
        for (int64_t k = given->offsets[row]; k < given->offsets[row + 1]; k++) {
            const float weight = rs_csr_value(given, k);
            if (given->columns[k] == row && weight != 0)
                return rs_fail(RECSYS_ERROR_DATA, "item %d has the weight %g on itself: the diagonal must be 0", row,
                               weight);
            weights->columns[count] = given->columns[k];
            weights->values[count] = weight;
            count += weight != 0;
        }
        weights->offsets[row + 1] = count;
    }
    return RECSYS_OK;
}

static recsys_status fill(recsys_slim *model, const rs_csr *given, const recsys_urm *catalogue)
{
    if (!catalogue)
        RS_TRY(rs_model_set_items(&model->base, (rs_axis){given->n_rows, NULL}, ""));
    else if (catalogue->ratings.n_columns == given->n_rows)
        RS_TRY(rs_model_describe(&model->base, catalogue, &(rs_model_settings){0}, ""));
    else
        return rs_fail(RECSYS_ERROR_ARGUMENT, "n_items is %d, but the catalogue has %d items", given->n_rows,
                       catalogue->ratings.n_columns);
    model->base.report.converged = true;
    return copy_non_zeros(given, &model->weights);
}

recsys_status recsys_slim_from_weights(int32_t n_items, const int64_t *offsets, const int32_t *items,
                                       const float *weights, const recsys_urm *catalogue, recsys_slim **out)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(out);
    /* A square URM does the checking and sorting. */
    recsys_urm *checked = NULL;
    recsys_status status = recsys_urm_from_csr(n_items, n_items, offsets, items, weights, NULL, &checked);
    if (status != RECSYS_OK)
        return rs_fail(status, "in the weights, whose rows are called users here: %s", recsys_last_error());

    recsys_slim *model = NULL;
    if (!weights && offsets[n_items] > 0)
        status = rs_fail(RECSYS_ERROR_ARGUMENT, "weights is NULL");
    else if ((status = rs_model_new(&rs_slim_kind, &model)) == RECSYS_OK)
        status = fill(model, &checked->ratings, catalogue);
    recsys_urm_free(checked);
    return rs_model_finish(model, status, out);
}
