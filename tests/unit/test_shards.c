/* SLIM fitted in shards and merged. */
#include "core/numbers.h"
#include "slim/slim.h"
#include "support/check.h"
#include "support/saved.h"

#include <recsys/recsys.h>

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

enum { N_ITEMS = 70, MOST_SHARDS = 7 };

static recsys_urm *ratings;

static int make_ratings(void **state)
{
    ratings = sample_urm(300, N_ITEMS, 0.1, true, 1);
    return enter_scratch_folder(state);
}

static int free_ratings(void **state)
{
    recsys_urm_free(ratings);
    return leave_scratch_folder(state);
}

static saved_bytes bytes_of(recsys_slim *model)
{
    return any_bytes((any_handle){.slim = model}, NULL);
}

static recsys_slim *fit_shard(const recsys_urm *urm, int32_t index, int32_t n_shards, const recsys_options *options)
{
    recsys_slim *shard = NULL;
    assert_ok(recsys_slim_fit_shard(urm, index, n_shards, options, &shard));
    return shard;
}

static void free_all(int32_t count, recsys_slim **models)
{
    for (int32_t k = 0; k < count; k++)
        recsys_slim_free(models[k]);
}

/* The shards go through a buffer each, and are merged in reverse. */
static void assert_merges_to_whole(const recsys_urm *urm, int32_t n_shards, recsys_options *options)
{
    recsys_slim *whole = NULL, *merged = NULL, *shards[MOST_SHARDS];
    assert_ok(recsys_slim_fit(urm, options, &whole));
    assert_true(recsys_slim_n_weights(whole) > 0);
    for (int32_t index = 0; index < n_shards; index++) {
        assert_ok(recsys_options_set_number(options, "threads", 1 + index % 2));
        recsys_slim *shard = fit_shard(urm, index, n_shards, options), **loaded = &shards[n_shards - 1 - index];
        const saved_bytes bytes = bytes_of(shard);
        assert_ok(recsys_slim_load_buffer(bytes.data, bytes.size, NULL, loaded));
        assert_int_equal(recsys_slim_shard_index(*loaded), index);
        assert_int_equal(recsys_slim_n_shards(*loaded), n_shards);
        free(bytes.data);
        recsys_slim_free(shard);
    }
    assert_ok(recsys_slim_merge(n_shards, shards, &merged));
    free_all(n_shards, shards);
    assert_int_equal(recsys_slim_n_shards(merged), 0);
    assert_same_bytes(bytes_of(merged), bytes_of(whole));
    free_all(2, (recsys_slim *[]){whole, merged});
}

/* With seven shards, some have no target at all. */
TEST(merged_shards_save_as_the_whole_model_does)
{
    static const char *const variants[] = {
        "",
        "l1=0.5 l2=20 top_k=4 popularity_half_life=1e5",
        "l1=2 l2=50 nonnegative=false max_iterations=2 seed=3",
        "l1=0.5 l2=20 neighbours=5",
        "l1=1 l2=20 loss=observed neighbours=10",
        "l1=1 l2=20 solver=sgd max_iterations=3",
        "solver=knn top_k=5",
    };
    static const int32_t counts[] = {1, 2, 3, MOST_SHARDS};
    recsys_urm *few_users = sample_urm(60, N_ITEMS, 0.2, false, 2);
    for (int32_t k = 0; k < RS_COUNT(counts); k++) {
        for (int32_t variant = 0; variant < RS_COUNT(variants); variant++)
            assert_merges_to_whole(ratings, counts[k], with("%s", variants[variant]));
        assert_merges_to_whole(few_users, counts[k], with("l1=0.1 l2=5"));
    }
    recsys_urm_free(few_users);
}

TEST(shards_share_a_warm_start)
{
    recsys_slim *start = NULL, *merged = NULL;
    assert_ok(recsys_slim_fit(ratings, with("l1=5 l2=90"), &start));
    recsys_options *options = with("l1=1 l2=20");
    assert_ok(recsys_options_set_slim_warm_start(options, start));
    assert_merges_to_whole(ratings, 3, options);

    recsys_slim *shards[] = {fit_shard(ratings, 0, 2, options), fit_shard(ratings, 1, 2, with("l1=1 l2=20"))};
    assert_fails(recsys_slim_merge(2, shards, &merged), RECSYS_ERROR_DATA, "another warm_start");
    assert_ok(recsys_options_set_slim_warm_start(options, NULL));
    free_all(2, shards);
    recsys_slim_free(start);
}

static void assert_not_merged(recsys_slim *first, recsys_slim *second, const char *words)
{
    recsys_slim *merged = NULL;
    assert_fails(recsys_slim_merge(2, (recsys_slim *[]){first, second}, &merged), RECSYS_ERROR_DATA, words);
    assert_null(merged);
    recsys_slim_free(second);
}

TEST(a_merge_refuses_gaps_overlaps_and_strangers)
{
    const recsys_options *options = with("l1=1 l2=20");
    recsys_slim *first = fit_shard(ratings, 0, 2, options), *model = NULL;
    assert_fails(recsys_slim_merge(1, &first, &model), RECSYS_ERROR_DATA, "shard 1 of 2 is missing");
    assert_fails(recsys_slim_merge(0, &first, &model), RECSYS_ERROR_ARGUMENT, "n_shards is 0");
    assert_fails(recsys_slim_merge(2, (recsys_slim *[]){first, NULL}, &model), RECSYS_ERROR_ARGUMENT, "shards[1]");
    assert_not_merged(first, fit_shard(ratings, 0, 2, options), "shard 0 of 2 is given twice");
    assert_not_merged(first, fit_shard(ratings, 1, 3, options), "one of 3 shards");
    assert_not_merged(first, fit_shard(ratings, 1, 2, with("l1=1 l2=21")), "other options");
    assert_not_merged(first, fit_shard(ratings, 1, 2, with("l1=1 l2=20 seed=1")), "other options");
    assert_ok(recsys_slim_fit(ratings, options, &model));
    assert_not_merged(first, model, "a whole model");

    recsys_urm *same_pattern = NULL;
    assert_ok(recsys_urm_binarize(ratings, -INFINITY, &same_pattern));
    assert_not_merged(first, fit_shard(same_pattern, 1, 2, options), "other ratings");
    recsys_urm_free(same_pattern);

    recsys_slim *mislabelled = fit_shard(ratings, 0, 2, options);
    mislabelled->base.shard.index = 1;
    assert_not_merged(first, mislabelled, "shards, not of one");
    recsys_slim_free(first);
}

TEST(a_shard_does_not_pass_for_a_model)
{
    recsys_slim *shard = fit_shard(ratings, 1, 3, NULL), *model = NULL;
    recsys_predictor *predictor = NULL;
    const char *words = "only shard 1 of 3";
    assert_ok(recsys_slim_save(shard, "shard"));
    assert_fails(recsys_predictor_from_slim(shard, ratings, NULL, &predictor), RECSYS_ERROR_ARGUMENT, words);
    assert_fails(recsys_predictor_open("shard", ratings, NULL, &predictor), RECSYS_ERROR_ARGUMENT, words);
    assert_fails(recsys_slim_update(shard, ratings, ratings, NULL, &model), RECSYS_ERROR_ARGUMENT, words);
    assert_fails(recsys_options_set_slim_warm_start(with("l1=1"), shard), RECSYS_ERROR_ARGUMENT, words);
    assert_fails(recsys_slim_export_karypis(shard, "text", NULL), RECSYS_ERROR_ARGUMENT, words);
    recsys_slim_free(shard);
}

TEST(a_file_with_weights_outside_its_share_is_refused)
{
    recsys_slim *shard = fit_shard(ratings, 0, 2, NULL), *loaded = NULL;
    shard->part.objectives[shard->weights.columns[0]] = NAN;
    assert_ok(recsys_slim_save(shard, "forged"));
    assert_fails(recsys_slim_load("forged", NULL, &loaded), RECSYS_ERROR_FORMAT, "not one of its targets");
    recsys_slim_free(shard);
}

static int32_t stop(void *context, int64_t done, int64_t total, double objective)
{
    (void)context, (void)done, (void)total, (void)objective;
    return RECSYS_STOP;
}

/* Any fit under `stopping` fails, so a success under it has fitted nothing. */
TEST(a_rerun_fits_only_what_is_missing)
{
    recsys_slim *fitted = NULL, *loaded = NULL;
    recsys_options *stopping = with("l1=1 l2=20 threads=1");
    assert_ok(recsys_options_set_progress(stopping, stop, NULL));
    assert_fails(recsys_slim_load_or_fit_shard(ratings, 0, 2, stopping, "0", &fitted), RECSYS_ERROR_CANCELLED, "");
    assert_int_equal(access("0", F_OK), -1);
    assert_ok(recsys_slim_load_or_fit_shard(ratings, 0, 2, with("l1=1 l2=20"), "0", &fitted));
    assert_ok(recsys_slim_load_or_fit_shard(ratings, 0, 2, stopping, "0", &loaded));
    assert_same_bytes(bytes_of(loaded), bytes_of(fitted));
    recsys_slim_free(loaded);

    assert_fails(recsys_slim_load_or_fit_shard(ratings, 1, 2, stopping, "0", &loaded), RECSYS_ERROR_DATA,
                 "not shard 1");
    assert_fails(recsys_slim_load_or_fit_shard(ratings, 0, 2, NULL, "0", &loaded), RECSYS_ERROR_DATA, "other options");
    assert_same_bytes(bytes_of_file("0"), bytes_of(fitted));
    recsys_slim_free(fitted);
}

TEST(impossible_shards_are_refused)
{
    recsys_slim *shard = NULL;
    assert_fails(recsys_slim_fit_shard(ratings, 2, 2, NULL, &shard), RECSYS_ERROR_ARGUMENT, "index is 2");
    assert_fails(recsys_slim_fit_shard(ratings, -1, 2, NULL, &shard), RECSYS_ERROR_ARGUMENT, "index is -1");
    assert_fails(recsys_slim_fit_shard(ratings, 0, 2, with("solver=cholesky"), &shard), RECSYS_ERROR_OPTION,
                 "cholesky");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(merged_shards_save_as_the_whole_model_does),
        cmocka_unit_test(shards_share_a_warm_start),
        cmocka_unit_test(a_merge_refuses_gaps_overlaps_and_strangers),
        cmocka_unit_test(a_shard_does_not_pass_for_a_model),
        cmocka_unit_test(a_file_with_weights_outside_its_share_is_refused),
        cmocka_unit_test(a_rerun_fits_only_what_is_missing),
        cmocka_unit_test(impossible_shards_are_refused),
    };
    return cmocka_run_group_tests(tests, make_ratings, free_ratings);
}
