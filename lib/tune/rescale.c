#include "tune/rescale.h"

#include "slim/slim.h"

static void find_powers(const recsys_model *model, double exponent, float *powers)
{
    double total = 0, n_active = 0;
    for (int32_t item = 0; item < model->n_items; item++) {
        total += model->popularity[item];
        n_active += model->popularity[item] > 0;
    }
    for (int32_t item = 0; item < model->n_items; item++)
        powers[item] = total > 0 ? (float)pow(fmaxf(model->popularity[item], 1) * n_active / total, exponent) : 1;
}

static recsys_status fill(const recsys_slim *model, const float *sources, const float *targets, recsys_slim *made)
{
    const rs_csr *weights = &model->weights;
    RS_TRY(rs_model_describe_as(&made->base, &model->base));
    RS_TRY(rs_csr_alloc(weights->n_rows, weights->n_columns, rs_csr_n_entries(weights), true, &made->weights));
    rs_csr_copy_out(weights, made->weights.offsets, made->weights.columns, NULL);
    for (int32_t source = 0; source < weights->n_rows; source++)
        for (int64_t k = weights->offsets[source]; k < weights->offsets[source + 1]; k++)
            made->weights.values[k] = weights->values[k] * sources[source] * targets[weights->columns[k]];
    return RECSYS_OK;
}

recsys_status rs_rescale(const recsys_model *model, double source_exponent, double target_exponent, recsys_model **out)
{
    float *powers = NULL;
    RS_TRY(RS_ALLOC(powers, 2 * (int64_t)model->n_items));
    find_powers(model, source_exponent, powers);
    find_powers(model, -target_exponent, powers + model->n_items);
    recsys_slim *made = NULL;
    recsys_status status = rs_model_new(&rs_slim_kind, &made);
    if (status == RECSYS_OK)
        status = fill(recsys_model_as_slim(model), powers, powers + model->n_items, made);
    rs_free(powers);
    return rs_model_finish(made, status, out);
}
