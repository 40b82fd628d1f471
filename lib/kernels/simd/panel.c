#include "kernels/panel.h"

#include "kernels/vector.h"

#include <float.h>

/* A panel's lanes are PARTS vectors. CHAINS independent sums hide the latency of an addition. */
enum { PARTS = RS_PANEL_LANES / RS_LANES, CHAINS = PARTS > 2 ? 2 : 4 };

#define EACH_PART(p) RS_UNROLL for (int(p) = 0; (p) < PARTS; (p)++)

typedef struct {
    rs_vector part[PARTS];
} line;

/* The loops below are written once, and the compiler makes a copy of them for each constant layout. */
typedef struct {
    bool is_narrow, has_values;
} layout;

RS_INLINE line load_line(const rs_lanes *from)
{
    line result;
    EACH_PART(p) result.part[p] = rs_load(from->lane + (int64_t)p * RS_LANES);
    return result;
}

RS_INLINE void store_line(rs_lanes *to, line from)
{
    EACH_PART(p) rs_store(to->lane + (int64_t)p * RS_LANES, from.part[p]);
}

RS_INLINE uint32_t nonzero_lanes(line values)
{
    uint32_t bits = 0;
    EACH_PART(p) bits |= rs_mask_bits(values.part[p] != 0) << (p * RS_LANES);
    return bits;
}

RS_INLINE rs_mask lanes_of(uint32_t bits, int part)
{
    rs_mask bit;
    RS_UNROLL for (int k = 0; k < RS_LANES; k++) bit[k] = 1 << (part * RS_LANES + k);
    return (bit & (int32_t)bits) != 0;
}

RS_INLINE int64_t user_at(layout form, const void *users, int64_t entry)
{
    return form.is_narrow ? ((const uint16_t *)users)[entry] : ((const int32_t *)users)[entry];
}

RS_INLINE void prefetch_entry(layout form, const rs_panel_columns *columns, int64_t entry)
{
    __builtin_prefetch((const char *)columns->users + entry * (form.is_narrow ? 2 : 4));
    if (form.has_values)
        __builtin_prefetch(columns->values + entry);
}

/* r_i . residuals. Meanwhile it fetches the next column, which the shuffled order hides from the CPU. */
RS_INLINE line correlate(layout form, const rs_panel_columns *columns, const rs_lanes *residuals,
                         const rs_panel_row *row, const rs_panel_row *next)
{
    line sums[CHAINS] = {0};
    const int64_t end = row->first + row->length;
    const int64_t ahead = next->first - row->first;
    for (int64_t k = row->first; k < end; k += RS_PANEL_STRIDE) {
        prefetch_entry(form, columns, k + ahead);
        RS_UNROLL for (int q = 0; q < RS_PANEL_STRIDE; q++)
        {
            const line e = load_line(&residuals[user_at(form, columns->users, k + q)]);
            EACH_PART(p) sums[q % CHAINS].part[p] += form.has_values ? columns->values[k + q] * e.part[p] : e.part[p];
        }
    }
    RS_UNROLL for (int half = CHAINS / 2; half > 0; half /= 2) RS_UNROLL for (int q = 0; q < half; q++) EACH_PART(p)
        sums[q]
            .part[p] += sums[q + half].part[p];
    return sums[0];
}

/* residuals -= r_i step. The addresses come first, so that no index waits behind a store that might alias it. */
RS_INLINE void subtract_column(layout form, const rs_panel_columns *columns, rs_lanes *residuals,
                               const rs_panel_row *row, line step)
{
    const int64_t end = row->first + row->length;
    for (int64_t k = row->first; k < end; k += RS_PANEL_STRIDE) {
        rs_lanes *cells[RS_PANEL_STRIDE];
        RS_UNROLL for (int q = 0; q < RS_PANEL_STRIDE; q++) cells[q] = &residuals[user_at(form, columns->users, k + q)];
        RS_UNROLL for (int q = 0; q < RS_PANEL_STRIDE; q++)
        {
            line e = load_line(cells[q]);
            EACH_PART(p) e.part[p] -= form.has_values ? columns->values[k + q] * step.part[p] : step.part[p];
            store_line(cells[q], e);
        }
    }
    store_line(&residuals[columns->n_users], (line){0});
}

/* Soft thresholding: the x nearest 0 within `threshold` of z, and not below 0 if nonnegative. */
RS_INLINE rs_vector shrink(rs_vector z, float threshold, bool nonnegative)
{
    const rs_vector positive = rs_greater(z - threshold, rs_splat(0));
    return nonnegative ? positive : positive + rs_lesser(z + threshold, rs_splat(0));
}

/* The slack of a row whose weights are 0 and stay so. */
RS_INLINE float slack_of(const rs_panel_state *panel, const rs_panel_row *row, line gradient)
{
    const line inverse_scale = load_line(&panel->inverse_scale);
    rs_vector least = rs_splat(FLT_MAX);
    EACH_PART(p)
    {
        const rs_vector gap = panel->l1 - (panel->nonnegative ? gradient.part[p] : rs_magnitude(gradient.part[p]));
        const rs_vector slack = gap * inverse_scale.part[p] * gap;
        least = rs_lesser(rs_select(lanes_of(row->open, p), slack, least), least);
    }
    return rs_least(least) / (row->squares + panel->l2);
}

/* With curvature d = r_i . r_i + l2 and gradient g = r_i . residual - l2 s, the best s is shrink(s + g / d, l1 / d). */
RS_INLINE void sweep_as(layout form, const rs_panel_state *shared, const rs_sweep_plan *shared_plan,
                        rs_sweep_result *result)
{
    const rs_panel_state panel = *shared; /* copies, which no store to a residual can alias */
    const rs_panel_columns columns = *shared->columns;
    const rs_sweep_plan plan = *shared_plan;
    const int32_t last = plan.count - 1;
    line violation = {0};
    int64_t n_moved = 0;

    for (int32_t k = 0; k <= last; k++) {
        rs_panel_row *row = &panel.rows[plan.order[k]];
        rs_lanes *weights = &panel.weights[plan.order[k]];
        const int32_t later = plan.order[k + 4 < last ? k + 4 : last];
        __builtin_prefetch(&panel.rows[later]);
        __builtin_prefetch(&panel.weights[later]);
        prefetch_entry(form, &columns, panel.rows[plan.order[k + 2 < last ? k + 2 : last]].first);

        line gradient = correlate(form, &columns, panel.residuals, row, &panel.rows[plan.order[k + (k < last)]]);
        line old = load_line(weights);
        float share = 1;
        if (plan.caution > 0) {
            share = plan.caution + (1 - plan.caution) * ((float)k + 0.5F) / (float)plan.count;
            EACH_PART(p) gradient.part[p] = old.part[p] - (old.part[p] - gradient.part[p]) * (1 / share);
            old = (line){0};
        }

        const float curvature = row->squares + panel.l2;
        const float rate = plan.relaxation / curvature;
        line next;
        line step;
        EACH_PART(p)
        {
            const rs_vector z = old.part[p] + rate * (gradient.part[p] - panel.l2 * old.part[p]);
            next.part[p] =
                rs_select(lanes_of(row->open, p), shrink(z, rate * panel.l1, panel.nonnegative), rs_splat(0));
            step.part[p] = next.part[p] - old.part[p];
            violation.part[p] += curvature * step.part[p] * step.part[p];
        }
        store_line(weights, next);

        const uint32_t moved = nonzero_lanes(step);
        row->used = (uint16_t)nonzero_lanes(next);
        row->slack = moved | row->used ? 0 : share * slack_of(&panel, row, gradient);
        n_moved += __builtin_popcount(moved);
        if (moved)
            subtract_column(form, &columns, panel.residuals, row, step);
    }

    const line inverse_scale = load_line(&panel.inverse_scale);
    EACH_PART(p) violation.part[p] *= inverse_scale.part[p] / (plan.relaxation * plan.relaxation);
    store_line(&result->violation, violation);
    result->n_moved = n_moved;
}

/* Calls `function` with the layout of `columns` as a constant. */
#define WITH_LAYOUT(columns, function, ...)                                                                            \
    ((columns)->is_narrow ? ((columns)->values ? function((layout){true, true}, __VA_ARGS__)                           \
                                               : function((layout){true, false}, __VA_ARGS__))                         \
                          : ((columns)->values ? function((layout){false, true}, __VA_ARGS__)                          \
                                               : function((layout){false, false}, __VA_ARGS__)))

static void sweep(const rs_panel_state *panel, const rs_sweep_plan *plan, rs_sweep_result *result)
{
    WITH_LAYOUT(panel->columns, sweep_as, panel, plan, result);
}

static void subtract(const rs_panel_state *panel, int32_t row, const rs_lanes *step)
{
    const rs_panel_columns columns = *panel->columns;
    WITH_LAYOUT(&columns, subtract_column, &columns, panel->residuals, &panel->rows[row], load_line(step));
}

static void add_squares(rs_lanes *residuals, const int32_t *users, int32_t count, bool clear,
                        double sums[RS_PANEL_LANES])
{
    enum { BLOCK = 128 }; /* summed in single precision */
    for (int64_t first = 0; first < count; first += BLOCK) {
        line block = {0};
        for (int64_t k = first; k < first + BLOCK && k < count; k++) {
            rs_lanes *cell = &residuals[users ? users[k] : k];
            const line e = load_line(cell);
            EACH_PART(p) block.part[p] += e.part[p] * e.part[p];
            if (clear)
                store_line(cell, (line){0});
        }
        rs_lanes total;
        store_line(&total, block);
        for (int lane = 0; lane < RS_PANEL_LANES; lane++)
            sums[lane] += total.lane[lane];
    }
}

const rs_panel_kernels RS_KERNEL_TABLE(panel) = {sweep, subtract, add_squares};
