/* Ridge regression of one side's rows on their features. With the map W, row r has the centre f_r'W and the deviation
 * z_r = x_r - f_r'W, and each column j of W lowers
 *
 *     sum_r weight_r z_rj^2  +  ridge sum_f W_fj^2. */
#ifndef RS_ALS_REGRESSION_H
#define RS_ALS_REGRESSION_H

#include "als/factors.h"
#include "core/watch.h"

/* What sets the columns of the factors apart from that of the bias. */
enum { RS_FACTOR, RS_BIAS };

typedef struct {
    const rs_csr *by_feature; /* features x rows, with values */
    const float *weights;     /* by row; NULL: all 1 */
    rs_factors deviations;    /* padded, with the bias's in the column after the factors */
    float *map;               /* a row like those for each feature */
    int32_t first_column, end_column;
    double ridges[2]; /* by RS_FACTOR and RS_BIAS */

    /* For Gibbs sampling, the deviations' standard deviations and a random stream; else 0. */
    double spreads[2];
    int64_t stream;
} rs_regression;

/* Moves each feature's row of the map in turn past its best value, or draws it, and keeps the deviations up to date. A
 * feature that no row of any weight has is left alone. O(entries x columns). */
recsys_status rs_regress(const rs_regression *regression, const rs_run *run, rs_watch *watch);

#endif
