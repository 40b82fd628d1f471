/* An item-item model, as the rest of the library sees it. */
#ifndef RS_SLIM_SLIM_H
#define RS_SLIM_SLIM_H

#include <recsys/slim.h>

#include "core/memory.h"
#include "elasticnet/elasticnet.h"
#include "sparse/csr.h"
#include "urm/model_info.h"

/* A shard's place in the whole. Zeroed in a whole model. */
typedef struct {
    rs_shard shard;
    int64_t ratings_hash, start_hash; /* fingerprints of the ratings, and of the warm start or 0 */
    double *objectives;               /* for each item; NaN unless it is one of the shard's targets */
} rs_slim_part;

struct recsys_slim {
    rs_references references;
    rs_model_info info;
    /* S: row = item in the history, column = item scored. Columns ascend; values are never NULL, and are finite and
     * non-zero; the diagonal is empty. A loaded model borrows the arrays from its file's bytes. */
    rs_csr weights;
    rs_elasticnet_report report;
    rs_slim_part part;
    bool predicts_ratings;        /* loss=observed: a score estimates a rating... */
    float min_rating, max_rating; /* ...and the training ratings lay in this range */
};

/* An empty handle, with no objective, for its maker to fill. recsys_slim_free frees the fields. */
recsys_status rs_slim_new(recsys_slim **out);

/* The maker's last step, which returns `status`. On success it sets *out; on failure it frees `model`. */
recsys_status rs_slim_finish(recsys_slim *model, recsys_status status, recsys_slim **out);

/* One more reference, which recsys_slim_free gives back. Accepts NULL. */
recsys_slim *rs_slim_retain(const recsys_slim *model);

#endif
