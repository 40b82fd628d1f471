/* Coordinate descent for one regression on the Gram matrix G = R'R. With weights s, the correlations of the items with
 * the residual are q = g - G s, for g the target's row of G. Arrays are padded with zeros to RS_GRAM_PADDING. */
#ifndef RS_KERNELS_WORKING_SET_H
#define RS_KERNELS_WORKING_SET_H

#include "kernels/dispatch.h"

#include <stdbool.h>

enum { RS_GRAM_PADDING = 16 };

typedef struct {
    float l1, l2;
    bool nonnegative;
} rs_shrinkage;

static inline int64_t rs_gram_cell_size(bool is_narrow)
{
    return is_narrow ? sizeof(uint16_t) : sizeof(float);
}

static inline float rs_gram_cell(bool is_narrow, const void *row, int64_t column)
{
    return is_narrow ? (float)((const uint16_t *)row)[column] : ((const float *)row)[column];
}

/* A few of the items, and their block of G. */
typedef struct {
    int32_t count;
    int64_t stride;
    float *block;
    float *weights, *correlations, *inverse_curvatures;
    float *l2_scales; /* NULL: ones */
} rs_working_set;

static inline rs_shrinkage rs_shrinkage_of(const rs_working_set *set, int32_t member, rs_shrinkage shrinkage)
{
    shrinkage.l2 *= set->l2_scales ? set->l2_scales[member] : 1;
    return shrinkage;
}

typedef struct {
    /* q -= sum_k weights[k] rows[k], over `length` items. */
    void (*subtract_rows)(float *q, int32_t length, bool is_narrow, const void *const *rows, const float *weights,
                          int32_t count);

    /* Fills the block's rows and columns from member `first` on. Member k has the row rows[k] and column members[k]. */
    void (*extend_block)(const rs_working_set *set, int32_t first, bool is_narrow, const void *const *rows,
                         const int32_t *members);

    /* Lists the items whose weight should leave 0, each with its violation^2 / curvature, and counts them. An item
     * whose inverse curvature is 0 is passed over. */
    int32_t (*find_violators)(const float *q, const float *inverse_curvatures, int32_t length, rs_shrinkage shrinkage,
                              int32_t *items, float *violations);

    /* Minimises along each member in `order`, with steps `relaxation` times the exact ones. Returns the sum of
     * violation^2 / curvature. */
    float (*sweep)(const rs_working_set *set, const int32_t *order, rs_shrinkage shrinkage, float relaxation);
} rs_working_set_kernels;

RS_DECLARE_KERNELS(working_set)

/* The weight that a step of `rate` times its negative gradient leads to; the exact step has rate 1 / curvature. */
static inline float rs_stepped_weight(float weight, float correlation, float rate, rs_shrinkage shrinkage)
{
    const float z = weight + rate * (correlation - shrinkage.l2 * weight);
    const float above = z - rate * shrinkage.l1;
    const float below = z + rate * shrinkage.l1;
    return (above > 0 ? above : 0) + (shrinkage.nonnegative || below > 0 ? 0 : below);
}

#endif
