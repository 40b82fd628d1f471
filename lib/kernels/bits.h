/* Kernels on sets that are stored as one bit for each index. */
#ifndef RS_KERNELS_BITS_H
#define RS_KERNELS_BITS_H

#include "kernels/dispatch.h"

/* Some indices from one window of a set, each with a label. A window fits in a register, so one shuffle tests all. */
enum { RS_WINDOW_BITS = 256, RS_BUNDLE_SIZE = 16 };

typedef struct {
    int32_t window;
    uint16_t used;                  /* a bit for each of the places */
    uint8_t places[RS_BUNDLE_SIZE]; /* in the window */
    int32_t labels[RS_BUNDLE_SIZE];
} rs_bundle;

typedef struct {
    int32_t (*count)(const uint64_t *bits, int64_t n_words);
    /* Lists the labels of the bundles' members while another whole bundle fits in `room`. Returns how many it listed,
     * and moves *next past the bundles that it took. `bits` has whole windows. */
    int32_t (*pick)(const uint64_t *bits, const rs_bundle **next, const rs_bundle *end, int32_t room, int32_t *labels);
} rs_bits_kernels;

RS_DECLARE_KERNELS(bits)

#endif
