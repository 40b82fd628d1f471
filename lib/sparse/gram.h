/* Co-occurrence: the Gram matrix R'R of the ratings, one column at a time, so that it is never held whole. */
#ifndef RS_SPARSE_GRAM_H
#define RS_SPARSE_GRAM_H

#include "sparse/csr.h"

/* R in both orientations. With weights, r_i . r_j below is sum_u w_u r_ui r_uj. */
typedef struct {
    const rs_csr *by_user, *by_item;
    const float *user_weights; /* NULL: all 1 */
} rs_gram;

/* The non-zero entries of one column, in an order that depends on the data alone. Each thread needs its own. */
typedef struct {
    int32_t count;
    int64_t work; /* the ratings that were read to find it */
    int32_t *items;
    float *values;
    float *sums; /* scratch, one for each item: all zero between calls */
} rs_gram_column;

recsys_status rs_gram_column_alloc(int32_t n_items, rs_gram_column *out);
void rs_gram_column_free(rs_gram_column *column);

/* R' x, for the sparse x that has weights[k] (NULL: 1) at users[k]. O(the lengths of those users' rows). */
void rs_gram_combine(const rs_csr *by_user, int32_t n_users, const int32_t *users, const float *weights,
                     rs_gram_column *column);

/* r_i . r_target for each item i, the target included. */
void rs_gram_column_of(const rs_gram *gram, int32_t target, rs_gram_column *column);

/* Sets sums[i], which is zero, to r_i . r_target for each item i <= last. With last = target that is half the work, for
 * callers that use the symmetry. `scratch` is as long as `sums`. */
void rs_gram_sum_column(const rs_gram *gram, int32_t target, int32_t last, float *sums, float *scratch);

/* Zeroes what that has set, in no more time than it took. */
void rs_gram_clear_column(const rs_gram *gram, int32_t target, int32_t last, float *sums);

/* Adds r_i . r_target to sums[i] for each i <= target, in double precision. */
void rs_gram_add_triangle_precisely(const rs_gram *gram, int32_t target, double *sums);

/* Adds to n_products[i] the total length of the rows that hold item i: the work of its column. */
void rs_gram_count_products(const rs_csr *by_user, int64_t *n_products);

/* r_item . r_item, without the users' weights and with them. */
double rs_gram_diagonal(const rs_csr *by_item, int32_t item);
double rs_gram_weighted_diagonal(const rs_gram *gram, int32_t item);

#endif
