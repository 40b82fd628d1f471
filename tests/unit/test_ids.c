/* Ids, and matching by them. */
#include "core/numbers.h"
#include "core/text.h"
#include "support/entries.h"
#include "urm/urm.h"

TEST(ids_are_byte_strings)
{
    const char *const users[] = {"007", "7", "1234567890123456789", "1234567890123456788", "7"};
    const char *const items[] = {"tea", "Tea", "tea ", "tea", "tea"};
    recsys_urm *urm = NULL;
    assert_ok(recsys_urm_from_ids(5, users, items, NULL, NULL, NULL, &urm));
    int32_t indices[5];
    const char *names[2];
    assert_ok(recsys_urm_user_indices(urm, 5, users, indices));
    assert_memory_equal(indices, ((int32_t[]){0, 1, 2, 3, 1}), sizeof indices);
    assert_ok(recsys_urm_item_indices(urm, 3, (const char *[]){"tea ", "", NULL}, indices));
    assert_true(indices[0] == 2 && indices[1] == -1 && indices[2] == -1);
    assert_ok(recsys_urm_item_ids(urm, 2, indices, names));
    assert_string_equal(names[0], "tea ");
    assert_null(names[1]);
    assert_fails(recsys_urm_user_ids(urm, 1, (int32_t[]){4}, names), RECSYS_ERROR_ARGUMENT, "users[0] is 4");
    assert_null(recsys_urm_user_id(urm, 4));
    recsys_urm_free(urm);
    assert_reads("007,1\n7,1\n1234567890123456789,1", "", "007:1=1 7:1=1 1234567890123456789:1=1");
}

TEST(bad_ids_are_named)
{
    static char too_long[RS_MAX_ID_LENGTH + 2];
    memset(too_long, 'x', RS_MAX_ID_LENGTH + 1);
    const char *const good[] = {"a", too_long + 1};
    recsys_urm *urm = NULL;
    recsys_urm *named = NULL;
    assert_fails(recsys_urm_from_ids(2, good, (const char *[]){"a", NULL}, NULL, NULL, NULL, &urm), RECSYS_ERROR_DATA,
                 "item_ids[1]");
    assert_fails(recsys_urm_from_ids(1, (const char *[]){"a\nb"}, good, NULL, NULL, NULL, &urm), RECSYS_ERROR_DATA,
                 "line break");
    assert_fails(recsys_urm_from_ids(1, (const char *[]){too_long}, good, NULL, NULL, NULL, &urm), RECSYS_ERROR_LIMIT,
                 "4096");
    assert_ok(recsys_urm_from_ids(2, good, good, NULL, NULL, NULL, &urm));
    assert_fails(recsys_urm_with_ids(urm, (const char *[]){"p", "p"}, NULL, &named), RECSYS_ERROR_DATA, "twice");
    assert_ok(recsys_urm_with_ids(urm, (const char *[]){"p", "q"}, (const char *[]){"r", "s"}, &named));
    assert_entries(named, "p:r=1 q:s=1");
    recsys_urm_free(urm);
}

/* Ids of 1 to 40 bytes, on both sides of the length at which a slot holds them. */
static const char *numbered(int32_t k)
{
    static char id[64];
    rs_format(id, sizeof id, "%0*d", 1 + k % 40, k / 40);
    return id;
}

TEST(the_table_matches_a_linear_search)
{
    rs_ids *ids = NULL;
    rs_ids *loaded = NULL;
    assert_ok(rs_ids_new(&ids));
    for (int32_t k = 0; k < 3000; k++) {
        int32_t expected = 0;
        int32_t index = 0;
        const char *id = numbered(k);
        while (expected < rs_ids_count(ids) && strcmp(rs_ids_name(ids, expected), id) != 0)
            expected++;
        assert_int_equal(rs_ids_find(ids, id), expected < rs_ids_count(ids) ? expected : -1);
        assert_ok(rs_ids_add(ids, rs_span_of(id), &index));
        assert_int_equal(index, expected);
    }
    assert_ok(rs_ids_from_bytes(rs_ids_bytes(ids).bytes, rs_ids_bytes(ids).length, rs_ids_count(ids), &loaded));
    for (int32_t k = 0; k < rs_ids_count(ids); k++)
        assert_int_equal(rs_ids_find(loaded, rs_ids_name(ids, k)), k);
    rs_ids_release(ids);
    rs_ids_release(loaded);
}

TEST(stored_ids_are_checked)
{
    rs_ids *ids = NULL;
    assert_fails(rs_ids_from_bytes("ab\0ab", 6, 2, &ids), RECSYS_ERROR_FORMAT, "twice");
    assert_fails(rs_ids_from_bytes("ab\0cd", 5, 2, &ids), RECSYS_ERROR_FORMAT, "not 2 ids");
    assert_fails(rs_ids_from_bytes("ab\0cd", 6, 1, &ids), RECSYS_ERROR_FORMAT, "more");
    assert_fails(rs_ids_from_bytes("ab\0cd", 6, 3, &ids), RECSYS_ERROR_FORMAT, "fewer");
    assert_fails(rs_ids_from_bytes("\0abcd", 6, 2, &ids), RECSYS_ERROR_FORMAT, "empty");
    assert_fails(rs_ids_from_bytes("a\nb", 4, 1, &ids), RECSYS_ERROR_FORMAT, "line break");
}

TEST(aligning_goes_by_id_and_never_by_position)
{
    recsys_urm *train = urm_from_text("a,x,1\nb,y,2\nb,z,3", "");
    recsys_urm *test = urm_from_text("b,z,4\nb,new,5\nb,x,6\nstranger,x,7\na,y,8", "");
    recsys_urm *nameless = urm_from_text("0 1\n1 1\n", "format=csr");
    recsys_urm *aligned = NULL;
    assert_ok(rs_urm_align(test, rs_urm_users(train), rs_urm_items(train), &aligned));
    assert_entries(aligned, "a:y=8 b:x=6 b:z=4");
    assert_fails(rs_urm_align(nameless, rs_urm_users(train), rs_urm_items(train), &aligned), RECSYS_ERROR_ARGUMENT,
                 "2 items cannot be matched with 3");
    recsys_urm_free(train);
    recsys_urm_free(test);
    recsys_urm_free(nameless);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ids_are_byte_strings),
        cmocka_unit_test(bad_ids_are_named),
        cmocka_unit_test(the_table_matches_a_linear_search),
        cmocka_unit_test(stored_ids_are_checked),
        cmocka_unit_test(aligning_goes_by_id_and_never_by_position),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
