/* Every public call that returns a status survives the failure of each of its allocations. */
#include "hardening/survives.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "hardening/variants.h"

#include <zlib.h>

static const int64_t offsets[] = {0, 2, 3, 5};
static const int32_t rows[] = {2, 0, 0, 1, 2}, columns[] = {2, 1, 0, 1, 0};
static const float values[] = {1, 2, 3, 4, 5};
static const double times[] = {1.8e9, 1.7e9, 1.7e9, 1.7e9, 1.7e9};
static const char *const user_ids[] = {"user1", "new", "user1", "user2", "new"};
static const char *const item_ids[] = {"item1", "new", "item1", "item3", "item2"};

static recsys_urm *ratings, *train, *test, *events, *appended;
static recsys_slim *slim;
static recsys_mf *explicit_mf, *implicit_mf;

static int make_inputs(void **state)
{
    ratings = sample_urm(N_USERS, N_ITEMS, 0.6, true, 1);
    assert_ok(recsys_urm_split(ratings, NULL, &train, &test));
    assert_ok(recsys_urm_from_ids(5, user_ids, item_ids, values, times, NULL, &events));
    assert_ok(recsys_urm_append(train, events, NULL, &appended));
    assert_ok(recsys_slim_fit(train, with("l1=0.1 l2=5"), &slim));
    assert_ok(recsys_mf_fit(train, with("feedback=explicit factors=3"), &explicit_mf));
    assert_ok(recsys_mf_fit(train, with("feedback=implicit factors=3"), &implicit_mf));
    return enter_scratch_folder(state);
}

static int free_inputs(void **state)
{
    any_free((any_handle){ratings, slim, explicit_mf});
    any_free((any_handle){train, NULL, implicit_mf});
    recsys_urm_free(test);
    recsys_urm_free(events);
    recsys_urm_free(appended);
    return leave_scratch_folder(state);
}

TEST(options_and_filters)
{
    const recsys_options *options = with("l1=1 l2='2'");
    SURVIVES(recsys_options_parse("l1=1 l2='2' l1=3", &out.options));
    SURVIVES(recsys_options_copy(options, &out.options));
    SURVIVES(recsys_options_set(fresh.options, "l2", "3"));
    SURVIVES(recsys_options_set_number(fresh.options, "l1", 3));
    SURVIVES(recsys_options_set_progress(fresh.options, NULL, NULL));
    SURVIVES(recsys_options_set_slim_warm_start(fresh.options, slim));
    SURVIVES(recsys_options_set_mf_warm_start(fresh.options, explicit_mf));
    SURVIVES(recsys_filter_create(N_ITEMS, &out.filter));
    SURVIVES(recsys_filter_allow(fresh.filter, 5, columns));
    SURVIVES(recsys_filter_deny(fresh.filter, 5, columns));
    SURVIVES(recsys_filter_intersect(fresh.filter, fresh.filter));
    SURVIVES(recsys_filter_include_seen(fresh.filter, 1));
    SURVIVES(recsys_filter_reset(fresh.filter));
}

TEST(building_and_preparing_urms)
{
    recsys_urm *plain = NULL;
    assert_ok(recsys_urm_from_csr(3, 3, offsets, columns, NULL, NULL, &plain));
    SURVIVES(recsys_urm_from_csr(3, 3, offsets, columns, values, NULL, out.urm));
    SURVIVES(recsys_urm_from_csc(3, 3, offsets, columns, values, NULL, out.urm));
    SURVIVES(recsys_urm_from_triplets(3, 3, 5, rows, columns, values, times, NULL, out.urm));
    SURVIVES(recsys_urm_from_ids(5, user_ids, item_ids, values, times, NULL, out.urm));
    SURVIVES(recsys_urm_from_double_csc(3, 3, sizeof *offsets, offsets, NULL, (int64_t[]){2, 1, 0, 1, 0}, times, NULL,
                                        out.urm));
    SURVIVES(recsys_urm_with_ids(plain, user_ids + 1, item_ids + 2, out.urm));
    SURVIVES(recsys_urm_append(ratings, events, NULL, out.urm));
    SURVIVES(recsys_urm_binarize(ratings, 3, out.urm));
    SURVIVES(recsys_urm_keep_core(plain, 2, 1, out.urm));
    SURVIVES(recsys_urm_keep_core(ratings, 4, 4, out.urm));
    SURVIVES(recsys_urm_keep_period(ratings, 0, 1.7005e9, out.urm));
    SURVIVES(recsys_urm_decay(ratings, 1e6, out.urm));
    const recsys_options *options = with("scheme=bm25");
    SURVIVES(recsys_urm_weight(plain, options, out.urm));
    recsys_urm_free(plain);

    const char *const methods[] = {"random", "k_fold", "leave_k_out", "last_k", "time", "users"};
    for (int32_t k = 0; k < RS_COUNT(methods); k++) {
        options = with("method=%s", methods[k]);
        SURVIVES(recsys_urm_split(ratings, options, &out.urm[0], &out.urm[1]));
    }
}

TEST(copying_out)
{
    SURVIVES(recsys_urm_copy_csr(ratings, out.plain.offsets, out.plain.indices, out.plain.floats));
    SURVIVES(recsys_urm_copy_csc(ratings, out.plain.offsets, out.plain.indices, out.plain.floats));
    SURVIVES(recsys_urm_copy_double_csc(ratings, 4, out.plain.counts, out.plain.indices, out.plain.doubles));
    SURVIVES(recsys_adapter_error(RECSYS_OK, "message"));
    SURVIVES(recsys_urm_copy_times(ratings, out.plain.doubles));
    SURVIVES(recsys_urm_copy_history(ratings, 0, N_ITEMS, out.plain.indices, out.plain.floats, out.plain.counts));
    SURVIVES(recsys_urm_time_range(ratings, &out.plain.doubles[0], &out.plain.doubles[1]));
    SURVIVES(recsys_urm_user_ids(ratings, 5, rows, out.ids));
    SURVIVES(recsys_urm_item_ids(ratings, 5, rows, out.ids));
    SURVIVES(recsys_urm_user_indices(ratings, 5, user_ids, out.plain.indices));
    SURVIVES(recsys_urm_item_indices(ratings, 5, item_ids, out.plain.indices));
    SURVIVES(recsys_slim_copy_weights(slim, out.plain.offsets, out.plain.indices, out.plain.floats));
    SURVIVES(recsys_mf_copy_factors(explicit_mf, out.plain.floats, out.plain.more_floats));
    SURVIVES(recsys_mf_copy_biases(explicit_mf, NULL, out.plain.floats, out.plain.more_floats));
}

TEST(text_files)
{
    static const char *const files[][2] = {
        {"", "user,item,rating,time\n\"a\"\"b\",x,1,2020-01-02\nb,x,2,2020-01-03\nb,x,3,2020-01-04\n"},
        {"skip_bad_rows=true", "1\t2\t3\n4\t5\t4\n1\t5\t3\n4\t5\tbad\n"},
        {"encoding=latin1", "user;item\n\xe9;x\nb;y\n"},
        {"", "%%MatrixMarket matrix coordinate real symmetric\n2 2 2\n1 1 3\n2 1 4\n"},
        {"format=adjacency", "0 1 2\n1 0\n"},
        {"format=csr", "0 1 2 5\n\n1 3\n"},
        {"format=cluto", "2 2 2\n1 1\n2 3\n"},
    };
    for (int32_t k = 0; k < RS_COUNT(files); k++) {
        gzFile file = gzopen("text", k == 0 ? "w" : "wT"); /* T: not compressed */
        assert_true(gzputs(file, files[k][1]) > 0 && gzclose(file) == Z_OK);
        const recsys_options *options = with("%s", files[k][0]);
        SURVIVES(recsys_urm_read("text", options, out.urm));
    }
    const recsys_options *options = with("format=matrix_market");
    SURVIVES(recsys_urm_write(ratings, OUTPUT, options));
    SURVIVES(recsys_urm_write(ratings, OUTPUT, NULL));
    SURVIVES(recsys_slim_export_karypis(slim, OUTPUT, NULL));
    SURVIVES(recsys_slim_export_karypis(slim, "weights", "map"));
    SURVIVES(recsys_slim_import_karypis("weights", "map", out.slim));
}

TEST(saving)
{
    int64_t *size = out.plain.offsets;
    SURVIVES(recsys_urm_save(ratings, OUTPUT));
    SURVIVES(recsys_slim_save(slim, OUTPUT));
    SURVIVES(recsys_mf_save(explicit_mf, OUTPUT));
    SURVIVES(recsys_urm_save_with_notes(ratings, "notes", OUTPUT));
    SURVIVES(recsys_slim_save_with_notes(slim, "notes", OUTPUT));
    SURVIVES(recsys_mf_save_with_notes(implicit_mf, "notes", OUTPUT));
    SURVIVES(recsys_urm_save_buffer(ratings, NULL, ROOM, out.plain.bytes, size));
    SURVIVES(recsys_slim_save_buffer(slim, NULL, ROOM, out.plain.bytes, size));
    SURVIVES(recsys_mf_save_buffer(explicit_mf, NULL, ROOM, out.plain.bytes, size));
}

TEST(loading)
{
    assert_ok(recsys_urm_save_with_notes(ratings, "notes", "urm"));
    assert_ok(recsys_slim_save_with_notes(slim, "notes", "slim"));
    assert_ok(recsys_mf_save(implicit_mf, "mf"));
    const recsys_options *options = with("mmap=true");
    SURVIVES(recsys_file_kind("urm", out.plain.counts));
    SURVIVES(recsys_urm_load("urm", NULL, out.urm));
    SURVIVES(recsys_slim_load("slim", options, out.slim));
    SURVIVES(recsys_mf_load("mf", NULL, &out.mf));
    SURVIVES(recsys_predictor_open("slim", train, NULL, &out.predictor));
    SURVIVES(recsys_predictor_open("mf", train, NULL, &out.predictor));

    const saved_bytes saved[] = {bytes_of_file("urm"), bytes_of_file("slim"), bytes_of_file("mf")};
    SURVIVES(recsys_buffer_kind(saved[0].data, saved[0].size, out.plain.counts));
    SURVIVES(recsys_urm_load_buffer(saved[0].data, saved[0].size, NULL, out.urm));
    SURVIVES(recsys_slim_load_buffer(saved[1].data, saved[1].size, NULL, out.slim));
    SURVIVES(recsys_mf_load_buffer(saved[2].data, saved[2].size, NULL, &out.mf));
    for (int32_t k = 0; k < RS_COUNT(saved); k++)
        free(saved[k].data);
}

TEST(fitting_slim)
{
    for (const char *const *variant = slim_variants; *variant; variant++) {
        const recsys_options *options = with("%s", *variant);
        SURVIVES(recsys_slim_fit(ratings, options, out.slim));
    }
    recsys_options *options = with("l1=0.1 l2=4");
    assert_ok(recsys_options_set_slim_warm_start(options, slim));
    SURVIVES(recsys_slim_fit(appended, options, out.slim));
    SURVIVES(recsys_slim_fit_path(ratings, 2, (double[]){2, 1}, (double[]){9, 5}, NULL, out.slim));
    SURVIVES(recsys_slim_update(slim, train, appended, NULL, out.slim));
    SURVIVES(recsys_slim_from_weights(3, offsets, columns, values, NULL, out.slim));
}

TEST(fitting_factors)
{
    for (const char *const *variant = mf_variants; *variant; variant++) {
        const recsys_options *options = with("%s factors=3 max_iterations=2", *variant);
        SURVIVES(recsys_mf_fit(ratings, options, &out.mf));
    }
    recsys_options *options = with("feedback=implicit factors=3 max_iterations=2");
    assert_ok(recsys_options_set_mf_warm_start(options, implicit_mf));
    SURVIVES(recsys_mf_fit(appended, options, &out.mf));
    options = with("feedback=implicit");
    SURVIVES(recsys_mf_from_factors(2, 2, 2, values, values + 1, NULL, NULL, NULL, NULL, options, &out.mf));

    const recsys_mf *const models[] = {explicit_mf, implicit_mf};
    for (int k = 0; k < 2; k++) {
        SURVIVES(recsys_mf_solve_users(models[k], appended, NULL, &out.mf));
        SURVIVES(recsys_mf_solve_items(models[k], appended, NULL, &out.mf));
        SURVIVES(recsys_mf_update(models[k], train, appended, NULL, &out.mf));
        SURVIVES(recsys_mf_fold_in_user(models[k], 3, columns, values, out.plain.floats, out.plain.more_floats));
        SURVIVES(recsys_mf_fold_in_item(models[k], 3, columns, values, out.plain.floats, out.plain.more_floats));
    }
}

TEST(slim_shards)
{
    recsys_slim *shards[2];
    const recsys_options *options = with("solver=knn");
    SURVIVES(recsys_slim_fit_shard(ratings, 0, 2, options, out.slim));
    SURVIVES(recsys_slim_load_or_fit_shard(ratings, 0, 2, NULL, (unlink("0"), "0"), out.slim));
    SURVIVES(recsys_slim_load_or_fit_shard(ratings, 0, 2, NULL, "0", out.slim));
    for (int32_t index = 0; index < 2; index++)
        assert_ok(recsys_slim_fit_shard(ratings, index, 2, options, &shards[index]));
    SURVIVES(recsys_slim_merge(2, shards, out.slim));
    recsys_slim_free(shards[0]);
    recsys_slim_free(shards[1]);
}

/* A lone worker that has taken this many steps, during which no allocation failed. */
static recsys_als_worker *worker_after(int32_t n_steps, const recsys_options *options)
{
    const failure_mode mode = atomic_exchange(&allocator.mode, FAIL_NONE);
    assert_ok(recsys_als_worker_create(ratings, 0, 1, options, &spent_worker));
    for (int32_t step = 0, number = 0; step < n_steps; step++)
        assert_ok(step == 0       ? recsys_als_partial_summary(spent_worker, &(double *){0}, &(int64_t){0})
                  : step == 1     ? recsys_als_start(spent_worker)
                  : step % 3 == 2 ? recsys_als_partial_gram(spent_worker, &(double *){0}, &(int64_t){0})
                  : step % 3 == 0 ? recsys_als_fixed_rows(spent_worker, &(float *){0}, &number, &number)
                                  : recsys_als_solve_block(spent_worker, &number));
    allocator.mode = mode;
    return spent_worker;
}

TEST(als_workers)
{
    double *sums = NULL;
    float *fixed = NULL;
    int32_t *numbers = out.plain.counts;
    for (int k = 0; k < 2; k++) {
        const recsys_options *options = with("feedback=%s factors=3 max_iterations=1", k ? "implicit" : "explicit");
        SURVIVES(recsys_als_worker_create(ratings, 0, 1, options, &out.worker));
        SURVIVES(recsys_als_partial_summary(worker_after(0, options), &sums, out.plain.offsets));
        SURVIVES(recsys_als_start(worker_after(1, options)));
        SURVIVES(recsys_als_partial_gram(worker_after(2, options), &sums, out.plain.offsets));
        SURVIVES(recsys_als_fixed_rows(worker_after(3, options), &fixed, &numbers[0], &numbers[1]));
        SURVIVES(recsys_als_solve_block(worker_after(4, options), numbers));
        SURVIVES(recsys_als_finish(worker_after(11, options), &out.mf));
    }
}

/* Enough work for each solver to start threads, and for CHOLMOD to take its longer paths. */
TEST(fitting_on_threads)
{
    recsys_urm *larger = sample_urm(200, 150, 0.06, true, 2);
    for (const char *const *variant = slim_variants; *variant; variant++) {
        const recsys_options *options = with("%s threads=3", *variant);
        SURVIVES(recsys_slim_fit(larger, options, out.slim));
    }
    const recsys_options *options = with("feedback=implicit factors=20 max_iterations=2 threads=3");
    SURVIVES(recsys_mf_fit(larger, options, &out.mf));
    recsys_urm_free(larger);
}

/* The test of this test. */
TEST(allocations_are_failed_and_counted)
{
    const long n_blocks = allocator.n_blocks;
    allocator.until_failure = 1;
    allocator.mode = FAIL_ONE_OF_OURS;
    void *blocks[] = {rs_alloc(1, 1), rs_alloc(1, 1), rs_realloc(NULL, 1, 1)};
    allocator.until_failure = 0;
    allocator.mode = FAIL_ALL_FROM_ONE;
    gzFile file = gzopen("unopened.gz", "w");
    allocator.mode = FAIL_NONE;
    assert_true(blocks[0] && !blocks[1] && blocks[2] && !file);
    assert_int_equal(allocator.n_blocks, n_blocks + 2);
    rs_free(blocks[0]);
    rs_free(blocks[2]);
    assert_int_equal(allocator.n_blocks, n_blocks);
}

static void check_queries(bool has_factors)
{
    int32_t *items = out.plain.indices, *counts = out.plain.counts;
    float *scores = out.plain.floats;
    SURVIVES(recsys_predictor_clone(fresh.predictor, &out.predictor));
    SURVIVES(recsys_predictor_user_ids(fresh.predictor, 5, rows, out.ids));
    SURVIVES(recsys_predictor_item_ids(fresh.predictor, 5, rows, out.ids));
    SURVIVES(recsys_predictor_user_indices(fresh.predictor, 5, user_ids, items));
    SURVIVES(recsys_predictor_item_indices(fresh.predictor, 5, item_ids, items));
    SURVIVES(recsys_predict(fresh.predictor, 5, rows, columns, scores));
    SURVIVES(recsys_recommend(fresh.predictor, 5, rows, 4, fresh.filter, items, scores, counts));
    SURVIVES(recsys_rerank(fresh.predictor, 3, rows, offsets, columns, 2, NULL, items, scores, counts));
    SURVIVES(recsys_recommend_for_history(fresh.predictor, 3, columns, values, 4, NULL, items, scores, counts));
    SURVIVES(recsys_recommend_with_events(fresh.predictor, 1, 3, columns, values, 4, NULL, items, scores, counts));
    SURVIVES(recsys_explain(fresh.predictor, 1, 3, columns, values, 5, 2, items, scores, counts, scores + 2));
    SURVIVES(recsys_similar_items(fresh.predictor, 1, 4, NULL, items, scores, counts));
    if (has_factors)
        SURVIVES(recsys_similar_users(fresh.predictor, 1, 4, NULL, items, scores, counts));

    const recsys_options *options = with("auc=true");
    SURVIVES(recsys_evaluate(fresh.predictor, test, NULL, options, &out.evaluation));
    SURVIVES(recsys_evaluate_candidates(fresh.predictor, test, ratings, NULL, NULL, &out.evaluation));
}

TEST(serving_and_evaluating)
{
    const recsys_options *options = with("backfill=true");
    SURVIVES(recsys_predictor_from_slim(slim, appended, options, &out.predictor));
    SURVIVES(recsys_predictor_from_mf(explicit_mf, appended, options, &out.predictor));
    SURVIVES(recsys_predictor_from_popularity(train, appended, NULL, &out.predictor));
    for (int threads = 1; threads <= 2; threads++) {
        recsys_predictor *predictors[2] = {NULL};
        assert_ok(recsys_predictor_from_slim(slim, train, with("threads=%d", threads), &predictors[0]));
        assert_ok(recsys_predictor_from_mf(implicit_mf, train, with("threads=%d", threads), &predictors[1]));
        for (int k = 0; k < 2; k++) {
            fresh.cloned_from = predictors[k];
            check_queries(k == 1);
            fresh.cloned_from = NULL;
            recsys_predictor_free(predictors[k]);
        }
    }
}

TEST(reading_evaluations)
{
    const int32_t lists[N_USERS] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9};
    recsys_evaluation *evaluation = NULL;
    double *numbers = out.plain.doubles;
    SURVIVES(recsys_evaluate_lists(train, test, 1, lists, NULL, &out.evaluation));
    assert_ok(recsys_evaluate_lists(train, test, 1, lists, NULL, &evaluation));
    SURVIVES(recsys_evaluation_metric(evaluation, "coverage", numbers));
    SURVIVES(recsys_evaluation_per_user(evaluation, "recall", numbers));
    SURVIVES(recsys_evaluation_compare(evaluation, evaluation, "ndcg", 0.95, numbers, numbers + 1, numbers + 2));
    recsys_evaluation_free(evaluation);
}

TEST(tuning)
{
    const recsys_options *options = with("trials=2 threads=1");
    const recsys_options *fixed = with("feedback=implicit factors=2 max_iterations=2");
    SURVIVES(recsys_slim_tune(ratings, NULL, NULL, options, &out.tuning));
    SURVIVES(recsys_mf_tune(train, test, fixed, options, &out.tuning));
    recsys_tuning *trials = NULL;
    assert_ok(recsys_mf_tune(train, test, fixed, options, &trials));
    SURVIVES(recsys_tuning_best_options(trials, &out.options));
    recsys_tuning_free(trials);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(options_and_filters),
        cmocka_unit_test(building_and_preparing_urms),
        cmocka_unit_test(copying_out),
        cmocka_unit_test(text_files),
        cmocka_unit_test(saving),
        cmocka_unit_test(loading),
        cmocka_unit_test(fitting_slim),
        cmocka_unit_test(fitting_factors),
        cmocka_unit_test(slim_shards),
        cmocka_unit_test(als_workers),
        cmocka_unit_test(serving_and_evaluating),
        cmocka_unit_test(reading_evaluations),
        cmocka_unit_test(tuning),
        cmocka_unit_test(fitting_on_threads),
        cmocka_unit_test(allocations_are_failed_and_counted),
    };
    return cmocka_run_group_tests(tests, make_inputs, free_inputs);
}
