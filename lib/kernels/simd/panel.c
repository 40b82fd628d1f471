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
    if (moved)
        add_column(form, columns, panel->residuals, row, step_between(form, from, to, row->key, &panel->checksums));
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
        weights.part[p] = only_lanes(row->open, p, shrink(z, rate * panel->l1, panel->nonnegative));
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

/* Adds curvature (to - from)^2 in each lane, and gives the total of that. */
RS_INLINE float add_distances(layout form, rs_lanes *sums, float curvature, line from, line to)
{
    line sum = load_line(form, sums->lane);
    rs_vector total = {0};
    EACH_PART(p, form)
    {
        const rs_vector distance = curvature * (to.part[p] - from.part[p]) * (to.part[p] - from.part[p]);
        sum.part[p] += distance;
        total = p == 0 ? distance : total + distance;
    }
    store_line(form, sums->lane, sum);
    return rs_sum(total);
}

RS_INLINE void prefetch_later_rows(layout form, const rs_panel_state *panel, const rs_panel_columns *columns,
                                   const int32_t *order)
{
    const int32_t later = order[RS_ROWS_AHEAD];
    __builtin_prefetch(&panel->rows[later]);
    __builtin_prefetch(weights_of(form, panel, later));
    __builtin_prefetch(weights_of(form, panel, later + 1) - 1);
    const int64_t soon = panel->rows[order[RS_ROWS_AHEAD / 2]].first;
    EACH_OF(k, 3) prefetch_stride(form, columns, soon + 2 * (int64_t)k);
}

RS_INLINE void sweep(layout form, rs_panel_state *shared, const rs_sweep_plan *shared_plan, rs_sweep_sums *shared_sums)
{
    rs_panel_state panel = *shared; /* copies, which no store to a residual can alias */
    const rs_panel_columns columns = *shared->columns;
    const rs_sweep_plan plan = *shared_plan;
    rs_sweep_sums sums = *shared_sums;
    const float inverse_share = 1 / plan.share;

    for (const int32_t *order = plan.order; order < plan.order + plan.count; order++) {
        prefetch_later_rows(form, &panel, &columns, order);
        const int32_t index = order[0];
        rs_panel_row *row = &panel.rows[index];
        const rs_panel_row *next_row = &panel.rows[order[1]];
        line correlations = correlate(form, &columns, panel.residuals, row, next_row);
        prefetch_first_cells(form, &columns, panel.residuals, next_row);
        EACH_PART(p, form) correlations.part[p] *= inverse_share;

        const line old = load_line(form, weights_of(form, &panel, index));
        const line best = stepped(form, &panel, row, old, correlations, plan.relaxation);
        const line next = representable(form, best);
        const float curvature = row->squares + rs_row_l2(&panel, row);
        const float step = add_distances(form, &sums.steps, curvature, old, best);
        if (plan.is_dry_run)
            continue;
        if (form.is_fixed) {
            add_distances(form, &sums.rounding, curvature, best, next);
            add_distances(form, &sums.sizes, curvature, (line){0}, best);
        }
        const uint32_t moved = move_row(form, &panel, &columns, index, old, next);
        const int32_t n_moved = __builtin_popcount(moved);
        row->slack = moved | row->used ? -step * (float)(n_moved * n_moved)
                                       : plan.share * slack_of(form, &panel, row, correlations);
        sums.n_moved += n_moved;
    }
    shared->checksums = panel.checksums;
    *shared_sums = sums;
}

RS_INLINE void correlate_rows(layout form, const rs_panel_state *panel, int32_t first, int32_t count, float *products)
{
    const rs_panel_columns columns = *panel->columns;
    const rs_panel_row *rows = panel->rows + first;
    for (int32_t k = 0; k < count; k++, products += rs_panel_width(form.kind))
        store_line(form, products, correlate(form, &columns, panel->residuals, rows + k, rows + k + (k + 1 < count)));
}

RS_INLINE void subtract_weights(layout form, rs_panel_state *panel, int32_t row)
{
    const rs_panel_columns columns = *panel->columns;
    const line weights = representable(form, load_line(form, weights_of(form, panel, row)));
    move_row(form, panel, &columns, row, (line){0}, weights);
}

RS_INLINE void extrapolate(layout form, rs_panel_state *panel, int32_t n_rows, float share, float *earlier)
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
    add_cell(form, &sum, load_cell(form, cell), 1);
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

RS_INLINE bool sum_squares(layout form, const rs_panel_state *panel, const int32_t *users, int32_t count, bool clear,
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

RS_INLINE layout completed(layout form, const rs_panel_state *panel)
{
    form.unit = form.kind == RS_COUNTS ? panel->columns->form.unit : 1;
    form.has_many_users = panel->columns->n_users > USERS_IN_CACHE;
    form.one = panel->one;
    form.quantum = form.is_fixed ? 1 / panel->one : 0;
    return form;
}

/* The loops for one layout, whose flags are then constants. */
#define DEFINE_LOOPS(name, ...)                                                                                        \
    static void name##_sweep(rs_panel_state *panel, const rs_sweep_plan *plan, rs_sweep_sums *sums)                    \
    {                                                                                                                  \
        sweep(completed((layout){__VA_ARGS__}, panel), panel, plan, sums);                                             \
    }                                                                                                                  \
    static void name##_correlate(const rs_panel_state *panel, int32_t first, int32_t count, float *products)           \
    {                                                                                                                  \
        correlate_rows(completed((layout){__VA_ARGS__}, panel), panel, first, count, products);                        \
    }                                                                                                                  \
    static void name##_subtract(rs_panel_state *panel, int32_t row)                                                    \
    {                                                                                                                  \
        subtract_weights(completed((layout){__VA_ARGS__}, panel), panel, row);                                         \
    }                                                                                                                  \
    static void name##_extrapolate(rs_panel_state *panel, int32_t n_rows, float share, float *earlier)                 \
    {                                                                                                                  \
        extrapolate(completed((layout){__VA_ARGS__}, panel), panel, n_rows, share, earlier);                           \
    }                                                                                                                  \
    static bool name##_sum(const rs_panel_state *panel, const int32_t *users, int32_t count, bool clear,               \
                           double *squares)                                                                            \
    {                                                                                                                  \
        return sum_squares(completed((layout){__VA_ARGS__}, panel), panel, users, count, clear, squares);              \
    }                                                                                                                  \
    static const rs_panel_loops name = {name##_sweep, name##_correlate, name##_subtract, name##_extrapolate,           \
                                        name##_sum};

#define DEFINE_KIND(name, kind)                                                                                        \
    DEFINE_LOOPS(name##_floats, kind)                                                                                  \
    DEFINE_LOOPS(name##_fixed, kind, .is_fixed = true)                                                                 \
    DEFINE_LOOPS(name##_weighted_floats, kind, .is_weighted = true)                                                    \
    DEFINE_LOOPS(name##_weighted_fixed, kind, .is_fixed = true, .is_weighted = true)                                   \
    static const rs_panel_loops *name##_loops(const rs_panel_state *panel)                                             \
    {                                                                                                                  \
        if (panel->columns->weights)                                                                                   \
            return panel->one > 0 ? &name##_weighted_fixed : &name##_weighted_floats;                                  \
        return panel->one > 0 ? &name##_fixed : &name##_floats;                                                        \
    }

DEFINE_KIND(ones, RS_ONES)
DEFINE_KIND(counts, RS_COUNTS)
DEFINE_LOOPS(reals, RS_REALS)

static const rs_panel_loops *loops_for(const rs_panel_state *panel)
{
    const rs_value_kind kind = panel->columns->form.kind;
    return kind == RS_ONES ? ones_loops(panel) : kind == RS_COUNTS ? counts_loops(panel) : &reals;
}

const rs_panel_kernels RS_KERNEL_TABLE(panel) = {loops_for};
