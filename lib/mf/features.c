#include "mf/features.h"

#include "mf/settings.h"
#include "mf/summary.h"

#include <math.h>
#include <string.h>

/* What brings the scales of an item's features to a length of 1. */
static float inverse_length(const float *scales, rs_entries features)
{
    double square = 0;
    for (int32_t i = 0; i < features.count; i++)
        square += (double)scales[features.indices[i]] * scales[features.indices[i]];
    return square > 0 ? (float)(1 / sqrt(square)) : 0;
}

static recsys_status find_scales(const rs_csr *features, float **out)
{
    double *counts = NULL;
    RS_TRY(RS_ALLOC(*out, features->n_columns));
    RS_TRY(rs_count_columns(features, &counts));
    for (int32_t feature = 0; feature < features->n_columns; feature++)
        (*out)[feature] = (float)log1p(features->n_rows / fmax(counts[feature], 1));
    rs_free(counts);
    return RECSYS_OK;
}

recsys_status rs_mf_weigh_features(recsys_mf *model, int32_t threads, rs_csr *by_feature)
{
    rs_csr weighted = model->base.features->matrix;
    RS_TRY(find_scales(&weighted, &model->map.scales));
    RS_TRY(RS_ALLOC(weighted.values, rs_csr_n_entries(&weighted)));
    for (int32_t item = 0; item < weighted.n_rows; item++) {
        const float inverse = inverse_length(model->map.scales, rs_row_entries(&weighted, item));
        for (int64_t k = weighted.offsets[item]; k < weighted.offsets[item + 1]; k++)
            weighted.values[k] = inverse * model->map.scales[weighted.columns[k]];
    }
    const recsys_status status = rs_csr_transpose(&weighted, threads, by_feature);
    rs_free(weighted.values);
    return status;
}

void rs_mf_find_centre(const recsys_mf *model, int32_t item, float *centre)
{
    const int64_t width = rs_mf_row_width(model);
    const rs_entries features = rs_row_entries(&model->base.features->matrix, item);
    const float inverse = inverse_length(model->map.scales, features);
    memset(centre, 0, (size_t)width * sizeof *centre);
    for (int32_t i = 0; i < features.count; i++) {
        const float value = inverse * model->map.scales[features.indices[i]];
        const float *row = model->map.rows + features.indices[i] * width;
        for (int64_t j = 0; j < width; j++)
            centre[j] += value * row[j];
    }
}

static double length_of(const float *vector, int32_t n)
{
    double square = 0;
    for (int32_t j = 0; j < n; j++)
        square += (double)vector[j] * vector[j];
    return sqrt(square);
}

recsys_status rs_mf_take_map(rs_factorisation *fit, recsys_mf *model)
{
    rs_feature_map *map = &model->map;
    map->rows = fit->feature_map;
    fit->feature_map = NULL;
    RS_TRY(RS_ALLOC(map->is_cold, model->base.n_items));
    float *centre = NULL;
    RS_TRY(RS_ALLOC(centre, rs_mf_row_width(model)));
    double total = 0, count = 0;
    for (int32_t item = 0; item < model->base.n_items; item++) {
        map->is_cold[item] = rs_csr_row_length(&fit->by_item, item) == 0;
        if (map->is_cold[item] || !model->loss.is_implicit)
            continue;
        rs_mf_find_centre(model, item, centre);
        const double length = length_of(centre, model->items.n_factors);
        total += length;
        count += length > 0;
    }
    rs_free(centre);
    map->typical_length = total / fmax(count, 1);
    return rs_mf_place_cold_items(model);
}

recsys_status rs_mf_place_cold_items(recsys_mf *model)
{
    const rs_factors *items = &model->items;
    float *centre = NULL;
    RS_TRY(RS_ALLOC(centre, rs_mf_row_width(model)));
    for (int32_t item = 0; model->map.rows && item < items->n_rows; item++) {
        if (!model->map.is_cold[item])
            continue;
        rs_mf_find_centre(model, item, centre);
        const double length = length_of(centre, items->n_factors), typical = model->map.typical_length;
        const double scale = length > 0 && typical > 0 ? sqrt(typical / length) : 1;
        for (int32_t j = 0; j < items->n_factors; j++)
            rs_factors_row(items, item)[j] = (float)(scale * centre[j]);
        if (items->biases)
            items->biases[item] = centre[items->n_factors];
    }
    rs_free(centre);
    return RECSYS_OK;
}

recsys_status rs_mf_inherit_map(recsys_mf *made, const recsys_mf *model)
{
    if (!model->map.rows || !made->base.features)
        return RECSYS_OK;
    const int32_t n_features = model->base.features->matrix.n_columns;
    made->map.typical_length = model->map.typical_length;
    made->map.rows = rs_copy(model->map.rows, n_features * rs_mf_row_width(model), sizeof(float));
    made->map.scales = rs_copy(model->map.scales, n_features, sizeof(float));
    if (!made->map.rows || !made->map.scales)
        return RECSYS_ERROR_MEMORY;
    RS_TRY(RS_ALLOC(made->map.is_cold, made->base.n_items));
    for (int32_t item = 0; item < made->base.n_items; item++)
        made->map.is_cold[item] = item >= model->base.n_items || model->map.is_cold[item];
    return RECSYS_OK;
}

recsys_status rs_mf_add_items(const rs_algorithm *algorithm, const recsys_model *old, const recsys_options *options,
                              recsys_model *base)
{
    (void)algorithm, (void)options;
    const recsys_mf *model = recsys_model_as_mf(old);
    recsys_mf *made = (recsys_mf *)base;
    made->loss = model->loss;
    made->user_ids = rs_ids_retain(model->user_ids);
    base->predicts_ratings = old->predicts_ratings;
    base->min_rating = old->min_rating;
    base->max_rating = old->max_rating;
    RS_TRY(rs_factors_extend(&model->loss, &model->users, model->users.n_rows, &made->users));
    RS_TRY(rs_factors_extend(&model->loss, &model->items, base->n_items, &made->items));
    RS_TRY(rs_mf_inherit_map(made, model));
    return rs_mf_place_cold_items(made);
}
