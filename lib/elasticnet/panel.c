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

/* Zeroes the next `count` rows, so that open_row need not ask whether one is new. */
static void make_room(rs_panel *panel, int32_t count)
{
    const int32_t end = (int32_t)rs_min(panel->design->by_item.n_rows, (int64_t)panel->n_rows + count);
    for (; panel->n_wiped < end; panel->n_wiped++) {
        panel->state.rows[panel->n_wiped] = (rs_panel_row){0};
        panel->state.weights[panel->n_wiped] = (rs_lanes){0};
    }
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
    for (int32_t k = 0; k < n_passed; k++) {
        const float correlation = column->values[passed[k]];
        const int32_t row = open_row(panel, column->items[passed[k]], 1U << lane, correlation);
        if (panel->is_cold)
            panel->state.weights[row].lane[lane] = correlation;
    }
}

/* The same for all lanes at once, from a whole Gram matrix. */
static void open_correlated_by_gram(rs_panel *panel, float least_l1)
{
    const rs_gram_matrix gram = panel->design->gram;
    const void *rows[RS_PANEL_LANES];
    for (int32_t lane = 0; lane < RS_PANEL_LANES; lane++)
        rows[lane] = rs_gram_row(&gram, panel->targets.items[lane < panel->targets.count ? lane : 0]);
    make_room(panel, gram.size);
    for (int32_t item = 0; item < gram.size; item++) {
        rs_lanes correlations;
        uint32_t lanes = 0;
        float reach = 0;
        for (int32_t lane = 0; lane < RS_PANEL_LANES; lane++) {
            const float correlation = correlations.lane[lane] = rs_gram_cell(gram.is_narrow, rows[lane], item);
            lanes |= (uint32_t)(correlation > least_l1) << lane;
            reach = correlation > reach ? correlation : reach;
        }
        if (lanes == 0)
            continue;
        const int32_t row = open_row(panel, item, lanes & ((1U << panel->targets.count) - 1), reach);
        if (panel->is_cold)
            panel->state.weights[row] = correlations;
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
        open_row(panel, item, (1U << panel->targets.count) - 1, INFINITY);
}

static void note_correlations(rs_panel *panel, int32_t lane)
{
    const rs_gram_column *column = rs_design_correlate(panel->design, panel->targets.items[lane], &panel->correlations);
    for (int32_t k = 0; k < column->count; k++) {
        const int32_t row = row_in_lane(panel, column->items[k], lane);
        if (row >= 0)
            panel->state.weights[row].lane[lane] = column->values[k];
    }
}

/* A target has a row, for its place in the panel's Gram matrix, but no weight on itself. */
static void close_diagonal(rs_panel *panel)
{
    make_room(panel, panel->targets.count);
    for (int32_t lane = 0; lane < panel->targets.count; lane++)
        panel->state.rows[open_row(panel, panel->targets.items[lane], 0, 0)].open &= ~(1U << lane);
}

static void open_rows(rs_panel *panel, const rs_panel_rules *rules)
{
    const int32_t n_lanes = panel->targets.count;
    if (rules->allowed || !rs_panel_is_nonnegative(panel)) {
        if (!rules->allowed)
            open_every_item(panel);
        for (int32_t lane = 0; rules->allowed && lane < n_lanes; lane++)
            open_allowed(panel, lane, rules->allowed);
        for (int32_t lane = 0; panel->is_cold && lane < n_lanes; lane++)
            note_correlations(panel, lane);
    } else if (rs_gram_is_whole(&panel->design->gram)) {
        open_correlated_by_gram(panel, rules->least_l1);
    } else {
        for (int32_t lane = 0; lane < n_lanes; lane++)
            open_correlated(panel, lane, rules->least_l1);
    }
    close_diagonal(panel);
}

static void locate_columns(rs_panel *panel)
{
    panel->n_entries = 0;
    for (rs_panel_row *row = panel->state.rows; row < panel->state.rows + panel->n_rows; row++) {
        const rs_design_item *column = &panel->design->items[row->item];
        row->first = column->first;
        row->length = (int32_t)(column[1].first - column->first);
        row->squares = column->squares;
        panel->n_entries += row->length;
    }
}

void rs_panel_set_weight(rs_panel *panel, int32_t item, int32_t lane, float weight)
{
    if (panel->is_cold)
        memset(panel->state.weights, 0, (size_t)panel->n_rows * sizeof *panel->state.weights);
    panel->is_cold = false;
    const int32_t index = row_in_lane(panel, item, lane);
    if (index < 0 || panel->state.rows[index].squares < RS_LEAST_SQUARES)
        return;
    rs_panel_row *row = &panel->state.rows[index];
    panel->state.weights[index].lane[lane] = weight;
    row->used = (row->used & ~(1U << lane)) | (weight != 0) << lane;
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
    for (int32_t lane = 0; rules->start && lane < targets->count; lane++)
        start_from(panel, lane, rules->start);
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
    panel->n_users = panel->n_entries < panel->design->columns.n_users / 2 ? 0 : -1;
    if (panel->n_users < 0)
        return;
    for (int32_t lane = 0; lane < panel->targets.count; lane++)
        list_users_of(panel, panel->targets.items[lane]);
    for (int32_t row = 0; row < panel->n_rows; row++)
        list_users_of(panel, panel->state.rows[row].item);
    for (int32_t k = 0; k < panel->n_users; k++)
        panel->is_listed[panel->users[k]] = false;
}

void rs_panel_need_residuals(rs_panel *panel)
{
    if (panel->has_residuals)
        return;
    panel->has_residuals = true;
    list_users_if_few(panel);

    const rs_csr *by_item = &panel->design->by_item;
    panel->state.inverse_scale = (rs_lanes){0};
    for (int32_t lane = 0; lane < panel->targets.count; lane++) {
        const int32_t target = panel->targets.items[lane];
        for (int64_t k = by_item->offsets[target]; k < by_item->offsets[target + 1]; k++)
            panel->state.residuals[by_item->columns[k]].lane[lane] = rs_csr_value(by_item, k);
        panel->state.inverse_scale.lane[lane] = 1 / fmaxf(panel->design->items[target].scale, RS_LEAST_SQUARES);
    }
    for (int32_t row = 0; row < panel->n_rows; row++)
        if (panel->state.rows[row].used)
            panel->kernels->subtract(&panel->state, row, &panel->state.weights[row]);
}

void rs_panel_measure(rs_panel *panel, bool wipe, double squares[RS_PANEL_LANES])
{
    panel->has_residuals = !wipe;
    const bool is_listed = panel->n_users >= 0;
    for (int32_t lane = 0; lane < RS_PANEL_LANES; lane++)
        squares[lane] = 0;
    panel->kernels->add_squares(panel->state.residuals, is_listed ? panel->users : NULL,
                                is_listed ? panel->n_users : panel->design->columns.n_users, wipe, squares);
}
