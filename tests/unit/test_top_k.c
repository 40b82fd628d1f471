#include "core/random.h"
#include "core/top_k.h"
#include "support/check.h"

#include <math.h>

enum { N = 500 };

/* How many come before `index`, by the definition. */
static int32_t rank_of(const float *scores, int32_t index)
{
    int32_t rank = 0;
    for (int32_t other = 0; other < N; other++)
        rank += scores[other] > scores[index] || (scores[other] == scores[index] && other < index);
    return rank;
}

/* Few distinct values, of both signs and with both zeros. */
static void fill_with_ties(rs_random *random, float *scores)
{
    for (int32_t k = 0; k < N; k++)
        scores[k] = (float)rs_random_below(random, 40) * (rs_random_below(random, 2) ? 0.37F : -1e20F);
}

TEST(keeps_the_best_in_any_order_of_arrival)
{
    static const int32_t sizes[] = {0, 1, 2, 7, 64, N - 1, N, N + 9};
    for (int32_t round = 0; round < 8; round++) {
        rs_random random = rs_random_stream(1, round);
        float scores[N];
        int32_t arrival[N];
        fill_with_ties(&random, scores);
        for (int32_t k = 0; k < N; k++)
            arrival[k] = k;
        rs_shuffle(&random, arrival, N);

        rs_rank_key keys[N + 9];
        rs_top_k top = rs_top_k_start(keys, sizes[round]);
        for (int32_t k = 0; k < N; k++)
            rs_top_k_offer(&top, arrival[k], scores[arrival[k]]);
        rs_top_k_sort(&top);
        assert_int_equal(top.count, sizes[round] < N ? sizes[round] : N);
        for (int32_t rank = 0; rank < top.count; rank++) {
            assert_int_equal(rank_of(scores, rs_top_k_index(&top, rank)), rank);
            assert_near(rs_top_k_score(&top, rank), scores[rs_top_k_index(&top, rank)], 0);
        }
    }
}

TEST(never_keeps_nan_or_minus_infinity)
{
    rs_rank_key keys[3];
    rs_top_k top = rs_top_k_start(keys, 3);
    rs_top_k_offer(&top, 0, NAN);
    rs_top_k_offer(&top, 1, -INFINITY);
    rs_top_k_offer(&top, 2, -3e38F);
    assert_int_equal(top.count, 1);
    assert_int_equal(rs_top_k_index(&top, 0), 2);
}

TEST(orders_a_whole_array_the_same_way)
{
    rs_random random = rs_random_stream(2, 0);
    float scores[N];
    int32_t order[N];
    fill_with_ties(&random, scores);
    assert_ok(rs_order_by_score(N, scores, order));
    for (int32_t rank = 0; rank < N; rank++)
        assert_int_equal(rank_of(scores, order[rank]), rank);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keeps_the_best_in_any_order_of_arrival),
        cmocka_unit_test(never_keeps_nan_or_minus_infinity),
        cmocka_unit_test(orders_a_whole_array_the_same_way),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
