/* Kernels on sets that are stored as one bit for each index. */
#ifndef RS_KERNELS_BITS_H
#define RS_KERNELS_BITS_H

#include "kernels/dispatch.h"

/* How many places a list may be overwritten beyond its end. */
enum { RS_LIST_BITS_SLACK = 12 };

typedef struct {
    int32_t (*count)(const uint64_t *bits, int64_t n_words);
    /* Lists the members in some of the words, ascending, and returns how many. */
    int32_t (*list)(const uint64_t *bits, int64_t first_word, int64_t end_word, int32_t *members);
    /* Bit k of `gathered` says whether indices[k] is a member. */
    void (*gather)(const uint64_t *bits, const int32_t *indices, int64_t n_words, uint64_t *gathered);
} rs_bits_kernels;

RS_DECLARE_KERNELS(bits)

#endif
