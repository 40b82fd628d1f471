/* Columns that are put in any order, by any worker, come out as the matrix by rows. */
#include "core/random.h"
#include "core/watch.h"
#include "sparse/collector.h"
#include "support/check.h"
#include "support/matrices.h"

enum { LONGEST = 40, N_WORKERS = 3 };

/* Each row has up to LONGEST entries, and some have none. */
static rs_csr ragged(int32_t size, rs_random *random)
{
    rs_csr matrix;
    assert_ok(rs_csr_alloc(size, size, (int64_t)size * LONGEST, true, &matrix));
    int64_t count = 0;
    for (int32_t row = 0; row < size; row++) {
        const int64_t step = size / (rs_random_below(random, LONGEST) + 1) + 1;
        for (int64_t column = rs_random_below(random, 2 * step); column < size; column += step, count++) {
            matrix.columns[count] = (int32_t)column;
            matrix.values[count] = (float)count;
        }
        matrix.offsets[row + 1] = count;
    }
    return matrix;
}

static rs_csr collect_rows_as_columns(const rs_csr *matrix, rs_random *random)
{
    rs_collector *collector = NULL;
    assert_ok(rs_collector_new(matrix->n_rows, N_WORKERS, &collector));
    for (int32_t column = matrix->n_rows - 1; column >= 0; column--) {
        int32_t rows[LONGEST];
        float values[LONGEST];
        const int32_t count = rs_csr_row_length(matrix, column);
        for (int32_t k = 0; k < count; k++) {
            const int64_t entry = matrix->offsets[column] + (k + column) % count;
            rows[k] = matrix->columns[entry];
            values[k] = matrix->values[entry];
        }
        const int32_t worker = (int32_t)rs_random_below(random, N_WORKERS);
        if (count > 0)
            assert_ok(rs_collector_put(collector, worker, column, count, rows, values));
    }
    rs_csr collected;
    assert_ok(rs_collector_to_csr(collector, &(rs_watch){&(rs_run){N_WORKERS}}, &collected));
    rs_collector_free(collector);
    return collected;
}

/* One band of rows, a second of one row, and many with the last part full. */
TEST(collecting_rows_as_columns_transposes)
{
    static const int32_t sizes[] = {1, 50, 512, 513, 70001};
    rs_random random = rs_random_stream(1, 0);
    for (int32_t k = 0; k < RS_COUNT(sizes); k++) {
        rs_csr matrix = ragged(sizes[k], &random), transposed;
        rs_csr collected = collect_rows_as_columns(&matrix, &random);
        assert_ok(rs_csr_transpose(&matrix, 1, &transposed));
        assert_csr_equal(&collected, &transposed);
        rs_csr_free(&matrix);
        rs_csr_free(&collected);
        rs_csr_free(&transposed);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(collecting_rows_as_columns_transposes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
