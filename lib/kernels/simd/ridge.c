#include "kernels/ridge.h"

#include "kernels/simd/row_times.h"

/* One panel: x are the weights, r the residuals, p the directions, and t = X p. z holds the preconditioned residuals,
 * and once they have been used (X'WX + D) p. */
typedef struct {
    const rs_ridge_system *system;
    const rs_ridge_panel *panel;
    int32_t n; /* columns of X */
    int64_t n_entries;
    rs_vector *z, *x, *r, *p, *t;
} solver;

RS_INLINE rs_vector ratio(rs_vector numerator, rs_vector denominator)
{
    return rs_select(denominator > 0, numerator / denominator, (rs_vector){0});
}

/* s_jj = 0: a target takes no part in its own lane. */
static void mask_targets(const solver *self, rs_vector *vectors)
{
    for (int32_t lane = 0; lane < self->panel->n_targets; lane++)
        if (self->panel->places[lane] >= 0)
            vectors[self->panel->places[lane]][lane] = 0;
}

/* t += r_item weights */
RS_INLINE void add_item(const solver *self, int32_t item, rs_vector weights)
{
    const rs_rows by_item = self->system->by_item;
    rs_vector *t = self->t;
    const int64_t end = by_item.offsets[item + 1];
    if (by_item.values)
        for (int64_t k = by_item.offsets[item]; k < end; k++)
            t[by_item.columns[k]] += by_item.values[k] * weights;
    else
        for (int64_t k = by_item.offsets[item]; k < end; k++)
            t[by_item.columns[k]] += weights;
}

static void clear_users_of(const solver *self, const int32_t *items, int32_t count)
{
    const rs_rows by_item = self->system->by_item;
    for (const int32_t *item = items; item < items + count; item++)
        for (int64_t k = by_item.offsets[*item]; k < by_item.offsets[*item + 1]; k++)
            self->t[by_item.columns[k]] = (rs_vector){0};
}

/* out = X'W t + D p. Returns p . out. */
static rs_vector gather(const solver *self, rs_vector *out)
{
    const rs_ridge_system *system = self->system;
    rs_vector curvature = {0};
    for (int32_t k = 0; k < self->n; k++) {
        const int32_t item = system->items[k];
        out[k] = rs_row_times(&system->weighted, item, system->weighted.offsets[item], self->t) +
                 system->penalties[item] * self->p[k];
        curvature += self->p[k] * out[k];
    }
    mask_targets(self, out);
    return curvature;
}

/* x = p = 0;  r = X'W r_j */
static void start(solver *self)
{
    const int64_t *offsets = self->system->by_item.offsets;
    for (int32_t k = 0; k < self->n; k++) {
        self->x[k] = self->p[k] = (rs_vector){0};
        self->n_entries += offsets[self->system->items[k] + 1] - offsets[self->system->items[k]];
    }
    for (int32_t lane = 0; lane < self->panel->n_targets; lane++) {
        rs_vector unit = {0};
        unit[lane] = 1;
        add_item(self, self->panel->targets[lane], unit);
    }
    gather(self, self->r);
    clear_users_of(self, self->panel->targets, self->panel->n_targets);
}

/* z = (L L')^-1 r. Returns r . z, which is |L^-1 r|^2. */
static rs_vector precondition(const solver *self)
{
    const rs_rows factor = self->system->factor;
    rs_vector *z = memcpy(self->z, self->r, (size_t)self->n * sizeof *z);
    rs_vector square = {0};
    for (int32_t row = 0; row < self->n; row++) {
        const int64_t pivot = factor.offsets[row], end = factor.offsets[row + 1];
        const rs_vector solved = z[row] *= 1 / factor.values[pivot];
        for (int64_t k = pivot + 1; k < end; k++)
            z[factor.columns[k]] -= factor.values[k] * solved;
        square += solved * solved;
    }
    for (int32_t row = self->n - 1; row >= 0; row--) {
        const int64_t pivot = factor.offsets[row];
        z[row] = (z[row] - rs_row_times(&factor, row, pivot + 1, z)) * (1 / factor.values[pivot]);
    }
    mask_targets(self, z);
    return square;
}

/* p = z + beta p;  z = (X'WX + D) p. Returns p . z. */
static rs_vector turn(const solver *self, rs_vector beta)
{
    for (int32_t k = 0; k < self->n; k++) {
        self->p[k] = self->z[k] + beta * self->p[k];
        add_item(self, self->system->items[k], self->p[k]);
    }
    const rs_vector curvature = gather(self, self->z);
    if (self->n_entries < self->system->n_users)
        clear_users_of(self, self->system->items, self->n);
    else
        memset(self->t, 0, (size_t)self->system->n_users * sizeof *self->t);
    return curvature;
}

/* x += alpha p;  r -= alpha z. Counts the lanes whose step was not yet small beside x. */
static int32_t advance(const solver *self, rs_vector alpha)
{
    rs_vector moved = {0}, length = {0};
    for (int32_t k = 0; k < self->n; k++) {
        const rs_vector step = alpha * self->p[k];
        const rs_vector x = self->x[k] += step;
        self->r[k] -= alpha * self->z[k];
        moved += step * step;
        length += x * x;
    }
    return __builtin_popcount(rs_mask_bits(moved > self->system->tolerance * self->system->tolerance * length));
}

static recsys_status solve(const rs_ridge_system *system, rs_ridge_panel *panel)
{
    const int64_t n = system->factor.n_rows;
    rs_vector *work = (rs_vector *)panel->work;
    solver self = {
        system, panel, (int32_t)n, 0, work, work + n, work + 2 * n, work + 3 * n, (rs_vector *)panel->scores};
    start(&self);

    rs_vector previous = {0};
    panel->gain = 0;
    panel->steps = 0;
    do {
        RS_TRY(rs_watch_work(panel->watch, panel->worker, 2 * self.n_entries + n));
        const rs_vector rz = precondition(&self);
        const rs_vector alpha = ratio(rz, turn(&self, ratio(rz, previous)));
        panel->n_unconverged = advance(&self, alpha);
        panel->gain += rs_sum(alpha * rz) / 2;
        previous = rz;
    } while (++panel->steps < system->max_steps && panel->n_unconverged > 0);

    for (int64_t k = 0; k < n; k++)
        for (int64_t lane = 0; lane < RS_LANES; lane++)
            panel->work[lane * n + k] = self.x[k][lane];
    return RECSYS_OK;
}

const rs_ridge_kernels RS_KERNEL_TABLE(ridge) = {RS_LANES, solve};
