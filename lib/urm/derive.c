/* URMs made from the entries of others: a subset, a renumbering, or two joined. */
#include "urm/build.h"

/* Makes entry `from` of `source` entry `to` of `target`, under the index `item`. */
static inline void copy_entry(const recsys_urm *source, int64_t from, int32_t item, recsys_urm *target, int64_t to)
{
    target->ratings.columns[to] = item;
    if (target->ratings.values)
        target->ratings.values[to] = rs_csr_value(&source->ratings, from);
    if (target->times && source->times)
        target->times[to] = source->times[from];
}

static recsys_status alloc_like(const recsys_urm *urm, rs_axis users, rs_axis items, int64_t n, recsys_urm **out)
{
    return rs_urm_alloc(users, items, n, urm->ratings.values != NULL, urm->times != NULL, out);
}

recsys_status rs_urm_select(const recsys_urm *urm, const uint8_t *keep, recsys_urm **out)
{
    const rs_csr *ratings = &urm->ratings;
    const int64_t n_entries = rs_csr_n_entries(ratings);
    int64_t n_kept = n_entries;
    for (int64_t k = 0; keep && k < n_entries; k++)
        n_kept -= !keep[k];

    /* Every entry is written, and then kept or overwritten, which needs one spare place and no branch. */
    recsys_urm *subset = NULL;
    RS_TRY(alloc_like(urm, rs_urm_users(urm), rs_urm_items(urm), n_kept + 1, &subset));
    int64_t to = 0;
    for (int32_t user = 0; user < ratings->n_rows; user++) {
        for (int64_t k = ratings->offsets[user]; k < ratings->offsets[user + 1]; k++) {
            copy_entry(urm, k, ratings->columns[k], subset, to);
            to += !keep || keep[k];
        }
        subset->ratings.offsets[user + 1] = to;
    }
    return rs_urm_finish(subset, RECSYS_OK, out);
}

static void move_entries(const recsys_urm *urm, const int32_t *user_map, const int32_t *item_map, recsys_urm *moved)
{
    const rs_csr *ratings = &urm->ratings;
    int64_t *offsets = moved->ratings.offsets;
    for (int32_t user = 0; user < ratings->n_rows; user++)
        for (int64_t k = ratings->offsets[user]; user_map[user] >= 0 && k < ratings->offsets[user + 1]; k++)
            offsets[user_map[user] + 1] += item_map[ratings->columns[k]] >= 0;
    rs_lengths_to_offsets(offsets, moved->ratings.n_rows);

    for (int32_t user = 0; user < ratings->n_rows; user++) {
        if (user_map[user] < 0)
            continue;
        int64_t to = offsets[user_map[user]];
        for (int64_t k = ratings->offsets[user]; k < ratings->offsets[user + 1]; k++)
            if (item_map[ratings->columns[k]] >= 0)
                copy_entry(urm, k, item_map[ratings->columns[k]], moved, to++);
    }
}

recsys_status rs_urm_renumber(const recsys_urm *urm, rs_axis users, const int32_t *user_map, rs_axis items,
                              const int32_t *item_map, recsys_urm **out)
{
    recsys_urm *moved = NULL;
    RS_TRY(alloc_like(urm, users, items, rs_csr_n_entries(&urm->ratings), &moved));
    move_entries(urm, user_map, item_map, moved);
    return rs_urm_finish(moved, rs_sort_rows(&moved->ratings, moved->times, 1), out);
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
    RS_TRY(rs_axis_match(added, by_index ? added : old, what, &joined->map));
    RS_TRY(add_unknown_ids(old, added, joined));
    if (!joined->ids)
        joined->ids = rs_ids_retain(old.ids);
    return RECSYS_OK;
}

/* Copies a user's entries, if `source` has the user, to position `to` on. Returns the position after them. */
static int64_t copy_row(const recsys_urm *source, int32_t user, recsys_urm *target, int64_t to)
{
    const rs_csr *ratings = &source->ratings;
    if (user >= ratings->n_rows)
        return to;
    for (int64_t k = ratings->offsets[user], end = ratings->offsets[user + 1]; k < end; k++)
        copy_entry(source, k, ratings->columns[k], target, to++);
    return to;
}

/* `events` has the indices of the result. They follow each user's old entries, so they win a tie in time. */
static recsys_status join(const recsys_urm *urm, const recsys_urm *events, const rs_build_settings *settings,
                          recsys_urm **out)
{
    const int64_t n_entries = rs_csr_n_entries(&urm->ratings) + rs_csr_n_entries(&events->ratings);
    recsys_urm *joined = NULL;
    RS_TRY(rs_urm_alloc(rs_urm_users(events), rs_urm_items(events), n_entries,
                        urm->ratings.values || events->ratings.values, urm->times != NULL, &joined));
    int64_t *offsets = joined->ratings.offsets;
    for (int32_t user = 0; user < joined->ratings.n_rows; user++)
        offsets[user + 1] = copy_row(events, user, joined, copy_row(urm, user, joined, offsets[user]));
    return rs_urm_finish(joined, rs_urm_tidy(joined, settings), out);
}

recsys_status recsys_urm_append(const recsys_urm *urm, const recsys_urm *events, const recsys_options *options,
                                recsys_urm **out)
{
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
    recsys_status status = join_axes(rs_urm_users(urm), rs_urm_users(events), "users", &users);
    if (status == RECSYS_OK)
        status = join_axes(rs_urm_items(urm), rs_urm_items(events), "items", &items);
    if (status == RECSYS_OK)
        status = rs_urm_renumber(events, (rs_axis){users.count, users.ids}, users.map,
                                 (rs_axis){items.count, items.ids}, items.map, &moved);
    if (status == RECSYS_OK)
        status = join(urm, moved, &settings, out);
    recsys_urm_free(moved);
    rs_ids_release(users.ids);
    rs_ids_release(items.ids);
    rs_free(users.map);
    rs_free(items.map);
    return status;
}
