/* Files of each format version must always load. They were made from matrix B, and are never to be made again. */
#include "model/model.h"
#include "support/check.h"
#include "support/matrices.h"

#include <recsys/recsys.h>

#include <math.h>

#define FIXTURE(name) TEST_FIXTURES "/v1-" name ".safetensors"
#define NOTES "format version 1"

static const char *const item_ids[B_SIZE] = {"007", "7", "1234567890123456789", "tea", "jam", "figs"};

TEST(the_urm_is_b)
{
    recsys_urm *urm = NULL;
    assert_ok(recsys_urm_load(FIXTURE("urm"), NULL, &urm));
    assert_string_equal(recsys_urm_notes(urm), NOTES);
    assert_string_equal(recsys_urm_user_id(urm, 5), "flo");
    for (int32_t item = 0; item < B_SIZE; item++)
        assert_int_equal(recsys_urm_item_index(urm, item_ids[item]), item);

    rs_csr expected = csr_from_dense(B_SIZE, B_SIZE, matrix_b), loaded;
    assert_ok(rs_csr_alloc(recsys_urm_n_users(urm), recsys_urm_n_items(urm), recsys_urm_n_entries(urm), true, &loaded));
    assert_ok(recsys_urm_copy_csr(urm, loaded.offsets, loaded.columns, loaded.values));
    assert_csr_equal(&loaded, &expected);
    double times[B_SIZE * B_SIZE];
    assert_ok(recsys_urm_copy_times(urm, times));
    assert_near(times[19], 1.7e9 + 19 * 60, 0);
    rs_csr_free(&expected);
    rs_csr_free(&loaded);
    recsys_urm_free(urm);
}

static void check_first_column(const char *path, const double *expected)
{
    recsys_slim *model = NULL;
    rs_csr weights;
    assert_ok(recsys_slim_load(path, with("mmap=true"), &model));
    assert_string_equal(recsys_slim_notes(model), NOTES);
    assert_string_equal(recsys_slim_item_id(model, 2), item_ids[2]);
    assert_ok(rs_csr_alloc(B_SIZE, B_SIZE, recsys_slim_n_weights(model), true, &weights));
    assert_ok(recsys_slim_copy_weights(model, weights.offsets, weights.columns, weights.values));
    for (int32_t row = 0; row < B_SIZE; row++) {
        const int64_t entry = rs_csr_find(&weights, row, 0);
        assert_near(entry < 0 ? 0 : weights.values[entry], expected[row], 1e-4);
    }
    rs_csr_free(&weights);
    recsys_slim_free(model);
}

TEST(the_slim_models_hold_the_optimum_for_l1_and_l2_of_1)
{
    check_first_column(FIXTURE("slim"), (double[]){0, 0.41735, 0.27045, 0, 0.05306, 0});
    check_first_column(FIXTURE("slim-observed"), (double[]){0, 0.59408, 0.71711, 0.34543, 0, 0});
}

/* Each fit ended by solving for the users. So folding in user 0 again, which takes the item factors, the biases, the
 * Gram matrix and the loss, must give the stored factors. */
static void check_factors(const char *path, int32_t n_factors, double objective)
{
    recsys_mf *model = NULL;
    assert_ok(recsys_mf_load(path, NULL, &model));
    assert_string_equal(recsys_mf_notes(model), NOTES);
    assert_string_equal(recsys_mf_user_id(model, 0), "ann");
    assert_int_equal(recsys_mf_n_factors(model), n_factors);
    assert_near(recsys_mf_objective(model), objective, 1e-4);

    float stored[B_SIZE * 3], folded[3], bias = 0;
    assert_ok(recsys_mf_copy_factors(model, stored, NULL));
    assert_ok(recsys_mf_fold_in_user(model, 3, (int32_t[]){0, 1, 3}, (float[]){5, 3, 1}, folded, &bias));
    assert_true(fabsf(stored[0]) + fabsf(stored[1]) > 0.1F);
    for (int32_t factor = 0; factor < n_factors; factor++)
        assert_near(folded[factor], stored[factor], 1e-2);
    recsys_mf_free(model);
}

TEST(the_factor_models_are_consistent)
{
    check_factors(FIXTURE("mf-explicit"), 2, 7.70421);
    check_factors(FIXTURE("mf-implicit"), 3, 6.53007);
}

/* The lists are those that version 0.1.0 served. */
TEST(models_of_version_1_serve_the_same_lists)
{
    static const struct {
        const char *path;
        int32_t lists[2 * B_SIZE];
        double total_score;
    } cases[] = {
        {FIXTURE("slim"), {2, 5, 1, 3, 0, 4, 2, 1, 0, 3, 4, 3}, 20.24113},
        {FIXTURE("slim-observed"), {2, 5, 1, 3, 0, 4, 2, 1, 3, 0, 4, 3}, 38.29559},
        {FIXTURE("mf-explicit"), {5, 2, 5, 1, 0, 5, 1, 2, 0, 2, 4, 3}, 42.79904},
        {FIXTURE("mf-implicit"), {2, 4, 1, 5, 0, 4, 1, 2, 0, 2, 4, 3}, 5.95279},
    };
    recsys_urm *histories = NULL;
    assert_ok(recsys_urm_load(FIXTURE("urm"), NULL, &histories));
    for (int32_t k = 0; k < RS_COUNT(cases); k++) {
        recsys_predictor *predictor = NULL;
        int32_t lists[2 * B_SIZE], counts[B_SIZE];
        float scores[2 * B_SIZE];
        assert_ok(recsys_predictor_open(cases[k].path, histories, NULL, &predictor));
        assert_ok(recsys_recommend(predictor, B_SIZE, (int32_t[]){0, 1, 2, 3, 4, 5}, 2, NULL, lists, scores, counts));
        assert_memory_equal(lists, cases[k].lists, sizeof lists);
        double total = 0;
        for (int32_t place = 0; place < 2 * B_SIZE; place++)
            total += scores[place];
        assert_near(total, cases[k].total_score, 1e-4);
        recsys_predictor_free(predictor);
    }
    recsys_urm_free(histories);
}

TEST(models_of_version_2_keep_their_treatment)
{
    recsys_model *slim = NULL, *mf = NULL;
    assert_ok(recsys_model_load(TEST_FIXTURES "/v2-slim.safetensors", NULL, &slim));
    assert_ok(recsys_model_load(TEST_FIXTURES "/v2-mf.safetensors", NULL, &mf));
    assert_near(rs_treat(&slim->settings.treatment, 5), 3, 0);
    assert_near(rs_treat(&mf->settings.treatment, 5), log(6), 1e-6);
    recsys_model_free(slim);
    recsys_model_free(mf);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_urm_is_b),
        cmocka_unit_test(the_slim_models_hold_the_optimum_for_l1_and_l2_of_1),
        cmocka_unit_test(the_factor_models_are_consistent),
        cmocka_unit_test(models_of_version_1_serve_the_same_lists),
        cmocka_unit_test(models_of_version_2_keep_their_treatment),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
