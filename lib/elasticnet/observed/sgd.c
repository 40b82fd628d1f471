/* An epoch visits each rating of the target once, in a random order, and steps against the gradient of half its
 * squared error. A weight that n of the samples touch takes 1/n of its penalty each time, so an epoch applies the
 * penalty once. That step is proximal, which also clamps at 0.
 *
 * Plain steps would end in noise around the optimum unless the rate fell to nothing. So each sample's last error is
 * kept, and its part of the step is replaced by the mean of all those parts (sparse proximal SAGA): the expected step
 * is the same, the noise dies away, and a constant rate converges to the optimum itself. */
#include "elasticnet/observed/sgd.h"

#include "elasticnet/observed/tuning.h"

#include <string.h>

/* In double precision, since one step's share of the penalty can be below the rounding of a float. */
typedef struct rs_sgd_weight {
    double value;
    double mean_pull; /* the mean of x error over the samples that touch it, with each one's last error */
    double share;     /* 1 / those samples */
    double rate;
    double l1, decay; /* of one proximal step */
} sgd_weight;

typedef struct rs_sgd_entry {
    int32_t place;
    float value;
} sgd_entry;

void rs_sgd_free(rs_sgd *sgd)
{
    rs_free(sgd->weights);
    rs_free(sgd->entries);
    rs_free(sgd->offsets);
    rs_free(sgd->order);
    rs_free(sgd->place_of);
}

static recsys_status make_room(rs_sgd *sgd, const rs_regression *regression)
{
    const int64_t n_samples = regression->n_samples;
    int64_t n_entries = 0;
    for (int32_t place = 0; place < regression->n_active; place++)
        n_entries += regression->features[regression->active[place]].count;
    RS_TRY(rs_reserve(&sgd->weights, &sgd->weights_capacity, regression->n_active, sizeof *sgd->weights));
    RS_TRY(rs_reserve(&sgd->entries, &sgd->entries_capacity, n_entries + 1, sizeof *sgd->entries));
    RS_TRY(rs_reserve(&sgd->offsets, &sgd->offsets_capacity, n_samples + 1, sizeof *sgd->offsets));
    RS_TRY(rs_reserve(&sgd->order, &sgd->order_capacity, n_samples, sizeof *sgd->order));
    return rs_reserve(&sgd->place_of, &sgd->places_capacity, regression->n_features, sizeof *sgd->place_of);
}

/* Copies out each sample's active entries. */
static void gather_samples(const rs_sgd *sgd, const rs_regression *regression)
{
    memset(sgd->place_of, -1, (size_t)regression->n_features * sizeof *sgd->place_of);
    for (int32_t place = 0; place < regression->n_active; place++)
        sgd->place_of[regression->active[place]] = place;

    const rs_csr *ratings = regression->problem->ratings;
    int64_t n_entries = sgd->offsets[0] = 0;
    for (int32_t sample = 0; sample < regression->n_samples; sample++) {
        const int32_t user = regression->users[sample];
        for (int64_t k = ratings->offsets[user]; k < ratings->offsets[user + 1]; k++) {
            const int32_t feature = regression->feature_of[ratings->columns[k]];
            const int32_t place = feature < 0 ? -1 : sgd->place_of[feature];
            sgd->entries[n_entries] = (sgd_entry){place, ratings->values[k]};
            n_entries += place >= 0;
        }
        sgd->offsets[sample + 1] = n_entries;
        sgd->order[sample] = sample;
    }
}

/* Each weight's rate is inverse to its feature's mean square, so that one of huge values does not slow the rest. A
 * step cancels the share sum(rate x^2) of its sample's error. */
static void choose_rates(const rs_sgd *sgd, const rs_regression *regression)
{
    for (int32_t place = 0; place < regression->n_active; place++) {
        const rs_feature *feature = &regression->features[regression->active[place]];
        sgd->weights[place].rate = (double)feature->count / feature->square;
    }
    double longest = 0;
    for (int32_t sample = 0; sample < regression->n_samples; sample++) {
        double length = 0;
        for (const sgd_entry *entry = sgd->entries + sgd->offsets[sample];
             entry < sgd->entries + sgd->offsets[sample + 1]; entry++)
            length += sgd->weights[entry->place].rate * entry->value * entry->value;
        longest = fmax(longest, length);
    }
    for (int32_t place = 0; place < regression->n_active; place++)
        sgd->weights[place].rate *= SAFE_STEP / longest;
}

static void gather_weights(const rs_sgd *sgd, const rs_regression *regression, double learning_rate)
{
    if (isnan(learning_rate))
        choose_rates(sgd, regression);
    for (int32_t place = 0; place < regression->n_active; place++) {
        const rs_feature *feature = &regression->features[regression->active[place]];
        const double rate = isnan(learning_rate) ? sgd->weights[place].rate : learning_rate;
        const double share = 1.0 / feature->count;
        sgd->weights[place] = (sgd_weight){.value = feature->weight,
                                           .mean_pull = share * feature->correlation,
                                           .share = share,
                                           .rate = rate,
                                           .l1 = rate * share * regression->penalty.l1,
                                           .decay = 1 / (1 + rate * share * regression->penalty.l2)};
    }
}

/* Returns the sample's error before the step. The regression's residuals hold each sample's last error. */
static double step(const rs_sgd *sgd, const rs_regression *regression, int32_t sample)
{
    const sgd_entry *begin = sgd->entries + sgd->offsets[sample];
    const sgd_entry *end = sgd->entries + sgd->offsets[sample + 1];
    double error = regression->ratings[sample];
    for (const sgd_entry *entry = begin; entry < end; entry++)
        error -= entry->value * sgd->weights[entry->place].value;

    const bool nonnegative = regression->problem->nonnegative;
    const double change = (double)(float)error - regression->residuals[sample];
    regression->residuals[sample] = (float)error;
    for (const sgd_entry *entry = begin; entry < end; entry++) {
        sgd_weight *weight = &sgd->weights[entry->place];
        const double pull = change * entry->value;
        const double moved = weight->value + weight->rate * (pull + weight->mean_pull);
        weight->value = rs_shrink(moved, weight->l1, weight->decay, nonnegative);
        weight->mean_pull += weight->share * pull;
    }
    return error;
}

recsys_status rs_sgd_begin(rs_sgd *sgd, const rs_regression *regression, double learning_rate)
{
    RS_TRY(make_room(sgd, regression));
    gather_samples(sgd, regression);
    gather_weights(sgd, regression, learning_rate);
    return RECSYS_OK;
}

double rs_sgd_epoch(const rs_sgd *sgd, rs_regression *regression)
{
    rs_shuffle(&regression->random, sgd->order, regression->n_samples);
    double loss = 0;
    for (int32_t k = 0; k < regression->n_samples; k++) {
        const double error = step(sgd, regression, sgd->order[k]);
        loss += error * error / 2;
    }
    for (int32_t place = 0; place < regression->n_active; place++)
        regression->features[regression->active[place]].weight = (float)sgd->weights[place].value;
    return isnan(loss) ? INFINITY : loss;
}

double rs_sgd_bytes(double n_samples, double n_features, double n_entries)
{
    return (sizeof(int64_t) + sizeof(int32_t)) * n_samples + (sizeof(sgd_weight) + sizeof(int32_t)) * n_features +
           sizeof(sgd_entry) * n_entries;
}
