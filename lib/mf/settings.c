#include "mf/settings.h"

#include "catalogue/catalogue.h"
#include "mf/defaults.h"

#include <math.h>

#define FIELD(member) offsetof(rs_mf_settings, member)

/* The limits leave room for sums in single precision. */
/* clang-format off */
#define LOSS_OPTIONS                                                                                                   \
    {"feedback", RS_CHOICE, FIELD(feedback), "auto",                                                                   \
     "explicit fits ratings, implicit ranks from counts or clicks; auto is implicit if all values are equal, else an " \
     "error", .choices = "auto|explicit|implicit"},                                                                    \
    {"l2", RS_REAL, FIELD(loss.l2), "auto", "Weight of the penalty; auto follows the data, alpha and l2_exponent",     \
     .maximum = 1e20},                                                                                                 \
    {"l2_exponent", RS_REAL, FIELD(loss.l2_exponent), "auto",                                                          \
     "A row's penalty grows as its total confidence to this power; auto is 0.65 for explicit and 1 for implicit",      \
     .maximum = 2},                                                                                                    \
    {"bias_l2", RS_REAL, FIELD(loss.bias_l2), "auto",                                                                  \
     "Penalty on a bias, as a number of ratings; 0 is that of its row's factors; auto is 3, or 0 where l2 is given",   \
     .maximum = 1e20},                                                                                                 \
    {"alpha", RS_REAL, FIELD(loss.alpha), "auto",                                                                      \
     "Implicit feedback: a value r has confidence 1 + alpha |r|; auto follows the data", .maximum = 1e20},             \
    {"biases", RS_BOOLEAN, FIELD(loss.has_biases), "true",                                                             \
     "Explicit feedback: add the mean, and a bias for each user and item; factors given without any default to false"}
/* clang-format on */

static const rs_option fit_rows[] = {
    {"model", RS_CHOICE, FIELD(model), "mf", "Where this is given, feedback=auto is implicit whatever the values",
     .choices = "mf"},
    {"textbook", RS_CHOICE, FIELD(textbook), "auto",
     "true makes the other defaults add nothing to the objective: raw values, bias_l2=0 and item_exponent=0. auto is "
     "true if "
     "l2 or alpha is given",
     .choices = "auto|true|false", .is_transient = true},
    LOSS_OPTIONS,
    {"item_exponent", RS_REAL, FIELD(loss.item_exponent), "auto",
     "Implicit feedback: an item's alpha falls as its number of entries to this power; auto is up to 0.3, or 0 where "
     "alpha or l2 is given",
     .maximum = 1},
    {"factors", RS_INT32, FIELD(factors), "auto",
     "Length of each user's and item's vector; auto is 128, 127 with biases or 31 for gibbs, or fewer for a small "
     "matrix",
     .minimum = 1, .maximum = RS_MAX_FACTORS},
    {"solver", RS_CHOICE, FIELD(solver), "als",
     "als solves for items and users in turn, gibbs samples them and learns its penalties; the others move all at once",
     .choices = "als|gibbs|gd|nonlinear_cg|lbfgs"},
    {"row_solver", RS_CHOICE, FIELD(row_solver), "auto",
     "How als solves for a row: by a few steps of conjugate gradient, or exactly", .choices = "auto|cg|cholesky"},
    {"cg_steps", RS_INT32, FIELD(cg_steps), "auto",
     "Steps for each row and iteration with row_solver=cg; auto is 2, or more for ill-conditioned rows", .minimum = 1,
     .maximum = RS_MAX_FACTORS},
    {"max_iterations", RS_INT32, FIELD(max_iterations), "auto",
     "Most iterations; auto is 100 for als and gibbs, and 2000 for the others", .minimum = 1, .maximum = INT32_MAX},
    {"tolerance", RS_REAL, FIELD(tolerance), "auto",
     "Stop when the objective's relative fall is under this, or with 0 never; auto is 1e-4 for als and 1e-5 for the "
     "others",
     .maximum = 1},
    RS_MEMORY_OPTION(rs_mf_settings, run),
    {"warm_start", RS_HANDLE, FIELD(warm_start), NULL, "A model to start from", .choices = "recsys_mf"},
    RS_CATALOGUE_OPTION(FIELD(catalogue)),
    {"feature_weight", RS_REAL, FIELD(feature_weight), "auto",
     "With a catalogue and als: how much of an item's vector its features may explain, against the rest; auto is 2",
     1e-6, 1e6},
    RS_MODEL_OPTIONS(rs_mf_settings, common),
    RS_RUN_OPTIONS(rs_mf_settings, run),
};
static const recsys_option_table fit_table = {"recsys_mf_fit", fit_rows, RS_COUNT(fit_rows)};

static const rs_option from_factors_rows[] = {
    LOSS_OPTIONS,
    RS_POPULARITY_OPTION(rs_mf_settings, common),
    RS_RUN_OPTIONS(rs_mf_settings, run),
};
static const recsys_option_table from_factors_table = {"recsys_mf_from_factors", from_factors_rows,
                                                       RS_COUNT(from_factors_rows)};

static const rs_option solve_rows[] = {RS_RUN_OPTIONS(rs_mf_settings, run)};
static const recsys_option_table solve_table = {"solving for a model's rows", solve_rows, RS_COUNT(solve_rows)};

const rs_tuning_range rs_mf_ranges[] = {
    {"factors", 4, 256, 2},
    {"l2", 0.001, 1000, 2, .is_relative = true, .beside = "alpha"},
    {"l2", 0.001, 1000, 1.4, .is_relative = true},
    {"item_exponent", 0, 1, 0.2},
    {"alpha", 0.01, 100, 2, .is_relative = true},
    {NULL},
};

const recsys_option_table *recsys_mf_fit_options(void)
{
    return &fit_table;
}

const recsys_option_table *recsys_mf_from_factors_options(void)
{
    return &from_factors_table;
}

const recsys_option_table *recsys_mf_solve_options(void)
{
    return &solve_table;
}

static recsys_status settle_loss(const recsys_options *options, const rs_rating_summary *ratings,
                                 rs_mf_settings *settings)
{
    rs_loss *loss = &settings->loss;
    loss->is_implicit = settings->feedback == RS_FEEDBACK_IMPLICIT;
    if (!loss->is_implicit)
        RS_TRY(rs_options_refuse(options, "alpha|item_exponent", "feedback=explicit"));
    else if (loss->has_biases)
        RS_TRY(rs_options_refuse(options, "biases", "feedback=implicit, which has none"));
    loss->has_biases &= !loss->is_implicit;
    if (!loss->has_biases && loss->bias_l2 > 0)
        RS_TRY(rs_options_refuse(options, "bias_l2", "a model without biases"));
    loss->mean = loss->has_biases ? (float)ratings->mean : 0;
    rs_mf_default_loss(ratings, rs_is_textbook(options), loss);
    return RECSYS_OK;
}

static recsys_status refuse_to_guess(const recsys_options *options, const rs_rating_summary *ratings)
{
    if (ratings->min == ratings->max || rs_options_find(options, "model"))
        return RECSYS_OK;
    return rs_fail(RECSYS_ERROR_OPTION,
                   "the values run from %g to %g, so the option feedback must be given: feedback=explicit to "
                   "predict ratings such as stars, feedback=implicit to rank from counts such as plays",
                   ratings->min, ratings->max);
}

static recsys_status settle_feedback(const recsys_options *options, const rs_rating_summary *ratings,
                                     rs_mf_settings *settings)
{
    if (ratings->n_entries == 0)
        return rs_fail(RECSYS_ERROR_DATA, "there are no ratings to fit");
    if (settings->feedback == RS_FEEDBACK_AUTO) {
        RS_TRY(refuse_to_guess(options, ratings));
        settings->feedback = RS_FEEDBACK_IMPLICIT;
    }
    if (settings->feedback == RS_FEEDBACK_IMPLICIT && ratings->max <= 0)
        return rs_fail(RECSYS_ERROR_DATA, "feedback=implicit has nothing to learn from: no value is above 0");
    return RECSYS_OK;
}

static recsys_status settle_solver(const recsys_options *options, const rs_rating_summary *ratings,
                                   rs_mf_settings *settings)
{
    const rs_mf_algorithm *algorithm = settings->algorithm;
    if (settings->max_iterations == RS_AUTO)
        settings->max_iterations = algorithm->max_iterations;
    if (isnan(settings->tolerance))
        settings->tolerance = algorithm->tolerance;
    return algorithm->settle ? algorithm->settle(options, ratings, settings) : RECSYS_OK;
}

/* Rows are padded to whole vectors, and for a few factors the widest vectors waste more than they gain. */
static void narrow_simd(rs_mf_settings *settings)
{
    const int64_t width = settings->factors + settings->loss.has_biases;
    if (settings->run.simd == RS_SIMD_AVX512 && 4 * rs_round_up(width, 8) <= 3 * rs_round_up(width, 16))
        settings->run.simd = RS_SIMD_AVX2;
}

recsys_status rs_mf_read_settings(const rs_algorithm *algorithm, const recsys_options *options,
                                  const recsys_urm *ratings, rs_mf_settings *out, recsys_urm **treated)
{
    *out = (rs_mf_settings){.algorithm = (const rs_mf_algorithm *)algorithm};
    RS_TRY(rs_options_read(options, &fit_table, out));
    if (out->feedback == RS_FEEDBACK_AUTO && out->algorithm->fits_only_ratings)
        out->feedback = RS_FEEDBACK_EXPLICIT;
    if (ratings->features) {
        out->features = rs_csr_size_of(&ratings->features->matrix);
        out->feature_weight = isnan(out->feature_weight) ? RS_DEFAULT_FEATURE_WEIGHT : out->feature_weight;
    } else if (!isnan(out->feature_weight)) {
        return rs_options_refuse(options, "feature_weight", "a fit without a catalogue");
    }
    out->may_choose_simd = out->run.simd == RS_SIMD_AUTO;
    RS_TRY(rs_run_prepare(&out->run, options));
    if (out->feedback == RS_FEEDBACK_AUTO && ratings->ratings.values) { /* before the treatment makes them all alike */
        rs_rating_summary given;
        RS_TRY(rs_summarise_ratings(&ratings->ratings, &given));
        RS_TRY(refuse_to_guess(options, &given));
    }
    RS_TRY(rs_treat_for_fit(ratings, options, out->feedback == RS_FEEDBACK_EXPLICIT, &out->common.treatment, &out->run,
                            treated));
    out->has_no_outliers = out->common.treatment.values == RS_VALUES_CAPPED || ratings->half_life > 0;
    return RECSYS_OK;
}

recsys_status rs_mf_settle(const recsys_options *options, const rs_rating_summary *given, rs_mf_settings *settings)
{
    /* After decay most values are next to nothing, and it is the few large ones that set the scale. */
    rs_rating_summary summary = *given;
    const rs_rating_summary *ratings = &summary;
    if (settings->has_no_outliers)
        summary.mean_size = fmax(summary.mean_size, summary.biased_size / 2);
    RS_TRY(settle_feedback(options, ratings, settings));
    RS_TRY(settle_loss(options, ratings, settings));
    RS_TRY(settle_solver(options, ratings, settings));
    if (settings->factors == RS_AUTO)
        settings->factors = rs_mf_default_factors(ratings, &settings->loss);
    if (settings->may_choose_simd)
        narrow_simd(settings);
    return RECSYS_OK;
}

void rs_mf_begin_fit(const rs_mf_settings *settings, const rs_rating_summary *ratings, rs_convergence *convergence,
                     rs_factorisation *fit)
{
    *convergence = (rs_convergence){settings->max_iterations,
                                    settings->tolerance,
                                    settings->algorithm->patience,
                                    {&settings->run, settings->max_iterations, .may_stop = true}};
    *fit = (rs_factorisation){settings->loss, &settings->run, convergence, rs_rating_spread(ratings, &settings->loss)};
    fit->loss.item_exponent = 0;
    fit->feature_weight = settings->feature_weight;
}

recsys_status rs_mf_from_factors_settings(const recsys_options *options, const rs_rating_summary *ratings,
                                          bool biases_given, rs_mf_settings *out)
{
    *out = (rs_mf_settings){0};
    RS_TRY(rs_options_read(options, &from_factors_table, out));
    RS_TRY(rs_run_prepare(&out->run, options));
    if (out->feedback == RS_FEEDBACK_AUTO)
        return rs_fail(RECSYS_ERROR_OPTION, "the option feedback must be given, as explicit or implicit: it says how "
                                            "to solve for new users and items");
    if (!rs_options_find(options, "biases"))
        out->loss.has_biases = biases_given;
    RS_TRY(settle_loss(options, ratings, out));
    if (biases_given && !out->loss.has_biases)
        return rs_fail(RECSYS_ERROR_ARGUMENT, "a mean or biases are given, but a model with %s has none",
                       out->loss.is_implicit ? "feedback=implicit" : "biases=false");
    return RECSYS_OK;
}

recsys_status rs_mf_solve_settings(const recsys_options *options, rs_run *out)
{
    rs_mf_settings settings = {0};
    RS_TRY(rs_options_read(options, &solve_table, &settings));
    *out = settings.run;
    return rs_run_prepare(out, options);
}

recsys_status rs_mf_record_settings(const rs_mf_settings *settings, const rs_rating_summary *summary, recsys_mf *model,
                                    char **text)
{
    model->loss = settings->loss;
    model->base.predicts_ratings = !model->loss.is_implicit;
    if (model->base.predicts_ratings && summary->n_entries > 0) {
        model->base.min_rating = summary->min;
        model->base.max_rating = summary->max;
    }
    const char *unused = model->loss.is_implicit  ? "bias_l2"
                         : model->loss.has_biases ? "alpha|item_exponent"
                                                  : "alpha|item_exponent|bias_l2";
    return settings->algorithm ? rs_algorithm_describe(&settings->algorithm->base, settings, unused, text)
                               : rs_options_describe(&from_factors_table, settings, unused, text);
}

recsys_status rs_mf_record(const rs_mf_settings *settings, const recsys_urm *urm, const rs_rating_summary *summary,
                           recsys_mf *model)
{
    model->user_ids = urm ? rs_ids_retain(urm->user_ids) : NULL;
    char *text = NULL;
    RS_TRY(rs_mf_record_settings(settings, summary, model, &text));
    model->base.settings = settings->common;
    const recsys_status status = urm ? rs_model_describe(&model->base, urm, &settings->common, text)
                                     : rs_model_set_items(&model->base, (rs_axis){model->items.n_rows}, text);
    rs_free(text);
    return status;
}
