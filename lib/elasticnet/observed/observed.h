/* SLIM with loss=observed. For each target item j, over the users u who rated it:
 *
 *     minimise  1/2 sum_u (r_uj - r_u . s_j)^2 + l2/2 |s_j|^2 + l1 |s_j|_1
 *
 * with s_jj = 0, and s_j >= 0 if nonnegative. */
#ifndef RS_ELASTICNET_OBSERVED_OBSERVED_H
#define RS_ELASTICNET_OBSERVED_OBSERVED_H

#include "elasticnet/problem.h"

typedef struct {
    bool is_stochastic;   /* gradient steps on single ratings, instead of coordinate descent */
    double learning_rate; /* of those steps; NaN chooses one for each target */
} rs_observed_method;

/* As rs_elasticnet_path, for ratings that have values. A target has converged when no weight, moved alone, would lower
 * its objective by more than tolerance^2 of it. */
recsys_status rs_observed_path(const rs_elasticnet_problem *problem, rs_observed_method method, int32_t n_points,
                               const rs_penalty *penalties, const rs_run *run, rs_csr *weights,
                               rs_elasticnet_report *reports);

#endif
