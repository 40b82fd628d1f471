/* Item-item models with a catalogue. Users and items fall into four groups, and an item's brand names its group. */
#include "slim/slim.h"
#include "support/check.h"
#include "support/item_models.h"
#include "support/optimality.h"
#include "support/saved.h"

#include "core/random.h"

#include <recsys/recsys.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { N_USERS = 240, N_RATED = 80, N_GROUPS = 4, N_NEW = 4 };

/* Users choose mostly within their group. */
static recsys_urm *ratings_of(int32_t first_user, int32_t n_users, int32_t first_item, int32_t n_items, bool has_stars)
{
    FILE *file = fopen("ratings.csv", "w");
    assert_true(file && fputs("user,item,rating\n", file) >= 0);
    for (int32_t user = first_user; user < first_user + n_users; user++) {
        rs_random random = rs_random_stream(1, user);
        for (int32_t item = first_item + n_items - 1; item >= first_item; item--)
            if (rs_random_unit(&random) < (item % N_GROUPS == user % N_GROUPS ? 0.4 : 0.02))
                assert_true(fprintf(file, "u%d,i%d,%d\n", user, item, has_stars ? 1 + (user + item) % 5 : 1) > 0);
    }
    assert_int_equal(fclose(file), 0);
    recsys_urm *urm = NULL;
    assert_ok(recsys_urm_read("ratings.csv", NULL, &urm));
    return urm;
}

/* The colour says nothing. */
static recsys_catalogue *catalogue_of(int32_t first, int32_t end)
{
    FILE *file = fopen("items.csv", "w");
    assert_true(file && fputs("item,brand,colour\n", file) >= 0);
    for (int32_t item = first; item < end; item++)
        assert_true(fprintf(file, "i%d,b%d,c%d\n", item, item % N_GROUPS, item / N_GROUPS % 4) > 0);
    assert_int_equal(fclose(file), 0);
    recsys_catalogue *catalogue = NULL;
    assert_ok(recsys_catalogue_read("items.csv", with("categories=brand,colour"), &catalogue));
    return catalogue;
}

static recsys_options *with_items(int32_t n_items, const char *settings)
{
    recsys_options *options = with("%s", settings);
    recsys_catalogue *catalogue = catalogue_of(0, n_items);
    assert_ok(recsys_options_set_catalogue(options, catalogue));
    recsys_catalogue_free(catalogue);
    return options;
}

static int32_t group_of(const char *id)
{
    return (int32_t)(strtol(id + 1, NULL, 10) % N_GROUPS);
}

TEST(a_column_that_says_nothing_gets_no_weight)
{
    recsys_urm *urm = ratings_of(0, N_USERS, 0, N_RATED, false);
    recsys_slim *model = fit_item_model(urm, with_items(N_RATED, ""));
    const rs_ids *names = model->base.features->names;
    assert_int_equal(rs_ids_count(names), 8);
    for (int32_t feature = 0; feature < 8; feature++)
        assert_int_equal(model->evidence.weights[feature] > 0, rs_ids_name(names, feature)[0] == 'b');
    recsys_slim_free(model);
    recsys_urm_free(urm);
}

/* The optimality conditions of the ratings with a row for each feature under them. */
TEST(the_fit_is_the_optimum_of_the_stacked_matrix)
{
    for (int32_t has_stars = 0; has_stars < 2; has_stars++) {
        recsys_urm *urm = ratings_of(0, N_USERS, 0, N_RATED, has_stars);
        recsys_slim *model = fit_item_model(urm, with_items(N_RATED, "l1=0.5 l2=20 feature_weight=3 tolerance=1e-5"));
        const rs_csr *features = &model->base.features->matrix;
        static float cells[N_USERS + 8][N_RATED];
        double squares = 0;
        for (int32_t item = 0; item < N_RATED; item++)
            for (int32_t user = 0; user < N_USERS; user++) {
                cells[user][item] = (float)cell_of(&urm->ratings, user, item);
                squares += cells[user][item] * cells[user][item] / (double)rs_csr_n_entries(&urm->ratings);
            }
        for (int32_t item = 0; item < N_RATED; item++)
            for (int32_t feature = 0; feature < 8; feature++)
                cells[N_USERS + feature][item] =
                    (float)(cell_of(features, item, feature) * sqrt(3 * squares * model->evidence.weights[feature]));
        rs_csr stacked = csr_from_dense(N_USERS + 8, N_RATED, &cells[0][0]);
        const optimality truth = optimality_of(&(rs_elasticnet_problem){&stacked, 0.5, 20, true}, &model->weights);
        assert_near(truth.worst_violation, 0, 1e-4);
        assert_near(recsys_slim_objective(model) / truth.objective, 1, 1e-3);
        rs_csr_free(&stacked);
        recsys_slim_free(model);
        recsys_urm_free(urm);
    }
}

/* The items from `first` on have no entries. */
static void check_unrated_items(const recsys_model *model, const recsys_urm *urm, int32_t first)
{
    recsys_predictor *predictor = NULL;
    recsys_filter *filter = NULL;
    assert_ok(recsys_predictor_from_model(model, urm, NULL, &predictor));
    assert_ok(recsys_filter_for_items(predictor, &filter));
    for (int32_t item = 0; item < first; item++)
        assert_ok(recsys_filter_deny(filter, 1, &item));
    int32_t found[N_RATED], count = 0;
    float scores[N_RATED];
    for (int32_t item = first; item < recsys_model_n_items(model); item++) {
        assert_ok(recsys_similar_items(predictor, item, 5, NULL, found, scores, &count));
        assert_int_equal(count, 5);
        for (int32_t k = 0; k < count; k++)
            assert_int_equal(group_of(recsys_model_item_id(model, found[k])),
                             group_of(recsys_model_item_id(model, item)));
    }
    for (int32_t user = 0; user < 20; user++) {
        int32_t best = -1;
        float score = 0, sum = 0;
        assert_ok(recsys_recommend(predictor, 1, &user, 1, filter, &best, &score, &count));
        assert_int_equal(group_of(recsys_model_item_id(model, best)), group_of(recsys_urm_user_id(urm, user)));
        assert_ok(recsys_explain(predictor, user, 0, NULL, NULL, best, N_RATED, found, scores, &count, &sum));
        assert_true(count > 0 && score > 0);
        for (int32_t k = 0; k < count; k++)
            sum += scores[k];
        assert_near(sum, score, 1e-5);
    }
    recsys_filter_free(filter);
    recsys_predictor_free(predictor);
}

TEST(unrated_items_are_placed_alike_in_the_fit_and_after_saving)
{
    static const char *const models[] = {"model=slim", "model=slim neighbours=20", "model=ease", "model=knn",
                                         "model=slim feature_weight=0"};
    recsys_urm *urm = ratings_of(0, N_USERS, 0, N_RATED, false);
    recsys_catalogue *more = catalogue_of(N_RATED, N_RATED + N_NEW);
    for (int32_t k = 0; k < RS_COUNT(models); k++) {
        recsys_model *whole = NULL, *part = NULL, *loaded = NULL, *extended = NULL;
        assert_ok(recsys_fit(urm, with_items(N_RATED + N_NEW, models[k]), &whole));
        assert_int_equal(recsys_model_n_items(whole), N_RATED + N_NEW);
        check_unrated_items(whole, urm, N_RATED);

        assert_ok(recsys_fit(urm, with_items(N_RATED, models[k]), &part));
        assert_ok(recsys_model_save(part, "model"));
        assert_ok(recsys_model_load("model", NULL, &loaded));
        assert_ok(recsys_model_add_items(loaded, more, with("threads=3"), &extended));
        recsys_model_free(loaded);
        assert_weights_near(recsys_model_as_slim(extended), recsys_model_as_slim(whole), 1e-5);
        check_unrated_items(extended, urm, N_RATED);
        recsys_model_free(extended);
        recsys_model_free(part);
        recsys_model_free(whole);
    }
    recsys_catalogue_free(more);
    recsys_urm_free(urm);
}

/* New users rate an item of the catalogue, and then one that it lacks. */
TEST(updates_keep_the_features_and_the_unrated_items)
{
    for (int32_t is_knn = 0; is_knn < 2; is_knn++) {
        recsys_urm *before = ratings_of(0, N_USERS, 0, N_RATED, false);
        recsys_model *model = NULL;
        assert_ok(recsys_fit(before, with_items(N_RATED + 2 * N_NEW, is_knn ? "model=knn" : "model=slim"), &model));
        for (int32_t round = 0; round < 2; round++) {
            recsys_urm *events = ratings_of(N_USERS + 40 * round, 40, round ? 200 : 0, N_RATED + N_NEW, false);
            recsys_urm *after = NULL;
            recsys_model *updated = NULL;
            assert_ok(recsys_urm_append(before, events, NULL, &after));
            assert_fails(recsys_model_update(model, after, after, NULL, &updated), RECSYS_ERROR_ARGUMENT, "`before`");
            assert_ok(recsys_model_update(model, before, after, NULL, &updated));
            assert_int_equal(recsys_model_n_items(updated), recsys_urm_n_items(after) + N_NEW);
            for (int32_t item = 0; item < recsys_model_n_items(model); item++) {
                assert_string_equal(recsys_model_item_id(updated, item), recsys_model_item_id(model, item));
                assert_int_equal(recsys_model_as_slim(updated)->evidence.is_rated[item],
                                 recsys_urm_item_index(after, recsys_model_item_id(model, item)) >= 0);
            }
            if (round == 0)
                check_unrated_items(updated, after, N_RATED + N_NEW);
            recsys_model_free(model);
            recsys_urm_free(before);
            recsys_urm_free(events);
            model = updated;
            before = after;
        }
        recsys_model_free(model);
        recsys_urm_free(before);
    }
}

TEST(shards_and_paths_give_the_model_of_a_plain_fit)
{
    recsys_urm *urm = ratings_of(0, N_USERS, 0, N_RATED, false);
    recsys_slim *whole = fit_item_model(urm, with_items(N_RATED + N_NEW, "l1=0.5 l2=20"));
    recsys_slim *shards[2], *merged = NULL, *point = NULL;
    for (int32_t k = 0; k < 2; k++)
        assert_ok(recsys_slim_fit_shard(urm, k, 2, with_items(N_RATED + N_NEW, "l1=0.5 l2=20"), &shards[k]));
    assert_ok(recsys_slim_merge(2, shards, &merged));
    assert_weights_near(merged, whole, 0);
    assert_ok(recsys_slim_fit_path(urm, 1, &(double){0.5}, &(double){20}, with_items(N_RATED + N_NEW, ""), &point));
    assert_weights_near(point, whole, 0);
    recsys_slim_free(whole);
    recsys_slim_free(shards[0]);
    recsys_slim_free(shards[1]);
    recsys_slim_free(merged);
    recsys_slim_free(point);
    recsys_urm_free(urm);
}

TEST(ratings_without_ids_serve_a_model_with_more_items)
{
    recsys_urm *urm = urm_taking(random_csr(50, 3, 0.5, VALUES_ONES, 1));
    const char text[] = "item,brand\n0,a\n1,b\n2,b\n3,a\n";
    bytes_to_file(text, sizeof text - 1, "items.csv");
    recsys_catalogue *catalogue = NULL;
    assert_ok(recsys_catalogue_read("items.csv", NULL, &catalogue));
    recsys_options *options = with("model=slim");
    assert_ok(recsys_options_set_catalogue(options, catalogue));
    recsys_slim *model = fit_item_model(urm, options), *updated = NULL;
    recsys_predictor *predictor = NULL;
    assert_true(weight_of(model, 0, 3) > 0 && weight_of(model, 3, 0) > 0);
    assert_ok(recsys_predictor_from_slim(model, urm, NULL, &predictor));
    assert_ok(recsys_slim_update(model, urm, urm, NULL, &updated));
    assert_weights_near(updated, model, 0);
    recsys_predictor_free(predictor);
    recsys_slim_free(updated);
    recsys_slim_free(model);
    recsys_catalogue_free(catalogue);
    recsys_urm_free(urm);
}

TEST(what_cannot_use_features_says_so)
{
    recsys_urm *urm = ratings_of(0, N_USERS, 0, N_RATED, true);
    recsys_model *model = NULL, *extended = NULL;
    assert_fails(recsys_fit(urm, with_items(N_RATED, "model=slim loss=observed"), &model), RECSYS_ERROR_OPTION,
                 "not a rating");
    assert_fails(recsys_fit(urm, with("model=slim feature_weight=2"), &model), RECSYS_ERROR_OPTION,
                 "without a catalogue");
    assert_fails(recsys_fit(urm, with("model=slim catalogue=items.csv"), &model), RECSYS_ERROR_OPTION,
                 "recsys_options_set_catalogue");

    const char text[] = "item,maker\nnew,b1\n";
    bytes_to_file(text, sizeof text - 1, "other.csv");
    recsys_catalogue *other = NULL;
    assert_ok(recsys_catalogue_read("other.csv", NULL, &other));
    assert_ok(recsys_fit(urm, with("model=slim"), &model));
    assert_fails(recsys_model_add_items(model, other, NULL, &extended), RECSYS_ERROR_ARGUMENT, "without a catalogue");
    recsys_model_free(model);
    assert_ok(recsys_fit(urm, with_items(N_RATED, "model=slim"), &model));
    assert_fails(recsys_model_add_items(model, other, NULL, &extended), RECSYS_ERROR_DATA, "brand=b0");
    recsys_model_free(model);
    recsys_catalogue_free(other);
    recsys_urm_free(urm);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_column_that_says_nothing_gets_no_weight),
        cmocka_unit_test(the_fit_is_the_optimum_of_the_stacked_matrix),
        cmocka_unit_test(unrated_items_are_placed_alike_in_the_fit_and_after_saving),
        cmocka_unit_test(updates_keep_the_features_and_the_unrated_items),
        cmocka_unit_test(shards_and_paths_give_the_model_of_a_plain_fit),
        cmocka_unit_test(ratings_without_ids_serve_a_model_with_more_items),
        cmocka_unit_test(what_cannot_use_features_says_so),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
