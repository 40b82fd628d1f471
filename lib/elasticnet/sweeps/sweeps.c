/* A sweep sees each violation just before it mends it. They shrink at a steady rate from sweep to sweep, so what a
 * sweep leaves behind is judged as the rest of that geometric series. Rows that are far from moving rest until a full
 * sweep, which alone can end the descent, is likely to do so.
 *
 * On sparse data the work is uneven: a few rows have weights in many lanes, and most in one or two. So the busy rows
 * get a pass of their own after each sweep. If the violations also fall fast, a whole sweep would overshoot the
 * tolerance many times, so the last may end as soon as the rows visited, taken as a sample, show that enough has been
 * done. */
#include "elasticnet/sweeps/sweeps.h"

#include "elasticnet/sweeps/order.h"
#include "elasticnet/sweeps/pass.h"
#include "elasticnet/sweeps/residuals.h"
#include "elasticnet/sweeps/tuning.h"

#include <math.h>
#include <string.h>

typedef struct {
    rs_pass_result latest, previous; /* sweeps */
    rs_lanes seen_by_busy;           /* the violations that the busy rows mended before the latest sweep */
    rs_panel *panel;
    rs_solver_rules rules;
    rs_row_order order;
    int32_t n_swept; /* rows, by the latest sweep; -1 if the next is not to be compared with it */
    int32_t sweeps, last_full_sweep;
    double rate; /* of the violation's fall, as last seen */
} solver;

/* Longer steps pay only where convergence is slow. */
static float relaxation(const solver *self)
{
    if (self->panel->is_cold && !rs_panel_is_nonnegative(self->panel))
        return SIGNED_FIRST_STEP;
    return self->sweeps > 2 && self->rate > 0.15 ? (float)fmin(1 + 0.8 * self->rate, 1.6) : 1;
}

/* Along a path the slow directions' errors are handed on, so no point is believed to converge faster than the first. */
static double expected_rate(const solver *self)
{
    return fmin(fmax(RATE_MARGIN * fmax(self->rate, self->panel->known_rate), BEST_RATE), WORST_RATE);
}

/* Of the violations that a sweep saw. */
static double share_left_behind(const solver *self)
{
    return expected_rate(self) / (1 - expected_rate(self));
}

/* Whether the tolerance is met by `of_seen` times the violations that the latest sweep saw, and `of_rounding` times
 * those of its rounding. */
static bool meets_tolerance(const solver *self, double of_seen, double of_rounding, uint32_t *unconverged)
{
    const rs_panel *panel = self->panel;
    const double limit = self->rules.tolerance * self->rules.tolerance;
    double excess = 0;
    *unconverged = 0;
    for (int32_t lane = 0; lane < panel->targets.count; lane++) {
        const rs_design_item *target = &panel->design->items[panel->targets.items[lane]];
        const double seen = self->latest.seen.lane[lane];
        const double rounding = self->latest.rounding.lane[lane];
        if (rounding == 0 &&
            rs_has_stalled(seen * target->scale, self->previous.seen.lane[lane] * target->scale, target->squares))
            continue;
        const double left = of_seen * seen + of_rounding * rounding;
        *unconverged |= (uint32_t) !(left <= limit) << lane;
        excess +=
            left * target->scale - rs_mean_allowance(self->rules.tolerance, target->scale, panel->design->mean_scale);
    }
    return *unconverged == 0 && excess <= 0;
}

/* Whether what the sweeps have seen is a good guide to what is left, in a fit so large that a check is worth saving. */
static bool is_brisk(const solver *self)
{
    return rs_csr_n_entries(self->panel->design->by_user) > FEW_ENTRIES && rs_goes_in_runs(&self->order) &&
           fmax(self->rate, self->panel->known_rate) <= BRISK_RATE;
}

/* Whether the latest sweep may stop when it has visited this share of the rows. A target's violation can lie in a few
 * rows that such a sample misses, but those are busy, and were visited just before. */
static bool has_done_enough(const solver *self, double visited)
{
    bool is_calm = is_brisk(self);
    for (int32_t lane = 0; lane < RS_PANEL_LANES; lane++)
        is_calm &= LEFT_BY_BUSY * self->seen_by_busy.lane[lane] <= self->rules.tolerance * self->rules.tolerance;
    uint32_t unconverged = 0;
    return is_calm &&
           meets_tolerance(self, 1 - visited + visited * share_left_behind(self), ROUNDING_WEIGHT, &unconverged);
}

/* Gives true if it could end the descent before its own end. */
static bool sweep(solver *self)
{
    /* Rows that have just woken say nothing of the rate, nor does the jolt that starts a point of a path. */
    const bool shows_rate = self->order.n_awake <= self->n_swept && (self->sweeps > 1 || self->panel->known_rate == 0);
    const bool may_end_early =
        shows_rate && self->sweeps > 1 && self->order.n_awake == self->order.n_rows && rs_goes_in_runs(&self->order);
    rs_shuffle_rows(&self->order, &self->rules.random);
    const rs_sweep_plan plan = {self->panel->order, self->order.n_awake, relaxation(self)};
    rs_pass pass = rs_pass_start(self->panel, &self->rules, plan, may_end_early ? LAST_SLICES : 1);
    self->previous = self->latest;
    self->n_swept = plan.count;
    self->sweeps++;
    for (;;) {
        const bool has_more = rs_pass_go_on(&pass);
        if (has_more && !may_end_early)
            continue;
        self->latest = rs_pass_sum_up(&pass);
        if (shows_rate)
            self->rate = (rs_lanes_total(&self->seen_by_busy) + rs_lanes_total(&self->latest.seen)) /
                         fmax(rs_lanes_total(&self->previous.seen), DBL_MIN);
        if (!has_more)
            return false;
        if (has_done_enough(self, rs_pass_progress(&pass)))
            return true;
    }
}

/* After a full sweep. */
static bool has_converged(const solver *self, uint32_t *unconverged)
{
    if (!meets_tolerance(self, share_left_behind(self), ROUNDING_WEIGHT, unconverged))
        return false;
    const bool is_steady = self->panel->n_entries > FEW_ENTRIES && self->latest.n_moved > FEW_MOVES;
    if ((is_steady || is_brisk(self)) && self->sweeps < MANY_SWEEPS)
        return true;
    const rs_sweep_plan check = {self->panel->order, self->order.n_rows, 1, .is_dry_run = true};
    const solver checked = {rs_pass_over(self->panel, &self->rules, check), .panel = self->panel, .rules = self->rules};
    return meets_tolerance(&checked, 1, 0, unconverged);
}

/* Whether fixed point has done what it can: its rounding is too coarse, and is most of what is left; or the violations
 * have stopped falling, as they do when a residual wraps round. */
static bool needs_floats(const solver *self)
{
    uint32_t unconverged = 0;
    const rs_pass_result *latest = &self->latest;
    const bool is_coarse =
        latest->relative_rounding > MOST_RELATIVE_ROUNDING || !meets_tolerance(self, 0, ROUNDING_MARGIN, &unconverged);
    const bool is_at_floor =
        rs_lanes_total(&latest->seen) * expected_rate(self) <= 2 * rs_lanes_total(&latest->rounding);
    return rs_residuals_are_fixed(self->panel) && ((is_coarse && is_at_floor) || self->rate >= 1);
}

static float resting_slack(const solver *self)
{
    const double mean_step = rs_lanes_total(&self->latest.seen) / (double)(self->latest.n_moved + 1);
    const float slack = (float)((self->sweeps == 1 ? FIRST_RESTING_SLACK : RESTING_SLACK) * mean_step);
    if (self->sweeps == 1)
        self->panel->first_resting_slack = slack;
    return slack;
}

/* The less that resting saves, the slimmer the chance of ending for which a full sweep is worth trying. */
static bool should_wake_all(const solver *self)
{
    const double saving = 1 - (double)self->order.awake_work / (double)(self->order.full_work + 1);
    uint32_t unconverged = 0;
    return meets_tolerance(self, expected_rate(self) * saving * share_left_behind(self), ROUNDING_WEIGHT,
                           &unconverged) ||
           self->sweeps + 1 == self->rules.max_sweeps || self->sweeps - self->last_full_sweep >= MOST_SWEEPS_AT_REST;
}

/* Gives the busy rows their pass. Resting would cost the next sweep its right to end the descent, so this tells whether
 * enough rows are idle for that to pay. */
static bool visit_busy_rows(solver *self, float enough)
{
    double idle_share = 0;
    const int32_t count = rs_list_busy_rows(&self->order, &self->latest, enough, &idle_share);
    const rs_pass_result busy = rs_pass_over(self->panel, &self->rules, (rs_sweep_plan){self->panel->busy, count, 1});
    self->seen_by_busy = busy.seen;
    return idle_share >= LEAST_IDLE_SHARE;
}

static void prepare_next_sweep(solver *self)
{
    const float enough = resting_slack(self);
    self->seen_by_busy = (rs_lanes){0};
    if (rs_goes_in_runs(&self->order) && !visit_busy_rows(self, enough) && self->order.n_awake == self->order.n_rows)
        return;
    rs_rest_idle_rows(&self->order, self->n_swept, enough);
    if (should_wake_all(self))
        self->order.n_awake = self->order.n_rows;
}

/* The rows that were idle at a path's last point sit out the first sweep, if that saves a good part of it. */
static void keep_resting(rs_row_order *order)
{
    rs_rest_idle_rows(order, order->n_rows, order->panel->first_resting_slack);
    if (3 * order->awake_work > 2 * order->full_work)
        order->n_awake = order->n_rows;
}

static solver start(rs_panel *panel, const rs_solver_rules *rules)
{
    panel->state.l1 = rules->l1;
    panel->state.l2 = rules->l2;
    solver self = {.panel = panel, .rules = *rules, .order = rs_list_rows(panel), .n_swept = -1};
    self.rate = panel->known_rate > 0 ? panel->known_rate : UNKNOWN_RATE;
    if (panel->known_rate > 0 && rules->max_sweeps > 1)
        keep_resting(&self.order);
    for (int32_t lane = 0; lane < RS_PANEL_LANES; lane++)
        self.latest.seen.lane[lane] = INFINITY;
    return self;
}

/* Returns false if it must go on in floats. */
static bool sweep_to_end(solver *self, uint32_t *unconverged)
{
    const rs_row_order *order = &self->order;
    *unconverged = UINT32_MAX;
    while (self->sweeps < self->rules.max_sweeps && !self->latest.is_interrupted) {
        const bool is_full = order->n_awake == order->n_rows && (!self->panel->is_cold || order->n_rows == 0);
        const bool has_ended_early = sweep(self);
        if (is_full && !self->latest.is_interrupted) {
            self->last_full_sweep = self->sweeps;
            *unconverged = 0;
            if (has_ended_early || has_converged(self, unconverged))
                return self->latest.relative_rounding <= MOST_RELATIVE_ROUNDING;
        }
        if (needs_floats(self))
            return false;
        if (self->sweeps < self->rules.max_sweeps && !self->latest.is_interrupted)
            prepare_next_sweep(self);
    }
    return true;
}

/* Goes on from the present weights, whatever became of their residuals. */
static recsys_status finish_in_floats(solver *self, rs_panel_report *report)
{
    rs_panel *panel = self->panel;
    if (panel->has_residuals)
        rs_residuals_sum_squares(panel, true, report->squares);
    RS_TRY(rs_residuals_start(panel, &self->rules, false));
    self->order.n_awake = self->order.n_rows;
    self->n_swept = -1;
    self->rate = self->rate < 1 ? self->rate : UNKNOWN_RATE;
    sweep_to_end(self, &report->unconverged);
    rs_residuals_sum_squares(panel, self->rules.is_last, report->squares);
    return RECSYS_OK;
}

recsys_status rs_solve_by_sweeps(rs_panel *panel, const rs_solver_rules *rules, rs_panel_report *report)
{
    solver self = start(panel, rules);
    if (!panel->has_residuals)
        RS_TRY(rs_residuals_start(panel, rules, true));
    if (!sweep_to_end(&self, &report->unconverged) || !rs_residuals_sum_squares(panel, rules->is_last, report->squares))
        RS_TRY(finish_in_floats(&self, report));
    if (panel->known_rate == 0)
        panel->known_rate = self.rate;
    report->sweeps = self.sweeps;
    return RECSYS_OK;
}

static double log_ratio(double to, double from)
{
    return to > 0 && from > 0 ? log(to) - log(from) : 0;
}

/* The next step of the penalties' logarithms, projected on the last one, as a multiple of it from 0 to 1. */
static float step_share(const rs_penalty three[3])
{
    const rs_penalty last = {log_ratio(three[1].l1, three[0].l1), log_ratio(three[1].l2, three[0].l2)};
    const rs_penalty next = {log_ratio(three[2].l1, three[1].l1), log_ratio(three[2].l2, three[1].l2)};
    const double along = last.l1 * next.l1 + last.l2 * next.l2;
    return along > 0 ? (float)fmin(along / (last.l1 * last.l1 + last.l2 * last.l2), 1) : 0;
}

void rs_follow_secant(rs_panel *panel, const rs_penalty *penalties, int32_t point, float *earlier)
{
    /* On the Gram matrix sweeps are cheap, and the correlations that a move would spoil are not. */
    const float share = point >= 2 && panel->has_residuals ? SECANT_DAMPING * step_share(penalties + point - 2) : 0;
    if (share > 0)
        panel->loops->extrapolate(&panel->state, panel->n_rows, share, earlier);
    else
        memcpy(earlier, panel->state.weights, (size_t)panel->n_rows * (size_t)panel->width * sizeof *earlier);
}
