/* The ages of events. */
#ifndef RS_URM_TIMES_H
#define RS_URM_TIMES_H

#include "urm/urm.h"

#include <math.h>

/* After so many half-lives an event fades no further, so that old events alone are still large enough to fit. */
enum { RS_MAX_HALF_LIVES = 30 };

/* 2^(-age / half_life), within (0, 1]. */
static inline double rs_decay(double time, double present, double half_life)
{
    return exp2(-fmin(fmax((present - time) / half_life, 0), RS_MAX_HALF_LIVES));
}

/* What recsys_urm_decay multiplied the entry's latest event by; 1 in a URM that was not decayed. */
static inline float rs_urm_decay_factor(const recsys_urm *urm, int64_t entry)
{
    return urm->half_life > 0 ? (float)rs_decay(urm->times[entry], urm->present, urm->half_life) : 1.0F;
}

/* The time that ages count back from, for a URM with times: that of the latest event that is not stray. Stray are a
 * minority dated after the clock's today, and the latest few if a long gap parts them from the rest. O(events). */
recsys_status rs_urm_present(const recsys_urm *urm, double half_life, double *present);

/* Moves the time that belongs at `rank` there, with none later before it and none earlier after it, and returns it.
 * Quickselect: O(n) expected. */
double rs_select_time(double *times, int64_t n, int64_t rank);

#endif
