#include "core/memory.h"
#include "support/check.h"
#include "support/matrices.h"

static void check_transpose(int32_t n_rows, int32_t n_columns, double density, value_kind kind, int32_t threads)
{
    rs_csr matrix = random_csr(n_rows, n_columns, density, kind, 1);
    rs_csr transposed;
    assert_ok(rs_csr_transpose(&matrix, threads, &transposed));
    assert_int_equal(transposed.n_rows, n_columns);
    assert_int_equal(rs_csr_n_entries(&transposed), rs_csr_n_entries(&matrix));
    assert_int_equal(transposed.values == NULL, kind == VALUES_ONES);

    double *cells = csr_to_dense(&matrix);
    for (int32_t row = 0; row < n_rows; row++)
        for (int32_t column = 0; column < n_columns; column++) {
            const int64_t entry = rs_csr_find(&transposed, column, row);
            assert_near(entry < 0 ? 0 : rs_csr_value(&transposed, entry), cells[row * n_columns + column], 0);
        }
    rs_free(cells);
    rs_csr_free(&matrix);
    rs_csr_free(&transposed);
}

TEST(transposes_small_and_empty_matrices)
{
    check_transpose(7, 5, 0.4, VALUES_SIGNED, 1);
    check_transpose(7, 5, 0, VALUES_STARS, 2);
    check_transpose(0, 0, 0, VALUES_ONES, 2);
}

TEST(transposes_across_bands_and_threads)
{
    check_transpose(2000, 400, 0.5, VALUES_STARS, 1);
    check_transpose(2000, 400, 0.5, VALUES_ONES, 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(transposes_small_and_empty_matrices),
        cmocka_unit_test(transposes_across_bands_and_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
