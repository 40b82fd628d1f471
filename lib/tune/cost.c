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
    return 2000 + 0.1 * ratings->n_columns + 0.5 * history_length(ratings) * fmin(row_length, ratings->n_columns);
}

/* The exact fit, or where that costs more, the one on neighbours. */
rs_cost rs_cost_of_slim(const rs_csr *ratings, const recsys_options *options)
{
    (void)options;
    const double exact = (0.16 * ratings->n_columns + 100) * n_entries(ratings);
    return (rs_cost){fmin(exact, 500 * n_entries(ratings) + 1e5 * ratings->n_columns), item_query(ratings, 400)};
}

rs_cost rs_cost_of_next_item(const rs_csr *ratings, const recsys_options *options)
{
    const double neighbours = rs_options_number(options, "neighbours", 100);
    return (rs_cost){700 * n_entries(ratings) + 3 * neighbours * neighbours * ratings->n_columns,
                     item_query(ratings, neighbours)};
}

rs_cost rs_cost_of_inverse(const rs_csr *ratings, const recsys_options *options)
{
    const double n = ratings->n_columns;
    return (rs_cost){700 * n_entries(ratings) + (0.01 * n + 20) * n * n,
                     item_query(ratings, rs_options_number(options, "top_k", 1000))};
}

rs_cost rs_cost_of_factors(const rs_csr *ratings, const recsys_options *options)
{
    const double k = rs_options_number(options, "factors", 128), rows = (double)ratings->n_rows + ratings->n_columns;
    const double iteration = 0.65 * k * n_entries(ratings) + 0.02 * k * k * rows;
    return (rs_cost){rs_options_number(options, "max_iterations", 10) * iteration,
                     5000 + 0.003 * k * ratings->n_columns,
                     0.06 * k * history_length(ratings) * fmin(2 * history_length(ratings), k)};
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
    return 5 * n_entries(ratings) + 2000.0 * ratings->n_columns;
}

/* In default fits of SLIM, 20 up to a million entries and 4 at 100 million. Where those are quick, as with few items,
 * scoring takes most of it, and it is still 40 seconds for a million entries and 4 for ten thousand. */
double rs_auto_budget(const rs_csr *ratings)
{
    const double n_fits = fmax(20 * pow(1e6 / fmax(n_entries(ratings), 1e6), 0.35), 3);
    return fmax(n_fits * rs_cost_of_slim(ratings, NULL).fit, 4e10 * sqrt(fmin(n_entries(ratings) / 1e6, 1)));
}
