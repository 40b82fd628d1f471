/* SLIM on public data, through the public API. The figures are those of the papers named in docs/performance.md. */
#include "support/check.h"
#include "support/item_models.h"
#include "support/real_data.h"

#include <recsys/split.h>

#include <math.h>

typedef struct {
    const char *name;
    double value;
} figure;

/* The published settings give the published figures, and no options at all give at least `untuned_ndcg`. */
static void check_row(const char *data, const char *options, figure found, figure ndcg, double untuned_ndcg)
{
    real_split split = load_split(data);
    recsys_evaluation *tuned = evaluate_item_model(&split, with("%s", options));
    recsys_evaluation *untuned = evaluate_item_model(&split, NULL);
    print_message("%s: %s %.4f, %s %.4f; with no options %.4f\n", data, found.name, metric_of(tuned, found.name),
                  ndcg.name, metric_of(tuned, ndcg.name), metric_of(untuned, ndcg.name));
    assert_near(metric_of(tuned, found.name), found.value, 0.0005);
    assert_near(metric_of(tuned, ndcg.name), ndcg.value, 0.0005);
    assert_true(metric_of(untuned, ndcg.name) >= untuned_ndcg);
    recsys_evaluation_free(tuned);
    recsys_evaluation_free(untuned);
    free_split(&split);
}

TEST(gowalla)
{
    check_row("gowalla", "l1=0.0001493 l2=149.29 top_k=100", (figure){"recall@20", 0.1699}, (figure){"ndcg@20", 0.1382},
              0.1530);
}

TEST(yelp)
{
    check_row("yelp2018", "l1=0.03167 l2=316.65 top_k=100", (figure){"recall@20", 0.0646}, (figure){"ndcg@20", 0.0541},
              0.0572);
}

/* The hit rate counts 6,040 single outcomes. Near-ties at rank 10 move it by three users, which is the whole margin,
 * between fits that all meet the default tolerance; so this row is fitted further. */
TEST(movielens)
{
    check_row("ml-1m-ncf", "l1=0.00566 l2=476 top_k=544 tolerance=0.001", (figure){"hit_rate@10", 0.7162},
              (figure){"ndcg@10", 0.4468}, 0.4468);
}

static void check_beats_popularity(const char *data, real_split split)
{
    recsys_predictor *popular = NULL;
    assert_ok(recsys_predictor_from_popularity(split.train, split.train, NULL, &popular));
    const double baseline = score_on(popular, &split, "ndcg@10");
    recsys_evaluation *evaluation = evaluate_item_model(&split, NULL);
    print_message("%s: ndcg@10 %.4f with no options, %.4f by popularity\n", data, metric_of(evaluation, "ndcg@10"),
                  baseline);
    assert_true(metric_of(evaluation, "ndcg@10") > 1.3 * baseline);
    recsys_evaluation_free(evaluation);
    recsys_predictor_free(popular);
    free_split(&split);
}

TEST(the_defaults_suit_stars_and_play_counts)
{
    check_beats_popularity("ml-100k", load_split("ml-100k"));

    recsys_urm *plays = NULL;
    real_split split = {0};
    assert_ok(recsys_urm_read(real_data_path("formats/lastfm.user_artist.dat"), NULL, &plays));
    assert_ok(recsys_urm_split(plays, NULL, &split.train, &split.test));
    check_beats_popularity("Last.fm", split);
    recsys_urm_free(plays);
}

/* Each point starts close to its optimum, so it is easily stopped too soon, and the error handed on to the next. */
TEST(the_end_of_a_path_is_as_near_its_optimum_as_a_cold_fit)
{
    enum { N_POINTS = 10 };
    double l1[N_POINTS];
    double l2[N_POINTS];
    for (int point = 0; point < N_POINTS; point++) {
        l1[point] = 0.5;
        l2[point] = 1000 * pow(0.1, point / (N_POINTS - 1.0));
    }
    real_split split = load_split("ml-1m-ncf");
    recsys_slim *path[N_POINTS];
    assert_ok(recsys_slim_fit_path(split.train, N_POINTS, l1, l2, with("top_k=10"), path));
    recsys_slim *cold = fit_item_model(split.train, with("l1=0.5 l2=100 top_k=10"));
    assert_near(recsys_slim_objective(path[N_POINTS - 1]) / recsys_slim_objective(cold), 1, 1e-5);
    for (int point = 0; point < N_POINTS; point++)
        recsys_slim_free(path[point]);
    recsys_slim_free(cold);
    free_split(&split);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(movielens),
        cmocka_unit_test(the_defaults_suit_stars_and_play_counts),
        cmocka_unit_test(the_end_of_a_path_is_as_near_its_optimum_as_a_cold_fit),
        cmocka_unit_test(gowalla),
        cmocka_unit_test(yelp),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
