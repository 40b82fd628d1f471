/* When coordinate descent ends.
 *
 * With v_i the distance of weight i from its optimality (KKT) condition, a target's violation is
 *
 *     V = sum_i v_i^2 / (r_i . r_i + l2) / |r_target|^2
 *
 * with outliers clipped in the norm. The target has converged when V <= tolerance^2. The objective's excess over its
 * minimum follows the sum of V |r_target|^2, so the descent goes on until that is under (RS_MEAN_SHARE tolerance)^2
 * times the sum of |r_target|^2. Sweeps cost rare targets nearly as much as popular ones, so they share half of that
 * allowance equally. */
#ifndef RS_ELASTICNET_STOPPING_H
#define RS_ELASTICNET_STOPPING_H

#include "core/random.h"
#include "core/watch.h"
#include "elasticnet/problem.h"

#include <float.h>
#include <math.h>

#define RS_MEAN_SHARE 0.3

/* What a target adds to its panel's allowance, given its |r_target|^2 and the mean of that over the items. */
static inline double rs_mean_allowance(double tolerance, double scale, double mean_scale)
{
    return RS_MEAN_SHARE * RS_MEAN_SHARE * tolerance * tolerance * (scale + mean_scale) / 2;
}

/* Whether a violation, times |r_target|^2, is rounding error: it is tiny beside the unclipped `squares`, and has
 * stopped falling. */
static inline bool rs_has_stalled(double violation, double previous, double squares)
{
    return violation <= 256.0 * FLT_EPSILON * FLT_EPSILON * squares && violation >= previous;
}

/* Whether the caller has stopped or cancelled the fit. `work` is the entries visited since the last time. */
static inline bool rs_is_interrupted(rs_watch *watch, int32_t worker, int64_t work)
{
    return rs_watch_work(watch, worker, work) != RECSYS_OK || watch->is_stopped;
}

static inline float rs_in_single_precision(double penalty)
{
    return penalty < FLT_MAX / 4 ? (float)penalty : FLT_MAX / 4;
}

typedef struct {
    float l1, l2;
    double tolerance;
    int32_t max_sweeps;
    rs_random random;
    rs_watch *watch;
    int32_t worker;
    bool is_last; /* of the panel's descents */
} rs_solver_rules;

typedef struct {
    int32_t sweeps;
    uint32_t unconverged;             /* a bit for each lane */
    double squares[RS_LARGEST_GROUP]; /* of each target's residuals */
} rs_panel_report;

#endif
