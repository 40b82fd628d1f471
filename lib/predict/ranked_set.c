#include "predict/ranked_set.h"

#include "predict/bits.h"

#include <string.h>

/* Changing one item's bit costs as much as looking up those of so many ranks. */
enum { RANKS_PER_CHANGE = 8 };

recsys_status rs_ranked_set_init(rs_ranked_set *set, const rs_item_index *index, int32_t simd)
{
    const int32_t n_items = index->factors->n_rows;
    set->index = index;
    set->kernels = rs_bits_kernels_for(simd);
    RS_TRY(RS_CALLOC(set->by_item, rs_bits_words(n_items)));
    RS_TRY(RS_CALLOC(set->by_rank, rs_bits_words(n_items)));
    return RS_ALLOC(set->changed, n_items / RANKS_PER_CHANGE + RS_LIST_BITS_SLACK);
}

void rs_ranked_set_free(rs_ranked_set *set)
{
    rs_free(set->by_item);
    rs_free(set->by_rank);
    rs_free(set->changed);
}

static void flip_ranks(rs_ranked_set *set, const uint64_t *items, int64_t n_words)
{
    const int32_t count = set->kernels->list(items, 0, n_words, set->changed);
    for (int32_t k = 0; k < count; k++) {
        const int32_t rank = set->index->ranks[set->changed[k]];
        if (rank >= 0)
            set->by_rank[rank >> 6] ^= UINT64_C(1) << (rank & 63);
    }
}

/* Corrects the old set, builds a small one from nothing, or leaves a large one to be looked up as it is needed. */
void rs_ranked_set_assign(rs_ranked_set *set, const uint64_t *allowed, int32_t n_allowed)
{
    const int32_t n_items = set->index->factors->n_rows;
    const int64_t n_words = rs_bits_words(n_items);
    uint64_t *difference = set->by_item;
    for (int64_t word = 0; word < n_words; word++)
        difference[word] ^= allowed[word];
    const int32_t n_changed = set->kernels->count(difference, n_words);

    if (rs_min(n_changed, n_allowed) > n_items / RANKS_PER_CHANGE) {
        set->n_known_words = 0;
    } else if (n_changed < n_allowed) {
        flip_ranks(set, difference, n_words);
    } else {
        memset(set->by_rank, 0, n_words * sizeof *set->by_rank);
        flip_ranks(set, allowed, n_words);
        set->n_known_words = n_words;
    }
    memcpy(set->by_item, allowed, n_words * sizeof *allowed);
}

int32_t rs_ranked_set_list(rs_ranked_set *set, int64_t first_word, int64_t end_word, int32_t *ranks)
{
    const int64_t n_known = set->n_known_words, n_beyond = 64 * end_word - set->index->n_ranked;
    if (end_word > n_known) {
        set->kernels->gather(set->by_item, set->index->items + 64 * n_known, end_word - n_known,
                             set->by_rank + n_known);
        set->n_known_words = end_word;
    }
    if (n_beyond > 0)
        set->by_rank[end_word - 1] &= UINT64_MAX >> n_beyond;
    return set->kernels->list(set->by_rank, first_word, end_word, ranks);
}
