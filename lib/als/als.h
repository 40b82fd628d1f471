/* Alternating least squares: solve for every item with the users fixed, then for every user, and repeat. */
#ifndef RS_ALS_ALS_H
#define RS_ALS_ALS_H

#include "als/basis.h"
#include "als/centres.h"

/* Half an iteration is three steps: measure, change basis, solve. The fit's sides may be mere blocks of the users and
 * the items. Then basis.sums must be added up over the blocks after the first step, and the fixed side's blocks put
 * together after the second. */
typedef struct {
    rs_factorisation *fit;
    int32_t cg_steps;
    rs_basis basis;
    rs_centres centres;
    bool is_users_turn; /* to be solved for; the items go first */
    double objective;   /* the blocks' share, once both have had their turn */
} rs_als;

/* Whether or not this fails, rs_als_free must follow. It accepts a zeroed struct too. */
recsys_status rs_als_start(rs_factorisation *fit, int32_t cg_steps, rs_als *als);
void rs_als_free(rs_als *als);

/* The side whose turn it is not. */
rs_side *rs_als_fixed(const rs_als *als);

/* Fills basis.sums, chiefly with the fixed block's Gram matrix. */
recsys_status rs_als_measure(rs_als *als);

/* Moves the fixed block into the basis that the sums give. */
recsys_status rs_als_change_basis(rs_als *als);

/* Solves for the other block against all the rows of the fixed side, and passes the turn. */
recsys_status rs_als_solve(rs_als *als, const rs_factors *fixed);

/* Iterates until fit->convergence is over. Rows take `cg_steps` steps of conjugate gradient, or with 0 are solved
 * exactly. An iteration depends on nothing but the rows and any map of features that it starts from, and never raises
 * the objective. Any Gram matrices are left up to date, and the items' is diagonal and descending. */
recsys_status rs_als_fit(rs_factorisation *fit, int32_t cg_steps);

#endif
