/* A point of the search: models fitted on the training part, their weights, and how time bears on their answers. */
#ifndef RS_TUNE_RECIPE_H
#define RS_TUNE_RECIPE_H

#include <recsys/blend.h>

#include "model/algorithm.h"
#include "tune/cost.h"
#include "tune/validation.h"

typedef struct {
    const rs_algorithm *algorithm;
    rs_cost_fn cost;         /* NULL where only trials are counted */
    recsys_options *options; /* once it is fitted, all that it used */
    recsys_model *model;     /* NULL until then, and again when an option changes */
    double weight;
} rs_ingredient;

/* Starts zeroed. It owns all that it points to. */
typedef struct {
    int32_t n_members;
    rs_ingredient members[RECSYS_MAX_MEMBERS];
    recsys_options *timing; /* what the search has set, in place of the first member's */
    rs_score score;
    int32_t trial; /* that gave the score */
} rs_recipe;

/* These leave the recipe fit to be freed, even after a failure. */

/* Adds an unfitted member, with the options `base` (may be NULL) and then those of `text`. */
recsys_status rs_recipe_add_new(rs_recipe *recipe, const rs_model_kind *kind, const recsys_options *base,
                                const char *text, rs_cost_fn cost);
recsys_status rs_recipe_add(rs_recipe *recipe, const rs_ingredient *member, double weight);

/* All but the score, into a zeroed recipe. */
recsys_status rs_recipe_copy(const rs_recipe *recipe, rs_recipe *out);

/* Frees what it holds, and zeroes it. */
void rs_recipe_free(rs_recipe *recipe);

/* The value of a timing option; NaN if it is not set. */
static inline double rs_recipe_timing(const rs_recipe *recipe, const char *name)
{
    return rs_options_number(recipe->timing, name, rs_options_number(recipe->members->options, name, NAN));
}

/* One model of the members, for the caller to free: the only one, or their blend under `options`. */
recsys_status rs_recipe_model(const rs_recipe *recipe, const recsys_urm *ratings, const recsys_options *options,
                              recsys_model **out);

/* Sets in `options` each text that `other` (may be NULL) has. */
recsys_status rs_options_overlay(recsys_options *options, const recsys_options *other);

#endif
