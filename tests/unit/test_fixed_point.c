/* Coordinate descent on ones and small counts, where the residuals start in fixed point: its range, its grain, and
 * going on in floats when either falls short. Listing the items allowed, or having few users, keeps a fit off the Gram
 * matrix. */
#include "core/memory.h"
#include "core/random.h"
#include "elasticnet/design.h"
#include "support/check.h"
#include "support/matrices.h"
#include "support/optimality.h"

#include <math.h>

static rs_csr ones_where(int32_t n_rows, int32_t n_columns, bool (*has)(int32_t row, int32_t column))
{
    rs_csr matrix;
    assert_ok(rs_csr_alloc(n_rows, n_columns, (int64_t)n_rows * n_columns, false, &matrix));
    int64_t count = 0;
    for (int32_t row = 0; row < n_rows; row++) {
        for (int32_t column = 0; column < n_columns; column++)
            if (has(row, column))
                matrix.columns[count++] = column;
        matrix.offsets[row + 1] = count;
    }
    return matrix;
}

static bool always(int32_t row, int32_t column)
{
    return row >= 0 && column >= 0;
}

static void check_on_residuals(rs_elasticnet_problem problem)
{
    rs_csr allowed = ones_where(problem.ratings->n_columns, problem.ratings->n_columns, always);
    problem.allowed = &allowed;
    for (int32_t simd = RS_SIMD_BASELINE; simd <= rs_best_simd(); simd++)
        check_optimal(problem, simd);
    rs_csr_free(&allowed);
}

TEST(every_tolerance_is_met)
{
    rs_csr ratings = random_csr(900, 70, 0.2, VALUES_ONES, 1);
    for (int32_t k = 0; k < 6; k++) {
        check_on_residuals((rs_elasticnet_problem){&ratings, 0.5, 30, true, .tolerance = 0.03 / pow(4, k)});
        check_on_residuals((rs_elasticnet_problem){&ratings, 0.5, 30, false, .tolerance = 0.03 / pow(4, k)});
    }
    rs_csr_free(&ratings);
}

static void check_form(const rs_csr *ratings, rs_value_form expected)
{
    const rs_value_form form = rs_value_form_of(ratings);
    assert_true(form.kind == expected.kind && form.unit == expected.unit && form.most == expected.most);
    check_on_residuals((rs_elasticnet_problem){ratings, 2, 300, true, .tolerance = 0.01});
    check_on_residuals((rs_elasticnet_problem){ratings, 2, 300, false, .tolerance = 1e-4});
}

TEST(stars_and_half_stars_are_counts_and_other_values_are_not)
{
    rs_csr ratings = random_csr(900, 50, 0.2, VALUES_STARS, 5);
    check_form(&ratings, (rs_value_form){RS_COUNTS, 1, 5});
    const struct {
        float value;
        rs_value_form form;
    } changes[] = {{0, {RS_COUNTS, 1, 5}},   {10, {RS_COUNTS, 1, 10}}, {3.5F, {RS_COUNTS, 0.5F, 10}},
                   {5.5F, {RS_REALS, 1, 1}}, {11, {RS_REALS, 1, 1}},   {-1, {RS_REALS, 1, 1}},
                   {0.3F, {RS_REALS, 1, 1}}};
    for (int32_t change = 0; change < RS_COUNT(changes); change++) {
        for (int64_t k = 0; k < rs_csr_n_entries(&ratings); k += 7)
            ratings.values[k] = changes[change].value;
        check_form(&ratings, changes[change].form);
    }
    rs_csr_free(&ratings);

    rs_csr sparse = random_csr(100, 90, 0.03, VALUES_STARS, 6);
    check_form(&sparse, (rs_value_form){RS_REALS, 1, 1});
    rs_csr_free(&sparse);
}

/* Stars from 1 to 5, mostly high. */
static void give_stars(rs_csr *ratings)
{
    assert_ok(RS_ALLOC(ratings->values, rs_csr_n_entries(ratings)));
    for (int64_t k = 0; k < rs_csr_n_entries(ratings); k++)
        ratings->values[k] = k % 11 < 4 ? (float)(1 + k % 11) : 5;
}

enum { N_CLUES = 60, USERS_PER_CLUE = 60 };

/* Each of the other items all but proves item 0. The last user has them all without it, and so a score of about 30. */
static bool has_clues(int32_t user, int32_t item)
{
    return user == N_CLUES * USERS_PER_CLUE ? item > 0 : item == 0 || item == 1 + user % N_CLUES;
}

TEST(a_residual_far_out_of_range_changes_nothing)
{
    rs_csr ratings = ones_where(N_CLUES * USERS_PER_CLUE + 1, N_CLUES + 1, has_clues);
    check_on_residuals((rs_elasticnet_problem){&ratings, 0.1, 1, true, .tolerance = 0.01});
    check_on_residuals((rs_elasticnet_problem){&ratings, 0.1, 1, false, .tolerance = 0.01});
    give_stars(&ratings);
    check_on_residuals((rs_elasticnet_problem){&ratings, 0.1, 1, true, .tolerance = 0.01});
    rs_csr_free(&ratings);
}

/* Their weights are equal, so their roundings all point the same way. */
TEST(hundreds_of_identical_items_meet_the_tolerance)
{
    rs_csr ratings = ones_where(2, 300, always);
    check_optimal((rs_elasticnet_problem){&ratings, 0, 100, true, .tolerance = 0.01}, RS_SIMD_AUTO);
    rs_csr_free(&ratings);
}

static bool has_most(int32_t user, int32_t item)
{
    return user % (item + 7) != 0;
}

TEST(a_column_whose_sum_outgrows_32_bits)
{
    rs_csr ratings = ones_where(300000, 2, has_most);
    check_on_residuals((rs_elasticnet_problem){&ratings, 1, 1e7, true, .tolerance = 1e-4});
    give_stars(&ratings);
    check_on_residuals((rs_elasticnet_problem){&ratings, 1, 2e8, true, .tolerance = 1e-4});
    rs_csr_free(&ratings);
}

/* The weights are then r_i . r_j / l2: far below the grain, but still a ranking. */
TEST(a_huge_l2_keeps_its_tiny_weights)
{
    rs_csr ratings = random_csr(200, 40, 0.3, VALUES_ONES, 2);
    rs_csr weights = fit_elasticnet((rs_elasticnet_problem){&ratings, 0, 1e9, true, .tolerance = 0.01},
                                    run_with(2, RS_SIMD_AUTO), NULL);
    for (int32_t item = 1; item < ratings.n_columns; item++) {
        double shared = 0;
        for (int32_t user = 0; user < ratings.n_rows; user++)
            shared += cell_of(&ratings, user, 0) * cell_of(&ratings, user, item);
        assert_near(cell_of(&weights, item, 0) * 1e9, shared, 1e-4 * shared);
    }
    rs_csr_free(&weights);
    rs_csr_free(&ratings);
}

TEST(a_start_far_out_of_range_leads_to_the_optimum)
{
    rs_csr ratings = random_csr(200, 50, 0.3, VALUES_ONES, 3);
    rs_csr start = random_csr(50, 50, 0.2, VALUES_SIGNED, 4);
    for (int32_t round = 0; round < 4; round++) {
        check_optimal((rs_elasticnet_problem){&ratings, 1, 20, round % 2, .tolerance = 0.01, .start = &start},
                      RS_SIMD_AUTO);
        for (int64_t k = 0; k < rs_csr_n_entries(&start); k++)
            start.values[k] *= 10;
    }
    rs_csr_free(&start);
    rs_csr_free(&ratings);
}

TEST(random_problems_meet_a_loose_tolerance)
{
    for (int32_t seed = 0; seed < 120; seed++) {
        rs_random random = rs_random_stream(seed, 0);
        const int32_t n_users = 2 + (int32_t)pow(2000, rs_random_unit(&random));
        const int32_t n_items = 2 + (int32_t)rs_random_below(&random, 150);
        rs_csr ratings = random_csr(n_users, n_items, 0.6 * pow(0.02, rs_random_unit(&random)),
                                    seed % 5 < 2 ? VALUES_STARS : VALUES_ONES, seed);
        const double l1 = 10 * pow(1e-3, rs_random_unit(&random));
        const double l2 = 0.3 * pow(1e5, rs_random_unit(&random));
        rs_csr allowed = ones_where(n_items, n_items, always);
        check_optimal((rs_elasticnet_problem){&ratings, l1, l2, seed % 3 > 0, .tolerance = 0.01,
                                              .allowed = seed % 2 ? &allowed : NULL},
                      RS_SIMD_AUTO);
        rs_csr_free(&allowed);
        rs_csr_free(&ratings);
    }
}

/* Thousands of short columns, which go in runs. With few users there is no Gram matrix. */
TEST(short_columns_reach_the_optimum_in_runs)
{
    rs_csr ratings = random_csr(200, 1500, 0.02, VALUES_ONES, 4);
    bool is_target[1500] = {0};
    for (int32_t item = 0; item < 64; item++)
        is_target[item] = true;
    rs_elasticnet_problem problem = {&ratings, 0.01, 20, true, .tolerance = 1e-4, .is_target = is_target};
    rs_csr weights = fit_elasticnet(problem, run_with(2, RS_SIMD_AUTO), NULL);
    assert_near(optimality_of(&problem, &weights).worst_violation, 0, 1.05 * problem.tolerance);
    rs_csr_free(&weights);
    rs_csr_free(&ratings);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_tolerance_is_met),
        cmocka_unit_test(short_columns_reach_the_optimum_in_runs),
        cmocka_unit_test(stars_and_half_stars_are_counts_and_other_values_are_not),
        cmocka_unit_test(a_residual_far_out_of_range_changes_nothing),
        cmocka_unit_test(hundreds_of_identical_items_meet_the_tolerance),
        cmocka_unit_test(a_column_whose_sum_outgrows_32_bits),
        cmocka_unit_test(a_huge_l2_keeps_its_tiny_weights),
        cmocka_unit_test(a_start_far_out_of_range_leads_to_the_optimum),
        cmocka_unit_test(random_problems_meet_a_loose_tolerance),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
