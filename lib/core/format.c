#include "core/format.h"

#include <float.h>
#include <locale.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static locale_t shared_c_locale;

/* glibc and musl answer this with a static object, so it neither fails nor needs freeing. */
static void make_c_locale(void)
{
    shared_c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

static locale_t c_locale(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_c_locale);
    return shared_c_locale;
}

double rs_strtod(const char *text, char **end)
{
    return strtod_l(text, end, c_locale());
}

int rs_vformat(char *buffer, size_t size, const char *format, va_list arguments)
{
    locale_t host = uselocale(c_locale());
    const int length = vsnprintf(buffer, size, format, arguments);
    uselocale(host);
    return length;
}

int rs_format(char *buffer, size_t size, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const int length = rs_vformat(buffer, size, format, arguments);
    va_end(arguments);
    return length;
}

void rs_format_number(double value, char buffer[RS_NUMBER_SIZE])
{
    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        rs_format(buffer, RS_NUMBER_SIZE, "%.*g", digits, value);
        if (rs_strtod(buffer, NULL) == value)
            return;
    }
}
