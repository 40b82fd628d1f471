/* Fits that start from other fits: warm starts, paths and updates. */
#include "core/random.h"
#include "core/text.h"
#include "slim/slim.h"
#include "support/check.h"
#include "support/item_models.h"

#include <math.h>

enum { N_USERS = 120, N_ITEMS = 60, N_EVENTS = 900 };

static const char *const fits[] = {"tolerance=1e-5", "tolerance=1e-5 loss=observed", "tolerance=1e-5 solver=sgd",
                                   "tolerance=1e-5 neighbours=15"};

/* The same random ratings of "item0", "item1", ..., numbered as they first appear from event `first` on. */
static recsys_urm *named_ratings(int32_t first)
{
    static char names[N_EVENTS][2][16];
    const char *users[N_EVENTS], *items[N_EVENTS];
    float values[N_EVENTS];
    for (int32_t k = 0; k < N_EVENTS; k++) {
        rs_random random = rs_random_stream(1, (first + k) % N_EVENTS);
        const int64_t user = rs_random_below(&random, N_USERS), item = rs_random_below(&random, N_ITEMS);
        rs_format(names[k][0], sizeof names[k][0], "user%d", (int)user);
        rs_format(names[k][1], sizeof names[k][1], "item%d", (int)item);
        users[k] = names[k][0];
        items[k] = names[k][1];
        values[k] = (float)(1 + user * item % 5);
    }
    recsys_urm *urm = NULL;
    assert_ok(recsys_urm_from_ids(N_EVENTS, users, items, values, NULL, NULL, &urm));
    return urm;
}

static recsys_urm *with_event(const recsys_urm *urm, const char *user, const char *item)
{
    recsys_urm *event = NULL, *joined = NULL;
    assert_ok(recsys_urm_from_ids(1, &user, &item, (const float[]){4.5F}, NULL, NULL, &event));
    assert_ok(recsys_urm_append(urm, event, NULL, &joined));
    recsys_urm_free(event);
    return joined;
}

TEST(a_warm_start_is_matched_by_id)
{
    recsys_urm *urm = named_ratings(0);
    recsys_urm *rotated = named_ratings(500);
    recsys_urm *larger = with_event(rotated, "hermit", "rarity");
    for (int32_t k = 0; k < 3; k++) {
        recsys_slim *cold = fit_item_model(urm, with("l1=1 l2=30 %s", fits[k]));
        recsys_slim *start = fit_item_model(larger, with("l1=1 l2=30 %s", fits[k]));
        recsys_options *options = with("l1=1 l2=30 max_iterations=1 %s", fits[k]);
        assert_ok(recsys_options_set_slim_warm_start(options, start));
        recsys_slim_free(start);
        recsys_slim *warm = fit_item_model(urm, options);
        assert_weights_near(warm, cold, 2e-4);
        assert_string_equal(recsys_slim_item_id(warm, 3), recsys_urm_item_id(urm, 3));
        recsys_slim_free(cold);
        recsys_slim_free(warm);
    }
    recsys_urm_free(urm);
    recsys_urm_free(rotated);
    recsys_urm_free(larger);
}

TEST(a_warm_start_that_cannot_be_used_is_refused)
{
    recsys_urm *urm = named_ratings(0);
    recsys_urm *unnamed = urm_taking(csr_from_dense(B_SIZE, B_SIZE, matrix_b));
    recsys_slim *start = fit_item_model(urm, NULL), *model = NULL;
    recsys_options *options = with("l1=1");
    assert_ok(recsys_options_set_slim_warm_start(options, start));
    assert_fails(recsys_slim_fit(unnamed, options, &model), RECSYS_ERROR_ARGUMENT, "warm_start");
    assert_ok(recsys_options_set(options, "solver", "cholesky"));
    assert_fails(recsys_slim_fit(urm, options, &model), RECSYS_ERROR_OPTION, "warm_start");
    recsys_slim_free(start);
    recsys_urm_free(urm);
    recsys_urm_free(unnamed);
}

TEST(each_point_of_a_path_is_its_own_cold_fit)
{
    static const double l1[] = {20, 5, 0, 8}, l2[] = {50, 40, 30, 10};
    recsys_urm *urm = named_ratings(0);
    for (int32_t k = 0; k < RS_COUNT(fits); k++) {
        recsys_slim *models[RS_COUNT(l1)];
        assert_ok(recsys_slim_fit_path(urm, RS_COUNT(l1), l1, l2, with("%s", fits[k]), models));
        for (int32_t point = 0; point < RS_COUNT(l1); point++) {
            recsys_slim *cold = fit_item_model(urm, with("%s l1=%g l2=%g", fits[k], l1[point], l2[point]));
            assert_weights_near(models[point], cold, 5e-4);
            assert_near(recsys_slim_objective(models[point]) / recsys_slim_objective(cold), 1, 1e-5);
            assert_string_equal(recsys_slim_options_used(models[point]), recsys_slim_options_used(cold));
            recsys_slim_free(cold);
            recsys_slim_free(models[point]);
        }
    }
    recsys_urm_free(urm);
}

TEST(a_bad_path_is_refused)
{
    static const double good[] = {1, 2}, bad[] = {1, NAN};
    recsys_urm *urm = named_ratings(0);
    recsys_slim *models[2] = {NULL};
    assert_fails(recsys_slim_fit_path(urm, 0, good, good, NULL, models), RECSYS_ERROR_ARGUMENT, "n_points");
    assert_fails(recsys_slim_fit_path(urm, 2, good, bad, NULL, models), RECSYS_ERROR_ARGUMENT, "l2[1]");
    assert_fails(recsys_slim_fit_path(urm, 2, good, good, with("l1=1"), models), RECSYS_ERROR_OPTION, "l1");
    assert_fails(recsys_slim_fit_path(urm, 2, good, good, with("solver=knn"), models), RECSYS_ERROR_OPTION, "knn");
    assert_true(!models[0] && !models[1]);
    recsys_urm_free(urm);
}

/* The item's column is that of a new fit. So are those of the user's other items if it is new, and no others change. */
static void check_update(const recsys_urm *before, const char *options, const char *user_id, const char *item_id)
{
    recsys_urm *after = with_event(before, user_id, item_id);
    recsys_slim *old = fit_item_model(before, with("l1=1 l2=30 %s", options));
    recsys_slim *refit = fit_item_model(after, with("l1=1 l2=30 %s", options));
    recsys_slim *updated = NULL;
    assert_ok(recsys_slim_update(old, before, after, NULL, &updated));

    const int32_t user = recsys_urm_user_index(after, user_id), changed = recsys_urm_item_index(after, item_id);
    for (int32_t target = 0; target < recsys_urm_n_items(after); target++) {
        const bool is_refit =
            target == changed || (changed == N_ITEMS && rs_csr_find(&after->ratings, user, target) >= 0);
        for (int32_t item = 0; item < recsys_urm_n_items(after); item++) {
            const double kept = item < N_ITEMS && !is_refit ? weight_of(old, item, target) : 0;
            assert_near(weight_of(updated, item, target), is_refit ? weight_of(refit, item, target) : kept,
                        is_refit ? 2e-4 : 0);
        }
    }
    assert_string_equal(recsys_slim_item_id(updated, changed), item_id);
    assert_memory_equal(updated->base.popularity, refit->base.popularity, N_ITEMS * sizeof(float));
    recsys_slim_free(old);
    recsys_slim_free(refit);
    recsys_slim_free(updated);
    recsys_urm_free(after);
}

TEST(an_update_refits_the_affected_columns_and_keeps_the_rest)
{
    recsys_urm *urm = named_ratings(0);
    for (int32_t k = 0; k < RS_COUNT(fits); k++) {
        check_update(urm, fits[k], "user7", "item3");
        check_update(urm, fits[k], "newcomer", "item4");
        check_update(urm, fits[k], "user9", "novelty");
    }
    check_update(urm, "top_k=5", "user9", "novelty");
    recsys_urm_free(urm);
}

TEST(an_update_of_nothing_or_of_a_closed_form_is_a_new_fit)
{
    static const char *const solvers[] = {"solver=cd", "solver=sgd", "solver=knn shrinkage=9 user_exponent=0.3",
                                          "solver=cholesky l2=30"};
    recsys_urm *before = named_ratings(0);
    recsys_urm *grown = with_event(before, "user1", "novelty");
    for (int32_t k = 0; k < RS_COUNT(solvers); k++) {
        const recsys_urm *after = k < 2 ? before : grown;
        recsys_slim *old = fit_item_model(before, with("%s", solvers[k]));
        recsys_slim *refit = fit_item_model(after, with("%s", solvers[k])), *updated = NULL;
        assert_ok(recsys_slim_update(old, before, after, with("threads=3"), &updated));
        assert_csr_equal(&updated->weights, &refit->weights);
        recsys_slim_free(old);
        recsys_slim_free(refit);
        recsys_slim_free(updated);
    }
    recsys_urm_free(before);
    recsys_urm_free(grown);
}

TEST(a_bad_update_is_refused)
{
    recsys_urm *urm = named_ratings(0);
    recsys_urm *rotated = named_ratings(500);
    recsys_slim *model = fit_item_model(urm, NULL), *given = NULL, *updated = NULL;
    assert_ok(recsys_slim_from_weights(N_ITEMS, (const int64_t[N_ITEMS + 1]){0}, NULL, NULL, urm, &given));
    assert_fails(recsys_slim_update(model, rotated, rotated, NULL, &updated), RECSYS_ERROR_ARGUMENT, "ids");
    assert_fails(recsys_slim_update(model, urm, rotated, NULL, &updated), RECSYS_ERROR_ARGUMENT, "after");
    assert_fails(recsys_slim_update(model, urm, urm, with("l1=2"), &updated), RECSYS_ERROR_OPTION, "l1");
    assert_fails(recsys_slim_update(given, urm, urm, NULL, &updated), RECSYS_ERROR_ARGUMENT, "from weights");
    recsys_slim_free(model);
    recsys_slim_free(given);
    recsys_urm_free(urm);
    recsys_urm_free(rotated);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_warm_start_is_matched_by_id),
        cmocka_unit_test(a_warm_start_that_cannot_be_used_is_refused),
        cmocka_unit_test(each_point_of_a_path_is_its_own_cold_fit),
        cmocka_unit_test(a_bad_path_is_refused),
        cmocka_unit_test(an_update_refits_the_affected_columns_and_keeps_the_rest),
        cmocka_unit_test(an_update_of_nothing_or_of_a_closed_form_is_a_new_fit),
        cmocka_unit_test(a_bad_update_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
