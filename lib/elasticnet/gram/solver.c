/* A target is solved for several points of a path in a row, while its rows of G are in the cache and its block is
 * gathered. The solutions then wait, and are handed to the panel a point at a time. */
#include "elasticnet/gram/solver.h"

#include "core/memory.h"
#include "elasticnet/gram/count.h"
#include "elasticnet/gram/target.h"
#include "elasticnet/gram/tuning.h"

#include <string.h>

enum { POINTS_IN_A_ROW = 16 };

typedef struct {
    int32_t n_members;
    rs_target_report report;
} solution;

struct rs_gram_solver {
    const rs_design *design;
    rs_panel *panel;
    const rs_gram_matrix *gram; /* the design's, or `own` */
    rs_gram_matrix own;         /* of the panel's rows, where the design's is not whole */
    rs_gram_target target;
    bool is_given_up; /* after the points that are solved */

    int32_t n_solved, n_handed_over; /* points */
    solution solutions[POINTS_IN_A_ROW][RS_PANEL_LANES];
    int32_t *members; /* lanes x capacity */
    float *weights;   /* points x lanes x capacity */
};

/* The number of weights at which the two methods cost the same. */
static int32_t break_even(const rs_csr *ratings, int64_t panel_entries, int32_t n_items)
{
    return rs_weights_within(rs_cost_of_sweeps(panel_entries, ratings->n_rows), n_items);
}

/* The most indices that a panel's Gram matrix has. */
static int32_t most_indices(const rs_csr *ratings, int32_t gram_size)
{
    return gram_size == ratings->n_columns ? gram_size : rs_gram_block_room(gram_size);
}

static int32_t most_members(const rs_csr *ratings, int32_t gram_size)
{
    const int32_t size = most_indices(ratings, gram_size);
    const int64_t most_weights = break_even(ratings, rs_csr_n_entries(ratings), size);
    return (int32_t)rs_min(rs_gram_block_room(size), MEMBERS_PER_WEIGHT * most_weights + 4 * (int64_t)FEWEST_ADMITTED);
}

double rs_gram_solver_bytes(const rs_csr *ratings, int32_t gram_size)
{
    const int32_t capacity = most_members(ratings, gram_size);
    const double own = gram_size == ratings->n_columns ? 0 : rs_gram_bytes(rs_gram_block_room(gram_size));
    return own + rs_gram_bytes(capacity) + (POINTS_IN_A_ROW + 1.0) * RS_PANEL_LANES * capacity * sizeof(float);
}

static recsys_status alloc_arrays(rs_gram_solver *self, int32_t simd)
{
    const rs_design *design = self->design;
    const int32_t size = most_indices(design->by_user, design->gram.size);
    const int32_t capacity = most_members(design->by_user, design->gram.size);
    float *cells = NULL;
    if (!design->gram.is_whole)
        RS_TRY(RS_ALLOC(cells, (int64_t)size * rs_gram_stride(size)));
    self->own.cells = cells;
    RS_TRY(RS_ALLOC(self->members, (int64_t)RS_PANEL_LANES * capacity));
    RS_TRY(RS_ALLOC(self->weights, (int64_t)POINTS_IN_A_ROW * RS_PANEL_LANES * capacity));
    return rs_gram_target_alloc(size, capacity, simd, &self->target);
}

recsys_status rs_gram_solver_new(const rs_design *design, int32_t simd, rs_gram_solver **out)
{
    rs_gram_solver *self = NULL;
    RS_TRY(RS_CALLOC(self, 1));
    self->design = design;
    const recsys_status status = alloc_arrays(self, simd);
    if (status == RECSYS_OK)
        *out = self;
    else
        rs_gram_solver_free(self);
    return status;
}

void rs_gram_solver_free(rs_gram_solver *self)
{
    if (!self)
        return;
    rs_gram_target_free(&self->target);
    rs_free(self->own.cells);
    rs_free(self->members);
    rs_free(self->weights);
    rs_free(self);
}

static int32_t item_at(const rs_gram_solver *self, int32_t index)
{
    return self->gram == &self->own ? self->panel->state.rows[index].item : self->gram->items[index];
}

static int32_t index_of(const rs_gram_solver *self, int32_t item)
{
    return self->gram == &self->own ? self->panel->row_of[item] - 1 : self->gram->index_of[item];
}

void rs_gram_solver_open(rs_gram_solver *self, rs_panel *panel)
{
    self->panel = panel;
    self->n_solved = self->n_handed_over = 0;
    self->gram = self->design->gram.is_whole ? &self->design->gram : &self->own;
    self->is_given_up = self->gram == &self->own && !rs_panel_gram_fill(panel, &self->own);
    for (int32_t index = 0; !self->is_given_up && index < self->gram->stride; index++) {
        const float squares = index < self->gram->size ? self->design->items[item_at(self, index)].squares : 0;
        self->target.squares[index] = squares < RS_LEAST_SQUARES ? INFINITY : squares;
        self->target.l2_scales[index] = index < self->gram->size ? rs_l2_scale(self->design, item_at(self, index)) : 1;
    }
}

static int32_t *members_of(const rs_gram_solver *self, int32_t lane)
{
    return self->members + (int64_t)lane * self->target.capacity;
}

static float *weights_of(const rs_gram_solver *self, int32_t point, int32_t lane)
{
    return self->weights + ((int64_t)point * RS_PANEL_LANES + lane) * self->target.capacity;
}

/* Starts the target with the lane's weights; false if they are too many. */
static bool load_lane(rs_gram_solver *self, int32_t lane)
{
    const rs_panel *panel = self->panel;
    rs_gram_target *target = &self->target;
    rs_gram_target_start(target, index_of(self, panel->targets.items[lane]));
    for (int32_t row = 0; !panel->is_cold && row < panel->n_rows; row++)
        if (panel->state.rows[row].used >> lane & 1) {
            if (target->set.count == target->capacity)
                return false;
            rs_gram_target_admit(target, index_of(self, panel->state.rows[row].item),
                                 rs_panel_weights(panel, row)[lane]);
        }
    return true;
}

static bool solve_point(rs_gram_solver *self, int32_t point, int32_t lane, const rs_solver_rules *rules)
{
    const rs_panel *panel = self->panel;
    rs_gram_target *target = &self->target;
    /* The first target decides for the panel; giving up later wastes more. */
    const int32_t most_weights =
        lane == 0 ? break_even(self->design->by_user, panel->n_entries, self->gram->size) : target->capacity;
    solution *result = &self->solutions[point][lane];
    if (rs_is_interrupted(rules->watch, rules->worker, panel->n_entries / panel->width) ||
        !rs_gram_target_solve(target, &self->design->items[panel->targets.items[lane]], rules, most_weights,
                              &result->report))
        return false;
    result->n_members = target->set.count;
    memcpy(members_of(self, lane), target->members, (size_t)result->n_members * sizeof *self->members);
    memcpy(weights_of(self, point, lane), target->set.weights, (size_t)result->n_members * sizeof *self->weights);
    return true;
}

/* Gives how many of the points it could solve. */
static int32_t solve_lane(rs_gram_solver *self, int32_t lane, rs_solver_rules rules, int32_t n_points,
                          const rs_penalty *penalties)
{
    if (!load_lane(self, lane))
        return 0;
    for (int32_t point = 0; point < n_points; point++) {
        rules.l1 = rs_in_single_precision(penalties[point].l1);
        rules.l2 = rs_in_single_precision(penalties[point].l2);
        if (!solve_point(self, point, lane, &rules))
            return point;
    }
    return n_points;
}

static void solve_points(rs_gram_solver *self, const rs_solver_rules *rules, int32_t n_points,
                         const rs_penalty *penalties)
{
    rs_gram_target_use(&self->target, self->gram, self->panel->state.nonnegative, rules->random);
    self->n_solved = n_points;
    for (int32_t lane = 0; self->n_solved > 0 && lane < self->panel->targets.count; lane++)
        self->n_solved = solve_lane(self, lane, *rules, self->n_solved, penalties);
    self->is_given_up = self->n_solved < n_points;
    self->n_handed_over = 0;
}

static void hand_over(const rs_gram_solver *self, int32_t point, rs_panel_report *report)
{
    *report = (rs_panel_report){0};
    for (int32_t lane = 0; lane < self->panel->targets.count; lane++) {
        const solution *result = &self->solutions[point][lane];
        const int32_t *members = members_of(self, lane);
        const float *weights = weights_of(self, point, lane);
        for (int32_t member = 0; member < result->n_members; member++)
            rs_panel_set_weight(self->panel, item_at(self, members[member]), lane, weights[member]);
        report->sweeps = (int32_t)rs_max(report->sweeps, result->report.sweeps);
        report->unconverged |= (uint32_t)!result->report.has_converged << lane;
        report->squares[lane] = result->report.squares;
    }
}

bool rs_solve_on_gram(rs_gram_solver *self, const rs_solver_rules *rules, int32_t n_points, const rs_penalty *penalties,
                      rs_panel_report *report)
{
    if (self->n_handed_over == self->n_solved && !self->is_given_up)
        solve_points(self, rules, (int32_t)rs_min(n_points, POINTS_IN_A_ROW), penalties);
    if (self->n_handed_over == self->n_solved)
        return false;
    hand_over(self, self->n_handed_over++, report);
    return true;
}
