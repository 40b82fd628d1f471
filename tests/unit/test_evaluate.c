/* Evaluating predictors, against brute force over their own lists and scores. */
#include <recsys/recsys.h>

#include "core/numbers.h"
#include "core/random.h"
#include "evaluate/auc.h"
#include "support/check.h"
#include "support/matrices.h"
#include "support/metric.h"
#include "urm/urm.h"

#include <math.h>
#include <stdio.h>

enum { N_USERS = 300, N_ITEMS = 80, N = 10 };

static recsys_urm *train, *test;
static recsys_mf *model;
static recsys_predictor *predictor;

static recsys_urm *random_urm(int32_t n_users, double density, int64_t seed)
{
    recsys_urm *urm = NULL;
    assert_ok(rs_urm_new(&urm));
    urm->ratings = random_csr(n_users, N_ITEMS, density, VALUES_STARS, seed);
    return urm;
}

static int set_up(void **state __attribute__((unused)))
{
    recsys_urm *all = random_urm(N_USERS, 0.3, 1);
    assert_ok(recsys_urm_split(all, NULL, &train, &test));
    assert_ok(recsys_mf_fit(train, with("feedback=explicit factors=4"), &model));
    assert_ok(recsys_predictor_from_mf(model, train, with("threads=3 clip=false"), &predictor));
    recsys_urm_free(all);
    return 0;
}

static int tear_down(void **state __attribute__((unused)))
{
    recsys_predictor_free(predictor);
    recsys_mf_free(model);
    recsys_urm_free(train);
    recsys_urm_free(test);
    return 0;
}

static bool has(const recsys_urm *urm, int32_t user, int32_t item)
{
    return rs_csr_find(&urm->ratings, user, item) >= 0;
}

static float score_of(int32_t user, int32_t item)
{
    float score = 0;
    assert_ok(recsys_predict(predictor, 1, &user, &item, &score));
    return score;
}

static void assert_same_metrics(const recsys_evaluation *a, const recsys_evaluation *b, double margin)
{
    const char *metrics[] = {"precision@3", "recall@10", "hit_rate@1", "map@10", "mrr@5", "ndcg@10", "coverage@2"};
    for (int32_t k = 0; k < RS_COUNT(metrics); k++)
        assert_near(metric_of(a, metrics[k]), metric_of(b, metrics[k]), margin);
    for (int32_t what = RECSYS_COUNT_USERS; what <= RECSYS_COUNT_SHORT_LISTS; what++)
        assert_int_equal(recsys_evaluation_count(a, what), recsys_evaluation_count(b, what));
}

TEST(what_is_scored_is_what_is_served)
{
    recsys_filter *filter = NULL;
    assert_ok(recsys_filter_create(N_ITEMS, &filter));
    assert_ok(recsys_filter_deny(filter, 4, (int32_t[]){0, 5, 6, 70}));
    int32_t items[N_USERS][N], count = 0;
    for (int32_t user = 0; user < N_USERS; user++)
        assert_ok(recsys_recommend(predictor, 1, &user, N, filter, items[user], NULL, &count));

    recsys_evaluation *direct = NULL, *of_lists = NULL;
    assert_ok(recsys_evaluate(predictor, test, filter, with("cutoff=%d", N), &direct));
    assert_ok(recsys_evaluate_lists(train, test, N, *items, NULL, &of_lists));
    assert_same_metrics(direct, of_lists, 0);
    assert_true(metric_of(direct, "recall") > 0);
    recsys_evaluation_free(direct);
    recsys_evaluation_free(of_lists);
    recsys_filter_free(filter);
}

/* Among the unseen items that are candidates (all, for NULL) or relevant. */
static void rank_by_brute_force(int32_t user, const recsys_urm *candidates, double *auc, double *reciprocal_rank)
{
    double wins = 0, n_pairs = 0;
    *reciprocal_rank = 0;
    for (int64_t k = test->ratings.offsets[user]; k < test->ratings.offsets[user + 1]; k++) {
        const float score = score_of(user, test->ratings.columns[k]);
        int32_t rank = 1;
        for (int32_t item = 0; item < N_ITEMS; item++) {
            if (has(train, user, item) || has(test, user, item) || (candidates && !has(candidates, user, item)))
                continue;
            wins += score > score_of(user, item);
            rank += score < score_of(user, item);
            n_pairs++;
        }
        *reciprocal_rank = fmax(*reciprocal_rank, 1.0 / rank);
    }
    *auc = wins / n_pairs;
}

static void assert_matches_brute_force(recsys_evaluation *evaluation, const recsys_urm *candidates)
{
    double aucs[N_USERS], reciprocal_ranks[N_USERS];
    assert_ok(recsys_evaluation_per_user(evaluation, "auc", aucs));
    assert_ok(recsys_evaluation_per_user(evaluation, "mrr", reciprocal_ranks));
    for (int32_t user = 0; user < N_USERS; user++) {
        double auc = 0, reciprocal_rank = 0;
        rank_by_brute_force(user, candidates, &auc, &reciprocal_rank);
        assert_near(aucs[user], auc, 1e-12);
        assert_near(reciprocal_ranks[user], reciprocal_rank, 1e-12);
    }
    recsys_evaluation_free(evaluation);
}

TEST(ranks_match_brute_force_in_the_catalogue_and_among_candidates)
{
    recsys_evaluation *evaluation = NULL;
    assert_ok(recsys_evaluate(predictor, test, NULL, with("auc=true cutoff=2000000000"), &evaluation));
    assert_matches_brute_force(evaluation, NULL);

    recsys_urm *candidates = random_urm(N_USERS, 0.5, 2); /* some are seen, and some are test items */
    assert_ok(recsys_evaluate_candidates(predictor, test, candidates, NULL, with("auc=true cutoff=99"), &evaluation));
    assert_matches_brute_force(evaluation, candidates);
    recsys_urm_free(candidates);

    candidates = random_urm(N_USERS, 0.01, 2);
    assert_fails(recsys_evaluate_candidates(predictor, test, candidates, NULL, NULL, &evaluation), RECSYS_ERROR_DATA,
                 "no candidate");
    recsys_urm_free(candidates);
}

TEST(auc_counts_ties_as_half_and_puts_what_cannot_be_served_last)
{
    enum { SIZE = 300 };
    for (int32_t n_relevant = 1; n_relevant < 200; n_relevant += 7) {
        rs_random random = rs_random_stream(3, n_relevant);
        const float levels[] = {NAN, -INFINITY, -1, 0, 0.5F, 2, 3};
        float scores[SIZE], scratch[SIZE];
        int32_t relevant[SIZE];
        for (int32_t item = 0; item < SIZE; item++) {
            relevant[item] = item % 9 == 4 ? -1 : item;
            scores[item] = relevant[item] < 0 ? NAN : levels[rs_random_below(&random, RS_COUNT(levels))];
        }
        double wins = 0, n_pairs = 0;
        for (int32_t k = 0; k < n_relevant; k++)
            for (int32_t other = n_relevant; other < SIZE; other++) {
                const float score = isnan(scores[k]) ? -INFINITY : scores[k];
                wins += (score > scores[other]) + 0.5 * (score == scores[other]);
                n_pairs += !isnan(scores[other]);
            }
        assert_near(rs_auc(SIZE, scores, n_relevant, relevant, scratch), wins / n_pairs, 1e-12);
    }
}

TEST(rating_errors_are_means_over_entries)
{
    double squared = 0, absolute = 0;
    for (int32_t user = 0; user < N_USERS; user++)
        for (int64_t k = test->ratings.offsets[user]; k < test->ratings.offsets[user + 1]; k++) {
            const double error = score_of(user, test->ratings.columns[k]) - test->ratings.values[k];
            squared += error * error;
            absolute += fabs(error);
        }
    recsys_evaluation *evaluation = NULL;
    assert_ok(recsys_evaluate_ratings(predictor, test, NULL, &evaluation));
    assert_near(metric_of(evaluation, "rmse"), sqrt(squared / (double)recsys_urm_n_entries(test)), 1e-6);
    assert_near(metric_of(evaluation, "mae"), absolute / (double)recsys_urm_n_entries(test), 1e-6);
    assert_fails(recsys_evaluation_metric(evaluation, "ndcg", &squared), RECSYS_ERROR_ARGUMENT, "lists");
    recsys_evaluation_free(evaluation);
    assert_fails(recsys_evaluate_ratings(predictor, test, with("cutoff=5"), &evaluation), RECSYS_ERROR_OPTION,
                 "cutoff");
}

TEST(an_item_model_without_histories_says_so)
{
    recsys_slim *slim = NULL;
    recsys_predictor *bare = NULL;
    recsys_evaluation *evaluation = NULL;
    assert_ok(recsys_slim_fit(test, with("solver=knn"), &slim));
    assert_ok(recsys_predictor_from_slim(slim, NULL, NULL, &bare));
    assert_fails(recsys_evaluate(bare, test, NULL, NULL, &evaluation), RECSYS_ERROR_ARGUMENT, "without histories");
    recsys_predictor_free(bare);
    recsys_slim_free(slim);
}

TEST(no_item_of_a_model_from_bare_weights_is_cold)
{
    recsys_slim *slim = NULL;
    recsys_predictor *bare = NULL;
    recsys_evaluation *evaluation = NULL;
    assert_ok(recsys_slim_from_weights(N_ITEMS, (const int64_t[N_ITEMS + 1]){0}, NULL, NULL, NULL, &slim));
    assert_ok(recsys_predictor_from_slim(slim, train, NULL, &bare));
    assert_ok(recsys_evaluate(bare, test, NULL, with("cold_items=exclude"), &evaluation));
    assert_int_equal(recsys_evaluation_count(evaluation, RECSYS_COUNT_COLD_ITEMS), 0);
    recsys_evaluation_free(evaluation);
    recsys_predictor_free(bare);
    recsys_slim_free(slim);
}

TEST(held_out_users_are_cold_until_they_have_a_history)
{
    recsys_urm *others = NULL, *held_out = NULL;
    recsys_mf *without_them = NULL;
    assert_ok(recsys_urm_split(train, with("method=users fraction=0.1"), &others, &held_out));
    assert_ok(recsys_mf_fit(others, with("feedback=explicit factors=4"), &without_them));
    const recsys_urm *histories[3] = {NULL, others, held_out};
    for (int32_t k = 0; k < 3; k++) {
        recsys_predictor *serving = NULL;
        recsys_evaluation *evaluation = NULL;
        assert_ok(recsys_predictor_from_mf(without_them, histories[k], NULL, &serving));
        assert_ok(recsys_evaluate_ratings(serving, test, NULL, &evaluation));
        assert_int_equal(recsys_evaluation_count(evaluation, RECSYS_COUNT_COLD_USERS),
                         histories[k] == held_out ? 0 : N_USERS / 10);
        recsys_evaluation_free(evaluation);
        recsys_predictor_free(serving);
    }
    recsys_mf_free(without_them);
    recsys_urm_free(others);
    recsys_urm_free(held_out);
}

/* The standard error of the difference in RMSE, leaving out one user at a time. */
static double jackknife_error(const recsys_evaluation *first, const recsys_evaluation *second)
{
    const recsys_evaluation *both[] = {first, second};
    const double n_entries = (double)recsys_urm_n_entries(test);
    double differences[N_USERS] = {0}, mean = 0, squares = 0;
    for (int32_t side = 0; side < 2; side++) {
        double rmses[N_USERS];
        assert_ok(recsys_evaluation_per_user(both[side], "rmse", rmses));
        const double total = pow(metric_of(both[side], "rmse"), 2) * n_entries;
        for (int32_t user = 0; user < N_USERS; user++) {
            const double n = rs_csr_row_length(&test->ratings, user);
            differences[user] = sqrt((total - n * rmses[user] * rmses[user]) / (n_entries - n)) - differences[user];
        }
    }
    for (int32_t user = 0; user < N_USERS; user++)
        mean += differences[user] / N_USERS;
    for (int32_t user = 0; user < N_USERS; user++)
        squares += pow(differences[user] - mean, 2);
    return sqrt(squares * (N_USERS - 1) / N_USERS);
}

TEST(the_interval_of_rmse_agrees_with_the_jackknife)
{
    recsys_mf *other = NULL;
    recsys_predictor *other_predictor = NULL;
    recsys_evaluation *first = NULL, *second = NULL;
    assert_ok(recsys_mf_fit(train, with("feedback=explicit factors=3 l2=0.05"), &other));
    assert_ok(recsys_predictor_from_mf(other, train, NULL, &other_predictor));
    assert_ok(recsys_evaluate_ratings(predictor, test, NULL, &first));
    assert_ok(recsys_evaluate_ratings(other_predictor, test, NULL, &second));
    double difference = 0, low = 0, high = 0;
    assert_ok(recsys_evaluation_compare(first, second, "rmse", 0.95, &difference, &low, &high));
    assert_near(difference, metric_of(first, "rmse") - metric_of(second, "rmse"), 1e-12);
    assert_near((high - difference) / 1.968 / jackknife_error(first, second), 1, 0.02);
    recsys_evaluation_free(first);
    recsys_evaluation_free(second);
    recsys_predictor_free(other_predictor);
    recsys_mf_free(other);
}

/* The same entries under ids; `backwards` numbers users and items in another order. */
static recsys_urm *name_entries(const recsys_urm *urm, bool backwards)
{
    static char names[N_USERS][12];
    static const char *users[N_USERS * N_ITEMS], *items[N_USERS * N_ITEMS];
    for (int32_t user = 0; user < N_USERS; user++)
        assert_true(snprintf(names[user], sizeof *names, "%d", user) > 0);
    const int64_t n = recsys_urm_n_entries(urm);
    for (int32_t user = 0; user < N_USERS; user++) {
        for (int64_t k = urm->ratings.offsets[user]; k < urm->ratings.offsets[user + 1]; k++) {
            users[backwards ? n - 1 - k : k] = names[user];
            items[backwards ? n - 1 - k : k] = names[urm->ratings.columns[k]];
        }
    }
    recsys_urm *named = NULL;
    assert_ok(recsys_urm_from_ids(n, users, items, NULL, NULL, NULL, &named));
    return named;
}

TEST(test_entries_are_matched_by_id)
{
    recsys_urm *named = name_entries(train, false), *tests[] = {name_entries(test, false), name_entries(test, true)};
    recsys_predictor *popular = NULL;
    recsys_evaluation *forwards = NULL, *backwards = NULL;
    assert_ok(recsys_predictor_from_popularity(named, named, NULL, &popular));
    assert_ok(recsys_evaluate(popular, tests[0], NULL, NULL, &forwards));
    assert_ok(recsys_evaluate(popular, tests[1], NULL, NULL, &backwards));
    assert_same_metrics(forwards, backwards, 1e-12);
    assert_int_equal(recsys_evaluation_count(backwards, RECSYS_COUNT_SEEN_ENTRIES), 0);
    recsys_evaluation_free(forwards);
    recsys_evaluation_free(backwards);

    recsys_urm *strangers = NULL;
    assert_ok(recsys_urm_from_ids(2, (const char *[]){"new", "0"}, (const char *[]){"0", "new"}, NULL, NULL, NULL,
                                  &strangers));
    assert_ok(recsys_evaluate(popular, strangers, NULL, with("cutoff=%d auc=true", N_ITEMS), &forwards));
    assert_near(metric_of(forwards, "recall"), 0.5, 0);
    assert_int_equal(recsys_evaluation_count(forwards, RECSYS_COUNT_COLD_USERS), 1);
    assert_int_equal(recsys_evaluation_count(forwards, RECSYS_COUNT_COLD_ITEMS), 1);
    assert_fails(recsys_evaluate(predictor, strangers, NULL, NULL, &backwards), RECSYS_ERROR_ARGUMENT, "users");
    recsys_evaluation_free(forwards);
    recsys_predictor_free(popular);
    recsys_urm_free(strangers);
    recsys_urm_free(tests[0]);
    recsys_urm_free(tests[1]);
    recsys_urm_free(named);
}

static int32_t count_reports(void *context, int64_t done, int64_t total, double objective)
{
    (void)done, (void)total, (void)objective;
    return --*(int *)context > 0 ? RECSYS_CONTINUE : RECSYS_CANCEL;
}

TEST(progress_changes_no_result_and_can_cancel)
{
    recsys_urm *histories = random_urm(5000, 0.1, 3), *targets = random_urm(5000, 0.1, 4);
    recsys_urm *candidates = random_urm(5000, 0.5, 5);
    recsys_predictor *popular = NULL;
    assert_ok(recsys_predictor_from_popularity(histories, histories, NULL, &popular));
    recsys_evaluation *whole = NULL, *in_blocks = NULL;
    int reports_left = 5;
    recsys_options *options = with("%s", "");
    assert_ok(recsys_options_set_progress(options, count_reports, &reports_left));
    assert_ok(recsys_evaluate_candidates(popular, targets, candidates, NULL, NULL, &whole));
    assert_ok(recsys_evaluate_candidates(popular, targets, candidates, NULL, options, &in_blocks));
    assert_same_metrics(whole, in_blocks, 0);
    assert_fails(recsys_evaluate(popular, targets, NULL, options, &whole), RECSYS_ERROR_CANCELLED, "cancelled");
    recsys_evaluation_free(whole);
    recsys_evaluation_free(in_blocks);
    recsys_predictor_free(popular);
    recsys_urm_free(histories);
    recsys_urm_free(targets);
    recsys_urm_free(candidates);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_scored_is_what_is_served),
        cmocka_unit_test(ranks_match_brute_force_in_the_catalogue_and_among_candidates),
        cmocka_unit_test(auc_counts_ties_as_half_and_puts_what_cannot_be_served_last),
        cmocka_unit_test(rating_errors_are_means_over_entries),
        cmocka_unit_test(an_item_model_without_histories_says_so),
        cmocka_unit_test(no_item_of_a_model_from_bare_weights_is_cold),
        cmocka_unit_test(held_out_users_are_cold_until_they_have_a_history),
        cmocka_unit_test(the_interval_of_rmse_agrees_with_the_jackknife),
        cmocka_unit_test(test_entries_are_matched_by_id),
        cmocka_unit_test(progress_changes_no_result_and_can_cancel),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
