/* SLIM with loss=observed, by coordinate descent and by stochastic gradients. */
#include "slim/slim.h"
#include "support/check.h"
#include "support/item_models.h"

#include <math.h>

enum { N_USERS = 80, N_ITEMS = 40 };

typedef struct {
    double l1, l2;
    bool nonnegative;
} penalty;

/* Checks the KKT conditions in double precision, and returns the target's objective. */
static double check_target(const rs_csr *ratings, const recsys_slim *model, int32_t target, penalty rule)
{
    double pulls[N_ITEMS] = {0}, objective = 0;
    for (int32_t user = 0; user < N_USERS; user++) {
        const int64_t rated = rs_csr_find(ratings, user, target);
        if (rated < 0)
            continue;
        double error = ratings->values[rated];
        for (int64_t k = ratings->offsets[user]; k < ratings->offsets[user + 1]; k++)
            error -= ratings->values[k] * weight_of(model, ratings->columns[k], target);
        for (int64_t k = ratings->offsets[user]; k < ratings->offsets[user + 1]; k++)
            pulls[ratings->columns[k]] += ratings->values[k] * error;
        objective += error * error / 2;
    }
    for (int32_t item = 0; item < N_ITEMS; item++) {
        const double weight = weight_of(model, item, target);
        assert_true(weight == 0 || (item != target && (weight > 0 || !rule.nonnegative)));
        if (weight != 0)
            assert_near(pulls[item], rule.l2 * weight + copysign(rule.l1, weight), 0.005);
        else if (item != target)
            assert_true((rule.nonnegative ? pulls[item] : fabs(pulls[item])) < rule.l1 + 0.005);
        objective += rule.l2 / 2 * weight * weight + rule.l1 * fabs(weight);
    }
    return objective;
}

static void check_optimal(const recsys_urm *urm, const char *solver, penalty rule)
{
    recsys_slim *model = fit_item_model(
        urm, with("solver=%s loss=observed l1=%g l2=%g nonnegative=%d tolerance=1e-5 max_iterations=9999", solver,
                  rule.l1, rule.l2, rule.nonnegative));
    double objective = 0;
    for (int32_t target = 0; target < N_ITEMS; target++)
        objective += check_target(&urm->ratings, model, target, rule);
    assert_near(recsys_slim_objective(model), objective, 1e-5 * objective);
    assert_int_equal(recsys_slim_n_unconverged(model), 0);
    assert_true(model->base.predicts_ratings);
    recsys_slim_free(model);
}

TEST(both_solvers_meet_the_optimality_conditions)
{
    static const penalty rules[] = {{1, 5, true}, {0, 20, true}, {3, 0, true}, {0.5, 10, false}};
    for (value_kind kind = VALUES_STARS; kind <= VALUES_SIGNED; kind++) {
        rs_csr ratings = random_csr(N_USERS, N_ITEMS, 0.2, kind, kind);
        for (int64_t k = 0; k < rs_csr_n_entries(&ratings); k += 11)
            ratings.values[k] = 0; /* a stored zero is a rating */
        recsys_urm *urm = urm_taking(ratings);
        for (int32_t k = 0; k < RS_COUNT(rules); k++) {
            check_optimal(urm, "cd", rules[k]);
            check_optimal(urm, "sgd", rules[k]);
        }
        recsys_urm_free(urm);
    }
}

TEST(matrix_b_has_its_known_column)
{
    static const double expected[B_SIZE] = {0, 0.59408, 0.71711, 0.34543, 0, 0};
    static const char *const fits[] = {"loss=observed", "solver=sgd"};
    recsys_urm *urm = urm_taking(csr_from_dense(B_SIZE, B_SIZE, matrix_b));
    for (int32_t k = 0; k < RS_COUNT(fits); k++) {
        recsys_slim *model = fit_item_model(urm, with("%s l1=1 l2=1", fits[k]));
        for (int32_t item = 0; item < B_SIZE; item++)
            assert_near(weight_of(model, item, 0), expected[item], 2e-5);
        assert_int_equal(recsys_slim_n_unconverged(model), 0);
        recsys_slim_free(model);
    }
    recsys_urm_free(urm);
}

/* Item 6 is predicted as 4.5 and rated 5, so each weight rises by 0.02 x 0.5 x its item's rating. */
TEST(one_step_follows_the_gradient)
{
    static const double expected[] = {0.54, 0.55, 0.04, 0, 0, 0.01, 0, 0};
    recsys_urm *urm = urm_taking(csr_from_dense(1, 8, (const float[]){4, 5, 4, 0, 0, 1, 5, 0}));
    recsys_slim *start = NULL;
    assert_ok(recsys_slim_from_weights(8, (const int64_t[]){0, 1, 2, 2, 2, 2, 2, 2, 2}, (const int32_t[]){6, 6},
                                       (const float[]){0.5F, 0.5F}, NULL, &start));
    recsys_options *options = with("solver=sgd l1=0 l2=0 learning_rate=0.02 max_iterations=1");
    assert_ok(recsys_options_set_slim_warm_start(options, start));
    recsys_slim *model = fit_item_model(urm, options);
    for (int32_t item = 0; item < 8; item++)
        assert_near(weight_of(model, item, 6), expected[item], 1e-6);
    assert_int_equal(recsys_slim_n_sweeps(model), 1);
    recsys_slim_free(start);
    recsys_slim_free(model);
    recsys_urm_free(urm);
}

TEST(divergence_is_an_error)
{
    recsys_urm *urm = urm_taking(random_csr(N_USERS, N_ITEMS, 0.2, VALUES_STARS, 1));
    recsys_slim *model = NULL;
    for (int32_t exponent = -1; exponent < 30; exponent += 6)
        for (int32_t nonnegative = 0; nonnegative < 2; nonnegative++)
            assert_fails(recsys_slim_fit(
                             urm,
                             with("solver=sgd centre=false learning_rate=1e%d nonnegative=%d", exponent, nonnegative),
                             &model),
                         RECSYS_ERROR_NUMERIC, "learning_rate");
    recsys_urm_free(urm);
}

TEST(a_few_huge_values_do_not_upset_the_default_step)
{
    rs_csr ratings = random_csr(N_USERS, N_ITEMS, 0.2, VALUES_STARS, 2);
    for (int64_t k = 0; k < rs_csr_n_entries(&ratings); k++)
        ratings.values[k] = k % 50 == 0 ? 1e3F : 1;
    recsys_urm *urm = urm_taking(ratings);
    recsys_slim *descended = fit_item_model(urm, with("loss=observed l1=1 l2=10"));
    recsys_slim *stepped = fit_item_model(urm, with("solver=sgd l1=1 l2=10"));
    assert_int_equal(recsys_slim_n_unconverged(descended), 0);
    assert_near(recsys_slim_objective(stepped) / recsys_slim_objective(descended), 1, 0.01);
    recsys_slim_free(descended);
    recsys_slim_free(stepped);
    recsys_urm_free(urm);
}

TEST(equal_values_are_refused)
{
    recsys_urm *ones = urm_taking(random_csr(N_USERS, N_ITEMS, 0.2, VALUES_ONES, 1));
    recsys_urm *fours = urm_taking(csr_from_dense(2, 2, (const float[]){4, 4, 0, 4}));
    recsys_slim *model = NULL;
    assert_fails(recsys_slim_fit(ones, with("loss=observed"), &model), RECSYS_ERROR_DATA, "every rating is 1");
    assert_fails(recsys_slim_fit(fours, with("solver=sgd"), &model), RECSYS_ERROR_DATA, "every rating is 4");
    recsys_urm_free(ones);
    recsys_urm_free(fours);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_solvers_meet_the_optimality_conditions),
        cmocka_unit_test(matrix_b_has_its_known_column),
        cmocka_unit_test(one_step_follows_the_gradient),
        cmocka_unit_test(divergence_is_an_error),
        cmocka_unit_test(a_few_huge_values_do_not_upset_the_default_step),
        cmocka_unit_test(equal_values_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
