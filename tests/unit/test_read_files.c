/* Whole files: the other formats, gzip and encodings, long files, and writing. */
#include "core/random.h"
#include "core/text.h"
#include "formats/read.h"
#include "support/entries.h"
#include "support/saved.h"

#include <locale.h>
#include <stdlib.h>

#define MARKET(kind) "%%MatrixMarket matrix coordinate " kind "\n"
#define assert_bad(text, options, words) assert_refuses(text, options, RECSYS_ERROR_FORMAT, words)

TEST(matrix_market_is_read_strictly)
{
    assert_reads(MARKET("integer general") "% a note\n\n2 3 2\r\n2 3 7\n\n1 1 0", "", "0:0=0 1:2=7");
    assert_reads(MARKET("pattern symmetric") "2 2 2\n2 1\n2 2\n", "", "0:1=1 1:0=1 1:1=1");
    assert_reads(MARKET("REAL skew-symmetric") "2 2 1\n2 1 3\n", "", "0:1=-3 1:0=3");
    assert_reads(MARKET("real general") "2 2 2\n1 1 x\n2 2 3\n", "skip_bad_rows=true", "1:1=3");
    assert_bad(MARKET("real general") "2 2 1\n1.9 1 3\n", "", "line 3: the row \"1.9\"");
    assert_bad(MARKET("real general") "2 2 1\n1 0 3\n", "", "from 1 to 2");
    assert_bad(MARKET("real general") "2 2 1\n1 1 nan\n", "", "line 3: the value");
    assert_bad(MARKET("real general") "2 2 1\n1 1 3 1700000000\n", "", "a field too many");
    assert_bad(MARKET("real general") "2 2 2\n1 1 3\n", "", "declares 2 entries, but has 1");
    assert_bad(MARKET("real general") "2 2 1\n1 1 3\n2 2 3\n", "", "declares 1 entries, but has 2");
    assert_bad(MARKET("complex general") "1 1 1\n1 1 3 4\n", "", "complex");
    assert_bad(MARKET("real symmetric") "1 2 1\n1 2 3\n", "", "symmetric");
    assert_refuses(MARKET("real general") "2000000000 2 1\n1 1 3\n", "", RECSYS_ERROR_LIMIT, "line 2");
}

TEST(a_line_may_hold_a_whole_user)
{
    recsys_urm *urm = urm_from_text("user items\nann tea jam\nbob\n\ncyd\tjam \n", "format=adjacency");
    assert_int_equal(recsys_urm_n_users(urm), 3);
    assert_entries(urm, "ann:tea=1 ann:jam=1 cyd:jam=1");
    assert_bad("ann, tea, jam\n", "format=adjacency", "commas");

    urm = urm_from_text("2 5 0 1.5\n\n1 3\n\n", "format=csr");
    assert_int_equal(recsys_urm_n_users(urm), 4);
    assert_entries(urm, "0:0=1.5 0:2=5 2:1=3");
    assert_reads("2 0\n", "format=csr value_column=none", "0:0=1 0:2=1");
    assert_reads("0 5 1\n1 3\n", "format=csr skip_bad_rows=true", "1:1=3");
    assert_bad("0 5 1\n", "format=csr", "line 1: the last value is missing");
    assert_refuses("2000000000 1\n", "format=csr", RECSYS_ERROR_LIMIT, "limit");

    assert_reads("3 3 2\n3 5\n\n1 2\n\n", "format=cluto", "0:2=5 2:0=2");
    assert_bad("1 3 1\n0 5\n", "format=cluto", "from 1 to 3");
    assert_bad("2 3 1\n1 5\n", "format=cluto", "declares 2 rows");
    assert_bad("1 3 2\n1 5\n2 5\n", "format=cluto skip_bad_rows=true", "declares 1 rows");
}

static recsys_status read_bytes(const char *bytes, size_t size, const char *options, recsys_urm **out)
{
    bytes_to_file(bytes, (int64_t)size, "ratings");
    return recsys_urm_read("ratings", with("%s", options), out);
}

TEST(text_may_be_gzipped_or_in_another_encoding)
{
    recsys_urm *urm = NULL;
    gzFile file = gzopen("ratings.gz", "wb");
    gzputs(file, "ann,tea,5\nbob,jam,3\n");
    gzclose(file);
    assert_ok(recsys_urm_read("ratings.gz", NULL, &urm));
    assert_entries(urm, "ann:tea=5 bob:jam=3");
    const saved_bytes packed = bytes_of_file("ratings.gz");
    assert_fails(read_bytes(packed.data, (size_t)packed.size - 9, "", &urm), RECSYS_ERROR_FORMAT, "cut short");
    free(packed.data);

    const char wide[] = "\xFF\xFE\xE9\0\t\0x\0\r\0\n";
    assert_ok(read_bytes(wide, sizeof wide, "", &urm));
    assert_entries(urm, "\xC3\xA9:x=1");
    assert_fails(read_bytes(wide, sizeof wide - 1, "", &urm), RECSYS_ERROR_FORMAT, "encoding");
    assert_fails(read_bytes(wide + 2, sizeof wide - 2, "", &urm), RECSYS_ERROR_FORMAT, "encoding=UTF-16LE");
    assert_reads("\xE9,x\n", "encoding=latin1", "\xC3\xA9:x=1");
    assert_reads("\xE9,x\n", "", "\xE9:x=1");
    assert_bad("a,x\n\xE9,x\n", "encoding=UTF-8", "line 2");
    assert_refuses("a,x\n", "encoding=klingon", RECSYS_ERROR_OPTION, "klingon");
    assert_fails(recsys_urm_read("absent.csv", NULL, &urm), RECSYS_ERROR_IO, "absent.csv");
    assert_fails(recsys_urm_read(".", NULL, &urm), RECSYS_ERROR_IO, "directory");
}

enum { N_ROWS = 30000 };

/* Windows and pieces end inside notes of several lines, which look like rows. Only the last date shows the order. */
static rs_text long_file(rs_text *expected)
{
    rs_text text = {0};
    rs_random random = rs_random_stream(1, 0);
    assert_ok(rs_text_append(&text, "user,item,rating,note,date\r\n"));
    for (int k = 0; k < N_ROWS; k++) {
        const int item = (int)rs_random_below(&random, 5000);
        const int day = k == N_ROWS - 1 ? 13 : 1 + k % 12;
        assert_ok(rs_text_append(&text, "%d,item number %d,%d,\"\r\nnot,a,0,\"\"row\"\"\r\n%.*s\",%d/1/1970\r\n", k,
                                 item, k % 7, k % 5, "xxxx", day));
        assert_ok(
            rs_text_append(expected, "%s%d:item number %d=%d@%d", k ? " " : "", k, item, k % 7, (day - 1) * 86400));
    }
    return text;
}

TEST(a_long_file_reads_alike_on_any_threads)
{
    rs_text expected = {0};
    rs_text text = long_file(&expected);
    assert_reads(text.bytes, "threads=1", expected.bytes);
    assert_reads(text.bytes, "threads=7 encoding=latin1", expected.bytes);
    assert_ok(rs_text_append(&text, "broken\r\n"));
    assert_bad(text.bytes, "threads=2", "line 90002:");
    rs_free(text.bytes);
    rs_free(expected.bytes);
}

/* `first`, `count` times `again`, and `last`. The caller frees it with rs_free. */
static char *repeated(const char *first, const char *again, int64_t count, const char *last)
{
    char *text = rs_alloc((int64_t)(strlen(first) + strlen(last)) + count * (int64_t)strlen(again) + 1, 1);
    char *at = stpcpy(text, first);
    for (int64_t k = 0; k < count; k++)
        at = stpcpy(at, again);
    stpcpy(at, last);
    return text;
}

TEST(what_lies_beyond_the_sample_is_still_checked)
{
    char *texts[] = {
        repeated("", "a,x,\n", 1000, "b,y,5\n"),
        repeated("a,x\n", "#a\",\"\n", 100000, "b,y\n"), /* quotes in comments must not chain */
        repeated("user,item", ",", 16382, "\na,x\n"),
        repeated("user,item", ",z", 1023, "\na,x\n"),
        repeated("a,x\nb,", "y", 4097, "\n"),
    };
    assert_bad(texts[0], "", "line 1001: there are 3 fields");
    assert_reads(texts[1], "comment=#", "a:x=1 b:y=1");
    assert_reads(texts[2], "", "a:x=1");
    assert_refuses(texts[3], "", RECSYS_ERROR_LIMIT, "1024");
    assert_refuses(texts[4], "", RECSYS_ERROR_LIMIT, "line 2");
    for (int32_t k = 0; k < RS_COUNT(texts); k++)
        rs_free(texts[k]);
}

TEST(written_files_read_back_the_same)
{
    const char *const users[] = {"user", "#1", " a ",  "b,\"c\"", "=cmd()",
                                 "'=x",  "-5", "'tis", "'+1,2",   "\xEF\xBB\xBFz"};
    const char *const items[] = {"item", "a;b", "@x", "007", "007", "007", "007", "007", "007", "007"};
    const float values[] = {1, 0, -2.5F, 1.234F, 1e-20F, 3e38F, 1.0F / 3, 16777216, 0.1F, 1250};
    const double times[] = {45000, 0, -1.5, 1700000000.123456, 1e12, 20240131, 1, 2, 3, 4};
    const char *const options[] = {"", "escape_formulas=false"};
    for (int32_t k = 0; k < RS_COUNT(options); k++) {
        recsys_urm *urm = NULL;
        recsys_urm *back = NULL;
        assert_ok(recsys_urm_from_ids(RS_COUNT(users), users, items, values, times, NULL, &urm));
        assert_ok(recsys_urm_write(urm, "out.csv", with("%s", options[k])));
        assert_ok(recsys_urm_read("out.csv", NULL, &back));
        assert_same_bytes(any_bytes((any_handle){.urm = urm}, NULL), any_bytes((any_handle){.urm = back}, NULL));
        recsys_urm_free(urm);
        recsys_urm_free(back);
    }
}

TEST(written_text_is_plain_and_holds_no_formula)
{
    recsys_urm *urm = urm_from_text("user,item,rating\n=1+2,tea,4.5\n-5,\"a,b\",-0.25\n", "");
    assert_ok(recsys_urm_write(urm, "out.csv", NULL));
    assert_holds("out.csv", "user,item,value\n\"'=1+2\",tea,4.5\n-5,\"a,b\",-0.25\n");
    assert_ok(recsys_urm_write(urm, "out.MTX", NULL));
    assert_holds("out.MTX", MARKET("real general") "2 2 2\n1 1 4.5\n2 2 -0.25\n");
    assert_fails(recsys_urm_write(urm, "out.csv.gz", NULL), RECSYS_ERROR_ARGUMENT, "compressed");
    assert_fails(recsys_urm_write(urm, "absent/out.csv", NULL), RECSYS_ERROR_IO, "absent/out.csv");
    recsys_urm_free(urm);
}

/* Turkish has a decimal comma, and its capital I is not that of i. */
TEST(the_locale_changes_nothing)
{
    if (!setlocale(LC_ALL, "tr_TR.UTF-8") && !setlocale(LC_ALL, "de_DE.UTF-8"))
        skip();
    recsys_urm *urm = urm_from_text("USER,ITEM,RATING\na,x,-1.25e-19\n", "");
    assert_ok(recsys_urm_write(urm, "out.csv", NULL));
    setlocale(LC_ALL, "C");
    assert_holds("out.csv", "user,item,value\na,x,-1.25000006e-19\n");
    recsys_urm_free(urm);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matrix_market_is_read_strictly),
        cmocka_unit_test(a_line_may_hold_a_whole_user),
        cmocka_unit_test(text_may_be_gzipped_or_in_another_encoding),
        cmocka_unit_test(a_long_file_reads_alike_on_any_threads),
        cmocka_unit_test(what_lies_beyond_the_sample_is_still_checked),
        cmocka_unit_test(written_files_read_back_the_same),
        cmocka_unit_test(written_text_is_plain_and_holds_no_formula),
        cmocka_unit_test(the_locale_changes_nothing),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
