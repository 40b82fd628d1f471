/* Coordinate descent for one target on a small dense block G of the Gram matrix, with b the members' products with it:
 *
 *     minimise  1/2 |r|^2 - b . s + 1/2 s' G s + l1 |s|_1      with the L2 penalty on G's diagonal
 */
#ifndef RS_FSLIM_BLOCK_H
#define RS_FSLIM_BLOCK_H

#include "elasticnet/stopping.h"
#include "kernels/working_set.h"

/* A thread's workspace. For each target the caller fills set.block, `products` and set.weights, which are the start and
 * the result. A member with 0 on the diagonal and no weight takes no part. */
typedef struct {
    rs_working_set set;
    float *products;

    const rs_working_set_kernels *kernels;
    int32_t *order;
} rs_block;

/* Fills in a zeroed struct, which must be freed even if this fails. */
recsys_status rs_block_alloc(int32_t capacity, int32_t simd, rs_block *self);
void rs_block_free(rs_block *self);
double rs_block_bytes(int32_t capacity);

/* Sets set.count and set.stride, and zeroes the weights. */
void rs_block_start(rs_block *self, int32_t count);

/* `squares` is |r|^2. Of the rules it uses l1, tolerance, max_sweeps and random. */
rs_elasticnet_report rs_block_descend(rs_block *self, double squares, bool nonnegative, rs_solver_rules *rules);

#endif
