#include "slim/degree.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "elasticnet/elasticnet.h"

#include <math.h>
#include <string.h>

recsys_status rs_entries_per_item(const rs_csr *ratings, int32_t max_history, double *per_item)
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

recsys_status rs_weighting_by_default(const rs_csr *ratings, const rs_default_weighting *defaults, rs_weighting *out)
{
    const double thin = 1.5, least_usual = 3.5, most_usual = 50, dense = 150; /* entries for each item */
    double per_item = 0;
    *out = defaults->usual;
    RS_TRY(choose_max_history(ratings, &out->max_history));
    RS_TRY(rs_entries_per_item(ratings, out->max_history, &per_item));
    move_towards(out, defaults->thin, rs_ramp(per_item, least_usual, thin));
    move_towards(out, defaults->dense, rs_ramp(per_item, most_usual, dense));
    return RECSYS_OK;
}

static recsys_status leave_out_long_histories(rs_weighted *self, int32_t max_history, rs_run *run)
{
    const rs_csr *all = self->ratings;
    rs_csr_size size = rs_csr_size_of(all);
    for (int32_t user = 0; max_history > 0 && user < all->n_rows; user++)
        size.n_entries -= rs_csr_row_length(all, user) > max_history ? rs_csr_row_length(all, user) : 0;
    if (size.n_entries == rs_csr_n_entries(all))
        return RECSYS_OK;
    if (size.n_entries == 0)
        return rs_fail(RECSYS_ERROR_DATA, "every user has more than max_history=%d entries", max_history);

    rs_csr *kept = &self->kept;
    run->memory_held += rs_csr_bytes(size);
    RS_TRY(rs_csr_alloc(size.n_rows, size.n_columns, size.n_entries, size.has_values, kept));
    for (int32_t user = 0; user < all->n_rows; user++) {
        const size_t length = rs_csr_row_length(all, user) > max_history ? 0 : (size_t)rs_csr_row_length(all, user);
        memcpy(kept->columns + kept->offsets[user], all->columns + all->offsets[user], length * sizeof *all->columns);
        if (all->values)
            memcpy(kept->values + kept->offsets[user], all->values + all->offsets[user], length * sizeof *all->values);
        kept->offsets[user + 1] = kept->offsets[user] + (int64_t)length;
    }
    self->ratings = kept;
    return RECSYS_OK;
}

/* Gives (count / mean)^exponent. A count of 0 is left out of the mean, and gives 1. */
static recsys_status powers_of_degrees(const int32_t *counts, int32_t n, double exponent, float **out)
{
    double total = 0, n_active = 0;
    for (int32_t k = 0; k < n; k++) {
        total += counts[k];
        n_active += counts[k] > 0;
    }
    RS_TRY(RS_ALLOC(*out, n));
    for (int32_t k = 0; k < n; k++)
        (*out)[k] = counts[k] > 0 ? (float)pow(counts[k] * n_active / total, exponent) : 1;
    return RECSYS_OK;
}

static recsys_status weigh(rs_weighted *self, const rs_weighting *weighting, int32_t *counts)
{
    const rs_csr *ratings = self->ratings;
    for (int64_t k = 0, end = rs_csr_n_entries(ratings); k < end; k++)
        counts[ratings->columns[k]]++;
    if (weighting->l2_exponent != 0)
        RS_TRY(powers_of_degrees(counts, ratings->n_columns, weighting->l2_exponent, &self->l2_scales));
    if (weighting->source_exponent != 0)
        RS_TRY(powers_of_degrees(counts, ratings->n_columns, weighting->source_exponent, &self->source_scales));
    if (weighting->target_exponent != 0)
        RS_TRY(powers_of_degrees(counts, ratings->n_columns, -weighting->target_exponent, &self->target_scales));
    if (weighting->user_exponent != 0) {
        for (int32_t user = 0; user < ratings->n_rows; user++)
            counts[user] = rs_csr_row_length(ratings, user);
        RS_TRY(powers_of_degrees(counts, ratings->n_rows, -weighting->user_exponent, &self->user_weights));
        rs_round_user_weights(self->user_weights, ratings->n_rows);
    }
    return RECSYS_OK;
}

recsys_status rs_weighted_init(rs_weighted *self, const rs_csr *ratings, const rs_weighting *weighting, rs_run *run)
{
    self->ratings = ratings;
    RS_TRY(leave_out_long_histories(self, weighting->max_history, run));
    if (weighting->user_exponent == 0 && weighting->l2_exponent == 0 && weighting->source_exponent == 0 &&
        weighting->target_exponent == 0)
        return RECSYS_OK;

    const int64_t n_counts = rs_max(ratings->n_rows, ratings->n_columns);
    run->memory_held += sizeof(float) * (ratings->n_rows + 3.0 * ratings->n_columns);
    int32_t *counts = NULL;
    RS_TRY(RS_CALLOC(counts, n_counts));
    const recsys_status status = weigh(self, weighting, counts);
    rs_free(counts);
    return status;
}

void rs_weighted_free(rs_weighted *self)
{
    rs_free(self->user_weights);
    rs_free(self->l2_scales);
    rs_free(self->source_scales);
    rs_free(self->target_scales);
    rs_csr_free(&self->kept);
}

void rs_weighted_scale_targets(const rs_weighted *self, rs_csr *weights)
{
    for (int64_t k = 0, end = self->target_scales ? rs_csr_n_entries(weights) : 0; k < end; k++)
        weights->values[k] *= self->target_scales[weights->columns[k]];
}

void rs_weighted_unscale(const rs_weighted *self, rs_csr *weights)
{
    for (int32_t source = 0; source < weights->n_rows; source++)
        for (int64_t k = weights->offsets[source]; k < weights->offsets[source + 1]; k++)
            weights->values[k] /= (self->source_scales ? self->source_scales[source] : 1) *
                                  (self->target_scales ? self->target_scales[weights->columns[k]] : 1);
}
