/* The factor solvers against the objective's definition, and on data that is hard for them. */
#include "als/joint.h"
#include "support/check.h"
#include "support/factor_models.h"
#include "support/item_models.h"
#include "support/matrices.h"

#include <math.h>

static const char *const losses[] = {
    "feedback=explicit l2=0.5 l2_exponent=0.5",
    "feedback=explicit biases=false l2=2 l2_exponent=0",
    "feedback=implicit alpha=3 l2=2 l2_exponent=0",
    "feedback=implicit alpha=0.5 l2=0.02 l2_exponent=1",
};

static double objective_of(const recsys_mf *model, const recsys_urm *urm)
{
    return dense_objective(&model->loss, &model->users, &model->items, &urm->ratings);
}

/* The objective is quadratic in any one variable, so a central difference has only the rounding of the rows. */
static void check_gradient(const rs_loss *loss, const rs_csr *ratings, int32_t simd)
{
    const rs_run run = {1, simd};
    rs_factorisation fit = {*loss, &run, &(rs_convergence){.watch.run = &run}, 1};
    rs_joint joint;
    assert_ok(rs_factorisation_start(&fit, ratings, 5));
    assert_ok(rs_joint_start(&fit, &joint));
    double objective = 0, *x = joint.variables, *gradient = rs_alloc(joint.n_variables, sizeof(double));
    for (int64_t i = 0; i < joint.n_variables; i++)
        x[i] += sin((double)i); /* or the biases would be 0 */
    assert_ok(rs_joint_evaluate(&joint, x, &objective, gradient));
    assert_near(objective, dense_objective(loss, &fit.users.factors, &fit.items.factors, ratings), 1e-6 * objective);

    for (int64_t i = 0; i < joint.n_variables; i++) {
        const double centre = x[i];
        double difference = 0;
        for (int32_t sign = -1; sign <= 1; sign += 2) {
            x[i] = centre + sign * 0.5;
            assert_ok(rs_joint_set(&joint, x));
            difference += sign * dense_objective(loss, &fit.users.factors, &fit.items.factors, ratings);
        }
        x[i] = centre;
        assert_near(gradient[i], difference, 1e-4 * (1 + fabs(difference)));
    }
    rs_free(gradient);
    rs_joint_free(&joint);
    rs_factorisation_free(&fit);
}

TEST(gradients_match_finite_differences)
{
    const rs_loss kinds[] = {{false, true, 0.4F, 0, 0.3, 0.7}, {false, false, 0, 0, 1, 0}, {true, false, 0, 2, 0.1, 1}};
    rs_csr ratings = random_csr(11, 17, 0.3, VALUES_SIGNED, 1);
    for (int32_t simd = RS_SIMD_BASELINE; simd <= rs_best_simd(); simd++)
        for (int32_t kind = 0; kind < RS_COUNT(kinds); kind++)
            check_gradient(&kinds[kind], &ratings, simd);
    rs_csr_free(&ratings);
}

/* An iteration ends with the users, so they are the solution for the final items. */
static void check_users_are_exact(const recsys_urm *urm, const recsys_options *options)
{
    recsys_mf *model = fit_factors(urm, options);
    for (int32_t user = 0; user < model->users.n_rows; user++)
        assert_row_is_exact(&model->loss, &model->items, &urm->ratings, &model->users, user, 2e-4);
    recsys_mf_free(model);
}

TEST(an_exact_half_step_matches_lapack_and_so_do_enough_steps_of_cg)
{
    recsys_urm *urm = urm_taking(random_csr(24, 200, 0.1, VALUES_SIGNED, 2));
    for (int32_t simd = RS_SIMD_BASELINE; simd <= rs_best_simd(); simd++) {
        for (int32_t loss = 0; loss < RS_COUNT(losses); loss++) {
            const char *set = rs_simd_name(simd), *rest = losses[loss];
            check_users_are_exact(urm, with("simd=%s factors=3 row_solver=cholesky max_iterations=2 %s", set, rest));
            check_users_are_exact(urm, with("simd=%s factors=37 row_solver=cholesky max_iterations=2 %s", set, rest));
            check_users_are_exact(urm, with("simd=%s factors=20 cg_steps=60 max_iterations=1 %s", set, rest));
        }
    }
    recsys_urm_free(urm);
}

TEST(negative_and_zero_implicit_values_match_a_dense_solve)
{
    const int64_t offsets[] = {0, 3, 5, 8, 9};
    const int32_t items[] = {0, 1, 2, 1, 3, 0, 2, 3, 2};
    const float values[] = {-3, 0, 2, 2, -3, 2, 2, 0, -3};
    recsys_urm *urm = NULL;
    assert_ok(recsys_urm_from_csr(4, 4, offsets, items, values, NULL, &urm));
    for (int32_t factors = 2; factors <= 40; factors += 38)
        check_users_are_exact(
            urm, with("feedback=implicit factors=%d alpha=2 l2=0.1 row_solver=cholesky max_iterations=3", factors));
    recsys_urm_free(urm);
}

/* Returns the final objective, which is the true one. `scale` is the size of the terms that it is the rest of. */
static double check_descent(const recsys_urm *urm, recsys_options *options, double scale)
{
    fit_trace trace = {0};
    recsys_mf *model = fit_factors(urm, traced(options, &trace));
    const double objective = objective_of(model, urm);
    for (int32_t step = 1; step < trace.n_steps; step++)
        assert_true(trace.objectives[step] <= trace.objectives[step - 1] * (1 + 1e-5) + 1e-6 * scale);
    assert_near(recsys_mf_objective(model), objective, 1e-5 * objective + 1e-6 * scale);
    assert_int_equal(recsys_mf_n_iterations(model), trace.n_steps);
    recsys_mf_free(model);
    return objective;
}

TEST(all_solvers_descend_to_the_same_objective)
{
    recsys_urm *urm = urm_taking(random_csr(60, 45, 0.25, VALUES_STARS, 3));
    for (int32_t loss = 0; loss < RS_COUNT(losses); loss++) {
        double first = 0;
        for (int32_t solver = 0; solver < N_FACTOR_SOLVERS; solver++) {
            const double objective = check_descent(
                urm, with("factors=24 max_iterations=500 %s %s", losses[loss], factor_solvers[solver]), 0);
            first = solver == 0 ? objective : first;
            assert_near(objective, first, 0.01 * first);
        }
    }
    recsys_urm_free(urm);
}

enum { SIDE = 10 };

static recsys_urm *square_urm(float (*cell)(int32_t row, int32_t column))
{
    float cells[SIDE * SIDE];
    for (int32_t i = 0; i < SIDE * SIDE; i++)
        cells[i] = cell(i / SIDE, i % SIDE);
    return urm_taking(csr_from_dense(SIDE, SIDE, cells));
}

static float identity(int32_t row, int32_t column)
{
    return row == column ? 1.0F : 0.0F;
}

static float all_equal(int32_t row, int32_t column)
{
    return (row + column) % 3 ? 4.0F : 0.0F;
}

static float rank_one(int32_t row, int32_t column)
{
    return (float)((1 + row % 3) * (column % 4)) / 2;
}

static float a_few_huge(int32_t row, int32_t column)
{
    return (row * 7 + column) % 23 == 0 ? 1e3F : (float)((row + column) % 2);
}

static void check_every_solver(float (*cell)(int32_t, int32_t), const char *settings, double scale)
{
    const char *const kinds[] = {"feedback=explicit", "feedback=explicit biases=false", "feedback=implicit"};
    recsys_urm *urm = square_urm(cell);
    for (int32_t kind = 0; kind < RS_COUNT(kinds); kind++)
        for (int32_t solver = 0; solver < N_FACTOR_SOLVERS; solver++)
            check_descent(urm,
                          with("max_iterations=500 values=raw %s %s %s", kinds[kind], settings, factor_solvers[solver]),
                          scale);
    recsys_urm_free(urm);
}

TEST(more_factors_than_the_data_supports_stay_finite_with_or_without_a_penalty)
{
    const char *const settings[] = {"factors=15", "factors=15 l2=1e-6", "factors=15 l2=0", "factors=15 l2=1e9"};
    for (int32_t i = 0; i < RS_COUNT(settings); i++) {
        check_every_solver(identity, settings[i], 100);
        check_every_solver(all_equal, settings[i], 1000);
    }
}

TEST(rank_one_data_survives_500_iterations)
{
    check_every_solver(rank_one, "factors=5 tolerance=0", 300);
    check_every_solver(rank_one, "factors=5 tolerance=0 l2=0", 300);
}

TEST(a_few_huge_values_do_not_make_any_solver_diverge)
{
    check_every_solver(a_few_huge, "factors=4", 1e3);
    check_every_solver(a_few_huge, "factors=4 l2=0.1", 1e5);
}

static float too_large(int32_t row, int32_t column)
{
    return (row + column) % 2 ? 3e38F : -1e38F;
}

TEST(overflow_is_an_error_with_a_reason)
{
    recsys_urm *urm = square_urm(too_large);
    recsys_mf *model = NULL;
    for (int32_t solver = 0; solver < N_FACTOR_SOLVERS; solver++) {
        assert_fails(recsys_mf_fit(urm, with("feedback=explicit %s", factor_solvers[solver]), &model),
                     RECSYS_ERROR_NUMERIC, "single precision");
        assert_fails(recsys_mf_fit(urm, with("feedback=implicit alpha=10 %s", factor_solvers[solver]), &model),
                     RECSYS_ERROR_NUMERIC, "single precision");
    }
    assert_null(model);
    recsys_urm_free(urm);
}

TEST(one_factor_and_a_thousand_both_work)
{
    recsys_urm *urm = urm_taking(csr_from_dense(B_SIZE, B_SIZE, matrix_b));
    for (int32_t loss = 0; loss < RS_COUNT(losses); loss += 2) {
        const double one = check_descent(urm, with("factors=1 %s", losses[loss]), 0);
        assert_true(check_descent(urm, with("factors=1030 max_iterations=3 %s", losses[loss]), 0) < one);
    }
    recsys_urm_free(urm);
}

TEST(the_bits_do_not_depend_on_the_threads)
{
    const int32_t threads[] = {2, 7, 256};
    recsys_urm *urm = urm_taking(random_csr(2100, 300, 0.03, VALUES_STARS, 4));
    for (int32_t run = 0; run < 2 * N_FACTOR_SOLVERS; run++) {
        const char *loss = losses[run % 2 ? 0 : 3], *solver = factor_solvers[run / 2];
        recsys_mf *alone = fit_factors(urm, with("factors=48 max_iterations=2 threads=1 %s %s", loss, solver));
        for (int32_t i = 0; i < RS_COUNT(threads); i++) {
            recsys_mf *shared =
                fit_factors(urm, with("factors=48 max_iterations=2 threads=%d %s %s", threads[i], loss, solver));
            assert_same_factors(alone, shared);
            assert_true(recsys_mf_objective(alone) == recsys_mf_objective(shared));
            recsys_mf_free(shared);
        }
        recsys_mf_free(alone);
    }
    recsys_urm_free(urm);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gradients_match_finite_differences),
        cmocka_unit_test(an_exact_half_step_matches_lapack_and_so_do_enough_steps_of_cg),
        cmocka_unit_test(negative_and_zero_implicit_values_match_a_dense_solve),
        cmocka_unit_test(all_solvers_descend_to_the_same_objective),
        cmocka_unit_test(more_factors_than_the_data_supports_stay_finite_with_or_without_a_penalty),
        cmocka_unit_test(rank_one_data_survives_500_iterations),
        cmocka_unit_test(a_few_huge_values_do_not_make_any_solver_diverge),
        cmocka_unit_test(overflow_is_an_error_with_a_reason),
        cmocka_unit_test(one_factor_and_a_thousand_both_work),
        cmocka_unit_test(the_bits_do_not_depend_on_the_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
