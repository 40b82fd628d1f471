/* Trials of factor models. The problem is not convex and stopping early is itself a regulariser, so every trial starts
 * as the final fit will, and is scored as its iterations go on. */
#include "mf/mf.h"
#include "tune/tuner.h"

#include <inttypes.h>
#include <math.h>

/* The joint solvers take about this many iterations to do what one of ALS does. */
enum { MAX_ALS_ITERATIONS = 50, JOINT_ITERATIONS_PER_ALS = 10 };

/* A smaller relative gain is kept, but does not prolong a trial. */
static const double least_gain = 5e-4;

static const rs_built_in_range ranges[] = {
    {"l2", "feedback", "explicit", 0.001, 1000, 1.4, .is_relative = true},
    {"l2", "feedback", "implicit", 0.001, 1000, 2, .is_relative = true},
    {"alpha", "feedback", "implicit", 0.01, 100, 2, .is_relative = true},
    {"factors", "feedback", "explicit|implicit", 4, 256, 2},
    {NULL},
};

static recsys_status score(rs_tuner *tuner, const recsys_mf *model, rs_outcome *outcome, double *out)
{
    if (!outcome->options_used)
        outcome->options_used = rs_copy_text(recsys_mf_options_used(model));
    if (!outcome->options_used)
        return RECSYS_ERROR_MEMORY;
    recsys_predictor *predictor = NULL;
    RS_TRY(recsys_predictor_from_mf(model, tuner->train, tuner->predictor_options, &predictor));
    const recsys_status status = rs_tuner_score(tuner, predictor, !model->loss.is_implicit, out);
    recsys_predictor_free(predictor);
    return status;
}

/* With `resumes`, the next fit under `options` goes on from this one. */
static recsys_status fit_and_score(rs_tuner *tuner, recsys_options *options, bool resumes, rs_outcome *outcome,
                                   double *out)
{
    recsys_mf *model = NULL;
    RS_TRY(recsys_mf_fit(tuner->train, options, &model));
    recsys_status status = score(tuner, model, outcome, out);
    if (status == RECSYS_OK && resumes)
        status = recsys_options_set_mf_warm_start(options, model);
    recsys_mf_free(model);
    return status;
}

/* ALS resumes exactly. The joint solvers would forget their search directions, so they start again for each score. */
static recsys_status stop_early(rs_tuner *tuner, recsys_options *options, rs_outcome *outcome)
{
    const char *solver = recsys_options_get(options, "solver");
    const bool is_als = !solver || rs_find_word("als", solver) == 0;
    const int32_t unit = is_als ? 1 : JOINT_ITERATIONS_PER_ALS, most = unit * MAX_ALS_ITERATIONS;
    RS_TRY(recsys_options_set(options, "tolerance", "0"));

    double best = NAN;
    int32_t best_iterations = 0;
    for (int32_t done = 0, n_idle = 0; done < most && n_idle < tuner->settings.patience;) {
        const int32_t every = tuner->settings.check_every;
        const int32_t step = (int32_t)rs_min(every != RS_AUTO ? every : rs_max(done / 2, 2L * unit), most - done);
        done += step;
        double latest = NAN;
        RS_TRY(recsys_options_set_number(options, "max_iterations", is_als ? step : done));
        RS_TRY(fit_and_score(tuner, options, is_als, outcome, &latest));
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

static recsys_status run_trial(rs_tuner *tuner, recsys_options *options, rs_outcome *outcome)
{
    if (rs_options_find(options, "max_iterations") || rs_options_find(options, "tolerance"))
        return fit_and_score(tuner, options, false, outcome, &outcome->score);
    return stop_early(tuner, options, outcome);
}

recsys_status recsys_mf_tune(const recsys_urm *train, const recsys_urm *validation, const recsys_options *fixed,
                             const recsys_options *options, recsys_tuning **out)
{
    static const rs_model_kind kind = {recsys_mf_fit_options, ranges, "", run_trial};
    return rs_tune(&kind, NULL, train, validation, fixed, options, out);
}
