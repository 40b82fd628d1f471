/* Both penalties are in the unit of a squared value. The noise in a count of co-occurrences grows with the ratings that
 * an item has, and on held-out parts of training sets the best l2 does too; it also grows as the matrix gets sparser.
 * l1 has little effect on the ranking until it is a sizeable part of l2, and below that only makes the model smaller.
 */
#include "slim/defaults.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <math.h>

/* Of the users with at most `max_history` entries, and their items: a matrix that is indexed by raw ids may be mostly
 * empty columns. */
static recsys_status count_entries_per_item(const rs_csr *ratings, int32_t max_history, double *per_item)
{
    bool *is_rated = NULL;
    RS_TRY(RS_CALLOC(is_rated, ratings->n_columns));
    int64_t n_entries = 0, n_rated = 0;
    for (int32_t user = 0; user < ratings->n_rows; user++) {
        if (rs_csr_row_length(ratings, user) > max_history)
            continue;
        n_entries += rs_csr_row_length(ratings, user);
        for (int64_t k = ratings->offsets[user], end = ratings->offsets[user + 1]; k < end; k++)
            is_rated[ratings->columns[k]] = true;
    }
    for (int32_t item = 0; item < ratings->n_columns; item++)
        n_rated += is_rated[item];
    rs_free(is_rated);
    *per_item = (double)n_entries / (double)n_rated;
    return RECSYS_OK;
}

/* A length that no ordinary user of these ratings reaches. */
static recsys_status choose_max_history(const rs_csr *ratings, int32_t *out)
{
    enum { LEAST = 1000, TIMES_THE_MEDIAN = 30 };
    int32_t *users = NULL, n_active = 0;
    RS_TRY(RS_ALLOC(users, ratings->n_rows));
    const recsys_status status = rs_csr_order_by_length(ratings, users);
    for (int32_t user = 0; user < ratings->n_rows; user++)
        n_active += rs_csr_row_length(ratings, user) > 0;
    if (status == RECSYS_OK) {
        const int64_t median = rs_csr_row_length(ratings, users[(n_active - 1) / 2]);
        *out = (int32_t)rs_min(INT32_MAX, rs_max(LEAST, TIMES_THE_MEDIAN * median));
    }
    rs_free(users);
    return status;
}

static void move_towards(rs_weighting *weighting, const rs_weighting *other, double share)
{
    if (!other)
        return;
    weighting->user_exponent += share * (other->user_exponent - weighting->user_exponent);
    weighting->l2_exponent += share * (other->l2_exponent - weighting->l2_exponent);
    weighting->source_exponent += share * (other->source_exponent - weighting->source_exponent);
    weighting->target_exponent += share * (other->target_exponent - weighting->target_exponent);
}

recsys_status rs_slim_default_weighting(const rs_csr *ratings, const rs_default_weighting *defaults, rs_weighting *out)
{
    const double thin = 1.5, least_usual = 3.5, most_usual = 50, dense = 150; /* entries for each item */
    double per_item = 0;
    *out = defaults->usual;
    RS_TRY(choose_max_history(ratings, &out->max_history));
    RS_TRY(count_entries_per_item(ratings, out->max_history, &per_item));
    move_towards(out, defaults->thin, rs_ramp(per_item, least_usual, thin));
    move_towards(out, defaults->dense, rs_ramp(per_item, most_usual, dense));
    return RECSYS_OK;
}

recsys_status rs_slim_default_penalty(const rs_slim_settings *settings, bool is_textbook, rs_penalty *out)
{
    const rs_csr *ratings = settings->weighted.ratings;
    double per_item = 0;
    RS_TRY(count_entries_per_item(ratings, INT32_MAX, &per_item));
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
