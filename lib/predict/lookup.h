/* A predictor's view of the data. */
#ifndef RS_PREDICT_LOOKUP_H
#define RS_PREDICT_LOOKUP_H

#include <recsys/predict.h>

#include "sparse/csr.h"
#include "urm/ids.h"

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
