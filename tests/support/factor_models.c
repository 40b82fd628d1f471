#include "support/factor_models.h"

#include "support/check.h"

#include <lapacke.h>
#include <math.h>

const char *const factor_solvers[N_FACTOR_SOLVERS] = {"row_solver=cg", "row_solver=cholesky", "solver=gd",
                                                      "solver=nonlinear_cg", "solver=lbfgs"};

recsys_mf *fit_factors(const recsys_urm *ratings, const recsys_options *options)
{
    recsys_mf *model = NULL;
    assert_ok(recsys_mf_fit(ratings, options, &model));
    return model;
}

typedef struct {
    double confidence, target;
} cell;

static double item_weight(const rs_loss *loss, const rs_csr *ratings, bool rows_are_items, int32_t item)
{
    if (loss->item_exponent == 0)
        return 1;
    double count = rows_are_items ? rs_csr_row_length(ratings, item) : 0;
    for (int32_t user = 0; !rows_are_items && user < ratings->n_rows; user++)
        count += rs_csr_find(ratings, user, item) >= 0;
    return loss->item_scale * pow(count, -loss->item_exponent);
}

static cell cell_at(const rs_loss *loss, const rs_csr *ratings, bool rows_are_items, int32_t row, int32_t column)
{
    const int64_t entry = rs_csr_find(ratings, row, column);
    const double value = entry < 0 ? 0 : rs_csr_value(ratings, entry);
    const double weight = entry < 0 ? 0 : item_weight(loss, ratings, rows_are_items, rows_are_items ? row : column);
    return loss->is_implicit ? (cell){1 + loss->alpha * weight * fabs(value), value > 0} : (cell){entry >= 0, value};
}

/* Element j of a row, whose bias follows its factors. */
static double element(const rs_factors *factors, int32_t row, int32_t j)
{
    if (j < factors->n_factors)
        return rs_factors_row(factors, row)[j];
    return factors->biases ? factors->biases[row] : 0;
}

static double penalty_weight(const rs_loss *loss, bool is_bias, double confidence)
{
    return is_bias && loss->bias_l2 > 0 ? loss->bias_l2 : loss->l2 * pow(confidence, loss->l2_exponent);
}

static double penalty(const rs_loss *loss, const rs_factors *factors, int32_t row, double confidence)
{
    double square = 0;
    for (int32_t j = 0; j <= factors->n_factors; j++)
        square += penalty_weight(loss, j == factors->n_factors, confidence) * pow(element(factors, row, j), 2);
    return square;
}

double dense_objective(const rs_loss *loss, const rs_factors *users, const rs_factors *items, const rs_csr *ratings)
{
    const int32_t k = users->n_factors;
    double total = 0, *item_confidence = rs_calloc(items->n_rows, sizeof(double));
    for (int32_t user = 0; user < users->n_rows; user++) {
        double user_confidence = 0;
        for (int32_t item = 0; item < items->n_rows; item++) {
            const cell c = cell_at(loss, ratings, false, user, item);
            double score = loss->mean + element(users, user, k) + element(items, item, k);
            for (int32_t j = 0; j < k; j++)
                score += element(users, user, j) * element(items, item, j);
            total += c.confidence * pow(c.target - score, 2);
            user_confidence += c.confidence;
            item_confidence[item] += c.confidence;
        }
        total += penalty(loss, users, user, user_confidence);
    }
    for (int32_t item = 0; item < items->n_rows; item++)
        total += penalty(loss, items, item, item_confidence[item]);
    rs_free(item_confidence);
    return total / 2;
}

/* Solves the normal equations of n unknowns into the zeroed `x`. */
static void solve_densely(const rs_loss *loss, const rs_factors *fixed, const rs_csr *ratings, int32_t row, int64_t n,
                          double *x)
{
    const int32_t k = fixed->n_factors;
    double confidence = 0, *system = rs_calloc(n * n, sizeof(double));
    for (int32_t other = 0; other < fixed->n_rows; other++) {
        const cell c = cell_at(loss, ratings, !fixed->weights, row, other);
        confidence += c.confidence;
        for (int32_t i = 0; c.confidence > 0 && i < n; i++) {
            const double weighted = c.confidence * (i < k ? element(fixed, other, i) : 1);
            x[i] += weighted * (c.target - loss->mean - element(fixed, other, k));
            for (int32_t j = i; j < n; j++)
                system[i * n + j] += weighted * (j < k ? element(fixed, other, j) : 1);
        }
    }
    for (int64_t i = 0; i < n; i++)
        system[i * n + i] += penalty_weight(loss, i == k, confidence);
    if (confidence > 0)
        assert_int_equal(LAPACKE_dposv(LAPACK_COL_MAJOR, 'L', (int)n, 1, system, (int)n, x, (int)n), 0);
    rs_free(system);
}

void assert_row_is_exact(const rs_loss *loss, const rs_factors *fixed, const rs_csr *ratings, const rs_factors *solved,
                         int32_t row, double margin)
{
    const int32_t n = fixed->n_factors + loss->has_biases;
    double largest = 0, *x = rs_calloc(n, sizeof(double));
    solve_densely(loss, fixed, ratings, row, n, x);
    for (int32_t j = 0; j < n; j++)
        largest = fmax(largest, fabs(x[j]));
    for (int32_t j = 0; j < n; j++)
        assert_near(element(solved, row, j), x[j], margin * largest);
    rs_free(x);
}

static void assert_same_side(const rs_factors *a, const rs_factors *b)
{
    assert_int_equal(a->n_rows, b->n_rows);
    assert_int_equal(a->n_factors, b->n_factors);
    assert_memory_equal(a->values, b->values, (size_t)(a->n_rows * a->stride) * sizeof(float));
    assert_int_equal(!a->biases, !b->biases);
    if (a->biases)
        assert_memory_equal(a->biases, b->biases, (size_t)a->n_rows * sizeof(float));
}

void assert_same_factors(const recsys_mf *a, const recsys_mf *b)
{
    assert_same_side(&a->users, &b->users);
    assert_same_side(&a->items, &b->items);
}

static int32_t record(void *context, int64_t done, int64_t total, double objective)
{
    fit_trace *trace = context;
    if (isnan(objective)) /* a slow iteration, on its way */
        return RECSYS_CONTINUE;
    assert_int_equal(done, trace->n_steps + 1);
    assert_in_range(done, 1, rs_min(total, MOST_STEPS));
    trace->objectives[trace->n_steps++] = objective;
    return done == trace->at ? trace->answer : RECSYS_CONTINUE;
}

recsys_options *traced(recsys_options *options, fit_trace *trace)
{
    assert_ok(recsys_options_set_progress(options, record, trace));
    return options;
}
