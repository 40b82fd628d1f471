/* Reading and updating a panel's residuals along a column of R, in floats or fixed point. */
#ifndef RS_KERNELS_SIMD_PANEL_RESIDUALS_H
#define RS_KERNELS_SIMD_PANEL_RESIDUALS_H

#include "kernels/simd/panel_line.h"

/* So many strides of 16-bit numbers, times counts under 16, add up within 32 bits. */
enum { STRIDES_PER_SUM = (1 << 11) / RS_PANEL_STRIDE };

/* With many users the residuals outgrow the caches, and are fetched this far ahead. */
enum { STRIDES_AHEAD = 4, USERS_IN_CACHE = 1 << 16 };

/* A cell holds one user's residuals. */
RS_INLINE int cell_parts(layout form)
{
    return form.is_fixed ? WORD_PARTS : rs_panel_width(form.kind) / RS_LANES;
}

RS_INLINE float *cell_at(layout form, void *residuals, int64_t offset)
{
    return (float *)residuals + offset * (cell_parts(form) * RS_LANES / RS_OFFSETS_PER_USER);
}

RS_INLINE float *cell_of(layout form, void *residuals, int64_t user)
{
    return cell_at(form, residuals, user * RS_OFFSETS_PER_USER);
}

RS_INLINE line load_cell(layout form, const float *cell)
{
    line result = {0};
    EACH_OF(p, cell_parts(form)) result.part[p] = rs_load(cell + (int64_t)p * RS_LANES);
    return result;
}

RS_INLINE line cell_of_entry(layout form, const rs_panel_columns *columns, void *residuals, int64_t entry)
{
    return load_cell(form, cell_at(form, residuals, columns->offsets[entry]));
}

RS_INLINE void clear_cell(layout form, float *cell)
{
    const words zero = (words){0} + (form.is_fixed ? RS_FIXED_ZEROS : 0);
    EACH_OF(p, cell_parts(form)) rs_store(cell + (int64_t)p * RS_LANES, (rs_vector)zero);
}

RS_INLINE float value_at(layout form, const rs_panel_columns *columns, int64_t entry)
{
    return form.kind == RS_REALS ? columns->values[entry] : 1;
}

RS_INLINE int32_t count_at(layout form, const rs_panel_columns *columns, int64_t stride)
{
    return form.kind == RS_COUNTS ? columns->counts[stride] : 1;
}

/* sum + count x, for a part of a cell or of a sum of cells. */
RS_INLINE rs_vector add_times(layout form, rs_vector sum, int32_t count, rs_vector x)
{
    return form.is_fixed ? (rs_vector)((words)sum + (uint32_t)count * (words)x) : sum + (float)count * x;
}

/* sum += value x cell. Fixed point adds up the whole words and their high halves, which `unpack` tells apart. */
RS_INLINE void add_cell(layout form, line *sum, line cell, float value)
{
    EACH_OF(p, cell_parts(form))
    {
        const rs_vector x = cell.part[p];
        sum->part[p] = add_times(form, sum->part[p], 1, form.is_fixed ? x : value * x);
        if (form.is_fixed)
            sum->part[p + WORD_PARTS] = add_times(form, sum->part[p + WORD_PARTS], 1, (rs_vector)((words)x >> 16));
    }
}

/* Part `p` of a sum of fixed-point cells whose counts add up to `count`. */
RS_INLINE words unpack(const line *sum, int p, uint32_t count)
{
    const words high = (words)sum->part[p % WORD_PARTS + WORD_PARTS];
    return (p < WORD_PARTS ? (words)sum->part[p] - (high << 16) : high) - count * RS_FIXED_ZERO;
}

RS_INLINE line unpacked(layout form, const line *sum, uint32_t count)
{
    line result;
    EACH_OF(p, MOST_PARTS) result.part[p] = form.unit * from_fixed(form, unpack(sum, p, count));
    return result;
}

RS_INLINE void prefetch_stride(layout form, const rs_panel_columns *columns, int64_t stride)
{
    __builtin_prefetch(columns->offsets + stride * RS_PANEL_STRIDE);
    if (form.kind == RS_COUNTS)
        __builtin_prefetch(columns->counts + stride);
    if (form.kind == RS_REALS)
        __builtin_prefetch(columns->values + stride * RS_PANEL_STRIDE);
    if (form.is_weighted) {
        __builtin_prefetch(columns->weights + stride * RS_PANEL_STRIDE);
        __builtin_prefetch(columns->weighted_zeros + stride);
    }
}

RS_INLINE void prefetch_cells(layout form, const rs_panel_columns *columns, void *residuals, int64_t stride)
{
    EACH_OF(k, RS_PANEL_STRIDE)
    __builtin_prefetch(cell_at(form, residuals, columns->offsets[stride * RS_PANEL_STRIDE + k]));
}

/* While one row takes its step, the next one's residuals are on their way. */
RS_INLINE void prefetch_first_cells(layout form, const rs_panel_columns *columns, void *residuals,
                                    const rs_panel_row *row)
{
    prefetch_cells(form, columns, residuals, row->first);
    for (uint32_t stride = 1; form.has_many_users && stride < row->n_strides && stride < STRIDES_AHEAD; stride++)
        prefetch_cells(form, columns, residuals, (int64_t)row->first + stride);
}

/* Two chains hide the latency of adding floats. */
RS_INLINE line sum_stride(layout form, const rs_panel_columns *columns, void *residuals, int64_t stride)
{
    line sums[2] = {0};
    EACH_OF(k, RS_PANEL_STRIDE)
    {
        const int64_t entry = stride * RS_PANEL_STRIDE + k;
        add_cell(form, &sums[form.is_fixed ? 0 : k % 2], cell_of_entry(form, columns, residuals, entry),
                 value_at(form, columns, entry));
    }
    EACH_PART(p, form) sums[0].part[p] = add_times(form, sums[0].part[p], 1, sums[1].part[p]);
    return sums[0];
}

/* Each cell times its user's weight in steps, as floats. Fixed point multiplies two users at once, and exactly. */
RS_INLINE line sum_weighted_stride(layout form, const rs_panel_columns *columns, void *residuals, int64_t stride)
{
    const int64_t entry = stride * RS_PANEL_STRIDE;
    line sums[2] = {0};
    if (!form.is_fixed) {
        float weights[RS_PANEL_STRIDE];
        for (int k = 0; k < RS_PANEL_STRIDE; k++)
            weights[k] = columns->weights[entry + k];
        EACH_OF(k, RS_PANEL_STRIDE)
        add_cell(form, &sums[k % 2], cell_of_entry(form, columns, residuals, entry + k), weights[k]);
        EACH_PART(p, form) sums[0].part[p] += sums[1].part[p];
        return sums[0];
    }
    const uint32_t signs = 0x80008000U;
    const words start = (words){0} - (uint32_t)columns->weighted_zeros[stride];
    words products[WORD_PARTS][2];
    EACH_OF(p, WORD_PARTS) products[p][0] = products[p][1] = start;
    EACH_OF(k, RS_PANEL_STRIDE / 2)
    {
        const int64_t first = entry + 2 * (int64_t)k;
        const line a = cell_of_entry(form, columns, residuals, first);
        const line b = cell_of_entry(form, columns, residuals, first + 1);
        uint32_t pair = 0;
        memcpy(&pair, columns->weights + first, sizeof pair);
        EACH_OF(p, WORD_PARTS) add_products(products[p], (words)a.part[p] ^ signs, (words)b.part[p] ^ signs, pair);
    }
    EACH_OF(p, MOST_PARTS)
    sums[0].part[p] = __builtin_convertvector((rs_mask)products[p % WORD_PARTS][p / WORD_PARTS], rs_vector);
    return sums[0];
}

/* Meanwhile it fetches the strides that lie `ahead`. */
RS_INLINE line sum_strides(layout form, const rs_panel_columns *columns, void *residuals, int64_t first, int64_t end,
                           int64_t ahead)
{
    line sum = {0};
    uint32_t n_counted = 0;
    for (int64_t stride = first; stride < end; stride++) {
        prefetch_stride(form, columns, stride + ahead);
        if (form.has_many_users && stride + STRIDES_AHEAD < end)
            prefetch_cells(form, columns, residuals, stride + STRIDES_AHEAD);
        const int32_t count = count_at(form, columns, stride);
        const line more = form.is_weighted ? sum_weighted_stride(form, columns, residuals, stride)
                                           : sum_stride(form, columns, residuals, stride);
        EACH_PART(p, form)
        sum.part[p] = form.is_weighted ? sum.part[p] + (float)count * more.part[p]
                                       : add_times(form, sum.part[p], count, more.part[p]);
        n_counted += (uint32_t)count * RS_PANEL_STRIDE;
    }
    if (!form.is_weighted)
        return form.is_fixed ? unpacked(form, &sum, n_counted) : sum;
    if (form.is_fixed)
        EACH_OF(p, WORD_PARTS) sort_products(&sum.part[p], &sum.part[p + WORD_PARTS]);
    EACH_PART(p, form) sum.part[p] *= columns->weight_step * (form.is_fixed ? form.unit * form.quantum : 1);
    return sum;
}

/* r_i . residuals. Meanwhile it fetches the next column, which the shuffled order hides from the CPU. */
RS_INLINE line correlate(layout form, const rs_panel_columns *columns, void *residuals, const rs_panel_row *row,
                         const rs_panel_row *next)
{
    const int64_t end = (int64_t)row->first + row->n_strides;
    const int64_t ahead = (int64_t)next->first - row->first;
    line total = {0};
    for (int64_t first = row->first; first < end; first += STRIDES_PER_SUM) {
        const int64_t last = end - first > STRIDES_PER_SUM ? first + STRIDES_PER_SUM : end;
        const line sum = sum_strides(form, columns, residuals, first, last, ahead);
        EACH_PART(p, form) total.part[p] += form.unit * sum.part[p];
    }
    return total;
}

/* What a change of weights adds to a residual, as a cell. In fixed point the checksums take it too. */
RS_INLINE line step_between(layout form, line from, line to, uint32_t key, rs_checksums *checksums)
{
    line step = {0};
    EACH_PART(p, form)
    {
        if (form.is_fixed) {
            const words count = to_fixed(form, from.part[p]) - to_fixed(form, to.part[p]);
            step.part[p % WORD_PARTS] =
                (rs_vector)((words)step.part[p % WORD_PARTS] + (count << (p < WORD_PARTS ? 0 : 16)));
            ((words *)checksums->lane)[p] += key * count;
        } else {
            step.part[p] = form.unit * (from.part[p] - to.part[p]);
        }
    }
    return step;
}

/* residuals += r_i step. Offsets are read a few at a time, so that none waits behind a store that might alias it. */
RS_INLINE void add_column(layout form, const rs_panel_columns *columns, void *residuals, const rs_panel_row *row,
                          line step)
{
    enum { AT_ONCE = 4 };
    void *alias = residuals;
    __asm__("" : "+r"(alias)); /* or an instruction is spent on each address, for the load and the store to share */
    const int64_t end = (int64_t)row->first + row->n_strides;
    for (int64_t stride = row->first; stride < end; stride++) {
        const int32_t count = count_at(form, columns, stride);
        EACH_OF(group, RS_PANEL_STRIDE / AT_ONCE)
        {
            const int64_t entry = stride * RS_PANEL_STRIDE + (int64_t)group * AT_ONCE;
            int64_t offsets[AT_ONCE];
            EACH_OF(k, AT_ONCE) offsets[k] = columns->offsets[entry + k];
            EACH_OF(k, AT_ONCE) EACH_OF(p, cell_parts(form))
            {
                const rs_vector old = rs_load(cell_at(form, residuals, offsets[k]) + (int64_t)p * RS_LANES);
                const rs_vector x = form.is_fixed ? step.part[p] : value_at(form, columns, entry + k) * step.part[p];
                rs_store(cell_at(form, alias, offsets[k]) + (int64_t)p * RS_LANES, add_times(form, old, count, x));
            }
        }
    }
    EACH_OF(spare, RS_SPARE_USERS) clear_cell(form, cell_of(form, residuals, (int64_t)columns->n_users + spare));
}

#endif
