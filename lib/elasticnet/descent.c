/* A sweep sees each violation just before it mends it. They shrink at a steady rate from sweep to sweep, so what a
 * sweep leaves behind is judged as the rest of that geometric series. Rows that are far from moving rest until a full
 * sweep, which alone can end the descent, is likely to do so. */
#include "elasticnet/descent.h"

#include "elasticnet/residuals.h"
#include "elasticnet/sweep.h"

#include <math.h>

enum { MOST_SWEEPS_AT_REST = 16 };

/* The rate is erratic where entries are few, and deceptive where sweeps are many. There a check also costs little. */
enum { FEW_ENTRIES = 1 << 16, MANY_SWEEPS = 10 };

/* A row rests if its slack is this many times the mean squared step. The first sweep's gradients are only estimates. */
#define RESTING_SLACK 1.0
#define FIRST_RESTING_SLACK 5.0

/* The rate worsens as the easy directions are used up, and is bounded so that no one sweep is trusted too far. */
#define RATE_MARGIN 1.4
#define UNKNOWN_RATE 0.4
#define BEST_RATE 0.09
#define WORST_RATE 0.9

/* Rounding gets a margin as the rate does. Fixed point is kept only if it has some room left beyond that. */
#define ROUNDING_WEIGHT 1.5
#define ROUNDING_MARGIN 2.0

/* Fixed point may blur the weights by this share of their size: with a huge l2 even 0 would meet the tolerance. */
#define MOST_BLUR 0.03

typedef struct {
    rs_panel *panel;
    rs_descent_rules rules;
    int32_t n_rows;  /* in panel->order */
    int32_t n_awake; /* the first of those */
    int32_t n_swept; /* by the latest sweep; -1 if the next is not to be compared with it */
    int64_t full_work, awake_work;
    int32_t sweeps, last_full_sweep;
    double rate; /* of the violation's fall, as last seen */
    rs_sweep latest, previous;
} descent;

/* Lists the rows that can matter under the present l1. */
static int32_t list_rows(rs_panel *panel)
{
    int32_t count = 0;
    for (int32_t index = 0; index < panel->n_rows; index++) {
        const rs_panel_row *row = &panel->state.rows[index];
        panel->order[count] = index;
        count += row->used || (row->reach > panel->state.l1 && row->squares >= RS_LEAST_SQUARES);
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
    self->previous = self->latest;
    self->latest = rs_sweep_panel(self->panel, self->n_awake, relaxation(self), &self->rules);

    /* Rows that have just woken say nothing of the rate, nor does the jolt that starts a point of a path. */
    if (self->n_awake <= self->n_swept && (self->sweeps > 1 || self->panel->known_rate == 0))
        self->rate = rs_lanes_total(&self->latest.seen) / fmax(rs_lanes_total(&self->previous.seen), DBL_MIN);
    self->n_swept = self->n_awake;
    self->sweeps++;
}

/* Along a path the slow directions' errors are handed on, so no point is believed to converge faster than the first. */
static double expected_rate(const descent *self)
{
    return fmin(fmax(RATE_MARGIN * fmax(self->rate, self->panel->known_rate), BEST_RATE), WORST_RATE);
}

/* Of the violations that a sweep saw. */
static double share_left_behind(const descent *self)
{
    return expected_rate(self) / (1 - expected_rate(self));
}

/* Whether the tolerance is met by `of_seen` times the violations that the latest sweep saw, and `of_rounding` times
 * those of its rounding. */
static bool meets_tolerance(const descent *self, double of_seen, double of_rounding, int32_t *n_unconverged)
{
    const rs_panel *panel = self->panel;
    const double limit = self->rules.tolerance * self->rules.tolerance;
    double excess = 0;
    *n_unconverged = 0;
    for (int32_t lane = 0; lane < panel->targets.count; lane++) {
        const rs_design_item *target = &panel->design->items[panel->targets.items[lane]];
        const double seen = self->latest.seen.lane[lane];
        const double rounding = self->latest.rounding.lane[lane];
        if (rounding == 0 &&
            rs_has_stalled(seen * target->scale, self->previous.seen.lane[lane] * target->scale, target->squares))
            continue;
        const double left = of_seen * seen + of_rounding * rounding;
        *n_unconverged += !(left <= limit);
        excess +=
            left * target->scale - rs_mean_allowance(self->rules.tolerance, target->scale, panel->design->mean_scale);
    }
    return *n_unconverged == 0 && excess <= 0;
}

/* After a full sweep. */
static bool has_converged(const descent *self, int32_t *n_unconverged)
{
    if (!meets_tolerance(self, share_left_behind(self), ROUNDING_WEIGHT, n_unconverged))
        return false;
    if (self->panel->n_entries > FEW_ENTRIES && self->sweeps < MANY_SWEEPS)
        return true;
    const descent checked = {self->panel, self->rules,
                             .latest = rs_check_panel(self->panel, self->n_rows, &self->rules)};
    return meets_tolerance(&checked, 1, 0, n_unconverged);
}

/* Whether fixed point has done what it can: its rounding is too coarse, and is most of what is left; or the violations
 * have stopped falling, as they do when a residual wraps round. */
static bool needs_floats(const descent *self)
{
    int32_t n_unconverged = 0;
    const rs_sweep *latest = &self->latest;
    const bool is_coarse = latest->blur > MOST_BLUR || !meets_tolerance(self, 0, ROUNDING_MARGIN, &n_unconverged);
    const bool is_at_floor =
        rs_lanes_total(&latest->seen) * expected_rate(self) <= 2 * rs_lanes_total(&latest->rounding);
    return rs_residuals_are_fixed(self->panel) && ((is_coarse && is_at_floor) || self->rate >= 1);
}

static float resting_slack(const descent *self)
{
    const double mean_step = rs_lanes_total(&self->latest.seen) / (double)(self->latest.n_moved + 1);
    const float slack = (float)((self->sweeps == 1 ? FIRST_RESTING_SLACK : RESTING_SLACK) * mean_step);
    if (self->sweeps == 1)
        self->panel->first_resting_slack = slack;
    return slack;
}

/* Moves the rows with more than `enough` slack behind the awake ones. */
static void rest_idle_rows(descent *self, float enough)
{
    const rs_panel *panel = self->panel;
    int64_t work = 0;
    int64_t awake_work = 0;
    int32_t n_awake = 0;
    for (int32_t k = 0; k < self->n_swept; k++) {
        const int32_t index = panel->order[k];
        const rs_panel_row *row = &panel->state.rows[index];
        const bool is_awake = row->slack <= enough;
        const int64_t cost = (int64_t)row->n_strides * (1 + (row->used != 0));
        panel->order[k] = panel->order[n_awake];
        panel->order[n_awake] = index;
        n_awake += is_awake;
        awake_work += is_awake * cost;
        work += cost;
    }
    self->n_awake = n_awake;
    self->awake_work = awake_work;
    self->full_work = self->n_swept == self->n_rows ? work : self->full_work;
}

/* The less that resting saves, the slimmer the chance of ending for which a full sweep is worth trying. */
static bool should_wake_all(const descent *self)
{
    const double saving = 1 - (double)self->awake_work / (double)(self->full_work + 1);
    int32_t n_unconverged = 0;
    return meets_tolerance(self, expected_rate(self) * saving * share_left_behind(self), ROUNDING_WEIGHT,
                           &n_unconverged) ||
           self->sweeps + 1 == self->rules.max_sweeps || self->sweeps - self->last_full_sweep >= MOST_SWEEPS_AT_REST;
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
    descent self = {.panel = panel, .rules = *rules, .n_rows = list_rows(panel)};
    self.rate = panel->known_rate > 0 ? panel->known_rate : UNKNOWN_RATE;
    self.n_awake = self.n_rows;
    if (panel->known_rate > 0 && rules->max_sweeps > 1)
        keep_resting(&self);
    self.n_swept = -1;
    for (int32_t lane = 0; lane < RS_PANEL_LANES; lane++)
        self.latest.seen.lane[lane] = INFINITY;
    return self;
}

/* Returns false if it must go on in floats. */
static bool sweep_to_end(descent *self, int32_t *n_unconverged)
{
    *n_unconverged = self->panel->targets.count;
    while (self->sweeps < self->rules.max_sweeps && !self->latest.is_interrupted) {
        const bool is_full = self->n_awake == self->n_rows && (!self->panel->is_cold || self->n_rows == 0);
        sweep(self);
        if (is_full && !self->latest.is_interrupted) {
            self->last_full_sweep = self->sweeps;
            if (has_converged(self, n_unconverged))
                return self->latest.blur <= MOST_BLUR;
        }
        if (needs_floats(self))
            return false;
        rest_idle_rows(self, resting_slack(self));
        if (should_wake_all(self))
            self->n_awake = self->n_rows;
    }
    return true;
}

/* Goes on from the present weights, whatever became of their residuals. */
static recsys_status finish_in_floats(descent *self, rs_descent_report *report)
{
    rs_panel *panel = self->panel;
    if (panel->has_residuals)
        rs_residuals_measure(panel, true, report->squares);
    RS_TRY(rs_residuals_start(panel, &self->rules, false));
    self->n_awake = self->n_rows;
    self->n_swept = -1;
    self->rate = self->rate < 1 ? self->rate : UNKNOWN_RATE;
    sweep_to_end(self, &report->n_unconverged);
    rs_residuals_measure(panel, self->rules.is_last, report->squares);
    return RECSYS_OK;
}

recsys_status rs_descend(rs_panel *panel, const rs_descent_rules *rules, rs_descent_report *report)
{
    descent self = start(panel, rules);
    if (!panel->has_residuals)
        RS_TRY(rs_residuals_start(panel, rules, true));
    if (!sweep_to_end(&self, &report->n_unconverged) || !rs_residuals_measure(panel, rules->is_last, report->squares))
        RS_TRY(finish_in_floats(&self, report));
    if (panel->known_rate == 0)
        panel->known_rate = self.rate;
    report->sweeps = self.sweeps;
    return RECSYS_OK;
}
