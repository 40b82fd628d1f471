/** @file
 *  Splitting a matrix into a training and a test part. */
#ifndef RECSYS_SPLIT_H
#define RECSYS_SPLIT_H

#include <recsys/urm.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Splits the entries in two. No entry is in both parts, and both keep the shape, indices, ids, values and times.
 *
 *  | `method` | what is held out |
 *  | --- | --- |
 *  | `random` | a `fraction` of each user's entries |
 *  | `k_fold` | part number `fold` of `folds` equal parts, over which each user's entries are spread evenly |
 *  | `leave_k_out` | `k` entries of each user |
 *  | `last_k` | each user's `k` latest entries; equal times are put in a random order |
 *  | `time` | entries from the time `cutoff` on, or the latest `fraction`; those from `until` on are in neither part |
 *  | `users` | all entries of a `fraction` of the users |
 *
 *  `random`, `leave_k_out` and `last_k` leave each user at least one training entry. To score held-out users from part
 *  of their history, split by `users`, then split the test part again into their histories and their test entries.
 *  @param urm The matrix.
 *  @param options See recsys_urm_split_options(). The same `seed` gives the same split.
 *  @param[out] train The training part, to be freed with recsys_urm_free().
 *  @param[out] test The test part, likewise.
 *  @return ::RECSYS_ERROR_DATA if the method needs times and there are none, or if a part would be empty. */
RECSYS_API recsys_status recsys_urm_split(const recsys_urm *urm, const recsys_options *options, recsys_urm **train,
                                          recsys_urm **test);

/** Lists the options of recsys_urm_split().
 *  @return A static table. */
RECSYS_API const recsys_option_table *recsys_urm_split_options(void);

#ifdef __cplusplus
}
#endif
#endif
