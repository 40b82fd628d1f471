/* Factor models with a catalogue. */
#include "core/random.h"
#include "mf/features.h"
#include "support/check.h"
#include "support/factor_models.h"
#include "support/saved.h"

#include <math.h>
#include <recsys/recsys.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Items and users fall into groups by their numbers, and a user likes the items of the same group. */
enum { N_USERS = 60, N_RATED = 40, N_ITEMS = 48, N_GROUPS = 4, K = 5 };
static const char *const fits[] = {"feedback=implicit", "feedback=implicit row_solver=cholesky", "feedback=explicit",
                                   "solver=gibbs"};

static recsys_catalogue *catalogue_of(int32_t first, int32_t end)
{
    FILE *file = fopen("items.csv", "w");
    assert_true(file && fputs("item,genre,brand\n", file) >= 0);
    for (int32_t item = first; item < end; item++)
        assert_true(fprintf(file, "i%d,genre%d,brand%d\n", item, item % N_GROUPS, item % 7) > 0);
    assert_int_equal(fclose(file), 0);
    recsys_catalogue *catalogue = NULL;
    assert_ok(recsys_catalogue_read("items.csv", NULL, &catalogue));
    return catalogue;
}

/* As clicks, only what is liked is there. */
static recsys_urm *ratings_for(const char *settings)
{
    static char names[2][N_USERS][8];
    static const char *users[N_USERS * N_RATED], *items[N_USERS * N_RATED];
    static float values[N_USERS * N_RATED];
    for (int32_t n = 0; n < N_USERS; n++)
        assert_true(snprintf(names[0][n], 8, "u%d", n) > 0 && snprintf(names[1][n], 8, "i%d", n) > 0);
    rs_random random = rs_random_stream(1, 0);
    int64_t count = 0;
    for (int32_t user = 0; user < N_USERS; user++)
        for (int32_t item = 0; item < N_RATED; item++) {
            const bool likes = user % N_GROUPS == item % N_GROUPS;
            users[count] = names[0][user];
            items[count] = names[1][item];
            values[count] = (float)((likes ? 4 : 1) + rs_random_below(&random, 2));
            count += (likes || !strstr(settings, "implicit")) && rs_random_unit(&random) < 0.6;
        }
    recsys_urm *urm = NULL;
    assert_ok(recsys_urm_from_ids(count, users, items, values, NULL, NULL, &urm));
    return urm;
}

static recsys_mf *fit_with_items(const recsys_urm *urm, int32_t n_items, const char *settings)
{
    recsys_catalogue *catalogue = catalogue_of(0, n_items);
    recsys_options *options = with("factors=%d %s", K, settings);
    assert_ok(recsys_options_set_catalogue(options, catalogue));
    recsys_mf *model = fit_factors(urm, options);
    assert_ok(recsys_options_set_catalogue(options, NULL));
    recsys_catalogue_free(catalogue);
    return model;
}

static int32_t group_of(const char *id)
{
    return (int32_t)strtol(id + 1, NULL, 10) % N_GROUPS;
}

/* Element j of an item's centre, from the definition. */
static double centre_of(const recsys_mf *model, int32_t item, int32_t j)
{
    const rs_csr *features = &model->base.features->matrix;
    double sum = 0, square = 0;
    for (int64_t k = features->offsets[item]; k < features->offsets[item + 1]; k++) {
        double count = 0;
        for (int32_t other = 0; other < features->n_rows; other++)
            count += rs_csr_find(features, other, features->columns[k]) >= 0;
        const double value = log(1 + features->n_rows / count);
        sum += value * model->map.rows[features->columns[k] * rs_mf_row_width(model) + j];
        square += value * value;
    }
    return sum / sqrt(square);
}

static double centre_length(const recsys_mf *model, int32_t item)
{
    double length = 0;
    for (int32_t j = 0; j < K; j++)
        length = hypot(length, centre_of(model, item, j));
    return length;
}

/* That of a model without features, with the items' penalty moved. An implicit loss must have l2_exponent=0. */
static double objective_with_features(const recsys_mf *model, const rs_csr *by_user, const rs_csr *by_item,
                                      double weight)
{
    const rs_loss *loss = &model->loss;
    rs_factors rated = model->items;
    rated.n_rows = N_RATED;
    double total = 0;
    for (int32_t j = 0; j < rs_mf_row_width(model); j++) {
        double mean_penalty = 0;
        for (int32_t item = 0; item < N_RATED; item++) {
            const double penalty =
                j == K ? loss->bias_l2 : loss->l2 * pow(rs_csr_row_length(by_item, item), loss->l2_exponent);
            const double y = j == K ? rated.biases[item] : rs_factors_row(&rated, item)[j];
            total += penalty * (pow(y - centre_of(model, item, j), 2) - y * y);
            mean_penalty += penalty / N_RATED;
        }
        for (int32_t feature = 0; feature < model->base.features->matrix.n_columns; feature++)
            total += mean_penalty / weight * pow(model->map.rows[feature * rs_mf_row_width(model) + j], 2);
    }
    return total / 2 + dense_objective(loss, &model->users, &rated, by_user);
}

TEST(als_descends_to_where_the_stated_objective_is_flat)
{
    static const char *const losses[] = {"feedback=implicit alpha=1 l2=2 l2_exponent=0 feature_weight=3",
                                         "feedback=explicit l2=0.3 bias_l2=2 feature_weight=3",
                                         "feedback=explicit l2=0.3 bias_l2=2 feature_weight=3 row_solver=cholesky"};
    for (int32_t loss = 0; loss < RS_COUNT(losses); loss++) {
        char settings[160];
        assert_true(snprintf(settings, sizeof settings, "%s tolerance=0 max_iterations=300", losses[loss]) > 0);
        recsys_urm *urm = ratings_for(settings);
        recsys_mf *model = fit_with_items(urm, N_ITEMS, settings);
        rs_csr by_item;
        assert_ok(rs_csr_transpose(&urm->ratings, 1, &by_item));
        const double least = objective_with_features(model, &urm->ratings, &by_item, 3);
        assert_near(recsys_mf_objective(model), least, 1e-4 * least);
        for (int32_t k = 0; k < 3 * 2 * (K + 1); k++) {
            float *arrays[] = {model->map.rows, model->items.values, model->users.values},
                  *value = arrays[k % 3] + k / 3;
            const float was = *value, step = 0.01F;
            *value = was + step;
            const double up = objective_with_features(model, &urm->ratings, &by_item, 3);
            *value = was - step;
            assert_near((up - objective_with_features(model, &urm->ratings, &by_item, 3)) / (2 * step), 0, 0.02);
            *value = was;
        }
        double typical = 0;
        for (int32_t item = 0; item < N_RATED; item++)
            typical += centre_length(model, item) / N_RATED;
        const double scale = model->loss.is_implicit ? sqrt(typical / centre_length(model, N_RATED)) : 1;
        for (int32_t j = 0; j < K; j++)
            assert_near(rs_factors_row(&model->items, N_RATED)[j], scale * centre_of(model, N_RATED, j), 1e-5);
        rs_csr_free(&by_item);
        recsys_mf_free(model);
        recsys_urm_free(urm);
    }
}

/* Of the items without entries, each user's best is of the user's group, and each one's nearest is of its own. */
static void assert_cold_items_are_placed(const recsys_mf *model, const recsys_urm *urm)
{
    recsys_predictor *predictor = NULL;
    recsys_filter *cold = NULL;
    assert_int_equal(recsys_mf_n_items(model), N_ITEMS);
    assert_ok(recsys_predictor_from_mf(model, urm, NULL, &predictor));
    assert_ok(recsys_filter_for_items(predictor, &cold));
    for (int32_t item = 0; item < N_RATED; item++)
        assert_ok(recsys_filter_deny(cold, 1, &item));
    int32_t best = 0, count = 0;
    float score = 0;
    for (int32_t user = 0; user < N_USERS; user++) {
        assert_ok(recsys_recommend(predictor, 1, &user, 1, cold, &best, &score, &count));
        assert_int_equal(count, 1);
        assert_int_equal(group_of(recsys_mf_item_id(model, best)), group_of(recsys_mf_user_id(model, user)));
    }
    for (int32_t item = N_RATED; item < N_ITEMS; item++) {
        assert_ok(recsys_similar_items(predictor, item, 1, NULL, &best, &score, &count));
        assert_int_equal(count, 1);
        assert_int_equal(group_of(recsys_mf_item_id(model, best)), group_of(recsys_mf_item_id(model, item)));
    }
    recsys_filter_free(cold);
    recsys_predictor_free(predictor);
}

TEST(items_without_entries_are_placed_by_a_fit_or_later_in_a_loaded_model)
{
    for (int32_t k = 0; k < RS_COUNT(fits); k++) {
        recsys_urm *urm = ratings_for(fits[k]);
        recsys_mf *whole = fit_with_items(urm, N_ITEMS, fits[k]), *solved = NULL;
        assert_cold_items_are_placed(whole, urm);

        any_handle part = {.mf = fit_with_items(urm, N_RATED + 1, fits[k])}, loaded = {0};
        const saved_bytes bytes = any_bytes(part, NULL);
        assert_ok(any_load_bytes(RECSYS_FILE_MF, bytes, &loaded));
        assert_same_bytes(bytes, any_bytes(loaded, NULL));
        assert_ok(recsys_mf_solve_users(loaded.mf, urm, NULL, &solved));
        recsys_catalogue *more = catalogue_of(N_RATED + 1, N_ITEMS);
        recsys_model *grown = NULL;
        assert_ok(recsys_model_add_items(&solved->base, more, NULL, &grown));
        assert_cold_items_are_placed(recsys_model_as_mf(grown), urm);
        assert_memory_equal(recsys_model_as_mf(grown)->items.values, part.mf->items.values,
                            sizeof(float) * (N_RATED + 1) * K);
        recsys_model_free(grown), recsys_mf_free(whole), recsys_mf_free(solved), any_free(part), any_free(loaded);
        recsys_catalogue_free(more);
        recsys_urm_free(urm);
    }
}

TEST(an_update_moves_a_cold_item_from_its_centre_and_into_the_gram_matrix)
{
    for (int32_t k = 0; k < RS_COUNT(fits); k++) {
        recsys_urm *before = ratings_for(fits[k]), *events = NULL, *after = NULL;
        assert_ok(recsys_urm_from_ids(2, (const char *[]){"u1", "u1"}, (const char *[]){"i45", "stranger"},
                                      (float[]){5, 5}, NULL, NULL, &events));
        assert_ok(recsys_urm_append(before, events, NULL, &after));
        recsys_mf *model = fit_with_items(before, N_ITEMS, fits[k]), *made = NULL;
        assert_ok(recsys_mf_update(model, before, after, NULL, &made));
        assert_int_equal(recsys_mf_n_items(made), N_ITEMS + 1);

        /* The two have the same one entry, so only the centre can set them apart. */
        const float *centre = rs_factors_row(&model->items, 45), *moved = rs_factors_row(&made->items, 45);
        double lead = 0;
        for (int32_t j = 0; j < K; j++)
            lead += centre[j] * (moved[j] - rs_factors_row(&made->items, N_ITEMS)[j]);
        assert_true(lead > 1e-4 && *centre != *moved);
        assert_memory_equal(rs_factors_row(&made->items, 44), rs_factors_row(&model->items, 44), sizeof(float) * K);
        for (int32_t j = 0; made->items.gram && j < K; j++) {
            double square = 0;
            for (int32_t item = 0; item <= N_ITEMS; item++)
                if (item < N_RATED || item == 45 || item == N_ITEMS)
                    square += pow(rs_factors_row(&made->items, item)[j], 2);
            assert_near(made->items.gram[j * K + j], square, 1e-4);
        }
        recsys_mf_free(model), recsys_mf_free(made);
        recsys_urm_free(before), recsys_urm_free(events), recsys_urm_free(after);
    }
}

TEST(fits_that_cannot_use_a_catalogue_refuse_it)
{
    recsys_urm *urm = ratings_for("implicit");
    recsys_catalogue *catalogue = catalogue_of(0, N_ITEMS);
    recsys_mf *model = NULL;
    recsys_als_worker *worker = NULL;
    recsys_options *options = with("feedback=implicit");
    assert_ok(recsys_options_set_catalogue(options, catalogue));
    assert_fails(recsys_als_worker_create(urm, 0, 2, options, &worker), RECSYS_ERROR_OPTION, "catalogue");
    assert_ok(recsys_options_set(options, "solver", "lbfgs"));
    assert_fails(recsys_mf_fit(urm, options, &model), RECSYS_ERROR_OPTION, "catalogue");
    assert_ok(recsys_options_set_catalogue(options, NULL));
    assert_fails(recsys_mf_fit(urm, with("feedback=implicit feature_weight=2"), &model), RECSYS_ERROR_OPTION,
                 "without a catalogue");
    recsys_catalogue_free(catalogue);
    recsys_urm_free(urm);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(als_descends_to_where_the_stated_objective_is_flat),
        cmocka_unit_test(items_without_entries_are_placed_by_a_fit_or_later_in_a_loaded_model),
        cmocka_unit_test(an_update_moves_a_cold_item_from_its_centre_and_into_the_gram_matrix),
        cmocka_unit_test(fits_that_cannot_use_a_catalogue_refuse_it),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
