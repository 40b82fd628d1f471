#include "support/matrices.h"

#include "core/memory.h"
#include "core/random.h"
#include "support/check.h"

#include <math.h>

const float matrix_b[B_SIZE * B_SIZE] = {
    5, 3, 0, 1, 0, 0, //
    4, 0, 4, 0, 1, 0, //
    0, 2, 5, 3, 0, 0, //
    1, 0, 0, 4, 5, 2, //
    0, 4, 0, 0, 3, 5, //
    3, 5, 2, 0, 0, 4,
};

rs_csr csr_from_dense(int32_t n_rows, int32_t n_columns, const float *cells)
{
    rs_csr matrix;
    assert_ok(rs_csr_alloc(n_rows, n_columns, (int64_t)n_rows * n_columns, true, &matrix));
    int64_t n_entries = 0;
    for (int32_t row = 0; row < n_rows; row++) {
        for (int32_t column = 0; column < n_columns; column++, cells++) {
            matrix.columns[n_entries] = column;
            matrix.values[n_entries] = *cells;
            n_entries += *cells != 0;
        }
        matrix.offsets[row + 1] = n_entries;
    }
    return matrix;
}

double *csr_to_dense(const rs_csr *matrix)
{
    double *cells = rs_calloc((int64_t)matrix->n_rows * matrix->n_columns, sizeof *cells);
    assert_non_null(cells);
    for (int64_t row = 0; row < matrix->n_rows; row++)
        for (int64_t k = matrix->offsets[row]; k < matrix->offsets[row + 1]; k++)
            cells[row * matrix->n_columns + matrix->columns[k]] = rs_csr_value(matrix, k);
    return cells;
}

static float random_value(rs_random *random, value_kind kind)
{
    if (kind == VALUES_SIGNED)
        return (float)(5 * rs_random_unit(random) - 2);
    return kind == VALUES_STARS ? (float)(1 + rs_random_below(random, 5)) : 1;
}

rs_csr random_csr(int32_t n_rows, int32_t n_columns, double density, value_kind kind, int64_t seed)
{
    rs_random random = rs_random_stream(seed, 0);
    float *cells = rs_calloc((int64_t)n_rows * n_columns, sizeof *cells);
    assert_non_null(cells);
    for (int64_t row = 0; row < n_rows; row++)
        for (int32_t column = 0; column < n_columns; column++) {
            const double popularity = 0.5 * sqrt(n_columns / (column + 0.5));
            const double affinity = row % 4 == column % 4 ? 2.5 : 0.5;
            if (rs_random_unit(&random) < density * popularity * affinity)
                cells[row * n_columns + column] = random_value(&random, kind);
        }
    rs_csr matrix = csr_from_dense(n_rows, n_columns, cells);
    rs_free(cells);
    if (kind == VALUES_ONES) {
        rs_free(matrix.values);
        matrix.values = NULL;
    }
    return matrix;
}

void assert_csr_equal(const rs_csr *a, const rs_csr *b)
{
    assert_int_equal(a->n_rows, b->n_rows);
    assert_int_equal(a->n_columns, b->n_columns);
    assert_memory_equal(a->offsets, b->offsets, (a->n_rows + 1) * sizeof *a->offsets);
    for (int64_t k = 0; k < rs_csr_n_entries(a); k++) {
        assert_int_equal(a->columns[k], b->columns[k]);
        assert_near(rs_csr_value(a, k), rs_csr_value(b, k), 0);
    }
}
