#include "kernels/row.h"

#include "core/numbers.h"
#include "kernels/vector.h"

#include <float.h>
#include <stdbool.h>

/* Eight sums at once hide the latency of a multiply-add. A chunk's vectors are read twice, and stay in the L1 cache. */
enum { WIDE_GROUP = 2 * RS_ENTRY_GROUP, CHUNK = 4 * WIDE_GROUP, LINE = 16 /* floats in a cache line */ };

/* A row with more in its vectors has lost them from the L2 cache by its next pass, and so prefetches in every pass. */
enum { CACHED_FLOATS = 1 << 16 };

/* A number for each entry of a group. */
typedef float quad __attribute__((vector_size(4 * RS_ENTRY_GROUP)));

RS_INLINE quad load_quad(const float *from)
{
    quad group;
    memcpy(&group, from, sizeof group);
    return group;
}

RS_INLINE void store_quad(float *to, quad group)
{
    memcpy(to, &group, sizeof group);
}

/* (a0 + a1, a2 + a3, b0 + b1, b2 + b3) in each run of four lanes. */
RS_INLINE rs_vector add_pairs(rs_vector a, rs_vector b)
{
#ifdef RS_X86
    return RS_X86(shuffle_ps)(a, b, 0x88) + RS_X86(shuffle_ps)(a, b, 0xdd);
#else
    return (rs_vector){a[0], a[2], b[0], b[2]} + (rs_vector){a[1], a[3], b[1], b[3]};
#endif
}

/* The sums of the lanes of four vectors. */
RS_INLINE quad sum_each(const rs_vector *four)
{
    const union {
        rs_vector whole;
        quad quads[RS_LANES / 4];
    } parts = {add_pairs(add_pairs(four[0], four[1]), add_pairs(four[2], four[3]))};
    quad sum = parts.quads[0];
    RS_UNROLL
    for (int32_t q = 1; q < RS_LANES / 4; q++)
        sum += parts.quads[q];
    return sum;
}

/* Prefetches the cache line that starts at element j, if one does, of `size` vectors some way after y. */
RS_INLINE void fetch_ahead(const float *const *y, const int64_t size, int64_t j)
{
    if (j % LINE != 0)
        return;
    RS_UNROLL
    for (int64_t i = 0; i < size; i++)
        __builtin_prefetch(y[i + RS_ENTRIES_AHEAD] + j, 0, 2);
}

/* dots_i = y_i . x for `size` entries. */
RS_INLINE void project_group(const float *const *y, const int64_t size, int64_t width, const float *x, float *dots)
{
    rs_vector sums[WIDE_GROUP];
    RS_UNROLL
    for (int64_t i = 0; i < size; i++)
        sums[i] = rs_load(y[i]) * rs_load(x);
    for (int64_t j = RS_LANES; j < width; j += RS_LANES) {
        RS_UNROLL
        for (int64_t i = 0; i < size; i++)
            sums[i] += rs_load(y[i] + j) * rs_load(x + j);
    }
    RS_UNROLL
    for (int64_t i = 0; i < size; i += RS_ENTRY_GROUP)
        store_quad(dots + i, sum_each(sums + i));
}

/* out += sum_i amounts_i y_i for `size` entries. These are in the cache by now, which leaves time to fetch others. */
RS_INLINE void combine_group(const float *const *y, const int64_t size, int64_t width, const float *amounts, float *out,
                             bool fetches_ahead)
{
    const float *rows[WIDE_GROUP];
    rs_vector a[WIDE_GROUP];
    RS_UNROLL
    for (int64_t i = 0; i < size; i++) {
        rows[i] = y[i];
        a[i] = rs_splat(amounts[i]);
    }
    for (int64_t j = 0; j < width; j += RS_LANES) {
        rs_vector even = a[0] * rs_load(rows[0] + j), odd = a[1] * rs_load(rows[1] + j);
        RS_UNROLL
        for (int64_t i = 2; i < size; i += 2) {
            even += a[i] * rs_load(rows[i] + j);
            odd += a[i + 1] * rs_load(rows[i + 1] + j);
        }
        rs_store(out + j, rs_load(out + j) + (even + odd));
        if (fetches_ahead)
            fetch_ahead(y, size, j);
    }
}

RS_INLINE void project(const float *const *y, int64_t n, int64_t width, const float *x, float *dots)
{
    int64_t i = 0;
    for (; i + WIDE_GROUP <= n; i += WIDE_GROUP)
        project_group(y + i, WIDE_GROUP, width, x, dots + i);
    if (i < n)
        project_group(y + i, RS_ENTRY_GROUP, width, x, dots + i);
}

RS_INLINE void combine(const float *const *y, int64_t n, int64_t width, const float *amounts, float *out,
                       bool fetches_ahead)
{
    int64_t i = 0;
    for (; i + WIDE_GROUP <= n; i += WIDE_GROUP)
        combine_group(y + i, WIDE_GROUP, width, amounts + i, out, fetches_ahead);
    if (i < n)
        combine_group(y + i, RS_ENTRY_GROUP, width, amounts + i, out, fetches_ahead);
}

RS_INLINE float sum_quad(quad group)
{
    return (group[0] + group[2]) + (group[1] + group[3]);
}

/* The part of x . y_i that lies past the width. */
RS_INLINE float unread_part(rs_row_problem row, const float *x)
{
    return row.width < row.stride ? x[row.width] : 0;
}

/* Completes out += sum_i amounts_i y_i past the width. */
RS_INLINE void combine_unread(rs_row_problem row, quad total_amount, float *out)
{
    if (out && row.width < row.stride)
        rs_store(out + row.width, rs_load(out + row.width) + (rs_vector){sum_quad(total_amount)});
}

/* errors_i = g_i - x . y_i and, unless it is NULL, residual = the negative gradient at x. Returns sum_i w_i. */
static float find_errors(rs_row_problem row, const float *x, float *errors, float *residual)
{
    for (int64_t j = 0; residual && j < row.stride; j += RS_LANES)
        rs_store(residual + j, -rs_load(row.diagonal + j) * rs_load(x + j));
    for (int64_t j = 0; residual && row.pull && j < row.stride; j += RS_LANES)
        rs_store(residual + j, rs_load(residual + j) + rs_load(row.pull + j));
    const float shift = unread_part(row, x);
    quad total_weight = {0}, total_amount = {0};
    for (int64_t first = 0; first < row.n_entries; first += CHUNK) {
        const int64_t n = rs_min(CHUNK, row.n_entries - first);
        float amounts[CHUNK];
        project(row.vectors + first, n, row.width, x, amounts);
        for (int64_t i = 0; i < n; i += RS_ENTRY_GROUP) {
            const quad weight = load_quad(row.weights + first + i), goal = load_quad(row.goals + first + i);
            const quad error = goal - (load_quad(amounts + i) + shift), amount = weight * error + row.base * goal;
            store_quad(errors + first + i, error);
            store_quad(amounts + i, amount);
            total_amount += amount;
            total_weight += weight;
        }
        if (residual)
            combine(row.vectors + first, n, row.width, amounts, residual, true);
    }
    combine_unread(row, total_amount, residual);
    return sum_quad(total_weight);
}

/* With H the Hessian: slopes_i = p . y_i and, unless it is NULL, image = H p. Returns p'H p. */
static float apply_hessian(rs_row_problem row, const float *p, float *slopes, float *image)
{
    rs_vector diagonal_part = rs_splat(0);
    for (int64_t j = 0; j < row.stride; j += RS_LANES) {
        const rs_vector scaled = rs_load(row.diagonal + j) * rs_load(p + j);
        diagonal_part += scaled * rs_load(p + j);
        if (image)
            rs_store(image + j, scaled);
    }
    const float shift = unread_part(row, p);
    quad entry_part = {0}, total_amount = {0};
    const bool is_long = row.n_entries * row.width > CACHED_FLOATS;
    for (int64_t first = 0; first < row.n_entries; first += CHUNK) {
        const int64_t n = rs_min(CHUNK, row.n_entries - first);
        float amounts[CHUNK];
        project(row.vectors + first, n, row.width, p, slopes + first);
        for (int64_t i = 0; i < n; i += RS_ENTRY_GROUP) {
            const quad slope = load_quad(slopes + first + i) + shift,
                       amount = load_quad(row.weights + first + i) * slope;
            store_quad(amounts + i, amount);
            store_quad(slopes + first + i, slope);
            total_amount += amount;
            entry_part += amount * slope;
        }
        if (image)
            combine(row.vectors + first, n, row.width, amounts, image, is_long);
        for (int64_t j = 0; is_long && !image && n == CHUNK && j < row.width; j += LINE)
            fetch_ahead(row.vectors + first, CHUNK, j);
    }
    combine_unread(row, total_amount, image);
    return rs_sum(diagonal_part) + sum_quad(entry_part);
}

/* Where base is not 0 a goal is 0 or 1, so that g (1 - 2 x . y) = g (2 error - 1). */
static double objective_from_errors(rs_row_problem row, const float *x, const float *errors)
{
    rs_vector diagonal_part = rs_splat(0);
    for (int64_t j = 0; j < row.stride; j += RS_LANES)
        diagonal_part += rs_load(row.diagonal + j) * rs_load(x + j) * rs_load(x + j);
    for (int64_t j = 0; row.pull && j < row.stride; j += RS_LANES)
        diagonal_part -= 2 * rs_load(row.pull + j) * rs_load(x + j);
    double sum = rs_sum(diagonal_part);
    for (int64_t first = 0; first < row.n_entries; first += CHUNK) {
        quad part = {0};
        for (int64_t i = first; i < rs_min(first + CHUNK, row.n_entries); i += RS_ENTRY_GROUP) {
            const quad error = load_quad(errors + i);
            part += load_quad(row.weights + i) * error * error + row.base * load_quad(row.goals + i) * (2 * error - 1);
        }
        sum += sum_quad(part);
    }
    return sum / 2;
}

static double downhill(const rs_row_problem *row, const float *x, float *direction)
{
    find_errors(*row, x, row->entry_scratch, direction);
    return objective_from_errors(*row, x, row->entry_scratch);
}

static double objective(const rs_row_problem *row, const float *x)
{
    return downhill(row, x, NULL);
}

/* The inverse of the Hessian's diagonal, were each y_i of the mean size. */
RS_INLINE void make_preconditioner(rs_row_problem row, float total_weight, float *inverse)
{
    for (int64_t j = 0; j < row.stride; j += RS_LANES) {
        const rs_vector diagonal = rs_load(row.diagonal + j) + total_weight * rs_load(row.mean_squares + j);
        rs_store(inverse + j, rs_select(diagonal > FLT_MIN / FLT_EPSILON, 1 / diagonal, rs_splat(0)));
    }
}

/* r'M r for the diagonal M. */
RS_INLINE float weighted_square(int64_t n, const float *m, const float *r)
{
    rs_vector sum = rs_splat(0);
    for (int64_t j = 0; j < n; j += RS_LANES)
        sum += rs_load(m + j) * rs_load(r + j) * rs_load(r + j);
    return rs_sum(sum);
}

RS_INLINE void add_scaled(int64_t n, float a, const float *x, float *y)
{
    for (int64_t j = 0; j < n; j += RS_LANES)
        rs_store(y + j, rs_load(y + j) + a * rs_load(x + j));
}

static double conjugate_gradient(const rs_row_problem *problem, int32_t n_steps, float relaxation, float *x)
{
    const rs_row_problem row = *problem;
    const int64_t n = row.stride;
    float *errors = row.entry_scratch, *slopes = errors + row.n_entries;
    float *residual = row.vector_scratch, *inverse = residual + n, *p = inverse + n, *image = p + n;
    make_preconditioner(row, find_errors(row, x, errors, residual), inverse);

    float first_size = 0, last_size = 0;
    for (int32_t step = 0; step < n_steps; step++) {
        const float size = weighted_square(n, inverse, residual), kept = step == 0 ? 0 : size / last_size;
        first_size = step == 0 ? size : first_size;
        if (size <= FLT_MIN + 1e-12F * first_size) /* all that is left is rounding */
            break;
        for (int64_t j = 0; j < n; j += RS_LANES) {
            const rs_vector steepest = rs_load(inverse + j) * rs_load(residual + j);
            rs_store(p + j, step == 0 ? steepest : steepest + kept * rs_load(p + j));
        }
        const bool is_last = step + 1 == n_steps; /* which needs no new residual, and so half the work */
        const float curvature = apply_hessian(row, p, slopes, is_last ? NULL : image);
        if (curvature <= FLT_MIN)
            break;
        const float length = size / curvature;
        add_scaled(n, relaxation * length, p, x);
        for (int64_t i = 0; i < row.n_entries; i += RS_ENTRY_GROUP)
            store_quad(errors + i, load_quad(errors + i) - relaxation * length * load_quad(slopes + i));
        if (!is_last)
            add_scaled(n, -length, image, residual);
        last_size = size;
    }
    return objective_from_errors(row, x, errors);
}

enum { TILE_ROWS = RS_LANES < 8 ? RS_LANES : 8, HESSIAN_CHUNK = 4 * CHUNK };

/* Adds the entries from `first` to `end` - 1 to TILE_ROWS rows of the Hessian, one vector wide. */
RS_INLINE void add_tile(rs_row_problem row, int64_t first, int64_t end, int64_t top, int64_t column, float *matrix)
{
    float *out = matrix + top * row.stride + column;
    rs_vector sums[TILE_ROWS] = {0};
    for (int64_t i = first; i < end; i++) {
        const float *y = row.vectors[i];
        const rs_vector weighted = row.weights[i] * rs_load(y + column);
        RS_UNROLL
        for (int64_t r = 0; r < TILE_ROWS; r++)
            sums[r] += y[top + r] * weighted;
    }
    RS_UNROLL
    for (int64_t r = 0; r < TILE_ROWS; r++)
        rs_store(out + r * row.stride, first > 0 ? rs_load(out + r * row.stride) + sums[r] : sums[r]);
}

static void hessian(const rs_row_problem *problem, float *matrix)
{
    const rs_row_problem row = *problem;
    for (int64_t first = 0; first < rs_max(row.n_entries, 1); first += HESSIAN_CHUNK)
        for (int64_t top = 0; top < row.stride; top += TILE_ROWS)
            for (int64_t column = top / RS_LANES * RS_LANES; column < row.stride; column += RS_LANES)
                add_tile(row, first, rs_min(first + HESSIAN_CHUNK, row.n_entries), top, column, matrix);
}

static float sum_rows(rs_strip strip, int32_t n, const int32_t *rows, const float *values, const float *weights,
                      float *sum)
{
    float square = 0;
    for (int64_t j = 0; j < strip.width; j += RS_LANES) {
        rs_vector total = rs_splat(0);
        square = 0;
        for (int32_t i = 0; i < n; i++) {
            const float amount = weights ? weights[rows[i]] * values[i] : values[i];
            total += amount * rs_load(strip.values + rows[i] * strip.stride + j);
            square += amount * values[i];
        }
        rs_store(sum + j, total);
    }
    return square;
}

static void subtract_from_rows(rs_strip strip, int32_t n, const int32_t *rows, const float *values, const float *x)
{
    for (int64_t j = 0; j < strip.width; j += RS_LANES) {
        const rs_vector part = rs_load(x + j);
        for (int32_t i = 0; i < n; i++) {
            float *z = strip.values + rows[i] * strip.stride + j;
            rs_store(z, rs_load(z) - values[i] * part);
        }
    }
}

const rs_row_kernels RS_KERNEL_TABLE(row) = {objective, downhill, conjugate_gradient,
                                             hessian,   sum_rows, subtract_from_rows};
