/* URMs made from the events of another: a subset, or a renumbering. */
#include "urm/events.h"

recsys_status rs_urm_unmerge(const recsys_urm *urm, const uint8_t *keep, recsys_urm **out)
{
    const rs_events events = rs_urm_events(urm);
    const rs_csr *rows = &events.rows;
    int64_t n_kept = rs_csr_n_entries(rows);
    for (int64_t k = 0; keep && k < rs_csr_n_entries(rows); k++)
        n_kept -= !keep[k];

    /* Every event is written, and then kept or overwritten, which needs one spare place and no branch. */
    RS_TRY(rs_urm_alloc_like(urm, rs_urm_users(urm), rs_urm_items(urm), n_kept + 1, out));
    const rs_events subset = rs_urm_events(*out);
    int64_t to = 0;
    for (int32_t user = 0; user < rows->n_rows; user++) {
        for (int64_t k = rows->offsets[user]; k < rows->offsets[user + 1]; k++) {
            rs_copy_event(&events, k, rows->columns[k], &subset, to);
            to += !keep || keep[k];
        }
        subset.rows.offsets[user + 1] = to;
    }
    return RECSYS_OK;
}

recsys_status rs_urm_select_events(const recsys_urm *urm, const uint8_t *keep, recsys_urm **out)
{
    recsys_urm *subset = NULL;
    RS_TRY(rs_urm_unmerge(urm, keep, &subset));
    return rs_urm_finish(subset, urm->events.rows.offsets ? rs_urm_merge(subset) : RECSYS_OK, out);
}

recsys_status rs_urm_select(const recsys_urm *urm, const uint8_t *keep, recsys_urm **out)
{
    const rs_csr *rows = &urm->events.rows;
    if (!keep || !rows->offsets)
        return rs_urm_select_events(urm, keep, out);
    uint8_t *keep_event = NULL;
    RS_TRY(RS_ALLOC(keep_event, rs_csr_n_entries(rows)));
    int64_t entry = -1;
    for (int32_t user = 0; user < rows->n_rows; user++)
        for (int64_t k = rows->offsets[user]; k < rows->offsets[user + 1]; k++) {
            entry += rs_starts_entry(rows, user, k);
            keep_event[k] = keep[entry];
        }
    const recsys_status status = rs_urm_select_events(urm, keep_event, out);
    rs_free(keep_event);
    return status;
}

static void move_events(const rs_events *events, const int32_t *user_map, const int32_t *item_map,
                        const rs_events *moved)
{
    const rs_csr *rows = &events->rows;
    int64_t *offsets = moved->rows.offsets;
    for (int32_t user = 0; user < rows->n_rows; user++)
        for (int64_t k = rows->offsets[user]; user_map[user] >= 0 && k < rows->offsets[user + 1]; k++)
            offsets[user_map[user] + 1] += !item_map || item_map[rows->columns[k]] >= 0;
    rs_lengths_to_offsets(offsets, moved->rows.n_rows);

    for (int32_t user = 0; user < rows->n_rows; user++) {
        if (user_map[user] < 0)
            continue;
        int64_t to = offsets[user_map[user]];
        for (int64_t k = rows->offsets[user]; k < rows->offsets[user + 1]; k++) {
            const int32_t item = item_map ? item_map[rows->columns[k]] : rows->columns[k];
            if (item >= 0)
                rs_copy_event(events, k, item, moved, to++);
        }
    }
}

recsys_status rs_urm_renumber(const recsys_urm *urm, rs_axis users, const int32_t *user_map, rs_axis items,
                              const int32_t *item_map, recsys_urm **out)
{
    const rs_events events = rs_urm_events(urm);
    recsys_urm *moved = NULL;
    RS_TRY(rs_urm_alloc_like(urm, users, items, rs_csr_n_entries(&events.rows), &moved));
    const rs_events target = rs_urm_events(moved);
    move_events(&events, user_map, item_map, &target);
    return rs_urm_finish(moved, rs_urm_sort_and_merge(moved, 1), out);
}

bool rs_map_is_identity(const int32_t *map, int32_t n_from, int32_t n_to)
{
    for (int32_t k = 0; k < n_from; k++)
        if (map[k] != k)
            return false;
    return n_from == n_to;
}

recsys_status rs_urm_align(const recsys_urm *urm, rs_axis users, rs_axis items, recsys_urm **out)
{
    int32_t *user_map = NULL;
    int32_t *item_map = NULL;
    recsys_status status = rs_axis_match(rs_urm_users(urm), users, "users", &user_map);
    if (status == RECSYS_OK)
        status = rs_axis_match(rs_urm_items(urm), items, "items", &item_map);
    if (status == RECSYS_OK) {
        if (rs_map_is_identity(user_map, urm->ratings.n_rows, users.count) &&
            rs_map_is_identity(item_map, urm->ratings.n_columns, items.count))
            *out = rs_urm_retain(urm);
        else
            status = rs_urm_renumber(urm, users, user_map, items, item_map, out);
    }
    rs_free(user_map);
    rs_free(item_map);
    return status;
}
