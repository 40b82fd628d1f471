/** @file
 *  Latent-factor models (matrix factorisation).
 *
 *  Each user has a vector x_u and each item a vector y_i. The score is `mean + b_u + b_i + x_u . y_i`, or just
 *  `x_u . y_i` without biases. A fit minimises
 *
 *      feedback=explicit   1/2 sum_observed (r_ui - score)^2        + l2/2 sum_rows w |row|^2
 *      feedback=implicit   1/2 sum_all c_ui (p_ui - x_u . y_i)^2    + l2/2 sum_rows w |row|^2
 *
 *  where c = 1 + alpha |r|, p is 1 where r > 0 and else 0, and an unrated cell has r = 0 (Hu, Koren and Volinsky, ICDM
 *  2008). A row is a user's or an item's factors with its bias, and is 0 if it has no ratings. Its weight w is the sum
 *  of c over all its cells (explicit: its number of ratings) to the power `l2_exponent`.
 *
 *  That is the textbook model, which a fit that is given `l2` or `alpha` keeps to. Otherwise a bias has the penalty
 *  `bias_l2`, an item's alpha falls with its entries by `item_exponent`, and implicit values are treated by `values`.
 *  With a catalogue, an item's penalty is on its distance from a learned map of its features. `solver=gibbs` samples a
 *  Bayesian model of ratings instead, and learns its penalties.
 *
 *  A model never changes once made, and any number of threads may share it. */
#ifndef RECSYS_MF_H
#define RECSYS_MF_H

#include <recsys/model.h>
#include <recsys/options.h>
#include <recsys/urm.h>

#ifdef __cplusplus
extern "C" {
#endif

/** A latent-factor model. */
typedef struct recsys_mf recsys_mf;

/** Sees a latent-factor model as a model of any kind.
 *  @param model A model.
 *  @return The same handle, borrowed; NULL for NULL. */
RECSYS_API const recsys_model *recsys_mf_as_model(const recsys_mf *model);

/** Sees a model as a latent-factor one, if it is.
 *  @param model A model.
 *  @return The same handle, borrowed; NULL for a model of another kind, or for NULL. */
RECSYS_API const recsys_mf *recsys_model_as_mf(const recsys_model *model);

/** Fits a model. The option `feedback` must be given unless all the values are equal, or with `solver=gibbs`, or with
 *  `model=mf`, which ranks by default.
 *
 *  With k factors an iteration of ALS costs O(entries x k), and with implicit feedback O((users + items) x k^2) more.
 *  One of Gibbs sampling costs O(entries x k^2 + (users + items) x k^3).
 *
 *  Progress counts iterations, and gives the objective after each. During a slow iteration the callback is
 *  also called with NaN as the objective. ::RECSYS_STOP keeps the model, once the iteration is over.
 *  @param ratings The training matrix.
 *  @param options See recsys_mf_fit_options().
 *  @param[out] out The model, to be freed with recsys_mf_free().
 *  @return ::RECSYS_ERROR_DATA if there is nothing to learn from, or a rating is far off the scale of the others;
 *  ::RECSYS_ERROR_NUMERIC if the numbers overflow; ::RECSYS_ERROR_MEMORY, at once, past `memory_limit`.
 *  Success does not mean convergence: see recsys_mf_converged(). */
RECSYS_API recsys_status recsys_mf_fit(const recsys_urm *ratings, const recsys_options *options, recsys_mf **out);

/** Lists the options of recsys_mf_fit().
 *  @return A static table. */
RECSYS_API const recsys_option_table *recsys_mf_fit_options(void);

/** Sets the option `warm_start`: the fit then starts from this model's rows instead of random ones.
 *
 *  Users and items are matched by id where the model and the ratings both have ids; otherwise their numbers must agree.
 *  The number of factors may differ. With the same ratings and options and no catalogue, m iterations of ALS and then
 *  n more from a warm start give the very model that m + n give.
 *  @param options The options to change. They keep the model alive.
 *  @param model The model; NULL removes the option.
 *  @return ::RECSYS_ERROR_ARGUMENT if `options` is NULL. */
RECSYS_API recsys_status recsys_options_set_mf_warm_start(recsys_options *options, const recsys_mf *model);

/** Makes a model from the caller's factors, such as another library's, or features to solve the other side against.
 *
 *  Arrays are row-major with no padding, and NULL stands for zeros. The options state the objective that later solves
 *  and fold-ins minimise. `feedback` is required, and `biases` defaults to whether a mean or any biases are given.
 *  O((users + items) x factors^2) at most.
 *  @param n_users The number of users; may be 0.
 *  @param n_items The number of items; may be 0.
 *  @param n_factors The length of each vector.
 *  @param user_factors `n_users` x `n_factors` values, or NULL.
 *  @param item_factors `n_items` x `n_factors` values, or NULL.
 *  @param mean The mean rating; NULL takes that of `catalogue`, or 0, if the model has biases.
 *  @param user_biases `n_users` values, or NULL.
 *  @param item_biases `n_items` values, or NULL.
 *  @param catalogue Ratings of the same shape, which lend the model their ids, popularity, range of ratings and
 *  defaults; may be NULL.
 *  @param options See recsys_mf_from_factors_options().
 *  @param[out] out The model, to be freed with recsys_mf_free().
 *  @return ::RECSYS_ERROR_DATA if a value is not finite or is huge; ::RECSYS_ERROR_ARGUMENT if `catalogue` has another
 *  shape, or biases are given to a model without any; ::RECSYS_ERROR_LIMIT past 4,096 factors. */
RECSYS_API recsys_status recsys_mf_from_factors(int32_t n_users, int32_t n_items, int32_t n_factors,
                                                const float *user_factors, const float *item_factors, const float *mean,
                                                const float *user_biases, const float *item_biases,
                                                const recsys_urm *catalogue, const recsys_options *options,
                                                recsys_mf **out);

/** Lists the options of recsys_mf_from_factors().
 *  @return A static table. */
RECSYS_API const recsys_option_table *recsys_mf_from_factors_options(void);

/** Solves exactly for users, with the items held fixed. O(entries x factors^2 + users x factors^3) at most.
 *
 *  Progress counts users; there is nothing to keep after ::RECSYS_STOP.
 *  @param model Gives the items and the objective.
 *  @param ratings Gives the users. Its items are matched to the model's, and those that the model lacks are ignored.
 *  @param options See recsys_mf_solve_options().
 *  @param[out] out A model of the users of `ratings` and the items of `model`, to be freed with recsys_mf_free().
 *  @return ::RECSYS_ERROR_ARGUMENT or ::RECSYS_ERROR_DATA if the items cannot be matched; ::RECSYS_ERROR_NUMERIC if a
 *  row overflows. */
RECSYS_API recsys_status recsys_mf_solve_users(const recsys_mf *model, const recsys_urm *ratings,
                                               const recsys_options *options, recsys_mf **out);

/** Solves exactly for items, with the users held fixed: the mirror image of recsys_mf_solve_users().
 *  @param model Gives the users and the objective.
 *  @param ratings Gives the items. Its users are matched to the model's, and those that the model lacks are ignored.
 *  @param options See recsys_mf_solve_options().
 *  @param[out] out A model of the users of `model` and the items of `ratings`, to be freed with recsys_mf_free().
 *  @return ::RECSYS_ERROR_ARGUMENT or ::RECSYS_ERROR_DATA if the users cannot be matched; ::RECSYS_ERROR_NUMERIC if a
 *  row overflows. */
RECSYS_API recsys_status recsys_mf_solve_items(const recsys_mf *model, const recsys_urm *ratings,
                                               const recsys_options *options, recsys_mf **out);

/** Brings a model up to date with new events, under the objective and the mean that it was fitted with.
 *
 *  Each user and item whose ratings changed is solved for again, exactly, and all other rows stay as they are. That
 *  only approaches what a new fit would give. It reads the ratings and copies the factors once; the rest of its cost
 *  follows the change. Progress counts the rows of each of three passes (users, items, users); there is nothing to keep
 *  after ::RECSYS_STOP.
 *  @param model A model of `before`.
 *  @param before The ratings that the model was last fitted or updated with.
 *  @param after The ratings now, with the users and items of `before` at the same indices and any new ones after them.
 *  @param options See recsys_mf_solve_options().
 *  @param[out] out The new model, to be freed with recsys_mf_free().
 *  @return ::RECSYS_ERROR_ARGUMENT if `before` is not what the model was fitted on, or `after` does not extend it;
 *  ::RECSYS_ERROR_NUMERIC if a row overflows. */
RECSYS_API recsys_status recsys_mf_update(const recsys_mf *model, const recsys_urm *before, const recsys_urm *after,
                                          const recsys_options *options, recsys_mf **out);

/** Lists the options of recsys_mf_solve_users(), recsys_mf_solve_items() and recsys_mf_update().
 *  @return A static table. */
RECSYS_API const recsys_option_table *recsys_mf_solve_options(void);

/** Solves exactly for one user who need not be in the model. To recommend for one, use recsys_recommend_for_history().
 *
 *  O(n_ratings x factors^2 + factors^3) at most.
 *  @param model A model.
 *  @param n_ratings The number of the user's ratings; with none the row is 0.
 *  @param items The items rated, in any order and without repeats; -1 is skipped.
 *  @param values The ratings; NULL if all are 1.
 *  @param[out] factors Room for recsys_mf_n_factors() values.
 *  @param[out] bias The user's bias, 0 in a model without biases; may be NULL.
 *  @return ::RECSYS_ERROR_ARGUMENT if an index is out of range; ::RECSYS_ERROR_DATA if one is repeated or a value is
 *  not finite; ::RECSYS_ERROR_NUMERIC if the row overflows. */
RECSYS_API recsys_status recsys_mf_fold_in_user(const recsys_mf *model, int32_t n_ratings, const int32_t *items,
                                                const float *values, float *factors, float *bias);

/** Solves exactly for one item that need not be in the model, at the cost of recsys_mf_fold_in_user().
 *  @param model A model.
 *  @param n_ratings The number of the item's ratings; with none the row is 0.
 *  @param users The users who rated it, in any order and without repeats; -1 is skipped.
 *  @param values The ratings; NULL if all are 1.
 *  @param[out] factors Room for recsys_mf_n_factors() values.
 *  @param[out] bias The item's bias, 0 in a model without biases; may be NULL.
 *  @return ::RECSYS_ERROR_ARGUMENT if an index is out of range; ::RECSYS_ERROR_DATA if one is repeated or a value is
 *  not finite; ::RECSYS_ERROR_NUMERIC if the row overflows. */
RECSYS_API recsys_status recsys_mf_fold_in_item(const recsys_mf *model, int32_t n_ratings, const int32_t *users,
                                                const float *values, float *factors, float *bias);

/** Counts the users.
 *  @param model A model.
 *  @return The count; 0 for NULL. */
RECSYS_API int32_t recsys_mf_n_users(const recsys_mf *model);

/** Counts the items.
 *  @param model A model.
 *  @return The count; 0 for NULL. */
RECSYS_API int32_t recsys_mf_n_items(const recsys_mf *model);

/** Counts the factors.
 *  @param model A model.
 *  @return The length of each vector, without the bias; 0 for NULL. */
RECSYS_API int32_t recsys_mf_n_factors(const recsys_mf *model);

/** Copies the factors, row-major and with no padding. O((users + items) x factors).
 *  @param model A model.
 *  @param[out] user_factors Room for recsys_mf_n_users() x recsys_mf_n_factors() values, or NULL.
 *  @param[out] item_factors Room for recsys_mf_n_items() x recsys_mf_n_factors() values, or NULL.
 *  @return ::RECSYS_ERROR_ARGUMENT if `model` is NULL. */
RECSYS_API recsys_status recsys_mf_copy_factors(const recsys_mf *model, float *user_factors, float *item_factors);

/** Copies the mean and the biases, which are all 0 in a model without biases. O(users + items).
 *  @param model A model.
 *  @param[out] mean Room for one value, or NULL.
 *  @param[out] user_biases Room for recsys_mf_n_users() values, or NULL.
 *  @param[out] item_biases Room for recsys_mf_n_items() values, or NULL.
 *  @return ::RECSYS_ERROR_ARGUMENT if `model` is NULL. */
RECSYS_API recsys_status recsys_mf_copy_biases(const recsys_mf *model, float *mean, float *user_biases,
                                               float *item_biases);

/** The id of a user.
 *  @param model A model.
 *  @param user A user's index.
 *  @return Text borrowed from the model; NULL if it has no ids or the index is out of range. */
RECSYS_API const char *recsys_mf_user_id(const recsys_mf *model, int32_t user);

/** The id of an item.
 *  @param model A model.
 *  @param item An item's index.
 *  @return Text borrowed from the model; NULL if it has no ids or the index is out of range. */
RECSYS_API const char *recsys_mf_item_id(const recsys_mf *model, int32_t item);

/** The options that made a model, with each `auto` settled, as text for recsys_options_parse().
 *  @param model A model.
 *  @return Text borrowed from the model; NULL for NULL. */
RECSYS_API const char *recsys_mf_options_used(const recsys_mf *model);

/** The objective that the fit reached. For `solver=gibbs` it is half the last sample's weighted squared errors.
 *  @param model A model.
 *  @return The objective; NaN for NULL, or a model that recsys_mf_fit() did not make. */
RECSYS_API double recsys_mf_objective(const recsys_mf *model);

/** Counts the iterations of the fit, without those of a model that it started from.
 *  @param model A model.
 *  @return The count; 0 for NULL, or a model that recsys_mf_fit() did not make. */
RECSYS_API int32_t recsys_mf_n_iterations(const recsys_mf *model);

/** Whether the fit ended because the objective had stopped falling, or with `solver=gibbs` took all its samples.
 *  @param model A model.
 *  @return 1 if so; 0 if it was stopped or ran out of iterations, for NULL, or if recsys_mf_fit() did not make it. */
RECSYS_API int32_t recsys_mf_converged(const recsys_mf *model);

/** Frees a model. Predictors and options that use it stay valid.
 *  @param model The model; may be NULL. */
RECSYS_API void recsys_mf_free(recsys_mf *model);

#ifdef __cplusplus
}
#endif
#endif
