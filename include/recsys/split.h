/** @file
 *  Splitting a matrix into a training and a test part. */
#ifndef RECSYS_SPLIT_H
#define RECSYS_SPLIT_H

#include <recsys/urm.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Splits the events in two. Both parts keep the shape, indices and ids. O(events), times log(history) for `last_...`.
 *
 *  | `method` | what is held out |
 *  | --- | --- |
 *  | `random` | a `fraction` of each user's entries |
 *  | `k_fold` | part number `fold` of `folds` equal parts, over which each user's entries are spread evenly |
 *  | `leave_k_out` | `k` entries of each user |
 *  | `users` | all entries of a `fraction` of the users |
 *  | `last_k` | each user's `k` latest events; those of one time are in the order given |
 *  | `last_fraction` | the latest `fraction` of each user's events |
 *  | `time` | events from the time `cutoff` on, or the latest `fraction`; those from `until` on are in neither part |
 *
 *  The first four move an entry with all its events. Under the last three a repeated pair can be in both parts, each
 *  with the value of its own events. `random`, `leave_k_out` and `last_...` leave each user something to train on.
 *  @param urm The matrix.
 *  @param options See recsys_urm_split_options(). The same `seed` gives the same split.
 *  @param[out] train The training part, to be freed with recsys_urm_free().
 *  @param[out] test The test part, likewise.
 *  @return ::RECSYS_ERROR_DATA if the method needs times or an order and there is none, or if a part would be empty. */
RECSYS_API recsys_status recsys_urm_split(const recsys_urm *urm, const recsys_options *options, recsys_urm **train,
                                          recsys_urm **test);

/** Lists the options of recsys_urm_split().
 *  @return A static table. */
RECSYS_API const recsys_option_table *recsys_urm_split_options(void);

#ifdef __cplusplus
}
#endif
#endif
