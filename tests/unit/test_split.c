#include <recsys/split.h>

#include "core/numbers.h"
#include "core/random.h"
#include "support/check.h"
#include "support/matrices.h"
#include "urm/urm.h"

#include <math.h>
#include <string.h>

typedef struct {
    recsys_urm *train, *test;
} parts;

/* Times are whole numbers below `n_times`, so a small one makes many ties. */
static recsys_urm *random_urm(int32_t n_users, int32_t n_items, double density, int64_t n_times, int64_t seed)
{
    recsys_urm *urm = NULL;
    assert_ok(rs_urm_new(&urm));
    urm->ratings = random_csr(n_users, n_items, density, VALUES_STARS, seed);
    rs_random random = rs_random_stream(seed, 0);
    if (n_times > 0)
        assert_ok(RS_ALLOC(urm->times, recsys_urm_n_entries(urm)));
    for (int64_t k = 0; n_times > 0 && k < recsys_urm_n_entries(urm); k++)
        urm->times[k] = (double)rs_random_below(&random, n_times);
    return urm;
}

static bool holds_same_entry(const recsys_urm *part, const recsys_urm *whole, int32_t user, int64_t entry)
{
    const int64_t found = rs_csr_find(&part->ratings, user, whole->ratings.columns[entry]);
    if (found < 0)
        return false;
    assert_true(rs_csr_value(&part->ratings, found) == rs_csr_value(&whole->ratings, entry));
    assert_true(!whole->times || part->times[found] == whole->times[entry]);
    return true;
}

/* Every split is checked for leaks and losses: each entry is in exactly one part, unchanged. */
static parts split(const recsys_urm *urm, const recsys_options *options)
{
    parts made = {NULL, NULL};
    assert_ok(recsys_urm_split(urm, options, &made.train, &made.test));
    assert_int_equal(recsys_urm_n_users(made.test), recsys_urm_n_users(urm));
    assert_int_equal(recsys_urm_n_items(made.train), recsys_urm_n_items(urm));
    assert_int_equal(recsys_urm_n_entries(made.train) + recsys_urm_n_entries(made.test), recsys_urm_n_entries(urm));
    for (int32_t user = 0; user < urm->ratings.n_rows; user++)
        for (int64_t k = urm->ratings.offsets[user]; k < urm->ratings.offsets[user + 1]; k++)
            assert_true(holds_same_entry(made.train, urm, user, k) != holds_same_entry(made.test, urm, user, k));
    return made;
}

static void free_parts(parts made)
{
    recsys_urm_free(made.train);
    recsys_urm_free(made.test);
}

static int32_t length(const recsys_urm *urm, int32_t user)
{
    return rs_csr_row_length(&urm->ratings, user);
}

static bool same_entries(const recsys_urm *a, const recsys_urm *b)
{
    return recsys_urm_n_entries(a) == recsys_urm_n_entries(b) &&
           memcmp(a->ratings.columns, b->ratings.columns, recsys_urm_n_entries(a) * sizeof(int32_t)) == 0;
}

TEST(the_seed_alone_decides_a_split)
{
    recsys_urm *urm = random_urm(60, 40, 0.2, 3, 1);
    const char *methods[] = {"random", "k_fold", "leave_k_out", "users"};
    for (int32_t k = 0; k < RS_COUNT(methods); k++) {
        const parts first = split(urm, with("method=%s seed=5", methods[k]));
        const parts again = split(urm, with("method=%s seed=5", methods[k]));
        const parts other = split(urm, with("method=%s seed=6", methods[k]));
        assert_true(same_entries(first.test, again.test));
        assert_false(same_entries(first.test, other.test));
        free_parts(first);
        free_parts(again);
        free_parts(other);
    }
    recsys_urm_free(urm);
}

TEST(random_takes_its_share_of_each_user)
{
    recsys_urm *urm = random_urm(2000, 40, 0.15, 0, 2);
    const parts made = split(urm, with("fraction=0.1"));
    for (int32_t user = 0; user < 2000; user++) {
        assert_true(fabs(length(made.test, user) - 0.1 * length(urm, user)) < 1);
        assert_true(length(made.train, user) > 0 || length(urm, user) == 0);
    }
    assert_near((double)recsys_urm_n_entries(made.test) / (double)recsys_urm_n_entries(urm), 0.1, 0.007);
    free_parts(made);
    recsys_urm_free(urm);
}

TEST(every_entry_is_as_likely_to_be_held_out)
{
    enum { N_USERS = 3000, N_ITEMS = 4 };
    static int32_t users[N_USERS * N_ITEMS], items[N_USERS * N_ITEMS];
    static const double times[N_USERS * N_ITEMS] = {0};
    for (int32_t k = 0; k < N_USERS * N_ITEMS; k++) {
        users[k] = k / N_ITEMS;
        items[k] = k % N_ITEMS;
    }
    recsys_urm *urm = NULL;
    assert_ok(recsys_urm_from_triplets(N_USERS, N_ITEMS, RS_COUNT(users), users, items, NULL, times, NULL, &urm));
    const char *quarters[] = {"fraction=0.25", "method=k_fold folds=4", "method=leave_k_out"};
    for (int32_t k = 0; k < RS_COUNT(quarters); k++) {
        const parts made = split(urm, with("%s", quarters[k]));
        int64_t offsets[N_ITEMS + 1];
        assert_ok(recsys_urm_copy_csc(made.test, offsets, NULL, NULL));
        for (int32_t item = 0; item < N_ITEMS; item++)
            assert_in_range(offsets[item + 1] - offsets[item], 750 - 100, 750 + 100);
        free_parts(made);
    }
    recsys_urm_free(urm);
}

TEST(folds_are_equal_and_cover_each_entry_once)
{
    enum { FOLDS = 3 };
    recsys_urm *urm = random_urm(100, 30, 0.1, 0, 3);
    parts folds[FOLDS];
    for (int32_t fold = 0; fold < FOLDS; fold++) {
        folds[fold] = split(urm, with("method=k_fold folds=%d fold=%d", FOLDS, fold));
        assert_near((double)recsys_urm_n_entries(folds[fold].test), (double)recsys_urm_n_entries(urm) / FOLDS, 0.7);
    }
    for (int32_t user = 0; user < 100; user++)
        for (int64_t k = urm->ratings.offsets[user]; k < urm->ratings.offsets[user + 1]; k++) {
            int32_t times_held_out = 0;
            for (int32_t fold = 0; fold < FOLDS; fold++)
                times_held_out += holds_same_entry(folds[fold].test, urm, user, k);
            assert_int_equal(times_held_out, 1);
        }
    for (int32_t fold = 0; fold < FOLDS; fold++)
        free_parts(folds[fold]);
    recsys_urm_free(urm);
}

static void assert_test_is_later(parts made, int32_t user)
{
    const int64_t *train = made.train->ratings.offsets, *test = made.test->ratings.offsets;
    for (int64_t early = train[user]; early < train[user + 1]; early++)
        for (int64_t late = test[user]; late < test[user + 1]; late++)
            assert_true(made.train->times[early] <= made.test->times[late]);
}

TEST(k_entries_are_held_out_but_never_the_last_one)
{
    for (int64_t seed = 0; seed < 20; seed++) {
        recsys_urm *urm = random_urm(50, 60, 0.03 + 0.02 * (double)seed, seed % 2 ? 4 : 1000, seed);
        const int32_t k = 1 + (int32_t)seed % 5;
        const parts any = split(urm, with("method=leave_k_out k=%d", k));
        const parts latest = split(urm, with("method=last_k k=%d", k));
        for (int32_t user = 0; user < 50; user++) {
            const int64_t expected = rs_max(rs_min(k, length(urm, user) - 1), 0);
            assert_int_equal(length(any.test, user), expected);
            assert_int_equal(length(latest.test, user), expected);
            assert_test_is_later(latest, user);
        }
        free_parts(any);
        free_parts(latest);
        recsys_urm_free(urm);
    }
}

TEST(a_time_split_trains_strictly_on_the_past)
{
    for (int64_t seed = 0; seed < 10; seed++) {
        recsys_urm *urm = random_urm(50, 60, 0.2, seed % 2 ? 20 : 1000000000, seed);
        const parts made = split(urm, with("method=time fraction=0.3"));
        double unused = 0, last_train = 0, first_test = 0;
        assert_ok(recsys_urm_time_range(made.train, &unused, &last_train));
        assert_ok(recsys_urm_time_range(made.test, &first_test, &unused));
        assert_true(last_train < first_test);

        int64_t n_later = 0;
        for (int64_t k = 0; k < recsys_urm_n_entries(made.test); k++)
            n_later += made.test->times[k] > first_test;
        assert_in_range(llround(0.3 * (double)recsys_urm_n_entries(urm)), n_later + 1, recsys_urm_n_entries(made.test));
        free_parts(made);
        recsys_urm_free(urm);
    }
}

TEST(a_time_split_keeps_to_its_bounds)
{
    recsys_urm *urm = random_urm(50, 60, 0.2, 10, 4);
    parts made = {NULL, NULL};
    assert_ok(recsys_urm_split(urm, with("method=time cutoff=5 until=8"), &made.train, &made.test));
    double first = 0, last = 0;
    assert_ok(recsys_urm_time_range(made.train, &first, &last));
    assert_true(first == 0 && last == 4);
    assert_ok(recsys_urm_time_range(made.test, &first, &last));
    assert_true(first == 5 && last == 7);
    free_parts(made);
    recsys_urm_free(urm);
}

TEST(held_out_users_are_absent_from_training)
{
    recsys_urm *urm = random_urm(100, 60, 0.3, 0, 5);
    const parts users = split(urm, with("method=users fraction=0.25"));
    const parts held_out = split(users.test, with("fraction=0.5"));
    int32_t n_held_out = 0;
    for (int32_t user = 0; user < 100; user++) {
        n_held_out += length(held_out.test, user) > 0;
        assert_true((length(users.train, user) > 0) != (length(held_out.train, user) > 0));
    }
    assert_int_equal(n_held_out, 25);
    free_parts(held_out);
    free_parts(users);
    recsys_urm_free(urm);
}

TEST(what_cannot_be_split_is_refused)
{
    recsys_urm *urm = random_urm(20, 20, 0.3, 0, 6), *timed = random_urm(20, 20, 0.3, 1, 6), *a = NULL, *b = NULL;
    assert_fails(recsys_urm_split(urm, with("method=last_k"), &a, &b), RECSYS_ERROR_DATA, "needs times");
    assert_fails(recsys_urm_split(urm, with("fraction=0"), &a, &b), RECSYS_ERROR_DATA, "for testing");
    assert_fails(recsys_urm_split(timed, with("method=time"), &a, &b), RECSYS_ERROR_DATA, "for training");
    assert_fails(recsys_urm_split(urm, with("k=2"), &a, &b), RECSYS_ERROR_OPTION, "method=random");
    assert_fails(recsys_urm_split(urm, with("fraction=20"), &a, &b), RECSYS_ERROR_OPTION, "fraction=20");
    assert_fails(recsys_urm_split(urm, with("method=k_fold fold=5"), &a, &b), RECSYS_ERROR_OPTION, "fold=5");
    assert_fails(recsys_urm_split(timed, with("method=time cutoff=1 fraction=0.1"), &a, &b), RECSYS_ERROR_OPTION,
                 "fraction");
    assert_fails(recsys_urm_split(NULL, NULL, &a, &b), RECSYS_ERROR_ARGUMENT, "urm");
    assert_true(!a && !b);
    recsys_urm_free(urm);
    recsys_urm_free(timed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_seed_alone_decides_a_split),
        cmocka_unit_test(random_takes_its_share_of_each_user),
        cmocka_unit_test(every_entry_is_as_likely_to_be_held_out),
        cmocka_unit_test(folds_are_equal_and_cover_each_entry_once),
        cmocka_unit_test(k_entries_are_held_out_but_never_the_last_one),
        cmocka_unit_test(a_time_split_trains_strictly_on_the_past),
        cmocka_unit_test(a_time_split_keeps_to_its_bounds),
        cmocka_unit_test(held_out_users_are_absent_from_training),
        cmocka_unit_test(what_cannot_be_split_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
