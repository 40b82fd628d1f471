#include "formats/numbers.h"

#include "core/text.h"

#include <math.h>
#include <stdlib.h>

enum { MAX_NUMBER = 400 }; /* printf's %f writes the largest double in 316 bytes */
enum { MAX_DECIMALS = 14 };

/* A number's digits, and the marks that stood between them. */
typedef struct {
    char text[MAX_NUMBER + 2]; /* the sign and digits, with room for a point and the exponent */
    size_t length;
    int n_marks;
    char first_mark, last_mark;
    size_t last_mark_at; /* in `text` */
    bool is_grouped;     /* what comes before the last mark could be groups of thousands */
    rs_span exponent;
} numeral;

/* The length of the mark at the start of `text`, or 0. Every kind of space counts as ' '. */
static size_t take_mark(rs_span text, char *mark)
{
    static const char *const marks[] = {".", ",", "'", " ", "\xC2\xA0", "\xE2\x80\xAF"};
    for (int32_t k = 0; k < RS_COUNT(marks); k++) {
        const size_t length = strlen(marks[k]);
        if (length <= text.length && memcmp(text.bytes, marks[k], length) == 0) {
            *mark = marks[length == 1 ? k : 3][0];
            return length;
        }
    }
    return 0;
}

static void note_mark(numeral *number, char mark, size_t first_digit)
{
    if (number->n_marks++ == 0) {
        const size_t group = number->length - first_digit;
        number->first_mark = mark;
        number->is_grouped = group >= 1 && group <= 3 && number->text[first_digit] != '0';
    } else {
        number->is_grouped &= number->length - number->last_mark_at == 3 && number->last_mark == number->first_mark;
    }
    number->last_mark = mark;
    number->last_mark_at = number->length;
}

static bool is_exponent(rs_span text)
{
    if (text.length < 2 || (text.bytes[0] | 0x20) != 'e')
        return false;
    const size_t skipped = text.bytes[1] == '+' || text.bytes[1] == '-' ? 2 : 1;
    int64_t ignored = 0;
    return rs_read_count((rs_span){text.bytes + skipped, text.length - skipped}, &ignored);
}

static bool scan(rs_span text, numeral *number)
{
    const size_t first_digit = text.bytes[0] == '-' || text.bytes[0] == '+';
    size_t at = 0;
    while (at < text.length) {
        char mark = 0;
        if (at < first_digit || rs_is_digit(text.bytes[at])) {
            number->text[number->length++] = text.bytes[at++];
            continue;
        }
        const size_t length = take_mark((rs_span){text.bytes + at, text.length - at}, &mark);
        if (length == 0)
            break;
        note_mark(number, mark, first_digit);
        at += length;
    }
    number->exponent = (rs_span){text.bytes + at, text.length - at};
    return number->length > first_digit && (at == text.length || is_exponent(number->exponent));
}

/* Finds the style, and whether the last mark is the decimal one. */
static rs_number_style interpret(const numeral *number, rs_decimal decimal, bool *has_fraction)
{
    if (number->n_marks == 0)
        return RS_NUMBER_WHOLE;
    const char mark = number->last_mark;
    const bool can_group = number->is_grouped && mark == number->first_mark &&
                           number->length - number->last_mark_at == 3 && number->exponent.length == 0;
    if (mark != '.' && mark != ',')
        return can_group ? RS_NUMBER_WHOLE : RS_NOT_A_NUMBER;

    *has_fraction = number->n_marks == 1 || (number->is_grouped && mark != number->first_mark);
    if (*has_fraction && can_group) {
        if (decimal == RS_DECIMAL_UNKNOWN || (decimal == RS_DECIMAL_LIKELY_POINT && mark == ','))
            return RS_NUMBER_AMBIGUOUS;
        *has_fraction = (mark == ',') == (decimal == RS_DECIMAL_COMMA);
    }
    if (!*has_fraction && !can_group)
        return RS_NOT_A_NUMBER;
    return (mark == '.') == *has_fraction ? RS_NUMBER_POINT : RS_NUMBER_COMMA;
}

rs_number_style rs_read_any_number(rs_span text, rs_decimal decimal, double *value)
{
    numeral number = {0};
    if (text.length == 0 || text.length > MAX_NUMBER || !scan(text, &number))
        return RS_NOT_A_NUMBER;
    bool has_fraction = false;
    const rs_number_style style = interpret(&number, decimal, &has_fraction);
    if (has_fraction) {
        char *point = number.text + number.last_mark_at;
        memmove(point + 1, point, number.length++ - number.last_mark_at);
        *point = '.';
    }
    memcpy(number.text + number.length, number.exponent.bytes, number.exponent.length);
    number.text[number.length + number.exponent.length] = '\0';
    *value = rs_strtod(number.text, NULL);
    return style;
}

bool rs_read_truth(rs_span text, double *value)
{
    const int32_t position = rs_find_span("false|true", text);
    *value = position;
    return position >= 0;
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
static char *put_number(char *at, double number, bool is_float)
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

char *rs_print_integer(char *at, int64_t number)
{
    return put_decimal(at, number, 0);
}

char *rs_print_float(char *at, float number)
{
    return put_number(at, number, true);
}

char *rs_print_double(char *at, double number)
{
    return put_number(at, number, false);
}
