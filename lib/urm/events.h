/* A URM's events. One that has an order remembers each event of a repeated pair; otherwise its events are its entries.
 * Whatever makes one URM from another works on the events, and merges them afterwards. */
#ifndef RS_URM_EVENTS_H
#define RS_URM_EVENTS_H

#include "core/numbers.h"
#include "urm/urm.h"

static inline bool rs_urm_has_order(const recsys_urm *urm)
{
    return urm->times || urm->is_sequence;
}

/* Every event, borrowed, with each user's sorted by item. O(1). */
static inline rs_events rs_urm_events(const recsys_urm *urm)
{
    return urm->events.rows.offsets ? urm->events : (rs_events){urm->ratings, urm->times, urm->events.places};
}

/* Whether event k, which is this user's, is the first of its entry. Entries and events come in the same order. */
static inline bool rs_starts_entry(const rs_csr *events, int32_t user, int64_t k)
{
    return k == events->offsets[user] || events->columns[k] != events->columns[k - 1];
}

/* A copy of every event with each user's oldest first, and those of one time as they were given. It has no places, and
 * times only if the URM has. *out starts zeroed, and is for rs_events_free even after a failure.
 * O(events log history). */
recsys_status rs_urm_timeline(const recsys_urm *urm, rs_events *out);

/* The same order for one user, without allocating. `scratch` has room for twice the user's events. */
typedef struct {
    double time; /* 0 without times */
    uint32_t place;
    int32_t position; /* within the user's row of `events` */
} rs_moment;
const rs_moment *rs_order_events(const rs_events *events, int32_t user, rs_moment *scratch);

int64_t rs_longest_row(const rs_csr *rows);

/* The events k with keep[k] != 0 (all, for NULL), under the same shape, indices and ids. */
recsys_status rs_urm_select_events(const recsys_urm *urm, const uint8_t *keep, recsys_urm **out);

/* For makers. An unfinished URM holds its events in place of its entries until they are merged. */

/* An unfinished URM with room for `n_events` such as those of `model`, whose rule and flags it takes. */
recsys_status rs_urm_alloc_like(const recsys_urm *model, rs_axis users, rs_axis items, int64_t n_events,
                                recsys_urm **out);

/* As rs_urm_select_events, but unfinished. */
recsys_status rs_urm_unmerge(const recsys_urm *urm, const uint8_t *keep, recsys_urm **out);

/* Makes event `from` of `source` event `to` of `target`, under the index `item`. */
static inline void rs_copy_event(const rs_events *source, int64_t from, int32_t item, const rs_events *target,
                                 int64_t to)
{
    target->rows.columns[to] = item;
    if (target->rows.values)
        target->rows.values[to] = rs_csr_value(&source->rows, from);
    if (target->times && source->times)
        target->times[to] = source->times[from];
    if (target->places && source->places)
        target->places[to] = source->places[from];
}

/* Makes the entries by the URM's rule, from events that are sorted by item. */
recsys_status rs_urm_merge(recsys_urm *urm);

/* The same from each user's events in the order given. */
recsys_status rs_urm_sort_and_merge(recsys_urm *urm, int32_t threads);

recsys_status rs_fail_to_merge(const recsys_urm *urm, rs_cell cell, rs_repeat_rule rule);

#endif
