/* Damaged and forged files are refused. */
#include "kernels/scan.h"
#include "store/checksum.h"
#include "store/header.h"
#include "support/check.h"
#include "support/reseal.h"
#include "support/saved.h"

#include <float.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>

static saved_bytes sample(int32_t kind, const char *options)
{
    recsys_urm *urm = sample_urm(8, 6, 0.6, true, 1);
    const any_handle handle = any_fit(kind, urm, with("%s", options));
    const saved_bytes bytes = any_bytes(handle, "notes");
    any_free(handle);
    recsys_urm_free(urm);
    return bytes;
}

static saved_bytes sample_of_kind(int32_t kind)
{
    return sample(kind, kind == RECSYS_FILE_MF ? "feedback=explicit factors=2" : "l1=0.1 l2=1");
}

static void assert_refused(int32_t kind, saved_bytes bytes)
{
    any_handle loaded;
    const recsys_status status = any_load_bytes(kind, bytes, &loaded);
    assert_true(status == RECSYS_ERROR_FORMAT || status == RECSYS_ERROR_LIMIT);
    assert_true(!loaded.urm && !loaded.slim && !loaded.mf);
}

TEST(a_file_cut_at_any_length_or_with_any_byte_changed_is_refused)
{
    for (int32_t kind = RECSYS_FILE_URM; kind <= RECSYS_FILE_MF; kind++) {
        const saved_bytes bytes = sample_of_kind(kind);
        for (int64_t at = 0; at < bytes.size; at++) {
            assert_refused(kind, (saved_bytes){bytes.data, at});
            const int change = 1 << at % 8;
            bytes.data[at] = (char)(bytes.data[at] ^ change);
            assert_refused(kind, bytes);
            bytes.data[at] = (char)(bytes.data[at] ^ change);
        }
        free(bytes.data);
    }
}

TEST(damage_is_named_whether_the_file_is_read_or_mapped)
{
    const saved_bytes bytes = sample_of_kind(RECSYS_FILE_SLIM);
    bytes_to_file(bytes.data, 0, "empty");
    bytes_to_file(bytes.data, bytes.size - 9, "cut");
    bytes_to_file("user,item\n1,2\n", 14, "ratings.csv");
    bytes.data[bytes.size - 9] ^= 1;
    bytes_to_file(bytes.data, bytes.size, "changed");
    for (int map = 0; map <= 1; map++) {
        const recsys_options *options = with("mmap=%d", map);
        recsys_slim *model = NULL;
        assert_fails(recsys_slim_load("empty", options, &model), RECSYS_ERROR_FORMAT, "empty: cut short");
        assert_fails(recsys_slim_load("cut", options, &model), RECSYS_ERROR_FORMAT, "cut: cut short");
        assert_fails(recsys_slim_load("changed", options, &model), RECSYS_ERROR_FORMAT, "checksum does not match");
        assert_fails(recsys_slim_load("ratings.csv", options, &model), RECSYS_ERROR_FORMAT, "not a file saved by");
    }
    free(bytes.data);
}

TEST(blocks_that_change_places_are_noticed)
{
    enum { BLOCK = 256 * 1024 };
    char *notes = calloc(4 * (size_t)BLOCK + 1, 1);
    for (int k = 0; k < 4 * BLOCK; k++)
        notes[k] = (char)('a' + k % 23);
    const any_handle urm = {.urm = sample_urm(8, 6, 0.6, true, 1)};
    const saved_bytes bytes = any_bytes(urm, notes);
    any_handle loaded;
    reseal(bytes.data, (size_t)bytes.size);
    assert_ok(any_load_bytes(RECSYS_FILE_URM, bytes, &loaded));
    any_free(loaded);

    char *second = bytes.data + BLOCK, *third = second + BLOCK;
    memcpy(notes, second, BLOCK);
    memcpy(second, third, BLOCK);
    memcpy(third, notes, BLOCK);
    assert_fails(any_load_bytes(RECSYS_FILE_URM, bytes, &loaded), RECSYS_ERROR_FORMAT, "checksum");
    free(notes);
    free(bytes.data);
    any_free(urm);
}

static void assert_forgery_refused(int32_t kind, saved_bytes bytes, const char *words)
{
    any_handle loaded;
    reseal(bytes.data, (size_t)bytes.size);
    bytes_to_file(bytes.data, bytes.size, "forged");
    for (int32_t simd = RS_SIMD_BASELINE; simd <= rs_best_simd(); simd++)
        assert_fails(any_load(kind, "forged", with("simd=%s", rs_simd_name(simd)), &loaded), RECSYS_ERROR_FORMAT,
                     words);
    free(bytes.data);
}

/* Overwrites the first `old` in a SLIM model's header with `new`. */
static void check_header(const char *old, const char *new, const char *words)
{
    const saved_bytes bytes = sample_of_kind(RECSYS_FILE_SLIM);
    char *place = memmem(bytes.data, (size_t)bytes.size, old, strlen(old));
    assert_non_null(place);
    memcpy(place, new, strlen(old));
    assert_forgery_refused(RECSYS_FILE_SLIM, bytes, words);
}

TEST(forged_headers_are_refused)
{
    check_header("\"version\":\"1\"", "\"version\":\"3\"", "format version 3 needs a newer librecsys");
    check_header("\"version\":\"1\"", "\"version\":\"x\"", "format version is \"x\"");
    check_header("librecsys", "otherlibs", "does not name the format");
    check_header("\"slim\"", "\"slam\"", "kind \"slam\"");
    check_header("\"offsets\"", "\"offsetz\"", "offsets is missing");
    check_header("\"offsets\"", "\"n_items\"", "duplicate");
    check_header("\"checksum\"", "\"checksun\"", "does not end in a checksum");
    check_header("\"I32\"", "\"F32\"", "items should be I32");
    check_header("\"I32\"", "\"I16\"", "items should be I32");
    check_header("\"shape\":[7]", "\"shape\":[9]", "bad shape or place");
}

/* Puts a tensor of `size` bytes before the checksum, as a later version or another tool might. */
static saved_bytes with_extra_tensor(saved_bytes bytes, const char *type, const char *shape, int64_t size)
{
    int64_t length = 0;
    memcpy(&length, bytes.data, sizeof length);
    const int64_t data_size = bytes.size - RS_LENGTH_SIZE - length - RS_CHECKSUM_SIZE;
    json_t *root = json_loadb(bytes.data + RS_LENGTH_SIZE, (size_t)length, 0, NULL);
    json_object_set_new(root, "extra",
                        json_pack("{ss so s[II]}", "dtype", type, "shape", json_loads(shape, 0, NULL), "data_offsets",
                                  data_size, data_size + size));
    json_object_set_new(json_object_get(root, "checksum"), "data_offsets",
                        json_pack("[II]", data_size + size, data_size + size + RS_CHECKSUM_SIZE));

    const int64_t new_length = 8192;
    saved_bytes longer = {NULL, RS_LENGTH_SIZE + new_length + data_size + size + RS_CHECKSUM_SIZE};
    longer.data = memset(malloc((size_t)longer.size), ' ', (size_t)longer.size);
    memcpy(longer.data, &new_length, sizeof new_length);
    json_dumpb(root, longer.data + RS_LENGTH_SIZE, (size_t)new_length, 0);
    memcpy(longer.data + RS_LENGTH_SIZE + new_length, bytes.data + RS_LENGTH_SIZE + length, (size_t)data_size);
    reseal(longer.data, (size_t)longer.size);
    json_decref(root);
    free(bytes.data);
    return longer;
}

TEST(tensors_of_unknown_types_and_ranks_are_ignored)
{
    const struct {
        const char *type, *shape;
        int64_t size;
    } extras[] = {{"F16", "[3]", 6}, {"I8", "[2,2]", 4}, {"BOOL", "[]", 1}, {"F32", "[2,1,2]", 16}, {"F4", "[6]", 3}};
    for (int32_t kind = RECSYS_FILE_URM; kind <= RECSYS_FILE_MF; kind++)
        for (size_t k = 0; k < sizeof extras / sizeof *extras; k++) {
            const saved_bytes longer =
                with_extra_tensor(sample_of_kind(kind), extras[k].type, extras[k].shape, extras[k].size);
            any_handle loaded;
            assert_ok(any_load_bytes(kind, longer, &loaded));
            assert_same_bytes(any_bytes(loaded, "notes"), sample_of_kind(kind));
            any_free(loaded);
            free(longer.data);
        }
}

/* Overwrites element `index` of a tensor; a negative index counts from the end. */
static void check_element(int32_t kind, const char *name, int64_t index, const void *value, const char *words)
{
    const saved_bytes bytes = sample_of_kind(kind);
    rs_header *header = calloc(1, sizeof *header);
    assert_ok(rs_header_read(bytes.data, bytes.size, header));
    const rs_tensor *tensor = rs_find_tensor(&header->contents, name);
    const int64_t size = rs_dtype_size(tensor->type);
    const int64_t place = header->size + tensor->start + index * size + (index < 0 ? rs_tensor_size(tensor) : 0);
    memcpy(bytes.data + place, value, (size_t)size);
    free(header);
    assert_forgery_refused(kind, bytes, words);
}

TEST(forged_matrices_are_refused)
{
    for (int32_t kind = RECSYS_FILE_URM; kind <= RECSYS_FILE_SLIM; kind++) {
        check_element(kind, "offsets", 0, &(int64_t){-1}, "do not rise from 0");
        check_element(kind, "offsets", 2, &(int64_t){1000}, "do not rise from 0");
        check_element(kind, "offsets", -1, &(int64_t){INT64_MAX}, "items has a dimension");
        check_element(kind, "items", 0, &(int32_t){-2}, "out of range");
        check_element(kind, "items", 0, &(int32_t){5}, "out of order");
        check_element(kind, "items", -1, &(int32_t){6}, "out of range");
        check_element(kind, "values", -1, &(float){NAN}, "not finite");
        check_element(kind, "values", 0, &(float){-INFINITY}, "not finite");
        check_element(kind, "n_items", 0, &(int64_t){1LL << 31}, "n_items is 2147483648");
        check_element(kind, "item_ids", 4, "1", "given twice");
        check_element(kind, "item_ids", -1, "x", "not 6 ids");
        check_element(kind, "notes", 1, "", "NUL");
    }
    check_element(RECSYS_FILE_URM, "times", 3, &(double){NAN}, "a time is not finite");
    check_element(RECSYS_FILE_SLIM, "items", 0, &(int32_t){0}, "diagonal");
    check_element(RECSYS_FILE_SLIM, "values", 0, &(float){0}, "is 0");
    check_element(RECSYS_FILE_SLIM, "popularity", 0, &(float){-1}, "popularity of -1");
}

TEST(forged_factor_models_are_refused)
{
    const int32_t kind = RECSYS_FILE_MF;
    check_element(kind, "n_factors", 0, &(int64_t){0}, "n_factors is 0");
    check_element(kind, "n_factors", 0, &(int64_t){3}, "user_factors has a dimension of 2 in place of 3");
    check_element(kind, "n_users", 0, &(int64_t){INT32_MAX}, "user_factors has a dimension");
    check_element(kind, "item_factors", -1, &(float){NAN}, "item_factors is not finite");
    check_element(kind, "user_biases", -1, &(float){INFINITY}, "user_biases is not finite");
    check_element(kind, "is_implicit", 0, &(int64_t){1}, "at odds");
    check_element(kind, "l2", 0, &(double){-1}, "l2 is -1");
    check_element(kind, "mean", 0, &(double){1e300}, "mean is 1e+300");
    check_element(kind, "max_rating", 0, &(double){-7}, "max_rating is -7");
}

TEST(a_value_that_is_not_finite_is_found_at_the_edge_of_any_block)
{
    enum { BLOCK = 256 * 1024, N_USERS = 3 * BLOCK };
    float *factors = calloc(N_USERS, sizeof *factors);
    any_handle model = {0}, loaded;
    assert_ok(recsys_mf_from_factors(N_USERS, 1, 1, factors, factors, NULL, NULL, NULL, NULL, with("feedback=explicit"),
                                     &model.mf));
    const saved_bytes bytes = any_bytes(model, NULL);
    for (int64_t edge = BLOCK; edge < bytes.size - BLOCK; edge += BLOCK) {
        char *place = bytes.data + edge - (edge / BLOCK % 3 ? sizeof(float) : 0);
        memcpy(place, &(float){NAN}, sizeof(float));
        reseal(bytes.data, (size_t)bytes.size);
        assert_fails(any_load_bytes(RECSYS_FILE_MF, bytes, &loaded), RECSYS_ERROR_FORMAT, "user_factors is not finite");
        memset(place, 0, sizeof(float));
    }
    free(bytes.data);
    free(factors);
    any_free(model);
}

TEST(the_scans_see_a_fault_in_every_lane)
{
    enum { LENGTH = 70 };
    const float bad_values[] = {NAN, -NAN, INFINITY, -INFINITY, -0.0F};
    for (int32_t simd = RS_SIMD_BASELINE; simd <= rs_best_simd(); simd++)
        for (int32_t at = 0; at < LENGTH; at++) {
            const rs_scan_kernels *scan = rs_scan_kernels_for(simd);
            int32_t indices[LENGTH];
            float values[LENGTH];
            for (int32_t k = 0; k < LENGTH; k++) {
                indices[k] = k;
                values[k] = k % 2 ? -FLT_MAX : FLT_TRUE_MIN;
            }
            assert_int_equal(scan->survey(values, LENGTH), 0);
            values[at] = bad_values[at % 5];
            assert_int_equal(scan->survey(values, LENGTH), values[at] == 0 ? RS_HAS_ZERO : RS_HAS_NON_FINITE);

            assert_int_equal(scan->count_falls(indices, LENGTH, LENGTH), 0);
            indices[at]--;
            assert_int_equal(scan->count_falls(indices, LENGTH, LENGTH), at > 0 ? 1 : -1);
            indices[at] = at % 2 ? LENGTH : INT32_MIN;
            assert_int_equal(scan->count_falls(indices, LENGTH, LENGTH), -1);
        }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_cut_at_any_length_or_with_any_byte_changed_is_refused),
        cmocka_unit_test(damage_is_named_whether_the_file_is_read_or_mapped),
        cmocka_unit_test(blocks_that_change_places_are_noticed),
        cmocka_unit_test(forged_headers_are_refused),
        cmocka_unit_test(tensors_of_unknown_types_and_ranks_are_ignored),
        cmocka_unit_test(forged_matrices_are_refused),
        cmocka_unit_test(forged_factor_models_are_refused),
        cmocka_unit_test(a_value_that_is_not_finite_is_found_at_the_edge_of_any_block),
        cmocka_unit_test(the_scans_see_a_fault_in_every_lane),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
