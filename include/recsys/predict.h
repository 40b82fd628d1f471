/** @file
 *  Scores, top-N lists, filters, explanations and similar items, from a model of any kind.
 *
 *  **Indices.** A predictor's items are its model's. Its users are those of its histories, or the model's where it has
 *  no histories. -1 stands for a user or an item that it does not know, and is what an unknown id looks up as: lists of
 *  items skip it, and user -1 has no history. Any other index out of range is an error.
 *
 *  **Lists** come best first, and equal scores rank by index. They leave out what the user has rated, unless a filter
 *  asks for it, and items for which the model has no evidence. So a list may be shorter than the `n` asked for: the
 *  places after its count hold -1 and NaN. `scores` may be NULL in every call that returns a list.
 *
 *  **Threads.** One thread at a time may use a predictor: give each its own recsys_predictor_clone(). With the default
 *  of `threads=1`, no query allocates memory.
 *
 *  **Failures.** recsys/core.h has those that all calls share. */
#ifndef RECSYS_PREDICT_H
#define RECSYS_PREDICT_H

#include <recsys/catalogue.h>
#include <recsys/mf.h>
#include <recsys/options.h>
#include <recsys/slim.h>
#include <recsys/urm.h>

#ifdef __cplusplus
extern "C" {
#endif

/** A model made ready to answer queries, with the scratch memory for one at a time. */
typedef struct recsys_predictor recsys_predictor;

/** The items that a list may hold. */
typedef struct recsys_filter recsys_filter;

/** @name Making a predictor
 *  A predictor keeps its model and its histories alive, so the three may be freed in any order.
 *  Where both have ids they are matched by id, and items that the model does not know are skipped. Where one has none,
 *  their shapes must agree.
 *  Making one takes O(entries of the histories), times log(history) under recency, and O(items x factors) for factors.
 *  @{ */

/** Lists the options of recsys_predictor_from_model(), recsys_predictor_from_slim() and recsys_predictor_from_mf().
 *  @return A static table. */
RECSYS_API const recsys_option_table *recsys_predictor_options(void);

/** Lists the options of recsys_predictor_from_popularity(), which include all of recsys_predictor_options().
 *  @return A static table. */
RECSYS_API const recsys_option_table *recsys_predictor_from_popularity_options(void);

/** Lists the options of recsys_predictor_open(), which include all of recsys_predictor_options().
 *  @return A static table. */
RECSYS_API const recsys_option_table *recsys_predictor_open_options(void);

/** Makes a predictor that scores with a model of any kind.
 *  @param model The model.
 *  @param histories What each user has rated; NULL for a caller that passes a history with each query.
 *  @param options See recsys_predictor_options().
 *  @param[out] out The predictor, to be freed with recsys_predictor_free().
 *  @return ::RECSYS_ERROR_ARGUMENT for a shard, or histories that cannot be matched by position; ::RECSYS_ERROR_DATA if
 *          they have no item id in common with the model, or lack the times for a `trend_half_life`. */
RECSYS_API recsys_status recsys_predictor_from_model(const recsys_model *model, const recsys_urm *histories,
                                                     const recsys_options *options, recsys_predictor **out);

/** The model that a predictor scores with, and so its notes and options.
 *  @param predictor A predictor.
 *  @return The model, borrowed from the predictor; NULL for NULL. */
RECSYS_API const recsys_model *recsys_predictor_model(const recsys_predictor *predictor);

/** Makes a predictor that scores with an item-item model.
 *  @param model The model.
 *  @param histories What each user has rated; NULL for a caller that passes a history with each query.
 *  @param options See recsys_predictor_options().
 *  @param[out] out The predictor, to be freed with recsys_predictor_free().
 *  @return The failures of recsys_predictor_from_model(). */
RECSYS_API recsys_status recsys_predictor_from_slim(const recsys_slim *model, const recsys_urm *histories,
                                                    const recsys_options *options, recsys_predictor **out);

/** Makes a predictor that scores with a factor model. A user whom the model does not know is folded in.
 *  @param model The model.
 *  @param histories What each user has rated; may be NULL.
 *  @param options See recsys_predictor_options().
 *  @param[out] out The predictor, to be freed with recsys_predictor_free().
 *  @return The failures of recsys_predictor_from_model(). */
RECSYS_API recsys_status recsys_predictor_from_mf(const recsys_mf *model, const recsys_urm *histories,
                                                  const recsys_options *options, recsys_predictor **out);

/** Makes the baseline that a model has to beat: an item's score is its popularity, for every user.
 *  @param training The ratings to count.
 *  @param histories What each user has rated, usually `training` again; may be NULL.
 *  @param options See recsys_predictor_from_popularity_options().
 *  @param[out] out The predictor, to be freed with recsys_predictor_free().
 *  @return The failures of recsys_predictor_from_model(). */
RECSYS_API recsys_status recsys_predictor_from_popularity(const recsys_urm *training, const recsys_urm *histories,
                                                          const recsys_options *options, recsys_predictor **out);

/** Makes a predictor from a model file of any kind.
 *  @param path A file written by recsys_model_save().
 *  @param histories What each user has rated; may be NULL.
 *  @param options See recsys_predictor_open_options().
 *  @param[out] out The predictor, to be freed with recsys_predictor_free().
 *  @return The failures of recsys_model_load() and recsys_predictor_from_model(). */
RECSYS_API recsys_status recsys_predictor_open(const char *path, const recsys_urm *histories,
                                               const recsys_options *options, recsys_predictor **out);

/** Makes a predictor for another thread. It shares all but its scratch memory with the original. O(items).
 *  @param predictor The original, which may be answering a query meanwhile, and may be freed first.
 *  @param[out] out The clone, to be freed with recsys_predictor_free().
 *  @return ::RECSYS_ERROR_MEMORY. */
RECSYS_API recsys_status recsys_predictor_clone(const recsys_predictor *predictor, recsys_predictor **out);

/** Makes a clone whose trend has moved on by some new events, without a fit. O(events + items).
 *  @param predictor The original, which does not change. It follows a trend: see the option `trend`.
 *  @param events Events of all users, with times. Those that are no later than the trend's latest are passed over, so
 *                the whole log will do. Items are matched as those of histories are.
 *  @param[out] out The clone, to be freed with recsys_predictor_free().
 *  @return ::RECSYS_ERROR_ARGUMENT if there is no trend, or the items do not match; ::RECSYS_ERROR_DATA if the events
 *          have no times. */
RECSYS_API recsys_status recsys_predictor_refresh_trend(const recsys_predictor *predictor, const recsys_urm *events,
                                                        recsys_predictor **out);

/** Frees a predictor.
 *  @param predictor The predictor; may be NULL. */
RECSYS_API void recsys_predictor_free(recsys_predictor *predictor);

/** @} */

/** @name Users, items and their ids
 *  Each look-up is O(1), and none allocates.
 *  @{ */

/** Counts a predictor's users.
 *  @param predictor The predictor.
 *  @return The number of users; 0 for NULL. */
RECSYS_API int32_t recsys_predictor_n_users(const recsys_predictor *predictor);

/** Counts a predictor's items.
 *  @param predictor The predictor.
 *  @return The number of items; 0 for NULL. */
RECSYS_API int32_t recsys_predictor_n_items(const recsys_predictor *predictor);

/** Counts the entries of a predictor's histories that it skips, because the model does not know their items.
 *  @param predictor The predictor.
 *  @return The number of entries; 0 for NULL. */
RECSYS_API int64_t recsys_predictor_n_skipped(const recsys_predictor *predictor);

/** Gives a user's id.
 *  @param predictor The predictor.
 *  @param user An index.
 *  @return The id, which lives as long as the predictor; NULL if there is none. */
RECSYS_API const char *recsys_predictor_user_id(const recsys_predictor *predictor, int32_t user);

/** Gives an item's id.
 *  @param predictor The predictor.
 *  @param item An index.
 *  @return The id, which lives as long as the predictor; NULL if there is none. */
RECSYS_API const char *recsys_predictor_item_id(const recsys_predictor *predictor, int32_t item);

/** Looks up a user.
 *  @param predictor The predictor.
 *  @param id The user's id.
 *  @return The index; -1 if the id is unknown. */
RECSYS_API int32_t recsys_predictor_user_index(const recsys_predictor *predictor, const char *id);

/** Looks up an item.
 *  @param predictor The predictor.
 *  @param id The item's id.
 *  @return The index; -1 if the id is unknown. */
RECSYS_API int32_t recsys_predictor_item_index(const recsys_predictor *predictor, const char *id);

/** Gives the ids of many users.
 *  @param predictor The predictor.
 *  @param n How many.
 *  @param users Their indices.
 *  @param[out] ids Their ids, which live as long as the predictor; NULL for -1.
 *  @return ::RECSYS_ERROR_ARGUMENT if there are no ids, or for an index out of range. */
RECSYS_API recsys_status recsys_predictor_user_ids(const recsys_predictor *predictor, int64_t n, const int32_t *users,
                                                   const char **ids);

/** Gives the ids of many items, such as a batch of lists.
 *  @param predictor The predictor.
 *  @param n How many.
 *  @param items Their indices.
 *  @param[out] ids Their ids, which live as long as the predictor; NULL for -1.
 *  @return ::RECSYS_ERROR_ARGUMENT if there are no ids, or for an index out of range. */
RECSYS_API recsys_status recsys_predictor_item_ids(const recsys_predictor *predictor, int64_t n, const int32_t *items,
                                                   const char **ids);

/** Looks up many users.
 *  @param predictor The predictor.
 *  @param n How many.
 *  @param ids Their ids.
 *  @param[out] users Their indices; -1 for an unknown id.
 *  @return ::RECSYS_ERROR_ARGUMENT if there are no ids, or for a negative `n`. */
RECSYS_API recsys_status recsys_predictor_user_indices(const recsys_predictor *predictor, int64_t n,
                                                       const char *const *ids, int32_t *users);

/** Looks up many items.
 *  @param predictor The predictor.
 *  @param n How many.
 *  @param ids Their ids.
 *  @param[out] items Their indices; -1 for an unknown id.
 *  @return ::RECSYS_ERROR_ARGUMENT if there are no ids, or for a negative `n`. */
RECSYS_API recsys_status recsys_predictor_item_indices(const recsys_predictor *predictor, int64_t n,
                                                       const char *const *ids, int32_t *items);

/** @} */

/** @name Filters
 *  A filter is the set of items that a list may hold. It starts with every item, and calls narrow it. Any number of
 *  threads may read one filter while none changes it. Combining filters allocates nothing, so a server keeps one filter
 *  per rule, and one per thread in which to combine the rules of a request.
 *  @{ */

/** Makes a filter that passes every item of a predictor. Any predictor with other item ids, or the same in another
 *  order, refuses it. O(n_items).
 *  @param predictor The predictor, which may be freed first.
 *  @param[out] out The filter, to be freed with recsys_filter_free().
 *  @return ::RECSYS_ERROR_MEMORY. */
RECSYS_API recsys_status recsys_filter_for_items(const recsys_predictor *predictor, recsys_filter **out);

/** Makes a filter that passes everything, from a count alone. Once narrowed, and until it is reset, it belongs to the
 *  first predictor that uses it. O(n_items / 64).
 *  @param n_items The number of items of the predictors that it is for; of their users, for recsys_similar_users().
 *  @param[out] out The filter, to be freed with recsys_filter_free().
 *  @return ::RECSYS_ERROR_ARGUMENT for a negative count. */
RECSYS_API recsys_status recsys_filter_create(int32_t n_items, recsys_filter **out);

/** Drops every item that is not in a list. An empty list allows nothing. O(n + n_items / 64).
 *  @param filter The filter, unchanged on failure.
 *  @param n The length of the list.
 *  @param items The list.
 *  @return ::RECSYS_ERROR_ARGUMENT for an item out of range. */
RECSYS_API recsys_status recsys_filter_allow(recsys_filter *filter, int32_t n, const int32_t *items);

/** Drops every item that lacks a value in a catalogue's column, and so those that the catalogue lacks. O(n_items). It
 *  allocates only when the filter meets another catalogue than the last, which it keeps alive.
 *  @param filter A filter from recsys_filter_for_items(), unchanged on failure.
 *  @param catalogue The catalogue.
 *  @param column The column's name.
 *  @param value A cell as it is written, or a member of a list.
 *  @return ::RECSYS_ERROR_DATA if no item in the catalogue has the value; ::RECSYS_ERROR_ARGUMENT if it has no such
 *          column, or none of the filter's items. */
RECSYS_API recsys_status recsys_filter_allow_value(recsys_filter *filter, const recsys_catalogue *catalogue,
                                                   const char *column, const char *value);

/** As recsys_filter_allow_value(), for a range of numbers. A date counts as seconds since 1970.
 *  @param filter A filter from recsys_filter_for_items(), unchanged on failure.
 *  @param catalogue The catalogue.
 *  @param column The column's name.
 *  @param low The least that is allowed; may be -infinity.
 *  @param high The most that is allowed; may be infinity.
 *  @return ::RECSYS_ERROR_ARGUMENT if `low` is above `high`, or the catalogue has no such column of numbers or none of
 *          the filter's items. */
RECSYS_API recsys_status recsys_filter_allow_range(recsys_filter *filter, const recsys_catalogue *catalogue,
                                                   const char *column, double low, double high);

/** Drops the items in a list. O(n).
 *  @param filter The filter, unchanged on failure.
 *  @param n The length of the list.
 *  @param items The list.
 *  @return ::RECSYS_ERROR_ARGUMENT for an item out of range. */
RECSYS_API recsys_status recsys_filter_deny(recsys_filter *filter, int32_t n, const int32_t *items);

/** Drops every item that another filter drops. O(n_items / 64).
 *  @param filter The filter, which keeps its own setting of recsys_filter_include_seen().
 *  @param other A filter for the same number of items.
 *  @return ::RECSYS_ERROR_ARGUMENT if the two are for different items. */
RECSYS_API recsys_status recsys_filter_intersect(recsys_filter *filter, const recsys_filter *other);

/** Lets in every item that another filter passes. O(n_items / 64).
 *  @param filter The filter, which keeps its own setting of recsys_filter_include_seen().
 *  @param other Another filter.
 *  @return ::RECSYS_ERROR_ARGUMENT if the two are for different items. */
RECSYS_API recsys_status recsys_filter_unite(recsys_filter *filter, const recsys_filter *other);

/** Says whether a list may hold what the user has rated. At first it may not.
 *  @param filter The filter.
 *  @param include Nonzero to let rated items in.
 *  @return ::RECSYS_ERROR_ARGUMENT if `filter` is NULL. */
RECSYS_API recsys_status recsys_filter_include_seen(recsys_filter *filter, int32_t include);

/** Makes a filter pass everything again, as it did when new. O(n_items / 64).
 *  @param filter The filter.
 *  @return ::RECSYS_ERROR_ARGUMENT if `filter` is NULL. */
RECSYS_API recsys_status recsys_filter_reset(recsys_filter *filter);

/** Frees a filter.
 *  @param filter The filter; may be NULL. */
RECSYS_API void recsys_filter_free(recsys_filter *filter);

/** @} */

/** @name Queries
 *  **Values** are treated as the model's fit treated them. Without values each event is a 1, or to a model of ratings
 *  the highest rating that it was fitted on.
 *
 *  **Cost.** One user takes O(weights of the history's items) in an item-item model. In a factor model it takes
 *  O(factors) for a pair and at most O(items x factors) for a list, plus O(history x factors^2) to fold in.
 *
 *  **Every query fails** with ::RECSYS_ERROR_ARGUMENT for an index out of range, a negative count, a filter for other
 *  items, or histories that it needs and the predictor lacks; with ::RECSYS_ERROR_DATA for a value that is not finite,
 *  or a repeat under `duplicates=error`; and with ::RECSYS_ERROR_NUMERIC if folding in overflows.
 *  @{ */

/** Scores (user, item) pairs.
 *
 *  An unknown user or item scores 0, or in a model with biases the mean plus whichever bias is known.
 *  @param predictor The predictor.
 *  @param n_pairs How many.
 *  @param users Each pair's user.
 *  @param items Each pair's item.
 *  @param[out] scores Each pair's score.
 *  @return ::RECSYS_ERROR_ARGUMENT also if the model has no users and the predictor no histories. */
RECSYS_API recsys_status recsys_predict(recsys_predictor *predictor, int64_t n_pairs, const int32_t *users,
                                        const int32_t *items, float *scores);

/** Finds the best `n` items for each of some users.
 *
 *  A predictor without histories cannot know what to leave out, and refuses unless the filter includes what was seen.
 *  @param predictor The predictor.
 *  @param n_users How many users.
 *  @param users Their indices.
 *  @param n The length of each list.
 *  @param filter The items allowed; may be NULL.
 *  @param[out] items `n_users` rows of `n`.
 *  @param[out] scores `n_users` rows of `n`.
 *  @param[out] counts How much of each row is filled.
 *  @return The failures of every query. */
RECSYS_API recsys_status recsys_recommend(recsys_predictor *predictor, int32_t n_users, const int32_t *users, int32_t n,
                                          const recsys_filter *filter, int32_t *items, float *scores, int32_t *counts);

/** Finds the best `n` of each user's own candidates, under the rules of recsys_recommend().
 *  @param predictor The predictor.
 *  @param n_users How many users.
 *  @param users Their indices.
 *  @param offsets `n_users + 1` places in `candidates`, from 0: row `u` runs from `offsets[u]` up to `offsets[u + 1]`.
 *  @param candidates Items, in any order; a repeat counts once.
 *  @param n The length of each list.
 *  @param filter The items allowed; may be NULL.
 *  @param[out] items `n_users` rows of `n`.
 *  @param[out] scores `n_users` rows of `n`.
 *  @param[out] counts How much of each row is filled.
 *  @return ::RECSYS_ERROR_ARGUMENT also for offsets that do not ascend from 0. */
RECSYS_API recsys_status recsys_rerank(recsys_predictor *predictor, int32_t n_users, const int32_t *users,
                                       const int64_t *offsets, const int32_t *candidates, int32_t n,
                                       const recsys_filter *filter, int32_t *items, float *scores, int32_t *counts);

/** Finds the best `n` items for someone known only by a history, such as a cart.
 *  @param predictor The predictor.
 *  @param n_history The length of the history.
 *  @param history Items, oldest first; the order counts only under recency, and for repeats.
 *  @param values Their values; may be NULL.
 *  @param n The length of the list.
 *  @param filter The items allowed; may be NULL.
 *  @param[out] items `n` items.
 *  @param[out] scores `n` scores.
 *  @param[out] count How much of the list is filled.
 *  @return The failures of every query. */
RECSYS_API recsys_status recsys_recommend_for_history(recsys_predictor *predictor, int32_t n_history,
                                                      const int32_t *history, const float *values, int32_t n,
                                                      const recsys_filter *filter, int32_t *items, float *scores,
                                                      int32_t *count);

/** Finds the best `n` items for a stored user who has done more since. The stored history does not change.
 *  @param predictor The predictor, which needs histories unless `user` is -1 or there are no events.
 *  @param user The user, or -1.
 *  @param n_events How many events.
 *  @param events Their items, oldest first; the option `duplicates` settles repeats, of stored items too.
 *  @param values Their values; may be NULL.
 *  @param n The length of the list.
 *  @param filter The items allowed; may be NULL.
 *  @param[out] items `n` items.
 *  @param[out] scores `n` scores.
 *  @param[out] count How much of the list is filled.
 *  @return The failures of every query. */
RECSYS_API recsys_status recsys_recommend_with_events(recsys_predictor *predictor, int32_t user, int32_t n_events,
                                                      const int32_t *events, const float *values, int32_t n,
                                                      const recsys_filter *filter, int32_t *items, float *scores,
                                                      int32_t *count);

/** Tells a back-filled result from one of the model's own.
 *
 *  With the option `backfill`, the most popular items that the query allows complete a short list. They have the score
 *  -infinity, which nothing else has.
 *  @param score A score from a list.
 *  @return 1 if it marks a back-filled item, else 0. */
RECSYS_API int32_t recsys_is_backfill(float score);

/** Finds the history items that add most to a score. Contributions and remainder add up to the served score.
 *
 *  In an item-item model an item contributes its value times its weight to the target. In a factor model the user's
 *  vector is linear in the history, which splits the score likewise (Hu, Koren and Volinsky, 2008). Recency and a
 *  trend's lift count.
 *  @param predictor The predictor, which needs histories unless `user` is -1.
 *  @param user The user, or -1.
 *  @param n_events How many events, as for recsys_recommend_with_events().
 *  @param events Their items.
 *  @param values Their values; may be NULL.
 *  @param item The item whose score is to be explained.
 *  @param n The most reasons wanted.
 *  @param[out] reasons `n` history items, largest contribution first; those that contribute nothing are left out.
 *  @param[out] contributions `n` contributions.
 *  @param[out] count How many reasons there are.
 *  @param[out] remainder The rest of the score: other history items, the mean, the item's bias, the trend, clipping.
 *  @return The failures of every query. */
RECSYS_API recsys_status recsys_explain(recsys_predictor *predictor, int32_t user, int32_t n_events,
                                        const int32_t *events, const float *values, int32_t item, int32_t n,
                                        int32_t *reasons, float *contributions, int32_t *count, float *remainder);

/** Finds the `n` other items most like one item: by its weights to them in SLIM, by cosine in a factor model.
 *
 *  In kNN they are its nearest neighbours, which the first call on a predictor or its clones gathers in O(weights).
 *  @param predictor The predictor.
 *  @param item The item, or -1.
 *  @param n The length of the list.
 *  @param filter The items allowed; may be NULL.
 *  @param[out] items `n` items.
 *  @param[out] scores `n` similarities.
 *  @param[out] count How much of the list is filled.
 *  @return ::RECSYS_ERROR_ARGUMENT also for a model of popularity. */
RECSYS_API recsys_status recsys_similar_items(recsys_predictor *predictor, int32_t item, int32_t n,
                                              const recsys_filter *filter, int32_t *items, float *scores,
                                              int32_t *count);

/** Finds the `n` other users most like one user, by cosine, among those whose factors the model holds.
 *  @param predictor A predictor of a factor model.
 *  @param user The user, or -1.
 *  @param n The length of the list.
 *  @param filter The users allowed, made for recsys_predictor_n_users(); may be NULL.
 *  @param[out] users `n` users.
 *  @param[out] scores `n` cosines.
 *  @param[out] count How much of the list is filled.
 *  @return ::RECSYS_ERROR_ARGUMENT also for a model without user factors, or under the option `fold_in`. */
RECSYS_API recsys_status recsys_similar_users(recsys_predictor *predictor, int32_t user, int32_t n,
                                              const recsys_filter *filter, int32_t *users, float *scores,
                                              int32_t *count);

/** @} */

#ifdef __cplusplus
}
#endif

#endif
