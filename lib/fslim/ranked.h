/* The ratings with their items numbered by popularity, from the most popular. A user's row then starts with its popular
 * items, so the products of an item with all those before it are cheap to count, and fall on few cache lines. */
#ifndef RS_FSLIM_RANKED_H
#define RS_FSLIM_RANKED_H

#include "core/watch.h"
#include "sparse/gram.h"

typedef struct {
    int32_t *items, *ranks; /* each rank's item, and each item's rank */
    rs_csr by_user, by_item;
    rs_gram gram;
    float *squares; /* r_i . r_i */
    float *bounds;  /* no product of item i is larger in size */
} rs_ranked;

/* Just the first two arrays, which the caller frees even if this fails. */
recsys_status rs_rank_items(const rs_csr *ratings, int32_t **items, int32_t **ranks);

/* Fills in a zeroed struct, which must be freed even if this fails. */
recsys_status rs_ranked_init(rs_ranked *self, const rs_csr *ratings, const float *user_weights, rs_watch *watch);
void rs_ranked_free(rs_ranked *self);

/* The most memory that rs_ranked_init takes. */
double rs_ranked_bytes(rs_csr_size size, int32_t threads);

#endif
