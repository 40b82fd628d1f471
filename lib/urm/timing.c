#include "urm/timing.h"

#include "urm/events.h"
#include "urm/times.h"

#include <float.h>

/* The default half-life, as a share of the time that the later half of the events took. */
#define HALF_LIFE_SHARE 0.05

static double given_or(double given, double otherwise)
{
    return isnan(given) ? otherwise : given;
}

rs_timing rs_timing_override(rs_timing timing, const rs_timing *given)
{
    return (rs_timing){given_or(given->recency, timing.recency),
                       given_or(given->recency_half_life, timing.recency_half_life),
                       given_or(given->trend, timing.trend), given_or(given->trend_half_life, timing.trend_half_life)};
}

/* From quantiles, which stray dates do not move. Without times nothing fades. */
static recsys_status choose_half_life(const recsys_urm *urm, double *half_life)
{
    *half_life = 1e30;
    if (!urm->times)
        return RECSYS_OK;
    const rs_events events = rs_urm_events(urm);
    const int64_t n = rs_csr_n_entries(&events.rows);
    double *times = rs_copy(events.times, n, sizeof *times);
    if (!times)
        return RECSYS_ERROR_MEMORY;
    const double span =
        n > 0 ? rs_select_time(times, n, (n - 1) * 99 / 100) - rs_select_time(times, n, (n - 1) / 2) : 0;
    *half_life = span > 0 ? fmin(fmax(HALF_LIFE_SHARE * span, 1e-30), 1e30) : 1;
    rs_free(times);
    return RECSYS_OK;
}

static double mean_positive_value(const recsys_urm *urm, const rs_treatment *treatment)
{
    double sum = 0, count = 0;
    for (int64_t k = 0; k < rs_csr_n_entries(&urm->ratings); k++) {
        const float value = rs_treat(treatment, rs_urm_plain_value(urm, k));
        sum += value > 0 ? value : 0;
        count += value > 0;
    }
    return count > 0 ? sum / count : 1;
}

/* Adds the positive events since the trend's present, up to a new one. Without times, they are all at the new one. */
static recsys_status add_events(rs_trend *trend, const recsys_urm *urm, double present)
{
    const rs_events events = rs_urm_events(urm);
    struct {
        double lifetime, recent;
    } *added = NULL;
    RS_TRY(RS_CALLOC(added, events.rows.n_columns));
    for (int64_t k = 0; k < rs_csr_n_entries(&events.rows); k++) {
        const double time = events.times ? events.times[k] : present;
        if (time > trend->present && time <= present && rs_csr_value(&events.rows, k) > 0) {
            added[events.rows.columns[k]].lifetime++;
            added[events.rows.columns[k]].recent += rs_decay(time, present, trend->half_life);
        }
    }
    const double fading = rs_decay(trend->present, present, trend->half_life);
    for (int32_t item = 0; item < events.rows.n_columns; item++) {
        trend->lifetime[item] += (float)added[item].lifetime;
        trend->recent[item] = (float)fmax(fading * trend->recent[item] + added[item].recent,
                                          ldexp(trend->lifetime[item], -RS_MAX_HALF_LIVES));
    }
    trend->present = present;
    rs_free(added);
    return RECSYS_OK;
}

recsys_status rs_trend_count(rs_trend *trend, const recsys_urm *urm, const rs_treatment *treatment, double half_life)
{
    *trend = (rs_trend){.half_life = half_life, .present = -DBL_MAX, .mean_value = mean_positive_value(urm, treatment)};
    if (half_life > 0)
        RS_TRY(rs_urm_require_times(urm, "trend_half_life"));
    else
        RS_TRY(choose_half_life(urm, &trend->half_life));
    RS_TRY(RS_CALLOC(trend->lifetime, urm->ratings.n_columns));
    RS_TRY(RS_CALLOC(trend->recent, urm->ratings.n_columns));
    return urm->times ? rs_trend_refresh(trend, urm) : add_events(trend, urm, 0);
}

recsys_status rs_trend_refresh(rs_trend *trend, const recsys_urm *urm)
{
    RS_TRY(rs_urm_require_times(urm, "moving a trend on"));
    double present = 0;
    RS_TRY(rs_urm_present(urm, trend->half_life, &present));
    return rs_csr_n_entries(&urm->ratings) > 0 && present > trend->present ? add_events(trend, urm, present)
                                                                           : RECSYS_OK;
}

void rs_put_trend(rs_contents *contents, const rs_trend *trend, int32_t n_items)
{
    if (!trend->recent)
        return;
    rs_put_array(contents, "trend_lifetime", RS_F32, n_items, trend->lifetime);
    rs_put_array(contents, "trend_recent", RS_F32, n_items, trend->recent);
    rs_put_real(contents, "trend_half_life", trend->half_life);
    rs_put_real(contents, "trend_present", trend->present);
    rs_put_real(contents, "trend_mean_value", trend->mean_value);
}

recsys_status rs_get_trend(const rs_contents *contents, int32_t n_items, rs_trend *out)
{
    rs_trend stored = {0};
    if (!rs_find_tensor(contents, "trend_recent"))
        return RECSYS_OK;
    RS_TRY(rs_get_array(contents, "trend_lifetime", RS_F32, n_items, &stored.lifetime));
    RS_TRY(rs_get_array(contents, "trend_recent", RS_F32, n_items, &stored.recent));
    RS_TRY(rs_get_real_within(contents, "trend_half_life", 1e-30, 1e30, &stored.half_life));
    RS_TRY(rs_get_real_within(contents, "trend_present", -DBL_MAX, DBL_MAX, &stored.present));
    RS_TRY(rs_get_real_within(contents, "trend_mean_value", 0, FLT_MAX, &stored.mean_value));
    for (int32_t item = 0; item < n_items; item++)
        if (stored.lifetime[item] < 0 || stored.recent[item] < 0)
            return rs_fail(RECSYS_ERROR_FORMAT, "item %d has a negative count in the trend", item);
    return rs_trend_copy(&stored, n_items, n_items, out);
}

recsys_status rs_trend_copy(const rs_trend *trend, int32_t n_known, int32_t n_items, rs_trend *out)
{
    *out = *trend;
    if (!trend->recent)
        return RECSYS_OK;
    out->lifetime = rs_calloc(n_items, sizeof *trend->lifetime);
    out->recent = rs_calloc(n_items, sizeof *trend->recent);
    if (!out->lifetime || !out->recent)
        return RECSYS_ERROR_MEMORY;
    memcpy(out->lifetime, trend->lifetime, (size_t)n_known * sizeof *out->lifetime);
    memcpy(out->recent, trend->recent, (size_t)n_known * sizeof *out->recent);
    return RECSYS_OK;
}

void rs_trend_free(rs_trend *trend)
{
    rs_free(trend->lifetime);
    rs_free(trend->recent);
    *trend = (rs_trend){0};
}
