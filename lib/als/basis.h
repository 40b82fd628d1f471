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

    double *fixed_squares, *solved_squares; /* scratch */
    rs_eigen_problem eigen;
} rs_basis;

/* `basis` starts zeroed. Whether or not this fails, rs_basis_free must follow. */
recsys_status rs_basis_alloc(const rs_factors *shape, rs_basis *basis);
void rs_basis_free(rs_basis *basis);

/* Chooses the basis in which to solve against `fixed`, and moves `fixed` and its Gram matrix into it. `solved` is the
 * side to balance with, or NULL for S = I; its rows are left for rs_basis_move_rows. */
recsys_status rs_basis_choose(rs_basis *basis, rs_side *fixed, const rs_side *solved, const rs_run *run);

/* Moves rows `first` to `end` - 1 into the basis, with one of its two `scales`. `buffer` has room for those rows. */
void rs_basis_move_rows(const rs_basis *basis, const float *scales, const rs_factors *factors, int32_t first,
                        int32_t end, int32_t simd, float *buffer);

#endif
