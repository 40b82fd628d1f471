/* Each round takes the exact correlations of all items, admits the worst violators of the KKT conditions to a working
 * set, and sweeps that set on its own small block of G. */
#include "elasticnet/gram_descent.h"

#include "elasticnet/costs.h"
#include "elasticnet/panel_gram.h"
#include "kernels/prune.h"
#include "kernels/working_set.h"

#include <string.h>

/* A round admits twice as many items as have weights, or FEWEST_ADMITTED. */
enum { FEWEST_ADMITTED = 32, MEMBERS_PER_WEIGHT = 5 };

/* A round sweeps until the set's violation has shrunk by this factor; the items outside it then matter more. */
#define ROUND_SHRINKAGE 3e-3
#define RELAXATION 1.3F

struct rs_gram_descent {
    const rs_design *design;
    const rs_working_set_kernels *kernels;
    const rs_prune_kernels *prune;
    rs_shrinkage shrinkage;
    rs_random random;

    rs_panel *panel;
    const rs_gram_matrix *gram; /* the design's, `own`, or NULL once the panel is given up */
    rs_gram_matrix own;         /* of the panel's rows, where the design's is not whole */

    /* For each index of `gram`. The inverse curvature is 0 for the target and the members of the set. */
    float *correlations, *inverse_curvatures, *violations;
    int32_t *violators;
    float *lane_correlations; /* `correlations` is one lane of these, which the next point of a path starts from */
    bool has_correlations;

    /* For each member of the set. */
    rs_working_set set;
    int32_t capacity;
    int32_t *members, *order;
    const void **member_rows;
    const void **term_rows; /* and one more for the target */
    float *term_weights;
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

double rs_gram_descent_bytes(const rs_csr *ratings, int32_t gram_size)
{
    const double own = gram_size == ratings->n_columns ? 0 : rs_gram_bytes(rs_gram_block_room(gram_size));
    return own + rs_gram_bytes(most_members(ratings, gram_size));
}

static recsys_status alloc_arrays(rs_gram_descent *self)
{
    const rs_design *design = self->design;
    const int32_t size = most_indices(design->by_user, design->gram.size);
    const int64_t stride = rs_gram_stride(size);
    self->capacity = most_members(design->by_user, design->gram.size);
    self->set.stride = rs_gram_stride(self->capacity);
    float *cells = NULL;
    if (!design->gram.is_whole)
        RS_TRY(RS_ALLOC(cells, size * stride));
    self->own.cells = cells;
    RS_TRY(RS_ALLOC(self->lane_correlations, rs_panel_width(design->columns.form.kind) * stride));
    RS_TRY(RS_ALLOC(self->inverse_curvatures, stride));
    RS_TRY(RS_ALLOC(self->violations, stride));
    RS_TRY(RS_ALLOC(self->violators, stride));
    RS_TRY(RS_CALLOC(self->set.block, self->capacity * self->set.stride));
    RS_TRY(RS_ALLOC(self->set.weights, self->capacity));
    RS_TRY(RS_CALLOC(self->set.correlations, self->set.stride));
    RS_TRY(RS_ALLOC(self->set.inverse_curvatures, self->capacity));
    RS_TRY(RS_ALLOC(self->members, self->capacity));
    RS_TRY(RS_ALLOC(self->order, self->capacity));
    RS_TRY(RS_ALLOC(self->member_rows, self->capacity));
    RS_TRY(RS_ALLOC(self->term_rows, self->capacity + 1));
    return RS_ALLOC(self->term_weights, self->capacity + 1);
}

recsys_status rs_gram_descent_new(const rs_design *design, int32_t simd, rs_gram_descent **out)
{
    rs_gram_descent *self = NULL;
    RS_TRY(RS_ALLOC(self, 1));
    *self = (rs_gram_descent){design, rs_working_set_kernels_for(simd), rs_prune_kernels_for(simd)};
    const recsys_status status = alloc_arrays(self);
    if (status == RECSYS_OK)
        *out = self;
    else
        rs_gram_descent_free(self);
    return status;
}

void rs_gram_descent_free(rs_gram_descent *self)
{
    if (!self)
        return;
    void *arrays[] = {self->own.cells,
                      self->lane_correlations,
                      self->inverse_curvatures,
                      self->violations,
                      self->violators,
                      self->set.block,
                      self->set.weights,
                      self->set.correlations,
                      self->set.inverse_curvatures,
                      self->members,
                      self->order,
                      (void *)self->member_rows,
                      (void *)self->term_rows,
                      self->term_weights};
    for (int32_t k = 0; k < RS_COUNT(arrays); k++)
        rs_free(arrays[k]);
    rs_free(self);
}

void rs_gram_descent_open(rs_gram_descent *self, rs_panel *panel)
{
    self->panel = panel;
    self->has_correlations = false;
    if (self->design->gram.is_whole)
        self->gram = &self->design->gram;
    else
        self->gram = rs_panel_gram_fill(panel, &self->own) ? &self->own : NULL;
}

static int32_t item_at(const rs_gram_descent *self, int32_t index)
{
    return self->gram == &self->own ? self->panel->state.rows[index].item : self->gram->items[index];
}

static int32_t index_of(const rs_gram_descent *self, int32_t item)
{
    return self->gram == &self->own ? self->panel->row_of[item] - 1 : self->gram->index_of[item];
}

static float inverse_curvature(const rs_gram_descent *self, int32_t index)
{
    const float squares = index < self->gram->size ? self->design->items[item_at(self, index)].squares : 0;
    return squares < RS_LEAST_SQUARES ? 0 : 1 / (squares + self->shrinkage.l2);
}

static void admit(rs_gram_descent *self, int32_t index, float weight)
{
    const int32_t member = self->set.count++;
    self->members[member] = index;
    self->member_rows[member] = rs_gram_row(self->gram, index);
    self->order[member] = member;
    self->set.weights[member] = weight;
    self->set.inverse_curvatures[member] = inverse_curvature(self, index);
    self->inverse_curvatures[index] = 0;
}

/* Sets every item's correlation with the residual. */
static void correlate(rs_gram_descent *self, int32_t target)
{
    int32_t n_terms = 1;
    self->term_rows[0] = rs_gram_row(self->gram, target);
    self->term_weights[0] = -1;
    for (int32_t member = 0; member < self->set.count; member++) {
        self->term_rows[n_terms] = self->member_rows[member];
        self->term_weights[n_terms] = self->set.weights[member];
        n_terms += self->set.weights[member] != 0;
    }
    memset(self->correlations, 0, (size_t)self->gram->stride * sizeof *self->correlations);
    self->kernels->subtract_rows(self->correlations, self->gram->stride, self->gram->is_narrow, self->term_rows,
                                 self->term_weights, n_terms);
}

static int32_t count_weights(const rs_working_set *set)
{
    int32_t count = 0;
    for (int32_t member = 0; member < set->count; member++)
        count += set->weights[member] != 0;
    return count;
}

/* Gives the violation, not yet over the target's scale, and lists the violators outside the set. */
static double measure_violation(rs_gram_descent *self, int32_t *n_violators)
{
    *n_violators = self->kernels->find_violators(self->correlations, self->inverse_curvatures, self->gram->stride,
                                                 self->shrinkage, self->violators, self->violations);
    double sum = 0;
    for (int32_t k = 0; k < *n_violators; k++)
        sum += self->violations[k];
    for (int32_t member = 0; member < self->set.count; member++) {
        const float weight = self->set.weights[member];
        const float inverse = self->set.inverse_curvatures[member];
        const float correlation = self->correlations[self->members[member]];
        const float step = rs_stepped_weight(weight, correlation, inverse, self->shrinkage) - weight;
        sum += step / inverse * step;
    }
    return sum;
}

/* Sweeps the set until its violation has fallen a long way, or to `goal`, and counts the sweeps. */
static int32_t sweep_set(rs_gram_descent *self, double goal, int32_t max_sweeps)
{
    memset(self->set.correlations, 0, (size_t)self->set.stride * sizeof *self->set.correlations);
    for (int32_t member = 0; member < self->set.count; member++)
        self->set.correlations[member] = self->correlations[self->members[member]];

    int32_t sweeps = 0;
    for (double violation = INFINITY; violation > goal && sweeps < max_sweeps; sweeps++) {
        rs_shuffle(&self->random, self->order, self->set.count);
        violation = self->kernels->sweep(&self->set, self->order, self->shrinkage, sweeps < 2 ? 1 : RELAXATION);
        if (sweeps == 0)
            goal = fmax(goal, ROUND_SHRINKAGE * violation);
    }
    return sweeps;
}

/* Goes on from the present set. Returns false if the target needs more than `most_weights`. */
static bool solve_target(rs_gram_descent *self, int32_t target, int32_t most_weights, const rs_descent_rules *rules,
                         rs_descent_report *report)
{
    const rs_design_item *column = &self->design->items[item_at(self, target)];
    const double limit = rules->tolerance * rules->tolerance * column->scale;
    const double goal = RS_MEAN_SHARE * RS_MEAN_SHARE * limit;
    double previous = INFINITY;
    for (int32_t sweeps = 0, n_blocked = 0;; n_blocked = self->set.count) {
        int32_t n_violators = 0;
        if (sweeps > 0 || !self->has_correlations)
            correlate(self, target);
        const double violation = measure_violation(self, &n_violators);
        const bool has_stalled = rs_has_stalled(violation, previous, column->squares);
        if (violation <= goal || has_stalled || sweeps >= rules->max_sweeps) {
            report->sweeps = (int32_t)rs_max(report->sweeps, sweeps);
            report->n_unconverged += !(violation <= limit || has_stalled);
            return true;
        }
        previous = violation;

        const int32_t n_active = count_weights(&self->set);
        const int32_t n_admitted = self->prune->keep_largest(self->violators, self->violations, n_violators,
                                                             (int32_t)rs_max(FEWEST_ADMITTED, 2 * (int64_t)n_active));
        if (n_active > most_weights || self->set.count + n_admitted > self->capacity)
            return false;
        for (int32_t k = 0; k < n_admitted; k++)
            admit(self, self->violators[k], 0);
        self->kernels->extend_block(&self->set, n_blocked, self->gram->is_narrow, self->member_rows, self->members);
        sweeps += sweep_set(self, goal / 2, rules->max_sweeps - sweeps);
    }
}

/* Starts the set with the lane's weights; false if they are too many. */
static bool load_lane(rs_gram_descent *self, int32_t lane)
{
    const rs_panel *panel = self->panel;
    for (int32_t row = 0; !panel->is_cold && row < panel->n_rows; row++)
        if (panel->state.rows[row].used >> lane & 1) {
            if (self->set.count == self->capacity)
                return false;
            admit(self, index_of(self, panel->state.rows[row].item), rs_panel_weights(panel, row)[lane]);
        }
    return true;
}

/* Writes the weights back, and gives |r - R s|^2 = |r|^2 - s . (g + q). */
static double store_lane(const rs_gram_descent *self, int32_t target, int32_t lane)
{
    const void *target_row = rs_gram_row(self->gram, target);
    double squares = self->design->items[item_at(self, target)].squares;
    for (int32_t member = 0; member < self->set.count; member++) {
        const int32_t index = self->members[member];
        squares -= self->set.weights[member] *
                   ((double)rs_gram_cell(self->gram->is_narrow, target_row, index) + self->correlations[index]);
        rs_panel_set_weight(self->panel, item_at(self, index), lane, self->set.weights[member]);
    }
    return squares < 0 ? 0 : squares;
}

static void empty_set(rs_gram_descent *self)
{
    while (self->set.count > 0) {
        const int32_t index = self->members[--self->set.count];
        self->inverse_curvatures[index] = inverse_curvature(self, index);
    }
}

static bool solve_lane(rs_gram_descent *self, int32_t lane, const rs_descent_rules *rules, rs_descent_report *report)
{
    const rs_panel *panel = self->panel;
    if (rs_is_interrupted(rules->watch, rules->worker, panel->n_entries / panel->width))
        return false;
    /* The first target decides for the panel; giving up later wastes more. */
    const int32_t most_weights =
        lane == 0 ? break_even(self->design->by_user, panel->n_entries, self->gram->size) : self->capacity;
    const int32_t target = index_of(self, panel->targets.items[lane]);
    self->correlations = self->lane_correlations + (int64_t)lane * self->gram->stride;
    self->inverse_curvatures[target] = 0;
    const bool is_solved = load_lane(self, lane) && solve_target(self, target, most_weights, rules, report);
    if (is_solved)
        report->squares[lane] = store_lane(self, target, lane);
    empty_set(self);
    self->inverse_curvatures[target] = inverse_curvature(self, target);
    return is_solved;
}

bool rs_descend_on_gram(rs_gram_descent *self, const rs_descent_rules *rules, rs_descent_report *report)
{
    self->shrinkage = (rs_shrinkage){rules->l1, rules->l2, self->panel->state.nonnegative};
    self->random = rules->random;
    for (int32_t index = 0; self->gram && index < self->gram->stride; index++)
        self->inverse_curvatures[index] = inverse_curvature(self, index);

    *report = (rs_descent_report){0};
    for (int32_t lane = 0; self->gram && lane < self->panel->targets.count; lane++)
        if (!solve_lane(self, lane, rules, report))
            self->gram = NULL;
    self->has_correlations = true;
    return self->gram;
}
