#include "mf/summary.h"

#include <float.h>
#include <math.h>

rs_rating_summary rs_summarise_ratings(const rs_csr *ratings)
{
    const int64_t n = rs_csr_n_entries(ratings);
    rs_rating_summary summary = {ratings->n_rows, ratings->n_columns, (double)n, FLT_MAX, -FLT_MAX};
    if (n == 0)
        return summary;

    /* Offsets from the first value keep the variance from cancelling. */
    const float first = summary.min = summary.max = rs_csr_value(ratings, 0);
    double sum = 0, squares = 0, sizes = ratings->values ? 0 : (double)n;
    for (int64_t k = 0; ratings->values && k < n; k++) {
        const float value = ratings->values[k];
        const double offset = (double)value - first;
        summary.min = value < summary.min ? value : summary.min;
        summary.max = value > summary.max ? value : summary.max;
        sum += offset;
        squares += offset * offset;
        sizes += fabsf(value);
    }
    summary.mean = first + sum / (double)n;
    summary.variance = fmax(squares - sum * sum / (double)n, 0) / (double)n;
    summary.mean_size = sizes / (double)n;
    return summary;
}

double rs_rating_spread(const rs_rating_summary *ratings, const rs_loss *loss)
{
    const double square = ratings->variance + (loss->has_biases ? 0 : ratings->mean * ratings->mean);
    return loss->is_implicit || square == 0 ? 1 : sqrt(square);
}
