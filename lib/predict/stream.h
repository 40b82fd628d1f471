/* What the modules above need of a predictor: rankings handed over as they are made, and its view of the data. */
#ifndef RS_PREDICT_STREAM_H
#define RS_PREDICT_STREAM_H

#include <recsys/predict.h>

#include "sparse/csr.h"
#include "urm/ids.h"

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

/* One user's list. Its arrays last until the visitor returns. */
typedef struct {
    int32_t row; /* the place in the batch's users */
    int32_t count;
    const int32_t *items;
    const float *scores;
    const float *all_scores; /* unclipped; NaN for an item that is not eligible, else -infinity for no evidence */
} rs_ranking;

/* Called once for each row, in no fixed order, on the thread numbered `worker` < threads. */
typedef void (*rs_ranking_visitor)(void *context, int32_t worker, const rs_ranking *ranking);

recsys_status rs_predictor_stream(recsys_predictor *predictor, int32_t threads, const rs_batch *batch,
                                  rs_ranking_visitor visit, void *context);

int32_t rs_predictor_threads(const recsys_predictor *predictor);
rs_axis rs_predictor_users(const recsys_predictor *predictor);
rs_axis rs_predictor_items(const recsys_predictor *predictor);

/* The histories in the predictor's indices; NULL if it has none. */
const rs_csr *rs_predictor_histories(const recsys_predictor *predictor);

/* Whether the predictor scores `user` by factors that the model learned for that user. */
bool rs_predictor_has_user_factors(const recsys_predictor *predictor, int32_t user);

/* Each item's popularity in the model's training data. */
const float *rs_predictor_popularity(const recsys_predictor *predictor);

#endif
