/* The table of trials. */
#ifndef RS_TUNE_TUNING_H
#define RS_TUNE_TUNING_H

#include <recsys/tune.h>

#include <stdbool.h>

typedef struct {
    char *options; /* the first member's that are searched, and the timing */
    char *change;  /* from the best before it, and why it failed if it did */
    double score, seconds;
    bool is_kept; /* it became the best */
} rs_trial;

struct recsys_tuning {
    recsys_options *best_options;
    char *metric;
    rs_trial *trials;
    int64_t capacity;
    int32_t n_trials, best;
};

#endif
