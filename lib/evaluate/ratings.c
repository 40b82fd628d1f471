/* Evaluates predicted ratings. */
#include "evaluate/evaluation.h"
#include "model/model.h"
#include "predict/predictor.h"

#include <math.h>

static void sum_errors(recsys_evaluation *evaluation, const float *predictions)
{
    const rs_csr *entries = &evaluation->held_out.entries;
    for (int32_t row = 0; row < entries->n_rows; row++) {
        double squared = 0, absolute = 0;
        for (int64_t k = entries->offsets[row]; k < entries->offsets[row + 1]; k++) {
            const double error = (double)predictions[k] - rs_csr_value(entries, k);
            squared += error * error;
            absolute += fabs(error);
        }
        evaluation->squared_errors[row] = squared;
        evaluation->absolute_errors[row] = absolute;
    }
}

/* `users` and `predictions` have room for every entry. */
static recsys_status predict_entries(recsys_predictor *predictor, recsys_evaluation *evaluation, int32_t *users,
                                     float *predictions)
{
    const rs_csr *entries = &evaluation->held_out.entries;
    RS_TRY(RS_ALLOC(evaluation->squared_errors, entries->n_rows));
    RS_TRY(RS_ALLOC(evaluation->absolute_errors, entries->n_rows));
    for (int32_t row = 0; row < entries->n_rows; row++)
        for (int64_t k = entries->offsets[row]; k < entries->offsets[row + 1]; k++)
            users[k] = evaluation->held_out.users[row];
    RS_TRY(recsys_predict(predictor, rs_csr_n_entries(entries), users, entries->columns, predictions));
    sum_errors(evaluation, predictions);
    return RECSYS_OK;
}

recsys_status recsys_evaluate_ratings(recsys_predictor *predictor, const recsys_urm *test,
                                      const recsys_options *options, recsys_evaluation **out)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(predictor);
    RS_REQUIRE(test);
    RS_REQUIRE(out);
    if (!predictor->serving->model->predicts_ratings)
        return rs_fail(RECSYS_ERROR_ARGUMENT,
                       "the model only ranks: its scores are not ratings, so they have no RMSE or MAE. Use "
                       "recsys_evaluate, or fit a model of ratings, such as factors with feedback=explicit");
    rs_evaluation_settings settings;
    RS_TRY(rs_evaluation_settings_read(options, &settings));
    RS_TRY(rs_options_refuse(options, "cutoff|auc|min_value", "predicted ratings"));
    settings.min_value = -INFINITY;
    const rs_known known = rs_known_to_predictor(predictor);
    recsys_evaluation *evaluation = NULL;
    RS_TRY(rs_evaluation_new(&known, test, &settings, &evaluation));

    const int64_t n_entries = rs_csr_n_entries(&evaluation->held_out.entries);
    int32_t *users = rs_alloc(n_entries, sizeof *users);
    float *predictions = rs_alloc(n_entries, sizeof *predictions);
    const recsys_status status =
        users && predictions ? predict_entries(predictor, evaluation, users, predictions) : RECSYS_ERROR_MEMORY;
    rs_free(users);
    rs_free(predictions);
    return rs_evaluation_finish(status, evaluation, out);
}
