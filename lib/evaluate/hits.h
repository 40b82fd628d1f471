/* Records where each user's relevant items stand in a list. Threads may record different rows at once. */
#ifndef RS_EVALUATE_HITS_H
#define RS_EVALUATE_HITS_H

#include "evaluate/evaluation.h"

typedef struct {
    recsys_evaluation *evaluation;
    uint64_t *marks; /* for each worker, a set of items that is empty between lists */
    int64_t words_per_worker;
    _Atomic int64_t n_short_lists;
} rs_recorder;

/* `recorder` starts zeroed, and is to be closed even after a failure. */
recsys_status rs_recorder_open(recsys_evaluation *evaluation, int32_t cutoff, int32_t workers, rs_recorder *recorder);

/* `items` are at most `cutoff` distinct items, best first; -1 is an empty place. */
void rs_record_list(rs_recorder *recorder, int32_t worker, int32_t row, int32_t n, const int32_t *items);

void rs_recorder_close(rs_recorder *recorder);

#endif
