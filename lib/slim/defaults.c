/* Both penalties are in the unit of a squared rating. The noise in a count of co-occurrences grows with the root of the
 * ratings that an item has, and on held-out parts of training sets the best l2 does too. l1 has little effect on the
 * ranking until it is a sizeable part of l2, and below that it only makes the model smaller. */
#include "slim/defaults.h"

#include <math.h>

#define L2_FACTOR 12.0
#define L1_OVER_L2 0.005

static double mean_square_without_outliers(const rs_csr *ratings)
{
    const double outlier = rs_csr_outlier_size(ratings);
    double sum = 0;
    for (int32_t user = 0; user < ratings->n_rows; user++)
        sum += rs_csr_clipped_squares(ratings, user, outlier);
    return sum > 0 ? sum / (double)rs_csr_n_entries(ratings) : 1;
}

void rs_slim_default_penalties(const rs_csr *ratings, double *l1, double *l2)
{
    const double ratings_per_item = (double)rs_csr_n_entries(ratings) / ratings->n_columns;
    const double suitable_l2 = L2_FACTOR * sqrt(ratings_per_item) * mean_square_without_outliers(ratings);
    if (isnan(*l1))
        *l1 = L1_OVER_L2 * suitable_l2;
    if (isnan(*l2))
        *l2 = suitable_l2;
}
