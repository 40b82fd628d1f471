/* Lists on real logs: with counts, with a trend, and after a few events. */
#include <recsys/recsys.h>

#include "support/real_data.h"
#include "support/top_ten.h"

#include <math.h>
#include <string.h>

static recsys_urm *read_real(const char *name)
{
    recsys_urm *urm = NULL;
    assert_ok(recsys_urm_read(real_data_path(name), NULL, &urm));
    return urm;
}

static real_split split_of(const recsys_urm *ratings, const char *options)
{
    real_split split = {NULL};
    assert_ok(recsys_urm_split(ratings, with("%s", options), &split.train, &split.test));
    return split;
}

static double ndcg_of(const real_split *split, const recsys_options *fit)
{
    recsys_predictor *predictor = fit_and_serve(split->train, fit, NULL);
    const double ndcg = score_on(predictor, split, "ndcg@10");
    recsys_predictor_free(predictor);
    return ndcg;
}

static void check_counts(const char *name, real_split split)
{
    const double popular = ndcg_of(&split, with("model=popular"));
    for (const char *const *model = (const char *[]){"slim", "ease", "knn", NULL}; *model; model++) {
        const double plain = ndcg_of(&split, with("model=%s", *model));
        const double binary = ndcg_of(&split, with("model=%s values=binary", *model));
        const double logarithmic = ndcg_of(&split, with("model=%s values=log", *model));
        print_message("%s, %s: %.4f; binary %.4f, log %.4f, popularity %.4f\n", name, *model, plain, binary,
                      logarithmic, popular);
        assert_true(plain >= 0.97 * fmax(binary, logarithmic));
        assert_true(plain >= (strcmp(*model, "slim") == 0 ? 1.2 : 1) * popular);
    }
    free_split(&split);
}

TEST(hours_plays_and_quantities_do_not_rule_the_lists)
{
    check_counts("steam", (real_split){read_real("steam/train.csv"), read_real("steam/test.csv")});
    recsys_urm *plays = read_real("formats/lastfm.user_artist.dat"), *orders = read_real("online-retail/orders.csv.gz");
    recsys_urm *shared_plays = NULL; /* dense EASE on all 17,632 artists would take minutes */
    assert_ok(recsys_urm_keep_core(plays, 1, 3, &shared_plays));
    check_counts("Last.fm", split_of(shared_plays, "method=random"));
    check_counts("online-retail", split_of(orders, "method=random"));
    recsys_urm_free(plays);
    recsys_urm_free(shared_plays);
    recsys_urm_free(orders);
}

TEST(wild_values_among_clicks_or_stars_change_few_lists)
{
    real_split stars = load_split("ml-100k");
    recsys_urm *clicks = NULL;
    assert_ok(recsys_urm_binarize(stars.train, 0, &clicks));
    for (int32_t k = 0; k < 8; k++) {
        const char *model = (const char *[]){"slim", "ease", "knn", "mf"}[k / 2];
        const recsys_urm *ratings = k % 2 ? stars.train : clicks;
        recsys_urm *wild = with_wild_values(ratings, k);
        recsys_predictor *predictor = fit_and_serve(ratings, with("model=%s", model), NULL);
        const double changed = share_changed(predictor, fit_and_serve(wild, with("model=%s", model), NULL));
        print_message("ml-100k's %s, %s: %.2f%% of the lists change\n", k % 2 ? "stars" : "clicks", model,
                      100 * changed);
        assert_near(changed, 0, k % 2 ? 0.05 : 0);
        recsys_predictor_free(predictor);
        recsys_urm_free(wild);
    }
    recsys_urm_free(clicks);
    free_split(&stars);
}

enum { N_TRENDS = 3, N_SETTINGS = 5 * N_TRENDS, DAY = 86400 };

static recsys_options *trend_setting(int32_t k)
{
    return with("trend=%d trend_half_life=%d", (int[]){1, 3, 10}[k % N_TRENDS], DAY / 2 << k / N_TRENDS);
}

/* One week is too few to choose by, so each of the last ten is foreseen from all before it. */
static int32_t choose_trend(const recsys_urm *past)
{
    double first = 0, last = 0, sums[N_SETTINGS] = {0};
    assert_ok(recsys_urm_time_range(past, &first, &last));
    for (int32_t week = 10; week > 0; week--) {
        const double cutoff = last - week * 7.0 * DAY;
        real_split split = {NULL};
        assert_ok(recsys_urm_keep_period(past, first, cutoff, &split.train));
        assert_ok(recsys_urm_keep_period(past, cutoff, cutoff + 7 * DAY, &split.test));
        recsys_model *model = NULL;
        assert_ok(recsys_fit(split.train, with("model=slim"), &model));
        for (int32_t k = 0; k < N_SETTINGS; k++) {
            recsys_predictor *predictor = NULL;
            assert_ok(recsys_predictor_from_model(model, split.train, trend_setting(k), &predictor));
            sums[k] += score_on(predictor, &split, "ndcg@10");
            recsys_predictor_free(predictor);
        }
        recsys_model_free(model);
        free_split(&split);
    }
    int32_t best = 0;
    for (int32_t k = 0; k < N_SETTINGS; k++)
        best = sums[k] > sums[best] ? k : best;
    return best;
}

/* NDCG@10 over all users, and over those who have a history. */
static void score_both_ways(const real_split *split, const recsys_options *fit, const char *name, double *ndcg)
{
    recsys_predictor *predictor = fit_and_serve(split->train, fit, NULL);
    for (int32_t k = 0; k < 2; k++) {
        recsys_evaluation *evaluation = NULL;
        assert_ok(recsys_evaluate(predictor, split->test, NULL, with("cold_users=%s", k ? "exclude" : "include"),
                                  &evaluation));
        ndcg[k] = metric_of(evaluation, "ndcg@10");
        recsys_evaluation_free(evaluation);
    }
    print_message("tweets, %s: %.4f over all users, %.4f over those with a history\n", name, ndcg[0], ndcg[1]);
    recsys_predictor_free(predictor);
}

TEST(the_trend_that_is_best_on_the_past_of_tweets_foresees_their_future)
{
    real_split split = {read_real("tweets/train.csv"), read_real("tweets/test.csv")};
    recsys_options *chosen = trend_setting(choose_trend(split.train));
    print_message("validation chose trend=%s trend_half_life=%s\n", recsys_options_get(chosen, "trend"),
                  recsys_options_get(chosen, "trend_half_life"));
    assert_ok(recsys_options_set(chosen, "model", "slim"));
    double trending[2], popular[2], plain[2];
    score_both_ways(&split, chosen, "SLIM with that trend", trending);
    score_both_ways(&split, with("model=slim"), "SLIM", plain);
    score_both_ways(&split, with("model=popular popularity_half_life=%d", 3 * DAY), "recent popularity", popular);
    assert_true(trending[1] >= 0.1350);
    for (int32_t k = 0; k < 2; k++)
        assert_true(trending[k] > popular[k] && trending[k] > 2 * plain[k]);
    free_split(&split);
}

/* The mean number of a stored user's top 10 that are among the 100 best for three horror films alone. */
static double n_following(recsys_predictor *predictor)
{
    int32_t films[3], related[100], items[10], n_related = 0, count = 0, total = 0;
    assert_ok(recsys_predictor_item_indices(predictor, 3, (const char *[]){"1974", "1347", "1982"}, films));
    assert_ok(recsys_recommend_for_history(predictor, 3, films, NULL, 100, NULL, related, NULL, &n_related));
    for (int32_t user = 0; user < recsys_predictor_n_users(predictor); user++) {
        assert_ok(recsys_recommend_with_events(predictor, user, 3, films, NULL, 10, NULL, items, NULL, &count));
        for (int32_t k = 0; k < count * n_related; k++)
            total += items[k / n_related] == related[k % n_related];
    }
    return (double)total / recsys_predictor_n_users(predictor);
}

TEST(three_horror_films_turn_most_of_a_list)
{
    recsys_urm *ratings = read_real("ml-latest-small/ratings.csv");
    for (const char *const *model = (const char *[]){"slim", "knn", "mf", NULL}; *model; model++) {
        recsys_predictor *recent = fit_and_serve(ratings, with("model=%s recency=1", *model), NULL), *plain = NULL;
        assert_ok(recsys_predictor_from_model(recsys_predictor_model(recent), ratings, with("recency=0"), &plain));
        const double with_recency = n_following(recent), without = n_following(plain);
        print_message("%s: %.2f of 10 follow with recency=1, and %.2f without\n", *model, with_recency, without);
        assert_true(with_recency > 5 && without < 5);
        recsys_predictor_free(recent);
        recsys_predictor_free(plain);
    }
    recsys_urm_free(ratings);
}

TEST(every_film_has_its_nearest_as_similar)
{
    recsys_urm *ratings = read_real("ml-latest-small/ratings.csv");
    recsys_predictor *pruned = fit_and_serve(ratings, with("model=knn top_k=100"), NULL);
    recsys_predictor *whole = fit_and_serve(ratings, with("model=knn top_k=0"), NULL);
    for (int32_t item = 0; item < recsys_urm_n_items(ratings); item++) {
        int32_t other = 0, count = 0;
        float similarity = 0, highest = 0;
        assert_ok(recsys_similar_items(pruned, item, 1, NULL, &other, &similarity, &count));
        assert_ok(recsys_recommend_for_history(whole, 1, &item, NULL, 1, NULL, &other, &highest, &count));
        assert_near(similarity, highest, 1e-6);
    }
    recsys_predictor_free(pruned);
    recsys_predictor_free(whole);
    recsys_urm_free(ratings);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hours_plays_and_quantities_do_not_rule_the_lists),
        cmocka_unit_test(wild_values_among_clicks_or_stars_change_few_lists),
        cmocka_unit_test(the_trend_that_is_best_on_the_past_of_tweets_foresees_their_future),
        cmocka_unit_test(three_horror_films_turn_most_of_a_list),
        cmocka_unit_test(every_film_has_its_nearest_as_similar),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
