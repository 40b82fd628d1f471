/* Kernels on sets that are stored as one bit for each index. */
#ifndef RS_KERNELS_BITS_H
#define RS_KERNELS_BITS_H

#include "kernels/dispatch.h"

/* How many places a list may be overwritten beyond its end. */
enum { RS_LIST_BITS_SLACK = 8 };

typedef struct {
    int32_t (*count)(const uint64_t *bits, int64_t n_words);
    /* Lists the members, ascending, and returns how many. */
    int32_t (*list)(const uint64_t *bits, int64_t n_words, int32_t *members);
    /* Lists each k from `first` up to `end` for which indices[k] is a member, and returns how many. `indices` is read
     * in whole runs of 64. */
    int32_t (*list_places)(const uint64_t *bits, const int32_t *indices, int32_t first, int32_t end, int32_t *places);
} rs_bits_kernels;

RS_DECLARE_KERNELS(bits)

#endif
