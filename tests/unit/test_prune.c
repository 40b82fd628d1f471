#include "core/random.h"
#include "kernels/prune.h"
#include "support/check.h"

#include <math.h>

enum { MAX_COUNT = 300 };

static void check_random_list(const rs_prune_kernels *kernels, rs_random *random)
{
    const int32_t count = (int32_t)rs_random_below(random, MAX_COUNT + 1);
    const int32_t k = (int32_t)rs_random_below(random, 1 + rs_random_below(random, count + 2));
    const int64_t n_levels = 1L << rs_random_below(random, 12); /* few levels give many ties and zeros */
    int32_t items[MAX_COUNT], kept_items[MAX_COUNT];
    float values[MAX_COUNT], kept_values[MAX_COUNT];
    for (int32_t entry = 0; entry < count; entry++)
        items[entry] = entry;
    rs_shuffle(random, items, count);
    for (int32_t entry = 0; entry < count; entry++) {
        kept_items[entry] = items[entry];
        kept_values[entry] = values[entry] = (float)(rs_random_below(random, 2 * n_levels) - n_levels) / 7;
    }

    const int32_t n_kept = kernels->keep_largest(kept_items, kept_values, count, k);
    int32_t n_expected = 0;
    for (int32_t entry = 0; entry < count; entry++) {
        const float size = fabsf(values[entry]);
        int32_t n_before = 0;
        for (int32_t other = 0; other < count; other++)
            n_before += fabsf(values[other]) > size || (fabsf(values[other]) == size && items[other] < items[entry]);
        if (size > 0 && (k == 0 || n_before < k)) {
            assert_int_equal(kept_items[n_expected], items[entry]);
            assert_near(kept_values[n_expected++], values[entry], 0);
        }
    }
    assert_int_equal(n_kept, n_expected);
}

TEST(keeps_what_a_sort_would_in_every_instruction_set)
{
    rs_random random = rs_random_stream(1, 0);
    for (int32_t simd = RS_SIMD_BASELINE; simd <= rs_best_simd(); simd++)
        for (int32_t trial = 0; trial < 400; trial++)
            check_random_list(rs_prune_kernels_for(simd), &random);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(keeps_what_a_sort_would_in_every_instruction_set)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
