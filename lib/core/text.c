#include "core/text.h"

#include "core/memory.h"

#include <float.h>
#include <locale.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

recsys_status rs_text_append(rs_text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const int length = rs_vformat(NULL, 0, format, arguments);
    va_end(arguments);
    if (length < 0)
        return rs_fail(RECSYS_ERROR_LIMIT, "a piece of text is longer than 2 GiB");
    RS_TRY(rs_reserve(&text->bytes, &text->capacity, text->length + length + 1, 1));

    va_start(arguments, format);
    text->length += rs_vformat(text->bytes + text->length, (size_t)length + 1, format, arguments);
    va_end(arguments);
    return RECSYS_OK;
}

/* Compares ASCII letters without case; strncasecmp would follow the host's locale. */
static bool same_letters(const char *a, const char *b, size_t length)
{
    for (size_t k = 0; k < length; k++) {
        const int small = a[k] | 0x20;
        if (a[k] != b[k] && (small < 'a' || small > 'z' || small != (b[k] | 0x20)))
            return false;
    }
    return true;
}

int32_t rs_find_bytes(const char *list, const char *word, size_t word_length)
{
    for (int32_t position = 0; *list != '\0'; position++) {
        const size_t length = strcspn(list, "|");
        if (length == word_length && same_letters(list, word, length))
            return position;
        list += length + (list[length] == '|');
    }
    return -1;
}

int32_t rs_find_word(const char *list, const char *word)
{
    return rs_find_bytes(list, word, strlen(word));
}

char *rs_copy_text(const char *text)
{
    return rs_copy(text, (int64_t)strlen(text) + 1, 1);
}
