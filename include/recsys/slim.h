/** @file
 *  Item-item models: SLIM and its relatives EASE, item-kNN and the model of the next item.
 *
 *  With R the users x items ratings, a model is a sparse items x items matrix S with a zero diagonal, and the scores
 *  are R S. SLIM finds the column s_j of each target item j from
 *
 *      minimise  1/2 |r_j - R s_j|^2  +  l2/2 |s_j|^2  +  l1 |s_j|_1      with s_jj = 0 and s_j >= 0
 *
 *  (Ning and Karypis, ICDM 2011). A model never changes once made, and any number of threads may share it. */
#ifndef RECSYS_SLIM_H
#define RECSYS_SLIM_H

#include <recsys/model.h>
#include <recsys/options.h>
#include <recsys/urm.h>

#ifdef __cplusplus
extern "C" {
#endif

/** An item-item model. */
typedef struct recsys_slim recsys_slim;

/** Sees an item-item model as a model of any kind.
 *  @param model A model.
 *  @return The same handle, borrowed; NULL for NULL. */
RECSYS_API const recsys_model *recsys_slim_as_model(const recsys_slim *model);

/** Sees a model as an item-item one, if it is.
 *  @param model A model.
 *  @return The same handle, borrowed; NULL for a model of another kind, or for NULL. */
RECSYS_API const recsys_slim *recsys_model_as_slim(const recsys_model *model);

/** Fits a model. The options `model` and `solver` choose among SLIM, EASE, item-kNN and `next_item`.
 *
 *  Exact SLIM takes up to O(items x entries) for each sweep. Item-kNN takes the sum of the squared history lengths, and
 *  SLIM on K neighbours, the default on large data, a few times that and O(items x K^2) more. All three need memory in
 *  proportion to the entries and the weights. `solver=cholesky` takes O(items^3) time and O(items^2) memory.
 *
 *  Progress counts target items. After ::RECSYS_STOP the solvers `cd` and `sgd` leave the targets not yet reached at
 *  their starting weights, and count them as unconverged; the other solvers have nothing to keep.
 *  @param ratings The training matrix.
 *  @param options See recsys_slim_fit_options().
 *  @param[out] out The model, to be freed with recsys_slim_free().
 *  @return ::RECSYS_ERROR_OPTION for an option that the solver does not take; ::RECSYS_ERROR_DATA if there is nothing
 *  to learn from; ::RECSYS_ERROR_MEMORY, at once, past `memory_limit`; ::RECSYS_ERROR_NUMERIC if `sgd` diverges.
 *  Success does not mean convergence: see recsys_slim_n_unconverged(). */
RECSYS_API recsys_status recsys_slim_fit(const recsys_urm *ratings, const recsys_options *options, recsys_slim **out);

/** Lists the options of recsys_slim_fit() and recsys_slim_fit_path().
 *  @return A static table. */
RECSYS_API const recsys_option_table *recsys_slim_fit_options(void);

/** Sets the option `warm_start`: the solvers `cd` and `sgd` then start from this model's weights instead of zero.
 *
 *  Items are matched by id where the model and the ratings both have ids; otherwise their numbers must agree.
 *  @param options The options to change. They keep the model alive.
 *  @param model The model; NULL removes the option.
 *  @return ::RECSYS_ERROR_ARGUMENT for a shard. */
RECSYS_API recsys_status recsys_options_set_slim_warm_start(recsys_options *options, const recsys_slim *model);

/** Fits a regularisation path: a model for each pair of penalties, each started from those before it.
 *
 *  As in any fit that is given its penalties, the values are raw unless `values` says otherwise.
 *  It is fastest when neighbouring points are close. Each target follows the whole path at once, so progress
 *  and ::RECSYS_STOP work as in recsys_slim_fit().
 *  @param ratings The training matrix.
 *  @param n_points The number of pairs, at least 1.
 *  @param l1 The L1 penalty of each point.
 *  @param l2 The L2 penalty of each point.
 *  @param options As for recsys_slim_fit() with the solver `cd` or `sgd`, but without `l1` and `l2`.
 *  @param[out] out Receives `n_points` models, each to be freed with recsys_slim_free().
 *  @return ::RECSYS_ERROR_ARGUMENT for a penalty out of range; otherwise as recsys_slim_fit(). */
RECSYS_API recsys_status recsys_slim_fit_path(const recsys_urm *ratings, int32_t n_points, const double *l1,
                                              const double *l2, const recsys_options *options, recsys_slim **out);

/** Brings a model up to date with new events, under the options that it was fitted with.
 *
 *  The column of each item whose ratings changed is fitted again from its old weights, and so is that of each item that
 *  shares a user with an item rated for the first time. The other columns stay as they are, a little behind the events,
 *  so fit afresh from time to time. It costs O(entries + weights) besides those fits. EASE, item-kNN and `next_item`
 *  are fitted again whole.
 *  @param model A model of `before`.
 *  @param before The ratings that the model was last fitted or updated with.
 *  @param after The ratings now, with the users and items of `before` at the same indices and any new ones after them.
 *  @param options See recsys_slim_update_options().
 *  @param[out] out The new model, to be freed with recsys_slim_free().
 *  @return As recsys_model_update(). */
RECSYS_API recsys_status recsys_slim_update(const recsys_slim *model, const recsys_urm *before, const recsys_urm *after,
                                            const recsys_options *options, recsys_slim **out);

/** Lists the options of recsys_slim_update().
 *  @return A static table. */
RECSYS_API const recsys_option_table *recsys_slim_update_options(void);

/** Makes a model from the caller's weights, in compressed rows: row = item in the history, column = item scored.
 *
 *  A row may be in any order, and zeros are dropped. A repeated pair, a weight that is not finite, or one on the
 *  diagonal is an error. The model takes the values of a history raw. O(weights log items).
 *  @param n_items The number of items.
 *  @param offsets Row i is entries `offsets[i]` to `offsets[i + 1] - 1`; `n_items + 1` of them, from 0.
 *  @param items The item scored by each entry.
 *  @param weights The weight of each entry.
 *  @param catalogue Ratings of the same `n_items` items, which lend the model their ids and popularity; may be NULL.
 *  @param[out] out The model, to be freed with recsys_slim_free().
 *  @return ::RECSYS_ERROR_ARGUMENT or ::RECSYS_ERROR_DATA, naming the entry at fault. */
RECSYS_API recsys_status recsys_slim_from_weights(int32_t n_items, const int64_t *offsets, const int32_t *items,
                                                  const float *weights, const recsys_urm *catalogue, recsys_slim **out);

/** Counts the items.
 *  @param model A model.
 *  @return The number of rows and of columns of S; 0 for NULL. */
RECSYS_API int32_t recsys_slim_n_items(const recsys_slim *model);

/** Counts the weights.
 *  @param model A model.
 *  @return The number of non-zero entries of S; 0 for NULL. */
RECSYS_API int64_t recsys_slim_n_weights(const recsys_slim *model);

/** Copies S by rows: row = item in the history, column = item scored, ascending within a row. O(weights).
 *  @param model A model.
 *  @param[out] offsets Room for recsys_slim_n_items() + 1 offsets, or NULL.
 *  @param[out] items Room for recsys_slim_n_weights() items, or NULL.
 *  @param[out] weights Room for recsys_slim_n_weights() weights, or NULL.
 *  @return ::RECSYS_ERROR_ARGUMENT if `model` is NULL. */
RECSYS_API recsys_status recsys_slim_copy_weights(const recsys_slim *model, int64_t *offsets, int32_t *items,
                                                  float *weights);

/** The id of an item.
 *  @param model A model.
 *  @param item An item's index.
 *  @return Text borrowed from the model; NULL if it has no ids or the index is out of range. */
RECSYS_API const char *recsys_slim_item_id(const recsys_slim *model, int32_t item);

/** The options that made a model, with each `auto` settled, as text for recsys_options_parse().
 *  @param model A model.
 *  @return Text borrowed from the model, empty for one made from weights; NULL for NULL. */
RECSYS_API const char *recsys_slim_options_used(const recsys_slim *model);

/** The objective that the fit reached, summed over the targets, before `top_k`.
 *  @param model A model.
 *  @return The objective; NaN for item-kNN, a model updated in part, one made from weights, or NULL. */
RECSYS_API double recsys_slim_objective(const recsys_slim *model);

/** The most sweeps, epochs or steps that any target took.
 *  @param model A model.
 *  @return The count; 0 where the solver does not iterate, or for NULL. */
RECSYS_API int32_t recsys_slim_n_sweeps(const recsys_slim *model);

/** Counts the targets that had not met `tolerance` when the fit or update ended.
 *  @param model A model.
 *  @return The count; 0 for NULL. */
RECSYS_API int32_t recsys_slim_n_unconverged(const recsys_slim *model);

/** Frees a model. Predictors and options that use it stay valid.
 *  @param model The model; may be NULL. */
RECSYS_API void recsys_slim_free(recsys_slim *model);

#ifdef __cplusplus
}
#endif
#endif
