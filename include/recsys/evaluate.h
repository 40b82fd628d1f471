/** @file
 *  Ranking and rating metrics on held-out entries.
 *
 *  One call ranks for every test user and gives a ::recsys_evaluation, from which any metric is then read by name:
 *
 *  | name | needs |
 *  | --- | --- |
 *  | `precision@k`, `recall@k`, `hit_rate@k`, `map@k`, `mrr@k`, `ndcg@k`, `coverage@k` | any k up to `cutoff` |
 *  | `auc` | the option `auc=true` |
 *  | `rmse`, `mae` | recsys_evaluate_ratings() |
 *
 *  Test users and items are matched to the predictor's by id, or by index where either has none; having no id in
 *  common is ::RECSYS_ERROR_DATA. Those that the predictor knows nothing of are cold: they are counted, and by default
 *  they weigh on the metrics like any other. So does a test entry that is also in its user's history, such as a
 *  repeat purchase, which is a hit only under a filter that includes seen items.
 *
 *  For a baseline, evaluate recsys_predictor_from_popularity(). docs/evaluation.md defines each metric.
 *
 *  An evaluation costs about what its lists or predictions do, and with `auc` a score for every user and item. Reading
 *  a metric takes one pass over the users and their hits, or for `coverage` over the items. */
#ifndef RECSYS_EVALUATE_H
#define RECSYS_EVALUATE_H

#include <recsys/predict.h>
#include <recsys/urm.h>

#ifdef __cplusplus
extern "C" {
#endif

/** How well one model did for each test user. It never changes, and threads may share it. */
typedef struct recsys_evaluation recsys_evaluation;

/** Scores the lists that recsys_recommend() gives the test users, on the predictor's threads.
 *  @param predictor The model, with the users' training histories.
 *  @param test The held-out entries.
 *  @param filter The items that the lists may hold; may be NULL.
 *  @param options See recsys_evaluate_options(). The progress callback counts users.
 *  @param[out] out The result, to be freed with recsys_evaluation_free().
 *  @return ::RECSYS_ERROR_DATA if no user has a relevant test entry, or if all are in the histories and so can be in no
 *          list. */
RECSYS_API recsys_status recsys_evaluate(recsys_predictor *predictor, const recsys_urm *test,
                                         const recsys_filter *filter, const recsys_options *options,
                                         recsys_evaluation **out);

/** As recsys_evaluate(), but ranks only each user's own candidates, as in protocols with sampled negatives.
 *  @param predictor The model, with the users' training histories.
 *  @param test The held-out entries. A user's relevant items are always ranked, once, listed as candidates or not.
 *  @param candidates Each user's further items to rank; its values are ignored.
 *  @param filter The items that the lists may hold; may be NULL.
 *  @param options See recsys_evaluate_options().
 *  @param[out] out The result, to be freed with recsys_evaluation_free().
 *  @return ::RECSYS_ERROR_DATA if a test user has no candidates. */
RECSYS_API recsys_status recsys_evaluate_candidates(recsys_predictor *predictor, const recsys_urm *test,
                                                    const recsys_urm *candidates, const recsys_filter *filter,
                                                    const recsys_options *options, recsys_evaluation **out);

/** Scores lists made elsewhere.
 *  @param train What the lists were made from. It gives their indices, and tells which users and items are cold.
 *  @param test The held-out entries.
 *  @param n The length of a list, which is also the default `cutoff`.
 *  @param items A row of `n` items, best first, for each user of `train`. A place holding -1 is empty.
 *  @param options See recsys_evaluate_options(); `auc` does not apply.
 *  @param[out] out The result, to be freed with recsys_evaluation_free().
 *  @return ::RECSYS_ERROR_ARGUMENT if a test user's list holds an item twice, or one out of range. */
RECSYS_API recsys_status recsys_evaluate_lists(const recsys_urm *train, const recsys_urm *test, int32_t n,
                                               const int32_t *items, const recsys_options *options,
                                               recsys_evaluation **out);

/** Compares recsys_predict() with the value of every test entry, for `rmse` and `mae`.
 *  @param predictor The model.
 *  @param test The held-out ratings.
 *  @param options See recsys_evaluate_options(); `cutoff`, `auc` and `min_value` do not apply.
 *  @param[out] out The result, to be freed with recsys_evaluation_free().
 *  @return ::RECSYS_ERROR_DATA if there is no entry to score; ::RECSYS_ERROR_ARGUMENT if the model only ranks. */
RECSYS_API recsys_status recsys_evaluate_ratings(recsys_predictor *predictor, const recsys_urm *test,
                                                 const recsys_options *options, recsys_evaluation **out);

/** Lists the options of the `recsys_evaluate` calls.
 *  @return A static table. */
RECSYS_API const recsys_option_table *recsys_evaluate_options(void);

/** Reads one metric: a mean over users, except `coverage` (over items) and `rmse` and `mae` (over entries).
 *  @param evaluation The result.
 *  @param metric A name such as "ndcg@10". Without "@k", k is the `cutoff`.
 *  @param[out] value The metric.
 *  @return ::RECSYS_ERROR_ARGUMENT if the metric is unknown or this evaluation cannot give it. */
RECSYS_API recsys_status recsys_evaluation_metric(const recsys_evaluation *evaluation, const char *metric,
                                                  double *value);

/** Reads one metric for each user.
 *  @param evaluation The result.
 *  @param metric Any metric but `coverage`.
 *  @param[out] values One for each user of the test matrix, in its order; NaN for a user who was not scored.
 *  @return ::RECSYS_ERROR_ARGUMENT if the metric is unknown or this evaluation cannot give it for each user. */
RECSYS_API recsys_status recsys_evaluation_per_user(const recsys_evaluation *evaluation, const char *metric,
                                                    double *values);

/** Tells whether two models differ by more than chance: a paired Student's t interval, with users as the sample.
 *  @param first One model's result.
 *  @param second Another's, on the same test entries.
 *  @param metric Any metric but `coverage`.
 *  @param confidence Between 0 and 1, such as 0.95.
 *  @param[out] difference The first's metric less the second's.
 *  @param[out] low The interval's lower end; minus infinity if there is only one user.
 *  @param[out] high Its upper end; infinity if there is only one user.
 *  @return ::RECSYS_ERROR_ARGUMENT if the two did not score the same entries. */
RECSYS_API recsys_status recsys_evaluation_compare(const recsys_evaluation *first, const recsys_evaluation *second,
                                                   const char *metric, double confidence, double *difference,
                                                   double *low, double *high);

/** What recsys_evaluation_count() counts. Cold ones are counted whether the options include or exclude them. */
enum recsys_count {
    RECSYS_COUNT_USERS = 0,              /**< Users who were scored. */
    RECSYS_COUNT_ENTRIES = 1,            /**< Test entries that were scored. */
    RECSYS_COUNT_COLD_USERS = 2,         /**< Users with a relevant test entry, no history and no factors. */
    RECSYS_COUNT_COLD_ITEMS = 3,         /**< Items with a relevant test entry and none in training. */
    RECSYS_COUNT_COLD_ENTRIES = 4,       /**< Relevant test entries of a cold user or a cold item. */
    RECSYS_COUNT_IRRELEVANT_ENTRIES = 5, /**< Test entries whose value is too low to be relevant. */
    RECSYS_COUNT_SEEN_ENTRIES = 6,       /**< Relevant test entries also in the user's history: repeats, or a leak. */
    RECSYS_COUNT_SHORT_LISTS = 7         /**< Scored users whose list has fewer than `cutoff` items. */
};

/** Tells what the metrics rest on.
 *  @param evaluation The result.
 *  @param what One of ::recsys_count.
 *  @return The count; -1 if `evaluation` is NULL or `what` is unknown. */
RECSYS_API int64_t recsys_evaluation_count(const recsys_evaluation *evaluation, int32_t what);

/** Frees a result.
 *  @param evaluation The result; may be NULL. */
RECSYS_API void recsys_evaluation_free(recsys_evaluation *evaluation);

#ifdef __cplusplus
}
#endif
#endif
