#include <recsys/recsys.h>

#include "core/random.h"
#include "support/entries.h"
#include "support/metric.h"
#include "support/saved.h"
#include "urm/urm.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { N_USERS = 300, N_ITEMS = 80, LENGTH = 8, N_EVENTS = N_USERS * LENGTH };

typedef enum {
    NOISE,    /* any item, whoever asks */
    WALKS,    /* mostly one of the three after the user's last */
    FASHIONS, /* mostly one of the few that everybody has at that time */
    SESSIONS, /* walks, by users who come one after the other */
} habit;

static recsys_urm *made_up_among(int32_t n_columns, habit kind, bool has_times, int64_t seed)
{
    static int32_t users[N_EVENTS], items[N_EVENTS];
    static double times[N_EVENTS];
    rs_random random = rs_random_stream(seed, kind);
    for (int32_t k = 0; k < N_EVENTS; k++) {
        users[k] = k / LENGTH;
        times[k] = kind == SESSIONS ? k : 1000 * (k % LENGTH + rs_random_unit(&random));
        const int32_t near = kind == FASHIONS ? (int32_t)(times[k] / 150) : items[k > 0 ? k - 1 : 0];
        const bool strays = kind == NOISE || k % LENGTH == 0 || rs_random_unit(&random) < 0.1;
        items[k] =
            (int32_t)((strays ? rs_random_below(&random, N_ITEMS) : near + 1 + rs_random_below(&random, 3)) % N_ITEMS);
    }
    recsys_urm *urm = NULL;
    assert_ok(recsys_urm_from_triplets(N_USERS, n_columns, N_EVENTS, users, items, NULL, has_times ? times : NULL,
                                       with("duplicates=last"), &urm));
    return urm;
}

static recsys_urm *made_up(habit kind, bool has_times, int64_t seed)
{
    return made_up_among(N_ITEMS, kind, has_times, seed);
}

static recsys_model *fitted(const recsys_urm *urm, const recsys_options *options)
{
    recsys_model *model = NULL;
    assert_ok(recsys_fit(urm, options, &model));
    return model;
}

static void assert_reports(const recsys_model *model, const char *words)
{
    if (!strstr(recsys_model_report(model), words))
        fail_msg("no \"%s\" in:\n%s", words, recsys_model_report(model));
}

static double score_taking(recsys_model *model, const recsys_urm *train, const recsys_urm *test, const char *metric)
{
    recsys_predictor *predictor = NULL;
    recsys_evaluation *evaluation = NULL;
    assert_ok(recsys_predictor_from_model(model, train, NULL, &predictor));
    assert_ok(strcmp(metric, "rmse") == 0 ? recsys_evaluate_ratings(predictor, test, NULL, &evaluation)
                                          : recsys_evaluate(predictor, test, NULL, NULL, &evaluation));
    const double score = metric_of(evaluation, metric);
    recsys_evaluation_free(evaluation);
    recsys_predictor_free(predictor);
    recsys_model_free(model);
    return score;
}

TEST(it_finds_what_time_has_to_tell_and_its_options_fit_the_same_model)
{
    static const struct {
        habit kind;
        const char *split, *options, *held_out;
    } cases[] = {
        {WALKS, "method=last_k", "validation=last_k metric=ndcg@5", "each user's last event"},
        {FASHIONS, "method=time fraction=0.04", "metric=ndcg@5", "the latest events"},
    };
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
        recsys_urm *all = made_up(cases[k].kind, true, 1), *train = NULL, *test = NULL;
        assert_ok(recsys_urm_split(all, with("%s", cases[k].split), &train, &test));
        recsys_model *model = fitted(train, with("%s threads=1", cases[k].options));
        recsys_model *again = fitted(train, with("%s", recsys_model_options_used(model)));
        assert_reports(model, cases[k].held_out);
        assert_reports(model, recsys_model_options_used(model));
        assert_true(recsys_model_validation_score(model) > 1.2 * recsys_model_popularity_score(model));
        assert_string_equal(recsys_model_report(again), "");
        assert_true(isnan(recsys_model_validation_score(again)));

        const double score = score_taking(model, train, test, "ndcg@5");
        assert_near(score_taking(again, train, test, "ndcg@5"), score, 0);
        assert_true(score > 1.1 * score_taking(fitted(train, with("model=slim")), train, test, "ndcg@5"));
        assert_true(score > 1.1 * score_taking(fitted(train, with("model=popular")), train, test, "ndcg@5"));
        recsys_urm_free(all);
        recsys_urm_free(train);
        recsys_urm_free(test);
    }
}

TEST(threads_change_nothing_and_a_file_keeps_the_report)
{
    recsys_urm *urm = made_up(WALKS, true, 2);
    recsys_model *one = fitted(urm, with("threads=1")), *three = fitted(urm, with("threads=3")), *loaded = NULL;
    const saved_bytes bytes = model_bytes(one);
    assert_ok(recsys_model_load_buffer(bytes.data, bytes.size, NULL, &loaded));
    assert_same_bytes(bytes, model_bytes(three));
    assert_string_equal(recsys_model_report(loaded), recsys_model_report(one));
    assert_near(recsys_model_popularity_score(loaded), recsys_model_popularity_score(one), 0);
    recsys_model_free(one);
    recsys_model_free(three);
    recsys_model_free(loaded);
    recsys_urm_free(urm);
}

/* Everybody chooses alike, from a long tail: so popularity is the best that can be done. */
static recsys_urm *thin_log(int64_t seed)
{
    enum { N_RARE_ITEMS = 3000 };
    static int32_t users[N_EVENTS], items[N_EVENTS];
    rs_random random = rs_random_stream(seed, 0);
    for (int32_t k = 0; k < N_EVENTS; k++) {
        users[k] = k / LENGTH;
        items[k] = (int32_t)(N_RARE_ITEMS * pow(rs_random_unit(&random), 2));
    }
    recsys_urm *urm = NULL;
    assert_ok(recsys_urm_from_triplets(N_USERS, N_RARE_ITEMS, N_EVENTS, users, items, NULL, NULL,
                                       with("duplicates=last"), &urm));
    return urm;
}

TEST(on_thin_logs_it_keeps_up_with_popularity)
{
    double chosen = 0, popular = 0;
    for (int64_t seed = 0; seed < 8; seed += 2) {
        recsys_urm *train = thin_log(seed), *test = thin_log(seed + 1);
        chosen += score_taking(fitted(train, with("threads=1")), train, test, "ndcg@10");
        popular += score_taking(fitted(train, with("model=popular")), train, test, "ndcg@10");
        recsys_urm_free(train);
        recsys_urm_free(test);
    }
    assert_true(chosen > 0.9 * popular);
}

static int32_t times_the_default_stays_on_noise(int32_t n_columns)
{
    int32_t n_stayed = 0;
    for (int64_t seed = 0; seed < 4; seed++) {
        recsys_urm *urm = made_up_among(n_columns, NOISE, false, seed);
        recsys_model *model = fitted(urm, with("threads=1"));
        assert_reports(model, "entries at random");
        n_stayed += strstr(recsys_model_report(model), "the default stays") != NULL;
        recsys_model_free(model);
        recsys_urm_free(urm);
    }
    return n_stayed;
}

TEST(on_noise_the_default_mostly_stays)
{
    assert_in_range(times_the_default_stays_on_noise(N_ITEMS), 3, 4);
}

TEST(empty_columns_do_not_make_a_log_thin)
{
    assert_in_range(times_the_default_stays_on_noise(4 * N_ITEMS), 3, 4);
}

TEST(sessions_are_validated_on_their_ends_and_a_newcomer_gets_a_list)
{
    recsys_urm *urm = made_up(SESSIONS, true, 1);
    recsys_model *model = fitted(urm, with("threads=1"));
    recsys_predictor *predictor = NULL;
    int32_t items[5], count = 0;
    assert_reports(model, "the end of each user's history");
    assert_ok(recsys_predictor_from_model(model, urm, NULL, &predictor));
    assert_ok(recsys_recommend_for_history(predictor, 0, NULL, NULL, 5, NULL, items, NULL, &count));
    assert_int_equal(count, 5);
    recsys_predictor_free(predictor);
    recsys_model_free(model);
    recsys_urm_free(urm);
}

TEST(lines_that_are_only_sorted_have_no_order)
{
    static const char *const cases[][2] = {
        {"a 9 10 11 20\nb 2 9 11 20\nc 2 3 10 11\nd 1 3 9 20\n", "at random"},
        {"a y x c b\nb z y d c\nc z x b a\nd x d b a\n", "at random"},
        {"a 9 11 10 20\nb 20 9 2 11\nc 11 3 10 2\nd 3 1 20 9\n", "the end of each"},
    };
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
        recsys_urm *urm = urm_from_text(cases[k][0], "format=adjacency");
        recsys_model *model = fitted(urm, with("validation_fraction=0.3 seconds=0"));
        assert_reports(model, cases[k][1]);
        recsys_model_free(model);
        recsys_urm_free(urm);
    }
}

TEST(without_times_only_the_caller_can_say_which_end_is_the_present)
{
    recsys_urm *urm = urm_from_text("a 9 11 10 20\nb 20 9 2 11\nc 11 3 10 2\nd 3 1 20 9\n", "format=adjacency");
    recsys_model *untold = fitted(urm, with("validation_fraction=0.3")), *told = fitted(urm, with("validation=last_k"));
    assert_null(strstr(recsys_model_report(untold), "recency"));
    assert_null(strstr(recsys_model_report(untold), "next_item"));
    assert_reports(told, "recency");
    assert_reports(told, "next_item");
    recsys_model_free(untold);
    recsys_model_free(told);
    recsys_urm_free(urm);
}

TEST(with_nothing_to_hold_out_it_fits_a_default)
{
    static const char *const cases[][3] = {
        {"user,item\nann,tea\nbob,tea\ncy,jam\n", "", "popular"},
        {"user,item\nann,tea\nann,jam\nbob,tea\n", "validation_fraction=0", "slim"},
        {"user,item,rating\nann,tea,1\nann,jam,2\nbob,tea,2\nbob,jam,1\n", "validation_fraction=0.5 min_value=5",
         "slim"},
        {"user,item,rating\nann,tea,1\nbob,tea,5\n", "metric=rmse", "mf"},
    };
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
        recsys_urm *urm = urm_from_text(cases[k][0], "");
        recsys_model *model = fitted(urm, with("%s", cases[k][1]));
        assert_reports(model, "no search");
        assert_string_equal(recsys_model_kind(model), cases[k][2]);
        assert_true(isnan(recsys_model_validation_score(model)));
        recsys_model_free(model);
        recsys_urm_free(urm);
    }
}

TEST(an_error_metric_gives_a_model_of_ratings)
{
    recsys_urm *all = sample_urm(80, 30, 0.3, true, 1), *train = NULL, *test = NULL;
    assert_ok(recsys_urm_split(all, NULL, &train, &test));
    recsys_model *model = fitted(train, with("metric=rmse threads=1"));
    assert_true(isnan(recsys_model_popularity_score(model)));
    assert_near(score_taking(model, train, test, "rmse"), sqrt(2), 0.15); /* the stars are uniform noise */
    recsys_urm_free(all);
    recsys_urm_free(train);
    recsys_urm_free(test);
}

typedef struct {
    int32_t answer;
    double enough; /* the score from which on it gives that answer */
    int64_t done;
} listener;

static int32_t listen_until(void *context, int64_t done, int64_t total, double best)
{
    listener *self = context;
    assert_int_equal(total, 1000);
    assert_in_range(done, self->done, total);
    self->done = done;
    return best >= self->enough || isnan(self->enough) ? self->answer : RECSYS_CONTINUE;
}

TEST(a_stop_or_the_clock_keeps_the_best_so_far)
{
    recsys_urm *urm = made_up(WALKS, true, 3);
    recsys_model *first = fitted(urm, with("seconds=0")), *whole = fitted(urm, with("threads=1")), *model = NULL;
    const double least = recsys_model_validation_score(first), most = recsys_model_validation_score(whole);
    assert_true(most > least);

    listener self = {RECSYS_STOP, (least + most) / 2};
    recsys_options *options = with("threads=1");
    assert_ok(recsys_options_set_progress(options, listen_until, &self));
    model = fitted(urm, options);
    assert_int_equal(self.done, 1000);
    assert_true(recsys_model_validation_score(model) >= self.enough);
    assert_true(strlen(recsys_model_report(model)) < strlen(recsys_model_report(whole)));
    recsys_model_free(model);

    self = (listener){RECSYS_STOP, NAN};
    model = fitted(urm, options);
    assert_reports(model, "stopped during the first trial");
    assert_true(recsys_model_converged(model));
    recsys_model_free(model);

    self = (listener){RECSYS_CANCEL, least};
    assert_fails(recsys_fit(urm, options, &model), RECSYS_ERROR_CANCELLED, "callback");
    recsys_model_free(first);
    recsys_model_free(whole);
    recsys_urm_free(urm);
}

TEST(options_that_are_given_stay_and_bad_ones_are_refused)
{
    recsys_urm *timed = made_up(WALKS, true, 1), *timeless = made_up(WALKS, false, 1);
    recsys_model *model = fitted(timed, with("recency=77 values=log threads=1"));
    const recsys_options *used = with("%s", recsys_model_options_used(model));
    assert_string_equal(recsys_options_get(used, "recency"), "77");
    assert_string_equal(recsys_options_get(used, "values"), "log");
    recsys_model_free(model);

    assert_fails(recsys_fit(timeless, with("l2=3"), &model), RECSYS_ERROR_OPTION, "model=slim");
    assert_fails(recsys_fit(timeless, with("metric=f1"), &model), RECSYS_ERROR_OPTION, "unknown metric");
    assert_fails(recsys_fit(timeless, with("validation=time"), &model), RECSYS_ERROR_DATA, "needs times");
    assert_fails(recsys_fit(timeless, with("trend=1 trend_half_life=9"), &model), RECSYS_ERROR_DATA, "times");
    recsys_urm_free(timed);
    recsys_urm_free(timeless);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_finds_what_time_has_to_tell_and_its_options_fit_the_same_model),
        cmocka_unit_test(threads_change_nothing_and_a_file_keeps_the_report),
        cmocka_unit_test(on_thin_logs_it_keeps_up_with_popularity),
        cmocka_unit_test(on_noise_the_default_mostly_stays),
        cmocka_unit_test(empty_columns_do_not_make_a_log_thin),
        cmocka_unit_test(sessions_are_validated_on_their_ends_and_a_newcomer_gets_a_list),
        cmocka_unit_test(lines_that_are_only_sorted_have_no_order),
        cmocka_unit_test(without_times_only_the_caller_can_say_which_end_is_the_present),
        cmocka_unit_test(with_nothing_to_hold_out_it_fits_a_default),
        cmocka_unit_test(an_error_metric_gives_a_model_of_ratings),
        cmocka_unit_test(a_stop_or_the_clock_keeps_the_best_so_far),
        cmocka_unit_test(options_that_are_given_stay_and_bad_ones_are_refused),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
