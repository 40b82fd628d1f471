/* Building a URM from arrays, and adding to it. */
#include "core/random.h"
#include "support/entries.h"
#include "support/matrices.h"
#include "urm/popularity.h"

#include <math.h>

static recsys_urm *repeats(const float *values, const double *times, const char *options)
{
    recsys_urm *urm = NULL;
    assert_ok(recsys_urm_from_triplets(1, 2, 3, (int32_t[]){0, 0, 0}, (int32_t[]){0, 1, 0}, values, times,
                                       with("%s", options), &urm));
    assert_int_equal(recsys_urm_n_merged(urm), 1);
    return urm;
}

TEST(a_repeated_pair_follows_the_rule)
{
    const float values[] = {5, 2, 3};
    assert_entries(repeats(values, NULL, ""), "0:0=3 0:1=2");
    assert_entries(repeats(values, NULL, "duplicates=sum"), "0:0=8 0:1=2");
    assert_entries(repeats(values, NULL, "duplicates=max"), "0:0=5 0:1=2");
    assert_entries(repeats(NULL, NULL, ""), "0:0=1 0:1=1");
    assert_entries(repeats(NULL, NULL, "duplicates=sum"), "0:0=2 0:1=1");
    assert_entries(repeats(values, (double[]){9, 1, 4}, ""), "0:0=5@9 0:1=2@1");
    assert_entries(repeats(values, (double[]){4, 1, 4}, ""), "0:0=3@4 0:1=2@1");
    assert_refuses("ann,tea,5\nann,tea,3", "duplicates=error", RECSYS_ERROR_DATA, "user \"ann\" has item \"tea\"");
    assert_refuses("user,item,value\na,b,3e38\na,b,3e38", "duplicates=sum", RECSYS_ERROR_DATA, "too large");
}

TEST(compressed_input_refuses_repeats_by_default)
{
    const int64_t offsets[] = {0, 2};
    const int32_t indices[] = {0, 0};
    recsys_urm *urm = NULL;
    assert_fails(recsys_urm_from_csr(1, 1, offsets, indices, NULL, NULL, &urm), RECSYS_ERROR_DATA, "more than once");
    assert_fails(recsys_urm_from_csc(1, 1, offsets, indices, NULL, NULL, &urm), RECSYS_ERROR_DATA, "more than once");
    assert_ok(recsys_urm_from_csr(1, 1, offsets, indices, NULL, with("duplicates=sum"), &urm));
    assert_entries(urm, "0:0=2");
}

TEST(bad_arrays_are_named)
{
    const int64_t offsets[] = {0, 1, 2};
    const int32_t items[] = {0, 1};
    recsys_urm *urm = NULL;
    assert_fails(recsys_urm_from_csr(2, 2, offsets, items, (float[]){1, NAN}, NULL, &urm), RECSYS_ERROR_DATA,
                 "values[1]");
    assert_fails(recsys_urm_from_csc(2, 2, offsets, items, (float[]){INFINITY, 1}, NULL, &urm), RECSYS_ERROR_DATA,
                 "values[0]");
    assert_fails(recsys_urm_from_triplets(2, 2, 2, items, items, NULL, (double[]){0, NAN}, NULL, &urm),
                 RECSYS_ERROR_DATA, "times[1]");
    assert_fails(recsys_urm_from_csr(2, 1, offsets, items, NULL, NULL, &urm), RECSYS_ERROR_ARGUMENT, "items[1] is 1");
    assert_fails(recsys_urm_from_csr(2, 2, offsets, (int32_t[]){-1, 0}, NULL, NULL, &urm), RECSYS_ERROR_ARGUMENT,
                 "items[0] is -1");
    assert_fails(recsys_urm_from_csr(2, 2, (int64_t[]){0, 2, 1}, items, NULL, NULL, &urm), RECSYS_ERROR_ARGUMENT,
                 "offsets[2]");
    assert_fails(recsys_urm_from_csr(1, 2, offsets + 1, items, NULL, NULL, &urm), RECSYS_ERROR_ARGUMENT, "offsets[0]");
    assert_fails(recsys_urm_from_csr(-1, 2, offsets, items, NULL, NULL, &urm), RECSYS_ERROR_ARGUMENT, "n_users");
    assert_fails(recsys_urm_from_csr(2, 2, offsets, NULL, NULL, NULL, &urm), RECSYS_ERROR_ARGUMENT, "items is NULL");
    assert_fails(recsys_urm_from_triplets(2, 2, -1, items, items, NULL, NULL, NULL, &urm), RECSYS_ERROR_ARGUMENT,
                 "n_entries");
    assert_fails(recsys_urm_from_csr(2, 2, offsets, items, NULL, with("l1=1"), &urm), RECSYS_ERROR_OPTION, "l1");
    assert_null(urm);
}

TEST(a_matrix_may_be_empty_and_may_store_zeros)
{
    recsys_urm *urm = NULL;
    assert_ok(recsys_urm_from_triplets(3, 2, 0, NULL, NULL, NULL, NULL, NULL, &urm));
    assert_int_equal(recsys_urm_n_users(urm), 3);
    assert_entries(urm, "");
    assert_ok(recsys_urm_from_csr(1, 3, (int64_t[]){0, 2}, (int32_t[]){2, 0}, (float[]){0, 1}, NULL, &urm));
    int32_t items[2] = {-1, -1};
    int32_t count = 0;
    assert_ok(recsys_urm_copy_history(urm, 0, 1, items, NULL, &count));
    assert_true(count == 2 && items[0] == 0 && items[1] == -1);
    assert_fails(recsys_urm_copy_history(urm, 1, 1, items, NULL, &count), RECSYS_ERROR_ARGUMENT, "user is 1");
    assert_entries(urm, "0:0=1 0:2=0");
}

TEST(columns_go_in_and_out)
{
    rs_csr rows = random_csr(70, 300, 0.2, VALUES_SIGNED, 1);
    rs_csr columns = {0};
    recsys_urm *by_rows = NULL;
    recsys_urm *by_columns = NULL;
    assert_ok(rs_csr_alloc(300, 70, rs_csr_n_entries(&rows), true, &columns));
    assert_ok(recsys_urm_from_csr(70, 300, rows.offsets, rows.columns, rows.values, NULL, &by_rows));
    assert_ok(recsys_urm_copy_csc(by_rows, columns.offsets, columns.columns, columns.values));
    assert_ok(recsys_urm_from_csc(70, 300, columns.offsets, columns.columns, columns.values, NULL, &by_columns));
    assert_csr_equal(&by_columns->ratings, &rows);
    recsys_urm_free(by_rows);
    recsys_urm_free(by_columns);
    rs_csr_free(&rows);
    rs_csr_free(&columns);
}

/* Entry k has the value k, so a dense table of each cell's latest entry is the whole answer. */
static void check_against_dense(int32_t n_users, int32_t n_items, int32_t n)
{
    int32_t *users = rs_alloc(n, sizeof *users);
    int32_t *items = rs_alloc(n, sizeof *items);
    float *values = rs_alloc(n, sizeof *values);
    double *times = rs_alloc(n, sizeof *times);
    int32_t *latest = rs_calloc((int64_t)n_users * n_items, sizeof *latest); /* the entry + 1 */
    rs_random random = rs_random_stream(n, 0);
    int64_t n_cells = 0;
    for (int32_t k = 0; k < n; k++) {
        users[k] = (int32_t)rs_random_below(&random, n_users);
        items[k] = (int32_t)rs_random_below(&random, n_items);
        values[k] = (float)k;
        times[k] = (double)rs_random_below(&random, 3);
        int32_t *cell = &latest[(int64_t)users[k] * n_items + items[k]];
        n_cells += !*cell;
        *cell = !*cell || times[k] >= times[*cell - 1] ? k + 1 : *cell;
    }
    recsys_urm *urm = NULL;
    assert_ok(recsys_urm_from_triplets(n_users, n_items, n, users, items, values, times, with("threads=3"), &urm));
    assert_int_equal(recsys_urm_n_entries(urm), n_cells);
    for (int32_t user = 0; user < n_users; user++) {
        for (int64_t k = urm->ratings.offsets[user]; k < urm->ratings.offsets[user + 1]; k++) {
            const int32_t entry = latest[(int64_t)user * n_items + urm->ratings.columns[k]] - 1;
            assert_true(urm->ratings.values[k] == (float)entry && urm->times[k] == times[entry]);
            assert_true(k == urm->ratings.offsets[user] || urm->ratings.columns[k - 1] < urm->ratings.columns[k]);
        }
    }
    recsys_urm_free(urm);
    void *arrays[] = {users, items, values, times, latest};
    for (int32_t k = 0; k < RS_COUNT(arrays); k++)
        rs_free(arrays[k]);
}

TEST(shuffled_triplets_match_a_dense_table)
{
    check_against_dense(40, 1, 100);
    check_against_dense(300, 9, 2000);
    check_against_dense(3, 200000, 5000);
    check_against_dense(2500, 300, 1100000); /* several blocks of triplets, and several tasks of rows */
}

TEST(appending_keeps_every_index)
{
    recsys_urm *old = urm_from_text("user,item,rating,time\nann,tea,5,10\nbob,jam,3,20\nbob,tea,1,30", "");
    recsys_urm *events = urm_from_text("item,user,rating,time\nfig,cyd,2,40\ntea,bob,4,50\ntea,ann,1,5", "");
    recsys_urm *timeless = urm_from_text("user,item\nann,fig", "");
    recsys_urm *joined = NULL;
    assert_ok(recsys_urm_append(old, events, NULL, &joined));
    assert_int_equal(recsys_urm_item_index(joined, "fig"), 2);
    assert_int_equal(recsys_urm_item_index(old, "fig"), -1);
    assert_int_equal(recsys_urm_n_merged(joined), 2);
    assert_entries(joined, "ann:tea=5@10 bob:tea=4@50 bob:jam=3@20 cyd:fig=2@40");
    assert_ok(recsys_urm_append(timeless, events, with("duplicates=sum"), &joined));
    assert_entries(joined, "ann:fig=1 ann:tea=1 cyd:fig=2 bob:tea=4");
    assert_fails(recsys_urm_append(old, timeless, NULL, &joined), RECSYS_ERROR_DATA, "times");
    recsys_urm_free(old);
    recsys_urm_free(events);
    recsys_urm_free(timeless);
}

TEST(appending_without_ids_goes_by_index)
{
    recsys_urm *old = urm_from_text("0 5 2 3\n", "format=csr");
    recsys_urm *events = urm_from_text("0 4\n1 2\n", "format=csr");
    recsys_urm *named = urm_from_text("user,item\nann,fig", "");
    recsys_urm *joined = NULL;
    assert_ok(recsys_urm_append(old, events, NULL, &joined));
    assert_true(recsys_urm_n_users(joined) == 2 && recsys_urm_n_items(joined) == 3);
    assert_entries(joined, "0:0=4 0:2=3 1:1=2");
    assert_fails(recsys_urm_append(named, events, NULL, &joined), RECSYS_ERROR_ARGUMENT, "cannot be matched");
    recsys_urm_free(old);
    recsys_urm_free(events);
    recsys_urm_free(named);
}

TEST(popularity_can_be_recent)
{
    recsys_urm *urm = urm_from_text("user,item,time\na,x,0\nb,x,10\na,y,20\nc,z,-1e6", "");
    float popularity[3];
    assert_ok(rs_urm_popularity(urm, 0, popularity));
    assert_true(popularity[0] == 2 && popularity[1] == 1);
    assert_ok(rs_urm_popularity(urm, 10, popularity));
    assert_true(popularity[0] == 0.75F && popularity[1] == 1 && popularity[2] > 0);
    recsys_urm_free(urm);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_repeated_pair_follows_the_rule),
        cmocka_unit_test(compressed_input_refuses_repeats_by_default),
        cmocka_unit_test(bad_arrays_are_named),
        cmocka_unit_test(a_matrix_may_be_empty_and_may_store_zeros),
        cmocka_unit_test(columns_go_in_and_out),
        cmocka_unit_test(shuffled_triplets_match_a_dense_table),
        cmocka_unit_test(appending_keeps_every_index),
        cmocka_unit_test(appending_without_ids_goes_by_index),
        cmocka_unit_test(popularity_can_be_recent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
