/* The catalogue in a factor model. An item's features f are weighted by TF-IDF to a length of 1, and the learned map W
 * gives its centre f'W. A cold item, which has no entries, lies there. Nobody has passed it over, so it stays out of
 * the items' Gram matrix, and adding one changes no user. */
#ifndef RS_MF_FEATURES_H
#define RS_MF_FEATURES_H

#include "als/factorisation.h"
#include "mf/mf.h"

/* Gives a described model that has features their scales, and the caller the weighted matrix, features x items. */
recsys_status rs_mf_weigh_features(recsys_mf *model, int32_t threads, rs_csr *by_feature);

/* The item's centre: its factors, and then any bias. */
void rs_mf_find_centre(const recsys_mf *model, int32_t item, float *centre);

/* Takes over the map of a finished fit, and places the items that had no entries in it. */
recsys_status rs_mf_take_map(rs_factorisation *fit, recsys_mf *model);

/* Puts each cold item at its centre. With implicit feedback, the length of that tells mostly how common the item's
 * features are, so it is replaced by its geometric mean with the typical length. */
recsys_status rs_mf_place_cold_items(recsys_mf *model);

/* Copies the map, if there is one, to a described model. Its further items are cold. */
recsys_status rs_mf_inherit_map(recsys_mf *made, const recsys_mf *model);

#endif
