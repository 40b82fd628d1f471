/* Seeded random numbers (SplitMix64). Each piece of work opens its own stream, so threads share no state. */
#ifndef RS_CORE_RANDOM_H
#define RS_CORE_RANDOM_H

#include <stdint.h>

typedef struct {
    uint64_t state;
} rs_random;

static inline uint64_t rs_random_bits(rs_random *random)
{
    uint64_t bits = random->state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

/* Stream number `stream` of `seed`: a row's or an item's index, never a thread's. */
static inline rs_random rs_random_stream(int64_t seed, int64_t stream)
{
    rs_random random = {(uint64_t)seed};
    random.state = rs_random_bits(&random) ^ (uint64_t)stream;
    return (rs_random){rs_random_bits(&random)};
}

/* Uniform in [0, 1). */
static inline double rs_random_unit(rs_random *random)
{
    return (double)(rs_random_bits(random) >> 11) * 0x1p-53;
}

/* Uniform in [0, bound), for 0 < bound <= 2^53. */
static inline int64_t rs_random_below(rs_random *random, int64_t bound)
{
    return (int64_t)(rs_random_unit(random) * (double)bound);
}

static inline void rs_shuffle(rs_random *random, int32_t *elements, int64_t count)
{
    for (int64_t last = count - 1; last > 0; last--) {
        const int64_t other = rs_random_below(random, last + 1);
        const int32_t moved = elements[other];
        elements[other] = elements[last];
        elements[last] = moved;
    }
}

#endif
