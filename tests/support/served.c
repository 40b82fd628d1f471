#include "support/served.h"

#include "core/memory.h"
#include "core/random.h"
#include "support/check.h"

#include <math.h>
#include <string.h>

static float *zeros(int64_t count)
{
    float *values = rs_calloc(count, sizeof *values);
    assert_non_null(values);
    return values;
}

static float nonzero_quarters(rs_random *random)
{
    const int64_t draw = rs_random_below(random, 8);
    return (float)(draw < 2 ? draw - 2 : draw - 1) / 4;
}

/* To a model that only ranks, a history without a like is no evidence. */
static void apply_dislikes(const served *model)
{
    const rs_csr *ratings = &model->histories;
    for (int64_t user = 0; user < ratings->n_rows; user++) {
        bool has_like = false;
        for (int64_t k = ratings->offsets[user]; k < ratings->offsets[user + 1]; k++) {
            has_like |= ratings->values[k] > 0;
            model->has_dislikes[user] |= ratings->values[k] < 0;
        }
        for (int32_t item = 0; item < ratings->n_columns && !has_like; item++)
            model->scores[user * ratings->n_columns + item] = NAN;
    }
}

/* User 0 has nothing, and others from one item to a third of them. Some values are stored zeros. */
static served start_serving(int32_t n_users, int32_t n_items, recsys_urm **urm)
{
    rs_random random = rs_random_stream(n_users, n_items);
    float *cells = zeros((int64_t)n_users * n_items);
    for (int64_t user = 1; user < n_users; user++)
        for (int64_t k = 0; k < (user % 8 ? user % 8 : n_items / 3); k++)
            cells[user * n_items + rs_random_below(&random, n_items)] = nonzero_quarters(&random);
    served model = {.histories = csr_from_dense(n_users, n_items, cells),
                    rs_calloc((int64_t)n_users * n_items, sizeof(double)),
                    rs_calloc(n_items, sizeof(double)),
                    rs_calloc(n_users, sizeof(bool))};
    rs_free(cells);

    const rs_csr *ratings = &model.histories;
    for (int64_t k = 0; k < rs_csr_n_entries(ratings); k++) {
        ratings->values[k] = k % 23 == 5 ? 0 : ratings->values[k];
        model.popularity[ratings->columns[k]] += ratings->values[k] > 0;
    }
    assert_ok(recsys_urm_from_csr(n_users, n_items, ratings->offsets, ratings->columns, ratings->values, NULL, urm));
    return model;
}

static float *random_weights(int32_t n_items)
{
    static const double densities[] = {0, 0.004, 0.01, 0.004, 0.05, 0.01, 0.02, 0.4, 0.004, 0.01, 1};
    rs_random random = rs_random_stream(3, n_items);
    float *weights = zeros((int64_t)n_items * n_items);
    for (int64_t row = 0; row < n_items; row++)
        for (int64_t column = 0; column < n_items; column++)
            if (column != row && rs_random_unit(&random) < densities[row % 11])
                weights[row * n_items + column] = nonzero_quarters(&random);
    return weights;
}

static double slim_score(const rs_csr *ratings, const float *weights, int64_t user, int64_t item)
{
    double score = NAN;
    for (int64_t k = ratings->offsets[user]; k < ratings->offsets[user + 1]; k++) {
        const double term = ratings->values[k] * weights[(int64_t)ratings->columns[k] * ratings->n_columns + item];
        if (term != 0)
            score = isnan(score) ? term : score + term;
    }
    return score;
}

served serve_slim(int32_t n_users, int32_t n_items, const recsys_options *options)
{
    recsys_urm *urm = NULL;
    served model = start_serving(n_users, n_items, &urm);
    float *cells = random_weights(n_items);
    for (int64_t cell = 0; cell < (int64_t)n_users * n_items; cell++)
        model.scores[cell] = slim_score(&model.histories, cells, cell / n_items, cell % n_items);

    apply_dislikes(&model);
    rs_csr weights = csr_from_dense(n_items, n_items, cells);
    recsys_slim *slim = NULL;
    assert_ok(recsys_slim_from_weights(n_items, weights.offsets, weights.columns, weights.values, urm, &slim));
    assert_ok(recsys_predictor_from_slim(slim, urm, options, &model.predictor));
    recsys_slim_free(slim);
    recsys_urm_free(urm);
    rs_csr_free(&weights);
    rs_free(cells);
    return model;
}

typedef struct {
    float *values, *biases;
} random_side;

/* Row 0 and every `gap`th after it stay 0. */
static random_side random_factors(int32_t n_rows, int64_t gap, factor_shape shape)
{
    rs_random random = rs_random_stream(4, n_rows);
    const int64_t width = shape.n_factors;
    random_side side = {zeros(n_rows * width), zeros(n_rows)};
    for (int64_t row = 1; row < n_rows; row++) {
        const double size = shape.unit * exp2(6 * rs_random_unit(&random) - 4);
        if (row % gap == 0)
            continue;
        for (int64_t k = 0; k < width; k++)
            side.values[row * width + k] = (float)(size * (2 * rs_random_unit(&random) - 1 + shape.shift));
        side.biases[row] = shape.has_biases ? (float)(4 * rs_random_unit(&random) - 3) : 0;
        if (row % 5 == 2 && row % gap != 1) {
            memcpy(side.values + row * width, side.values + (row - 1) * width, width * sizeof(float));
            side.biases[row] = side.biases[row - 1];
        }
    }
    return side;
}

served serve_factors(int32_t n_users, int32_t n_items, factor_shape shape, const recsys_options *options)
{
    recsys_urm *urm = NULL;
    served model = start_serving(n_users, n_items, &urm);
    const random_side users = random_factors(n_users, n_users, shape), items = random_factors(n_items, 13, shape);
    const float mean = shape.has_biases ? 3.5F : 0;
    for (int64_t user = 0; user < n_users; user++)
        for (int64_t item = 0; item < n_items; item++) {
            double score = (double)mean + users.biases[user] + items.biases[item];
            for (int64_t k = 0; k < shape.n_factors; k++)
                score += (double)users.values[user * shape.n_factors + k] * items.values[item * shape.n_factors + k];
            model.scores[user * n_items + item] = user == 0 || item % 13 == 0 ? NAN : score;
        }

    if (!shape.has_biases)
        apply_dislikes(&model);
    recsys_mf *mf = NULL;
    const bool biased = shape.has_biases;
    assert_ok(recsys_mf_from_factors(n_users, n_items, shape.n_factors, users.values, items.values,
                                     biased ? &mean : NULL, biased ? users.biases : NULL, biased ? items.biases : NULL,
                                     urm, with("feedback=%s", biased ? "explicit" : "implicit"), &mf));
    assert_ok(recsys_predictor_from_mf(mf, urm, options, &model.predictor));
    recsys_mf_free(mf);
    recsys_urm_free(urm);
    rs_free(users.values);
    rs_free(users.biases);
    rs_free(items.values);
    rs_free(items.biases);
    return model;
}

served serve_popularity(int32_t n_users, int32_t n_items, const recsys_options *options)
{
    recsys_urm *urm = NULL;
    served model = start_serving(n_users, n_items, &urm);
    for (int64_t cell = 0; cell < (int64_t)n_users * n_items; cell++)
        model.scores[cell] = model.popularity[cell % n_items] > 0 ? model.popularity[cell % n_items] : NAN;
    assert_ok(recsys_predictor_from_popularity(urm, urm, options, &model.predictor));
    recsys_urm_free(urm);
    return model;
}

void served_free(served *model)
{
    recsys_predictor_free(model->predictor);
    rs_csr_free(&model->histories);
    rs_free(model->scores);
    rs_free(model->has_dislikes);
    rs_free(model->popularity);
}

int32_t *all_indices(int32_t n)
{
    int32_t *indices = rs_alloc(n, sizeof *indices);
    assert_non_null(indices);
    for (int32_t k = 0; k < n; k++)
        indices[k] = k;
    return indices;
}
