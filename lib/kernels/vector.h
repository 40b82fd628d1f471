/* Vectors as wide as the instruction set being compiled for, in the compiler's portable vector extension. Arithmetic
 * and comparisons are written as on scalars, and a * b + c fuses where the set can. For kernels/simd only. */
#ifndef RS_KERNELS_VECTOR_H
#define RS_KERNELS_VECTOR_H

#include <stdint.h>
#include <string.h>

#if defined(__SSE2__)
#include <immintrin.h>
#endif

#if defined(__AVX512F__)
#define RS_LANES 16
#define RS_REGISTERS 32
#define RS_X86(operation) _mm512_##operation
#elif defined(__AVX2__)
#define RS_LANES 8
#define RS_REGISTERS 16
#define RS_X86(operation) _mm256_##operation
#elif defined(__SSE2__)
#define RS_LANES 4
#define RS_REGISTERS 16
#define RS_X86(operation) _mm_##operation
#else
#define RS_LANES 4
#define RS_REGISTERS 32
#endif

#define RS_INLINE static inline __attribute__((always_inline))

/* Before a loop of constant length over an array of vectors, so that the array lives in registers. */
#define RS_UNROLL _Pragma("GCC unroll 32")

typedef float rs_vector __attribute__((vector_size(4 * RS_LANES)));
typedef int32_t rs_mask __attribute__((vector_size(4 * RS_LANES))); /* a comparison: -1 where true, else 0 */

/* Loads and stores need no alignment. */
RS_INLINE rs_vector rs_load(const float *from)
{
    rs_vector vector;
    memcpy(&vector, from, sizeof vector);
    return vector;
}

RS_INLINE void rs_store(float *to, rs_vector vector)
{
    memcpy(to, &vector, sizeof vector);
}

RS_INLINE rs_vector rs_splat(float value)
{
    return value - (rs_vector){0};
}

RS_INLINE rs_vector rs_select(rs_mask mask, rs_vector if_true, rs_vector if_false)
{
    return (rs_vector)((mask & (rs_mask)if_true) | (~mask & (rs_mask)if_false));
}

/* Both give b where either is NaN. */
RS_INLINE rs_vector rs_greater(rs_vector a, rs_vector b)
{
#ifdef RS_X86
    return RS_X86(max_ps)(a, b);
#else
    return rs_select(a > b, a, b);
#endif
}

RS_INLINE rs_vector rs_lesser(rs_vector a, rs_vector b)
{
#ifdef RS_X86
    return RS_X86(min_ps)(a, b);
#else
    return rs_select(a < b, a, b);
#endif
}

RS_INLINE rs_vector rs_magnitude(rs_vector vector)
{
    return (rs_vector)((rs_mask)vector & INT32_MAX);
}

/* Bit k is set where lane k is true. */
RS_INLINE uint32_t rs_mask_bits(rs_mask mask)
{
#if defined(__AVX512F__)
    return _mm512_movepi32_mask((__m512i)mask);
#elif defined(RS_X86)
    return (uint32_t)RS_X86(movemask_ps)((rs_vector)mask);
#else
    const rs_mask bits = mask & (rs_mask){1, 2, 4, 8};
    return (uint32_t)(bits[0] | bits[1] | bits[2] | bits[3]);
#endif
}

/* The sum of the lanes, by halving. */
RS_INLINE float rs_sum(rs_vector vector)
{
    typedef float quad __attribute__((vector_size(16)));
    const union {
        rs_vector whole;
        quad quads[RS_LANES / 4];
    } parts = {vector};
#if RS_LANES == 16
    const quad sum = (parts.quads[0] + parts.quads[2]) + (parts.quads[1] + parts.quads[3]);
#elif RS_LANES == 8
    const quad sum = parts.quads[0] + parts.quads[1];
#else
    const quad sum = parts.quads[0];
#endif
    return (sum[0] + sum[2]) + (sum[1] + sum[3]);
}

/* The least of the lanes, none of which is NaN. */
RS_INLINE float rs_least(rs_vector vector)
{
#if defined(__AVX512F__)
    return _mm512_reduce_min_ps(vector);
#else
    float least = vector[0];
    for (int lane = 1; lane < RS_LANES; lane++)
        least = vector[lane] < least ? vector[lane] : least;
    return least;
#endif
}

#endif
