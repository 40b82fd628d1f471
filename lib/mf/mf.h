/* A latent-factor model, as the rest of the library sees it. */
#ifndef RS_MF_MF_H
#define RS_MF_MF_H

#include <recsys/mf.h>

#include "als/factors.h"
#include "model/model.h"

/* See mf/features.h. Zeroed, the model has none. */
typedef struct {
    float *rows;           /* for each feature, its factors and any bias */
    float *scales;         /* each feature's inverse document frequency */
    uint8_t *is_cold;      /* by item */
    double typical_length; /* of a rated item's centre, with implicit feedback; else 0 */
} rs_feature_map;

struct recsys_mf {
    recsys_model base;
    rs_ids *user_ids; /* or NULL */
    rs_loss loss;
    /* Tight and finite. A row with no ratings is 0, or placed by its features. A loaded model borrows the arrays from
     * its file's bytes. */
    rs_factors users, items;
    rs_feature_map map;
};

static inline int64_t rs_mf_row_width(const recsys_mf *model)
{
    return model->items.n_factors + model->loss.has_biases;
}

extern const rs_model_kind rs_mf_kind;

/* Readies a new model for rows to be solved from `ratings` under the loss of `model`: with that loss, the ratings' user
 * ids, and a range of ratings that covers both. */
void rs_mf_inherit(recsys_mf *made, const recsys_mf *model, const recsys_urm *ratings);

rs_axis rs_mf_users(const recsys_mf *model);
rs_axis rs_mf_items(const recsys_mf *model);

#endif
