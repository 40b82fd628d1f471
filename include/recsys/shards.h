/** @file
 *  SLIM on many machines: fit shards apart, and merge them.
 *
 *  A shard holds the weights of its share of the target items, and shares are about equal in work. Every shard is
 *  fitted on all the ratings, and needs nothing from the others. With one build and instruction set, the merged model
 *  is the one that recsys_slim_fit() gives, bit for bit.
 *
 *  A shard is a ::recsys_slim, so it is saved, loaded and freed as one. Predictors, updates, warm starts and exports
 *  refuse it. */
#ifndef RECSYS_SHARDS_H
#define RECSYS_SHARDS_H

#include <recsys/slim.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Fits one shard of a model, in about 1 / `n_shards` of the fit's time besides its preparation.
 *
 *  Progress is as in recsys_slim_fit(), but there is nothing to keep after ::RECSYS_STOP.
 *  @param ratings The whole training matrix.
 *  @param index Which shard, from 0 to `n_shards` - 1.
 *  @param n_shards The number of shards.
 *  @param options As for recsys_slim_fit(), for SLIM or item-kNN. Only `threads`, `simd` and
 *  `memory_limit` may differ between the shards of a model, and the last two can change its bits.
 *  @param[out] out The shard, to be freed with recsys_slim_free().
 *  @return ::RECSYS_ERROR_ARGUMENT for an index out of range; ::RECSYS_ERROR_OPTION for a solver that has no shards;
 *  otherwise as recsys_slim_fit(). */
RECSYS_API recsys_status recsys_slim_fit_shard(const recsys_urm *ratings, int32_t index, int32_t n_shards,
                                               const recsys_options *options, recsys_slim **out);

/** Loads a shard from its file or, if there is no such file, fits it and saves it there.
 *
 *  A file is written whole or not at all, so a job that is run again after a crash fits only the missing shards.
 *  @param ratings The whole training matrix.
 *  @param index Which shard, from 0 to `n_shards` - 1.
 *  @param n_shards The number of shards.
 *  @param options As for recsys_slim_fit_shard().
 *  @param path The shard's file.
 *  @param[out] out The shard, to be freed with recsys_slim_free().
 *  @return ::RECSYS_ERROR_DATA if the file holds another shard, or one of other ratings or options. It is never
 *  replaced. */
RECSYS_API recsys_status recsys_slim_load_or_fit_shard(const recsys_urm *ratings, int32_t index, int32_t n_shards,
                                                       const recsys_options *options, const char *path,
                                                       recsys_slim **out);

/** Merges shards into a model. O(weights log shards + items x shards).
 *  @param n_shards The length of `shards`.
 *  @param shards Every shard of the model, in any order.
 *  @param[out] out The model, to be freed with recsys_slim_free().
 *  @return ::RECSYS_ERROR_DATA if a shard is missing, repeated, or of other ratings or options than the rest. */
RECSYS_API recsys_status recsys_slim_merge(int32_t n_shards, recsys_slim *const *shards, recsys_slim **out);

/** Tells which shard this is.
 *  @param model A model.
 *  @return The shard's index; 0 for a whole model or NULL. */
RECSYS_API int32_t recsys_slim_shard_index(const recsys_slim *model);

/** Tells how many shards a shard is one of.
 *  @param model A model.
 *  @return The count; 0 for a whole model or NULL. */
RECSYS_API int32_t recsys_slim_n_shards(const recsys_slim *model);

#ifdef __cplusplus
}
#endif
#endif
