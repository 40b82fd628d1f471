/* The general minimisers, on functions whose minima are known. */
#include "minimise/minimise.h"
#include "support/check.h"

#include <math.h>

static recsys_status (*const minimisers[])(const rs_minimisation *, double *) = {rs_gradient_descent, rs_nonlinear_cg,
                                                                                 rs_lbfgs};

/* Rosenbrock's valley, lowest at (1, 1). */
static recsys_status valley(void *context, const double *x, double *value, double *gradient)
{
    (void)context;
    const double across = x[1] - x[0] * x[0];
    *value = 100 * across * across + (1 - x[0]) * (1 - x[0]);
    gradient[0] = -400 * x[0] * across - 2 * (1 - x[0]);
    gradient[1] = 200 * across;
    return RECSYS_OK;
}

/* Lowest at (0.01, 0.01), and NaN just beyond. With a context, it fails when that count of calls runs out. */
static recsys_status cliff(void *context, const double *x, double *value, double *gradient)
{
    if (context && (*(int32_t *)context)-- <= 0)
        return rs_fail(RECSYS_ERROR_MEMORY, "out of calls");
    *value = 100 * (x[0] + x[1]) - log(x[0]) - log(x[1]);
    gradient[0] = 100 - 1 / x[0];
    gradient[1] = 100 - 1 / x[1];
    return RECSYS_OK;
}

static recsys_status minimise(int32_t method, rs_evaluate_fn function, void *context, double *x)
{
    rs_convergence convergence = {.max_iterations = 50000, .patience = 1, .watch.run = &(rs_run){1}};
    RS_TRY(minimisers[method](&(rs_minimisation){2, function, context, &convergence}, x));
    assert_true(convergence.report.converged);
    return RECSYS_OK;
}

TEST(each_follows_a_curved_valley_to_its_end)
{
    for (int32_t method = 0; method < RS_COUNT(minimisers); method++) {
        double x[] = {-1.2, 1};
        assert_ok(minimise(method, valley, NULL, x));
        assert_near(x[0], 1, 1e-6);
        assert_near(x[1], 1, 1e-6);
    }
}

TEST(each_steps_back_from_where_the_function_is_undefined)
{
    for (int32_t method = 0; method < RS_COUNT(minimisers); method++) {
        double x[] = {0.3, 0.1};
        assert_ok(minimise(method, cliff, NULL, x));
        assert_near(x[0], 0.01, 1e-6);
        assert_near(x[1], 0.01, 1e-6);
        assert_fails(minimise(method, cliff, NULL, (double[]){-1, 1}), RECSYS_ERROR_NUMERIC, "objective");
    }
}

TEST(a_failing_function_fails_the_search)
{
    for (int32_t method = 0; method < RS_COUNT(minimisers); method++)
        for (int32_t n_calls = 0; n_calls < 8; n_calls++)
            assert_fails(minimise(method, cliff, &(int32_t){n_calls}, (double[]){0.3, 0.1}), RECSYS_ERROR_MEMORY,
                         "out of calls");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_follows_a_curved_valley_to_its_end),
        cmocka_unit_test(each_steps_back_from_where_the_function_is_undefined),
        cmocka_unit_test(a_failing_function_fails_the_search),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
