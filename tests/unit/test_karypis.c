/* Models go to and from the text files of Karypis's SLIM. */
#include "slim/slim.h"
#include "support/entries.h"
#include "support/matrices.h"
#include "support/saved.h"

#include <recsys/predict.h>

static recsys_status import(const char *weights, const char *map, recsys_slim **out)
{
    bytes_to_file(weights, (int64_t)strlen(weights), "weights");
    if (map)
        bytes_to_file(map, (int64_t)strlen(map), "map");
    return recsys_slim_import_karypis("weights", map ? "map" : NULL, out);
}

/* As its writer lays them out: six decimals, so that tiny weights become 0, and blank lines for empty rows. */
TEST(reads_and_writes_their_layout)
{
    const char *const weights[] = {" 1 0.500000 2 0.250000\n\n 0 0.125000 1 0.000000\n\n",
                                   "\xEF\xBB\xBF 2 0.25 1 0.5\r\n\r\n0\t1.25e-1\r\n\r\n"};
    const char *const maps[] = {"007\n7\na b\nlast\n", "\xEF\xBB\xBF"
                                                       "007\r\n7\r\na b\r\nlast\r\n\r\n"};
    rs_csr expected = csr_from_dense(4, 4, (float[16]){0, 0.5F, 0.25F, 0, 0, 0, 0, 0, 0.125F});
    for (int k = 0; k < 2; k++) {
        recsys_slim *model = NULL;
        assert_ok(import(weights[k], maps[k], &model));
        assert_csr_equal(&model->weights, &expected);
        assert_string_equal(recsys_slim_item_id(model, 2), "a b");
        assert_ok(recsys_slim_export_karypis(model, "weights", "map"));
        assert_holds("weights", " 1 0.5 2 0.25\n\n 0 0.125\n\n");
        assert_holds("map", maps[0]);
        recsys_slim_free(model);
    }
    rs_csr_free(&expected);
}

TEST(a_model_without_ids_is_mapped_by_index)
{
    recsys_slim *model = NULL;
    assert_ok(import(" 1 1\n 0 1\n", NULL, &model));
    assert_null(recsys_slim_item_id(model, 0));
    assert_ok(recsys_slim_export_karypis(model, "weights", "map"));
    assert_holds("weights", " 1 1\n 0 1\n");
    assert_holds("map", "0\n1\n");
    recsys_slim_free(model);
}

TEST(a_round_trip_keeps_every_bit)
{
    recsys_urm *urm = sample_urm(60, 40, 0.2, true, 1);
    const any_handle fitted = any_fit(RECSYS_FILE_SLIM, urm, with("l1=0.01 l2=5 nonnegative=false"));
    recsys_slim *imported = NULL;
    assert_ok(recsys_slim_export_karypis(fitted.slim, "weights", "map"));
    assert_ok(recsys_slim_import_karypis("weights", "map", &imported));
    assert_csr_equal(&imported->weights, &fitted.slim->weights);
    assert_string_equal(recsys_slim_item_id(imported, 39), "item39");
    recsys_slim_free(imported);
    any_free(fitted);
    recsys_urm_free(urm);
}

TEST(a_failed_export_changes_neither_file)
{
    recsys_slim *model = NULL;
    assert_ok(import("1 1\n0 1\n", "a\r\nb", &model));
    assert_fails(recsys_slim_export_karypis(model, "weights", "absent/map"), RECSYS_ERROR_IO, "absent/map");
    assert_fails(recsys_slim_export_karypis(model, "absent/weights", "map"), RECSYS_ERROR_IO, "absent/weights");
    assert_fails(recsys_slim_export_karypis(model, "map", "map"), RECSYS_ERROR_ARGUMENT, "both");
    assert_holds("weights", "1 1\n0 1\n");
    assert_holds("map", "a\r\nb");
    recsys_slim_free(model);
}

TEST(faults_are_named)
{
    recsys_slim *model = NULL;
    assert_fails(import(" 1 1\n 5 1\n", NULL, &model), RECSYS_ERROR_FORMAT, "item 5, but lines for only 2");
    assert_fails(import(" 1 1\n 0\n", NULL, &model), RECSYS_ERROR_FORMAT, "line 2");
    assert_fails(import(" 1 nan\n\n", NULL, &model), RECSYS_ERROR_FORMAT, "line 1");
    assert_fails(import(" 0 1\n\n", NULL, &model), RECSYS_ERROR_DATA, "diagonal");
    assert_fails(import(" 1 1\n\n", "a\n", &model), RECSYS_ERROR_FORMAT, "map: it has 1 ids, but the model has 2");
    assert_fails(import(" 1 1\n\n", "a\nb\nc\n", &model), RECSYS_ERROR_FORMAT, "3 ids");
    assert_fails(import(" 1 1\n\n", "a\na\n", &model), RECSYS_ERROR_DATA, "map: line 2");
    assert_fails(recsys_slim_import_karypis("weights", "absent", &model), RECSYS_ERROR_IO, "absent");
    assert_null(model);
}

TEST(a_map_with_no_id_in_common_with_the_histories_is_refused)
{
    recsys_slim *model = NULL;
    recsys_predictor *predictor = NULL;
    recsys_urm *histories = urm_from_text("user,item\nann,1\nbob,2\n", "");
    assert_ok(import("1 1\n0 1\n", "1.0\n2.0\n", &model));
    assert_fails(recsys_predictor_from_slim(model, histories, NULL, &predictor), RECSYS_ERROR_DATA, "1.0");
    recsys_slim_free(model);
    recsys_urm_free(histories);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_and_writes_their_layout),
        cmocka_unit_test(a_model_without_ids_is_mapped_by_index),
        cmocka_unit_test(a_round_trip_keeps_every_bit),
        cmocka_unit_test(a_failed_export_changes_neither_file),
        cmocka_unit_test(faults_are_named),
        cmocka_unit_test(a_map_with_no_id_in_common_with_the_histories_is_refused),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
