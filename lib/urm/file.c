/* A URM as tensors. */
#include "urm/file_parts.h"

#include <math.h>

static void pack(const void *handle, const char *notes, rs_contents *contents)
{
    const recsys_urm *urm = handle;
    rs_put_integer(contents, "n_users", urm->ratings.n_rows);
    rs_put_integer(contents, "n_items", urm->ratings.n_columns);
    rs_put_integer(contents, "n_merged", urm->n_merged);
    rs_put_integer(contents, "n_skipped", urm->n_skipped);
    rs_put_csr(contents, &urm->ratings);
    rs_put_array(contents, "times", RS_F64, rs_csr_n_entries(&urm->ratings), urm->times);
    rs_put_ids(contents, "user_ids", urm->user_ids);
    rs_put_ids(contents, "item_ids", urm->item_ids);
    rs_put_text(contents, "notes", notes ? notes : urm->notes);
}

static recsys_status get_times(const rs_contents *contents, recsys_urm *urm)
{
    if (!rs_find_tensor(contents, "times"))
        return RECSYS_OK;
    const int64_t n_entries = rs_csr_n_entries(&urm->ratings);
    RS_TRY(rs_get_array(contents, "times", RS_F64, n_entries, &urm->times));
    for (int64_t k = 0; k < n_entries; k++)
        if (!isfinite(urm->times[k]))
            return rs_fail(RECSYS_ERROR_FORMAT, "a time is not finite");
    return RECSYS_OK;
}

static recsys_status fill(rs_loaded *file, recsys_urm *urm)
{
    const rs_contents *contents = file->contents;
    urm->storage = rs_take_storage(file);
    RS_TRY(rs_get_count(contents, "n_users", INT32_MAX, &urm->ratings.n_rows));
    RS_TRY(rs_get_count(contents, "n_items", INT32_MAX, &urm->ratings.n_columns));
    RS_TRY(rs_get_integer(contents, "n_merged", 0, INT64_MAX / 2, &urm->n_merged));
    RS_TRY(rs_get_integer(contents, "n_skipped", 0, INT64_MAX / 2, &urm->n_skipped));
    RS_TRY(rs_get_csr(file, RS_RATINGS, &urm->ratings));
    RS_TRY(get_times(contents, urm));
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
