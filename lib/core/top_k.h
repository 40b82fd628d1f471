/*
 * The k best of a stream of (index, score) pairs, in the caller's memory.
 * A higher score is better, and of equal scores the lower index, so the result does not depend on the order of arrival
 * and a top-5 is the start of the top-50. NaN and -infinity are never kept.
 */
#ifndef RS_CORE_TOP_K_H
#define RS_CORE_TOP_K_H

#include "core/status.h"

/* A pair packed so that the better one is the larger integer. */
typedef uint64_t rs_rank_key;

rs_rank_key rs_rank_key_of(int32_t index, float score);

static inline int32_t rs_rank_index(rs_rank_key key)
{
    return (int32_t) ~(uint32_t)key;
}

typedef struct {
    rs_rank_key *keys; /* once full, a heap with the worst on top */
    int32_t capacity;
    int32_t count;
    float threshold; /* no lower score can enter */
} rs_top_k;

/* An empty selection of the best k >= 0, kept in keys[0..k). */
rs_top_k rs_top_k_start(rs_rank_key *keys, int32_t k);

/* The slow path of rs_top_k_offer, for a score that reaches the threshold. O(log k). */
void rs_top_k_insert(rs_top_k *top, int32_t index, float score);

/* That, or what stands in for it. */
typedef void (*rs_inserter)(rs_top_k *top, int32_t index, float score);

static inline void rs_top_k_offer(rs_top_k *top, int32_t index, float score)
{
    if (score >= top->threshold)
        rs_top_k_insert(top, index, score);
}

/* Given that k of the pairs, kept or still to come, reach `floor`: drops the others, and raises the threshold. */
void rs_top_k_raise(rs_top_k *top, float floor);

/* Orders the pairs best first. Nothing more may be offered afterwards. */
void rs_top_k_sort(rs_top_k *top);

/* The pair at `rank` < count. Before sorting, the pairs come in no particular order. */
int32_t rs_top_k_index(const rs_top_k *top, int32_t rank);
float rs_top_k_score(const rs_top_k *top, int32_t rank);

/* All of 0 to n - 1, best first by `scores`, none of which is NaN. O(n). */
recsys_status rs_order_by_score(int32_t n, const float *scores, int32_t *order);

#endif
