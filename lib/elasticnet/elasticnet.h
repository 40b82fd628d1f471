/* The exact solver of SLIM with loss=all. docs/solvers.md explains it. */
#ifndef RS_ELASTICNET_ELASTICNET_H
#define RS_ELASTICNET_ELASTICNET_H

#include "core/run.h"
#include "elasticnet/problem.h"

enum { RS_ELASTICNET_MAX_ITERATIONS = 200 };

/* Gives S by rows: row = item in the history, column = target. Progress counts targets. After a stop, the targets not
 * yet reached keep their starting weights and count as unconverged. */
recsys_status rs_elasticnet_fit(const rs_elasticnet_problem *problem, const rs_run *run, rs_csr *weights,
                                rs_elasticnet_report *report);

/* As rs_elasticnet_fit for each of `penalties`, in place of the problem's own, each starting from the one before. */
recsys_status rs_elasticnet_path(const rs_elasticnet_problem *problem, int32_t n_points, const rs_penalty *penalties,
                                 const rs_run *run, rs_csr *weights, rs_elasticnet_report *reports);

/* It brings the objective within about 1e-5 of its minimum. */
#define RS_ELASTICNET_USUAL_TOLERANCE 0.01

/* That, or a much tighter one where it costs next to nothing. */
double rs_elasticnet_default_tolerance(const rs_csr *ratings);

#endif
