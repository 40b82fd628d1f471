/* The item-item handle: options at odds, bad arguments, and models from the caller's weights. */
#include "core/numbers.h"
#include "support/check.h"
#include "support/item_models.h"

#include <math.h>

TEST(options_at_odds_are_named)
{
    static const char *const cases[][2] = {
        {"solver=sgd loss=all", "implies loss=observed"},
        {"solver=cholesky l1=0.1", "implies l1=0"},
        {"solver=cholesky nonnegative=true", "implies nonnegative=false"},
        {"solver=sparse_cholesky loss=observed", "implies loss=all"},
        {"solver=cholesky tolerance=0.1", "tolerance does not apply to solver=cholesky"},
        {"solver=sparse_cholesky neighbours=5", "neighbours does not apply"},
        {"learning_rate=0.1", "learning_rate does not apply to solver=cd"},
        {"solver=knn l2=1", "l2 does not apply to solver=knn"},
        {"shrinkage=5", "neither neighbours nor solver=knn"},
        {"solver=knn tversky_alpha=1", "similarity=cosine"},
        {"neighbours=3 similarity=jaccard asymmetry=1", "similarity=jaccard"},
        {"solver=newton", "solver=newton"},
        {"l1=-1", "l1=-1"},
        {"l2=nan", "l2=nan"},
        {"lambda=1", "lambda"},
    };
    recsys_urm *urm = urm_taking(csr_from_dense(B_SIZE, B_SIZE, matrix_b));
    recsys_slim *model = NULL;
    for (int32_t k = 0; k < RS_COUNT(cases); k++)
        assert_fails(recsys_slim_fit(urm, with("%s", cases[k][0]), &model), RECSYS_ERROR_OPTION, cases[k][1]);
    assert_null(model);
    recsys_slim_free(fit_item_model(urm, with("solver=cholesky l1=0 nonnegative=false loss=all seed=1")));
    recsys_slim_free(fit_item_model(urm, with("solver=sgd loss=observed")));
    recsys_urm_free(urm);
}

TEST(ratings_that_teach_nothing_are_refused)
{
    recsys_urm *empty = urm_taking(csr_from_dense(1, 2, (const float[]){0, 0}));
    recsys_urm *huge = urm_taking(csr_from_dense(1, 2, (const float[]){1, -1e30F}));
    recsys_urm *ones = urm_taking(csr_from_dense(1, 2, (const float[]){1, 1}));
    recsys_slim *model = NULL;
    assert_fails(recsys_slim_fit(empty, NULL, &model), RECSYS_ERROR_DATA, "no ratings");
    assert_fails(recsys_slim_fit(huge, with("values=raw"), &model), RECSYS_ERROR_LIMIT, "1e+30");
    assert_fails(recsys_slim_fit(ones, with("solver=knn similarity=pearson"), &model), RECSYS_ERROR_DATA, "pearson");
    assert_fails(recsys_slim_fit(NULL, NULL, &model), RECSYS_ERROR_ARGUMENT, "ratings");
    assert_fails(recsys_slim_fit(ones, NULL, NULL), RECSYS_ERROR_ARGUMENT, "out");
    recsys_urm_free(empty);
    recsys_urm_free(huge);
    recsys_urm_free(ones);
}

TEST(null_models_are_empty)
{
    assert_int_equal(recsys_slim_n_items(NULL) + recsys_slim_n_weights(NULL), 0);
    assert_int_equal(recsys_slim_n_sweeps(NULL) + recsys_slim_n_unconverged(NULL), 0);
    assert_true(isnan(recsys_slim_objective(NULL)));
    assert_true(!recsys_slim_options_used(NULL) && !recsys_slim_item_id(NULL, 0));
    assert_fails(recsys_slim_copy_weights(NULL, NULL, NULL, NULL), RECSYS_ERROR_ARGUMENT, "model");
    recsys_slim_free(NULL);
}

TEST(given_weights_are_sorted_and_lose_their_zeros)
{
    recsys_slim *model = NULL;
    assert_ok(recsys_slim_from_weights(3, (const int64_t[]){0, 3, 3, 4}, (const int32_t[]){2, 0, 1, 0},
                                       (const float[]){-2, 0, 1, 3}, NULL, &model));
    int64_t offsets[4];
    int32_t items[3];
    float weights[3];
    assert_int_equal(recsys_slim_n_weights(model), 3);
    assert_ok(recsys_slim_copy_weights(model, offsets, items, weights));
    assert_memory_equal(offsets, ((const int64_t[]){0, 2, 2, 3}), sizeof offsets);
    assert_memory_equal(items, ((const int32_t[]){1, 2, 0}), sizeof items);
    assert_memory_equal(weights, ((const float[]){1, -2, 3}), sizeof weights);
    assert_true(isnan(recsys_slim_objective(model)));
    recsys_slim_free(model);
}

static recsys_status from_row(int32_t first, int32_t second, float weight, const recsys_urm *catalogue)
{
    recsys_slim *model = NULL;
    const recsys_status status =
        recsys_slim_from_weights(3, (const int64_t[]){0, 2, 2, 2}, (const int32_t[]){first, second},
                                 (const float[]){1, weight}, catalogue, &model);
    recsys_slim_free(model);
    return status;
}

TEST(bad_weights_are_refused)
{
    recsys_urm *six_items = urm_taking(csr_from_dense(B_SIZE, B_SIZE, matrix_b));
    assert_ok(from_row(1, 2, 1, NULL));
    assert_fails(from_row(1, 0, 1, NULL), RECSYS_ERROR_DATA, "diagonal");
    assert_fails(from_row(1, 1, 1, NULL), RECSYS_ERROR_DATA, "in the weights");
    assert_fails(from_row(1, 2, INFINITY, NULL), RECSYS_ERROR_DATA, "in the weights");
    assert_fails(from_row(1, 3, 1, NULL), RECSYS_ERROR_ARGUMENT, "3");
    assert_fails(from_row(1, 2, 1, six_items), RECSYS_ERROR_ARGUMENT, "catalogue has 6");
    recsys_urm_free(six_items);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(options_at_odds_are_named), cmocka_unit_test(ratings_that_teach_nothing_are_refused),
        cmocka_unit_test(null_models_are_empty),     cmocka_unit_test(given_weights_are_sorted_and_lose_their_zeros),
        cmocka_unit_test(bad_weights_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
