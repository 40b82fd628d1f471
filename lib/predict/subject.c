/* Whom a query is about: a stored user, a list of events, or both. */
#include "predict/filter.h"
#include "predict/predictor.h"

#include <math.h>

recsys_status rs_check_index(const char *name, int32_t index, int32_t limit)
{
    if (index < -1 || index >= limit)
        return rs_fail(RECSYS_ERROR_ARGUMENT, "%s is %d: expected an index below %d, or -1", name, index, limit);
    return RECSYS_OK;
}

recsys_status rs_require_histories(const rs_serving *serving, const char *what)
{
    if (!serving->histories.urm)
        return rs_fail(RECSYS_ERROR_ARGUMENT, "the predictor was made without histories, so it cannot %s", what);
    return RECSYS_OK;
}

/* To a model that only ranks, what someone disliked says what to avoid but not what to offer. */
static void weigh_dislikes(const rs_serving *serving, rs_subject *subject)
{
    if (!subject->values || subject->n_rated == 0 || isfinite(serving->scorer->max_score))
        return;
    int32_t n_likes = 0, n_dislikes = 0;
    for (int32_t k = 0; k < subject->n_rated; k++) {
        n_likes += subject->values[k] > 0;
        n_dislikes += subject->values[k] < 0;
    }
    subject->has_dislikes = n_dislikes > 0;
    if (n_likes == 0) {
        subject->n_rated = 0;
        subject->model_user = -1;
    }
}

static rs_subject stored_history(const rs_histories *histories, int32_t user)
{
    if (user < 0 || !histories->urm)
        return (rs_subject){.model_user = -1};
    const rs_csr *ratings = &histories->urm->ratings;
    const int64_t first = ratings->offsets[user];
    return (rs_subject){.n_rated = rs_csr_row_length(ratings, user),
                        .items = ratings->columns + first,
                        .values = histories->values ? histories->values + first : NULL,
                        .model_user = -1,
                        .fades = histories->fades ? histories->fades + first : NULL,
                        .n_seen = rs_csr_row_length(ratings, user)};
}

rs_subject rs_stored_subject(const rs_serving *serving, int32_t user)
{
    rs_subject subject = stored_history(&serving->histories, user);
    if (user >= 0 && serving->model_users && !(subject.fades && subject.n_rated > 0))
        subject.model_user = serving->model_users[user];
    if (!serving->histories.has_only_likes)
        weigh_dislikes(serving, &subject);
    return subject;
}

/* A query's events while they are merged: their distinct items are listed and marked, with values and fades by item. */
typedef struct {
    const rs_serving *serving;
    const rs_activity *activity;
    int32_t n_known;      /* the events whose items are */
    double first, latest; /* the times of the stored history's end, and of the whole one's */
    int32_t n_items, *items;
    uint64_t *marks;
    float *values, *fades;
} merger;

static recsys_status check_events(merger *merged)
{
    const rs_activity *activity = merged->activity;
    const double *times = activity->times;
    RS_TRY(rs_check_indices(activity->name, activity->n_events, activity->items, merged->serving->n_items));
    for (int32_t k = 0; k < activity->n_events; k++) {
        if (activity->values && !isfinite(activity->values[k]))
            return rs_fail(RECSYS_ERROR_DATA, "values[%d] is %g: expected a finite number", k, activity->values[k]);
        if (times && (!isfinite(times[k]) || (k > 0 && times[k] < times[k - 1])))
            return rs_fail(RECSYS_ERROR_DATA, "times[%d] is %.17g: expected finite times, oldest first", k, times[k]);
        if (activity->items[k] < 0)
            continue;
        merged->first = times && merged->n_known == 0 ? times[k] : merged->first;
        merged->latest = times ? times[k] : 0;
        merged->n_known++;
    }
    const double *stored = merged->serving->histories.latest;
    if (times && stored && activity->user >= 0 && isfinite(stored[activity->user])) {
        merged->first = stored[activity->user];
        merged->latest = fmax(merged->latest, merged->first);
    }
    return RECSYS_OK;
}

/* Repeats are settled before the values are treated, as they are in a URM. */
static recsys_status add_value(merger *merged, int32_t item, float value)
{
    const recsys_urm *stored = merged->serving->histories.urm;
    const int32_t user = merged->activity->user, policy = merged->serving->settings.duplicates;
    float *kept = &merged->values[item];
    if (!rs_bits_has(merged->marks, item)) {
        rs_bits_add(merged->marks, item);
        merged->items[merged->n_items++] = item;
        const int64_t entry = user >= 0 ? rs_csr_find(&stored->ratings, user, item) : -1;
        *kept = entry < 0 ? value : rs_urm_plain_value(stored, entry);
        if (entry < 0)
            return RECSYS_OK;
    }
    if (policy == RS_DUPLICATES_ERROR)
        return rs_fail(RECSYS_ERROR_DATA, "item %d is in the history twice, and duplicates=error", item);
    if (policy == RS_DUPLICATES_SUM)
        *kept += value;
    else if (policy != RS_DUPLICATES_MAX || value > *kept)
        *kept = value;
    return isfinite(*kept) ? RECSYS_OK : rs_fail(RECSYS_ERROR_DATA, "the sum of item %d's values overflows", item);
}

static recsys_status add_events(merger *merged)
{
    const rs_activity *activity = merged->activity;
    const rs_timing *timing = &merged->serving->settings.timing;
    /* An event without a value is a like, and to a model of stars a 1 would be the opposite. */
    const float top_rating = merged->serving->scorer->max_score, like = top_rating < FLT_MAX ? top_rating : 1;
    for (int32_t k = 0, n_later = merged->n_known; k < activity->n_events; k++) {
        const int32_t item = activity->items[k];
        if (item < 0)
            continue;
        RS_TRY(add_value(merged, item, activity->values ? activity->values[k] : like));
        const double age = activity->times ? merged->latest - activity->times[k] : 0;
        merged->fades[item] = rs_has_recency(timing) ? rs_fade(timing, --n_later, age) : 1;
    }
    return RECSYS_OK;
}

/* Equal scores rank by index; and unlike qsort this never allocates. */
static void sort_items(int32_t *items, int32_t count, rs_rank_key *keys)
{
    int32_t n_sorted = 1;
    while (n_sorted < count && items[n_sorted - 1] < items[n_sorted])
        n_sorted++;
    if (n_sorted >= count)
        return;
    rs_top_k order = rs_top_k_start(keys, count);
    for (int32_t k = 0; k < count; k++)
        rs_top_k_offer(&order, items[k], 0);
    rs_top_k_sort(&order);
    for (int32_t k = 0; k < count; k++)
        items[k] = rs_top_k_index(&order, k);
}

/* In order of item, so that the sums over a history do not depend on how it was given. */
static rs_subject join_stored(const merger *merged, const rs_history *out)
{
    const rs_serving *serving = merged->serving;
    const rs_timing *timing = &serving->settings.timing;
    const rs_subject stored = stored_history(&serving->histories, merged->activity->user);
    const float since = rs_fade(timing, merged->n_known, merged->latest - merged->first);
    int32_t n = 0;
    for (int32_t old = 0, next = 0; old < stored.n_rated || next < merged->n_items; n++) {
        if (next == merged->n_items || (old < stored.n_rated && stored.items[old] < merged->items[next])) {
            const float fade = stored.fades ? stored.fades[old] * since : since;
            out->items[n] = stored.items[old];
            out->values[n] = rs_subject_value(&stored, old++);
            out->fades[n] = fade > RS_MIN_FADE ? fade : RS_MIN_FADE;
            continue;
        }
        const int32_t item = out->items[n] = merged->items[next++];
        out->values[n] = rs_treat(&serving->model->settings.treatment, merged->values[item]);
        out->fades[n] = merged->fades[item];
        old += old < stored.n_rated && stored.items[old] == item;
    }
    return (rs_subject){n, out->items, out->values, -1, rs_has_recency(timing) ? out->fades : NULL, .n_seen = n};
}

recsys_status rs_merged_subject(rs_workspace *workspace, const rs_activity *activity, const rs_history *room,
                                rs_subject *subject)
{
    const rs_serving *serving = workspace->serving;
    if (activity->user >= 0 && activity->n_events > 0)
        RS_TRY(rs_require_histories(serving, "add events to a stored user's"));
    RS_TRY(rs_check_index("user", activity->user, serving->users.count));
    merger merged = {serving,
                     activity,
                     .items = workspace->list_items,
                     workspace->marks,
                     workspace->per_item,
                     workspace->list_scores};
    RS_TRY(check_events(&merged));
    if (merged.n_known == 0) {
        *subject = rs_stored_subject(serving, activity->user);
        return RECSYS_OK;
    }
    const recsys_status status = add_events(&merged);
    for (int32_t k = 0; k < merged.n_items; k++)
        rs_bits_remove(merged.marks, merged.items[k]);
    RS_TRY(status);
    sort_items(merged.items, merged.n_items, workspace->keys);
    *subject = join_stored(&merged, room);
    weigh_dislikes(serving, subject);
    return RECSYS_OK;
}
