/* The constants follow the times of `tests/bench/run auto`. */
#include "tune/cost.h"

#include "core/text.h"

#include <math.h>

double rs_options_number(const recsys_options *options, const char *name, double otherwise)
{
    const char *text = recsys_options_get(options, name);
    char *end = NULL;
    const double value = text ? rs_strtod(text, &end) : 0;
    return end != text ? value : otherwise;
}

static double n_entries(const rs_csr *ratings)
{
    return (double)rs_csr_n_entries(ratings);
}

static double history_length(const rs_csr *ratings)
{
    return n_entries(ratings) / fmax(ratings->n_rows, 1);
}

/* Of adding up a history's rows of weights, and picking the best. */
static double item_query(const rs_csr *ratings, double row_length)
{
    return 2000 + 0.1 * ratings->n_columns + 0.6 * history_length(ratings) * fmin(row_length, ratings->n_columns);
}

rs_cost rs_cost_of_slim(const rs_csr *ratings, const recsys_options *options)
{
    (void)options;
    return (rs_cost){1000 * n_entries(ratings) + 30000.0 * ratings->n_columns, item_query(ratings, 600)};
}

rs_cost rs_cost_of_next_item(const rs_csr *ratings, const recsys_options *options)
{
    const rs_cost slim = rs_cost_of_slim(ratings, options);
    return (rs_cost){1.5 * slim.fit, slim.query};
}

rs_cost rs_cost_of_ease(const rs_csr *ratings, const recsys_options *options)
{
    const double n = ratings->n_columns;
    return (rs_cost){rs_cost_of_knn(ratings, options).fit + (0.01 * n + 20) * n * n, item_query(ratings, n) / 2};
}

rs_cost rs_cost_of_knn(const rs_csr *ratings, const recsys_options *options)
{
    return (rs_cost){0.25 * rs_cost_of_slim(ratings, options).fit,
                     item_query(ratings, rs_options_number(options, "top_k", 300))};
}

rs_cost rs_cost_of_factors(const rs_csr *ratings, const recsys_options *options)
{
    const double k = rs_options_number(options, "factors", 128), rows = (double)ratings->n_rows + ratings->n_columns;
    const double iteration = 0.65 * k * n_entries(ratings) + 0.02 * k * k * rows;
    return (rs_cost){rs_options_number(options, "max_iterations", 30) * iteration,
                     5000 + 0.003 * k * ratings->n_columns};
}

rs_cost rs_cost_of_sampling(const rs_csr *ratings, const recsys_options *options)
{
    const double k = rs_options_number(options, "factors", 32), rows = (double)ratings->n_rows + ratings->n_columns;
    const double sample = (0.04 * k + 2) * k * n_entries(ratings) + (0.1 * k + 2) * k * k * rows;
    return (rs_cost){rs_options_number(options, "max_iterations", 100) * sample, 1000};
}

rs_cost rs_cost_of_popularity(const rs_csr *ratings, const recsys_options *options)
{
    (void)options;
    return (rs_cost){2 * n_entries(ratings), 1000};
}

double rs_serving_work(const rs_csr *ratings)
{
    return 5 * n_entries(ratings) + 1000.0 * ratings->n_columns;
}

/* In default fits of SLIM, 20 up to a million entries and 4 at 100 million; but a second is nothing to anybody. */
double rs_auto_budget(const rs_csr *ratings)
{
    const double n_fits = 20 * pow(1e6 / fmax(n_entries(ratings), 1e6), 0.35);
    return fmax(fmax(n_fits, 3) * rs_cost_of_slim(ratings, NULL).fit, 1e9);
}
