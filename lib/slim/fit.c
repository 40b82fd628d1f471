/* What every fit of an item-item model does around its solver. */
#include "slim/settings.h"

#include "slim/unrated.h"

#include <math.h>

static recsys_status describe(const recsys_urm *ratings, rs_slim_settings settings, rs_penalty penalty,
                              recsys_model *model)
{
    model->predicts_ratings = settings.loss == RS_LOSS_OBSERVED;
    model->min_rating = settings.min_rating;
    model->max_rating = settings.max_rating;
    settings.l1 = penalty.l1;
    settings.l2 = penalty.l2;
    char *options = NULL;
    RS_TRY(rs_algorithm_describe(&settings.algorithm->base, &settings, settings.unused, &options));
    const recsys_status status = rs_model_describe(model, ratings, &settings.common, options);
    rs_free(options);
    return status;
}

/* The weights of `start` in the items of `ratings`. Seen as a URM with the items on both axes, they are renumbered like
 * any other; *out stays NULL where they need not be. */
static recsys_status renumber(const recsys_slim *start, const recsys_urm *ratings, recsys_urm **out)
{
    const rs_axis items = rs_urm_items(ratings);
    int32_t *map = NULL;
    RS_TRY(rs_axis_match(rs_model_items(&start->base), items, "items of warm_start", &map));
    recsys_status status = RECSYS_OK;
    if (!rs_map_is_identity(map, start->base.n_items, items.count))
        status = rs_urm_renumber(&(recsys_urm){.ratings = start->weights}, items, map, items, map, out);
    rs_free(map);
    return *out ? rs_urm_spell_out_values(*out) : status;
}

typedef struct {
    recsys_urm *start;
    rs_csr unscaled;               /* the start, with values of its own */
    rs_csr *weights;               /* of each point */
    rs_elasticnet_report *reports; /* likewise */
} scratch;

static recsys_status solve(const recsys_urm *ratings, const rs_slim_settings *settings, rs_slim_request request,
                           scratch *own, recsys_slim *const *models)
{
    if (settings->warm_start) {
        RS_TRY(renumber(settings->warm_start, ratings, &own->start));
        request.start = own->start ? &own->start->ratings : &settings->warm_start->weights;
    }
    if (request.start && (settings->weighted.source_scales || settings->weighted.target_scales)) {
        own->unscaled = *request.start;
        own->unscaled.values = rs_copy(request.start->values, rs_csr_n_entries(request.start), sizeof(float));
        if (!own->unscaled.values)
            return RECSYS_ERROR_MEMORY;
        rs_weighted_unscale(&settings->weighted, &own->unscaled);
        request.start = &own->unscaled;
    }
    RS_TRY(RS_CALLOC(own->weights, request.n_points));
    RS_TRY(RS_CALLOC(own->reports, request.n_points));
    for (int32_t point = 0; point < request.n_points; point++) {
        RS_TRY(describe(ratings, *settings, request.penalties[point], &models[point]->base));
        RS_TRY(rs_feature_evidence_copy(&settings->evidence, ratings->ratings.n_columns, ratings->features,
                                        &models[point]->evidence));
        RS_TRY(rs_slim_set_item_means(models[point], settings->item_means));
        own->reports[point].objective = NAN;
    }
    RS_TRY(settings->algorithm->solve(settings->weighted.ratings, settings, &request, own->weights, own->reports));
    for (int32_t point = 0; point < request.n_points; point++) {
        const rs_elasticnet_report report = own->reports[point];
        rs_weighted_scale_targets(&settings->weighted, &own->weights[point]);
        models[point]->weights = own->weights[point];
        models[point]->base.report = (rs_fit_report){report.objective, report.sweeps, report.n_unconverged == 0};
        models[point]->n_unconverged = report.n_unconverged;
    }
    const bool is_whole = !request.is_target && !request.objectives;
    for (int32_t point = 0; is_whole && point < request.n_points; point++)
        RS_TRY(rs_slim_link_unrated(models[point], &models[point]->weights, settings->run));
    return RECSYS_OK;
}

recsys_status rs_slim_solve(const recsys_urm *ratings, const rs_slim_settings *settings, rs_slim_request request,
                            recsys_slim *const *models)
{
    const rs_penalty penalty = {settings->l1, settings->l2};
    if (!request.penalties) {
        request.penalties = &penalty;
        request.n_points = 1;
    }
    scratch own = {0};
    const recsys_status status = solve(settings->joined ? settings->joined : ratings, settings, request, &own, models);
    recsys_urm_free(own.start);
    rs_free(own.unscaled.values);
    rs_free(own.weights);
    rs_free(own.reports);
    return status;
}

recsys_status rs_slim_fit(const rs_algorithm *algorithm, const recsys_urm *ratings, const recsys_options *options,
                          recsys_model *model)
{
    rs_slim_settings settings;
    recsys_status status = rs_slim_settings_read(algorithm, options, ratings, &settings);
    if (status == RECSYS_OK)
        status = rs_slim_solve(ratings, &settings, (rs_slim_request){0}, &(recsys_slim *){(recsys_slim *)model});
    rs_slim_settings_free(&settings);
    return status;
}

recsys_status rs_slim_add_items(const rs_algorithm *algorithm, const recsys_model *old, const recsys_options *options,
                                recsys_model *model)
{
    const recsys_slim *from = (const recsys_slim *)old;
    recsys_slim *to = (recsys_slim *)model;
    rs_slim_settings settings = {0};
    RS_TRY(rs_options_read(options, algorithm->table(), &settings));
    RS_TRY(rs_run_prepare(&settings.run, options));
    RS_TRY(rs_feature_evidence_copy(&from->evidence, old->n_items, model->features, &to->evidence));
    to->n_unconverged = from->n_unconverged;
    return rs_slim_link_unrated(to, &from->weights, settings.run);
}
