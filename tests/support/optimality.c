#include "support/optimality.h"

#include "core/memory.h"
#include "support/check.h"
#include "support/matrices.h"

#include <math.h>

rs_run run_with(int32_t threads, int32_t simd)
{
    rs_run run = {.threads = threads, .simd = simd};
    assert_ok(rs_run_prepare(&run, NULL));
    return run;
}

rs_csr fit_elasticnet(rs_elasticnet_problem problem, rs_run run, rs_elasticnet_report *report)
{
    rs_elasticnet_report unused;
    rs_csr weights;
    problem.max_iterations = problem.max_iterations > 0 ? problem.max_iterations : 5000;
    assert_ok(rs_elasticnet_fit(&problem, &run, &weights, report ? report : &unused));
    return weights;
}

double cell_of(const rs_csr *matrix, int32_t row, int32_t column)
{
    const int64_t entry = rs_csr_find(matrix, row, column);
    return entry < 0 ? 0 : rs_csr_value(matrix, entry);
}

/* R'WR, row-major. */
static double *dense_gram(const rs_csr *ratings, const float *user_weights)
{
    const int64_t n = ratings->n_columns;
    double *gram = rs_calloc(n * n, sizeof *gram);
    for (int32_t user = 0; user < ratings->n_rows; user++)
        for (int64_t a = ratings->offsets[user]; a < ratings->offsets[user + 1]; a++)
            for (int64_t b = ratings->offsets[user]; b < ratings->offsets[user + 1]; b++)
                gram[ratings->columns[a] * n + ratings->columns[b]] += (double)rs_csr_value(ratings, a) *
                                                                       rs_csr_value(ratings, b) *
                                                                       (user_weights ? user_weights[user] : 1);
    return gram;
}

static double distance_from_optimal(const rs_elasticnet_problem *problem, double l2, double weight, double correlation)
{
    if (weight != 0)
        return correlation - l2 * weight - copysign(problem->l1, weight);
    return fmax((problem->nonnegative ? correlation : fabs(correlation)) - problem->l1, 0);
}

/* R'W (r_j - R s_j) */
static void correlate(const double *gram, const double *s, int64_t n, int32_t j, double *correlations)
{
    for (int64_t i = 0; i < n; i++)
        correlations[i] = gram[j * n + i];
    for (int64_t k = 0; k < n; k++)
        for (int64_t i = 0; s[k * n + j] != 0 && i < n; i++)
            correlations[i] -= gram[k * n + i] * s[k * n + j];
}

optimality optimality_of(const rs_elasticnet_problem *problem, const rs_csr *weights)
{
    const int64_t n = problem->ratings->n_columns;
    double *gram = dense_gram(problem->ratings, problem->user_weights);
    double *s = csr_to_dense(weights);
    double *correlations = rs_calloc(n, sizeof *correlations);
    optimality result = {0};
    for (int32_t j = 0; j < n; j++) {
        if (problem->is_target && !problem->is_target[j])
            continue;
        double violation = 0;
        result.objective += gram[j * n + j] / 2;
        correlate(gram, s, n, j, correlations);
        for (int32_t i = 0; i < n; i++) {
            const double weight = s[i * n + j], correlation = correlations[i];
            const double l2 = problem->l2 * (problem->l2_scales ? problem->l2_scales[i] : 1);
            const bool is_closed = i == j || (problem->allowed && rs_csr_find(problem->allowed, j, i) < 0);
            assert_true(is_closed ? weight == 0 : weight >= 0 || !problem->nonnegative);
            result.objective += problem->l1 * fabs(weight) + weight * (l2 * weight - gram[i * n + j] - correlation) / 2;
            if (!is_closed && gram[i * n + i] > 0)
                violation += pow(distance_from_optimal(problem, l2, weight, correlation), 2) / (gram[i * n + i] + l2);
        }
        if (violation > 0)
            result.worst_violation = fmax(result.worst_violation, sqrt(violation / gram[j * n + j]));
    }
    rs_free(correlations);
    rs_free(gram);
    rs_free(s);
    return result;
}

void check_optimal(rs_elasticnet_problem problem, int32_t simd)
{
    rs_elasticnet_report report;
    rs_csr weights = fit_elasticnet(problem, run_with(2, simd), &report);
    const optimality truth = optimality_of(&problem, &weights);
    assert_int_equal(report.n_unconverged, 0);
    assert_near(truth.worst_violation, 0, 1.05 * problem.tolerance);
    assert_near(report.objective, truth.objective, 1e-5 * truth.objective);
    rs_csr_free(&weights);
}
