/* A search in progress, and its trials. */
#ifndef RS_TUNE_TUNER_H
#define RS_TUNE_TUNER_H

#include "tune/recipe.h"
#include "tune/tuning.h"

/* What is tried must beat the best so far by a paired interval of this confidence: a move of one number, and one more
 * member, which slows every query. The outcome must beat the first trial by the third, since it is the pick of many. */
#define RS_MOVE_CONFIDENCE 0.7
#define RS_MEMBER_CONFIDENCE 0.9
#define RS_OUTCOME_CONFIDENCE 0.98

/* Options fill in all up to `run`, and the caller sets `fixed` and any budget. */
typedef struct {
    rs_validation validation;
    const char *ranges_text;
    int32_t max_trials;
    double seconds;
    int32_t check_every, patience; /* of early stopping; with a patience of 0 there is none */
    rs_run run;

    recsys_options *fixed;  /* each member is given those that it takes, and none is searched */
    recsys_options *ranges; /* the caller's, parsed; may be NULL */
    double budget;          /* of work, with the fit that follows the search; 0 where only trials are counted */
    double work;            /* done so far */

    recsys_tuning *table;
    rs_recipe best;
    rs_recipe first; /* a copy of the first trial's, which takes over its score once that is no longer the best */
    bool doubts_first;
    double start_time;
    int32_t answer; /* RECSYS_CONTINUE, until the callback or the clock ends the search */
} rs_tuner;

/* Follows reading the options. It takes `threads` from `options`, or else from the fixed ones. */
recsys_status rs_tuner_start(rs_tuner *tuner, const recsys_urm *ratings, const recsys_options *fixed,
                             const recsys_options *options);
void rs_tuner_free(rs_tuner *tuner);

/* What the fit of a member is given, for the caller to free: its options, and the fixed ones that it takes. */
recsys_status rs_tuner_fit_options(const rs_tuner *tuner, const rs_ingredient *member, recsys_options **out);

/* The same for serving a recipe, or blending it. */
recsys_status rs_tuner_serving_options(const rs_tuner *tuner, const rs_recipe *recipe, recsys_options **out);

/* The work of scoring a recipe whose members are fitted. */
double rs_tuner_scoring_work(const rs_tuner *tuner, const rs_recipe *recipe);

static inline bool rs_tuner_is_over(const rs_tuner *tuner)
{
    return tuner->answer != RECSYS_CONTINUE || tuner->table->n_trials == tuner->max_trials;
}

/* One trial, which `change` names in the table. It fits the members that have no model, and scores the recipe, of which
 * a copy becomes the best if it is the first or beats the best beyond the noise. *value is NaN if the trial failed, or
 * was not made because the search is over or would be left with less work than `reserve`. */
recsys_status rs_tuner_try(rs_tuner *tuner, rs_recipe *recipe, const char *change, double reserve, double *value);

/* Goes back to the first trial unless the best is clearly better, or the first is in doubt. Fails after a cancel. */
recsys_status rs_tuner_conclude(rs_tuner *tuner);

/* The progress callback of a trial's fit and evaluation. It cancels them when the search is over. */
int32_t rs_tuner_watch(void *tuner, int64_t done, int64_t total, double objective);

#endif
