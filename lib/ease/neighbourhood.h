/* The items that a group of similar targets is fitted on, and their part of the pruned Gram matrix's factor. */
#ifndef RS_EASE_NEIGHBOURHOOD_H
#define RS_EASE_NEIGHBOURHOOD_H

#include "ease/ease.h"
#include "sparse/grouping.h"

/* What all the groups share. */
typedef struct {
    rs_gram ratings;
    const rs_csr *factor;  /* as rs_sparse_cholesky gives it */
    const int32_t *row_of; /* each item's row of the factor */
    const float *scales;   /* 1 / sqrt(r_i . r_i + l2) */
    int32_t max_items;     /* of a neighbourhood */
    int32_t simd;
} rs_item_pool;

/* Each thread reuses one. */
typedef struct {
    int32_t *items;    /* in the order of elimination, one for each row of the factor */
    rs_csr factor;     /* the rows and columns of those items, by their places */
    int32_t *place_of; /* each item's place, or -1 */
    bool *is_chosen;   /* for each row of the whole factor: all false between calls */

    rs_gram_column related;
    int32_t *users; /* the targets' ratings, end to end */
    float *weights;
    int64_t users_capacity, weights_capacity;
} rs_neighbourhood;

/* Fills in a zeroed neighbourhood, which must be freed even if this fails. */
recsys_status rs_neighbourhood_init(rs_neighbourhood *self, const rs_item_pool *pool);
void rs_neighbourhood_free(rs_neighbourhood *self);

/* Takes every item if there is room, and otherwise those that correlate most with the targets together. */
recsys_status rs_neighbourhood_find(rs_neighbourhood *self, const rs_item_pool *pool, const rs_group *targets);

#endif
