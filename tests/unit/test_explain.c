/* Explanations, and similar items and users. */
#include "core/cpu.h"
#include "core/random.h"
#include "support/check.h"
#include "support/served.h"

#include <math.h>

enum { N_USERS = 17, N_ITEMS = 300, N_FACTORS = 10, N = 8 };

/* 0 -> 1: 0.5, 0 -> 3: 0.25;  1 -> 3: -1;  2 -> 0: 1;  3 -> 2: 2. The one user has rated 0 and 1 with 4 and 2. */
static recsys_predictor *small_slim(const char *options)
{
    recsys_urm *urm = NULL;
    recsys_slim *model = NULL;
    recsys_predictor *predictor = NULL;
    assert_ok(recsys_urm_from_csr(1, 4, (int64_t[]){0, 2}, (int32_t[]){0, 1}, (float[]){4, 2}, NULL, &urm));
    assert_ok(recsys_slim_from_weights(4, (int64_t[]){0, 2, 3, 4, 5}, (int32_t[]){1, 3, 3, 0, 2},
                                       (float[]){0.5F, 0.25F, -1, 1, 2}, urm, &model));
    assert_ok(recsys_predictor_from_slim(model, urm, with("%s", options), &predictor));
    recsys_slim_free(model);
    recsys_urm_free(urm);
    return predictor;
}

TEST(slim_reasons_are_rating_times_weight)
{
    recsys_predictor *predictor = small_slim("");
    int32_t reasons[3], count = 0;
    float parts[3], remainder = 0;
    assert_ok(recsys_explain(predictor, 0, 1, (int32_t[]){2}, NULL, 3, 3, reasons, parts, &count, &remainder));
    assert_memory_equal(reasons, ((int32_t[]){0, 1, -1}), sizeof reasons);
    assert_true(count == 2 && parts[0] == 1 && parts[1] == -2 && remainder == 0);
    assert_ok(recsys_explain(predictor, 0, 0, NULL, NULL, 3, 1, reasons, parts, &count, &remainder));
    assert_true(count == 1 && parts[0] == 1 && remainder == -2);
    assert_ok(recsys_explain(predictor, -1, 1, (int32_t[]){3}, NULL, 2, 3, reasons, parts, &count, &remainder));
    assert_true(count == 1 && reasons[0] == 3 && parts[0] == 2 && remainder == 0);
    assert_ok(recsys_explain(predictor, 0, 0, NULL, NULL, -1, 3, reasons, parts, &count, &remainder));
    assert_true(count == 0 && remainder == 0);
    assert_fails(recsys_explain(predictor, 0, 0, NULL, NULL, 4, 3, reasons, parts, &count, &remainder),
                 RECSYS_ERROR_ARGUMENT, "item is 4");
    recsys_predictor_free(predictor);
}

/* With `is_whole`, the history must account for all of the score. */
static void check_totals(served model, bool is_whole)
{
    for (int32_t user = 1; user < N_USERS; user++) {
        int32_t item = 0, reasons[N_ITEMS], count = 0;
        float score = 0, parts[N_ITEMS], remainder = 0;
        assert_ok(recsys_recommend(model.predictor, 1, &user, 1, NULL, &item, &score, &count));
        if (count == 0)
            continue;
        assert_ok(recsys_explain(model.predictor, user, 0, NULL, NULL, item, is_whole ? N_ITEMS : 2, reasons, parts,
                                 &count, &remainder));
        double total = remainder;
        for (int32_t k = 0; k < count; k++) {
            assert_true(rs_csr_find(&model.histories, user, reasons[k]) >= 0 && (k == 0 || parts[k] <= parts[k - 1]));
            total += parts[k];
        }
        assert_near(total, score, 1e-5);
        if (is_whole)
            assert_near(remainder, 0, 1e-4 * fabsf(score));
    }
    served_free(&model);
}

TEST(explanations_add_up_to_the_served_score)
{
    check_totals(serve_slim(N_USERS, N_ITEMS, NULL), true);
    check_totals(serve_factors(N_USERS, N_ITEMS, (factor_shape){N_FACTORS, false, 1, 0}, with("fold_in=true")), true);
    check_totals(serve_factors(N_USERS, N_ITEMS, (factor_shape){N_FACTORS, true, 1, 0}, NULL), false);
    check_totals(serve_popularity(N_USERS, N_ITEMS, NULL), false);
}

TEST(slim_items_are_similar_by_their_weights)
{
    recsys_predictor *predictor = small_slim("backfill=true");
    int32_t items[4], count = 0;
    float scores[4];
    assert_ok(recsys_similar_items(predictor, 0, 4, NULL, items, scores, &count));
    assert_memory_equal(items, ((int32_t[]){1, 3, 2, -1}), sizeof items);
    assert_true(count == 3 && scores[0] == 0.5F && scores[1] == 0.25F && recsys_is_backfill(scores[2]));
    assert_fails(recsys_similar_items(predictor, 4, 4, NULL, items, scores, &count), RECSYS_ERROR_ARGUMENT,
                 "item is 4");
    assert_fails(recsys_similar_users(predictor, 0, 4, NULL, items, scores, &count), RECSYS_ERROR_ARGUMENT, "factor");
    recsys_predictor_free(predictor);
}

/* Row 0 is all zeros. */
static float vectors[N_ITEMS][N_FACTORS];

static double cosine(int32_t a, int32_t b)
{
    double ab = 0, aa = 0, bb = 0;
    for (int32_t k = 0; k < N_FACTORS; k++) {
        ab += (double)vectors[a][k] * vectors[b][k];
        aa += (double)vectors[a][k] * vectors[a][k];
        bb += (double)vectors[b][k] * vectors[b][k];
    }
    return ab / sqrt(aa * bb);
}

/* The filter allows the multiples of `step`. */
static void check_neighbours(int32_t row, int32_t step, const int32_t *found, const float *scores, int32_t count)
{
    assert_int_equal(count, row == 0 ? 0 : N);
    for (int32_t rank = 0; rank < count; rank++) {
        int32_t n_closer = 0;
        for (int32_t other = 0; other < N_ITEMS; other += step)
            n_closer += other != row && cosine(row, other) > cosine(row, found[rank]);
        assert_int_equal(n_closer, rank);
        assert_true(found[rank] != row && found[rank] % step == 0);
        assert_near(scores[rank], cosine(row, found[rank]), 1e-6);
    }
}

static void check_cosines(recsys_predictor *predictor, int32_t step)
{
    recsys_filter *filter = NULL;
    assert_ok(recsys_filter_create(N_ITEMS, &filter));
    for (int32_t other = 0; other < N_ITEMS; other++)
        assert_ok(recsys_filter_deny(filter, other % step != 0, &other));
    for (int32_t row = 0; row < 24; row++) {
        int32_t found[N], count = 0;
        float scores[N];
        assert_ok(recsys_similar_items(predictor, row, N, step > 1 ? filter : NULL, found, scores, &count));
        check_neighbours(row, step, found, scores, count);
        assert_ok(recsys_similar_users(predictor, row, N, step > 1 ? filter : NULL, found, scores, &count));
        check_neighbours(row, step, found, scores, count);
    }
    recsys_filter_free(filter);
}

TEST(factor_neighbours_are_by_cosine_at_any_magnitude)
{
    static const double sizes[] = {1, 1e-25, 0.1, 1e13, 7};
    static float biases[N_ITEMS];
    rs_random random = rs_random_stream(1, 0);
    for (int32_t row = 0; row < N_ITEMS; row++) {
        biases[row] = (float)row - 9;
        for (int32_t k = 0; row > 0 && k < N_FACTORS; k++)
            vectors[row][k] = (float)(sizes[row % 5] * (rs_random_unit(&random) - 0.5));
    }
    recsys_mf *model = NULL;
    assert_ok(recsys_mf_from_factors(N_ITEMS, N_ITEMS, N_FACTORS, (float *)vectors, (float *)vectors, NULL, biases,
                                     biases, NULL, with("feedback=explicit"), &model));
    for (int32_t simd = RS_SIMD_BASELINE; simd <= rs_best_simd(); simd++) {
        recsys_predictor *predictor = NULL;
        assert_ok(recsys_predictor_from_mf(model, NULL, with("simd=%s", rs_simd_name(simd)), &predictor));
        check_cosines(predictor, 1);
        check_cosines(predictor, 2);
        check_cosines(predictor, 20);
        recsys_predictor_free(predictor);
    }
    recsys_mf_free(model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slim_reasons_are_rating_times_weight),
        cmocka_unit_test(explanations_add_up_to_the_served_score),
        cmocka_unit_test(slim_items_are_similar_by_their_weights),
        cmocka_unit_test(factor_neighbours_are_by_cosine_at_any_magnitude),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
