/* Small arithmetic. */
#ifndef RS_CORE_NUMBERS_H
#define RS_CORE_NUMBERS_H

#include <stdint.h>

#define RS_COUNT(array) ((int32_t)(sizeof(array) / sizeof *(array)))

static inline int64_t rs_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t rs_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* The number of blocks of `size` that cover `count`. */
static inline int64_t rs_blocks(int64_t count, int64_t size)
{
    return (count + size - 1) / size;
}

static inline int64_t rs_round_up(int64_t count, int64_t multiple)
{
    return rs_blocks(count, multiple) * multiple;
}

/* How far x has come on the way from `start` to `end`: from 0 to 1. */
static inline double rs_ramp(double x, double start, double end)
{
    const double share = (x - start) / (end - start);
    return share > 1 ? 1 : share > 0 ? share : 0;
}

#endif
