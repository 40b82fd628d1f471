/* Gibbs sampling: its parts against dense mathematics, and the whole on ratings made by a known model. */
#include "als/draws.h"
#include "als/exact.h"
#include "als/posterior.h"
#include "als/regression.h"
#include "kernels/dense.h"
#include "kernels/row.h"
#include "support/check.h"
#include "support/factor_models.h"
#include "support/metric.h"
#include "support/saved.h"

#include <lapacke.h>
#include <recsys/recsys.h>
#include <string.h>

enum { N_USERS = 300, N_ITEMS = 80, RANK = 3, STRIDE = 32 };
static const float noise = 0.5F;

typedef struct {
    recsys_urm *train, *test;
} planted;

/* Ratings of rank 3 about a mean of 3, times `unit`. A third of the cells train, and the others, without noise, test.
 */
static planted plant(float unit)
{
    static int32_t users[2][N_USERS * N_ITEMS], items[2][N_USERS * N_ITEMS];
    static float values[2][N_USERS * N_ITEMS], rows[N_USERS + N_ITEMS][RANK + 1];
    rs_random random = rs_random_stream(1, 0);
    for (int32_t row = 0; row < N_USERS + N_ITEMS; row++)
        for (int32_t j = 0; j <= RANK; j++)
            rows[row][j] = 0.6F * rs_draw_normal(&random);
    int64_t counts[2] = {0};
    for (int32_t user = 0; user < N_USERS; user++)
        for (int32_t item = 0; item < N_ITEMS; item++) {
            const float *x = rows[user], *y = rows[N_USERS + item];
            const float score = 3 + x[RANK] + y[RANK] + x[0] * y[0] + x[1] * y[1] + x[2] * y[2];
            const int part = rs_random_below(&random, 3) > 0;
            users[part][counts[part]] = user;
            items[part][counts[part]] = item;
            values[part][counts[part]++] = unit * (score + (part == 0 ? noise * rs_draw_normal(&random) : 0));
        }
    planted made = {0};
    assert_ok(
        recsys_urm_from_triplets(N_USERS, N_ITEMS, counts[0], users[0], items[0], values[0], NULL, NULL, &made.train));
    assert_ok(
        recsys_urm_from_triplets(N_USERS, N_ITEMS, counts[1], users[1], items[1], values[1], NULL, NULL, &made.test));
    return made;
}

static void free_planted(planted data)
{
    recsys_urm_free(data.train);
    recsys_urm_free(data.test);
}

/* Frees the model. */
static double rmse_of(recsys_mf *model, planted data)
{
    recsys_predictor *predictor = NULL;
    recsys_evaluation *evaluation = NULL;
    assert_ok(recsys_predictor_from_mf(model, data.train, NULL, &predictor));
    assert_ok(recsys_evaluate_ratings(predictor, data.test, NULL, &evaluation));
    const double rmse = metric_of(evaluation, "rmse");
    recsys_evaluation_free(evaluation);
    recsys_predictor_free(predictor);
    recsys_mf_free(model);
    return rmse;
}

TEST(the_draws_have_the_right_moments)
{
    enum { N = 200000, COUNT = 5 };
    rs_random random = rs_random_stream(2, 0);
    double normal[2] = {0}, precision[2] = {0};
    for (int32_t i = 0; i < N; i++) {
        const double z = rs_draw_normal(&random), p = rs_draw_precision(&random, COUNT, 1);
        assert_true(p > 0);
        normal[0] += z / N, normal[1] += z * z / N;
        precision[0] += p / N, precision[1] += (p - COUNT) * (p - COUNT) / N;
    }
    assert_near(normal[0], 0, 0.01);
    assert_near(normal[1], 1, 0.01);
    assert_near(precision[0], COUNT, 0.03);
    assert_near(precision[1], 2 * COUNT, 0.6);
}

/* With each unit vector as the noise, the draws' outer products add up to the covariance. */
TEST(a_row_is_drawn_with_the_inverse_of_its_hessian_as_covariance)
{
    enum { N = 19, N_ENTRIES = 300 };
    static float rows[N_ENTRIES][STRIDE], weights[N_ENTRIES];
    const float *vectors[N_ENTRIES];
    double inverse[N][N] = {0};
    rs_random random = rs_random_stream(3, 0);
    for (int32_t i = 0; i < N_ENTRIES; i++) {
        vectors[i] = rows[i];
        weights[i] = (float)rs_random_unit(&random) / N_ENTRIES;
        for (int32_t j = 0; j < N; j++)
            rows[i][j] = rs_draw_normal(&random);
        for (int32_t cell = 0; cell < N * N; cell++)
            inverse[cell / N][cell % N] += (double)weights[i] * rows[i][cell / N] * rows[i][cell % N];
    }
    assert_int_equal(LAPACKE_dpotrf(LAPACK_ROW_MAJOR, 'U', N, inverse[0], N), 0);
    assert_int_equal(LAPACKE_dpotri(LAPACK_ROW_MAJOR, 'U', N, inverse[0], N), 0);

    for (int32_t simd = RS_SIMD_BASELINE; simd <= rs_best_simd(); simd++) {
        float system[STRIDE * STRIDE];
        double covariance[N][N] = {0};
        rs_row_kernels_for(simd)->hessian(&(rs_row_problem){N_ENTRIES, STRIDE, STRIDE, vectors, weights}, system);
        assert_int_equal(rs_dense_kernels_for(simd)->cholesky(N, system, STRIDE), 0);
        for (int32_t j = 0; j < N; j++) {
            float unit[N] = {0}, x[STRIDE] = {0};
            unit[j] = 1;
            rs_dense_kernels_for(simd)->cholesky_draw(N, system, STRIDE, unit, x);
            for (int32_t cell = 0; cell < N * N; cell++)
                covariance[cell / N][cell % N] += (double)x[cell / N] * x[cell % N];
        }
        for (int32_t i = 0; i < N; i++)
            for (int32_t j = i; j < N; j++)
                assert_near(covariance[i][j], inverse[i][j], 1e-4);
    }
}

/* Two features over the rows (1, 2, 4), with a ridge of 1: A = F'F + I = (3 1; 1 3) and F'x = (3, 6), so the posterior
 * has the mean (3, 15) / 8 and the covariance 0.5^2 (3 -1; -1 3) / 8. */
TEST(a_map_is_drawn_from_its_posterior)
{
    enum { N = 40000, WIDTH = 16 };
    float deviations[3][WIDTH] = {{1}, {2}, {4}}, map[2][WIDTH] = {0};
    const rs_csr by_feature = {2, 3, (int64_t[]){0, 2, 4}, (int32_t[]){0, 1, 1, 2}, (float[]){1, 1, 1, 1}};
    const rs_run run = {1, rs_best_simd()};
    rs_regression regression = {&by_feature, NULL, {3, 1, WIDTH, deviations[0]}, map[0], 0, 1, {1}, {0.5}};
    double means[2] = {0}, variance = 0, covariance = 0;
    for (regression.stream = 0; regression.stream < N; regression.stream++) {
        assert_ok(rs_regress(&regression, &run, &(rs_watch){&run}));
        const double a = map[0][0] - 3.0 / 8, b = map[1][0] - 15.0 / 8;
        means[0] += a / N, means[1] += b / N;
        variance += a * a / N, covariance += a * b / N;
    }
    assert_near(means[0], 0, 0.005);
    assert_near(means[1], 0, 0.005);
    assert_near(variance, 0.25 * 3 / 8, 0.003);
    assert_near(covariance, -0.25 / 8, 0.003);
    assert_near(deviations[1][0], 2 - map[0][0] - map[1][0], 1e-3);
}

TEST(a_rotated_sample_is_turned_back)
{
    enum { WIDTH = 16 };
    const float c = cosf(2), s = sinf(2);
    float sums[3][WIDTH] = {{1, 0}, {0.3F, 0.2F}, {-2, 0.1F}}, rows[3][WIDTH] = {0};
    for (int32_t row = 0; row < 3; row++) {
        rows[row][0] = c * sums[row][0] - s * sums[row][1];
        rows[row][1] = s * sums[row][0] + c * sums[row][1];
    }
    const rs_factors sample = {3, 2, WIDTH, rows[0]};
    rs_alignment alignment = {0};
    assert_ok(rs_alignment_alloc(&sample, &alignment));
    rs_align(&alignment, &sample, &(rs_posterior){{3, 2, WIDTH, sums[0]}, .count = 1}, rs_best_simd());
    for (int32_t row = 0; row < 3; row++)
        for (int32_t j = 0; j < 2; j++)
            assert_near(rows[row][0] * alignment.rotation[j] + rows[row][1] * alignment.rotation[WIDTH + j],
                        sums[row][j], 1e-4);
    rs_alignment_free(&alignment);
}

TEST(it_recovers_planted_ratings_better_than_als_in_any_unit_and_however_long_it_runs)
{
    const planted data = plant(1), percent = plant(20);
    const double sampled = rmse_of(fit_factors(data.train, with("solver=gibbs factors=7")), data);
    assert_true(sampled < 0.55 * noise);
    assert_true(sampled < 0.95 * rmse_of(fit_factors(data.train, with("feedback=explicit factors=7")), data));
    assert_near(rmse_of(fit_factors(percent.train, with("solver=gibbs factors=7")), percent) / 20, sampled, 0.005);
    assert_true(rmse_of(fit_factors(data.train, with("solver=gibbs factors=7 max_iterations=600")), data) <
                1.01 * sampled);
    free_planted(data), free_planted(percent);
}

TEST(rows_solved_again_predict_as_well_as_the_stored_ones)
{
    const planted data = plant(1);
    recsys_mf *model = fit_factors(data.train, with("solver=gibbs factors=7")), *users = NULL, *items = NULL,
              *updated = NULL;
    assert_ok(recsys_mf_solve_users(model, data.train, NULL, &users));
    assert_ok(recsys_mf_solve_items(model, data.train, NULL, &items));
    recsys_urm *most = NULL, *rest = NULL;
    assert_ok(recsys_urm_split(data.train, with("method=random fraction=0.3"), &most, &rest));
    recsys_mf *earlier = fit_factors(most, with("solver=gibbs factors=7"));
    assert_ok(recsys_mf_update(earlier, most, data.train, NULL, &updated));

    const double stored = rmse_of(model, data), after_update = rmse_of(updated, data);
    assert_true(rmse_of(users, data) < 1.03 * stored);
    assert_true(rmse_of(items, data) < 1.03 * stored);
    assert_true(after_update < 1.1 * stored && after_update < 0.9 * rmse_of(earlier, data));
    recsys_urm_free(most), recsys_urm_free(rest);
    free_planted(data);
}

TEST(a_loaded_model_folds_in_and_explains_alike)
{
    const planted data = plant(1);
    any_handle model = {.mf = fit_factors(data.train, with("solver=gibbs max_iterations=10"))}, loaded = {0};
    const saved_bytes bytes = any_bytes(model, NULL);
    assert_ok(any_load_bytes(RECSYS_FILE_MF, bytes, &loaded));
    assert_same_bytes(bytes, any_bytes(loaded, NULL));
    recsys_mf *again = fit_factors(data.train, with("%s", recsys_mf_options_used(loaded.mf)));
    assert_same_factors(again, model.mf);

    const rs_entries history = {3, (int32_t[]){2, 5, 9}, (float[]){5, 1, 4}};
    const rs_factors *items = &loaded.mf->items;
    float x[STRIDE], y[STRIDE], bias = 0, parts[3];
    assert_ok(recsys_mf_fold_in_user(model.mf, 3, history.indices, history.values, y, NULL));
    assert_ok(recsys_mf_fold_in_user(loaded.mf, 3, history.indices, history.values, x, &bias));
    assert_memory_equal(x, y, (size_t)items->n_factors * sizeof *x);
    rs_exact_solver *solver = NULL;
    assert_ok(rs_exact_new(&loaded.mf->loss, items, rs_best_simd(), &solver));
    assert_ok(rs_exact_contributions(solver, history, 7, parts));
    const float score = rs_dense_kernels_for(rs_best_simd())->dot(items->n_factors, x, rs_factors_row(items, 7));
    assert_near(parts[0] + parts[1] + parts[2], score + bias, 1e-5);
    rs_exact_free(solver);
    recsys_mf_free(again), any_free(model), any_free(loaded);
    free_planted(data);
}

TEST(a_stop_during_the_burn_in_keeps_the_present_sample)
{
    const planted data = plant(1);
    fit_trace trace = {RECSYS_STOP, 15};
    recsys_mf *model = fit_factors(data.train, traced(with("solver=gibbs factors=7"), &trace));
    assert_int_equal(recsys_mf_n_iterations(model), 15);
    assert_false(recsys_mf_converged(model));
    assert_true(rmse_of(model, data) < noise);
    free_planted(data);
}

TEST(tiny_and_constant_ratings_give_that_rating_and_other_options_are_refused)
{
    recsys_urm *urm = NULL;
    assert_ok(
        recsys_urm_from_triplets(3, 3, 2, (int32_t[]){0, 1}, (int32_t[]){0, 0}, (float[]){4, 4}, NULL, NULL, &urm));
    for (int32_t factors = 1; factors < 200; factors *= 4)
        assert_near(
            rmse_of(fit_factors(urm, with("solver=gibbs factors=%d max_iterations=3", factors)), (planted){urm, urm}),
            0, 1e-6);
    recsys_mf *model = NULL;
    assert_fails(recsys_mf_fit(urm, with("solver=gibbs feedback=implicit"), &model), RECSYS_ERROR_OPTION,
                 "fits ratings");
    assert_fails(recsys_mf_fit(urm, with("solver=gibbs l2=1"), &model), RECSYS_ERROR_OPTION, "l2 does not apply");
    recsys_urm_free(urm);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_draws_have_the_right_moments),
        cmocka_unit_test(a_row_is_drawn_with_the_inverse_of_its_hessian_as_covariance),
        cmocka_unit_test(a_map_is_drawn_from_its_posterior),
        cmocka_unit_test(a_rotated_sample_is_turned_back),
        cmocka_unit_test(it_recovers_planted_ratings_better_than_als_in_any_unit_and_however_long_it_runs),
        cmocka_unit_test(rows_solved_again_predict_as_well_as_the_stored_ones),
        cmocka_unit_test(a_loaded_model_folds_in_and_explains_alike),
        cmocka_unit_test(a_stop_during_the_burn_in_keeps_the_present_sample),
        cmocka_unit_test(tiny_and_constant_ratings_give_that_rating_and_other_options_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
