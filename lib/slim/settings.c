#include "slim/settings.h"

#include "core/text.h"
#include "ease/ease.h"
#include "slim/defaults.h"

#include <math.h>

#define FIELD(name) offsetof(rs_slim_settings, name)

static const rs_option rows[] = {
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
    {"memory_limit", RS_INT64, FIELD(memory_limit), "auto",
     "Bytes that the fit may use besides the ratings; auto is what the machine has left, or for cd and sgd no limit",
     .maximum = (double)INT64_MAX, .is_transient = true},
    {"warm_start", RS_HANDLE, FIELD(warm_start), NULL, "A model whose weights cd or sgd starts from",
     .choices = "recsys_slim"},
    RS_INFO_OPTIONS(rs_slim_settings, info),
    RS_RUN_OPTIONS(rs_slim_settings, run),
};
static const recsys_option_table table = {"recsys_slim_fit", rows, RS_COUNT(rows)};

const recsys_option_table *recsys_slim_fit_options(void)
{
    return &table;
}

#define SIMILARITY_OPTIONS "similarity|shrinkage|asymmetry|tversky_alpha|tversky_beta"

/* Options that some choice leaves without a meaning. */
typedef struct {
    const char *choice, *names;
} unused_options;

static const unused_options unused_by_solver[] = {
    [RS_SLIM_CD] = {"solver=cd", "learning_rate"},
    [RS_SLIM_SGD] = {"solver=sgd", ""},
    [RS_SLIM_CHOLESKY] = {"solver=cholesky",
                          "tolerance|max_iterations|learning_rate|neighbours|warm_start|" SIMILARITY_OPTIONS},
    [RS_SLIM_SPARSE_CHOLESKY] = {"solver=sparse_cholesky", "learning_rate|neighbours|warm_start|" SIMILARITY_OPTIONS},
    [RS_SLIM_KNN] = {"solver=knn", "loss|l1|l2|tolerance|max_iterations|learning_rate|neighbours|warm_start"},
};

static bool is_ease(const rs_slim_settings *settings)
{
    return settings->solver == RS_SLIM_CHOLESKY || settings->solver == RS_SLIM_SPARSE_CHOLESKY;
}

static bool compares_items(const rs_slim_settings *settings)
{
    return settings->solver == RS_SLIM_KNN || settings->neighbours > 0;
}

static unused_options unused_by_similarity(const rs_slim_settings *settings)
{
    static const unused_options by_kind[] = {
        [RS_COSINE] = {"similarity=cosine", "tversky_alpha|tversky_beta"},
        [RS_PEARSON] = {"similarity=pearson", "tversky_alpha|tversky_beta"},
        [RS_JACCARD] = {"similarity=jaccard", "asymmetry|tversky_alpha|tversky_beta"},
        [RS_TVERSKY] = {"similarity=tversky", "asymmetry"},
    };
    if (!compares_items(settings))
        return (unused_options){"a fit with neither neighbours nor solver=knn", SIMILARITY_OPTIONS};
    return by_kind[settings->similarity.kind];
}

/* The solver implies name=value: the caller may say so too, but not the contrary. */
static recsys_status imply(const rs_slim_settings *settings, const recsys_options *options, const char *name,
                           const char *value, bool agrees)
{
    if (agrees || !rs_options_find(options, name))
        return RECSYS_OK;
    return rs_fail(RECSYS_ERROR_OPTION, "option %s=%.64s contradicts %s, which implies %s=%s", name,
                   recsys_options_get(options, name), unused_by_solver[settings->solver].choice, name, value);
}

static recsys_status apply_solver(rs_slim_settings *settings, const recsys_options *options)
{
    const unused_options unused[] = {unused_by_solver[settings->solver], unused_by_similarity(settings)};
    for (int32_t k = 0; k < RS_COUNT(unused); k++)
        RS_TRY(rs_options_refuse(options, unused[k].names, unused[k].choice));

    if (settings->solver == RS_SLIM_SGD) {
        RS_TRY(imply(settings, options, "loss", "observed", settings->loss == RS_LOSS_OBSERVED));
        settings->loss = RS_LOSS_OBSERVED;
    } else if (is_ease(settings)) {
        RS_TRY(imply(settings, options, "loss", "all", settings->loss == RS_LOSS_ALL));
        RS_TRY(imply(settings, options, "l1", "0", !(settings->l1 > 0)));
        RS_TRY(imply(settings, options, "nonnegative", "false", !settings->nonnegative));
        settings->l1 = 0;
        settings->nonnegative = false;
    }
    return RECSYS_OK;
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
    if (least == most && settings->loss == RS_LOSS_OBSERVED)
        return rs_fail(RECSYS_ERROR_DATA, "every rating is %g, so loss=observed would fit a constant: use loss=all",
                       least);
    if (least == most && compares_items(settings) && settings->similarity.kind == RS_PEARSON)
        return rs_fail(RECSYS_ERROR_DATA, "every rating is %g, so similarity=pearson is undefined: use cosine", least);
    return RECSYS_OK;
}

static void default_stopping_rule(rs_slim_settings *settings, double tolerance, int32_t max_iterations)
{
    if (isnan(settings->tolerance))
        settings->tolerance = tolerance;
    if (settings->max_iterations == RS_AUTO)
        settings->max_iterations = max_iterations;
}

static recsys_status default_penalties(rs_slim_settings *settings, const rs_csr *ratings)
{
    if (settings->solver == RS_SLIM_KNN || !(isnan(settings->l1) || isnan(settings->l2)))
        return RECSYS_OK;
    rs_penalty suitable = {0};
    if (settings->loss == RS_LOSS_OBSERVED)
        suitable = rs_slim_default_observed_penalty(ratings);
    else
        RS_TRY(rs_slim_default_penalty(ratings, &suitable));
    if (isnan(settings->l1))
        settings->l1 = suitable.l1;
    /* With no L1 penalty or sign to hold the weights back, EASE needs more of the L2 penalty than SLIM does. */
    if (isnan(settings->l2))
        settings->l2 = is_ease(settings) ? 3 * suitable.l2 : suitable.l2;
    return RECSYS_OK;
}

static int32_t default_top_k(const rs_slim_settings *settings, int32_t n_items)
{
    if (settings->solver == RS_SLIM_SPARSE_CHOLESKY)
        return rs_ease_sparse_top_k(n_items, settings->memory_limit);
    return settings->solver == RS_SLIM_KNN ? 100 : 0;
}

static recsys_status settle_defaults(rs_slim_settings *settings, const rs_csr *ratings)
{
    if (settings->top_k == RS_AUTO)
        settings->top_k = default_top_k(settings, ratings->n_columns);

    if (settings->loss == RS_LOSS_OBSERVED)
        default_stopping_rule(settings, fmin(rs_elasticnet_default_tolerance(ratings), 2e-4), 5000);
    else if (is_ease(settings))
        default_stopping_rule(settings, 0.25, 100);
    else if (settings->solver == RS_SLIM_CD)
        default_stopping_rule(settings, rs_elasticnet_default_tolerance(ratings), RS_ELASTICNET_MAX_ITERATIONS);
    return default_penalties(settings, ratings);
}

recsys_status rs_slim_settings_read(const recsys_options *options, const rs_csr *ratings, rs_slim_settings *out)
{
    *out = (rs_slim_settings){0};
    RS_TRY(rs_options_read(options, &table, out));
    RS_TRY(rs_run_prepare(&out->run, options));
    RS_TRY(apply_solver(out, options));
    RS_TRY(check_ratings(out, ratings));
    return settle_defaults(out, ratings);
}

recsys_status rs_slim_settings_describe(const rs_slim_settings *settings, char **out)
{
    char unused[256];
    rs_format(unused, sizeof unused, "%s|%s", unused_by_solver[settings->solver].names,
              unused_by_similarity(settings).names);
    return rs_options_describe(&table, settings, unused, out);
}
