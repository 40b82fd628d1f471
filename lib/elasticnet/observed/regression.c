#include "elasticnet/observed/regression.h"

#include "elasticnet/observed/tuning.h"

#include <float.h>
#include <string.h>

recsys_status rs_regression_init(rs_regression *self, const rs_elasticnet_problem *problem, int32_t simd)
{
    const int32_t n_items = problem->ratings->n_columns;
    self->problem = problem;
    self->dense = rs_dense_kernels_for(simd);
    RS_TRY(RS_ALLOC(self->residuals, problem->ratings->n_rows));
    RS_TRY(RS_ALLOC(self->features, n_items));
    RS_TRY(RS_ALLOC(self->active, n_items));
    RS_TRY(RS_ALLOC(self->feature_of, n_items));
    memset(self->feature_of, -1, (size_t)n_items * sizeof *self->feature_of);
    return RECSYS_OK;
}

void rs_regression_free(rs_regression *self)
{
    rs_free(self->residuals);
    rs_free(self->features);
    rs_free(self->active);
    rs_free(self->feature_of);
    rs_free(self->samples);
    rs_free(self->values);
}

double rs_regression_bytes(const rs_csr *ratings, double n_entries)
{
    return sizeof(float) * (double)ratings->n_rows + (sizeof(rs_feature) + 2.0 * sizeof(int32_t)) * ratings->n_columns +
           (sizeof(int32_t) + sizeof(float)) * n_entries;
}

static void add_feature(rs_regression *self, int32_t item)
{
    self->feature_of[item] = self->n_features;
    self->features[self->n_features++] = (rs_feature){.item = item};
}

static void find_features(rs_regression *self)
{
    for (int32_t k = 0; k < self->n_features; k++)
        self->feature_of[self->features[k].item] = -1;
    self->n_features = 0;

    const rs_csr *allowed = self->problem->allowed;
    for (int32_t k = 0; allowed && k < rs_csr_row_length(allowed, self->target); k++)
        if (allowed->columns[allowed->offsets[self->target] + k] != self->target)
            add_feature(self, allowed->columns[allowed->offsets[self->target] + k]);

    const rs_csr *ratings = self->problem->ratings;
    for (int32_t sample = 0; sample < self->n_samples; sample++) {
        const int64_t end = ratings->offsets[self->users[sample] + 1];
        for (int64_t k = ratings->offsets[self->users[sample]]; k < end; k++) {
            const int32_t item = ratings->columns[k];
            if (self->feature_of[item] < 0 && !allowed && item != self->target)
                add_feature(self, item);
            if (self->feature_of[item] >= 0)
                self->features[self->feature_of[item]].count++;
        }
    }
}

/* Leaves the counts at zero, for copy_entries to count up again. */
static recsys_status lay_out_features(rs_regression *self)
{
    int64_t n_entries = 0;
    for (rs_feature *feature = self->features; feature < self->features + self->n_features; feature++) {
        feature->first = n_entries;
        feature->is_dense = (int64_t)feature->count * DENSE_RATIO >= self->n_samples;
        n_entries += feature->is_dense ? self->n_samples : feature->count;
        feature->count = 0;
    }
    self->n_entries = n_entries;
    RS_TRY(rs_reserve(&self->samples, &self->samples_capacity, n_entries + 1, sizeof *self->samples));
    RS_TRY(rs_reserve(&self->values, &self->values_capacity, n_entries + 1, sizeof *self->values));
    memset(self->values, 0, (size_t)n_entries * sizeof *self->values);
    return RECSYS_OK;
}

static void copy_entries(rs_regression *self)
{
    const rs_csr *ratings = self->problem->ratings;
    for (int32_t sample = 0; sample < self->n_samples; sample++) {
        const int64_t end = ratings->offsets[self->users[sample] + 1];
        for (int64_t k = ratings->offsets[self->users[sample]]; k < end; k++) {
            const int32_t index = self->feature_of[ratings->columns[k]];
            if (index < 0)
                continue;
            rs_feature *feature = &self->features[index];
            const float value = ratings->values[k];
            /* A dense feature's samples are never read, so they all go to one place. */
            self->samples[feature->first + (feature->is_dense ? 0 : feature->count)] = sample;
            self->values[feature->first + (feature->is_dense ? sample : feature->count)] = value;
            feature->square += value * value;
            feature->count++;
        }
    }
}

recsys_status rs_regression_load(rs_regression *self, const rs_csr *by_item, int32_t target)
{
    self->target = target;
    self->n_samples = rs_csr_row_length(by_item, target);
    self->users = by_item->columns + by_item->offsets[target];
    self->ratings = by_item->values + by_item->offsets[target];
    find_features(self);
    RS_TRY(lay_out_features(self));
    copy_entries(self);
    return RECSYS_OK;
}

/* x . residuals */
static float correlate(const rs_regression *self, const rs_feature *feature)
{
    if (feature->is_dense)
        return self->dense->dot(self->n_samples, self->values + feature->first, self->residuals);
    float sum = 0;
    for (int64_t k = feature->first; k < feature->first + feature->count; k++)
        sum += self->values[k] * self->residuals[self->samples[k]];
    return sum;
}

/* residuals -= step x */
static void explain(const rs_regression *self, const rs_feature *feature, float step)
{
    if (feature->is_dense)
        self->dense->add_scaled(self->n_samples, -step, self->values + feature->first, self->residuals);
    else
        for (int64_t k = feature->first; k < feature->first + feature->count; k++)
            self->residuals[self->samples[k]] -= step * self->values[k];
}

/* The best weight with the others held fixed. */
static float best_weight(const rs_regression *self, const rs_feature *feature)
{
    if (feature->square < FLT_MIN)
        return 0;
    return (float)rs_shrink(feature->correlation + (double)feature->square * feature->weight, self->penalty.l1,
                            1 / (feature->square + self->penalty.l2), self->problem->nonnegative);
}

/* Moving to the best weight, `step` away, lowers the objective by at least this. */
static double gain_of(const rs_regression *self, const rs_feature *feature, double step)
{
    return (feature->square + self->penalty.l2) / 2 * step * step;
}

rs_regression_state rs_regression_check(rs_regression *self)
{
    rs_regression_state state = {0};
    memcpy(self->residuals, self->ratings, (size_t)self->n_samples * sizeof *self->residuals);
    for (const rs_feature *feature = self->features; feature < self->features + self->n_features; feature++) {
        const double size = fabsf(feature->weight);
        if (size != 0)
            explain(self, feature, feature->weight);
        state.objective += size * (self->penalty.l2 / 2 * size + self->penalty.l1);
    }
    for (int32_t sample = 0; sample < self->n_samples; sample++)
        state.objective += (double)self->residuals[sample] * self->residuals[sample] / 2;

    self->n_active = 0;
    for (int32_t k = 0; k < self->n_features; k++) {
        rs_feature *feature = &self->features[k];
        feature->correlation = correlate(self, feature);
        const float best = best_weight(self, feature);
        const double gain = gain_of(self, feature, best - feature->weight);
        state.best_gain = gain > state.best_gain ? gain : state.best_gain;
        self->active[self->n_active] = k;
        self->n_active += best != 0 || feature->weight != 0;
    }
    return state;
}

double rs_regression_sweep(rs_regression *self)
{
    /* Ratings are all alike in sign, so features correlate strongly, and a fixed order would zigzag. */
    rs_shuffle(&self->random, self->active, self->n_active);
    double best_gain = 0;
    int32_t n_left = 0;
    for (int32_t k = 0; k < self->n_active; k++) {
        rs_feature *feature = &self->features[self->active[k]];
        feature->correlation = correlate(self, feature);
        const float best = best_weight(self, feature);
        const float step = best - feature->weight;
        if (step != 0)
            explain(self, feature, step);
        const double gain = gain_of(self, feature, step);
        best_gain = gain > best_gain ? gain : best_gain;
        feature->weight = best;
        self->active[n_left] = self->active[k];
        n_left += best != 0 || step != 0;
    }
    self->n_active = n_left;
    return best_gain;
}
