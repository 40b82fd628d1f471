#include "tune/report.h"

static recsys_status write_trials(const rs_tuner *tuner, const recsys_model *model, rs_text *text)
{
    const recsys_tuning *table = tuner->table;
    const rs_validation *validation = &tuner->validation;
    RS_TRY(rs_text_append(text, "%s on %s, for %d users\n", validation->settings.metric, validation->description,
                          validation->n_users));
    for (const rs_trial *trial = table->trials; trial < table->trials + table->n_trials; trial++)
        RS_TRY(rs_text_append(text, "%8.5f %c %s\n", trial->score, trial->is_kept ? '*' : ' ', trial->change));
    if (table->best == 0)
        RS_TRY(rs_text_append(text, "no gain was beyond the noise, so the default stays\n"));
    RS_TRY(rs_text_append(text, "chosen %.5f, default %.5f", model->search.score, table->trials[0].score));
    if (!isnan(model->search.popularity_score))
        RS_TRY(rs_text_append(text, ", popularity %.5f", model->search.popularity_score));
    return rs_text_append(text, "\n");
}

recsys_status rs_report_search(const rs_tuner *tuner, double popularity_score, const char *reason, recsys_model *model)
{
    model->search.score = recsys_tuning_trial_score(tuner->table, tuner->table->best);
    model->search.popularity_score = popularity_score;
    rs_text text = {0};
    recsys_status status = tuner->table->n_trials > 0 ? write_trials(tuner, model, &text)
                                                      : rs_text_append(&text, "no search: %s\n", reason);
    if (status == RECSYS_OK)
        status = rs_text_append(&text, "%s\n", model->options);
    model->search.report = text.bytes;
    return status;
}

const char *recsys_model_report(const recsys_model *model)
{
    return model && model->search.report ? model->search.report : "";
}

double recsys_model_validation_score(const recsys_model *model)
{
    return *recsys_model_report(model) ? model->search.score : NAN;
}

double recsys_model_popularity_score(const recsys_model *model)
{
    return *recsys_model_report(model) ? model->search.popularity_score : NAN;
}
