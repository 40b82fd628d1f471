/* A latent-factor model, as the rest of the library sees it. */
#ifndef RS_MF_MF_H
#define RS_MF_MF_H

#include <recsys/mf.h>

#include "als/factors.h"
#include "model/model.h"

struct recsys_mf {
    recsys_model base;
    rs_ids *user_ids; /* or NULL */
    rs_loss loss;
    /* Tight and finite. A row with no ratings is 0. A loaded model borrows the arrays from its file's bytes. */
    rs_factors users, items;
};

extern const rs_model_kind rs_mf_kind;

/* Readies a new model for rows to be solved from `ratings` under the loss of `model`: with that loss, the ratings' user
 * ids, and a range of ratings that covers both. */
void rs_mf_inherit(recsys_mf *made, const recsys_mf *model, const recsys_urm *ratings);

rs_axis rs_mf_users(const recsys_mf *model);
rs_axis rs_mf_items(const recsys_mf *model);

#endif
