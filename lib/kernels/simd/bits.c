#include "kernels/bits.h"

#include "kernels/vector.h"

static int32_t count(const uint64_t *bits, int64_t n_words)
{
    int32_t total = 0;
    for (int64_t word = 0; word < n_words; word++)
        total += __builtin_popcountll(bits[word]);
    return total;
}

/* Both ways of listing do the same work whatever the bits, because a loop over single bits is mispredicted. */
RS_INLINE void list_few(uint64_t word, int32_t first, int32_t *members)
{
    RS_UNROLL
    for (int k = 0; k < RS_LIST_BITS_SLACK; k++, word &= word - 1)
        members[k] = first + __builtin_ctzll(word | UINT64_C(1) << 63);
}

RS_INLINE void list_many(uint64_t word, int32_t first, int32_t *members)
{
    typedef int32_t quad __attribute__((vector_size(16)));
    static const quad places[16] = {{0}, {0},    {1},    {0, 1},    {2},    {0, 2},    {1, 2},    {0, 1, 2},
                                    {3}, {0, 3}, {1, 3}, {0, 1, 3}, {2, 3}, {0, 2, 3}, {1, 2, 3}, {0, 1, 2, 3}};
    RS_UNROLL
    for (int shift = 0; shift < 64; shift += 4) {
        const quad found = first + (quad){0} + (shift + places[word >> shift & 15]);
        memcpy(members, &found, sizeof found);
        members += __builtin_popcountll(word >> shift & 15);
    }
}

static int32_t list(const uint64_t *bits, int64_t first_word, int64_t end_word, int32_t *members)
{
    int32_t total = 0;
    for (int64_t word = first_word; word < end_word; word++) {
        const int32_t n_set = __builtin_popcountll(bits[word]);
        if (n_set > RS_LIST_BITS_SLACK)
            list_many(bits[word], (int32_t)(64 * word), members + total);
        else if (n_set > 0)
            list_few(bits[word], (int32_t)(64 * word), members + total);
        total += n_set;
    }
    return total;
}

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "gather reads a word as two halves, the low one first");

/* Each lane loads its half of a word, and shifts its bit into the sign. Filling more than 8 lanes that way is slow. */
static void gather(const uint64_t *bits, const int32_t *indices, int64_t n_words, uint64_t *gathered)
{
    enum { LANES = RS_LANES > 4 ? 8 : 4 };
    typedef uint32_t lanes __attribute__((vector_size(4 * LANES)));
    typedef uint32_t half_word __attribute__((may_alias));
    for (int64_t word = 0; word < n_words; word++) {
        uint64_t found = 0;
        for (int first = 0; first < 64; first += LANES, indices += LANES) {
            lanes halves = {0}, wanted;
            memcpy(&wanted, indices, sizeof wanted);
            RS_UNROLL
            for (int k = 0; k < LANES; k++)
                halves[k] = ((const half_word *)bits)[(uint32_t)indices[k] / 32];
            halves <<= ~wanted & 31;
#if RS_LANES >= 8
            found |= (uint64_t)_mm256_movemask_ps((__m256)halves) << first;
#else
            found |= (uint64_t)rs_mask_bits((rs_mask)halves < 0) << first;
#endif
        }
        gathered[word] = found;
    }
}

const rs_bits_kernels RS_KERNEL_TABLE(bits) = {count, list, gather};
