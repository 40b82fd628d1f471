/* Small matrices whose SLIM weights are known, from double-precision coordinate descent run to convergence. */
#include "core/cpu.h"
#include "support/check.h"
#include "support/item_models.h"

#include <string.h>

static recsys_slim *fit_b(float first_rating, const recsys_options *options)
{
    float cells[B_SIZE * B_SIZE];
    memcpy(cells, matrix_b, sizeof cells);
    cells[0] = first_rating;
    recsys_urm *ratings = urm_taking(csr_from_dense(B_SIZE, B_SIZE, cells));
    recsys_slim *model = fit_item_model(ratings, options);
    assert_int_equal(recsys_slim_n_unconverged(model), 0);
    recsys_urm_free(ratings);
    return model;
}

static void assert_column(const recsys_slim *model, int32_t target, const double expected[B_SIZE])
{
    for (int32_t item = 0; item < B_SIZE; item++)
        assert_near(weight_of(model, item, target), expected[item], 1e-5);
}

TEST(the_default_tolerance_gives_the_known_weights)
{
    for (int32_t simd = RS_SIMD_BASELINE; simd <= rs_best_simd(); simd++) {
        recsys_slim *model = fit_b(5, with("l1=1 l2=1 simd=%s threads=256", rs_simd_name(simd)));
        assert_column(model, 0, (double[]){0, 0.41735, 0.27045, 0, 0.05306, 0});
        assert_column(model, 1, (double[]){0.30063, 0, 0.14203, 0, 0, 0.73163});
        recsys_slim_free(model);
    }
}

TEST(one_huge_rating_does_not_end_the_descent_early)
{
    for (int32_t simd = RS_SIMD_BASELINE; simd <= rs_best_simd(); simd++) {
        recsys_slim *model = fit_b(1e6F, with("l1=1 l2=1 simd=%s", rs_simd_name(simd)));
        assert_column(model, 1, (double[]){0, 0, 0.27388, 0, 0, 0.80019});
        assert_column(model, 3, (double[]){0, 0, 0.26098, 0, 0.49878, 0});
        recsys_slim_free(model);
    }
}

TEST(extreme_penalties_give_finite_models)
{
    static const char *const extremes[] = {"l1=0 l2=0", "l1=0 l2=0 nonnegative=false", "l1=0 l2=1e30", "l1=1e30 l2=0"};
    const double untrained = 256.0 / 2; /* half the sum of B's squares */
    for (size_t k = 0; k < sizeof extremes / sizeof *extremes; k++) {
        recsys_urm *ratings = urm_taking(csr_from_dense(B_SIZE, B_SIZE, matrix_b));
        recsys_slim *model = fit_item_model(ratings, with("%s", extremes[k]));
        if (k < 2)
            assert_true(recsys_slim_objective(model) >= 0 && recsys_slim_objective(model) < 0.7 * untrained);
        else
            assert_near(recsys_slim_objective(model), untrained, 1e-4);
        recsys_slim_free(model);
        recsys_urm_free(ratings);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_default_tolerance_gives_the_known_weights),
        cmocka_unit_test(one_huge_rating_does_not_end_the_descent_early),
        cmocka_unit_test(extreme_penalties_give_finite_models),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
