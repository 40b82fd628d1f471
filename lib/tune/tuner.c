/* Runs a search: a first trial with the model's defaults, which settles the ranges, and then the pattern search. */
#include "tune/tuner.h"

#include <recsys/split.h>

#include "mf/mf.h"
#include "slim/slim.h"
#include "tune/search.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

#define FIELD(name) offsetof(rs_tune_settings, name)

static const rs_option rows[] = {
    {"metric", RS_TEXT, FIELD(metric), "auto", "What to optimise; auto is rmse for a model of ratings, else ndcg@20"},
    {"trials", RS_INT32, FIELD(trials), "30", "The most trials", .minimum = 1, .maximum = 10000},
    {"seconds", RS_REAL, FIELD(seconds), "auto", "Time budget, which only the first trial may overrun; auto is none",
     .maximum = DBL_MAX},
    {"ranges", RS_TEXT, FIELD(ranges), "", "Ranges to add to the built-in ones or replace them: \"l2=10..1000 ...\""},
    {"validation_fraction", RS_REAL, FIELD(validation_fraction), "0.1",
     "Share of each user's entries to hold out where no validation set is given", .maximum = 1},
    {"min_value", RS_REAL, FIELD(min_value), "auto", "Least value of a relevant entry; auto is any above 0",
     .minimum = -FLT_MAX, .maximum = FLT_MAX},
    {"check_every", RS_INT32, FIELD(check_every), "auto",
     "Factor models: iterations between two scores; auto is half of those done", .minimum = 1, .maximum = 10000},
    {"patience", RS_INT32, FIELD(patience), "2", "Factor models: scores in a row without a gain that end a trial",
     .minimum = 1, .maximum = INT32_MAX},
    RS_THREADS_OPTION(rs_tune_settings, run, "auto"),
    RS_SEED_OPTION(rs_tune_settings, run),
};

const recsys_option_table *recsys_tune_options(void)
{
    static const recsys_option_table table = {"tuning", rows, RS_COUNT(rows)};
    return &table;
}

static recsys_status read_settings(rs_tuner *tuner, const recsys_options *options)
{
    rs_tune_settings *settings = &tuner->settings;
    RS_TRY(rs_options_read(options, recsys_tune_options(), settings));
    if (tuner->algorithm->early_stopping_unit == 0)
        RS_TRY(rs_options_refuse(options, "check_every|patience", "this kind of model"));
    if (rs_find_word("auto", settings->metric) != 0 && rs_metric_parse(settings->metric, &tuner->metric) != RECSYS_OK)
        return rs_fail(RECSYS_ERROR_OPTION, "option metric: %s", recsys_last_error());
    return rs_run_prepare(&settings->run, options);
}

static recsys_status take_data(rs_tuner *tuner, const recsys_urm *train, const recsys_urm *validation,
                               const recsys_options *options)
{
    if (validation) {
        tuner->train = rs_urm_retain(train);
        tuner->validation = rs_urm_retain(validation);
        return rs_options_refuse(options, "validation_fraction", "a validation set that is given");
    }
    char text[96];
    rs_format(text, sizeof text, "fraction=%.17g seed=%" PRId64, tuner->settings.validation_fraction,
              tuner->settings.run.seed);
    recsys_options *split = NULL;
    RS_TRY(recsys_options_parse(text, &split));
    const recsys_status status = recsys_urm_split(train, split, &tuner->train, &tuner->validation);
    recsys_options_free(split);
    if (status == RECSYS_ERROR_DATA)
        rs_set_error("cannot hold out a validation set: %s", recsys_last_error());
    return status;
}

/* `threads` may be given among the fixed options or those of the search: either governs fitting and scoring alike. */
static recsys_status share_threads(rs_tuner *tuner, const recsys_options *fixed, const recsys_options *options)
{
    const char *threads = recsys_options_get(rs_options_find(options, "threads") ? options : fixed, "threads");
    RS_TRY(recsys_options_copy(NULL, &tuner->predictor_options));
    return recsys_options_set(tuner->predictor_options, "threads", threads ? threads : "0");
}

static recsys_status fit_and_score(rs_tuner *tuner, const rs_point *point, rs_outcome *outcome)
{
    rs_text text = {0};
    recsys_options *options = NULL;
    recsys_status status = rs_space_describe(&tuner->space, point, &text);
    if (status == RECSYS_OK)
        status = rs_options_with(tuner->result->fixed, text.bytes, &options);
    if (status == RECSYS_OK)
        status = recsys_options_set(options, "threads", recsys_options_get(tuner->predictor_options, "threads"));
    if (status == RECSYS_OK)
        status = recsys_options_set_progress(options, rs_tuner_watch, tuner);
    if (status == RECSYS_OK)
        status = rs_tuner_try(tuner, options, outcome);
    recsys_options_free(options);
    rs_free(text.bytes);
    return status;
}

static recsys_status record(rs_tuner *tuner, const rs_point *point, const rs_outcome *outcome, double seconds)
{
    recsys_tuning *result = tuner->result;
    RS_TRY(rs_reserve(&result->trials, &result->capacity, result->n_trials + 1, sizeof *result->trials));
    rs_text text = {0};
    recsys_status status = rs_space_describe(&tuner->space, point, &text);
    if (status == RECSYS_OK && outcome->found.bytes)
        status = rs_text_append(&text, "%s", outcome->found.bytes + (text.length == 0));
    if (rs_tuner_is_best(tuner, outcome->score))
        result->best = result->n_trials;
    result->trials[result->n_trials++] = (rs_trial){*point, text.bytes, outcome->score, seconds};
    return status;
}

/* For the first trial `point` is the space's own start, which gains the built-in dimensions on the way. */
static recsys_status run_trial(rs_tuner *tuner, const rs_point *point)
{
    const bool is_first = tuner->result->n_trials == 0;
    const double start_time = rs_clock();
    rs_outcome outcome = {.score = NAN};
    recsys_status status = fit_and_score(tuner, point, &outcome);
    if (status == RECSYS_OK && is_first)
        status = rs_space_add_built_in(&tuner->space, tuner->algorithm->ranges, tuner->algorithm->table(),
                                       tuner->result->fixed, outcome.options_used);
    if (status == RECSYS_OK || (status == RECSYS_ERROR_NUMERIC && !is_first))
        status = record(tuner, point, &outcome, rs_clock() - start_time);
    if (status == RECSYS_OK)
        rs_tuner_watch(tuner, 0, 0, NAN);
    rs_free(outcome.options_used);
    rs_free(outcome.found.bytes);
    return status;
}

static bool was_tried(const rs_tuner *tuner, const rs_point *point)
{
    for (int32_t trial = 0; trial < tuner->result->n_trials; trial++)
        if (rs_space_are_alike(&tuner->space, &tuner->result->trials[trial].point, point))
            return true;
    return false;
}

static rs_trial_verdict try_point(void *context, const rs_point *point)
{
    rs_tuner *tuner = context;
    const int32_t trial = tuner->result->n_trials;
    if (trial == tuner->settings.trials || tuner->answer != RECSYS_CONTINUE)
        return RS_SEARCH_OVER;
    if (was_tried(tuner, point))
        return RS_NO_BETTER;
    tuner->status = run_trial(tuner, point);
    if (tuner->status != RECSYS_OK)
        return RS_SEARCH_OVER;
    return tuner->result->best == trial ? RS_BEST_SO_FAR : RS_NO_BETTER;
}

static recsys_status search(rs_tuner *tuner)
{
    tuner->status = run_trial(tuner, &tuner->space.start);
    if (tuner->status == RECSYS_OK)
        rs_search(&tuner->space, try_point, tuner);
    if (tuner->answer == RECSYS_CONTINUE || (tuner->status != RECSYS_OK && tuner->status != RECSYS_ERROR_CANCELLED))
        return tuner->status;
    if (tuner->answer == RECSYS_STOP && tuner->result->n_trials > 0)
        return RECSYS_OK;
    return rs_fail(RECSYS_ERROR_CANCELLED, "tuning was ended by the progress callback after %" PRId32 " trials",
                   tuner->result->n_trials);
}

static recsys_status prepare_and_search(rs_tuner *tuner, const recsys_urm *train, const recsys_urm *validation,
                                        const recsys_options *fixed, const recsys_options *options)
{
    RS_TRY(read_settings(tuner, options));
    RS_TRY(rs_space_add_ranges(&tuner->space, tuner->settings.ranges, tuner->algorithm->table(), fixed));
    RS_TRY(take_data(tuner, train, validation, options));
    RS_TRY(share_threads(tuner, fixed, options));
    RS_TRY(RS_CALLOC(tuner->result, 1));
    RS_TRY(recsys_options_copy(fixed, &tuner->result->fixed));
    RS_TRY(rs_keep_treatment(tuner->algorithm, tuner->result->fixed));
    return search(tuner);
}

static recsys_status tune(const rs_model_kind *kind, const recsys_urm *train, const recsys_urm *validation,
                          const recsys_options *fixed, const recsys_options *options, recsys_tuning **out)
{
    RS_REQUIRE(train);
    RS_REQUIRE(out);
    rs_tuner tuner = {.start_time = rs_clock()};
    RS_TRY(rs_algorithm_choose(kind, fixed, &tuner.algorithm));
    const recsys_status status = prepare_and_search(&tuner, train, validation, fixed, options);
    recsys_model_free(tuner.best);
    recsys_urm_free(tuner.train);
    recsys_urm_free(tuner.validation);
    recsys_options_free(tuner.predictor_options);
    if (status == RECSYS_OK)
        *out = tuner.result;
    else
        recsys_tuning_free(tuner.result);
    return status;
}

recsys_status recsys_tune(const recsys_urm *train, const recsys_urm *validation, const recsys_options *fixed,
                          const recsys_options *options, recsys_tuning **out)
{
    return tune(NULL, train, validation, fixed, options, out);
}

recsys_status recsys_slim_tune(const recsys_urm *train, const recsys_urm *validation, const recsys_options *fixed,
                               const recsys_options *options, recsys_tuning **out)
{
    return tune(&rs_slim_kind, train, validation, fixed, options, out);
}

recsys_status recsys_mf_tune(const recsys_urm *train, const recsys_urm *validation, const recsys_options *fixed,
                             const recsys_options *options, recsys_tuning **out)
{
    return tune(&rs_mf_kind, train, validation, fixed, options, out);
}
