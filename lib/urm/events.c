#include "urm/events.h"

enum { SHORT_RUN = 12 };

recsys_status rs_urm_alloc_like(const recsys_urm *model, rs_axis users, rs_axis items, int64_t n_events,
                                recsys_urm **out)
{
    const rs_events events = rs_urm_events(model);
    recsys_urm *urm = NULL;
    RS_TRY(rs_urm_alloc(users, items, n_events, events.rows.values != NULL, events.times != NULL, &urm));
    if (events.places && RS_ALLOC(urm->events.places, n_events)) {
        recsys_urm_free(urm);
        return RECSYS_ERROR_MEMORY;
    }
    urm->duplicates = model->duplicates;
    urm->is_sequence = model->is_sequence;
    urm->is_weighted = model->is_weighted;
    urm->half_life = model->half_life;
    urm->present = model->present;
    *out = urm;
    return RECSYS_OK;
}

recsys_status rs_fail_to_merge(const recsys_urm *urm, rs_cell cell, rs_repeat_rule rule)
{
    const rs_entry_label label = rs_urm_label(urm, cell.row, cell.column);
    return rs_fail(RECSYS_ERROR_DATA, "user %s has item %s more than once%s", label.user, label.item,
                   rule == RS_KEEP_SUM ? ", and the sum is too large for a float"
                                       : "; duplicates=last, sum or max would merge them");
}

recsys_status rs_urm_merge(recsys_urm *urm)
{
    static const rs_repeat_rule rules[] = {RS_KEEP_LAST, RS_KEEP_LAST, RS_KEEP_SUM, RS_KEEP_MAX, RS_KEEP_NONE};
    const rs_repeat_rule rule = rules[urm->duplicates];
    if (rule == RS_KEEP_NONE) /* that was a check of this input, and binds no later events */
        urm->duplicates = RS_DUPLICATES_AUTO;
    const int64_t n_repeats = rs_count_repeats(&urm->ratings);
    if (n_repeats == 0)
        return RECSYS_OK;

    const rs_events events = urm->events = rs_urm_events(urm);
    const int64_t n_entries = rs_csr_n_entries(&events.rows) - n_repeats;
    urm->ratings = (rs_csr){0};
    urm->times = NULL;
    RS_TRY(rs_csr_alloc(events.rows.n_rows, events.rows.n_columns, n_entries, events.rows.values || rule == RS_KEEP_SUM,
                        &urm->ratings));
    if (events.times)
        RS_TRY(RS_ALLOC(urm->times, n_entries));
    rs_cell fault = {0};
    if (!rs_merge_events(&events, rule, &urm->ratings, urm->times, &fault))
        return rs_fail_to_merge(urm, fault, rule);
    if (!rs_urm_has_order(urm))
        rs_events_free(&urm->events);
    return RECSYS_OK;
}

recsys_status rs_urm_sort_and_merge(recsys_urm *urm, int32_t threads)
{
    rs_events events = rs_urm_events(urm);
    const recsys_status status = rs_sort_events(&events, rs_urm_has_order(urm), threads);
    urm->events.places = events.places;
    return status == RECSYS_OK ? rs_urm_merge(urm) : status;
}

int64_t rs_longest_row(const rs_csr *rows)
{
    int64_t longest = 0;
    for (int32_t row = 0; row < rows->n_rows; row++)
        longest = rs_max(longest, rs_csr_row_length(rows, row));
    return longest;
}

static inline bool is_earlier(const rs_moment *a, const rs_moment *b)
{
    return (a->time < b->time) | ((a->time == b->time) & (a->place < b->place));
}

static void sort_run(rs_moment *moments, int64_t n)
{
    for (int64_t k = 1; k < n; k++) {
        const rs_moment moment = moments[k];
        int64_t at = k;
        for (; at > 0 && is_earlier(&moment, &moments[at - 1]); at--)
            moments[at] = moments[at - 1];
        moments[at] = moment;
    }
}

static void merge_runs(const rs_moment *runs, int64_t middle, int64_t end, rs_moment *merged)
{
    for (int64_t left = 0, right = middle, to = 0; to < end; to++) {
        const bool takes_right = left == middle || (right < end && is_earlier(&runs[right], &runs[left]));
        merged[to] = runs[takes_right ? right : left];
        right += takes_right;
        left += !takes_right;
    }
}

/* A stable merge sort, since qsort may allocate and takes several times as long. */
const rs_moment *rs_order_events(const rs_events *events, int32_t user, rs_moment *scratch)
{
    const int64_t first = events->rows.offsets[user], n = rs_csr_row_length(&events->rows, user);
    rs_moment *moments = scratch, *spare = scratch + n;
    for (int32_t k = 0; k < n; k++)
        moments[k] = (rs_moment){events->times ? events->times[first + k] : 0,
                                 events->places ? events->places[first + k] : 0, k};
    for (int64_t start = 0; start < n; start += SHORT_RUN)
        sort_run(moments + start, rs_min(SHORT_RUN, n - start));
    for (int64_t run = SHORT_RUN; run < n; run *= 2) {
        for (int64_t start = 0; start < n; start += 2 * run)
            merge_runs(moments + start, rs_min(run, n - start), rs_min(2 * run, n - start), spare + start);
        rs_moment *merged = spare;
        spare = moments;
        moments = merged;
    }
    return moments;
}

recsys_status rs_urm_timeline(const recsys_urm *urm, rs_events *out)
{
    const rs_events events = rs_urm_events(urm);
    const rs_csr *rows = &events.rows;
    RS_TRY(rs_csr_alloc(rows->n_rows, rows->n_columns, rs_csr_n_entries(rows), rows->values != NULL, &out->rows));
    if (events.times)
        RS_TRY(RS_ALLOC(out->times, rs_csr_n_entries(rows)));
    rs_moment *scratch = NULL;
    RS_TRY(RS_ALLOC(scratch, 2 * rs_longest_row(rows)));
    for (int32_t user = 0; user < rows->n_rows; user++) {
        const rs_moment *moments = rs_order_events(&events, user, scratch);
        const int64_t first = rows->offsets[user];
        for (int32_t rank = 0; rank < rs_csr_row_length(rows, user); rank++) {
            const int64_t k = first + moments[rank].position;
            rs_copy_event(&events, k, rows->columns[k], out, first + rank);
        }
        out->rows.offsets[user + 1] = rows->offsets[user + 1];
    }
    rs_free(scratch);
    return RECSYS_OK;
}

int64_t recsys_urm_n_events(const recsys_urm *urm)
{
    return urm ? rs_csr_n_entries(urm->events.rows.offsets ? &urm->events.rows : &urm->ratings) : 0;
}

int32_t recsys_urm_has_order(const recsys_urm *urm)
{
    return urm && rs_urm_has_order(urm);
}

recsys_status recsys_urm_copy_events(const recsys_urm *urm, int64_t *offsets, int32_t *items, float *values,
                                     double *times)
{
    RS_REQUIRE(urm);
    if (times)
        RS_TRY(rs_urm_require_times(urm, "copying the events' times"));
    rs_events timeline = {0};
    const recsys_status status = rs_urm_timeline(urm, &timeline);
    if (status == RECSYS_OK)
        rs_csr_copy_out(&timeline.rows, offsets, items, values);
    if (status == RECSYS_OK && times && timeline.times)
        memcpy(times, timeline.times, (size_t)recsys_urm_n_events(urm) * sizeof *times);
    rs_events_free(&timeline);
    return status;
}
