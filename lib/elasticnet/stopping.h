/* When coordinate descent ends.
 *
 * With v_i the distance of weight i from its optimality (KKT) condition, a target's violation is
 *
 *     V = sum_i v_i^2 / (r_i . r_i + l2) / |r_target|^2
 *
 * with outliers clipped in the norm. The target has converged when V <= tolerance^2. The objective's excess over its
 * minimum follows the mean of V, so the descent goes on until that is under (RS_MEAN_SHARE tolerance)^2 as well. */
#ifndef RS_ELASTICNET_STOPPING_H
#define RS_ELASTICNET_STOPPING_H

#include "core/random.h"
#include "elasticnet/elasticnet.h"

#include <float.h>

#define RS_MEAN_SHARE 0.3

/* Under this times the unclipped |r_target|^2, a violation that has stopped falling is rounding error. */
#define RS_ROUNDING_NOISE (256.0 * FLT_EPSILON * FLT_EPSILON)

/* Says whether the caller has stopped or cancelled the fit. `work` is the entries visited since the last time. */
typedef struct {
    bool (*ask)(void *context, int32_t worker, int64_t work);
    void *context;
} rs_interruption;

static inline bool rs_is_interrupted(rs_interruption interruption, int32_t worker, int64_t work)
{
    return interruption.ask(interruption.context, worker, work);
}

typedef struct {
    float l1, l2;
    double tolerance;
    int32_t max_sweeps;
    rs_random random;
    rs_interruption interruption;
    int32_t worker;
} rs_descent_rules;

typedef struct {
    int32_t sweeps;
    int32_t n_unconverged;
} rs_descent_report;

#endif
