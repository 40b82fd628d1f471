/* EASE (Steck, WWW 2019): SLIM with signed weights and no L1 penalty. For each target item j,
 *
 *     minimise  1/2 sum_u w_u (r_uj - r_u . s_j)^2 + 1/2 sum_i l2_i s_ij^2      with s_jj = 0
 *
 * With P the inverse of A = R'WR + diag(l2_i), that is s_ij = -P_ij / P_jj, and the minimum is (1 / P_jj - l2_j) / 2.
 */
#ifndef RS_EASE_EASE_H
#define RS_EASE_EASE_H

#include "core/run.h"
#include "sparse/gram.h"

typedef struct {
    rs_gram ratings; /* with the users' weights w */
    double l2;
    int32_t top_k;    /* weights kept for each target; 0 keeps all */
    double tolerance; /* these two are for the sparse solver */
    int32_t max_iterations;
    const float *l2_scales;     /* l2_i / l2; NULL: all 1 */
    const float *source_scales; /* as in rs_targets */
} rs_ease_problem;

static inline double rs_ease_penalty(const rs_ease_problem *problem, int32_t item)
{
    return problem->l2 * (problem->l2_scales ? problem->l2_scales[item] : 1);
}

typedef struct {
    double objective; /* before top_k */
    int32_t steps;    /* the most that any target took */
    int32_t n_unconverged;
} rs_ease_report;

/* The closed form, in O(items^3) time and O(items^2) memory. Gives S by rows. */
recsys_status rs_ease_fit_dense(const rs_ease_problem *problem, const rs_run *run, rs_csr *weights,
                                rs_ease_report *report);

/* An approximation, in at most O(items x ratings) time, and O(ratings + items x top_k) memory. A target has converged
 * when a step changes its weights by less than `tolerance` of their length. */
recsys_status rs_ease_fit_sparse(const rs_ease_problem *problem, const rs_run *run, rs_csr *weights,
                                 rs_ease_report *report);

/* The top_k of a sparse fit that is given none. It does not depend on the machine. */
int32_t rs_ease_sparse_top_k(int32_t n_items, int64_t memory_limit);

#endif
