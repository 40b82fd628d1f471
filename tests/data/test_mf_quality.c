/* Factor models on public data. The figures are those of docs/factors.md. */
#include "mf/summary.h"
#include "support/check.h"
#include "support/factor_models.h"
#include "support/metric.h"
#include "support/real_data.h"

#include <math.h>
#include <recsys/recsys.h>
#include <stdio.h>

static recsys_predictor *fit_predictor(const real_split *split, const char *options)
{
    recsys_mf *model = fit_factors(split->train, with("%s", options));
    recsys_predictor *predictor = NULL;
    assert_ok(recsys_predictor_from_mf(model, split->train, with("threads=0"), &predictor));
    recsys_mf_free(model);
    return predictor;
}

static double score_fit(const real_split *split, const char *options, const char *metric)
{
    recsys_predictor *predictor = fit_predictor(split, options);
    const double score = score_on(predictor, split, metric);
    print_message("%s: %s %.5f\n", options, metric, score);
    recsys_predictor_free(predictor);
    return score;
}

static recsys_urm *read_real(const char *folder, const char *file)
{
    char name[256];
    assert_in_range(snprintf(name, sizeof name, "%s/%s", folder, file), 1, sizeof name - 1);
    recsys_urm *urm = NULL;
    assert_ok(recsys_urm_read(real_data_path(name), NULL, &urm));
    return urm;
}

static real_split split_at_random(const char *folder, const char *file)
{
    real_split split = {NULL};
    recsys_urm *all = read_real(folder, file);
    assert_ok(recsys_urm_split(all, with("method=random"), &split.train, &split.test));
    recsys_urm_free(all);
    return split;
}

/* Frees the split. */
static void check_above_popularity(const char *name, real_split split, double least)
{
    recsys_predictor *predictor = NULL;
    assert_ok(recsys_predictor_from_popularity(split.train, split.train, NULL, &predictor));
    const double popular = score_on(predictor, &split, "ndcg@10");
    print_message("%s: popularity %.4f, ", name, popular);
    assert_true(score_fit(&split, "model=mf", "ndcg@10") >= fmax(popular, least));
    recsys_predictor_free(predictor);
    free_split(&split);
}

TEST(the_default_ranks_above_popularity)
{
    static const char *const folders[] = {"steam", "books", "playlists", "citeulike"};
    for (int32_t k = 0; k < RS_COUNT(folders); k++)
        check_above_popularity(folders[k],
                               (real_split){read_real(folders[k], "train.csv"), read_real(folders[k], "test.csv")},
                               k == 0 ? 0.2700 : 0);
    check_above_popularity("tweets", split_at_random("tweets", "train.csv"), 0);
    check_above_popularity("sessions", split_at_random("sessions", "train.csv"), 0);
    check_above_popularity("Last.fm", split_at_random("formats", "lastfm.user_artist.dat"), 0);
    check_above_popularity("online-retail", split_at_random("online-retail", "orders.csv.gz"), 0);
    check_above_popularity("ml-latest-small", split_at_random("ml-latest-small", "ratings.csv"), 0);
}

TEST(decay_helps_where_the_test_is_the_future)
{
    real_split split = {read_real("tweets", "train.csv"), read_real("tweets", "test.csv")};
    const double plain = score_fit(&split, "model=mf", "ndcg@10");
    for (int32_t days = 3; days <= 10; days += 7) {
        real_split decayed = {NULL, split.test};
        assert_ok(recsys_urm_decay(split.train, days * 86400.0, &decayed.train));
        assert_true(score_fit(&decayed, "model=mf", "ndcg@10") > 1.2 * plain);
        recsys_urm_free(decayed.train);
    }
    free_split(&split);
}

/* Of the places in the users' top tens. */
static double share_rated_once(const real_split *split, const char *options)
{
    recsys_predictor *predictor = fit_predictor(split, options);
    const rs_csr *ratings = &split->train->ratings;
    double *counts = NULL, n_once = 0;
    assert_ok(rs_count_columns(ratings, &counts));
    for (int32_t user = 0; user < ratings->n_rows; user++) {
        int32_t items[10], count = 0;
        float scores[10];
        assert_ok(recsys_recommend(predictor, 1, &user, 10, NULL, items, scores, &count));
        for (int32_t k = 0; k < count; k++)
            n_once += counts[items[k]] == 1;
    }
    rs_free(counts);
    recsys_predictor_free(predictor);
    print_message("%s: %.3f of the lists were rated once\n", options, n_once / 10 / ratings->n_rows);
    return n_once / 10 / ratings->n_rows;
}

TEST(sparse_ratings_beat_biases_alone_and_list_few_items_rated_once)
{
    static const char *const files[][2] = {{"tweets", "train.csv"}, {"ml-latest-small", "ratings.csv"}};
    for (int32_t k = 0; k < RS_COUNT(files); k++) {
        real_split split = split_at_random(files[k][0], files[k][1]);
        const double biases = score_fit(&split, "feedback=explicit factors=1 l2=1e9 bias_l2=3", "rmse");
        const double als = score_fit(&split, "feedback=explicit", "rmse");
        assert_true(als <= biases && score_fit(&split, "solver=gibbs", "rmse") < als);
        assert_true(share_rated_once(&split, "feedback=explicit") < 0.02);
        free_split(&split);
    }
}

TEST(gibbs_sampling_on_movielens)
{
    real_split small = load_split("ml-100k"), large = load_split("ml-1m");
    const double sampled = score_fit(&small, "solver=gibbs", "rmse");
    assert_true(sampled <= 0.890 && sampled < score_fit(&small, "feedback=explicit", "rmse"));
    assert_true(score_fit(&large, "solver=gibbs", "rmse") <= 0.830);
    free_split(&small);
    free_split(&large);
}

TEST(all_solvers_end_within_one_percent_on_ml_100k)
{
    const char *const losses[] = {"", "biases=false l2_exponent=0"};
    real_split split = load_split("ml-100k");
    for (int32_t loss = 0; loss < RS_COUNT(losses); loss++) {
        double least = INFINITY, most = 0;
        for (int32_t solver = 0; solver < N_FACTOR_SOLVERS; solver++) {
            recsys_mf *model =
                fit_factors(split.train, with("feedback=explicit %s %s", losses[loss], factor_solvers[solver]));
            assert_true(recsys_mf_converged(model));
            least = fmin(least, recsys_mf_objective(model));
            most = fmax(most, recsys_mf_objective(model));
            recsys_mf_free(model);
        }
        print_message("objectives from %.1f to %.1f\n", least, most);
        assert_true(most <= 1.01 * least);
    }
    free_split(&split);
}

TEST(ratings_on_ml_1m)
{
    real_split split = load_split("ml-1m");
    assert_true(score_fit(&split, "feedback=explicit", "rmse") <= 0.8510);
    assert_true(score_fit(&split, "feedback=explicit factors=255 l2=0.5", "rmse") < 0.8496);
    free_split(&split);
}

TEST(the_defaults_beat_the_published_ndcg_on_ml_1m_ganmf)
{
    real_split split = load_split("ml-1m-ganmf");
    assert_true(score_fit(&split, "feedback=implicit", "ndcg@10") >= 0.3930);
    free_split(&split);
}

TEST(the_stated_settings_beat_the_published_figures_on_ml_1m_ncf)
{
    real_split split = load_split("ml-1m-ncf");
    recsys_predictor *predictor = fit_predictor(&split, "feedback=implicit alpha=3.5 l2=0.009");
    recsys_evaluation *evaluation = evaluate_on(predictor, &split);
    const double hit_rate = metric_of(evaluation, "hit_rate@10"), ndcg = metric_of(evaluation, "ndcg@10");
    print_message("hit_rate@10 %.4f, ndcg@10 %.4f\n", hit_rate, ndcg);
    assert_true(hit_rate >= 0.7109 && ndcg >= 0.4382);
    recsys_evaluation_free(evaluation);
    recsys_predictor_free(predictor);
    free_split(&split);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_default_ranks_above_popularity),
        cmocka_unit_test(decay_helps_where_the_test_is_the_future),
        cmocka_unit_test(sparse_ratings_beat_biases_alone_and_list_few_items_rated_once),
        cmocka_unit_test(gibbs_sampling_on_movielens),
        cmocka_unit_test(all_solvers_end_within_one_percent_on_ml_100k),
        cmocka_unit_test(ratings_on_ml_1m),
        cmocka_unit_test(the_defaults_beat_the_published_ndcg_on_ml_1m_ganmf),
        cmocka_unit_test(the_stated_settings_beat_the_published_figures_on_ml_1m_ncf),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
