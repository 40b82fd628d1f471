/* The features of a matrix's or a model's items. catalogue/catalogue.h says what a feature is. */
#ifndef RS_URM_FEATURES_H
#define RS_URM_FEATURES_H

#include "sparse/csr.h"
#include "urm/ids.h"

typedef struct {
    rs_csr matrix; /* items x features, without values; an item that the catalogue lacks has an empty row */
    rs_ids *names; /* those of one column of the catalogue come together */
} rs_features;

/* Frees the parts, and rs_features_delete the struct too. That accepts NULL. */
void rs_features_free(rs_features *features);
void rs_features_delete(rs_features *features);

/* A copy for `n_items`, which are those of `features` and maybe more. An item without any takes its row of `more`, if
 * that is given. NULL gives NULL. *out is for rs_features_delete even after a failure. */
recsys_status rs_features_copy(const rs_features *features, int32_t n_items, const rs_csr *more, rs_features **out);

#endif
