/* A target's violation is V = sum_i v_i^2 / (r_i . r_i + l2) / |r_target|^2, with v_i the distance of weight i from its
 * KKT condition and outliers clipped in the norm. It has converged when V <= tolerance^2.
 *
 * A sweep sees each v_i just before it mends it. V shrinks by a steady rate from sweep to sweep, so what a sweep leaves
 * behind is judged as the rest of that geometric series. Rows far from moving rest, until a full sweep, which alone can
 * end the descent, is expected to succeed. */
#include "elasticnet/descent.h"

#include <float.h>
#include <math.h>

enum { MOST_SWEEPS_AT_REST = 16 };

#define CAUTION 0.01F
#define SIGNED_CAUTION 0.5F
#define RESTING_SLACK 1.0

/* Bounds on the rate, so that one lucky sweep is not trusted too far, nor an unlucky one. */
#define BEST_RATE 0.09
#define WORST_RATE 0.9

typedef struct {
    rs_panel *panel;
    rs_random random;
    int32_t n_rows;  /* in panel->order */
    int32_t n_awake; /* the first of those */
    int32_t sweeps, last_full_sweep;
    rs_sweep_result result, previous;
    double rate;
} descent;

static double total(const rs_lanes *lanes)
{
    double sum = 0;
    for (int32_t lane = 0; lane < RS_PANEL_LANES; lane++)
        sum += lanes->lane[lane];
    return sum;
}

/* Lists the rows that can matter under the present l1. */
static int32_t list_rows(rs_panel *panel)
{
    int32_t count = 0;
    for (int32_t index = 0; index < panel->n_rows; index++) {
        const rs_panel_row *row = &panel->state.rows[index];
        if (row->used || (row->reach > panel->state.l1 && row->squares >= RS_LEAST_SQUARES))
            panel->order[count++] = index;
        else
            panel->state.weights[index] = (rs_lanes){0};
    }
    return count;
}

/* Longer steps pay only where convergence is slow. */
static float relaxation(const descent *self)
{
    return self->sweeps > 2 && self->rate > 0.15 ? (float)fmin(1 + 0.8 * self->rate, 1.6) : 1;
}

static void sweep(descent *self)
{
    rs_panel *panel = self->panel;
    rs_sweep_plan plan = {.order = panel->order, .count = self->n_awake, .relaxation = relaxation(self)};
    if (panel->is_cold)
        plan.caution = panel->state.nonnegative && !panel->design->has_negative_values ? CAUTION : SIGNED_CAUTION;
    panel->is_cold = false;

    rs_shuffle(&self->random, panel->order, self->n_awake);
    self->previous = self->result;
    panel->kernels->sweep(&panel->state, &plan, &self->result);
    if (self->sweeps++ > 0)
        self->rate =
            fmin(fmax(total(&self->result.violation) / total(&self->previous.violation), BEST_RATE), WORST_RATE);
}

/* The targets whose violation, times `shrinkage`, is still too large. One that rounding errors hold up is done. */
static int32_t count_unconverged(const descent *self, double shrinkage, double tolerance)
{
    const rs_panel *panel = self->panel;
    int32_t count = 0;
    for (int32_t lane = 0; lane < panel->targets.count; lane++) {
        const double violation = self->result.violation.lane[lane];
        const double squares = panel->design->items[panel->targets.items[lane]].squares;
        const double noise = 16 * FLT_EPSILON * 16 * FLT_EPSILON * squares * panel->state.inverse_scale.lane[lane];
        const bool has_stalled = violation <= noise && violation >= self->previous.violation.lane[lane];
        const double left = violation * shrinkage * self->rate / (1 - self->rate);
        count += !(left <= tolerance * tolerance || has_stalled);
    }
    return count;
}

/* Moves the rows whose slack is well above the latest steps behind the awake ones, and gives the entries visited. */
static int64_t rest_idle_rows(descent *self)
{
    const rs_panel *panel = self->panel;
    const float enough = (float)(RESTING_SLACK * total(&self->result.violation) / (double)(self->result.n_moved + 1));
    int64_t work = 0;
    int32_t n_awake = 0;
    for (int32_t k = 0; k < self->n_awake; k++) {
        const int32_t index = panel->order[k];
        panel->order[k] = panel->order[n_awake];
        panel->order[n_awake] = index;
        n_awake += panel->state.rows[index].slack <= enough;
        work += panel->state.rows[index].length;
    }
    self->n_awake = n_awake;
    return work;
}

rs_descent_report rs_descend(rs_panel *panel, const rs_descent_rules *rules)
{
    panel->state.l1 = (float)fmin(rules->penalty.l1, FLT_MAX / 4);
    panel->state.l2 = (float)fmin(rules->penalty.l2, FLT_MAX / 4);
    descent self = {.panel = panel, .random = rules->random, .n_rows = list_rows(panel), .rate = 0.5};
    self.n_awake = self.n_rows;
    for (int32_t lane = 0; lane < RS_PANEL_LANES; lane++)
        self.result.violation.lane[lane] = INFINITY;

    int32_t n_unconverged = panel->targets.count;
    while (self.sweeps < rules->max_sweeps) {
        const bool is_full = self.n_awake == self.n_rows;
        const bool is_guess = panel->is_cold && self.n_rows > 0;
        sweep(&self);
        if (is_full && !is_guess) {
            self.last_full_sweep = self.sweeps;
            n_unconverged = count_unconverged(&self, 1, rules->tolerance);
        }
        if (n_unconverged == 0 || rules->is_interrupted(rules->context, rest_idle_rows(&self)))
            break;
        if (count_unconverged(&self, self.rate, rules->tolerance) == 0 || self.sweeps + 1 == rules->max_sweeps ||
            self.sweeps - self.last_full_sweep >= MOST_SWEEPS_AT_REST)
            self.n_awake = self.n_rows;
    }
    return (rs_descent_report){self.sweeps, n_unconverged};
}
