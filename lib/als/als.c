#include "als/als.h"

#include "als/basis.h"
#include "als/half.h"
#include "als/moments.h"

#include <math.h>
#include <string.h>

/* Going past each row's minimum, as in successive over-relaxation, about halves the iterations needed. */
static const float over_relaxation = 1.5F;

typedef struct {
    rs_basis basis;
    int32_t cg_steps;
    float relaxation;
} row_method;

/* Where the system is too ill-conditioned for single precision, the row may be better as it was. */
static recsys_status solve_exactly(const rs_half *half, rs_half_scratch *scratch, int32_t row, float *x,
                                   double *objective)
{
    const rs_row_kernels *kernels = rs_row_kernels_for(half->run->simd);
    const size_t size = (size_t)half->fixed->stride * sizeof *x;
    float *solution = memcpy(scratch->block, x, size);
    RS_TRY(rs_exact_solve(scratch->exact, rs_row_entries(half->side->ratings, row), solution,
                          half->loss->has_biases ? solution + half->fixed->n_factors : NULL));
    const double before = kernels->objective(&scratch->row, x), after = kernels->objective(&scratch->row, solution);
    const bool is_worse = after - before > 1e-6 * fabs(before);
    if (!is_worse)
        memcpy(x, solution, size);
    *objective = is_worse ? before : after;
    return RECSYS_OK;
}

static recsys_status solve_block(const rs_half *half, const void *context, rs_half_scratch *scratch, int32_t first,
                                 int32_t end, rs_half_sums *sums)
{
    const row_method *method = context;
    const rs_row_kernels *kernels = rs_row_kernels_for(half->run->simd);
    rs_basis_move_rows(&method->basis, method->basis.solved_scales, &half->side->factors, first, end, half->run->simd,
                       scratch->block);
    for (int32_t row = first; row < end; row++) {
        if (rs_csr_row_length(half->side->ratings, row) == 0)
            continue;
        float *x = rs_half_open_row(half, row, &scratch->row);
        double objective = 0;
        if (method->cg_steps > 0)
            objective = kernels->conjugate_gradient(&scratch->row, method->cg_steps, method->relaxation, x);
        else
            RS_TRY(solve_exactly(half, scratch, row, x, &objective));
        rs_half_close_row(half, row, objective, sums);
    }
    return RECSYS_OK;
}

static recsys_status solve_half(const rs_factorisation *fit, row_method *method, rs_side *solved, rs_side *fixed,
                                rs_half_sums *sums)
{
    const bool balances = solved == &fit->items && !fit->is_random; /* once an iteration is as good as twice */
    RS_TRY(rs_basis_choose(&method->basis, fixed, balances ? solved : NULL, fit->run));
    const rs_half half = {
        .loss = &fit->loss,
        .run = fit->run,
        .convergence = fit->convergence,
        .side = solved,
        .fixed = &fixed->factors,
        .spectrum = method->basis.spectrum,
        .mean_squares = method->basis.mean_squares,
        .needs_exact_solver = method->cg_steps == 0,
    };
    RS_TRY(rs_half_visit(&half, solve_block, method, sums));
    return rs_check_objective(sums->total);
}

static recsys_status iterate(rs_factorisation *fit, row_method *method)
{
    RS_TRY(rs_basis_alloc(&fit->users.factors, &method->basis));
    while (!fit->convergence->is_over) {
        rs_half_sums items, users;
        method->relaxation = fit->is_random ? 1 : over_relaxation;
        RS_TRY(solve_half(fit, method, &fit->items, &fit->users, &items));
        RS_TRY(solve_half(fit, method, &fit->users, &fit->items, &users));
        fit->is_random = false;
        RS_TRY(rs_convergence_step(fit->convergence, fit->run, users.total + items.penalty));
    }
    return rs_find_gram(&fit->users.factors, fit->run);
}

recsys_status rs_als_fit(rs_factorisation *fit, int32_t cg_steps)
{
    row_method method = {.cg_steps = cg_steps};
    const recsys_status status = iterate(fit, &method);
    rs_basis_free(&method.basis);
    return status;
}
