/* The objective as a function of all the parameters at once, for general-purpose minimisers.
 *
 * Their variables are the rows of the users and then of the items, each row's bias after its factors. Each is
 * multiplied by an estimate of the square root of the curvature along it, so that one step length suits a row with ten
 * ratings and a row with ten thousand. */
#ifndef RS_ALS_JOINT_H
#define RS_ALS_JOINT_H

#include "als/factorisation.h"

/* The parameters that a variable of 1 stands for. */
typedef struct {
    float factor, bias;
} rs_row_units;

typedef struct {
    rs_factorisation *fit;
    int64_t n_variables;
    double *variables; /* where the fit stood at first */
    rs_row_units *units;
    float *zeros;
} rs_joint;

/* Whether or not this fails, rs_joint_free must follow. */
recsys_status rs_joint_start(rs_factorisation *fit, rs_joint *joint);
void rs_joint_free(rs_joint *joint);

/* Sets the fit's rows, and their Gram matrices, from `variables`. */
recsys_status rs_joint_set(const rs_joint *joint, const double *variables);

/* Does that, and gives the objective, which may not be finite, and its gradient. `joint` is an rs_joint. */
recsys_status rs_joint_evaluate(void *joint, const double *variables, double *objective, double *gradient);

#endif
