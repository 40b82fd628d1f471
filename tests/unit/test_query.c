/* Recency, trend, boosts and caps, against their definitions and brute force. */
#include "core/random.h"
#include "support/entries.h"
#include "support/saved.h"

#include <recsys/recsys.h>

#include <math.h>
#include <string.h>

enum { N_USERS = 90, N_ITEMS = 700, N_RATED = 650, N_EVENTS = 1500, MAX_NEW = 6 };

/* In order of time, with repeats. User 0 has none, and the popular items drift. */
static struct {
    int32_t users[N_EVENTS], items[N_EVENTS];
    float values[N_EVENTS];
    double times[N_EVENTS];
} events;
static int32_t every_item[N_ITEMS];

static int make_events(void **state)
{
    rs_random random = rs_random_stream(1, 0);
    for (int32_t k = 0; k < N_EVENTS; k++) {
        const double user = rs_random_unit(&random), item = rs_random_unit(&random);
        events.users[k] = 1 + (int32_t)((N_USERS - 1) * user * user);
        events.items[k] = ((int32_t)(N_RATED * item * item * item) + k / 20) % N_RATED;
        events.values[k] = (float)(1 + rs_random_below(&random, 5));
        events.times[k] = 1000 + 10 * floor(k / 3.0);
    }
    for (int32_t item = 0; item < N_ITEMS; item++)
        every_item[item] = item;
    return enter_scratch_folder(state);
}

static recsys_urm *log_of(int32_t first, int32_t end)
{
    recsys_urm *urm = NULL;
    assert_ok(recsys_urm_from_triplets(N_USERS, N_ITEMS, end - first, events.users + first, events.items + first,
                                       events.values + first, events.times + first, NULL, &urm));
    return urm;
}

/* Through a file, so that the model has to record its settings. */
static recsys_predictor *serve(const recsys_urm *log, const recsys_options *fit, const recsys_options *options)
{
    recsys_model *model = NULL;
    recsys_predictor *predictor = NULL;
    assert_ok(recsys_fit(log, fit, &model));
    assert_ok(recsys_model_save(model, "model"));
    recsys_model_free(model);
    assert_ok(recsys_predictor_open("model", log, options, &predictor));
    return predictor;
}

static const char *const models[] = {"model=knn top_k=6",
                                     "model=knn top_k=200",
                                     "model=ease l2=20",
                                     "model=mf factors=12 max_iterations=3",
                                     "model=mf factors=5 max_iterations=3 feedback=explicit",
                                     "model=popular"};
enum { N_MODELS = sizeof models / sizeof *models };

static void score_all(recsys_predictor *predictor, int32_t user, float *scores)
{
    int32_t users[N_ITEMS];
    for (int32_t item = 0; item < N_ITEMS; item++)
        users[item] = user;
    assert_ok(recsys_predict(predictor, N_ITEMS, users, every_item, scores));
}

typedef struct {
    int32_t count, items[N_ITEMS];
    float scores[N_ITEMS];
} list;

/* The trend of the first `end` events: each item's lift and share. Returns the mean value of the first `n_fitted`. */
static double define_trend(int32_t n_fitted, int32_t end, double half_life, double *lifts, double *shares)
{
    static float cells[N_USERS][N_ITEMS];
    double lifetime[N_ITEMS] = {0}, recent[N_ITEMS] = {0}, total = 0, sum = 0, n_entries = 0;
    memset(cells, 0, sizeof cells);
    for (int32_t k = 0; k < end; k++) {
        const double weight = exp2((events.times[k] - events.times[end - 1]) / half_life);
        lifetime[events.items[k]]++;
        recent[events.items[k]] += weight;
        total += weight;
        if (k >= n_fitted)
            continue;
        float *cell = &cells[events.users[k]][events.items[k]];
        n_entries += *cell == 0;
        sum += events.values[k] - *cell;
        *cell = events.values[k];
    }
    for (int32_t item = 0; item < N_ITEMS; item++) {
        lifts[item] = (recent[item] + 1) / (lifetime[item] * total / end + 1);
        shares[item] = recent[item] / total;
    }
    return sum / n_entries;
}

static void check_trend(recsys_predictor *trending, recsys_predictor *plain, int32_t n_fitted, int32_t end)
{
    double lifts[N_ITEMS], shares[N_ITEMS];
    const double mean = define_trend(n_fitted, end, 400, lifts, shares);
    for (int32_t user = 0; user < N_USERS; user += 11) {
        float own[N_ITEMS], served[N_ITEMS];
        score_all(plain, user, own);
        score_all(trending, user, served);
        for (int32_t item = 0; item < N_ITEMS; item++) {
            const double scaled = own[item] * lifts[item], added = 3 * mean * shares[item];
            assert_near(served[item], scaled + added, 1e-5 * (fabs(scaled) + added));
        }
    }
}

TEST(a_trend_is_as_defined_whether_recorded_overridden_or_refreshed)
{
    recsys_urm *early = log_of(0, 900), *late = log_of(900, N_EVENTS), *whole = log_of(0, N_EVENTS);
    for (int32_t m = 0; m < N_MODELS; m++) {
        const char *values = strstr(models[m], "explicit") || strstr(models[m], "popular") ? "" : "values=raw";
        recsys_predictor *recorded = serve(early, with("%s %s trend=3 trend_half_life=400", models[m], values), NULL);
        recsys_predictor *plain = NULL, *other = NULL;
        assert_ok(recsys_predictor_open("model", early, with("trend=0 clip=false"), &plain));
        check_trend(recorded, plain, 900, 900);
        for (int32_t k = 0; k < 2; k++) {
            assert_ok(recsys_predictor_refresh_trend(recorded, k == 0 ? late : whole, &other));
            check_trend(other, plain, 900, N_EVENTS);
            recsys_predictor_free(other);
        }
        check_trend(recorded, plain, 900, 900);
        other = serve(early, with("%s %s", models[m], values), with("trend=3 trend_half_life=400"));
        check_trend(other, plain, 900, 900);
        assert_fails(recsys_predictor_refresh_trend(plain, late, &other), RECSYS_ERROR_ARGUMENT, "no trend");
        assert_fails(recsys_predictor_open("model", NULL, with("trend=1"), &other), RECSYS_ERROR_ARGUMENT, "histories");
        recsys_predictor_free(other);
        recsys_predictor_free(plain);
        recsys_predictor_free(recorded);
    }
    recsys_urm_free(early);
    recsys_urm_free(late);
    recsys_urm_free(whole);
}

/* One random request, and what brute force needs to answer it. */
typedef struct {
    int32_t user, n, limit, groups[N_ITEMS];
    bool has_backfill, is_allowed[N_ITEMS], has_evidence[N_ITEMS];
    float scores[N_ITEMS], popularity[N_ITEMS];
} request;

static bool is_better(const request *asked, int32_t item, int32_t best)
{
    if (best < 0 || asked->has_evidence[item] != asked->has_evidence[best])
        return best < 0 || asked->has_evidence[item];
    const float *by = asked->has_evidence[item] ? asked->scores : asked->popularity;
    return by[item] > by[best];
}

static void check_list(const request *asked, const list *served)
{
    bool is_open[N_ITEMS];
    int32_t n_members[N_ITEMS] = {0}, count = 0;
    for (int32_t item = 0; item < N_ITEMS; item++)
        is_open[item] = asked->is_allowed[item] && (asked->has_evidence[item] || asked->has_backfill);
    for (; count < asked->n; count++) {
        int32_t best = -1;
        for (int32_t item = 0; item < N_ITEMS; item++)
            if (is_open[item] && (asked->groups[item] < 0 || n_members[asked->groups[item]] < asked->limit) &&
                is_better(asked, item, best))
                best = item;
        if (best < 0)
            break;
        assert_int_equal(served->items[count], best);
        assert_true(served->scores[count] == (asked->has_evidence[best] ? asked->scores[best] : -INFINITY));
        is_open[best] = false;
        if (asked->groups[best] >= 0)
            n_members[asked->groups[best]]++;
    }
    assert_int_equal(served->count, count);
}

static void draw_rules(rs_random *random, recsys_query *query, request *asked, float *boosts)
{
    const int32_t n_groups = (int32_t[]){0, 3, 20, 200}[rs_random_below(random, 4)];
    const double spread = (double[]){0, 1, 6}[rs_random_below(random, 3)];
    asked->limit = 1 + (int32_t)rs_random_below(random, 3);
    for (int32_t item = 0; item < N_ITEMS; item++) {
        asked->groups[item] = n_groups == 0 || item % 97 == 0 ? -1 : (int32_t)rs_random_below(random, n_groups);
        boosts[item] = (float)exp2(round(spread * (2 * rs_random_unit(random) - 1)));
    }
    assert_ok(recsys_query_set_cap(query, N_ITEMS, n_groups > 0 ? asked->groups : NULL, asked->limit));
    assert_ok(recsys_query_set_boosts(query, spread > 0 ? N_ITEMS : 0, every_item, boosts));
}

static void draw_filter(rs_random *random, recsys_filter *filter, request *asked)
{
    const double share = (double[]){1, 0.6, 0.03}[rs_random_below(random, 3)];
    const bool includes_seen = rs_random_below(random, 3) == 0;
    assert_ok(recsys_filter_reset(filter));
    assert_ok(recsys_filter_include_seen(filter, includes_seen));
    for (int32_t item = 0; item < N_ITEMS; item++) {
        asked->is_allowed[item] = rs_random_unit(random) < share;
        assert_ok(recsys_filter_deny(filter, !asked->is_allowed[item], &item));
    }
    for (int32_t k = 0; k < N_EVENTS && !includes_seen; k++)
        asked->is_allowed[events.items[k]] &= events.users[k] != asked->user;
}

TEST(without_times_a_trend_adds_popularity)
{
    recsys_urm *log = NULL;
    assert_ok(recsys_urm_from_triplets(N_USERS, N_ITEMS, N_EVENTS, events.users, events.items, NULL, NULL,
                                       with("duplicates=last"), &log));
    recsys_predictor *popular = serve(log, with("model=popular"), NULL);
    float counts[N_ITEMS], own[N_ITEMS], served[N_ITEMS];
    score_all(popular, 1, counts);
    for (int32_t m = 0; m < N_MODELS; m++) {
        recsys_predictor *trending = serve(log, with("%s trend=3", models[m]), NULL), *plain = NULL;
        assert_ok(recsys_predictor_open("model", log, with("trend=0 clip=false"), &plain));
        for (int32_t user = 0; user < N_USERS; user += 11) {
            score_all(plain, user, own);
            score_all(trending, user, served);
            for (int32_t item = 0; item < N_ITEMS; item++) {
                const double added = 3.0 * counts[item] / (double)recsys_urm_n_entries(log);
                assert_near(served[item], own[item] + added, 1e-5 * (fabsf(own[item]) + added));
            }
        }
        recsys_predictor_free(plain);
        recsys_predictor_free(trending);
    }
    recsys_predictor_free(popular);
    recsys_urm_free(log);
}

/* Evidence is the model's own, as a plain predictor lists it, or any event of the item under a trend. */
static void find_evidence(recsys_predictor *plain, bool has_trend, recsys_filter *filter, request *asked)
{
    list all;
    assert_ok(recsys_filter_reset(filter));
    assert_ok(recsys_filter_include_seen(filter, 1));
    assert_ok(recsys_recommend(plain, 1, &asked->user, N_ITEMS, filter, all.items, NULL, &all.count));
    memset(asked->has_evidence, 0, sizeof asked->has_evidence);
    for (int32_t k = 0; k < all.count; k++)
        asked->has_evidence[all.items[k]] = true;
    for (int32_t k = 0; k < N_EVENTS && has_trend; k++)
        asked->has_evidence[events.items[k]] = true;
}

static void check_explanation(recsys_query *query, int32_t item, float score, double gain_over_plain,
                              recsys_predictor *unboosted, int32_t user)
{
    list reasons, plain;
    float remainder = 0, unused = 0;
    assert_ok(recsys_query_explain(query, item, N_ITEMS, reasons.items, reasons.scores, &reasons.count, &remainder));
    assert_ok(recsys_explain(unboosted, user, 0, NULL, NULL, item, N_ITEMS, plain.items, plain.scores, &plain.count,
                             &unused));
    double sum = remainder;
    assert_int_equal(reasons.count, plain.count);
    for (int32_t k = 0; k < reasons.count; k++) {
        assert_near(reasons.scores[k], gain_over_plain * plain.scores[k], 0);
        sum += reasons.scores[k];
    }
    assert_near(sum, score, 1e-5 * (fabsf(score) + fabsf(remainder)));
}

static void check_requests(const recsys_urm *log, const char *model, bool has_trend, bool has_backfill)
{
    const char *trend = has_trend ? "trend=2 trend_half_life=300" : "";
    recsys_predictor *popular = serve(log, with("model=popular %s", trend), NULL), *plain = NULL;
    recsys_predictor *predictor = serve(log, with("%s %s recency=%d", model, trend, 4 * has_backfill),
                                        with("clip=false backfill=%d", has_backfill));
    assert_ok(recsys_predictor_open("model", log, with("trend=0"), &plain));
    recsys_query *query = NULL;
    recsys_filter *filter = NULL;
    assert_ok(recsys_query_create(predictor, &query));
    assert_ok(recsys_filter_for_items(predictor, &filter));
    recsys_predictor *own = recsys_query_predictor(query);

    rs_random random = rs_random_stream(2, has_trend + 2 * has_backfill);
    for (int32_t round = 0; round < 40; round++) {
        request asked = {round % 8 ? (int32_t)rs_random_below(&random, N_USERS) : 0,
                         (int32_t[]){1, 10, 10, 40, 150}[round % 5], .has_backfill = has_backfill};
        float boosts[N_ITEMS];
        draw_rules(&random, query, &asked, boosts);
        find_evidence(plain, has_trend, filter, &asked);
        draw_filter(&random, filter, &asked);
        score_all(predictor, asked.user, asked.scores);
        score_all(popular, 0, asked.popularity);
        for (int32_t item = 0; item < N_ITEMS; item++) {
            asked.scores[item] *= boosts[item]; /* a power of 2, so exactly */
            asked.popularity[item] *= boosts[item];
        }

        list served;
        assert_ok(recsys_query_set_history(query, asked.user, 0, NULL, NULL, NULL));
        assert_ok(recsys_query_recommend(query, asked.n, filter, served.items, served.scores, &served.count));
        check_list(&asked, &served);
        if (served.count > 0 && !recsys_is_backfill(served.scores[0]))
            check_explanation(query, served.items[0], served.scores[0], boosts[served.items[0]], predictor, asked.user);

        int32_t counts[3];
        assert_ok(recsys_recommend(own, 3, (int32_t[]){asked.user, 5, 0}, asked.n, filter, served.items, served.scores,
                                   counts));
        served.count = counts[0];
        check_list(&asked, &served);

        const int64_t n_candidates = round % 2 ? 60 : 500;
        assert_ok(recsys_rerank(own, 1, &asked.user, (int64_t[]){0, n_candidates}, every_item + N_ITEMS - n_candidates,
                                asked.n, filter, served.items, served.scores, &served.count));
        memset(asked.is_allowed, 0, N_ITEMS - n_candidates);
        check_list(&asked, &served);
    }
    recsys_filter_free(filter);
    recsys_query_free(query);
    recsys_predictor_free(predictor);
    recsys_predictor_free(plain);
    recsys_predictor_free(popular);
}

TEST(lists_equal_brute_force_under_every_rule)
{
    recsys_urm *log = log_of(0, N_EVENTS);
    for (int32_t k = 0; k < 4 * N_MODELS; k++)
        check_requests(log, models[k / 4], k % 2, k / 2 % 2);
    recsys_urm_free(log);
}

/* Each item's last value and its fade, for a stored user and n later events. */
static void define_recency(int32_t user, int32_t n, const int32_t *items, const double *times, double by_place,
                           double by_age, float *values, double *fades)
{
    int32_t n_later = n;
    double latest = n > 0 ? times[n - 1] : 0;
    for (int32_t k = 0; k < N_EVENTS; k++) {
        n_later += events.users[k] == user;
        latest = events.users[k] == user ? fmax(latest, events.times[k]) : latest;
    }
    memset(values, 0, N_ITEMS * sizeof *values);
    for (int32_t k = 0; k < N_EVENTS + n; k++) {
        if (k < N_EVENTS && events.users[k] != user)
            continue;
        const int32_t item = k < N_EVENTS ? events.items[k] : items[k - N_EVENTS];
        const double age = latest - (k < N_EVENTS ? events.times[k] : times[k - N_EVENTS]);
        n_later--;
        values[item] = k < N_EVENTS ? events.values[k] : 1;
        fades[item] = exp2(-fmin((by_place > 0 ? n_later / by_place : 0) + (by_age > 0 ? age / by_age : 0), 30));
    }
}

TEST(recency_weighs_an_item_model_s_history_by_place_and_age)
{
    recsys_urm *log = log_of(0, N_EVENTS);
    recsys_predictor *plain = serve(log, with("model=knn top_k=50 values=raw"), NULL);
    rs_random random = rs_random_stream(3, 0);
    for (int32_t round = 0; round < 30; round++) {
        const double by_place = (double[]){2.5, 0, 7}[round % 3], by_age = (double[]){0, 900, 2000}[round % 3];
        const int32_t user = (int32_t)rs_random_below(&random, N_USERS + 1) - 1, n = round / 3 % MAX_NEW;
        int32_t items[MAX_NEW];
        double times[MAX_NEW], fades[N_ITEMS] = {0};
        for (int32_t k = 0; k < n; k++) {
            items[k] = 40 + (int32_t)rs_random_below(&random, 12);
            times[k] = 6500 + 200 * k;
        }
        float values[N_ITEMS];
        define_recency(user, n, items, times, by_place, by_age, values, fades);
        for (int32_t item = 0; item < N_ITEMS; item++)
            values[item] *= (float)fades[item];

        recsys_predictor *predictor = NULL;
        recsys_query *query = NULL;
        list served, expected;
        assert_ok(
            recsys_predictor_open("model", log, with("recency=%g recency_half_life=%g", by_place, by_age), &predictor));
        assert_ok(recsys_query_create(predictor, &query));
        recsys_predictor_free(predictor);
        assert_ok(recsys_query_set_history(query, user, n, items, NULL, times));
        assert_ok(recsys_query_recommend(query, 20, NULL, served.items, served.scores, &served.count));
        int32_t history[N_ITEMS];
        for (int32_t item = 0; item < N_ITEMS; item++)
            history[item] = values[item] > 0 ? item : -1;
        assert_ok(recsys_recommend_for_history(plain, N_ITEMS, history, values, 20, NULL, expected.items,
                                               expected.scores, &expected.count));
        assert_int_equal(served.count, expected.count);
        for (int32_t k = 0; k < served.count; k++)
            assert_near(served.scores[k], expected.scores[k], 1e-5 * expected.scores[k]);
        recsys_query_free(query);
    }
    recsys_predictor_free(plain);
    recsys_urm_free(log);
}

/* With one factor, the minimum of sum_i fade_i (rated loss) + (1 - fade_i) (unrated loss) + l2 x^2 is a quotient. */
TEST(recency_fades_a_factor_model_s_entries_into_unrated_cells)
{
    const float factors[] = {1, 2, -1, 0.5F}, values[] = {3, 1, 2};
    for (int is_implicit = 0; is_implicit < 2; is_implicit++) {
        double top = 0, bottom = 0.5 + is_implicit * (1 + 4 + 1 + 0.25);
        for (int32_t k = 0; k < 3; k++) {
            const double fade = exp2(k - 2);
            top += fade * factors[k] * (is_implicit ? 1 + 4 * values[k] : values[k]);
            bottom += fade * factors[k] * factors[k] * (is_implicit ? 4 * values[k] : 1);
        }
        recsys_mf *model = NULL;
        recsys_predictor *predictor = NULL;
        list served;
        assert_ok(recsys_mf_from_factors(
            1, 4, 1, factors, factors, NULL, NULL, NULL, NULL,
            with("l2=0.5 l2_exponent=0 %s", is_implicit ? "feedback=implicit alpha=4" : "feedback=explicit"), &model));
        assert_ok(recsys_predictor_from_mf(model, NULL, with("recency=1"), &predictor));
        assert_ok(recsys_recommend_for_history(predictor, 3, every_item, values, 1, NULL, served.items, served.scores,
                                               &served.count));
        assert_near(served.scores[0], 0.5 * top / bottom, 1e-6);
        recsys_predictor_free(predictor);
        recsys_mf_free(model);
    }
}

TEST(bad_rules_and_times_are_refused)
{
    recsys_urm *log = log_of(0, N_EVENTS), *timeless = urm_from_text("a,x\nb,y", "");
    recsys_predictor *predictor = serve(log, with("model=popular"), NULL);
    recsys_query *query = NULL;
    recsys_model *model = NULL;
    assert_ok(recsys_query_create(predictor, &query));
    assert_fails(recsys_query_set_boosts(query, 1, every_item, (float[]){0}), RECSYS_ERROR_DATA, "boosts[0] is 0");
    assert_fails(recsys_query_set_boosts(query, 1, every_item, (float[]){NAN}), RECSYS_ERROR_DATA, "boosts[0]");
    assert_fails(recsys_query_set_cap(query, 5, every_item, 1), RECSYS_ERROR_ARGUMENT, "groups for 5 items");
    assert_fails(recsys_query_set_cap(query, N_ITEMS, every_item, 0), RECSYS_ERROR_ARGUMENT, "limit is 0");
    assert_fails(recsys_query_set_history(query, 1, 2, every_item, NULL, (double[]){2, 1}), RECSYS_ERROR_DATA,
                 "oldest first");
    assert_fails(recsys_fit(timeless, with("model=popular trend=1 trend_half_life=9"), &model), RECSYS_ERROR_DATA,
                 "times");
    assert_fails(recsys_fit(timeless, with("model=knn recency_half_life=1"), &model), RECSYS_ERROR_DATA, "times");
    recsys_query_free(query);
    recsys_predictor_free(predictor);
    recsys_urm_free(timeless);
    recsys_urm_free(log);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_trend_is_as_defined_whether_recorded_overridden_or_refreshed),
        cmocka_unit_test(without_times_a_trend_adds_popularity),
        cmocka_unit_test(lists_equal_brute_force_under_every_rule),
        cmocka_unit_test(recency_weighs_an_item_model_s_history_by_place_and_age),
        cmocka_unit_test(recency_fades_a_factor_model_s_entries_into_unrated_cells),
        cmocka_unit_test(bad_rules_and_times_are_refused),
    };
    return cmocka_run_group_tests(tests, make_events, leave_scratch_folder);
}
