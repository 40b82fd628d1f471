/* When an iterative minimiser should stop. */
#ifndef RS_CORE_CONVERGENCE_H
#define RS_CORE_CONVERGENCE_H

#include "core/watch.h"

typedef struct {
    double objective;
    int32_t n_iterations;
    bool converged;
} rs_fit_report;

/* The caller sets the first four, and zeroes the rest. */
typedef struct {
    int32_t max_iterations;
    double tolerance; /* an iteration is slow if the objective's relative fall is under this; with 0 none is */
    int32_t patience; /* this many slow iterations in a row are convergence */
    rs_watch watch;   /* {run, max_iterations, .may_stop = true}; after a stop the iteration under way is the last */

    rs_fit_report report;
    int32_t n_slow;
    bool is_over; /* converged, out of iterations, or stopped by the callback */
} rs_convergence;

/* Takes note of a finished iteration and reports it. Fails on a cancel, or if the objective is not finite. */
recsys_status rs_convergence_next(rs_convergence *convergence, double objective);

/* Ends the search as converged, when no step can lower `objective`. */
void rs_convergence_settle(rs_convergence *convergence, double objective);

/* Fails, with the reason, if the objective is not finite. */
recsys_status rs_check_objective(double objective);

#endif
