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

    RS_WARM_MAP_PASSES = 8, /* over a map of features, to catch up with the rows of a warm start */

    RS_WORK_FOR_A_THREAD = 2000000, /* multiply-adds that repay starting one */
};

/* Going past each row's minimum, as in successive over-relaxation, about halves the iterations needed. */
#define RS_OVER_RELAXATION 1.5F

/* Gibbs sampling, set on validation parts of six data sets of ratings. */
enum {
    RS_BURN_IN_PARTS = 5,      /* the first of so many parts of the iterations gives no samples */
    RS_RELIABILITY_PRIOR = 12, /* the ratings that it takes to show that a user or item is erratic */
    RS_PRECISION_PRIOR = 4,    /* the rows that a first precision counts as */

    /* The first precisions, for ratings of variance 1. A factor's is also times the root of their number. */
    RS_FIRST_FACTOR_PRECISION = 6,
    RS_FIRST_BIAS_PRECISION = 10,
    RS_FIRST_BIAS_MAP_RATIO = 3,

    RS_ALIGNMENT_STEPS = 30, /* enough for singular values down to 1e-4 of their norm */
};

#endif
