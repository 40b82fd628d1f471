/* Users and items by id: matching two sets of them, and the public look-ups. */
#include "urm/urm.h"

#include <inttypes.h>

recsys_status rs_axis_match(rs_axis from, rs_axis to, const char *what, int32_t **map)
{
    const bool by_id = from.ids && to.ids && from.ids != to.ids;
    if (!by_id && from.count != to.count)
        return rs_fail(RECSYS_ERROR_ARGUMENT,
                       "%d %s cannot be matched with %d: without ids on both sides, the numbers "
                       "must agree",
                       from.count, what, to.count);
    int32_t *indices = NULL;
    RS_TRY(RS_ALLOC(indices, from.count));
    for (int32_t k = 0; k < from.count; k++)
        indices[k] = by_id ? rs_ids_find(to.ids, rs_ids_name(from.ids, k)) : k;
    *map = indices;
    return RECSYS_OK;
}

static recsys_status check_bulk(rs_axis axis, const char *what, int64_t n, const void *ids, const void *indices)
{
    if (n < 0)
        return rs_fail(RECSYS_ERROR_ARGUMENT, "n is %" PRId64 ", which is negative", n);
    if (n > 0 && (!ids || !indices))
        return rs_fail(RECSYS_ERROR_ARGUMENT, "%s is NULL", ids ? what : "ids");
    return axis.ids ? RECSYS_OK : rs_fail(RECSYS_ERROR_ARGUMENT, "the %s have no ids", what);
}

recsys_status rs_axis_names(rs_axis axis, const char *what, int64_t n, const int32_t *indices, const char **ids)
{
    RS_TRY(check_bulk(axis, what, n, (const void *)ids, indices));
    for (int64_t k = 0; k < n; k++)
        if (indices[k] < -1 || indices[k] >= axis.count)
            return rs_fail(RECSYS_ERROR_ARGUMENT, "%s[%" PRId64 "] is %d, but there are %d %s", what, k, indices[k],
                           axis.count, what);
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
