/* Stored histories, as the model sees them: in its items, with its treatment of values and its recency. */
#ifndef RS_PREDICT_HISTORIES_H
#define RS_PREDICT_HISTORIES_H

#include "urm/timing.h"

/* Zeroed, there are none. */
typedef struct {
    recsys_urm *urm;
    int64_t n_skipped;   /* entries of items that the model lacks */
    const float *values; /* of each entry, treated; NULL where all are 1 */
    float *own_values;   /* the same, unless they are the URM's */
    bool has_only_likes; /* every value is positive */
    float *fades;        /* of each entry; NULL without recency, or without the order or times that it needs */
    double *latest;      /* each user's last time; NULL unless fades go by age */
} rs_histories;

/* *histories starts zeroed, and is to be freed even after a failure. O(events), or O(events log history) to order them.
 */
recsys_status rs_histories_prepare(rs_histories *histories, const recsys_urm *urm, rs_axis items,
                                   const rs_treatment *treatment, const rs_timing *timing);
void rs_histories_free(rs_histories *histories);

#endif
