/* Searching the options of one algorithm. */
#include "mf/mf.h"
#include "slim/slim.h"
#include "tune/search.h"

#define FIELD(name) offsetof(rs_tuner, name)

const recsys_option_table *recsys_tune_options(void)
{
    static const rs_option rows[] = {
        {"metric", RS_TEXT, FIELD(validation.settings.metric), "auto",
         "What to optimise; auto is rmse for a model of ratings, else ndcg@20"},
        {"trials", RS_INT32, FIELD(max_trials), "30", "The most trials", .minimum = 1, .maximum = 10000},
        {"seconds", RS_REAL, FIELD(seconds), "auto",
         "Time budget, which only the first trial may overrun; auto is none", .maximum = DBL_MAX},
        {"ranges", RS_TEXT, FIELD(ranges_text), "",
         "Ranges to add to the built-in ones or replace them: \"l2=10..1000 ...\""},
        RS_VALIDATION_OPTIONS(rs_tuner, validation.settings),
        {"check_every", RS_INT32, FIELD(check_every), "auto",
         "Factor models: iterations between two scores; auto is half of those done", .minimum = 1, .maximum = 10000},
        {"patience", RS_INT32, FIELD(patience), "2", "Factor models: scores in a row without a gain that end a trial",
         .minimum = 1, .maximum = INT32_MAX},
        RS_THREADS_OPTION(rs_tuner, run, "auto"),
        RS_SEED_OPTION(rs_tuner, run),
    };
    static const recsys_option_table table = {"tuning", rows, RS_COUNT(rows)};
    return &table;
}

typedef struct {
    rs_tuner tuner;
    rs_space space;
    recsys_options *start; /* the first trial's options */
    rs_recipe first;
} job;

/* The first trial is in the middle of each of the caller's ranges. */
static recsys_status prepare(job *self, const rs_algorithm *algorithm, const recsys_options *fixed)
{
    rs_tuner *tuner = &self->tuner;
    const recsys_status status = recsys_options_parse(tuner->ranges_text, &tuner->ranges);
    if (status != RECSYS_OK)
        return rs_fail(status, "option ranges: %s", recsys_last_error());
    RS_TRY(rs_space_add_ranges(&self->space, tuner, algorithm));
    RS_TRY(recsys_options_copy(fixed, &self->start));
    RS_TRY(recsys_options_set(self->start, "solver", algorithm->solver));
    RS_TRY(rs_keep_treatment(algorithm, self->start));
    for (const rs_dimension *each = self->space.dimensions; each < self->space.dimensions + self->space.n_dimensions;
         each++)
        RS_TRY(recsys_options_set_number(self->start, each->name, rs_dimension_move(each, NAN, 0)));
    return rs_recipe_add_new(&self->first, algorithm->kind, self->start, "", NULL);
}

static recsys_status search(job *self)
{
    rs_tuner *tuner = &self->tuner;
    double score = NAN;
    RS_TRY(rs_tuner_try(tuner, &self->first, "", 0, &score));
    rs_recipe_free(&self->first);
    if (tuner->table->n_trials == 0)
        return rs_fail(RECSYS_ERROR_CANCELLED, "tuning was ended by the progress callback after 0 trials");
    RS_TRY(rs_search_treatments(tuner, self->start, ""));
    RS_TRY(rs_space_add_built_in(&self->space, tuner));
    RS_TRY(rs_search(tuner, &self->space));
    return rs_tuner_conclude(tuner);
}

static recsys_status run(job *self, const rs_model_kind *kind, const recsys_urm *train, const recsys_urm *validation,
                         const recsys_options *fixed, const recsys_options *options)
{
    rs_tuner *tuner = &self->tuner;
    const rs_algorithm *algorithm = NULL;
    RS_TRY(rs_algorithm_choose(kind, fixed, &algorithm));
    if (!algorithm->kind)
        return rs_fail(RECSYS_ERROR_OPTION, "the fixed options must name a model, as in model=slim: it is recsys_fit "
                                            "that chooses among them");
    RS_TRY(rs_options_read(options, recsys_tune_options(), tuner));
    if (algorithm->early_stopping_unit == 0)
        RS_TRY(rs_options_refuse(options, "check_every|patience", "this kind of model"));
    if (validation)
        RS_TRY(rs_options_refuse(options, "validation|validation_fraction", "a validation set that is given"));
    RS_TRY(rs_tuner_start(tuner, train, fixed, options));
    RS_TRY(prepare(self, algorithm, fixed));
    RS_TRY(rs_validation_split(&tuner->validation, train, validation));
    RS_TRY(search(self));

    recsys_tuning *table = tuner->table;
    table->metric = rs_copy_text(tuner->validation.settings.metric);
    RS_TRY(table->metric ? recsys_options_copy(fixed, &table->best_options) : RECSYS_ERROR_MEMORY);
    RS_TRY(rs_options_overlay(table->best_options, tuner->best.members->options));
    return rs_options_overlay(table->best_options, tuner->best.timing);
}

static recsys_status tune(const rs_model_kind *kind, const recsys_urm *train, const recsys_urm *validation,
                          const recsys_options *fixed, const recsys_options *options, recsys_tuning **out)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(train);
    RS_REQUIRE(out);
    job *self = NULL;
    RS_TRY(RS_CALLOC(self, 1));
    const recsys_status status = run(self, kind, train, validation, fixed, options);
    if (status == RECSYS_OK) {
        *out = self->tuner.table;
        self->tuner.table = NULL;
    }
    rs_tuner_free(&self->tuner);
    rs_recipe_free(&self->first);
    recsys_options_free(self->start);
    rs_free(self);
    return status;
}

recsys_status recsys_tune(const recsys_urm *train, const recsys_urm *validation, const recsys_options *fixed,
                          const recsys_options *options, recsys_tuning **out)
{
    return tune(NULL, train, validation, fixed, options, out);
}

recsys_status recsys_slim_tune(const recsys_urm *train, const recsys_urm *validation, const recsys_options *fixed,
                               const recsys_options *options, recsys_tuning **out)
{
    return tune(&rs_slim_kind, train, validation, fixed, options, out);
}

recsys_status recsys_mf_tune(const recsys_urm *train, const recsys_urm *validation, const recsys_options *fixed,
                             const recsys_options *options, recsys_tuning **out)
{
    return tune(&rs_mf_kind, train, validation, fixed, options, out);
}
