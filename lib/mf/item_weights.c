#include "mf/item_weights.h"

#include "mf/summary.h"

#include <math.h>

recsys_status rs_weigh_counts(rs_loss *loss, int32_t n_items, const double *counts, float **out)
{
    if (loss->item_scale == 0) {
        double total = 0, weighted = 0;
        for (int32_t item = 0; item < n_items; item++) {
            total += counts[item];
            weighted += counts[item] * pow(fmax(counts[item], 1), -loss->item_exponent);
        }
        loss->item_scale = total / weighted;
    }
    RS_TRY(RS_ALLOC(*out, n_items));
    for (int32_t item = 0; item < n_items; item++)
        (*out)[item] = rs_item_weight(loss, counts[item]);
    return RECSYS_OK;
}

recsys_status rs_weigh_items(rs_loss *loss, const rs_csr *ratings, float **weights)
{
    if (loss->item_exponent == 0)
        return RECSYS_OK;
    double *counts = NULL;
    RS_TRY(rs_count_columns(ratings, &counts));
    rs_free(*weights);
    *weights = NULL;
    const recsys_status status = rs_weigh_counts(loss, ratings->n_columns, counts, weights);
    rs_free(counts);
    return status;
}
