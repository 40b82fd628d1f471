/* The normal equations of sequence.h, G s = b, an item at a time and without forming any context. Items are given by
 * their rank in popularity. */
#ifndef RS_SEQUENCE_CONTEXTS_H
#define RS_SEQUENCE_CONTEXTS_H

#include "core/budget.h"
#include "core/memory.h"
#include "sequence/sequence.h"

typedef struct {
    int32_t item;
    float value, weight;
    float fade;          /* what a context keeps from the event before to this one; 0 for a user's first */
    float ahead, behind; /* the weighted squares of this event's shares in all the x, and in all the z */
} rs_context_event;

/* One item's column of G, and its b as a target. Each thread has its own. */
typedef struct {
    _Alignas(RS_CACHE_LINE) int32_t count;
    int32_t *items; /* those that share a context with it, in an order that depends on the data alone */
    float *gram, *cross;
    float square, target_square; /* its own cell of G, which the lists leave out; and the weighted sum of its y^2 */

    double (*sums)[2]; /* for each item: zero between calls */
} rs_context_column;

typedef struct {
    int32_t n_items, n_workers;
    int32_t *items, *ranks; /* each rank's item, and each item's rank */
    float backward, least_share;
    rs_context_event *events;  /* user after user, and then one of fade 0 */
    int64_t *offsets, *places; /* where each item is among them */
    float *squares;            /* about G_ii: it takes no account of repeats within a context */
    rs_context_column *columns;
} rs_contexts;

/* Fills in a zeroed struct, which must be freed even if this fails. */
recsys_status rs_contexts_init(rs_contexts *self, const rs_sequence_problem *problem, rs_watch *watch);
void rs_contexts_free(rs_contexts *self);
rs_memory_need rs_contexts_need(const rs_sequence_problem *problem);

/* Lasts until the worker's next call. O(the item's events x context). */
rs_context_column *rs_context_column_of(const rs_contexts *self, int32_t item, int32_t worker);

/* l2_i. */
static inline float rs_context_penalty(const rs_sequence_problem *problem, const rs_contexts *contexts, int32_t item)
{
    const float *scales = problem->regression.l2_scales;
    return (float)problem->penalty.l2 * (scales ? scales[contexts->items[item]] : 1);
}

#endif
