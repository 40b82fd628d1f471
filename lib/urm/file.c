/* A URM as tensors. */
#include "urm/events.h"
#include "urm/file_parts.h"

#include <float.h>
#include <math.h>

/* A reader of format 1 has no use for the order, the rule or the flags, and may pass them over. Without the events of
 * repeated pairs it would split the past wrongly. */
static void put_events(rs_contents *contents, const recsys_urm *urm)
{
    const rs_events *events = &urm->events;
    const int64_t n_events = recsys_urm_n_events(urm);
    contents->is_format_2 = events->rows.offsets != NULL;
    rs_put_array(contents, "event_offsets", RS_I64, (int64_t)urm->ratings.n_rows + 1, events->rows.offsets);
    rs_put_array(contents, "event_items", RS_I32, n_events, events->rows.columns);
    rs_put_array(contents, "event_values", RS_F32, n_events, events->rows.values);
    rs_put_array(contents, "event_times", RS_F64, n_events, events->times);
    rs_put_array(contents, "event_places", RS_I32, n_events, events->places);
    if (urm->duplicates != RS_DUPLICATES_AUTO)
        rs_put_integer(contents, "duplicates", urm->duplicates);
    if (urm->is_sequence)
        rs_put_integer(contents, "is_sequence", 1);
    if (urm->is_weighted)
        rs_put_integer(contents, "is_weighted", 1);
    if (urm->half_life > 0) {
        rs_put_real(contents, "half_life", urm->half_life);
        rs_put_real(contents, "present", urm->present);
    }
}

static void pack(const void *handle, const char *notes, rs_contents *contents)
{
    const recsys_urm *urm = handle;
    rs_put_integer(contents, "n_users", urm->ratings.n_rows);
    rs_put_integer(contents, "n_items", urm->ratings.n_columns);
    rs_put_integer(contents, "n_merged", urm->n_merged);
    rs_put_integer(contents, "n_skipped", urm->n_skipped);
    rs_put_csr(contents, &urm->ratings);
    rs_put_array(contents, "times", RS_F64, rs_csr_n_entries(&urm->ratings), urm->times);
    put_events(contents, urm);
    rs_put_ids(contents, "user_ids", urm->user_ids);
    rs_put_ids(contents, "item_ids", urm->item_ids);
    rs_put_text(contents, "notes", notes ? notes : urm->notes);
}

static recsys_status get_times(const rs_contents *contents, const char *name, int64_t n, double **times)
{
    RS_TRY(rs_get_array(contents, name, RS_F64, n, times));
    for (int64_t k = 0; k < n; k++)
        if (!isfinite((*times)[k]))
            return rs_fail(RECSYS_ERROR_FORMAT, "a time is not finite");
    return RECSYS_OK;
}

/* Whether a user's events are the user's entries, each one or more times. */
static bool repeats_row(const rs_csr *events, const rs_csr *entries, int32_t user, int64_t n_events)
{
    const int64_t first = events->offsets[user], end = events->offsets[user + 1];
    if (end < first || end > n_events || end - first > INT32_MAX)
        return false;
    int64_t entry = entries->offsets[user] - 1;
    for (int64_t k = first; k < end; k++) {
        entry += rs_starts_entry(events, user, k);
        if (entry == entries->offsets[user + 1] || events->columns[k] != entries->columns[entry])
            return false;
    }
    return entry + 1 == entries->offsets[user + 1];
}

static recsys_status get_repeats(const rs_contents *contents, recsys_urm *urm)
{
    rs_csr *rows = &urm->events.rows;
    *rows = (rs_csr){urm->ratings.n_rows, urm->ratings.n_columns};
    RS_TRY(rs_get_array(contents, "event_offsets", RS_I64, (int64_t)rows->n_rows + 1, &rows->offsets));
    RS_TRY(rs_get_array(contents, "event_items", RS_I32, RS_ANY_LENGTH, &rows->columns));
    const int64_t n_events = rs_find_tensor(contents, "event_items")->shape[0];
    bool agree = rows->offsets[0] == 0 && rs_csr_n_entries(rows) == n_events && rs_urm_has_order(urm);
    for (int32_t user = 0; agree && user < rows->n_rows; user++)
        agree = repeats_row(rows, &urm->ratings, user, n_events);
    if (!agree)
        return rs_fail(RECSYS_ERROR_FORMAT, "the events are not those of the entries");
    if (rs_find_tensor(contents, "event_values"))
        RS_TRY(rs_get_array(contents, "event_values", RS_F32, n_events, &rows->values));
    return urm->times ? get_times(contents, "event_times", n_events, &urm->events.times) : RECSYS_OK;
}

static recsys_status get_events(const rs_contents *contents, recsys_urm *urm)
{
    int32_t duplicates = RS_DUPLICATES_AUTO;
    if (rs_find_tensor(contents, "duplicates"))
        RS_TRY(rs_get_count(contents, "duplicates", RS_DUPLICATES_MAX, &duplicates));
    urm->duplicates = (rs_duplicates)duplicates;
    if (rs_find_tensor(contents, "is_sequence"))
        RS_TRY(rs_get_flag(contents, "is_sequence", &urm->is_sequence));
    if (rs_find_tensor(contents, "is_weighted"))
        RS_TRY(rs_get_flag(contents, "is_weighted", &urm->is_weighted));
    if (rs_find_tensor(contents, "times"))
        RS_TRY(get_times(contents, "times", rs_csr_n_entries(&urm->ratings), &urm->times));
    if (urm->times && rs_find_tensor(contents, "half_life")) {
        RS_TRY(rs_get_real_within(contents, "half_life", 0, DBL_MAX, &urm->half_life));
        RS_TRY(rs_get_real_within(contents, "present", -DBL_MAX, DBL_MAX, &urm->present));
    }
    if (rs_find_tensor(contents, "event_offsets"))
        RS_TRY(get_repeats(contents, urm));
    if (rs_find_tensor(contents, "event_places"))
        RS_TRY(rs_get_array(contents, "event_places", RS_I32, recsys_urm_n_events(urm), &urm->events.places));
    return RECSYS_OK;
}

static recsys_status fill(rs_loaded *file, recsys_urm *urm)
{
    const rs_contents *contents = file->contents;
    urm->storage = rs_take_storage(file);
    RS_TRY(rs_get_count(contents, "n_users", RS_MAX_AXIS, &urm->ratings.n_rows));
    RS_TRY(rs_get_count(contents, "n_items", RS_MAX_AXIS, &urm->ratings.n_columns));
    RS_TRY(rs_get_integer(contents, "n_merged", 0, INT64_MAX / 2, &urm->n_merged));
    RS_TRY(rs_get_integer(contents, "n_skipped", 0, INT64_MAX / 2, &urm->n_skipped));
    RS_TRY(rs_get_csr(file, RS_RATINGS, &urm->ratings));
    RS_TRY(get_events(contents, urm));
    RS_TRY(rs_get_ids(contents, "user_ids", urm->ratings.n_rows, &urm->user_ids));
    RS_TRY(rs_get_ids(contents, "item_ids", urm->ratings.n_columns, &urm->item_ids));
    return rs_get_text(contents, "notes", &urm->notes);
}

static recsys_status unpack(rs_loaded *file, void *out)
{
    recsys_urm *urm = NULL;
    RS_TRY(rs_urm_new(&urm));
    const recsys_status status = fill(file, urm);
    if (status == RECSYS_OK)
        *(recsys_urm **)out = urm;
    else
        recsys_urm_free(urm);
    return status;
}

static const rs_codec codec = {RECSYS_FILE_URM, pack, unpack};

recsys_status recsys_urm_save(const recsys_urm *urm, const char *path)
{
    return rs_store_save(&codec, urm, NULL, path);
}

recsys_status recsys_urm_save_with_notes(const recsys_urm *urm, const char *notes, const char *path)
{
    return rs_store_save(&codec, urm, notes, path);
}

recsys_status recsys_urm_save_buffer(const recsys_urm *urm, const char *notes, int64_t capacity, void *buffer,
                                     int64_t *size)
{
    return rs_store_save_buffer(&codec, urm, notes, capacity, buffer, size);
}

recsys_status recsys_urm_load(const char *path, const recsys_options *options, recsys_urm **out)
{
    return rs_store_load(&codec, path, options, out);
}

recsys_status recsys_urm_load_buffer(const void *buffer, int64_t size, const recsys_options *options, recsys_urm **out)
{
    return rs_store_load_buffer(&codec, buffer, size, options, out);
}

const char *recsys_urm_notes(const recsys_urm *urm)
{
    return urm && urm->notes ? urm->notes : "";
}
