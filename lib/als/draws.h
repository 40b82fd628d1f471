/* The random variables of Gibbs sampling. They are averaged by the hundred, so their moments matter and their far tails
 * do not: both are quick approximations. */
#ifndef RS_ALS_DRAWS_H
#define RS_ALS_DRAWS_H

#include "als/constants.h"
#include "core/random.h"

#include <math.h>

/* A sum of four uniform numbers, with mean 0 and variance 1. */
static inline float rs_draw_normal(rs_random *random)
{
    const uint64_t bits = rs_random_bits(random);
    const int32_t sum = (uint16_t)bits + (uint16_t)(bits >> 16) + (uint16_t)(bits >> 32) + (uint16_t)(bits >> 48);
    return (float)(sum - 2 * UINT16_MAX) * (sqrtf(3) / 65536);
}

/* The precision of `count` normal variables, at least 3, whose squares add up to `squares`: a chi-squared variable, by
 * Wilson and Hilferty's cube, over that sum. */
static inline double rs_draw_precision(rs_random *random, double count, double squares)
{
    const double variance = 2 / (9 * count), root = 1 - variance + sqrt(variance) * rs_draw_normal(random);
    return count * root * root * root / squares;
}

/* A step of w times the way to a normal distribution's mean keeps that distribution if it adds sqrt(w (2 - w)) times
 * its noise (Adler, 1981). Successive samples then err on opposite sides. */
static inline double rs_relaxed_noise(void)
{
    return sqrt((double)RS_OVER_RELAXATION * (2 - RS_OVER_RELAXATION));
}

#endif
