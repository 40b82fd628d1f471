#include "mf/summary.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <math.h>

/* One entry stands for all where there are no values. */
static int64_t count_values(const rs_csr *ratings)
{
    return ratings->values ? rs_csr_n_entries(ratings) : rs_min(rs_csr_n_entries(ratings), 1);
}

void rs_cover_ratings(const rs_csr *ratings, float *min, float *max)
{
    float least = *min, most = *max;
    for (int64_t k = 0; k < count_values(ratings); k++) {
        const float value = rs_csr_value(ratings, k);
        least = value < least ? value : least;
        most = value > most ? value : most;
    }
    *min = least;
    *max = most;
}

/* Offsets from the least value keep the variance from cancelling. */
static void find_moments(const rs_csr *ratings, rs_rating_summary *summary)
{
    const int64_t n = count_values(ratings);
    const double huge = 50 * rs_csr_typical_size(ratings);
    double sum = 0, squares = 0, sizes = 0;
    for (int64_t k = 0; k < n; k++) {
        const double value = rs_csr_value(ratings, k), offset = value - summary->min;
        sum += offset;
        squares += offset * offset;
        sizes += fabs(value) < huge ? fabs(value) : huge;
    }
    summary->mean = summary->min + sum / (double)n;
    summary->variance = fmax(squares - sum * sum / (double)n, 0) / (double)n;
    summary->mean_size = sizes / (double)n;
}

static recsys_status count_rated(const rs_csr *ratings, rs_rating_summary *summary)
{
    bool *is_rated = NULL;
    RS_TRY(RS_CALLOC(is_rated, ratings->n_columns));
    for (int64_t k = 0; k < rs_csr_n_entries(ratings); k++)
        is_rated[ratings->columns[k]] = true;
    for (int32_t item = 0; item < ratings->n_columns; item++)
        summary->n_rated_items += is_rated[item];
    for (int32_t user = 0; user < ratings->n_rows; user++)
        summary->n_rated_users += rs_csr_row_length(ratings, user) > 0;
    rs_free(is_rated);
    return RECSYS_OK;
}

recsys_status rs_summarise_ratings(const rs_csr *ratings, rs_rating_summary *out)
{
    *out = (rs_rating_summary){0};
    if (rs_csr_n_entries(ratings) == 0)
        return RECSYS_OK;
    *out = (rs_rating_summary){ratings->n_rows, ratings->n_columns, (double)rs_csr_n_entries(ratings)};
    out->min = out->max = rs_csr_value(ratings, 0);
    rs_cover_ratings(ratings, &out->min, &out->max);
    find_moments(ratings, out);
    return count_rated(ratings, out);
}

double rs_rating_spread(const rs_rating_summary *ratings, const rs_loss *loss)
{
    const double square = ratings->variance + (loss->has_biases ? 0 : ratings->mean * ratings->mean);
    return loss->is_implicit || square == 0 ? 1 : sqrt(square);
}
