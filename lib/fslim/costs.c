/* Whether to fit on neighbours, and on how many. Only the ratings decide, so every machine makes the same model. */
#include "fslim/fslim.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "fslim/batch.h"
#include "fslim/tuning.h"

#include <math.h>

typedef struct {
    const rs_csr *ratings;
    double n_products;
    int64_t *n_targets; /* with 0, 1, ... LARGEST_BLOCK or more products: a target has no more neighbours than that */
} shape;

static recsys_status measure(const rs_csr *ratings, shape *out)
{
    int64_t *n_products = NULL;
    *out = (shape){ratings};
    RS_TRY(RS_CALLOC(n_products, ratings->n_columns));
    rs_gram_count_products(ratings, n_products);
    const recsys_status status = RS_CALLOC(out->n_targets, LARGEST_BLOCK + 1);
    for (int32_t item = 0; status == RECSYS_OK && item < ratings->n_columns; item++) {
        out->n_products += (double)n_products[item];
        out->n_targets[rs_min(n_products[item], LARGEST_BLOCK)]++;
    }
    rs_free(n_products);
    return status;
}

static double cost_of_exact(const shape *data)
{
    return COST_OF_EXACT * (double)(data->ratings->n_columns - data->n_targets[0]) *
           (double)rs_csr_n_entries(data->ratings);
}

static double cost_of_search(const shape *data)
{
    return COST_OF_PRODUCT * data->n_products;
}

/* Each batch counts half the products again. */
static double cost_of_blocks(const shape *data, int32_t n_neighbours)
{
    double cost = 0, bytes = 0, n_listed = 0;
    for (int32_t n_products = 0; n_products <= LARGEST_BLOCK; n_products++) {
        const int32_t count = (int32_t)rs_min(n_products, rs_min(n_neighbours, data->ratings->n_columns));
        const double n_targets = (double)data->n_targets[n_products];
        cost += n_targets * count * (COST_OF_NEIGHBOUR + COST_OF_CELL * count);
        bytes += n_targets * rs_batch_bytes(count);
        n_listed += n_targets * count;
    }
    return cost + ceil(bytes / rs_batch_room(data->ratings, n_listed)) * cost_of_search(data) / 2;
}

recsys_status rs_fslim_is_better(const rs_elasticnet_problem *problem, int32_t n_neighbours, bool *out)
{
    shape data;
    RS_TRY(measure(problem->ratings, &data));
    *out = problem->tolerance >= LEAST_TOLERANCE && n_neighbours <= LARGEST_BLOCK &&
           cost_of_blocks(&data, n_neighbours) < cost_of_exact(&data);
    rs_free(data.n_targets);
    return RECSYS_OK;
}

recsys_status rs_fslim_default_neighbours(const rs_csr *ratings, int32_t *out)
{
    enum { STEP = 10 };
    shape data;
    RS_TRY(measure(ratings, &data));
    const double search = cost_of_search(&data);
    int32_t count = MOST_NEIGHBOURS;
    while (count > FEWEST_NEIGHBOURS && cost_of_blocks(&data, count) > BLOCKS_OVER_SEARCH * search)
        count -= STEP;
    *out = cost_of_exact(&data) <= search + cost_of_blocks(&data, MOST_NEIGHBOURS) ? 0 : count;
    rs_free(data.n_targets);
    return RECSYS_OK;
}
