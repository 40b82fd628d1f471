#include <recsys/recsys.h>

#include "support/matrices.h"
#include "support/metric.h"
#include "support/saved.h"
#include "tune/search.h"
#include "urm/urm.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static recsys_urm *all, *train, *validation;

static int set_up(void **state __attribute__((unused)))
{
    assert_ok(rs_urm_new(&all));
    all->ratings = random_csr(200, 60, 0.2, VALUES_STARS, 1);
    assert_ok(recsys_urm_split(all, with("fraction=0.1"), &train, &validation));
    return 0;
}

static int tear_down(void **state __attribute__((unused)))
{
    recsys_urm_free(all);
    recsys_urm_free(train);
    recsys_urm_free(validation);
    return 0;
}

TEST(a_move_keeps_within_the_range_and_reads_well)
{
    const rs_dimension penalty = {"x", 1, 1e4}, exponent = {"y", -0.5, 1}, count = {"z", 4, 256, .is_integer = true};
    assert_near(rs_dimension_move(&penalty, NAN, 0), 100, 0);
    assert_near(rs_dimension_move(&penalty, 33.887, log(2)), 67.8, 0);
    assert_near(rs_dimension_move(&penalty, 4500, log(2)), 1e4, 0);
    assert_near(rs_dimension_move(&penalty, 0, -log(2)), 1, 0);
    assert_near(rs_dimension_move(&exponent, 0.3, -0.1 - 0.2), 0, 0);
    assert_near(rs_dimension_move(&exponent, -0.45, -0.1), -0.5, 0);
    assert_near(rs_dimension_move(&count, 128, -log(2) / 2), 91, 0);
}

static double score_of(const recsys_urm *fit_on, const recsys_urm *score_on, bool is_slim,
                       const recsys_options *options, const char *metric)
{
    recsys_slim *slim = NULL;
    recsys_mf *mf = NULL;
    recsys_predictor *predictor = NULL;
    recsys_evaluation *evaluation = NULL;
    assert_ok(is_slim ? recsys_slim_fit(fit_on, options, &slim) : recsys_mf_fit(fit_on, options, &mf));
    assert_ok(is_slim ? recsys_predictor_from_slim(slim, fit_on, NULL, &predictor)
                      : recsys_predictor_from_mf(mf, fit_on, NULL, &predictor));
    assert_ok(strcmp(metric, "rmse") == 0 ? recsys_evaluate_ratings(predictor, score_on, NULL, &evaluation)
                                          : recsys_evaluate(predictor, score_on, NULL, NULL, &evaluation));
    const double score = metric_of(evaluation, metric);
    recsys_evaluation_free(evaluation);
    recsys_predictor_free(predictor);
    recsys_slim_free(slim);
    recsys_mf_free(mf);
    return score;
}

static double best_score(const recsys_tuning *tuning)
{
    return recsys_tuning_trial_score(tuning, recsys_tuning_best_trial(tuning));
}

static void assert_best_of_distinct_trials(const recsys_tuning *tuning)
{
    const double sign = strcmp(recsys_tuning_metric(tuning), "rmse") == 0 ? -1 : 1;
    assert_true(sign * best_score(tuning) >= sign * recsys_tuning_trial_score(tuning, 0));
    for (int32_t trial = 0; trial < recsys_tuning_n_trials(tuning); trial++) {
        assert_true(recsys_tuning_trial_seconds(tuning, trial) > 0);
        for (int32_t earlier = 0; earlier < trial; earlier++)
            assert_string_not_equal(recsys_tuning_trial_options(tuning, trial),
                                    recsys_tuning_trial_options(tuning, earlier));
    }
}

TEST(a_fresh_fit_with_the_best_options_gives_the_best_score)
{
    static const struct {
        bool is_slim;
        const char *fixed, *metric;
        double margin; /* a warm start may swap two items whose scores are within the solver's tolerance */
    } cases[] = {
        {true, "tolerance=1e-6", "ndcg@20", 1e-3},
        {true, "loss=observed tolerance=1e-6", "rmse", 1e-3},
        {true, "solver=sgd max_iterations=20", "rmse", 0},
        {true, "solver=cholesky", "ndcg@20", 1e-9},
        {true, "solver=knn", "ndcg@20", 0},
        {true, "solver=knn similarity=tversky", "ndcg@20", 0},
        {false, "feedback=implicit factors=4", "ndcg@20", 0},
        {false, "feedback=explicit", "rmse", 0},
        {false, "feedback=explicit factors=2 solver=lbfgs", "rmse", 0},
        {false, "feedback=explicit factors=2 max_iterations=3", "rmse", 0},
    };
    for (int32_t k = 0; k < RS_COUNT(cases); k++) {
        recsys_tuning *tuning = NULL;
        recsys_options *best = NULL;
        assert_ok((cases[k].is_slim ? recsys_slim_tune : recsys_mf_tune)(train, validation, with("%s", cases[k].fixed),
                                                                         with("trials=6 threads=1"), &tuning));
        assert_in_range(recsys_tuning_n_trials(tuning), 3, 6);
        assert_string_equal(recsys_tuning_metric(tuning), cases[k].metric);
        assert_best_of_distinct_trials(tuning);
        assert_ok(recsys_tuning_best_options(tuning, &best));
        assert_near(score_of(train, validation, cases[k].is_slim, best, cases[k].metric), best_score(tuning),
                    cases[k].margin);
        recsys_options_free(best);
        recsys_tuning_free(tuning);
    }
}

/* The middle of each range is far from sound, and the exponents are searched without a fit. */
TEST(it_leaves_a_bad_start_for_options_that_a_fresh_fit_bears_out)
{
    static const char *const cases[][2] = {{"target_exponent=0..1", "l2=30"}, {"l1=1..2000", "l2=300"}};
    recsys_urm *data = sample_urm(1500, 80, 0.1, false, 1), *fit_on = NULL, *score_on = NULL;
    assert_ok(recsys_urm_split(data, NULL, &fit_on, &score_on));
    for (int32_t k = 0; k < RS_COUNT(cases); k++) {
        recsys_tuning *tuning = NULL;
        recsys_options *best = NULL;
        assert_ok(recsys_slim_tune(fit_on, score_on, with("%s textbook=false", cases[k][1]),
                                   with("ranges=%s trials=12 threads=1", cases[k][0]), &tuning));
        assert_true(best_score(tuning) > 1.02 * recsys_tuning_trial_score(tuning, 0));
        assert_ok(recsys_tuning_best_options(tuning, &best));
        assert_near(score_of(fit_on, score_on, true, best, "ndcg@20"), best_score(tuning), 1e-3);
        recsys_options_free(best);
        recsys_tuning_free(tuning);
    }
    recsys_urm_free(data);
    recsys_urm_free(fit_on);
    recsys_urm_free(score_on);
}

TEST(early_stopping_keeps_the_best_iteration)
{
    const char *fixed = "feedback=explicit factors=8 l2=2 l2_exponent=0 threads=1";
    recsys_tuning *tuning = NULL;
    assert_ok(recsys_mf_tune(train, validation, with("%s", fixed), with("check_every=1 patience=8"), &tuning));
    assert_int_equal(recsys_tuning_n_trials(tuning), 1);

    double least = INFINITY;
    int32_t best_iterations = 0;
    for (int32_t n = 1; n <= 9; n++) {
        const double rmse =
            score_of(train, validation, false, with("%s tolerance=0 max_iterations=%d", fixed, n), "rmse");
        best_iterations = rmse < least ? n : best_iterations;
        least = fmin(least, rmse);
    }
    assert_true(best_iterations < 9); /* the model overfits */
    assert_near(best_score(tuning), least, 0);
    recsys_options *best = NULL;
    assert_ok(recsys_tuning_best_options(tuning, &best));
    assert_int_equal(strtol(recsys_options_get(best, "max_iterations"), NULL, 10), best_iterations);
    recsys_options_free(best);
    recsys_tuning_free(tuning);
}

TEST(ranges_are_kept_and_fixed_options_stay)
{
    recsys_tuning *tuning = NULL;
    assert_ok(
        recsys_slim_tune(all, NULL, with("l1=2"), with("ranges='l2=1..10 top_k=3..30' metric=recall@5"), &tuning));
    assert_true(recsys_tuning_n_trials(tuning) > 4);
    for (int32_t trial = 0; trial < recsys_tuning_n_trials(tuning); trial++) {
        const recsys_options *tried = with("%s", recsys_tuning_trial_options(tuning, trial));
        assert_null(recsys_options_get(tried, "l1"));
        assert_near(strtod(recsys_options_get(tried, "l2"), NULL), 5.5, 4.5);
        assert_in_range(strtol(recsys_options_get(tried, "top_k"), NULL, 10), 3, 30);
    }
    recsys_options *best = NULL;
    assert_ok(recsys_tuning_best_options(tuning, &best));
    assert_string_equal(recsys_options_get(best, "l1"), "2");
    recsys_options_free(best);
    recsys_tuning_free(tuning);
}

TEST(the_default_validation_set_is_a_seeded_tenth_whatever_the_threads)
{
    recsys_tuning *given = NULL, *held_out = NULL;
    assert_ok(recsys_slim_tune(train, validation, NULL, with("trials=5 threads=1"), &given));
    assert_ok(recsys_slim_tune(all, NULL, NULL, with("trials=5 threads=3"), &held_out));
    for (int32_t trial = 0; trial < 5; trial++)
        assert_near(recsys_tuning_trial_score(given, trial), recsys_tuning_trial_score(held_out, trial), 0);
    assert_null(recsys_tuning_trial_options(given, 5));
    recsys_tuning_free(given);
    recsys_tuning_free(held_out);
}

static int32_t answer_after_two_trials(void *answer, int64_t done, int64_t total, double best)
{
    assert_int_equal(total, 30);
    assert_int_equal(isnan(best) != 0, done == 0);
    return done < 2 ? RECSYS_CONTINUE : *(int32_t *)answer;
}

TEST(the_clock_and_the_callback_end_a_search)
{
    recsys_tuning *tuning = NULL;
    assert_ok(recsys_slim_tune(all, NULL, NULL, with("seconds=0"), &tuning));
    assert_int_equal(recsys_tuning_n_trials(tuning), 1);
    recsys_tuning_free(tuning);

    int32_t answer = RECSYS_STOP;
    recsys_options *options = with("%s", "");
    assert_ok(recsys_options_set_progress(options, answer_after_two_trials, &answer));
    assert_ok(recsys_slim_tune(all, NULL, NULL, options, &tuning));
    assert_int_equal(recsys_tuning_n_trials(tuning), 2);
    recsys_tuning_free(tuning);
    answer = RECSYS_CANCEL;
    assert_fails(recsys_slim_tune(all, NULL, NULL, options, &tuning), RECSYS_ERROR_CANCELLED, "after 2 trials");
}

TEST(a_trial_that_diverges_does_not_end_the_search)
{
    recsys_tuning *tuning = NULL;
    assert_ok(recsys_slim_tune(train, validation, with("solver=sgd l1=0 l2=0 nonnegative=false max_iterations=5"),
                               with("ranges=learning_rate=1e-20..1e8"), &tuning));
    assert_true(isnan(recsys_tuning_trial_score(tuning, 1)));
    assert_true(recsys_tuning_n_trials(tuning) > 2 && isfinite(best_score(tuning)));
    recsys_tuning_free(tuning);
}

TEST(bad_options_are_refused)
{
    static const char *const refused[][2] = {
        {"ranges=l3=1..2", "l3"},
        {"ranges=solver=1..2", "solver"},
        {"ranges=l1=1..2", "fixed"},
        {"ranges=l2=5..2", "LOW..HIGH"},
        {"ranges=l2=-1..2", "from 0"},
        {"ranges=l2=1-2", "LOW..HIGH"},
        {"ranges=l2=1...5", "LOW..HIGH"},
        {"ranges=top_k=0.5..9", "whole"},
        {"ranges=l2", "ranges"},
        {"metric=f1", "unknown metric"},
        {"patience=3", "patience"},
        {"trials=0", "trials"},
        {"validation_fraction=0.3", "given"},
    };
    recsys_tuning *tuning = NULL;
    for (int32_t k = 0; k < RS_COUNT(refused); k++)
        assert_fails(recsys_slim_tune(train, validation, with("l1=1"), with("%s", refused[k][0]), &tuning),
                     RECSYS_ERROR_OPTION, refused[k][1]);
    assert_fails(recsys_mf_tune(all, NULL, NULL, NULL, &tuning), RECSYS_ERROR_OPTION, "feedback");
    assert_fails(recsys_slim_tune(NULL, NULL, NULL, NULL, &tuning), RECSYS_ERROR_ARGUMENT, "train");
    assert_null(tuning);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_move_keeps_within_the_range_and_reads_well),
        cmocka_unit_test(a_fresh_fit_with_the_best_options_gives_the_best_score),
        cmocka_unit_test(it_leaves_a_bad_start_for_options_that_a_fresh_fit_bears_out),
        cmocka_unit_test(early_stopping_keeps_the_best_iteration),
        cmocka_unit_test(ranges_are_kept_and_fixed_options_stay),
        cmocka_unit_test(the_default_validation_set_is_a_seeded_tenth_whatever_the_threads),
        cmocka_unit_test(the_clock_and_the_callback_end_a_search),
        cmocka_unit_test(a_trial_that_diverges_does_not_end_the_search),
        cmocka_unit_test(bad_options_are_refused),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
