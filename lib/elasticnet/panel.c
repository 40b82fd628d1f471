#include "elasticnet/panel.h"

#include "core/memory.h"

#include <float.h>
#include <math.h>

recsys_status rs_panel_alloc(const rs_design *design, int32_t simd, rs_panel *panel)
{
    const int32_t n_items = design->by_item.n_rows;
    const int32_t n_users = design->columns.n_users;
    panel->design = design;
    panel->kernels = rs_panel_kernels_for(simd);
    panel->state.columns = &design->columns;
    RS_TRY(RS_ALLOC(panel->state.rows, n_items));
    RS_TRY(RS_ALLOC(panel->state.weights, n_items));
    RS_TRY(RS_CALLOC(panel->state.residuals, (int64_t)n_users + 1));
    RS_TRY(RS_CALLOC(panel->row_of, n_items));
    RS_TRY(RS_ALLOC(panel->order, n_items));
    RS_TRY(RS_ALLOC(panel->users, n_users));
    RS_TRY(RS_CALLOC(panel->is_listed, n_users));
    return rs_gram_column_alloc(n_items, &panel->correlations);
}

void rs_panel_free(rs_panel *panel)
{
    rs_free(panel->state.rows);
    rs_free(panel->state.weights);
    rs_free(panel->state.residuals);
    rs_free(panel->row_of);
    rs_free(panel->order);
    rs_free(panel->users);
    rs_free(panel->is_listed);
    rs_gram_column_free(&panel->correlations);
}

/* Lets `item` have a weight in `lanes`, and gives its row. */
static inline int32_t open_row(rs_panel *panel, int32_t item, uint32_t lanes, float reach)
{
    if (panel->row_of[item] == 0) {
        const rs_design_item *column = &panel->design->items[item];
        panel->state.rows[panel->n_rows] = (rs_panel_row){.first = column->first,
                                                          .length = (int32_t)(column[1].first - column->first),
                                                          .item = item,
                                                          .squares = column->squares};
        panel->state.weights[panel->n_rows] = (rs_lanes){0};
        panel->row_of[item] = ++panel->n_rows;
    }
    const int32_t index = panel->row_of[item] - 1;
    rs_panel_row *row = &panel->state.rows[index];
    row->open |= lanes;
    row->reach = reach > row->reach ? reach : row->reach;
    return index;
}

/* The row of `item` if it may have a weight in `lane`, else -1. */
static int32_t open_in_lane(const rs_panel *panel, int32_t item, int32_t lane)
{
    const int32_t index = panel->row_of[item] - 1;
    return index >= 0 && panel->state.rows[index].open >> lane & 1 ? index : -1;
}

static const rs_gram_column *correlate(rs_panel *panel, int32_t lane)
{
    const rs_gram gram = rs_design_gram(panel->design);
    rs_gram_column_of(&gram, panel->targets.items[lane], &panel->correlations);
    return &panel->correlations;
}

/* Where R >= 0 and s >= 0, r_i . residual <= r_i . r_target, so only an item with r_i . r_target > l1 can enter. */
static void open_correlated(rs_panel *panel, int32_t lane, float least_l1)
{
    const rs_gram_column *column = correlate(panel, lane);
    int32_t *passed = panel->order;
    int32_t n_passed = 0;
    for (int32_t k = 0; k < column->count; k++) {
        passed[n_passed] = k;
        n_passed += (column->values[k] > least_l1) & (column->items[k] != panel->targets.items[lane]);
    }
    for (int32_t k = 0; k < n_passed; k++) {
        const float correlation = column->values[passed[k]];
        const int32_t row = open_row(panel, column->items[passed[k]], 1U << lane, correlation);
        if (panel->is_cold)
            panel->state.weights[row].lane[lane] = correlation;
    }
}

static void open_allowed(rs_panel *panel, int32_t lane, const rs_csr *allowed)
{
    const int32_t target = panel->targets.items[lane];
    for (int64_t k = allowed->offsets[target]; k < allowed->offsets[target + 1]; k++)
        if (allowed->columns[k] != target)
            open_row(panel, allowed->columns[k], 1U << lane, INFINITY);
}

static void open_every_item(rs_panel *panel)
{
    for (int32_t item = 0; item < panel->design->by_item.n_rows; item++)
        open_row(panel, item, (1U << panel->targets.count) - 1, INFINITY);
    for (int32_t lane = 0; lane < panel->targets.count; lane++)
        panel->state.rows[panel->row_of[panel->targets.items[lane]] - 1].open &= ~(1U << lane);
}

/* Copies values into a lane of the weights, for the items that may have one. */
static void fill_lane(const rs_panel *panel, int32_t lane, int64_t count, const int32_t *items, const float *values)
{
    for (int64_t k = 0; k < count; k++) {
        const int32_t row = open_in_lane(panel, items[k], lane);
        if (row >= 0)
            panel->state.weights[row].lane[lane] = values ? values[k] : 1;
    }
}

static void open_rows(rs_panel *panel, const rs_panel_rules *rules)
{
    const bool can_screen = rules->nonnegative && !panel->design->has_negative_values;
    if (!rules->allowed && !can_screen)
        open_every_item(panel);
    for (int32_t lane = 0; lane < panel->targets.count; lane++) {
        if (rules->allowed)
            open_allowed(panel, lane, rules->allowed);
        if (!rules->allowed && can_screen) {
            open_correlated(panel, lane, (float)fmin(rules->least_l1, FLT_MAX));
        } else if (panel->is_cold) {
            const rs_gram_column *column = correlate(panel, lane);
            fill_lane(panel, lane, column->count, column->items, column->values);
        }
    }
}

static void set_residuals_to_targets(rs_panel *panel)
{
    const rs_csr *by_item = &panel->design->by_item;
    panel->state.inverse_scale = (rs_lanes){0};
    for (int32_t lane = 0; lane < panel->targets.count; lane++) {
        const int32_t target = panel->targets.items[lane];
        for (int64_t k = by_item->offsets[target]; k < by_item->offsets[target + 1]; k++)
            panel->state.residuals[by_item->columns[k]].lane[lane] = rs_csr_value(by_item, k);
        panel->state.inverse_scale.lane[lane] = 1 / fmaxf(panel->design->items[target].scale, RS_LEAST_SQUARES);
    }
}

static void start_from(rs_panel *panel, const rs_csr *start)
{
    for (int32_t lane = 0; lane < panel->targets.count; lane++) {
        const int32_t target = panel->targets.items[lane];
        const int64_t first = start->offsets[target];
        if (panel->design->items[target].squares > 0)
            fill_lane(panel, lane, rs_csr_row_length(start, target), start->columns + first,
                      start->values ? start->values + first : NULL);
    }
    for (int32_t index = 0; index < panel->n_rows; index++) {
        rs_panel_row *row = &panel->state.rows[index];
        float *weights = panel->state.weights[index].lane;
        for (int32_t lane = 0; lane < RS_PANEL_LANES; lane++) {
            if (row->squares < RS_LEAST_SQUARES || (panel->state.nonnegative && weights[lane] < 0))
                weights[lane] = 0;
            row->used |= (weights[lane] != 0) << lane;
        }
        if (row->used)
            panel->kernels->subtract(&panel->state, index);
    }
}

static void list_users_of(rs_panel *panel, int32_t item)
{
    const rs_csr *by_item = &panel->design->by_item;
    for (int64_t k = by_item->offsets[item]; k < by_item->offsets[item + 1]; k++) {
        const int32_t user = by_item->columns[k];
        if (!panel->is_listed[user])
            panel->users[panel->n_users++] = user;
        panel->is_listed[user] = true;
    }
}

static void list_users_if_few(rs_panel *panel)
{
    int64_t n_entries = 0;
    for (int32_t row = 0; row < panel->n_rows; row++)
        n_entries += panel->state.rows[row].length;
    panel->n_users = n_entries < panel->design->columns.n_users / 2 ? 0 : -1;
    if (panel->n_users < 0)
        return;
    for (int32_t lane = 0; lane < panel->targets.count; lane++)
        list_users_of(panel, panel->targets.items[lane]);
    for (int32_t row = 0; row < panel->n_rows; row++)
        list_users_of(panel, panel->state.rows[row].item);
    for (int32_t k = 0; k < panel->n_users; k++)
        panel->is_listed[panel->users[k]] = false;
}

void rs_panel_open(rs_panel *panel, const rs_targets *targets, const rs_panel_rules *rules)
{
    for (int32_t row = 0; row < panel->n_rows; row++)
        panel->row_of[panel->state.rows[row].item] = 0;
    panel->n_rows = 0;
    panel->targets = *targets;
    panel->state.nonnegative = rules->nonnegative;
    panel->is_cold = !rules->start;

    open_rows(panel, rules);
    list_users_if_few(panel);
    set_residuals_to_targets(panel);
    if (rules->start)
        start_from(panel, rules->start);
}

void rs_panel_measure(rs_panel *panel, bool close, double squares[RS_PANEL_LANES])
{
    const bool is_listed = panel->n_users >= 0;
    for (int32_t lane = 0; lane < RS_PANEL_LANES; lane++)
        squares[lane] = 0;
    panel->kernels->add_squares(panel->state.residuals, is_listed ? panel->users : NULL,
                                is_listed ? panel->n_users : panel->design->columns.n_users, close, squares);
}
