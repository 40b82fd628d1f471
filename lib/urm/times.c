#include "urm/times.h"

#include "core/random.h"
#include "urm/events.h"

#include <stdlib.h>
#include <time.h>

enum {
    STRAY_SHARE = 100,    /* at most one event in so many is stray by its gap */
    STRAY_HALF_LIVES = 4, /* a shorter gap does no harm */
    STRAY_GAP = 10,       /* times as long as that share of the events took, just before the gap */
    DAY = 86400
};

double rs_select_time(double *times, int64_t n, int64_t rank)
{
    rs_random random = rs_random_stream(0, 0);
    int64_t low = 0, high = n - 1;
    while (low < high) {
        const double pivot = times[low + rs_random_below(&random, high - low + 1)];
        int64_t left = low, right = high;
        while (left <= right) {
            while (times[left] < pivot)
                left++;
            while (times[right] > pivot)
                right--;
            if (left <= right) {
                const double moved = times[left];
                times[left++] = times[right];
                times[right--] = moved;
            }
        }
        low = rank > right ? left : low;
        high = rank < left ? right : high;
    }
    return times[rank];
}

static int compare_times(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The last of the n > 0 times before the first gap that sets a few apart from the rest. Reorders them. */
static double last_before_gap(double *times, int64_t n, double half_life)
{
    const int64_t few = n / STRAY_SHARE, window = rs_max(few, STRAY_GAP);
    const int64_t first = rs_max(n - 1 - few - window, 0);
    rs_select_time(times, n, first);
    qsort(times + first, (size_t)(n - first), sizeof *times, compare_times);
    for (int64_t last = n - 1 - few; last < n - 1; last++) {
        const double gap = times[last + 1] - times[last];
        if (gap > STRAY_HALF_LIVES * half_life && gap > STRAY_GAP * (times[last] - times[last - window]))
            return times[last];
    }
    return times[n - 1];
}

recsys_status rs_urm_present(const recsys_urm *urm, double half_life, double *present)
{
    const rs_events events = rs_urm_events(urm);
    const int64_t n_events = rs_csr_n_entries(&events.rows);
    double *times = NULL;
    RS_TRY(RS_ALLOC(times, n_events));
    const double tomorrow = (double)time(NULL) + DAY; /* a day allows for any time zone */
    int64_t n = 0;
    for (int64_t k = 0; k < n_events; k++)
        if (events.times[k] <= tomorrow)
            times[n++] = events.times[k];
    if (2 * n < n_events) { /* these times are not the calendar's */
        n = n_events;
        memcpy(times, events.times, (size_t)n * sizeof *times);
    }
    *present = n > 0 ? last_before_gap(times, n, half_life) : 0;
    rs_free(times);
    return RECSYS_OK;
}

recsys_status recsys_urm_time_range(const recsys_urm *urm, double *earliest, double *latest)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(urm);
    RS_REQUIRE(earliest);
    RS_REQUIRE(latest);
    RS_TRY(rs_urm_require_times(urm, "recsys_urm_time_range"));
    double least = INFINITY;
    double greatest = -INFINITY;
    const rs_events events = rs_urm_events(urm);
    for (int64_t k = 0; k < rs_csr_n_entries(&events.rows); k++) {
        least = events.times[k] < least ? events.times[k] : least;
        greatest = events.times[k] > greatest ? events.times[k] : greatest;
    }
    if (least > greatest)
        return rs_fail(RECSYS_ERROR_DATA, "the URM has no entries, so it has no range of times");
    *earliest = least;
    *latest = greatest;
    return RECSYS_OK;
}
