/** @file
 *  Queries that need more than a list of events: their times, a boost for each item, or a cap for each brand.
 *
 *  A server makes one query for each thread, gives it boosts and a cap once, and then for each request sets a history
 *  and asks for a list. Those two steps and explaining allocate nothing. Indices and lists are as in recsys/predict.h,
 *  and recsys/core.h has the failures that all calls share. */
#ifndef RECSYS_QUERY_H
#define RECSYS_QUERY_H

#include <recsys/predict.h>

#ifdef __cplusplus
extern "C" {
#endif

/** A history, boosts and a cap, with a clone of a predictor to answer them. For one thread at a time. */
typedef struct recsys_query recsys_query;

/** Makes a query with an empty history, at the cost of recsys_predictor_clone().
 *  @param predictor The predictor, which may be freed first. With another query's, the new one shares the boosts and
 *                   the cap which that has now.
 *  @param[out] out The query, to be freed with recsys_query_free().
 *  @return ::RECSYS_ERROR_MEMORY. */
RECSYS_API recsys_status recsys_query_create(const recsys_predictor *predictor, recsys_query **out);

/** Frees a query.
 *  @param query The query; may be NULL. */
RECSYS_API void recsys_query_free(recsys_query *query);

/** The query's own predictor. Batches, re-ranking, evaluation and every other call on it obey the query's boosts and
 *  cap, except that similar items are not boosted.
 *  @param query The query.
 *  @return The predictor, borrowed from the query; NULL for NULL. */
RECSYS_API recsys_predictor *recsys_query_predictor(recsys_query *query);

/** Multiplies some items' scores, in place of any earlier boosts. Boosted scores are not clipped. O(items).
 *  @param query The query, unchanged on failure.
 *  @param n How many; 0 takes all boosts away.
 *  @param items The items. Of repeats, the last counts.
 *  @param boosts Their factors.
 *  @return ::RECSYS_ERROR_DATA for a factor outside 1e-6 to 1e6; ::RECSYS_ERROR_ARGUMENT for an item out of range. */
RECSYS_API recsys_status recsys_query_set_boosts(recsys_query *query, int32_t n, const int32_t *items,
                                                 const float *boosts);

/** As recsys_query_set_boosts(), from a catalogue's column of numbers. An item without one keeps its score.
 *  @param query The query, unchanged on failure.
 *  @param catalogue The catalogue.
 *  @param column The column's name.
 *  @return ::RECSYS_ERROR_ARGUMENT if there is no such column of numbers; ::RECSYS_ERROR_DATA, naming the item, for a
 *          factor out of range or several for one item. */
RECSYS_API recsys_status recsys_query_boost_by(recsys_query *query, const recsys_catalogue *catalogue,
                                               const char *column);

/** Lets a list hold only so many items of each group, in place of any earlier cap. The list is then what going down the
 *  whole ranking gives, back-fill included, if one skips each item whose group is full. O(items log items).
 *  @param query The query, unchanged on failure.
 *  @param n The predictor's number of items.
 *  @param groups Each item's group: any number, or a negative one for an item that is free. NULL takes the cap away.
 *  @param limit The most items of one group.
 *  @return ::RECSYS_ERROR_ARGUMENT for another `n`, or a limit below 1. */
RECSYS_API recsys_status recsys_query_set_cap(recsys_query *query, int32_t n, const int32_t *groups, int32_t limit);

/** As recsys_query_set_cap(), with the values of a catalogue's column as the groups. An item without one is free.
 *  @param query The query, unchanged on failure.
 *  @param catalogue The catalogue.
 *  @param column The column's name, such as "brand".
 *  @param limit The most items with one value.
 *  @return ::RECSYS_ERROR_ARGUMENT if there is no such column, or for a limit below 1; ::RECSYS_ERROR_DATA, naming the
 *          item, if one has several values. */
RECSYS_API recsys_status recsys_query_cap_by(recsys_query *query, const recsys_catalogue *catalogue, const char *column,
                                             int32_t limit);

/** Says whom the next lists and explanations are for. O(h + e log e) for h stored entries and e events.
 *  @param query The query, whose history is empty after a failure.
 *  @param user A stored user, or -1.
 *  @param n_events How many events follow the stored history.
 *  @param events Their items, oldest first, as for recsys_recommend_with_events().
 *  @param values Their values; may be NULL.
 *  @param times In seconds since 1970, for the option `recency_half_life`; NULL if no time has passed.
 *  @return ::RECSYS_ERROR_DATA for a value or time that is not finite, or times that go back; ::RECSYS_ERROR_ARGUMENT
 *          for an index out of range, or a stored user's events if the predictor has no histories. */
RECSYS_API recsys_status recsys_query_set_history(recsys_query *query, int32_t user, int32_t n_events,
                                                  const int32_t *events, const float *values, const double *times);

/** Finds the best `n` items for the query's history, at the cost of recsys_recommend() for one user.
 *  @param query The query.
 *  @param n The length of the list.
 *  @param filter The items allowed; may be NULL.
 *  @param[out] items `n` items.
 *  @param[out] scores `n` scores.
 *  @param[out] count How much of the list is filled.
 *  @return The failures of recsys_recommend(). */
RECSYS_API recsys_status recsys_query_recommend(recsys_query *query, int32_t n, const recsys_filter *filter,
                                                int32_t *items, float *scores, int32_t *count);

/** As recsys_explain(), for the query's history and under its boosts.
 *  @param query The query.
 *  @param item The item whose score is to be explained.
 *  @param n The most reasons wanted.
 *  @param[out] reasons `n` history items, largest contribution first.
 *  @param[out] contributions `n` contributions.
 *  @param[out] count How many reasons there are.
 *  @param[out] remainder The rest of the score.
 *  @return The failures of recsys_explain(). */
RECSYS_API recsys_status recsys_query_explain(recsys_query *query, int32_t item, int32_t n, int32_t *reasons,
                                              float *contributions, int32_t *count, float *remainder);

#ifdef __cplusplus
}
#endif

#endif
