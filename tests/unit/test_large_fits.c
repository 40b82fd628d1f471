/* What large fits need: a limit on their memory, and a prompt answer to a cancel. */
#include "core/watch.h"
#include "minimise/minimise.h"
#include "slim/slim.h"
#include "sparse/collector.h"
#include "support/check.h"
#include "support/factor_models.h"
#include "support/item_models.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

/* A full matrix of this size takes two rounds on two threads. */
enum { WIDE = 2900 };

/* The bytes that the last refusal asked for, allowing for its three digits. */
static double bytes_asked(void)
{
    return 1.005e9 * strtod(strstr(recsys_last_error(), "needs ") + strlen("needs "), NULL);
}

TEST(factors_are_refused_with_a_size_that_is_then_enough)
{
    recsys_urm *urm = urm_taking(random_csr(900, 100, 0.1, VALUES_ONES, 1));
    const double parameter_bytes = sizeof(float) * (900 + 100) * 32;
    for (int32_t solver = 0; solver < N_FACTOR_SOLVERS; solver++) {
        const char *format = "factors=32 max_iterations=2 threads=1 %s memory_limit=%.0f";
        recsys_mf *model = NULL;
        assert_fails(recsys_mf_fit(urm, with(format, factor_solvers[solver], parameter_bytes), &model),
                     RECSYS_ERROR_MEMORY, "raise memory_limit");
        const double asked = bytes_asked();
        assert_true(asked < 35 * parameter_bytes);
        assert_fails(recsys_mf_fit(urm, with(format, factor_solvers[solver], 0.98 * asked), &model),
                     RECSYS_ERROR_MEMORY, "needs");
        recsys_mf_free(fit_factors(urm, with(format, factor_solvers[solver], asked)));
    }
    recsys_urm_free(urm);
}

TEST(knn_gives_up_threads_and_then_the_fit)
{
    recsys_urm *urm = urm_taking(random_csr(200, 300, 0.2, VALUES_SIGNED, 2));
    recsys_slim *limited = NULL, *unlimited = fit_item_model(urm, with("solver=knn top_k=20"));
    assert_fails(recsys_slim_fit(urm, with("solver=knn top_k=20 threads=1 memory_limit=1000"), &limited),
                 RECSYS_ERROR_MEMORY, "top_k");
    const double for_one_thread = bytes_asked();
    assert_fails(recsys_slim_fit(urm, with("solver=knn top_k=0 memory_limit=%.0f", for_one_thread), &limited),
                 RECSYS_ERROR_MEMORY, "needs");
    limited = fit_item_model(urm, with("solver=knn top_k=20 threads=8 memory_limit=%.0f", for_one_thread));
    assert_csr_equal(&limited->weights, &unlimited->weights);
    recsys_slim_free(limited);
    recsys_slim_free(unlimited);
    recsys_urm_free(urm);
}

TEST(coordinate_descent_is_refused_with_a_size_that_is_then_enough)
{
    recsys_urm *urm = urm_taking(random_csr(200, 50, 0.2, VALUES_ONES, 3));
    recsys_slim *model = NULL;
    assert_fails(recsys_slim_fit(urm, with("memory_limit=1000"), &model), RECSYS_ERROR_MEMORY, "raise memory_limit");
    recsys_slim_free(fit_item_model(urm, with("memory_limit=%.0f", bytes_asked())));
    recsys_urm_free(urm);
}

TEST(a_fit_of_observed_ratings_gives_up_threads_and_then_the_fit)
{
    static const char *const solvers[] = {"loss=observed", "solver=sgd"};
    recsys_urm *urm = urm_taking(random_csr(2000, 20, 0.2, VALUES_STARS, 3));
    for (int32_t k = 0; k < RS_COUNT(solvers); k++) {
        const char *format = "%s max_iterations=3 threads=8 memory_limit=%.0f";
        recsys_slim *limited = NULL, *unlimited = fit_item_model(urm, with("%s max_iterations=3", solvers[k]));
        assert_fails(recsys_slim_fit(urm, with(format, solvers[k], 1e5), &limited), RECSYS_ERROR_MEMORY, "observed");
        const double asked = bytes_asked();
        assert_fails(recsys_slim_fit(urm, with(format, solvers[k], 0.98 * asked), &limited), RECSYS_ERROR_MEMORY,
                     "needs");
        limited = fit_item_model(urm, with(format, solvers[k], asked));
        assert_csr_equal(&limited->weights, &unlimited->weights);
        recsys_slim_free(limited);
        recsys_slim_free(unlimited);
    }
    recsys_urm_free(urm);
}

/* Goes on while the count in `context` lasts, and then cancels. */
static int32_t count_down(void *context, int64_t done, int64_t total, double objective)
{
    (void)done, (void)total, (void)objective;
    return (*(int32_t *)context)-- > 0 ? RECSYS_CONTINUE : RECSYS_CANCEL;
}

TEST(knn_is_cancelled_while_it_searches)
{
    recsys_urm *urm = urm_taking(random_csr(200, 300, 0.2, VALUES_ONES, 4));
    recsys_options *options = with("solver=knn threads=1");
    recsys_slim *model = NULL;
    int32_t n_left = 2;
    assert_ok(recsys_options_set_progress(options, count_down, &n_left));
    assert_fails(recsys_slim_fit(urm, options, &model), RECSYS_ERROR_CANCELLED, "of 300");
    assert_int_equal(n_left, -1);
    assert_null(model);
    recsys_urm_free(urm);
}

/* The limit on memory would refuse the solver, so the report comes before it. */
TEST(a_long_set_up_is_cancelled)
{
    enum { SIDE = 1 << 12 };
    rs_csr ones;
    assert_ok(rs_csr_alloc(SIDE, SIDE, (int64_t)SIDE * SIDE, false, &ones));
    for (int32_t k = 0; k < SIDE * SIDE; k++) {
        ones.columns[k] = k % SIDE;
        ones.offsets[k / SIDE + 1] = k + 1;
    }
    recsys_urm *urm = urm_taking(ones);
    recsys_options *options = with("memory_limit=1000");
    recsys_slim *model = NULL;
    assert_ok(recsys_options_set_progress(options, count_down, &(int32_t){1}));
    assert_fails(recsys_slim_fit(urm, options, &model), RECSYS_ERROR_CANCELLED, "step 0 of 4096");
    recsys_urm_free(urm);
}

/* With no tolerance, the first target takes thousands of sweeps. */
TEST(observed_ratings_are_cancelled_within_a_target)
{
    static const char *const solvers[] = {"loss=observed", "solver=sgd"};
    recsys_urm *urm = urm_taking(random_csr(40, 200, 1, VALUES_STARS, 5));
    for (int32_t k = 0; k < RS_COUNT(solvers); k++) {
        recsys_options *options = with("%s l1=0 l2=1e-3 nonnegative=false tolerance=0 threads=1", solvers[k]);
        recsys_slim *model = NULL;
        assert_ok(recsys_options_set_progress(options, count_down, &(int32_t){0}));
        assert_fails(recsys_slim_fit(urm, options, &model), RECSYS_ERROR_CANCELLED, "step 0 of");
    }
    recsys_urm_free(urm);
}

typedef struct {
    rs_watch watch;
    atomic_bool has_begun;
} relay;

/* Worker 0 ends its task once another has begun one that only a cancel ends. */
static recsys_status outlast_the_caller(void *context, int64_t task, int32_t worker)
{
    (void)task;
    relay *job = context;
    if (worker != 0)
        job->has_begun = true;
    while (worker != 0 || !job->has_begun) {
        RS_TRY(rs_watch_work(&job->watch, worker, 0));
        sched_yield();
    }
    return RECSYS_OK;
}

TEST(a_cancel_is_heard_while_the_caller_waits_for_another_thread)
{
    int32_t n_left = 1;
    relay job = {{&(rs_run){.progress = count_down, .progress_context = &n_left}, 2}};
    assert_fails(rs_watched_for(&job.watch, 2, 2, outlast_the_caller, &job), RECSYS_ERROR_CANCELLED, "step 0 of 2");
    assert_int_equal(n_left, -1);
}

/* Cell (row, column) holds row x WIDE + column. */
static rs_collector *collect_full_matrix(void)
{
    rs_collector *collector = NULL;
    assert_ok(rs_collector_new(WIDE, 1, &collector));
    static int32_t rows[WIDE];
    static float values[WIDE];
    for (int32_t column = 0; column < WIDE; column++) {
        for (int32_t row = 0; row < WIDE; row++) {
            rows[row] = row;
            values[row] = (float)(row * WIDE + column);
        }
        assert_ok(rs_collector_put(collector, 0, column, WIDE, rows, values));
    }
    return collector;
}

static void assert_full_matrix(const rs_csr *matrix, int64_t row_step, int64_t column_step)
{
    int64_t n_right = 0;
    for (int64_t row = 0; row < WIDE; row++)
        for (int64_t k = matrix->offsets[row], column = 0; k < matrix->offsets[row + 1]; k++, column++)
            n_right +=
                matrix->columns[k] == column && matrix->values[k] == (float)(row * row_step + column * column_step);
    assert_int_equal(n_right, WIDE * WIDE);
}

TEST(long_passes_report_and_may_be_cancelled)
{
    int32_t n_left = 8;
    const rs_run run = {.threads = 1, .progress = count_down, .progress_context = &n_left};
    rs_collector *collector = collect_full_matrix();
    rs_csr matrix, transposed;
    assert_ok(rs_collector_to_csr(collector, &(rs_watch){&run}, &matrix));
    assert_full_matrix(&matrix, WIDE, 1);
    assert_ok(rs_watched_transpose(&(rs_watch){&run}, &matrix, &transposed));
    assert_full_matrix(&transposed, 1, WIDE);
    assert_int_equal(n_left, 0);
    rs_csr_free(&transposed);
    assert_fails(rs_watched_transpose(&(rs_watch){&run}, &matrix, &transposed), RECSYS_ERROR_CANCELLED, "cancelled");
    rs_csr_free(&matrix);
    rs_collector_free(collector);
}

/* x^4, until the count in `context` runs out. */
static recsys_status fail_in_time(void *context, const double *x, double *value, double *gradient)
{
    *value = *x * *x * *x * *x;
    *gradient = 4 * *x * *x * *x;
    return (*(int32_t *)context)-- > 0 ? RECSYS_OK : rs_fail(RECSYS_ERROR_CANCELLED, "no more");
}

TEST(a_cancel_within_any_line_search_ends_the_descent)
{
    for (int32_t n_allowed = 0; n_allowed < 4; n_allowed++) {
        int32_t n_left = n_allowed;
        rs_convergence convergence = {.max_iterations = 100, .patience = 1, .watch.run = &(rs_run){1}};
        const rs_minimisation problem = {1, fail_in_time, &n_left, &convergence};
        assert_fails(rs_lbfgs(&problem, &(double){3.3}), RECSYS_ERROR_CANCELLED, "no more");
        assert_int_equal(n_left, -1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(factors_are_refused_with_a_size_that_is_then_enough),
        cmocka_unit_test(knn_gives_up_threads_and_then_the_fit),
        cmocka_unit_test(coordinate_descent_is_refused_with_a_size_that_is_then_enough),
        cmocka_unit_test(a_fit_of_observed_ratings_gives_up_threads_and_then_the_fit),
        cmocka_unit_test(knn_is_cancelled_while_it_searches),
        cmocka_unit_test(a_long_set_up_is_cancelled),
        cmocka_unit_test(observed_ratings_are_cancelled_within_a_target),
        cmocka_unit_test(a_cancel_is_heard_while_the_caller_waits_for_another_thread),
        cmocka_unit_test(long_passes_report_and_may_be_cancelled),
        cmocka_unit_test(a_cancel_within_any_line_search_ends_the_descent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
