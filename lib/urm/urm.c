/* The handle, and copying out of it. */
#include "urm/urm.h"

#include "core/numbers.h"

recsys_status rs_urm_new(recsys_urm **out)
{
    return RS_CALLOC(*out, 1);
}

recsys_status rs_urm_alloc(rs_axis users, rs_axis items, int64_t n_entries, bool has_values, bool has_times,
                           recsys_urm **out)
{
    recsys_urm *urm = NULL;
    RS_TRY(rs_urm_new(&urm));
    urm->user_ids = rs_ids_retain(users.ids);
    urm->item_ids = rs_ids_retain(items.ids);
    if (rs_csr_alloc(users.count, items.count, n_entries, has_values, &urm->ratings) ||
        (has_times && RS_ALLOC(urm->times, n_entries))) {
        recsys_urm_free(urm);
        return RECSYS_ERROR_MEMORY;
    }
    *out = urm;
    return RECSYS_OK;
}

recsys_urm *rs_urm_retain(const recsys_urm *urm)
{
    if (urm)
        rs_retain(&urm->references);
    return (recsys_urm *)urm;
}

void recsys_urm_free(recsys_urm *urm)
{
    if (!urm || !rs_release(&urm->references))
        return;
    if (!urm->storage) {
        rs_csr_free(&urm->ratings);
        rs_free(urm->times);
        rs_events_free(&urm->events);
    }
    rs_storage_release(urm->storage);
    rs_free(urm->read_with);
    rs_free(urm->notes);
    rs_ids_release(urm->user_ids);
    rs_ids_release(urm->item_ids);
    rs_features_delete(urm->features);
    rs_free(urm);
}

recsys_status rs_urm_spell_out_values(recsys_urm *urm)
{
    if (urm->ratings.values)
        return RECSYS_OK;
    float *ones = NULL;
    RS_TRY(RS_ALLOC(ones, rs_csr_n_entries(&urm->ratings)));
    rs_csr_copy_out(&urm->ratings, NULL, NULL, ones);
    urm->ratings.values = ones;
    return RECSYS_OK;
}

static void drop_unit_values(rs_csr *ratings)
{
    if (!ratings->values)
        return;
    for (int64_t k = 0; k < rs_csr_n_entries(ratings); k++)
        if (ratings->values[k] != 1)
            return;
    rs_free(ratings->values);
    ratings->values = NULL;
}

recsys_status rs_urm_finish(recsys_urm *urm, recsys_status status, recsys_urm **out)
{
    if (status != RECSYS_OK) {
        recsys_urm_free(urm);
        return status;
    }
    drop_unit_values(&urm->ratings);
    drop_unit_values(&urm->events.rows);
    *out = urm;
    return RECSYS_OK;
}

rs_axis rs_urm_users(const recsys_urm *urm)
{
    return (rs_axis){urm->ratings.n_rows, urm->user_ids};
}

rs_axis rs_urm_items(const recsys_urm *urm)
{
    return (rs_axis){urm->ratings.n_columns, urm->item_ids, urm->features != NULL};
}

recsys_status rs_urm_require_times(const recsys_urm *urm, const char *purpose)
{
    return urm->times ? RECSYS_OK : rs_fail(RECSYS_ERROR_DATA, "%s needs times, and the URM has none", purpose);
}

int32_t recsys_urm_n_users(const recsys_urm *urm)
{
    return urm ? urm->ratings.n_rows : 0;
}

int32_t recsys_urm_n_items(const recsys_urm *urm)
{
    return urm ? urm->ratings.n_columns : 0;
}

int64_t recsys_urm_n_entries(const recsys_urm *urm)
{
    return urm ? rs_csr_n_entries(&urm->ratings) : 0;
}

int64_t recsys_urm_n_merged(const recsys_urm *urm)
{
    return urm ? urm->n_merged : 0;
}

int64_t recsys_urm_n_skipped(const recsys_urm *urm)
{
    return urm ? urm->n_skipped : 0;
}

int32_t recsys_urm_has_times(const recsys_urm *urm)
{
    return urm && urm->times;
}

recsys_status recsys_urm_copy_csr(const recsys_urm *urm, int64_t *offsets, int32_t *items, float *values)
{
    RS_REQUIRE(urm);
    rs_csr_copy_out(&urm->ratings, offsets, items, values);
    return RECSYS_OK;
}

recsys_status recsys_urm_copy_csc(const recsys_urm *urm, int64_t *offsets, int32_t *users, float *values)
{
    RS_REQUIRE(urm);
    rs_csr by_item = {0};
    RS_TRY(rs_csr_transpose(&urm->ratings, 1, &by_item));
    rs_csr_copy_out(&by_item, offsets, users, values);
    rs_csr_free(&by_item);
    return RECSYS_OK;
}

recsys_status recsys_urm_copy_times(const recsys_urm *urm, double *times)
{
    RS_REQUIRE(urm);
    RS_REQUIRE(times);
    RS_TRY(rs_urm_require_times(urm, "recsys_urm_copy_times"));
    memcpy(times, urm->times, (size_t)rs_csr_n_entries(&urm->ratings) * sizeof *times);
    return RECSYS_OK;
}

recsys_status recsys_urm_copy_history(const recsys_urm *urm, int32_t user, int32_t capacity, int32_t *items,
                                      float *values, int32_t *count)
{
    RS_REQUIRE(urm);
    RS_REQUIRE(count);
    const rs_csr *ratings = &urm->ratings;
    if (user < 0 || user >= ratings->n_rows)
        return rs_fail(RECSYS_ERROR_ARGUMENT, "user is %d, but there are %d users", user, ratings->n_rows);
    *count = rs_csr_row_length(ratings, user);
    for (int64_t k = 0; k < rs_min(capacity, *count); k++) {
        if (items)
            items[k] = ratings->columns[ratings->offsets[user] + k];
        if (values)
            values[k] = rs_csr_value(ratings, ratings->offsets[user] + k);
    }
    return RECSYS_OK;
}

const char *recsys_urm_options_used(const recsys_urm *urm)
{
    return urm && urm->read_with ? urm->read_with : "";
}
