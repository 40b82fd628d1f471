/* Quotes, numbers, dates and bad rows. */
#include "core/random.h"
#include "core/text.h"
#include "formats/dates.h"
#include "formats/numbers.h"
#include "support/entries.h"

#include <math.h>
#include <time.h>

#define RATED "user,item,rating\n"
#define TIMED "user,item,time\n"
#define assert_bad(text, words) assert_refuses(text, "", RECSYS_ERROR_FORMAT, words)

TEST(quotes_read_as_in_a_spreadsheet)
{
    assert_reads(RATED "\"Lee, Ann\",\"12\"\" ruler\",1\n", "", "Lee, Ann:12\" ruler=1");
    assert_reads(RATED "\" a \",12\" ruler,1\n", "", " a :12\" ruler=1");
    assert_reads(RATED "a,\"Best\" of,1\n", "", "a:Best of=1");
    assert_reads(RATED "a,\"x\",1\nb,\"\"\"x\"\"\",2\nc,x,3\n", "", "a:x=1 b:\"x\"=2 c:x=3");
    assert_reads(RATED "\"'tis\",\"'=1\",1\n", "", "'tis:=1=1");
}

TEST(a_bad_row_gives_its_line_or_is_counted)
{
    static const struct {
        const char *row, *words;
    } cases[] = {
        {"b,y,NaN", "line 4: the value \"NaN\""},
        {"b,y,1e39", "line 4: the value \"1e39\""},
        {"b,y,4 stars", "line 4: the value"},
        {"b,y", "line 4: the value, in column 3, is missing"},
        {",y,1", "line 4: the user id"},
        {"b,y,3,5", "line 4: there are 4 fields"},
        {"b,\"y,1", "line 4: a quote is not closed"},
        {"b,\"y\nz\",1", "line break"},
    };
    for (int32_t k = 0; k < RS_COUNT(cases); k++) {
        char text[128];
        rs_format(text, sizeof text, RATED "a,x,1\r\n\r%s\nc,\"z\",2\n", cases[k].row);
        assert_bad(text, cases[k].words);
        recsys_urm *urm = urm_from_text(text, "skip_bad_rows=true");
        assert_int_equal(recsys_urm_n_skipped(urm), 1);
        assert_int_equal(recsys_urm_n_users(urm), 2);
        assert_entries(urm, "a:x=1 c:z=2");
    }
    assert_bad("1\t10\t5\t1700000000\n2\t\t4\t1700000000\n", "line 2: the item id");
    assert_bad("a,,4\nb,,5\n", "line 1: the item id");
}

TEST(numbers_show_their_own_marks)
{
    static const struct {
        const char *text;
        double value;
    } numbers[] = {{"-3", -3},
                   {"+.5", 0.5},
                   {"5.", 5},
                   {"2E+3", 2000},
                   {"1,5e-1", 0.15},
                   {"0,125", 0.125},
                   {"1,234.5", 1234.5},
                   {"1.234,5", 1234.5},
                   {"1,234,567", 1234567},
                   {"1\xC2\xA0"
                    "234,5",
                    1234.5},
                   {"1'234", 1234},
                   {"1234.567", 1234.567},
                   {"5.000000000000000000e+00", 5}};
    static const char *const others[] = {"",         "-",    ".",    "e5",  "1e", "1.2.3",
                                         "1,23,456", "1 23", "0x10", "inf", "5%", "1234567:"};
    double value = 0;
    for (int32_t k = 0; k < RS_COUNT(numbers); k++) {
        assert_true(rs_read_number(rs_span_of(numbers[k].text), RS_DECIMAL_UNKNOWN, &value) > RS_NUMBER_AMBIGUOUS);
        assert_near(value, numbers[k].value, 0);
    }
    for (int32_t k = 0; k < RS_COUNT(others); k++)
        assert_int_equal(rs_read_number(rs_span_of(others[k]), RS_DECIMAL_POINT, &value), RS_NOT_A_NUMBER);
}

TEST(numbers_agree_with_strtod)
{
    rs_random random = rs_random_stream(1, 0);
    for (int k = 0; k < 20000; k++) {
        char text[64];
        double value = 0;
        rs_format(text, sizeof text, "%.*f", k % 9, rs_random_unit(&random) * pow(10, k % 17));
        assert_true(rs_read_number(rs_span_of(text), RS_DECIMAL_POINT, &value) > RS_NUMBER_AMBIGUOUS);
        assert_near(value, rs_strtod(text, NULL), 0);
    }
}

TEST(written_numbers_read_back_the_same)
{
    rs_random random = rs_random_stream(2, 0);
    for (int k = 0; k < 20000; k++) {
        const double drawn = (rs_random_unit(&random) - 0.5) * pow(10, k % 37 - 18);
        const double number = k % 2 ? drawn : round(drawn * 1e6) / 1e6;
        char text[RS_NUMBER_SIZE];
        *rs_print_number(text, number, false) = '\0';
        assert_near(rs_strtod(text, NULL), number, 0);
        *rs_print_number(text, (float)number, true) = '\0';
        assert_near((float)rs_strtod(text, NULL), (float)number, 0);
    }
}

TEST(other_values_settle_a_thousands_mark)
{
    assert_reads("a,x,1.234\n", "", "a:x=1.234");
    assert_reads("a;x;1.234\nb;x;2,5\n", "", "a:x=1234 b:x=2.5");
    assert_reads("a;x;1,234\nb;x;2.5\n", "", "a:x=1234 b:x=2.5");
    assert_reads("a;x;1,234\n", "decimal=comma", "a:x=1.234");
    assert_bad("a;x;1.234\nb;x;7\n", "decimal=");
    assert_bad("a\tx\t11.690\nb\tx\t297\n", "decimal=");
    assert_refuses("a,x,\"1,234\"\nb,x,2\n", "skip_bad_rows=true", RECSYS_ERROR_FORMAT, "decimal=");
}

TEST(true_and_false_are_values)
{
    assert_reads("user,item,liked\na,x,TRUE\nb,x,False\n", "", "a:x=1 b:x=0");
    assert_bad("user,item,clicked\na,x,true\nb,x,false\n", "value_column");
    assert_reads("user,item,rating,verified\na,x,4,true\nb,x,2,false\n", "", "a:x=4 b:x=2");
}

TEST(one_moment_has_many_spellings)
{
    static const char *const times[] = {
        "1706709900",
        "1706709900000",
        "1706709900000000",
        "1706709900000000000",
        "1.7067099e9",
        "20240131140500",
        "202401311405",
        "20240131T140500Z",
        "20240131T1505+0100",
        "2024-01-31t14:05:00z",
        "2024-01-31T14:05:00.0000000000Z",
        "Wed Jan 31 15:05:00 +0100 2024",
        "Wed Jan 31 14:05:00 UTC 2024",
        "Wed Jan 31 14:05:00 2024",
        "2024-01-31T14:05:00Z",
        "2024-01-31 14:05",
        "2024/1/31 14:05:00.000 UTC",
        "2024-01-31T19:35:00+05:30",
        "2024-01-31 09:05:00 -0500",
        "31.01.2024 14:05",
        "1/31/2024 2:05:00 PM",
        "31/01/24 14:05",
        "31-Jan-24 14:05",
        "\"Wed, 31 Jan 2024 14:05:00 GMT\"",
        "\"Wednesday, January 31, 2024 14:05\"",
        "\"January 31, 2024, 2:05 pm\"",
    };
    for (int32_t k = 0; k < RS_COUNT(times); k++) {
        char text[128];
        rs_format(text, sizeof text, TIMED "a,x,%s\n", times[k]);
        assert_reads(text, "", "a:x=1@1706709900");
    }
    assert_reads(TIMED "a,x,1500\n", "time_format=milliseconds", "a:x=1@1.5");
    assert_reads("user,item,date\na,x,45322.5\n", "", "a:x=1@1706702400");
    assert_reads(TIMED "a,x,1 Sept 1970\n", "", "a:x=1@20995200");
    assert_reads("user,item,date\na,x,17\n", "time_format=seconds", "a:x=1@17");
    assert_bad("user,item,date\na,x,31012024\na,y,01022024\n", "not dates in a known form");
    assert_bad(TIMED "a,x,45322.5\n", "time_format=spreadsheet");
    assert_bad(TIMED "a,x,2023-02-29\n", "line 2: the time");
    assert_bad(TIMED "a,x,2024-01-31 14:05 CET\n", "line 2: the time");
    assert_bad(TIMED "a,x,21-03-15\n", "line 2: the time");
    assert_bad(TIMED "a,x,24/01/30\na,y,24/01/31\n", "year_first");
    assert_bad(TIMED "a,x,24.01.30\na,y,24.01.31\n", "year_first");
    assert_reads(TIMED "a,x,70/01/02\na,y,70-1-3\n", "date_order=year_first", "a:x=1@86400 a:y=1@172800");
    assert_reads(TIMED "a,x,30/01/24\na,y,31/01/24\n", "", "a:x=1@1706572800 a:y=1@1706659200");
    assert_reads(TIMED "a,x,01/31/23\na,y,01/02/24\n", "", "a:x=1@1675123200 a:y=1@1704153600");
}

TEST(dates_agree_with_gmtime)
{
    for (time_t moment = -3000000000; moment < 5000000000; moment += 999983) {
        struct tm parts;
        char text[32];
        rs_date date;
        strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%S", gmtime_r(&moment, &parts));
        assert_true(rs_read_date(rs_span_of(text), RS_ORDER_UNKNOWN, &date));
        assert_near(date.seconds, (double)moment, 0);
    }
}

TEST(one_date_settles_the_order_of_all)
{
    assert_reads(TIMED "a,x,02/01/1970\nb,x,13/01/1970\n", "", "a:x=1@86400 b:x=1@1036800");
    assert_reads(TIMED "a,x,01/02/1970\nb,x,01/13/1970\n", "", "a:x=1@86400 b:x=1@1036800");
    assert_reads(TIMED "a,x,02/01/1970\n", "date_order=day_first", "a:x=1@86400");
    assert_bad(TIMED "a,x,01/01/1970\nb,x,02/01/1970\n", "line 3: the date could have the day or the month first");
    assert_bad(TIMED "a,x,13/01/1970\nb,x,01/13/1970\n", "line 2 has the day first, but that on line 3");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quotes_read_as_in_a_spreadsheet),
        cmocka_unit_test(a_bad_row_gives_its_line_or_is_counted),
        cmocka_unit_test(numbers_show_their_own_marks),
        cmocka_unit_test(numbers_agree_with_strtod),
        cmocka_unit_test(written_numbers_read_back_the_same),
        cmocka_unit_test(other_values_settle_a_thousands_mark),
        cmocka_unit_test(true_and_false_are_values),
        cmocka_unit_test(one_moment_has_many_spellings),
        cmocka_unit_test(dates_agree_with_gmtime),
        cmocka_unit_test(one_date_settles_the_order_of_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
