/* Quickselect without the swaps. One vector pass counts the entries that beat a pivot, and if they are enough a second
 * packs them together: neither has a branch to mispredict. */
#include "kernels/prune.h"

#include "kernels/vector.h"

enum { MAX_SAMPLES = 16 };

typedef struct {
    int32_t *items;
    float *values;
    int32_t count;
} entries;

/* An entry's place in the order. The size is the bits of |value|, which order as the magnitudes do. */
typedef struct {
    int32_t size, item;
} rank;

RS_INLINE rank rank_of(entries list, int32_t k)
{
    int32_t bits = 0;
    memcpy(&bits, &list.values[k], sizeof bits);
    return (rank){bits & INT32_MAX, list.items[k]};
}

RS_INLINE int32_t beats(rank a, rank b)
{
    return a.size > b.size - (a.item < b.item);
}

/* The same, for a vector of entries from k on. */
RS_INLINE rs_mask lanes_beat(entries list, int32_t k, rank pivot)
{
    rs_mask items;
    memcpy(&items, list.items + k, sizeof items);
    return (rs_mask)rs_magnitude(rs_load(list.values + k)) > pivot.size + (items < pivot.item);
}

static int32_t count_winners(entries list, rank pivot)
{
    rs_mask counts = {0};
    int32_t k = 0;
    for (; k <= list.count - RS_LANES; k += RS_LANES)
        counts -= lanes_beat(list, k, pivot);
    int32_t count = 0;
    for (int lane = 0; lane < RS_LANES; lane++)
        count += counts[lane];
    for (; k < list.count; k++)
        count += beats(rank_of(list, k), pivot);
    return count;
}

static int32_t keep_winners(entries list, rank pivot)
{
    int32_t count = 0;
    int32_t k = 0;
#if defined(__AVX512F__)
    for (; k <= list.count - RS_LANES; k += RS_LANES) {
        const __mmask16 winners = (__mmask16)rs_mask_bits(lanes_beat(list, k, pivot));
        const __m512i items = _mm512_maskz_compress_epi32(winners, _mm512_loadu_si512(list.items + k));
        rs_store(list.values + count, _mm512_maskz_compress_ps(winners, rs_load(list.values + k)));
        _mm512_storeu_si512(list.items + count, items);
        count += __builtin_popcount(winners);
    }
#endif
    for (; k < list.count; k++) {
        const int32_t wins = beats(rank_of(list, k), pivot);
        list.items[count] = list.items[k];
        list.values[count] = list.values[k];
        count += wins;
    }
    return count;
}

/* The first entry from `k` on, going round, that does not beat `settled`. There is one. */
static rank next_open(entries list, int32_t k, rank settled)
{
    for (;; k = 0) {
        for (; k <= list.count - RS_LANES; k += RS_LANES) {
            const uint32_t open = rs_mask_bits(~lanes_beat(list, k, settled));
            if (open)
                return rank_of(list, k + __builtin_ctz(open));
        }
        for (; k < list.count; k++)
            if (!beats(rank_of(list, k), settled))
                return rank_of(list, k);
    }
}

/* The best of a few scattered entries: the more there are to drop, the more it looks at. */
static rank choose_pivot(entries list, int32_t k, rank settled, uint32_t *draw)
{
    rank pivot = {-1, 0};
    for (int32_t sample = 0; sample == 0 || (sample < MAX_SAMPLES && (sample + 2) * (int64_t)k < list.count);
         sample++) {
        *draw = *draw * 1664525U + 1013904223U;
        const rank other = next_open(list, (int32_t)((uint64_t)*draw * (uint32_t)list.count >> 32), settled);
        pivot = beats(other, pivot) ? other : pivot;
    }
    return pivot;
}

static int32_t keep_largest(int32_t *items, float *values, int32_t count, int32_t k)
{
    entries list = {NULL, NULL, count};
    list.items = items;
    list.values = values;
    rank settled = {INT32_MAX, 0}; /* whatever beats this is known to stay */
    uint32_t draw = 1;
    while (k > 0 && list.count > k) {
        const rank pivot = choose_pivot(list, k, settled, &draw);
        if (count_winners(list, pivot) >= k)
            list.count = keep_winners(list, pivot);
        else
            settled = (rank){pivot.size, pivot.item + 1};
    }
    return keep_winners(list, (rank){0, 0});
}

const rs_prune_kernels RS_KERNEL_TABLE(prune) = {keep_largest};
