/* A list in the making: which items may enter it, and the best of those so far. Every model ranks through this. */
#ifndef RS_PREDICT_SELECTION_H
#define RS_PREDICT_SELECTION_H

#include "core/memory.h"
#include "core/top_k.h"
#include "predict/bits.h"

/* What a trend and boosts do to a model's scores: item i is served (score + priors[i]) gains[i]. */
typedef struct {
    float *gains;  /* positive, in whole words of 64 items */
    float *priors; /* likewise; NULL without a trend. A positive one is evidence, and the others are -0 */
    float min_gain, max_gain;
    const struct rs_popular *trending; /* what each item is served for a score of 0 */
    const struct rs_popular *popular;  /* ...and for a score that is its popularity */
    void *prepared;                    /* NULL, or for the scorer's own use */
    void (*free_prepared)(void *prepared);
} rs_adjustment;

static inline bool rs_is_trending(const rs_adjustment *adjustment, int32_t item)
{
    return adjustment && adjustment->priors && adjustment->priors[item] > 0;
}

/* `adjustment` may be NULL, and `item` -1. */
static inline float rs_adjust(const rs_adjustment *adjustment, int32_t item, float score)
{
    if (!adjustment || item < 0)
        return score;
    return (adjustment->priors ? score + adjustment->priors[item] : score) * adjustment->gains[item];
}

/* At most `limit` items of a group: the list is what going down the ranking gives, skipping each item whose group is
 * full. */
typedef struct {
    rs_references references;
    int32_t limit;
    int32_t longest;  /* the length of the longest list that they allow */
    int32_t groups[]; /* of each item, below the number of items; -1 for none */
} rs_caps;

typedef struct {
    rs_top_k top;            /* of the scores as they are served */
    const uint64_t *allowed; /* NULL: every item */
    int32_t n_listed;
    const int32_t *listed; /* the members of `allowed` in any order, where they are known; else NULL */
    int32_t n_excluded;
    const int32_t *excluded;         /* ascending: what the user has seen */
    const rs_adjustment *adjustment; /* or NULL */
    const rs_caps *caps;             /* or NULL */
} rs_selection;

static inline bool rs_selection_allows(const rs_selection *selection, int32_t item)
{
    return !selection->allowed || rs_bits_has(selection->allowed, item);
}

/* A binary search whose steps the CPU need not predict. */
static inline bool rs_selection_excludes(const rs_selection *selection, int32_t item)
{
    const int32_t *first = selection->excluded;
    for (int32_t n = selection->n_excluded; n > 1; n -= n / 2)
        first += first[n / 2] <= item ? n / 2 : 0;
    return selection->n_excluded > 0 && *first == item;
}

static inline bool rs_selection_admits(const rs_selection *selection, int32_t item)
{
    return rs_selection_allows(selection, item) && !rs_selection_excludes(selection, item);
}

/* As rs_top_k_insert, for the `top` of a selection that has caps. O(the list's length). */
void rs_insert_under_caps(rs_top_k *top, int32_t item, float score);

static inline rs_inserter rs_selection_inserter(const rs_selection *selection)
{
    return selection->caps ? rs_insert_under_caps : rs_top_k_insert;
}

/* `score` is adjusted already. No item may be offered twice. */
static inline void rs_selection_offer(rs_selection *selection, int32_t item, float score)
{
    if (!(score >= selection->top.threshold && rs_selection_admits(selection, item)))
        return;
    if (selection->caps)
        rs_insert_under_caps(&selection->top, item, score);
    else
        rs_top_k_insert(&selection->top, item, score);
}

#endif
