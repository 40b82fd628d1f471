/* model=next_item, against its objective with every context written out. */
#include "core/cpu.h"
#include "core/random.h"
#include "support/check.h"
#include "support/item_models.h"
#include "support/saved.h"

#include <recsys/recsys.h>

#include <math.h>
#include <string.h>

enum { N_USERS = 120, N_ITEMS = 15, LONGEST = 12, MOST_EVENTS = N_USERS * LONGEST };

/* Each user's events are together and oldest first. */
typedef struct {
    int32_t n_events, users[MOST_EVENTS], items[MOST_EVENTS];
    float values[MOST_EVENTS];
    double times[MOST_EVENTS];
} event_log;

/* Mostly an item is followed by the next one, but every two items meet. Items repeat, and a pair keeps one value. */
static event_log random_log(int64_t seed, bool has_values)
{
    event_log log = {0};
    rs_random random = rs_random_stream(seed, 0);
    for (int32_t user = 0; user < N_USERS; user++) {
        int32_t item = user % N_ITEMS;
        double time = 1e9;
        for (int32_t k = user % (LONGEST + 1); k > 0; k--, log.n_events++) {
            item = rs_random_below(&random, 3) ? (item + 1) % N_ITEMS : (int32_t)rs_random_below(&random, N_ITEMS);
            log.users[log.n_events] = user;
            log.items[log.n_events] = item;
            log.values[log.n_events] = has_values ? (float)((user + 2 * item) % 6) - 1 : 1;
            log.times[log.n_events] = time += 10.0 * rs_random_below(&random, 4);
        }
    }
    return log;
}

static recsys_urm *urm_of(const event_log *log)
{
    recsys_urm *urm = NULL;
    assert_ok(recsys_urm_from_triplets(N_USERS, N_ITEMS, log->n_events, log->users, log->items, log->values, log->times,
                                       NULL, &urm));
    return urm;
}

static event_log without_zeros(const event_log *log)
{
    event_log kept = {0};
    for (int32_t k = 0; k < log->n_events; k++) {
        kept.users[kept.n_events] = log->users[k];
        kept.items[kept.n_events] = log->items[k];
        kept.values[kept.n_events] = log->values[k];
        kept.times[kept.n_events] = log->times[k];
        kept.n_events += log->values[k] != 0;
    }
    return kept;
}

typedef struct {
    double context, half_life, backward, l1, l2;
    bool nonnegative;
} objective;

/* The context of event t on one side, in full. False if there is none. */
static bool write_context(const event_log *log, objective wanted, int32_t t, int step, double x[N_ITEMS])
{
    memset(x, 0, N_ITEMS * sizeof *x);
    int32_t k = t + step, distance = 0;
    for (; k >= 0 && k < log->n_events && log->users[k] == log->users[t]; k += step, distance++) {
        const double age = wanted.half_life > 0 ? fabs(log->times[k] - log->times[t + step]) / wanted.half_life : 0;
        x[log->items[k]] += log->values[k] * exp2(-distance / wanted.context - age);
    }
    return distance > 0;
}

/* Checks the optimality conditions of one target, to a share `margin` of its scale, and returns its objective. */
static double check_target(const event_log *log, objective wanted, const recsys_slim *model, int32_t target,
                           double margin)
{
    double s[N_ITEMS], x[N_ITEMS], pulls[N_ITEMS] = {0}, squares[N_ITEMS] = {0}, value = 0, empty = 0;
    for (int32_t i = 0; i < N_ITEMS; i++)
        s[i] = weight_of(model, i, target);
    for (int32_t row = 0; row < 2 * log->n_events; row++) {
        if (!write_context(log, wanted, row / 2, row % 2 ? 1 : -1, x))
            continue;
        const double weight = row % 2 ? wanted.backward : 1;
        double residual = log->items[row / 2] == target ? log->values[row / 2] : 0;
        empty += weight * residual * residual;
        for (int32_t i = 0; i < N_ITEMS; i++)
            residual -= x[i] * s[i];
        for (int32_t i = 0; i < N_ITEMS; i++) {
            pulls[i] += weight * x[i] * residual;
            squares[i] += weight * x[i] * x[i];
        }
        value += weight * residual * residual / 2;
    }
    for (int32_t i = 0; i < N_ITEMS; i++) {
        const double pull = pulls[i] - wanted.l2 * s[i];
        const double excess = fmax(0, (wanted.nonnegative ? pull : fabs(pull)) - wanted.l1);
        const double violation = s[i] == 0 ? excess : pull - copysign(wanted.l1, s[i]);
        assert_near(i == target ? s[i] : violation, 0, margin * sqrt((squares[i] + wanted.l2) * empty));
        assert_true(s[i] >= 0 || !wanted.nonnegative);
        value += wanted.l2 / 2 * s[i] * s[i] + wanted.l1 * fabs(s[i]);
    }
    return value;
}

static void check_optimal(const event_log *log, objective wanted, const char *solver, double margin)
{
    recsys_urm *urm = urm_of(log);
    const event_log fitted = without_zeros(log);
    for (int32_t simd = RS_SIMD_BASELINE; simd <= rs_best_simd(); simd++) {
        recsys_slim *model = fit_item_model(
            urm, with("model=next_item %s context=%g recency_half_life=%g backward=%g l2=%g simd=%s", solver,
                      wanted.context, wanted.half_life, wanted.backward, wanted.l2, rs_simd_name(simd)));
        double total = 0;
        for (int32_t target = 0; target < N_ITEMS; target++)
            total += check_target(&fitted, wanted, model, target, margin);
        assert_near(recsys_slim_objective(model) / total, 1, margin);
        assert_int_equal(recsys_slim_n_unconverged(model), 0);
        recsys_slim_free(model);
    }
    recsys_urm_free(urm);
}

/* A long context is never cut off in so short a history, so the answer is exact. A short one is, at a small cost. */
TEST(both_solvers_reach_the_optimum)
{
    for (int variant = 0; variant < 8; variant++) {
        const event_log log = random_log(variant, variant & 1);
        const bool is_long = variant & 2;
        const double margin = is_long ? 5e-4 : 0.04, half_life = is_long ? 300 : 40;
        objective wanted = {is_long ? 6 : 1.5, variant & 4 ? half_life : 0, 0.1 + 0.1 * variant, 0, 5};
        check_optimal(&log, wanted, "solver=cholesky", margin);
        wanted.l1 = 0.5;
        check_optimal(&log, wanted, "l1=0.5 nonnegative=false tolerance=1e-4 max_iterations=1000", margin);
    }
}

TEST(weights_are_not_negative_by_default)
{
    const event_log log = random_log(9, false);
    check_optimal(&log, (objective){6, 0, 0.25, 0, 5, true}, "tolerance=1e-4 max_iterations=1000", 5e-4);
}

TEST(both_solvers_weight_by_degree_alike)
{
    const event_log log = random_log(10, false);
    recsys_urm *urm = urm_of(&log);
    const char *weighting =
        "model=next_item l2=9 user_exponent=0.5 l2_exponent=1 source_exponent=0.3 target_exponent=0.2";
    recsys_slim *closed = fit_item_model(urm, with("%s solver=cholesky", weighting));
    recsys_slim *descended = fit_item_model(urm, with("%s nonnegative=false tolerance=1e-4", weighting));
    recsys_slim *plain = fit_item_model(urm, with("model=next_item l2=9 solver=cholesky"));
    assert_weights_near(closed, descended, 1e-3);
    assert_true(fabs(recsys_slim_objective(closed) / recsys_slim_objective(plain) - 1) > 0.01);
    recsys_slim_free(closed);
    recsys_slim_free(descended);
    recsys_slim_free(plain);
    recsys_urm_free(urm);
}

TEST(the_power_comes_before_the_scales)
{
    const event_log log = random_log(13, false);
    recsys_urm *urm = urm_of(&log);
    const char *fit = "model=next_item solver=cholesky l2=9", *scales = "source_exponent=0.7 target_exponent=0.4";
    recsys_slim *plain = fit_item_model(urm, with("%s", fit)),
                *scaled = fit_item_model(urm, with("%s %s", fit, scales));
    recsys_slim *both = fit_item_model(urm, with("%s %s weight_exponent=0.5", fit, scales));
    for (int32_t i = 0; i < N_ITEMS; i++)
        for (int32_t j = 0; j < N_ITEMS; j++)
            if (i != j)
                assert_near(weight_of(both, i, j), weight_of(scaled, i, j) / sqrt(fabs(weight_of(plain, i, j))), 1e-5);
    recsys_slim_free(plain);
    recsys_slim_free(scaled);
    recsys_slim_free(both);
    recsys_urm_free(urm);
}

TEST(one_neighbour_is_the_item_that_comes_before)
{
    const event_log log = random_log(11, false);
    recsys_urm *urm = urm_of(&log);
    recsys_slim *model = fit_item_model(urm, with("model=next_item neighbours=1 context=1"));
    assert_int_equal(recsys_slim_n_weights(model), N_ITEMS);
    for (int32_t item = 0; item < N_ITEMS; item++)
        assert_true(weight_of(model, item, (item + 1) % N_ITEMS) > 0);
    recsys_slim_free(model);
    recsys_urm_free(urm);
}

static int32_t first_after(const recsys_model *model, int32_t older, int32_t newer)
{
    recsys_predictor *predictor = NULL;
    int32_t item = -1, count = 0;
    float score = 0;
    assert_ok(recsys_predictor_from_model(model, NULL, NULL, &predictor));
    assert_ok(
        recsys_recommend_for_history(predictor, 2, (int32_t[]){older, newer}, NULL, 1, NULL, &item, &score, &count));
    recsys_predictor_free(predictor);
    return item;
}

TEST(a_loaded_model_follows_the_latest_event_with_no_option)
{
    event_log log = {0};
    for (int32_t k = 0; k < 3 * N_ITEMS; k++, log.n_events++) {
        log.users[k] = k / 3;
        log.items[k] = (k / 3 + k % 3) % N_ITEMS;
        log.values[k] = 1;
        log.times[k] = k;
    }
    recsys_urm *urm = urm_of(&log);
    recsys_model *model = NULL, *loaded = NULL;
    assert_ok(recsys_fit(urm, with("model=next_item"), &model));
    assert_ok(recsys_model_save(model, "model"));
    assert_ok(recsys_model_load("model", NULL, &loaded));
    assert_int_equal(first_after(loaded, 3, 12), 13);
    assert_int_equal(first_after(loaded, 12, 3), 4);
    recsys_model_free(model);
    recsys_model_free(loaded);
    recsys_urm_free(urm);
}

TEST(an_update_is_the_fit_of_all_the_events)
{
    event_log log = random_log(12, false);
    recsys_urm *after = urm_of(&log);
    log.n_events -= 40;
    recsys_urm *before = urm_of(&log);
    recsys_slim *old = fit_item_model(before, with("model=next_item")), *updated = NULL;
    recsys_slim *refitted = fit_item_model(after, with("%s", recsys_slim_options_used(old)));
    assert_ok(recsys_slim_update(old, before, after, NULL, &updated));
    assert_weights_near(updated, refitted, 0);
    assert_true(recsys_slim_objective(updated) > recsys_slim_objective(old));
    recsys_slim_free(old);
    recsys_slim_free(updated);
    recsys_slim_free(refitted);
    recsys_urm_free(before);
    recsys_urm_free(after);
}

/* Its contexts are all but equal, and its sums long. */
TEST(a_user_who_goes_back_and_forth_for_ever_does_no_harm)
{
    enum { MANY = 100000 };
    static int32_t users[MANY], items[MANY];
    static double times[MANY];
    for (int32_t k = 0; k < MANY; k++) {
        items[k] = k % 3;
        times[k] = k;
    }
    recsys_urm *urm = NULL;
    assert_ok(recsys_urm_from_triplets(1, 3, MANY, users, items, NULL, times, NULL, &urm));
    for (int inverts = 0; inverts <= 1; inverts++) {
        recsys_slim *model = fit_item_model(urm, with("model=next_item solver=%s", inverts ? "cholesky" : "cd"));
        assert_true(weight_of(model, 0, 1) > 0 && weight_of(model, 0, 1) < 1);
        assert_true(weight_of(model, 0, 1) > weight_of(model, 2, 1));
        recsys_slim_free(model);
    }
    recsys_urm_free(urm);
}

TEST(what_it_cannot_learn_from_is_refused)
{
    recsys_urm *urm = urm_taking(random_csr(9, 9, 0.5, VALUES_ONES, 1));
    recsys_model *model = NULL;
    assert_fails(recsys_fit(urm, with("model=next_item"), &model), RECSYS_ERROR_DATA, "needs the order");
    assert_fails(recsys_fit(urm, with("model=slim context=3"), &model), RECSYS_ERROR_OPTION, "context");
    recsys_urm_free(urm);

    bytes_to_file("ann tea\nbob jam\n", 16, "lists");
    assert_ok(recsys_urm_read("lists", with("format=adjacency"), &urm));
    assert_fails(recsys_fit(urm, with("model=next_item"), &model), RECSYS_ERROR_DATA, "no user has two");
    recsys_urm_free(urm);

    bytes_to_file("ann tea jam\n", 12, "lists");
    assert_ok(recsys_urm_read("lists", with("format=adjacency"), &urm));
    assert_fails(recsys_fit(urm, with("model=next_item recency_half_life=9"), &model), RECSYS_ERROR_DATA, "times");
    assert_fails(recsys_fit(urm, with("model=next_item neighbours=0"), &model), RECSYS_ERROR_OPTION, "solver=cholesky");
    recsys_urm_free(urm);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_solvers_reach_the_optimum),
        cmocka_unit_test(weights_are_not_negative_by_default),
        cmocka_unit_test(both_solvers_weight_by_degree_alike),
        cmocka_unit_test(the_power_comes_before_the_scales),
        cmocka_unit_test(one_neighbour_is_the_item_that_comes_before),
        cmocka_unit_test(a_loaded_model_follows_the_latest_event_with_no_option),
        cmocka_unit_test(an_update_is_the_fit_of_all_the_events),
        cmocka_unit_test(a_user_who_goes_back_and_forth_for_ever_does_no_harm),
        cmocka_unit_test(what_it_cannot_learn_from_is_refused),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
