/* A sweep sees each violation just before it mends it. They shrink at a steady rate from sweep to sweep, so what a
 * sweep leaves behind is judged as the rest of that geometric series. Rows that are far from moving rest until a full
 * sweep, which alone can end the descent, is likely to do so. */
#include "elasticnet/sweeps/sweeps.h"

#include "elasticnet/sweeps/residuals.h"
#include "elasticnet/sweeps/tuning.h"

#include <math.h>
#include <string.h>

enum { ENTRIES_PER_SLICE = 1 << 22, VISITS_PER_ENTRY = 2 };

/* Violations are those of stopping.h, for each lane. */
typedef struct {
    rs_lanes seen;            /* the violations that it met and mended */
    rs_lanes rounding;        /* those that it left, by rounding to fixed point */
    double relative_rounding; /* that rounding's size over the weights' */
    int64_t n_moved;          /* weights */
    bool is_interrupted;
} sweep_result;

typedef struct {
    rs_panel *panel;
    rs_solver_rules rules;
    int32_t n_rows;  /* in panel->order */
    int32_t n_awake; /* the first of those */
    int32_t n_swept; /* by the latest sweep; -1 if the next is not to be compared with it */
    int64_t full_work, awake_work;
    int32_t sweeps, last_full_sweep;
    double rate; /* of the violation's fall, as last seen */
    sweep_result latest, previous;
} solver;

/* After a share t of the first sweep, R s should be about t times what it will be at the end, so it is held against
 * about t r_target. Otherwise the first items would take the weight of all. */
static double share_of_targets(const rs_panel *panel, double t)
{
    const double first = rs_panel_is_nonnegative(panel) ? FIRST_SHARE : SIGNED_FIRST_SHARE;
    return panel->is_cold ? first + (1 - first) * t : 1;
}

static int64_t count_slices(const rs_panel *panel, int32_t n_rows)
{
    const int64_t n_first = panel->is_cold ? rs_min(FIRST_SLICES, n_rows / FEWEST_ROWS_PER_SLICE) : 0;
    return rs_max(n_first, panel->n_entries / ENTRIES_PER_SLICE + 1);
}

/* A step also makes up for the last rounding, which was about as large as this one. */
static sweep_result sum_up(const rs_panel *panel, const rs_sweep_sums *sums, float relaxation, bool is_interrupted)
{
    sweep_result sweep = {.n_moved = sums->n_moved, .is_interrupted = is_interrupted};
    for (int32_t lane = 0; lane < RS_PANEL_LANES; lane++) {
        const float steps = sums->steps.lane[lane] / (relaxation * relaxation);
        sweep.seen.lane[lane] = fmaxf(steps - sums->rounding.lane[lane], 0) * panel->state.inverse_scale.lane[lane];
        sweep.rounding.lane[lane] = sums->rounding.lane[lane] * panel->state.inverse_scale.lane[lane];
    }
    sweep.relative_rounding = sqrt(rs_lanes_total(&sums->rounding) / fmax(rs_lanes_total(&sums->sizes), DBL_MIN));
    return sweep;
}

/* Between slices a sweep can be interrupted, and the first takes in more of the targets. The early slices are the
 * shortest, since the share then grows fastest. */
static sweep_result run_in_slices(rs_panel *panel, rs_sweep_plan whole, const rs_solver_rules *rules)
{
    const int64_t n_slices = count_slices(panel, whole.count);
    rs_sweep_sums sums = {0};
    bool is_interrupted = false;
    for (int64_t slice = 1, first = 0; slice <= n_slices && !is_interrupted; slice++) {
        const int64_t end = whole.count * slice / n_slices * slice / n_slices;
        const double t = (double)(first + end + 1) / 2 / (whole.count + 1.0);
        rs_sweep_plan plan = whole;
        plan.order += first;
        plan.count = (int32_t)(end - first);
        plan.share = rs_residuals_raise_share(panel, share_of_targets(panel, t));
        panel->kernels->sweep(&panel->state, &plan, &sums);
        is_interrupted = rs_is_interrupted(rules->watch, rules->worker, VISITS_PER_ENTRY * panel->n_entries / n_slices);
        first = end;
    }
    rs_residuals_raise_share(panel, 1);
    panel->is_cold = false;
    return sum_up(panel, &sums, whole.relaxation, is_interrupted);
}

/* Lists the rows that can matter under the present l1. */
static int32_t list_rows(rs_panel *panel)
{
    int32_t count = 0;
    for (int32_t index = 0; index < panel->n_rows; index++) {
        const rs_panel_row *row = &panel->state.rows[index];
        panel->order[count] = index;
        count += row->used || (row->most_correlation > panel->state.l1 && row->squares >= RS_LEAST_SQUARES);
    }
    return count;
}

/* Longer steps pay only where convergence is slow. */
static float relaxation(const solver *self)
{
    if (self->panel->is_cold && !rs_panel_is_nonnegative(self->panel))
        return SIGNED_FIRST_STEP;
    return self->sweeps > 2 && self->rate > 0.15 ? (float)fmin(1 + 0.8 * self->rate, 1.6) : 1;
}

static void sort_by_length(const rs_panel *panel, int32_t run[RUN_LENGTH])
{
    enum { N_LENGTHS = 16 };
    int32_t starts[N_LENGTHS + 1] = {0}, rows[RUN_LENGTH], lengths[RUN_LENGTH];
    for (int32_t k = 0; k < RUN_LENGTH; k++) {
        rows[k] = run[k];
        lengths[k] = (int32_t)rs_min(panel->state.rows[run[k]].n_strides, N_LENGTHS - 1);
        starts[lengths[k] + 1]++;
    }
    for (int32_t length = 0; length < N_LENGTHS; length++)
        starts[length + 1] += starts[length];
    for (int32_t k = 0; k < RUN_LENGTH; k++)
        run[starts[lengths[k]]++] = rows[k];
}

static void shuffle_runs(rs_random *random, int32_t *order, int64_t n_runs)
{
    for (int64_t last = n_runs - 1; last > 0; last--) {
        int32_t *a = order + last * RUN_LENGTH, *b = order + rs_random_below(random, last + 1) * RUN_LENGTH;
        for (int32_t k = 0; k < RUN_LENGTH; k++) {
            const int32_t moved = a[k];
            a[k] = b[k];
            b[k] = moved;
        }
    }
}

/* Short columns lose much of their time to mispredicted ends of loops. So the shuffled rows are cut into runs, each
 * sorted by length, and the next few sweeps shuffle only the runs. */
static void order_rows(solver *self)
{
    const rs_panel *panel = self->panel;
    const int64_t n_runs = self->n_awake / RUN_LENGTH;
    const bool has_runs = n_runs >= FEWEST_RUNS && panel->n_entries < (int64_t)SHORT_COLUMN * panel->n_rows;
    if (has_runs && self->sweeps % SWEEPS_PER_SHUFFLE != 0) {
        shuffle_runs(&self->rules.random, panel->order, n_runs);
        return;
    }
    rs_shuffle(&self->rules.random, panel->order, self->n_awake);
    for (int64_t run = 0; has_runs && run < n_runs; run++)
        sort_by_length(panel, panel->order + run * RUN_LENGTH);
}

static void sweep(solver *self)
{
    self->previous = self->latest;
    order_rows(self);
    self->latest =
        run_in_slices(self->panel, (rs_sweep_plan){self->panel->order, self->n_awake, relaxation(self)}, &self->rules);

    /* Rows that have just woken say nothing of the rate, nor does the jolt that starts a point of a path. */
    if (self->n_awake <= self->n_swept && (self->sweeps > 1 || self->panel->known_rate == 0))
        self->rate = rs_lanes_total(&self->latest.seen) / fmax(rs_lanes_total(&self->previous.seen), DBL_MIN);
    self->n_swept = self->n_awake;
    self->sweeps++;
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

/* After a full sweep. */
static bool has_converged(const solver *self, uint32_t *unconverged)
{
    if (!meets_tolerance(self, share_left_behind(self), ROUNDING_WEIGHT, unconverged))
        return false;
    if (self->panel->n_entries > FEW_ENTRIES && self->sweeps < MANY_SWEEPS)
        return true;
    const rs_sweep_plan check = {self->panel->order, self->n_rows, 1, .is_dry_run = true};
    const solver checked = {self->panel, self->rules, .latest = run_in_slices(self->panel, check, &self->rules)};
    return meets_tolerance(&checked, 1, 0, unconverged);
}

/* Whether fixed point has done what it can: its rounding is too coarse, and is most of what is left; or the violations
 * have stopped falling, as they do when a residual wraps round. */
static bool needs_floats(const solver *self)
{
    uint32_t unconverged = 0;
    const sweep_result *latest = &self->latest;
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

/* Moves the rows with more than `enough` slack behind the awake ones. */
static void rest_idle_rows(solver *self, float enough)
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
static bool should_wake_all(const solver *self)
{
    const double saving = 1 - (double)self->awake_work / (double)(self->full_work + 1);
    uint32_t unconverged = 0;
    return meets_tolerance(self, expected_rate(self) * saving * share_left_behind(self), ROUNDING_WEIGHT,
                           &unconverged) ||
           self->sweeps + 1 == self->rules.max_sweeps || self->sweeps - self->last_full_sweep >= MOST_SWEEPS_AT_REST;
}

/* The rows that were idle at a path's last point sit out the first sweep, if that saves a good part of it. */
static void keep_resting(solver *self)
{
    self->n_swept = self->n_rows;
    rest_idle_rows(self, self->panel->first_resting_slack);
    if (3 * self->awake_work > 2 * self->full_work)
        self->n_awake = self->n_rows;
}

static solver start(rs_panel *panel, const rs_solver_rules *rules)
{
    panel->state.l1 = rules->l1;
    panel->state.l2 = rules->l2;
    solver self = {.panel = panel, .rules = *rules, .n_rows = list_rows(panel)};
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
static bool sweep_to_end(solver *self, uint32_t *unconverged)
{
    *unconverged = UINT32_MAX;
    while (self->sweeps < self->rules.max_sweeps && !self->latest.is_interrupted) {
        const bool is_full = self->n_awake == self->n_rows && (!self->panel->is_cold || self->n_rows == 0);
        sweep(self);
        if (is_full && !self->latest.is_interrupted) {
            self->last_full_sweep = self->sweeps;
            if (has_converged(self, unconverged))
                return self->latest.relative_rounding <= MOST_RELATIVE_ROUNDING;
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
static recsys_status finish_in_floats(solver *self, rs_panel_report *report)
{
    rs_panel *panel = self->panel;
    if (panel->has_residuals)
        rs_residuals_sum_squares(panel, true, report->squares);
    RS_TRY(rs_residuals_start(panel, &self->rules, false));
    self->n_awake = self->n_rows;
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
        panel->kernels->extrapolate(&panel->state, panel->n_rows, share, earlier);
    else
        memcpy(earlier, panel->state.weights, (size_t)panel->n_rows * (size_t)panel->width * sizeof *earlier);
}
