/* The steps of als/als.h, on a worker's blocks and with pauses for the caller to exchange numbers. */
#include "mf/worker.h"

#include "mf/memory.h"

#include <string.h>

/* These come before the basis's own sums. */
enum { N_PRESENT, N_STOPPING, OBJECTIVE, N_LEADING };

/* Until the step succeeds and names the next, the worker is good for nothing but freeing. */
static recsys_status begin(recsys_als_worker *worker, rs_worker_step step)
{
    static const char *const calls[] = {"partial_summary", "start",  "partial_gram", "fixed_rows",
                                        "solve_block",     "finish", "worker_free"};
    RS_REQUIRE(worker);
    if (worker->next != step)
        return rs_fail(RECSYS_ERROR_ARGUMENT, "the worker's next step is recsys_als_%s, not recsys_als_%s",
                       calls[worker->next], calls[step]);
    worker->next = RS_FREE;
    return RECSYS_OK;
}

recsys_status recsys_als_partial_summary(recsys_als_worker *worker, double **sums, int64_t *n_sums)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(sums);
    RS_REQUIRE(n_sums);
    RS_TRY(begin(worker, RS_SUMMARY));
    *sums = worker->sums;
    *n_sums = rs_worker_summary_size(worker);
    worker->next = RS_START;
    return RECSYS_OK;
}

static recsys_status start_side(recsys_als_worker *worker, rs_worker_side *whole, rs_side *own)
{
    const int32_t first = worker->index * whole->block_size;
    RS_TRY(rs_factorisation_alloc_rows(&worker->fit, worker->n_workers * whole->block_size, worker->settings.factors,
                                       &whole->all));
    const int32_t last = first + whole->block_size - 1; /* if it is spare, it is sent all the same */
    memset(rs_factors_row(&whole->all, last), 0, (size_t)whole->all.stride * sizeof(float));
    *own = (rs_side){&whole->ratings, whole->all};
    own->factors.n_rows = whole->ratings.n_rows;
    own->factors.values = rs_factors_row(&whole->all, first);
    own->factors.biases = whole->all.biases ? whole->all.biases + first : NULL;
    return rs_factorisation_start_side(&worker->fit, own, worker->index, worker->n_workers);
}

recsys_status recsys_als_start(recsys_als_worker *worker)
{
    RS_MASK_TRAPS;
    RS_TRY(begin(worker, RS_START));
    rs_rating_summary summary;
    RS_TRY(rs_worker_settle(worker, &summary));
    RS_TRY(rs_mf_claim_memory((rs_csr_size){worker->sides[RS_USERS].count, worker->sides[RS_ITEMS].count},
                              worker->ratings_bytes, &worker->settings));
    RS_TRY(rs_worker_weigh_items(worker));
    rs_mf_begin_fit(&worker->settings, &summary, &worker->convergence, &worker->fit);
    RS_TRY(start_side(worker, &worker->sides[RS_USERS], &worker->fit.users));
    RS_TRY(start_side(worker, &worker->sides[RS_ITEMS], &worker->fit.items));
    RS_TRY(rs_als_start(&worker->fit, rs_mf_cg_steps(&worker->settings), &worker->als));
    rs_free(worker->sums);
    RS_TRY(RS_ALLOC(worker->sums, N_LEADING + worker->als.basis.n_sums));
    worker->next = RS_GRAM;
    return RECSYS_OK;
}

recsys_status recsys_als_partial_gram(recsys_als_worker *worker, double **sums, int64_t *n_sums)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(sums);
    RS_REQUIRE(n_sums);
    RS_TRY(begin(worker, RS_GRAM));
    RS_TRY(rs_als_measure(&worker->als));
    const rs_basis *basis = &worker->als.basis;
    worker->sums[N_PRESENT] = 1;
    worker->sums[N_STOPPING] = worker->convergence.watch.is_stopped || worker->convergence.is_over;
    worker->sums[OBJECTIVE] = worker->als.objective;
    memcpy(worker->sums + N_LEADING, basis->sums, (size_t)basis->n_sums * sizeof *basis->sums);
    *sums = worker->sums;
    *n_sums = N_LEADING + basis->n_sums;
    worker->next = RS_FIXED_ROWS;
    return RECSYS_OK;
}

/* The sums that open an iteration carry the objective of the one before. */
static recsys_status take_totals(recsys_als_worker *worker)
{
    const double *totals = worker->sums;
    rs_basis *basis = &worker->als.basis;
    if (totals[N_PRESENT] != worker->n_workers)
        return rs_fail(RECSYS_ERROR_DATA, "the Gram matrix has %g parts for %d workers: add up each worker's once",
                       totals[N_PRESENT], worker->n_workers);
    memcpy(basis->sums, totals + N_LEADING, (size_t)basis->n_sums * sizeof *basis->sums);
    if (worker->als.is_users_turn || worker->fit.is_random)
        return RECSYS_OK;

    rs_convergence *convergence = &worker->convergence;
    RS_TRY(rs_convergence_next(convergence, totals[OBJECTIVE]));
    worker->is_over = totals[N_STOPPING] > 0 || convergence->report.converged ||
                      convergence->report.n_iterations >= convergence->max_iterations;
    return RECSYS_OK;
}

static const rs_worker_side *fixed_side(const recsys_als_worker *worker)
{
    return &worker->sides[worker->als.is_users_turn ? RS_ITEMS : RS_USERS];
}

/* A bias travels in its row, in place of the 1 after the factors. */
static void move_biases_in(const rs_factors *factors)
{
    for (int32_t row = 0; factors->biases && row < factors->n_rows; row++)
        rs_factors_row(factors, row)[factors->n_factors] = factors->biases[row];
}

static void move_biases_out(const rs_factors *factors)
{
    for (int32_t row = 0; factors->biases && row < factors->n_rows; row++) {
        float *place = rs_factors_row(factors, row) + factors->n_factors;
        factors->biases[row] = *place;
        *place = 1;
    }
}

recsys_status recsys_als_fixed_rows(recsys_als_worker *worker, float **rows, int32_t *block_size, int32_t *row_size)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(rows);
    RS_REQUIRE(block_size);
    RS_REQUIRE(row_size);
    RS_TRY(begin(worker, RS_FIXED_ROWS));
    RS_TRY(take_totals(worker));
    if (!worker->is_over)
        RS_TRY(rs_als_change_basis(&worker->als));
    move_biases_in(&rs_als_fixed(&worker->als)->factors);
    const rs_worker_side *fixed = fixed_side(worker);
    *rows = fixed->all.values;
    *block_size = fixed->block_size;
    *row_size = (int32_t)fixed->all.stride;
    worker->next = RS_SOLVE;
    return RECSYS_OK;
}

recsys_status recsys_als_solve_block(recsys_als_worker *worker, int32_t *is_over)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(is_over);
    RS_TRY(begin(worker, RS_SOLVE));
    rs_factors fixed = fixed_side(worker)->all;
    move_biases_out(&fixed);
    fixed.n_rows = fixed_side(worker)->count; /* the solvers count a row's cells by this, and spare rows are none */
    if (!worker->is_over)
        RS_TRY(rs_als_solve(&worker->als, &fixed));
    *is_over = worker->is_over;
    worker->next = worker->is_over ? RS_FINISH : RS_GRAM;
    return RECSYS_OK;
}

/* Moves every row from its place among the blocks to its own index. In place, since the factors are most of a worker's
 * memory: each cycle of the permutation is followed once. */
static void restore_order(const recsys_als_worker *worker, const rs_worker_side *side, bool *is_home, float *spare)
{
    const rs_factors *all = &side->all;
    const size_t row_bytes = (size_t)all->stride * sizeof *spare;
    for (int32_t first = 0; first < all->n_rows; first++) {
        if (!is_home[first])
            memcpy(spare, rs_factors_row(all, first), row_bytes);
        for (int32_t row = first, place = 0; !is_home[row]; row = place) {
            place = rs_worker_place(worker, side, row);
            memcpy(rs_factors_row(all, row), place == first ? spare : rs_factors_row(all, place), row_bytes);
            is_home[row] = true;
        }
    }
}

static recsys_status take_factors(const recsys_als_worker *worker, rs_worker_side *side, rs_factors *out)
{
    bool *is_home = rs_calloc(side->all.n_rows, sizeof *is_home);
    float *spare = rs_alloc(side->all.stride, sizeof *spare);
    const recsys_status status = is_home && spare ? RECSYS_OK : RECSYS_ERROR_MEMORY;
    if (status == RECSYS_OK) {
        move_biases_in(&side->all);
        restore_order(worker, side, is_home, spare);
        move_biases_out(&side->all);
        *out = side->all;
        side->all = (rs_factors){0};
        out->n_rows = side->count;
        rs_factors_tighten(out);
    }
    rs_free(is_home);
    rs_free(spare);
    return status;
}

recsys_status recsys_als_finish(recsys_als_worker *worker, recsys_mf **out)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(out);
    RS_TRY(begin(worker, RS_FINISH));
    recsys_mf *model = worker->model;
    RS_TRY(take_factors(worker, &worker->sides[RS_ITEMS], &model->items));
    model->items.weights = worker->item_weights;
    worker->item_weights = NULL;
    RS_TRY(take_factors(worker, &worker->sides[RS_USERS], &model->users));
    /* So far the users' Gram matrix is only that of this worker's block. */
    for (int64_t k = 0; model->users.gram && k < (int64_t)model->users.n_factors * model->users.n_factors; k++)
        model->users.gram[k] = (float)worker->als.basis.gram[k];
    model->base.report = worker->convergence.report;
    worker->model = NULL;
    *out = model;
    return RECSYS_OK;
}
