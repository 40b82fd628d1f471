/* The loops have no early exit, so the compiler vectorises them. */
#include "kernels/scan.h"

#include "core/numbers.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { INFINITY_BITS = 0x7F800000, COUNTER_RANGE = 1 << 30 };

static uint64_t hash(const char *bytes, int64_t size, uint64_t seed)
{
    return XXH3_64bits_withSeed(bytes, (size_t)size, seed);
}

/* Without their signs, floats are in the order of their bits, with NaN above infinity. */
static int32_t survey(const float *values, int64_t count)
{
    int32_t zero = 0, non_finite = 0; /* negative once one is seen */
    for (int64_t k = 0; k < count; k++) {
        int32_t bits = 0;
        memcpy(&bits, values + k, sizeof bits);
        bits &= INT32_MAX;
        zero |= bits - 1;
        non_finite |= INFINITY_BITS - 1 - bits;
    }
    return (zero < 0 ? RS_HAS_ZERO : 0) | (non_finite < 0 ? RS_HAS_NON_FINITE : 0);
}

static int64_t count_falls(const int32_t *indices, int64_t count, int32_t bound)
{
    int32_t outside = count > 0 && (uint32_t)indices[0] >= (uint32_t)bound;
    int64_t total = 0;
    for (int64_t first = 1; first < count; first += COUNTER_RANGE) {
        const int64_t end = rs_min(first + COUNTER_RANGE, count);
        int32_t falls = 0; /* as wide as an index, to share its lanes */
        for (int64_t k = first; k < end; k++) {
            falls += indices[k] <= indices[k - 1];
            outside |= (uint32_t)indices[k] >= (uint32_t)bound;
        }
        total += falls;
    }
    return outside ? -1 : total;
}

const rs_scan_kernels RS_KERNEL_TABLE(scan) = {hash, survey, count_falls};
