#include "kernels/simd/panel_residuals.h"

#include <float.h>

RS_INLINE float *weights_of(layout form, const rs_panel_state *panel, int64_t row)
{
    return panel->weights + row * rs_panel_width(form.kind);
}

/* Stores a row's new weights, brings the residuals into line with them, and gives the lanes that moved. */
RS_INLINE uint32_t move_row(layout form, rs_panel_state *panel, const rs_panel_columns *columns, int32_t index,
                            line from, line to)
{
    rs_panel_row *row = &panel->rows[index];
    const uint32_t moved = differing_lanes(form, from, to);
    store_line(form, weights_of(form, panel, index), to);
    row->used = differing_lanes(form, to, (line){0});
    if (moved) {
        const uint32_t key = form.is_fixed ? columns->keys[row->item] : 0;
        subtract_column(form, columns, panel->residuals, row, step_between(form, from, to, key, &panel->checksums));
    }
    return moved;
}

/* Soft thresholding: the x nearest 0 within `threshold` of z, and not below 0 if nonnegative. */
RS_INLINE rs_vector shrink(rs_vector z, float threshold, bool nonnegative)
{
    const rs_vector positive = rs_greater(z - threshold, rs_splat(0));
    return nonnegative ? positive : positive + rs_lesser(z + threshold, rs_splat(0));
}

/* With curvature d = r_i . r_i + l2 and gradient g = r_i . residual - l2 s, the best s is shrink(s + g / d, l1 / d). */
RS_INLINE line stepped(layout form, const rs_panel_state *panel, const rs_panel_row *row, line weights,
                       line correlations, float relaxation)
{
    const float l2 = rs_row_l2(panel, row), rate = relaxation / (row->squares + l2);
    EACH_PART(p, form)
    {
        const rs_vector z = weights.part[p] + rate * (correlations.part[p] - l2 * weights.part[p]);
        weights.part[p] =
            rs_select(lanes_of(row->open, p), shrink(z, rate * panel->l1, panel->nonnegative), rs_splat(0));
    }
    return weights;
}

/* The slack of a row whose weights are 0 and stay so. */
RS_INLINE float slack_of(layout form, const rs_panel_state *panel, const rs_panel_row *row, line correlations)
{
    const line inverse_scale = load_line(form, panel->inverse_scale.lane);
    rs_vector least = rs_splat(FLT_MAX);
    EACH_PART(p, form)
    {
        const rs_vector pull = panel->nonnegative ? correlations.part[p] : rs_magnitude(correlations.part[p]);
        const rs_vector gap = rs_greater(panel->l1 - pull, rs_splat(0));
        least = rs_lesser(rs_select(lanes_of(row->open, p), gap * inverse_scale.part[p] * gap, least), least);
    }
    return rs_least(least) / (row->squares + rs_row_l2(panel, row));
}

RS_INLINE void add_distances(layout form, rs_lanes *sums, float curvature, line from, line to)
{
    line sum = load_line(form, sums->lane);
    EACH_PART(p, form) sum.part[p] += curvature * (to.part[p] - from.part[p]) * (to.part[p] - from.part[p]);
    store_line(form, sums->lane, sum);
}

RS_INLINE void prefetch_later_rows(layout form, const rs_panel_state *panel, const rs_sweep_plan *plan, int32_t k)
{
    const int32_t last = plan->count - 1;
    const int32_t later = plan->order[k + 8 < last ? k + 8 : last];
    __builtin_prefetch(&panel->rows[later]);
    __builtin_prefetch(weights_of(form, panel, later));
    __builtin_prefetch(weights_of(form, panel, later + 1) - 1);
    const rs_panel_row *soon = &panel->rows[plan->order[k + 4 < last ? k + 4 : last]];
    prefetch_stride(form, panel->columns, soon->first);
    prefetch_stride(form, panel->columns, (int64_t)soon->first + 3);
    __builtin_prefetch(panel->columns->keys + soon->item);
}

RS_INLINE void sweep_as(layout form, rs_panel_state *shared, const rs_sweep_plan *shared_plan,
                        rs_sweep_sums *shared_sums)
{
    rs_panel_state panel = *shared; /* copies, which no store to a residual can alias */
    const rs_panel_columns columns = *shared->columns;
    const rs_sweep_plan plan = *shared_plan;
    rs_sweep_sums sums = *shared_sums;
    const float inverse_share = 1 / plan.share;

    for (int32_t k = 0; k < plan.count; k++) {
        prefetch_later_rows(form, &panel, &plan, k);
        rs_panel_row *row = &panel.rows[plan.order[k]];
        const rs_panel_row *next_row = &panel.rows[plan.order[k + (k + 1 < plan.count)]];
        line correlations = correlate(form, &columns, panel.residuals, row, next_row);
        prefetch_first_cells(form, &columns, panel.residuals, next_row);
        EACH_PART(p, form) correlations.part[p] *= inverse_share;

        const line old = load_line(form, weights_of(form, &panel, plan.order[k]));
        const line best = stepped(form, &panel, row, old, correlations, plan.relaxation);
        const line next = representable(form, best);
        const float curvature = row->squares + rs_row_l2(&panel, row);
        add_distances(form, &sums.steps, curvature, old, best);
        if (plan.is_dry_run)
            continue;
        if (form.is_fixed) {
            add_distances(form, &sums.rounding, curvature, best, next);
            add_distances(form, &sums.sizes, curvature, (line){0}, best);
        }
        const uint32_t moved = move_row(form, &panel, &columns, plan.order[k], old, next);
        row->slack = moved | row->used ? 0 : plan.share * slack_of(form, &panel, row, correlations);
        sums.n_moved += __builtin_popcount(moved);
    }
    shared->checksums = panel.checksums;
    *shared_sums = sums;
}

RS_INLINE void correlate_rows_as(layout form, const rs_panel_state *panel, int32_t first, int32_t count,
                                 float *products)
{
    const rs_panel_columns columns = *panel->columns;
    const rs_panel_row *rows = panel->rows + first;
    for (int32_t k = 0; k < count; k++, products += rs_panel_width(form.kind))
        store_line(form, products, correlate(form, &columns, panel->residuals, rows + k, rows + k + (k + 1 < count)));
}

RS_INLINE void subtract_weights_as(layout form, rs_panel_state *panel, int32_t row)
{
    const rs_panel_columns columns = *panel->columns;
    const line weights = representable(form, load_line(form, weights_of(form, panel, row)));
    move_row(form, panel, &columns, row, (line){0}, weights);
}

RS_INLINE void extrapolate_as(layout form, rs_panel_state *panel, int32_t n_rows, float share, float *earlier)
{
    const rs_panel_columns columns = *panel->columns;
    for (int32_t row = 0; row < n_rows; row++, earlier += rs_panel_width(form.kind)) {
        const line now = load_line(form, weights_of(form, panel, row));
        line next = load_line(form, earlier);
        store_line(form, earlier, now);
        EACH_PART(p, form)
        {
            const rs_vector further = now.part[p] + share * (now.part[p] - next.part[p]);
            next.part[p] = rs_select(further * now.part[p] > 0, further, rs_splat(0));
        }
        move_row(form, panel, &columns, row, now, representable(form, next));
    }
}

/* One user's residuals. In fixed point they are in quanta, and come off the checksums. */
RS_INLINE line read_cell(layout form, const float *cell, uint32_t key, rs_checksums *checksums)
{
    line sum = {0};
    add_cell(form, &sum, cell, 1);
    if (!form.is_fixed)
        return sum;
    words *sums = (words *)checksums->lane;
    line quanta;
    EACH_OF(p, MOST_PARTS)
    {
        sums[p] -= key * unpack(&sum, p, 1);
        quanta.part[p] = __builtin_convertvector((rs_mask)unpack(&sum, p, 1), rs_vector);
    }
    return quanta;
}

RS_INLINE bool sum_squares_as(layout form, const rs_panel_state *panel, const int32_t *users, int32_t count, bool clear,
                              double squares[RS_PANEL_LANES])
{
    enum { BLOCK = 128 }; /* summed in single precision */
    const double scale = form.is_fixed ? (double)form.unit / form.one : 1;
    void *residuals = panel->residuals;
    const float *weights = panel->columns->user_weights;
    rs_checksums checksums = panel->checksums;
    for (int64_t first = 0; first < count; first += BLOCK) {
        rs_lanes block = {0};
        for (int64_t k = first; k < first + BLOCK && k < count; k++) {
            const int32_t user = users ? users[k] : (int32_t)k;
            float *cell = cell_of(form, residuals, user);
            add_distances(form, &block, weights ? weights[user] : 1, (line){0},
                          read_cell(form, cell, rs_user_key(user), &checksums));
            if (clear)
                clear_cell(form, cell);
        }
        for (int lane = 0; lane < RS_PANEL_LANES; lane++)
            squares[lane] += scale * scale * block.lane[lane];
    }
    return !form.is_fixed || memcmp(&checksums, &(rs_checksums){0}, sizeof checksums) == 0;
}

RS_INLINE layout layout_of(const rs_panel_state *panel, bool is_narrow, rs_value_kind kind, bool is_fixed)
{
    const float unit = kind == RS_COUNTS ? panel->columns->form.unit : 1;
    return (layout){is_narrow, is_fixed, kind, unit, panel->one, is_fixed ? 1 / panel->one : 0};
}

/* Calls `function` with the layout of `panel`, whose flags are then constants. */
#define WITH_NUMBERS(is_narrow, kind, function, panel, ...)                                                            \
    ((panel)->one > 0 ? function(layout_of(panel, is_narrow, kind, true), panel, __VA_ARGS__)                          \
                      : function(layout_of(panel, is_narrow, kind, false), panel, __VA_ARGS__))
#define WITH_KIND(is_narrow, function, panel, ...)                                                                     \
    ((panel)->columns->form.kind == RS_ONES ? WITH_NUMBERS(is_narrow, RS_ONES, function, panel, __VA_ARGS__)           \
     : (panel)->columns->form.kind == RS_COUNTS                                                                        \
         ? WITH_NUMBERS(is_narrow, RS_COUNTS, function, panel, __VA_ARGS__)                                            \
         : function(layout_of(panel, is_narrow, RS_REALS, false), panel, __VA_ARGS__))
#define WITH_LAYOUT(function, panel, ...)                                                                              \
    ((panel)->columns->is_narrow ? WITH_KIND(true, function, panel, __VA_ARGS__)                                       \
                                 : WITH_KIND(false, function, panel, __VA_ARGS__))

static void sweep(rs_panel_state *panel, const rs_sweep_plan *plan, rs_sweep_sums *sums)
{
    WITH_LAYOUT(sweep_as, panel, plan, sums);
}

static void correlate_rows(const rs_panel_state *panel, int32_t first, int32_t count, float *products)
{
    WITH_LAYOUT(correlate_rows_as, panel, first, count, products);
}

static void subtract_weights(rs_panel_state *panel, int32_t row)
{
    WITH_LAYOUT(subtract_weights_as, panel, row);
}

static void extrapolate(rs_panel_state *panel, int32_t n_rows, float share, float *earlier)
{
    WITH_LAYOUT(extrapolate_as, panel, n_rows, share, earlier);
}

static bool sum_squares(const rs_panel_state *panel, const int32_t *users, int32_t count, bool clear,
                        double squares[RS_PANEL_LANES])
{
    return WITH_KIND(false, sum_squares_as, panel, users, count, clear, squares);
}

const rs_panel_kernels RS_KERNEL_TABLE(panel) = {sweep, correlate_rows, subtract_weights, extrapolate, sum_squares};
