/* Files that could be misread: each gives its right matrix, or a refusal whose advice does. */
#include "core/numbers.h"
#include "core/text.h"
#include "support/entries.h"
#include "support/saved.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#define assert_bad(text, options, words) assert_refuses(text, options, RECSYS_ERROR_FORMAT, words)
#define COLUMNS(user, item, value, time)                                                                               \
    "user_column=" #user " item_column=" #item " value_column=" #value " time_column=" #time

/* No option that leaves the ids to be guessed gets past the refusal. */
static void assert_always_refused(const char *text, const char *words)
{
    static const char *const options[] = {"", "skip_bad_rows=true", "value_column=none", "time_column=none",
                                          "value_column=none time_column=none skip_bad_rows=true"};
    for (int32_t k = 0; k < RS_COUNT(options); k++)
        assert_bad(text, options[k], words);
}

TEST(without_a_header_only_plain_layouts_are_taken)
{
    const char *category = "11,7001,5200300,pv,1511850000\n11,7002,5200300,cart,1511850100\n";
    assert_always_refused(category, "\"11,7001,5200300,pv,1511850000\" is not plainly");
    assert_bad(category, "user_column=1 item_column=2", "value_column");
    assert_reads(category, COLUMNS(1, 2, none, 5), "11:7001=1@1511850000 11:7002=1@1511850100");

    const char *places = "0\t1970-01-02T00:00:00Z\t51.501001\t-0.141002\taa11\n";
    assert_always_refused(places, "where the ids belong");
    assert_bad(places, "time_column=2 value_column=none", "where the ids belong");
    assert_reads(places, COLUMNS(1, 5, none, 2), "0:aa11=1@86400");

    const char *numbered = "0,7,501\n1,7,502\n2,8,501\n3,8,503\n";
    assert_always_refused(numbered, "number the rows");
    assert_always_refused("3,ann,tea\n5,ann,jam\n8,bob,tea\n9,bob,oats\n", "number the rows");
    assert_bad(numbered, "user_column=2 item_column=3", "value_column");
    assert_reads(numbered, COLUMNS(2, 3, none, none), "7:501=1 7:502=1 8:501=1 8:503=1");
    assert_reads("0,7,5\n1,7,2\n2,8,1\n3,8,3\n", "", "0:7=5 1:7=2 2:8=1 3:8=3");

    const char *till = "1970-01-02,00:01:00,1,Scone\n1970-01-02,00:01:00,1,Tea\n";
    assert_always_refused(till, "where the ids belong");
    assert_reads(till, COLUMNS(3, 4, none, 1), "1:Scone=1@86460 1:Tea=1@86460");

    assert_reads("1,10,4,1700000000\n", "value_column=none", "1:10=1@1700000000");
    assert_reads("1,10,4,1700000000\n", "time_column=none", "1:10=4");
}

TEST(what_is_no_table_of_entries_is_refused)
{
    assert_always_refused("1:\n501,4,2004-03-01\n502,2,2004-03-05\n503,5,2004-04-11\n2:\n501,3,2004-06-01\n",
                          "heads a block");
    assert_bad("1:\n501,4,2004-03-01\n502,2,2004-03-05\n", "skip_bad_rows=true", "heads a block");
    assert_always_refused("user,tea,jam,milk\n1,1,0,1\n2,0,1,1\n", "a column for each item");
    assert_always_refused("user,book,tea,jam\n1,1,,5\n2,,3,1\n", "a column for each item");
    assert_always_refused("Dear friend\nthank you\nkind regards\n", "any text");
    assert_always_refused("roses are red\nviolets are blue\n", "not plainly");
    assert_always_refused("buy milk\ncall the bank\nwalk dog\n", "no table");
    assert_reads("ann tea\nbob jam\n", "separator=space", "ann:tea=1 bob:jam=1");
    assert_always_refused("version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n", "Git LFS");
    assert_always_refused("user,items\na,\"x,y,z\"\nb,x|y\nc,\"[1, 2, 3]\"\nd,x\n", "column 2 holds lists");
    assert_always_refused("user,isbn\na,9.78031E+12\nb,9.78031E+12\n", "a spreadsheet has rounded");
    assert_reads("user,item\nauth|1,v1|7|0\n", "item_column=item", "auth|1:v1|7|0=1");
    assert_always_refused("user,item,rating\n1,7,5\nitem,user,rating\n8,2,4\n", "line 3: the header comes again");
    assert_bad("product_id,rating,review\n7,5,Good\n", "", "no usual name for the users");
}

TEST(a_line_may_hold_a_basket)
{
    static const char *const files[] = {
        "tea,jam,rye bread\ntea,milk\neggs\njam,tea\n",
        "tea;jam;rye bread\r\ntea;milk;\r\n;;\r\neggs;;\r\njam;tea;NA\r\n",
        "\"tea\"\t\"jam\"\t\"rye bread\"\ntea\tmilk\neggs\njam\ttea\ttea",
    };
    for (int32_t k = 0; k < RS_COUNT(files); k++) {
        assert_always_refused(files[k], "format=baskets");
        assert_reads(files[k], "format=baskets",
                     "0:tea=1 0:jam=1 0:rye bread=1 1:tea=1 1:milk=1 2:eggs=1 3:tea=1 3:jam=1");
    }
    assert_reads("7 8 9\n8\n", "format=baskets", "0:7=1 0:8=1 0:9=1 1:8=1");
    assert_reads("Item 1,Item 2\ntea,jam\n", "format=baskets header=true", "0:tea=1 0:jam=1");
    assert_bad("Item 1,Item 2\ntea,jam\n", "format=baskets", "header=true");
}

TEST(a_stray_quote_swallows_no_rows)
{
    const char *log = "user\ttrack_id\tname\nu1\tt1\t\"Slow song\nu2\tt2\tSun\nu3\tt3\tSnow 12\"\nu3\t\"t4\tIce\n";
    assert_always_refused(log, "line 2: a quote encloses lines that look like rows");
    assert_reads(log, "quotes=false", "u1:t1=1 u2:t2=1 u3:t3=1 u3:\"t4=1");
    assert_reads("user,item,note\na,x,\"one\nb,y,two\"\n", "quotes=true", "a:x=1");
    assert_reads("user,item,note\na,x,\"Good.\nSmall, light, cheap.\"\n", "", "a:x=1");
}

TEST(a_word_for_no_value_is_no_id)
{
    static const char *const words[] = {"NA", "NULL", "\\N", "nan", "None", "#N/A"};
    for (int32_t k = 0; k < RS_COUNT(words); k++) {
        char text[128];
        rs_format(text, sizeof text, "session_id;user_id;item_id\n1;%s;801\n2;44;%s\n3;44;801\n", words[k], words[k]);
        assert_bad(text, "", "line 2: the user id");
        assert_reads(text, "skip_bad_rows=true", "44:801=1");
    }
    assert_bad("\"user\",\"item\"\n\"NA\",\"1\"\n", "", "missing");
    assert_bad("NA 1 2\n", "format=adjacency", "missing");
    assert_reads("user,item\nNA,1\n", "keep_na_ids=true", "NA:1=1");
    assert_reads("user,item\n\"NA\",1\nNan,2\n", "", "NA:1=1 Nan:2=1");
}

TEST(usual_headers_are_understood)
{
    assert_reads("user\titem\trating\n1\t7\t501\t4\n2\t7\t502\t3\n3\t8\t501\t5\n", "", "7:501=4 7:502=3 8:501=5");
    assert_reads("\"user\" \"item\"\n\"1\" 7 501\n\"4\" 7 502\n\"5\" 8 501\n", "", "7:501=1 7:502=1 8:501=1");
    assert_bad("user,item,rating\n1,10,4,5\n2,20,3,5\n3,10,2,5\n", "skip_bad_rows=true", "numbers of fields");
    assert_reads("User_Id;Place_Id;Place_Ratings\n1;10;3\n", "", "1:10=3");
    assert_reads("CUSTOMERNAME,PRODUCTCODE,QUANTITYORDERED\nAcme,P1,30\nAcme,P1,12\n", "", "Acme:P1=42");
    assert_reads("userId,venueId,utcTimestamp\n1,v1,Mon Mar 05 08:15:00 +0000 2012\n", "", "1:v1=1@1330935300");
    assert_refuses("0,1,2\nann,tea,3\n", "header=true user_column=1 item_column=2", RECSYS_ERROR_OPTION, "skip_lines");
}

TEST(counts_add_up_and_ratings_keep_the_last)
{
    assert_reads("user,item,quantity,date\nann,mug,12,1970-01-02\nann,mug,-1,1970-01-03\n", "", "ann:mug=11@172800");
    assert_reads("user,item,plays\na,x,2\na,x,3\n", "", "a:x=5");
    assert_reads("user,item,Hours\na,x,2\na,x,3\n", "value_column=3", "a:x=5");
    assert_reads("user,item,plays\na,x,2\na,x,3\n", "duplicates=last", "a:x=3");
    assert_reads("user,item,rating\na,x,2\na,x,3\n", "", "a:x=3");
    assert_reads("user,item\na,x\na,x\n", "", "a:x=1");
    assert_reads("%%MatrixMarket matrix coordinate real general\n1 1 2\n1 1 2\n1 1 3\n", "", "0:0=5");
    assert_refuses("user,item\nann,tea\nann,tea\n", "duplicates=error", RECSYS_ERROR_DATA, "ann");
}

TEST(kinds_of_event_have_weights)
{
    const char *log = "user,item,event,qty\nann,tea,view,\nann,tea,Add to cart,NA\nann,tea,purchase,2\n"
                      "bob,jam,purchase,3\nbob,jam,refund,-1\nbob,jam,refund,1\nbob,tea,ping,\nbob,oats,VIEW,0\n";
#define WEIGHTS "event_weights='view=1 add to cart=3, purchase=5 refund=-5 ping=0'"
    assert_reads(log, WEIGHTS, "ann:tea=14 bob:jam=5 bob:oats=1");
    assert_reads(log, WEIGHTS " value_column=none duplicates=max", "ann:tea=5 bob:jam=5 bob:oats=1");
    assert_bad(log, "skip_bad_rows=true", "line 7: the event \"refund\" would count in the item's favour");
    assert_bad(log, "event_weights=view=1 skip_bad_rows=true", "line 3: the event \"Add to cart\" has no weight");
    assert_bad("user,item,event\na,x,\n", WEIGHTS, "the kind of event, in column 3, is missing");
    assert_bad("user,item,event,qty\na,x,view,many\nb,x,view,1\n", WEIGHTS, "\"many\" is not a finite number");
    assert_bad("user,item,step\na,x,view\n", WEIGHTS, "set event_column");
    assert_reads("user,item,step\na,x,purchase\n", WEIGHTS " event_column=step", "a:x=5");
    assert_reads("user,item,action,qty\na,x,view,\na,x,buy,3\na,x,return,-1\n", "", "a:x=3");
    assert_reads("user,item,behavior_type\na,x,1\na,x,4\n", "event_weights='1=1,4=2.5'", "a:x=3.5");
    assert_reads("user,item,event\na,x,view\na,x,refund\n", "", "a:x=1");
    assert_bad("user,item,event,rating\na,x,rate,4\na,x,view,\n", "", "line 3: the value");
    assert_bad("1,7,520,view\n", WEIGHTS " event_column=4", "value_column");
    assert_reads("1,7,520,view\n", WEIGHTS " event_column=4 " COLUMNS(1, 2, none, none), "1:7=1");

    static const char *const wrong[] = {"",        "view",      "=1",      "view=",    "view=x",
                                        "view=1x", "view=1e99", "a=1 A=2", "a=1,5 b=2"};
    for (int32_t k = 0; k < RS_COUNT(wrong); k++) {
        char options[64];
        rs_format(options, sizeof options, "event_weights='%s'", wrong[k]);
        assert_refuses(log, options, RECSYS_ERROR_OPTION, "event_weights");
    }
}

TEST(a_list_keeps_the_order_of_its_items)
{
    recsys_urm *urm = urm_from_text("ann tea jam oats\nbob oats tea oats jam\n", "format=adjacency");
    assert_ok(recsys_urm_write(urm, "out.csv", NULL));
    assert_holds("out.csv", "user,item,value\nann,tea,1\nann,jam,1\nann,oats,1\n"
                            "bob,oats,1\nbob,tea,1\nbob,oats,1\nbob,jam,1\n");
    recsys_urm_free(urm);
}

TEST(a_urm_tells_how_it_was_read)
{
    static const char *const files[][3] = {
        {"Sales\nDate;SKU;Customer no;Qty\n31/01/2024;x;a;1,5\n01/02/2024;x;a;2\n", "", "user_column=\"Customer no\""},
        {"1\t10\t4\t20240131\n", "", "user_column=\"1\" item_column=\"2\" value_column=\"3\""},
        {"user,item,plays\na,x,2\na,x,3\n", "", "duplicates=sum"},
        {"user\titem\n1\t7\t501\n2\t7\t502\n3\t8\t501\n", "", "value_column=\"none\""},
        {"user,item,event\na,x,buy\n", "event_weights=buy=2", "event_column=\"event\""},
        {"a;b\nc\n", "format=baskets", "separator=\";\""},
        {"%%MatrixMarket matrix coordinate real general\n1 1 1\n1 1 2\n", "", "format=matrix_market"},
    };
    for (int32_t k = 0; k < RS_COUNT(files); k++) {
        recsys_urm *urm = urm_from_text(files[k][0], files[k][1]);
        char *used = strdup(recsys_urm_options_used(urm));
        char *entries = strdup(entries_taking(urm));
        assert_non_null(strstr(used, files[k][2]));
        assert_reads(files[k][0], used, entries);
        free(used);
        free(entries);
    }
    assert_string_equal(recsys_urm_options_used(NULL), "");
}

TEST(written_events_read_back_whole)
{
    static const char *const rules[] = {"duplicates=sum", "", "duplicates=max"};
    for (int32_t k = 0; k < RS_COUNT(rules); k++) {
        recsys_urm *urm = urm_from_text("user,item,value,time\n\"NA\",x,5,1\n\"NA\",y,1,2\n\"NA\",x,2,2\n", rules[k]);
        recsys_urm *back = NULL;
        assert_ok(recsys_urm_write(urm, "out.csv", NULL));
        assert_ok(recsys_urm_read("out.csv", NULL, &back));
        assert_same_bytes(any_bytes((any_handle){.urm = urm}, NULL), any_bytes((any_handle){.urm = back}, NULL));
        recsys_urm_free(urm);
        recsys_urm_free(back);
    }
    assert_holds("out.csv", "user,item,max_value,epoch_seconds\n\"NA\",x,5,1\n\"NA\",y,1,2\n\"NA\",x,2,2\n");
}

static void add_member(const char *mode, const char *text)
{
    gzFile file = gzopen("log.gz", mode);
    gzputs(file, text);
    gzclose(file);
}

TEST(every_gzip_member_is_read_or_refused)
{
    recsys_urm *urm = NULL;
    add_member("wb", "ann,tea,5\n");
    const saved_bytes first = bytes_of_file("log.gz");
    add_member("ab", "");
    add_member("ab", "bob,jam,3\n");
    assert_ok(recsys_urm_read("log.gz", NULL, &urm));
    assert_entries(urm, "ann:tea=5 bob:jam=3");

    const saved_bytes all = bytes_of_file("log.gz");
    bytes_to_file(all.data, first.size + 1, "cut.gz");
    assert_fails(recsys_urm_read("cut.gz", NULL, &urm), RECSYS_ERROR_FORMAT, "gzip");
    all.data[first.size] ^= 1;
    bytes_to_file(all.data, all.size, "damaged.gz");
    assert_fails(recsys_urm_read("damaged.gz", NULL, &urm), RECSYS_ERROR_FORMAT, "gzip");
    add_member("wb", "ann,tea,5\n");
    add_member("abT", "bob,jam,3\n");
    assert_fails(recsys_urm_read("log.gz", NULL, &urm), RECSYS_ERROR_FORMAT, "followed by something else");
    free(first.data);
    free(all.data);
}

static void ignore_signal(int number)
{
    (void)number;
}

static void *read_path(void *path)
{
    recsys_urm *urm = NULL;
    return recsys_urm_read(path, NULL, &urm) == RECSYS_OK ? urm : NULL;
}

TEST(a_pipe_reads_through_signals_on_a_small_stack)
{
    int ends[2];
    char path[32];
    assert_int_equal(pipe(ends), 0);
    rs_format(path, sizeof path, "/dev/fd/%d", ends[0]);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = ignore_signal}, NULL);
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 128 << 10);
    assert_int_equal(pthread_create(&thread, &attributes, read_path, path), 0);
    for (const char *at = "ann,tea,5\nbob,jam,3\n"; *at; at++) {
        usleep(1000);
        pthread_kill(thread, SIGUSR1);
        usleep(1000);
        assert_int_equal(write(ends[1], at, 1), 1);
    }
    close(ends[1]);
    void *urm = NULL;
    pthread_join(thread, &urm);
    close(ends[0]);
    assert_non_null(urm);
    assert_entries(urm, "ann:tea=5 bob:jam=3");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(without_a_header_only_plain_layouts_are_taken),
        cmocka_unit_test(what_is_no_table_of_entries_is_refused),
        cmocka_unit_test(a_line_may_hold_a_basket),
        cmocka_unit_test(a_stray_quote_swallows_no_rows),
        cmocka_unit_test(a_word_for_no_value_is_no_id),
        cmocka_unit_test(usual_headers_are_understood),
        cmocka_unit_test(counts_add_up_and_ratings_keep_the_last),
        cmocka_unit_test(kinds_of_event_have_weights),
        cmocka_unit_test(a_list_keeps_the_order_of_its_items),
        cmocka_unit_test(a_urm_tells_how_it_was_read),
        cmocka_unit_test(written_events_read_back_whole),
        cmocka_unit_test(every_gzip_member_is_read_or_refused),
        cmocka_unit_test(a_pipe_reads_through_signals_on_a_small_stack),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
