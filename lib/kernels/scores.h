/* Kernels that sum weighted rows into a dense array of scores, and pick out the best. */
#ifndef RS_KERNELS_SCORES_H
#define RS_KERNELS_SCORES_H

#include "core/top_k.h"
#include "kernels/dispatch.h"

/* The score of an item that no weight has reached. It adds as 0, but terms that cancel give +0, so it needs no flag. */
#define RS_UNSCORED (-0.0F)

enum { RS_LIST_BITS_SLACK = 8 };

typedef struct {
    /* scores[columns[k]] += factor * weights[k], for n distinct columns */
    void (*add_sparse)(float *scores, int32_t n, const int32_t *columns, const float *weights, float factor);
    /* scores[k] += factor * weights[k] */
    void (*add_dense)(float *scores, int32_t n, const float *weights, float factor);
    /* Offers `top` those of 64 n_words scores that were reached and whose bit is set in `allowed` (NULL: all), and
     * leaves every score RS_UNSCORED. */
    void (*drain)(float *scores, int64_t n_words, const uint64_t *allowed, rs_top_k *top);

    /* How many bits are set. */
    int32_t (*count_bits)(const uint64_t *bits, int64_t n_words);
    /* Writes the places of the set bits, ascending, and returns how many. It may write RS_LIST_BITS_SLACK more. */
    int32_t (*list_bits)(const uint64_t *bits, int64_t n_words, int32_t *places);
} rs_scores_kernels;

RS_DECLARE_KERNELS(scores)

#endif
