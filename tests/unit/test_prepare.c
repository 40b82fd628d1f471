/* Choosing entries, and weighting them. */
#include "support/entries.h"
#include "support/item_models.h"
#include "urm/urm.h"

#include <math.h>
#include <stdlib.h>

static const char events[] = "user,item,value,time\na,x,4,0\na,y,1,10\nb,x,3,20\nc,z,0,30";

TEST(binarizing_keeps_the_shape)
{
    recsys_urm *urm = urm_from_text(events, "");
    recsys_urm *result = NULL;
    assert_ok(recsys_urm_binarize(urm, 3, &result));
    assert_true(recsys_urm_n_users(result) == 3 && recsys_urm_n_items(result) == 3);
    assert_entries(result, "a:x=1@0 b:x=1@20");
    assert_ok(recsys_urm_binarize(urm, -INFINITY, &result));
    assert_entries(result, "a:x=1@0 a:y=1@10 b:x=1@20 c:z=1@30");
    assert_fails(recsys_urm_binarize(urm, NAN, &result), RECSYS_ERROR_ARGUMENT, "threshold");
    recsys_urm_free(urm);
}

TEST(times_choose_and_decay)
{
    recsys_urm *urm = urm_from_text(events, "");
    recsys_urm *timeless = urm_from_text(events, "time_column=none");
    recsys_urm *result = NULL;
    assert_ok(recsys_urm_keep_period(urm, 10, 30, &result));
    assert_entries(result, "a:y=1@10 b:x=3@20");
    assert_ok(recsys_urm_decay(urm, 10, &result));
    assert_entries(result, "a:x=0.5@0 a:y=0.25@10 b:x=1.5@20 c:z=0@30");
    assert_fails(recsys_urm_keep_period(urm, 2, 1, &result), RECSYS_ERROR_ARGUMENT, "start");
    assert_fails(recsys_urm_decay(urm, 0, &result), RECSYS_ERROR_ARGUMENT, "half_life");
    assert_fails(recsys_urm_decay(timeless, 1, &result), RECSYS_ERROR_DATA, "needs times");
    recsys_urm_free(urm);
    recsys_urm_free(timeless);
}

TEST(a_date_in_the_future_does_not_age_the_rest)
{
    recsys_urm *urm = urm_from_text("user,item,date\nann,tea,2024-03-01\nann,jam,2024-03-02\nbob,tea,2024-03-03\n"
                                    "bob,milk,2024-03-04\ncy,jam,2024-03-05\ncy,oats,2099-01-01\n",
                                    "");
    recsys_urm *result = NULL;
    float values[6];
    assert_ok(recsys_urm_decay(urm, 86400, &result));
    assert_ok(recsys_urm_copy_csr(result, NULL, NULL, values));
    assert_memory_equal(values, ((float[]){0.0625F, 0.125F, 0.25F, 0.5F, 1, 1}), sizeof values);
    recsys_urm_free(result);
    assert_ok(recsys_urm_decay_at(urm, 86400, 1709683200 /* 2024-03-06 */, &result));
    assert_ok(recsys_urm_copy_csr(result, NULL, NULL, values));
    assert_memory_equal(values, ((float[]){0.03125F, 0.0625F, 0.125F, 0.25F, 0.5F, 1}), sizeof values);
    assert_fails(recsys_urm_decay_at(urm, 1, NAN, &result), RECSYS_ERROR_ARGUMENT, "present");
    recsys_urm_free(result);
    recsys_urm_free(urm);
}

/* An event a minute, and then two that are dated a year or two later, though not after today. */
TEST(stray_dates_are_passed_over_and_nothing_fades_to_zero)
{
    enum { N = 300 };
    int32_t users[N] = {0}, items[N];
    float values[N];
    double times[N];
    for (int32_t k = 0; k < N; k++) {
        items[k] = k;
        values[k] = k ? 1 : -1e-35F;
        times[k] = k < N - 2 ? 1e9 + 60 * k : 1e9 + 3e7 * (N - k);
    }
    recsys_urm *urm = NULL, *result = NULL;
    assert_ok(recsys_urm_from_triplets(1, N, N, users, items, values, times, NULL, &urm));
    assert_ok(recsys_urm_decay(urm, 60, &result));
    assert_ok(recsys_urm_copy_csr(result, NULL, NULL, values));
    assert_true(values[0] < 0);
    for (int32_t k = 1; k < N; k++)
        assert_near(values[k], exp2(-fmin(fmax(N - 3 - k, 0), 30)), 0);
    recsys_urm_free(result);
    recsys_urm_free(urm);
}

static void check_weights(const char *options, double first, double second)
{
    recsys_urm *urm = urm_from_text(events, "");
    recsys_urm *result = NULL;
    float values[4];
    assert_ok(recsys_urm_weight(urm, with("%s", options), &result));
    assert_ok(recsys_urm_copy_csr(result, NULL, NULL, values));
    assert_near(values[0], first, 1e-6);
    assert_near(values[1], second, 1e-6);
    assert_near(values[3], 0, 0);
    recsys_urm_free(urm);
    recsys_urm_free(result);
}

/* Of three users, two have x and one has y. User a's total is 5, and the mean total is 8 / 3. */
TEST(weights_follow_their_formulas)
{
    check_weights("", log(5), log(2));
    check_weights("scale=2", log(3), log(1.5));
    check_weights("scheme=tfidf", 4 * (1 + log(4.0 / 3)), 1 + log(2));
    const double damping = 2 * (0.5 + 0.5 * 15 / 8);
    check_weights("scheme=bm25 k1=2 b=0.5", log(1.6) * 12 / (4 + damping), log(8.0 / 3) * 3 / (1 + damping));

    recsys_urm *negative = urm_from_text("a,x,-1", "");
    recsys_urm *result = NULL;
    assert_fails(recsys_urm_weight(negative, NULL, &result), RECSYS_ERROR_DATA,
                 "user \"a\" has the value -1 for item \"x\"");
    assert_fails(recsys_urm_weight(negative, with("k1=2"), &result), RECSYS_ERROR_OPTION, "k1");
    recsys_urm_free(negative);
}

enum { SIDE = 60 };

/* Clears each row (stride 1) or column (stride SIDE) with too few cells, and returns how many cells went. */
static int clear_thin(double *cells, int64_t stride, int32_t minimum)
{
    int n_cleared = 0;
    for (int64_t line = 0; line < SIDE; line++) {
        double *first = cells + line * (SIDE / stride);
        int count = 0;
        for (int64_t k = 0; k < SIDE; k++)
            count += first[k * stride] != 0;
        for (int64_t k = 0; count < minimum && k < SIDE; k++)
            first[k * stride] = 0;
        n_cleared += count < minimum ? count : 0;
    }
    return n_cleared;
}

TEST(the_core_is_what_repeated_clearing_leaves)
{
    for (int64_t seed = 0; seed < 10; seed++) {
        recsys_urm *urm = urm_taking(random_csr(SIDE, SIDE, 0.1, VALUES_STARS, seed));
        double *cells = csr_to_dense(&urm->ratings);
        int64_t n_left = recsys_urm_n_entries(urm);
        for (int n_cleared = 1; n_cleared > 0; n_left -= n_cleared)
            n_cleared = clear_thin(cells, 1, 3) + clear_thin(cells, SIDE, 5);

        recsys_urm *core = NULL;
        assert_ok(recsys_urm_keep_core(urm, 3, 5, &core));
        assert_int_equal(recsys_urm_n_entries(core), n_left);
        assert_true(n_left < recsys_urm_n_entries(urm));
        for (int32_t user = 0; user < core->ratings.n_rows; user++) {
            const double *row = cells + SIDE * strtol(recsys_urm_user_id(core, user), NULL, 10);
            assert_true(rs_csr_row_length(&core->ratings, user) >= 3);
            for (int64_t k = core->ratings.offsets[user]; k < core->ratings.offsets[user + 1]; k++)
                assert_near(core->ratings.values[k],
                            row[strtol(recsys_urm_item_id(core, core->ratings.columns[k]), NULL, 10)], 0);
        }
        recsys_urm_free(core);
        assert_fails(recsys_urm_keep_core(urm, SIDE, SIDE, &core), RECSYS_ERROR_DATA, "nothing is left");
        recsys_urm_free(urm);
        rs_free(cells);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(binarizing_keeps_the_shape),
        cmocka_unit_test(times_choose_and_decay),
        cmocka_unit_test(a_date_in_the_future_does_not_age_the_rest),
        cmocka_unit_test(stray_dates_are_passed_over_and_nothing_fades_to_zero),
        cmocka_unit_test(weights_follow_their_formulas),
        cmocka_unit_test(the_core_is_what_repeated_clearing_leaves),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
