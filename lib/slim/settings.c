#include "slim/settings.h"

#include "catalogue/catalogue.h"
#include "core/watch.h"
#include "model/joining.h"

#include <math.h>

#define FIELD(name) offsetof(rs_slim_settings, name)

static const rs_option rows[] = {
    {"model", RS_CHOICE, FIELD(model), "slim", "The model, whose first solver is the default",
     .choices = "slim|ease|knn|next_item"},
    {"solver", RS_CHOICE, FIELD(solver), "cd",
     "SLIM by coordinate descent or stochastic gradients, EASE exactly or approximately, or item-kNN",
     .choices = "cd|sgd|cholesky|sparse_cholesky|knn"},
    {"loss", RS_CHOICE, FIELD(loss), "all",
     "all counts unrated cells as 0, for top-N; observed fits only the ratings, and is implied by sgd",
     .choices = "all|observed"},
    {"centre", RS_CHOICE, FIELD(centre), "auto",
     "With loss=observed, fit what is left after the item's and the user's means; auto is true unless l1 or l2 is "
     "given",
     .choices = "auto|true|false"},
    {"textbook", RS_CHOICE, FIELD(textbook), "auto",
     "true makes the other defaults add nothing to the model: raw values, no weighting and all items. auto is true if "
     "l1 or l2 is given; knn also drops the weighting if given top_k or an option of its similarity",
     .choices = "auto|true|false", .is_transient = true},
    {"l1", RS_REAL, FIELD(l1), "auto", "Weight of the L1 penalty; auto follows the data", .maximum = RS_MAX_PENALTY},
    {"l2", RS_REAL, FIELD(l2), "auto", "Weight of the L2 penalty; auto follows the data", .maximum = RS_MAX_PENALTY},
    {"nonnegative", RS_BOOLEAN, FIELD(nonnegative), "true", "Allow no negative weight; EASE implies false"},
    {"top_k", RS_INT32, FIELD(top_k), "auto",
     "Weights kept for each target, the largest in size; 0 keeps all. auto suits the model", .maximum = INT32_MAX},
    {"tolerance", RS_REAL, FIELD(tolerance), "auto",
     "How near its optimum each target must come; auto suits the solver", .maximum = 1},
    {"max_iterations", RS_INT32, FIELD(max_iterations), "auto",
     "The most sweeps, epochs or steps for each target; auto suits the solver", .minimum = 1, .maximum = INT32_MAX},
    {"learning_rate", RS_REAL, FIELD(learning_rate), "auto",
     "Step of sgd on half the squared error; auto takes a safe one for each weight", .minimum = 1e-30, .maximum = 1e30},
    {"neighbours", RS_INT32, FIELD(neighbours), "auto",
     "Fit each target on only this many of its most similar items (fSLIM); 0 is all, and auto is all unless the data "
     "is large and no penalty is given",
     .maximum = INT32_MAX},
    {"neighbour_growth", RS_REAL, FIELD(neighbour_growth), "auto",
     "A target with p times the mean co-occurrences has p^neighbour_growth times the neighbours, from 1/4 to 4; auto "
     "is 0 if neighbours is given",
     .maximum = 1},
    {"similarity", RS_CHOICE, FIELD(similarity.kind), "cosine", "How knn and neighbours compare items",
     .choices = RS_SIMILARITY_CHOICES},
    {"shrinkage", RS_REAL, FIELD(similarity.shrinkage), "auto",
     "Added to the similarity's denominator, to discount thin evidence", .maximum = RS_MAX_PENALTY},
    {"asymmetry", RS_REAL, FIELD(similarity.asymmetry), "auto",
     "The history item's share of the denominator of cosine or pearson", .maximum = 1},
    {"tversky_alpha", RS_REAL, FIELD(similarity.alpha), "0.5", "Weight of the users who have only the history item",
     .maximum = 100},
    {"tversky_beta", RS_REAL, FIELD(similarity.beta), "0.5", "Weight of the users who have only the target",
     .maximum = 100},
    {"context", RS_REAL, FIELD(context), "5", "next_item: how many later events halve an event's weight in the fit",
     0.1, 100},
    {"backward", RS_REAL, FIELD(backward), "0.25",
     "next_item: the weight of also predicting each event from those after it; 1 is plain co-occurrence", .maximum = 1},
    {"weight_exponent", RS_REAL, FIELD(weight_exponent), "auto",
     "next_item: after the fit, each weight's size is raised to this power; auto falls as items have more events", 0.1,
     1},
    {"user_exponent", RS_REAL, FIELD(weighting.user_exponent), "auto",
     "A user with d times the mean number of entries counts for d^-user_exponent", .maximum = 1.5},
    {"l2_exponent", RS_REAL, FIELD(weighting.l2_exponent), "auto",
     "The weights of an item with d times the mean number of entries have the penalty l2 d^l2_exponent",
     .maximum = 1.5},
    {"source_exponent", RS_REAL, FIELD(weighting.source_exponent), "auto",
     "After the fit, a weight is multiplied by d^source_exponent of its item in the history", -1, 1},
    {"target_exponent", RS_REAL, FIELD(weighting.target_exponent), "auto",
     "After the fit, a weight is divided by d^target_exponent of its target", -1, 1},
    {"max_history", RS_INT32, FIELD(weighting.max_history), "auto",
     "The fit leaves out users with more entries; 0 is no limit, and auto is 30 times the median or 1000",
     .maximum = INT32_MAX},
    RS_CATALOGUE_OPTION(FIELD(catalogue)),
    {"feature_weight", RS_REAL, FIELD(feature_weight), "auto",
     "Multiplies the weights that the fit gives a catalogue's features; with 0 they serve only unrated items. auto is "
     "1",
     .maximum = 100},
    RS_MEMORY_OPTION(rs_slim_settings, run),
    {"warm_start", RS_HANDLE, FIELD(warm_start), NULL, "A model whose weights cd or sgd starts from",
     .choices = "recsys_slim"},
    RS_MODEL_OPTIONS(rs_slim_settings, common),
    RS_RUN_OPTIONS(rs_slim_settings, run),
};
static const recsys_option_table table = {"recsys_slim_fit", rows, RS_COUNT(rows)};

const recsys_option_table *recsys_slim_fit_options(void)
{
    return &table;
}

/* Raw values may have outliers, which must not set the scale. Recent events among decayed ones only look like them. */
double rs_slim_value_scale(const rs_slim_settings *settings)
{
    const rs_csr *ratings = settings->weighted.ratings;
    const bool clips = settings->common.treatment.values == RS_VALUES_RAW && !(settings->treated->half_life > 0);
    const double outlier = clips ? rs_csr_outlier_size(ratings) : INFINITY;
    double sum = 0;
    for (int32_t user = 0; user < ratings->n_rows; user++)
        sum += rs_csr_clipped_squares(ratings, user, outlier);
    return sum > 0 ? sum / (double)rs_csr_n_entries(ratings) : 1;
}

recsys_status rs_slim_imply(const rs_slim_settings *settings, const recsys_options *options, const char *name,
                            const char *value, bool agrees)
{
    if (agrees || !rs_options_find(options, name))
        return RECSYS_OK;
    return rs_fail(RECSYS_ERROR_OPTION, "option %s=%.64s contradicts solver=%s, which implies %s=%s", name,
                   recsys_options_get(options, name), settings->algorithm->base.solver, name, value);
}

recsys_status rs_slim_settle_similarity(rs_slim_settings *settings, const recsys_options *options)
{
    static const struct {
        const char *choice, *unused;
    } kinds[] = {
        [RS_COSINE] = {"similarity=cosine", "tversky_alpha|tversky_beta"},
        [RS_PEARSON] = {"similarity=pearson", "tversky_alpha|tversky_beta"},
        [RS_JACCARD] = {"similarity=jaccard", "asymmetry|tversky_alpha|tversky_beta"},
        [RS_TVERSKY] = {"similarity=tversky", "asymmetry"},
    };
    rs_similarity *similarity = &settings->similarity;
    similarity->shrinkage = isnan(similarity->shrinkage) ? 0 : similarity->shrinkage;
    similarity->asymmetry = isnan(similarity->asymmetry) ? 0.5 : similarity->asymmetry;
    settings->unused = kinds[settings->similarity.kind].unused;
    RS_TRY(rs_options_refuse(options, settings->unused, kinds[settings->similarity.kind].choice));
    if (settings->min_rating == settings->max_rating && settings->similarity.kind == RS_PEARSON)
        return rs_fail(RECSYS_ERROR_DATA, "every rating is %g, so similarity=pearson is undefined: use cosine",
                       settings->min_rating);
    return RECSYS_OK;
}

void rs_slim_default_to(rs_slim_settings *settings, rs_penalty penalty, int32_t top_k, double tolerance,
                        int32_t max_iterations)
{
    settings->l1 = isnan(settings->l1) ? penalty.l1 : settings->l1;
    settings->l2 = isnan(settings->l2) ? penalty.l2 : settings->l2;
    settings->top_k = settings->top_k == RS_AUTO ? top_k : settings->top_k;
    settings->tolerance = isnan(settings->tolerance) ? tolerance : settings->tolerance;
    settings->max_iterations = settings->max_iterations == RS_AUTO ? max_iterations : settings->max_iterations;
}

static recsys_status check_ratings(rs_slim_settings *settings, const rs_csr *ratings)
{
    if (rs_csr_n_entries(ratings) == 0)
        return rs_fail(RECSYS_ERROR_DATA, "there are no ratings to learn from");
    float least = rs_csr_value(ratings, 0);
    float most = least;
    for (int64_t k = 0; ratings->values && k < rs_csr_n_entries(ratings); k++) {
        least = ratings->values[k] < least ? ratings->values[k] : least;
        most = ratings->values[k] > most ? ratings->values[k] : most;
    }
    settings->min_rating = least;
    settings->max_rating = most;

    /* The solvers add up squares of the values in single precision. */
    const double size = fmaxf(-least, most);
    if (size > 1e12 || (size > 0 && size < 1e-12))
        return rs_fail(RECSYS_ERROR_LIMIT, "the largest rating has size %g, not from 1e-12 to 1e12: rescale them",
                       size);
    return RECSYS_OK;
}

static bool is_any_given(const recsys_options *options, const char *names)
{
    for (const rs_option *row = rows; names && row < rows + RS_COUNT(rows); row++)
        if (rs_find_word(names, row->name) >= 0 && rs_is_given(options, row->name))
            return true;
    return false;
}

static rs_weighting with_defaults(rs_weighting given, rs_weighting defaults)
{
    return (rs_weighting){isnan(given.user_exponent) ? defaults.user_exponent : given.user_exponent,
                          isnan(given.l2_exponent) ? defaults.l2_exponent : given.l2_exponent,
                          isnan(given.source_exponent) ? defaults.source_exponent : given.source_exponent,
                          isnan(given.target_exponent) ? defaults.target_exponent : given.target_exponent,
                          given.max_history == RS_AUTO ? defaults.max_history : given.max_history};
}

static recsys_status weigh_by_degree(rs_slim_settings *settings)
{
    const rs_csr *ratings = &settings->treated->ratings;
    if (!settings->is_textbook && settings->algorithm->weighting) {
        rs_weighting defaults;
        RS_TRY(rs_weighting_by_default(ratings, settings->algorithm->weighting, &defaults));
        settings->weighting = with_defaults(settings->weighting, defaults);
    }
    const rs_weighting weighting = with_defaults(settings->weighting, (rs_weighting){0});
    return rs_weighted_init(&settings->weighted, ratings, &weighting, &settings->run);
}

/* After all else is settled, since the defaults follow the ratings alone. */
static recsys_status add_features(rs_slim_settings *settings, const rs_features *features)
{
    if (settings->loss == RS_LOSS_OBSERVED || settings->similarity.kind == RS_PEARSON)
        return rs_fail(RECSYS_ERROR_OPTION, "a catalogue cannot be used with %s: a feature is not a rating",
                       settings->loss == RS_LOSS_OBSERVED ? "loss=observed" : "similarity=pearson");
    settings->feature_weight = isnan(settings->feature_weight) ? 1 : settings->feature_weight;
    RS_TRY(rs_weigh_features(&settings->weighted, features, settings->run, &settings->evidence));
    if (settings->feature_weight == 0)
        return RECSYS_OK;
    return rs_stack_features(&settings->weighted, features, &settings->evidence, settings->feature_weight,
                             rs_slim_value_scale(settings), &settings->run);
}

/* Follows a few passes over the ratings, and reports if they were long. */
static recsys_status report_set_up(rs_slim_settings *settings)
{
    const rs_csr *ratings = &settings->treated->ratings;
    const rs_run set_up = rs_run_for_set_up(&settings->run);
    return rs_watch_work(&(rs_watch){&set_up, ratings->n_columns}, 0, rs_csr_n_entries(ratings));
}

recsys_status rs_slim_settings_read(const rs_algorithm *algorithm, const recsys_options *options,
                                    const recsys_urm *ratings, rs_slim_settings *out)
{
    *out = (rs_slim_settings){.algorithm = (const rs_slim_algorithm *)algorithm, .unused = ""};
    RS_TRY(rs_options_read(options, &table, out));
    RS_TRY(rs_run_prepare(&out->run, options));
    RS_TRY(rs_join_catalogue(options, ratings, &out->joined));
    ratings = out->joined ? out->joined : ratings;
    if (out->similarity.kind == RS_PEARSON && out->common.treatment.values == RS_VALUES_AUTO)
        out->common.treatment.values = RS_VALUES_CAPPED; /* binary values have no correlation */
    const bool predicts_ratings = out->loss == RS_LOSS_OBSERVED || out->algorithm->fits_only_ratings;
    RS_TRY(rs_treat_for_fit(ratings, options, predicts_ratings, &out->common.treatment, &out->run, &out->treated));
    RS_TRY(check_ratings(out, &out->treated->ratings));
    RS_TRY(report_set_up(out));
    if (predicts_ratings)
        RS_TRY(rs_options_refuse(options, RS_WEIGHTING_NAMES, "loss=observed"));
    out->is_textbook = predicts_ratings || rs_is_textbook(options) ||
                       (out->textbook == 0 && is_any_given(options, out->algorithm->textbook_options));
    RS_TRY(weigh_by_degree(out));
    RS_TRY(out->algorithm->settle(out, options, out->weighted.ratings));
    RS_TRY(report_set_up(out));
    return ratings->features ? add_features(out, ratings->features)
                             : rs_options_refuse(options, "feature_weight", "a fit without a catalogue");
}

void rs_slim_settings_free(rs_slim_settings *settings)
{
    rs_weighted_free(&settings->weighted);
    recsys_urm_free(settings->treated);
    recsys_urm_free(settings->joined);
    rs_feature_evidence_free(&settings->evidence);
    rs_free(settings->item_means);
}
