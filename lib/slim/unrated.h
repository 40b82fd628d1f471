/* The weights of items that have features but no entries. Such an item j takes its column of S, and its row, from its
 * nearest rated items k by the cosine c_jk of their weighted features:
 *
 *     s_j = sum_k c_jk (s_k + 2 max(s_k) e_k) / (sum_k c_jk + 1/2)
 *
 * So it is recommended where they are, and to whoever has one of them. Unrated neighbours give only the second term. */
#ifndef RS_SLIM_UNRATED_H
#define RS_SLIM_UNRATED_H

#include "slim/slim.h"

/* Gives a new model `weights`, which may be its own or have fewer items, with those of the unrated items worked out
 * afresh. It does nothing without features. Progress stays at its end. O(weights + unrated items x their neighbours'
 * weights). */
recsys_status rs_slim_link_unrated(recsys_slim *model, const rs_csr *weights, rs_run run);

#endif
