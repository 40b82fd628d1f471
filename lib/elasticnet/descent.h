/* Sweeps a panel until its targets meet the optimality (KKT) conditions. */
#ifndef RS_ELASTICNET_DESCENT_H
#define RS_ELASTICNET_DESCENT_H

#include "core/random.h"
#include "elasticnet/elasticnet.h"
#include "elasticnet/panel.h"

typedef struct {
    rs_penalty penalty;
    double tolerance;
    int32_t max_sweeps;
    rs_random random;

    /* Asked after each sweep, with the entries that it visited, whether to give up. */
    bool (*is_interrupted)(void *context, int64_t work);
    void *context;
} rs_descent_rules;

typedef struct {
    int32_t sweeps;
    int32_t n_unconverged;
} rs_descent_report;

rs_descent_report rs_descend(rs_panel *panel, const rs_descent_rules *rules);

#endif
