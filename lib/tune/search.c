#include "tune/search.h"

#include "tune/rescale.h"

enum {
    N_STEP_SIZES = 2,
    /* A fit must leave the work for so many trials without one, since it moves the best of those dimensions too. */
    RESERVED_TRIALS = 4,
};

/* A step that gains less of the score is not followed by another. */
static const double least_gain = 1e-3;

/* Beside the first member's: a lighter one's options change too little to be worth a trial. */
static const double least_tuned_weight = 0.3;

static recsys_status try_treatment(rs_tuner *tuner, const recsys_options *base, const char *text, const char *values)
{
    const rs_ingredient *best = tuner->best.members;
    char change[32];
    rs_format(change, sizeof change, "values=%s", values);
    rs_recipe recipe = {0};
    double value = NAN;
    recsys_status status = rs_recipe_add_new(&recipe, best->algorithm->kind, base, text, best->cost);
    if (status == RECSYS_OK)
        status = recsys_options_set(recipe.members->options, "values", values);
    if (status == RECSYS_OK)
        status = rs_tuner_try(tuner, &recipe, change, 0, &value);
    rs_recipe_free(&recipe);
    return status;
}

recsys_status rs_search_treatments(rs_tuner *tuner, const recsys_options *base, const char *text)
{
    const rs_ingredient *best = tuner->best.members;
    const int32_t first = best->model->settings.treatment.values;
    if (!tuner->validation.train->ratings.values || first == RS_VALUES_RAW || tuner->validation.train->is_weighted ||
        rs_options_find(tuner->fixed, "values") || rs_options_find(tuner->fixed, "value_scale") ||
        rs_options_find(tuner->fixed, "value_cap"))
        return RECSYS_OK;
    /* Stars are capped at first, and counts binary. */
    return try_treatment(tuner, base, text, first == RS_VALUES_BINARY ? "log" : "binary");
}

static recsys_status apply_move(const rs_dimension *dimension, double value, rs_recipe *recipe)
{
    rs_ingredient *member = &recipe->members[dimension->member];
    const rs_effect effect = dimension->effect;
    const double change = value - rs_dimension_value(dimension, recipe);
    if (effect == RS_TIMING)
        return recsys_options_set_number(recipe->timing, dimension->name, value);
    if (effect == RS_WEIGHT) {
        member->weight = value;
        return RECSYS_OK;
    }
    RS_TRY(recsys_options_set_number(member->options, dimension->name, value));
    recsys_model *fitted = member->model;
    member->model = NULL;
    const recsys_status status = effect == RS_FITTING
                                     ? RECSYS_OK
                                     : rs_rescale(fitted, effect == RS_SOURCE_SCALES ? change : 0,
                                                  effect == RS_TARGET_SCALES ? change : 0, &member->model);
    recsys_model_free(fitted);
    return status;
}

/* Tries the best recipe with one number changed. */
static recsys_status try_value(rs_tuner *tuner, const rs_dimension *dimension, double value, double *score)
{
    const rs_recipe *best = &tuner->best;
    const bool is_shared = dimension->effect == RS_TIMING;
    char change[128];
    rs_format(change, sizeof change, "%s%s%s=%g", is_shared ? "" : best->members[dimension->member].algorithm->model,
              is_shared ? "" : ": ", dimension->name, value);
    const double reserve = dimension->effect == RS_FITTING ? RESERVED_TRIALS * rs_tuner_scoring_work(tuner, best) : 0;
    rs_recipe recipe = {0};
    recsys_status status = rs_recipe_copy(best, &recipe);
    if (status == RECSYS_OK && !rs_tuner_is_over(tuner))
        status = apply_move(dimension, value, &recipe);
    if (status == RECSYS_OK)
        status = rs_tuner_try(tuner, &recipe, change, reserve, score);
    rs_recipe_free(&recipe);
    return status;
}

/* Takes steps from `value` for as long as the score rises above *score, which it updates. A gain that is within the
 * noise is not kept, but the next step may make it one that is. */
static recsys_status climb(rs_tuner *tuner, rs_space *space, const rs_dimension *dimension, double value, double *score)
{
    for (;;) {
        rs_point point = rs_space_locate(space, &tuner->best);
        value = point.values[dimension - space->dimensions] = rs_dimension_move(dimension, value, dimension->step);
        const rs_point *known = rs_space_recall(space, &point);
        if (known) {
            point.score = known->score;
        } else {
            RS_TRY(try_value(tuner, dimension, value, &point.score));
            rs_space_visit(space, &point);
        }
        if (!(rs_validation_gain(&tuner->validation, point.score, *score) > least_gain * *score))
            return RECSYS_OK;
        *score = point.score;
    }
}

/* Climbs one way, or else the other. From an option that is off, the two start on either side of its middle. */
static recsys_status search_line(rs_tuner *tuner, rs_space *space, rs_dimension *dimension)
{
    const rs_recipe *best = &tuner->best;
    if ((dimension->needs && !(rs_recipe_timing(best, dimension->needs) > 0)) ||
        (dimension->effect != RS_WEIGHT && best->members[dimension->member].weight < least_tuned_weight))
        return RECSYS_OK;
    const double start = rs_dimension_value(dimension, best), start_score = best->score.value;
    double score = start_score;
    RS_TRY(climb(tuner, space, dimension, start, &score));
    if (score != start_score && (!isnan(start) || dimension->needs))
        return RECSYS_OK;
    dimension->step = -dimension->step;
    return climb(tuner, space, dimension, start, &score);
}

static recsys_status search_lines(rs_tuner *tuner, rs_space *space, bool with_fits)
{
    for (rs_dimension *each = space->dimensions; each < space->dimensions + space->n_dimensions; each++)
        if ((each->effect == RS_FITTING) == with_fits)
            RS_TRY(search_line(tuner, space, each));
    return RECSYS_OK;
}

/* What was visited before may have been of other members. */
static void start_from_best(const rs_tuner *tuner, rs_space *space)
{
    const rs_point start = rs_space_locate(space, &tuner->best);
    space->n_visited = 0;
    rs_space_visit(space, &start);
}

recsys_status rs_search_without_fits(rs_tuner *tuner, rs_space *space)
{
    start_from_best(tuner, space);
    return search_lines(tuner, space, false);
}

recsys_status rs_search(rs_tuner *tuner, rs_space *space)
{
    start_from_best(tuner, space);
    for (int32_t size = 0; size < N_STEP_SIZES; size++) {
        for (int32_t start = -1; start != tuner->best.trial;) {
            start = tuner->best.trial;
            RS_TRY(search_lines(tuner, space, false));
            RS_TRY(search_lines(tuner, space, true));
        }
        for (int32_t k = 0; k < space->n_dimensions; k++)
            space->dimensions[k].step /= 2;
    }
    return RECSYS_OK;
}
