/* What the modules above need of a predictor: rankings handed over as they are made, and its view of the data. */
#ifndef RS_PREDICT_STREAM_H
#define RS_PREDICT_STREAM_H

#include "predict/lookup.h"
#include "predict/ranking.h"

/* As the arguments of recsys_recommend and recsys_rerank. */
typedef struct {
    int32_t n_users;
    const int32_t *users;
    int32_t n;
    const recsys_filter *filter;
    const int64_t *candidate_offsets; /* NULL: the whole catalogue */
    const int32_t *candidates;
    bool all_scores; /* whether each ranking also has every item's score */
} rs_batch;

/* Called once for each row, in no fixed order, on the thread numbered `worker` < threads. */
typedef void (*rs_ranking_visitor)(void *context, int32_t worker, const rs_ranking *ranking);

recsys_status rs_predictor_stream(recsys_predictor *predictor, int32_t threads, const rs_batch *batch,
                                  rs_ranking_visitor visit, void *context);

#endif
