/* Numbers the items by popularity (ranked.h), finds each target's neighbours, and fits it on them (block_fit.h). */
#include "fslim/fslim.h"

#include "core/budget.h"
#include "core/memory.h"
#include "fslim/block_fit.h"
#include "fslim/ranked.h"

static recsys_status rank_items(rs_block_fit *self, rs_ranked *ratings)
{
    const rs_elasticnet_problem *problem = self->solutions.problem;
    rs_run *run = &self->solutions.run;
    const double bytes =
        rs_solutions_bytes(&self->solutions) + rs_ranked_bytes(rs_csr_size_of(problem->ratings), run->threads);
    RS_TRY(rs_claim_memory(run, (rs_memory_need){bytes, 0, "the fit"}));
    RS_TRY(rs_solutions_start(&self->solutions));
    RS_TRY(rs_ranked_init(ratings, problem->ratings, problem->user_weights, &self->solutions.watch));

    RS_TRY(RS_ALLOC(self->is_target, problem->ratings->n_columns));
    self->solutions.watch.total = 0;
    for (int32_t rank = 0; rank < problem->ratings->n_columns; rank++) {
        self->is_target[rank] = rs_is_target(problem, ratings->items[rank]) && rs_shard_owns(problem->shard, rank);
        self->solutions.watch.total += self->is_target[rank];
    }
    return RECSYS_OK;
}

static void sum_products(const void *gram, int32_t rank, int32_t worker, float *sums, float *scratch)
{
    (void)worker;
    rs_gram_sum_column(gram, rank, rank, sums, scratch);
}

static void clear_products(const void *gram, int32_t rank, int32_t worker, float *sums)
{
    (void)worker;
    rs_gram_clear_column(gram, rank, rank, sums);
}

static recsys_status solve(rs_block_fit *fit, rs_ranked *ratings, rs_neighbours wanted, rs_csr *weights,
                           rs_elasticnet_report *reports)
{
    RS_TRY(rank_items(fit, ratings));
    const rs_neighbour_problem search = {ratings->gram, wanted.similarity, fit->solutions.problem->nonnegative,
                                         wanted.count,  fit->is_target,    wanted.growth};
    RS_TRY(rs_list_neighbours(&search, &fit->solutions.run, &fit->neighbours));
    fit->items = ratings->items;
    fit->products = (rs_products){&ratings->gram, sum_products, clear_products, ratings->bounds};
    fit->squares = ratings->squares;
    return rs_block_fit_run(fit, weights, reports);
}

recsys_status rs_fslim_path(const rs_elasticnet_problem *problem, rs_neighbours neighbours, int32_t n_points,
                            const rs_penalty *penalties, const rs_run *run, rs_csr *weights,
                            rs_elasticnet_report *reports)
{
    rs_block_fit fit = {{problem, *run, n_points, penalties},
                        rs_grown_top_k(neighbours.count, neighbours.growth, INFINITY)};
    rs_ranked ratings = {0};
    fit.solutions.run.threads = rs_block_fit_workers(run->threads, problem->ratings->n_columns);
    const recsys_status status = solve(&fit, &ratings, neighbours, weights, reports);
    rs_block_fit_free(&fit);
    rs_ranked_free(&ratings);
    return status;
}
