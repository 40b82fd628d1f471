/* Every way of asking for a list, against sorting all the scores. */
#include "core/cpu.h"
#include "core/memory.h"
#include "core/numbers.h"
#include "core/random.h"
#include "predict/stream.h"
#include "support/check.h"
#include "support/served.h"

#include <math.h>
#include <stdlib.h>

enum { N_USERS = 25, N_ITEMS = 1301, MAX_N = N_ITEMS + 3, N_CANDIDATES = 900 };

typedef struct {
    const served *model;
    bool backfills;
    int32_t n;
    bool includes_seen;
    bool allowed[N_ITEMS];
    recsys_filter *filter;
} request;

typedef struct {
    int32_t item;
    double score, popularity; /* popularity counts only where the score is -infinity */
} entry;

static int better_first(const void *left, const void *right)
{
    const entry *a = left, *b = right;
    if (a->score != b->score)
        return a->score > b->score ? -1 : 1;
    if (isinf(a->score) && a->popularity != b->popularity)
        return a->popularity > b->popularity ? -1 : 1;
    return a->item - b->item;
}

static bool is_eligible(const request *asked, int32_t user, int32_t item)
{
    return asked->allowed[item] && (asked->includes_seen || rs_csr_find(&asked->model->histories, user, item) < 0);
}

/* `candidates` may be NULL. */
static int32_t brute_force(const request *asked, int32_t user, const bool *candidates, entry *list)
{
    int32_t count = 0;
    for (int32_t item = 0; item < N_ITEMS; item++) {
        const double score = asked->model->scores[user * N_ITEMS + item];
        if (is_eligible(asked, user, item) && (!candidates || candidates[item]) && (asked->backfills || !isnan(score)))
            list[count++] = (entry){item, isnan(score) ? -INFINITY : score, asked->model->popularity[item]};
    }
    qsort(list, count, sizeof *list, better_first);
    return (int32_t)rs_min(count, asked->n);
}

static void check_list(const request *asked, const entry *expected, int32_t n_expected, const int32_t *items,
                       const float *scores, int32_t count)
{
    assert_int_equal(count, n_expected);
    for (int32_t rank = 0; rank < asked->n; rank++) {
        assert_int_equal(items[rank], rank < count ? expected[rank].item : -1);
        assert_true(rank < count ? scores[rank] == expected[rank].score : isnan(scores[rank]));
    }
}

static int32_t batch_items[N_USERS * MAX_N], batch_counts[N_USERS];
static float batch_scores[N_USERS * MAX_N];

static void check_batch_and_single(const request *asked, const int32_t *users)
{
    recsys_predictor *predictor = asked->model->predictor;
    const int64_t n = asked->n;
    assert_ok(recsys_recommend(predictor, N_USERS, users, n, asked->filter, batch_items, batch_scores, batch_counts));
    for (int32_t user = 0; user < N_USERS; user++) {
        entry expected[N_ITEMS];
        const int32_t n_expected = brute_force(asked, user, NULL, expected);
        check_list(asked, expected, n_expected, batch_items + user * n, batch_scores + user * n, batch_counts[user]);

        int32_t items[MAX_N], count = 0;
        float scores[MAX_N];
        assert_ok(recsys_recommend(predictor, 1, &user, n, asked->filter, items, scores, &count));
        check_list(asked, expected, n_expected, items, scores, count);
    }
}

/* The candidates include repeats and -1. */
static void check_rerank(const request *asked, const int32_t *users, rs_random *random)
{
    int64_t offsets[N_USERS + 1] = {0};
    int32_t candidates[N_USERS * N_CANDIDATES];
    for (int32_t user = 0; user < N_USERS; user++)
        offsets[user + 1] = offsets[user] + rs_random_below(random, user % 3 ? 60 : N_CANDIDATES);
    for (int64_t k = 0; k < offsets[N_USERS]; k++)
        candidates[k] = k % 17 == 0 ? -1 : (int32_t)rs_random_below(random, N_ITEMS);

    const int64_t n = asked->n;
    assert_ok(recsys_rerank(asked->model->predictor, N_USERS, users, offsets, candidates, n, asked->filter, batch_items,
                            batch_scores, batch_counts));
    for (int32_t user = 0; user < N_USERS; user++) {
        bool is_candidate[1 + N_ITEMS] = {0};
        for (int64_t k = offsets[user]; k < offsets[user + 1]; k++)
            is_candidate[1 + candidates[k]] = true;
        entry expected[N_ITEMS];
        const int32_t n_expected = brute_force(asked, user, is_candidate + 1, expected);
        check_list(asked, expected, n_expected, batch_items + user * n, batch_scores + user * n, batch_counts[user]);
    }
}

static void check_streamed(void *context, int32_t worker, const rs_ranking *ranking)
{
    const request *asked = context;
    assert_int_equal(worker, 0);
    entry expected[N_ITEMS];
    assert_int_equal(ranking->count, brute_force(asked, ranking->row, NULL, expected));
    for (int32_t rank = 0; rank < ranking->count; rank++)
        assert_int_equal(ranking->items[rank], expected[rank].item);
    for (int32_t item = 0; item < N_ITEMS; item++) {
        const double score = asked->model->scores[ranking->row * N_ITEMS + item];
        if (is_eligible(asked, ranking->row, item))
            assert_true(ranking->all_scores[item] == (isnan(score) ? -INFINITY : score));
        else
            assert_true(isnan(ranking->all_scores[item]));
    }
}

/* An allow list in one filter, met by a deny list in another. */
static void draw_filter(request *asked, double share, rs_random *random)
{
    int32_t allowed[N_ITEMS], denied[N_ITEMS], n_allowed = 0, n_denied = 0;
    for (int32_t item = 0; item < N_ITEMS; item++) {
        const bool is_allowed = rs_random_unit(random) < share, is_denied = rs_random_below(random, 10) == 0;
        asked->allowed[item] = is_allowed && !is_denied;
        allowed[n_allowed] = denied[n_denied] = item;
        n_allowed += is_allowed;
        n_denied += is_denied;
    }
    recsys_filter *rule = NULL;
    assert_ok(recsys_filter_create(N_ITEMS, &rule));
    assert_ok(recsys_filter_allow(rule, n_allowed, allowed));
    assert_ok(recsys_filter_reset(asked->filter));
    assert_ok(recsys_filter_deny(asked->filter, n_denied, denied));
    assert_ok(recsys_filter_intersect(asked->filter, rule));
    asked->includes_seen = rs_random_below(random, 3) == 0;
    assert_ok(recsys_filter_include_seen(asked->filter, asked->includes_seen));
    recsys_filter_free(rule);
}

/* A server's filter changes little from one query to the next: here it loses the users' favourites, then regains them.
 */
static void check_small_changes(const request *asked, const int32_t *users)
{
    request narrower = *asked;
    assert_ok(recsys_filter_create(N_ITEMS, &narrower.filter));
    assert_ok(recsys_filter_intersect(narrower.filter, asked->filter));
    assert_ok(recsys_filter_include_seen(narrower.filter, asked->includes_seen));
    for (int64_t user = 0; user < N_USERS; user += 3)
        if (batch_counts[user] > 0) {
            assert_ok(recsys_filter_deny(narrower.filter, 1, batch_items + user * asked->n));
            narrower.allowed[batch_items[user * asked->n]] = false;
        }
    check_batch_and_single(&narrower, users);
    check_batch_and_single(asked, users);
    recsys_filter_free(narrower.filter);
}

/* Checks recsys_predict against the definition, and then takes its roundings, by which the lists must be exact. */
static void adopt_predictions(served *model, const int32_t *items)
{
    for (int32_t user = 0; user < N_USERS; user++) {
        int32_t users[N_ITEMS];
        float predicted[N_ITEMS], alone = 0;
        double *scores = model->scores + (int64_t)user * N_ITEMS, largest = 0;
        for (int32_t item = 0; item < N_ITEMS; item++) {
            users[item] = user;
            largest = fmax(largest, fabs(scores[item]));
        }
        assert_ok(recsys_predict(model->predictor, N_ITEMS, users, items, predicted));
        assert_ok(recsys_predict(model->predictor, 1, &user, &user, &alone));
        assert_near(alone, predicted[user], 0);
        for (int32_t item = 0; item < N_ITEMS; item++)
            if (!isnan(scores[item])) {
                assert_near(predicted[item], scores[item], 1e-5 * largest + 1e-42);
                scores[item] = model->has_dislikes[user] && predicted[item] <= 0 ? NAN : predicted[item];
            }
    }
}

static void check_model(served model, bool backfills, int32_t seed)
{
    static const double shares[] = {1, 0.5, 0.1, 0.004, 0.4, 0};
    static const int32_t lengths[] = {1, 3, 20, 20, 70, MAX_N, 0};
    rs_random random = rs_random_stream(seed, 0);
    int32_t *indices = all_indices(N_ITEMS);
    adopt_predictions(&model, indices);

    request asked = {&model, backfills, .n = 10};
    for (int32_t item = 0; item < N_ITEMS; item++)
        asked.allowed[item] = true;
    check_batch_and_single(&asked, indices);
    assert_ok(recsys_filter_create(N_ITEMS, &asked.filter));
    for (int32_t k = 0; k < RS_COUNT(shares); k++) {
        asked.n = lengths[(seed + k) % RS_COUNT(lengths)];
        draw_filter(&asked, shares[k], &random);
        check_batch_and_single(&asked, indices);
        check_small_changes(&asked, indices);
        check_rerank(&asked, indices, &random);
        const rs_batch batch = {N_USERS, indices, asked.n, asked.filter, .all_scores = true};
        assert_ok(rs_predictor_stream(model.predictor, 1, &batch, check_streamed, &asked));
    }
    recsys_filter_free(asked.filter);
    rs_free(indices);
    served_free(&model);
}

/* Odd rounds back-fill. */
static recsys_options *options_for(int32_t simd, int32_t round)
{
    return with("simd=%s backfill=%d threads=%d clip=false", rs_simd_name(simd), round % 2, 1 + round % 3);
}

TEST(slim_lists_are_exact)
{
    for (int32_t simd = RS_SIMD_BASELINE, round = 0; simd <= rs_best_simd(); simd++)
        for (int32_t repeat = 0; repeat < 4; repeat++, round++)
            check_model(serve_slim(N_USERS, N_ITEMS, options_for(simd, round)), round % 2, round);
}

TEST(factor_lists_are_exact)
{
    static const factor_shape shapes[] = {
        {1, false, 1, 0},  {2, true, 1, 0},      {19, false, 1e-21F, 0}, {20, true, 0.1F, 0}, {33, false, 1e12F, 1},
        {64, false, 1, 0}, {64, true, 1e-4F, 0}, {100, false, 1, 50},    {515, false, 1, -3},
    };
    for (int32_t simd = RS_SIMD_BASELINE, round = 0; simd <= rs_best_simd(); simd++)
        for (int32_t k = 0; k < RS_COUNT(shapes); k++, round++)
            check_model(serve_factors(N_USERS, N_ITEMS, shapes[k], options_for(simd, round)), round % 2, round);
}

TEST(popularity_lists_are_exact)
{
    for (int32_t round = 0; round < 4; round++)
        check_model(serve_popularity(N_USERS, N_ITEMS, options_for(RS_SIMD_AUTO, round)), round % 2, 2 * round);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slim_lists_are_exact),
        cmocka_unit_test(factor_lists_are_exact),
        cmocka_unit_test(popularity_lists_are_exact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
