/** @file
 *  A model of any kind: fitting, updating and asking about it. recsys/store.h saves and loads one, recsys/tune.h tunes
 *  it, and recsys/predict.h serves it.
 *
 *  A ::recsys_slim and a ::recsys_mf are each a ::recsys_model too: see recsys_slim_as_model() and
 *  recsys_model_as_slim(). A model never changes once made, and any number of threads may share it. The calls that only
 *  ask take O(1) time. */
#ifndef RECSYS_MODEL_H
#define RECSYS_MODEL_H

#include <recsys/catalogue.h>
#include <recsys/options.h>
#include <recsys/urm.h>

#ifdef __cplusplus
extern "C" {
#endif

/** A fitted model. */
typedef struct recsys_model recsys_model;

/** Fits the model that the option `model` names.
 *
 *  The default, `auto`, holds out a validation part, searches the kinds of model and their options, blends those that
 *  help, and fits the outcome on everything: see docs/tuning.md and recsys_model_report(). That costs about 20 default
 *  fits of SLIM at a million entries, and 4 at 100 million. Progress counts thousandths of that work, and gives the
 *  best score so far. ::RECSYS_STOP ends the search, and the best so far is then fitted.
 *
 *  Cost and progress are those of recsys_slim_fit() for `slim`, `ease`, `knn` and `next_item`, of recsys_mf_fit() for
 *  `mf`, and of each member in turn for `blend`; `popular` takes O(entries).
 *  @param ratings The training matrix.
 *  @param options See recsys_fit_options(). A model that is named takes its own: see recsys_slim_fit_options(),
 *  recsys_mf_fit_options() and recsys_blend_options().
 *  @param[out] out The model, to be freed with recsys_model_free().
 *  @return ::RECSYS_ERROR_OPTION for an option that the model does not take, ::RECSYS_ERROR_DATA if the ratings have
 *  nothing to learn from, or ::RECSYS_ERROR_MEMORY past `memory_limit`. Success does not mean convergence: see
 *  recsys_model_converged(). */
RECSYS_API recsys_status recsys_fit(const recsys_urm *ratings, const recsys_options *options, recsys_model **out);

/** Lists the options of recsys_fit() with `model=auto`.
 *  @return A static table. */
RECSYS_API const recsys_option_table *recsys_fit_options(void);

/** Sets the option `warm_start`, as recsys_options_set_slim_warm_start() and recsys_options_set_mf_warm_start() do.
 *  @param options The options to change. They keep the model alive.
 *  @param model The model; NULL removes the option.
 *  @return ::RECSYS_ERROR_ARGUMENT for a shard. */
RECSYS_API recsys_status recsys_options_set_warm_start(recsys_options *options, const recsys_model *model);

/** Brings a model up to date with new events, under the options that it was fitted with. recsys_slim_update() and
 *  recsys_mf_update() say what is fitted again, and at what cost. A model that was fitted with a catalogue keeps its
 *  items' indices, which may then differ from those of `after`: go by ids.
 *  @param model A model of `before`.
 *  @param before The ratings that the model was last fitted or updated with.
 *  @param after The ratings now, with the users and items of `before` at the same indices and any new ones after them.
 *  @param options See recsys_model_update_options().
 *  @param[out] out The new model, to be freed with recsys_model_free().
 *  @return ::RECSYS_ERROR_ARGUMENT if `before` or `after` is not as described, or if the model is a shard or was made
 *  from weights. */
RECSYS_API recsys_status recsys_model_update(const recsys_model *model, const recsys_urm *before,
                                             const recsys_urm *after, const recsys_options *options,
                                             recsys_model **out);

/** Adds the items of a catalogue to a model that was fitted with one, without a refit. They come after the model's own,
 *  and are placed by those of their features that the model knows. An item that it has already keeps its features,
 *  unless it had none. The cost is that of copying the model, and of placing each item that has no entries.
 *  @param model A model.
 *  @param catalogue The new items, with or without the old, under the columns that the fit's catalogue had.
 *  @param options See recsys_model_update_options().
 *  @param[out] out The new model, to be freed with recsys_model_free().
 *  @return ::RECSYS_ERROR_ARGUMENT if the model is a shard or has no features, or ::RECSYS_ERROR_DATA if it knows none
 *  of the catalogue's. */
RECSYS_API recsys_status recsys_model_add_items(const recsys_model *model, const recsys_catalogue *catalogue,
                                                const recsys_options *options, recsys_model **out);

/** Lists the options of recsys_model_update() and recsys_model_add_items().
 *  @return A static table. */
RECSYS_API const recsys_option_table *recsys_model_update_options(void);

/** Tells what a model holds.
 *  @param model A model.
 *  @return Static text: "slim" for any item-item model, "mf", "blend" or "popular"; NULL for NULL. */
RECSYS_API const char *recsys_model_kind(const recsys_model *model);

/** Counts the items.
 *  @param model A model.
 *  @return The count; 0 for NULL. */
RECSYS_API int32_t recsys_model_n_items(const recsys_model *model);

/** The id of an item.
 *  @param model A model.
 *  @param item An item's index.
 *  @return Text borrowed from the model; NULL if it has no ids or the index is out of range. */
RECSYS_API const char *recsys_model_item_id(const recsys_model *model, int32_t item);

/** The options that made a model, with each `auto` settled. Given to recsys_fit() with the same ratings and
 *  catalogue, they give the same model again, unless it had a warm start or was updated.
 *  @param model A model.
 *  @return Text for recsys_options_parse(), borrowed from the model; NULL for NULL. */
RECSYS_API const char *recsys_model_options_used(const recsys_model *model);

/** The objective that the fit reached.
 *  @param model A model.
 *  @return The objective; NaN for a model that has none or was updated in part, or for NULL. */
RECSYS_API double recsys_model_objective(const recsys_model *model);

/** Counts the iterations of the fit: for an item-item model, the most that any target took.
 *  @param model A model.
 *  @return The count; 0 where the solver does not iterate, or for NULL. */
RECSYS_API int32_t recsys_model_n_iterations(const recsys_model *model);

/** Whether the fit met its `tolerance`, or needed none.
 *  @param model A model.
 *  @return 1 if so; 0 if it was stopped or ran out of iterations, for factors that no fit made, or for NULL. */
RECSYS_API int32_t recsys_model_converged(const recsys_model *model);

/** Frees a model. Predictors and options that use it stay valid.
 *  @param model The model; may be NULL. */
RECSYS_API void recsys_model_free(recsys_model *model);

#ifdef __cplusplus
}
#endif
#endif
