/* Preconditioned conjugate gradients on (R'R + l2 I) s_j = R'r_j without row and column j, for one target j in each
 * SIMD lane. R'R is applied as two products with R, and never formed. */
#ifndef RS_KERNELS_RIDGE_H
#define RS_KERNELS_RIDGE_H

#include "kernels/dispatch.h"
#include "kernels/rows.h"

enum { RS_RIDGE_MAX_LANES = 16 };

typedef struct {
    rs_rows by_user, by_item;
    rs_rows factor; /* the preconditioner L L': each row is a column of L, pivot first, in elimination order */
    float l2, tolerance;
    int32_t max_steps;
} rs_ridge_system;

/* The arrays are aligned to a cache line, and interleave the lanes: items x lanes, or users x lanes for the scores. */
typedef struct {
    int32_t first_target, n_targets;
    float *residuals; /* R'r_j, at first; at the end lanes x items, with the weights of each target in a row */
    float *weights, *directions, *preconditioned, *scores;

    int32_t steps, n_unconverged;
    double gain; /* how far the targets' objectives fell, in all */
} rs_ridge_panel;

typedef struct {
    int32_t lanes;
    void (*solve)(const rs_ridge_system *system, rs_ridge_panel *panel);
} rs_ridge_kernels;

RS_DECLARE_KERNELS(ridge)

#endif
