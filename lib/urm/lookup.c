/* Users and items by id: matching two sets of them, and the public look-ups. */
#include "urm/urm.h"

#include "core/text.h"

#include <inttypes.h>

const char *rs_label(const rs_ids *ids, int32_t index, char buffer[RS_LABEL_SIZE])
{
    const rs_span id = rs_span_of(rs_ids_name(ids, index));
    if (id.length > 0)
        rs_format(buffer, RS_LABEL_SIZE, RS_SPAN, RS_SHOW(id));
    else
        rs_format(buffer, RS_LABEL_SIZE, "%d", index);
    return buffer;
}

rs_entry_label rs_urm_label(const recsys_urm *urm, int32_t user, int32_t item)
{
    rs_entry_label label;
    rs_label(urm->user_ids, user, label.user);
    rs_label(urm->item_ids, item, label.item);
    return label;
}

/* The number up to `most` that `id` spells as an index is printed, or -1. */
static int64_t spelt_index(const char *id, int32_t most)
{
    int64_t number = 0;
    if (id[0] == '0' && id[1])
        return -1;
    for (; *id >= '0' && *id <= '9' && number <= most; id++)
        number = 10 * number + (*id - '0');
    return *id || number > most ? -1 : number;
}

/* Where the ids count themselves, from 0 or from 1, the first that is not at its own position. Otherwise -1. */
static int32_t first_shuffled(const rs_ids *ids)
{
    const int32_t base = rs_ids_find(ids, "0") < 0, count = rs_ids_count(ids);
    int32_t first = -1;
    for (int32_t k = count - 1; k >= 0; k--) {
        const int64_t number = spelt_index(rs_ids_name(ids, k), count - 1 + base);
        if (number < 0)
            return -1;
        first = number == k + base ? first : k;
    }
    return first;
}

static recsys_status check_positions(rs_axis from, rs_axis to, const char *what)
{
    if (to.has_unrated ? from.count > to.count : from.count != to.count)
        return rs_fail(RECSYS_ERROR_ARGUMENT,
                       "%d %s cannot be matched with %d: without ids on both sides, the numbers must agree", from.count,
                       what, to.count);
    const rs_ids *ids = from.ids ? from.ids : to.ids;
    const int32_t shuffled = from.ids == to.ids ? -1 : first_shuffled(ids);
    if (shuffled >= 0)
        return rs_fail(RECSYS_ERROR_ARGUMENT,
                       "the %s have no ids on one side, and on the other their ids are the indices in another order "
                       "(index %d has the id \"%s\"), so they could be matched either way; give both sides ids, as "
                       "recsys_urm_with_ids does",
                       what, shuffled, rs_ids_name(ids, shuffled));
    return RECSYS_OK;
}

/* Whether the first of `ids` is one of `others` with ".0" after it, as a data frame writes a column with a gap. */
static bool starts_with_float_of(const rs_ids *ids, const rs_ids *others)
{
    const rs_span id = rs_span_of(rs_ids_name(ids, 0));
    char whole[RS_NUMBER_SIZE] = "";
    if (id.length > 2 && id.length < sizeof whole && strcmp(id.bytes + id.length - 2, ".0") == 0)
        memcpy(whole, id.bytes, id.length - 2);
    return rs_ids_find(others, whole) >= 0;
}

static recsys_status match(rs_axis from, rs_axis to, const char *what, bool may_be_new, int32_t **map)
{
    const bool by_id = from.ids && to.ids && from.ids != to.ids;
    if (!by_id)
        RS_TRY(check_positions(from, to, what));
    int32_t *indices = NULL;
    RS_TRY(RS_ALLOC(indices, from.count));
    bool is_disjoint = from.count > 0 && to.count > 0;
    for (int32_t k = 0; k < from.count; k++) {
        indices[k] = by_id ? rs_ids_find(to.ids, rs_ids_name(from.ids, k)) : k;
        is_disjoint &= indices[k] < 0;
    }
    if (is_disjoint &&
        (!may_be_new || starts_with_float_of(from.ids, to.ids) || starts_with_float_of(to.ids, from.ids))) {
        rs_free(indices);
        char given[RS_LABEL_SIZE], known[RS_LABEL_SIZE];
        return rs_fail(RECSYS_ERROR_DATA,
                       "the %s have no id in common: those given are like %s, and those known like %s", what,
                       rs_label(from.ids, 0, given), rs_label(to.ids, 0, known));
    }
    *map = indices;
    return RECSYS_OK;
}

recsys_status rs_axis_match(rs_axis from, rs_axis to, const char *what, int32_t **map)
{
    return match(from, to, what, false, map);
}

recsys_status rs_axis_match_or_new(rs_axis from, rs_axis to, const char *what, int32_t **map)
{
    return match(from, to, what, true, map);
}

static recsys_status check_array(const char *name, int64_t n, const void *array)
{
    if (n < 0)
        return rs_fail(RECSYS_ERROR_ARGUMENT, "n is %" PRId64 ", which is negative", n);
    return n == 0 || array ? RECSYS_OK : rs_fail(RECSYS_ERROR_ARGUMENT, "%s is NULL", name);
}

recsys_status rs_axis_check(rs_axis axis, const char *what, int64_t n, const int32_t *indices)
{
    RS_TRY(check_array(what, n, indices));
    for (int64_t k = 0; k < n; k++)
        if (indices[k] < -1 || indices[k] >= axis.count)
            return rs_fail(RECSYS_ERROR_ARGUMENT, "%s[%" PRId64 "] is %d, but there are %d %s", what, k, indices[k],
                           axis.count, what);
    return RECSYS_OK;
}

static recsys_status check_bulk(rs_axis axis, const char *what, int64_t n, const void *ids, const void *indices)
{
    RS_TRY(check_array("ids", n, ids));
    RS_TRY(check_array(what, n, indices));
    return axis.ids ? RECSYS_OK : rs_fail(RECSYS_ERROR_ARGUMENT, "the %s have no ids", what);
}

recsys_status rs_axis_names(rs_axis axis, const char *what, int64_t n, const int32_t *indices, const char **ids)
{
    RS_TRY(check_bulk(axis, what, n, (const void *)ids, indices));
    RS_TRY(rs_axis_check(axis, what, n, indices));
    for (int64_t k = 0; k < n; k++)
        ids[k] = rs_ids_name(axis.ids, indices[k]);
    return RECSYS_OK;
}

recsys_status rs_axis_indices(rs_axis axis, const char *what, int64_t n, const char *const *ids, int32_t *indices)
{
    RS_TRY(check_bulk(axis, what, n, (const void *)ids, indices));
    rs_ids_find_strings(axis.ids, n, ids, indices);
    return RECSYS_OK;
}

const char *recsys_urm_user_id(const recsys_urm *urm, int32_t user)
{
    return urm ? rs_ids_name(urm->user_ids, user) : NULL;
}

const char *recsys_urm_item_id(const recsys_urm *urm, int32_t item)
{
    return urm ? rs_ids_name(urm->item_ids, item) : NULL;
}

int32_t recsys_urm_user_index(const recsys_urm *urm, const char *id)
{
    return urm ? rs_ids_find(urm->user_ids, id) : -1;
}

int32_t recsys_urm_item_index(const recsys_urm *urm, const char *id)
{
    return urm ? rs_ids_find(urm->item_ids, id) : -1;
}

recsys_status recsys_urm_user_ids(const recsys_urm *urm, int64_t n, const int32_t *users, const char **ids)
{
    RS_REQUIRE(urm);
    return rs_axis_names(rs_urm_users(urm), "users", n, users, ids);
}

recsys_status recsys_urm_item_ids(const recsys_urm *urm, int64_t n, const int32_t *items, const char **ids)
{
    RS_REQUIRE(urm);
    return rs_axis_names(rs_urm_items(urm), "items", n, items, ids);
}

recsys_status recsys_urm_user_indices(const recsys_urm *urm, int64_t n, const char *const *ids, int32_t *users)
{
    RS_REQUIRE(urm);
    return rs_axis_indices(rs_urm_users(urm), "users", n, ids, users);
}

recsys_status recsys_urm_item_indices(const recsys_urm *urm, int64_t n, const char *const *ids, int32_t *items)
{
    RS_REQUIRE(urm);
    return rs_axis_indices(rs_urm_items(urm), "items", n, ids, items);
}
