/* Any number of lists, a batch at a time, for those who write them out. */
#ifndef RS_PREDICT_BATCHES_H
#define RS_PREDICT_BATCHES_H

#include "predict/lookup.h"

typedef enum { RS_RECOMMENDATIONS, RS_SIMILAR_ITEMS } rs_list_kind;

/* A list's subject is the user, or the item, that it is for. */
typedef struct {
    rs_axis subject_axis, item_axis;

    /* The current batch. List k is for subjects[k], and has counts[k] items and scores from k * n on. */
    int32_t n_lists, n;
    int32_t *subjects, *counts, *items;
    float *scores;

    recsys_predictor *predictor;
    const recsys_filter *filter;
    rs_list_kind kind;
    const int32_t *given; /* every subject, or NULL for the whole axis */
    int32_t n_subjects, n_done, capacity;
} rs_batches;

/* Checks the arguments, and borrows them. NULL `subjects` stands for all. `batches` starts zeroed, and is to be closed
 * even after a failure. */
recsys_status rs_batches_open(rs_batches *batches, recsys_predictor *predictor, rs_list_kind kind, int32_t n_subjects,
                              const int32_t *subjects, int32_t n, const recsys_filter *filter);

/* Makes the next batch, which has no lists once all are done. */
recsys_status rs_batches_next(rs_batches *batches);

void rs_batches_close(rs_batches *batches);

#endif
