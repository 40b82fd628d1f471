/* Matching a catalogue to the items of a URM or a model. */
#include "catalogue/catalogue.h"
#include "formats/numbers.h"

static rs_axis items_of(const recsys_catalogue *catalogue)
{
    return (rs_axis){rs_ids_count(catalogue->item_ids), catalogue->item_ids};
}

/* The index that a row's id stands for, or -1. */
static int64_t index_of(const recsys_catalogue *catalogue, int32_t row)
{
    const rs_span id = rs_span_of(rs_ids_name(catalogue->item_ids, row));
    int64_t index = 0;
    return rs_read_count(id, &index) && (id.bytes[0] != '0' || id.length == 1) ? index : -1;
}

/* Checks that the ids can be indices from 0 among `n_items` and the catalogue's own, and counts all the items. */
static recsys_status count_indices(const recsys_catalogue *catalogue, int32_t n_items, int32_t *count)
{
    const int32_t n_rows = items_of(catalogue).count;
    int64_t last = 0;
    for (int32_t row = 0; row < n_rows; row++) {
        const int64_t index = index_of(catalogue, row);
        if (index < 0 || index >= rs_min((int64_t)n_items + n_rows, RS_MAX_AXIS))
            return rs_fail(RECSYS_ERROR_ARGUMENT,
                           "the %d items have no ids, so the catalogue's must be their indices, and \"%.64s\" is none",
                           n_items, rs_ids_name(catalogue->item_ids, row));
        last = rs_max(last, index);
    }
    if (n_rows >= n_items && last == n_rows && rs_ids_find(catalogue->item_ids, "0") < 0)
        return rs_fail(RECSYS_ERROR_ARGUMENT,
                       "the items have no ids, and their indices count from 0, but the catalogue's ids count from 1");
    *count = (int32_t)rs_max(last + 1, n_items);
    return RECSYS_OK;
}

recsys_status rs_catalogue_match(const recsys_catalogue *catalogue, rs_axis items, int32_t **rows)
{
    if (items.ids) {
        const recsys_status status = rs_axis_match(items, items_of(catalogue), "items", rows);
        return status == RECSYS_OK ? status : rs_fail(status, "matching the catalogue: %s", recsys_last_error());
    }
    int32_t count = 0;
    RS_TRY(count_indices(catalogue, items.count, &count));
    RS_TRY(RS_ALLOC(*rows, items.count));
    memset(*rows, -1, (size_t)items.count * sizeof **rows);
    bool is_any = false;
    for (int32_t row = 0; row < items_of(catalogue).count; row++) {
        if (index_of(catalogue, row) < items.count) {
            (*rows)[index_of(catalogue, row)] = row;
            is_any = true;
        }
    }
    if (is_any)
        return RECSYS_OK;
    rs_free(*rows);
    *rows = NULL;
    return rs_fail(RECSYS_ERROR_ARGUMENT, "none of the catalogue's ids is the index of one of the %d items",
                   items.count);
}

recsys_status rs_catalogue_extend(const recsys_catalogue *catalogue, rs_axis items, int32_t *count, rs_ids **ids)
{
    *ids = NULL;
    if (!items.ids)
        return count_indices(catalogue, items.count, count);
    int32_t *map = NULL;
    rs_ids *all = NULL;
    RS_TRY(rs_axis_match_or_new(items_of(catalogue), items, "items", &map));
    recsys_status status = rs_ids_copy(items.ids, &all);
    for (int32_t row = 0; row < items_of(catalogue).count && status == RECSYS_OK; row++)
        if (map[row] < 0)
            status = rs_ids_add_new(all, rs_span_of(rs_ids_name(catalogue->item_ids, row)));
    rs_free(map);
    if (status != RECSYS_OK) {
        rs_ids_release(all);
        return status;
    }
    *count = rs_ids_count(all);
    *ids = all;
    return RECSYS_OK;
}

recsys_status rs_catalogue_join(const recsys_catalogue *catalogue, const recsys_urm *urm, recsys_urm **out)
{
    const rs_axis rated = rs_urm_items(urm);
    int32_t *same = NULL;
    RS_TRY(rs_catalogue_match(catalogue, rated, &same));
    rs_free(same);
    const int32_t n_indices = (int32_t)rs_max(rated.count, urm->ratings.n_rows);
    RS_TRY(RS_ALLOC(same, n_indices));
    for (int32_t k = 0; k < n_indices; k++)
        same[k] = k;
    rs_ids *ids = NULL;
    int32_t count = 0;
    recsys_status status = rs_catalogue_extend(catalogue, rated, &count, &ids);
    if (status == RECSYS_OK && count == rated.count)
        *out = rs_urm_retain(urm);
    else if (status == RECSYS_OK)
        status = rs_urm_renumber(urm, rs_urm_users(urm), same, (rs_axis){count, ids}, same, out);
    rs_ids_release(ids);
    rs_free(same);
    return status;
}
