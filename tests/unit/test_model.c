/* What holds for a model of any kind: its options, its treatment of values, its popularity and its updates. */
#include "mf/mf.h"
#include "slim/slim.h"
#include "support/entries.h"
#include "support/item_models.h"
#include "support/saved.h"

#include <recsys/recsys.h>

#include <stdlib.h>
#include <string.h>

enum { N_USERS = 80, N_ITEMS = 30 };

static const char *const rankers[] = {"model=slim", "solver=cd", "model=ease", "model=knn", "model=mf factors=4"};

static recsys_model *fitted(const recsys_urm *ratings, const recsys_options *options)
{
    recsys_model *model = NULL;
    assert_ok(recsys_fit(ratings, options, &model));
    return model;
}

static float as_is(float count)
{
    return count;
}

static float as_one(float count)
{
    return copysignf(1, count);
}

static float as_log(float count)
{
    return (float)log1p((double)count);
}

/* Counts with a long tail, each passed through `treat`, of the first `n_users` of the same users. */
static recsys_urm *counts(int32_t n_users, float (*treat)(float))
{
    rs_csr matrix = random_csr(N_USERS, N_ITEMS, 0.3, VALUES_STARS, 1);
    matrix.n_rows = n_users;
    for (int64_t k = 0; k < rs_csr_n_entries(&matrix); k++)
        matrix.values[k] = treat(k % 3 == 0 ? powf(matrix.values[k], 4) : 1);
    return urm_taking(matrix);
}

/* Frees both. */
static void assert_same_parameters(recsys_model *a, recsys_model *b)
{
    const recsys_mf *first = recsys_model_as_mf(a), *second = recsys_model_as_mf(b);
    for (int32_t item = 0; first && item < N_ITEMS; item++)
        assert_memory_equal(rs_factors_row(&first->items, item), rs_factors_row(&second->items, item),
                            first->items.n_factors * sizeof(float));
    if (!first) {
        assert_true(recsys_slim_n_weights(recsys_model_as_slim(a)) > 0);
        assert_csr_equal(&recsys_model_as_slim(a)->weights, &recsys_model_as_slim(b)->weights);
    }
    recsys_model_free(a);
    recsys_model_free(b);
}

static void assert_uses(const recsys_model *model, const char *words)
{
    if (!strstr(recsys_model_options_used(model), words))
        fail_msg("no %s in %s", words, recsys_model_options_used(model));
}

TEST(the_options_used_and_the_file_each_give_the_model_again)
{
    recsys_urm *ratings = sample_urm(N_USERS, N_ITEMS, 0.3, true, 1);
    for (int32_t k = 0; k <= RS_COUNT(rankers); k++) {
        recsys_model *model = fitted(ratings, with("%s", k < RS_COUNT(rankers) ? rankers[k] : "model=popular"));
        recsys_model *again = fitted(ratings, with("%s", recsys_model_options_used(model))), *loaded = NULL;
        assert_ok(recsys_model_save(model, "model"));
        assert_ok(recsys_model_load("model", NULL, &loaded));
        assert_same_bytes(model_bytes(again), model_bytes(model));
        assert_same_bytes(model_bytes(loaded), model_bytes(model));
        assert_int_equal(loaded->settings.treatment.values, model->settings.treatment.values);
        recsys_model_free(model), recsys_model_free(again), recsys_model_free(loaded);
    }
    recsys_model *model = NULL;
    assert_fails(recsys_fit(ratings, with("model=ease solver=als"), &model), RECSYS_ERROR_OPTION, "mf (als)");
    assert_fails(recsys_fit(ratings, with("model=knn l1=1"), &model), RECSYS_ERROR_OPTION, "l1");
    recsys_urm_free(ratings);
}

TEST(by_default_counts_are_fitted_as_ones)
{
    recsys_urm *given = counts(N_USERS, as_is), *ones = counts(N_USERS, as_one);
    for (int32_t k = 0; k < RS_COUNT(rankers); k++) {
        recsys_model *model = fitted(given, with("%s", rankers[k]));
        assert_uses(model, "values=binary");
        assert_same_parameters(model, fitted(ones, with("%s", rankers[k])));
    }
    recsys_urm_free(given), recsys_urm_free(ones);
}

TEST(a_fit_that_is_given_a_penalty_stays_raw_and_of_format_1_unless_it_asks)
{
    static const char *const cases[][2] = {
        {"model=slim l1=1", "values=raw"},
        {"model=ease l2=9", "values=raw"},
        {"model=mf factors=2 alpha=0.1", "values=raw"},
        {"model=slim l2=auto", "values=binary"},
        {"model=slim l2=9 values=auto", "values=binary"},
        {"model=slim l2=9 value_cap=4", "values=capped value_cap=4"},
    };
    recsys_urm *ratings = counts(N_USERS, as_is);
    for (int32_t k = 0; k < RS_COUNT(cases); k++) {
        recsys_model *model = fitted(ratings, with("%s", cases[k][0]));
        assert_uses(model, cases[k][1]);
        const saved_bytes bytes = model_bytes(model);
        const char *version = strcmp(cases[k][1], "values=raw") == 0 ? "\"version\":\"1\"" : "\"version\":\"2\"";
        assert_non_null(memmem(bytes.data, (size_t)bytes.size, version, strlen(version)));
        free(bytes.data);
        recsys_model_free(model);
    }
    recsys_urm_free(ratings);
}

static recsys_model *updated(const char *options, float (*treat)(float))
{
    recsys_urm *before = counts(N_USERS - 2, treat), *after = counts(N_USERS, treat);
    recsys_model *model = fitted(before, with("%s", options)), *loaded = NULL, *made = NULL;
    assert_ok(recsys_model_save(model, "model"));
    assert_ok(recsys_model_load("model", NULL, &loaded));
    assert_ok(recsys_model_update(loaded, before, after, NULL, &made));
    recsys_model_free(model), recsys_model_free(loaded);
    recsys_urm_free(before), recsys_urm_free(after);
    return made;
}

static recsys_model *end_of_path(const char *options, float (*treat)(float))
{
    recsys_urm *ratings = counts(N_USERS, treat);
    recsys_slim *models[2];
    assert_ok(recsys_slim_fit_path(ratings, 2, (double[]){2, 1}, (double[]){9, 9}, with("%s", options), models));
    recsys_slim_free(models[0]);
    recsys_urm_free(ratings);
    return &models[1]->base;
}

static recsys_model *merged(const char *options, float (*treat)(float))
{
    recsys_urm *ratings = counts(N_USERS, treat);
    recsys_slim *shards[2], *model = NULL;
    for (int32_t k = 0; k < 2; k++)
        assert_ok(recsys_slim_fit_shard(ratings, k, 2, with("%s", options), &shards[k]));
    assert_ok(recsys_slim_merge(2, shards, &model));
    recsys_slim_free(shards[0]), recsys_slim_free(shards[1]);
    recsys_urm_free(ratings);
    return &model->base;
}

TEST(updates_paths_and_shards_treat_values_as_the_fit_does)
{
    assert_same_parameters(updated("model=slim l2=9 values=log", as_is), updated("model=slim l2=9", as_log));
    assert_same_parameters(updated("model=ease l2=9 values=log", as_is), updated("model=ease l2=9", as_log));
    assert_same_parameters(updated("model=mf l2=0.1 values=log", as_is), updated("model=mf l2=0.1", as_log));
    assert_same_parameters(end_of_path("values=log", as_is), end_of_path("", as_log));
    recsys_model *whole = merged("l2=9 values=log", as_is);
    assert_int_equal(whole->settings.treatment.values, RS_VALUES_LOG);
    assert_same_parameters(whole, merged("l2=9", as_log));
}

TEST(the_penalties_of_a_search_do_not_make_its_fits_raw)
{
    recsys_urm *ratings = counts(N_USERS, as_is);
    recsys_tuning *tuning = NULL;
    recsys_options *best = NULL;
    assert_ok(recsys_tune(ratings, NULL, with("model=ease"), with("trials=3"), &tuning));
    assert_ok(recsys_tuning_best_options(tuning, &best));
    assert_non_null(recsys_options_get(best, "l2"));
    recsys_model *model = fitted(ratings, best);
    assert_uses(model, "values=binary");
    recsys_model_free(model);
    recsys_options_free(best);
    recsys_tuning_free(tuning);
    recsys_urm_free(ratings);
}

TEST(a_model_of_ratings_names_one_that_is_far_off_the_scale)
{
    recsys_urm *ratings = sample_urm(N_USERS, N_ITEMS, 0.5, true, 1);
    ratings->ratings.values[ratings->ratings.offsets[7]] = 9999;
    recsys_model *model = NULL;
    assert_fails(recsys_fit(ratings, with("model=slim loss=observed"), &model), RECSYS_ERROR_DATA, "user7");
    assert_fails(recsys_fit(ratings, with("solver=sgd values=log"), &model), RECSYS_ERROR_OPTION, "model of ratings");
    recsys_model_free(fitted(ratings, with("model=slim loss=observed values=raw max_iterations=2")));
    recsys_urm_free(ratings);
}

TEST(an_update_from_the_wrong_before_is_refused_or_right)
{
    recsys_urm *before = counts(N_USERS, as_one), *after = counts(N_USERS, as_log);
    for (int32_t k = 0; k < RS_COUNT(rankers); k++) {
        recsys_model *model = fitted(before, with("%s", rankers[k])), *made = NULL;
        assert_fails(recsys_model_update(model, after, after, NULL, &made), RECSYS_ERROR_ARGUMENT, "would be missed");
        recsys_model_free(model);
    }
    const char *exact = "model=slim l1=1 l2=9 tolerance=1e-6";
    recsys_model *model = fitted(before, with("%s", exact)), *right = fitted(after, with("%s", exact)), *made = NULL;
    model->fingerprint = 0; /* as in a file of the first release */
    assert_ok(recsys_model_update(model, after, after, NULL, &made));
    assert_weights_near(recsys_model_as_slim(made), recsys_model_as_slim(right), 1e-4);
    recsys_model_free(model), recsys_model_free(right), recsys_model_free(made);
    recsys_urm_free(before), recsys_urm_free(after);
}

static void assert_popularity(const recsys_urm *ratings, const char *options, const double expected[4])
{
    recsys_model *model = fitted(ratings, with("model=popular %s", options));
    for (int32_t item = 0; item < 4; item++)
        assert_near(model->popularity[item], expected[item], 1e-6);
    recsys_model_free(model);
}

TEST(popularity_counts_positive_events_and_no_user_more_than_once)
{
    recsys_urm *ratings = urm_from_text("user,item,quantity,time\n"
                                        "a,disliked,-1,100\nb,disliked,-1,100\nc,disliked,0,100\n"
                                        "a,returned,1,90\na,returned,-1,100\n"
                                        "a,staple,5,80\na,staple,1,90\na,staple,-1,100\nb,staple,1,70\n"
                                        "c,reloaded,1,100\nc,reloaded,1,100\nc,reloaded,1,100\n",
                                        "duplicates=sum");
    assert_popularity(ratings, "", (double[]){0, 0, 2, 1});
    assert_popularity(ratings, "popularity_half_life=10", (double[]){0, 0, 0.25 + 0.5 + 0.125, 1});
    recsys_urm_free(ratings);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_options_used_and_the_file_each_give_the_model_again),
        cmocka_unit_test(by_default_counts_are_fitted_as_ones),
        cmocka_unit_test(a_fit_that_is_given_a_penalty_stays_raw_and_of_format_1_unless_it_asks),
        cmocka_unit_test(updates_paths_and_shards_treat_values_as_the_fit_does),
        cmocka_unit_test(the_penalties_of_a_search_do_not_make_its_fits_raw),
        cmocka_unit_test(a_model_of_ratings_names_one_that_is_far_off_the_scale),
        cmocka_unit_test(an_update_from_the_wrong_before_is_refused_or_right),
        cmocka_unit_test(popularity_counts_positive_events_and_no_user_more_than_once),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
