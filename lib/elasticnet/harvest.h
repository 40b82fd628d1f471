/* Takes the weights out of a panel, target by target, into the model being collected. */
#ifndef RS_ELASTICNET_HARVEST_H
#define RS_ELASTICNET_HARVEST_H

#include "elasticnet/elasticnet.h"
#include "elasticnet/panel.h"
#include "kernels/prune.h"
#include "sparse/collector.h"

/* One thread's. The caller sets the first three and zeroes the rest. */
typedef struct {
    int32_t worker, top_k;
    const rs_prune_kernels *prune;
    int32_t *items;
    float *weights;
    int64_t items_capacity, weights_capacity;
} rs_harvest;

void rs_harvest_free(rs_harvest *harvest);

/* Collects each target's weights, and gives the penalty on them before top_k. */
recsys_status rs_harvest_panel(rs_harvest *harvest, const rs_panel *panel, rs_penalty penalty, rs_collector *collector,
                               double penalties[RS_PANEL_LANES]);

/* Collects, for a target that was not fitted, those of its starting weights that the rules permit. */
recsys_status rs_harvest_start(rs_harvest *harvest, int32_t target, const rs_panel_rules *rules,
                               rs_collector *collector);

#endif
