#include "elasticnet/candidates.h"

#include "sparse/prefetch.h"

#include <math.h>
#include <string.h>

static void close_rows(rs_panel *panel)
{
    for (int32_t row = 0; row < panel->n_rows; row++)
        panel->row_of[panel->state.rows[row].item] = 0;
    panel->n_rows = panel->n_wiped = 0;
}

/* Zeroes the next `count` rows, so that open_row need not ask whether one is new. */
static void make_room(rs_panel *panel, int32_t count)
{
    const int32_t end = (int32_t)rs_min(panel->design->by_item.n_rows, (int64_t)panel->n_rows + count);
    for (; panel->n_wiped < end; panel->n_wiped++)
        panel->state.rows[panel->n_wiped] = (rs_panel_row){0};
}

/* Lets `item` have a weight in `lanes`, and gives its row. Whether it is new is unpredictable, hence no branch. */
static inline int32_t open_row(rs_panel *panel, int32_t item, uint32_t lanes, float most_correlation)
{
    const int32_t is_new = panel->row_of[item] == 0;
    panel->n_rows += is_new;
    const int32_t index = (panel->row_of[item] |= -is_new & panel->n_rows) - 1;
    rs_panel_row *row = &panel->state.rows[index];
    row->item = item;
    row->open |= lanes;
    row->most_correlation = most_correlation > row->most_correlation ? most_correlation : row->most_correlation;
    return index;
}

/* Where R >= 0 and s >= 0, r_i . residual <= r_i . r_target, so only an item with r_i . r_target > l1 can enter. */
static void open_correlated(rs_panel *panel, int32_t lane, float least_l1)
{
    const int32_t target = panel->targets.items[lane];
    const rs_gram ratings = rs_design_ratings(panel->design);
    rs_gram_column *column = &panel->correlations;
    rs_gram_column_of(&ratings, target, column);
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
        rows[lane] = rs_gram_row(&gram, gram.index_of[panel->targets.items[lane]]);
    make_room(panel, gram.size);
    for (int32_t index = 0; index < gram.size; index++) {
        uint32_t lanes = 0;
        float most_correlation = 0;
        for (int32_t lane = 0; lane < n_lanes; lane++) {
            const float correlation = rs_gram_cell(gram.is_narrow, rows[lane], index);
            lanes |= (uint32_t)(correlation > least_l1) << lane;
            most_correlation = correlation > most_correlation ? correlation : most_correlation;
        }
        if (lanes != 0)
            open_row(panel, gram.items[index], lanes, most_correlation);
    }
}

/* Unless the items of the listed users are few, it is sooner to wipe all. Either way they are then in the cache. */
static void wipe_shared_users(rs_panel *panel, double n_products)
{
    enum { ITEMS_IN_THE_TIME_OF_A_PRODUCT = 16 };
    const rs_csr by_user = *panel->design->by_user;
    rs_shared_users *counts = panel->shared_users;
    if (ITEMS_IN_THE_TIME_OF_A_PRODUCT * n_products > by_user.n_columns) {
        memset(counts, 0, (size_t)by_user.n_columns * sizeof *counts);
        return;
    }
    for (int32_t k = 0; k < panel->n_users; k++) {
        rs_csr_prefetch_rows(&by_user, panel->users + k, panel->n_users - k);
        const int32_t user = panel->users[k];
        for (int64_t entry = by_user.offsets[user], end = by_user.offsets[user + 1]; entry < end; entry++)
            counts[by_user.columns[entry]] = (rs_shared_users){0};
    }
}

/* Passes the lanes of the listed users on to their items, and wipes them. Lists in panel->order the items that come to
 * share enough users with a target, and gives their number. */
static inline int32_t spread_lanes(rs_panel *panel, bool does_one_suffice)
{
    const rs_csr by_user = *panel->design->by_user;
    const int32_t n_users = panel->n_users;
    rs_shared_users *counts = panel->shared_users;
    int32_t *items = panel->order;
    int64_t n_items = 0;
    for (int32_t k = 0; k < n_users; k++) {
        rs_csr_prefetch_rows(&by_user, panel->users + k, n_users - k);
        const int32_t user = panel->users[k];
        const uint32_t lanes = panel->user_lanes[user];
        panel->user_lanes[user] = 0;
        for (int64_t entry = by_user.offsets[user], end = by_user.offsets[user + 1]; entry < end; entry++) {
            const int32_t item = by_user.columns[entry];
            const rs_shared_users old = counts[item];
            const uint32_t twice = old.one_or_more & lanes;
            counts[item] = (rs_shared_users){old.one_or_more | lanes, old.two_or_more | twice};
            items[n_items] = item;
            n_items += does_one_suffice ? old.one_or_more == 0 : (old.two_or_more == 0) & (twice != 0);
        }
    }
    return (int32_t)n_items;
}

static int32_t count_shared_users(rs_panel *panel, bool does_one_suffice)
{
    double n_products = 0;
    panel->n_users = 0;
    for (int32_t lane = 0; lane < panel->targets.count; lane++) {
        rs_panel_list_users(panel, panel->targets.items[lane], 1U << lane);
        n_products += panel->design->items[panel->targets.items[lane]].n_products;
    }
    wipe_shared_users(panel, n_products);
    return does_one_suffice ? spread_lanes(panel, true) : spread_lanes(panel, false);
}

/* With ratings of 1 and a small l1 it takes only one or two shared users, which bits can count for all lanes at once.
 */
static bool few_users_suffice(const rs_design *design, float l1)
{
    return design->columns.form.kind == RS_ONES && l1 < (design->user_weights ? design->mean_square : 2);
}

static void open_by_shared_users(rs_panel *panel, float least_l1)
{
    const float most_of_one = panel->design->most_user_weight;
    const bool does_one_suffice = least_l1 < most_of_one;
    const int32_t n_rows = count_shared_users(panel, does_one_suffice);
    const float most_correlations[] = {most_of_one, INFINITY};
    for (int32_t index = 0; index < n_rows; index++) {
        const int32_t item = panel->order[index];
        const rs_shared_users shared = panel->shared_users[item];
        panel->state.rows[index] = (rs_panel_row){.item = item,
                                                  .most_correlation = most_correlations[shared.two_or_more != 0],
                                                  .open = does_one_suffice ? shared.one_or_more : shared.two_or_more};
        panel->row_of[item] = index + 1;
        __builtin_prefetch(&panel->design->items[item]);
    }
    panel->n_rows = panel->n_wiped = n_rows;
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
        excess += design->items[panel->targets.items[lane]].n_products * design->mean_square / design->by_item.n_rows -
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
    else if (panel->design->gram.cells && panel->design->gram.is_whole)
        open_correlated_by_gram(panel, rules->least_l1);
    else if (few_users_suffice(panel->design, rules->most_l1))
        open_by_shared_users(panel, rules->least_l1);
    else
        for (int32_t lane = 0; lane < panel->targets.count; lane++)
            open_correlated(panel, lane, rules->least_l1);
}

static void locate_columns(rs_panel *panel)
{
    panel->n_entries = 0;
    for (rs_panel_row *row = panel->state.rows; row < panel->state.rows + panel->n_rows; row++) {
        const rs_design_item *column = &panel->design->items[row->item];
        row->first = column->first;
        row->n_strides = column[1].first - column->first;
        row->key = column->key;
        row->squares = column->squares;
        row->l2_scale = rs_l2_scale(panel->design, row->item);
        panel->n_entries += (int64_t)row->n_strides * RS_PANEL_STRIDE;
    }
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
    panel->targets = *targets;
    panel->state.nonnegative = rules->nonnegative;
    panel->is_cold = !rules->start;
    panel->known_rate = panel->first_resting_slack = 0;

    close_rows(panel);
    open_rows(panel, rules);
    close_diagonal(panel);
    locate_columns(panel);
    memset(panel->state.weights, 0, (size_t)panel->n_rows * (size_t)panel->width * sizeof(float));
    panel->state.inverse_scale = (rs_lanes){0};
    for (int32_t lane = 0; lane < targets->count; lane++)
        panel->state.inverse_scale.lane[lane] =
            1 / fmaxf(panel->design->items[targets->items[lane]].scale, RS_LEAST_SQUARES);
    for (int32_t lane = 0; rules->start && lane < targets->count; lane++)
        start_from(panel, lane, rules->start);
}

void rs_open_these_rows(rs_panel *panel, const int32_t *items, int32_t count)
{
    close_rows(panel);
    make_room(panel, count);
    for (int32_t k = 0; k < count; k++)
        open_row(panel, items[k], 0, 0);
    locate_columns(panel);
}
