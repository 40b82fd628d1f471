/* Alternating least squares: solve for every item with the users fixed, then for every user, and repeat. */
#ifndef RS_ALS_ALS_H
#define RS_ALS_ALS_H

#include "als/factorisation.h"

/* Iterates until fit->convergence is over. Rows take `cg_steps` steps of conjugate gradient, or with 0 are solved
 * exactly. An iteration depends on nothing but the rows that it starts from, and never raises the objective. Any Gram
 * matrices are left up to date, and the items' is diagonal and descending. */
recsys_status rs_als_fit(rs_factorisation *fit, int32_t cg_steps);

#endif
