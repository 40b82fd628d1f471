#include "core/parallel.h"
#include "core/run.h"
#include "support/check.h"

#include <math.h>

typedef struct {
    bool flag;
    int32_t count, colour;
    double weight;
    const char *label;
    const int *token;
    rs_run run;
} settings;

static const rs_option rows[] = {
    {"flag", RS_BOOLEAN, offsetof(settings, flag), "true", "A flag"},
    {"count", RS_INT32, offsetof(settings, count), "3", "A count", .minimum = 1, .maximum = 1e7},
    {"colour", RS_CHOICE, offsetof(settings, colour), "red", "A colour", .choices = "red|green"},
    {"weight", RS_REAL, offsetof(settings, weight), "auto", "A weight", .maximum = 10},
    {"label", RS_TEXT, offsetof(settings, label), NULL, "A label"},
    {"token", RS_HANDLE, offsetof(settings, token), NULL, "A token", .choices = "token"},
    RS_RUN_OPTIONS(settings, run),
};
static const recsys_option_table table = {"the_call", rows, RS_COUNT(rows)};

static recsys_status read_text(const char *text, settings *out)
{
    *out = (settings){0};
    return rs_options_read(with("%s", text), &table, out);
}

TEST(defaults_and_given_values)
{
    settings read;
    assert_ok(read_text("", &read));
    assert_true(read.flag && read.count == 3 && read.colour == 0 && isnan(read.weight) && !read.label);
    assert_int_equal(read.run.threads, RS_AUTO);

    assert_ok(read_text(
        " flag=False\tcount=2 count=1e6\ncolour=GREEN weight=.25 label='it''s \"x\"' seed=9007199254740993", &read));
    assert_true(!read.flag && read.count == 1000000 && read.colour == 1 && read.weight == 0.25);
    assert_string_equal(read.label, "it's \"x\"");
    assert_true(read.run.seed == 9007199254740993);
}

TEST(bad_values_are_named)
{
    static const char *const bad[] = {"flag=maybe", "count=0",     "count=2.5",  "count=3x",
                                      "count=auto", "colour=blue", "weight=nan", "weight=inf",
                                      "weight=-1",  "weight=0,5",  "token=1",    "seed=1e19"};
    settings read;
    for (int32_t k = 0; k < RS_COUNT(bad); k++)
        assert_fails(read_text(bad[k], &read), RECSYS_ERROR_OPTION, bad[k]);
    assert_fails(read_text("cuont=1", &read), RECSYS_ERROR_OPTION, "'cuont': the_call takes flag, count");
    assert_fails(rs_options_refuse(with("count=1"), "flag|count", "this"), RECSYS_ERROR_OPTION, "count does not apply");
}

TEST(malformed_text_makes_no_handle)
{
    static const char *const bad[] = {"count", "count = 1", "=1", "count=", "label='open", "label='a'b"};
    recsys_options *options = NULL;
    for (int32_t k = 0; k < RS_COUNT(bad); k++)
        assert_fails(recsys_options_parse(bad[k], &options), RECSYS_ERROR_OPTION, NULL);
    assert_fails(recsys_options_parse(NULL, &options), RECSYS_ERROR_ARGUMENT, "text is NULL");
    assert_null(options);
}

TEST(a_description_reads_back_the_same)
{
    settings first;
    settings second;
    char *text = NULL;
    assert_ok(read_text("weight=0.1 colour=green label='a \"b\"' threads=5", &first));
    assert_ok(rs_options_describe(&table, &first, "flag", &text));
    assert_string_equal(text, "count=3 colour=green weight=0.1 label=\"a \"\"b\"\"\" seed=0");
    assert_ok(read_text(text, &second));
    assert_string_equal(second.label, first.label);
    rs_free(text);
}

static rs_references token_references;

static void release_token(void *token)
{
    (void)token;
    assert_false(rs_release(&token_references));
}

TEST(options_hold_their_handles_and_copies_stand_alone)
{
    static const int token = 0;
    recsys_options *options = NULL;
    recsys_options *copy = NULL;
    assert_ok(recsys_options_parse("count=5", &options));
    assert_ok(rs_options_set_handle(options, "token", (rs_handle){"token", &token, &token_references, release_token}));
    assert_ok(recsys_options_copy(options, &copy));
    assert_ok(recsys_options_set(options, "count", NULL));
    assert_null(recsys_options_get(options, "count"));
    assert_int_equal(token_references.others, 2);
    recsys_options_free(options);

    settings read = {0};
    assert_ok(recsys_options_set_number(copy, "weight", 1.0 / 3));
    assert_ok(rs_options_read(copy, &table, &read));
    assert_true(read.token == &token && read.count == 5 && read.weight == 1.0 / 3);
    recsys_options_free(copy);
    assert_int_equal(token_references.others, 0);
}

TEST(tables_can_be_listed)
{
    assert_int_equal(recsys_option_count(&table), 9);
    assert_string_equal(recsys_option_name(&table, 1), "count");
    assert_string_equal(recsys_option_type(&table, 1), "integer");
    assert_string_equal(recsys_option_default(&table, 1), "3");
    assert_string_equal(recsys_option_help(&table, 1), "A count");
    assert_near(recsys_option_minimum(&table, 1), 1, 0);
    assert_near(recsys_option_maximum(&table, 1), 1e7, 0);
    assert_string_equal(recsys_option_choices(&table, 2), "red|green");
    assert_true(isnan(recsys_option_minimum(&table, 2)));
    assert_null(recsys_option_name(&table, 9));
    assert_null(recsys_option_type(NULL, 0));
}

static recsys_status fail_from_40(void *context, int64_t task, int32_t worker)
{
    (void)worker;
    ((int *)context)[task]++;
    return task < 40 ? RECSYS_OK : rs_fail(RECSYS_ERROR_DATA, "task %d.", (int)task);
}

TEST(the_lowest_failing_task_gives_the_caller_its_message)
{
    int visits[100] = {0};
    assert_fails(rs_parallel_for(7, 100, fail_from_40, visits), RECSYS_ERROR_DATA, "task 40.");
    for (int task = 0; task <= 40; task++)
        assert_int_equal(visits[task], 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(defaults_and_given_values),
        cmocka_unit_test(bad_values_are_named),
        cmocka_unit_test(malformed_text_makes_no_handle),
        cmocka_unit_test(a_description_reads_back_the_same),
        cmocka_unit_test(options_hold_their_handles_and_copies_stand_alone),
        cmocka_unit_test(tables_can_be_listed),
        cmocka_unit_test(the_lowest_failing_task_gives_the_caller_its_message),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
