/* EASE, dense and sparse, against the optimality conditions and against coordinate descent. */
#include "core/cpu.h"
#include "ease/ease.h"
#include "ease/elimination.h"
#include "slim/slim.h"
#include "sparse/cholesky.h"
#include "support/check.h"
#include "support/item_models.h"

#include <math.h>

enum { N_USERS = 90, N_ITEMS = 53 };

/* At the optimum r_i . (r_j - R s_j) = l2 s_ij for each i but j. Returns the target's objective. */
static double check_target(const double *cells, const recsys_slim *model, int32_t target, double l2)
{
    double residuals[N_USERS], objective = 0, empty = 0;
    for (int32_t user = 0; user < N_USERS; user++) {
        residuals[user] = cells[user * N_ITEMS + target];
        empty += residuals[user] * residuals[user];
        for (int32_t item = 0; item < N_ITEMS; item++)
            residuals[user] -= cells[user * N_ITEMS + item] * weight_of(model, item, target);
        objective += residuals[user] * residuals[user] / 2;
    }
    for (int32_t item = 0; item < N_ITEMS; item++) {
        const double weight = weight_of(model, item, target);
        double pull = 0, square = l2;
        for (int32_t user = 0; user < N_USERS; user++) {
            pull += cells[user * N_ITEMS + item] * residuals[user];
            square += cells[user * N_ITEMS + item] * cells[user * N_ITEMS + item];
        }
        assert_near(item == target ? weight : pull - l2 * weight, 0, 1e-4 * sqrt(square * empty));
        objective += l2 / 2 * weight * weight;
    }
    return objective;
}

static void check_optimal(const recsys_urm *urm, double l2, const char *options, int32_t simd)
{
    recsys_slim *model = fit_item_model(urm, with("%s l2=%g simd=%s", options, l2, rs_simd_name(simd)));
    double *cells = csr_to_dense(&urm->ratings);
    double objective = 0;
    for (int32_t target = 0; target < N_ITEMS; target++)
        objective += check_target(cells, model, target, l2);
    assert_near(recsys_slim_objective(model), objective, 1e-4 * objective);
    assert_int_equal(recsys_slim_n_unconverged(model), 0);
    rs_free(cells);
    recsys_slim_free(model);
}

TEST(both_solvers_reach_the_optimum)
{
    static const double penalties[] = {0, 0.01, 3, 500};
    for (value_kind kind = VALUES_ONES; kind <= VALUES_SIGNED; kind++) {
        recsys_urm *urm = urm_taking(random_csr(N_USERS, N_ITEMS, 0.25, kind, kind));
        for (int32_t k = 0; k < RS_COUNT(penalties); k++) {
            check_optimal(urm, penalties[k], "solver=cholesky", rs_best_simd());
            for (int32_t simd = RS_SIMD_BASELINE; simd <= rs_best_simd(); simd++)
                check_optimal(urm, penalties[k], "solver=sparse_cholesky tolerance=1e-6 max_iterations=500", simd);
        }
        recsys_urm_free(urm);
    }
}

/* With weights, sum_u w_u r_ui (r_uj - r_u . s_j) = l2_i s_ij. Returns the objective. */
static double check_weighted(const rs_ease_problem *problem, const rs_csr *weights)
{
    double *r = csr_to_dense(problem->ratings.by_user), *s = csr_to_dense(weights), objective = 0;
    for (int32_t j = 0; j < N_ITEMS; j++) {
        double pulls[N_ITEMS] = {0};
        for (int32_t u = 0; u < N_USERS; u++) {
            double residual = r[u * N_ITEMS + j];
            for (int32_t i = 0; i < N_ITEMS; i++)
                residual -= r[u * N_ITEMS + i] * s[i * N_ITEMS + j];
            for (int32_t i = 0; i < N_ITEMS; i++)
                pulls[i] += problem->ratings.user_weights[u] * r[u * N_ITEMS + i] * residual;
            objective += problem->ratings.user_weights[u] * residual * residual / 2;
        }
        for (int32_t i = 0; i < N_ITEMS; i++) {
            const double weight = s[i * N_ITEMS + j], l2 = problem->l2 * problem->l2_scales[i];
            assert_near(i == j ? weight : pulls[i] - l2 * weight, 0, 0.02);
            objective += l2 / 2 * weight * weight;
        }
    }
    rs_free(r);
    rs_free(s);
    return objective;
}

TEST(users_may_have_weights_and_items_penalties_of_their_own)
{
    float user_weights[N_USERS], l2_scales[N_ITEMS];
    for (int32_t k = 0; k < N_USERS; k++) {
        user_weights[k] = 0.2F + (float)(k % 7) / 3;
        l2_scales[k % N_ITEMS] = 0.3F + (float)(k % 5);
    }
    const rs_run run = {2, rs_best_simd(), .memory_limit = RS_AUTO};
    for (int variant = 0; variant < 8; variant++) {
        rs_csr by_user = random_csr(N_USERS, N_ITEMS, 0.25, variant & 1 ? VALUES_STARS : VALUES_ONES, 3), by_item,
               weights;
        assert_ok(rs_csr_transpose(&by_user, 1, &by_item));
        const rs_ease_problem problem = {{&by_user, &by_item, user_weights},
                                         variant & 2 ? 10 : 0.001,
                                         .tolerance = 1e-6,
                                         .max_iterations = 500,
                                         .l2_scales = l2_scales};
        rs_ease_report report;
        assert_ok((variant & 4 ? rs_ease_fit_sparse : rs_ease_fit_dense)(&problem, &run, &weights, &report));
        assert_near(report.objective / check_weighted(&problem, &weights), 1, 1e-4);
        rs_csr_free(&weights);
        rs_csr_free(&by_item);
        rs_csr_free(&by_user);
    }
}

TEST(signed_coordinate_descent_agrees)
{
    recsys_urm *urm = urm_taking(random_csr(N_USERS, N_ITEMS, 0.2, VALUES_STARS, 7));
    recsys_slim *closed = fit_item_model(urm, with("solver=cholesky l2=30"));
    recsys_slim *descended = fit_item_model(urm, with("l1=0 l2=30 nonnegative=false"));
    assert_weights_near(closed, descended, 1e-4);
    assert_near(recsys_slim_objective(closed) / recsys_slim_objective(descended), 1, 1e-5);
    recsys_slim_free(closed);
    recsys_slim_free(descended);
    recsys_urm_free(urm);
}

/* In single precision the penalty would vanish beside the squares, and the two weights would be noise. */
TEST(copies_of_an_item_with_large_values_share_their_weight)
{
    recsys_urm *urm = urm_taking(csr_from_dense(2, 3, (const float[]){1e4F, 1e4F, 2e4F, 3e4F, 3e4F, 1e4F}));
    recsys_slim *model = fit_item_model(urm, with("solver=cholesky l2=1"));
    assert_near(weight_of(model, 0, 2), 0.25, 1e-5);
    assert_near(weight_of(model, 1, 2), 0.25, 1e-5);
    recsys_slim_free(model);
    assert_fails(recsys_slim_fit(urm, with("solver=cholesky l2=0"), &model), RECSYS_ERROR_NUMERIC, "raise l2");
    recsys_urm_free(urm);
}

/* Two items that always go together have the weight G / (G + l2), here 1/2. */
TEST(sums_over_millions_of_users_do_not_drift)
{
    enum { MANY = 3000000 };
    rs_csr ratings;
    assert_ok(rs_csr_alloc(MANY, 2, 2 * (int64_t)MANY, true, &ratings));
    for (int32_t k = 0; k < 2 * MANY; k++) {
        ratings.offsets[k / 2 + 1] = k + 1;
        ratings.columns[k] = k % 2;
        ratings.values[k] = 0.3F;
    }
    recsys_urm *urm = urm_taking(ratings);
    for (int is_sparse = 0; is_sparse <= 1; is_sparse++) {
        recsys_slim *model = fit_item_model(urm, with("solver=%scholesky l2=270000", is_sparse ? "sparse_" : ""));
        assert_near(weight_of(model, 0, 1), 0.5, 1e-4);
        recsys_slim_free(model);
    }
    recsys_urm_free(urm);
}

/* Three blocks and two bands, the last of each ragged. */
enum { ORDER = 301 };

/* x_i x_j + [i = j] / scale_i^2 has the inverse [i = j] scale_i^2 - y_i y_j / (1 + x . y), with y_i = scale_i^2 x_i. */
static double x_of(int64_t i)
{
    return 0.1 * sin((double)i);
}

static double squared_scale(int64_t i)
{
    return 1 + (double)(i % 7);
}

static rs_matrix known_matrix(bool is_double)
{
    static double cells[ORDER * ORDER];
    const rs_matrix matrix = {cells, ORDER, is_double};
    for (int64_t i = 0; i < ORDER; i++)
        for (int64_t j = 0; j < ORDER; j++)
            rs_matrix_set(matrix, i, j, j > i ? NAN : x_of(i) * x_of(j) + (i == j) / squared_scale(i));
    return matrix;
}

static void assert_known_inverse(rs_matrix negated, double margin)
{
    double denominator = 1;
    for (int64_t i = 0; i < ORDER; i++)
        denominator += squared_scale(i) * x_of(i) * x_of(i);
    for (int64_t i = 0; i < ORDER; i++)
        for (int64_t j = 0; j <= i; j++) {
            const double product = squared_scale(i) * x_of(i) * squared_scale(j) * x_of(j);
            assert_near(-rs_matrix_get(negated, i, j), (i == j) * squared_scale(i) - product / denominator, margin);
        }
}

TEST(elimination_inverts_by_blocks_in_either_precision)
{
    int32_t dependent = -1;
    for (int32_t simd = RS_SIMD_BASELINE; simd <= rs_best_simd(); simd++)
        for (int is_double = 0; is_double <= 1; is_double++) {
            const rs_matrix matrix = known_matrix(is_double);
            assert_ok(rs_eliminate(matrix, ORDER, &(rs_watch){&(rs_run){3, simd}}, &dependent));
            assert_known_inverse(matrix, is_double ? 1e-13 : 2e-5);
        }
    const rs_matrix matrix = known_matrix(false);
    rs_matrix_set(matrix, 200, 200, 0);
    assert_fails(rs_eliminate(matrix, ORDER, &(rs_watch){&(rs_run){1, rs_best_simd()}}, &dependent),
                 RECSYS_ERROR_NUMERIC, "200");
    assert_int_equal(dependent, 200);
}

/* Cancels once `done` reaches the number in `context`, and leaves `done` there. */
static int32_t cancel_from(void *context, int64_t done, int64_t total, double objective)
{
    (void)total, (void)objective;
    if (done < *(int64_t *)context)
        return RECSYS_CONTINUE;
    *(int64_t *)context = done;
    return RECSYS_CANCEL;
}

TEST(the_closed_form_is_the_same_on_any_threads_and_may_be_cancelled_midway)
{
    recsys_urm *urm = urm_taking(random_csr(400, 500, 0.05, VALUES_STARS, 9));
    recsys_slim *one = NULL;
    for (int is_double = 0; is_double <= 1; is_double++) {
        const char *format = is_double ? "solver=cholesky l2=0.01 threads=%d" : "solver=cholesky l2=100 threads=%d";
        recsys_slim *many = fit_item_model(urm, with(format, 3));
        one = fit_item_model(urm, with(format, 1));
        assert_csr_equal(&one->weights, &many->weights);
        recsys_slim_free(one);
        recsys_slim_free(many);
    }

    int64_t done = 300;
    recsys_options *options = with("solver=cholesky threads=1");
    assert_ok(recsys_options_set_progress(options, cancel_from, &done));
    assert_fails(recsys_slim_fit(urm, options, &one), RECSYS_ERROR_CANCELLED, "of 500");
    assert_in_range(done, 300, 499);
    recsys_urm_free(urm);
}

TEST(a_catalogue_too_large_is_refused_with_its_size)
{
    recsys_urm *urm = NULL;
    recsys_slim *model = NULL;
    assert_ok(recsys_urm_from_csr(1, 2000000, (const int64_t[]){0, 2}, (const int32_t[]){0, 1}, NULL, NULL, &urm));
    assert_fails(recsys_slim_fit(urm, with("solver=cholesky l2=1"), &model), RECSYS_ERROR_MEMORY, "needs 3.2e+04 GB");
    assert_fails(recsys_slim_fit(urm, with("solver=sparse_cholesky top_k=0"), &model), RECSYS_ERROR_MEMORY, "top_k");
    assert_null(model);
    recsys_urm_free(urm);
}

TEST(a_memory_limit_thins_the_sparse_model_and_refuses_the_dense)
{
    recsys_urm *urm = urm_taking(random_csr(200, 600, 0.03, VALUES_ONES, 8));
    recsys_slim *model = fit_item_model(urm, with("solver=sparse_cholesky memory_limit=2.8e6"));
    assert_in_range(recsys_slim_n_weights(model), 600 * 100, 2800000 / 16);
    recsys_slim_free(model);
    assert_fails(recsys_slim_fit(urm, with("solver=cholesky memory_limit=2.8e6"), &model), RECSYS_ERROR_MEMORY,
                 "sparse_cholesky");
    assert_fails(recsys_slim_fit(urm, with("solver=sparse_cholesky memory_limit=1000"), &model), RECSYS_ERROR_MEMORY,
                 "needs");
    recsys_urm_free(urm);
}

/* Nothing is pruned from a ring of items, so the factor is exact but for the target's own row: two steps are enough. */
TEST(the_factor_does_the_work_where_the_gram_matrix_is_sparse)
{
    float cells[N_ITEMS * N_ITEMS] = {0};
    for (int32_t user = 0; user < N_ITEMS; user++)
        cells[user * N_ITEMS + user] = cells[user * N_ITEMS + (user + 1) % N_ITEMS] = 1;
    recsys_urm *urm = urm_taking(csr_from_dense(N_ITEMS, N_ITEMS, cells));
    recsys_slim *exact = fit_item_model(urm, with("solver=cholesky l2=0.01"));
    recsys_slim *model = fit_item_model(urm, with("solver=sparse_cholesky l2=0.01 tolerance=0 max_iterations=2"));
    assert_weights_near(model, exact, 1e-3);
    recsys_slim_free(exact);
    recsys_slim_free(model);
    recsys_urm_free(urm);
}

/* Too many items for one neighbourhood: many interleaved copies of one small shop, each with users of its own. */
TEST(a_large_catalogue_is_fitted_by_neighbourhoods)
{
    enum { N_SHOPS = 700, SIZE = N_SHOPS * B_SIZE };
    static int32_t users[SIZE * B_SIZE], items[SIZE * B_SIZE];
    static float values[SIZE * B_SIZE];
    for (int32_t k = 0; k < SIZE * B_SIZE; k++) {
        users[k] = k / B_SIZE;
        items[k] = k % B_SIZE * N_SHOPS + users[k] / B_SIZE;
        values[k] = matrix_b[k % (B_SIZE * B_SIZE)];
    }
    recsys_urm *shops = NULL, *shop = urm_taking(csr_from_dense(B_SIZE, B_SIZE, matrix_b));
    assert_ok(recsys_urm_from_triplets(SIZE, SIZE, RS_COUNT(values), users, items, values, NULL, NULL, &shops));
    recsys_slim *exact = fit_item_model(shop, with("solver=cholesky l2=2"));
    recsys_slim *model = fit_item_model(shops, with("solver=sparse_cholesky l2=2"));
    assert_int_equal(recsys_slim_n_weights(model), N_SHOPS * recsys_slim_n_weights(exact));
    for (int32_t item = 0; item < SIZE; item++)
        for (int32_t target = item % N_SHOPS; target < SIZE; target += N_SHOPS)
            assert_near(weight_of(model, item, target), weight_of(exact, item / N_SHOPS, target / N_SHOPS), 1e-4);
    assert_near(recsys_slim_objective(model) / recsys_slim_objective(exact), N_SHOPS, 0.01);
    recsys_slim_free(exact);
    recsys_slim_free(model);
    recsys_urm_free(shop);
    recsys_urm_free(shops);
}

TEST(a_factor_is_withheld_if_it_breaks_down_or_is_too_large)
{
    rs_csr links = csr_from_dense(2, 2, (const float[]){0, 3, 3, 0});
    rs_csr factor;
    const double least[] = {0.1, 0.1};
    assert_ok(rs_sparse_cholesky(&(rs_cholesky_problem){&links, (const double[]){2, 2}, least, 3}, &factor));
    assert_null(factor.offsets);
    assert_ok(rs_sparse_cholesky(&(rs_cholesky_problem){&links, (const double[]){9, 9}, least, 2}, &factor));
    assert_null(factor.offsets);
    assert_ok(rs_sparse_cholesky(&(rs_cholesky_problem){&links, (const double[]){9, 9}, least, 3}, &factor));
    assert_memory_equal(factor.values, ((const float[]){3, 1, (float)sqrt(8)}), 3 * sizeof(float));
    rs_csr_free(&factor);
    rs_csr_free(&links);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_solvers_reach_the_optimum),
        cmocka_unit_test(users_may_have_weights_and_items_penalties_of_their_own),
        cmocka_unit_test(signed_coordinate_descent_agrees),
        cmocka_unit_test(copies_of_an_item_with_large_values_share_their_weight),
        cmocka_unit_test(sums_over_millions_of_users_do_not_drift),
        cmocka_unit_test(elimination_inverts_by_blocks_in_either_precision),
        cmocka_unit_test(the_closed_form_is_the_same_on_any_threads_and_may_be_cancelled_midway),
        cmocka_unit_test(a_catalogue_too_large_is_refused_with_its_size),
        cmocka_unit_test(a_memory_limit_thins_the_sparse_model_and_refuses_the_dense),
        cmocka_unit_test(the_factor_does_the_work_where_the_gram_matrix_is_sparse),
        cmocka_unit_test(a_large_catalogue_is_fitted_by_neighbourhoods),
        cmocka_unit_test(a_factor_is_withheld_if_it_breaks_down_or_is_too_large),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
