/* The metrics and intervals, on lists that are written out. */
#include <recsys/evaluate.h>

#include "core/numbers.h"
#include "support/check.h"
#include "support/metric.h"

#include <math.h>
#include <stdlib.h>

enum { N_USERS = 5, N_ITEMS = 11, N = 5 };

/* User 4 has no test entries. */
static const int32_t lists[N_USERS][N] = {
    {4, 2, 1, 3, 5}, {5, 6, 7, 2, -1}, {3, 0, 4, 9, 8}, {1, 2, -1, -1, -1}, {10, -1, -1, -1, -1},
};

static recsys_urm *make_urm(int32_t n_users, int32_t n_items, const int64_t *offsets, const int32_t *items,
                            const float *values)
{
    recsys_urm *urm = NULL;
    assert_ok(recsys_urm_from_csr(n_users, n_items, offsets, items, values, NULL, &urm));
    return urm;
}

/* In training, user 3 and item 9 have no entry, and user 0 has the test item 7 already. */
static recsys_status evaluate(const int32_t *items, const float *values, const recsys_options *options,
                              recsys_evaluation **out)
{
    recsys_urm *train = make_urm(N_USERS, N_ITEMS, (int64_t[]){0, 1, 2, 3, 3, 11},
                                 (int32_t[]){7, 10, 10, 0, 1, 2, 3, 4, 5, 6, 8}, NULL);
    recsys_urm *test = make_urm(N_USERS, N_ITEMS, (int64_t[]){0, 3, 4, 10, 11, 11},
                                (int32_t[]){1, 4, 7, 2, 0, 3, 5, 6, 8, 9, 9}, values);
    const recsys_status status = recsys_evaluate_lists(train, test, N, items, options, out);
    recsys_urm_free(train);
    recsys_urm_free(test);
    return status;
}

TEST(metrics_match_trec_eval)
{
    /* From pytrec_eval: P, recall, success, map_cut, recip_rank and ndcg_cut. */
    static const struct {
        const char *name;
        double value;
    } expected[] = {
        {"precision@3", 0.333333333},
        {"precision@5", 0.35},
        {"recall@3", 0.25},
        {"recall@5", 0.583333333},
        {"hit_rate@3", 0.5},
        {"hit_rate@5", 0.75},
        {"map@3", 0.222222222},
        {"map@5", 0.349305556},
        {"mrr@3", 0.5},
        {"mrr@5", 0.5625},
        {"ndcg@3", 0.367319682},
        {"NDCG", 0.491253636},
    };
    recsys_evaluation *evaluation = NULL;
    assert_ok(evaluate(*lists, NULL, NULL, &evaluation));
    for (int32_t k = 0; k < RS_COUNT(expected); k++)
        assert_near(metric_of(evaluation, expected[k].name), expected[k].value, 1e-8);
    assert_near(metric_of(evaluation, "coverage@1"), 4.0 / N_ITEMS, 1e-12);
    assert_near(metric_of(evaluation, "coverage@5"), 10.0 / N_ITEMS, 1e-12);

    double recalls[N_USERS];
    assert_ok(recsys_evaluation_per_user(evaluation, "recall@4", recalls));
    assert_true(recalls[0] == 2.0 / 3 && recalls[1] == 1 && recalls[2] == 0.5 && recalls[3] == 0 && isnan(recalls[4]));
    recsys_evaluation_free(evaluation);
}

TEST(two_relevant_items_in_the_top_ten)
{
    recsys_urm *train = make_urm(1, 12, (int64_t[]){0, 1}, (int32_t[]){11}, NULL);
    recsys_urm *test = make_urm(1, 12, (int64_t[]){0, 2}, (int32_t[]){3, 9}, NULL);
    recsys_evaluation *evaluation = NULL;
    assert_ok(recsys_evaluate_lists(train, test, 10, (int32_t[]){0, 1, 2, 3, 4, 5, 6, 7, 8, 9}, NULL, &evaluation));
    assert_near(metric_of(evaluation, "precision@10"), 0.2, 1e-12);
    assert_near(metric_of(evaluation, "recall@10"), 1, 0);
    recsys_evaluation_free(evaluation);
    recsys_urm_free(train);
    recsys_urm_free(test);
}

static void assert_counts(const float *values, const recsys_options *options, const int64_t expected[8], double recall)
{
    recsys_evaluation *evaluation = NULL;
    assert_ok(evaluate(*lists, values, options, &evaluation));
    for (int32_t what = RECSYS_COUNT_USERS; what <= RECSYS_COUNT_SHORT_LISTS; what++)
        assert_int_equal(recsys_evaluation_count(evaluation, what), expected[what]);
    assert_near(metric_of(evaluation, "recall"), recall, 1e-12);
    recsys_evaluation_free(evaluation);
}

/* The counts are: users, entries, cold users, items and entries, irrelevant and seen entries, short lists. */
TEST(cold_cases_are_counted_whether_or_not_they_are_scored)
{
    assert_counts(NULL, NULL, (int64_t[]){4, 11, 1, 1, 2, 0, 1, 2}, (2.0 / 3 + 1 + 4.0 / 6 + 0) / 4);
    assert_counts(NULL, with("cold_users=exclude"), (int64_t[]){3, 10, 1, 1, 2, 0, 1, 1}, (2.0 / 3 + 1 + 4.0 / 6) / 3);
    assert_counts(NULL, with("cold_items=exclude"), (int64_t[]){3, 9, 1, 1, 2, 0, 1, 1}, (2.0 / 3 + 1 + 3.0 / 5) / 3);
}

TEST(low_values_are_not_relevant)
{
    const float values[] = {0.7F, 0.5F, 0, -1, 1, 1, 1, 1, 1, 1, 1};
    assert_counts(values, NULL, (int64_t[]){3, 9, 1, 1, 2, 2, 0, 1}, (1 + 4.0 / 6 + 0) / 3);
    assert_counts(values, with("min_value=0.7"), (int64_t[]){3, 8, 1, 1, 2, 3, 0, 1}, (1 + 4.0 / 6 + 0) / 3);
    recsys_evaluation *evaluation = NULL;
    assert_fails(evaluate(*lists, values, with("min_value=2"), &evaluation), RECSYS_ERROR_DATA,
                 "11 are under min_value");
}

/* Each of n users has the one test item 0, and the first `n_hits` of them are given it. */
static recsys_evaluation *evaluate_hits(int32_t n_users, int32_t n_hits)
{
    int64_t *offsets = calloc(n_users + 1, sizeof *offsets);
    int32_t *items = calloc(n_users, sizeof *items);
    for (int32_t user = 0; user <= n_users; user++)
        offsets[user] = user;
    recsys_urm *test = make_urm(n_users, 2, offsets, items, NULL);
    for (int32_t user = n_hits; user < n_users; user++)
        items[user] = 1;
    recsys_evaluation *evaluation = NULL;
    assert_ok(recsys_evaluate_lists(test, test, 1, items, NULL, &evaluation));
    recsys_urm_free(test);
    free(offsets);
    free(items);
    return evaluation;
}

TEST(the_interval_is_students_paired_one)
{
    /* Quantiles from SciPy. */
    static const struct {
        int32_t n;
        double confidence, t;
    } cases[] = {{2, 0.95, 12.706204736}, {3, 0.95, 4.302652730},  {4, 0.99, 5.840909310},
                 {11, 0.95, 2.228138852}, {30, 0.99, 2.756385904}, {5000, 0.95, 1.960438647}};
    for (int32_t k = 0; k < RS_COUNT(cases); k++) {
        const int32_t n = cases[k].n, n_shared = n / 3, n_gained = n / 2;
        recsys_evaluation *better = evaluate_hits(n, n_shared + n_gained), *worse = evaluate_hits(n, n_shared);
        double difference = 0, low = 0, high = 0;
        assert_ok(recsys_evaluation_compare(better, worse, "hit_rate", cases[k].confidence, &difference, &low, &high));
        const double share = (double)n_gained / n, error = sqrt(share * (1 - share) / (n - 1));
        assert_near(difference, share, 1e-12);
        assert_near((high - difference) / error, cases[k].t, 1e-7);
        assert_near((difference - low) / error, cases[k].t, 1e-7);
        recsys_evaluation_free(better);
        recsys_evaluation_free(worse);
    }
}

TEST(only_like_is_compared_with_like)
{
    recsys_evaluation *all = NULL, *warm = NULL, *top = NULL, *single = evaluate_hits(1, 1);
    assert_ok(evaluate(*lists, NULL, NULL, &all));
    assert_ok(evaluate(*lists, NULL, with("cold_users=exclude"), &warm));
    assert_ok(evaluate(*lists, NULL, with("cutoff=2"), &top));
    double gain = 1, low = 1, high = 1;
    assert_fails(recsys_evaluation_compare(all, warm, "map", 0.95, &gain, &low, &high), RECSYS_ERROR_ARGUMENT, "same");
    assert_fails(recsys_evaluation_compare(all, top, "map", 0.95, &gain, &low, &high), RECSYS_ERROR_ARGUMENT, "map@2");
    assert_fails(recsys_evaluation_compare(all, all, "map", 95, &gain, &low, &high), RECSYS_ERROR_ARGUMENT, "is 95");
    assert_ok(recsys_evaluation_compare(all, top, "map@2", 0.95, &gain, &low, &high));
    assert_true(gain == 0 && low == 0 && high == 0);
    assert_ok(recsys_evaluation_compare(single, single, "map", 0.95, &gain, &low, &high));
    assert_true(low == -INFINITY && high == INFINITY);
    recsys_evaluation_free(all);
    recsys_evaluation_free(warm);
    recsys_evaluation_free(top);
    recsys_evaluation_free(single);
}

TEST(bad_lists_and_names_are_refused)
{
    recsys_evaluation *evaluation = NULL;
    assert_fails(evaluate((int32_t[N_USERS *N]){1, 2, 1}, NULL, NULL, &evaluation), RECSYS_ERROR_ARGUMENT, "1 twice");
    assert_fails(evaluate((int32_t[N_USERS *N]){11}, NULL, NULL, &evaluation), RECSYS_ERROR_ARGUMENT, "item 11");
    assert_fails(evaluate(*lists, NULL, with("auc=true"), &evaluation), RECSYS_ERROR_OPTION, "auc");
    assert_null(evaluation);

    assert_ok(evaluate(*lists, NULL, NULL, &evaluation));
    static const char *const refused[][2] = {
        {"ndcg@6", "cutoff=5"},  {"ndcg@0", "positive"},  {"ndcg@", "positive"},
        {"ndcg@3x", "positive"}, {"f1@5", "unknown"},     {"", "unknown"},
        {"auc", "auc=true"},     {"auc@5", "no cut-off"}, {"rmse", "ratings"},
    };
    double values[N_USERS];
    for (int32_t k = 0; k < RS_COUNT(refused); k++)
        assert_fails(recsys_evaluation_metric(evaluation, refused[k][0], values), RECSYS_ERROR_ARGUMENT, refused[k][1]);
    assert_fails(recsys_evaluation_per_user(evaluation, "coverage", values), RECSYS_ERROR_ARGUMENT, "per user");
    assert_int_equal(recsys_evaluation_count(evaluation, 8), -1);
    recsys_evaluation_free(evaluation);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(metrics_match_trec_eval),
        cmocka_unit_test(two_relevant_items_in_the_top_ten),
        cmocka_unit_test(cold_cases_are_counted_whether_or_not_they_are_scored),
        cmocka_unit_test(low_values_are_not_relevant),
        cmocka_unit_test(the_interval_is_students_paired_one),
        cmocka_unit_test(only_like_is_compared_with_like),
        cmocka_unit_test(bad_lists_and_names_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
