/* Each round takes the exact correlations of all items, admits the worst violators of the KKT conditions to a working
 * set, and sweeps that set on its own small block of G. */
#include "elasticnet/gram/target.h"

#include "core/memory.h"
#include "elasticnet/gram/tuning.h"

#include <math.h>
#include <string.h>

recsys_status rs_gram_target_alloc(int32_t size, int32_t capacity, int32_t simd, rs_gram_target *self)
{
    const int64_t stride = rs_gram_stride(size);
    self->kernels = rs_working_set_kernels_for(simd);
    self->prune = rs_prune_kernels_for(simd);
    self->capacity = capacity;
    self->set.stride = rs_gram_stride(capacity);
    RS_TRY(RS_ALLOC(self->squares, stride));
    RS_TRY(RS_ALLOC(self->l2_scales, stride));
    RS_TRY(RS_ALLOC(self->correlations, stride));
    RS_TRY(RS_ALLOC(self->inverse_curvatures, stride));
    RS_TRY(RS_ALLOC(self->violations, stride));
    RS_TRY(RS_ALLOC(self->violators, stride));
    RS_TRY(RS_CALLOC(self->set.block, capacity * self->set.stride));
    RS_TRY(RS_ALLOC(self->set.weights, capacity));
    RS_TRY(RS_CALLOC(self->set.correlations, self->set.stride));
    RS_TRY(RS_ALLOC(self->set.inverse_curvatures, capacity));
    RS_TRY(RS_ALLOC(self->set.l2_scales, capacity));
    RS_TRY(RS_ALLOC(self->members, capacity));
    RS_TRY(RS_ALLOC(self->order, capacity));
    RS_TRY(RS_ALLOC(self->member_rows, capacity));
    RS_TRY(RS_ALLOC(self->term_rows, capacity + 1));
    return RS_ALLOC(self->term_weights, capacity + 1);
}

void rs_gram_target_free(rs_gram_target *self)
{
    void *arrays[] = {self->squares,
                      self->l2_scales,
                      self->set.l2_scales,
                      self->correlations,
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
}

void rs_gram_target_use(rs_gram_target *self, const rs_gram_matrix *gram, bool nonnegative, rs_random random)
{
    self->gram = gram;
    self->shrinkage = (rs_shrinkage){.l2 = NAN, .nonnegative = nonnegative};
    self->random = random;
    self->index = self->set.count = 0;
}

static float inverse_curvature(const rs_gram_target *self, int32_t index)
{
    return 1 / (self->squares[index] + self->shrinkage.l2 * self->l2_scales[index]);
}

void rs_gram_target_start(rs_gram_target *self, int32_t index)
{
    for (int32_t member = 0; member < self->set.count; member++)
        self->inverse_curvatures[self->members[member]] = inverse_curvature(self, self->members[member]);
    self->inverse_curvatures[self->index] = inverse_curvature(self, self->index);
    self->inverse_curvatures[index] = 0;
    self->index = index;
    self->set.count = self->n_in_block = 0;
    self->has_correlations = false;
}

void rs_gram_target_admit(rs_gram_target *self, int32_t index, float weight)
{
    const int32_t member = self->set.count++;
    self->members[member] = index;
    self->member_rows[member] = rs_gram_row(self->gram, index);
    self->order[member] = member;
    self->set.weights[member] = weight;
    self->set.l2_scales[member] = self->l2_scales[index];
    self->set.inverse_curvatures[member] = inverse_curvature(self, index);
    self->inverse_curvatures[index] = 0;
}

static void set_penalty(rs_gram_target *self, float l1, float l2)
{
    self->shrinkage.l1 = l1;
    if (l2 == self->shrinkage.l2)
        return;
    self->shrinkage.l2 = l2;
    const rs_gram_target copy = *self; /* which no store can alias */
    for (int32_t index = 0; index < copy.gram->stride; index++)
        copy.inverse_curvatures[index] = inverse_curvature(&copy, index);
    for (int32_t member = 0; member < self->set.count; member++) {
        self->set.inverse_curvatures[member] = self->inverse_curvatures[self->members[member]];
        self->inverse_curvatures[self->members[member]] = 0;
    }
    self->inverse_curvatures[self->index] = 0;
}

/* Sets every item's correlation with the residual. */
static void correlate(rs_gram_target *self)
{
    int32_t n_terms = 1;
    self->term_rows[0] = rs_gram_row(self->gram, self->index);
    self->term_weights[0] = -1;
    for (int32_t member = 0; member < self->set.count; member++) {
        self->term_rows[n_terms] = self->member_rows[member];
        self->term_weights[n_terms] = self->set.weights[member];
        n_terms += self->set.weights[member] != 0;
    }
    memset(self->correlations, 0, (size_t)self->gram->stride * sizeof *self->correlations);
    self->kernels->subtract_rows(self->correlations, self->gram->stride, self->gram->is_narrow, self->term_rows,
                                 self->term_weights, n_terms);
    self->has_correlations = true;
}

static int32_t count_weights(const rs_working_set *set)
{
    int32_t count = 0;
    for (int32_t member = 0; member < set->count; member++)
        count += set->weights[member] != 0;
    return count;
}

/* Gives the violation, not yet over the target's scale, and lists the violators outside the set. */
static double total_violation(rs_gram_target *self, int32_t *n_violators)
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
        const float step =
            rs_stepped_weight(weight, correlation, inverse, rs_shrinkage_of(&self->set, member, self->shrinkage)) -
            weight;
        sum += step / inverse * step;
    }
    return sum;
}

/* Sweeps the set until its violation has fallen a long way, or to `goal`, and counts the sweeps. */
static int32_t sweep_set(rs_gram_target *self, double goal, int32_t max_sweeps)
{
    memset(self->set.correlations, 0, (size_t)self->set.stride * sizeof *self->set.correlations);
    for (int32_t member = 0; member < self->set.count; member++)
        self->set.correlations[member] = self->correlations[self->members[member]];

    self->has_correlations = false;
    int32_t sweeps = 0;
    for (double violation = INFINITY; violation > goal && sweeps < max_sweeps; sweeps++) {
        rs_shuffle(&self->random, self->order, self->set.count);
        violation = self->kernels->sweep(&self->set, self->order, self->shrinkage, sweeps < 2 ? 1 : RELAXATION);
        if (sweeps == 0)
            goal = fmax(goal, ROUND_SHRINKAGE * violation);
    }
    return sweeps;
}

/* Returns false if the set may not grow. */
static bool admit_worst(rs_gram_target *self, int32_t n_violators, int32_t most_weights)
{
    const int32_t n_weights = count_weights(&self->set);
    const int32_t n_admitted = self->prune->keep_largest(self->violators, self->violations, n_violators,
                                                         (int32_t)rs_max(FEWEST_ADMITTED, 2 * (int64_t)n_weights));
    if (n_weights > most_weights || self->set.count + n_admitted > self->capacity)
        return false;
    for (int32_t k = 0; k < n_admitted; k++)
        rs_gram_target_admit(self, self->violators[k], 0);
    self->kernels->extend_block(&self->set, self->n_in_block, self->gram->is_narrow, self->member_rows, self->members);
    self->n_in_block = self->set.count;
    return true;
}

/* |r - R s|^2 = |r|^2 - s . (g + q), with g the target's row of G and q the correlations. */
static double squared_residuals(const rs_gram_target *self, double squares)
{
    const void *target_row = rs_gram_row(self->gram, self->index);
    for (int32_t member = 0; member < self->set.count; member++) {
        const int32_t index = self->members[member];
        squares -= self->set.weights[member] *
                   ((double)rs_gram_cell(self->gram->is_narrow, target_row, index) + self->correlations[index]);
    }
    return squares < 0 ? 0 : squares;
}

bool rs_gram_target_solve(rs_gram_target *self, const rs_design_item *column, const rs_solver_rules *rules,
                          int32_t most_weights, rs_target_report *report)
{
    set_penalty(self, rules->l1, rules->l2);
    const double limit = rules->tolerance * rules->tolerance * column->scale;
    const double goal = RS_MEAN_SHARE * RS_MEAN_SHARE * limit;
    double previous = INFINITY;
    for (int32_t sweeps = 0;; sweeps += sweep_set(self, goal / 2, rules->max_sweeps - sweeps)) {
        if (!self->has_correlations)
            correlate(self);
        int32_t n_violators = 0;
        const double violation = total_violation(self, &n_violators);
        const bool has_stalled = rs_has_stalled(violation, previous, column->squares);
        if (violation <= goal || has_stalled || sweeps >= rules->max_sweeps) {
            *report =
                (rs_target_report){sweeps, violation <= limit || has_stalled, squared_residuals(self, column->squares)};
            return true;
        }
        previous = violation;
        if (!admit_worst(self, n_violators, most_weights))
            return false;
    }
}
