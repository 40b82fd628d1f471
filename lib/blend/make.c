/* Making a blend: from fitted members, by fitting them, or by updating them. */
#include "blend/blend.h"

#include <recsys/predict.h>

#include "catalogue/catalogue.h"
#include "model/algorithm.h"

#include <string.h>

enum { SCALE_USERS = 1000, SCALE_LIST = 20 };

typedef struct {
    int32_t model;
    const char *members, *weights;
    const recsys_catalogue *catalogue;
    rs_model_settings common;
    rs_run run;
} blend_settings;

#define FIELD(name) offsetof(blend_settings, name)

const recsys_option_table *recsys_blend_options(void)
{
    static const rs_option rows[] = {
        {"model", RS_CHOICE, FIELD(model), "blend", "What to fit", .choices = "blend"},
        {"members", RS_TEXT, FIELD(members), NULL, "Each member's options, with ; between two members"},
        {"weights", RS_TEXT, FIELD(weights), NULL, "Each member's weight, with commas between; by default all are 1"},
        RS_CATALOGUE_OPTION(FIELD(catalogue)),
        RS_MODEL_OPTIONS(blend_settings, common),
        RS_RUN_OPTIONS(blend_settings, run),
        RS_MEMORY_OPTION(blend_settings, run),
    };
    static const recsys_option_table table = {"a blend", rows, RS_COUNT(rows)};
    return &table;
}

typedef struct {
    int32_t users[SCALE_USERS], counts[SCALE_USERS], items[SCALE_USERS * SCALE_LIST];
    float scores[SCALE_USERS * SCALE_LIST];
} sample_lists;

static recsys_status measure_scale(recsys_predictor *predictor, int32_t n_users, sample_lists *lists, double *scale)
{
    const int32_t n_sampled = (int32_t)rs_min(n_users, SCALE_USERS);
    for (int32_t k = 0; k < n_sampled; k++)
        lists->users[k] = (int32_t)((int64_t)k * n_users / n_sampled);
    RS_TRY(recsys_recommend(predictor, n_sampled, lists->users, SCALE_LIST, NULL, lists->items, lists->scores,
                            lists->counts));
    double total = 0, count = 0;
    for (int32_t k = 0; k < n_sampled; k++) {
        for (int32_t rank = 0; rank < lists->counts[k]; rank++)
            total += fabsf(lists->scores[k * SCALE_LIST + rank]);
        count += lists->counts[k];
    }
    *scale = total > 0 ? fmin(fmax(total / count, RS_LEAST_SCALE), RS_MOST_SCALE) : 1;
    return RECSYS_OK;
}

static recsys_status scale_member(rs_member *member, const recsys_urm *ratings, const recsys_options *serving)
{
    recsys_predictor *predictor = NULL;
    sample_lists *lists = NULL;
    RS_TRY(RS_ALLOC(lists, 1));
    recsys_status status = recsys_predictor_from_model(member->model, ratings, serving, &predictor);
    if (status == RECSYS_OK)
        status = measure_scale(predictor, ratings->ratings.n_rows, lists, &member->scale);
    recsys_predictor_free(predictor);
    rs_free(lists);
    return status;
}

static recsys_status scale_members(rs_blend *blend, const recsys_urm *ratings, const blend_settings *settings)
{
    const rs_timing *timing = &blend->base.settings.timing;
    char text[160];
    rs_format(text, sizeof text, "threads=%d recency=%.17g recency_half_life=%.17g trend=0", settings->run.threads,
              fmax(timing->recency, 0), fmax(timing->recency_half_life, 0));
    recsys_options *serving = NULL;
    recsys_status status = recsys_options_parse(text, &serving);
    for (int32_t k = 0; status == RECSYS_OK && k < blend->n_members; k++)
        status = scale_member(&blend->members[k], ratings, serving);
    recsys_options_free(serving);
    return status;
}

static recsys_status list_members(const rs_blend *blend, rs_text *members, rs_text *weights)
{
    for (int32_t k = 0; k < blend->n_members; k++) {
        char digits[RS_NUMBER_SIZE];
        rs_format_number(blend->members[k].weight, digits);
        RS_TRY(rs_text_append(members, "%s%s", k > 0 ? "; " : "", blend->members[k].model->options));
        RS_TRY(rs_text_append(weights, "%s%s", k > 0 ? "," : "", digits));
    }
    return RECSYS_OK;
}

/* The members' items may be more than those of the ratings. */
static recsys_status describe(rs_blend *blend, const recsys_urm *ratings, blend_settings settings)
{
    const recsys_model *first = blend->members[0].model;
    rs_text members = {0}, weights = {0};
    char *options = NULL;
    recsys_urm *aligned = NULL;
    recsys_status status = list_members(blend, &members, &weights);
    settings.members = members.bytes;
    settings.weights = weights.bytes;
    settings.common.treatment = rs_blend_treatment(blend);
    settings.common.timing = rs_timing_override(first->settings.timing, &settings.common.timing);
    if (status == RECSYS_OK)
        status = rs_options_describe(recsys_blend_options(), &settings, "seed", &options);
    if (status == RECSYS_OK)
        status = rs_urm_align(ratings, rs_urm_users(ratings), rs_model_items(first), &aligned);
    if (status == RECSYS_OK)
        status = rs_model_describe(&blend->base, aligned, &settings.common, options);
    if (status == RECSYS_OK && !blend->base.features)
        status = rs_features_copy(first->features, first->n_items, NULL, &blend->base.features);
    rs_ids_release(blend->base.item_ids);
    blend->base.item_ids = rs_ids_retain(first->item_ids);
    blend->base.fingerprint = first->fingerprint;
    recsys_urm_free(aligned);
    rs_free(options);
    rs_free(weights.bytes);
    rs_free(members.bytes);
    return status;
}

/* The last step of every maker, once the members and their weights are in place. */
static recsys_status finish(rs_blend *blend, const recsys_urm *ratings, const blend_settings *settings)
{
    RS_TRY(rs_blend_check_members(blend));
    RS_TRY(describe(blend, ratings, *settings));
    RS_TRY(scale_members(blend, ratings, settings));
    blend->base.report.converged = true;
    for (int32_t k = 0; k < blend->n_members; k++)
        blend->base.report.converged &= blend->members[k].model->report.converged;
    return rs_blend_make_parts(blend);
}

static recsys_status read_settings(const recsys_options *options, blend_settings *settings)
{
    *settings = (blend_settings){0};
    RS_TRY(rs_options_read(options, recsys_blend_options(), settings));
    return rs_run_prepare(&settings->run, options);
}

static bool is_weight(double weight)
{
    return weight >= RS_LEAST_WEIGHT && weight <= RS_MOST_WEIGHT;
}

recsys_status recsys_blend(int32_t n_members, const recsys_model *const *members, const double *weights,
                           const recsys_urm *ratings, const recsys_options *options, recsys_model **out)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(members);
    RS_REQUIRE(ratings);
    RS_REQUIRE(out);
    if (n_members < 1 || n_members > RECSYS_MAX_MEMBERS)
        return rs_fail(RECSYS_ERROR_ARGUMENT, "n_members is %d: expected 1 to %d", n_members, RECSYS_MAX_MEMBERS);
    for (int32_t k = 0; k < n_members; k++) {
        if (!members[k])
            return rs_fail(RECSYS_ERROR_ARGUMENT, "members[%d] is NULL", k);
        if (weights && !is_weight(weights[k]))
            return rs_fail(RECSYS_ERROR_ARGUMENT, "weights[%d] is %g: expected %g to %g", k, weights[k],
                           RS_LEAST_WEIGHT, RS_MOST_WEIGHT);
    }
    blend_settings settings;
    RS_TRY(rs_options_refuse(options, "members|weights|catalogue|values|value_scale|value_cap",
                             "members that are fitted"));
    RS_TRY(read_settings(options, &settings));
    rs_blend *blend = NULL;
    RS_TRY(rs_model_new(&rs_blend_kind, &blend));
    for (; blend->n_members < n_members; blend->n_members++)
        blend->members[blend->n_members] =
            (rs_member){rs_model_retain(members[blend->n_members]), weights ? weights[blend->n_members] : 1};
    return rs_model_finish(blend, finish(blend, ratings, &settings), out);
}

/* The length of the first member's options: up to a ; that is outside quotes. */
static size_t member_length(const char *text)
{
    const char *end = text + strcspn(text, ";\"");
    while (*end == '"' && strchr(end + 1, '"')) {
        end = strchr(end + 1, '"') + 1;
        end += strcspn(end, ";\"");
    }
    return (size_t)(end - text) + (*end == '"' ? strlen(end) : 0);
}

/* Parses each member's options, for the caller to free, and sees that they name a model which takes them. */
static recsys_status read_members(const char *text, const recsys_options *shared, recsys_options **members,
                                  int32_t *count)
{
    if (!text)
        return rs_fail(RECSYS_ERROR_OPTION, "model=blend needs an option such as members=\"model=slim; model=mf\"");
    for (bool has_more = true; has_more; ++*count) {
        if (*count == RECSYS_MAX_MEMBERS)
            return rs_fail(RECSYS_ERROR_OPTION, "option members: a blend has at most %d", RECSYS_MAX_MEMBERS);
        const size_t length = member_length(text);
        rs_text own = {0};
        RS_TRY(rs_text_append(&own, "%.*s", (int)length, text));
        const recsys_status status = recsys_options_parse(own.bytes, &members[*count]);
        rs_free(own.bytes);
        RS_TRY(status);
        const rs_algorithm *algorithm = NULL;
        RS_TRY(rs_algorithm_choose(NULL, members[*count], &algorithm));
        if (!algorithm->kind || algorithm->kind == &rs_blend_kind)
            return rs_fail(RECSYS_ERROR_OPTION, "option members: member %d must name one model, as in model=slim",
                           *count);
        RS_TRY(rs_algorithm_inherit(algorithm, shared, "threads|simd|seed|memory_limit|values|value_scale|value_cap",
                                    members[*count]));
        has_more = text[length] == ';';
        text += length + has_more;
    }
    return RECSYS_OK;
}

static recsys_status read_weights(const char *text, int32_t count, rs_member *members)
{
    const char *next = text;
    for (int32_t k = 0; k < count; k++) {
        char *end = NULL;
        members[k].weight = text ? rs_strtod(next, &end) : 1;
        if (text && (!is_weight(members[k].weight) || *end != (k + 1 < count ? ',' : '\0')))
            return rs_fail(RECSYS_ERROR_OPTION,
                           "option weights=%.64s: expected %d numbers from %g to %g, with commas between", text, count,
                           RS_LEAST_WEIGHT, RS_MOST_WEIGHT);
        next = text ? end + 1 : NULL;
    }
    return RECSYS_OK;
}

static recsys_status fit(const rs_algorithm *self, const recsys_urm *ratings, const recsys_options *options,
                         recsys_model *model)
{
    (void)self;
    rs_blend *blend = (rs_blend *)model;
    blend_settings settings;
    RS_TRY(read_settings(options, &settings));
    recsys_options *members[RECSYS_MAX_MEMBERS] = {0};
    recsys_status status = read_members(settings.members, options, members, &blend->n_members);
    if (status == RECSYS_OK)
        status = read_weights(settings.weights, blend->n_members, blend->members);
    for (int32_t k = 0; status == RECSYS_OK && k < blend->n_members; k++)
        status = recsys_fit(ratings, members[k], &blend->members[k].model);
    for (int32_t k = 0; k < RECSYS_MAX_MEMBERS; k++)
        recsys_options_free(members[k]);
    return status == RECSYS_OK ? finish(blend, ratings, &settings) : status;
}

/* Those of `options` that say how to run, for the caller to free. */
static recsys_status run_options(const recsys_options *options, recsys_options **out)
{
    RS_TRY(recsys_options_copy(NULL, out));
    const recsys_option_table *table = recsys_model_update_options();
    for (const rs_option *row = table->rows; row < table->rows + table->n_rows; row++)
        RS_TRY(recsys_options_set(*out, row->name, recsys_options_get(options, row->name)));
    return recsys_options_set_progress(*out, options->progress, options->progress_context);
}

static recsys_status update(const rs_algorithm *self, const rs_update *given, recsys_model *model)
{
    (void)self;
    const rs_blend *old = (const rs_blend *)given->model;
    rs_blend *blend = (rs_blend *)model;
    blend_settings settings;
    RS_TRY(read_settings(given->options, &settings));
    recsys_options *run = NULL;
    recsys_status status = run_options(given->options, &run);
    blend->n_members = old->n_members;
    for (int32_t k = 0; status == RECSYS_OK && k < old->n_members; k++) {
        blend->members[k].weight = old->members[k].weight;
        status = recsys_model_update(old->members[k].model, given->before, given->after, run, &blend->members[k].model);
    }
    recsys_options_free(run);
    return status == RECSYS_OK ? finish(blend, given->after, &settings) : status;
}

/* The scales stay, as new items change few of the best scores. */
static recsys_status add_items(const rs_algorithm *self, const recsys_model *base, const recsys_options *options,
                               recsys_model *model)
{
    (void)self;
    const rs_blend *old = (const rs_blend *)base;
    rs_blend *blend = (rs_blend *)model;
    blend_settings settings;
    RS_TRY(read_settings(options, &settings));
    recsys_options *run = NULL;
    recsys_status status = run_options(options, &run);
    blend->n_members = old->n_members;
    for (int32_t k = 0; status == RECSYS_OK && k < old->n_members; k++) {
        blend->members[k] = (rs_member){NULL, old->members[k].weight, old->members[k].scale};
        status = recsys_model_add_items(old->members[k].model, settings.catalogue, run, &blend->members[k].model);
    }
    recsys_options_free(run);
    return status == RECSYS_OK ? rs_blend_make_parts(blend) : status;
}

static const rs_algorithm algorithm = {
    "blend", NULL,   &rs_blend_kind,        recsys_blend_options, "members|weights|catalogue|memory_limit",
    fit,     update, .add_items = add_items};
const rs_algorithm *const rs_blend_of_models = &algorithm;
