/* The list of algorithms, and choosing from it. */
#include "model/algorithm.h"

/* The first is the default, and so is the first of each model. */
/* clang-format off */
#define ALGORITHMS(X) \
    X(rs_auto) \
    X(rs_slim_cd) \
    X(rs_slim_sgd) \
    X(rs_ease_dense) \
    X(rs_ease_sparse) \
    X(rs_item_knn) \
    X(rs_next_item_cd) \
    X(rs_next_item_cholesky) \
    X(rs_mf_als) \
    X(rs_mf_gibbs) \
    X(rs_mf_gd) \
    X(rs_mf_nonlinear_cg) \
    X(rs_mf_lbfgs) \
    X(rs_blend_of_models) \
    X(rs_popular_items)
/* clang-format on */

#define DECLARE(name) extern const rs_algorithm *const name;
#define ADDRESS(name) &(name),
ALGORITHMS(DECLARE)
static const rs_algorithm *const *const algorithms[] = {ALGORITHMS(ADDRESS)};

const rs_model_kind *rs_model_kind_of(int32_t code)
{
    for (int32_t k = 0; k < RS_COUNT(algorithms); k++)
        if ((*algorithms[k])->kind && (*algorithms[k])->kind->code == code)
            return (*algorithms[k])->kind;
    return NULL;
}

static bool allows(const char *given, const char *name)
{
    return !given || (name && rs_find_word(name, given) == 0);
}

static bool accepts(const rs_algorithm *algorithm, const char *name)
{
    return rs_find_word(RS_COMMON_OPTION_NAMES, name) >= 0 || rs_find_word(algorithm->accepts, name) >= 0;
}

/* A name that its table lacks is left for rs_options_read to refuse. */
static recsys_status check_options(const rs_algorithm *algorithm, const recsys_options *options)
{
    for (int64_t k = 0; options && k < options->n_entries; k++) {
        const char *name = options->entries[k].name;
        if (rs_option_named(algorithm->table(), name) && !accepts(algorithm, name))
            return rs_fail(RECSYS_ERROR_OPTION, "option %s does not apply to solver=%s of model=%s", name,
                           algorithm->solver, algorithm->model);
    }
    return RECSYS_OK;
}

static recsys_status refuse_choice(const rs_model_kind *kind, const char *model, const char *solver)
{
    rs_set_error("option%s%.64s%s%.64s: expected model (solver) to be one of", model ? " model=" : "",
                 model ? model : "", solver ? " solver=" : "", solver ? solver : "");
    for (int32_t k = 0; k < RS_COUNT(algorithms); k++) {
        const rs_algorithm *each = *algorithms[k];
        if (!kind || each->kind == kind)
            rs_set_error("%s %s (%s)", recsys_last_error(), each->model, each->solver ? each->solver : "none");
    }
    return RECSYS_ERROR_OPTION;
}

recsys_status rs_algorithm_choose(const rs_model_kind *kind, const recsys_options *options, const rs_algorithm **out)
{
    const char *model = recsys_options_get(options, "model"), *solver = recsys_options_get(options, "solver");
    for (int32_t k = 0; k < RS_COUNT(algorithms); k++) {
        *out = *algorithms[k];
        if ((!kind || (*out)->kind == kind) && allows(model, (*out)->model) && allows(solver, (*out)->solver))
            return check_options(*out, options);
    }
    return refuse_choice(kind, model, solver);
}

recsys_status rs_algorithm_inherit(const rs_algorithm *algorithm, const recsys_options *shared, const char *names,
                                   recsys_options *own)
{
    for (int64_t k = 0; k < shared->n_entries; k++) {
        const rs_option_entry *entry = &shared->entries[k];
        if (!rs_option_named(algorithm->table(), entry->name) || !accepts(algorithm, entry->name) ||
            rs_options_find(own, entry->name))
            continue;
        if (!entry->text)
            RS_TRY(rs_options_set_handle(own, entry->name, entry->handle));
        else if (!names || rs_find_word(names, entry->name) >= 0)
            RS_TRY(recsys_options_set(own, entry->name, entry->text));
    }
    return recsys_options_set_progress(own, shared->progress, shared->progress_context);
}

recsys_status rs_algorithm_describe(const rs_algorithm *algorithm, const void *settings, const char *omitted,
                                    char **out)
{
    const recsys_option_table *table = algorithm->table();
    rs_text unused = {0}, text = {0};
    char *rest = NULL;
    recsys_status status = rs_text_append(&unused, "model|solver|%s", omitted);
    for (const rs_option *row = table->rows; status == RECSYS_OK && row < table->rows + table->n_rows; row++)
        if (!accepts(algorithm, row->name))
            status = rs_text_append(&unused, "|%s", row->name);
    if (status == RECSYS_OK)
        status = rs_options_describe(table, settings, unused.bytes, &rest);
    if (status == RECSYS_OK)
        status = rs_text_append(&text, "model=%s%s%s %s", algorithm->model, algorithm->solver ? " solver=" : "",
                                algorithm->solver ? algorithm->solver : "", rest);
    rs_free(unused.bytes);
    rs_free(rest);
    *out = text.bytes;
    return status;
}
