/** @file
 *  Searching for a model's options on a validation set.
 *
 *  The search starts from the model's defaults, which follow the data's scale. It moves one option at a time, first
 *  those that need no new fit, and keeps a move only for a gain beyond the validation's noise. recsys_fit() runs the
 *  same search over several kinds of model. docs/tuning.md lists the built-in ranges. */
#ifndef RECSYS_TUNE_H
#define RECSYS_TUNE_H

#include <recsys/model.h>

#ifdef __cplusplus
extern "C" {
#endif

/** The trials of one search, in the order they were made. It never changes, and threads may share it. */
typedef struct recsys_tuning recsys_tuning;

/** Searches the options of recsys_fit(), for the model that `fixed` names.
 *
 *  Each trial costs an evaluation, and most cost a fit too.
 *  @param train What each trial is fitted on.
 *  @param validation What each trial is scored on: never the final test set. NULL holds out part of `train`.
 *  @param fixed Options that every trial is given, and that are therefore not searched; may be NULL.
 *  @param options See recsys_tune_options(). The progress callback is told the trials finished and the best score so
 *         far, also during a fit; a stop keeps the finished trials.
 *  @param[out] out The trials, to be freed with recsys_tuning_free().
 *  @return ::RECSYS_ERROR_OPTION for a bad range or metric, or an error of ratings asked of a model that only ranks;
 *  ::RECSYS_ERROR_DATA if there is too little to hold out; or the failure of a fit. */
RECSYS_API recsys_status recsys_tune(const recsys_urm *train, const recsys_urm *validation, const recsys_options *fixed,
                                     const recsys_options *options, recsys_tuning **out);

/** Searches the options of recsys_slim_fit().
 *  @param train What each trial is fitted on.
 *  @param validation What each trial is scored on: never the final test set. NULL holds out part of `train`.
 *  @param fixed Options that every trial is given, such as `solver`; may be NULL.
 *  @param options As for recsys_tune().
 *  @param[out] out The trials, to be freed with recsys_tuning_free().
 *  @return As recsys_tune(). */
RECSYS_API recsys_status recsys_slim_tune(const recsys_urm *train, const recsys_urm *validation,
                                          const recsys_options *fixed, const recsys_options *options,
                                          recsys_tuning **out);

/** Searches the options of recsys_mf_fit(). Each trial stops early, and keeps its best number of iterations.
 *  @param train What each trial is fitted on.
 *  @param validation What each trial is scored on: never the final test set. NULL holds out part of `train`.
 *  @param fixed Options that every trial is given, such as `feedback`; may be NULL.
 *  @param options As for recsys_tune().
 *  @param[out] out The trials, to be freed with recsys_tuning_free().
 *  @return As recsys_tune(). */
RECSYS_API recsys_status recsys_mf_tune(const recsys_urm *train, const recsys_urm *validation,
                                        const recsys_options *fixed, const recsys_options *options,
                                        recsys_tuning **out);

/** Lists the options of recsys_tune(), recsys_slim_tune() and recsys_mf_tune().
 *  @return A static table. */
RECSYS_API const recsys_option_table *recsys_tune_options(void);

/** The options for the final fit: the fixed ones, and all that the best trial used.
 *  @param tuning The trials.
 *  @param[out] out New options, to be freed with recsys_options_free().
 *  @return ::RECSYS_ERROR_MEMORY if there is no room for them. */
RECSYS_API recsys_status recsys_tuning_best_options(const recsys_tuning *tuning, recsys_options **out);

/** The metric that scored the trials.
 *  @param tuning The trials.
 *  @return Borrowed text such as "ndcg@20"; NULL if `tuning` is NULL. */
RECSYS_API const char *recsys_tuning_metric(const recsys_tuning *tuning);

/** Counts the trials.
 *  @param tuning The trials.
 *  @return At least 1; 0 for NULL. */
RECSYS_API int32_t recsys_tuning_n_trials(const recsys_tuning *tuning);

/** Finds the best trial. Another may score higher, but only within the noise.
 *  @param tuning The trials.
 *  @return Its index; -1 for NULL. */
RECSYS_API int32_t recsys_tuning_best_trial(const recsys_tuning *tuning);

/** What one trial tried.
 *  @param tuning The trials.
 *  @param trial From 0 to recsys_tuning_n_trials() - 1.
 *  @return Borrowed text such as "l1=0.5 l2=150", without the fixed options; NULL if there is no such trial. */
RECSYS_API const char *recsys_tuning_trial_options(const recsys_tuning *tuning, int32_t trial);

/** How well one trial did.
 *  @param tuning The trials.
 *  @param trial From 0 to recsys_tuning_n_trials() - 1.
 *  @return The metric on the validation set; NaN if the fit diverged or there is no such trial. */
RECSYS_API double recsys_tuning_trial_score(const recsys_tuning *tuning, int32_t trial);

/** How long one trial took.
 *  @param tuning The trials.
 *  @param trial From 0 to recsys_tuning_n_trials() - 1.
 *  @return Seconds of fitting and scoring; NaN if there is no such trial. */
RECSYS_API double recsys_tuning_trial_seconds(const recsys_tuning *tuning, int32_t trial);

/** Frees the trials.
 *  @param tuning The trials; may be NULL. */
RECSYS_API void recsys_tuning_free(recsys_tuning *tuning);

/** @name What `model=auto` found
 *  A model keeps these when it is saved, but not when it is updated. Each takes O(1) time.
 *  @{ */

/** Tells what was tried and what was chosen.
 *  @param model A model.
 *  @return Lines for people to read, borrowed from the model; empty if no search made it, or for NULL. */
RECSYS_API const char *recsys_model_report(const recsys_model *model);

/** How well the chosen options did. As the best of many, it is a little optimistic.
 *  @param model A model.
 *  @return The `metric` on the validation part; NaN if there was no search. */
RECSYS_API double recsys_model_validation_score(const recsys_model *model);

/** How well `model=popular` did on the same part.
 *  @param model A model.
 *  @return The `metric`; NaN for an error of ratings, or if the search ended before that trial or never began. */
RECSYS_API double recsys_model_popularity_score(const recsys_model *model);

/** @} */

#ifdef __cplusplus
}
#endif
#endif
