/* One target of loss=observed, as a small regression of its own: the samples are the users who rated the target, and
 * the features are the other items that they rated. Each thread reuses one for all its targets. */
#ifndef RS_ELASTICNET_OBSERVED_REGRESSION_H
#define RS_ELASTICNET_OBSERVED_REGRESSION_H

#include "core/random.h"
#include "elasticnet/problem.h"
#include "kernels/dense.h"

#include <math.h>

typedef struct {
    int64_t first; /* of its entries; a dense feature has one for every sample, in order */
    int32_t item;
    int32_t count; /* samples that rated it */
    bool is_dense;
    float square;      /* x . x */
    float weight;      /* s_item,target */
    float correlation; /* x . residuals, at the last check */
} rs_feature;

typedef struct {
    _Alignas(RS_CACHE_LINE) const rs_elasticnet_problem *problem;
    const rs_dense_kernels *dense;
    rs_random random;
    rs_penalty penalty;

    int32_t target;
    int32_t n_samples;
    const int32_t *users; /* of each sample */
    const float *ratings; /* of the target, by each sample */
    float *residuals;

    int32_t n_features;
    rs_feature *features;
    int32_t *feature_of; /* each item's feature, or -1 */
    int64_t n_entries;
    int32_t *samples; /* of each entry */
    float *values;
    int64_t samples_capacity, values_capacity;

    int32_t n_active;
    int32_t *active; /* the features that are non-zero, or should be */
} rs_regression;

/* What a check finds. */
typedef struct {
    double objective;
    double best_gain; /* how far the objective can fall by moving one weight */
} rs_regression_state;

/* Fills in a zeroed regression, which must be freed even if this fails. */
recsys_status rs_regression_init(rs_regression *self, const rs_elasticnet_problem *problem, int32_t simd);
void rs_regression_free(rs_regression *self);

/* The memory of a regression whose features have this many entries in all. */
double rs_regression_bytes(const rs_csr *ratings, double n_entries);

/* Sets up one target, with all weights zero. O(the ratings of its users). */
recsys_status rs_regression_load(rs_regression *self, const rs_csr *by_item, int32_t target);

/* Works out the residuals, the correlations and the active features afresh from the weights. */
rs_regression_state rs_regression_check(rs_regression *self);

/* One sweep of coordinate descent over the active features, in a new order; those left at zero become inactive.
 * Returns the largest gain. */
double rs_regression_sweep(rs_regression *self);

/* The w that minimises curvature/2 w^2 - pull w + l1 |w|, given 1 / curvature. */
static inline double rs_shrink(double pull, double l1, double inverse_curvature, bool nonnegative)
{
    const double above = pull - l1 > 0 ? pull - l1 : 0;
    const double below = nonnegative || pull + l1 > 0 ? 0 : pull + l1;
    return (above + below) * inverse_curvature;
}

#endif
