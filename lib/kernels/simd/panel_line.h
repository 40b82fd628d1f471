/* A line: one number for each lane of a panel, in registers. */
#ifndef RS_KERNELS_SIMD_PANEL_LINE_H
#define RS_KERNELS_SIMD_PANEL_LINE_H

#include "kernels/panel.h"
#include "kernels/vector.h"

/* The panel's loops are written once, and the compiler makes a copy of them for each setting of the flags. */
typedef struct {
    rs_value_kind kind;
    bool is_fixed, is_weighted, has_many_users;
    float unit;
    float one, quantum; /* 1 in fixed point, and its inverse */
} layout;

enum { MOST_PARTS = RS_PANEL_LANES / RS_LANES, WORD_PARTS = RS_FIXED_WORDS / RS_LANES };

typedef struct {
    rs_vector part[MOST_PARTS];
} line;

typedef uint32_t words __attribute__((vector_size(4 * RS_LANES)));

/* Adds a_k x + b_k y to a word of `products`, for each signed 16-bit half k of a and b, where x and y are the halves of
 * `pair`. The words are in an order of their own, until sort_products parts them into low halves and high halves. */
RS_INLINE void add_products(words products[2], words a, words b, uint32_t pair)
{
#ifdef RS_X86
    typedef long long bits __attribute__((vector_size(4 * RS_LANES)));
    const bits factors = (bits)(pair + (words){0});
    products[0] += (words)RS_X86(madd_epi16)(RS_X86(unpacklo_epi16)((bits)a, (bits)b), factors);
    products[1] += (words)RS_X86(madd_epi16)(RS_X86(unpackhi_epi16)((bits)a, (bits)b), factors);
#else
    const uint32_t of_a = pair & UINT16_MAX, of_b = pair >> 16;
    products[0] += of_a * (words)((rs_mask)(a << 16) >> 16) + of_b * (words)((rs_mask)(b << 16) >> 16);
    products[1] += of_a * (words)((rs_mask)a >> 16) + of_b * (words)((rs_mask)b >> 16);
#endif
}

RS_INLINE void sort_products(rs_vector *low, rs_vector *high)
{
#ifdef RS_X86
    const rs_vector first = *low;
    *low = RS_X86(shuffle_ps)(first, *high, 0x88);
    *high = RS_X86(shuffle_ps)(first, *high, 0xdd);
#else
    (void)low, (void)high;
#endif
}

#define EACH_OF(p, count) RS_UNROLL for (int(p) = 0, p##_end = (count); (p) < p##_end; (p)++)
#define EACH_PART(p, form) EACH_OF(p, rs_panel_width((form).kind) / RS_LANES)

RS_INLINE line load_line(layout form, const float *from)
{
    line result = {0};
    EACH_PART(p, form) result.part[p] = rs_load(from + (int64_t)p * RS_LANES);
    return result;
}

RS_INLINE void store_line(layout form, float *to, line from)
{
    EACH_PART(p, form) rs_store(to + (int64_t)p * RS_LANES, from.part[p]);
}

RS_INLINE uint32_t differing_lanes(layout form, line a, line b)
{
    uint32_t bits = 0;
#if defined(__AVX512F__) /* GCC would take the comparison through a vector */
    EACH_PART(p, form) bits |= (uint32_t)_mm512_cmpneq_ps_mask(a.part[p], b.part[p]) << (p * RS_LANES);
#else
    EACH_PART(p, form) bits |= rs_mask_bits(a.part[p] != b.part[p]) << (p * RS_LANES);
#endif
    return bits;
}

RS_INLINE rs_mask lanes_of(uint32_t bits, int part)
{
    words bit;
    RS_UNROLL for (int k = 0; k < RS_LANES; k++) bit[k] = 1U << (part * RS_LANES + k);
    return (bit & bits) != 0;
}

RS_INLINE rs_vector only_lanes(uint32_t bits, int part, rs_vector x)
{
#if defined(__AVX512F__)
    return _mm512_maskz_mov_ps((__mmask16)(bits >> part * RS_LANES), x);
#else
    return (rs_vector)(lanes_of(bits, part) & (rs_mask)x);
#endif
}

/* The nearest whole number of quanta: adding 1.5 x 2^23 leaves it in a float's low bits. */
RS_INLINE words to_fixed(layout form, rs_vector x)
{
    const rs_vector shift = rs_splat(0x1.8p23F);
    return (words)(x * form.one + shift) - (words)shift;
}

RS_INLINE rs_vector from_fixed(layout form, words count)
{
    return __builtin_convertvector((rs_mask)count, rs_vector) * form.quantum;
}

RS_INLINE line representable(layout form, line weights)
{
    if (form.is_fixed)
        EACH_PART(p, form) weights.part[p] = from_fixed(form, to_fixed(form, weights.part[p]));
    return weights;
}

#endif
