#include "elasticnet/harvest.h"

#include <math.h>

void rs_harvest_free(rs_harvest *harvest)
{
    rs_free(harvest->items);
    rs_free(harvest->weights);
}

static recsys_status reserve(rs_harvest *harvest, int64_t count)
{
    RS_TRY(rs_reserve(&harvest->items, &harvest->items_capacity, count + 1, sizeof *harvest->items));
    return rs_reserve(&harvest->weights, &harvest->weights_capacity, count + 1, sizeof *harvest->weights);
}

/* Collects the top_k of the `count` weights that start at `first`. */
static recsys_status collect(rs_harvest *harvest, int32_t target, int64_t first, int32_t count, rs_collector *collector)
{
    if (harvest->top_k > 0)
        count = harvest->prune->keep_largest(harvest->items + first, harvest->weights + first, count, harvest->top_k);
    return rs_collector_put(collector, harvest->worker, target, count, harvest->items + first,
                            harvest->weights + first);
}

static double penalty_on(const float *weights, int32_t count, rs_penalty penalty)
{
    double sizes = 0;
    double squares = 0;
    for (int32_t k = 0; k < count; k++) {
        sizes += fabsf(weights[k]);
        squares += (double)weights[k] * weights[k];
    }
    return penalty.l1 * sizes + penalty.l2 / 2 * squares;
}

recsys_status rs_harvest_panel(rs_harvest *harvest, const rs_panel *panel, rs_penalty penalty, rs_collector *collector,
                               double penalties[RS_PANEL_LANES])
{
    const rs_panel_row *rows = panel->state.rows;
    int64_t room = 0; /* for each lane */
    for (int32_t row = 0; row < panel->n_rows; row++)
        room += rows[row].used != 0;
    RS_TRY(reserve(harvest, room * panel->targets.count));

    int32_t counts[RS_PANEL_LANES] = {0};
    for (int32_t row = 0; row < panel->n_rows; row++)
        for (uint32_t lanes = rows[row].used; lanes != 0; lanes &= lanes - 1) {
            const int lane = __builtin_ctz(lanes);
            const int64_t place = lane * room + counts[lane]++;
            harvest->items[place] = rows[row].item;
            harvest->weights[place] = rs_panel_weights(panel, row)[lane];
        }

    for (int32_t lane = 0; lane < panel->targets.count; lane++) {
        penalties[lane] = penalty_on(harvest->weights + lane * room, counts[lane], penalty);
        RS_TRY(collect(harvest, panel->targets.items[lane], lane * room, counts[lane], collector));
    }
    return RECSYS_OK;
}

recsys_status rs_harvest_start(rs_harvest *harvest, int32_t target, const rs_panel_rules *rules,
                               rs_collector *collector)
{
    const rs_csr *start = rules->start;
    RS_TRY(reserve(harvest, rs_csr_row_length(start, target)));
    int32_t count = 0;
    for (int64_t k = start->offsets[target]; k < start->offsets[target + 1]; k++) {
        const int32_t item = start->columns[k];
        const float weight = rs_csr_value(start, k);
        harvest->items[count] = item;
        harvest->weights[count] = weight;
        count += item != target && (rules->nonnegative ? weight > 0 : weight != 0) &&
                 (!rules->allowed || rs_csr_find(rules->allowed, target, item) >= 0);
    }
    return collect(harvest, target, 0, count, collector);
}
