#include "kernels/ridge.h"

#include "kernels/simd/row_times.h"

/* One panel: x are the weights, r the residuals, z the preconditioned residuals, p the directions and t = R p. */
typedef struct {
    const rs_ridge_system *system;
    int32_t n_items, first_target, n_targets;
    rs_vector *x, *r, *z, *p, *t;
} solver;

RS_INLINE rs_vector ratio(rs_vector numerator, rs_vector denominator)
{
    return rs_select(denominator > 0, numerator / denominator, (rs_vector){0});
}

/* s_jj = 0: a target takes no part in its own lane. */
static void mask_targets(const solver *self, rs_vector *vectors)
{
    for (int32_t lane = 0; lane < self->n_targets; lane++)
        vectors[self->first_target + lane][lane] = 0;
}

/* z = (L L')^-1 r, given z = r. Returns r . z, which is |L^-1 r|^2. */
static rs_vector precondition(const solver *self)
{
    const rs_rows *factor = &self->system->factor;
    rs_vector *z = self->z;
    rs_vector square = {0};
    for (int32_t step = 0; step < factor->n_rows; step++) {
        const int64_t pivot = factor->offsets[step];
        const rs_vector solved = z[factor->columns[pivot]] *= 1 / factor->values[pivot];
        for (int64_t k = pivot + 1; k < factor->offsets[step + 1]; k++)
            z[factor->columns[k]] -= factor->values[k] * solved;
        square += solved * solved;
    }
    for (int32_t step = factor->n_rows - 1; step >= 0; step--) {
        const int64_t pivot = factor->offsets[step];
        rs_vector *solved = &z[factor->columns[pivot]];
        *solved = (*solved - rs_row_times(factor, step, pivot + 1, z)) * (1 / factor->values[pivot]);
    }
    mask_targets(self, z);
    return square;
}

typedef struct {
    rs_vector pp, px, xx;
} products;

/* p = z + beta p */
static products turn(const solver *self, rs_vector beta)
{
    products sums = {0};
    for (int32_t item = 0; item < self->n_items; item++) {
        const rs_vector p = self->p[item] = self->z[item] + beta * self->p[item];
        sums.pp += p * p;
        sums.px += p * self->x[item];
        sums.xx += self->x[item] * self->x[item];
    }
    return sums;
}

/* t = R p. Returns t . t. */
static rs_vector score_users(const solver *self)
{
    const rs_rows *by_user = &self->system->by_user;
    rs_vector square = {0};
    for (int32_t user = 0; user < by_user->n_rows; user++) {
        const rs_vector t = rs_row_times(by_user, user, by_user->offsets[user], self->p);
        self->t[user] = t;
        square += t * t;
    }
    return square;
}

/* x += alpha p;  z = r -= alpha (R't + l2 p) */
static void advance(const solver *self, rs_vector alpha)
{
    const rs_rows *by_item = &self->system->by_item;
    const float l2 = self->system->l2;
    for (int32_t item = 0; item < self->n_items; item++) {
        const rs_vector back = rs_row_times(by_item, item, by_item->offsets[item], self->t);
        self->x[item] += alpha * self->p[item];
        self->z[item] = self->r[item] -= alpha * (back + l2 * self->p[item]);
    }
    mask_targets(self, self->r);
    mask_targets(self, self->z);
}

/* The last step needs no new residuals, so their memory takes the result. */
static void finish(const solver *self, rs_vector alpha, float *by_target)
{
    for (int32_t item = 0; item < self->n_items; item++) {
        const rs_vector x = self->x[item] + alpha * self->p[item];
        for (int64_t lane = 0; lane < RS_LANES; lane++)
            by_target[lane * self->n_items + item] = x[lane];
    }
}

static void solve(const rs_ridge_system *system, rs_ridge_panel *panel)
{
    const solver self = {system,
                         system->by_item.n_rows,
                         panel->first_target,
                         panel->n_targets,
                         (rs_vector *)panel->weights,
                         (rs_vector *)panel->residuals,
                         (rs_vector *)panel->preconditioned,
                         (rs_vector *)panel->directions,
                         (rs_vector *)panel->scores};
    mask_targets(&self, self.r);
    for (int32_t item = 0; item < self.n_items; item++) {
        self.x[item] = self.p[item] = (rs_vector){0};
        self.z[item] = self.r[item];
    }

    rs_vector previous = {0};
    panel->gain = 0;
    for (panel->steps = 1;; panel->steps++) {
        const rs_vector rz = precondition(&self);
        const products sums = turn(&self, ratio(rz, previous));
        const rs_vector alpha = ratio(rz, score_users(&self) + system->l2 * sums.pp);
        const rs_vector moved = alpha * alpha * sums.pp;
        const rs_vector length = sums.xx + 2 * alpha * sums.px + moved;
        panel->gain += rs_sum(alpha * rz) / 2;
        panel->n_unconverged = __builtin_popcount(rs_mask_bits(moved > system->tolerance * system->tolerance * length));
        if (panel->n_unconverged == 0 || panel->steps == system->max_steps) {
            finish(&self, alpha, panel->residuals);
            return;
        }
        advance(&self, alpha);
        previous = rz;
    }
}

const rs_ridge_kernels RS_KERNEL_TABLE(ridge) = {RS_LANES, solve};
