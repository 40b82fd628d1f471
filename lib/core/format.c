#include "core/format.h"

#include <float.h>
#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <stdint.h>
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

enum { MAX_DECIMALS = 14 };

/* Writes digits / 10^decimals. */
static char *put_decimal(char *at, int64_t digits, int decimals)
{
    char reversed[RS_NUMBER_SIZE];
    int length = 0;
    for (int64_t rest = llabs(digits); rest > 0 || length <= decimals; rest /= 10)
        reversed[length++] = (char)('0' + rest % 10);
    if (digits < 0)
        *at++ = '-';
    while (length > 0) {
        if (length == decimals)
            *at++ = '.';
        *at++ = reversed[--length];
    }
    return at;
}

/* Under 2^53 the digits are exact as a double, so `back` is what a reader will get. printf is ten times slower. */
char *rs_print_number(char *at, double number, bool is_float)
{
    double scale = 1;
    for (int decimals = 0; decimals <= MAX_DECIMALS && fabs(number) * scale < 0x1p53; decimals++) {
        const int64_t digits = llrint(number * scale);
        const double back = (double)digits / scale;
        if (is_float ? (float)back == number : back == number)
            return put_decimal(at, digits, decimals);
        scale *= 10;
    }
    return at + rs_format(at, RS_NUMBER_SIZE, "%.*g", is_float ? 9 : 17, number);
}
