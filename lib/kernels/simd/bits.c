#include "kernels/bits.h"

#include "kernels/vector.h"

static int32_t count(const uint64_t *bits, int64_t n_words)
{
    int32_t total = 0;
    for (int64_t word = 0; word < n_words; word++)
        total += __builtin_popcountll(bits[word]);
    return total;
}

/* Takes several bits at a time, whether or not there are so many, because a loop over single bits is mispredicted. */
RS_INLINE int32_t list_word(uint64_t word, int64_t first, int32_t *members)
{
    for (uint64_t rest = word; rest != 0; members += RS_LIST_BITS_SLACK) {
        RS_UNROLL
        for (int k = 0; k < RS_LIST_BITS_SLACK; k++, rest &= rest - 1)
            members[k] = (int32_t)(first + __builtin_ctzll(rest | UINT64_C(1) << 63));
    }
    return __builtin_popcountll(word);
}

static int32_t list(const uint64_t *bits, int64_t n_words, int32_t *members)
{
    int32_t total = 0;
    for (int64_t word = 0; word < n_words; word++)
        total += list_word(bits[word], 64 * word, members + total);
    return total;
}

/* Bit k says whether indices[k] is a member. */
RS_INLINE uint64_t gather_word(const uint64_t *bits, const int32_t *indices)
{
    uint64_t halves[2] = {0};
    RS_UNROLL
    for (int k = 31; k >= 0; k--)
        for (int half = 0; half < 2; half++) {
            const uint32_t index = (uint32_t)indices[32 * half + k];
            halves[half] = 2 * halves[half] + (bits[index / 64] >> index % 64 & 1);
        }
    return halves[1] << 32 | halves[0];
}

static int32_t list_places(const uint64_t *bits, const int32_t *indices, int32_t first, int32_t end, int32_t *places)
{
    int32_t total = 0;
    for (int64_t k = first; k < end; k += 64) {
        const uint64_t before_end = end - k < 64 ? (UINT64_C(1) << (end - k)) - 1 : UINT64_MAX;
        total += list_word(gather_word(bits, indices + k) & before_end, k, places + total);
    }
    return total;
}

const rs_bits_kernels RS_KERNEL_TABLE(bits) = {count, list, list_places};
