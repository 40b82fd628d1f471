/* The tuned constants of loss=observed. `tests/bench/run choosing calls` times it. */
#ifndef RS_ELASTICNET_OBSERVED_TUNING_H
#define RS_ELASTICNET_OBSERVED_TUNING_H

enum { EPOCHS_PER_ROUND = 12, RATINGS_PER_THREAD = 256 /* fewer do not repay starting one */ };

/* A round of coordinate descent ends when the gains have fallen to this share of those at its start. */
#define ROUND_REDUCTION 0.003

/* An epoch whose errors are this many times those of no model at all has diverged. */
#define DIVERGENCE_FACTOR 100

/* The share of its error that a step may cancel. From 1 on, samples that are all alike would swing without settling. */
#define SAFE_STEP 0.7

/* A feature that one sample in this many has rated is stored with its zeros: vector arithmetic then beats indexing. */
enum { DENSE_RATIO = 8 };

#endif
