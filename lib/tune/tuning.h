/* The table of trials. */
#ifndef RS_TUNE_TUNING_H
#define RS_TUNE_TUNING_H

#include <recsys/tune.h>

#include "tune/space.h"

typedef struct {
    rs_point point;
    char *options;
    double score, seconds;
} rs_trial;

struct recsys_tuning {
    recsys_options *fixed;
    char *metric;
    rs_trial *trials;
    int64_t capacity;
    int32_t n_trials, best;
};

/* A copy of `base`, with the pairs in `text` set. */
recsys_status rs_options_with(const recsys_options *base, const char *text, recsys_options **out);

#endif
