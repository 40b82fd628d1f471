#include "als/als.h"

#include "als/half.h"
#include "als/moments.h"

#include <math.h>
#include <string.h>

static bool has_features(const rs_als *als)
{
    return als->fit->by_feature.n_rows > 0;
}

/* The open row x of an item is drawn towards its centre. Fills `centre`, and the stride after it with the pull. */
static void find_centre(const rs_als *als, int32_t item, const float *x, float *centre, rs_row_problem *problem)
{
    const rs_side *penalised = &als->centres.penalised;
    const float *deviation = rs_factors_row(&penalised->factors, item);
    const float penalty = (float)(als->fit->loss.l2 * penalised->weights[item]);
    float *pull = centre + problem->stride;
    for (int64_t j = 0; j < problem->stride; j++) {
        centre[j] = x[j] - deviation[j];
        pull[j] = centre[j] * (j < penalised->factors.n_factors ? penalty : als->centres.bias_penalties[item]);
    }
    problem->pull = pull;
}

/* Where the system is too ill-conditioned for single precision, the row may be better as it was. */
static recsys_status solve_exactly(const rs_half *half, rs_half_scratch *scratch, int32_t row, const float *centre,
                                   float *x, double *objective)
{
    const rs_row_kernels *kernels = rs_row_kernels_for(half->run->simd);
    const size_t size = (size_t)half->fixed->stride * sizeof *x;
    float *solution = memcpy(scratch->block, x, size);
    RS_TRY(rs_exact_solve_near(scratch->exact, rs_row_entries(half->side->ratings, row), centre, solution,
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
    const rs_als *als = context;
    const float relaxation = als->fit->is_random ? 1 : RS_OVER_RELAXATION;
    const rs_row_kernels *kernels = rs_row_kernels_for(half->run->simd);
    rs_basis_move_rows(&als->basis, als->basis.solved_scales, &half->side->factors, first, end, half->run->simd,
                       scratch->block);
    float *centre = has_features(als) && !als->is_users_turn ? scratch->block + half->fixed->stride : NULL;
    for (int32_t row = first; row < end; row++) {
        if (rs_csr_row_length(half->side->ratings, row) == 0)
            continue;
        float *x = rs_half_open_row(half, row, &scratch->row);
        double objective = 0;
        if (centre)
            find_centre(als, row, x, centre, &scratch->row);
        if (!centre && !rs_has_goal(half->loss, rs_row_entries(half->side->ratings, row)))
            memset(x, 0, (size_t)half->fixed->stride * sizeof *x); /* steps would only come near it */
        else if (als->cg_steps > 0)
            objective = kernels->conjugate_gradient(&scratch->row, als->cg_steps, relaxation, x);
        else
            RS_TRY(solve_exactly(half, scratch, row, centre, x, &objective));
        for (int64_t j = 0; centre && j < half->fixed->stride; j++)
            rs_factors_row(&als->centres.penalised.factors, row)[j] = x[j] - centre[j];
        rs_half_close_row(half, row, objective, sums);
    }
    return RECSYS_OK;
}

recsys_status rs_als_start(rs_factorisation *fit, int32_t cg_steps, rs_als *als)
{
    *als = (rs_als){fit, cg_steps};
    if (has_features(als))
        RS_TRY(rs_centres_start(fit, &als->centres));
    return rs_basis_alloc(&fit->users.factors, &als->basis);
}

void rs_als_free(rs_als *als)
{
    rs_basis_free(&als->basis);
    rs_centres_free(&als->centres);
}

rs_side *rs_als_fixed(const rs_als *als)
{
    return als->is_users_turn ? &als->fit->items : &als->fit->users;
}

static rs_side *solved_side(const rs_als *als)
{
    return als->is_users_turn ? &als->fit->users : &als->fit->items;
}

/* Once an iteration is as good as twice. */
static bool balances(const rs_als *als)
{
    return !als->is_users_turn && !als->fit->is_random;
}

recsys_status rs_als_measure(rs_als *als)
{
    const rs_side *items = has_features(als) ? &als->centres.penalised : &als->fit->items;
    return rs_basis_measure(&als->basis, rs_als_fixed(als), balances(als) ? items : NULL, als->fit->run);
}

recsys_status rs_als_change_basis(rs_als *als)
{
    const int32_t n_fixed = solved_side(als)->ratings->n_columns;
    RS_TRY(rs_basis_choose(&als->basis, &rs_als_fixed(als)->factors, n_fixed, balances(als), als->fit->run));
    const float *scales = als->is_users_turn ? als->basis.fixed_scales : als->basis.solved_scales;
    return has_features(als) ? rs_basis_move(&als->basis, scales, &als->centres.penalised.factors, als->fit->run)
                             : RECSYS_OK;
}

recsys_status rs_als_solve(rs_als *als, const rs_factors *fixed)
{
    rs_factorisation *fit = als->fit;
    const rs_half half = {
        .loss = &fit->loss,
        .run = fit->run,
        .convergence = fit->convergence,
        .side = solved_side(als),
        .fixed = fixed,
        .spectrum = als->basis.spectrum,
        .mean_squares = als->basis.mean_squares,
        .needs_exact_solver = als->cg_steps == 0,
    };
    rs_half_sums sums;
    RS_TRY(rs_half_visit(&half, solve_block, als, &sums));
    if (has_features(als) && !als->is_users_turn) {
        RS_TRY(rs_centres_improve(fit, &als->centres));
        RS_TRY(rs_centres_penalty(fit, &als->centres, &sums.penalty));
    }
    /* The users' problems cover all of the objective but the items' penalty. */
    als->objective = als->is_users_turn ? als->objective + sums.total : sums.penalty;
    fit->is_random &= !als->is_users_turn;
    als->is_users_turn = !als->is_users_turn;
    return rs_check_objective(sums.total);
}

static recsys_status iterate(rs_als *als)
{
    rs_factorisation *fit = als->fit;
    for (int pass = 0; has_features(als) && !fit->is_random && pass < RS_WARM_MAP_PASSES; pass++)
        RS_TRY(rs_centres_improve(fit, &als->centres));
    while (!fit->convergence->is_over) {
        for (int half = 0; half < 2; half++) {
            RS_TRY(rs_als_measure(als));
            RS_TRY(rs_als_change_basis(als));
            RS_TRY(rs_als_solve(als, &rs_als_fixed(als)->factors));
        }
        RS_TRY(rs_convergence_next(fit->convergence, als->objective));
    }
    if (has_features(als))
        RS_TRY(rs_centres_finish(fit, &als->centres));
    return rs_find_gram(&fit->users.factors, fit->run);
}

recsys_status rs_als_fit(rs_factorisation *fit, int32_t cg_steps)
{
    rs_als als;
    recsys_status status = rs_als_start(fit, cg_steps, &als);
    if (status == RECSYS_OK)
        status = iterate(&als);
    rs_als_free(&als);
    return status;
}
