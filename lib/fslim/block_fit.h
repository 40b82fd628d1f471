/* Fitting each target on its neighbours. For as many targets as memory allows, it counts the products among each one's
 * neighbours (batch.h), fits those targets on their blocks (block.h), and goes on to the next batch.
 *
 * Here an "item" is in the caller's numbering, and a "rank" in the one by popularity. */
#ifndef RS_FSLIM_BLOCK_FIT_H
#define RS_FSLIM_BLOCK_FIT_H

#include "elasticnet/solutions.h"
#include "fslim/batch.h"
#include "fslim/block.h"

/* All that a block needs of a member, on one cache line. */
typedef struct {
    int32_t item;
    float unit, square, l2_scale;
} rs_block_member;

typedef struct {
    rs_block block;
    float *units;   /* of each member's row of cells */
    int32_t *items; /* with `weights`, a solution on its way out */
    float *weights;
} rs_block_workspace;

/* The caller starts the solutions, fills in the rest up to the blank line, by rank, and zeroes what follows. */
typedef struct {
    rs_solutions solutions;
    int32_t n_neighbours; /* the most that a target has */
    rs_csr neighbours;    /* a row for each target, ascending; freed here */
    bool *is_target;      /* NULL for all; freed here */
    const int32_t *items;
    rs_products products;
    const float *squares; /* each source's product with itself */
    /* NULL where each target is one of the sources. Otherwise their products are the values of `neighbours`. */
    const float *target_squares;

    rs_block_member *by_rank;
    double batch_bytes;
    rs_batch batch;
    rs_block_workspace *workspaces;
} rs_block_fit;

/* The threads that there is work for. */
int32_t rs_block_fit_workers(int32_t threads, int32_t n_items);

/* Gives what rs_elasticnet_path does. */
recsys_status rs_block_fit_run(rs_block_fit *self, rs_csr *weights, rs_elasticnet_report *reports);
void rs_block_fit_free(rs_block_fit *self);

#endif
