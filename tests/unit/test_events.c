/* The events of repeated pairs, and their order, through every call that makes one URM from another. */
#include <recsys/recsys.h>

#include "core/random.h"
#include "core/text.h"
#include "support/entries.h"
#include "support/saved.h"
#include "urm/events.h"

#include <math.h>
#include <stdlib.h>

#define FIXTURE TEST_FIXTURES "/v2-urm.safetensors"
#define LOG "user,item,value,epoch_seconds\n"

/* Ann buys 12 mugs and returns one; on day 1 she takes the tray before the mugs. */
static const char orders[] = LOG "bob,mug,6,5\nann,tray,2,1\nann,mug,12,1\nann,mug,-1,4\nbob,mug,2,3";

/* Each user's events oldest first, as entries_taking spells entries. Frees the URM. */
static void assert_events(recsys_urm *urm, const char *expected)
{
    enum { ROOM = 16 };
    int64_t offsets[ROOM];
    int32_t items[ROOM];
    float values[ROOM];
    assert_true(recsys_urm_n_events(urm) <= ROOM);
    assert_ok(recsys_urm_copy_events(urm, offsets, items, values, NULL));
    char text[256] = "";
    for (int32_t user = 0; user < recsys_urm_n_users(urm); user++)
        for (int64_t k = offsets[user]; k < offsets[user + 1]; k++)
            rs_format(text + strlen(text), sizeof text - strlen(text), "%s%s:%s=%g", k ? " " : "",
                      recsys_urm_user_id(urm, user), recsys_urm_item_id(urm, items[k]), values[k]);
    assert_string_equal(text, expected);
    recsys_urm_free(urm);
}

static recsys_urm *reloaded(recsys_urm *urm)
{
    const saved_bytes bytes = any_bytes((any_handle){urm}, NULL);
    recsys_urm_free(urm);
    assert_ok(recsys_urm_load_buffer(bytes.data, bytes.size, NULL, &urm));
    free(bytes.data);
    return urm;
}

TEST(a_repeat_purchase_is_in_both_parts)
{
    recsys_urm *urm = urm_from_text("user,item,quantity,date\nann,milk,1,2024-01-05\nann,jam,1,2024-01-05\n"
                                    "ann,milk,1,2024-02-05\nann,milk,1,2024-03-20\nbob,milk,1,2024-01-09\n"
                                    "bob,tea,1,2024-03-21\n",
                                    "");
    recsys_urm *train = NULL, *test = NULL;
    assert_ok(recsys_urm_split(urm, with("method=time cutoff=1709251200"), &train, &test));
    assert_entries(train, "ann:milk=2@1707091200 ann:jam=1@1704412800 bob:milk=1@1704758400");
    assert_entries(test, "ann:milk=1@1710892800 bob:tea=1@1710979200");
    recsys_urm_free(urm);
}

TEST(a_first_load_with_one_date_stays_in_training)
{
    recsys_urm *urm = urm_from_text(LOG "a,x,1,1\na,y,1,1\nb,x,1,1\nb,y,1,2", ""), *train = NULL, *test = NULL;
    assert_ok(recsys_urm_split(urm, with("method=time fraction=0.5"), &train, &test));
    assert_entries(test, "b:y=1@2");
    assert_fails(recsys_urm_split(train, with("method=time"), &test, &test), RECSYS_ERROR_DATA, "all have one time");
    recsys_urm_free(train);
    recsys_urm_free(urm);
}

TEST(preparing_works_on_events)
{
    recsys_urm *urm = urm_from_text(orders, "duplicates=sum"), *result = NULL;
    double first = 0, last = 0;
    assert_ok(recsys_urm_time_range(urm, &first, &last));
    assert_true(first == 1 && last == 5 && recsys_urm_n_events(urm) == 5 && recsys_urm_n_merged(urm) == 2);
    assert_ok(recsys_urm_keep_period(urm, 0, 4, &result));
    assert_entries(result, "bob:mug=2@3 ann:mug=12@1 ann:tray=2@1");
    assert_ok(recsys_urm_decay(urm, 1, &result));
    assert_entries(result, "bob:mug=6.5@5 ann:mug=0.6875@4 ann:tray=0.125@1");
    assert_ok(recsys_urm_binarize(urm, 7, &result));
    assert_events(result, "bob:mug=1 bob:mug=1 ann:mug=1");
    assert_ok(recsys_urm_keep_core(urm, 2, 1, &result));
    assert_events(result, "ann:tray=2 ann:mug=12 ann:mug=-1");

    float values[3];
    assert_ok(recsys_urm_weight(urm, NULL, &result));
    assert_ok(recsys_urm_copy_csr(result, NULL, NULL, values));
    assert_near(values[0], log(9), 1e-6);
    assert_near(values[1], log(12), 1e-6);
    assert_true(result->is_weighted && recsys_urm_n_events(result) == 5);
    recsys_urm_free(result);
    recsys_urm_free(urm);
}

TEST(the_oldest_of_decayed_events_can_still_be_fitted)
{
    recsys_urm *urm = urm_from_text(LOG "a,x,1,1\na,y,1,2\nb,x,1,3", ""), *decayed = NULL;
    recsys_slim *model = NULL;
    assert_ok(recsys_urm_decay_at(urm, 1, 1000, &decayed));
    assert_ok(recsys_slim_fit(decayed, NULL, &model));
    assert_int_equal(recsys_slim_n_weights(model), 2);
    recsys_slim_free(model);
    recsys_urm_free(decayed);
    recsys_urm_free(urm);
}

TEST(an_earlier_low_rating_is_no_like)
{
    recsys_urm *urm = urm_from_text(LOG "a,x,2,1\na,x,5,2\na,y,5,1\na,y,1,2", "duplicates=last"), *likes = NULL;
    assert_ok(recsys_urm_binarize(urm, 4, &likes));
    assert_events(likes, "a:x=1");
    recsys_urm_free(urm);
}

TEST(appending_keeps_the_rule_and_the_order)
{
    recsys_urm *urm = urm_from_text(orders, "duplicates=sum"), *joined = NULL;
    recsys_urm *news = urm_from_text(LOG "ann,cup,1,1\nann,mug,3,1\ncy,mug,1,9", "duplicates=last");
    recsys_urm *other = urm_from_text(LOG "cy,mug,1,9", "");
    assert_ok(recsys_urm_append(urm, news, NULL, &joined));
    assert_entries(rs_urm_retain(joined), "bob:mug=8@5 ann:mug=14@4 ann:tray=2@1 ann:cup=1@1 cy:mug=1@9");
    assert_events(joined, "bob:mug=2 bob:mug=6 ann:tray=2 ann:mug=12 ann:cup=1 ann:mug=3 ann:mug=-1 cy:mug=1");
    assert_fails(recsys_urm_append(urm, news, with("duplicates=error"), &joined), RECSYS_ERROR_DATA,
                 "user \"ann\" has item \"mug\"");
    assert_ok(recsys_urm_append(urm, other, with("duplicates=error"), &joined));
    assert_entries(joined, "bob:mug=8@5 ann:mug=11@4 ann:tray=2@1 cy:mug=1@9");
    recsys_urm_free(urm);
    recsys_urm_free(news);
    recsys_urm_free(other);
}

TEST(appending_to_nothing_keeps_the_times)
{
    recsys_urm *empty = NULL, *news = urm_from_text(orders, "duplicates=sum"), *joined = NULL;
    assert_ok(recsys_urm_from_ids(0, NULL, NULL, NULL, NULL, NULL, &empty));
    assert_ok(recsys_urm_append(empty, news, NULL, &joined));
    assert_true(recsys_urm_has_times(joined));
    assert_events(joined, "bob:mug=2 bob:mug=6 ann:tray=2 ann:mug=12 ann:mug=-1");
    recsys_urm_free(empty);
    recsys_urm_free(news);
}

TEST(a_removed_user_leaves_no_trace)
{
    recsys_urm *urm = urm_from_text(orders, "duplicates=sum"), *rest = NULL;
    assert_fails(recsys_urm_remove_users(urm, 1, (int32_t[]){2}, &rest), RECSYS_ERROR_ARGUMENT, "users[0] is 2");
    assert_ok(recsys_urm_remove_users(urm, 3, (int32_t[]){0, -1, 0}, &rest));
    const saved_bytes bytes = any_bytes((any_handle){rest}, NULL);
    assert_true(memmem(bytes.data, (size_t)bytes.size, "ann", 3) && !memmem(bytes.data, (size_t)bytes.size, "bob", 3));
    assert_int_equal(recsys_urm_n_users(rest), 1);
    assert_events(rest, "ann:tray=2 ann:mug=12 ann:mug=-1");
    free(bytes.data);
    recsys_urm_free(urm);

    assert_ok(recsys_urm_from_triplets(3, 2, 3, (int32_t[]){0, 1, 2}, (int32_t[]){1, 0, 1}, NULL, NULL, NULL, &urm));
    assert_ok(recsys_urm_remove_users(urm, 1, (int32_t[]){1}, &rest));
    assert_entries(rest, "0:1=1 2:1=1");
    recsys_urm_free(urm);
}

TEST(only_repeats_and_ties_cost_anything)
{
    recsys_urm *plain = urm_from_text(LOG "a,x,1,1\nb,y,1,7\nb,z,1,9\nb,x,1,8", "");
    recsys_urm *tied = urm_from_text(LOG "a,x,1,1\nb,y,1,7\nb,z,1,9\nb,x,1,7", "");
    assert_true(!plain->events.rows.offsets && !plain->events.places);
    assert_true(!tied->events.rows.offsets && tied->events.places);
    assert_events(plain, "a:x=1 b:y=1 b:x=1 b:z=1");
    assert_events(tied, "a:x=1 b:y=1 b:x=1 b:z=1");
}

TEST(a_sequence_has_an_order_but_no_times)
{
    recsys_urm *old = urm_from_text("a x y\nb z x y\n", "format=adjacency");
    recsys_urm *news = urm_from_text("b x w\na z\n", "format=adjacency"), *urm = NULL, *train = NULL, *test = NULL;
    assert_ok(recsys_urm_append(old, news, NULL, &urm));
    recsys_urm_free(old);
    recsys_urm_free(news);
    urm = reloaded(urm);
    assert_true(recsys_urm_has_order(urm) && !recsys_urm_has_times(urm));
    assert_ok(recsys_urm_split(urm, with("method=last_k k=2"), &train, &test));
    assert_events(train, "a:x=1 b:z=1 b:x=1 b:y=1");
    assert_events(test, "a:y=1 a:z=1 b:x=1 b:w=1");
    assert_fails(recsys_urm_split(urm, with("method=time"), &train, &test), RECSYS_ERROR_DATA, "needs times");
    recsys_urm_free(urm);

    urm = urm_from_text("a v w x y z\nb z y x w v\n", "format=adjacency");
    assert_ok(recsys_urm_split(urm, with("method=last_fraction fraction=0.4"), &train, &test));
    assert_events(test, "a:y=1 a:z=1 b:w=1 b:v=1");
    recsys_urm_free(train);
    recsys_urm_free(urm);
}

enum { N_ROWS = 600, N_USERS = 9, N_ITEMS = 40 };

typedef struct {
    int32_t n, users[N_ROWS], items[N_ROWS];
    float values[N_ROWS];
    double times[N_ROWS];
} log_rows;

static void add_row(log_rows *rows, int32_t user, int32_t item, float value, double time)
{
    rows->users[rows->n] = user;
    rows->items[rows->n] = item;
    rows->values[rows->n] = value;
    rows->times[rows->n++] = time;
}

static recsys_urm *build(const log_rows *rows, const char *rule)
{
    recsys_urm *urm = NULL;
    assert_ok(recsys_urm_from_triplets(N_USERS, N_ITEMS, rows->n, rows->users, rows->items, rows->values, rows->times,
                                       with("duplicates=%s", rule), &urm));
    return urm;
}

/* `urm` has the entries that `rows` alone give, and exactly those events in the order of time and then of the rows. */
static void assert_is_log(recsys_urm *urm, const log_rows *rows, const char *rule)
{
    char *expected = rs_copy_text(entries_taking(build(rows, rule)));
    log_rows events;
    assert_int_equal(recsys_urm_n_events(urm), rows->n);
    assert_ok(recsys_urm_copy_events(urm, NULL, events.items, events.values, events.times));
    for (int32_t k = 0; k < rows->n; k++) {
        int32_t rank = 0;
        for (int32_t j = 0; j < rows->n; j++)
            rank += rows->users[j] != rows->users[k]   ? rows->users[j] < rows->users[k]
                    : rows->times[j] != rows->times[k] ? rows->times[j] < rows->times[k]
                                                       : j < k;
        assert_true(events.items[rank] == rows->items[k] && events.values[rank] == rows->values[k] &&
                    events.times[rank] == rows->times[k]);
    }
    assert_entries(urm, expected);
    rs_free(expected);
}

TEST(splitting_by_time_equals_cutting_the_rows_by_hand)
{
    for (int64_t seed = 0; seed < 36; seed++) {
        const char *rule = (const char *[]){"last", "sum", "max"}[seed % 3];
        const int64_t n_times = seed / 3 % 2 ? 8 : 100000, n_rows = seed / 6 % 2 ? 24 : N_ROWS, cutoff = n_times / 2;
        rs_random random = rs_random_stream(seed, 0);
        log_rows all = {0}, sides[2] = {{0}}, batches[2] = {{0}};
        for (int32_t k = 0; k < n_rows; k++) {
            const int32_t user = (int32_t)rs_random_below(&random, N_USERS);
            const int32_t item = (int32_t)rs_random_below(&random, N_ITEMS);
            const float value = (float)rs_random_below(&random, 7) - 1;
            const int64_t time = rs_random_below(&random, n_times);
            add_row(&all, user, item, value, (double)time);
            add_row(&sides[time >= cutoff], user, item, value, (double)time);
            add_row(&batches[k >= n_rows / 2], user, item, value, (double)time);
        }
        recsys_urm *old = build(&batches[0], rule), *news = build(&batches[1], rule), *joined = NULL;
        assert_ok(recsys_urm_append(old, news, NULL, &joined));
        recsys_urm *wholes[] = {build(&all, rule), reloaded(build(&all, rule)), joined};
        for (int32_t k = 0; k < 3; k++) {
            recsys_urm *train = NULL, *test = NULL, *period = NULL;
            assert_ok(recsys_urm_split(wholes[k], with("method=time cutoff=%d", (int)cutoff), &train, &test));
            assert_ok(recsys_urm_keep_period(wholes[k], (double)cutoff, INFINITY, &period));
            assert_is_log(train, &sides[0], rule);
            assert_is_log(test, &sides[1], rule);
            assert_is_log(period, &sides[1], rule);
            assert_is_log(wholes[k], &all, rule);
        }
        recsys_urm_free(old);
        recsys_urm_free(news);
    }
}

TEST(a_random_split_keeps_a_pair_whole)
{
    recsys_urm *urm = urm_from_text(orders, "duplicates=sum"), *train = NULL, *test = NULL;
    for (int seed = 0; seed < 8; seed++) {
        assert_ok(recsys_urm_split(urm, with("method=leave_k_out seed=%d", seed), &train, &test));
        assert_int_equal(recsys_urm_n_entries(train), 2);
        assert_events(test, recsys_urm_n_events(train) == 3 ? "ann:mug=12 ann:mug=-1" : "ann:tray=2");
        recsys_urm_free(train);
    }
    recsys_urm_free(urm);
}

static bool is_format(const char *options, const char *text, const char *format)
{
    recsys_urm *urm = urm_from_text(text, options);
    const saved_bytes bytes = any_bytes((any_handle){urm}, NULL);
    const bool is_found = memmem(bytes.data, (size_t)bytes.size, format, strlen(format)) != NULL;
    free(bytes.data);
    recsys_urm_free(urm);
    return is_found;
}

TEST(only_repeats_need_format_2)
{
    assert_true(is_format("", orders, "\"version\":\"2\""));
    assert_true(is_format("duplicates=sum", LOG "a,x,1,1\nb,y,1,7\nb,x,1,7", "\"version\":\"1\""));

    recsys_urm *urm = NULL, *before = NULL;
    assert_ok(recsys_urm_load(FIXTURE, NULL, &urm));
    assert_ok(recsys_urm_keep_period(urm, 0, 5, &before));
    assert_entries(before, "bob:mug=2@3 ann:mug=11@4 ann:tray=2@1");
    assert_events(urm, "bob:mug=2 bob:mug=6 ann:tray=2 ann:mug=12 ann:mug=-1");
}

TEST(saved_events_must_be_those_of_the_entries)
{
    for (int32_t damage = 0; damage < 4; damage++) {
        recsys_urm *urm = urm_from_text(orders, ""), *loaded = NULL;
        urm->events.rows.columns[3] += damage == 0 ? 7 : 0;
        urm->events.rows.offsets[1] += damage == 1 ? 100 : damage == 2 ? -2 : 0;
        urm->events.times[0] = damage == 3 ? NAN : 0;
        const saved_bytes bytes = any_bytes((any_handle){urm}, NULL);
        assert_fails(recsys_urm_load_buffer(bytes.data, bytes.size, NULL, &loaded), RECSYS_ERROR_FORMAT,
                     damage == 3 ? "not finite" : "the events are not");
        free(bytes.data);
        recsys_urm_free(urm);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_repeat_purchase_is_in_both_parts),
        cmocka_unit_test(a_first_load_with_one_date_stays_in_training),
        cmocka_unit_test(preparing_works_on_events),
        cmocka_unit_test(the_oldest_of_decayed_events_can_still_be_fitted),
        cmocka_unit_test(an_earlier_low_rating_is_no_like),
        cmocka_unit_test(appending_keeps_the_rule_and_the_order),
        cmocka_unit_test(appending_to_nothing_keeps_the_times),
        cmocka_unit_test(a_removed_user_leaves_no_trace),
        cmocka_unit_test(only_repeats_and_ties_cost_anything),
        cmocka_unit_test(a_sequence_has_an_order_but_no_times),
        cmocka_unit_test(splitting_by_time_equals_cutting_the_rows_by_hand),
        cmocka_unit_test(a_random_split_keeps_a_pair_whole),
        cmocka_unit_test(only_repeats_need_format_2),
        cmocka_unit_test(saved_events_must_be_those_of_the_entries),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
