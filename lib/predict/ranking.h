/* A finished list. */
#ifndef RS_PREDICT_RANKING_H
#define RS_PREDICT_RANKING_H

#include <stdint.h>

/* One user's list. Its arrays last until the visitor returns. */
typedef struct {
    int32_t row; /* the place in the batch's users */
    int32_t count;
    const int32_t *items;
    const float *scores;
    const float *all_scores; /* unclipped; NaN for an item that is not eligible, else -infinity for no evidence */
} rs_ranking;

#endif
