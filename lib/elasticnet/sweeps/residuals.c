#include "elasticnet/sweeps/residuals.h"

#include "core/memory.h"
#include "elasticnet/sweeps/tuning.h"

#include <math.h>

/* Shares are multiples of 1 / SHARE_STEPS, which floats and fixed point both hold exactly. */
enum { SHARE_STEPS = 256 };

/* The largest rating in fixed point at which rounding takes `share` of the violation allowed, for a target whose
 * weights' curvatures add up to `curvatures`. Rounding to multiples of q leaves q^2 / 12 times those. */
static double fineness_for(const rs_panel *panel, double curvatures, double tolerance, double share)
{
    double scale = 0;
    for (int32_t lane = 0; lane < panel->targets.count; lane++)
        scale += panel->design->items[panel->targets.items[lane]].scale / (double)panel->targets.count;
    const double allowed = share * rs_mean_allowance(tolerance, scale, panel->design->mean_scale);
    return panel->design->columns.form.most * sqrt(curvatures / 12 / fmax(allowed, DBL_MIN));
}

/* Of the present weights, for the average target. */
static double curvatures_in_use(const rs_panel *panel)
{
    double sum = 0;
    for (const rs_panel_row *row = panel->state.rows; row < panel->state.rows + panel->n_rows; row++)
        sum += __builtin_popcount(row->used) * ((double)row->squares + rs_row_l2(&panel->state, row));
    return sum / panel->targets.count;
}

/* A popular target can afford a coarser fixed point, and needs the wider range that it gives. Gives 0, for floats,
 * where rounding would only spoil a warm start. */
static float fixed_one(const rs_panel *panel, double tolerance)
{
    const double finest = panel->state.nonnegative ? FINEST : FINEST_SIGNED;
    if (!panel->is_cold && fineness_for(panel, curvatures_in_use(panel), tolerance, WARM_ROUNDING_SHARE) > finest)
        return 0;
    double l2_scales = 0;
    for (int32_t row = 0; row < panel->n_rows; row++)
        l2_scales += panel->state.rows[row].l2_scale;
    const double all = (double)panel->n_entries * panel->design->mean_square + l2_scales * panel->state.l2;
    const double largest = fmin(fmax(fineness_for(panel, all, tolerance, ROUNDING_SHARE), COARSEST), finest);
    return SHARE_STEPS * (float)fmax(floor(largest / panel->design->columns.form.most / SHARE_STEPS), 1);
}

/* Each kind is made when it is first needed, and is all zero between panels. */
static recsys_status choose_memory(rs_panel *panel)
{
    const int64_t n_cells = (int64_t)panel->design->columns.n_users + RS_SPARE_USERS;
    if (rs_residuals_are_fixed(panel) && !panel->fixed_residuals) {
        panel->fixed_residuals = rs_alloc_whole_pages(n_cells * RS_FIXED_WORDS, sizeof *panel->fixed_residuals);
        if (!panel->fixed_residuals)
            return RECSYS_ERROR_MEMORY;
        for (int64_t k = 0; k < n_cells * RS_FIXED_WORDS; k++)
            panel->fixed_residuals[k] = RS_FIXED_ZEROS;
    }
    if (!rs_residuals_are_fixed(panel) && !panel->float_residuals)
        RS_TRY(RS_CALLOC(panel->float_residuals, n_cells * panel->width));
    panel->state.residuals = rs_residuals_are_fixed(panel) ? (void *)panel->fixed_residuals : panel->float_residuals;
    return RECSYS_OK;
}

/* The targets are among the rows. */
static void list_users_if_few(rs_panel *panel)
{
    panel->n_users = panel->n_entries < panel->design->columns.n_users / 2 ? 0 : -1;
    if (panel->n_users < 0)
        return;
    for (int32_t row = 0; row < panel->n_rows; row++)
        rs_panel_list_users(panel, panel->state.rows[row].item, 1);
    for (int32_t k = 0; k < panel->n_users; k++)
        panel->user_lanes[panel->users[k]] = 0;
}

/* In fixed point with this `one` if the ratings allow it, else in floats. */
static recsys_status start_at_zero(rs_panel *panel, float one)
{
    panel->state.one = panel->design->columns.form.kind == RS_REALS ? 0 : one;
    panel->loops = panel->kernels->loops_for(&panel->state);
    RS_TRY(choose_memory(panel));
    list_users_if_few(panel);
    panel->has_residuals = true;
    panel->share = 0;
    panel->state.checksums = (rs_checksums){0};
    return RECSYS_OK;
}

recsys_status rs_residuals_hold_targets(rs_panel *panel)
{
    RS_TRY(start_at_zero(panel, 1));
    rs_residuals_raise_share(panel, 1);
    return RECSYS_OK;
}

recsys_status rs_residuals_start(rs_panel *panel, const rs_solver_rules *rules, bool may_be_fixed)
{
    RS_TRY(start_at_zero(panel, may_be_fixed ? fixed_one(panel, rules->tolerance) : 0));
    if (panel->is_cold)
        return RECSYS_OK;
    for (int32_t index = 0; index < panel->n_rows; index++) {
        const rs_panel_row *row = &panel->state.rows[index];
        if (!row->used)
            continue;
        panel->loops->subtract_weights(&panel->state, index);
        RS_TRY(rs_watch_work(rules->watch, rules->worker, (int64_t)row->n_strides * RS_PANEL_STRIDE));
    }
    rs_residuals_raise_share(panel, 1);
    return RECSYS_OK;
}

static void add_fixed_target(rs_panel *panel, int32_t lane, float share)
{
    const rs_csr by_item = panel->design->by_item;
    const int32_t target = panel->targets.items[lane];
    const rs_value_form form = panel->design->columns.form;
    const uint32_t count = (uint32_t)(share * panel->state.one);
    const uint32_t step = count << (lane < RS_FIXED_WORDS ? 0 : 16);
    uint32_t *words = panel->fixed_residuals + lane % RS_FIXED_WORDS;
    for (int64_t k = by_item.offsets[target]; k < by_item.offsets[target + 1]; k++)
        words[(int64_t)by_item.columns[k] * RS_FIXED_WORDS] +=
            step * (uint32_t)rs_count_of(form, rs_csr_value(&by_item, k));
    panel->state.checksums.lane[lane] += panel->design->items[target].key * count;
}

static void add_float_target(rs_panel *panel, int32_t lane, float share)
{
    const rs_csr by_item = panel->design->by_item;
    const int32_t target = panel->targets.items[lane];
    for (int64_t k = by_item.offsets[target]; k < by_item.offsets[target + 1]; k++)
        panel->float_residuals[(int64_t)by_item.columns[k] * panel->width + lane] +=
            share * rs_swept_value(panel->design, k);
}

float rs_residuals_raise_share(rs_panel *panel, double share)
{
    const float rounded = (float)(ceil(share * SHARE_STEPS) / SHARE_STEPS);
    for (int32_t lane = 0; rounded > panel->share && lane < panel->targets.count; lane++)
        (rs_residuals_are_fixed(panel) ? add_fixed_target : add_float_target)(panel, lane, rounded - panel->share);
    return panel->share = rounded;
}

bool rs_residuals_sum_squares(rs_panel *panel, bool wipe, double squares[RS_PANEL_LANES])
{
    panel->has_residuals = !wipe;
    const bool is_listed = panel->n_users >= 0;
    for (int32_t lane = 0; lane < RS_PANEL_LANES; lane++)
        squares[lane] = 0;
    return panel->loops->sum_squares(&panel->state, is_listed ? panel->users : NULL,
                                     is_listed ? panel->n_users : panel->design->columns.n_users, wipe, squares);
}
