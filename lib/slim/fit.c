/* Hands the ratings to the solver that the settings choose. */
#include "slim/fit.h"

#include "ease/ease.h"
#include "elasticnet/observed/observed.h"

#include <math.h>

static recsys_status find_neighbours(const rs_csr *ratings, const rs_slim_settings *settings, int32_t count,
                                     const bool *is_target, const rs_run *run, rs_csr *out)
{
    rs_neighbour_problem problem = {ratings, settings->similarity, settings->nonnegative, count, is_target};
    problem.memory_limit =
        settings->solver == RS_SLIM_KNN || settings->memory_limit >= 0 ? &settings->memory_limit : NULL;
    return rs_find_neighbours(&problem, run, out);
}

/* Lets the caller cancel a step before the fit, without hearing its count. A stop waits for the fit itself. */
static int32_t report_no_targets(void *context, int64_t done, int64_t total, double objective)
{
    (void)done;
    const rs_run *run = context;
    const int32_t answer = run->progress(run->progress_context, 0, total, objective);
    return answer == RECSYS_STOP ? RECSYS_CONTINUE : answer;
}

/* fSLIM: row j lists the items most similar to target j. */
static recsys_status preselect(const rs_csr *ratings, const rs_slim_settings *settings, const bool *is_target,
                               rs_csr *allowed)
{
    rs_run run = settings->run;
    run.progress = run.progress ? report_no_targets : NULL;
    run.progress_context = (void *)&settings->run;
    rs_csr similar = {0};
    RS_TRY(find_neighbours(ratings, settings, settings->neighbours, is_target, &run, &similar));
    rs_free(similar.values);
    similar.values = NULL;
    const recsys_status status = rs_csr_transpose(&similar, run.threads, allowed);
    rs_csr_free(&similar);
    return status;
}

static recsys_status descend(const rs_csr *ratings, const rs_slim_settings *settings, rs_slim_request request,
                             rs_csr *weights, rs_elasticnet_report *reports)
{
    rs_csr allowed = {0};
    if (settings->neighbours > 0)
        RS_TRY(preselect(ratings, settings, request.is_target, &allowed));
    const rs_elasticnet_problem problem = {.ratings = ratings,
                                           .nonnegative = settings->nonnegative,
                                           .top_k = settings->top_k,
                                           .tolerance = settings->tolerance,
                                           .max_iterations = settings->max_iterations,
                                           .start = request.start,
                                           .allowed = settings->neighbours > 0 ? &allowed : NULL,
                                           .is_target = request.is_target,
                                           .shard = request.shard,
                                           .objectives = request.objectives};
    rs_run run = settings->run;
    run.memory_limit = settings->memory_limit;
    const rs_observed_method method = {settings->solver == RS_SLIM_SGD, settings->learning_rate};
    const recsys_status status =
        settings->loss == RS_LOSS_OBSERVED
            ? rs_observed_path(&problem, method, request.n_points, request.penalties, &run, weights, reports)
            : rs_elasticnet_path(&problem, request.n_points, request.penalties, &run, weights, reports);
    rs_csr_free(&allowed);
    return status;
}

static recsys_status fit_ease(const rs_csr *ratings, const rs_slim_settings *settings, rs_csr *weights,
                              rs_elasticnet_report *out)
{
    rs_csr by_item = {0};
    RS_TRY(rs_csr_transpose_watched(ratings, &(rs_checkpoint){&settings->run, 0, ratings->n_columns}, &by_item));
    const rs_ease_problem problem = {.ratings = {ratings, &by_item},
                                     .l2 = settings->l2,
                                     .top_k = settings->top_k,
                                     .memory_limit = settings->memory_limit,
                                     .tolerance = settings->tolerance,
                                     .max_iterations = settings->max_iterations};
    rs_ease_report report = {0};
    const recsys_status status = settings->solver == RS_SLIM_CHOLESKY
                                     ? rs_ease_fit_dense(&problem, &settings->run, weights, &report)
                                     : rs_ease_fit_sparse(&problem, &settings->run, weights, &report);
    *out = (rs_elasticnet_report){report.objective, report.steps, report.n_unconverged};
    rs_csr_free(&by_item);
    return status;
}

static recsys_status describe(const recsys_urm *ratings, rs_slim_settings settings, rs_penalty penalty,
                              recsys_slim *model)
{
    model->predicts_ratings = settings.loss == RS_LOSS_OBSERVED;
    model->min_rating = settings.min_rating;
    model->max_rating = settings.max_rating;
    settings.l1 = penalty.l1;
    settings.l2 = penalty.l2;
    char *options = NULL;
    RS_TRY(rs_slim_settings_describe(&settings, &options));
    const recsys_status status = rs_model_info_from_urm(ratings, &settings.info, options, &model->info);
    rs_free(options);
    return status;
}

/* One of each for every point of the request. */
typedef struct {
    recsys_slim **models;
    rs_csr *weights;
    rs_elasticnet_report *reports;
} results;

static recsys_status make_models(const recsys_urm *urm, const rs_slim_settings *settings, rs_slim_request request,
                                 results *made)
{
    made->models = rs_calloc(request.n_points, sizeof(recsys_slim *));
    if (!made->models)
        return RECSYS_ERROR_MEMORY;
    RS_TRY(RS_CALLOC(made->weights, request.n_points));
    RS_TRY(RS_CALLOC(made->reports, request.n_points));
    for (int32_t point = 0; point < request.n_points; point++) {
        RS_TRY(rs_slim_new(&made->models[point]));
        RS_TRY(describe(urm, *settings, request.penalties[point], made->models[point]));
        made->reports[point].objective = NAN;
    }

    if (rs_slim_descends(settings))
        RS_TRY(descend(&urm->ratings, settings, request, made->weights, made->reports));
    else if (settings->solver == RS_SLIM_KNN)
        RS_TRY(find_neighbours(&urm->ratings, settings, settings->top_k, request.is_target, &settings->run,
                               made->weights));
    else
        RS_TRY(fit_ease(&urm->ratings, settings, made->weights, made->reports));

    for (int32_t point = 0; point < request.n_points; point++) {
        made->models[point]->weights = made->weights[point];
        made->models[point]->report = made->reports[point];
    }
    return RECSYS_OK;
}

recsys_status rs_slim_solve(const recsys_urm *ratings, const rs_slim_settings *settings, rs_slim_request request,
                            recsys_slim **out)
{
    const rs_penalty penalty = {settings->l1, settings->l2};
    if (!request.penalties) {
        request.penalties = &penalty;
        request.n_points = 1;
    }
    results made = {0};
    const recsys_status status = make_models(ratings, settings, request, &made);
    for (int32_t point = 0; made.models && point < request.n_points; point++)
        rs_slim_finish(made.models[point], status, &out[point]);
    rs_free(made.models);
    rs_free(made.weights);
    rs_free(made.reports);
    return status;
}

recsys_status recsys_slim_fit(const recsys_urm *ratings, const recsys_options *options, recsys_slim **out)
{
    RS_REQUIRE(ratings);
    RS_REQUIRE(out);
    rs_slim_settings settings;
    RS_TRY(rs_slim_settings_read(options, &ratings->ratings, &settings));
    return rs_slim_solve_warm(ratings, &settings, (rs_slim_request){0}, out);
}
