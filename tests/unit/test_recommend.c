/* The rules of top-N lists, on inputs small enough to check by eye. */
#include "core/memory.h"
#include "core/numbers.h"
#include "support/check.h"
#include "support/served.h"

#include <math.h>
#include <string.h>
#include <sys/resource.h>

enum { ROOM = 12 };

typedef struct {
    int32_t items[ROOM], count;
    float scores[ROOM];
} list;

#define INTO(result) (result).items, (result).scores, &(result).count

static void assert_same_list(const list *a, const list *b)
{
    assert_int_equal(a->count, b->count);
    assert_memory_equal(a->items, b->items, a->count * sizeof *a->items);
    assert_memory_equal(a->scores, b->scores, a->count * sizeof *a->scores);
}

static recsys_urm *urm_from_dense(int32_t n_users, int32_t n_items, const float *cells)
{
    rs_csr ratings = csr_from_dense(n_users, n_items, cells);
    recsys_urm *urm = NULL;
    assert_ok(recsys_urm_from_csr(n_users, n_items, ratings.offsets, ratings.columns, ratings.values, NULL, &urm));
    rs_csr_free(&ratings);
    return urm;
}

enum { SLIM, IMPLICIT, EXPLICIT, N_KINDS };

static recsys_predictor *fit_predictor(int32_t kind, const recsys_urm *training, const recsys_urm *histories,
                                       const char *options)
{
    recsys_predictor *predictor = NULL;
    recsys_slim *slim = NULL;
    recsys_mf *mf = NULL;
    if (kind == SLIM) {
        assert_ok(recsys_slim_fit(training, with("l1=1 l2=1"), &slim));
        assert_ok(recsys_predictor_from_slim(slim, histories, with("%s", options), &predictor));
    } else {
        assert_ok(recsys_mf_fit(training,
                                with("factors=3 l2=0.1 feedback=%s", kind == IMPLICIT ? "implicit" : "explicit"), &mf));
        assert_ok(recsys_predictor_from_mf(mf, histories, with("%s", options), &predictor));
    }
    recsys_slim_free(slim);
    recsys_mf_free(mf);
    return predictor;
}

static recsys_predictor *predictor_of_b(int32_t kind, const char *options)
{
    recsys_urm *urm = urm_from_dense(B_SIZE, B_SIZE, matrix_b);
    recsys_predictor *predictor = fit_predictor(kind, urm, urm, options);
    recsys_urm_free(urm);
    return predictor;
}

TEST(lists_hold_no_seen_denied_or_repeated_item)
{
    for (int32_t kind = 0; kind < N_KINDS; kind++) {
        recsys_predictor *predictor = predictor_of_b(kind, "threads=256");
        list got;
        assert_ok(recsys_recommend(predictor, 1, (int32_t[]){0}, 10, NULL, INTO(got)));
        assert_int_equal(got.count, 3);
        assert_int_equal(1 << got.items[0] | 1 << got.items[1] | 1 << got.items[2], 1 << 2 | 1 << 4 | 1 << 5);
        assert_true(got.items[3] == -1 && got.items[9] == -1 && isnan(got.scores[3]) && isnan(got.scores[9]));

        recsys_filter *filter = NULL;
        assert_ok(recsys_filter_create(B_SIZE, &filter));
        assert_ok(recsys_filter_allow(filter, 4, (int32_t[]){0, 2, -1, 4}));
        assert_ok(recsys_filter_deny(filter, 1, (int32_t[]){4}));
        assert_fails(recsys_filter_deny(filter, 2, (int32_t[]){2, 6}), RECSYS_ERROR_ARGUMENT, "items[1] is 6");
        assert_ok(recsys_recommend(predictor, 1, (int32_t[]){0}, 10, filter, INTO(got)));
        assert_true(got.count == 1 && got.items[0] == 2);

        assert_ok(recsys_filter_allow(filter, 0, NULL));
        assert_ok(recsys_recommend(predictor, 1, (int32_t[]){0}, 10, filter, got.items, NULL, &got.count));
        assert_int_equal(got.count, 0);
        recsys_filter_free(filter);
        recsys_predictor_free(predictor);
    }
}

TEST(identical_items_rank_by_index)
{
    float cells[4 * 11];
    for (int32_t k = 0; k < RS_COUNT(cells); k++)
        cells[k] = k < 33 ? 2 : 0;
    recsys_urm *urm = urm_from_dense(4, 11, cells);
    for (int32_t kind = 0; kind < EXPLICIT; kind++) {
        recsys_predictor *predictor = fit_predictor(kind, urm, NULL, "");
        list three, eight;
        assert_ok(recsys_recommend_for_history(predictor, 1, (int32_t[]){4}, NULL, 3, NULL, INTO(three)));
        assert_ok(recsys_recommend_for_history(predictor, 1, (int32_t[]){4}, NULL, 8, NULL, INTO(eight)));
        assert_int_equal(eight.count, 8);
        for (int32_t rank = 1; rank < 8; rank++)
            assert_true(eight.scores[rank - 1] > eight.scores[rank] || eight.items[rank - 1] < eight.items[rank]);
        eight.count = 3;
        assert_same_list(&three, &eight);
        recsys_predictor_free(predictor);
    }
    recsys_urm_free(urm);
}

/* Whether a weight falls in the body or the tail of a kernel's loop must not change how its term is rounded. */
TEST(equal_weights_give_equal_scores_anywhere_in_a_row)
{
    enum { N_HISTORY = 9, N_ITEMS = 32 };
    float cells[N_ITEMS * N_ITEMS] = {0}, values[N_HISTORY], scores[N_ITEMS];
    int32_t *history = all_indices(N_HISTORY), items[N_ITEMS], count = 0;
    for (int32_t row = 0; row < N_HISTORY; row++) {
        values[row] = (row % 2 ? -1.1F : 1.3F) * (float)(row + 3);
        for (int32_t item = N_HISTORY; item < N_ITEMS; item++)
            cells[row * N_ITEMS + item] = 0.7F / (float)(row + 3);
    }
    rs_csr weights = csr_from_dense(N_ITEMS, N_ITEMS, cells);
    recsys_slim *model = NULL;
    recsys_predictor *predictor = NULL;
    assert_ok(recsys_slim_from_weights(N_ITEMS, weights.offsets, weights.columns, weights.values, NULL, &model));
    assert_ok(recsys_predictor_from_slim(model, NULL, NULL, &predictor));
    assert_ok(
        recsys_recommend_for_history(predictor, N_HISTORY, history, values, N_ITEMS, NULL, items, scores, &count));
    assert_int_equal(count, N_ITEMS - N_HISTORY);
    assert_near(scores[0], scores[count - 1], 0);
    recsys_predictor_free(predictor);
    recsys_slim_free(model);
    rs_csr_free(&weights);
    rs_free(history);
}

TEST(histories_skip_unknown_items_and_refuse_bad_ones)
{
    for (int32_t kind = 0; kind < N_KINDS; kind++) {
        recsys_predictor *predictor = predictor_of_b(kind, "");
        list clean, got;
        assert_fails(recsys_recommend_for_history(predictor, 2, (int32_t[]){1, 6}, NULL, 5, NULL, INTO(got)),
                     RECSYS_ERROR_ARGUMENT, "history[1] is 6");
        assert_fails(
            recsys_recommend_for_history(predictor, 2, (int32_t[]){1, 2}, (float[]){1, NAN}, 5, NULL, INTO(got)),
            RECSYS_ERROR_DATA, "values[1]");
        assert_ok(recsys_recommend_for_history(predictor, 2, (int32_t[]){0, 3}, (float[]){5, 2}, 5, NULL, INTO(clean)));
        assert_ok(recsys_recommend_for_history(predictor, 4, (int32_t[]){3, -1, 0, 3}, (float[]){4, 1, 5, 2}, 5, NULL,
                                               INTO(got)));
        assert_true(clean.count > 0);
        assert_same_list(&got, &clean);
        assert_ok(recsys_recommend_for_history(predictor, 0, NULL, NULL, 5, NULL, INTO(got)));
        assert_int_equal(got.count, 0);
        assert_ok(recsys_recommend(predictor, 1, (int32_t[]){-1}, 5, NULL, INTO(got)));
        assert_int_equal(got.count, 0);
        recsys_predictor_free(predictor);
    }
}

TEST(backfill_is_by_popularity_and_marked)
{
    for (int32_t kind = 0; kind < N_KINDS; kind++) {
        recsys_predictor *predictor = predictor_of_b(kind, "backfill=true");
        list got;
        assert_ok(recsys_recommend_for_history(predictor, 1, (int32_t[]){-1}, NULL, 4, NULL, INTO(got)));
        assert_int_equal(got.count, 4);
        assert_memory_equal(got.items, ((int32_t[]){0, 1, 2, 3}), 4 * sizeof(int32_t));
        assert_true(recsys_is_backfill(got.scores[0]) && recsys_is_backfill(got.scores[3]));
        assert_ok(recsys_recommend(predictor, 1, (int32_t[]){0}, 1, NULL, INTO(got)));
        assert_false(recsys_is_backfill(got.scores[0]));
        recsys_predictor_free(predictor);
    }
}

/* User 0 has rated items 0, 1 and 3 with 5, 3 and 1. */
TEST(events_join_a_stored_history)
{
    static const char *const policies[] = {"duplicates=last", "duplicates=sum", "duplicates=max"};
    static const float merged_value[] = {2, 5, 3};
    for (int32_t k = 0; k < N_KINDS * 3; k++) {
        recsys_predictor *predictor = predictor_of_b(k / 3, policies[k % 3]);
        list got, expected;
        assert_ok(
            recsys_recommend_with_events(predictor, 0, 2, (int32_t[]){2, 1}, (float[]){4, 2}, 5, NULL, INTO(got)));
        assert_ok(recsys_recommend_for_history(predictor, 4, (int32_t[]){0, 1, 2, 3},
                                               (float[]){5, merged_value[k % 3], 4, 1}, 5, NULL, INTO(expected)));
        assert_int_equal(got.count, 2);
        assert_same_list(&got, &expected);
        assert_ok(recsys_recommend_with_events(predictor, 0, 1, (int32_t[]){-1}, NULL, 5, NULL, INTO(got)));
        assert_ok(recsys_recommend(predictor, 1, (int32_t[]){0}, 5, NULL, INTO(expected)));
        assert_same_list(&got, &expected);
        recsys_predictor_free(predictor);
    }
    recsys_predictor *strict = predictor_of_b(SLIM, "duplicates=error");
    list got;
    assert_fails(recsys_recommend_with_events(strict, 0, 1, (int32_t[]){3}, NULL, 5, NULL, INTO(got)),
                 RECSYS_ERROR_DATA, "item 3");
    assert_ok(recsys_recommend_for_history(strict, 1, (int32_t[]){3}, NULL, 5, NULL, INTO(got)));
    recsys_predictor_free(strict);
}

TEST(an_item_without_ratings_is_scored_but_not_recommended)
{
    float cells[B_SIZE][B_SIZE + 1] = {0};
    for (int64_t user = 0; user < B_SIZE; user++)
        memcpy(cells[user], matrix_b + user * B_SIZE, B_SIZE * sizeof(float));
    recsys_urm *urm = urm_from_dense(B_SIZE, B_SIZE + 1, (const float *)cells);
    for (int32_t kind = 0; kind < N_KINDS; kind++) {
        recsys_predictor *predictor = fit_predictor(kind, urm, urm, "");
        list got;
        assert_ok(recsys_predict(predictor, 1, (int32_t[]){0}, (int32_t[]){B_SIZE}, got.scores));
        assert_true(kind == EXPLICIT ? got.scores[0] >= 1 : got.scores[0] == 0);
        assert_ok(recsys_recommend(predictor, 1, (int32_t[]){0}, 10, NULL, INTO(got)));
        assert_int_equal(got.count, 3);
        recsys_predictor_free(predictor);
    }
    recsys_urm_free(urm);
}

TEST(without_histories_what_was_seen_is_unknown)
{
    recsys_urm *urm = urm_from_dense(B_SIZE, B_SIZE, matrix_b);
    recsys_predictor *slim = fit_predictor(SLIM, urm, NULL, ""), *factors = fit_predictor(IMPLICIT, urm, NULL, "");
    recsys_filter *filter = NULL;
    list got;
    const int32_t first[] = {0};
    assert_fails(recsys_predict(slim, 1, first, first, got.scores), RECSYS_ERROR_ARGUMENT, "without histories");
    assert_fails(recsys_recommend(factors, 1, first, 3, NULL, INTO(got)), RECSYS_ERROR_ARGUMENT, "without histories");
    assert_ok(recsys_filter_create(B_SIZE, &filter));
    assert_ok(recsys_filter_include_seen(filter, 1));
    assert_ok(recsys_recommend(factors, 1, first, 10, filter, INTO(got)));
    assert_int_equal(got.count, B_SIZE);
    assert_fails(recsys_recommend_with_events(factors, 0, 1, first, NULL, 3, filter, INTO(got)), RECSYS_ERROR_ARGUMENT,
                 "without histories");
    recsys_filter_free(filter);
    recsys_predictor_free(slim);
    recsys_predictor_free(factors);
    recsys_urm_free(urm);
}

TEST(bad_arguments_are_named)
{
    recsys_predictor *predictor = predictor_of_b(SLIM, "");
    recsys_filter *filter = NULL;
    list got;
    const int32_t users[] = {0, 1}, invalid = RECSYS_ERROR_ARGUMENT;
    assert_fails(recsys_recommend(NULL, 1, users, 3, NULL, INTO(got)), invalid, "predictor");
    assert_fails(recsys_recommend(predictor, 1, NULL, 3, NULL, INTO(got)), invalid, "users is NULL");
    assert_fails(recsys_recommend(predictor, -1, users, 3, NULL, INTO(got)), invalid, "negative");
    assert_fails(recsys_recommend(predictor, 1, users, -3, NULL, INTO(got)), invalid, "n is -3");
    assert_fails(recsys_recommend(predictor, 1, (int32_t[]){-2}, 3, NULL, INTO(got)), invalid, "users[0] is -2");
    assert_fails(recsys_recommend(predictor, 1, users, 3, NULL, NULL, NULL, &got.count), invalid, "items");
    assert_fails(recsys_recommend(predictor, 1, users, 3, NULL, got.items, NULL, NULL), invalid, "count");
    assert_fails(recsys_recommend_with_events(predictor, 6, 0, NULL, NULL, 3, NULL, INTO(got)), invalid, "user is 6");
    assert_fails(recsys_rerank(predictor, 1, users, (int64_t[]){0, -1}, users, 3, NULL, INTO(got)), invalid,
                 "offsets[1]");
    assert_fails(recsys_predict(predictor, 1, users, (int32_t[]){6}, got.scores), invalid, "items[0] is 6");
    assert_fails(recsys_filter_create(-1, &filter), invalid, "n_items");
    assert_ok(recsys_filter_create(7, &filter));
    assert_fails(recsys_recommend(predictor, 1, users, 3, filter, INTO(got)), invalid, "made for 7 items");
    assert_ok(recsys_recommend(predictor, 0, NULL, 3, NULL, NULL, NULL, NULL));
    recsys_filter_free(filter);
    recsys_predictor_free(predictor);
}

static double peak_megabytes(void)
{
    struct rusage usage;
    assert_int_equal(getrusage(RUSAGE_SELF, &usage), 0);
    return (double)usage.ru_maxrss / 1024;
}

/* All the scores would take 12 GB. */
TEST(a_batch_over_three_million_items_needs_little_memory)
{
    enum { N_USERS = 1000, N_ITEMS = 3000000, N = 10 };
    static float user_factors[N_USERS];
    static int32_t items[N_USERS][N], counts[N_USERS];
    float *item_factors = rs_alloc(N_ITEMS, sizeof *item_factors);
    int32_t *users = all_indices(N_USERS);
    for (int32_t item = 0; item < N_ITEMS; item++)
        item_factors[item] = (float)item;
    for (int32_t user = 0; user < N_USERS; user++)
        user_factors[user] = 2;
    recsys_mf *model = NULL;
    recsys_predictor *predictor = NULL;
    recsys_filter *filter = NULL;
    assert_ok(recsys_mf_from_factors(N_USERS, N_ITEMS, 1, user_factors, item_factors, NULL, NULL, NULL, NULL,
                                     with("feedback=implicit"), &model));
    assert_ok(recsys_predictor_from_mf(model, NULL, with("threads=2"), &predictor));
    assert_ok(recsys_filter_create(N_ITEMS, &filter));
    assert_ok(recsys_filter_include_seen(filter, 1));

    const double before = peak_megabytes();
    assert_ok(recsys_recommend(predictor, N_USERS, users, N, filter, (int32_t *)items, NULL, counts));
    assert_true(peak_megabytes() - before < 100);
    assert_int_equal(items[N_USERS - 1][N - 1], N_ITEMS - N);
    recsys_filter_free(filter);
    recsys_predictor_free(predictor);
    recsys_mf_free(model);
    rs_free(item_factors);
    rs_free(users);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lists_hold_no_seen_denied_or_repeated_item),
        cmocka_unit_test(identical_items_rank_by_index),
        cmocka_unit_test(equal_weights_give_equal_scores_anywhere_in_a_row),
        cmocka_unit_test(histories_skip_unknown_items_and_refuse_bad_ones),
        cmocka_unit_test(backfill_is_by_popularity_and_marked),
        cmocka_unit_test(events_join_a_stored_history),
        cmocka_unit_test(an_item_without_ratings_is_scored_but_not_recommended),
        cmocka_unit_test(without_histories_what_was_seen_is_unknown),
        cmocka_unit_test(bad_arguments_are_named),
        cmocka_unit_test(a_batch_over_three_million_items_needs_little_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
