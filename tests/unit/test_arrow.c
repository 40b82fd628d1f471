/* Arrow tables in and lists out, with arrays that are built by hand. tests/python/test_arrow.py has other makers'. */
#include <recsys/recsys.h>

#include "catalogue/catalogue.h"
#include "core/numbers.h"
#include "core/text.h"
#include "support/entries.h"
#include "support/frames.h"

#include <stdlib.h>
#include <string.h>

#define PAIRS "user:u=a,b;item:u=x,y;"

/* However the rows are cut into batches. */
static void assert_frame(const char *columns, const char *options, const char *expected)
{
    for (int64_t batch_rows = 1; batch_rows < 100; batch_rows *= 3) {
        recsys_urm *urm = NULL;
        assert_ok(recsys_urm_from_arrow(frame(columns, batch_rows), with("%s", options), &urm));
        assert_entries(urm, expected);
    }
}

static recsys_status try_frame(const char *columns, const char *options)
{
    recsys_urm *urm = NULL;
    return recsys_urm_from_arrow(frame(columns, 2), with("%s", options), &urm);
}

TEST(ids_of_every_type_are_numbered_by_first_appearance)
{
    static const char *const formats[] = {"u", "U", "vu", "c", "C",     "s",   "S",    "i",   "I",
                                          "l", "L", "f",  "g", "d:9,0", "c>u", "I>vu", "l>U", "s>l"};
    for (int32_t k = 0; k < RS_COUNT(formats); k++) {
        char columns[128];
        rs_format(columns, sizeof columns, "user:%s=7,3,7,120;item:%s=5,5,0,0", formats[k], formats[k]);
        assert_frame(columns, "", "7:5=1 7:0=1 3:5=1 120:0=1");
    }
    assert_frame("user:vu=twelve_bytes,thirteen_byte,another_long_one;item:L=18446744073709551615,1,1", "",
                 "twelve_bytes:18446744073709551615=1 thirteen_byte:1=1 another_long_one:1=1");
    assert_frame("user:l=-9223372036854775808,9007199254740993;item:c=-5,-128", "",
                 "-9223372036854775808:-5=1 9007199254740993:-128=1");
    assert_frame("user:w:16=258;item:C=200", "", "02010000-0000-0000-0000-000000000000:200=1");
}

TEST(values_and_times_of_every_type)
{
    assert_frame(PAIRS "rating:g=4.5,-1;timestamp:tsn:Europe/Paris=1000000000,-2000000000", "", "a:x=4.5@1 b:y=-1@-2");
    assert_frame(PAIRS "rating:e=17536,48128;timestamp:tsu:=1000000,2000000", "", "a:x=4.5@1 b:y=-1@2");
    assert_frame(PAIRS "rating:d:5,2=450,-100;day:tdD=1,19753", "", "a:x=4.5@86400 b:y=-1@1706659200");
    assert_frame(PAIRS "liked:b=1,0;date:tdm=86400000,0", "", "a:x=1@86400 b:y=0@0");
    assert_frame(PAIRS "playtime:tDm=1500,60000;ts:l=1706659200000,1706659201000", "",
                 "a:x=1.5@1706659200 b:y=60@1706659201");
    assert_frame(PAIRS "rating:c>f=2,3;date:i=20240131,20240201", "", "a:x=2@1706659200 b:y=3@1706745600");
    assert_frame(PAIRS "rating:u=4.5,1e1;date:vu=2024-01-31 00:00:07,2024-02-01", "",
                 "a:x=4.5@1706659207 b:y=10@1706745600");
    assert_frame(PAIRS "date:u=01/02/2024,31/01/2024", "", "a:x=1@1706745600 b:y=1@1706659200");
    assert_frame(PAIRS "date:tdD=1,2;time:tts=60,61", "", "a:x=1@86460 b:y=1@172861");
}

TEST(columns_are_found_as_in_a_file)
{
    static const char orders[] = "InvoiceNo:l=1,2;StockCode:u=mug,mug;Quantity:l=12,-1;CustomerID:g=17850,17850;"
                                 "tags:+l=a|b,?;blob:x=1,1;__index_level_0__:l=4,9";
    recsys_urm *urm = NULL;
    assert_ok(recsys_urm_from_arrow(frame(orders, 2), NULL, &urm));
    assert_non_null(strstr(recsys_urm_options_used(urm), "CustomerID"));
    assert_entries(urm, "17850:mug=11");
    assert_frame(orders, "user_column=1 value_column=none", "1:mug=1 2:mug=1");
    assert_fails(try_frame(PAIRS "mystery:l=1,2", ""), RECSYS_ERROR_FORMAT, "set value_column");
    assert_fails(try_frame("left:u=a;right:u=b", ""), RECSYS_ERROR_FORMAT, "\"left,right\" has no usual name");
    assert_fails(try_frame(orders, "separator=tab"), RECSYS_ERROR_OPTION, "an Arrow table");

    static const char log[] = "user:u=a,b,a;item:u=x,y,x;event:c>u=view,ping,purchase;quantity:g=?,?,2";
    assert_frame(log, "event_weights='view=1 purchase=5 ping=0'", "a:x=11");
    assert_fails(try_frame(log, "event_weights='view=1 ping=1'"), RECSYS_ERROR_FORMAT, "row 2: the event \"purchase\"");
}

TEST(a_fault_names_its_column_and_row)
{
    static const char *const faults[][2] = {
        {"user:u=a,a,?;item:u=x,y,z", "column \"user\", row 2: the id is null"},
        {"user:u=a,a,a;item:c>u=x,y,?", "column \"item\", row 2: the id is null"},
        {"user:g=1,2,nan;item:u=x,y,z", "column \"user\", row 2: the id is null"},
        {"user:g=1,2,2.5;item:u=x,y,z", "row 2: the id 2.5 is not a whole number"},
        {"user:f=1,2,16777216;item:u=x,y,z", "row 2: the id 16777216 is not a whole number that its type holds"},
        {"user:u=a,a,;item:u=x,y,z", "row 2: the id \"\" is empty"},
        {"user:u=a,a,nan;item:u=x,y,z", "row 2: the id \"nan\" stands for a null"},
        {"user:u=a,a,a;item:u=x,y,z;stars:i=1,2,?", "column \"stars\", row 2: the value is null"},
        {"user:u=a,a,a;item:u=x,y,z;stars:g=1,2,5e38", "e+38\" cannot be used as a value"},
        {"user:u=a,a,a;item:u=x,y,z;stars:u=1,2,many", "column \"stars\", row 2: \"many\""},
        {"user:u=a,a,a;item:u=x,y,z;time:tss:=1,2,?", "column \"time\", row 2: the time is null"},
    };
    for (int32_t k = 0; k < RS_COUNT(faults); k++) {
        assert_fails(try_frame(faults[k][0], ""), RECSYS_ERROR_DATA, faults[k][1]);
        recsys_urm *urm = NULL;
        assert_ok(recsys_urm_from_arrow(frame_again(), with("skip_bad_rows=true"), &urm));
        assert_true(recsys_urm_n_skipped(urm) == 1 && recsys_urm_n_entries(urm) == 2 && recsys_urm_n_items(urm) == 2);
        recsys_urm_free(urm);
    }
    assert_frame("user:u=NA;item:u=null", "keep_na_ids=true", "NA:null=1");
    assert_fails(try_frame("user:+l=a|b;item:u=x", ""), RECSYS_ERROR_FORMAT, "\"user\" has the Arrow type \"+l\"");
    assert_fails(try_frame(PAIRS "rating:tdD=1,2", ""), RECSYS_ERROR_FORMAT, "cannot hold values");
    assert_fails(try_frame(PAIRS "timestamp:tin=1,2", ""), RECSYS_ERROR_FORMAT, "cannot hold times");
    assert_fails(try_frame("user:u=a,b;item:u=x", ""), RECSYS_ERROR_ARGUMENT, "column \"item\" is not laid out");

    recsys_urm *urm = NULL;
    assert_fails(recsys_urm_from_arrow(frame("user:u=a;item:u=x", -1), NULL, &urm), RECSYS_ERROR_IO,
                 "the disk is gone");
    assert_fails(recsys_urm_from_arrow(&(struct ArrowArrayStream){0}, NULL, &urm), RECSYS_ERROR_ARGUMENT, "released");
    frame("user:u=a,a.;item:u=x,x", 2);
    ((char *)frame_array(0)->buffers[2])[2] = '\0';
    assert_fails(recsys_urm_from_arrow(frame_again(), NULL, &urm), RECSYS_ERROR_DATA,
                 "row 1: the id \"a\" holds a NUL");
}

TEST(a_catalogue_has_the_columns_of_a_file_and_lists)
{
    static const char films[] = "genres:+l=Comedy|Drama,?,Drama;movieId:l=1,2,3;price:g=1.5,?,7;released:tdD=1,2,3;"
                                "studio:c>u=A,B,A;poster:x=0,0,0";
    recsys_catalogue *catalogue = NULL;
    assert_fails(recsys_catalogue_from_arrow(frame(films, 2), NULL, &catalogue), RECSYS_ERROR_FORMAT, "\"poster\"");
    assert_ok(recsys_catalogue_from_arrow(frame_again(), with("ignore=Poster"), &catalogue));
    char text[256] = "";
    for (int32_t k = 0; k < catalogue->n_columns; k++) {
        const rs_catalogue_column *column = &catalogue->columns[k];
        rs_format(text + strlen(text), sizeof text - strlen(text), "%s:%s:%s:%d ", column->name,
                  recsys_catalogue_column_kind(catalogue, k), rs_ids_name(column->labels, 1),
                  (int)rs_csr_n_entries(&column->members));
    }
    assert_string_equal(text, "genres:category:Drama:3 price:number:7:2 released:number:172800:3 studio:category:B:3 ");
    assert_string_equal(rs_ids_name(catalogue->item_ids, 2), "3");
    recsys_catalogue_free(catalogue);
    assert_fails(recsys_catalogue_from_arrow(frame("item:u=a,?;brand:u=x,y", 1), NULL, &catalogue), RECSYS_ERROR_DATA,
                 "column \"item\", row 1");
}

TEST(ids_are_looked_up_in_bulk)
{
    recsys_urm *urm = urm_from_text("user,item\n8,tea\n7,jam\n", "");
    int32_t found[3];
    frame("a:l=7,9,8;b:c>vu=jam,tea,oats;c:g=8,7.5,7;d:u=tea,jam,?;e:b=0,0,1", 3);
    assert_ok(recsys_urm_user_indices_arrow(urm, frame_type(0), frame_array(0), found));
    assert_memory_equal(found, ((int32_t[]){1, -1, 0}), sizeof found);
    assert_ok(recsys_urm_item_indices_arrow(urm, frame_type(1), frame_array(1), found));
    assert_memory_equal(found, ((int32_t[]){1, 0, -1}), sizeof found);
    assert_fails(recsys_urm_user_indices_arrow(urm, frame_type(2), frame_array(2), found), RECSYS_ERROR_DATA, "row 1");
    assert_fails(recsys_urm_item_indices_arrow(urm, frame_type(3), frame_array(3), found), RECSYS_ERROR_DATA, "row 2");
    assert_fails(recsys_urm_item_indices_arrow(urm, frame_type(4), frame_array(4), found), RECSYS_ERROR_FORMAT, "ids");
    assert_fails(recsys_urm_item_indices_arrow(urm, frame_type(3), frame_array(0), found), RECSYS_ERROR_ARGUMENT,
                 "laid");
    recsys_urm_free(urm);
}

static recsys_predictor *predictor_of(recsys_urm *urm, const char *options)
{
    recsys_model *model = NULL;
    recsys_predictor *predictor = NULL;
    assert_ok(recsys_fit(urm, with("%s", options), &model));
    assert_ok(recsys_predictor_from_model(model, urm, NULL, &predictor));
    recsys_model_free(model);
    recsys_urm_free(urm);
    return predictor;
}

TEST(lists_come_with_ids_and_outlive_their_arguments)
{
    recsys_predictor *predictor =
        predictor_of(urm_from_text("user,item\n-1,tea\n-1,jam\n2,tea\n3,tea\n3,jam\n3,thé\n", ""), "model=popular");
    struct ArrowArrayStream all, some, wrong;
    recsys_filter *filter = NULL;
    int32_t users[] = {1, -1};
    assert_ok(recsys_filter_create(3, &filter));
    assert_ok(recsys_filter_deny(filter, 1, (int32_t[]){1}));
    assert_ok(recsys_recommend_arrow(predictor, 0, NULL, INT32_MAX, NULL, with("user_type=integer"), &all));
    assert_ok(recsys_recommend_arrow(predictor, 2, users, 1, filter, NULL, &some));
    assert_fails(recsys_recommend_arrow(predictor, 1, (int32_t[]){3}, 1, NULL, NULL, &wrong), RECSYS_ERROR_ARGUMENT,
                 "users[0]");
    assert_fails(recsys_recommend_arrow(predictor, 0, NULL, -1, NULL, NULL, &wrong), RECSYS_ERROR_ARGUMENT, "-1");
    assert_fails(recsys_similar_items_arrow(predictor, 0, NULL, 1, NULL, NULL, &wrong), RECSYS_ERROR_ARGUMENT,
                 "similar");
    assert_ok(recsys_recommend_arrow(predictor, 0, NULL, 1, NULL, with("item_type=integer"), &wrong));
    users[0] = 2;
    recsys_filter_free(filter);
    recsys_predictor_free(predictor);

    const char *text = NULL;
    assert_ok(read_lists(&all, &text));
    assert_string_equal(text, "user,rank,item,score #-1,1,thé #2,1,jam #2,2,thé");
    assert_ok(read_lists(&some, &text));
    assert_string_equal(text, "user,rank,item,score 2,1,thé ?,1,tea");
    assert_fails(read_lists(&wrong, &text), RECSYS_ERROR_DATA, "\"thé\" is not an integer");

    predictor = predictor_of(urm_from_text("user,item\n007,tea\n007,th\xe9\n2,tea\n3,jam\n", ""), "model=knn");
    assert_ok(recsys_similar_items_arrow(predictor, 2, (int32_t[]){2, 0}, 5, NULL, NULL, &wrong));
    assert_fails(read_lists(&wrong, &text), RECSYS_ERROR_DATA, "\"th?\" is not UTF-8");
    recsys_predictor_free(predictor);

    recsys_urm *nameless = NULL;
    assert_ok(
        recsys_urm_from_triplets(2, 3, 3, (int32_t[]){0, 0, 1}, (int32_t[]){0, 2, 1}, NULL, NULL, NULL, &nameless));
    predictor = predictor_of(nameless, "model=knn");
    assert_ok(recsys_similar_items_arrow(predictor, 0, NULL, 5, NULL, NULL, &all));
    assert_ok(read_lists(&all, &text));
    assert_string_equal(text, "item,rank,similar,score #0,1,#2 #2,1,#0");
    recsys_predictor_free(predictor);
}

TEST(many_lists_come_in_bounded_batches_and_equal_the_plain_call)
{
    enum { N_USERS = 3000, N_ITEMS = 300, N = 200 };
    static int32_t users[N_USERS], items[N_USERS];
    for (int32_t k = 0; k < N_USERS; k++) {
        users[k] = k;
        items[k] = k % (1 + k % N_ITEMS);
    }
    for (int32_t k = 0; k < N_ITEMS; k++)
        items[k] = k;
    recsys_urm *urm = NULL;
    assert_ok(recsys_urm_from_triplets(N_USERS, N_ITEMS, N_USERS, users, items, NULL, NULL, NULL, &urm));
    recsys_predictor *predictor = predictor_of(urm, "model=popular");
    struct ArrowArrayStream stream;
    assert_ok(recsys_recommend_arrow(predictor, 0, NULL, N, NULL, NULL, &stream));
    int32_t user = 0, n_batches = 0;
    for (struct ArrowArray batch; stream.get_next(&stream, &batch) == 0 && batch.release; n_batches++) {
        struct ArrowArray moved = *batch.children[3]; /* a column may outlive its batch */
        batch.children[3]->release = NULL;
        const int64_t *listed = batch.children[2]->buffers[1];
        for (int64_t row = 0; row < batch.length; row += N, user++) {
            int32_t expected[N], count = 0;
            float scores[N];
            assert_ok(recsys_recommend(predictor, 1, &user, N, NULL, expected, scores, &count));
            assert_memory_equal((const float *)moved.buffers[1] + row, scores, sizeof scores);
            for (int32_t rank = 0; rank < N; rank++)
                assert_true(listed[row + rank] == expected[rank]);
        }
        batch.release(&batch);
        moved.release(&moved);
    }
    assert_true(user == N_USERS && n_batches == 3);
    stream.release(&stream);
    recsys_predictor_free(predictor);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ids_of_every_type_are_numbered_by_first_appearance),
        cmocka_unit_test(values_and_times_of_every_type),
        cmocka_unit_test(columns_are_found_as_in_a_file),
        cmocka_unit_test(a_fault_names_its_column_and_row),
        cmocka_unit_test(a_catalogue_has_the_columns_of_a_file_and_lists),
        cmocka_unit_test(ids_are_looked_up_in_bulk),
        cmocka_unit_test(lists_come_with_ids_and_outlive_their_arguments),
        cmocka_unit_test(many_lists_come_in_bounded_batches_and_equal_the_plain_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
