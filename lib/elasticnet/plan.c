#include "elasticnet/plan.h"

#include "core/budget.h"
#include "elasticnet/gram_descent.h"

#include <math.h>

/* Bounds on what the arrays of this module take, in bytes. */
enum { SHARED_PER_ITEM = 192, SHARED_BESIDES = 4 << 20 };
enum { WORKER_PER_ITEM = 96, LANE_PER_ITEM = 24, WORKER_PER_USER = 72, WIDE_WORKER_PER_USER = 200 };

static double shared_bytes(const rs_elasticnet_problem *problem, rs_value_form values)
{
    const rs_csr *ratings = problem->ratings;
    const double copy = (double)rs_csr_n_entries(ratings) * (ratings->values ? 8 : 4);
    const double start = problem->start ? 8 * (double)rs_csr_n_entries(problem->start) : 0;
    const double padding = (values.most - 1) * RS_PANEL_STRIDE * 4.0;
    return 2 * copy + start + (SHARED_PER_ITEM + padding) * ratings->n_columns + SHARED_BESIDES;
}

static double worker_bytes(const rs_csr *ratings, rs_value_kind kind, int32_t gram_size)
{
    const double per_item = WORKER_PER_ITEM + LANE_PER_ITEM * rs_panel_width(kind);
    const double per_user = kind == RS_REALS ? WORKER_PER_USER : WIDE_WORKER_PER_USER;
    return per_item * ratings->n_columns + per_user * ratings->n_rows + rs_gram_descent_bytes(ratings, gram_size);
}

/* G pays for itself only if much of it is used. */
static bool has_use_for_gram(const rs_elasticnet_problem *problem)
{
    const int32_t n_items = problem->ratings->n_columns;
    int32_t n_targets = problem->is_target ? 0 : n_items;
    for (int32_t item = 0; problem->is_target && item < n_items; item++)
        n_targets += problem->is_target[item];
    return !problem->allowed && n_targets >= n_items / 4;
}

recsys_status rs_plan_fit(const rs_elasticnet_problem *problem, int32_t threads, rs_plan *plan)
{
    const rs_csr *ratings = problem->ratings;
    plan->values = rs_value_form_of(ratings);
    const double limit = problem->memory_limit ? (double)*problem->memory_limit : INFINITY;
    const double least = shared_bytes(problem, plan->values) + worker_bytes(ratings, plan->values.kind, 0);
    RS_TRY(rs_require_memory(least, limit, "coordinate descent", "raise memory_limit"));

    /* A thread's two blocks of G, and its waiting solutions, each take at most what G does. */
    plan->gram_size = has_use_for_gram(problem) ? rs_gram_matrix_size(ratings, (limit - least) / 4) : 0;
    const double spare = limit - shared_bytes(problem, plan->values) - rs_gram_bytes(plan->gram_size);
    plan->threads = (int32_t)fmax(1, fmin(threads, spare / worker_bytes(ratings, plan->values.kind, plan->gram_size)));
    return RECSYS_OK;
}
