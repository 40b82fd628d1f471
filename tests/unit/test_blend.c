#include <recsys/recsys.h>

#include "core/numbers.h"
#include "model/blend.h"
#include "support/check.h"
#include "support/reseal.h"
#include "support/saved.h"

#include <stdlib.h>
#include <string.h>

/* Enough items that a part's first list leaves most of them out. */
enum { N_USERS = 60, N_ITEMS = 700 };

#define SLIM "model=slim neighbours=0 tolerance=0.01"
#define KNN "model=knn top_k=20 textbook=false"
#define MF "model=mf factors=8 max_iterations=3"

static recsys_urm *ratings;

static int set_up(void **state)
{
    ratings = sample_urm(N_USERS, N_ITEMS, 0.04, true, 1);
    return enter_scratch_folder(state);
}

static int tear_down(void **state)
{
    recsys_urm_free(ratings);
    return leave_scratch_folder(state);
}

static recsys_model *fitted(const recsys_urm *urm, const char *options)
{
    recsys_model *model = NULL;
    assert_ok(recsys_fit(urm, with("%s threads=1", options), &model));
    return model;
}

static recsys_predictor *serve(const recsys_model *model, const char *options)
{
    recsys_predictor *predictor = NULL;
    assert_ok(recsys_predictor_from_model(model, ratings, with("%s", options), &predictor));
    return predictor;
}

static void predict_all(recsys_predictor *predictor, int32_t user, float scores[N_ITEMS])
{
    int32_t users[N_ITEMS], items[N_ITEMS];
    for (int32_t item = 0; item < N_ITEMS; item++) {
        users[item] = user;
        items[item] = item;
    }
    assert_ok(recsys_predict(predictor, N_ITEMS, users, items, scores));
}

static double mean_of_best_20(recsys_predictor *predictor)
{
    double total = 0, count = 0;
    for (int32_t user = 0; user < N_USERS; user++) {
        int32_t items[20], n = 0;
        float scores[20];
        assert_ok(recsys_recommend(predictor, 1, &user, 20, NULL, items, scores, &n));
        for (int32_t rank = 0; rank < n; rank++)
            total += fabsf(scores[rank]);
        count += n;
    }
    return total / count;
}

TEST(scores_follow_the_stated_rule_and_item_item_members_are_one_matrix)
{
    recsys_model *blend =
        fitted(ratings, "model=blend members='" MF ";" SLIM ";model=popular;" KNN "' weights=2,3,.5,1");
    assert_int_equal(recsys_blend_n_members(blend), 4);
    assert_int_equal(((rs_blend *)blend)->n_parts, 3);
    assert_string_equal(recsys_model_kind(blend), "blend");
    double expected[N_ITEMS] = {0};
    float scores[N_ITEMS];
    for (int32_t k = 0; k < 4; k++) {
        recsys_predictor *member = serve(recsys_blend_member(blend, k), "");
        const double scale = mean_of_best_20(member);
        assert_near(recsys_blend_scale(blend, k) / scale, 1, 1e-6);
        predict_all(member, 7, scores);
        for (int32_t item = 0; item < N_ITEMS; item++)
            expected[item] += recsys_blend_weight(blend, k) / 2 * recsys_blend_scale(blend, 0) / scale * scores[item];
        recsys_predictor_free(member);
    }
    recsys_predictor *predictor = serve(blend, "");
    predict_all(predictor, 7, scores);
    for (int32_t item = 0; item < N_ITEMS; item++)
        assert_near(scores[item], expected[item], 1e-5);
    assert_null(recsys_blend_member(blend, 4));
    assert_true(isnan(recsys_blend_weight(recsys_blend_member(blend, 0), 0)));
    recsys_predictor_free(predictor);
    recsys_model_free(blend);
}

/* The list has the scores that recsys_predict gives its items, and no eligible item outside it has a higher one. */
static void assert_best(recsys_predictor *predictor, int32_t user, bool is_filtered, int32_t n, int32_t count,
                        const int32_t *items, const float *scores)
{
    float all[N_ITEMS];
    int32_t seen[N_ITEMS], n_seen = 0;
    predict_all(predictor, user, all);
    assert_ok(recsys_urm_copy_history(ratings, user, N_ITEMS, seen, NULL, &n_seen));
    for (int32_t k = 0; k < n_seen; k++)
        all[seen[k]] = NAN;
    for (int32_t item = 0; is_filtered && item < N_ITEMS; item += 3)
        all[item] = NAN;
    for (int32_t rank = 0; rank < count; rank++) {
        assert_near(scores[rank], all[items[rank]], 1e-5 * (1 + fabsf(scores[rank])));
        all[items[rank]] = NAN;
    }
    const float last = count == n ? fmaxf(scores[n - 1], 0) : 0; /* an item without evidence scores 0 */
    for (int32_t item = 0; item < N_ITEMS; item++)
        assert_false(all[item] > last + 1e-5F * (1 + last));
}

static void assert_exact_lists(recsys_predictor *predictor, const recsys_filter *filter, int32_t n)
{
    static int32_t users[N_USERS], counts[N_USERS], items[N_USERS * N_ITEMS];
    static float scores[N_USERS * N_ITEMS];
    for (int32_t user = 0; user < N_USERS; user++)
        users[user] = user;
    assert_ok(recsys_recommend(predictor, N_USERS, users, n, filter, items, scores, counts));
    for (int64_t user = 0; user < N_USERS; user += 3)
        assert_best(predictor, (int32_t)user, filter, n, counts[user], items + user * n, scores + user * n);
}

TEST(lists_are_exact_under_filters_fold_in_recency_a_trend_and_boosts)
{
    static const char *const blends[] = {
        "members='" SLIM ";" MF "' weights=1,2",
        "members='" MF ";model=ease top_k=300' weights=1,1",
        "members='" MF ";" MF " seed=1;" KNN "' weights=1,1,.1",
        "members='" KNN ";model=popular' weights=1,.3",
        "members='model=popular;" MF "'",
        "members='" SLIM ";" KNN "'",
    };
    static const char *const servings[] = {"", "fold_in=true", "recency=3 trend=3"};
    recsys_filter *filter = NULL;
    int32_t boosted[N_ITEMS / 2];
    float boosts[N_ITEMS / 2];
    assert_ok(recsys_filter_create(N_ITEMS, &filter));
    for (int32_t item = 0; item < N_ITEMS; item += 3)
        assert_ok(recsys_filter_deny(filter, 1, &item));
    for (int32_t k = 0; k < RS_COUNT(boosts); k++) {
        boosted[k] = 2 * k;
        boosts[k] = 0.25F * (float)(1 + k % 11);
    }
    for (int32_t k = 0; k < RS_COUNT(blends); k++) {
        char options[256];
        rs_format(options, sizeof options, "model=blend %s", blends[k]);
        recsys_model *blend = fitted(ratings, options);
        for (int32_t way = 0; way < RS_COUNT(servings); way++) {
            recsys_predictor *predictor = serve(blend, servings[way]);
            recsys_query *query = NULL;
            assert_ok(recsys_query_create(predictor, &query));
            assert_ok(recsys_query_set_boosts(query, RS_COUNT(boosts), boosted, boosts));
            assert_exact_lists(predictor, NULL, 20);
            assert_exact_lists(predictor, filter, way == 0 ? N_ITEMS : 1);
            assert_exact_lists(recsys_query_predictor(query), filter, 20);
            recsys_query_free(query);
            recsys_predictor_free(predictor);
        }
        recsys_model_free(blend);
    }
    recsys_filter_free(filter);
}

/* One group has most of the items, so that the list lies deep in every part's. */
TEST(a_capped_list_is_what_going_down_the_whole_ranking_gives)
{
    recsys_model *blend = fitted(ratings, "model=blend members='" SLIM ";" MF "'");
    recsys_predictor *predictor = serve(blend, "");
    recsys_query *query = NULL;
    int32_t groups[N_ITEMS], whole[N_ITEMS], capped[6], n_whole = 0, n_capped = 0;
    for (int32_t item = 0; item < N_ITEMS; item++)
        groups[item] = item % 50 == 0 ? -1 : 0;
    assert_ok(recsys_query_create(predictor, &query));
    assert_ok(recsys_query_set_cap(query, N_ITEMS, groups, 1));
    for (int32_t user = 0; user < N_USERS; user += 5) {
        assert_ok(recsys_recommend(predictor, 1, &user, N_ITEMS, NULL, whole, NULL, &n_whole));
        assert_ok(recsys_recommend(recsys_query_predictor(query), 1, &user, 6, NULL, capped, NULL, &n_capped));
        int32_t n = 0, n_grouped = 0;
        for (int32_t rank = 0; rank < n_whole && n < 6; rank++)
            if (groups[whole[rank]] < 0 || n_grouped++ == 0)
                assert_int_equal(capped[n++], whole[rank]);
        assert_int_equal(n_capped, n);
    }
    recsys_query_free(query);
    recsys_predictor_free(predictor);
    recsys_model_free(blend);
}

TEST(a_new_users_score_is_explained_in_full)
{
    recsys_model *blend = fitted(ratings, "model=blend members='" SLIM ";" MF ";" KNN "'");
    recsys_predictor *predictor = serve(blend, "");
    const int32_t history[] = {3, 40, 8, 120};
    int32_t item = 0, count = 0, reasons[4];
    float score = 0, contributions[4], remainder = 0;
    assert_ok(recsys_recommend_for_history(predictor, 4, history, NULL, 1, NULL, &item, &score, &count));
    assert_ok(recsys_explain(predictor, -1, 4, history, NULL, item, 4, reasons, contributions, &count, &remainder));
    assert_int_equal(count, 4);
    assert_near(contributions[0] + contributions[1] + contributions[2] + contributions[3], score, 1e-5);
    assert_near(remainder, 0, 1e-5);

    assert_ok(recsys_recommend_for_history(predictor, 0, NULL, NULL, 1, NULL, &item, &score, &count));
    assert_int_equal(count, 0);
    assert_ok(recsys_similar_items(predictor, 3, 4, NULL, reasons, contributions, &count));
    assert_int_equal(count, 4);
    assert_ok(recsys_similar_users(predictor, 3, 4, NULL, reasons, contributions, &count));
    assert_int_equal(count, 4);
    recsys_predictor_free(predictor);
    recsys_model_free(blend);
}

TEST(its_options_its_members_and_its_file_each_give_it_again)
{
    recsys_model *blend =
        fitted(ratings, "model=blend members='" SLIM ";" MF ";" KNN "' weights=1,2,3 recency=5 trend=2");
    recsys_model *again = fitted(ratings, recsys_model_options_used(blend)), *joined = NULL, *loaded = NULL;
    const recsys_model *members[3];
    for (int32_t k = 0; k < 3; k++)
        members[k] = recsys_blend_member(again, k);
    assert_ok(recsys_blend(3, members, (double[]){1, 2, 3}, ratings, with("recency=5 trend=2 threads=3"), &joined));
    assert_same_bytes(model_bytes(blend), model_bytes(again));
    assert_same_bytes(model_bytes(blend), model_bytes(joined));

    assert_ok(recsys_model_save(blend, "blend"));
    assert_ok(recsys_model_load("blend", with("mmap=true"), &loaded));
    assert_same_bytes(model_bytes(blend), model_bytes(loaded));
    assert_same_bytes(model_bytes(members[1]), model_bytes(recsys_blend_member(loaded, 1)));
    recsys_predictor *predictors[] = {serve(blend, ""), serve(loaded, ""), serve(members[1], ""),
                                      serve(recsys_blend_member(loaded, 1), "")};
    recsys_model_free(loaded);
    for (int32_t k = 0; k < 4; k += 2) { /* the last one outlives the blend that it was loaded with */
        float expected[N_ITEMS], actual[N_ITEMS];
        predict_all(predictors[k], 5, expected);
        predict_all(predictors[k + 1], 5, actual);
        assert_memory_equal(actual, expected, sizeof expected);
        recsys_predictor_free(predictors[k]);
        recsys_predictor_free(predictors[k + 1]);
    }
    recsys_model_free(joined);
    recsys_model_free(again);
    recsys_model_free(blend);
}

TEST(an_update_is_that_of_each_member)
{
    recsys_urm *more = sample_urm(N_USERS + 5, N_ITEMS + 9, 0.005, true, 2), *after = NULL;
    recsys_model *blend = fitted(ratings, "model=blend members='" KNN ";" MF "' weights=1,2 recency=4"),
                 *updated = NULL;
    assert_ok(recsys_urm_append(ratings, more, NULL, &after));
    assert_ok(recsys_model_update(blend, ratings, after, NULL, &updated));
    assert_int_equal(recsys_model_n_items(updated), N_ITEMS + 9);
    recsys_model *members[2] = {0}, *expected = NULL;
    for (int32_t k = 0; k < 2; k++)
        assert_ok(recsys_model_update(recsys_blend_member(blend, k), ratings, after, NULL, &members[k]));
    assert_ok(
        recsys_blend(2, (const recsys_model *const *)members, (double[]){1, 2}, after, with("recency=4"), &expected));
    assert_same_bytes(model_bytes(updated), model_bytes(expected));
    recsys_model_free(expected);
    assert_fails(recsys_model_update(updated, ratings, after, NULL, &expected), RECSYS_ERROR_ARGUMENT, "items");
    recsys_model_free(members[0]);
    recsys_model_free(members[1]);
    recsys_model_free(updated);
    recsys_model_free(blend);
    recsys_urm_free(after);
    recsys_urm_free(more);
}

/* Popularity and next_item take no catalogue on their own. */
TEST(a_catalogue_reaches_every_member_and_so_do_its_new_items)
{
    static const char known[] = "item,brand\nitem0,a\nitem4,a\nitem8,a\nitem1,b\nitem5,b\nunrated,a\n";
    static const char newer[] = "item,brand\nnewest,a\n";
    recsys_catalogue *catalogues[2] = {0};
    bytes_to_file(known, sizeof known - 1, "known.csv");
    bytes_to_file(newer, sizeof newer - 1, "newer.csv");
    assert_ok(recsys_catalogue_read("known.csv", NULL, &catalogues[0]));
    assert_ok(recsys_catalogue_read("newer.csv", NULL, &catalogues[1]));
    recsys_model *blend = NULL, *grown = NULL, *updated = NULL, *loaded = NULL, *chosen = NULL;
    recsys_options *options = with("model=blend members='" KNN ";model=popular;model=next_item' threads=1");
    assert_ok(recsys_options_set_catalogue(options, catalogues[0]));
    assert_ok(recsys_fit(ratings, options, &blend));
    assert_ok(recsys_model_add_items(blend, catalogues[1], NULL, &grown));
    assert_ok(recsys_model_update(grown, ratings, ratings, NULL, &updated));
    const saved_bytes bytes = model_bytes(updated);
    assert_ok(recsys_model_load_buffer(bytes.data, bytes.size, NULL, &loaded));
    assert_same_bytes(bytes, model_bytes(loaded));
    for (int32_t k = 0; k < 3; k++)
        assert_string_equal(recsys_model_item_id(recsys_blend_member(loaded, k), N_ITEMS + 1), "newest");

    recsys_predictor *predictor = serve(grown, "");
    int32_t similar[3], count = 0;
    assert_ok(recsys_similar_items(predictor, N_ITEMS + 1, 3, NULL, similar, NULL, &count));
    assert_true(count > 0);

    options = with("threads=1");
    assert_ok(recsys_options_set_catalogue(options, catalogues[0]));
    assert_ok(recsys_fit(ratings, options, &chosen));
    assert_string_equal(recsys_model_item_id(chosen, N_ITEMS), "unrated");
    assert_null(strstr(recsys_model_report(chosen), "failed"));
    recsys_predictor_free(predictor);
    for (recsys_model **each = (recsys_model *[]){blend, grown, updated, loaded, chosen, NULL}; *each; each++)
        recsys_model_free(*each);
    recsys_catalogue_free(catalogues[0]);
    recsys_catalogue_free(catalogues[1]);
}

TEST(members_that_do_not_agree_are_refused)
{
    recsys_urm *other_items = sample_urm(N_USERS, 9, 0.3, true, 1), *other_users = sample_urm(9, N_ITEMS, 0.1, true, 1);
    recsys_model *first = fitted(ratings, MF), *blend = NULL;
    const struct {
        recsys_model *model;
        const char *words;
    } cases[] = {
        {fitted(other_items, KNN), "other items"},
        {fitted(other_users, MF), "other users"},
        {fitted(ratings, KNN " values=log"), "treats values"},
        {fitted(ratings, MF " feedback=explicit"), "predicts ratings"},
        {fitted(ratings, "model=blend members=model=popular"), "itself a blend"},
        {NULL, "members[1] is NULL"},
    };
    for (int32_t k = 0; k < RS_COUNT(cases); k++) {
        assert_fails(recsys_blend(2, (const recsys_model *[]){first, cases[k].model}, NULL, ratings, NULL, &blend),
                     RECSYS_ERROR_ARGUMENT, cases[k].words);
        recsys_model_free(cases[k].model);
    }
    const recsys_model *members[] = {first};
    assert_fails(recsys_blend(1, members, (double[]){0}, ratings, NULL, &blend), RECSYS_ERROR_ARGUMENT, "weights[0]");
    assert_fails(recsys_blend(0, members, NULL, ratings, NULL, &blend), RECSYS_ERROR_ARGUMENT, "n_members");

    static const char *const refused[][2] = {
        {"", "members="},
        {"members='model=knn;'", "member 1 must name"},
        {"members=model=auto", "member 0 must name"},
        {"members='model=knn l1=1'", "l1"},
        {"members='model=knn;model=popular' weights=1", "expected 2 numbers"},
        {"members=model=knn weights=1,2", "expected 1 numbers"},
        {"members=model=knn weights=-1", "weights=-1"},
        {"members='model=knn;model=knn;model=knn;model=knn;model=knn;model=knn;model=knn'", "at most 6"},
    };
    for (int32_t k = 0; k < RS_COUNT(refused); k++)
        assert_fails(recsys_fit(ratings, with("model=blend %s", refused[k][0]), &blend), RECSYS_ERROR_OPTION,
                     refused[k][1]);
    assert_null(blend);
    recsys_model_free(first);
    recsys_urm_free(other_items);
    recsys_urm_free(other_users);
}

TEST(a_file_that_lacks_part_of_a_member_is_refused)
{
    static const char *const names[] = {"member1.kind", "member0.scale", "member1.item_factors", "n_members"};
    recsys_model *blend = fitted(ratings, "model=blend members='" KNN ";" MF "'"), *loaded = NULL;
    for (int32_t k = 0; k < RS_COUNT(names); k++) {
        const saved_bytes bytes = model_bytes(blend);
        *(char *)memmem(bytes.data, (size_t)bytes.size, names[k], strlen(names[k])) = 'x';
        reseal(bytes.data, (size_t)bytes.size);
        assert_fails(recsys_model_load_buffer(bytes.data, bytes.size, NULL, &loaded), RECSYS_ERROR_FORMAT, "missing");
        free(bytes.data);
    }
    recsys_model_free(blend);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scores_follow_the_stated_rule_and_item_item_members_are_one_matrix),
        cmocka_unit_test(lists_are_exact_under_filters_fold_in_recency_a_trend_and_boosts),
        cmocka_unit_test(a_capped_list_is_what_going_down_the_whole_ranking_gives),
        cmocka_unit_test(a_new_users_score_is_explained_in_full),
        cmocka_unit_test(its_options_its_members_and_its_file_each_give_it_again),
        cmocka_unit_test(an_update_is_that_of_each_member),
        cmocka_unit_test(a_catalogue_reaches_every_member_and_so_do_its_new_items),
        cmocka_unit_test(members_that_do_not_agree_are_refused),
        cmocka_unit_test(a_file_that_lacks_part_of_a_member_is_refused),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
