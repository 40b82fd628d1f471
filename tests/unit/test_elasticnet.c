/* The loss=all solver on small problems of every kind. */
#include "core/random.h"
#include "elasticnet/design.h"
#include "elasticnet/sweeps/tuning.h"
#include "support/check.h"
#include "support/matrices.h"
#include "support/optimality.h"

#include <math.h>

/* Few users take the residual method, and many the Gram matrix. */
static const struct {
    int32_t n_users, n_items;
    double density;
} shapes[] = {{120, 70, 0.1}, {3000, 40, 0.1}, {300, 130, 0.3}, {250, 150, 0.004}};

TEST(every_kind_of_problem_ends_at_its_optimum_on_every_instruction_set)
{
    static const rs_penalty penalties[] = {{0.5, 10}, {0, 3}, {2, 0}};
    for (int32_t shape = 0; shape < RS_COUNT(shapes); shape++)
        for (value_kind kind = VALUES_ONES; kind <= VALUES_SIGNED; kind++) {
            rs_csr ratings =
                random_csr(shapes[shape].n_users, shapes[shape].n_items, shapes[shape].density, kind, shape);
            for (int32_t simd = RS_SIMD_BASELINE; simd <= rs_best_simd(); simd++)
                for (int32_t is_signed = 0; is_signed < 2; is_signed++) {
                    const rs_penalty penalty = penalties[(simd + kind + shape) % 3];
                    check_optimal(
                        (rs_elasticnet_problem){&ratings, penalty.l1, penalty.l2, !is_signed, .tolerance = 1e-4}, simd);
                }
            rs_csr_free(&ratings);
        }
}

TEST(loose_tolerances_are_met_too)
{
    rs_csr ratings = random_csr(250, 160, 0.15, VALUES_ONES, 5);
    check_optimal((rs_elasticnet_problem){&ratings, 0.1, 20, true, .tolerance = 0.01}, RS_SIMD_AUTO);
    check_optimal((rs_elasticnet_problem){&ratings, 0.1, 1, false, .tolerance = 0.01}, RS_SIMD_AUTO);
    rs_csr_free(&ratings);
}

/* Many short columns go in runs, with passes over the busy rows. */
TEST(sparse_data_meets_the_default_tolerance)
{
    static const rs_penalty penalties[] = {{0.001, 150}, {1, 50}, {0.1, 5}};
    for (value_kind kind = VALUES_ONES; kind <= VALUES_STARS; kind++) {
        rs_csr ratings = random_csr(1200, 800, 0.015, kind, 11);
        for (int32_t k = 0; k < RS_COUNT(penalties); k++)
            check_optimal((rs_elasticnet_problem){&ratings, penalties[k].l1, penalties[k].l2, true, .tolerance = 0.01},
                          RS_SIMD_AUTO);
        rs_csr_free(&ratings);
    }
}

/* With more of it there is no final check, and the last sweep may end early. */
TEST(more_sparse_data_ends_near_its_least_objective)
{
    rs_csr ratings = random_csr(9000, 1200, 0.007, VALUES_ONES, 12);
    assert_true(rs_csr_n_entries(&ratings) > FEW_ENTRIES);
    for (int32_t l1 = 0; l1 < 2; l1++) {
        rs_elasticnet_problem problem = {&ratings, l1, 100, true, .tolerance = 0.01};
        rs_csr weights = fit_elasticnet(problem, run_with(2, RS_SIMD_AUTO), NULL);
        const optimality truth = optimality_of(&problem, &weights);
        assert_near(truth.worst_violation, 0, 1.05 * problem.tolerance);
        rs_csr_free(&weights);
        problem.tolerance = 1e-4;
        weights = fit_elasticnet(problem, run_with(2, RS_SIMD_AUTO), NULL);
        assert_near(truth.objective, optimality_of(&problem, &weights).objective, 1e-5 * truth.objective);
        rs_csr_free(&weights);
    }
    rs_csr_free(&ratings);
}

TEST(too_many_users_are_refused)
{
    const rs_csr ratings = {.n_rows = RS_MOST_PANEL_USERS + 1};
    rs_design design = {0};
    assert_fails(rs_design_build(&(rs_elasticnet_problem){&ratings}, (rs_value_form){RS_ONES, 1, 1}, NULL, &design),
                 RECSYS_ERROR_LIMIT, "536 million users");
}

TEST(allowed_items_and_many_users)
{
    rs_csr allowed = random_csr(20, 20, 0.5, VALUES_ONES, 1);
    for (value_kind kind = VALUES_ONES; kind <= VALUES_STARS; kind++) {
        rs_csr ratings = random_csr(70000, 20, 0.02, kind, 2);
        for (int32_t simd = RS_SIMD_BASELINE; simd <= rs_best_simd(); simd++)
            check_optimal((rs_elasticnet_problem){&ratings, 1, 5, true, .tolerance = 1e-4, .allowed = &allowed}, simd);
        rs_csr_free(&ratings);
    }
    rs_csr_free(&allowed);
}

/* So many users that the residuals leave the cache, and too many items for the whole Gram matrix. */
static rs_csr long_tailed(void)
{
    enum { N_USERS = 140000, N_ITEMS = 4200, PER_USER = 3 };
    rs_csr ratings;
    assert_ok(rs_csr_alloc(N_USERS, N_ITEMS, (int64_t)N_USERS * PER_USER, false, &ratings));
    rs_random random = rs_random_stream(1, 0);
    for (int64_t user = 0; user < N_USERS; user++) {
        int32_t *items = ratings.columns + user * PER_USER;
        items[0] = (int32_t)rs_random_below(&random, 5);
        items[1] = 5 + (int32_t)((N_ITEMS - 10) * pow(rs_random_unit(&random), 3));
        items[2] = items[1] + 1 + items[0] / 2;
        ratings.offsets[user + 1] = (user + 1) * PER_USER;
    }
    return ratings;
}

TEST(the_gram_matrix_of_popular_items_gives_what_the_residuals_do)
{
    rs_csr ratings = long_tailed();
    assert_in_range(rs_gram_matrix_size(&ratings, INFINITY), 1000, ratings.n_columns / 2);
    bool is_target[4200] = {0};
    for (int32_t item = 0; item < ratings.n_columns; item += 40)
        is_target[item] = true; /* too few for a Gram matrix */

    rs_elasticnet_problem problem = {&ratings, 2, 10, true, .tolerance = 1e-4};
    rs_csr on_gram = fit_elasticnet(problem, run_with(2, RS_SIMD_AUTO), NULL);
    problem.is_target = is_target;
    rs_csr on_residuals = fit_elasticnet(problem, run_with(2, RS_SIMD_AUTO), NULL);
    assert_true(rs_csr_n_entries(&on_residuals) > 200);
    for (int32_t item = 0; item < ratings.n_columns; item++)
        for (int32_t target = 0; target < ratings.n_columns; target += 40)
            assert_near(cell_of(&on_gram, item, target), cell_of(&on_residuals, item, target), 1e-3);
    rs_csr_free(&on_gram);
    rs_csr_free(&on_residuals);
    rs_csr_free(&ratings);
}

/* Its 600 items make enough panels for a trial. The memory limit leaves no room for R'R. */
TEST(the_gram_matrix_is_built_for_a_sparse_model_and_not_for_a_dense_one)
{
    rs_csr ratings = random_csr(3000, 600, 0.05, VALUES_ONES, 9);
    for (int32_t is_sparse = 0; is_sparse < 2; is_sparse++) {
        rs_elasticnet_problem problem = {&ratings, is_sparse ? 10 : 0, 100, is_sparse, .tolerance = 0.01};
        check_optimal(problem, RS_SIMD_AUTO);
        rs_elasticnet_report free_choice;
        rs_elasticnet_report no_gram;
        rs_csr first = fit_elasticnet(problem, run_with(2, RS_SIMD_AUTO), &free_choice);
        rs_run limited = run_with(2, RS_SIMD_AUTO);
        limited.memory_limit = 21000000;
        rs_csr second = fit_elasticnet(problem, limited, &no_gram);
        assert_int_equal(free_choice.objective != no_gram.objective, is_sparse);
        rs_csr_free(&first);
        rs_csr_free(&second);
    }
    rs_csr_free(&ratings);
}

TEST(a_memory_limit_gives_up_threads_before_the_fit)
{
    rs_csr ratings = random_csr(3000, 600, 0.1, VALUES_ONES, 9);
    const rs_elasticnet_problem problem = {&ratings, 30, 100, true, .tolerance = 0.01, .max_iterations = 100};
    rs_run run = run_with(8, RS_SIMD_AUTO);
    run.memory_limit = 22000000; /* enough for one or two threads */
    rs_csr weights = fit_elasticnet(problem, run, NULL);
    assert_near(optimality_of(&problem, &weights).worst_violation, 0, 1.05 * problem.tolerance);
    rs_csr_free(&weights);
    run.memory_limit = 1000000;
    assert_fails(rs_elasticnet_fit(&problem, &run, &weights, &(rs_elasticnet_report){0}), RECSYS_ERROR_MEMORY,
                 "needs 0.019");
    rs_csr_free(&ratings);
}

TEST(threads_do_not_change_a_bit)
{
    for (int32_t k = 0; k < 2 * RS_COUNT(shapes); k++) {
        const int32_t shape = k / 2;
        rs_csr ratings = random_csr(shapes[shape].n_users, shapes[shape].n_items, shapes[shape].density,
                                    k % 2 ? VALUES_STARS : VALUES_ONES, 3);
        const rs_elasticnet_problem problem = {&ratings, 1, 20, true, .tolerance = 0.01};
        rs_elasticnet_report reports[2];
        rs_csr alone = fit_elasticnet(problem, run_with(1, RS_SIMD_AUTO), &reports[0]);
        rs_csr together = fit_elasticnet(problem, run_with(7, RS_SIMD_AUTO), &reports[1]);
        assert_csr_equal(&alone, &together);
        assert_near(reports[0].objective, reports[1].objective, 0);
        rs_csr_free(&alone);
        rs_csr_free(&together);
        rs_csr_free(&ratings);
    }
}

TEST(any_start_leads_to_the_optimum_and_the_optimum_stays)
{
    for (int32_t shape = 0; shape < RS_COUNT(shapes); shape++) {
        const int32_t n_items = shapes[shape].n_items;
        rs_csr ratings = random_csr(shapes[shape].n_users, n_items, shapes[shape].density, VALUES_STARS, 4);
        rs_csr nonsense = random_csr(n_items, n_items, 0.1, VALUES_SIGNED, 5);
        rs_elasticnet_problem problem = {&ratings, 1, 20, true, .tolerance = 1e-5, .start = &nonsense};
        check_optimal(problem, RS_SIMD_AUTO);

        rs_csr optimum = fit_elasticnet(problem, run_with(2, RS_SIMD_AUTO), NULL);
        problem.start = &optimum;
        problem.tolerance = 1e-3;
        rs_elasticnet_report report;
        rs_csr again = fit_elasticnet(problem, run_with(2, RS_SIMD_AUTO), &report);
        assert_in_range(report.sweeps, 0, 1);
        rs_csr_free(&again);
        rs_csr_free(&optimum);
        rs_csr_free(&nonsense);
        rs_csr_free(&ratings);
    }
}

static void check_path(const rs_csr *ratings, int32_t n_points, const rs_penalty *path)
{
    enum { MOST_POINTS = 40 };
    const rs_run run = run_with(2, RS_SIMD_AUTO);
    rs_elasticnet_problem problem = {ratings, .nonnegative = true, .tolerance = 1e-4, .max_iterations = 5000};
    rs_csr weights[MOST_POINTS];
    rs_elasticnet_report reports[MOST_POINTS];
    assert_ok(rs_elasticnet_path(&problem, n_points, path, &run, weights, reports));
    for (int32_t point = 0; point < n_points; point++) {
        problem.l1 = path[point].l1;
        problem.l2 = path[point].l2;
        const optimality truth = optimality_of(&problem, &weights[point]);
        assert_near(truth.worst_violation, 0, 1.05e-4);
        assert_near(reports[point].objective, truth.objective, 1e-5 * truth.objective);
        rs_csr_free(&weights[point]);
    }
}

TEST(each_point_of_a_path_is_optimal)
{
    const rs_penalty path[] = {{30, 50}, {15, 40}, {8, 30}, {5, 50}, {0, 5}, {20, 1}};
    for (int32_t k = 0; k < 2 * RS_COUNT(shapes); k++) {
        const int32_t shape = k / 2;
        rs_csr ratings = random_csr(shapes[shape].n_users, shapes[shape].n_items, shapes[shape].density,
                                    k % 2 ? VALUES_STARS : VALUES_ONES, 6);
        check_path(&ratings, RS_COUNT(path), path);
        rs_csr_free(&ratings);
    }
}

/* The Gram method takes the points in batches, and the longer path outgrows it on the way. */
TEST(a_long_path_is_optimal_throughout)
{
    rs_penalty path[40];
    for (int32_t point = 0; point < RS_COUNT(path); point++)
        path[point] = (rs_penalty){60 * pow(0.85, point), point % 3 == 0 ? 20 : 50};
    rs_csr ratings = random_csr(1000, 130, 0.15, VALUES_ONES, 6);
    check_path(&ratings, 17, path);
    check_path(&ratings, RS_COUNT(path), path);
    rs_csr_free(&ratings);
}

/* Most pairs of items share no user, many one, and some two or three. */
TEST(screening_by_shared_users_loses_no_weight)
{
    const rs_penalty path[] = {{2, 5}, {1.9, 5}, {1, 5}, {0.9, 5}, {0, 5}};
    rs_csr ratings = random_csr(250, 300, 0.03, VALUES_ONES, 6);
    for (int32_t point = 0; point < RS_COUNT(path); point++)
        check_path(&ratings, 1, path + point);
    check_path(&ratings, RS_COUNT(path) - 1, path + 1);
    rs_csr_free(&ratings);
}

TEST(running_out_of_sweeps_is_reported)
{
    for (int32_t shape = 0; shape < 2; shape++) {
        rs_csr ratings = random_csr(shapes[shape].n_users, shapes[shape].n_items, 0.3, VALUES_ONES, 7);
        rs_elasticnet_report report;
        rs_csr weights =
            fit_elasticnet((rs_elasticnet_problem){&ratings, 0, 1, true, .tolerance = 1e-5, .max_iterations = 2},
                           run_with(2, RS_SIMD_AUTO), &report);
        assert_int_equal(report.sweeps, 2);
        assert_int_equal(report.n_unconverged, ratings.n_columns);
        rs_csr_free(&weights);
        rs_csr_free(&ratings);
    }
}

TEST(a_huge_value_that_nothing_explains_does_not_loosen_its_target)
{
    rs_csr ratings = random_csr(100, 30, 0.3, VALUES_STARS, 8);
    const int64_t last = ratings.offsets[99];
    ratings.offsets[100] = last + 1; /* the last user rates item 0 alone, which no weight can depend on */
    ratings.columns[last] = 0;
    const rs_elasticnet_problem problem = {&ratings, 1, 1, true, .tolerance = 1e-5};
    rs_csr plain = fit_elasticnet(problem, run_with(1, RS_SIMD_AUTO), NULL);
    ratings.values[last] = 1e6F;
    rs_csr skewed = fit_elasticnet(problem, run_with(1, RS_SIMD_AUTO), NULL);

    double *expected = csr_to_dense(&plain);
    double *actual = csr_to_dense(&skewed);
    for (int64_t item = 0; item < 30; item++)
        assert_near(actual[item * 30], expected[item * 30], 1e-3);
    rs_free(expected);
    rs_free(actual);
    rs_csr_free(&plain);
    rs_csr_free(&skewed);
    rs_csr_free(&ratings);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_problem_ends_at_its_optimum_on_every_instruction_set),
        cmocka_unit_test(loose_tolerances_are_met_too),
        cmocka_unit_test(sparse_data_meets_the_default_tolerance),
        cmocka_unit_test(more_sparse_data_ends_near_its_least_objective),
        cmocka_unit_test(too_many_users_are_refused),
        cmocka_unit_test(allowed_items_and_many_users),
        cmocka_unit_test(the_gram_matrix_of_popular_items_gives_what_the_residuals_do),
        cmocka_unit_test(the_gram_matrix_is_built_for_a_sparse_model_and_not_for_a_dense_one),
        cmocka_unit_test(a_memory_limit_gives_up_threads_before_the_fit),
        cmocka_unit_test(threads_do_not_change_a_bit),
        cmocka_unit_test(any_start_leads_to_the_optimum_and_the_optimum_stays),
        cmocka_unit_test(each_point_of_a_path_is_optimal),
        cmocka_unit_test(a_long_path_is_optimal_throughout),
        cmocka_unit_test(screening_by_shared_users_loses_no_weight),
        cmocka_unit_test(running_out_of_sweeps_is_reported),
        cmocka_unit_test(a_huge_value_that_nothing_explains_does_not_loosen_its_target),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
