/* Coordinate descent for one target on a Gram matrix G. Items are known here only by their indices in G. */
#ifndef RS_ELASTICNET_GRAM_TARGET_H
#define RS_ELASTICNET_GRAM_TARGET_H

#include "elasticnet/design.h"
#include "elasticnet/stopping.h"
#include "kernels/prune.h"

typedef struct {
    const rs_working_set_kernels *kernels;
    const rs_prune_kernels *prune;
    const rs_gram_matrix *gram;
    rs_shrinkage shrinkage;
    rs_random random;
    int32_t index;         /* the target's */
    bool has_correlations; /* of the present weights */

    /* For each index. The inverse curvature is 0 for the target and the members of the set. */
    float *squares; /* infinite for an item that gets no weight */
    float *l2_scales, *correlations, *inverse_curvatures, *violations;
    int32_t *violators;

    /* For each member of the set, which only grows until the next target. */
    rs_working_set set;
    int32_t capacity, n_in_block;
    int32_t *members, *order;
    const void **member_rows;
    const void **term_rows; /* and one more for the target */
    float *term_weights;
} rs_gram_target;

typedef struct {
    int32_t sweeps;
    bool has_converged;
    double squares; /* of the residuals */
} rs_target_report;

/* For `size` indices and `capacity` members. The caller frees the zeroed `self` whether or not this works. */
recsys_status rs_gram_target_alloc(int32_t size, int32_t capacity, int32_t simd, rs_gram_target *self);
void rs_gram_target_free(rs_gram_target *self);

/* For the next targets. The caller fills `squares` and `l2_scales`, up to the stride. */
void rs_gram_target_use(rs_gram_target *self, const rs_gram_matrix *gram, bool nonnegative, rs_random random);

/* With an empty set, to which starting weights may be added while there is room. */
void rs_gram_target_start(rs_gram_target *self, int32_t index);
void rs_gram_target_admit(rs_gram_target *self, int32_t index, float weight);

/* Goes on from the present set. Returns false if the target needs more than `most_weights`, or more room. */
bool rs_gram_target_solve(rs_gram_target *self, const rs_design_item *column, const rs_solver_rules *rules,
                          int32_t most_weights, rs_target_report *report);

#endif
