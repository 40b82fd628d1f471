/* How time bears on a model's answers: recency within a history, and the counts behind a trend. */
#ifndef RS_URM_TIMING_H
#define RS_URM_TIMING_H

#include "core/option_table.h"
#include "store/contents.h"
#include "urm/treatment.h"

/* Each is NaN until it is given, and plays a part only if it is positive. */
typedef struct {
    double recency, recency_half_life, trend, trend_half_life;
} rs_timing;

/* Table rows for the rs_timing at `offset` in the settings. `unset` says what auto means. */
/* clang-format off */
#define RS_TIMING_OPTIONS(offset, unset)                                                                               \
    {"recency", RS_REAL, (offset) + offsetof(rs_timing, recency), "auto",                                              \
     "How many later events halve an event's weight in a query; 0 for none, auto is " unset, .maximum = 1e30},         \
    {"recency_half_life", RS_REAL, (offset) + offsetof(rs_timing, recency_half_life), "auto",                          \
     "Seconds before the user's latest event that halve it; 0 for none, auto is " unset, .maximum = 1e30},             \
    {"trend", RS_REAL, (offset) + offsetof(rs_timing, trend), "auto",                                                  \
     "How many entries of a history what is popular now is worth; 0 for no trend, auto is " unset, .maximum = 1e6},    \
    {"trend_half_life", RS_REAL, (offset) + offsetof(rs_timing, trend_half_life), "auto",                              \
     "Seconds in which an event's part in the trend halves; auto is about a fortieth of the log's span", 1e-30, 1e30}
#define RS_TIMING_OPTION_NAMES "recency|recency_half_life|trend|trend_half_life"
/* clang-format on */

static inline bool rs_has_recency(const rs_timing *timing)
{
    return timing->recency > 0 || timing->recency_half_life > 0;
}

#define RS_MIN_FADE 0x1p-30F /* after RS_MAX_HALF_LIVES */

/* What recency leaves of an event that has `n_later` after it, the last of them `age` seconds later. */
static inline float rs_fade(const rs_timing *timing, int32_t n_later, double age)
{
    const double halvings = (timing->recency > 0 ? n_later / timing->recency : 0) +
                            (timing->recency_half_life > 0 ? age / timing->recency_half_life : 0);
    return halvings < RS_MAX_HALF_LIVES ? exp2f((float)-halvings) : RS_MIN_FADE;
}

/* `timing` with whatever `given` sets. */
rs_timing rs_timing_override(rs_timing timing, const rs_timing *given);

/* Counts of each item's positive events. Zeroed, it holds none. */
typedef struct {
    float *lifetime;
    float *recent; /* each event as 2^(-age / half_life) */
    double half_life, present;
    double mean_value; /* of the treated positive entries */
} rs_trend;

/* Counts the events of `urm` into a zeroed trend, which is to be freed even after a failure. `half_life` may be NaN,
 * and must be without times: all events are then recent. O(events). */
recsys_status rs_trend_count(rs_trend *trend, const recsys_urm *urm, const rs_treatment *treatment, double half_life);

/* Adds those events of `urm`, which has the trend's items, that are later than its present. It is unchanged on failure.
 */
recsys_status rs_trend_refresh(rs_trend *trend, const recsys_urm *urm);

/* In a model's file. A file without a trend leaves *out zeroed. */
void rs_put_trend(rs_contents *contents, const rs_trend *trend, int32_t n_items);
recsys_status rs_get_trend(const rs_contents *contents, int32_t n_items, rs_trend *out);

/* Items from `n_known` on have no events. */
recsys_status rs_trend_copy(const rs_trend *trend, int32_t n_known, int32_t n_items, rs_trend *out);
void rs_trend_free(rs_trend *trend);

#endif
