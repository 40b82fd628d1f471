/* How every item-item model is made: threads solve the targets, and each one's weights are pruned and collected. */
#ifndef RS_SPARSE_TARGETS_H
#define RS_SPARSE_TARGETS_H

#include "sparse/collector.h"

/* The caller sets all but the last. Those from `conclude` on may be left zero. */
typedef struct {
    rs_watch *watch;
    int32_t n_items;
    int32_t top_k;    /* weights kept for each target; 0 keeps all */
    int32_t n_models; /* made in the same pass, such as the points of a path */
    int32_t n_workers;
    int64_t n_tasks;
    rs_task_fn solve; /* calls rs_keep_weights for some targets */
    /* Follows the last task, may keep more weights as worker 0, and gives the objective to report. */
    recsys_status (*conclude)(void *context, double *objective);
    void *context;
    double most_bytes; /* for the models, where their size is not known beforehand */
    /* For tasks that come in rounds, in place of `n_tasks`: prepares the next, and gives its tasks or 0 at the end. */
    recsys_status (*next_round)(void *context, int64_t *n_tasks);
    const float *source_scales; /* multiply the weights of each item in the history, before top_k */

    rs_collector **collectors;
} rs_targets;

/* Gives each model by rows: row = item in the history, column = target. After a failure they are all zeroed. */
recsys_status rs_solve_targets(rs_targets *targets, rs_csr *models);

/* Keeps the top_k largest of a target's non-zero weights, which may come in any order. It overwrites both arrays. */
recsys_status rs_keep_weights(const rs_targets *targets, int32_t model, int32_t worker, int32_t target, int32_t count,
                              int32_t *items, float *weights);

#endif
