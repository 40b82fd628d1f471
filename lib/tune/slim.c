/* Trials of item-item models. Coordinate descent solves a convex problem, so starting from the best model so far
 * changes the time of a trial, and not its result. */
#include "slim/slim.h"
#include "tune/tuner.h"

static const rs_built_in_range ranges[] = {
    {"l2", "solver", "cd|sgd|cholesky|sparse_cholesky", 0.001, 1000, 2, .is_relative = true},
    {"l1", "solver", "cd|sgd", 0.01, 100, 4, .is_relative = true},
    {"top_k", "solver", "knn", 5, 2000, 2},
    {"shrinkage", "solver", "knn", 1, 10000, 8},
    {"asymmetry", "solver", "knn", 0, 1, 0.2},
    {"tversky_alpha", "similarity", "tversky", 0, 2, 0.4},
    {"tversky_beta", "similarity", "tversky", 0, 2, 0.4},
    {NULL},
};

static recsys_status score(rs_tuner *tuner, const recsys_slim *model, rs_outcome *outcome)
{
    outcome->options_used = rs_copy_text(recsys_slim_options_used(model));
    if (!outcome->options_used)
        return RECSYS_ERROR_MEMORY;
    recsys_predictor *predictor = NULL;
    RS_TRY(recsys_predictor_from_slim(model, tuner->train, tuner->predictor_options, &predictor));
    const recsys_status status = rs_tuner_score(tuner, predictor, model->predicts_ratings, &outcome->score);
    recsys_predictor_free(predictor);
    return status;
}

static recsys_status run_trial(rs_tuner *tuner, recsys_options *options, rs_outcome *outcome)
{
    recsys_slim **best = tuner->kind_state;
    const char *solver = recsys_options_get(options, "solver");
    const bool starts_warm = !solver || rs_find_word("cd", solver) == 0;
    if (*best)
        RS_TRY(recsys_options_set_slim_warm_start(options, *best));
    recsys_slim *model = NULL;
    RS_TRY(recsys_slim_fit(tuner->train, options, &model));
    const recsys_status status = score(tuner, model, outcome);
    if (status == RECSYS_OK && starts_warm && rs_tuner_is_best(tuner, outcome->score)) {
        recsys_slim_free(*best);
        *best = rs_slim_retain(model);
    }
    recsys_slim_free(model);
    return status;
}

recsys_status recsys_slim_tune(const recsys_urm *train, const recsys_urm *validation, const recsys_options *fixed,
                               const recsys_options *options, recsys_tuning **out)
{
    static const rs_model_kind kind = {recsys_slim_fit_options, ranges, "check_every|patience", run_trial};
    recsys_slim *best = NULL;
    const recsys_status status = rs_tune(&kind, &best, train, validation, fixed, options, out);
    recsys_slim_free(best);
    return status;
}
