/* The blocks of the Gram matrix that some consecutive targets need: for each, the products among its members, which are
 * the target and its neighbours. Items are given by rank. */
#ifndef RS_FSLIM_BATCH_H
#define RS_FSLIM_BATCH_H

#include "kernels/blocks.h"
#include "sparse/csr.h"

/* A Gram matrix, a row of its lower triangle at a time. */
typedef struct {
    const void *source;
    /* Sets the zeroed `sums` to the item's products with those before it. `scratch` is as long. */
    void (*sum)(const void *source, int32_t item, int32_t worker, float *sums, float *scratch);
    void (*clear)(const void *source, int32_t item, int32_t worker, float *sums); /* undoes that */
    const float *bounds; /* none of those products is larger in size */
} rs_products;

/* Starts zeroed, and serves one batch after another. */
typedef struct {
    int32_t first, end; /* the targets */
    rs_csr members;     /* a row for each target; the values are the places 0, 1, 2, ... */
    int64_t *starts;    /* of each target's triangle, in cells */
    int16_t *cells;
    int64_t capacity; /* of `cells` */
} rs_batch;

/* The value of a cell in the row of `item`. The margin is for the rounding of a sum of floats. */
static inline float rs_batch_unit(const rs_products *gram, int32_t item)
{
    const float unit = gram->bounds[item] / (0.99F * INT16_MAX);
    return unit > 1e-30F ? unit : 1e-30F;
}

/* The memory that a target with so many neighbours takes in a batch. */
double rs_batch_bytes(int32_t n_neighbours);

/* The memory that a batch may take, where the targets have so many neighbours in all. */
double rs_batch_room(const rs_csr *ratings, double n_neighbours);

/* Moves on to the targets that follow the last batch and fit in `bytes`, at least one, and counts their blocks in one
 * pass over half the co-occurrences. Row j of `neighbours` lists those of target j, in ascending order. */
recsys_status rs_batch_next(rs_batch *batch, const rs_products *gram, const rs_csr *neighbours, double bytes,
                            rs_watch *watch);

void rs_batch_free(rs_batch *batch);

#endif
