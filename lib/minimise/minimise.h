/* Minimising a smooth function from its gradient. */
#ifndef RS_MINIMISE_MINIMISE_H
#define RS_MINIMISE_MINIMISE_H

#include "core/convergence.h"

/* The value may be infinite or NaN, which the minimisers take as too far a step. */
typedef recsys_status (*rs_evaluate_fn)(void *context, const double *x, double *value, double *gradient);

/* The variables should be scaled so that the curvature along each is of the order of 1. */
typedef struct {
    int64_t n;
    rs_evaluate_fn evaluate;
    void *context;
    rs_convergence *convergence;
} rs_minimisation;

/* Each improves x, and never raises the value, until `convergence` is over. Finding no lower point downhill, as happens
 * at the level of rounding, is convergence too. */
recsys_status rs_gradient_descent(const rs_minimisation *problem, double *x);
recsys_status rs_nonlinear_cg(const rs_minimisation *problem, double *x);
recsys_status rs_lbfgs(const rs_minimisation *problem, double *x);

#endif
