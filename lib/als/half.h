/* Visiting the rows of one side, block by block, while the other side is fixed. */
#ifndef RS_ALS_HALF_H
#define RS_ALS_HALF_H

#include "als/exact.h"
#include "als/factorisation.h"
#include "kernels/row.h"

typedef struct {
    const rs_loss *loss;
    const rs_run *run;
    rs_convergence *convergence; /* pulsed between blocks */
    rs_side *side;
    const rs_factors *fixed;
    const float *spectrum, *mean_squares; /* see kernels/row.h */
    bool needs_exact_solver, needs_system;
} rs_half;

/* One thread's scratch memory. */
typedef struct {
    rs_row_problem row;
    float *block;           /* RS_BLOCK_ROWS x stride, and at least stride x stride if the half needs a system */
    rs_exact_solver *exact; /* if the half needs it */
} rs_half_scratch;

/* Shares of the objective. */
typedef struct {
    double total;   /* of the rows' problems */
    double penalty; /* the part of that which is the rows' penalty */
} rs_half_sums;

/* Works on rows `first` to `end` - 1, and adds to `sums`. */
typedef recsys_status (*rs_block_fn)(const rs_half *half, const void *context, rs_half_scratch *scratch, int32_t first,
                                     int32_t end, rs_half_sums *sums);

/* Calls `visit` on every block, in parallel, and adds their sums in order. */
recsys_status rs_half_visit(const rs_half *half, rs_block_fn visit, const void *context, rs_half_sums *sums);

/* Sets up a row's problem, and returns its factors with the bias moved in. */
float *rs_half_open_row(const rs_half *half, int32_t row, rs_row_problem *problem);

/* Moves the bias out again, and adds the row's objective and penalty to `sums`. */
void rs_half_close_row(const rs_half *half, int32_t row, double objective, rs_half_sums *sums);

#endif
