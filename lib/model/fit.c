/* Fitting and updating a model of any kind. */
#include "model/algorithm.h"

#include "model/joining.h"
#include "urm/fingerprint.h"

recsys_status rs_model_fit(const rs_model_kind *kind, const recsys_urm *ratings, const recsys_options *options,
                           void *out)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(ratings);
    RS_REQUIRE(out);
    const rs_algorithm *algorithm = NULL;
    recsys_model *model = NULL;
    RS_TRY(rs_algorithm_choose(kind, options, &algorithm));
    if (algorithm->choose)
        return algorithm->choose(ratings, options, out);
    RS_TRY(rs_model_new(algorithm->kind, &model));
    recsys_urm *joined = NULL;
    recsys_status status = rs_join_catalogue(options, ratings, &joined);
    if (status == RECSYS_OK)
        status = algorithm->fit(algorithm, joined ? joined : ratings, options, model);
    recsys_urm_free(joined);
    return rs_model_finish(model, status, out);
}

recsys_status recsys_fit(const recsys_urm *ratings, const recsys_options *options, recsys_model **out)
{
    return rs_model_fit(NULL, ratings, options, out);
}

static void release(void *model)
{
    recsys_model_free(model);
}

recsys_status recsys_options_set_warm_start(recsys_options *options, const recsys_model *model)
{
    RS_REQUIRE(options);
    RS_TRY(rs_model_require_whole(model, "a warm start"));
    const rs_handle handle =
        model ? (rs_handle){model->kind->type, model, &model->references, release} : (rs_handle){0};
    return rs_options_set_handle(options, "warm_start", handle);
}

const recsys_option_table *recsys_model_update_options(void)
{
    static const rs_option rows[] = {RS_RUN_OPTIONS(rs_update, run)};
    static const recsys_option_table table = {"an update", rows, RS_COUNT(rows)};
    return &table;
}

static recsys_status read_options(rs_update *update, const recsys_options *given)
{
    RS_TRY(rs_options_read(given, recsys_model_update_options(), update));
    RS_TRY(rs_run_prepare(&update->run, given));
    if (update->model->options[0] == '\0')
        return rs_fail(RECSYS_ERROR_ARGUMENT, "the model was made from weights, so it has no objective to update "
                                              "under: give it to recsys_slim_fit as warm_start");
    RS_TRY(recsys_options_parse(update->model->options, &update->options));
    for (int64_t k = 0; given && k < given->n_entries; k++)
        RS_TRY(recsys_options_set(update->options, given->entries[k].name, given->entries[k].text));
    return recsys_options_set_progress(update->options, update->run.progress, update->run.progress_context);
}

static void list_all(rs_index_list *list, int32_t count)
{
    for (list->count = 0; list->count < count; list->count++)
        list->indices[list->count] = list->count;
}

static recsys_status find_changes(rs_update *update)
{
    const recsys_model *model = update->model;
    RS_TRY(rs_check_model_axis(rs_model_items(model), rs_urm_items(update->before), "items"));
    RS_TRY(rs_urm_changes(update->before, update->after, &update->changes));
    if (model->fingerprint == 0) {
        /* It cannot tell which events it has missed. One that saw no ratings at all must take the caller's word. */
        if (rs_model_has_popularity(model)) {
            list_all(&update->changes.users, update->after->ratings.n_rows);
            list_all(&update->changes.items, update->after->ratings.n_columns);
        }
        return RECSYS_OK;
    }
    if (model->fingerprint != (int64_t)rs_fingerprint_csr(0, &update->before->ratings))
        return rs_fail(RECSYS_ERROR_ARGUMENT,
                       "`before` has %d users and %lld entries, but is not what the model was last fitted or updated "
                       "with, so events would be missed",
                       update->before->ratings.n_rows, (long long)rs_csr_n_entries(&update->before->ratings));
    return RECSYS_OK;
}

static recsys_status run_update(rs_update *update, const recsys_options *given, recsys_model *made)
{
    const rs_algorithm *algorithm = NULL;
    RS_TRY(read_options(update, given));
    RS_TRY(rs_algorithm_choose(made->kind, update->options, &algorithm));
    if (rs_option_named(algorithm->table(), "values") && !rs_options_find(update->options, "values"))
        RS_TRY(recsys_options_set(update->options, "values", "raw"));
    RS_TRY(find_changes(update));
    return algorithm->update ? algorithm->update(algorithm, update, made)
                             : algorithm->fit(algorithm, update->after, update->options, made);
}

recsys_status recsys_model_update(const recsys_model *model, const recsys_urm *before, const recsys_urm *after,
                                  const recsys_options *options, recsys_model **out)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(model);
    RS_REQUIRE(before);
    RS_REQUIRE(after);
    RS_REQUIRE(out);
    RS_TRY(rs_model_require_whole(model, "an update"));
    recsys_model *made = NULL;
    RS_TRY(rs_model_new(model->kind, &made));
    recsys_urm *joined[2] = {NULL, NULL};
    recsys_status status = model->features ? rs_join_model(model, before, &joined[0]) : RECSYS_OK;
    if (status == RECSYS_OK && model->features)
        status = rs_join_model(model, after, &joined[1]);
    rs_update update = {model, joined[0] ? joined[0] : before, joined[1] ? joined[1] : after};
    if (status == RECSYS_OK)
        status = run_update(&update, options, made);
    rs_changes_free(&update.changes);
    recsys_options_free(update.options);
    recsys_urm_free(joined[0]);
    recsys_urm_free(joined[1]);
    return rs_model_finish(made, status, out);
}

static recsys_status add_items(rs_update *update, const recsys_catalogue *catalogue, const recsys_options *given,
                               recsys_model *made)
{
    const recsys_model *old = update->model;
    const rs_algorithm *algorithm = NULL;
    if (old->features) {
        RS_TRY(read_options(update, given));
        RS_TRY(rs_algorithm_choose(made->kind, update->options, &algorithm));
    }
    if (!algorithm || !algorithm->add_items)
        return rs_fail(RECSYS_ERROR_ARGUMENT, "the model was fitted without a catalogue, so it knows no features to "
                                              "place new items by: see recsys_options_set_catalogue");
    RS_TRY(rs_model_describe_with(made, old, catalogue));
    RS_TRY(recsys_options_set_catalogue(update->options, catalogue));
    made->report = old->report;
    return algorithm->add_items(algorithm, old, update->options, made);
}

recsys_status recsys_model_add_items(const recsys_model *model, const recsys_catalogue *catalogue,
                                     const recsys_options *options, recsys_model **out)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(model);
    RS_REQUIRE(catalogue);
    RS_REQUIRE(out);
    RS_TRY(rs_model_require_whole(model, "adding items"));
    recsys_model *made = NULL;
    RS_TRY(rs_model_new(model->kind, &made));
    rs_update update = {model};
    const recsys_status status = add_items(&update, catalogue, options, made);
    recsys_options_free(update.options);
    return rs_model_finish(made, status, out);
}
