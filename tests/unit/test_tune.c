#include <recsys/recsys.h>

#include "support/matrices.h"
#include "support/metric.h"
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

typedef struct {
    double least;
    rs_point best;
    int32_t n_trials;
} valley;

/* A slanted valley on logarithmic scales, lowest at (300, 3). */
static rs_trial_verdict descend(void *context, const rs_point *point)
{
    valley *walk = context;
    const double x = log(point->values[0] / 300), y = log(point->values[1] / 3);
    const double height = 3 * (x - y) * (x - y) + (x + y) * (x + y);
    walk->n_trials++;
    if (height >= walk->least)
        return RS_NO_BETTER;
    *walk = (valley){height, *point, walk->n_trials};
    return RS_BEST_SO_FAR;
}

TEST(the_search_follows_a_valley_and_keeps_within_bounds)
{
    rs_space space = {2, {{"x", 1, 1e4, log(2)}, {"y", 0.01, 100, log(2)}}, {{10, 0.1}}};
    valley walk = {INFINITY};
    descend(&walk, &space.start);
    rs_search(&space, descend, &walk);
    assert_near(log(walk.best.values[0] / 300), 0, 0.2);
    assert_near(log(walk.best.values[1] / 3), 0, 0.2);
    assert_in_range(walk.n_trials, 10, 60);

    space.dimensions[0].high = 50;
    walk = (valley){INFINITY};
    rs_search(&space, descend, &walk);
    assert_true(walk.best.values[0] == 50);
}

static double fit_and_score(bool is_slim, const recsys_options *options, const char *metric)
{
    recsys_slim *slim = NULL;
    recsys_mf *mf = NULL;
    recsys_predictor *predictor = NULL;
    recsys_evaluation *evaluation = NULL;
    assert_ok(is_slim ? recsys_slim_fit(train, options, &slim) : recsys_mf_fit(train, options, &mf));
    assert_ok(is_slim ? recsys_predictor_from_slim(slim, train, NULL, &predictor)
                      : recsys_predictor_from_mf(mf, train, NULL, &predictor));
    assert_ok(strcmp(metric, "rmse") == 0 ? recsys_evaluate_ratings(predictor, validation, NULL, &evaluation)
                                          : recsys_evaluate(predictor, validation, NULL, NULL, &evaluation));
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
    for (int32_t trial = 0; trial < recsys_tuning_n_trials(tuning); trial++) {
        assert_true(sign * best_score(tuning) >= sign * recsys_tuning_trial_score(tuning, trial));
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
        assert_near(fit_and_score(cases[k].is_slim, best, cases[k].metric), best_score(tuning), cases[k].margin);
        recsys_options_free(best);
        recsys_tuning_free(tuning);
    }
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
        const double rmse = fit_and_score(false, with("%s tolerance=0 max_iterations=%d", fixed, n), "rmse");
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
        cmocka_unit_test(the_search_follows_a_valley_and_keeps_within_bounds),
        cmocka_unit_test(a_fresh_fit_with_the_best_options_gives_the_best_score),
        cmocka_unit_test(early_stopping_keeps_the_best_iteration),
        cmocka_unit_test(ranges_are_kept_and_fixed_options_stay),
        cmocka_unit_test(the_default_validation_set_is_a_seeded_tenth_whatever_the_threads),
        cmocka_unit_test(the_clock_and_the_callback_end_a_search),
        cmocka_unit_test(a_trial_that_diverges_does_not_end_the_search),
        cmocka_unit_test(bad_options_are_refused),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
