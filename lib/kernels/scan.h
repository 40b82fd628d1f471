/* Passes over the arrays of a saved file, which must be checked about as fast as they are read. */
#ifndef RS_KERNELS_SCAN_H
#define RS_KERNELS_SCAN_H

#include "kernels/dispatch.h"

enum { RS_HAS_ZERO = 1, RS_HAS_NON_FINITE = 2 };

typedef struct {
    /* XXH3, 64 bits. */
    uint64_t (*hash)(const char *bytes, int64_t size, uint64_t seed);
    /* The RS_HAS_ flags that hold of some floats. */
    int32_t (*survey)(const float *values, int64_t count);
    /* How many indices are no greater than the one before; -1 if any is outside 0 to bound - 1. */
    int64_t (*count_falls)(const int32_t *indices, int64_t count, int32_t bound);
} rs_scan_kernels;

RS_DECLARE_KERNELS(scan)

#endif
