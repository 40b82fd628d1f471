/* Compressed columns of doubles with indices of either width, as numerical libraries hold them. */
#include "urm/urm.h"

#include <inttypes.h>

static int64_t get(const void *indices, int32_t width, int64_t k)
{
    return width == sizeof(int64_t) ? ((const int64_t *)indices)[k] : ((const int32_t *)indices)[k];
}

static void put(void *indices, int32_t width, int64_t k, int64_t index)
{
    if (width == sizeof(int64_t))
        ((int64_t *)indices)[k] = index;
    else
        ((int32_t *)indices)[k] = (int32_t)index;
}

static recsys_status check_width(int32_t width)
{
    if (width == sizeof(int32_t) || width == sizeof(int64_t))
        return RECSYS_OK;
    return rs_fail(RECSYS_ERROR_ARGUMENT, "index_bytes is %d, not 4 or 8", width);
}

typedef struct {
    int32_t width;
    const void *starts, *lengths, *users;
    const double *values;
} foreign_columns;

static recsys_status pack_offsets(const foreign_columns *from, rs_csr *by_item)
{
    RS_TRY(RS_CALLOC(by_item->offsets, (int64_t)by_item->n_rows + 1));
    for (int32_t item = 0; item < by_item->n_rows; item++) {
        const int64_t start = get(from->starts, from->width, item);
        int64_t length =
            from->lengths ? get(from->lengths, from->width, item) : get(from->starts, from->width, item + 1);
        if (!from->lengths && start >= 0 && length >= 0)
            length -= start;
        if (start < 0 || length < 0 || length > INT32_MAX)
            return rs_fail(RECSYS_ERROR_ARGUMENT, "column %d has %" PRId64 " entries from position %" PRId64, item,
                           length, start);
        by_item->offsets[item + 1] = by_item->offsets[item] + length;
    }
    return RECSYS_OK;
}

static recsys_status pack(const foreign_columns *from, rs_csr *by_item)
{
    RS_TRY(pack_offsets(from, by_item));
    if (rs_csr_n_entries(by_item) > 0)
        RS_REQUIRE(from->users);
    RS_TRY(RS_ALLOC(by_item->columns, rs_csr_n_entries(by_item)));
    if (from->values)
        RS_TRY(RS_ALLOC(by_item->values, rs_csr_n_entries(by_item)));
    for (int32_t item = 0; item < by_item->n_rows; item++) {
        int64_t at = get(from->starts, from->width, item);
        for (int64_t k = by_item->offsets[item]; k < by_item->offsets[item + 1]; k++, at++) {
            const int64_t user = get(from->users, from->width, at);
            if (user < 0 || user >= by_item->n_columns)
                return rs_fail(RECSYS_ERROR_ARGUMENT, "users[%" PRId64 "] is %" PRId64 ", but there are %d users", at,
                               user, by_item->n_columns);
            by_item->columns[k] = (int32_t)user;
            if (from->values)
                by_item->values[k] = (float)from->values[at];
        }
    }
    return RECSYS_OK;
}

recsys_status recsys_urm_from_double_csc(int64_t n_users, int64_t n_items, int32_t index_bytes, const void *starts,
                                         const void *lengths, const void *users, const double *values,
                                         const recsys_options *options, recsys_urm **out)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(starts);
    RS_TRY(check_width(index_bytes));
    if (n_users < 0 || n_items < 0 || n_users > RS_MAX_AXIS || n_items > RS_MAX_AXIS)
        return rs_fail(RECSYS_ERROR_ARGUMENT,
                       "n_users is %" PRId64 " and n_items is %" PRId64 "; each must be from 0 to %d", n_users, n_items,
                       RS_MAX_AXIS);
    rs_csr by_item = {.n_rows = (int32_t)n_items, .n_columns = (int32_t)n_users};
    recsys_status status = pack(&(foreign_columns){index_bytes, starts, lengths, users, values}, &by_item);
    if (status == RECSYS_OK)
        status = recsys_urm_from_csc(by_item.n_columns, by_item.n_rows, by_item.offsets, by_item.columns,
                                     by_item.values, options, out);
    rs_csr_free(&by_item);
    return status;
}

recsys_status recsys_urm_copy_double_csc(const recsys_urm *urm, int32_t index_bytes, void *offsets, void *users,
                                         double *values)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(urm);
    RS_TRY(check_width(index_bytes));
    const int64_t n_entries = rs_csr_n_entries(&urm->ratings);
    if (index_bytes == sizeof(int32_t) && n_entries > INT32_MAX)
        return rs_fail(RECSYS_ERROR_LIMIT, "%" PRId64 " entries need indices of 8 bytes", n_entries);
    rs_csr by_item = {0};
    RS_TRY(rs_csr_transpose(&urm->ratings, 1, &by_item));
    for (int64_t item = 0; offsets && item <= by_item.n_rows; item++)
        put(offsets, index_bytes, item, by_item.offsets[item]);
    for (int64_t k = 0; users && k < n_entries; k++)
        put(users, index_bytes, k, by_item.columns[k]);
    for (int64_t k = 0; values && k < n_entries; k++)
        values[k] = rs_csr_value(&by_item, k);
    rs_csr_free(&by_item);
    return RECSYS_OK;
}

recsys_status recsys_adapter_error(recsys_status status, const char *message)
{
    return rs_fail(status, "%s", message ? message : "");
}
