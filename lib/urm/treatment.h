/* How a model treats values, so that no one of them rules it: its fit and its predictor both go through this. */
#ifndef RS_URM_TREATMENT_H
#define RS_URM_TREATMENT_H

#include "core/option_table.h"
#include "urm/times.h"

#include <math.h>

typedef enum { RS_VALUES_RAW, RS_VALUES_LOG, RS_VALUES_CAPPED, RS_VALUES_BINARY, RS_VALUES_AUTO } rs_values;

/* Zeroed, it is raw. */
typedef struct {
    int32_t values; /* an rs_values */
    double value_scale, value_cap;
} rs_treatment;

/* Table rows for the rs_treatment at `offset` in the settings. */
/* clang-format off */
#define RS_TREATMENT_OPTIONS(offset)                                                                                   \
    {"values", RS_CHOICE, (offset) + offsetof(rs_treatment, values), "auto",                                           \
     "How the fit and its queries treat a value, whose sign is kept; auto caps stars and weights, and makes counts "   \
     "binary", .choices = "raw|log|capped|binary|auto"},                                                               \
    {"value_scale", RS_REAL, (offset) + offsetof(rs_treatment, value_scale), "auto",                                   \
     "values=log: a value becomes ln(1 + value / value_scale); auto is 1", 1e-30, 1e30},                               \
    {"value_cap", RS_REAL, (offset) + offsetof(rs_treatment, value_cap), "auto",                                       \
     "values=capped: the most that a value counts for; auto is the largest that is no outlier", 1e-30, 1e30}
/* clang-format on */

/* Settles whatever is auto, from the values of `urm`. A parameter implies its treatment, and is an error with another.
 * Those that play no part stay NaN, so that rs_options_describe leaves them out. O(entries). */
recsys_status rs_treatment_settle(rs_treatment *treatment, const recsys_urm *urm);

/* One value under a settled treatment. 0 stays 0. */
static inline float rs_treat(const rs_treatment *treatment, float value)
{
    const float size = fabsf(value);
    switch (treatment->values) {
    case RS_VALUES_LOG:
        return copysignf((float)log1p(size / treatment->value_scale), value);
    case RS_VALUES_CAPPED:
        return size > (float)treatment->value_cap ? copysignf((float)treatment->value_cap, value) : value;
    case RS_VALUES_BINARY:
        return size > 0 ? copysignf(1, value) : 0;
    default:
        return value;
    }
}

/* An entry's value as it would be without recsys_urm_decay. */
static inline float rs_urm_plain_value(const recsys_urm *urm, int64_t entry)
{
    const float value = rs_csr_value(&urm->ratings, entry);
    return urm->half_life > 0 ? value / rs_urm_decay_factor(urm, entry) : value;
}

/* The treated value of one of a URM's entries. Decay comes after the treatment, and so survives it. */
float rs_treat_entry(const rs_treatment *treatment, const recsys_urm *urm, int64_t entry);

/* Whether rs_urm_treat would change anything. O(entries). */
bool rs_treatment_changes(const rs_treatment *treatment, const recsys_urm *urm);

/* What a model is fitted on: `urm` with its values treated and, unless they are raw, without its zeros, which are no
 * evidence. Where nothing changes, *out is just a reference to `urm`. */
recsys_status rs_urm_treat(const recsys_urm *urm, const rs_treatment *treatment, recsys_urm **out);

#endif
