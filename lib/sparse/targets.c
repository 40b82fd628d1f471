#include "sparse/targets.h"

#include "core/memory.h"
#include "kernels/prune.h"

#include <math.h>

recsys_status rs_keep_weights(const rs_targets *targets, int32_t model, int32_t worker, int32_t target, int32_t count,
                              int32_t *items, float *weights)
{
    for (int32_t k = 0; targets->source_scales && k < count; k++)
        weights[k] *= targets->source_scales[items[k]];
    count = rs_prune_kernels_for(targets->watch->run->simd)->keep_largest(items, weights, count, targets->top_k);
    return rs_collector_put(targets->collectors[model], worker, target, count, items, weights);
}

static recsys_status solve_and_collect(rs_targets *targets, rs_csr *models)
{
    for (int32_t model = 0; model < targets->n_models; model++) {
        RS_TRY(rs_collector_new(targets->n_items, targets->n_workers, &targets->collectors[model]));
        if (targets->most_bytes != 0)
            rs_collector_limit(targets->collectors[model], targets->most_bytes / targets->n_models);
    }
    do {
        if (targets->next_round)
            RS_TRY(targets->next_round(targets->context, &targets->n_tasks));
        RS_TRY(rs_watched_for(targets->watch, targets->n_workers, targets->n_tasks, targets->solve, targets->context));
    } while (targets->next_round && targets->n_tasks > 0);
    double objective = NAN;
    if (targets->conclude)
        RS_TRY(targets->conclude(targets->context, &objective));
    RS_TRY(rs_watch_finish(targets->watch, objective));
    for (int32_t model = 0; model < targets->n_models; model++)
        RS_TRY(rs_collector_to_csr(targets->collectors[model], targets->watch, &models[model]));
    return RECSYS_OK;
}

recsys_status rs_solve_targets(rs_targets *targets, rs_csr *models)
{
    for (int32_t model = 0; model < targets->n_models; model++)
        models[model] = (rs_csr){0};
    targets->collectors = rs_calloc(targets->n_models, sizeof(rs_collector *));
    if (!targets->collectors)
        return RECSYS_ERROR_MEMORY;
    const recsys_status status = solve_and_collect(targets, models);
    for (int32_t model = 0; model < targets->n_models; model++) {
        rs_collector_free(targets->collectors[model]);
        if (status != RECSYS_OK)
            rs_csr_free(&models[model]);
    }
    rs_free((void *)targets->collectors);
    return status;
}
