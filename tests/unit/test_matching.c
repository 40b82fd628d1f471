/* What may be joined with what, and what evaluation makes of a pair that is on both sides. */
#include <recsys/recsys.h>

#include "core/memory.h"
#include "core/numbers.h"
#include "core/random.h"
#include "core/text.h"
#include "support/entries.h"
#include "support/metric.h"

#include <math.h>

static const char train_text[] = "user,item\n1,10\n1,11\n2,10\n2,12\n3,11\n3,12\n";

TEST(ids_that_are_shuffled_positions_are_not_matched_by_position)
{
    recsys_urm *nameless = NULL, *joined = NULL;
    assert_ok(
        recsys_urm_from_triplets(2, 3, 3, (int32_t[]){0, 1, 1}, (int32_t[]){2, 0, 1}, NULL, NULL, NULL, &nameless));
    recsys_urm *shuffled = urm_from_text("user,item\n0,2\n1,0\n1,1", "");
    recsys_urm *in_order = urm_from_text("user,item\n0,0\n0,1\n1,2", "");
    recsys_urm *named = urm_from_text("user,item\n0,4\n0,1\n1,2", "");
    recsys_urm *from_one = urm_from_text("user,item\n1,3\n1,1\n2,2", "");
    recsys_slim *model = NULL;
    recsys_predictor *predictor = NULL;
    recsys_evaluation *evaluation = NULL;
    assert_ok(recsys_slim_fit(nameless, NULL, &model));
    assert_fails(recsys_predictor_from_slim(model, shuffled, NULL, &predictor), RECSYS_ERROR_ARGUMENT, "either way");
    assert_fails(recsys_predictor_from_slim(model, from_one, NULL, &predictor), RECSYS_ERROR_ARGUMENT, "either way");
    assert_ok(recsys_predictor_from_slim(model, nameless, NULL, &predictor));
    assert_fails(recsys_evaluate(predictor, shuffled, NULL, NULL, &evaluation), RECSYS_ERROR_ARGUMENT, "either way");
    assert_fails(recsys_urm_append(nameless, shuffled, NULL, &joined), RECSYS_ERROR_ARGUMENT,
                 "index 0 has the id \"2\"");
    assert_fails(recsys_urm_append(shuffled, nameless, NULL, &joined), RECSYS_ERROR_ARGUMENT, "either way");
    assert_ok(recsys_urm_append(nameless, in_order, NULL, &joined));
    assert_entries(joined, "0:0=1 0:1=1 0:2=1 1:0=1 1:1=1 1:2=1");
    assert_ok(recsys_urm_append(named, nameless, NULL, &joined));
    assert_entries(joined, "0:4=1 0:1=1 0:2=1 1:4=1 1:1=1 1:2=1");
    recsys_predictor_free(predictor);
    recsys_slim_free(model);
    recsys_urm *all[] = {nameless, shuffled, in_order, named, from_one};
    for (int k = 0; k < 5; k++)
        recsys_urm_free(all[k]);
}

TEST(no_id_in_common_is_an_error_that_shows_both)
{
    recsys_urm *train = urm_from_text(train_text, ""), *joined = NULL;
    recsys_urm *float_users = urm_from_text("user,item\n1.0,12\n2.0,11\n3.0,10", "");
    recsys_urm *float_items = urm_from_text("user,item\n1,12.0\n2,11.0", "");
    recsys_urm *strangers = urm_from_text("user,item\n7,17", "");
    recsys_predictor *predictor = NULL;
    recsys_evaluation *evaluation = NULL;
    assert_fails(recsys_predictor_from_popularity(train, float_items, NULL, &predictor), RECSYS_ERROR_DATA,
                 "like \"12.0\", and those known like \"10\"");
    assert_ok(recsys_predictor_from_popularity(train, train, NULL, &predictor));
    assert_fails(recsys_evaluate(predictor, float_users, NULL, NULL, &evaluation), RECSYS_ERROR_DATA,
                 "users have no id in common: those given are like \"1.0\", and those known like \"1\"");
    assert_fails(recsys_urm_append(train, float_users, NULL, &joined), RECSYS_ERROR_DATA, "\"1.0\"");
    assert_fails(recsys_urm_append(float_items, train, NULL, &joined), RECSYS_ERROR_DATA, "\"12.0\"");
    assert_ok(recsys_urm_append(train, strangers, NULL, &joined));
    assert_int_equal(recsys_urm_n_entries(joined), 7);
    recsys_predictor_free(predictor);
    recsys_urm *all[] = {train, joined, float_users, float_items, strangers};
    for (int k = 0; k < 5; k++)
        recsys_urm_free(all[k]);
}

TEST(new_users_may_be_served_by_factors)
{
    recsys_urm *train = urm_from_text(train_text, ""), *visitors = urm_from_text("user,item\nzoe,10", "");
    recsys_mf *model = NULL, *warmed = NULL;
    recsys_predictor *predictor = NULL;
    recsys_options *options = with("feedback=implicit factors=2");
    assert_ok(recsys_mf_fit(train, options, &model));
    assert_ok(recsys_predictor_from_mf(model, visitors, NULL, &predictor));
    assert_ok(recsys_options_set_mf_warm_start(options, model));
    assert_ok(recsys_mf_fit(visitors, options, &warmed));
    assert_ok(recsys_options_set_mf_warm_start(options, NULL));
    recsys_predictor_free(predictor);
    recsys_mf_free(model);
    recsys_mf_free(warmed);
    recsys_urm_free(train);
    recsys_urm_free(visitors);
}

static void check_recall(recsys_evaluation *evaluation, int64_t n_scored, double recall)
{
    assert_int_equal(recsys_evaluation_count(evaluation, RECSYS_COUNT_SEEN_ENTRIES), 1);
    assert_int_equal(recsys_evaluation_count(evaluation, RECSYS_COUNT_ENTRIES), n_scored);
    assert_near(metric_of(evaluation, "recall"), recall, 0);
    recsys_evaluation_free(evaluation);
}

/* User 1 buys item 10 again, and item 12 for the first time. */
TEST(a_repeat_counts_unless_it_is_excluded)
{
    recsys_urm *train = urm_from_text(train_text, ""), *test = urm_from_text("user,item\n1,10\n1,12", "");
    recsys_predictor *predictor = NULL;
    recsys_filter *with_seen = NULL;
    recsys_evaluation *result = NULL;
    assert_ok(recsys_predictor_from_popularity(train, train, NULL, &predictor));
    assert_ok(recsys_filter_create(3, &with_seen));
    assert_ok(recsys_filter_include_seen(with_seen, 1));
    assert_ok(recsys_evaluate(predictor, test, NULL, NULL, &result));
    check_recall(result, 2, 0.5);
    assert_ok(recsys_evaluate(predictor, test, with_seen, NULL, &result));
    check_recall(result, 2, 1);
    assert_ok(recsys_evaluate(predictor, test, NULL, with("seen_entries=exclude"), &result));
    check_recall(result, 1, 1);
    assert_fails(recsys_evaluate(predictor, train, NULL, with("seen_entries=exclude"), &result), RECSYS_ERROR_DATA,
                 "6 are in their users'");
    assert_fails(recsys_evaluate(predictor, train, NULL, NULL, &result), RECSYS_ERROR_DATA, "no list can hold any");
    assert_fails(recsys_evaluate_lists(train, test, 2, (int32_t[]){2, 2, 0, 1, 0, 1}, NULL, &result),
                 RECSYS_ERROR_ARGUMENT, "user \"1\" holds item \"12\" twice");
    recsys_filter_free(with_seen);
    recsys_predictor_free(predictor);
    recsys_urm_free(train);
    recsys_urm_free(test);
}

TEST(a_model_that_only_ranks_has_no_rmse)
{
    static const char *const rankers[] = {"model=slim", "model=ease", "model=popular", "model=mf feedback=implicit"};
    recsys_urm *train = urm_from_text(train_text, "");
    for (int32_t k = 0; k < RS_COUNT(rankers); k++) {
        recsys_model *model = NULL;
        recsys_predictor *predictor = NULL;
        recsys_evaluation *result = NULL;
        assert_ok(recsys_fit(train, with("%s", rankers[k]), &model));
        assert_ok(recsys_predictor_from_model(model, train, NULL, &predictor));
        assert_fails(recsys_evaluate_ratings(predictor, train, NULL, &result), RECSYS_ERROR_ARGUMENT, "only ranks");
        recsys_predictor_free(predictor);
        recsys_model_free(model);
    }
    recsys_urm_free(train);
}

enum { N_USERS = 60, N_ITEMS = 25, N_LISTED = 5 };

/* One of two fixed logs, whose ids are the numbers from 0, with its rows in the order of `seed`. */
static recsys_urm *shuffled_log(bool is_test, int64_t seed)
{
    int32_t cells[N_USERS * N_ITEMS];
    for (int32_t k = 0; k < RS_COUNT(cells); k++)
        cells[k] = k;
    rs_random order = rs_random_stream(seed, is_test);
    rs_shuffle(&order, cells, RS_COUNT(cells));
    rs_text text = {0};
    assert_ok(rs_text_append(&text, "user,item,rating\n"));
    for (int32_t k = 0; k < RS_COUNT(cells); k++) {
        rs_random random = rs_random_stream(-1, cells[k]);
        const double draw = rs_random_unit(&random);
        if (is_test ? draw > 0.8 : draw < 0.3)
            assert_ok(rs_text_append(&text, "%d,%d,%.4f\n", cells[k] / N_ITEMS, cells[k] % N_ITEMS,
                                     1 + 4 * rs_random_unit(&random)));
    }
    recsys_urm *urm = urm_from_text(text.bytes, "");
    rs_free(text.bytes);
    return urm;
}

/* Every user's list by ids, and then the NDCG, after a fit on one order of the rows and with histories in another. */
static char *serve_shuffled(const char *options, int64_t fit_seed, int64_t serve_seed)
{
    recsys_urm *train = shuffled_log(false, fit_seed), *histories = shuffled_log(false, serve_seed);
    recsys_urm *test = shuffled_log(true, serve_seed);
    recsys_model *model = NULL;
    recsys_predictor *predictor = NULL;
    recsys_evaluation *result = NULL;
    assert_ok(recsys_fit(train, with("%s", options), &model));
    assert_ok(recsys_predictor_from_model(model, histories, NULL, &predictor));
    rs_text text = {0};
    for (int32_t number = 0; number < N_USERS; number++) {
        char id[RS_NUMBER_SIZE];
        rs_format(id, sizeof id, "%d", number);
        int32_t user = recsys_predictor_user_index(predictor, id), items[N_LISTED], count = 0;
        assert_ok(recsys_recommend(predictor, 1, &user, N_LISTED, NULL, items, NULL, &count));
        assert_true(count > 0);
        for (int32_t rank = 0; rank < count; rank++)
            assert_ok(rs_text_append(&text, "%s ", recsys_predictor_item_id(predictor, items[rank])));
    }
    assert_ok(recsys_evaluate(predictor, test, NULL, with("cutoff=%d", N_LISTED), &result));
    assert_ok(rs_text_append(&text, "%.9f", metric_of(result, "ndcg")));
    recsys_evaluation_free(result);
    recsys_predictor_free(predictor);
    recsys_model_free(model);
    recsys_urm_free(train);
    recsys_urm_free(histories);
    recsys_urm_free(test);
    return text.bytes;
}

/* The fit's own order is changed only for the exact solvers: the others' random numbers and ties follow the indices. */
TEST(renumbering_either_side_changes_no_list)
{
    static const char *const models[] = {"model=ease l2=10",   "model=slim l1=0.1 l2=10 tolerance=1e-6",
                                         "model=slim",         "model=knn",
                                         "model=mf factors=4", "model=popular"};
    for (int32_t k = 0; k < RS_COUNT(models); k++) {
        char *expected = serve_shuffled(models[k], 0, 0);
        for (int64_t seed = 1; seed < 4; seed++) {
            char *lists = serve_shuffled(models[k], k < 2 ? seed / 2 : 0, seed % 2 ? seed : 0);
            assert_string_equal(lists, expected);
            rs_free(lists);
        }
        rs_free(expected);
    }
}

TEST(a_sample_of_users_gets_their_own_values)
{
    recsys_urm *train = shuffled_log(false, 0), *test = shuffled_log(true, 1);
    recsys_predictor *predictor = NULL;
    assert_ok(recsys_predictor_from_popularity(train, train, NULL, &predictor));
    static const char *const options[] = {"max_users=1000", "max_users=20", "max_users=20 seed=1"};
    double values[3][N_USERS];
    for (int32_t k = 0; k < 3; k++) {
        recsys_evaluation *result = NULL;
        assert_ok(recsys_evaluate(predictor, test, NULL, with("%s", options[k]), &result));
        assert_ok(recsys_evaluation_per_user(result, "ndcg", values[k]));
        assert_int_equal(recsys_evaluation_count(result, RECSYS_COUNT_USERS), k ? 20 : recsys_urm_n_users(test));
        recsys_evaluation_free(result);
    }
    int32_t n_shared = 0;
    for (int32_t user = 0; user < recsys_urm_n_users(test); user++) {
        assert_true(isnan(values[1][user]) || values[1][user] == values[0][user]);
        n_shared += !isnan(values[1][user]) && !isnan(values[2][user]);
    }
    assert_in_range(n_shared, 1, 14);
    recsys_predictor_free(predictor);
    recsys_urm_free(train);
    recsys_urm_free(test);
}

TEST(a_shape_past_the_limit_is_refused)
{
    recsys_urm *urm = NULL;
    const int32_t users[] = {1, 0}, items[] = {0, 0};
    assert_fails(recsys_urm_from_triplets(INT32_MAX, 1, 2, users, items, NULL, NULL, NULL, &urm), RECSYS_ERROR_LIMIT,
                 "2147483646");
    assert_fails(recsys_urm_from_triplets(2, INT32_MAX, 2, users, items, NULL, NULL, NULL, &urm), RECSYS_ERROR_LIMIT,
                 "2147483646");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ids_that_are_shuffled_positions_are_not_matched_by_position),
        cmocka_unit_test(no_id_in_common_is_an_error_that_shows_both),
        cmocka_unit_test(new_users_may_be_served_by_factors),
        cmocka_unit_test(a_repeat_counts_unless_it_is_excluded),
        cmocka_unit_test(a_model_that_only_ranks_has_no_rmse),
        cmocka_unit_test(renumbering_either_side_changes_no_list),
        cmocka_unit_test(a_sample_of_users_gets_their_own_values),
        cmocka_unit_test(a_shape_past_the_limit_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
