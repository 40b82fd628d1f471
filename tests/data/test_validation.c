#include <recsys/recsys.h>

#include "support/real_data.h"

static recsys_evaluation *fit_and_evaluate(const real_split *split, const recsys_options *options)
{
    recsys_slim *model = NULL;
    recsys_predictor *predictor = NULL;
    assert_ok(recsys_slim_fit(split->train, options, &model));
    assert_ok(recsys_predictor_from_slim(model, split->train, NULL, &predictor));
    recsys_evaluation *evaluation = evaluate_on(predictor, split);
    recsys_predictor_free(predictor);
    recsys_slim_free(model);
    return evaluation;
}

TEST(what_tuning_gains_on_the_training_set_carries_over_to_the_test_set)
{
    real_split split = load_split("ml-100k");
    recsys_tuning *tuning = NULL;
    recsys_options *best = NULL;
    assert_ok(recsys_slim_tune(split.train, NULL, with("solver=knn"), with("validation=random"), &tuning));
    assert_ok(recsys_tuning_best_options(tuning, &best));
    recsys_evaluation *tuned = fit_and_evaluate(&split, best), *plain = fit_and_evaluate(&split, with("solver=knn"));
    double gain = 0, low = 0, high = 0;
    assert_ok(recsys_evaluation_compare(tuned, plain, "ndcg@20", 0.95, &gain, &low, &high));
    assert_true(low > 0);
    recsys_evaluation_free(tuned);
    recsys_evaluation_free(plain);
    recsys_options_free(best);
    recsys_tuning_free(tuning);
    free_split(&split);
}

/* A split by time is mostly newcomers, who must be reported and not dropped. The counts are from pandas. */
TEST(newcomers_after_a_cut_off_are_counted)
{
    recsys_urm *ratings = NULL;
    real_split split = {NULL};
    assert_ok(recsys_urm_read(real_data_path("ml-latest-small/ratings.csv"), NULL, &ratings));
    assert_ok(recsys_urm_split(ratings, with("method=time fraction=0.1"), &split.train, &split.test));
    recsys_evaluation *evaluation = fit_and_evaluate(&split, with("solver=knn"));
    assert_int_equal(recsys_evaluation_count(evaluation, RECSYS_COUNT_USERS), 82);
    assert_int_equal(recsys_evaluation_count(evaluation, RECSYS_COUNT_COLD_USERS), 60);
    assert_int_equal(recsys_evaluation_count(evaluation, RECSYS_COUNT_COLD_ITEMS), 726);
    assert_int_equal(recsys_evaluation_count(evaluation, RECSYS_COUNT_SEEN_ENTRIES), 0);
    recsys_evaluation_free(evaluation);
    free_split(&split);
    recsys_urm_free(ratings);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_tuning_gains_on_the_training_set_carries_over_to_the_test_set),
        cmocka_unit_test(newcomers_after_a_cut_off_are_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
