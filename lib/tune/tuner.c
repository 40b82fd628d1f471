#include "tune/tuner.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_ALS_ITERATIONS = 50 };

/* A smaller relative gain is kept, but does not prolong a trial that stops early. */
static const double least_gain = 5e-4;

recsys_status rs_tuner_start(rs_tuner *tuner, const recsys_urm *ratings, const recsys_options *fixed,
                             const recsys_options *options)
{
    tuner->start_time = rs_clock();
    tuner->validation.run = &tuner->run;
    RS_TRY(rs_validation_check(&tuner->validation, ratings));
    RS_TRY(rs_run_prepare(&tuner->run, options));
    RS_TRY(RS_CALLOC(tuner->table, 1));
    RS_TRY(recsys_options_copy(fixed, &tuner->fixed));
    const char *threads = recsys_options_get(rs_options_find(options, "threads") ? options : fixed, "threads");
    RS_TRY(recsys_options_set(tuner->fixed, "threads", threads ? threads : "0"));
    return recsys_options_set_progress(tuner->fixed, rs_tuner_watch, tuner);
}

void rs_tuner_free(rs_tuner *tuner)
{
    rs_recipe_free(&tuner->best);
    rs_recipe_free(&tuner->first);
    rs_validation_free(&tuner->validation);
    recsys_options_free(tuner->fixed);
    recsys_options_free(tuner->ranges);
    recsys_tuning_free(tuner->table);
}

int32_t rs_tuner_watch(void *tuner, int64_t done, int64_t total, double objective)
{
    rs_tuner *self = tuner;
    const recsys_tuning *table = self->table;
    done = self->budget > 0 ? (int64_t)fmin(RS_WORK_STEPS * self->work / self->budget, RS_WORK_STEPS - 1)
                            : table->n_trials;
    total = self->budget > 0 ? RS_WORK_STEPS : self->max_trials;
    objective = recsys_tuning_trial_score(table, table->best);
    if (self->answer == RECSYS_CONTINUE)
        self->answer = rs_run_ask(&self->run, done, total, objective);
    if (self->answer == RECSYS_CONTINUE && table->n_trials > 0 && rs_clock() - self->start_time > self->seconds)
        self->answer = RECSYS_STOP;
    return self->answer == RECSYS_CONTINUE ? RECSYS_CONTINUE : RECSYS_CANCEL;
}

recsys_status rs_tuner_fit_options(const rs_tuner *tuner, const rs_ingredient *member, recsys_options **out)
{
    RS_TRY(recsys_options_copy(member->options, out));
    RS_TRY(recsys_options_set(*out, "threads", NULL));
    return rs_algorithm_inherit(member->algorithm, tuner->fixed, NULL, *out);
}

recsys_status rs_tuner_serving_options(const rs_tuner *tuner, const rs_recipe *recipe, recsys_options **out)
{
    RS_TRY(recsys_options_copy(recipe->timing, out));
    RS_TRY(recsys_options_set(*out, "threads", recsys_options_get(tuner->fixed, "threads")));
    RS_TRY(recsys_options_set(*out, "simd", recsys_options_get(tuner->fixed, "simd")));
    return recsys_options_set_progress(*out, tuner->fixed->progress, tuner->fixed->progress_context);
}

static recsys_status score(rs_tuner *tuner, const rs_recipe *recipe, rs_score *out)
{
    recsys_options *serving = NULL;
    recsys_model *model = NULL;
    recsys_status status = rs_tuner_serving_options(tuner, recipe, &serving);
    if (status == RECSYS_OK)
        status = rs_recipe_model(recipe, tuner->validation.train, serving, &model);
    if (status == RECSYS_OK)
        status = rs_validation_score(&tuner->validation, model, serving, out);
    recsys_model_free(model);
    recsys_options_free(serving);
    return status;
}

static recsys_status fit(const rs_tuner *tuner, rs_ingredient *member, const recsys_options *options)
{
    recsys_model_free(member->model);
    member->model = NULL;
    RS_TRY(rs_model_fit(member->algorithm->kind, tuner->validation.train, options, &member->model));
    recsys_options_free(member->options);
    member->options = NULL;
    return recsys_options_parse(member->model->options, &member->options);
}

/* Stopping early is itself a regulariser, so the trial starts as the final fit will, and is scored as it goes on. An
 * algorithm that cannot resume starts again for each score. `latest` is a copy of the recipe, which has one member. */
static recsys_status stop_early(rs_tuner *tuner, rs_recipe *recipe, rs_recipe *latest, recsys_options *options)
{
    const rs_algorithm *algorithm = recipe->members->algorithm;
    const int32_t unit = algorithm->early_stopping_unit, most = unit * MAX_ALS_ITERATIONS, every = tuner->check_every;
    RS_TRY(recsys_options_set(options, "tolerance", "0"));
    for (int32_t done = 0, n_idle = 0; done < most && n_idle < tuner->patience;) {
        const int32_t step = (int32_t)rs_min(every != RS_AUTO ? every : rs_max(done / 2, 2L * unit), most - done);
        done += step;
        RS_TRY(recsys_options_set_number(options, "max_iterations", algorithm->resumes ? step : done));
        RS_TRY(fit(tuner, latest->members, options));
        RS_TRY(recsys_options_set_number(latest->members->options, "max_iterations", done));
        if (algorithm->resumes)
            RS_TRY(recsys_options_set_warm_start(options, latest->members->model));
        recsys_evaluation_free(latest->score.evaluation);
        latest->score.evaluation = NULL;
        RS_TRY(score(tuner, latest, &latest->score));

        const double value = latest->score.value;
        const double gain =
            done == step ? INFINITY : rs_validation_gain(&tuner->validation, value, recipe->score.value);
        n_idle = gain > least_gain * value ? 0 : n_idle + 1;
        if (gain > 0) {
            const rs_recipe worse = *recipe;
            *recipe = *latest;
            *latest = worse;
        }
    }
    return RECSYS_OK;
}

static bool stops_early(const rs_tuner *tuner, const rs_algorithm *algorithm)
{
    return tuner->patience > 0 && algorithm->early_stopping_unit > 0 &&
           !rs_options_find(tuner->fixed, "max_iterations") && !rs_options_find(tuner->fixed, "tolerance");
}

/* The best's model of a convex problem that `member` can start from, or NULL. */
static const recsys_model *find_warm_start(const rs_tuner *tuner, const rs_ingredient *member)
{
    for (const rs_ingredient *each = tuner->best.members; each < tuner->best.members + tuner->best.n_members; each++)
        if (each->algorithm == member->algorithm && member->algorithm->is_convex)
            return each->model;
    return NULL;
}

static recsys_status fit_member(rs_tuner *tuner, rs_recipe *recipe, rs_ingredient *member)
{
    const recsys_model *start = find_warm_start(tuner, member);
    recsys_options *options = NULL;
    rs_recipe latest = {0};
    recsys_status status = rs_tuner_fit_options(tuner, member, &options);
    if (status == RECSYS_OK && start)
        status = recsys_options_set_warm_start(options, start);
    if (status == RECSYS_OK && !stops_early(tuner, member->algorithm))
        status = fit(tuner, member, options);
    else if (status == RECSYS_OK && (status = rs_recipe_copy(recipe, &latest)) == RECSYS_OK)
        status = stop_early(tuner, recipe, &latest, options);
    rs_recipe_free(&latest);
    recsys_options_free(options);
    return status;
}

static recsys_status fit_and_score(rs_tuner *tuner, rs_recipe *recipe)
{
    for (int32_t k = 0; k < recipe->n_members; k++)
        if (!recipe->members[k].model)
            RS_TRY(fit_member(tuner, recipe, &recipe->members[k]));
    return recipe->score.evaluation ? RECSYS_OK : score(tuner, recipe, &recipe->score);
}

static rs_cost cost_of(const rs_tuner *tuner, const rs_ingredient *member)
{
    return member->cost ? member->cost(&tuner->validation.train->ratings, member->options) : (rs_cost){0, 0};
}

double rs_tuner_scoring_work(const rs_tuner *tuner, const rs_recipe *recipe)
{
    const bool fades = rs_recipe_timing(recipe, "recency") > 0 || rs_recipe_timing(recipe, "recency_half_life") > 0;
    double work = 0;
    for (int32_t k = 0; tuner->budget > 0 && k < recipe->n_members; k++) {
        const rs_cost cost = cost_of(tuner, &recipe->members[k]);
        work += rs_serving_work(&tuner->validation.train->ratings) +
                (cost.query + (fades ? cost.fold_in : 0)) * tuner->validation.n_users;
    }
    return work;
}

/* The work of fitting the members: all of them, or those without a model. */
static double fitting_work(const rs_tuner *tuner, const rs_recipe *recipe, bool of_all)
{
    double work = 0;
    for (int32_t k = 0; k < recipe->n_members; k++)
        work += of_all || !recipe->members[k].model ? cost_of(tuner, &recipe->members[k]).fit : 0;
    return work;
}

/* Appends " name=value", unless the option is fixed, not among `options`, or there already. */
static recsys_status describe_option(const rs_tuner *tuner, const recsys_options *options, const char *name,
                                     rs_text *text)
{
    char start[RS_TENSOR_NAME_SIZE];
    rs_format(start, sizeof start, " %s=", name);
    const char *value = recsys_options_get(options, name);
    if (!value || rs_options_find(tuner->fixed, name) || strstr(text->bytes, start))
        return RECSYS_OK;
    return rs_text_append(text, "%s%s", start, value);
}

static recsys_status describe(const rs_tuner *tuner, const rs_recipe *recipe, rs_text *text)
{
    const rs_ingredient *member = recipe->members;
    RS_TRY(rs_text_append(text, "%s", ""));
    for (int64_t k = 0; recipe->timing && k < recipe->timing->n_entries; k++)
        RS_TRY(describe_option(tuner, recipe->timing, recipe->timing->entries[k].name, text));
    for (int64_t k = 0; tuner->ranges && k < tuner->ranges->n_entries; k++)
        RS_TRY(describe_option(tuner, member->options, tuner->ranges->entries[k].name, text));
    for (const rs_tuning_range *range = member->algorithm->ranges; range && range->name; range++)
        RS_TRY(describe_option(tuner, member->options, range->name, text));
    if (tuner->validation.train->ratings.values)
        RS_TRY(describe_option(tuner, member->options, "values", text));
    if (stops_early(tuner, member->algorithm)) {
        RS_TRY(describe_option(tuner, member->options, "max_iterations", text));
        RS_TRY(describe_option(tuner, member->options, "tolerance", text));
    }
    if (text->length > 0)
        memmove(text->bytes, text->bytes + 1, (size_t)text->length--);
    return RECSYS_OK;
}

static recsys_status record(rs_tuner *tuner, rs_recipe *recipe, const char *change, const char *failure, double seconds)
{
    recsys_tuning *table = tuner->table;
    RS_TRY(rs_reserve(&table->trials, &table->capacity, table->n_trials + 1, sizeof *table->trials));
    rs_text options = {0}, label = {0};
    recsys_status status = rs_text_append(&label, "%s%s%s", change, failure ? " failed: " : "", failure ? failure : "");
    if (status == RECSYS_OK)
        status = describe(tuner, recipe, &options);
    recipe->trial = table->n_trials;
    table->trials[table->n_trials++] = (rs_trial){options.bytes, label.bytes, recipe->score.value, seconds};
    return status;
}

/* Moves the score, too. */
static recsys_status copy_scored(rs_recipe *recipe, rs_recipe *out)
{
    rs_recipe_free(out);
    out->score = recipe->score;
    out->trial = recipe->trial;
    recipe->score.evaluation = NULL;
    return rs_recipe_copy(recipe, out);
}

static recsys_status keep(rs_tuner *tuner, rs_recipe *recipe)
{
    if (recipe->trial > 0 && tuner->best.trial == 0) {
        RS_TRY(copy_scored(&tuner->best, &tuner->first));
        recsys_model_free(tuner->first.members->model);
        tuner->first.members->model = NULL;
    }
    tuner->table->best = recipe->trial;
    tuner->table->trials[recipe->trial].is_kept = true;
    return copy_scored(recipe, &tuner->best);
}

/* Under a budget the options are the search's own, so a model that cannot be had is no fault of the caller's. */
static bool spoils_only_the_trial(const rs_tuner *tuner, recsys_status status)
{
    if (tuner->table->n_trials == 0 || status == RECSYS_ERROR_MEMORY || status == RECSYS_ERROR_CANCELLED)
        return false;
    return status == RECSYS_ERROR_NUMERIC || tuner->budget > 0;
}

recsys_status rs_tuner_try(rs_tuner *tuner, rs_recipe *recipe, const char *change, double reserve, double *value)
{
    *value = recipe->score.value = NAN;
    const int32_t n_done = tuner->table->n_trials;
    const double work = fitting_work(tuner, recipe, false) + rs_tuner_scoring_work(tuner, recipe);
    const double to_follow = fmax(fitting_work(tuner, recipe, true), fitting_work(tuner, &tuner->best, true)) /
                             (1 - fmin(tuner->validation.settings.fraction, 0.5));
    if (rs_tuner_is_over(tuner) || (n_done > 0 && tuner->work + work + reserve + to_follow > tuner->budget))
        return RECSYS_OK;

    const double start_time = rs_clock();
    const recsys_status status = fit_and_score(tuner, recipe);
    tuner->work += work;
    if (status == RECSYS_ERROR_CANCELLED && tuner->answer != RECSYS_CONTINUE)
        return RECSYS_OK;
    if (status != RECSYS_OK && !spoils_only_the_trial(tuner, status))
        return status;
    *value = recipe->score.value = status == RECSYS_OK ? recipe->score.value : NAN;
    RS_TRY(record(tuner, recipe, change, status == RECSYS_OK ? NULL : recsys_last_error(), rs_clock() - start_time));
    const double confidence = recipe->n_members > tuner->best.n_members ? RS_MEMBER_CONFIDENCE : RS_MOVE_CONFIDENCE;
    if (n_done == 0 || rs_validation_is_better(&tuner->validation, recipe->score, tuner->best.score, confidence))
        RS_TRY(keep(tuner, recipe));
    rs_tuner_watch(tuner, 0, 0, NAN);
    return RECSYS_OK;
}

recsys_status rs_tuner_conclude(rs_tuner *tuner)
{
    if (tuner->answer != RECSYS_CONTINUE && tuner->answer != RECSYS_STOP)
        return rs_fail(RECSYS_ERROR_CANCELLED, "tuning was ended by the progress callback after %" PRId32 " trials",
                       tuner->table->n_trials);
    if (tuner->best.trial == 0 || tuner->doubts_first ||
        rs_validation_is_better(&tuner->validation, tuner->best.score, tuner->first.score, RS_OUTCOME_CONFIDENCE))
        return RECSYS_OK;
    tuner->table->best = 0;
    return copy_scored(&tuner->first, &tuner->best);
}
