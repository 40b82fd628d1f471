#include "slim/features.h"

#include "core/budget.h"
#include "core/memory.h"
#include "core/numbers.h"
#include "elasticnet/problem.h"

#include <math.h>
#include <string.h>

/* With the powers in w_f, chosen on validation parts of playlists, citeulike, amazon-beauty and amazon-toys. */
#define WEIGHT_FACTOR 5.0

/* A few pairs say little, so a feature is given this many more, that are like those of its class: the features of its
 * column of the catalogue that have about as many items. */
#define PAIRS_FROM_CLASS 1000.0

enum { SAMPLED_ITEMS = 128, N_CLASSES = 32 };

/* Of pairs of items: the sum of their cosines, less what chance would give. */
typedef struct {
    double excess, count;
} pairs;

typedef struct {
    const rs_weighted *ratings;
    rs_watch watch;
    rs_csr by_item, members; /* the rated items of each feature */
    float *inverse_norms;    /* of the items, whose values are taken as 1 */
    float *sums;             /* for each user; zero between uses */
    double chance;           /* the mean cosine of any two rated items */
    pairs *of_feature;
} survey;

recsys_status rs_feature_evidence_copy(const rs_feature_evidence *evidence, int32_t n_known,
                                       const rs_features *features, rs_feature_evidence *out)
{
    if (!features)
        return RECSYS_OK;
    RS_TRY(RS_CALLOC(out->is_rated, features->matrix.n_rows));
    memcpy(out->is_rated, evidence->is_rated, (size_t)n_known);
    out->weights = rs_copy(evidence->weights, features->matrix.n_columns, sizeof *out->weights);
    return out->weights ? RECSYS_OK : RECSYS_ERROR_MEMORY;
}

void rs_feature_evidence_free(rs_feature_evidence *evidence)
{
    rs_free(evidence->weights);
    rs_free(evidence->is_rated);
}

static recsys_status list_rated_members(const rs_features *features, const uint8_t *is_rated, rs_csr *members)
{
    RS_TRY(rs_csr_transpose(&features->matrix, 1, members));
    for (int64_t feature = 0, k = 0, to = 0; feature < members->n_rows; feature++) {
        for (; k < members->offsets[feature + 1]; k++) {
            members->columns[to] = members->columns[k];
            to += is_rated[members->columns[k]];
        }
        members->offsets[feature + 1] = to;
    }
    return RECSYS_OK;
}

static float weight_of(const rs_weighted *ratings, int32_t user)
{
    return ratings->user_weights ? ratings->user_weights[user] : 1;
}

/* Adds an item's unit vector to the sums, and gives its cosines with the items that were in them. */
static double add_item(const survey *self, int32_t item)
{
    const rs_csr *by_item = &self->by_item;
    double product = 0;
    for (int64_t k = by_item->offsets[item]; k < by_item->offsets[item + 1]; k++) {
        const int32_t user = by_item->columns[k];
        product += weight_of(self->ratings, user) * self->sums[user];
        self->sums[user] += self->inverse_norms[item];
    }
    return product * self->inverse_norms[item];
}

static void measure_items(survey *self, uint8_t *is_rated)
{
    const rs_csr *by_item = &self->by_item;
    const rs_gram pattern = {NULL, by_item, self->ratings->user_weights};
    double cosines = 0, n_rated = 0;
    for (int32_t item = 0; item < by_item->n_rows; item++) {
        is_rated[item] = rs_csr_row_length(by_item, item) > 0;
        self->inverse_norms[item] = is_rated[item] ? (float)(1 / sqrt(rs_gram_weighted_diagonal(&pattern, item))) : 0;
        cosines += add_item(self, item);
        n_rated += is_rated[item];
    }
    self->chance = cosines / fmax(n_rated * (n_rated - 1) / 2, 1);
    memset(self->sums, 0, (size_t)by_item->n_columns * sizeof *self->sums);
}

static recsys_status measure_feature(survey *self, int32_t feature)
{
    const int32_t *items = self->members.columns + self->members.offsets[feature];
    const int64_t n_items = rs_csr_row_length(&self->members, feature), n_sampled = rs_min(n_items, SAMPLED_ITEMS);
    pairs found = {.count = (double)(n_sampled * (n_sampled - 1)) / 2};
    found.excess = -self->chance * found.count;
    for (int64_t k = 0; k < n_sampled; k++)
        found.excess += add_item(self, items[k * n_items / n_sampled]);
    self->of_feature[feature] = found;

    for (int64_t k = 0; k < n_sampled; k++) {
        const int32_t item = items[k * n_items / n_sampled];
        for (int64_t entry = self->by_item.offsets[item]; entry < self->by_item.offsets[item + 1]; entry++)
            self->sums[self->by_item.columns[entry]] = 0;
        RS_TRY(rs_watch_work(&self->watch, 0, rs_csr_row_length(&self->by_item, item)));
    }
    return RECSYS_OK;
}

/* A feature with no pair yet goes with those that have the fewest. */
static int size_class(const survey *self, int32_t feature)
{
    return 31 - __builtin_clz((uint32_t)rs_max(rs_csr_row_length(&self->members, feature), 2));
}

/* A cosine lies from 0 to 1, so its variance is at most its mean. Two standard errors count for nothing. */
static double significant_excess(pairs some, double chance)
{
    return fmax(some.excess - 2 * sqrt(chance * some.count), 0);
}

/* For the features from `first` to `end` - 1. */
static void weigh_column(const survey *self, int32_t first, int32_t end, float *weights)
{
    pairs classes[N_CLASSES] = {0};
    for (int32_t feature = first; feature < end; feature++) {
        classes[size_class(self, feature)].excess += self->of_feature[feature].excess;
        classes[size_class(self, feature)].count += self->of_feature[feature].count;
    }
    for (int32_t feature = first; feature < end; feature++) {
        const pairs own = self->of_feature[feature], all = classes[size_class(self, feature)];
        const double usual = significant_excess(all, self->chance) / fmax(all.count, 1);
        const double affinity =
            usual > 0 ? (own.excess + PAIRS_FROM_CLASS * usual) / (own.count + PAIRS_FROM_CLASS) : 0;
        const double n_others = fmax(rs_csr_row_length(&self->members, feature) - 1, 1);
        weights[feature] = (float)(WEIGHT_FACTOR * sqrt(fmax(affinity, 0) / sqrt(n_others)));
    }
}

static bool share_a_column(const rs_ids *names, int32_t a, int32_t b)
{
    const char *first = rs_ids_name(names, a), *second = rs_ids_name(names, b);
    return strncmp(first, second, strcspn(first, "=~>") + 1) == 0;
}

static recsys_status weigh(survey *self, const rs_features *features, rs_feature_evidence *evidence)
{
    const int32_t n_items = features->matrix.n_rows, n_features = features->matrix.n_columns;
    rs_csr pattern = *self->ratings->ratings;
    pattern.values = NULL;
    RS_TRY(rs_watched_transpose(&self->watch, &pattern, &self->by_item));
    RS_TRY(RS_ALLOC(self->inverse_norms, n_items));
    RS_TRY(RS_CALLOC(self->sums, pattern.n_rows));
    RS_TRY(RS_ALLOC(self->of_feature, n_features));
    RS_TRY(RS_ALLOC(evidence->is_rated, n_items));
    RS_TRY(RS_ALLOC(evidence->weights, n_features));
    measure_items(self, evidence->is_rated);
    RS_TRY(list_rated_members(features, evidence->is_rated, &self->members));
    for (int32_t feature = 0, first = 0; feature < n_features; feature++) {
        RS_TRY(measure_feature(self, feature));
        if (feature + 1 == n_features || !share_a_column(features->names, first, feature + 1)) {
            weigh_column(self, first, feature + 1, evidence->weights);
            first = feature + 1;
        }
    }
    return RECSYS_OK;
}

recsys_status rs_weigh_features(const rs_weighted *ratings, const rs_features *features, rs_run run,
                                rs_feature_evidence *evidence)
{
    const double bytes = rs_csr_transpose_bytes(rs_csr_size_of(ratings->ratings), run.threads) +
                         rs_csr_transpose_bytes(rs_csr_size_of(&features->matrix), 1) +
                         sizeof(pairs) * (double)features->matrix.n_columns;
    RS_TRY(rs_claim_memory(&run, (rs_memory_need){bytes, 0, "weighing the features"}));
    survey self = {ratings, {&run, features->matrix.n_rows}};
    const recsys_status status = weigh(&self, features, evidence);
    rs_csr_free(&self.by_item);
    rs_csr_free(&self.members);
    rs_free(self.inverse_norms);
    rs_free(self.sums);
    rs_free(self.of_feature);
    return status;
}

/* Into `stacked` and `weights`, which have room. */
static void stack(const rs_weighted *ratings, const rs_csr *members, const float *feature_weights, double factor,
                  float value, rs_csr *stacked, float *weights)
{
    const rs_csr *rated = ratings->ratings;
    rs_csr_copy_out(rated, stacked->offsets, stacked->columns, stacked->values);
    for (stacked->n_rows = 0; stacked->n_rows < rated->n_rows; stacked->n_rows++)
        weights[stacked->n_rows] = weight_of(ratings, stacked->n_rows);
    int64_t to = rs_csr_n_entries(rated);
    for (int32_t feature = 0; feature < members->n_rows; feature++) {
        const int32_t count = rs_csr_row_length(members, feature);
        if (count < 2 || count > RS_MOST_FEATURE_ITEMS || feature_weights[feature] == 0)
            continue;
        for (int32_t k = 0; k < count; k++, to++) {
            stacked->columns[to] = members->columns[members->offsets[feature] + k];
            if (stacked->values)
                stacked->values[to] = value;
        }
        weights[stacked->n_rows] = (float)(factor * feature_weights[feature]);
        stacked->offsets[++stacked->n_rows] = to;
    }
    rs_round_user_weights(weights, stacked->n_rows);
}

recsys_status rs_stack_features(rs_weighted *ratings, const rs_features *features, const rs_feature_evidence *evidence,
                                double factor, double value_scale, rs_run *run)
{
    rs_csr_size size = rs_csr_size_of(ratings->ratings);
    if ((int64_t)size.n_rows + features->matrix.n_columns >= INT32_MAX)
        return rs_fail(RECSYS_ERROR_LIMIT, "the users and the features together must be under %d", INT32_MAX);
    size.n_rows += features->matrix.n_columns;
    size.n_entries += rs_csr_n_entries(&features->matrix);
    RS_TRY(rs_claim_memory(run, (rs_memory_need){rs_csr_bytes(size) + 4.0 * size.n_rows, 0, "a fit with features"}));

    /* A power of two is a whole number of stars, which keeps those in fixed point. The weight makes up the rest. */
    const float value = size.has_values ? (float)exp2(floor(log2(value_scale) / 2)) : 1;
    rs_csr members = {0}, stacked = {0};
    float *weights = NULL;
    recsys_status status = list_rated_members(features, evidence->is_rated, &members);
    if (status == RECSYS_OK)
        status = rs_csr_alloc(size.n_rows, size.n_columns, size.n_entries, size.has_values, &stacked);
    if (status == RECSYS_OK)
        status = RS_ALLOC(weights, size.n_rows);
    if (status == RECSYS_OK) {
        stack(ratings, &members, evidence->weights, factor * value_scale / value / value, value, &stacked, weights);
        rs_csr_free(&ratings->kept);
        rs_free(ratings->user_weights);
        ratings->kept = stacked;
        ratings->ratings = &ratings->kept;
        ratings->user_weights = weights;
    } else {
        rs_csr_free(&stacked);
    }
    rs_csr_free(&members);
    return status;
}
