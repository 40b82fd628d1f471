/* An item-item model, as the rest of the library sees it. */
#ifndef RS_SLIM_SLIM_H
#define RS_SLIM_SLIM_H

#include <recsys/slim.h>

#include "model/model.h"
#include "slim/features.h"

/* What a shard shares with the others of its fit, and what the merge needs of it. Zeroed in a whole model. */
typedef struct {
    int64_t ratings_hash, start_hash; /* fingerprints of the ratings, and of the warm start or 0 */
    double *objectives;               /* for each item; NaN unless it is one of the shard's targets */
} rs_slim_part;

struct recsys_slim {
    recsys_model base;
    /* S: row = item in the history, column = item scored. Columns ascend; values are never NULL, and are finite and
     * non-zero; the diagonal is empty. A loaded model borrows the arrays from its file's bytes. */
    rs_csr weights;
    int32_t n_unconverged;
    float *item_means; /* NULL, unless it was fitted to centred ratings: see slim/centring.h */
    rs_slim_part part;
    rs_feature_evidence evidence; /* zeroed unless it has features */
};

extern const rs_model_kind rs_slim_kind;

/* For a new model that has its items. Copies `means`, which may be NULL. */
recsys_status rs_slim_set_item_means(recsys_slim *model, const float *means);

#endif
