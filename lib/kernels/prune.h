/* Pruning a sparse vector that is all in memory. For k in the hundreds this is many times faster than a heap. */
#ifndef RS_KERNELS_PRUNE_H
#define RS_KERNELS_PRUNE_H

#include "kernels/dispatch.h"

typedef struct {
    /* Moves the k non-zero entries of largest size (all of them if k is 0) to the front, in their present order, and
     * counts them. Of equal sizes the lower item stays. The items must differ. */
    int32_t (*keep_largest)(int32_t *items, float *values, int32_t count, int32_t k);
} rs_prune_kernels;

RS_DECLARE_KERNELS(prune)

#endif
