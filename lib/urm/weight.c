/* Replacing a URM's values with weights. For TF-IDF and BM25 a user is a document, and an item is a term. */
#include "core/option_table.h"
#include "urm/events.h"
#include "urm/times.h"

#include <float.h>
#include <math.h>

enum { SCHEME_LOG, SCHEME_TFIDF, SCHEME_BM25 };

typedef struct {
    int32_t scheme;
    double scale, k1, b;
} weighting;

static const rs_option rows[] = {
    {"scheme", RS_CHOICE, offsetof(weighting, scheme), "log", "The formula", .choices = "log|tfidf|bm25"},
    {"scale", RS_REAL, offsetof(weighting, scale), "1", "log: the weight is ln(1 + value / scale)", 1e-30, 1e30},
    {"k1", RS_REAL, offsetof(weighting, k1), "1.2", "bm25: how slowly a weight levels off", .maximum = 1e30},
    {"b", RS_REAL, offsetof(weighting, b), "0.75", "bm25: how much a user's total counts against it", .maximum = 1},
};
static const recsys_option_table table = {"recsys_urm_weight", rows, RS_COUNT(rows)};

const recsys_option_table *recsys_urm_weight_options(void)
{
    return &table;
}

static double sum_values(const rs_csr *ratings, int64_t first, int64_t end)
{
    double sum = 0;
    for (int64_t k = first; k < end; k++)
        sum += rs_csr_value(ratings, k);
    return sum;
}

/* The weight before the item's factor. `length` is the user's total over the mean total. */
static double saturate(const weighting *how, double value, double length)
{
    if (how->scheme == SCHEME_LOG)
        return log1p(value / how->scale);
    if (how->scheme == SCHEME_TFIDF || value == 0)
        return value;
    return value * (how->k1 + 1) / (value + how->k1 * (1 - how->b + how->b * length));
}

/* Both forms stay positive for an item that every user has. */
static double inverse_frequency(int32_t scheme, double n_users, double n_holders)
{
    if (scheme == SCHEME_TFIDF)
        return 1 + log((1 + n_users) / (1 + n_holders));
    return scheme == SCHEME_BM25 ? log1p((n_users - n_holders + 0.5) / (n_holders + 0.5)) : 1;
}

/* Events that add up share their entry's weight in proportion. Others are weighted each as if it were alone. */
static double weigh_event(const weighting *how, bool adds_up, double event, double entry, double length)
{
    if (!adds_up)
        return saturate(how, fmax(event, 0), length);
    return entry > 0 ? saturate(how, entry, length) * (event / entry) : 0;
}

static recsys_status fail_to_weight(const recsys_urm *urm, int32_t user, int32_t item, float value)
{
    const rs_entry_label label = rs_urm_label(urm, user, item);
    return rs_fail(RECSYS_ERROR_DATA, "user %s has the value %g for item %s, which is too %s to weight", label.user,
                   value, label.item, value < 0 ? "low (negative)" : "large");
}

/* `weighted` has the events of `urm`, unmerged. `factors` has a 0 for each item. */
static recsys_status weigh_events(const recsys_urm *urm, const weighting *how, double *factors, recsys_urm *weighted)
{
    const rs_csr *ratings = &urm->ratings;
    for (int64_t k = 0; k < rs_csr_n_entries(ratings); k++)
        factors[ratings->columns[k]]++;
    for (int32_t item = 0; item < ratings->n_columns; item++)
        factors[item] = (float)inverse_frequency(how->scheme, ratings->n_rows, factors[item]);

    RS_TRY(rs_urm_spell_out_values(weighted));
    const rs_csr *events = &weighted->ratings;
    const bool adds_up = urm->duplicates == RS_DUPLICATES_SUM;
    const double total = sum_values(ratings, 0, rs_csr_n_entries(ratings));
    int64_t entry = -1;
    for (int32_t user = 0; user < ratings->n_rows; user++) {
        const double length =
            sum_values(ratings, ratings->offsets[user], ratings->offsets[user + 1]) * ratings->n_rows / total;
        for (int64_t k = events->offsets[user]; k < events->offsets[user + 1]; k++) {
            entry += rs_starts_entry(events, user, k);
            const int32_t item = events->columns[k];
            const float value = rs_csr_value(ratings, entry);
            events->values[k] = (float)(weigh_event(how, adds_up, events->values[k], value, length) * factors[item]);
            if (value < 0 || !isfinite(events->values[k]))
                return fail_to_weight(urm, user, item, value);
        }
    }
    weighted->is_weighted = true;
    return rs_urm_merge(weighted);
}

recsys_status recsys_urm_weight(const recsys_urm *urm, const recsys_options *options, recsys_urm **out)
{
    RS_MASK_TRAPS;
    static const char *const refused[][2] = {
        {"k1|b", "scheme=log"}, {"scale|k1|b", "scheme=tfidf"}, {"scale", "scheme=bm25"}};
    RS_REQUIRE(urm);
    RS_REQUIRE(out);
    weighting how = {0};
    RS_TRY(rs_options_read(options, &table, &how));
    RS_TRY(rs_options_refuse(options, refused[how.scheme][0], refused[how.scheme][1]));

    recsys_urm *weighted = NULL;
    RS_TRY(rs_urm_unmerge(urm, NULL, &weighted));
    double *factors = rs_calloc(urm->ratings.n_columns, sizeof *factors);
    const recsys_status status = factors ? weigh_events(urm, &how, factors, weighted) : RECSYS_ERROR_MEMORY;
    rs_free(factors);
    return rs_urm_finish(weighted, status, out);
}

/* A return is as old as what it takes back, or else it would outweigh it. So where events add up, those against their
 * entry's sign become 0, and the others share the entry's value. */
static void net_out(const rs_csr *entries, const rs_csr *events)
{
    for (int32_t user = 0; user < entries->n_rows; user++) {
        int64_t end = events->offsets[user];
        for (int64_t entry = entries->offsets[user]; entry < entries->offsets[user + 1]; entry++) {
            const int64_t first = end;
            const double net = rs_csr_value(entries, entry);
            double gross = 0;
            for (; end < events->offsets[user + 1] && events->columns[end] == entries->columns[entry]; end++)
                gross += events->values[end] * net > 0 ? events->values[end] : 0;
            for (int64_t k = first; k < end; k++)
                events->values[k] = events->values[k] * net > 0 ? (float)(events->values[k] * (net / gross)) : 0;
        }
    }
}

/* `urm` has the events of `source`, unmerged. */
static recsys_status decay_events(const recsys_urm *source, recsys_urm *urm, double half_life, double present)
{
    RS_TRY(rs_urm_spell_out_values(urm));
    if (urm->duplicates == RS_DUPLICATES_SUM)
        net_out(&source->ratings, &urm->ratings);
    float *values = urm->ratings.values;
    for (int64_t k = 0; k < rs_csr_n_entries(&urm->ratings); k++) {
        const float decayed = values[k] * (float)rs_decay(urm->times[k], present, half_life);
        values[k] = values[k] != 0 && fabsf(decayed) < FLT_MIN ? copysignf(FLT_MIN, values[k]) : decayed;
    }
    urm->is_weighted |= urm->half_life > 0; /* it can record only one decay */
    urm->half_life = half_life;
    urm->present = present;
    return rs_urm_merge(urm);
}

recsys_status recsys_urm_decay_at(const recsys_urm *urm, double half_life, double present, recsys_urm **out)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(urm);
    RS_REQUIRE(out);
    if (!(half_life > 0 && isfinite(half_life)))
        return rs_fail(RECSYS_ERROR_ARGUMENT, "half_life is %g, not a positive number of seconds", half_life);
    if (!isfinite(present))
        return rs_fail(RECSYS_ERROR_ARGUMENT, "present is %g, not a time", present);
    RS_TRY(rs_urm_require_times(urm, "recsys_urm_decay"));
    recsys_urm *decayed = NULL;
    RS_TRY(rs_urm_unmerge(urm, NULL, &decayed));
    return rs_urm_finish(decayed, decay_events(urm, decayed, half_life, present), out);
}

recsys_status recsys_urm_decay(const recsys_urm *urm, double half_life, recsys_urm **out)
{
    RS_MASK_TRAPS;
    double present = 0;
    if (recsys_urm_has_times(urm))
        RS_TRY(rs_urm_present(urm, half_life, &present));
    return recsys_urm_decay_at(urm, half_life, present, out);
}
