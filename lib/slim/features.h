/* Collective SLIM: each feature is one more user, who has the rated items that have it. Its weight is
 *
 *     w_f = 5 a_f^(1/2) (n_f - 1)^(-1/4)
 *
 * for n_f such items, where its affinity a_f is how far the mean cosine of their ratings lies above that of any two
 * items. So features that say nothing of what users choose get no weight. */
#ifndef RS_SLIM_FEATURES_H
#define RS_SLIM_FEATURES_H

#include "slim/degree.h"
#include "urm/features.h"

#define RS_FEATURE_OPTION_NAMES "catalogue|feature_weight"

/* A feature of more items costs the square of their number, and says little about any two. */
enum { RS_MOST_FEATURE_ITEMS = 1000 };

/* What the ratings say of the features. A model keeps it. */
typedef struct {
    float *weights;    /* w_f */
    uint8_t *is_rated; /* for each item, whether the fit saw an entry of it */
} rs_feature_evidence;

/* Copies into a zeroed struct, which is to be freed even after a failure. Items from `n_known` on are not rated. */
recsys_status rs_feature_evidence_copy(const rs_feature_evidence *evidence, int32_t n_known,
                                       const rs_features *features, rs_feature_evidence *out);
void rs_feature_evidence_free(rs_feature_evidence *evidence);

/* Fills in a zeroed `evidence`, likewise. It reads the ratings of at most 128 items for each feature. */
recsys_status rs_weigh_features(const rs_weighted *ratings, const rs_features *features, rs_run run,
                                rs_feature_evidence *evidence);

/* Puts the features under the ratings as users of weight `factor` w_f, whose values have the mean square
 * `value_scale`. The items' degrees stay those of the ratings. */
recsys_status rs_stack_features(rs_weighted *ratings, const rs_features *features, const rs_feature_evidence *evidence,
                                double factor, double value_scale, rs_run *run);

#endif
