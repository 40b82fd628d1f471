/* Kernels that bound inner products from above, through 8-bit codes, at a quarter of the work and memory of floats.
 *
 * A row's code is unsigned, with RS_CODE_ZERO for 0, and a probe's is signed. Their inner product is summed in 16 bits
 * and wraps, which is harmless as long as the true value fits: by Cauchy-Schwarz it does, with norms up to 180. */
#ifndef RS_KERNELS_SCREEN_H
#define RS_KERNELS_SCREEN_H

#include "kernels/dispatch.h"

enum {
    RS_CODE_NORM = 180,
    RS_CODE_ZERO = 128,
    RS_ROW_CODE_LIMIT = 127,
    RS_PROBE_CODE_LIMIT = 64, /* two products must add up to a 16-bit number without saturating */
    RS_CODE_PADDING = 64,     /* a probe's code ends in zeros, up to a multiple of this; rows are read as far */
    RS_SCREEN_BLOCK = 64
};

/* Any RS_SCREEN_BLOCK rows of `codes`. */
typedef struct {
    int32_t n_factors;
    int64_t stride;
    const uint8_t *codes;
    const float *weights, *biases; /* by row, like `codes`; NULL biases are 0 */
    const int32_t *rows;
    const int32_t *next_rows; /* the next block's, to prefetch; NULL if `rows` are consecutive */
    uint32_t *panel;          /* scratch for the block's padded codes */
} rs_screen_block;

/* Row r survives unless (code . code_r + slack) * scale * weight_r + bias_r < cutoff. `scale` is at least 2^-110. */
typedef struct {
    const int8_t *code;
    int32_t code_sum;
    float slack, scale, cutoff;
    uint64_t survivors; /* the result: a bit for each row of the block */
} rs_probe;

typedef struct {
    void (*screen)(const rs_screen_block *block, int32_t n_probes, rs_probe *const *probes);
    /* products[k] = left[k] . right[k], in floats. Taken together, the pairs overlap their cache misses. */
    void (*multiply_pairs)(int32_t n_factors, int32_t n_pairs, const float *const *left, const float *const *right,
                           float *products);
} rs_screen_kernels;

RS_DECLARE_KERNELS(screen)

#endif
