/* A list in the making: which items may enter it, and the best of those so far. Every model ranks through this. */
#ifndef RS_PREDICT_SELECTION_H
#define RS_PREDICT_SELECTION_H

#include "core/top_k.h"
#include "predict/bits.h"

typedef struct {
    rs_top_k top;
    const uint64_t *allowed; /* NULL: every item */
    int32_t n_listed;
    const int32_t *listed; /* the members of `allowed` in any order, where they are known; else NULL */
    int32_t n_excluded;
    const int32_t *excluded; /* ascending: what the user has seen */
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

static inline void rs_selection_offer(rs_selection *selection, int32_t item, float score)
{
    if (score >= selection->top.threshold && rs_selection_admits(selection, item))
        rs_top_k_insert(&selection->top, item, score);
}

#endif
