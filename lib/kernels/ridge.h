/* Preconditioned conjugate gradients on (X'WX + D) s_j = X'W r_j, for one target j in each SIMD lane. X is some columns
 * of the ratings, less the target's own, W the users' weights and D the items' penalties. X'WX is applied as two
 * products with X, and never formed. */
#ifndef RS_KERNELS_RIDGE_H
#define RS_KERNELS_RIDGE_H

#include "core/watch.h"
#include "kernels/dispatch.h"
#include "kernels/rows.h"

enum { RS_RIDGE_MAX_LANES = 16, RS_RIDGE_ARRAYS = 4 };

typedef struct {
    rs_rows by_item, weighted; /* all the ratings, without W and with it */
    int32_t n_users;
    const int32_t *items;   /* the columns of X, one for each row of the factor */
    rs_rows factor;         /* the preconditioner L L': row k is column k of L, pivot first, over places in `items` */
    const float *penalties; /* of all the items */
    float tolerance;
    int32_t max_steps;
} rs_ridge_system;

/* Both arrays are aligned to a cache line. */
typedef struct {
    int32_t n_targets;
    const int32_t *targets;
    int32_t places[RS_RIDGE_MAX_LANES]; /* of the targets among the columns of X, or -1 */
    float *scores;                      /* users x lanes: zero before and after */
    float *work;     /* RS_RIDGE_ARRAYS x columns x lanes; at the end it starts with the weights, lanes x columns */
    rs_watch *watch; /* may cancel between two steps */
    int32_t worker;

    int32_t steps, n_unconverged;
    double gain; /* how far the targets' objectives fell, in all */
} rs_ridge_panel;

typedef struct {
    int32_t lanes;
    recsys_status (*solve)(const rs_ridge_system *system, rs_ridge_panel *panel);
} rs_ridge_kernels;

RS_DECLARE_KERNELS(ridge)

#endif
