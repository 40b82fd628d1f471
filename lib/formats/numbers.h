/* Numbers as people write them, whatever the host's locale. */
#ifndef RS_FORMATS_NUMBERS_H
#define RS_FORMATS_NUMBERS_H

#include "formats/input.h"

#include <endian.h>

/* Which mark is the decimal one. It matters only in 1.234 and 1,234: every other number shows it. */
typedef enum {
    RS_DECIMAL_UNKNOWN,
    RS_DECIMAL_POINT,
    RS_DECIMAL_COMMA,
    RS_DECIMAL_LIKELY_POINT /* 1.234 has a decimal point, but 1,234 is still ambiguous */
} rs_decimal;

typedef enum {
    RS_NOT_A_NUMBER,
    RS_NUMBER_AMBIGUOUS,
    RS_NUMBER_WHOLE, /* no point and no comma */
    RS_NUMBER_POINT, /* in the style of 1,234.5 */
    RS_NUMBER_COMMA  /* in the style of 1.234,5 */
} rs_number_style;

/* Reads a sign, digits that may be grouped in threes, a fraction and an exponent. The value may be infinite. */
rs_number_style rs_read_any_number(rs_span text, rs_decimal decimal, double *value);

/* Joins the digits into pairs, fours and then all eight, with one multiplication each. */
static inline bool rs_read_eight_digits(const char *bytes, int64_t *value)
{
    uint64_t word = 0;
    memcpy(&word, bytes, sizeof word);
    word = le64toh(word) ^ 0x3030303030303030U;
    if ((word | (word + 0x0606060606060606U)) & 0xF0F0F0F0F0F0F0F0U)
        return false;
    word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FFU;
    word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFFU;
    *value = (int64_t)((word * 10000 + (word >> 32)) & 0xFFFFFFFFU);
    return true;
}

/* rs_read_any_number, with the usual forms inline. Up to 15 digits and a power of ten are both exact as doubles, so
 * their quotient is rounded only once. */
static inline rs_number_style rs_read_number(rs_span text, rs_decimal decimal, double *value)
{
    static const double tens[] = {1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14};
    if (text.length == 0 || text.length > 15 || !rs_is_digit(text.bytes[0]))
        return rs_read_any_number(text, decimal, value);
    int64_t digits = 0;
    size_t point = 0;
    const size_t first = text.length >= 8 && rs_read_eight_digits(text.bytes, &digits) ? 8 : 0;
    for (size_t at = first; at < text.length; at++) {
        if (rs_is_digit(text.bytes[at]))
            digits = 10 * digits + (text.bytes[at] - '0');
        else if (text.bytes[at] == '.' && !point && decimal != RS_DECIMAL_UNKNOWN && decimal != RS_DECIMAL_COMMA)
            point = at;
        else
            return rs_read_any_number(text, decimal, value);
    }
    *value = point ? (double)digits / tens[text.length - point - 1] : (double)digits;
    return point ? RS_NUMBER_POINT : RS_NUMBER_WHOLE;
}

#define RS_TRUTHS "false|true" /* which are 0 and 1 */

/* Digits alone. A number too large for *count gives INT64_MAX. */
bool rs_read_count(rs_span text, int64_t *count);

#endif
