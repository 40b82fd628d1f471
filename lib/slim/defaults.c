/* Both penalties are in the unit of a squared value. The noise in a count of co-occurrences grows with the ratings that
 * an item has, and on held-out parts of training sets the best l2 does too; it also grows as the matrix gets sparser.
 * l1 has little effect on the ranking until it is a sizeable part of l2, and below that only makes the model smaller.
 */
#include "slim/defaults.h"

#include <math.h>

recsys_status rs_slim_default_penalty(const rs_slim_settings *settings, bool is_textbook, rs_penalty *out)
{
    const rs_csr *ratings = settings->weighted.ratings;
    double per_item = 0;
    RS_TRY(rs_entries_per_item(ratings, INT32_MAX, &per_item));
    int32_t n_users = 0;
    for (int32_t user = 0; user < ratings->n_rows; user++)
        n_users += rs_csr_row_length(ratings, user) > 0;
    out->l2 = (is_textbook ? 12 * sqrt(per_item) : 10 * pow(per_item * n_users, 0.2)) * rs_slim_value_scale(settings);
    out->l1 = (is_textbook ? 0.005 : 0.0005) * out->l2;
    if (settings->treated->half_life > 0)
        out->l1 = 0; /* any would cut off all that the older events tell */
    return RECSYS_OK;
}

rs_penalty rs_slim_default_observed_penalty(const rs_csr *ratings, bool are_centred)
{
    double sum = 0;
    for (int64_t k = 0; k < rs_csr_n_entries(ratings); k++)
        sum += (double)ratings->values[k] * ratings->values[k];
    const double mean_square = sum / (double)rs_csr_n_entries(ratings);
    return (rs_penalty){0.1 * mean_square, (are_centred ? 200 : 20) * mean_square};
}
