/* Handles of every kind that can be saved, their bytes, and files to put them in. */
#ifndef TEST_SUPPORT_SAVED_H
#define TEST_SUPPORT_SAVED_H

#include <recsys/store.h>

#include <stdbool.h>

/* The caller frees `data` with free. */
typedef struct {
    char *data;
    int64_t size;
} saved_bytes;

/* At most one is set. */
typedef struct {
    recsys_urm *urm;
    recsys_slim *slim;
    recsys_mf *mf;
} any_handle;

/* Random ratings with times and ids ("user0", "item0", ...): 1 to 5 stars, or else all ones. */
recsys_urm *sample_urm(int32_t n_users, int32_t n_items, double density, bool stars, int64_t seed);

/* The handle of a kind that `options` makes from `urm`: a fitted model, or the URM itself. */
any_handle any_fit(int32_t kind, const recsys_urm *urm, const recsys_options *options);

saved_bytes any_bytes(any_handle handle, const char *notes);
saved_bytes model_bytes(const recsys_model *model);
recsys_status any_save(any_handle handle, const char *notes, const char *path);
recsys_status any_load(int32_t kind, const char *path, const recsys_options *options, any_handle *out);
recsys_status any_load_bytes(int32_t kind, saved_bytes bytes, any_handle *out);
void any_free(any_handle handle);

/* Frees both. */
void assert_same_bytes(saved_bytes a, saved_bytes b);

saved_bytes bytes_of_file(const char *path);
void bytes_to_file(const void *data, int64_t size, const char *path);
void assert_holds(const char *path, const char *text);

/* A CMocka group's set-up and tear-down: the tests run inside a new folder, which is then removed. */
int enter_scratch_folder(void **state);
int leave_scratch_folder(void **state);

#endif
