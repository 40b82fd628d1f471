/* With no options, no one value rules a list, and things that do not match are not joined. */
#include "core/random.h"
#include "predict/nearest.h"
#include "support/entries.h"
#include "support/top_ten.h"

#include <recsys/recsys.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const models[] = {"model=slim", "model=ease", "model=knn", "model=mf factors=8"};
enum { N_MODELS = sizeof models / sizeof *models };

typedef struct {
    int32_t count, items[10];
    float scores[10];
} list;

static list list_for(recsys_predictor *predictor, int32_t user)
{
    list best;
    assert_ok(recsys_recommend(predictor, 1, &user, 10, NULL, best.items, best.scores, &best.count));
    return best;
}

static recsys_urm *fixture(const char *path)
{
    recsys_urm *urm = NULL;
    assert_ok(recsys_urm_read(path, NULL, &urm));
    return urm;
}

enum { N_USERS = 300, N_ITEMS = 120, N_TASTES = 6, PER_USER = 14, N_ROWS = N_USERS * PER_USER };
typedef enum { ONES, STARS, COUNTS, FRACTIONS, N_SCALES } scale;

/* Users of a few tastes. A seed other than 0 shuffles the same rows, and so renumbers the ids. */
static recsys_urm *made_up(scale kind, uint64_t seed)
{
    static char names[N_USERS][12];
    static const char *users[N_ROWS], *items[N_ROWS];
    static float values[N_ROWS];
    static int32_t places[N_ROWS];
    rs_random random = rs_random_stream(1, kind), order = rs_random_stream(seed, 0);
    for (int32_t k = 0; k < N_USERS; k++)
        (void)snprintf(names[k], sizeof names[k], "%d", k);
    for (int32_t row = 0; row < N_ROWS; row++) {
        const int64_t other = seed == 0 ? row : rs_random_below(&order, row + 1);
        places[row] = places[other];
        places[other] = row;
    }
    for (int32_t row = 0, item = 0; row < N_ROWS; row++) {
        const int32_t user = row / PER_USER;
        const double size = rs_random_unit(&random);
        item =
            (row % PER_USER ? item : user % N_TASTES * N_ITEMS / N_TASTES) + 1 + (int32_t)rs_random_below(&random, 4);
        users[places[row]] = names[user];
        items[places[row]] = names[item % N_ITEMS];
        values[places[row]] = (float)(double[]){1, ceil(5 * sqrt(size)), floor(1 / size), size}[kind];
    }
    recsys_urm *urm = NULL;
    assert_ok(recsys_urm_from_ids(N_ROWS, users, items, values, NULL, NULL, &urm));
    return urm;
}

TEST(a_thousandth_of_the_values_times_1000_changes_under_5_percent_of_lists)
{
    for (int32_t k = 0; k < N_MODELS * N_SCALES; k++) {
        const recsys_options *fit = with("%s", models[k / N_SCALES]);
        recsys_urm *ratings = made_up((scale)(k % N_SCALES), 0), *wild = with_wild_values(ratings, k);
        recsys_predictor *predictor = fit_and_serve(ratings, fit, NULL);
        assert_near(share_changed(predictor, fit_and_serve(wild, fit, NULL)), 0, 0.05);
        recsys_predictor_free(predictor);
        recsys_urm_free(ratings);
        recsys_urm_free(wild);
    }
}

TEST(renumbering_the_histories_or_the_training_set_changes_no_list)
{
    recsys_urm *ratings = made_up(FRACTIONS, 0);
    for (int32_t m = 0; m < N_MODELS; m++) {
        recsys_urm *renumbered = made_up(FRACTIONS, 1 + m);
        assert_string_not_equal(recsys_urm_item_id(ratings, 0), recsys_urm_item_id(renumbered, 0));
        const recsys_options *fit = with("%s %s", models[m], m == 0 ? "tolerance=1e-6" : "");
        recsys_predictor *predictor = fit_and_serve(ratings, fit, NULL), *other = NULL;
        assert_ok(recsys_predictor_from_model(recsys_predictor_model(predictor), renumbered, NULL, &other));
        assert_near(share_changed(predictor, other), 0, 0);
        if (!strstr(models[m], "mf")) /* whose random start goes by index */
            assert_near(share_changed(predictor, fit_and_serve(renumbered, fit, NULL)), 0, 0);
        recsys_predictor_free(predictor);
        recsys_urm_free(renumbered);
    }
    recsys_urm_free(ratings);
}

TEST(a_bulk_order_counts_as_any_other)
{
    recsys_urm *orders = fixture(TEST_FIXTURES "/bulk-order.csv"), *ones = NULL;
    assert_ok(recsys_urm_binarize(orders, 0, &ones));
    for (int32_t m = 0; m < N_MODELS; m++) {
        recsys_predictor *predictor = fit_and_serve(orders, with("%s", models[m]), NULL);
        assert_near(share_changed(predictor, fit_and_serve(ones, with("%s", models[m]), NULL)), 0, 0);
        list bulk, single;
        const int32_t cart[] = {3, 20, 3};
        assert_ok(recsys_recommend_for_history(predictor, 3, cart, (float[]){1, 5000, 7}, 10, NULL, bulk.items,
                                               bulk.scores, &bulk.count));
        assert_ok(recsys_recommend_for_history(predictor, 2, cart, NULL, 10, NULL, single.items, single.scores,
                                               &single.count));
        assert_memory_equal(&bulk, &single, sizeof bulk);
        recsys_predictor_free(predictor);
    }
    recsys_urm_free(orders);
    recsys_urm_free(ones);
}

TEST(events_add_to_stored_quantities_before_they_are_treated)
{
    recsys_urm *orders = urm_from_text("user,item,quantity\nann,tea,12\nbob,tea,1\nbob,jam,1", "");
    recsys_predictor *predictor = fit_and_serve(orders, with("model=knn values=log"), NULL);
    list returned, kept = list_for(predictor, 0);
    assert_ok(recsys_recommend_with_events(predictor, 0, 1, &(int32_t){0}, &(float){-1}, 10, NULL, returned.items,
                                           returned.scores, &returned.count));
    assert_near(returned.scores[0] / kept.scores[0], log(12) / log(13), 1e-6);
    recsys_predictor_free(predictor);
    recsys_urm_free(orders);
}

TEST(an_event_without_a_value_is_a_like_to_a_model_of_stars)
{
    recsys_urm *stars = made_up(STARS, 0);
    recsys_predictor *predictor = fit_and_serve(stars, with("model=mf factors=4 feedback=explicit"), NULL);
    list bare, liked;
    assert_ok(recsys_recommend_for_history(predictor, 1, &(int32_t){3}, NULL, 10, NULL, bare.items, bare.scores,
                                           &bare.count));
    assert_ok(recsys_recommend_for_history(predictor, 1, &(int32_t){3}, &(float){5}, 10, NULL, liked.items,
                                           liked.scores, &liked.count));
    assert_memory_equal(&bare, &liked, sizeof bare);
    recsys_predictor_free(predictor);
    recsys_urm_free(stars);
}

TEST(the_recipe_for_bought_together_counts_shared_users)
{
    recsys_urm *orders = urm_from_text("user,item,quantity\na,tea,9\na,jam,1\nb,tea,1\nb,jam,4\nb,oil,1\nc,oil,1", "");
    recsys_predictor *predictor = fit_and_serve(
        orders, with("model=knn values=binary similarity=tversky tversky_alpha=0 tversky_beta=0 shrinkage=1"), NULL);
    list together;
    assert_ok(recsys_similar_items(predictor, 0, 10, NULL, together.items, together.scores, &together.count));
    assert_int_equal(together.count, 2);
    assert_near(together.scores[0], 2.0 / 3, 1e-6);
    assert_near(together.scores[1], 1.0 / 2, 1e-6);
    recsys_predictor_free(predictor);
    recsys_urm_free(orders);
}

static void check_no_evidence(const char *path, const char *user_id)
{
    recsys_urm *ratings = fixture(path);
    const int32_t user = recsys_urm_user_index(ratings, user_id);
    for (int32_t k = 0; k < 4 * N_MODELS; k++) {
        const bool backfills = k % 2;
        recsys_predictor *predictor = fit_and_serve(
            ratings, with("%s values=%s", models[k / 4], k / 2 % 2 ? "raw" : "auto"), with("backfill=%d", backfills));
        const list best = list_for(predictor, user);
        assert_int_equal(best.count, backfills ? 10 : 0);
        assert_true(!backfills || recsys_is_backfill(best.scores[0]));
        assert_true(list_for(predictor, recsys_urm_user_index(ratings, "u1")).scores[0] > 0);
        recsys_predictor_free(predictor);
    }
    recsys_urm_free(ratings);
}

TEST(dislikes_and_zeros_alone_are_no_evidence)
{
    check_no_evidence(TEST_FIXTURES "/minus-one-unrated.csv", "u0");
    check_no_evidence(TEST_FIXTURES "/only-zeros-user.csv", "z");
}

TEST(what_only_a_dislike_leads_to_is_not_listed)
{
    recsys_urm *ratings = urm_from_text("a,tea\na,jam\nb,gin\nb,rum", "");
    recsys_predictor *predictor = fit_and_serve(ratings, with("model=knn"), NULL);
    list best;
    assert_ok(recsys_recommend_for_history(predictor, 2, (int32_t[]){0, 2}, (float[]){1, -1}, 10, NULL, best.items,
                                           best.scores, &best.count));
    assert_int_equal(best.count, 1);
    assert_string_equal(recsys_predictor_item_id(predictor, best.items[0]), "jam");
    recsys_predictor_free(predictor);
    recsys_urm_free(ratings);
}

TEST(histories_that_cannot_be_matched_are_refused_and_skipped_entries_counted)
{
    recsys_urm *named = urm_from_text("user,item\na,1\na,2\nb,2\nb,0", ""), *unnamed = NULL;
    recsys_urm *floats = urm_from_text("user,item\na,1.0\nb,2.0", "");
    recsys_urm *newer = urm_from_text("user,item\nc,1\nc,7\nd,7\nd,8", "");
    assert_ok(recsys_urm_from_triplets(2, 3, 4, (int32_t[]){0, 0, 1, 1}, (int32_t[]){1, 2, 2, 0}, NULL, NULL, NULL,
                                       &unnamed));
    for (int32_t m = 0; m < N_MODELS; m++) {
        recsys_predictor *by_id = fit_and_serve(named, with("%s", models[m]), NULL), *other = NULL;
        recsys_predictor *by_position = fit_and_serve(unnamed, with("%s", models[m]), NULL);
        const recsys_model *model = recsys_predictor_model(by_id);
        assert_fails(recsys_predictor_from_model(model, floats, NULL, &other), RECSYS_ERROR_DATA, "\"1.0\"");
        assert_fails(recsys_predictor_from_model(model, unnamed, NULL, &other), RECSYS_ERROR_ARGUMENT, "either way");
        assert_fails(recsys_predictor_from_model(recsys_predictor_model(by_position), named, NULL, &other),
                     RECSYS_ERROR_ARGUMENT, "either way");
        assert_ok(recsys_predictor_from_model(model, newer, NULL, &other));
        assert_int_equal(recsys_predictor_n_skipped(other), 3);
        assert_int_equal(recsys_predictor_n_skipped(by_id), 0);
        recsys_predictor_free(other);
        recsys_predictor_free(by_id);
        recsys_predictor_free(by_position);
    }
    recsys_urm_free(named);
    recsys_urm_free(unnamed);
    recsys_urm_free(floats);
    recsys_urm_free(newer);
}

static recsys_status try_filter(recsys_predictor *predictor, const recsys_filter *filter)
{
    list best;
    return recsys_recommend(predictor, 1, &(int32_t){0}, 10, filter, best.items, NULL, &best.count);
}

TEST(yesterday_s_filter_is_refused_by_a_model_in_another_order)
{
    recsys_urm *before = made_up(ONES, 0), *after = made_up(ONES, 1);
    recsys_predictor *yesterday = fit_and_serve(before, with("model=knn"), NULL);
    recsys_predictor *rival = fit_and_serve(before, with("model=popular"), NULL);
    recsys_predictor *today = fit_and_serve(after, with("model=knn"), NULL);
    recsys_filter *by_count = NULL, *by_ids = NULL, *request = NULL;
    assert_ok(recsys_filter_create(recsys_predictor_n_items(yesterday), &by_count));
    assert_ok(recsys_filter_create(recsys_predictor_n_items(today), &request));
    assert_ok(recsys_filter_for_items(yesterday, &by_ids));
    assert_fails(try_filter(today, by_ids), RECSYS_ERROR_ARGUMENT, "another order");
    assert_ok(try_filter(rival, by_ids));

    assert_ok(try_filter(today, by_count)); /* it names no item yet */
    assert_ok(recsys_filter_deny(by_count, 1, &(int32_t){4}));
    assert_ok(recsys_filter_intersect(request, by_count));
    assert_ok(try_filter(yesterday, request));
    assert_ok(recsys_filter_reset(request));
    assert_ok(try_filter(today, request));
    assert_ok(recsys_filter_intersect(request, by_count));
    assert_fails(try_filter(today, request), RECSYS_ERROR_ARGUMENT, "another order");
    assert_fails(try_filter(today, by_count), RECSYS_ERROR_ARGUMENT, "another order");
    assert_ok(try_filter(rival, by_count));
    assert_ok(recsys_filter_reset(by_count));
    assert_ok(recsys_filter_deny(by_count, 1, &(int32_t){4}));
    assert_ok(try_filter(today, by_count));
    assert_fails(recsys_filter_unite(by_ids, by_count), RECSYS_ERROR_ARGUMENT, "another order");

    recsys_filter_free(by_count);
    recsys_filter_free(by_ids);
    recsys_filter_free(request);
    recsys_predictor_free(yesterday);
    recsys_predictor_free(rival);
    recsys_predictor_free(today);
    recsys_urm_free(before);
    recsys_urm_free(after);
}

/* Under a symmetric measure, a model that keeps every neighbour shows which are the nearest. */
TEST(the_similar_items_of_knn_are_the_nearest)
{
    recsys_urm *ratings = made_up(FRACTIONS, 0);
    recsys_predictor *pruned = fit_and_serve(ratings, with("model=knn top_k=3"), NULL);
    recsys_predictor *whole = fit_and_serve(ratings, with("model=knn top_k=%d", N_ITEMS), NULL);
    for (int32_t item = 0; item < recsys_urm_n_items(ratings); item++) {
        list similar, expected;
        assert_ok(recsys_similar_items(pruned, item, 10, NULL, similar.items, similar.scores, &similar.count));
        assert_ok(recsys_recommend_for_history(whole, 1, &item, NULL, 3, NULL, expected.items, NULL, &expected.count));
        assert_int_equal(similar.count, 3);
        assert_memory_equal(similar.items, expected.items, 3 * sizeof *similar.items);
    }
    recsys_predictor_free(pruned);
    recsys_predictor_free(whole);
    recsys_urm_free(ratings);
}

TEST(a_column_is_the_same_while_another_thread_lays_them_out)
{
    const rs_csr weights = {3, 3, (int64_t[]){0, 2, 2, 3}, (int32_t[]){1, 2, 1}, (float[]){0.5F, 9, 0.75F}};
    for (int is_busy = 0; is_busy < 2; is_busy++) {
        rs_nearest nearest = {{3, 3, (int64_t[4]){0}, (int32_t[3]){0}, (float[3]){0}},
                              is_busy ? RS_BEING_FILLED : RS_UNFILLED};
        rs_selection selection = {rs_top_k_start((rs_rank_key[3]){0}, 3)};
        rs_nearest_select(&nearest, &weights, 1, &selection);
        rs_top_k_sort(&selection.top);
        assert_int_equal(selection.top.count, 2);
        assert_int_equal(rs_top_k_index(&selection.top, 0), 2);
        assert_near(rs_top_k_score(&selection.top, 1), 0.5, 0);
    }
}

/* User 0 has only items with low ids. */
TEST(after_three_events_most_of_a_stored_user_s_list_follows_them)
{
    recsys_urm *ratings = made_up(ONES, 0);
    for (int32_t k = 0; k < 2 * N_MODELS; k++) {
        recsys_predictor *predictor = fit_and_serve(ratings, with("%s recency=%g", models[k / 2], k % 2 * 0.7), NULL);
        int32_t events[3], n_following = 0;
        assert_ok(recsys_predictor_item_indices(predictor, 3, (const char *[]){"70", "73", "76"}, events));
        list best;
        assert_ok(recsys_recommend_with_events(predictor, 0, 3, events, NULL, 10, NULL, best.items, NULL, &best.count));
        for (int32_t rank = 0; rank < best.count; rank++)
            n_following += strtol(recsys_predictor_item_id(predictor, best.items[rank]), NULL, 10) > 55;
        assert_true(k % 2 ? n_following > 5 : n_following < 5);
        recsys_predictor_free(predictor);
    }
    recsys_urm_free(ratings);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_thousandth_of_the_values_times_1000_changes_under_5_percent_of_lists),
        cmocka_unit_test(renumbering_the_histories_or_the_training_set_changes_no_list),
        cmocka_unit_test(a_bulk_order_counts_as_any_other),
        cmocka_unit_test(events_add_to_stored_quantities_before_they_are_treated),
        cmocka_unit_test(an_event_without_a_value_is_a_like_to_a_model_of_stars),
        cmocka_unit_test(the_recipe_for_bought_together_counts_shared_users),
        cmocka_unit_test(dislikes_and_zeros_alone_are_no_evidence),
        cmocka_unit_test(what_only_a_dislike_leads_to_is_not_listed),
        cmocka_unit_test(histories_that_cannot_be_matched_are_refused_and_skipped_entries_counted),
        cmocka_unit_test(yesterday_s_filter_is_refused_by_a_model_in_another_order),
        cmocka_unit_test(the_similar_items_of_knn_are_the_nearest),
        cmocka_unit_test(a_column_is_the_same_while_another_thread_lays_them_out),
        cmocka_unit_test(after_three_events_most_of_a_stored_user_s_list_follows_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
