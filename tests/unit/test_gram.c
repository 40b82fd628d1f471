#include "core/memory.h"
#include "sparse/gram.h"
#include "support/check.h"
#include "support/matrices.h"

enum { N_USERS = 60, N_ITEMS = 90 };

static void check_column(const rs_gram *gram, const double *cells, int32_t target, rs_gram_column *column)
{
    float listed[N_ITEMS] = {0}, triangle[N_ITEMS] = {0};
    double precise[N_ITEMS] = {0};
    rs_gram_column_of(gram, target, column);
    for (int32_t k = 0; k < column->count; k++) {
        assert_true(column->values[k] != 0 && listed[column->items[k]] == 0);
        listed[column->items[k]] = column->values[k];
    }
    rs_gram_sum_column(gram, target, target, triangle, column->values);
    rs_gram_add_triangle_precisely(gram, target, precise);

    for (int32_t item = 0; item < N_ITEMS; item++) {
        double dot = 0;
        for (int32_t user = 0; user < N_USERS; user++)
            dot += cells[user * N_ITEMS + item] * cells[user * N_ITEMS + target];
        assert_near(listed[item], dot, 1e-4);
        assert_near(triangle[item], item <= target ? dot : 0, 1e-4);
        assert_near(precise[item], item <= target ? dot : 0, 1e-12);
    }
    assert_near(rs_gram_diagonal(gram->by_item, target), precise[target], 1e-12);
    rs_gram_clear_column(gram, target, target, triangle);
    for (int32_t item = 0; item < N_ITEMS; item++)
        assert_true(triangle[item] == 0);
}

TEST(columns_match_dense_products)
{
    for (int32_t trial = 0; trial < 6; trial++) {
        rs_csr by_user = random_csr(N_USERS, N_ITEMS, trial % 2 ? 0.03 : 0.3, (value_kind)(trial / 2), trial);
        rs_csr by_item;
        rs_gram_column column;
        assert_ok(rs_csr_transpose(&by_user, 1, &by_item));
        assert_ok(rs_gram_column_alloc(N_ITEMS, &column));
        double *cells = csr_to_dense(&by_user);
        for (int32_t target = 0; target < N_ITEMS; target++)
            check_column(&(rs_gram){&by_user, &by_item}, cells, target, &column);
        rs_free(cells);
        rs_gram_column_free(&column);
        rs_csr_free(&by_user);
        rs_csr_free(&by_item);
    }
}

TEST(sums_that_cancel_are_left_out)
{
    rs_csr by_user = csr_from_dense(2, 8, (const float[16]){1, 2, 3, [8] = 1, -2, 3});
    rs_gram_column column;
    assert_ok(rs_gram_column_alloc(8, &column));
    rs_gram_combine(&by_user, 2, (const int32_t[]){0, 1}, NULL, &column);
    assert_int_equal(column.count, 2);
    assert_memory_equal(column.items, ((const int32_t[]){0, 2}), 2 * sizeof(int32_t));
    rs_gram_column_free(&column);
    rs_csr_free(&by_user);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(columns_match_dense_products),
        cmocka_unit_test(sums_that_cancel_are_left_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
