/* ALS by several workers, which here take turns in one process. */
#include "core/numbers.h"
#include "mf/summary.h"
#include "support/check.h"
#include "support/factor_models.h"
#include "support/saved.h"
#include "urm/urm.h"

#include <recsys/recsys.h>

#include <math.h>

enum { N_USERS = 230, N_ITEMS = 61, MOST_WORKERS = N_ITEMS + 2 };

typedef struct {
    int32_t size;
    recsys_als_worker *workers[MOST_WORKERS];
} team;

static recsys_urm *ratings;

/* Counts on a different scale for each of three workers, with a few huge ones, so that no block is typical. */
static recsys_urm *play_counts(void)
{
    recsys_urm *counts = sample_urm(N_USERS, N_ITEMS, 0.1, true, 2);
    for (int32_t user = 0; user < N_USERS; user++)
        for (int64_t k = counts->ratings.offsets[user]; k < counts->ratings.offsets[user + 1]; k++)
            counts->ratings.values[k] *= k % 97 == 0 ? 500 : 1 + 2 * (user % 3);
    return counts;
}

/* The worker is shown only its own rows and columns. */
static void hire(team *all, int32_t index, const recsys_urm *urm, const recsys_options *options)
{
    const rs_csr *matrix = &urm->ratings;
    uint8_t keep[N_USERS * N_ITEMS];
    for (int32_t user = 0; user < matrix->n_rows; user++)
        for (int64_t k = matrix->offsets[user]; k < matrix->offsets[user + 1]; k++)
            keep[k] = user % all->size == index || matrix->columns[k] % all->size == index;
    recsys_urm *own = NULL;
    assert_ok(rs_urm_select(urm, keep, &own));
    recsys_als_worker_free(all->workers[index]);
    assert_ok(recsys_als_worker_create(own, index, all->size, options, &all->workers[index]));
    recsys_urm_free(own);
}

static team hired(int32_t size, const recsys_urm *urm, const recsys_options *options)
{
    team all = {size};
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
    int32_t n_rows = 0, size = 0;
    for (int32_t index = 0; index < all->size; index++)
        assert_ok(recsys_als_fixed_rows(all->workers[index], &rows[index], &n_rows, &size));
    for (int32_t from = 0; from < all->size; from++)
        for (int32_t to = 0; to < all->size; to++)
            for (int32_t k = from * n_rows * size; k < (from + 1) * n_rows * size; k++)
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

static void assert_matches_one_process(int32_t size, const recsys_urm *urm, const recsys_options *options)
{
    recsys_mf *expected = fit_factors(urm, options), *model = train(hired(size, urm, options));
    assert_int_equal(recsys_mf_n_iterations(model), recsys_mf_n_iterations(expected));
    assert_int_equal(recsys_mf_converged(model), recsys_mf_converged(expected));
    assert_near(model->loss.l2 / expected->loss.l2, 1, 1e-12);
    assert_near(recsys_mf_objective(model) / recsys_mf_objective(expected), 1, 1e-5);
    assert_true(model->base.min_rating == expected->base.min_rating &&
                model->base.max_rating == expected->base.max_rating);
    assert_string_equal(recsys_mf_user_id(model, N_USERS - 1), recsys_mf_user_id(expected, N_USERS - 1));
    for (int32_t item = 0; item < N_ITEMS; item++) {
        assert_near(model->base.popularity[item], expected->base.popularity[item], 1e-4);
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
        const any_handle alone = {.mf = train(hired(1, ratings, options))};
        assert_same_bytes(any_bytes(alone, NULL), any_bytes(whole, NULL));
        any_free(whole);
        any_free(alone);
    }
}

TEST(several_workers_match_one_process)
{
    for (int32_t size = 2; size <= 3; size++)
        for (int32_t k = 0; k < RS_COUNT(variants); k++)
            assert_matches_one_process(size, ratings, with("%s", variants[k]));

    /* Some of these own no item. */
    assert_matches_one_process(MOST_WORKERS, ratings, with("feedback=implicit factors=4"));
    assert_matches_one_process(MOST_WORKERS, ratings, with("feedback=explicit factors=4"));
}

TEST(defaults_follow_all_the_ratings)
{
    recsys_urm *counts = play_counts(), *clicks = sample_urm(N_USERS, N_ITEMS, 0.1, false, 3);
    assert_matches_one_process(3, counts, with("feedback=implicit max_iterations=3"));
    assert_matches_one_process(3, clicks, NULL);
    recsys_urm_free(counts);
    recsys_urm_free(clicks);
}

/* The median size is 3, so 1000 counts as 128. */
TEST(tallies_add_up_to_the_summary)
{
    float values[] = {3, 0, -3, 1000, 2, 5};
    rs_rating_tally total = {0}, part;
    for (int64_t first = 0; first < RS_COUNT(values); first += 2) {
        rs_tally_ratings(&(rs_csr){1, 2, (int64_t[]){0, 2}, (int32_t[]){0, 1}, values + first}, &part);
        rs_add_tally(&total, &part);
    }
    rs_rating_summary summary;
    rs_summarise_tally(&total, &summary);
    assert_true(summary.n_entries == 6 && summary.min == -3 && summary.max == 1000);
    assert_near(summary.mean, 1007.0 / 6, 1e-9);
    assert_near(summary.variance, 1000047.0 / 6 - summary.mean * summary.mean, 1e-6);
    assert_near(summary.mean_size, (3 + 3 + 128 + 2 + 5) / 6.0, 1e-12);
}

TEST(one_worker_stops_all)
{
    fit_trace trace = {RECSYS_STOP, 2};
    team all = hired(3, ratings, with("feedback=implicit tolerance=0"));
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
    team all = hired(2, ratings, options);
    hire(&all, 1, ratings, with("feedback=explicit factors=3"));
    assert_disagree(all, "other options");

    recsys_urm *other = sample_urm(N_USERS - 1, N_ITEMS, 0.1, true, 1);
    all = hired(2, ratings, options);
    hire(&all, 1, other, options);
    assert_disagree(all, "other users or items");
    recsys_urm_free(other);

    /* One entry differs, which is in worker 0's row and worker 1's column. */
    other = sample_urm(N_USERS, N_ITEMS, 0.1, true, 1);
    int64_t entry = 0;
    while (other->ratings.columns[entry] % 2 == 0)
        entry++;
    assert_true(entry < other->ratings.offsets[1]);
    other->ratings.values[entry] += 1;
    all = hired(2, ratings, options);
    hire(&all, 1, other, options);
    assert_disagree(all, "different ratings");
    recsys_urm_free(other);
}

TEST(skipped_steps_are_errors)
{
    double *sums = NULL;
    float *rows = NULL;
    int64_t n_sums = 0;
    int32_t number = 0;
    team all = hired(2, ratings, with("feedback=implicit"));
    assert_fails(recsys_als_solve_block(all.workers[0], &number), RECSYS_ERROR_ARGUMENT,
                 "is recsys_als_partial_summary");
    assert_ok(recsys_als_partial_summary(all.workers[0], &sums, &n_sums));
    assert_fails(recsys_als_start(all.workers[0]), RECSYS_ERROR_DATA, "worker 1's part 0 times");
    assert_fails(recsys_als_start(all.workers[0]), RECSYS_ERROR_ARGUMENT, "is recsys_als_worker_free");

    dismiss(&all);
    all = hired(2, ratings, with("feedback=implicit"));
    start(&all);
    assert_ok(recsys_als_partial_gram(all.workers[0], &sums, &n_sums));
    assert_fails(recsys_als_fixed_rows(all.workers[0], &rows, &number, &number), RECSYS_ERROR_DATA, "1 parts");
    dismiss(&all);
}

TEST(impossible_workers_are_refused)
{
    recsys_als_worker *worker = NULL;
    assert_fails(recsys_als_worker_create(ratings, 2, 2, NULL, &worker), RECSYS_ERROR_ARGUMENT, "index is 2");
    assert_fails(recsys_als_worker_create(ratings, 0, 2, with("solver=lbfgs"), &worker), RECSYS_ERROR_OPTION, "lbfgs");
}

TEST(a_memory_limit_refuses_the_ratings_and_then_the_factors)
{
    recsys_als_worker *worker = NULL;
    assert_fails(recsys_als_worker_create(ratings, 0, 2, with("model=mf memory_limit=1000"), &worker),
                 RECSYS_ERROR_MEMORY, "share of the ratings needs");
    const char *format = "feedback=implicit factors=256 max_iterations=1 memory_limit=%d";
    team all = hired(2, ratings, with(format, (N_USERS + N_ITEMS) * 256 * 4));
    add_up(&all, recsys_als_partial_summary);
    assert_fails(recsys_als_start(all.workers[0]), RECSYS_ERROR_MEMORY, "fewer factors");
    dismiss(&all);
    recsys_mf_free(train(hired(2, ratings, with(format, 100000000))));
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
        cmocka_unit_test(tallies_add_up_to_the_summary),
        cmocka_unit_test(one_worker_stops_all),
        cmocka_unit_test(workers_that_disagree_all_fail),
        cmocka_unit_test(skipped_steps_are_errors),
        cmocka_unit_test(impossible_workers_are_refused),
        cmocka_unit_test(a_memory_limit_refuses_the_ratings_and_then_the_factors),
    };
    return cmocka_run_group_tests(tests, make_ratings, free_ratings);
}
