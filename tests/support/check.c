#include "support/check.h"

#include "core/text.h"

#include <math.h>
#include <string.h>

void check_status(recsys_status actual, recsys_status expected, const char *words, const char *file, int line)
{
    if (actual == expected && (!words || strstr(recsys_last_error(), words)))
        return;
    print_error("status %d (last error: %s); expected %d (%s)\n", actual, recsys_last_error(), expected,
                words ? words : "success");
    _fail(file, line);
}

void check_near(double actual, double expected, double margin, const char *file, int line)
{
    if (fabs(actual - expected) <= margin)
        return;
    print_error("%.10g is not within %g of %.10g\n", actual, margin, expected);
    _fail(file, line);
}

recsys_options *with(const char *format, ...)
{
    enum { KEPT = 8 };
    static _Thread_local recsys_options *kept[KEPT];
    static _Thread_local int next;

    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    rs_vformat(text, sizeof text, format, arguments);
    va_end(arguments);

    recsys_options **slot = &kept[next++ % KEPT];
    recsys_options_free(*slot);
    *slot = NULL;
    assert_ok(recsys_options_parse(text, slot));
    return *slot;
}
