/* Solving exactly for one row, with the other side fixed. */
#ifndef RS_ALS_EXACT_H
#define RS_ALS_EXACT_H

#include "als/factors.h"

/* One thread's scratch memory, O(factors^2) whatever the number of entries. No solve allocates. */
typedef struct rs_exact_solver rs_exact_solver;

/* The arrays of `fixed` must outlive the solver, unchanged. `simd` is a settled instruction set, not "auto". */
recsys_status rs_exact_new(const rs_loss *loss, const rs_factors *fixed, int32_t simd, rs_exact_solver **out);
void rs_exact_free(rs_exact_solver *solver);

/* As rs_exact_solve, with the penalty on the row's distance from `centre`: its factors and any bias, or NULL for 0. */
recsys_status rs_exact_solve_near(rs_exact_solver *solver, rs_entries entries, const float *centre, float *factors,
                                  float *bias);

/* The row that minimises the objective: n_factors floats, and its bias (0 if the loss has none; `bias` may be NULL).
 * Fails only if it is not finite. O(n k min(n, k)) for n entries and k factors, plus O(k^3) unless n < k and the Gram
 * matrix is absent or diagonal, as a fit by ALS leaves the items'. */
static inline recsys_status rs_exact_solve(rs_exact_solver *solver, rs_entries entries, float *factors, float *bias)
{
    return rs_exact_solve_near(solver, entries, NULL, factors, bias);
}

/* Splits that row's score of fixed row `target` among the entries: with the system A x = sum_j t_j y_j, contribution j
 * is t_j y_target' A^-1 y_j (Hu, Koren and Volinsky). They add up to the score less the mean and the target's bias. */
recsys_status rs_exact_contributions(rs_exact_solver *solver, rs_entries entries, int32_t target, float *contributions);

/* Solves for the listed rows of `solved` (NULL: 0 to n_rows - 1), given the same rows of `ratings`. `centres` is NULL,
 * or has one for each row of the list. Reports progress. */
recsys_status rs_exact_solve_rows(const rs_loss *loss, const rs_factors *fixed, const rs_csr *ratings, int32_t n_rows,
                                  const int32_t *rows, const float *centres, const rs_run *run, rs_factors *solved);

#endif
