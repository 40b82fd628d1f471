/* Kernels that sum weighted rows into a dense array of scores, and pick out the best. */
#ifndef RS_KERNELS_SCORES_H
#define RS_KERNELS_SCORES_H

#include "core/top_k.h"
#include "kernels/dispatch.h"

/* The score of an item that no weight has reached. It adds as 0, but terms that cancel give +0, so it needs no flag. */
#define RS_UNSCORED (-0.0F)

typedef struct {
    /* scores[columns[k]] += factor * weights[k] */
    void (*add_sparse)(float *scores, int32_t n, const int32_t *columns, const float *weights, float factor);
    /* scores[k] += factor * weights[k] */
    void (*add_dense)(float *scores, int32_t n, const float *weights, float factor);
    /* Moves scores[columns[k]] to taken[k], leaving RS_UNSCORED. It drops those not in `allowed` (NULL: all are). */
    void (*take)(float *scores, int32_t n, const int32_t *columns, const uint64_t *allowed, float *taken);
    /* scores[k] = (scores[k] + priors[k]) gains[k], for 64 n_words scores. `priors` may be NULL. */
    void (*adjust)(float *scores, int64_t n_words, const float *priors, const float *gains);
    /* The same for those of n scores that were reached, each with the prior and gain of its index in `items`. */
    void (*adjust_listed)(float *scores, int32_t n, const int32_t *items, const float *priors, const float *gains);
    /* A positive score that at least n of 64 n_words scores reach, and not many more; or 0. */
    float (*anticipate)(const float *scores, int64_t n_words, int32_t n);
    /* Offers `top` those of 64 n_words scores that were reached and whose bit is set in `allowed` (NULL: all), each
     * under its index in `items` (NULL: its own), and leaves every score RS_UNSCORED. */
    void (*drain)(float *scores, int64_t n_words, const uint64_t *allowed, const int32_t *items, rs_top_k *top,
                  rs_inserter insert);
    /* The same, but it leaves the scores that it does not offer. */
    void (*skim)(float *scores, int64_t n_words, const int32_t *items, rs_top_k *top, rs_inserter insert);
} rs_scores_kernels;

RS_DECLARE_KERNELS(scores)

#endif
