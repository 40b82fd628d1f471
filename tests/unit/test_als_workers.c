/* ALS by several workers, which here take turns in one process. */
#include "core/numbers.h"
#include "support/check.h"
#include "support/factor_models.h"
#include "support/saved.h"
#include "urm/urm.h"

#include <recsys/recsys.h>

#include <math.h>

enum { N_USERS = 230, N_ITEMS = 120, MOST_WORKERS = 4 };

typedef struct {
    int32_t size;
    int32_t starts[2][MOST_WORKERS + 1];
    recsys_als_worker *workers[MOST_WORKERS];
} team;

static recsys_urm *ratings;

/* Counts that grow from user to user, with a few huge ones, so that no block is typical of the whole. */
static recsys_urm *play_counts(void)
{
    recsys_urm *counts = sample_urm(N_USERS, N_ITEMS, 0.1, true, 2);
    for (int64_t k = 0; k < recsys_urm_n_entries(counts); k++)
        counts->ratings.values[k] *= k % 97 == 0 ? 500 : 1 + (float)k / 300;
    return counts;
}

static team divided(const recsys_urm *urm, int32_t size)
{
    team made = {size};
    assert_ok(recsys_als_divide(urm, size, made.starts[RECSYS_ALS_USERS], made.starts[RECSYS_ALS_ITEMS]));
    return made;
}

/* The worker is shown only its own rows and columns. */
static void hire(team *all, int32_t index, const recsys_urm *urm, const recsys_options *options)
{
    const rs_csr *matrix = &urm->ratings;
    const int32_t *users = all->starts[RECSYS_ALS_USERS], *items = all->starts[RECSYS_ALS_ITEMS];
    uint8_t keep[N_USERS * N_ITEMS];
    for (int32_t user = 0; user < matrix->n_rows; user++)
        for (int64_t k = matrix->offsets[user]; k < matrix->offsets[user + 1]; k++)
            keep[k] = (user >= users[index] && user < users[index + 1]) ||
                      (matrix->columns[k] >= items[index] && matrix->columns[k] < items[index + 1]);
    recsys_urm *own = NULL;
    assert_ok(rs_urm_select(urm, keep, &own));
    recsys_als_worker_free(all->workers[index]);
    assert_ok(recsys_als_worker_create(own, index, all->size, users, items, options, &all->workers[index]));
    recsys_urm_free(own);
}

static team hired(team all, const recsys_urm *urm, const recsys_options *options)
{
    for (int32_t index = 0; index < all.size; index++)
        hire(&all, index, urm, options);
    return all;
}

static void dismiss(team *all)
{
    for (int32_t index = 0; index < all->size; index++)
        recsys_als_worker_free(all->workers[index]);
}

static void add_up(const team *all, recsys_status (*step)(recsys_als_worker *, double **, int64_t *))
{
    double *sums[MOST_WORKERS];
    int64_t n_sums = 0;
    for (int32_t index = 0; index < all->size; index++)
        assert_ok(step(all->workers[index], &sums[index], &n_sums));
    for (int64_t k = 0; k < n_sums; k++) {
        double total = 0;
        for (int32_t index = 0; index < all->size; index++)
            total += sums[index][k];
        for (int32_t index = 0; index < all->size; index++)
            sums[index][k] = total;
    }
}

static void gather(const team *all)
{
    float *rows[MOST_WORKERS];
    int32_t side = 0, size = 0;
    for (int32_t index = 0; index < all->size; index++)
        assert_ok(recsys_als_fixed_rows(all->workers[index], &side, &rows[index], &size));
    for (int32_t from = 0; from < all->size; from++)
        for (int32_t to = 0; to < all->size; to++)
            for (int32_t k = all->starts[side][from] * size; k < all->starts[side][from + 1] * size; k++)
                rows[to][k] = rows[from][k];
}

static void start(const team *all)
{
    add_up(all, recsys_als_partial_summary);
    for (int32_t index = 0; index < all->size; index++)
        assert_ok(recsys_als_start(all->workers[index]));
}

/* The last worker's model, which must be the first's too. */
static recsys_mf *train(team all)
{
    start(&all);
    for (int32_t is_over[MOST_WORKERS] = {0}; !is_over[0];) {
        add_up(&all, recsys_als_partial_gram);
        gather(&all);
        for (int32_t index = 0; index < all.size; index++) {
            assert_ok(recsys_als_solve_block(all.workers[index], &is_over[index]));
            assert_int_equal(is_over[index], is_over[0]);
        }
    }
    recsys_mf *first = NULL, *last = NULL;
    assert_ok(recsys_als_finish(all.workers[0], &first));
    if (all.size > 1) {
        assert_ok(recsys_als_finish(all.workers[all.size - 1], &last));
        assert_same_bytes(any_bytes((any_handle){.mf = first}, NULL), any_bytes((any_handle){.mf = last}, NULL));
    }
    recsys_mf_free(last);
    dismiss(&all);
    return first;
}

static double score(const recsys_mf *model, int32_t user, int32_t item)
{
    double sum = model->loss.has_biases ? model->loss.mean + model->users.biases[user] + model->items.biases[item] : 0;
    for (int32_t j = 0; j < model->users.n_factors; j++)
        sum += (double)rs_factors_row(&model->users, user)[j] * rs_factors_row(&model->items, item)[j];
    return sum;
}

static void assert_matches_one_process(team all, const recsys_urm *urm, const recsys_options *options)
{
    recsys_mf *expected = fit_factors(urm, options), *model = train(hired(all, urm, options));
    assert_int_equal(recsys_mf_n_iterations(model), recsys_mf_n_iterations(expected));
    assert_int_equal(recsys_mf_converged(model), recsys_mf_converged(expected));
    assert_near(model->loss.l2 / expected->loss.l2, 1, 1e-12);
    assert_near(recsys_mf_objective(model) / recsys_mf_objective(expected), 1, 1e-5);
    assert_true(model->min_rating == expected->min_rating && model->max_rating == expected->max_rating);
    assert_string_equal(recsys_mf_user_id(model, N_USERS - 1), recsys_mf_user_id(expected, N_USERS - 1));
    for (int32_t item = 0; item < N_ITEMS; item++) {
        assert_near(model->info.popularity[item], expected->info.popularity[item], 1e-4);
        for (int32_t user = 0; user < N_USERS; user++)
            assert_near(score(model, user, item), score(expected, user, item), 2e-4);
    }
    recsys_mf_free(model);
    recsys_mf_free(expected);
}

static const char *const variants[] = {
    "feedback=implicit",
    "feedback=explicit",
    "feedback=implicit factors=5 row_solver=cholesky popularity_half_life=1e6 seed=4",
    "feedback=explicit factors=8 biases=false max_iterations=4",
};

TEST(one_worker_saves_what_one_process_does)
{
    for (int32_t k = 0; k < RS_COUNT(variants); k++) {
        const recsys_options *options = with("%s", variants[k]);
        const any_handle whole = {.mf = fit_factors(ratings, options)};
        const any_handle alone = {.mf = train(hired(divided(ratings, 1), ratings, options))};
        assert_same_bytes(any_bytes(alone, NULL), any_bytes(whole, NULL));
        any_free(whole);
        any_free(alone);
    }
}

TEST(several_workers_match_one_process)
{
    for (int32_t size = 2; size <= 3; size++)
        for (int32_t k = 0; k < RS_COUNT(variants); k++)
            assert_matches_one_process(divided(ratings, size), ratings, with("%s", variants[k]));

    const team uneven = {4, {{0, 0, 1, 1, N_USERS}, {0, N_ITEMS - 1, N_ITEMS - 1, N_ITEMS, N_ITEMS}}};
    assert_matches_one_process(uneven, ratings, with("feedback=implicit"));
    assert_matches_one_process(uneven, ratings, with("feedback=explicit"));
}

TEST(defaults_follow_all_the_ratings)
{
    recsys_urm *counts = play_counts(), *clicks = sample_urm(N_USERS, N_ITEMS, 0.1, false, 3);
    assert_matches_one_process(divided(counts, 3), counts, with("feedback=implicit max_iterations=3"));
    assert_matches_one_process(divided(clicks, 3), clicks, NULL);
    recsys_urm_free(counts);
    recsys_urm_free(clicks);
}

TEST(blocks_have_about_equal_entries)
{
    const team all = divided(ratings, MOST_WORKERS);
    const int32_t *users = all.starts[RECSYS_ALS_USERS];
    const double share = (double)recsys_urm_n_entries(ratings) / MOST_WORKERS;
    for (int32_t index = 0; index < MOST_WORKERS; index++)
        assert_near(ratings->ratings.offsets[users[index + 1]] - ratings->ratings.offsets[users[index]], share,
                    share / 5);
}

TEST(one_worker_stops_all)
{
    fit_trace trace = {RECSYS_STOP, 2};
    team all = hired(divided(ratings, 3), ratings, with("feedback=implicit tolerance=0"));
    hire(&all, 1, ratings, traced(with("feedback=implicit tolerance=0 threads=1"), &trace));
    recsys_mf *model = train(all);
    assert_int_equal(recsys_mf_n_iterations(model), 3);
    recsys_mf_free(model);
}

static void assert_disagree(team all, const char *words)
{
    add_up(&all, recsys_als_partial_summary);
    for (int32_t index = 0; index < all.size; index++)
        assert_fails(recsys_als_start(all.workers[index]), RECSYS_ERROR_DATA, words);
    dismiss(&all);
}

TEST(workers_that_disagree_all_fail)
{
    const recsys_options *options = with("feedback=explicit");
    team all = hired(divided(ratings, 2), ratings, options);
    hire(&all, 1, ratings, with("feedback=explicit factors=3"));
    assert_disagree(all, "other options");

    all = hired(divided(ratings, 2), ratings, options);
    all.starts[RECSYS_ALS_ITEMS][1]++;
    hire(&all, 1, ratings, options);
    assert_disagree(all, "other users, items or blocks");

    recsys_urm *counts = sample_urm(N_USERS, N_ITEMS, 0.1, true, 1);
    counts->ratings.values[counts->ratings.offsets[N_USERS - 1]] += 1;
    all = hired(divided(ratings, 2), ratings, options);
    assert_true(counts->ratings.columns[counts->ratings.offsets[N_USERS - 1]] < all.starts[RECSYS_ALS_ITEMS][1]);
    hire(&all, 1, counts, options);
    assert_disagree(all, "different ratings");
    recsys_urm_free(counts);
}

TEST(skipped_steps_are_errors)
{
    double *sums = NULL;
    float *rows = NULL;
    int64_t n_sums = 0;
    int32_t number = 0;
    team all = hired(divided(ratings, 2), ratings, with("feedback=implicit"));
    assert_fails(recsys_als_solve_block(all.workers[0], &number), RECSYS_ERROR_ARGUMENT,
                 "is recsys_als_partial_summary");
    assert_ok(recsys_als_partial_summary(all.workers[0], &sums, &n_sums));
    assert_fails(recsys_als_start(all.workers[0]), RECSYS_ERROR_DATA, "worker 1's part 0 times");
    assert_fails(recsys_als_start(all.workers[0]), RECSYS_ERROR_ARGUMENT, "is recsys_als_worker_free");

    all = hired(all, ratings, with("feedback=implicit"));
    start(&all);
    assert_ok(recsys_als_partial_gram(all.workers[0], &sums, &n_sums));
    assert_fails(recsys_als_fixed_rows(all.workers[0], &number, &rows, &number), RECSYS_ERROR_DATA, "1 parts");
    dismiss(&all);
}

TEST(impossible_workers_are_refused)
{
    const int32_t users[] = {0, 5, N_USERS}, items[] = {0, 5, N_ITEMS}, falling[] = {0, N_ITEMS + 1, N_ITEMS};
    recsys_als_worker *worker = NULL;
    assert_fails(recsys_als_worker_create(ratings, 2, 2, users, items, NULL, &worker), RECSYS_ERROR_ARGUMENT, "index");
    assert_fails(recsys_als_worker_create(ratings, 0, 2, items, items, NULL, &worker), RECSYS_ERROR_ARGUMENT, "user_");
    assert_fails(recsys_als_worker_create(ratings, 0, 2, users, falling, NULL, &worker), RECSYS_ERROR_ARGUMENT,
                 "falls");
    assert_fails(recsys_als_worker_create(ratings, 0, 2, users, items, with("solver=lbfgs"), &worker),
                 RECSYS_ERROR_OPTION, "lbfgs");
}

static int make_ratings(void **state)
{
    (void)state;
    ratings = sample_urm(N_USERS, N_ITEMS, 0.1, true, 1);
    return 0;
}

static int free_ratings(void **state)
{
    (void)state;
    recsys_urm_free(ratings);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_worker_saves_what_one_process_does),
        cmocka_unit_test(several_workers_match_one_process),
        cmocka_unit_test(defaults_follow_all_the_ratings),
        cmocka_unit_test(blocks_have_about_equal_entries),
        cmocka_unit_test(one_worker_stops_all),
        cmocka_unit_test(workers_that_disagree_all_fail),
        cmocka_unit_test(skipped_steps_are_errors),
        cmocka_unit_test(impossible_workers_are_refused),
    };
    return cmocka_run_group_tests(tests, make_ratings, free_ratings);
}
