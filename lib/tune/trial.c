/* What the trials of every kind of model share: scoring, and watching the clock. */
#include "tune/tuner.h"

#include <math.h>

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

recsys_status rs_tuner_score(rs_tuner *tuner, recsys_predictor *predictor, bool predicts_ratings, double *score)
{
    if (!tuner->result->metric)
        RS_TRY(settle_metric(tuner, predicts_ratings));
    recsys_options *options = NULL;
    RS_TRY(recsys_options_copy(NULL, &options));
    recsys_evaluation *evaluation = NULL;
    recsys_status status = evaluate(tuner, predictor, options, &evaluation);
    if (status == RECSYS_OK)
        status = recsys_evaluation_metric(evaluation, tuner->result->metric, score);
    recsys_evaluation_free(evaluation);
    recsys_options_free(options);
    return status;
}
