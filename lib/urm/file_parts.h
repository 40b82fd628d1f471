/* The parts that the files of URMs and of models have in common. Each getter checks what it gets. */
#ifndef RS_URM_FILE_PARTS_H
#define RS_URM_FILE_PARTS_H

#include "store/store.h"
#include "urm/urm.h"

#include <recsys/store.h>

/* NULL ids are stored as no tensor at all. */
void rs_put_ids(rs_contents *contents, const char *name, const rs_ids *ids);
recsys_status rs_get_ids(const rs_contents *contents, const char *name, int32_t count, rs_ids **out);

/* NULL features are stored as no tensors. The getter gives a copy, for rs_features_delete even after a failure. */
void rs_put_features(rs_contents *contents, const rs_features *features);
recsys_status rs_get_features(const rs_loaded *file, int32_t n_items, rs_features **out);

/* A file holds at most one other sparse matrix. The getter is given its shape in `matrix`, and points the arrays into
 * the file. Weights, unlike ratings, always have values, and have neither zeros nor a diagonal. */
typedef enum { RS_RATINGS, RS_WEIGHTS } rs_csr_role;
void rs_put_csr(rs_contents *contents, const rs_csr *matrix);
recsys_status rs_get_csr(const rs_loaded *file, rs_csr_role role, rs_csr *matrix);

#endif
