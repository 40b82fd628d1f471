/* The baseline, which ranks by popularity. It holds only what every model has, and takes only their common options. */
#include "catalogue/catalogue.h"
#include "model/algorithm.h"

typedef struct {
    int32_t model;
    const recsys_catalogue *catalogue;
    rs_model_settings common;
    rs_run run;
} popular_settings;

static const recsys_option_table *popular_options(void)
{
    static const rs_option rows[] = {
        {"model", RS_CHOICE, offsetof(popular_settings, model), "popular", "What to fit", .choices = "popular"},
        RS_CATALOGUE_OPTION(offsetof(popular_settings, catalogue)),
        RS_POPULARITY_OPTION(popular_settings, common),
        RS_TIMING_OPTIONS(offsetof(popular_settings, common.timing), "the model's choice"),
        RS_RUN_OPTIONS(popular_settings, run),
    };
    static const recsys_option_table table = {"model=popular", rows, RS_COUNT(rows)};
    return &table;
}

static recsys_status fit(const rs_algorithm *self, const recsys_urm *ratings, const recsys_options *options,
                         recsys_model *model)
{
    popular_settings settings = {0};
    char *used = NULL;
    RS_TRY(rs_options_read(options, self->table(), &settings));
    RS_TRY(rs_algorithm_describe(self, &settings, "seed", &used));
    const recsys_status status = rs_model_describe(model, ratings, &settings.common, used);
    rs_free(used);
    model->report.converged = true;
    return status;
}

/* New items have no popularity, whatever their features. */
static recsys_status add_items(const rs_algorithm *self, const recsys_model *old, const recsys_options *options,
                               recsys_model *model)
{
    (void)self, (void)old, (void)options, (void)model;
    return RECSYS_OK;
}

static const rs_model_kind kind = {RECSYS_FILE_POPULAR, "model of popularity", sizeof(recsys_model)};
static const rs_algorithm popular = {
    "popular", NULL, &kind, popular_options, .accepts = "catalogue", .fit = fit, .add_items = add_items};
const rs_algorithm *const rs_popular_items = &popular;
