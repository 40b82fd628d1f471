/* Whom a query is about: a stored user, a list of events, or both. */
#include "predict/filter.h"
#include "predict/predictor.h"
#include "urm/build.h"

#include <math.h>

recsys_status rs_check_index(const char *name, int32_t index, int32_t limit)
{
    if (index < -1 || index >= limit)
        return rs_fail(RECSYS_ERROR_ARGUMENT, "%s is %d: expected an index below %d, or -1", name, index, limit);
    return RECSYS_OK;
}

recsys_status rs_require_histories(const rs_serving *serving, const char *what)
{
    if (!serving->histories)
        return rs_fail(RECSYS_ERROR_ARGUMENT, "the predictor was made without histories, so it cannot %s", what);
    return RECSYS_OK;
}

rs_subject rs_stored_subject(const rs_serving *serving, int32_t user)
{
    rs_subject subject = {.model_user = user >= 0 && serving->model_users ? serving->model_users[user] : -1};
    if (user >= 0 && serving->histories) {
        const rs_csr *ratings = &serving->histories->ratings;
        subject.n_rated = rs_csr_row_length(ratings, user);
        subject.items = ratings->columns + ratings->offsets[user];
        subject.values = ratings->values ? ratings->values + ratings->offsets[user] : NULL;
    }
    return subject;
}

/* A history in the making: its items are listed in history_items and marked, and their values are in per_item. */
typedef struct {
    rs_workspace *workspace;
    int32_t count;
    bool is_ascending;
} merger;

static void add_item(merger *merged, int32_t item, float value)
{
    rs_workspace *workspace = merged->workspace;
    merged->is_ascending &= merged->count == 0 || workspace->history_items[merged->count - 1] < item;
    workspace->history_items[merged->count++] = item;
    workspace->per_item[item] = value;
    rs_bits_add(workspace->marks, item);
}

static recsys_status add_event(merger *merged, int32_t item, float value)
{
    float *kept = &merged->workspace->per_item[item];
    const int32_t policy = merged->workspace->serving->settings.duplicates;
    if (!rs_bits_has(merged->workspace->marks, item))
        add_item(merged, item, value);
    else if (policy == RS_DUPLICATES_ERROR)
        return rs_fail(RECSYS_ERROR_DATA, "item %d is in the history twice, and duplicates=error", item);
    else if (policy == RS_DUPLICATES_SUM)
        *kept += value;
    else if (policy != RS_DUPLICATES_MAX || value > *kept)
        *kept = value;
    return isfinite(*kept) ? RECSYS_OK : rs_fail(RECSYS_ERROR_DATA, "the sum of item %d's values overflows", item);
}

static recsys_status add_events(merger *merged, int32_t n_events, const int32_t *events, const float *values)
{
    for (int32_t k = 0; k < n_events; k++) {
        if (values && !isfinite(values[k]))
            return rs_fail(RECSYS_ERROR_DATA, "values[%d] is %g: expected a finite number", k, values[k]);
        if (events[k] >= 0)
            RS_TRY(add_event(merged, events[k], values ? values[k] : 1.0F));
    }
    return RECSYS_OK;
}

/* Equal scores rank by index; and unlike qsort this never allocates. */
static void sort_items(int32_t *items, int32_t count, rs_rank_key *keys)
{
    rs_top_k order = rs_top_k_start(keys, count);
    for (int32_t k = 0; k < count; k++)
        rs_top_k_offer(&order, items[k], 0);
    rs_top_k_sort(&order);
    for (int32_t k = 0; k < count; k++)
        items[k] = rs_top_k_index(&order, k);
}

/* Sorted, so that the sums over a history do not depend on the order in which it was given. */
static rs_subject finish_merging(const merger *merged)
{
    rs_workspace *workspace = merged->workspace;
    if (!merged->is_ascending)
        sort_items(workspace->history_items, merged->count, workspace->keys);
    for (int32_t k = 0; k < merged->count; k++) {
        workspace->history_values[k] = workspace->per_item[workspace->history_items[k]];
        rs_bits_remove(workspace->marks, workspace->history_items[k]);
    }
    return (rs_subject){merged->count, workspace->history_items, workspace->history_values, .model_user = -1};
}

static bool has_known_item(int32_t n_events, const int32_t *events)
{
    for (int32_t k = 0; k < n_events; k++)
        if (events[k] >= 0)
            return true;
    return false;
}

recsys_status rs_merged_subject(rs_workspace *workspace, int32_t user, const char *name, int32_t n_events,
                                const int32_t *events, const float *values, rs_subject *subject)
{
    const rs_serving *serving = workspace->serving;
    if (user >= 0 && n_events > 0)
        RS_TRY(rs_require_histories(serving, "add events to a stored user's"));
    RS_TRY(rs_check_index("user", user, serving->users.count));
    RS_TRY(rs_check_indices(name, n_events, events, serving->n_items));
    *subject = rs_stored_subject(serving, user);
    if (!has_known_item(n_events, events))
        return RECSYS_OK;

    merger merged = {workspace, .is_ascending = true};
    for (int32_t k = 0; k < subject->n_rated; k++)
        add_item(&merged, subject->items[k], rs_subject_value(subject, k));
    const recsys_status status = add_events(&merged, n_events, events, values);
    *subject = finish_merging(&merged); /* even after a failure, to clear the marks */
    return status;
}
