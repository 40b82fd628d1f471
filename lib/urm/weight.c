/* Replacing a URM's values with weights. For TF-IDF and BM25 a user is a document, and an item is a term. */
#include "urm/model_info.h"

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

static double sum_values(const float *values, int64_t first, int64_t end)
{
    double sum = 0;
    for (int64_t k = first; k < end; k++)
        sum += values[k];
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

static recsys_status weigh_entries(recsys_urm *urm, const weighting *how, float *factors)
{
    rs_csr *ratings = &urm->ratings;
    RS_TRY(rs_urm_spell_out_values(urm));
    RS_TRY(rs_urm_popularity(urm, 0, factors));
    for (int32_t item = 0; item < ratings->n_columns; item++)
        factors[item] = (float)inverse_frequency(how->scheme, ratings->n_rows, factors[item]);

    const double total = sum_values(ratings->values, 0, rs_csr_n_entries(ratings));
    for (int32_t user = 0; user < ratings->n_rows; user++) {
        const int64_t end = ratings->offsets[user + 1];
        const double length = sum_values(ratings->values, ratings->offsets[user], end) * ratings->n_rows / total;
        for (int64_t k = ratings->offsets[user]; k < end; k++) {
            const float value = ratings->values[k];
            ratings->values[k] = (float)(saturate(how, value, length) * factors[ratings->columns[k]]);
            if (value < 0 || !isfinite(ratings->values[k]))
                return rs_fail(RECSYS_ERROR_DATA, "user %d has the value %g for item %d, which is too %s to weight",
                               user, value, ratings->columns[k], value < 0 ? "low (negative)" : "large");
        }
    }
    return RECSYS_OK;
}

recsys_status recsys_urm_weight(const recsys_urm *urm, const recsys_options *options, recsys_urm **out)
{
    static const char *const refused[][2] = {
        {"k1|b", "scheme=log"}, {"scale|k1|b", "scheme=tfidf"}, {"scale", "scheme=bm25"}};
    RS_REQUIRE(urm);
    RS_REQUIRE(out);
    weighting how = {0};
    RS_TRY(rs_options_read(options, &table, &how));
    RS_TRY(rs_options_refuse(options, refused[how.scheme][0], refused[how.scheme][1]));

    recsys_urm *weighted = NULL;
    RS_TRY(rs_urm_select(urm, NULL, &weighted));
    float *factors = rs_alloc(urm->ratings.n_columns, sizeof *factors);
    const recsys_status status = factors ? weigh_entries(weighted, &how, factors) : RECSYS_ERROR_MEMORY;
    rs_free(factors);
    return rs_urm_finish(weighted, status, out);
}

recsys_status recsys_urm_decay(const recsys_urm *urm, double half_life, recsys_urm **out)
{
    RS_REQUIRE(urm);
    RS_REQUIRE(out);
    if (!(half_life > 0 && isfinite(half_life)))
        return rs_fail(RECSYS_ERROR_ARGUMENT, "half_life is %g, not a positive number of seconds", half_life);
    RS_TRY(rs_urm_require_times(urm, "recsys_urm_decay"));
    double earliest = 0;
    double latest = 0;
    RS_TRY(recsys_urm_time_range(urm, &earliest, &latest));

    recsys_urm *decayed = NULL;
    RS_TRY(rs_urm_select(urm, NULL, &decayed));
    const recsys_status status = rs_urm_spell_out_values(decayed);
    for (int64_t k = 0; status == RECSYS_OK && k < rs_csr_n_entries(&urm->ratings); k++)
        decayed->ratings.values[k] *= (float)exp2((urm->times[k] - latest) / half_life);
    return rs_urm_finish(decayed, status, out);
}
