#include "als/centres.h"

#include "als/moments.h"
#include "als/regression.h"

#include <string.h>

recsys_status rs_centres_start(const rs_factorisation *fit, rs_centres *centres)
{
    const rs_side *items = &fit->items;
    const int32_t n_items = items->factors.n_rows, n_rows = n_items + fit->by_feature.n_rows;
    RS_TRY(rs_factors_alloc_like(&items->factors, n_rows, &centres->penalised.factors));
    rs_factors_copy_rows(&items->factors, &centres->penalised.factors);
    RS_TRY(RS_CALLOC(centres->penalised.weights, n_rows));
    RS_TRY(RS_CALLOC(centres->bias_penalties, n_rows));
    RS_TRY(RS_ALLOC(centres->squares, items->factors.stride));

    float *weights = centres->penalised.weights, *bias_penalties = centres->bias_penalties;
    double n_rated = 0, total = 0, bias_total = 0;
    for (int32_t item = 0; item < n_items; item++) {
        if (rs_csr_row_length(items->ratings, item) == 0)
            continue;
        weights[item] = items->weights[item];
        bias_penalties[item] = rs_bias_penalty(&fit->loss, (float)(fit->loss.l2 * weights[item]));
        n_rated++;
        total += weights[item];
        bias_total += bias_penalties[item];
    }
    for (int32_t row = n_items; row < n_rows; row++) {
        weights[row] = (float)(total / n_rated / fit->feature_weight);
        bias_penalties[row] = (float)(bias_total / n_rated / fit->feature_weight);
    }
    return RECSYS_OK;
}

void rs_centres_free(rs_centres *centres)
{
    rs_factors_free(&centres->penalised.factors);
    rs_free(centres->penalised.weights);
    rs_free(centres->bias_penalties);
    rs_free(centres->squares);
}

static recsys_status improve_columns(const rs_factorisation *fit, const rs_factors *rows, const float *weights,
                                     int32_t first, int32_t end)
{
    const int32_t n_items = fit->items.factors.n_rows;
    const rs_regression regression = {&fit->by_feature,
                                      weights,
                                      *rows,
                                      rs_factors_row(rows, n_items),
                                      first,
                                      end,
                                      {weights[n_items], weights[n_items]}};
    return rs_regress(&regression, fit->run, &fit->convergence->watch);
}

recsys_status rs_centres_improve(const rs_factorisation *fit, const rs_centres *centres)
{
    const rs_factors *rows = &centres->penalised.factors;
    const int32_t k = rows->n_factors;
    RS_TRY(improve_columns(fit, rows, centres->penalised.weights, 0, k));
    return fit->loss.has_biases ? improve_columns(fit, rows, centres->bias_penalties, k, k + 1) : RECSYS_OK;
}

recsys_status rs_centres_penalty(const rs_factorisation *fit, const rs_centres *centres, double *penalty)
{
    const rs_factors *rows = &centres->penalised.factors;
    RS_TRY(rs_column_squares(rows, centres->penalised.weights, fit->run, centres->squares));
    *penalty = 0;
    for (int32_t j = 0; j < rows->n_factors; j++)
        *penalty += fit->loss.l2 / 2 * centres->squares[j];
    if (!fit->loss.has_biases)
        return RECSYS_OK;
    RS_TRY(rs_column_squares(rows, centres->bias_penalties, fit->run, centres->squares));
    *penalty += centres->squares[rows->n_factors] / 2;
    return RECSYS_OK;
}

recsys_status rs_centres_finish(rs_factorisation *fit, const rs_centres *centres)
{
    const rs_factors *rows = &centres->penalised.factors;
    const int64_t width = rows->n_factors + fit->loss.has_biases;
    RS_TRY(RS_ALLOC(fit->feature_map, fit->by_feature.n_rows * width));
    for (int64_t feature = 0; feature < fit->by_feature.n_rows; feature++)
        memcpy(fit->feature_map + feature * width, rs_factors_row(rows, fit->items.factors.n_rows + feature),
               (size_t)width * sizeof(float));
    return RECSYS_OK;
}
