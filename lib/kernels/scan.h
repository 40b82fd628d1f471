/* Passes over the arrays of a saved file, which must be checked about as fast as they are read. */
#ifndef RS_KERNELS_SCAN_H
#define RS_KERNELS_SCAN_H

#include "kernels/dispatch.h"

#include <stdbool.h>

typedef struct {
    /* XXH3, 64 bits. */
    uint64_t (*hash)(const char *bytes, int64_t size, uint64_t seed);
    bool (*are_finite)(const float *values, int64_t count, bool allow_zero);
    /* How many indices are no greater than the one before; -1 if any is outside 0 to bound - 1. */
    int64_t (*count_falls)(const int32_t *indices, int64_t count, int32_t bound);
} rs_scan_kernels;

RS_DECLARE_KERNELS(scan)

#endif
