#include "slim/settings.h"

#include <math.h>

#define FIELD(name) offsetof(rs_slim_settings, name)

static const rs_option rows[] = {
    {"model", RS_CHOICE, FIELD(model), "slim", "The model, whose first solver is the default",
     .choices = "slim|ease|knn"},
    {"solver", RS_CHOICE, FIELD(solver), "cd",
     "SLIM by coordinate descent or stochastic gradients, EASE exactly or approximately, or item-kNN",
     .choices = "cd|sgd|cholesky|sparse_cholesky|knn"},
    {"loss", RS_CHOICE, FIELD(loss), "all",
     "all counts unrated cells as 0, for top-N; observed fits only the ratings, and is implied by sgd",
     .choices = "all|observed"},
    {"l1", RS_REAL, FIELD(l1), "auto", "Weight of the L1 penalty; auto follows the data", .maximum = RS_MAX_PENALTY},
    {"l2", RS_REAL, FIELD(l2), "auto", "Weight of the L2 penalty; auto follows the data", .maximum = RS_MAX_PENALTY},
    {"nonnegative", RS_BOOLEAN, FIELD(nonnegative), "true", "Allow no negative weight; EASE implies false"},
    {"top_k", RS_INT32, FIELD(top_k), "auto",
     "Weights kept for each target, the largest in size; 0 keeps all. auto is 100 for knn, up to 1000 for "
     "sparse_cholesky, and else 0",
     .maximum = INT32_MAX},
    {"tolerance", RS_REAL, FIELD(tolerance), "auto",
     "How near its optimum each target must come; auto suits the solver", .maximum = 1},
    {"max_iterations", RS_INT32, FIELD(max_iterations), "auto",
     "The most sweeps, epochs or steps for each target; auto suits the solver", .minimum = 1, .maximum = INT32_MAX},
    {"learning_rate", RS_REAL, FIELD(learning_rate), "auto",
     "Step of sgd on half the squared error; auto takes a safe one for each weight", .minimum = 1e-30, .maximum = 1e30},
    {"neighbours", RS_INT32, FIELD(neighbours), "0",
     "Fit each target on only this many of its most similar items (fSLIM); 0 is all", .maximum = INT32_MAX},
    {"similarity", RS_CHOICE, FIELD(similarity.kind), "cosine", "How knn and neighbours compare items",
     .choices = RS_SIMILARITY_CHOICES},
    {"shrinkage", RS_REAL, FIELD(similarity.shrinkage), "0",
     "Added to the similarity's denominator, to discount thin evidence", .maximum = RS_MAX_PENALTY},
    {"asymmetry", RS_REAL, FIELD(similarity.asymmetry), "0.5",
     "The history item's share of the denominator of cosine or pearson", .maximum = 1},
    {"tversky_alpha", RS_REAL, FIELD(similarity.alpha), "0.5", "Weight of the users who have only the history item",
     .maximum = 100},
    {"tversky_beta", RS_REAL, FIELD(similarity.beta), "0.5", "Weight of the users who have only the target",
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

recsys_status rs_slim_settings_read(const rs_algorithm *algorithm, const recsys_options *options,
                                    const recsys_urm *ratings, rs_slim_settings *out)
{
    *out = (rs_slim_settings){.algorithm = (const rs_slim_algorithm *)algorithm, .unused = ""};
    RS_TRY(rs_options_read(options, &table, out));
    RS_TRY(rs_run_prepare(&out->run, options));
    if (out->similarity.kind == RS_PEARSON && out->common.treatment.values == RS_VALUES_AUTO)
        out->common.treatment.values = RS_VALUES_CAPPED; /* binary values have no correlation */
    const bool predicts_ratings = out->loss == RS_LOSS_OBSERVED || out->algorithm->fits_only_ratings;
    RS_TRY(rs_treat_for_fit(ratings, options, predicts_ratings, &out->common.treatment, &out->treated));
    RS_TRY(check_ratings(out, &out->treated->ratings));
    return out->algorithm->settle(out, options, &out->treated->ratings);
}

void rs_slim_settings_free(rs_slim_settings *settings)
{
    recsys_urm_free(settings->treated);
}
