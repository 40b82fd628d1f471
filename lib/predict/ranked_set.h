/* A filter's items in the order of an item index. Consecutive queries mostly bring the same filter, or nearly, so what
 * was worked out for the last one is kept and corrected. */
#ifndef RS_PREDICT_RANKED_SET_H
#define RS_PREDICT_RANKED_SET_H

#include "kernels/bits.h"
#include "predict/item_index.h"

typedef struct {
    const rs_item_index *index;
    const rs_bits_kernels *kernels;
    uint64_t *by_item;
    uint64_t *by_rank; /* the same set, as far as n_known_words */
    int64_t n_known_words;
    int32_t *changed; /* scratch */
} rs_ranked_set;

/* *set starts zeroed, and is to be freed even after a failure. */
recsys_status rs_ranked_set_init(rs_ranked_set *set, const rs_item_index *index, int32_t simd);
void rs_ranked_set_free(rs_ranked_set *set);

/* Makes the set equal to `allowed`, which has `n_allowed` members. */
void rs_ranked_set_assign(rs_ranked_set *set, const uint64_t *allowed, int32_t n_allowed);

/* Lists the members among the ranks in some words, which are to be asked for in order, and returns how many. */
int32_t rs_ranked_set_list(rs_ranked_set *set, int64_t first_word, int64_t end_word, int32_t *ranks);

#endif
