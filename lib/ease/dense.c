/* From the inverse P to the weights. P is symmetric, so its row j serves as row j of S and as column j. */
#include "ease/inverse.h"

#include "core/budget.h"
#include "core/format.h"
#include "ease/elimination.h"
#include "sparse/targets.h"

#include <math.h>

typedef struct {
    const rs_ease_problem *problem;
    rs_run run; /* with no more threads than there is memory for */
    rs_watch watch;
    int32_t n;
    float *inverse;
    float *scales;  /* -1 / P_jj */
    int32_t *items; /* n for each worker */
    double objective;
    rs_targets targets;
} closed_form;

static bool keeps_all(const closed_form *fit)
{
    return fit->problem->top_k == 0 || fit->problem->top_k >= fit->n - 1;
}

static recsys_status claim_memory(closed_form *fit)
{
    const double n = fit->n;
    const double inverting = (rs_inverse_needs_doubles(fit->problem) ? 8 * n * n : 0) + rs_elimination_bytes(fit->n);
    const double keeping =
        keeps_all(fit) ? 4 * n * n + 8 * n : rs_collector_bytes(fit->n, fit->run.threads, n * fit->problem->top_k);
    char work[64];
    rs_format(work, sizeof work, "solver=cholesky on %d items", fit->n);
    return rs_claim_memory(&fit->run, (rs_memory_need){4 * n * n + 4 * n + fmax(inverting, keeping), 4 * n, work,
                                                       "use solver=sparse_cholesky"});
}

/* The inverse becomes the model's values, in place. */
static recsys_status keep_all(closed_form *fit, rs_csr *out)
{
    const int32_t n = fit->n;
    RS_TRY(rs_csr_alloc(n, n, (int64_t)n * n, false, out));
    float *values = out->values = fit->inverse;
    fit->inverse = NULL;
    int64_t count = 0;
    for (int64_t row = 0; row < n; row++) {
        RS_TRY(rs_watch_work(&fit->watch, 0, n));
        values[row * n + row] = 0;
        const float source_scale = fit->problem->source_scales ? fit->problem->source_scales[row] : 1;
        for (int32_t column = 0; column < n; column++) {
            const float weight = values[row * n + column] * fit->scales[column] * source_scale;
            values[count] = weight;
            out->columns[count] = column;
            count += weight != 0;
        }
        out->offsets[row + 1] = count;
    }
    return rs_watch_finish(&fit->watch, fit->objective);
}

static recsys_status keep_target(void *context, int64_t target, int32_t worker)
{
    closed_form *fit = context;
    RS_TRY(rs_watch_work(&fit->watch, worker, fit->n));
    int32_t *items = fit->items + (int64_t)worker * fit->n;
    float *weights = fit->inverse + target * fit->n;
    for (int32_t item = 0; item < fit->n; item++) {
        items[item] = item;
        weights[item] *= fit->scales[target];
    }
    weights[target] = 0;
    return rs_keep_weights(&fit->targets, 0, worker, (int32_t)target, fit->n, items, weights);
}

static recsys_status tell_objective(void *context, double *objective)
{
    *objective = ((closed_form *)context)->objective;
    return RECSYS_OK;
}

static recsys_status keep_top_k(closed_form *fit, rs_csr *out)
{
    fit->targets =
        (rs_targets){&fit->watch, fit->n,      fit->problem->top_k, 1,   rs_workers(fit->run.threads, fit->n),
                     fit->n,      keep_target, tell_objective,      fit, .source_scales = fit->problem->source_scales};
    RS_TRY(RS_ALLOC(fit->items, (int64_t)fit->targets.n_workers * fit->n));
    return rs_solve_targets(&fit->targets, out);
}

static recsys_status run_fit(closed_form *fit, rs_csr *weights, rs_ease_report *report)
{
    RS_TRY(claim_memory(fit));
    RS_TRY(RS_ALLOC(fit->inverse, (int64_t)fit->n * fit->n));
    RS_TRY(RS_ALLOC(fit->scales, fit->n));
    RS_TRY(rs_invert_gram(fit->problem, &fit->watch, fit->inverse, &fit->objective));
    *report = (rs_ease_report){fit->objective};
    for (int64_t item = 0; item < fit->n; item++)
        fit->scales[item] = -1 / fit->inverse[item * fit->n + item];
    return keeps_all(fit) ? keep_all(fit, weights) : keep_top_k(fit, weights);
}

recsys_status rs_ease_fit_dense(const rs_ease_problem *problem, const rs_run *run, rs_csr *weights,
                                rs_ease_report *report)
{
    closed_form fit = {.problem = problem, .run = *run, .n = problem->ratings.by_item->n_rows};
    fit.watch = (rs_watch){&fit.run, fit.n};
    *weights = (rs_csr){0};
    const recsys_status status = run_fit(&fit, weights, report);
    if (status != RECSYS_OK)
        rs_csr_free(weights);
    rs_free(fit.inverse);
    rs_free(fit.scales);
    rs_free(fit.items);
    return status;
}
