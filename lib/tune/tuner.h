/* A search in progress. */
#ifndef RS_TUNE_TUNER_H
#define RS_TUNE_TUNER_H

#include "core/run.h"
#include "evaluate/metrics.h"
#include "tune/tuning.h"

typedef struct {
    const char *metric, *ranges;
    int32_t trials;
    double seconds, validation_fraction, min_value;
    int32_t check_every, patience;
    rs_run run;
} rs_tune_settings;

/* One fit and its score. The driver frees the texts. */
typedef struct {
    double score;
    char *options_used; /* by the model */
    rs_text found;      /* options that the trial settled itself, each after a space */
} rs_outcome;

typedef struct {
    const rs_algorithm *algorithm;
    recsys_model *best; /* so far, where it is worth starting from */
    rs_tune_settings settings;
    recsys_urm *train, *validation;
    recsys_options *predictor_options;
    rs_metric metric; /* once result->metric is set */
    rs_space space;
    recsys_tuning *result;
    double start_time;
    int32_t answer;       /* RECSYS_CONTINUE, until the callback or the clock ends the search */
    recsys_status status; /* of the latest trial */
} rs_tuner;

/* Fits with `options`, which it may change, and scores on the validation set. The first call settles the metric. */
recsys_status rs_tuner_try(rs_tuner *tuner, recsys_options *options, rs_outcome *outcome);

/* How much better `score` is than `other`; NaN if either is. */
static inline double rs_tuner_gain(const rs_tuner *tuner, double score, double other)
{
    return rs_metric_is_error(tuner->metric) ? other - score : score - other;
}

static inline bool rs_tuner_is_best(const rs_tuner *tuner, double score)
{
    const recsys_tuning *result = tuner->result;
    return result->n_trials == 0 || rs_tuner_gain(tuner, score, result->trials[result->best].score) > 0;
}

/* The progress callback of a trial's fit and evaluation. It cancels them when the search is over. */
int32_t rs_tuner_watch(void *tuner, int64_t done, int64_t total, double objective);

#endif
