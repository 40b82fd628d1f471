/* The loss=all solver with weights on the users and a scale on each item's l2. */
#include "core/memory.h"
#include "core/random.h"
#include "kernels/panel.h"
#include "support/check.h"
#include "support/matrices.h"
#include "support/optimality.h"

#include <math.h>

/* From 1/16 to 4. */
static float *random_factors(int32_t count, int64_t seed)
{
    float *factors = rs_calloc(count, sizeof *factors);
    rs_random random = rs_random_stream(seed, 0);
    for (int32_t k = 0; k < count; k++)
        factors[k] = (float)exp2(6 * rs_random_unit(&random) - 4);
    return factors;
}

typedef struct {
    rs_csr ratings;
    float *user_weights, *l2_scales;
} weighted_data;

static weighted_data weighted(rs_csr ratings)
{
    const weighted_data data = {ratings, random_factors(ratings.n_rows, 1), random_factors(ratings.n_columns, 2)};
    rs_round_user_weights(data.user_weights, ratings.n_rows);
    return data;
}

static void release(weighted_data *data)
{
    rs_csr_free(&data->ratings);
    rs_free(data->user_weights);
    rs_free(data->l2_scales);
}

static rs_elasticnet_problem problem_on(const weighted_data *data, double l1, double l2, double tolerance)
{
    return (rs_elasticnet_problem){&data->ratings,
                                   l1,
                                   l2,
                                   true,
                                   .tolerance = tolerance,
                                   .max_iterations = 5000,
                                   .user_weights = data->user_weights,
                                   .l2_scales = data->l2_scales};
}

TEST(rounding_moves_a_weight_by_half_a_step_and_only_once)
{
    float weights[] = {3.3F, 1, 0.123456F, 1e-9F};
    const float step = rs_round_user_weights(weights, 4);
    assert_near(step, 4.0 / RS_MOST_WEIGHT_STEPS, 0);
    assert_near(weights[0], 3.3, step / 2);
    assert_near(weights[1], 1, 0);
    assert_near(weights[2], 0.123456, step / 2);
    assert_near(weights[3], step, 0);
    float again[] = {weights[0], weights[1], weights[2], weights[3]};
    rs_round_user_weights(again, 4);
    assert_memory_equal(again, weights, sizeof weights);
}

/* Few users take the sweeps, which a loose tolerance keeps in fixed point, and many the Gram matrix. The last shape is
 * sparse enough to be screened. */
TEST(every_method_ends_at_the_optimum_on_every_instruction_set)
{
    static const struct {
        int32_t n_users, n_items;
        double density;
    } shapes[] = {{250, 70, 0.2}, {3000, 40, 0.1}, {250, 120, 0.01}};
    for (int32_t shape = 0; shape < RS_COUNT(shapes); shape++)
        for (value_kind kind = VALUES_ONES; kind <= VALUES_SIGNED; kind++) {
            weighted_data data =
                weighted(random_csr(shapes[shape].n_users, shapes[shape].n_items, shapes[shape].density, kind, shape));
            for (int32_t simd = RS_SIMD_BASELINE; simd <= rs_best_simd(); simd++) {
                check_optimal(problem_on(&data, 0.3, 30, 0.01), simd);
                rs_elasticnet_problem tight = problem_on(&data, 1.5, 5, 1e-4);
                tight.nonnegative = simd != RS_SIMD_BASELINE + shape;
                check_optimal(tight, simd);
            }
            release(&data);
        }
}

TEST(users_beyond_16_bits)
{
    rs_csr allowed = random_csr(20, 20, 0.5, VALUES_ONES, 1);
    weighted_data data = weighted(random_csr(70000, 20, 0.05, VALUES_ONES, 2));
    rs_elasticnet_problem problem = problem_on(&data, 1, 5, 0.01);
    problem.allowed = &allowed;
    check_optimal(problem, RS_SIMD_AUTO);
    release(&data);
    rs_csr_free(&allowed);
}

TEST(paths_and_warm_starts_end_at_the_optimum)
{
    static const rs_penalty penalties[] = {{4, 80}, {2, 40}, {1, 20}, {0.5, 10}};
    for (int32_t n_users = 250; n_users <= 2500; n_users *= 10) {
        weighted_data data = weighted(random_csr(n_users, 60, 0.15, VALUES_ONES, 3));
        rs_elasticnet_problem problem = problem_on(&data, 0, 0, 0.003);
        const rs_run run = run_with(2, RS_SIMD_AUTO);
        rs_csr weights[4];
        rs_elasticnet_report reports[4];
        assert_ok(rs_elasticnet_path(&problem, 4, penalties, &run, weights, reports));
        for (int32_t point = 0; point < 4; point++) {
            problem = problem_on(&data, penalties[point].l1, penalties[point].l2, 0.003);
            const optimality truth = optimality_of(&problem, &weights[point]);
            assert_near(truth.worst_violation, 0, 1.05 * problem.tolerance);
            assert_near(reports[point].objective, truth.objective, 1e-5 * truth.objective);
        }
        problem.start = &weights[0];
        check_optimal(problem, RS_SIMD_AUTO);
        for (int32_t point = 0; point < 4; point++)
            rs_csr_free(&weights[point]);
        release(&data);
    }
}

TEST(shards_give_the_bits_of_the_whole)
{
    weighted_data data = weighted(random_csr(400, 100, 0.1, VALUES_ONES, 4));
    rs_elasticnet_problem problem = problem_on(&data, 0.5, 20, 0.01);
    rs_csr whole = fit_elasticnet(problem, run_with(3, RS_SIMD_AUTO), NULL);
    int64_t n_weights = 0;
    for (problem.shard.count = 2; problem.shard.index < 2; problem.shard.index++) {
        rs_csr part = fit_elasticnet(problem, run_with(1, RS_SIMD_AUTO), NULL);
        for (int32_t item = 0; item < part.n_rows; item++)
            for (int64_t k = part.offsets[item]; k < part.offsets[item + 1]; k++)
                assert_near(part.values[k], cell_of(&whole, item, part.columns[k]), 0);
        n_weights += rs_csr_n_entries(&part);
        rs_csr_free(&part);
    }
    assert_int_equal(n_weights, rs_csr_n_entries(&whole));
    rs_csr_free(&whole);
    release(&data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rounding_moves_a_weight_by_half_a_step_and_only_once),
        cmocka_unit_test(every_method_ends_at_the_optimum_on_every_instruction_set),
        cmocka_unit_test(users_beyond_16_bits),
        cmocka_unit_test(paths_and_warm_starts_end_at_the_optimum),
        cmocka_unit_test(shards_give_the_bits_of_the_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
