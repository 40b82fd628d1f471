/* One trial: fitting, scoring, and watching the clock. */
#include "tune/tuner.h"

#include <inttypes.h>
#include <math.h>

enum { MAX_ALS_ITERATIONS = 50 };

/* A smaller relative gain is kept, but does not prolong a trial. */
static const double least_gain = 5e-4;

int32_t rs_tuner_watch(void *tuner, int64_t done, int64_t total, double objective)
{
    (void)done, (void)total, (void)objective;
    rs_tuner *self = tuner;
    const rs_tune_settings *settings = &self->settings;
    const recsys_tuning *result = self->result;
    if (self->answer == RECSYS_CONTINUE && settings->run.progress)
        self->answer = settings->run.progress(settings->run.progress_context, result->n_trials, settings->trials,
                                              recsys_tuning_trial_score(result, result->best));
    if (self->answer == RECSYS_CONTINUE && result->n_trials > 0 && rs_clock() - self->start_time > settings->seconds)
        self->answer = RECSYS_STOP;
    return self->answer == RECSYS_CONTINUE ? RECSYS_CONTINUE : RECSYS_CANCEL;
}

static recsys_status settle_metric(rs_tuner *tuner, bool predicts_ratings)
{
    const char *name = tuner->settings.metric;
    if (rs_find_word("auto", name) == 0)
        name = predicts_ratings ? "rmse" : "ndcg@20";
    RS_TRY(rs_metric_parse(name, &tuner->metric));
    if (rs_metric_is_error(tuner->metric) && !predicts_ratings)
        return rs_fail(RECSYS_ERROR_OPTION,
                       "option metric=%s needs a model of ratings, but this one only ranks: tune "
                       "on ndcg@20, or fix loss=observed or feedback=explicit",
                       name);
    tuner->result->metric = rs_copy_text(name);
    return tuner->result->metric ? RECSYS_OK : RECSYS_ERROR_MEMORY;
}

static recsys_status evaluate(rs_tuner *tuner, recsys_predictor *predictor, recsys_options *options,
                              recsys_evaluation **out)
{
    if (!isnan(tuner->settings.min_value))
        RS_TRY(recsys_options_set_number(options, "min_value", tuner->settings.min_value));
    if (rs_metric_is_error(tuner->metric))
        return recsys_evaluate_ratings(predictor, tuner->validation, options, out);
    if (tuner->metric.kind == RS_AUC)
        RS_TRY(recsys_options_set(options, "auc", "true"));
    if (tuner->metric.k > 0)
        RS_TRY(recsys_options_set_number(options, "cutoff", tuner->metric.k));
    RS_TRY(recsys_options_set_progress(options, rs_tuner_watch, tuner));
    return recsys_evaluate(predictor, tuner->validation, NULL, options, out);
}

static recsys_status score(rs_tuner *tuner, const recsys_model *model, rs_outcome *outcome, double *out)
{
    if (!tuner->result->metric)
        RS_TRY(settle_metric(tuner, model->predicts_ratings));
    if (!outcome->options_used)
        outcome->options_used = rs_copy_text(model->options);
    recsys_options *options = NULL;
    RS_TRY(outcome->options_used ? recsys_options_copy(NULL, &options) : RECSYS_ERROR_MEMORY);
    recsys_predictor *predictor = NULL;
    recsys_evaluation *evaluation = NULL;
    recsys_status status = recsys_predictor_from_model(model, tuner->train, tuner->predictor_options, &predictor);
    if (status == RECSYS_OK)
        status = evaluate(tuner, predictor, options, &evaluation);
    if (status == RECSYS_OK)
        status = recsys_evaluation_metric(evaluation, tuner->result->metric, out);
    recsys_evaluation_free(evaluation);
    recsys_predictor_free(predictor);
    recsys_options_free(options);
    return status;
}

/* With `resumes`, the next fit under `options` goes on from this one. */
static recsys_status fit_and_score(rs_tuner *tuner, recsys_options *options, bool resumes, rs_outcome *outcome,
                                   double *out)
{
    recsys_model *model = NULL;
    RS_TRY(rs_model_fit(tuner->algorithm->kind, tuner->train, options, &model));
    recsys_status status = score(tuner, model, outcome, out);
    if (status == RECSYS_OK && resumes)
        status = recsys_options_set_warm_start(options, model);
    if (status == RECSYS_OK && tuner->algorithm->is_convex && rs_tuner_is_best(tuner, *out)) {
        recsys_model_free(tuner->best);
        tuner->best = rs_model_retain(model);
    }
    recsys_model_free(model);
    return status;
}

/* Stopping early is itself a regulariser, so the trial starts as the final fit will, and is scored as it goes on. An
 * algorithm that cannot resume starts again for each score. */
static recsys_status stop_early(rs_tuner *tuner, recsys_options *options, rs_outcome *outcome)
{
    const bool resumes = tuner->algorithm->resumes;
    const int32_t unit = tuner->algorithm->early_stopping_unit, most = unit * MAX_ALS_ITERATIONS;
    RS_TRY(recsys_options_set(options, "tolerance", "0"));

    double best = NAN;
    int32_t best_iterations = 0;
    for (int32_t done = 0, n_idle = 0; done < most && n_idle < tuner->settings.patience;) {
        const int32_t every = tuner->settings.check_every;
        const int32_t step = (int32_t)rs_min(every != RS_AUTO ? every : rs_max(done / 2, 2L * unit), most - done);
        done += step;
        double latest = NAN;
        RS_TRY(recsys_options_set_number(options, "max_iterations", resumes ? step : done));
        RS_TRY(fit_and_score(tuner, options, resumes, outcome, &latest));
        const double gain = isnan(best) ? INFINITY : rs_tuner_gain(tuner, latest, best);
        n_idle = gain > least_gain * latest ? 0 : n_idle + 1;
        if (gain > 0) {
            best = latest;
            best_iterations = done;
        }
    }
    outcome->score = best;
    return rs_text_append(&outcome->found, " max_iterations=%" PRId32 " tolerance=0", best_iterations);
}

recsys_status rs_tuner_try(rs_tuner *tuner, recsys_options *options, rs_outcome *outcome)
{
    if (tuner->best)
        RS_TRY(recsys_options_set_warm_start(options, tuner->best));
    if (tuner->algorithm->early_stopping_unit == 0 || rs_options_find(options, "max_iterations") ||
        rs_options_find(options, "tolerance"))
        return fit_and_score(tuner, options, false, outcome, &outcome->score);
    return stop_early(tuner, options, outcome);
}
