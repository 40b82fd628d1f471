/* Sets of indices, one bit each. The bits past the last index are 0. */
#ifndef RS_PREDICT_BITS_H
#define RS_PREDICT_BITS_H

#include "core/numbers.h"
#include "kernels/bits.h"

#include <stdbool.h>

static inline int64_t rs_bits_words(int32_t n_indices)
{
    return rs_blocks(n_indices, 64);
}

/* The words to allocate: whole windows. */
static inline int64_t rs_bits_room(int32_t n_indices)
{
    return rs_round_up(n_indices, RS_WINDOW_BITS) / 64;
}

static inline bool rs_bits_has(const uint64_t *bits, int32_t index)
{
    return bits[index >> 6] >> (index & 63) & 1;
}

static inline void rs_bits_add(uint64_t *bits, int32_t index)
{
    bits[index >> 6] |= UINT64_C(1) << (index & 63);
}

static inline void rs_bits_remove(uint64_t *bits, int32_t index)
{
    bits[index >> 6] &= ~(UINT64_C(1) << (index & 63));
}

#endif
