/* Factor models on public data. The figures are those of docs/factors.md. */
#include "support/check.h"
#include "support/factor_models.h"
#include "support/metric.h"
#include "support/real_data.h"

#include <math.h>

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
        cmocka_unit_test(all_solvers_end_within_one_percent_on_ml_100k),
        cmocka_unit_test(ratings_on_ml_1m),
        cmocka_unit_test(the_defaults_beat_the_published_ndcg_on_ml_1m_ganmf),
        cmocka_unit_test(the_stated_settings_beat_the_published_figures_on_ml_1m_ncf),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
