#include "formats/numbers.h"

#include "core/text.h"

enum { MAX_NUMBER = 400 }; /* printf's %f writes the largest double in 316 bytes */

/* The length of the thousands mark at the start of `text`, or 0. */
static size_t mark_length(const char *text, const char *end)
{
    static const char *const marks[] = {".", ",", "'", " ", "\xC2\xA0", "\xE2\x80\xAF"};
    for (int32_t k = 0; k < RS_COUNT(marks); k++)
        if (strlen(marks[k]) <= (size_t)(end - text) && memcmp(text, marks[k], strlen(marks[k])) == 0)
            return strlen(marks[k]);
    return 0;
}

/* Reads the text with `point` as its decimal mark. Any one other mark may group the digits before that in threes. */
static bool read_with(rs_span text, char point, double *value)
{
    char plain[MAX_NUMBER + 1] = {text.bytes[0]};
    const char *end = text.bytes + text.length;
    const char *first = text.bytes + (text.bytes[0] == '-' || text.bytes[0] == '+');
    const char *at = first;
    char *to = plain + (first - text.bytes);
    char mark = 0;
    int n_digits = 0; /* since the last mark */
    for (size_t step = 1; at < end && *at != point; at += step) {
        step = rs_is_digit(*at) ? 1 : mark_length(at, end);
        if (step == 0)
            break;
        if (rs_is_digit(*at))
            *to++ = *at;
        else if (mark ? *at != mark || n_digits != 3 : n_digits == 0 || n_digits > 3 || *first == '0')
            return false;
        else
            mark = *at;
        n_digits = rs_is_digit(*at) ? n_digits + 1 : 0;
    }
    if (mark && (n_digits != 3 || (at < end && *at != point)))
        return false;
    for (; at < end; at++) {
        if (*at != point && !strchr("0123456789eE+-", *at))
            return false;
        *to++ = (char)(*at == point ? '.' : *at);
    }
    char *stop = NULL;
    *value = rs_strtod(plain, &stop);
    return stop == to;
}

rs_number_style rs_read_any_number(rs_span text, rs_decimal decimal, double *value)
{
    if (text.length == 0 || text.length > MAX_NUMBER)
        return RS_NOT_A_NUMBER;
    const bool has_comma = memchr(text.bytes, ',', text.length);
    const bool fits_point = read_with(text, '.', value);
    if (!has_comma && !memchr(text.bytes, '.', text.length))
        return fits_point ? RS_NUMBER_WHOLE : RS_NOT_A_NUMBER;
    double other = 0;
    if (!read_with(text, ',', &other))
        return fits_point ? RS_NUMBER_POINT : RS_NOT_A_NUMBER;
    if (!fits_point || decimal == RS_DECIMAL_COMMA) {
        *value = other;
        return RS_NUMBER_COMMA;
    }
    return decimal == RS_DECIMAL_POINT || (decimal == RS_DECIMAL_LIKELY_POINT && !has_comma) ? RS_NUMBER_POINT
                                                                                             : RS_NUMBER_AMBIGUOUS;
}

bool rs_read_count(rs_span text, int64_t *count)
{
    int64_t value = 0;
    for (size_t at = 0; at < text.length; at++) {
        if (!rs_is_digit(text.bytes[at]))
            return false;
        value = value < INT64_MAX / 10 ? 10 * value + (text.bytes[at] - '0') : INT64_MAX;
    }
    *count = value;
    return text.length > 0;
}
