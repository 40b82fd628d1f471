/* Making, cloning and freeing predictors. */
#include "predict/predictor.h"

#include "urm/urm.h"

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
     "The value of an item that a query's history repeats; auto is last", .choices = "auto|last|sum|max|error"},
    {"fold_in", RS_BOOLEAN, offsetof(call_settings, predictor.fold_in), "false",
     .help = "Score every user from the history, even one whose factors the model holds"},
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
    recsys_urm_free(serving->histories);
    rs_free(serving->model_users);
    rs_popular_free(&serving->popular);
    rs_free(serving);
}

/* The users are those of the histories, and each is looked up among the model's, if it has any. */
static recsys_status match_users(rs_serving *serving)
{
    const rs_axis in_model = serving->scorer->users;
    serving->users = serving->histories ? rs_urm_users(serving->histories) : in_model;
    if (serving->settings.fold_in)
        return rs_require_histories(serving, "honour the option fold_in");
    if (!serving->scorer->methods->knows_user)
        return RECSYS_OK;
    RS_TRY(rs_axis_match_or_new(serving->users, in_model, "users", &serving->model_users));
    if (!serving->users.ids)
        serving->users.ids = in_model.ids;
    return RECSYS_OK;
}

static recsys_status prepare_serving(rs_serving *serving, const recsys_urm *histories)
{
    const rs_scorer *scorer = serving->scorer;
    serving->n_items = scorer->items.count;
    if (histories)
        RS_TRY(rs_urm_align(histories, rs_urm_users(histories), scorer->items, &serving->histories));
    RS_TRY(match_users(serving));
    if (serving->settings.backfill)
        RS_TRY(rs_popular_init(&serving->popular, serving->n_items, scorer->popularity, serving->settings.run.simd));
    return RECSYS_OK;
}

/* One more owner of `serving`. */
static recsys_status new_predictor(rs_serving *serving, recsys_predictor **out)
{
    recsys_predictor *predictor = NULL;
    RS_TRY(RS_CALLOC(predictor, 1));
    rs_retain(&serving->references);
    predictor->serving = serving;
    const recsys_status status = rs_reserve_workspaces(predictor, 1);
    if (status == RECSYS_OK)
        *out = predictor;
    else
        recsys_predictor_free(predictor);
    return status;
}

static recsys_status (*const new_scorer[])(const recsys_model *model, int32_t simd, rs_scorer **out) = {
    [RECSYS_FILE_SLIM] = rs_slim_scorer_new,
    [RECSYS_FILE_MF] = rs_factor_scorer_new,
    [RECSYS_FILE_POPULAR] = rs_popularity_scorer_new,
};

static recsys_status from_settings(const recsys_model *model, const recsys_urm *histories,
                                   const call_settings *settings, recsys_predictor **out)
{
    RS_TRY(rs_model_require_whole(model, "a predictor"));
    rs_serving *serving = NULL;
    RS_TRY(RS_CALLOC(serving, 1));
    serving->model = model;
    serving->settings = settings->predictor;
    recsys_status status = rs_run_prepare(&serving->settings.run, NULL);
    if (status == RECSYS_OK)
        status = new_scorer[model->kind->code](model, serving->settings.run.simd, &serving->scorer);
    if (status == RECSYS_OK)
        status = prepare_serving(serving, histories);
    if (status == RECSYS_OK)
        status = new_predictor(serving, out);
    release_serving(serving);
    return status;
}

recsys_status recsys_predictor_from_model(const recsys_model *model, const recsys_urm *histories,
                                          const recsys_options *options, recsys_predictor **out)
{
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
    RS_REQUIRE(training);
    RS_REQUIRE(out);
    call_settings settings = {0};
    RS_TRY(rs_options_read(options, &popularity_table, &settings));
    recsys_options *fit = NULL;
    recsys_model *model = NULL;
    RS_TRY(recsys_options_parse("model=popular", &fit));
    recsys_status status = recsys_options_set_number(fit, "popularity_half_life", settings.common.popularity_half_life);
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
    return new_predictor(predictor->serving, out);
}

void recsys_predictor_free(recsys_predictor *predictor)
{
    if (!predictor)
        return;
    rs_free_workspaces(predictor);
    release_serving(predictor->serving);
    rs_free(predictor);
}
