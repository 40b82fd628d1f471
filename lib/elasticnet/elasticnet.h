/* SLIM with loss=all. For each target item j, with r_j its column of the ratings R:
 *
 *     minimise  1/2 |r_j - R s_j|^2 + l2/2 |s_j|^2 + l1 |s_j|_1      with s_jj = 0, and s_j >= 0 if nonnegative
 */
#ifndef RS_ELASTICNET_ELASTICNET_H
#define RS_ELASTICNET_ELASTICNET_H

#include "core/run.h"
#include "sparse/grouping.h"

enum { RS_ELASTICNET_MAX_ITERATIONS = 200 };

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
} rs_elasticnet_problem;

typedef struct {
    double objective; /* over the targets fitted, before top_k */
    int32_t sweeps;   /* the most that any target took */
    int32_t n_unconverged;
} rs_elasticnet_report;

/* Gives S by rows: row = item in the history, column = target. Progress counts targets. After a stop, the targets not
 * yet reached keep their starting weights and count as unconverged. */
recsys_status rs_elasticnet_fit(const rs_elasticnet_problem *problem, const rs_run *run, rs_csr *weights,
                                rs_elasticnet_report *report);

/* As rs_elasticnet_fit for each of `penalties`, in place of the problem's own, each starting from the one before. */
recsys_status rs_elasticnet_path(const rs_elasticnet_problem *problem, int32_t n_points, const rs_penalty *penalties,
                                 const rs_run *run, rs_csr *weights, rs_elasticnet_report *reports);

/* One that brings the objective within about 1e-5 of its minimum, and much closer where that costs next to nothing. */
double rs_elasticnet_default_tolerance(const rs_csr *ratings);

#endif
