/* A latent-factor model, as the rest of the library sees it. */
#ifndef RS_MF_MF_H
#define RS_MF_MF_H

#include <recsys/mf.h>

#include "als/factors.h"
#include "core/convergence.h"
#include "urm/model_info.h"

struct recsys_mf {
    rs_references references;
    rs_model_info info;
    rs_ids *user_ids; /* or NULL */
    rs_loss loss;
    /* Tight and finite. A row with no ratings is 0. A loaded model borrows the arrays from its file's bytes. */
    rs_factors users, items;
    /* With explicit feedback, the range of the training ratings; -FLT_MAX to FLT_MAX where there is none. */
    float min_rating, max_rating;
    rs_fit_report report;
};

/* An empty handle, with no objective and no range, for its maker to fill. recsys_mf_free frees the fields. */
recsys_status rs_mf_new(recsys_mf **out);

/* The same, for rows to be solved from `ratings` under the loss of `model`: with that loss, the ratings' user ids, and
 * a range of ratings that covers both. */
recsys_status rs_mf_new_from(const recsys_mf *model, const recsys_urm *ratings, recsys_mf **out);

/* One more reference, which recsys_mf_free gives back. Accepts NULL. */
recsys_mf *rs_mf_retain(const recsys_mf *model);

rs_axis rs_mf_users(const recsys_mf *model);
rs_axis rs_mf_items(const recsys_mf *model);

/* Gives the model to *out if `status` is RECSYS_OK, and otherwise frees it. Returns `status`. */
recsys_status rs_mf_finish(recsys_mf *model, recsys_status status, recsys_mf **out);

#endif
