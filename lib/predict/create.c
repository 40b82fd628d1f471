/* Making, cloning and freeing predictors. */
#include "predict/filter.h"
#include "predict/lookup.h"
#include "predict/predictor.h"

#include <recsys/store.h>

typedef struct {
    rs_predictor_settings predictor;
    rs_model_settings common;
    bool mmap;
} call_settings;

/* The first row is for a predictor by popularity alone, and the last for opening a file alone. */
static const rs_option rows[] = {
    RS_POPULARITY_OPTION(call_settings, common),
    {"backfill", RS_BOOLEAN, offsetof(call_settings, predictor.backfill), "false",
     .help = "Complete short lists with popular items, whose score is -infinity"},
    {"clip", RS_BOOLEAN, offsetof(call_settings, predictor.clip), "true",
     .help = "Keep predicted ratings within the range of the training ratings"},
    {"duplicates", RS_CHOICE, offsetof(call_settings, predictor.duplicates), "auto",
     "The value of an item that a query's history repeats; auto is the histories' own rule, or else last",
     .choices = "auto|last|sum|max|error"},
    {"fold_in", RS_BOOLEAN, offsetof(call_settings, predictor.fold_in), "false",
     .help = "Score every user from the history, even one whose factors the model holds"},
    RS_TIMING_OPTIONS(offsetof(call_settings, predictor.timing), "the model's"),
    RS_THREADS_OPTION(call_settings, predictor.run, "1"),
    RS_SIMD_OPTION(call_settings, predictor.run),
    RS_SEED_OPTION(call_settings, predictor.run),
    {"mmap", RS_BOOLEAN, offsetof(call_settings, mmap), "false",
     .help = "Map the model file instead of reading it, so that processes share one copy"},
};
static const recsys_option_table popularity_table = {"recsys_predictor_from_popularity", rows, RS_COUNT(rows) - 1};
static const recsys_option_table model_table = {"a predictor", rows + 1, RS_COUNT(rows) - 2};
static const recsys_option_table file_table = {"recsys_predictor_open", rows + 1, RS_COUNT(rows) - 1};

const recsys_option_table *recsys_predictor_options(void)
{
    return &model_table;
}

const recsys_option_table *recsys_predictor_from_popularity_options(void)
{
    return &popularity_table;
}

const recsys_option_table *recsys_predictor_open_options(void)
{
    return &file_table;
}

static void release_serving(rs_serving *serving)
{
    if (!serving || !rs_release(&serving->references))
        return;
    if (serving->scorer)
        serving->scorer->methods->free_scorer(serving->scorer);
    rs_histories_free(&serving->histories);
    rs_free(serving->model_users);
    rs_popular_free(&serving->popular);
    rs_free(serving);
}

/* The users are those of the histories, and each is looked up among the model's, if it has any. */
static recsys_status match_users(rs_serving *serving)
{
    const rs_axis in_model = serving->scorer->users;
    serving->users = serving->histories.urm ? rs_urm_users(serving->histories.urm) : in_model;
    if (serving->settings.fold_in)
        return rs_require_histories(serving, "honour the option fold_in");
    if (!serving->scorer->methods->knows_user)
        return RECSYS_OK;
    RS_TRY(rs_axis_match_or_new(serving->users, in_model, "users", &serving->model_users));
    if (!serving->users.ids)
        serving->users.ids = in_model.ids;
    serving->user_numbering = rs_numbering(serving->users);
    return RECSYS_OK;
}

static recsys_status prepare_serving(rs_serving *serving, const recsys_urm *histories)
{
    const rs_scorer *scorer = serving->scorer;
    serving->n_items = scorer->items.count;
    rs_predictor_settings *settings = &serving->settings;
    settings->timing = rs_timing_override(serving->model->settings.timing, &settings->timing);
    if (histories)
        RS_TRY(rs_histories_prepare(&serving->histories, histories, scorer->items, &serving->model->settings.treatment,
                                    &settings->timing));
    if (histories && settings->duplicates == RS_DUPLICATES_AUTO)
        settings->duplicates = (int32_t)histories->duplicates;
    serving->item_numbering = rs_numbering(scorer->items.ids || !histories ? scorer->items : rs_urm_items(histories));
    RS_TRY(match_users(serving));
    if (serving->settings.backfill)
        RS_TRY(rs_popular_init(&serving->popular, serving->n_items, scorer->popularity, serving->settings.run.simd));
    return RECSYS_OK;
}

/* The last step of making a predictor, which returns `status`. */
static recsys_status finish(recsys_predictor *predictor, recsys_status status, recsys_predictor **out)
{
    if (status == RECSYS_OK)
        status = rs_reserve_workspaces(predictor, 1);
    if (status == RECSYS_OK)
        *out = predictor;
    else
        recsys_predictor_free(predictor);
    return status;
}

const rs_trend *rs_predictor_trend(const recsys_predictor *predictor)
{
    const rs_emphasis *emphasis = predictor->rules.emphasis;
    return emphasis && emphasis->trend.recent ? &emphasis->trend : NULL;
}

recsys_status rs_set_emphasis(recsys_predictor *predictor, const rs_trend *trend, const float *boosts)
{
    const rs_serving *serving = predictor->serving;
    return rs_rules_set_emphasis(&predictor->rules, serving->scorer, serving->settings.run.simd, trend,
                                 serving->settings.timing.trend, boosts);
}

/* The model's own counts serve, unless it has none or they are for another half-life. */
static recsys_status start_trend(recsys_predictor *predictor)
{
    const rs_serving *serving = predictor->serving;
    const rs_trend *own = &serving->model->trend;
    const double half_life = serving->settings.timing.trend_half_life;
    if (!(serving->settings.timing.trend > 0))
        return RECSYS_OK;
    if (own->recent && (isnan(half_life) || half_life == own->half_life))
        return rs_set_emphasis(predictor, own, NULL);
    RS_TRY(rs_require_histories(serving, "count a trend that its model does not hold"));
    rs_trend counted = {0};
    recsys_status status =
        rs_trend_count(&counted, serving->histories.urm, &serving->model->settings.treatment, half_life);
    if (status == RECSYS_OK)
        status = rs_set_emphasis(predictor, &counted, NULL);
    rs_trend_free(&counted);
    return status;
}

static recsys_status (*const new_scorer[])(const recsys_model *model, int32_t simd, rs_scorer **out) = {
    [RECSYS_FILE_SLIM] = rs_slim_scorer_new,
    [RECSYS_FILE_MF] = rs_factor_scorer_new,
    [RECSYS_FILE_POPULAR] = rs_popularity_scorer_new,
    [RECSYS_FILE_BLEND] = rs_blend_scorer_new,
};

recsys_status rs_scorer_new(const recsys_model *model, int32_t simd, rs_scorer **out)
{
    return new_scorer[model->kind->code](model, simd, out);
}

static recsys_status fill_predictor(recsys_predictor *predictor, const recsys_model *model, const recsys_urm *histories,
                                    const rs_predictor_settings *settings)
{
    RS_TRY(RS_CALLOC(predictor->serving, 1));
    rs_serving *serving = predictor->serving;
    serving->model = model;
    serving->settings = *settings;
    RS_TRY(rs_run_prepare(&serving->settings.run, NULL));
    RS_TRY(rs_scorer_new(model, serving->settings.run.simd, &serving->scorer));
    RS_TRY(prepare_serving(serving, histories));
    return start_trend(predictor);
}

static recsys_status from_settings(const recsys_model *model, const recsys_urm *histories,
                                   const call_settings *settings, recsys_predictor **out)
{
    RS_TRY(rs_model_require_whole(model, "a predictor"));
    recsys_predictor *predictor = NULL;
    RS_TRY(RS_CALLOC(predictor, 1));
    return finish(predictor, fill_predictor(predictor, model, histories, &settings->predictor), out);
}

recsys_status recsys_predictor_from_model(const recsys_model *model, const recsys_urm *histories,
                                          const recsys_options *options, recsys_predictor **out)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(model);
    RS_REQUIRE(out);
    call_settings settings = {0};
    RS_TRY(rs_options_read(options, &model_table, &settings));
    return from_settings(model, histories, &settings, out);
}

recsys_status recsys_predictor_from_slim(const recsys_slim *model, const recsys_urm *histories,
                                         const recsys_options *options, recsys_predictor **out)
{
    return recsys_predictor_from_model(recsys_slim_as_model(model), histories, options, out);
}

recsys_status recsys_predictor_from_mf(const recsys_mf *model, const recsys_urm *histories,
                                       const recsys_options *options, recsys_predictor **out)
{
    return recsys_predictor_from_model(recsys_mf_as_model(model), histories, options, out);
}

recsys_status recsys_predictor_from_popularity(const recsys_urm *training, const recsys_urm *histories,
                                               const recsys_options *options, recsys_predictor **out)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(training);
    RS_REQUIRE(out);
    call_settings settings = {0};
    RS_TRY(rs_options_read(options, &popularity_table, &settings));
    recsys_options *fit = NULL;
    recsys_model *model = NULL;
    RS_TRY(recsys_options_parse("model=popular", &fit));
    recsys_status status = recsys_options_set_number(fit, "popularity_half_life", settings.common.popularity_half_life);
    const rs_timing *timing = &settings.predictor.timing;
    if (status == RECSYS_OK && timing->trend > 0)
        status = recsys_options_set_number(fit, "trend", timing->trend);
    if (status == RECSYS_OK && timing->trend_half_life > 0)
        status = recsys_options_set_number(fit, "trend_half_life", timing->trend_half_life);
    if (status == RECSYS_OK)
        status = recsys_fit(training, fit, &model);
    if (status == RECSYS_OK)
        status = from_settings(model, histories, &settings, out);
    recsys_model_free(model);
    recsys_options_free(fit);
    return status;
}

recsys_status recsys_predictor_open(const char *path, const recsys_urm *histories, const recsys_options *options,
                                    recsys_predictor **out)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(path);
    RS_REQUIRE(out);
    call_settings settings = {0};
    RS_TRY(rs_options_read(options, &file_table, &settings));
    recsys_options *load = NULL;
    recsys_model *model = NULL;
    RS_TRY(recsys_options_parse(settings.mmap ? "mmap=true" : "mmap=false", &load));
    recsys_status status = recsys_model_load(path, load, &model);
    if (status == RECSYS_OK)
        status = from_settings(model, histories, &settings, out);
    recsys_model_free(model);
    recsys_options_free(load);
    return status;
}

const recsys_model *recsys_predictor_model(const recsys_predictor *predictor)
{
    return predictor ? predictor->serving->model : NULL;
}

recsys_status recsys_predictor_clone(const recsys_predictor *predictor, recsys_predictor **out)
{
    RS_REQUIRE(predictor);
    RS_REQUIRE(out);
    recsys_predictor *clone = NULL;
    RS_TRY(RS_CALLOC(clone, 1));
    rs_retain(&predictor->serving->references);
    *clone = (recsys_predictor){predictor->serving, rs_rules_retain(&predictor->rules)};
    return finish(clone, RECSYS_OK, out);
}

static recsys_status refresh_trend(recsys_predictor *predictor, const recsys_urm *events)
{
    recsys_urm *aligned = NULL;
    rs_trend trend = {0};
    RS_TRY(rs_urm_align(events, rs_urm_users(events), rs_predictor_items(predictor), &aligned));
    recsys_status status =
        rs_trend_copy(rs_predictor_trend(predictor), predictor->serving->n_items, predictor->serving->n_items, &trend);
    if (status == RECSYS_OK)
        status = rs_trend_refresh(&trend, aligned);
    if (status == RECSYS_OK)
        status = rs_set_emphasis(predictor, &trend, predictor->rules.emphasis->boosts);
    rs_trend_free(&trend);
    recsys_urm_free(aligned);
    return status;
}

recsys_status recsys_predictor_refresh_trend(const recsys_predictor *predictor, const recsys_urm *events,
                                             recsys_predictor **out)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(predictor);
    RS_REQUIRE(events);
    RS_REQUIRE(out);
    if (!rs_predictor_trend(predictor))
        return rs_fail(RECSYS_ERROR_ARGUMENT,
                       "the predictor follows no trend: give the option trend to it, or to the fit");
    recsys_predictor *clone = NULL;
    RS_TRY(recsys_predictor_clone(predictor, &clone));
    return finish(clone, refresh_trend(clone, events), out);
}

void recsys_predictor_free(recsys_predictor *predictor)
{
    if (!predictor)
        return;
    rs_free_workspaces(predictor);
    rs_rules_release(&predictor->rules);
    release_serving(predictor->serving);
    rs_free(predictor);
}
