/* A URM with new events added. */
#include "urm/build.h"
#include "urm/events.h"

/* One axis of a URM once events are appended, and where the events' own indices go in it. */
typedef struct {
    int32_t count;
    rs_ids *ids;
    int32_t *map;
} joined_axis;

static recsys_status add_unknown_ids(rs_axis old, rs_axis added, joined_axis *joined)
{
    for (int32_t k = 0; k < added.count; k++) {
        if (joined->map[k] >= 0)
            continue;
        if (!joined->ids)
            RS_TRY(rs_ids_copy(old.ids, &joined->ids));
        RS_TRY(rs_ids_add(joined->ids, rs_span_of(rs_ids_name(added.ids, k)), &joined->map[k]));
        joined->count++;
    }
    return RECSYS_OK;
}

static recsys_status join_axes(rs_axis old, rs_axis added, const char *what, joined_axis *joined)
{
    const bool by_index = !old.ids && !added.ids;
    joined->count = by_index ? (int32_t)rs_max(old.count, added.count) : old.count;
    RS_TRY(rs_axis_match_or_new(added, by_index ? added : old, what, &joined->map));
    RS_TRY(add_unknown_ids(old, added, joined));
    if (!joined->ids)
        joined->ids = rs_ids_retain(old.ids);
    return RECSYS_OK;
}

/* Copies a user's events, if `source` has the user, to position `to` on, with places from *next_place on. Returns the
 * position after them. */
static int64_t copy_row(const rs_events *source, int32_t user, const rs_events *target, int64_t to,
                        uint32_t *next_place)
{
    const rs_csr *rows = &source->rows;
    if (user >= rows->n_rows)
        return to;
    const uint32_t first_place = *next_place;
    for (int64_t first = rows->offsets[user], k = first, end = rows->offsets[user + 1]; k < end; k++, to++) {
        rs_copy_event(source, k, rows->columns[k], target, to);
        if (target->places) {
            target->places[to] = first_place + (source->places ? source->places[k] : (uint32_t)(k - first));
            *next_place = (uint32_t)rs_max(*next_place, target->places[to] + INT64_C(1));
        }
    }
    return to;
}

/* Both have the indices of the result. */
static recsys_status refuse_shared_pairs(const recsys_urm *urm, const recsys_urm *added)
{
    const rs_csr *rows = &added->ratings;
    for (int32_t user = 0; user < urm->ratings.n_rows; user++)
        for (int64_t k = rows->offsets[user]; k < rows->offsets[user + 1]; k++)
            if (rs_csr_find(&urm->ratings, user, rows->columns[k]) >= 0)
                return rs_fail_to_merge(added, (rs_cell){user, rows->columns[k]}, RS_KEEP_NONE);
    return RECSYS_OK;
}

/* `added` has the indices of the result. Its events follow each user's old ones, so they win a tie in time. */
static recsys_status join(const recsys_urm *urm, const recsys_urm *added, const rs_events *timeline,
                          const rs_build_settings *settings, recsys_urm **out)
{
    rs_duplicates duplicates = (rs_duplicates)settings->duplicates;
    if (duplicates == RS_DUPLICATES_ERROR)
        RS_TRY(refuse_shared_pairs(urm, added));
    if (duplicates == RS_DUPLICATES_AUTO || duplicates == RS_DUPLICATES_ERROR)
        duplicates = urm->duplicates != RS_DUPLICATES_AUTO ? urm->duplicates : added->duplicates;

    const rs_events old = rs_urm_events(urm);
    const int64_t n_events = rs_csr_n_entries(&old.rows) + rs_csr_n_entries(&timeline->rows);
    recsys_urm *joined = NULL;
    const recsys_urm *model = rs_csr_n_entries(&old.rows) > 0 ? urm : added; /* an empty start loses no times */
    RS_TRY(rs_urm_alloc_like(model, rs_urm_users(added), rs_urm_items(added), n_events, &joined));
    joined->duplicates = duplicates;
    if (timeline->rows.values && !joined->ratings.values && RS_ALLOC(joined->ratings.values, n_events))
        return rs_urm_finish(joined, RECSYS_ERROR_MEMORY, out);

    const rs_events all = rs_urm_events(joined);
    int64_t *offsets = all.rows.offsets;
    for (int32_t user = 0; user < all.rows.n_rows; user++) {
        uint32_t next_place = 0;
        const int64_t middle = copy_row(&old, user, &all, offsets[user], &next_place);
        offsets[user + 1] = copy_row(timeline, user, &all, middle, &next_place);
    }
    const recsys_status status = rs_urm_sort_and_merge(joined, settings->run.threads);
    if (status == RECSYS_OK)
        joined->n_merged = recsys_urm_n_entries(urm) + recsys_urm_n_entries(added) - recsys_urm_n_entries(joined);
    return rs_urm_finish(joined, status, out);
}

recsys_status recsys_urm_append(const recsys_urm *urm, const recsys_urm *events, const recsys_options *options,
                                recsys_urm **out)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(urm);
    RS_REQUIRE(events);
    RS_REQUIRE(out);
    rs_build_settings settings;
    RS_TRY(rs_build_settings_read(options, &settings));
    if (urm->times && !events->times && rs_csr_n_entries(&events->ratings) > 0)
        return rs_fail(RECSYS_ERROR_DATA, "the URM has times, so the events must have them too");

    joined_axis users = {0};
    joined_axis items = {0};
    recsys_urm *moved = NULL;
    rs_events timeline = {0};
    recsys_status status = join_axes(rs_urm_users(urm), rs_urm_users(events), "users", &users);
    if (status == RECSYS_OK)
        status = join_axes(rs_urm_items(urm), rs_urm_items(events), "items", &items);
    if (status == RECSYS_OK)
        status = rs_urm_renumber(events, (rs_axis){users.count, users.ids}, users.map,
                                 (rs_axis){items.count, items.ids}, items.map, &moved);
    if (status == RECSYS_OK)
        status = rs_urm_timeline(moved, &timeline);
    if (status == RECSYS_OK)
        status = join(urm, moved, &timeline, &settings, out);
    rs_events_free(&timeline);
    recsys_urm_free(moved);
    rs_ids_release(users.ids);
    rs_ids_release(items.ids);
    rs_free(users.map);
    rs_free(items.map);
    return status;
}
