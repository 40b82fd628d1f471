/* The dense kernels of each instruction set, against sums in double precision. */
#include "core/memory.h"
#include "core/numbers.h"
#include "core/random.h"
#include "kernels/dense.h"
#include "kernels/eigen.h"
#include "support/check.h"

#include <math.h>

static float *random_floats(rs_random *random, int64_t count)
{
    float *values = rs_alloc(count, sizeof(float));
    for (int64_t i = 0; i < count; i++)
        values[i] = (float)(2 * rs_random_unit(random) - 1);
    return values;
}

static double product_at(rs_view left, rs_view right, int64_t depth, int64_t row, int64_t column)
{
    double sum = 0;
    for (int64_t d = 0; d < depth; d++)
        sum += (double)((const float *)left.data)[row * left.row_step + d * left.column_step] *
               ((const float *)right.data)[d * right.row_step + column * right.column_step];
    return sum;
}

static void check_random_product(const rs_dense_kernels *dense, rs_random *random, int32_t kind)
{
    const int64_t m = 1 + rs_random_below(random, 90), n = 1 + rs_random_below(random, 140);
    const int64_t depth = kind % 7 == 0 ? 0 : rs_random_below(random, 300), stride = n + 3;
    float *a = random_floats(random, m * depth), *b = random_floats(random, depth * n);
    float *old = random_floats(random, m * stride), *out = rs_copy(old, m * stride, sizeof(float));
    const rs_view left = kind & 1 ? (rs_view){a, depth, 1} : (rs_view){a, 1, m};
    const rs_view right = kind & 2 ? (rs_view){b, n, 1} : (rs_view){b, 1, depth};
    const rs_product p = {(int32_t)m, (int32_t)n, (int32_t)depth, left, right, -0.5F, out, stride, kind & 4, kind & 8};
    dense->multiply(&p);
    for (int64_t row = 0; row < m; row++) {
        for (int64_t column = p.upper ? row : 0; column < n; column++) {
            const double kept = p.accumulate ? old[row * stride + column] : 0;
            assert_near(out[row * stride + column], kept - product_at(left, right, depth, row, column) / 2, 1e-4);
        }
        assert_memory_equal(out + row * stride + n, old + row * stride + n, 3 * sizeof(float));
    }
    rs_free(a), rs_free(b), rs_free(old), rs_free(out);
}

TEST(products_of_any_shape_are_right_and_stay_inside_their_result)
{
    rs_random random = {1};
    for (int32_t simd = RS_SIMD_BASELINE; simd <= rs_best_simd(); simd++)
        for (int32_t kind = 0; kind < 32; kind++)
            check_random_product(rs_dense_kernels_for(simd), &random, kind);
}

/* A padded M'M, for a random M of `depth` rows. */
static float *random_gram(rs_random *random, int64_t n, int64_t stride, int64_t depth, double scale)
{
    float *m = random_floats(random, depth * n), *gram = rs_calloc(n * stride, sizeof(float));
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j < n; j++)
            gram[i * stride + j] = (float)(scale * product_at((rs_view){m, 1, n}, (rs_view){m, n, 1}, depth, i, j));
    rs_free(m);
    return gram;
}

/* Solves A x = A y for a random y, and returns how many rows were dependent. */
static int32_t check_cholesky(const rs_dense_kernels *dense, rs_random *random, int32_t n, int32_t depth)
{
    const int64_t stride = rs_round_up(n, dense->lanes);
    float *a = random_gram(random, n, stride, depth, 1), *factor = rs_copy(a, n * stride, sizeof(float));
    float *y = random_floats(random, n), *x = rs_calloc(stride, sizeof(float));
    const rs_view matrix = {a, stride, 1};
    for (int32_t i = 0; i < n; i++)
        x[i] = (float)product_at(matrix, (rs_view){y, 1, 0}, n, i, 0);
    const int32_t n_dependent = dense->cholesky(n, factor, stride);
    dense->cholesky_solve(n, factor, stride, x);
    for (int32_t i = 0; i < n; i++)
        assert_near(product_at(matrix, (rs_view){x, 1, 0}, n, i, 0), product_at(matrix, (rs_view){y, 1, 0}, n, i, 0),
                    1e-5 * n * depth);
    rs_free(a), rs_free(factor), rs_free(x), rs_free(y);
    return n_dependent;
}

TEST(cholesky_solves_definite_and_singular_systems)
{
    rs_random random = {2};
    for (int32_t simd = RS_SIMD_BASELINE; simd <= rs_best_simd(); simd++) {
        for (int32_t n = 1; n < 140; n += 1 + n / 4)
            assert_int_equal(check_cholesky(rs_dense_kernels_for(simd), &random, n, 2 * n + 2), 0);
        assert_int_equal(check_cholesky(rs_dense_kernels_for(simd), &random, 20, 1), 19);
        assert_int_equal(check_cholesky(rs_dense_kernels_for(simd), &random, 20, 0), 20);
    }
}

static void check_eigenvectors(int32_t simd, rs_random *random, int32_t n, int32_t rank, double scale)
{
    const int64_t stride = rs_round_up(n, rs_dense_kernels_for(simd)->lanes);
    float *a = random_gram(random, n, stride, rank, scale), *scratch = rs_calloc((n + 1) * stride, sizeof(float));
    double *values = rs_alloc(2 * (int64_t)n, sizeof(double));
    const rs_eigen_problem p = {
        n, stride, rs_copy(a, n * stride, sizeof(float)), scratch, values, values + n, scratch + n * stride};
    rs_eigen_kernels_for(simd)->decompose(&p);
    const rs_view rows = {p.vectors, stride, 1}, columns = {p.vectors, 1, stride};
    for (int32_t i = 0; i < n; i++) {
        assert_true(i == 0 || values[i] <= values[i - 1]);
        for (int32_t j = 0; j < n; j++) {
            assert_near(product_at(rows, columns, n, i, j), i == j, 1e-5);
            assert_near(product_at(rows, (rs_view){a, stride, 1}, n, i, j), values[i] * p.vectors[i * stride + j],
                        1e-5 * values[0]);
        }
    }
    rs_free(a), rs_free(scratch), rs_free(values), rs_free(p.matrix);
}

TEST(eigenvectors_are_orthonormal_at_any_rank_and_scale)
{
    rs_random random = {3};
    for (int32_t simd = RS_SIMD_BASELINE; simd <= rs_best_simd(); simd++) {
        for (int32_t n = 1; n < 110; n += 1 + n / 2) {
            check_eigenvectors(simd, &random, n, 2 * n, 1);
            check_eigenvectors(simd, &random, n, 2, 1e30);
            check_eigenvectors(simd, &random, n, n / 2, 1e-30);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(products_of_any_shape_are_right_and_stay_inside_their_result),
        cmocka_unit_test(cholesky_solves_definite_and_singular_systems),
        cmocka_unit_test(eigenvectors_are_orthonormal_at_any_rank_and_scale),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
