/* Fitting a factor model through the public calls: options, progress and warm starts. */
#include "support/check.h"
#include "support/factor_models.h"
#include "support/item_models.h"
#include "support/matrices.h"
#include "support/saved.h"

#include <math.h>
#include <string.h>

TEST(options_that_cannot_be_honoured_are_refused)
{
    const char *const cases[][2] = {
        {"", "feedback=explicit"},
        {"feedback=explicit alpha=2", "alpha"},
        {"feedback=implicit biases=true", "biases"},
        {"feedback=explicit factors=0", "factors"},
        {"feedback=explicit factors=4097", "factors"},
        {"feedback=explicit l2=-1", "l2"},
        {"feedback=explicit solver=gd row_solver=cg", "row_solver"},
        {"feedback=explicit row_solver=cholesky cg_steps=3", "cg_steps"},
        {"feedback=explicit l1=1", "unknown option"},
    };
    recsys_urm *urm = urm_taking(csr_from_dense(B_SIZE, B_SIZE, matrix_b));
    recsys_mf *model = NULL;
    for (int32_t i = 0; i < RS_COUNT(cases); i++)
        assert_fails(recsys_mf_fit(urm, with("%s", cases[i][0]), &model), RECSYS_ERROR_OPTION, cases[i][1]);
    assert_fails(recsys_mf_fit(NULL, NULL, &model), RECSYS_ERROR_ARGUMENT, "ratings");
    assert_fails(recsys_mf_fit(urm, NULL, NULL), RECSYS_ERROR_ARGUMENT, "out");
    assert_null(model);
    recsys_urm_free(urm);
}

TEST(data_with_nothing_to_learn_is_refused)
{
    recsys_urm *empty = urm_taking(csr_from_dense(1, 2, (float[]){0, 0}));
    recsys_urm *disliked = urm_taking(csr_from_dense(1, 2, (float[]){-1, -1}));
    recsys_mf *model = NULL;
    assert_fails(recsys_mf_fit(empty, NULL, &model), RECSYS_ERROR_DATA, "no ratings");
    assert_fails(recsys_mf_fit(disliked, NULL, &model), RECSYS_ERROR_DATA, "above 0");
    recsys_urm_free(empty);
    recsys_urm_free(disliked);
}

TEST(the_options_used_give_the_same_model_and_another_seed_does_not)
{
    for (int32_t run = 0; run < 2 * N_FACTOR_SOLVERS; run++) {
        recsys_urm *urm = sample_urm(40, 30, 0.2, run % 2, 1);
        recsys_mf *model = fit_factors(urm, with("%s %s", run % 2 ? "feedback=explicit" : "", factor_solvers[run / 2]));
        const char *used = recsys_mf_options_used(model);
        assert_non_null(strstr(used, run % 2 ? "feedback=explicit" : "feedback=implicit"));
        assert_null(strstr(used, "auto"));
        assert_true(recsys_mf_converged(model));
        assert_string_equal(recsys_mf_user_id(model, 3), recsys_urm_user_id(urm, 3));
        assert_string_equal(recsys_mf_item_id(model, 3), recsys_urm_item_id(urm, 3));

        recsys_mf *again = fit_factors(urm, with("%s", used)), *other = fit_factors(urm, with("%s seed=1", used));
        assert_same_factors(model, again);
        assert_true(model->users.values[0] != other->users.values[0]);
        recsys_mf_free(model), recsys_mf_free(again), recsys_mf_free(other);
        recsys_urm_free(urm);
    }
}

TEST(rows_without_ratings_are_zero_and_a_stored_zero_is_a_rating)
{
    const int64_t offsets[] = {0, 2, 2, 4};
    recsys_urm *urm = NULL;
    assert_ok(recsys_urm_from_csr(3, 4, offsets, (int32_t[]){0, 1, 0, 2}, (float[]){4, 0, 5, 3}, NULL, &urm));
    for (int32_t solver = 0; solver < N_FACTOR_SOLVERS; solver++) {
        recsys_mf *model = fit_factors(urm, with("feedback=explicit factors=2 l2=0.1 %s", factor_solvers[solver]));
        float users[3][2], items[4][2], mean = 0, user_biases[3], item_biases[4];
        assert_ok(recsys_mf_copy_factors(model, users[0], items[0]));
        assert_ok(recsys_mf_copy_biases(model, &mean, user_biases, item_biases));
        assert_near(mean, 3, 0);
        assert_true(users[1][0] == 0 && users[1][1] == 0 && user_biases[1] == 0);
        assert_true(items[3][0] == 0 && items[3][1] == 0 && item_biases[3] == 0);
        assert_true(item_biases[1] < 0);
        recsys_mf_free(model);
    }
    recsys_urm_free(urm);
}

static recsys_mf *fit_scaled(const char *feedback, float scale, float first_value)
{
    rs_csr ratings = random_csr(200, 100, 0.1, VALUES_STARS, 2);
    ratings.values[0] = first_value;
    for (int64_t k = 0; k < rs_csr_n_entries(&ratings); k++)
        ratings.values[k] *= scale;
    recsys_urm *urm = urm_taking(ratings);
    recsys_mf *model = fit_factors(urm, with("%s", feedback));
    recsys_urm_free(urm);
    return model;
}

/* Even users have three of the even items, and odd users three of the odd ones. */
TEST(the_defaults_find_the_clusters_of_a_toy_matrix)
{
    float cells[10][8] = {0};
    for (int32_t user = 0; user < 10; user++)
        for (int32_t item = user % 2; item < 8; item += 2)
            cells[user][item] = item / 2 != user / 2 % 4;
    recsys_urm *urm = urm_taking(csr_from_dense(10, 8, cells[0]));
    recsys_mf *model = fit_factors(urm, NULL);
    for (int32_t user = 0; user < 10; user++)
        for (int32_t item = 0; item < 8; item++) {
            double score = 0;
            for (int32_t k = 0; k < recsys_mf_n_factors(model); k++)
                score += rs_factors_row(&model->users, user)[k] * rs_factors_row(&model->items, item)[k];
            assert_true(user % 2 == item % 2 ? score > 0.2 : fabs(score) < 0.05);
        }
    recsys_mf_free(model);
    recsys_urm_free(urm);
}

TEST(the_defaults_follow_the_scale_of_the_values_but_not_one_huge_count)
{
    const char *const kinds[] = {"feedback=implicit", "feedback=explicit biases=false"};
    const float scales[] = {1e-6F, 1e6F};
    for (int32_t run = 0; run < 4; run++) {
        const float scale = scales[run / 2];
        recsys_mf *plain = fit_scaled(kinds[run % 2], 1, 3), *scaled = fit_scaled(kinds[run % 2], scale, 3);
        const double expected = recsys_mf_objective(plain) * (run % 2 ? scale * scale : 1);
        assert_near(recsys_mf_objective(scaled), expected, 1e-3 * expected);
        recsys_mf_free(plain), recsys_mf_free(scaled);
    }
    recsys_mf *plain = fit_scaled(kinds[0], 1, 3), *spiked = fit_scaled(kinds[0], 1, 1e6F);
    assert_near(spiked->loss.alpha, plain->loss.alpha, 0.05 * plain->loss.alpha);
    recsys_mf_free(plain), recsys_mf_free(spiked);
}

TEST(stop_keeps_that_iteration_and_cancel_keeps_nothing)
{
    recsys_urm *urm = sample_urm(40, 30, 0.2, false, 3);
    for (int32_t solver = 0; solver < N_FACTOR_SOLVERS; solver++) {
        const char *text = factor_solvers[solver];
        fit_trace stop = {RECSYS_STOP, 3}, cancel = {RECSYS_CANCEL, 2};
        recsys_mf *stopped = fit_factors(urm, traced(with("tolerance=0 %s", text), &stop));
        recsys_mf *limited = fit_factors(urm, with("tolerance=0 max_iterations=3 %s", text)), *none = NULL;
        assert_same_factors(stopped, limited);
        assert_int_equal(recsys_mf_n_iterations(stopped), 3);
        assert_false(recsys_mf_converged(stopped) || recsys_mf_converged(limited));
        assert_fails(recsys_mf_fit(urm, traced(with("%s", text), &cancel), &none), RECSYS_ERROR_CANCELLED, "step 2");
        assert_null(none);
        recsys_mf_free(stopped), recsys_mf_free(limited);
    }
    recsys_urm_free(urm);
}

TEST(als_stops_at_the_first_fall_under_the_tolerance)
{
    recsys_urm *urm = sample_urm(80, 60, 0.2, false, 4);
    fit_trace trace = {0};
    recsys_mf *model = fit_factors(urm, traced(with("tolerance=2e-4"), &trace));
    assert_true(recsys_mf_converged(model) && trace.n_steps > 2);
    for (int32_t step = 1; step < trace.n_steps; step++)
        assert_int_equal(1 - trace.objectives[step] / trace.objectives[step - 1] < 2e-4, step == trace.n_steps - 1);
    recsys_mf_free(model);
    recsys_urm_free(urm);
}

static recsys_mf *fit_from(const recsys_mf *start, const recsys_urm *urm, recsys_options *options)
{
    assert_ok(recsys_options_set_mf_warm_start(options, start));
    recsys_mf *model = fit_factors(urm, options);
    assert_ok(recsys_options_set_mf_warm_start(options, NULL));
    return model;
}

TEST(a_warm_start_continues_als_bit_for_bit)
{
    const char *const kinds[] = {"feedback=implicit factors=20", "feedback=explicit l2=0.3",
                                 "feedback=implicit row_solver=cholesky", "feedback=explicit biases=false"};
    recsys_urm *urm = sample_urm(120, 70, 0.15, true, 5);
    for (int32_t kind = 0; kind < RS_COUNT(kinds); kind++) {
        recsys_mf *whole = fit_factors(urm, with("tolerance=0 max_iterations=5 %s", kinds[kind]));
        recsys_mf *first = fit_factors(urm, with("tolerance=0 max_iterations=2 %s", kinds[kind]));
        recsys_mf *rest = fit_from(first, urm, with("tolerance=0 max_iterations=3 %s", kinds[kind]));
        assert_same_factors(whole, rest);
        assert_int_equal(recsys_mf_n_iterations(rest), 3);
        recsys_mf_free(whole), recsys_mf_free(first), recsys_mf_free(rest);
    }
    recsys_urm_free(urm);
}

TEST(a_warm_start_with_few_or_dead_factors_still_reaches_the_minimum)
{
    const char *const starts[] = {"factors=2 l2=2", "factors=12 l2=1e4 tolerance=0", "factors=30 l2=2"};
    recsys_urm *urm = sample_urm(80, 60, 0.2, false, 6);
    recsys_mf *cold = fit_factors(urm, with("factors=12 l2=2 l2_exponent=0"));
    for (int32_t run = 0; run < RS_COUNT(starts) * N_FACTOR_SOLVERS; run++) {
        recsys_mf *start = fit_factors(urm, with("l2_exponent=0 %s", starts[run / N_FACTOR_SOLVERS]));
        recsys_mf *warm =
            fit_from(start, urm, with("factors=12 l2=2 l2_exponent=0 %s", factor_solvers[run % N_FACTOR_SOLVERS]));
        assert_near(recsys_mf_objective(warm), recsys_mf_objective(cold), 0.01 * recsys_mf_objective(cold));
        recsys_mf_free(start), recsys_mf_free(warm);
    }
    recsys_mf_free(cold);
    recsys_urm_free(urm);
}

TEST(a_warm_start_is_matched_by_id_or_else_needs_the_same_shape)
{
    enum { N_USERS = 50, N_ITEMS = 40 };
    recsys_urm *urm = sample_urm(N_USERS, N_ITEMS, 0.2, false, 7), *reversed = NULL;
    const char *user_ids[N_USERS * N_ITEMS], *item_ids[N_USERS * N_ITEMS];
    int64_t n = 0;
    for (int32_t user = N_USERS - 1; user >= 0; user--) {
        for (int64_t k = urm->ratings.offsets[user + 1] - 1; k >= urm->ratings.offsets[user]; k--, n++) {
            user_ids[n] = recsys_urm_user_id(urm, user);
            item_ids[n] = recsys_urm_item_id(urm, urm->ratings.columns[k]);
        }
    }
    assert_ok(recsys_urm_from_ids(n, user_ids, item_ids, NULL, NULL, NULL, &reversed));
    const char *settings = "factors=8 alpha=2 l2=1 l2_exponent=0";
    recsys_mf *start = fit_factors(urm, with("%s", settings)), *none = NULL;
    recsys_mf *warm = fit_from(start, reversed, with("max_iterations=1 %s", settings));
    assert_true(recsys_mf_objective(warm) <= recsys_mf_objective(start));

    recsys_urm *unnamed = urm_taking(random_csr(N_USERS + 1, N_ITEMS, 0.2, VALUES_ONES, 7));
    recsys_options *options = with("%s", settings);
    assert_ok(recsys_options_set_mf_warm_start(options, start));
    assert_fails(recsys_mf_fit(unnamed, options, &none), RECSYS_ERROR_ARGUMENT, "users");
    recsys_mf_free(start), recsys_mf_free(warm);
    recsys_urm_free(urm), recsys_urm_free(reversed), recsys_urm_free(unnamed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(options_that_cannot_be_honoured_are_refused),
        cmocka_unit_test(data_with_nothing_to_learn_is_refused),
        cmocka_unit_test(the_options_used_give_the_same_model_and_another_seed_does_not),
        cmocka_unit_test(rows_without_ratings_are_zero_and_a_stored_zero_is_a_rating),
        cmocka_unit_test(the_defaults_find_the_clusters_of_a_toy_matrix),
        cmocka_unit_test(the_defaults_follow_the_scale_of_the_values_but_not_one_huge_count),
        cmocka_unit_test(stop_keeps_that_iteration_and_cancel_keeps_nothing),
        cmocka_unit_test(als_stops_at_the_first_fall_under_the_tolerance),
        cmocka_unit_test(a_warm_start_continues_als_bit_for_bit),
        cmocka_unit_test(a_warm_start_with_few_or_dead_factors_still_reaches_the_minimum),
        cmocka_unit_test(a_warm_start_is_matched_by_id_or_else_needs_the_same_shape),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
