/* Finding a delimited file's separator, header and columns. */
#include "core/numbers.h"
#include "support/entries.h"

#define assert_ambiguous(text, words) assert_refuses(text, "", RECSYS_ERROR_FORMAT, words)

TEST(every_spelling_gives_the_clean_matrix)
{
    static const char *const files[] = {
        "1,10,4.5\n2,20,3\n",
        "1,10,4.5\r\n2,20,3",
        "1\t10\t4.5\r2\t20\t3\r",
        "1;10;4,5\n2;20;3\n",
        "1::10::4.5\n2::20::3\n",
        "1|10|4.5\n2|20|3\n",
        "  1   10  4.5 \n2 20\t3\n",
        "1 10\t4.5\n2 20\t3\n",
        "1 10 4,5\n2 20 3,0\n",
        "1, 10, 4.5\n2 , 20 , 3\n",
        "1,10,4.5,\n2,20,3,\n,,,\n",
        ",1,10,4.5\n,2,20,3\n",
        "\"1\",\"10\",\"4,5\"\n\"2\", \"20\" ,\"3\"\n",
        "\n\n1,10,4.5\n \n\n2,20,3\n\n",
        "# made today, by \"hand\n1,10,4.5\n#note\n% 9,9,9\n2,20,3\n",
        "\xEF\xBB\xBFuser,item,rating\n1,10,4.5\n\xEF\xBB\xBFuser,item,rating\n2,20,3\n",
        "sep=;\nuser;item;rating\n1;10;4.5\n2;20;3\n",
        "RATING,Movie ID,UserId\n4.5,10,1\n3,20,2\n",
        "user_id:token\titem_id:token\trating:float\n1\t10\t4.5\n2\t20\t3\n",
        ",order_id,customer_id,sku,title,price,qty\n0,7,1,10,\"A, B\",9.5,4.5\n1,8,2,20,\"two\nlines\",2,3\n",
        "# item user rating\n10 1 4.5\n20 2 3\n",
        "# user, item, rating\nitem,user,rating\n10,1,4.5\n20,2,3\n",
        "Ratings by user and item\n1,10,4.5\n2,20,3\n",
        "Ratings by user and item\n1 10 4.5\n2 20 3\n",
        "Ratings 2024,,\n,,\nuser,item,rating\n1,10,4.5\n2,20,3\n",
        "Exported,2024-01-31\nRows,2\n\n1,10,4.5\n2,20,3\n",
        "who,what,how\nuser,item,rating\n1,10,4.5\n2,20,3\n",
        "user_id,dish_id,rating\n1,10,4.5\n2,20,3\n",
        "user item rating\n---- ---- ------\n1 10 4.5\n2 20 3\n",
        "| user | item | rating |\n|:---|---|---:|\n| 1 | 10 | 4.5 |\n| 2 | 20 | 3 |\n",
        "critic,film,stars\n1,10,4.5\n2,20,3\n",
    };
    for (int32_t k = 0; k < RS_COUNT(files); k++)
        assert_reads(files[k], "", "1:10=4.5 2:20=3");
}

TEST(two_columns_have_no_values)
{
    assert_reads("user,item\nann,tea\nuser,item\nbob,jam", "", "ann:tea=1 bob:jam=1");
    assert_reads("user,item\n----,----\nann,tea\n", "", "ann:tea=1");
    assert_reads("Ann Lee\t12\nBob Roe\t13", "", "Ann Lee:12=1 Bob Roe:13=1");
    assert_reads("Ann Lee,Apollo 13\nBob Roe,Rocky 2", "", "Ann Lee:Apollo 13=1 Bob Roe:Rocky 2=1");
    assert_reads("Lee, Ann;12\nRoe, Bob;13", "", "Lee, Ann:12=1 Roe, Bob:13=1");
    assert_reads("A1,034X\nA2,0345\nA3,0346", "", "A1:034X=1 A2:0345=1 A3:0346=1");
}

TEST(a_time_column_is_never_taken_for_ratings)
{
    assert_reads("1,10,1700000000\n", "", "1:10=1@1700000000");
    assert_reads("1,10,1700000000,4\n", "", "1:10=4@1700000000");
    assert_reads("1,10,4,1700000000\n", "", "1:10=4@1700000000");
    assert_reads("1,10,19700102\n", "", "1:10=1@86400");
    assert_reads("1,10,1970-01-02 00:01\n", "", "1:10=1@86460");
    assert_reads("1970-01-02,1,10,4\n", "time_column=1", "1:10=4@86400");
    assert_reads("1 10 4 1970-01-02 00:01:00\n", "", "1:10=4@86460");
    assert_reads("user,item,timestamp\n1,10,3\n", "", "1:10=1@3");
    assert_reads("user,item,when\n1,10,1700000000\n", "", "1:10=1@1700000000");
    assert_reads("user,item,Date,Time\n1,10,1970-01-02,00:01\n", "", "1:10=1@86460");
    assert_reads("1700000000,1,10\n", "time_column=1", "1:10=1@1700000000");
    assert_reads("1700000000,1,10\n", "user_column=1", "1700000000:1=10");
    assert_reads("1700000000,10\n", "", "1700000000:10=1");
    assert_reads("151603712,10,4\n", "", "151603712:10=4");
    assert_ambiguous("1700000000,1,10\n1700000005,2,20\n", "the ids could be times");
    assert_ambiguous("1,10,45123\n2,20,45124\n", "could be dates");
    assert_ambiguous("1,10,2021\n2,20,2022\n", "could be dates");
}

TEST(a_duration_is_never_taken_for_a_time)
{
    assert_ambiguous("user,item,listening_time\n1,10,300\n", "value_column");
    assert_ambiguous("user,item,view_time,timestamp\n1,10,300,1700000000\n", "value_column");
    assert_reads("user,item,listening_time\n1,10,300\n", "value_column=listening_time", "1:10=300");
    assert_reads("user,item,view_time\n1,10,1700000000\n", "", "1:10=1@1700000000");
}

TEST(json_is_refused)
{
    assert_ambiguous("{\"user\":1,\"item\":2}\n{\"user\":3,\"item\":4}\n", "JSON");
    assert_ambiguous("[\n  {\n    \"user\": 1,\n    \"item\": 2\n  }\n]\n", "JSON");
    assert_reads("{6B29FC40-CA47},tea\n", "", "{6B29FC40-CA47}:tea=1");
    assert_reads("\n\"ann\",[tea]\n", "", "ann:[tea]=1");
}

TEST(a_header_is_never_taken_for_a_row)
{
    assert_ambiguous("who,what\n1,10\n2,20\n", "user_column");
    assert_ambiguous("col1,col2\n1,10\n2,20\n", "user_column");
    assert_ambiguous("who,what\nu1,i1\nu2,i2\n", "user_column");
    assert_ambiguous("user,thing\nann,tea\nbob,jam\n", "header=true");
    assert_ambiguous("user_id,item_id,0\n1,10,3\n", "header=true");
    assert_ambiguous("0,1,2\nann,tea,3\n", "header=true");
    assert_reads("user_id,item_id,0\n1,10,3\n", "header=true value_column=0", "1:10=3");
    assert_reads("0,1,2\n1,0,3\n", "", "0:1=2 1:0=3");
    assert_reads("who,what\n1,10\n", "user_column=what item_column=WHO", "10:1=1");
    assert_reads("who,what\n1,10\n", "user_column=1 item_column=2", "1:10=1");
    assert_reads("who,what\nann,tea\n", "header=true user_column=1 item_column=2", "ann:tea=1");
    assert_reads("user,book\nann,tea\n", "header=false", "user:book=1 ann:tea=1");
}

TEST(a_row_is_never_taken_for_a_title)
{
    assert_ambiguous("1,10\n2,20,3\n3,30,4\n", "line 1");
    assert_ambiguous("guest,10\n2,20,3\n3,30,4\n", "line 1");
    assert_ambiguous("7\n2,20,3\n3,30,4\n", "line 1");
    assert_ambiguous("1 10\n2 20 3\n3 30 4\n", "line 1");
    assert_ambiguous("1,10,5\nuser,item,rating\n2,20,3\n", "line 2 looks like a header");
    assert_ambiguous("ann,tea\nuser,book\nbob,jam\n", "header=false");
    assert_reads("1,10,5\nuser,item,rating\n2,20,3\n", "skip_lines=1", "2:20=3");
}

TEST(what_is_ambiguous_names_its_option)
{
    assert_ambiguous("1,10,3,5\n2,20,4,0\n", "value_column");
    assert_ambiguous("0,u1,i1,5\n1,u2,i2,4\n", "item_column");
    assert_ambiguous("Old Shop 3,5\nNew Shop 4,5\n", "separator");
    assert_ambiguous("a;b,c\nd;e,f\n", "separator");
    assert_ambiguous("user,item,hours\n1,10,3\n", "value_column");
    assert_ambiguous("user,item,clicks,views\n1,10,3,4\n", "value_column");
    assert_ambiguous("user,movie,book\n1,10,3\n", "item_column");
    assert_ambiguous("movieId,title,director\n1,Up,Docter\n", "user_column");
    assert_ambiguous("1,10,3\n#2,20,4\n3,30,5\n", "comment=");
    assert_ambiguous("0 1 2\n1 2 3 4\n2 1\n3 1 2 3 4\n", "format=adjacency");

    assert_reads("1,10,3,5\n", "user_column=1 item_column=2 value_column=4", "1:10=5");
    assert_reads("a;b,c\n", "separator=semicolon", "a:b,c=1");
    assert_reads("a~~b~~2\n", "separator=~~", "a:b=2");
    assert_reads("user,item,hours\n1,10,3\n", "value_column=hours", "1:10=3");
    assert_reads("user,item,hours\n1,10,3\n", "value_column=none", "1:10=1");
    assert_reads("1,10,3\n#2,20,4\n", "comment=#", "1:10=3");
    assert_reads("1,10,3\n#2,20,4\n", "comment=none", "1:10=3 #2:20=4");
    assert_reads("order,sku\n#1001,a\n#1002,b\n", "", "#1001:a=1 #1002:b=1");
    assert_reads("order,sku\n#1001,a\n", "comment=none", "#1001:a=1");
}

TEST(options_are_held_to_the_file)
{
    assert_refuses("user,item\n1,2\n", "value_column=stars", RECSYS_ERROR_OPTION, "\"user,item\"");
    assert_refuses("1,2\n", "item_column=3", RECSYS_ERROR_OPTION, "no such column");
    assert_refuses("1,2\n", "user_column=2 item_column=2", RECSYS_ERROR_OPTION, "another use");
    assert_refuses("1,2\n", "separator=''", RECSYS_ERROR_OPTION, "separator");
    assert_refuses("1 2\n", "format=adjacency header=true", RECSYS_ERROR_OPTION, "does not apply");
}

TEST(an_empty_file_is_an_error)
{
    static const char *const files[] = {"", "\n", "\xEF\xBB\xBF", "# nothing\n", "user,item,rating\n", ",,\n,,\n"};
    for (int32_t k = 0; k < RS_COUNT(files); k++)
        assert_ambiguous(files[k], "no entries");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_spelling_gives_the_clean_matrix),
        cmocka_unit_test(two_columns_have_no_values),
        cmocka_unit_test(a_time_column_is_never_taken_for_ratings),
        cmocka_unit_test(a_duration_is_never_taken_for_a_time),
        cmocka_unit_test(json_is_refused),
        cmocka_unit_test(a_header_is_never_taken_for_a_row),
        cmocka_unit_test(a_row_is_never_taken_for_a_title),
        cmocka_unit_test(what_is_ambiguous_names_its_option),
        cmocka_unit_test(options_are_held_to_the_file),
        cmocka_unit_test(an_empty_file_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
