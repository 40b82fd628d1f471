/* No result depends on the number of threads. */
#include "hardening/variants.h"
#include "support/check.h"
#include "support/matrices.h"
#include "support/saved.h"

#include <recsys/recsys.h>

#include <stdlib.h>
#include <string.h>

enum { N_USERS = 600, N_ITEMS = 200, TOP = 10 };

static saved_bytes fitted_file(int32_t kind, const recsys_urm *ratings, const char *options, int threads)
{
    const char *limits = kind == RECSYS_FILE_MF ? "factors=20 max_iterations=3" : "";
    const any_handle model = any_fit(kind, ratings, with("%s %s threads=%d", options, limits, threads));
    const saved_bytes bytes = any_bytes(model, NULL);
    any_free(model);
    return bytes;
}

/* `counts` ends in 0. */
static void check_files(int32_t kind, const recsys_urm *ratings, const char *options, const int *counts)
{
    const saved_bytes alone = fitted_file(kind, ratings, options, 1);
    for (; *counts; counts++) {
        const saved_bytes shared = fitted_file(kind, ratings, options, *counts);
        if (shared.size != alone.size || memcmp(shared.data, alone.data, (size_t)alone.size) != 0)
            fail_msg("the model file for '%s' differs between 1 and %d threads", options, *counts);
        free(shared.data);
    }
    free(alone.data);
}

static void check_every_solver(const recsys_urm *ratings, const int *counts)
{
    for (const char *const *options = slim_variants; *options; options++)
        check_files(RECSYS_FILE_SLIM, ratings, *options, counts);
    for (const char *const *options = mf_variants; *options; options++)
        check_files(RECSYS_FILE_MF, ratings, *options, counts);
}

TEST(model_files_are_identical_for_1_2_and_7_threads)
{
    const int counts[] = {2, 7, 0};
    recsys_urm *stars = sample_urm(N_USERS, N_ITEMS, 0.1, true, 1), *ones = sample_urm(N_USERS, N_ITEMS, 0.1, false, 2);
    check_every_solver(stars, counts);
    check_files(RECSYS_FILE_SLIM, ones, "", counts);
    check_files(RECSYS_FILE_MF, ones, "", counts);
    recsys_urm_free(stars);
    recsys_urm_free(ones);
}

TEST(more_threads_than_work_give_the_same_answer)
{
    rs_csr b = csr_from_dense(B_SIZE, B_SIZE, matrix_b);
    int32_t users[B_SIZE * B_SIZE];
    const double times[B_SIZE * B_SIZE] = {0};
    for (int32_t user = 0; user < B_SIZE; user++)
        for (int64_t k = b.offsets[user]; k < b.offsets[user + 1]; k++)
            users[k] = user;
    recsys_urm *ratings = NULL;
    assert_ok(recsys_urm_from_triplets(B_SIZE, B_SIZE, rs_csr_n_entries(&b), users, b.columns, b.values, times,
                                       with("threads=256"), &ratings));
    check_every_solver(ratings, (int[]){256, 0});
    recsys_urm_free(ratings);
    rs_csr_free(&b);
}

typedef struct {
    double ndcg;
    int32_t items[N_USERS * TOP], counts[N_USERS];
    float scores[N_USERS * TOP];
} served;

static saved_bytes serve(any_handle model, const recsys_urm *train, const recsys_urm *test, int threads)
{
    const recsys_options *options = with("threads=%d", threads);
    recsys_predictor *predictor = NULL;
    recsys_evaluation *evaluation = NULL;
    served *result = calloc(1, sizeof *result);
    int32_t users[N_USERS];
    for (int32_t user = 0; user < N_USERS; user++)
        users[user] = user;
    assert_ok(model.slim ? recsys_predictor_from_slim(model.slim, train, options, &predictor)
                         : recsys_predictor_from_mf(model.mf, train, options, &predictor));
    assert_ok(recsys_recommend(predictor, N_USERS, users, TOP, NULL, result->items, result->scores, result->counts));
    assert_ok(recsys_evaluate(predictor, test, NULL, NULL, &evaluation));
    assert_ok(recsys_evaluation_metric(evaluation, "ndcg", &result->ndcg));
    recsys_evaluation_free(evaluation);
    recsys_predictor_free(predictor);
    return (saved_bytes){(char *)result, sizeof *result};
}

TEST(lists_and_metrics_are_identical_too)
{
    recsys_urm *ratings = sample_urm(N_USERS, N_ITEMS, 0.1, false, 3), *train = NULL, *test = NULL;
    assert_ok(recsys_urm_split(ratings, NULL, &train, &test));
    for (int32_t kind = RECSYS_FILE_SLIM; kind <= RECSYS_FILE_MF; kind++) {
        const any_handle model = any_fit(kind, train, with("max_iterations=3"));
        assert_same_bytes(serve(model, train, test, 1), serve(model, train, test, 7));
        any_free(model);
    }
    recsys_urm_free(ratings);
    recsys_urm_free(train);
    recsys_urm_free(test);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(model_files_are_identical_for_1_2_and_7_threads),
        cmocka_unit_test(more_threads_than_work_give_the_same_answer),
        cmocka_unit_test(lists_and_metrics_are_identical_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
