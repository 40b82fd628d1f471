/* Whether to fit on neighbours, and on how many. Only the ratings decide, so every machine makes the same model. */
#include "fslim/fslim.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "fslim/batch.h"
#include "fslim/tuning.h"

#include <math.h>

/* The targets are put in bins by the logarithm of their co-occurrences. */
enum { BINS_IN_A_DOUBLING = 8, N_BINS = 64 * BINS_IN_A_DOUBLING };

typedef struct {
    const rs_csr *ratings;
    double n_rated, mean_products;
    int32_t n_targets[N_BINS];
} shape;

static recsys_status measure(const rs_csr *ratings, shape *out)
{
    int64_t *n_products = NULL;
    *out = (shape){ratings};
    RS_TRY(rs_count_cooccurrences(ratings, &n_products, &out->mean_products));
    for (int32_t item = 0; item < ratings->n_columns; item++)
        if (n_products[item] > 0) {
            out->n_rated++;
            out->n_targets[lround(BINS_IN_A_DOUBLING * log2((double)n_products[item]))]++;
        }
    rs_free(n_products);
    return RECSYS_OK;
}

static double cost_of_exact(const shape *data)
{
    return COST_OF_EXACT * data->n_rated * (double)rs_csr_n_entries(data->ratings);
}

static double cost_of_search(const shape *data)
{
    return COST_OF_PRODUCT * data->n_rated * data->mean_products;
}

/* A target has no more neighbours than co-occurrences. Each batch counts half of those again. */
static double cost_of_blocks(const shape *data, int32_t n_neighbours, double growth)
{
    double cost = 0, bytes = 0, n_listed = 0;
    for (int32_t bin = 0; bin < N_BINS; bin++) {
        const double n_targets = data->n_targets[bin], n_products = exp2((double)bin / BINS_IN_A_DOUBLING);
        const double wanted = rs_grown_top_k(n_neighbours, growth, n_products / data->mean_products);
        const int32_t count = (int32_t)fmin(wanted, fmin(n_products, data->n_rated));
        cost += n_targets * count * (COST_OF_NEIGHBOUR + COST_OF_CELL * count);
        bytes += n_targets * rs_batch_bytes(count);
        n_listed += n_targets * count;
    }
    return cost + ceil(bytes / rs_batch_room(data->ratings, n_listed)) * cost_of_search(data) / 2;
}

recsys_status rs_fslim_is_better(const rs_elasticnet_problem *problem, rs_neighbours neighbours, bool *out)
{
    shape data;
    RS_TRY(measure(problem->ratings, &data));
    *out = problem->tolerance >= LEAST_TOLERANCE &&
           rs_grown_top_k(neighbours.count, neighbours.growth, INFINITY) <= LARGEST_BLOCK &&
           cost_of_blocks(&data, neighbours.count, neighbours.growth) < cost_of_exact(&data);
    return RECSYS_OK;
}

recsys_status rs_fslim_default_neighbours(const rs_csr *ratings, double growth, int32_t *out)
{
    enum { STEP = 10 };
    shape data;
    RS_TRY(measure(ratings, &data));
    const double search = cost_of_search(&data);
    int32_t count = MOST_NEIGHBOURS;
    while (count > FEWEST_NEIGHBOURS &&
           cost_of_blocks(&data, count, growth) > fmax(SLIGHT_COST, BLOCKS_OVER_SEARCH * search))
        count -= STEP;
    *out = cost_of_exact(&data) <= search + cost_of_blocks(&data, MOST_NEIGHBOURS, growth) ? 0 : count;
    return RECSYS_OK;
}
