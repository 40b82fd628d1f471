/* A sweep sees each violation just before it mends it. They shrink at a steady rate from sweep to sweep, so what a
 * sweep leaves behind is judged as the rest of that geometric series. Rows that are far from moving rest until a full
 * sweep, which alone can end the descent, is likely to do so. */
#include "elasticnet/descent.h"

#include <math.h>

enum { MOST_SWEEPS_AT_REST = 16, SMALL_PANEL = 1 << 14 };

/* See rs_sweep_plan. Signed weights can swing both ways, so their first sweep extrapolates little, and takes short
 * steps. */
#define CAUTION 0.01F
#define SIGNED_CAUTION 0.5F
#define SIGNED_FIRST_STEP 0.5F

/* A row rests if its slack is this many times the mean squared step. The first sweep's gradients are only estimates. */
#define RESTING_SLACK 1.0
#define FIRST_RESTING_SLACK 5.0

/* The rate worsens as the easy directions are used up, and is bounded so that no one sweep is trusted too far. */
#define RATE_MARGIN 1.4
#define UNKNOWN_RATE 0.4
#define BEST_RATE 0.09
#define WORST_RATE 0.9

typedef struct {
    rs_panel *panel;
    rs_random random;
    int32_t n_rows;  /* in panel->order */
    int32_t n_awake; /* the first of those */
    int32_t n_swept; /* by the latest sweep */
    int64_t full_work, awake_work;
    int32_t sweeps, last_full_sweep;
    rs_sweep_result result, previous;
    double rate; /* of the violation's fall, as last seen */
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
    if (panel->is_cold) {
        plan.caution = rs_panel_is_nonnegative(panel) ? CAUTION : SIGNED_CAUTION;
        plan.relaxation = rs_panel_is_nonnegative(panel) ? 1 : SIGNED_FIRST_STEP;
    }
    panel->is_cold = false;

    rs_shuffle(&self->random, panel->order, self->n_awake);
    self->previous = self->result;
    panel->kernels->sweep(&panel->state, &plan, &self->result);
    if (self->n_awake <= self->n_swept) /* rows that have just woken say nothing of the rate */
        self->rate = total(&self->result.violation) / fmax(total(&self->previous.violation), DBL_MIN);
    self->n_swept = self->n_awake;
    self->sweeps++;
}

/* Along a path the slow directions' errors are handed on, so a point is not believed to converge faster than the first.
 */
static double expected_rate(const descent *self)
{
    return fmin(fmax(RATE_MARGIN * fmax(self->rate, self->panel->known_rate), BEST_RATE), WORST_RATE);
}

/* Of the violations that a sweep saw. In a small panel the rate is erratic and another sweep costs next to nothing, so
 * a sweep gets no credit for what it mended. */
static double share_left_behind(const descent *self)
{
    const double share = expected_rate(self) / (1 - expected_rate(self));
    return self->panel->n_entries < SMALL_PANEL ? fmax(share, 1) : share;
}

/* Whether the violations that the latest sweep left, times `shrinkage`, would meet the tolerance. */
static bool has_converged(const descent *self, double shrinkage, double tolerance, int32_t *n_unconverged)
{
    const rs_panel *panel = self->panel;
    const double share_left = shrinkage * share_left_behind(self);
    double excess = 0;
    *n_unconverged = 0;
    for (int32_t lane = 0; lane < panel->targets.count; lane++) {
        const rs_design_item *target = &panel->design->items[panel->targets.items[lane]];
        const double seen = self->result.violation.lane[lane];
        if (seen * target->scale <= RS_ROUNDING_NOISE * target->squares && seen >= self->previous.violation.lane[lane])
            continue;
        *n_unconverged += !(seen * share_left <= tolerance * tolerance);
        excess += (seen * share_left - pow(RS_MEAN_SHARE * tolerance, 2)) * target->scale;
    }
    return *n_unconverged == 0 && excess <= 0;
}

static float resting_slack(const descent *self)
{
    const double mean_step = total(&self->result.violation) / (double)(self->result.n_moved + 1);
    const float slack = (float)((self->sweeps == 1 ? FIRST_RESTING_SLACK : RESTING_SLACK) * mean_step);
    if (self->sweeps == 1)
        self->panel->first_resting_slack = slack;
    return slack;
}

/* Moves the rows with more than `enough` slack behind the awake ones, and gives the entries that the latest sweep
 * visited. */
static int64_t rest_idle_rows(descent *self, float enough)
{
    const rs_panel *panel = self->panel;
    int64_t work = 0;
    int64_t awake_work = 0;
    int32_t n_awake = 0;
    for (int32_t k = 0; k < self->n_swept; k++) {
        const int32_t index = panel->order[k];
        const rs_panel_row *row = &panel->state.rows[index];
        const bool is_awake = row->slack <= enough;
        const int64_t cost = (int64_t)row->length * (1 + (row->used != 0));
        panel->order[k] = panel->order[n_awake];
        panel->order[n_awake] = index;
        n_awake += is_awake;
        awake_work += is_awake * cost;
        work += cost;
    }
    self->n_awake = n_awake;
    self->awake_work = awake_work;
    self->full_work = self->n_swept == self->n_rows ? work : self->full_work;
    return work;
}

/* The less that resting saves, the slimmer the chance of ending for which a full sweep is worth trying. */
static bool should_wake_all(const descent *self, const rs_descent_rules *rules)
{
    const double saving = 1 - (double)self->awake_work / (double)(self->full_work + 1);
    int32_t n_unconverged = 0;
    return has_converged(self, expected_rate(self) * saving, rules->tolerance, &n_unconverged) ||
           self->sweeps + 1 == rules->max_sweeps || self->sweeps - self->last_full_sweep >= MOST_SWEEPS_AT_REST;
}

/* The rows that were idle at a path's last point sit out the first sweep, if that saves a good part of it. */
static void keep_resting(descent *self)
{
    self->n_swept = self->n_rows;
    rest_idle_rows(self, self->panel->first_resting_slack);
    if (3 * self->awake_work > 2 * self->full_work)
        self->n_awake = self->n_rows;
}

static descent start(rs_panel *panel, const rs_descent_rules *rules)
{
    panel->state.l1 = rules->l1;
    panel->state.l2 = rules->l2;
    rs_panel_need_residuals(panel);
    descent self = {.panel = panel, .random = rules->random, .n_rows = list_rows(panel)};
    self.rate = panel->known_rate > 0 ? panel->known_rate : UNKNOWN_RATE;
    self.n_awake = self.n_rows;
    if (panel->known_rate > 0 && rules->max_sweeps > 1)
        keep_resting(&self);
    self.n_swept = -1;
    for (int32_t lane = 0; lane < RS_PANEL_LANES; lane++)
        self.result.violation.lane[lane] = INFINITY;
    return self;
}

rs_descent_report rs_descend(rs_panel *panel, const rs_descent_rules *rules)
{
    descent self = start(panel, rules);
    int32_t n_unconverged = panel->targets.count;
    while (self.sweeps < rules->max_sweeps) {
        const bool can_judge = self.n_awake == self.n_rows && (!panel->is_cold || self.n_rows == 0);
        sweep(&self);
        if (can_judge) {
            self.last_full_sweep = self.sweeps;
            if (has_converged(&self, 1, rules->tolerance, &n_unconverged))
                break;
        }
        if (rs_is_interrupted(rules->interruption, rules->worker, rest_idle_rows(&self, resting_slack(&self))))
            break;
        if (should_wake_all(&self, rules))
            self.n_awake = self.n_rows;
    }
    if (panel->known_rate == 0)
        panel->known_rate = self.rate;
    return (rs_descent_report){self.sweeps, n_unconverged};
}
