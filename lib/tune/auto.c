/* model=auto: searches the kinds of model and their options on a validation part, blends those that help, and fits the
 * outcome on everything. */
#include "catalogue/catalogue.h"
#include "model/joining.h"
#include "slim/degree.h"
#include "tune/report.h"
#include "tune/search.h"
#include "urm/events.h"

#include <string.h>

typedef enum {
    RIVAL,    /* is tried alone, and if it loses, in a blend */
    PARTNER,  /* is only tried in a blend */
    BASELINE, /* is only tried alone, whatever the budget, and the outcome is reported beside it */
} role;

typedef struct {
    const char *options;
    rs_cost_fn cost;
    role role;
    bool needs_order;
} candidate;

/* The first of each list is the default. A blend gains no more from factors after a few iterations. */
static const candidate for_ranking[] = {
    {"model=slim", rs_cost_of_slim, RIVAL},
    {"model=next_item", rs_cost_of_next_item, RIVAL, .needs_order = true},
    {"model=next_item solver=cholesky", rs_cost_of_inverse, RIVAL, .needs_order = true},
    {"model=mf max_iterations=6", rs_cost_of_factors, PARTNER},
    {"model=ease", rs_cost_of_inverse, PARTNER},
    {"model=popular", rs_cost_of_popularity, BASELINE},
    {NULL},
};
static const candidate for_ratings[] = {
    {"model=mf solver=gibbs", rs_cost_of_sampling, RIVAL},
    {"model=mf feedback=explicit", rs_cost_of_factors, RIVAL},
    {NULL},
};

/* Beside a weight of 1 for the first member: what a partner is tried with, and what only fills lists. */
static const double first_weights[] = {0.5, 0.15}, filling_weight = 0.01;

/* With fewer entries for each item, validation can prove little, and the default may be far behind popularity. So it
 * does not have the benefit of the doubt. */
static const double thin_per_item = 10;

typedef struct {
    int32_t model;
    rs_model_settings common; /* only checked: the members are given those that were set */
    const recsys_catalogue *catalogue;
    rs_tuner tuner;

    const candidate *candidates;
    rs_recipe alone[RS_COUNT(for_ranking)]; /* each candidate, as first fitted */
    rs_space space;
    double baseline;
    recsys_urm *everything;
} job;

const recsys_option_table *recsys_fit_options(void)
{
    static const rs_option rows[] = {
        {"model", RS_CHOICE, offsetof(job, model), "auto",
         "What to fit. auto searches and blends the others, which take their own options in place of those below",
         .choices = "auto|slim|ease|knn|next_item|mf|blend|popular"},
        {"metric", RS_TEXT, offsetof(job, tuner.validation.settings.metric), "ndcg@20",
         "What to optimise; rmse or mae asks for a model of ratings"},
        RS_VALIDATION_OPTIONS(job, tuner.validation.settings),
        {"seconds", RS_REAL, offsetof(job, tuner.seconds), "auto",
         "Time after which the search ends and the final fit starts; auto is none", .maximum = DBL_MAX,
         .is_transient = true},
        RS_CATALOGUE_OPTION(offsetof(job, catalogue)),
        RS_MODEL_OPTIONS(job, common),
        RS_RUN_OPTIONS(job, tuner.run),
        RS_MEMORY_OPTION(job, tuner.run),
    };
    static const recsys_option_table table = {"model=auto (a model's own options need its name, as in model=slim)",
                                              rows, RS_COUNT(rows)};
    return &table;
}

/* One that would take much of the budget, as an inverse does with many items, is left out. */
static bool applies(const job *self, const candidate *each)
{
    const rs_validation *validation = &self->tuner.validation;
    return (!each->needs_order || validation->follows_order) &&
           each->cost(&validation->train->ratings, NULL).fit <= self->tuner.budget / 3;
}

static recsys_status try_alone(job *self, role wanted)
{
    for (const candidate *each = self->candidates + 1; each->options; each++) {
        rs_recipe *recipe = &self->alone[each - self->candidates];
        double score = NAN;
        if (each->role != wanted || !applies(self, each))
            continue;
        RS_TRY(rs_recipe_add_new(recipe, NULL, NULL, each->options, each->cost));
        RS_TRY(rs_tuner_try(&self->tuner, recipe, each->options, wanted == BASELINE ? -INFINITY : 0, &score));
        self->baseline = wanted == BASELINE ? score : self->baseline;
    }
    return RECSYS_OK;
}

/* Where strong weighting by degree pays, these pay only together, so moving one at a time would not find it. */
static recsys_status try_strong_weighting(rs_tuner *tuner)
{
    static const char *const names[] = {"user_exponent", "l2_exponent", "l2"};
    if (!rs_options_find(tuner->best.members->options, names[0]))
        return RECSYS_OK;
    rs_recipe recipe = {0};
    rs_ingredient *member = recipe.members;
    recsys_status status = rs_recipe_copy(&tuner->best, &recipe);
    recsys_model_free(member->model);
    member->model = NULL;
    for (int32_t k = 0; status == RECSYS_OK && k < RS_COUNT(names); k++)
        status =
            recsys_options_set_number(member->options, names[k], 2 * rs_options_number(member->options, names[k], 0));
    double score = NAN;
    if (status == RECSYS_OK) /* with the work left for one more fit, which a partner may need */
        status = rs_tuner_try(tuner, &recipe, "twice the user_exponent, l2_exponent and l2",
                              member->cost(&tuner->validation.train->ratings, NULL).fit, &score);
    rs_recipe_free(&recipe);
    return status;
}

/* A blend's members must treat values alike. */
static recsys_status fix_treatment(rs_tuner *tuner)
{
    static const char *const names[] = {"values", "value_scale", "value_cap"};
    for (int32_t k = 0; k < RS_COUNT(names); k++)
        RS_TRY(recsys_options_set(tuner->fixed, names[k], recsys_options_get(tuner->best.members->options, names[k])));
    return RECSYS_OK;
}

static bool has_room_for(const rs_recipe *recipe, const rs_algorithm *algorithm)
{
    for (int32_t k = 0; k < recipe->n_members; k++)
        if (recipe->members[k].algorithm == algorithm)
            return false;
    return recipe->n_members < RECSYS_MAX_MEMBERS;
}

/* Keeps the partner's model, once it is fitted, for the next weight. */
static recsys_status try_partner(rs_tuner *tuner, rs_recipe *partner, double weight, double *score)
{
    char change[64];
    rs_format(change, sizeof change, "add %s: weight=%g", partner->members->algorithm->model, weight);
    rs_recipe blend = {0};
    recsys_status status = rs_recipe_copy(&tuner->best, &blend);
    if (status == RECSYS_OK)
        status = rs_recipe_add(&blend, partner->members, weight);
    if (status == RECSYS_OK)
        status = rs_tuner_try(tuner, &blend, change, 0, score);
    if (status == RECSYS_OK) {
        rs_recipe_free(partner);
        status = rs_recipe_add(partner, &blend.members[blend.n_members - 1], 1);
    }
    rs_recipe_free(&blend);
    return status;
}

static recsys_status add_partners(job *self)
{
    rs_tuner *tuner = &self->tuner;
    for (const candidate *each = self->candidates; each->options; each++) {
        rs_recipe *partner = &self->alone[each - self->candidates];
        if (!applies(self, each) || each->role == BASELINE)
            continue;
        if (partner->n_members == 0)
            RS_TRY(rs_recipe_add_new(partner, NULL, NULL, each->options, each->cost));
        double score = 0;
        for (int32_t k = 0; k < RS_COUNT(first_weights) && !isnan(score); k++)
            if (has_room_for(&tuner->best, partner->members->algorithm))
                RS_TRY(try_partner(tuner, partner, first_weights[k], &score));
        rs_recipe_free(partner);
    }
    return RECSYS_OK;
}

static recsys_status search(job *self)
{
    rs_tuner *tuner = &self->tuner;
    const candidate *first = self->candidates;
    double per_item = 0;
    RS_TRY(rs_entries_per_item(&tuner->validation.train->ratings, INT32_MAX, &per_item));
    tuner->doubts_first = first == for_ranking && per_item < thin_per_item;
    RS_TRY(rs_search_treatments(tuner, NULL, first->options));
    RS_TRY(fix_treatment(tuner));
    RS_TRY(try_strong_weighting(tuner));
    rs_recipe_free(self->alone);
    RS_TRY(rs_recipe_copy(&tuner->best, self->alone));
    RS_TRY(try_alone(self, RIVAL));

    /* Recency and a trend change so much that other kinds are better judged under them. */
    RS_TRY(rs_space_add_timing(&self->space, tuner));
    if (first == for_ranking && !tuner->validation.train->times)
        rs_space_add_trend(&self->space, tuner); /* it is then plain popularity, which steadies a thin log's lists */
    RS_TRY(rs_search_without_fits(tuner, &self->space));
    RS_TRY(try_alone(self, BASELINE));
    if (first == for_ranking)
        RS_TRY(add_partners(self));

    RS_TRY(rs_space_add_built_in(&self->space, tuner));
    return rs_search(tuner, &self->space);
}

/* Every member must have the catalogue's items, even one that makes nothing of their features. */
static recsys_status join_catalogue(const job *self, recsys_urm **urm)
{
    recsys_urm *joined = NULL;
    const recsys_status status = rs_join_catalogue(self->tuner.fixed, *urm, &joined);
    if (joined) {
        recsys_urm_free(*urm);
        *urm = joined;
    }
    return status;
}

/* Fails with RECSYS_ERROR_DATA where there is too little to validate on. */
static recsys_status try_default(job *self, const recsys_urm *ratings)
{
    double score = NAN;
    RS_TRY(rs_validation_split(&self->tuner.validation, ratings, NULL));
    RS_TRY(join_catalogue(self, &self->tuner.validation.train));
    RS_TRY(rs_recipe_add_new(self->alone, NULL, NULL, self->candidates->options, self->candidates->cost));
    return rs_tuner_try(&self->tuner, self->alone, self->candidates->options, 0, &score);
}

static const candidate *find_baseline(const job *self)
{
    for (const candidate *each = self->candidates; each->options; each++)
        if (each->role == BASELINE)
            return each;
    return NULL;
}

/* What validation could not tell. With no trial at all it is the default, which has nothing to go on unless some user
 * has two items. And users without a past, whom the validation part may lack, get what is popular. */
static recsys_status complete(job *self, const recsys_urm *ratings)
{
    rs_recipe *best = &self->tuner.best;
    const candidate *baseline = find_baseline(self);
    if (best->n_members == 0) {
        const candidate *chosen = baseline && rs_longest_row(&ratings->ratings) == 1 ? baseline : self->candidates;
        return rs_recipe_add_new(best, NULL, NULL, chosen->options, chosen->cost);
    }
    if (!baseline || !self->tuner.validation.omits_newcomers || rs_recipe_timing(best, "trend") > 0)
        return RECSYS_OK;
    rs_recipe filler = {0};
    recsys_status status = rs_recipe_add_new(&filler, NULL, NULL, baseline->options, baseline->cost);
    if (status == RECSYS_OK && has_room_for(best, filler.members->algorithm))
        status = rs_recipe_add(best, filler.members, filling_weight);
    rs_recipe_free(&filler);
    return status;
}

/* The final fit is needed whatever has stopped, so only a cancel ends it. */
static int32_t watch_final_fit(void *context, int64_t done, int64_t total, double objective)
{
    rs_tuner *tuner = context;
    tuner->answer = RECSYS_CONTINUE;
    rs_tuner_watch(tuner, done, total, objective);
    return tuner->answer == RECSYS_STOP ? RECSYS_CONTINUE : tuner->answer;
}

static recsys_status fit_member(rs_tuner *tuner, rs_ingredient *member, const recsys_urm *ratings)
{
    recsys_options *options = NULL;
    recsys_status status = rs_tuner_fit_options(tuner, member, &options);
    if (status == RECSYS_OK && tuner->best.n_members == 1)
        status = rs_options_overlay(options, tuner->best.timing);
    if (status == RECSYS_OK)
        status = recsys_fit(ratings, options, &member->model);
    tuner->work += member->cost(&ratings->ratings, member->options).fit;
    recsys_options_free(options);
    return status;
}

static recsys_status fit_on_everything(job *self, const recsys_urm *ratings, recsys_model **out)
{
    rs_tuner *tuner = &self->tuner;
    rs_recipe *best = &tuner->best;
    rs_validation_free(&tuner->validation);
    for (int32_t k = 0; k < best->n_members; k++) {
        recsys_model_free(best->members[k].model);
        best->members[k].model = NULL;
    }
    RS_TRY(recsys_options_set_progress(tuner->fixed, watch_final_fit, tuner));
    for (int32_t k = 0; k < best->n_members; k++)
        RS_TRY(fit_member(tuner, &best->members[k], ratings));

    recsys_options *serving = NULL;
    recsys_status status = rs_tuner_serving_options(tuner, best, &serving);
    if (status == RECSYS_OK)
        status = rs_recipe_model(best, ratings, serving, out);
    recsys_options_free(serving);
    return status;
}

static recsys_status run(job *self, const recsys_urm *ratings, const recsys_options *options, recsys_model **out)
{
    rs_tuner *tuner = &self->tuner;
    RS_TRY(rs_options_read(options, recsys_fit_options(), self));
    RS_TRY(rs_tuner_start(tuner, ratings, options, options));
    tuner->max_trials = INT32_MAX;
    tuner->budget = rs_auto_budget(&ratings->ratings);
    self->candidates = rs_metric_is_error(tuner->validation.metric) ? for_ratings : for_ranking;
    self->baseline = NAN;

    char reason[RS_MESSAGE_SIZE] = "it was stopped during the first trial";
    const recsys_status status = try_default(self, ratings);
    if (status == RECSYS_ERROR_DATA)
        rs_format(reason, sizeof reason, "%s", recsys_last_error());
    else
        RS_TRY(status);
    if (tuner->table->n_trials > 0)
        RS_TRY(search(self));
    RS_TRY(rs_tuner_conclude(tuner));
    RS_TRY(complete(self, ratings));
    self->everything = rs_urm_retain(ratings);
    RS_TRY(join_catalogue(self, &self->everything));
    RS_TRY(fit_on_everything(self, self->everything, out));
    RS_TRY(rs_report_search(tuner, self->baseline, reason, *out));
    return rs_watch_finish(&(rs_watch){&tuner->run, RS_WORK_STEPS, .may_stop = true}, (*out)->search.score);
}

static recsys_status choose(const recsys_urm *ratings, const recsys_options *options, recsys_model **out)
{
    job *self = NULL;
    RS_TRY(RS_CALLOC(self, 1));
    recsys_model *model = NULL;
    const recsys_status status = run(self, ratings, options, &model);
    for (int32_t k = 0; k < RS_COUNT(self->alone); k++)
        rs_recipe_free(&self->alone[k]);
    rs_tuner_free(&self->tuner);
    recsys_urm_free(self->everything);
    rs_free(self);
    return rs_model_finish(model, status, out);
}

static const rs_algorithm algorithm = {
    "auto", .table = recsys_fit_options,
    .accepts = "metric|validation|validation_fraction|min_value|seconds|catalogue|memory_limit", .choose = choose};
const rs_algorithm *const rs_auto = &algorithm;
