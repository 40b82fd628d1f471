/* Sums over the rows of a block of factors. Those of several blocks add up to those of the whole. */
#ifndef RS_ALS_MOMENTS_H
#define RS_ALS_MOMENTS_H

#include "als/factors.h"

/* Fills factors->gram, if there is one. O(rows k^2). */
recsys_status rs_find_gram(rs_factors *factors, const rs_run *run);

/* squares[j] = sum_r weights[r] values[r][j]^2, for each of the `stride` columns. */
recsys_status rs_column_squares(const rs_factors *factors, const float *weights, const rs_run *run, double *squares);

#endif
