/* Files of format version 1 must always load. They were made from matrix B, and are never to be made again. */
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_urm_is_b),
        cmocka_unit_test(the_slim_models_hold_the_optimum_for_l1_and_l2_of_1),
        cmocka_unit_test(the_factor_models_are_consistent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
