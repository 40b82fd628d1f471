/* The tuned constants of the sweeps, set on the cases of `tests/bench/run slim`, and `slim_warm` for paths. */
#ifndef RS_ELASTICNET_SWEEPS_TUNING_H
#define RS_ELASTICNET_SWEEPS_TUNING_H

enum { FIRST_SLICES = 24, FEWEST_ROWS_PER_SLICE = 8 };

/* The share that the first sweep starts with. Signed weights can swing both ways, so they start with more of the
 * targets, and take short steps. */
#define FIRST_SHARE 0.03
#define SIGNED_FIRST_SHARE 0.5
#define SIGNED_FIRST_STEP 0.5F

/* Its first gradients are the least sure, so nonnegative weights also start with short steps. They are whole after this
 * share of the sweep. */
#define FIRST_STEP 0.5
#define WHOLE_STEPS_FROM 0.3

/* Rows go in runs where their columns average under SHORT_COLUMN entries, and the runs are enough to shuffle. */
enum { RUN_LENGTH = 64, FEWEST_RUNS = 6, SHORT_COLUMN = 128, SWEEPS_PER_SHUFFLE = 4 };

/* What picks the busy rows, a fifth or so of the work. A row's step costs as much as these strides of its column, and
 * the last row of a sweep is disturbed by this much less than the first. */
#define BUSY_WORTH 0.3
#define STRIDES_PER_STEP 3.0F
#define SHELTER_OF_LAST 0.85F

/* A sweep that may end early is judged after each of these slices. That takes a rate this good: with a worse one the
 * objective is further from its minimum than the violations suggest. */
enum { LAST_SLICES = 16 };
#define BRISK_RATE 0.2

/* A pass over the busy rows is taken to leave this share of the violation that it sees, at worst. */
#define LEFT_BY_BUSY 0.2

/* Rows in runs rest only if that saves this share of a sweep. */
#define LEAST_IDLE_SHARE 0.15

enum { MOST_SWEEPS_AT_REST = 16 };

/* The rate is erratic where entries or weights are few, and deceptive where sweeps are many. There a check also costs
 * little. */
enum { FEW_ENTRIES = 1 << 16, FEW_MOVES = 1 << 10, MANY_SWEEPS = 10 };

/* A row rests if its slack is this many times the mean squared step. The first sweep's gradients are only estimates. */
#define RESTING_SLACK 1.0
#define FIRST_RESTING_SLACK 5.0

/* The rate worsens as the easy directions are used up, and is bounded so that no one sweep is trusted too far. */
#define RATE_MARGIN 1.4
#define UNKNOWN_RATE 0.4
#define BEST_RATE 0.09
#define WORST_RATE 0.9

/* Rounding gets a margin as the rate does. Fixed point is kept only if it has some room left beyond that. */
#define ROUNDING_WEIGHT 1.5
#define ROUNDING_MARGIN 2.0

/* Rounding may change the weights by this share of their size: with a huge l2 even 0 would meet the tolerance. */
#define MOST_RELATIVE_ROUNDING 0.03

/* Bounds on the largest rating in fixed point. The finest holds residuals from -1.74 to 1.04 times it, and without
 * negative weights none is above it. */
enum { COARSEST = 2 << 10, FINEST = 23 << 10, FINEST_SIGNED = 19 << 10 };

/* The shares of the violation allowed that rounding may take: if every row got a weight, and with a warm start's own.
 */
#define ROUNDING_SHARE 0.1
#define WARM_ROUNDING_SHARE 0.5

/* A path's last change has the errors of two solutions in it, so it is not followed all the way. */
#define SECANT_DAMPING 0.9F

#endif
