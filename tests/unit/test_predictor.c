/* Making predictors: matching by id, fold-in, clipping, clones and model files. */
#include "core/memory.h"
#include "core/random.h"
#include "support/check.h"
#include "support/served.h"

#include <math.h>
#include <pthread.h>
#include <recsys/store.h>
#include <stdlib.h>
#include <unistd.h>

typedef const char *ids[];

/* Users ann and bob, items tea, jam and oil; ratings from 1 to 5. */
static recsys_urm *training_ratings(void)
{
    recsys_urm *urm = NULL;
    assert_ok(recsys_urm_from_ids(3, (ids){"ann", "bob", "bob"}, (ids){"tea", "jam", "oil"}, (float[]){5, 1, 3}, NULL,
                                  NULL, &urm));
    return urm;
}

/* Other orders, a new user and a new item. */
static recsys_urm *later_ratings(void)
{
    recsys_urm *urm = NULL;
    assert_ok(recsys_urm_from_ids(3, (ids){"cy", "cy", "ann"}, (ids){"new", "oil", "tea"}, (float[]){1, 4, 5}, NULL,
                                  NULL, &urm));
    return urm;
}

/* One factor: x = 2, -1 and y = 1, 3, 2; the mean is 3, b_u = 0.5, -0.5 and b_i = 0.25, 0, -1. */
static recsys_mf *explicit_model(void)
{
    recsys_urm *urm = training_ratings();
    recsys_mf *model = NULL;
    assert_ok(recsys_mf_from_factors(2, 3, 1, (float[]){2, -1}, (float[]){1, 3, 2}, (float[]){3},
                                     (float[]){0.5F, -0.5F}, (float[]){0.25F, 0, -1}, urm,
                                     with("feedback=explicit l2=1 l2_exponent=0"), &model));
    recsys_urm_free(urm);
    return model;
}

/* tea -> jam 0.5, oil -> tea 0.25. */
static recsys_slim *slim_model(void)
{
    recsys_urm *urm = training_ratings();
    recsys_slim *model = NULL;
    assert_ok(
        recsys_slim_from_weights(3, (int64_t[]){0, 1, 1, 2}, (int32_t[]){1, 0}, (float[]){0.5F, 0.25F}, urm, &model));
    recsys_urm_free(urm);
    return model;
}

static float score_of(recsys_predictor *predictor, const char *user_id, const char *item_id)
{
    const int32_t user = recsys_predictor_user_index(predictor, user_id);
    const int32_t item = recsys_predictor_item_index(predictor, item_id);
    float score = 0;
    assert_ok(recsys_predict(predictor, 1, &user, &item, &score));
    return score;
}

TEST(scores_the_inner_product)
{
    recsys_mf *model = NULL;
    recsys_predictor *predictor = NULL;
    assert_ok(recsys_mf_from_factors(1, 1, 2, (float[]){0.85F, 0.15F}, (float[]){0.95F, 0.05F}, NULL, NULL, NULL, NULL,
                                     with("feedback=explicit biases=false"), &model));
    assert_ok(recsys_predictor_from_mf(model, NULL, NULL, &predictor));
    float score = 0;
    assert_ok(recsys_predict(predictor, 1, (int32_t[]){0}, (int32_t[]){0}, &score));
    assert_near(score, 0.815, 1e-6);
    assert_null(recsys_predictor_item_id(predictor, 0));
    assert_fails(recsys_predictor_item_indices(predictor, 1, (ids){"tea"}, (int32_t[]){0}), RECSYS_ERROR_ARGUMENT,
                 "ids");
    recsys_predictor_free(predictor);
    recsys_mf_free(model);
}

TEST(unknown_users_and_items_get_the_known_biases)
{
    recsys_mf *model = explicit_model();
    recsys_predictor *predictor = NULL;
    assert_ok(recsys_predictor_from_mf(model, NULL, NULL, &predictor));
    assert_near(score_of(predictor, "nobody", "tea"), 3.25, 0);
    assert_near(score_of(predictor, "bob", "nothing"), 2.5, 0);
    assert_near(score_of(predictor, "nobody", "nothing"), 3, 0);
    recsys_predictor_free(predictor);
    recsys_mf_free(model);
}

/* Ann's scores are 5.75, 9.5 and 6.5, and Bob's for jam is -0.5. */
TEST(ratings_are_clipped_after_ranking)
{
    recsys_mf *model = explicit_model();
    recsys_predictor *clipped = NULL, *raw = NULL;
    recsys_filter *everything = NULL;
    assert_ok(recsys_predictor_from_mf(model, NULL, NULL, &clipped));
    assert_ok(recsys_predictor_from_mf(model, NULL, with("clip=false"), &raw));
    assert_near(score_of(raw, "ann", "jam"), 9.5, 0);
    assert_near(score_of(clipped, "ann", "jam"), 5, 0);
    assert_near(score_of(clipped, "bob", "jam"), 1, 0);

    int32_t items[3], count = 0;
    float scores[3];
    assert_ok(recsys_filter_create(3, &everything));
    assert_ok(recsys_filter_include_seen(everything, 1));
    assert_ok(recsys_recommend(clipped, 1, (int32_t[]){0}, 3, everything, items, scores, &count));
    assert_memory_equal(items, ((int32_t[]){1, 2, 0}), sizeof items);
    assert_memory_equal(scores, ((float[]){5, 5, 5}), sizeof scores);
    recsys_filter_free(everything);
    recsys_predictor_free(clipped);
    recsys_predictor_free(raw);
    recsys_mf_free(model);
}

TEST(histories_are_matched_by_id)
{
    recsys_slim *model = slim_model();
    recsys_urm *histories = later_ratings();
    recsys_predictor *predictor = NULL;
    assert_ok(recsys_predictor_from_slim(model, histories, NULL, &predictor));
    recsys_slim_free(model);
    recsys_urm_free(histories);
    assert_int_equal(recsys_predictor_n_users(predictor), 2);
    assert_int_equal(recsys_predictor_n_items(predictor), 3);
    assert_string_equal(recsys_predictor_user_id(predictor, 0), "cy");
    assert_string_equal(recsys_predictor_item_id(predictor, 0), "tea");
    assert_near(score_of(predictor, "cy", "tea"), 1, 0);
    assert_near(score_of(predictor, "ann", "jam"), 2.5, 0);

    int32_t indices[2];
    const char *names[2];
    assert_ok(recsys_predictor_item_indices(predictor, 2, (ids){"oil", "new"}, indices));
    assert_true(indices[0] == 2 && indices[1] == -1);
    assert_ok(recsys_predictor_item_ids(predictor, 2, indices, names));
    assert_string_equal(names[0], "oil");
    assert_null(names[1]);
    assert_ok(recsys_predictor_user_indices(predictor, 2, (ids){"ann", "bob"}, indices));
    assert_true(indices[0] == 1 && indices[1] == -1);
    assert_ok(recsys_predictor_user_ids(predictor, 1, indices, names));
    assert_string_equal(names[0], "ann");
    recsys_predictor_free(predictor);
}

/* One residual r on the features f = (y, 1), with l2 = 1, gives (x, b_u) = r f / (|f|^2 + 1). */
TEST(a_new_user_is_folded_in_and_a_known_one_is_not)
{
    recsys_mf *model = explicit_model();
    recsys_urm *histories = later_ratings();
    recsys_predictor *predictor = NULL, *folding = NULL;
    assert_ok(recsys_predictor_from_mf(model, histories, with("clip=false"), &predictor));
    assert_near(score_of(predictor, "ann", "jam"), 9.5, 0);
    assert_near(score_of(predictor, "cy", "jam"), 3 + (4.0 - 3 + 1) * (2 * 3 + 1) / 6, 1e-5);
    assert_ok(recsys_predictor_from_mf(model, histories, with("clip=false fold_in=true"), &folding));
    assert_near(score_of(folding, "ann", "jam"), 3 + (5 - 3 - 0.25) * (1 * 3 + 1) / 3, 1e-5);
    recsys_predictor_free(predictor);
    recsys_predictor_free(folding);
    assert_fails(recsys_predictor_from_mf(model, NULL, with("fold_in=true"), &folding), RECSYS_ERROR_ARGUMENT,
                 "fold_in");
    recsys_urm_free(histories);
    recsys_mf_free(model);
}

TEST(without_ids_the_shapes_must_agree)
{
    recsys_mf *model = explicit_model();
    recsys_urm *wide = NULL, *tall = NULL;
    recsys_predictor *predictor = NULL;
    assert_ok(recsys_urm_from_csr(2, 4, (int64_t[]){0, 1, 1}, (int32_t[]){0}, NULL, NULL, &wide));
    assert_ok(recsys_urm_from_csr(3, 3, (int64_t[]){0, 1, 1, 1}, (int32_t[]){0}, NULL, NULL, &tall));
    assert_fails(recsys_predictor_from_mf(model, wide, NULL, &predictor), RECSYS_ERROR_ARGUMENT, "4 items");
    assert_fails(recsys_predictor_from_mf(model, tall, NULL, &predictor), RECSYS_ERROR_ARGUMENT, "3 users");
    assert_fails(recsys_predictor_from_mf(model, NULL, with("mmap=true"), &predictor), RECSYS_ERROR_OPTION, "mmap");
    assert_null(predictor);
    assert_ok(recsys_predictor_from_mf(model, tall, with("fold_in=true"), &predictor));
    recsys_predictor_free(predictor);
    recsys_urm_free(wide);
    recsys_urm_free(tall);
    recsys_mf_free(model);
}

TEST(opens_a_model_file_of_either_kind)
{
    char path[] = "/tmp/recsys-predictor-XXXXXX";
    assert_int_equal(close(mkstemp(path)), 0);
    recsys_slim *slim = slim_model();
    recsys_mf *mf = explicit_model();
    recsys_urm *histories = later_ratings();
    for (int32_t k = 0; k < 4; k++) {
        recsys_predictor *predictor = NULL;
        assert_ok(k < 2 ? recsys_slim_save(slim, path) : recsys_mf_save(mf, path));
        assert_ok(recsys_predictor_open(path, histories, with("clip=false mmap=%d", k % 2), &predictor));
        assert_near(score_of(predictor, "ann", "jam"), k < 2 ? 2.5 : 9.5, 0);
        recsys_predictor_free(predictor);
    }
    recsys_predictor *none = NULL;
    assert_ok(recsys_urm_save(histories, path));
    assert_fails(recsys_predictor_open(path, NULL, NULL, &none), RECSYS_ERROR_FORMAT, "not a model");
    assert_int_equal(unlink(path), 0);
    assert_fails(recsys_predictor_open(path, NULL, NULL, &none), RECSYS_ERROR_IO, path);
    recsys_urm_free(histories);
    recsys_mf_free(mf);
    recsys_slim_free(slim);
}

/* Half of the pairs are one user's, more than are regrouped at once. */
TEST(pairs_may_come_in_any_order)
{
    enum { N_PAIRS = 50000, USERS = 40, ITEMS = 100 };
    static int32_t users[N_PAIRS], items[N_PAIRS];
    static float scores[N_PAIRS];
    rs_random random = rs_random_stream(1, 0);
    for (int32_t k = 0; k < N_PAIRS; k++) {
        users[k] = k % 2 ? 8 : (int32_t)rs_random_below(&random, USERS + 1) - 1;
        items[k] = (int32_t)rs_random_below(&random, ITEMS + 1) - 1;
    }
    served model = serve_slim(USERS, ITEMS, with("threads=3"));
    assert_ok(recsys_predict(model.predictor, N_PAIRS, users, items, scores));
    for (int32_t k = 0; k < N_PAIRS; k++) {
        const double expected = users[k] < 0 || items[k] < 0 ? 0 : model.scores[users[k] * ITEMS + items[k]];
        assert_near(scores[k], isnan(expected) ? 0 : expected, 0);
    }
    served_free(&model);
}

/* More users than one tile, or one task, holds. */
enum { N_USERS = 600, N_ITEMS = 200, N = 5, N_CLONES = 3 };

typedef struct {
    recsys_predictor *predictor;
    int32_t items[N_USERS][N], counts[N_USERS];
    recsys_status status;
} server;

static void *serve_one_by_one(void *argument)
{
    server *self = argument;
    for (int32_t user = 0; user < N_USERS && self->status == RECSYS_OK; user++)
        self->status =
            recsys_recommend(self->predictor, 1, &user, N, NULL, self->items[user], NULL, self->counts + user);
    recsys_predictor_free(self->predictor);
    return NULL;
}

static void check_clones(served model)
{
    static server batch, clones[N_CLONES];
    pthread_t threads[N_CLONES];
    int32_t *users = all_indices(N_USERS);
    assert_ok(recsys_recommend(model.predictor, N_USERS, users, N, NULL, (int32_t *)batch.items, NULL, batch.counts));
    for (int32_t k = 0; k < N_CLONES; k++) {
        assert_ok(recsys_predictor_clone(model.predictor, &clones[k].predictor));
        assert_int_equal(pthread_create(&threads[k], NULL, serve_one_by_one, &clones[k]), 0);
    }
    served_free(&model);
    for (int32_t k = 0; k < N_CLONES; k++) {
        assert_int_equal(pthread_join(threads[k], NULL), 0);
        assert_int_equal(clones[k].status, RECSYS_OK);
        assert_memory_equal(clones[k].items, batch.items, sizeof batch.items);
    }
    rs_free(users);
}

TEST(clones_on_threads_agree_with_a_batch_and_outlive_the_original)
{
    check_clones(serve_slim(N_USERS, N_ITEMS, with("threads=7 backfill=true")));
    check_clones(serve_factors(N_USERS, N_ITEMS, (factor_shape){12, true, 1, 0}, with("threads=2 fold_in=true")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scores_the_inner_product),
        cmocka_unit_test(unknown_users_and_items_get_the_known_biases),
        cmocka_unit_test(ratings_are_clipped_after_ranking),
        cmocka_unit_test(histories_are_matched_by_id),
        cmocka_unit_test(a_new_user_is_folded_in_and_a_known_one_is_not),
        cmocka_unit_test(without_ids_the_shapes_must_agree),
        cmocka_unit_test(opens_a_model_file_of_either_kind),
        cmocka_unit_test(pairs_may_come_in_any_order),
        cmocka_unit_test(clones_on_threads_agree_with_a_batch_and_outlive_the_original),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
