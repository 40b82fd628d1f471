#include "mf/summary.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <float.h>
#include <math.h>
#include <string.h>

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

static uint32_t binade_of(float size)
{
    uint32_t bits = 0;
    memcpy(&bits, &size, sizeof bits);
    return bits >> (FLT_MANT_DIG - 1);
}

void rs_tally_ratings(const rs_csr *ratings, rs_rating_tally *out)
{
    *out = (rs_rating_tally){(double)rs_csr_n_entries(ratings)};
    if (out->n_entries == 0)
        return;
    float min = FLT_MAX, max = -FLT_MAX;
    rs_cover_ratings(ratings, &min, &max);
    const double each = ratings->values ? 1 : out->n_entries;
    double sum = 0, squares = 0;
    for (int64_t k = 0; k < count_values(ratings); k++) {
        const float value = rs_csr_value(ratings, k), size = fabsf(value);
        const double offset = (double)value - min;
        sum += offset;
        squares += offset * offset;
        out->counts[binade_of(size)] += each;
        out->sizes[binade_of(size)] += each * size;
    }
    out->min = min;
    out->max = max;
    out->sum = sum;
    out->squares = squares;
}

/* Adds the sums of `part`, taken about the total's least value. */
static void add_moments(rs_rating_tally *total, const rs_rating_tally *part)
{
    const double shift = part->min - total->min;
    total->sum += part->sum + shift * part->n_entries;
    total->squares += part->squares + shift * (2 * part->sum + shift * part->n_entries);
}

void rs_add_tally(rs_rating_tally *total, const rs_rating_tally *more)
{
    if (total->n_entries == 0 || more->n_entries == 0) {
        *total = more->n_entries > 0 ? *more : *total;
        return;
    }
    rs_rating_tally both = {total->n_entries + more->n_entries, fmin(total->min, more->min),
                            fmax(total->max, more->max)};
    add_moments(&both, total);
    add_moments(&both, more);
    for (int binade = 0; binade < RS_N_BINADES; binade++) {
        both.counts[binade] = total->counts[binade] + more->counts[binade];
        both.sizes[binade] = total->sizes[binade] + more->sizes[binade];
    }
    *total = both;
}

/* A size is cut down to the power of two that is 32 to 64 times the median of those above 0. */
static double mean_size(const rs_rating_tally *tally)
{
    int median = 1;
    double n_below = tally->counts[median];
    while (2 * n_below < tally->n_entries - tally->counts[0] && median < RS_N_BINADES - 1)
        n_below += tally->counts[++median];
    const int huge = median + 6;
    const double most = ldexp(FLT_MIN, huge - 1);
    double total = 0;
    for (int binade = 0; binade < RS_N_BINADES; binade++)
        total += binade < huge ? tally->sizes[binade] : tally->counts[binade] * most;
    return total / tally->n_entries;
}

void rs_summarise_tally(const rs_rating_tally *tally, rs_rating_summary *summary)
{
    const double n = tally->n_entries;
    if (n == 0)
        return;
    summary->n_entries = n;
    summary->min = (float)tally->min;
    summary->max = (float)tally->max;
    summary->mean = tally->min + tally->sum / n;
    summary->variance = fmax(tally->squares - tally->sum * tally->sum / n, 0) / n;
    summary->mean_size = mean_size(tally);
    double total = 0;
    for (int binade = 0; binade < RS_N_BINADES; binade++)
        total += tally->sizes[binade];
    summary->biased_size = total > 0 ? n * (summary->variance + summary->mean * summary->mean) / total : 0;
}

void rs_tally_degree(rs_degree_tally *tally, double degree)
{
    if (degree < 1)
        return;
    const int bin = (int)rs_min(ilogb(degree), RS_N_DEGREE_BINS - 1);
    tally->rows[bin]++;
    tally->entries[bin] += degree;
    tally->squares[bin] += degree * degree;
}

void rs_add_degrees(rs_degree_tally *total, const rs_degree_tally *more)
{
    for (int bin = 0; bin < RS_N_DEGREE_BINS; bin++) {
        total->rows[bin] += more->rows[bin];
        total->entries[bin] += more->entries[bin];
        total->squares[bin] += more->squares[bin];
    }
}

/* Without the few longest rows, so that a bot does not decide it. */
static double find_skew(const rs_degree_tally *tally, double *n_rated)
{
    const double few = 8;
    double rows = 0, entries = 0, squares = 0;
    *n_rated = 0;
    for (int bin = RS_N_DEGREE_BINS - 1; bin >= 0; bin--) {
        *n_rated += tally->rows[bin];
        if (*n_rated <= few)
            continue;
        rows += tally->rows[bin];
        entries += tally->entries[bin];
        squares += tally->squares[bin];
    }
    return rows > 0 ? squares * rows / (entries * entries) : 1;
}

void rs_summarise_degrees(const rs_degree_tally *users, const rs_degree_tally *items, rs_rating_summary *summary)
{
    summary->skew = sqrt(find_skew(users, &summary->n_rated_users) * find_skew(items, &summary->n_rated_items));
}

recsys_status rs_count_columns(const rs_csr *ratings, double **out)
{
    double *counts = NULL;
    RS_TRY(RS_CALLOC(counts, ratings->n_columns));
    for (int64_t k = 0, end = rs_csr_n_entries(ratings); k < end; k++)
        counts[ratings->columns[k]]++;
    *out = counts;
    return RECSYS_OK;
}

static recsys_status count_rated(const rs_csr *ratings, rs_rating_summary *summary)
{
    rs_degree_tally users = {0}, items = {0};
    double *counts = NULL;
    RS_TRY(rs_count_columns(ratings, &counts));
    for (int32_t item = 0; item < ratings->n_columns; item++)
        rs_tally_degree(&items, counts[item]);
    for (int32_t user = 0; user < ratings->n_rows; user++)
        rs_tally_degree(&users, rs_csr_row_length(ratings, user));
    rs_free(counts);
    rs_summarise_degrees(&users, &items, summary);
    return RECSYS_OK;
}

recsys_status rs_summarise_ratings(const rs_csr *ratings, rs_rating_summary *out)
{
    *out = (rs_rating_summary){0};
    if (rs_csr_n_entries(ratings) == 0)
        return RECSYS_OK;
    *out = (rs_rating_summary){ratings->n_rows, ratings->n_columns};
    rs_rating_tally tally;
    rs_tally_ratings(ratings, &tally);
    rs_summarise_tally(&tally, out);
    return count_rated(ratings, out);
}

double rs_rating_spread(const rs_rating_summary *ratings, const rs_loss *loss)
{
    const double square = ratings->variance + (loss->has_biases ? 0 : ratings->mean * ratings->mean);
    return loss->is_implicit || square == 0 ? 1 : sqrt(square);
}
