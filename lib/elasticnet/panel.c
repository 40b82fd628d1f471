#include "elasticnet/panel.h"

#include "core/memory.h"

#include <math.h>
#include <string.h>

recsys_status rs_panel_alloc(const rs_design *design, int32_t simd, rs_panel *panel)
{
    const int32_t n_items = design->by_item.n_rows;
    const int32_t n_users = design->columns.n_users;
    panel->design = design;
    panel->kernels = rs_panel_kernels_for(simd);
    panel->width = rs_panel_width(design->columns.form.kind);
    panel->state.columns = &design->columns;
    RS_TRY(RS_ALLOC(panel->state.rows, n_items));
    RS_TRY(RS_ALLOC(panel->state.weights, (int64_t)n_items * panel->width));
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
    rs_free(panel->fixed_residuals);
    rs_free(panel->float_residuals);
    rs_free(panel->row_of);
    rs_free(panel->order);
    rs_free(panel->users);
    rs_free(panel->is_listed);
    rs_gram_column_free(&panel->correlations);
}

/* Zeroes the next `count` rows, so that open_row need not ask whether one is new. */
static void make_room(rs_panel *panel, int32_t count)
{
    const int32_t end = (int32_t)rs_min(panel->design->by_item.n_rows, (int64_t)panel->n_rows + count);
    for (; panel->n_wiped < end; panel->n_wiped++)
        panel->state.rows[panel->n_wiped] = (rs_panel_row){0};
}

/* Lets `item` have a weight in `lanes`, and gives its row. Whether it is new is unpredictable, hence no branch. */
static inline int32_t open_row(rs_panel *panel, int32_t item, uint32_t lanes, float reach)
{
    const int32_t is_new = panel->row_of[item] == 0;
    panel->n_rows += is_new;
    const int32_t index = (panel->row_of[item] |= -is_new & panel->n_rows) - 1;
    rs_panel_row *row = &panel->state.rows[index];
    row->item = item;
    row->open |= lanes;
    row->reach = reach > row->reach ? reach : row->reach;
    return index;
}

/* The row of `item` if it may have a weight in `lane`, else -1. */
static int32_t row_in_lane(const rs_panel *panel, int32_t item, int32_t lane)
{
    const int32_t index = panel->row_of[item] - 1;
    return index >= 0 && panel->state.rows[index].open >> lane & 1 ? index : -1;
}

/* Where R >= 0 and s >= 0, r_i . residual <= r_i . r_target, so only an item with r_i . r_target > l1 can enter. */
static void open_correlated(rs_panel *panel, int32_t lane, float least_l1)
{
    const int32_t target = panel->targets.items[lane];
    const rs_gram_column *column = rs_design_correlate(panel->design, target, &panel->correlations);
    int32_t *passed = panel->order;
    int32_t n_passed = 0;
    for (int32_t k = 0; k < column->count; k++) {
        passed[n_passed] = k;
        n_passed += (column->values[k] > least_l1) & (column->items[k] != target);
    }
    make_room(panel, n_passed);
    for (int32_t k = 0; k < n_passed; k++)
        open_row(panel, column->items[passed[k]], 1U << lane, column->values[passed[k]]);
}

/* The same for all lanes at once, from a whole Gram matrix. */
static void open_correlated_by_gram(rs_panel *panel, float least_l1)
{
    const rs_gram_matrix gram = panel->design->gram;
    const int32_t n_lanes = panel->targets.count;
    const void *rows[RS_PANEL_LANES];
    for (int32_t lane = 0; lane < n_lanes; lane++)
        rows[lane] = rs_gram_row(&gram, panel->targets.items[lane]);
    make_room(panel, gram.size);
    for (int32_t item = 0; item < gram.size; item++) {
        uint32_t lanes = 0;
        float reach = 0;
        for (int32_t lane = 0; lane < n_lanes; lane++) {
            const float correlation = rs_gram_cell(gram.is_narrow, rows[lane], item);
            lanes |= (uint32_t)(correlation > least_l1) << lane;
            reach = correlation > reach ? correlation : reach;
        }
        if (lanes != 0)
            open_row(panel, item, lanes, reach);
    }
}

static void open_allowed(rs_panel *panel, int32_t lane, const rs_csr *allowed)
{
    const int32_t target = panel->targets.items[lane];
    make_room(panel, rs_csr_row_length(allowed, target));
    for (int64_t k = allowed->offsets[target]; k < allowed->offsets[target + 1]; k++)
        open_row(panel, allowed->columns[k], 1U << lane, INFINITY);
}

static void open_every_item(rs_panel *panel)
{
    make_room(panel, panel->design->by_item.n_rows);
    for (int32_t item = 0; item < panel->design->by_item.n_rows; item++)
        open_row(panel, item, UINT32_MAX >> (RS_PANEL_LANES - panel->targets.count), INFINITY);
}

/* A target has a row, for its place in the panel's Gram matrix, but no weight on itself. */
static void close_diagonal(rs_panel *panel)
{
    make_room(panel, panel->targets.count);
    for (int32_t lane = 0; lane < panel->targets.count; lane++)
        panel->state.rows[open_row(panel, panel->targets.items[lane], 0, 0)].open &= ~(1U << lane);
}

/* Once the average r_i . r_target is above l1, and above what one shared user gives, nearly every rating would pass. */
static bool is_worth_screening(const rs_panel *panel, float least_l1)
{
    const rs_design *design = panel->design;
    double excess = 0;
    for (int32_t lane = 0; lane < panel->targets.count; lane++)
        excess += design->items[panel->targets.items[lane]].meetings * design->mean_square / design->by_item.n_rows -
                  (least_l1 + design->mean_square);
    return rs_panel_is_nonnegative(panel) && excess < 0;
}

static void open_rows(rs_panel *panel, const rs_panel_rules *rules)
{
    if (rules->allowed)
        for (int32_t lane = 0; lane < panel->targets.count; lane++)
            open_allowed(panel, lane, rules->allowed);
    else if (!is_worth_screening(panel, rules->least_l1))
        open_every_item(panel);
    else if (rs_gram_is_whole(&panel->design->gram))
        open_correlated_by_gram(panel, rules->least_l1);
    else
        for (int32_t lane = 0; lane < panel->targets.count; lane++)
            open_correlated(panel, lane, rules->least_l1);
    close_diagonal(panel);
}

static void locate_columns(rs_panel *panel)
{
    panel->n_entries = 0;
    for (rs_panel_row *row = panel->state.rows; row < panel->state.rows + panel->n_rows; row++) {
        const rs_design_item *column = &panel->design->items[row->item];
        row->first = column->first;
        row->n_strides = column[1].first - column->first;
        row->squares = column->squares;
        panel->n_entries += (int64_t)row->n_strides * RS_PANEL_STRIDE;
    }
}

void rs_panel_set_weight(rs_panel *panel, int32_t item, int32_t lane, float weight)
{
    panel->is_cold = false;
    const int32_t index = row_in_lane(panel, item, lane);
    if (index < 0 || panel->state.rows[index].squares < RS_LEAST_SQUARES)
        return;
    rs_panel_row *row = &panel->state.rows[index];
    rs_panel_weights(panel, index)[lane] = weight;
    row->used = (row->used & ~(1U << lane)) | (uint32_t)(weight != 0) << lane;
}

static void start_from(rs_panel *panel, int32_t lane, const rs_csr *start)
{
    const int32_t target = panel->targets.items[lane];
    if (panel->design->items[target].squares == 0)
        return;
    for (int64_t k = start->offsets[target]; k < start->offsets[target + 1]; k++)
        if (rs_csr_value(start, k) > 0 || !panel->state.nonnegative)
            rs_panel_set_weight(panel, start->columns[k], lane, rs_csr_value(start, k));
}

void rs_panel_open(rs_panel *panel, const rs_group *targets, const rs_panel_rules *rules)
{
    for (int32_t row = 0; row < panel->n_rows; row++)
        panel->row_of[panel->state.rows[row].item] = 0;
    panel->n_rows = panel->n_wiped = 0;
    panel->targets = *targets;
    panel->state.nonnegative = rules->nonnegative;
    panel->is_cold = !rules->start;
    panel->known_rate = panel->first_resting_slack = 0;

    open_rows(panel, rules);
    locate_columns(panel);
    memset(panel->state.weights, 0, (size_t)panel->n_rows * (size_t)panel->width * sizeof(float));
    panel->state.inverse_scale = (rs_lanes){0};
    for (int32_t lane = 0; lane < targets->count; lane++)
        panel->state.inverse_scale.lane[lane] =
            1 / fmaxf(panel->design->items[targets->items[lane]].scale, RS_LEAST_SQUARES);
    for (int32_t lane = 0; rules->start && lane < targets->count; lane++)
        start_from(panel, lane, rules->start);
}
