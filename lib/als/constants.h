/* The solvers' tuned constants, set by `tests/bench/run als explicit`. Those of the default objective are in
 * mf/defaults.c. */
#ifndef RS_ALS_CONSTANTS_H
#define RS_ALS_CONSTANTS_H

enum {
    RS_BLOCK_ROWS = 96,        /* rows in a task: enough for a fast matrix product, few enough to stay in the cache */
    RS_LIGHT_ROWS = 2048,      /* the same where a row is only filled or copied */
    RS_EXACT_ROWS = 16,        /* and where each takes a Cholesky factorisation */
    RS_GATHERED_ENTRIES = 128, /* added to a row's system by one matrix product */
    RS_BIASES_AHEAD = 96,      /* how far ahead the other side's biases are prefetched */

    RS_MOST_SLICES = 32,  /* a sum over all the rows is cut into at most this many, */
    RS_LEAST_SLICE = 256, /* each of at least this many rows */
    RS_GRAM_BAND = 192,   /* rows of a Gram matrix in a task */

    RS_WORK_FOR_A_THREAD = 2000000, /* multiply-adds that repay starting one */
};

/* Going past each row's minimum, as in successive over-relaxation, about halves the iterations needed. */
#define RS_OVER_RELAXATION 1.5F

#endif
