/* Small matrices for tests. The caller frees each with rs_csr_free. */
#ifndef TEST_SUPPORT_MATRICES_H
#define TEST_SUPPORT_MATRICES_H

#include "sparse/csr.h"

/* Six users' ratings of six items, row-major, with 0 for unrated. */
enum { B_SIZE = 6 };
extern const float matrix_b[B_SIZE * B_SIZE];

typedef enum { VALUES_ONES, VALUES_STARS /* 1 to 5 */, VALUES_SIGNED /* reals in (-2, 3) */ } value_kind;

/* The non-zero cells of a row-major array. */
rs_csr csr_from_dense(int32_t n_rows, int32_t n_columns, const float *cells);

/* Row-major; the caller frees it with rs_free. */
double *csr_to_dense(const rs_csr *matrix);

/* About `density` of the cells, more in low columns and where row and column belong to the same one of four groups. */
rs_csr random_csr(int32_t n_rows, int32_t n_columns, double density, value_kind kind, int64_t seed);

/* Same shape, same entries, same bits. */
void assert_csr_equal(const rs_csr *a, const rs_csr *b);

#endif
