#include "tune/recipe.h"

recsys_status rs_options_overlay(recsys_options *options, const recsys_options *other)
{
    for (int64_t k = 0; other && k < other->n_entries; k++)
        if (other->entries[k].text)
            RS_TRY(recsys_options_set(options, other->entries[k].name, other->entries[k].text));
    return RECSYS_OK;
}

recsys_status rs_recipe_add_new(rs_recipe *recipe, const rs_model_kind *kind, const recsys_options *base,
                                const char *text, rs_cost_fn cost)
{
    rs_ingredient *member = &recipe->members[recipe->n_members++];
    *member = (rs_ingredient){.cost = cost, .weight = 1};
    RS_TRY(recsys_options_copy(base, &member->options));
    recsys_options *pairs = NULL;
    RS_TRY(recsys_options_parse(text, &pairs));
    const recsys_status status = rs_options_overlay(member->options, pairs);
    recsys_options_free(pairs);
    return status == RECSYS_OK ? rs_algorithm_choose(kind, member->options, &member->algorithm) : status;
}

recsys_status rs_recipe_add(rs_recipe *recipe, const rs_ingredient *member, double weight)
{
    rs_ingredient *added = &recipe->members[recipe->n_members++];
    *added = (rs_ingredient){member->algorithm, member->cost, NULL, rs_model_retain(member->model), weight};
    return recsys_options_copy(member->options, &added->options);
}

recsys_status rs_recipe_copy(const rs_recipe *recipe, rs_recipe *out)
{
    for (int32_t k = 0; k < recipe->n_members; k++)
        RS_TRY(rs_recipe_add(out, &recipe->members[k], recipe->members[k].weight));
    return recsys_options_copy(recipe->timing, &out->timing);
}

void rs_recipe_free(rs_recipe *recipe)
{
    for (int32_t k = 0; k < recipe->n_members; k++) {
        recsys_options_free(recipe->members[k].options);
        recsys_model_free(recipe->members[k].model);
    }
    recsys_options_free(recipe->timing);
    recsys_evaluation_free(recipe->score.evaluation);
    *recipe = (rs_recipe){0};
}

recsys_status rs_recipe_model(const rs_recipe *recipe, const recsys_urm *ratings, const recsys_options *options,
                              recsys_model **out)
{
    if (recipe->n_members == 1) {
        *out = rs_model_retain(recipe->members[0].model);
        return RECSYS_OK;
    }
    const recsys_model *models[RECSYS_MAX_MEMBERS];
    double weights[RECSYS_MAX_MEMBERS];
    for (int32_t k = 0; k < recipe->n_members; k++) {
        models[k] = recipe->members[k].model;
        weights[k] = recipe->members[k].weight;
    }
    return recsys_blend(recipe->n_members, models, weights, ratings, options, out);
}
