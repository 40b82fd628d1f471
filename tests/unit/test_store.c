/* What is saved comes back. */
#include "mf/mf.h"
#include "slim/slim.h"
#include "support/check.h"
#include "support/saved.h"

#include <recsys/predict.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { N_USERS = 40, N_ITEMS = 25 };

static const struct {
    int32_t kind;
    bool stars;
    const char *options;
} cases[] = {
    {RECSYS_FILE_URM, true, ""},
    {RECSYS_FILE_URM, false, ""},
    {RECSYS_FILE_SLIM, false, "l1=0.1 l2=3"},
    {RECSYS_FILE_SLIM, false, "l1=1000 l2=3"}, /* no weights at all */
    {RECSYS_FILE_SLIM, true, "l1=1 l2=3 loss=observed"},
    {RECSYS_FILE_MF, false, "factors=7 alpha=2 l2=1"},
    {RECSYS_FILE_MF, true, "factors=5 feedback=explicit"},
    {RECSYS_FILE_MF, true, "factors=1 feedback=explicit biases=false"},
};
enum { N_CASES = sizeof cases / sizeof *cases };

static any_handle make_case(int index)
{
    recsys_urm *urm = sample_urm(N_USERS, N_ITEMS, 0.3, cases[index].stars, 1);
    const any_handle handle = any_fit(cases[index].kind, urm, with("%s", cases[index].options));
    recsys_urm_free(urm);
    return handle;
}

TEST(files_buffers_and_mappings_hold_the_same)
{
    for (int index = 0; index < N_CASES; index++) {
        const any_handle saved = make_case(index);
        assert_ok(any_save(saved, NULL, "file"));
        assert_same_bytes(bytes_of_file("file"), any_bytes(saved, NULL));

        const saved_bytes bytes = any_bytes(saved, NULL);
        int32_t file_kind = 0, buffer_kind = 0;
        assert_ok(recsys_file_kind("file", &file_kind));
        assert_ok(recsys_buffer_kind(bytes.data, bytes.size, &buffer_kind));
        assert_true(file_kind == cases[index].kind && buffer_kind == file_kind);

        any_handle loaded[3];
        assert_ok(any_load(file_kind, "file", NULL, &loaded[0]));
        assert_ok(any_load(file_kind, "file", with("mmap=true"), &loaded[1]));
        assert_ok(any_load_bytes(file_kind, bytes, &loaded[2]));
        free(bytes.data);
        for (int way = 0; way < 3; way++) {
            assert_same_bytes(any_bytes(loaded[way], NULL), any_bytes(saved, NULL));
            any_free(loaded[way]);
        }
        any_free(saved);
    }
}

/* Every user's score for every item, then one folded-in history's best ten. Frees the model. */
static saved_bytes answers(any_handle model, bool stars)
{
    recsys_urm *urm = sample_urm(N_USERS, N_ITEMS, 0.3, stars, 1);
    recsys_predictor *predictor = NULL;
    assert_ok(model.slim ? recsys_predictor_from_slim(model.slim, urm, with("backfill=true"), &predictor)
                         : recsys_predictor_from_mf(model.mf, urm, with("backfill=true"), &predictor));
    any_free(model);
    recsys_urm_free(urm);

    enum { N_PAIRS = N_USERS * N_ITEMS, TOP = 10 };
    float *scores = calloc(N_PAIRS + 2 * TOP, sizeof *scores);
    for (int32_t pair = 0; pair < N_PAIRS; pair++)
        assert_ok(recsys_predict(predictor, 1, &(int32_t){pair / N_ITEMS}, &(int32_t){pair % N_ITEMS}, scores + pair));
    int32_t items[TOP], count = 0;
    assert_ok(recsys_recommend_for_history(predictor, 2, (int32_t[]){3, 8}, NULL, TOP, NULL, items, scores + N_PAIRS,
                                           &count));
    memcpy(scores + N_PAIRS + TOP, items, sizeof items);
    recsys_predictor_free(predictor);
    return (saved_bytes){(char *)scores, (N_PAIRS + 2 * TOP) * sizeof *scores};
}

TEST(a_loaded_model_gives_the_same_answers)
{
    for (int index = 0; index < N_CASES; index++) {
        if (cases[index].kind == RECSYS_FILE_URM)
            continue;
        const any_handle saved = make_case(index);
        any_handle loaded;
        assert_ok(any_save(saved, NULL, "model"));
        assert_ok(any_load(cases[index].kind, "model", with("mmap=true"), &loaded));
        if (saved.slim) {
            assert_string_equal(recsys_slim_options_used(loaded.slim), recsys_slim_options_used(saved.slim));
            assert_near(recsys_slim_objective(loaded.slim), recsys_slim_objective(saved.slim), 0);
        } else {
            assert_string_equal(recsys_mf_options_used(loaded.mf), recsys_mf_options_used(saved.mf));
            assert_near(recsys_mf_objective(loaded.mf), recsys_mf_objective(saved.mf), 0);
        }
        assert_same_bytes(answers(loaded, cases[index].stars), answers(saved, cases[index].stars));
    }
}

TEST(ids_stay_text)
{
    const char *const ids[] = {"007", "7", "1234567890123456789", "caf\xe9 \"x\""};
    recsys_urm *urm = NULL, *loaded = NULL;
    recsys_mf *model = NULL;
    assert_ok(recsys_urm_from_ids(4, ids, ids, NULL, NULL, NULL, &urm));
    assert_ok(recsys_urm_save(urm, "urm"));
    assert_ok(recsys_urm_load("urm", NULL, &loaded));
    const any_handle fitted = any_fit(RECSYS_FILE_MF, loaded, NULL);
    assert_ok(recsys_mf_save(fitted.mf, "model"));
    assert_ok(recsys_mf_load("model", NULL, &model));
    for (int32_t k = 0; k < 4; k++) {
        assert_int_equal(recsys_urm_user_index(loaded, ids[k]), k);
        assert_int_equal(recsys_urm_item_index(loaded, ids[k]), k);
        assert_string_equal(recsys_mf_user_id(model, k), ids[k]);
        assert_string_equal(recsys_mf_item_id(model, k), ids[k]);
    }
    any_free(fitted);
    recsys_mf_free(model);
    recsys_urm_free(urm);
    recsys_urm_free(loaded);
}

static const char *notes_of(any_handle handle)
{
    if (handle.urm)
        return recsys_urm_notes(handle.urm);
    return handle.slim ? recsys_slim_notes(handle.slim) : recsys_mf_notes(handle.mf);
}

TEST(notes_are_kept_replaced_and_cleared)
{
    const char *const text = "{\"ndcg\": 0.14}\n\xff";
    const char *const given[] = {text, NULL, "other", ""}, *const expected[] = {text, text, "other", ""};
    for (int index = 0; index < N_CASES; index++) {
        any_handle handle = make_case(index);
        assert_string_equal(notes_of(handle), "");
        for (int step = 0; step < 4; step++) {
            const saved_bytes bytes = any_bytes(handle, given[step]);
            any_free(handle);
            assert_ok(any_load_bytes(cases[index].kind, bytes, &handle));
            assert_string_equal(notes_of(handle), expected[step]);
            free(bytes.data);
        }
        any_free(handle);
    }
}

TEST(a_file_of_many_blocks_loads_on_any_number_of_threads)
{
    const any_handle saved = {.urm = sample_urm(2000, 400, 0.5, true, 1)};
    assert_ok(any_save(saved, NULL, "large"));
    for (int threads = 1; threads <= 3; threads++) {
        any_handle loaded;
        assert_ok(any_load(RECSYS_FILE_URM, "large", with("threads=%d mmap=%d", threads, threads == 2), &loaded));
        assert_same_bytes(any_bytes(loaded, NULL), bytes_of_file("large"));
        any_free(loaded);
    }
    any_free(saved);
}

/* Whether `address` lies in a shared, read-only mapping of the file called `name`. */
static bool is_mapped_from(const void *address, const char *name)
{
    bool found = false;
    char line[512];
    FILE *mappings = fopen("/proc/self/maps", "r");
    assert_non_null(mappings);
    while (fgets(line, sizeof line, mappings)) {
        char *rest = NULL;
        const uintptr_t start = strtoull(line, &rest, 16), end = strtoull(rest + 1, &rest, 16);
        if ((uintptr_t)address >= start && (uintptr_t)address < end)
            found = strstr(rest, " r--s ") && strstr(rest, name);
    }
    fclose(mappings);
    return found;
}

TEST(mapped_arrays_are_the_file_s_own_pages_until_freed)
{
    for (int index = 0; index < N_CASES; index++) {
        const any_handle saved = make_case(index);
        any_handle mapped;
        assert_ok(any_save(saved, NULL, "shared"));
        assert_ok(any_load(cases[index].kind, "shared", with("mmap=true"), &mapped));
        const void *array = mapped.mf     ? (void *)mapped.mf->items.values
                            : mapped.slim ? mapped.slim->weights.columns
                                          : mapped.urm->ratings.columns;
        assert_true(is_mapped_from(array, "/shared"));
        any_free(mapped);
        assert_false(is_mapped_from(array, "/shared"));
        any_free(saved);
    }
}

TEST(a_mapped_file_may_be_saved_over_and_removed)
{
    const any_handle first = make_case(2), second = make_case(5);
    any_handle mapped;
    assert_ok(any_save(first, NULL, "served"));
    assert_ok(any_load(RECSYS_FILE_SLIM, "served", with("mmap=true"), &mapped));
    assert_ok(any_save(mapped, "onto its own file", "served"));
    assert_ok(any_save(second, NULL, "served"));
    assert_int_equal(unlink("served"), 0);
    assert_same_bytes(any_bytes(mapped, NULL), any_bytes(first, NULL));
    any_free(first);
    any_free(second);
    any_free(mapped);
}

TEST(bad_arguments_are_named)
{
    const any_handle model = make_case(2);
    const saved_bytes bytes = any_bytes(model, NULL);
    recsys_slim *slim = NULL;
    recsys_mf *mf = NULL;
    int64_t size = 0;
    assert_fails(recsys_slim_save(NULL, "file"), RECSYS_ERROR_ARGUMENT, "model is NULL");
    assert_fails(recsys_slim_save(model.slim, NULL), RECSYS_ERROR_ARGUMENT, "path");
    assert_fails(recsys_slim_save_buffer(model.slim, NULL, bytes.size - 1, bytes.data, &size), RECSYS_ERROR_ARGUMENT,
                 "bytes are needed");
    assert_fails(recsys_slim_load("absent", NULL, &slim), RECSYS_ERROR_IO, "absent: cannot open it: No such file");
    assert_fails(recsys_slim_load(".", NULL, &slim), RECSYS_ERROR_IO, "it is a folder");
    assert_int_equal(mkfifo("pipe", 0600), 0);
    assert_fails(recsys_slim_load("pipe", NULL, &slim), RECSYS_ERROR_IO, "not a regular file");
    assert_fails(recsys_slim_load_buffer(bytes.data, -1, NULL, &slim), RECSYS_ERROR_ARGUMENT, "size is -1");
    assert_fails(recsys_slim_load_buffer(bytes.data, bytes.size, with("mmap=true"), &slim), RECSYS_ERROR_OPTION,
                 "mmap");
    assert_fails(recsys_mf_load_buffer(bytes.data, bytes.size, NULL, &mf), RECSYS_ERROR_FORMAT,
                 "holds a recsys_slim, not a recsys_mf");
    assert_true(!slim && !mf && size == 0);
    free(bytes.data);
    any_free(model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_buffers_and_mappings_hold_the_same),
        cmocka_unit_test(a_loaded_model_gives_the_same_answers),
        cmocka_unit_test(ids_stay_text),
        cmocka_unit_test(notes_are_kept_replaced_and_cleared),
        cmocka_unit_test(a_file_of_many_blocks_loads_on_any_number_of_threads),
        cmocka_unit_test(mapped_arrays_are_the_file_s_own_pages_until_freed),
        cmocka_unit_test(a_mapped_file_may_be_saved_over_and_removed),
        cmocka_unit_test(bad_arguments_are_named),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
