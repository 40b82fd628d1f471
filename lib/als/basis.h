/* Changes of basis. For any diagonal S and orthogonal Q, X S Q and Y S^-1 Q give the same scores as X and Y.
 *
 * - S balances the two sides' penalties, factor by factor. Left to itself ALS takes most of its iterations to do so.
 * - Q, which leaves the penalties alone, makes the fixed side's Gram matrix diagonal. With implicit feedback a step of
 *   conjugate gradient then costs O(k) for the unrated cells instead of O(k^2). */
#ifndef RS_ALS_BASIS_H
#define RS_ALS_BASIS_H

#include "als/factorisation.h"
#include "kernels/eigen.h"

/* Vectors have the factors' stride. */
typedef struct {
    float *fixed_scales, *solved_scales; /* S and its inverse */
    float *rotation;                     /* Q, k x stride; NULL with explicit feedback */
    float *spectrum, *mean_squares;      /* of the fixed side in the new basis; see rs_row_problem */

    /* All that the choice depends on. The sums of several blocks of rows add up to those of the whole. */
    double *sums;
    int64_t n_sums;
    double *total_weight, *fixed_squares, *solved_squares, *gram; /* the parts of `sums`; `gram` is k x k, or empty */

    rs_eigen_problem eigen;
} rs_basis;

/* `basis` starts zeroed. Whether or not this fails, rs_basis_free must follow. */
recsys_status rs_basis_alloc(const rs_factors *shape, rs_basis *basis);
void rs_basis_free(rs_basis *basis);

/* Fills the sums from a block of each side. `solved` is NULL unless the basis will balance. */
recsys_status rs_basis_measure(rs_basis *basis, rs_side *fixed, const rs_side *solved, const rs_run *run);

/* Chooses the basis from the sums over all `n_fixed` rows of the fixed side, with S = I unless it `balances`. Moves the
 * block `fixed` into it, and gives that the whole side's Gram matrix. Solved rows are left for rs_basis_move_rows. */
recsys_status rs_basis_choose(rs_basis *basis, rs_factors *fixed, int32_t n_fixed, bool balances, const rs_run *run);

/* Moves rows `first` to `end` - 1 into the basis, with one of its two `scales`. `buffer` has room for those rows. */
void rs_basis_move_rows(const rs_basis *basis, const float *scales, const rs_factors *factors, int32_t first,
                        int32_t end, int32_t simd, float *buffer);

/* The same for all the rows, in parallel. */
recsys_status rs_basis_move(const rs_basis *basis, const float *scales, const rs_factors *factors, const rs_run *run);

#endif
