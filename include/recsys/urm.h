/** @file
 *  The user-rating matrix (URM): building, preparing and extending it. Text files are in recsys/files.h. */
#ifndef RECSYS_URM_H
#define RECSYS_URM_H

#include <recsys/core.h>
#include <recsys/files.h>
#include <recsys/options.h>

#ifdef __cplusplus
extern "C" {
#endif

/** A sparse matrix of users by items, with optional ids and a time for each entry.
 *
 *  It holds one value for each *entry*, or pair of a user and an item. With times, or an order, it also remembers each
 *  *event* of a repeated pair. Values are finite, and a stored 0 is an entry. Times are seconds since 1970-01-01 UTC.
 *  An id is 1 to 4,096 bytes without a line break, and is compared byte for byte.
 *
 *  It never changes once made, so every call here but its last recsys_urm_free() may run while other threads use it.
 *  recsys/core.h has the failures that all calls share. */
typedef struct recsys_urm recsys_urm;

/** @name Building
 *  These calls copy their input, and take the options `duplicates` and `threads`. O(events log history). They give
 *  ::RECSYS_ERROR_LIMIT for more than 2^31 - 2 users or items. A message names the entry at fault.
 *  @{ */

/** Builds a URM from compressed rows. A repeated pair is an error unless `duplicates` says otherwise.
 *  @param n_users Number of rows.
 *  @param n_items Number of columns.
 *  @param offsets `n_users + 1` ascending positions from 0: user `u` has entries `offsets[u]` to `offsets[u + 1] - 1`.
 *  @param items The item of each entry, in any order within a user.
 *  @param values The value of each entry, or NULL for all 1.
 *  @param options Options, or NULL.
 *  @param[out] out The new URM.
 *  @return ::RECSYS_ERROR_ARGUMENT for an index out of range or offsets that fall; ::RECSYS_ERROR_DATA for
 *          a repeated pair or a value that is not finite. */
RECSYS_API recsys_status recsys_urm_from_csr(int32_t n_users, int32_t n_items, const int64_t *offsets,
                                             const int32_t *items, const float *values, const recsys_options *options,
                                             recsys_urm **out);

/** Builds a URM from compressed columns. A repeated pair is an error unless `duplicates` says otherwise.
 *  @param n_users Number of rows.
 *  @param n_items Number of columns.
 *  @param offsets `n_items + 1` ascending positions from 0.
 *  @param users The user of each entry, in any order within an item.
 *  @param values The value of each entry, or NULL for all 1.
 *  @param options Options, or NULL.
 *  @param[out] out The new URM.
 *  @return ::RECSYS_ERROR_ARGUMENT for an index out of range or offsets that fall; ::RECSYS_ERROR_DATA for
 *          a repeated pair or a value that is not finite. */
RECSYS_API recsys_status recsys_urm_from_csc(int32_t n_users, int32_t n_items, const int64_t *offsets,
                                             const int32_t *users, const float *values, const recsys_options *options,
                                             recsys_urm **out);

/** Builds a URM from entries in any order. By default a repeated pair keeps its latest value.
 *  @param n_users Number of rows.
 *  @param n_items Number of columns.
 *  @param n_entries Length of the four arrays.
 *  @param users The user of each entry.
 *  @param items The item of each entry.
 *  @param values The value of each entry, or NULL for all 1.
 *  @param times The time of each entry, or NULL for none.
 *  @param options Options, or NULL.
 *  @param[out] out The new URM.
 *  @return ::RECSYS_ERROR_ARGUMENT for an index out of range; ::RECSYS_ERROR_DATA for a value or time that is not
 *          finite. */
RECSYS_API recsys_status recsys_urm_from_triplets(int32_t n_users, int32_t n_items, int64_t n_entries,
                                                  const int32_t *users, const int32_t *items, const float *values,
                                                  const double *times, const recsys_options *options, recsys_urm **out);

/** Builds a URM from the columns of a table. Users and items are numbered in order of first appearance.
 *  @param n_entries Length of the four arrays.
 *  @param user_ids The user of each entry.
 *  @param item_ids The item of each entry.
 *  @param values The value of each entry, or NULL for all 1.
 *  @param times The time of each entry, or NULL for none.
 *  @param options Options, or NULL. By default a repeated pair keeps its latest value.
 *  @param[out] out The new URM.
 *  @return ::RECSYS_ERROR_DATA for an id that is empty or has a line break, or a value or time that is not finite;
 *          ::RECSYS_ERROR_LIMIT for an id that is too long. */
RECSYS_API recsys_status recsys_urm_from_ids(int64_t n_entries, const char *const *user_ids,
                                             const char *const *item_ids, const float *values, const double *times,
                                             const recsys_options *options, recsys_urm **out);

/** Lists the options of the building calls and of recsys_urm_append().
 *  @return A static table. */
RECSYS_API const recsys_option_table *recsys_urm_build_options(void);

/** @} */

/** Copies a URM and names its users, its items or both. O(events + ids).
 *  @param urm The URM.
 *  @param user_ids A distinct id for each user, or NULL to keep what `urm` has.
 *  @param item_ids A distinct id for each item, or NULL to keep what `urm` has.
 *  @param[out] out The new URM.
 *  @return ::RECSYS_ERROR_DATA, naming the id, if it is repeated, is empty or has a line break; ::RECSYS_ERROR_LIMIT
 *          if it is too long. */
RECSYS_API recsys_status recsys_urm_with_ids(const recsys_urm *urm, const char *const *user_ids,
                                             const char *const *item_ids, recsys_urm **out);

/** Adds new events to a URM. Every user and item keeps its index, and new ones follow.
 *
 *  The two are matched by id. If neither has ids they are matched by index, and the result has the larger shape.
 *  Among equal times, and in a URM that has an order but no times, the new events come last. O(events of both).
 *  @param urm What is known so far.
 *  @param events The new entries, users and items.
 *  @param options `duplicates` (by default the rule that `urm` was made with) and `threads`, or NULL.
 *  @param[out] out The new URM.
 *  @return ::RECSYS_ERROR_DATA if only `urm` has times, or if one side's ids are the other's with `.0` after them;
 *          ::RECSYS_ERROR_ARGUMENT if only one side has ids and position does not plainly match the two. */
RECSYS_API recsys_status recsys_urm_append(const recsys_urm *urm, const recsys_urm *events,
                                           const recsys_options *options, recsys_urm **out);

/** Frees a URM. Handles that need it keep it alive.
 *  @param urm The URM, or NULL. */
RECSYS_API void recsys_urm_free(recsys_urm *urm);

/** @name Contents
 *  The calls that return a number give 0 for a NULL URM.
 *  @{ */

/** Counts the users.
 *  @param urm The URM.
 *  @return The number of rows. */
RECSYS_API int32_t recsys_urm_n_users(const recsys_urm *urm);

/** Counts the items.
 *  @param urm The URM.
 *  @return The number of columns. */
RECSYS_API int32_t recsys_urm_n_items(const recsys_urm *urm);

/** Counts the entries.
 *  @param urm The URM.
 *  @return The number of distinct pairs, stored zeros included. */
RECSYS_API int64_t recsys_urm_n_entries(const recsys_urm *urm);

/** Counts the events.
 *  @param urm The URM.
 *  @return The number of entries, and of their repeats if the URM has an order. */
RECSYS_API int64_t recsys_urm_n_events(const recsys_urm *urm);

/** Counts the repeats that were merged by the call that made this URM.
 *  @param urm The URM.
 *  @return The number of entries given, less the number kept. */
RECSYS_API int64_t recsys_urm_n_merged(const recsys_urm *urm);

/** Counts the rows that recsys_urm_read() left out under `skip_bad_rows`.
 *  @param urm The URM.
 *  @return The number of bad rows. Empty rows and comments are not counted. */
RECSYS_API int64_t recsys_urm_n_skipped(const recsys_urm *urm);

/** Tells whether the entries have times.
 *  @param urm The URM.
 *  @return 1 or 0. */
RECSYS_API int32_t recsys_urm_has_times(const recsys_urm *urm);

/** Tells whether each user's events have an order: that of their times, or that of a file of adjacency lists.
 *  @param urm The URM.
 *  @return 1 or 0. */
RECSYS_API int32_t recsys_urm_has_order(const recsys_urm *urm);

/** Copies each user's events out, oldest first. Any of the arrays may be NULL. O(events log history).
 *  @param urm The URM. If it has no order, this gives its entries as recsys_urm_copy_csr() does.
 *  @param[out] offsets Room for one more than the number of users.
 *  @param[out] items Room for every event: see recsys_urm_n_events().
 *  @param[out] values Room for every event.
 *  @param[out] times Room for every event.
 *  @return ::RECSYS_ERROR_DATA if `times` is given and the URM has none. */
RECSYS_API recsys_status recsys_urm_copy_events(const recsys_urm *urm, int64_t *offsets, int32_t *items, float *values,
                                                double *times);

/** Copies the matrix out by rows. Any of the arrays may be NULL. O(entries).
 *  @param urm The URM.
 *  @param[out] offsets Room for one more than the number of users.
 *  @param[out] items Room for every entry. Each user's items ascend.
 *  @param[out] values Room for every entry.
 *  @return ::RECSYS_OK for any URM. */
RECSYS_API recsys_status recsys_urm_copy_csr(const recsys_urm *urm, int64_t *offsets, int32_t *items, float *values);

/** Copies the matrix out by columns. Any of the arrays may be NULL. O(entries), in time and memory.
 *  @param urm The URM.
 *  @param[out] offsets Room for one more than the number of items.
 *  @param[out] users Room for every entry. Each item's users ascend.
 *  @param[out] values Room for every entry.
 *  @return ::RECSYS_ERROR_MEMORY if there is no room to transpose it. */
RECSYS_API recsys_status recsys_urm_copy_csc(const recsys_urm *urm, int64_t *offsets, int32_t *users, float *values);

/** Copies out the time of each entry's latest event, in the order of recsys_urm_copy_csr(). O(entries).
 *  @param urm The URM.
 *  @param[out] times Room for every entry.
 *  @return ::RECSYS_ERROR_DATA if the URM has no times. */
RECSYS_API recsys_status recsys_urm_copy_times(const recsys_urm *urm, double *times);

/** Copies out what one user has rated. Any of the arrays may be NULL. O(history).
 *  @param urm The URM.
 *  @param user The user.
 *  @param capacity Room in each array. Entries beyond it are not copied.
 *  @param[out] items The items, ascending.
 *  @param[out] values Their values.
 *  @param[out] count How many entries the user has, which may exceed `capacity`.
 *  @return ::RECSYS_ERROR_ARGUMENT if there is no such user. */
RECSYS_API recsys_status recsys_urm_copy_history(const recsys_urm *urm, int32_t user, int32_t capacity, int32_t *items,
                                                 float *values, int32_t *count);

/** @} */

/** @name Numerical libraries
 *  What the adapters in recsys/suitesparse.h are built on. Eigen's, Julia's and SciPy's matrices have the same form.
 *  @{ */

/** Builds a URM from compressed columns of doubles, as recsys_urm_from_csc() does from floats.
 *  @param n_users Number of rows.
 *  @param n_items Number of columns.
 *  @param index_bytes 4 if the next three arrays hold `int32_t`, or 8 for `int64_t`.
 *  @param starts Where each item's entries start, from 0; without `lengths`, also where the last item's end.
 *  @param lengths How many entries each item has, or NULL if there are no gaps between them.
 *  @param users The user of each entry.
 *  @param values The value of each entry, which must be in the range of a float; or NULL for all 1.
 *  @param options Options, or NULL.
 *  @param[out] out The new URM.
 *  @return ::RECSYS_ERROR_ARGUMENT for another `index_bytes`; otherwise as recsys_urm_from_csc(). */
RECSYS_API recsys_status recsys_urm_from_double_csc(int64_t n_users, int64_t n_items, int32_t index_bytes,
                                                    const void *starts, const void *lengths, const void *users,
                                                    const double *values, const recsys_options *options,
                                                    recsys_urm **out);

/** Copies the matrix out as recsys_urm_copy_csc() does, but as doubles. Any of the arrays may be NULL.
 *  @param urm The URM.
 *  @param index_bytes 4 if the next two arrays hold `int32_t`, or 8 for `int64_t`.
 *  @param[out] offsets Room for one more than the number of items.
 *  @param[out] users Room for every entry.
 *  @param[out] values Room for every entry.
 *  @return ::RECSYS_ERROR_LIMIT if there are too many entries for `index_bytes`. */
RECSYS_API recsys_status recsys_urm_copy_double_csc(const recsys_urm *urm, int32_t index_bytes, void *offsets,
                                                    void *users, double *values);

/** Lets an adapter that is compiled into the caller fail as the library's own calls do.
 *  @param status The failure.
 *  @param message What recsys_last_error() will say.
 *  @return `status`. */
RECSYS_API recsys_status recsys_adapter_error(recsys_status status, const char *message);

/** @} */

/** @name Ids
 *  Returned ids are borrowed, and last as long as the URM. Each look-up is O(1), and none allocates.
 *  @{ */

/** Gives a user's id.
 *  @param urm The URM.
 *  @param user The index.
 *  @return The id, or NULL if there is none. */
RECSYS_API const char *recsys_urm_user_id(const recsys_urm *urm, int32_t user);

/** Gives an item's id.
 *  @param urm The URM.
 *  @param item The index.
 *  @return The id, or NULL if there is none. */
RECSYS_API const char *recsys_urm_item_id(const recsys_urm *urm, int32_t item);

/** Finds a user.
 *  @param urm The URM.
 *  @param id The id.
 *  @return The index, or -1 if the id is unknown. */
RECSYS_API int32_t recsys_urm_user_index(const recsys_urm *urm, const char *id);

/** Finds an item.
 *  @param urm The URM.
 *  @param id The id.
 *  @return The index, or -1 if the id is unknown. */
RECSYS_API int32_t recsys_urm_item_index(const recsys_urm *urm, const char *id);

/** Gives the ids of many users.
 *  @param urm The URM, which must have user ids.
 *  @param n Length of the arrays.
 *  @param users The indices; -1 gives NULL.
 *  @param[out] ids The ids.
 *  @return ::RECSYS_ERROR_ARGUMENT if there are no ids, or for any other index out of range. */
RECSYS_API recsys_status recsys_urm_user_ids(const recsys_urm *urm, int64_t n, const int32_t *users, const char **ids);

/** Gives the ids of many items.
 *  @param urm The URM, which must have item ids.
 *  @param n Length of the arrays.
 *  @param items The indices; -1 gives NULL.
 *  @param[out] ids The ids.
 *  @return ::RECSYS_ERROR_ARGUMENT if there are no ids, or for any other index out of range. */
RECSYS_API recsys_status recsys_urm_item_ids(const recsys_urm *urm, int64_t n, const int32_t *items, const char **ids);

/** Finds many users.
 *  @param urm The URM.
 *  @param n Length of the arrays.
 *  @param ids The ids.
 *  @param[out] users The indices, with -1 for each unknown id.
 *  @return ::RECSYS_ERROR_ARGUMENT if the users have no ids. */
RECSYS_API recsys_status recsys_urm_user_indices(const recsys_urm *urm, int64_t n, const char *const *ids,
                                                 int32_t *users);

/** Finds many items.
 *  @param urm The URM.
 *  @param n Length of the arrays.
 *  @param ids The ids.
 *  @param[out] items The indices, with -1 for each unknown id.
 *  @return ::RECSYS_ERROR_ARGUMENT if the items have no ids. */
RECSYS_API recsys_status recsys_urm_item_indices(const recsys_urm *urm, int64_t n, const char *const *ids,
                                                 int32_t *items);

/** @} */

/** @name Preparing
 *  Each call makes a new URM, in O(events). All but recsys_urm_keep_core() and recsys_urm_remove_users() leave the
 *  shape, indices and ids as they are.
 *  @{ */

/** Keeps the entries whose value is at least `threshold`, and sets them to 1.
 *  @param urm The URM.
 *  @param threshold The least value to keep; `-INFINITY` keeps every entry.
 *  @param[out] out The new URM.
 *  @return ::RECSYS_ERROR_ARGUMENT if `threshold` is NaN. */
RECSYS_API recsys_status recsys_urm_binarize(const recsys_urm *urm, float threshold, recsys_urm **out);

/** Leaves out some users: their events and their ids. The items stay.
 *
 *  The other users are renumbered in order. Where users have no ids, all keep their indices, and the rows are emptied.
 *  A model that was fitted with them is not changed: fit it again on the result.
 *  @param urm The URM.
 *  @param n How many.
 *  @param users Their indices, in any order. Repeats and -1 are passed over.
 *  @param[out] out The new URM.
 *  @return ::RECSYS_ERROR_ARGUMENT for any other index out of range. */
RECSYS_API recsys_status recsys_urm_remove_users(const recsys_urm *urm, int32_t n, const int32_t *users,
                                                 recsys_urm **out);

/** Keeps the largest part of the matrix in which every user and item has enough entries (the k-core).
 *
 *  The users and items that stay are renumbered in order. If they had no ids, their old indices become their ids.
 *  @param urm The URM.
 *  @param min_per_user The fewest entries that a user may have.
 *  @param min_per_item The fewest entries that an item may have.
 *  @param[out] out The new URM.
 *  @return ::RECSYS_ERROR_DATA if nothing would be left; ::RECSYS_ERROR_ARGUMENT for a negative count. */
RECSYS_API recsys_status recsys_urm_keep_core(const recsys_urm *urm, int32_t min_per_user, int32_t min_per_item,
                                              recsys_urm **out);

/** Replaces the values by logarithmic, TF-IDF or BM25 weights.
 *  @param urm The URM.
 *  @param options `scheme` (`log`, `tfidf` or `bm25`) and its constants `scale`, `k1` and `b`, or NULL.
 *  @param[out] out The new URM.
 *  @return ::RECSYS_ERROR_DATA, naming the entry, for a negative value. */
RECSYS_API recsys_status recsys_urm_weight(const recsys_urm *urm, const recsys_options *options, recsys_urm **out);

/** Lists the options of recsys_urm_weight().
 *  @return A static table. */
RECSYS_API const recsys_option_table *recsys_urm_weight_options(void);

/** Keeps the events with `start <= time < end`.
 *  @param urm The URM.
 *  @param start The first time to keep, or `-INFINITY`.
 *  @param end The first time to leave out, or `INFINITY`.
 *  @param[out] out The new URM.
 *  @return ::RECSYS_ERROR_DATA if the URM has no times; ::RECSYS_ERROR_ARGUMENT unless `start <= end`. */
RECSYS_API recsys_status recsys_urm_keep_period(const recsys_urm *urm, double start, double end, recsys_urm **out);

/** Halves each event's value for every `half_life` of its age, up to 30 times, so that none becomes 0.
 *
 *  Ages count back from the latest event. Stray dates, in the future or long after all the rest, are passed over for
 *  that, and have the age 0. Models keep the decay, however they treat the values.
 *  @param urm The URM.
 *  @param half_life In seconds.
 *  @param[out] out The new URM.
 *  @return ::RECSYS_ERROR_DATA if the URM has no times; ::RECSYS_ERROR_ARGUMENT unless `half_life` is positive. */
RECSYS_API recsys_status recsys_urm_decay(const recsys_urm *urm, double half_life, recsys_urm **out);

/** As recsys_urm_decay(), with ages that count back from a given time.
 *  @param urm The URM.
 *  @param half_life In seconds.
 *  @param present In seconds since 1970. Later events have the age 0.
 *  @param[out] out The new URM.
 *  @return As recsys_urm_decay(), or ::RECSYS_ERROR_ARGUMENT if `present` is not finite. */
RECSYS_API recsys_status recsys_urm_decay_at(const recsys_urm *urm, double half_life, double present, recsys_urm **out);

/** Gives the times of the first and the last event.
 *  @param urm The URM.
 *  @param[out] earliest The least time.
 *  @param[out] latest The greatest time.
 *  @return ::RECSYS_ERROR_DATA if the URM has no times or no entries. */
RECSYS_API recsys_status recsys_urm_time_range(const recsys_urm *urm, double *earliest, double *latest);

/** @} */

#ifdef __cplusplus
}
#endif

#endif
