#include "support/saved.h"

#include "core/random.h"
#include "support/check.h"
#include "support/matrices.h"
#include "urm/urm.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static rs_ids *numbered_ids(const char *prefix, int32_t count)
{
    rs_ids *ids = NULL;
    assert_ok(rs_ids_new(&ids));
    for (int32_t k = 0; k < count; k++) {
        char id[32];
        snprintf(id, sizeof id, "%s%d", prefix, k);
        assert_ok(rs_ids_add_new(ids, rs_span_of(id)));
    }
    return ids;
}

recsys_urm *sample_urm(int32_t n_users, int32_t n_items, double density, bool stars, int64_t seed)
{
    recsys_urm *urm = NULL;
    assert_ok(rs_urm_new(&urm));
    urm->ratings = random_csr(n_users, n_items, density, stars ? VALUES_STARS : VALUES_ONES, seed);
    urm->user_ids = numbered_ids("user", n_users);
    urm->item_ids = numbered_ids("item", n_items);
    assert_ok(RS_ALLOC(urm->times, recsys_urm_n_entries(urm)));
    rs_random random = rs_random_stream(seed, 1);
    for (int64_t k = 0; k < recsys_urm_n_entries(urm); k++)
        urm->times[k] = 1.7e9 + (double)rs_random_below(&random, 1000000);
    return urm;
}

any_handle any_fit(int32_t kind, const recsys_urm *urm, const recsys_options *options)
{
    any_handle handle = {0};
    if (kind == RECSYS_FILE_SLIM)
        assert_ok(recsys_slim_fit(urm, options, &handle.slim));
    else if (kind == RECSYS_FILE_MF)
        assert_ok(recsys_mf_fit(urm, options, &handle.mf));
    else
        handle.urm = rs_urm_retain(urm);
    return handle;
}

static recsys_status save_buffer(any_handle handle, const char *notes, saved_bytes *bytes)
{
    if (handle.slim)
        return recsys_slim_save_buffer(handle.slim, notes, bytes->size, bytes->data, &bytes->size);
    if (handle.mf)
        return recsys_mf_save_buffer(handle.mf, notes, bytes->size, bytes->data, &bytes->size);
    return recsys_urm_save_buffer(handle.urm, notes, bytes->size, bytes->data, &bytes->size);
}

saved_bytes any_bytes(any_handle handle, const char *notes)
{
    saved_bytes bytes = {0};
    assert_ok(save_buffer(handle, notes, &bytes));
    bytes.data = malloc((size_t)bytes.size);
    assert_non_null(bytes.data);
    assert_ok(save_buffer(handle, notes, &bytes));
    return bytes;
}

saved_bytes model_bytes(const recsys_model *model)
{
    saved_bytes bytes = {0};
    assert_ok(recsys_model_save_buffer(model, NULL, 0, NULL, &bytes.size));
    bytes.data = malloc((size_t)bytes.size);
    assert_ok(recsys_model_save_buffer(model, NULL, bytes.size, bytes.data, &bytes.size));
    return bytes;
}

recsys_status any_save(any_handle handle, const char *notes, const char *path)
{
    if (handle.slim)
        return recsys_slim_save_with_notes(handle.slim, notes, path);
    if (handle.mf)
        return recsys_mf_save_with_notes(handle.mf, notes, path);
    return recsys_urm_save_with_notes(handle.urm, notes, path);
}

recsys_status any_load(int32_t kind, const char *path, const recsys_options *options, any_handle *out)
{
    *out = (any_handle){0};
    if (kind == RECSYS_FILE_SLIM)
        return recsys_slim_load(path, options, &out->slim);
    if (kind == RECSYS_FILE_MF)
        return recsys_mf_load(path, options, &out->mf);
    return recsys_urm_load(path, options, &out->urm);
}

recsys_status any_load_bytes(int32_t kind, saved_bytes bytes, any_handle *out)
{
    *out = (any_handle){0};
    if (kind == RECSYS_FILE_SLIM)
        return recsys_slim_load_buffer(bytes.data, bytes.size, NULL, &out->slim);
    if (kind == RECSYS_FILE_MF)
        return recsys_mf_load_buffer(bytes.data, bytes.size, NULL, &out->mf);
    return recsys_urm_load_buffer(bytes.data, bytes.size, NULL, &out->urm);
}

void any_free(any_handle handle)
{
    recsys_urm_free(handle.urm);
    recsys_slim_free(handle.slim);
    recsys_mf_free(handle.mf);
}

void assert_same_bytes(saved_bytes a, saved_bytes b)
{
    const bool are_same = a.size == b.size && memcmp(a.data, b.data, (size_t)a.size) == 0;
    free(a.data);
    free(b.data);
    assert_true(are_same);
}

saved_bytes bytes_of_file(const char *path)
{
    struct stat file;
    assert_int_equal(stat(path, &file), 0);
    saved_bytes bytes = {calloc((size_t)file.st_size + 1, 1), file.st_size};
    FILE *stream = fopen(path, "rb");
    assert_true(stream && bytes.data);
    assert_int_equal(fread(bytes.data, 1, (size_t)bytes.size, stream), bytes.size);
    fclose(stream);
    return bytes;
}

void bytes_to_file(const void *data, int64_t size, const char *path)
{
    FILE *stream = fopen(path, "wb");
    assert_non_null(stream);
    assert_int_equal(fwrite(data, 1, (size_t)size, stream), size);
    assert_int_equal(fclose(stream), 0);
}

void assert_holds(const char *path, const char *text)
{
    const saved_bytes bytes = bytes_of_file(path);
    assert_string_equal(bytes.data, text);
    free(bytes.data);
}

static char scratch_folder[] = "/tmp/recsys-test-XXXXXX";

int enter_scratch_folder(void **state)
{
    (void)state;
    return mkdtemp(scratch_folder) ? chdir(scratch_folder) : -1;
}

static int remove_entry(const char *path, const struct stat *file, int type, struct FTW *place)
{
    (void)file, (void)type, (void)place;
    return remove(path);
}

int leave_scratch_folder(void **state)
{
    (void)state;
    return nftw(scratch_folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}
