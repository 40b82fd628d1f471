/* SLIM with loss=all. For each target item j, with r_j its column of the ratings R:
 *
 *     minimise  1/2 sum_u w_u (r_uj - r_u . s_j)^2 + l2/2 sum_i c_i s_ij^2 + l1 |s_j|_1
 *
 * with s_jj = 0, and s_j >= 0 if nonnegative. Throughout this module, a product of columns such as r_i . r_j has the
 * users' weights w in it, and "l2" for an item has its scale c. */
#ifndef RS_ELASTICNET_PROBLEM_H
#define RS_ELASTICNET_PROBLEM_H

#include "sparse/grouping.h"

typedef struct {
    double l1, l2;
} rs_penalty;

typedef struct {
    const rs_csr *ratings; /* R, users x items; no value larger than 1e12, so that sums of squares fit a float */
    double l1, l2;
    bool nonnegative;
    int32_t top_k; /* weights kept for each target; 0 keeps all */
    double tolerance;
    int32_t max_iterations;

    /* Each may be NULL. */
    const rs_csr *start;   /* items x items, laid out as the result: the weights to start from */
    const rs_csr *allowed; /* items x items: row j lists the only items that target j may use */
    const bool *is_target; /* for each item, whether to fit it; the other columns of the result are empty */

    /* A shard fits only its share of the targets, to the same bits as the whole fit would. Zeroed: all of them. */
    rs_shard shard;
    double *objectives; /* NULL, or receives each target's objective at the last penalty; NaN if it was not fitted */

    /* Only for loss=all. Each is positive and finite, or NULL for ones. */
    const float *user_weights;  /* w, which the fit takes as rs_round_user_weights leaves it */
    const float *l2_scales;     /* c */
    const float *source_scales; /* as in rs_targets: of the result, and not of `start` */
} rs_elasticnet_problem;

typedef struct {
    double objective; /* over the targets fitted, before top_k */
    int32_t sweeps;   /* the most that any target took */
    int32_t n_unconverged;
} rs_elasticnet_report;

/* Rounds the weights to whole steps, from 1 to RS_MOST_WEIGHT_STEPS, so that fixed point can multiply by them. Gives
 * the step, a power of two. Rounding again changes nothing. */
float rs_round_user_weights(float *weights, int32_t n_users);

#endif
