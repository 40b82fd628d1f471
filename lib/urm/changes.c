#include "urm/changes.h"

#include <string.h>

/* True where either has no ids. */
static bool ids_start_with(const rs_ids *whole, const rs_ids *start)
{
    if (!whole || !start || whole == start)
        return true;
    const rs_span a = rs_ids_bytes(whole), b = rs_ids_bytes(start);
    return b.length == 0 || (a.length >= b.length && memcmp(a.bytes, b.bytes, b.length) == 0);
}

recsys_status rs_check_model_axis(rs_axis model, rs_axis before, const char *what)
{
    if (model.count != before.count)
        return rs_fail(RECSYS_ERROR_ARGUMENT, "the model has %d %s, but `before` has %d", model.count, what,
                       before.count);
    if (!ids_start_with(before.ids, model.ids))
        return rs_fail(RECSYS_ERROR_ARGUMENT, "the model's %s have other ids than those of `before`, or another order",
                       what);
    return RECSYS_OK;
}

static recsys_status check_growth(rs_axis before, rs_axis after, const char *what)
{
    if (after.count < before.count || !ids_start_with(after.ids, before.ids))
        return rs_fail(
            RECSYS_ERROR_ARGUMENT,
            "`after` must start with the %d %s of `before`, in their order, as recsys_urm_append leaves them",
            before.count, what);
    return RECSYS_OK;
}

static bool is_same_row(const rs_csr *a, const rs_csr *b, int32_t row)
{
    const size_t length = (size_t)rs_csr_row_length(b, row);
    if (row >= a->n_rows)
        return length == 0;
    const int64_t i = a->offsets[row], j = b->offsets[row];
    if ((size_t)rs_csr_row_length(a, row) != length ||
        memcmp(a->columns + i, b->columns + j, length * sizeof *a->columns) != 0)
        return false;
    for (int64_t k = 0; (a->values || b->values) && k < (int64_t)length; k++)
        if (rs_csr_value(a, i + k) != rs_csr_value(b, j + k))
            return false;
    return true;
}

/* Sets marks[column] where the row differs. */
static void mark_columns(const rs_csr *a, const rs_csr *b, int32_t row, int32_t *marks)
{
    int64_t i = row < a->n_rows ? a->offsets[row] : 0, j = b->offsets[row];
    const int64_t a_end = row < a->n_rows ? a->offsets[row + 1] : 0, b_end = b->offsets[row + 1];
    while (i < a_end || j < b_end) {
        const int32_t in_a = i < a_end ? a->columns[i] : INT32_MAX, in_b = j < b_end ? b->columns[j] : INT32_MAX;
        if (in_a != in_b || rs_csr_value(a, i) != rs_csr_value(b, j))
            marks[in_a < in_b ? in_a : in_b] = 1;
        i += in_a <= in_b;
        j += in_b <= in_a;
    }
}

recsys_status rs_urm_changes(const recsys_urm *before, const recsys_urm *after, rs_changes *out)
{
    RS_TRY(check_growth(rs_urm_users(before), rs_urm_users(after), "users"));
    RS_TRY(check_growth(rs_urm_items(before), rs_urm_items(after), "items"));
    const rs_csr *a = &before->ratings, *b = &after->ratings;
    rs_changes found = {{0, rs_alloc(b->n_rows, sizeof(int32_t))}, {0, rs_calloc(b->n_columns, sizeof(int32_t))}};
    if (!found.users.indices || !found.items.indices) {
        rs_changes_free(&found);
        return RECSYS_ERROR_MEMORY;
    }
    int32_t *marks = found.items.indices; /* which become the list, in place */
    for (int32_t row = 0; row < b->n_rows; row++) {
        if (is_same_row(a, b, row))
            continue;
        found.users.indices[found.users.count++] = row;
        mark_columns(a, b, row, marks);
    }
    for (int32_t column = 0; column < b->n_columns; column++)
        if (marks[column])
            found.items.indices[found.items.count++] = column;
    *out = found;
    return RECSYS_OK;
}

void rs_changes_free(rs_changes *changes)
{
    rs_free(changes->users.indices);
    rs_free(changes->items.indices);
    *changes = (rs_changes){0};
}
