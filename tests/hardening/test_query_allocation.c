/* A query allocates nothing, in librecsys or in any library below it, even as a predictor's first. */
#include "core/memory.h"
#include "hardening/allocator.h"
#include "support/check.h"
#include "support/served.h"

#include <recsys/query.h>

#include <limits.h>

enum { N_USERS = 300, N_ITEMS = 600, N_EVENTS = 3 * N_ITEMS, N = 10 };

/* The allocator counts down to a failure that never comes. */
static void start_counting(void)
{
    allocator.until_failure = LONG_MAX;
    allocator.mode = FAIL_ALL_FROM_ONE;
}

static long stop_counting(void)
{
    allocator.mode = FAIL_NONE;
    return LONG_MAX - allocator.until_failure;
}

static int32_t items[N_USERS * N], counts[N_USERS], events[N_EVENTS];
static float scores[N_USERS * N];

static recsys_status narrow(recsys_filter *filter, const recsys_filter *rule, int32_t n_allowed)
{
    RS_TRY(recsys_filter_reset(filter));
    RS_TRY(recsys_filter_intersect(filter, rule));
    RS_TRY(recsys_filter_allow(filter, n_allowed, events));
    return recsys_filter_deny(filter, 2, events);
}

/* Short and long lists, and histories from one item to every item thrice. */
static recsys_status ask_everything(recsys_predictor *predictor, const int32_t *users, const recsys_filter *filter)
{
    float remainder = 0;
    RS_TRY(recsys_recommend(predictor, 1, users + 8, N_ITEMS, filter, items, scores, counts));
    RS_TRY(recsys_recommend(predictor, N_USERS, users, N, filter, items, scores, counts));
    RS_TRY(recsys_rerank(predictor, 2, users, (int64_t[]){0, 5, 90}, events, N, filter, items, scores, counts));
    RS_TRY(recsys_predict(predictor, N_USERS, users, events, scores));
    for (int32_t n_events = 1; n_events <= N_EVENTS; n_events *= 42) {
        RS_TRY(recsys_recommend_for_history(predictor, n_events, events, NULL, N, filter, items, scores, counts));
        RS_TRY(recsys_recommend_with_events(predictor, 3, n_events, events, NULL, N, filter, items, scores, counts));
        RS_TRY(recsys_explain(predictor, 3, n_events, events, NULL, 1, N, items, scores, counts, &remainder));
    }
    return RECSYS_OK;
}

typedef enum { POPULARITY, SLIM, FACTORS } model_kind;

static recsys_status serve(recsys_predictor *predictor, model_kind kind, const int32_t *users, recsys_filter *filter,
                           const recsys_filter *rule)
{
    RS_TRY(ask_everything(predictor, users, NULL));
    for (int32_t n_allowed = 4; n_allowed < N_ITEMS; n_allowed *= 60) {
        RS_TRY(narrow(filter, rule, n_allowed));
        RS_TRY(ask_everything(predictor, users, filter));
    }
    if (kind != POPULARITY)
        RS_TRY(recsys_similar_items(predictor, 1, N, filter, items, scores, counts));
    return kind == FACTORS ? recsys_similar_users(predictor, 1, N, NULL, items, scores, counts) : RECSYS_OK;
}

static recsys_status serve_under_rules(recsys_query *query, const int32_t *users, const recsys_filter *filter)
{
    float remainder = 0;
    RS_TRY(recsys_query_set_history(query, 3, N_EVENTS, events, NULL, (double[N_EVENTS]){0}));
    RS_TRY(recsys_query_recommend(query, N, filter, items, scores, counts));
    RS_TRY(recsys_query_explain(query, 1, N, items, scores, counts, &remainder));
    return ask_everything(recsys_query_predictor(query), users, NULL);
}

static void check_model(served model, model_kind kind)
{
    int32_t *users = all_indices(N_USERS);
    recsys_filter *filter = NULL, *rule = NULL;
    recsys_predictor *clone = NULL;
    assert_ok(recsys_filter_create(N_ITEMS, &filter));
    assert_ok(recsys_filter_create(N_ITEMS, &rule));
    start_counting();
    assert_ok(recsys_predictor_clone(model.predictor, &clone));
    assert_true(stop_counting() > 0);

    recsys_query *query = NULL;
    assert_ok(recsys_query_create(model.predictor, &query));
    assert_ok(recsys_query_set_cap(query, N_ITEMS, events, 1));
    assert_ok(recsys_query_set_boosts(query, 1, events, &(float){2}));

    start_counting();
    recsys_status status = serve(clone, kind, users, filter, rule);
    if (status == RECSYS_OK)
        status = serve_under_rules(query, users, filter);
    assert_int_equal(stop_counting(), 0);
    assert_ok(status);
    recsys_query_free(query);
    recsys_predictor_free(clone);
    recsys_filter_free(filter);
    recsys_filter_free(rule);
    rs_free(users);
    served_free(&model);
}

TEST(queries_allocate_nothing)
{
    for (int32_t k = 0; k < N_EVENTS; k++)
        events[k] = k * 77 % N_ITEMS;
    const recsys_options *options = with("backfill=true recency=5");
    check_model(serve_popularity(N_USERS, N_ITEMS, options), POPULARITY);
    check_model(serve_slim(N_USERS, N_ITEMS, options), SLIM);
    check_model(serve_factors(N_USERS, N_ITEMS, (factor_shape){24, false, 1, 0}, options), FACTORS);
    check_model(serve_factors(N_USERS, N_ITEMS, (factor_shape){24, true, 1, 0}, options), FACTORS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(queries_allocate_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
