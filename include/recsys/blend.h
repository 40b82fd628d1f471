/** @file
 *  A model made of several others. It is saved, updated and served as any ::recsys_model is.
 *
 *      score = sum over the members m of  (weight_m / weight_0) (scale_0 / scale_m) score_m
 *
 *  A member's scale is the mean of its 20 best scores for unseen items, over up to 1,000 evenly spaced users. So
 *  members of any kind are put on the scale of the first, and the weights are their shares of a typical top score.
 *  An item is listed if any member has evidence for it, and lists are exact.
 *
 *  A blend has one `recency` and one `trend`, by default its first member's. Its similar items are those of its
 *  item-item members if it has any, and its similar users those of its first factor model.
 *
 *  recsys_fit() fits the members too, given `model=blend members="model=slim; model=mf" weights=2,1`. The calls that
 *  only ask take O(1) time. */
#ifndef RECSYS_BLEND_H
#define RECSYS_BLEND_H

#include <recsys/model.h>

#ifdef __cplusplus
extern "C" {
#endif

/** The most members that a blend can have. */
#define RECSYS_MAX_MEMBERS 6

/** Blends fitted models. It costs 1,000 queries of each, and a pass over the ratings and the item-item weights.
 *  @param n_members From 1 to ::RECSYS_MAX_MEMBERS.
 *  @param members Models that rank, with the same items and the same option `values`. The blend keeps them alive.
 *  @param weights A positive weight for each; NULL for equal ones.
 *  @param ratings What the members were fitted on.
 *  @param options See recsys_blend_options().
 *  @param[out] out The blend, to be freed with recsys_model_free().
 *  @return ::RECSYS_ERROR_ARGUMENT if the members do not agree, or one is a blend, a shard or a model of ratings. */
RECSYS_API recsys_status recsys_blend(int32_t n_members, const recsys_model *const *members, const double *weights,
                                      const recsys_urm *ratings, const recsys_options *options, recsys_model **out);

/** Lists the options of recsys_fit() with `model=blend`. recsys_blend() takes all but `members` and `weights`.
 *  @return A static table. */
RECSYS_API const recsys_option_table *recsys_blend_options(void);

/** Counts a blend's members.
 *  @param model A model.
 *  @return The count; 0 for a model of another kind, or for NULL. */
RECSYS_API int32_t recsys_blend_n_members(const recsys_model *model);

/** One member of a blend.
 *  @param model A blend.
 *  @param member From 0 to recsys_blend_n_members() - 1.
 *  @return A model borrowed from the blend; NULL if there is no such member. */
RECSYS_API const recsys_model *recsys_blend_member(const recsys_model *model, int32_t member);

/** A member's weight.
 *  @param model A blend.
 *  @param member From 0 to recsys_blend_n_members() - 1.
 *  @return The weight as it was given; NaN if there is no such member. */
RECSYS_API double recsys_blend_weight(const recsys_model *model, int32_t member);

/** A member's scale.
 *  @param model A blend.
 *  @param member From 0 to recsys_blend_n_members() - 1.
 *  @return The scale, which is 1 for a member that lists nothing; NaN if there is no such member. */
RECSYS_API double recsys_blend_scale(const recsys_model *model, int32_t member);

#ifdef __cplusplus
}
#endif
#endif
