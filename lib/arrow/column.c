#include "arrow/column.h"

#include "core/format.h"
#include "core/numbers.h"
#include "core/text.h"
#include "formats/dates.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* By Arrow's format strings. One that ends in a colon goes on with a time zone, which does not change the instant. */
static const struct {
    char format[5];
    rs_arrow_type type;
} types[] = {
    {"n", {RS_ARROW_NULL}},
    {"b", {RS_ARROW_BOOLEAN}},
    {"c", {RS_ARROW_SIGNED, 1, 1}},
    {"s", {RS_ARROW_SIGNED, 2, 1}},
    {"i", {RS_ARROW_SIGNED, 4, 1}},
    {"l", {RS_ARROW_SIGNED, 8, 1}},
    {"C", {RS_ARROW_UNSIGNED, 1}},
    {"S", {RS_ARROW_UNSIGNED, 2}},
    {"I", {RS_ARROW_UNSIGNED, 4}},
    {"L", {RS_ARROW_UNSIGNED, 8}},
    {"e", {RS_ARROW_FLOAT, 2}},
    {"f", {RS_ARROW_FLOAT, 4}},
    {"g", {RS_ARROW_FLOAT, 8}},
    {"u", {RS_ARROW_STRING, 4}},
    {"z", {RS_ARROW_STRING, 4}},
    {"U", {RS_ARROW_STRING, 8}},
    {"Z", {RS_ARROW_STRING, 8}},
    {"vu", {RS_ARROW_VIEW}},
    {"vz", {RS_ARROW_VIEW}},
    {"w:16", {RS_ARROW_UUID}},
    {"+l", {RS_ARROW_LIST, 4}},
    {"+L", {RS_ARROW_LIST, 8}},
    {"tdD", {RS_ARROW_DATE, 4, -RS_DAY}},
    {"tdm", {RS_ARROW_DATE, 8, 1e3}},
    {"tss:", {RS_ARROW_DATE, 8, 1}},
    {"tsm:", {RS_ARROW_DATE, 8, 1e3}},
    {"tsu:", {RS_ARROW_DATE, 8, 1e6}},
    {"tsn:", {RS_ARROW_DATE, 8, 1e9}},
    {"tts", {RS_ARROW_CLOCK, 4, 1}},
    {"ttm", {RS_ARROW_CLOCK, 4, 1e3}},
    {"ttu", {RS_ARROW_CLOCK, 8, 1e6}},
    {"ttn", {RS_ARROW_CLOCK, 8, 1e9}},
    {"tDs", {RS_ARROW_DURATION, 8, 1}},
    {"tDm", {RS_ARROW_DURATION, 8, 1e3}},
    {"tDu", {RS_ARROW_DURATION, 8, 1e6}},
    {"tDn", {RS_ARROW_DURATION, 8, 1e9}},
};

/* "d:precision,scale", and then ",bits" unless they are 128. */
static rs_arrow_type decimal_type(const char *format)
{
    char *rest = strchr(format, ',');
    if (!rest)
        return (rs_arrow_type){RS_ARROW_OTHER};
    const long scale = strtol(rest + 1, &rest, 10), bits = *rest == ',' ? strtol(rest + 1, NULL, 10) : 128;
    const bool is_known = bits == 32 || bits == 64 || bits == 128 || bits == 256;
    return (rs_arrow_type){is_known ? RS_ARROW_DECIMAL : RS_ARROW_OTHER, (int32_t)(bits / 8), pow(10, (double)scale)};
}

static rs_arrow_type type_of(const char *format)
{
    for (int32_t k = 0; k < RS_COUNT(types); k++)
        if (strncmp(format, types[k].format, types[k].format[3] == ':' ? 4 : sizeof types[k].format) == 0)
            return types[k].type;
    return strncmp(format, "d:", 2) == 0 ? decimal_type(format) : (rs_arrow_type){RS_ARROW_OTHER};
}

/* Metadata is a count of pairs, and then each key and value after its length. */
static bool is_extension(const char *metadata)
{
    const rs_arrow_type word = {RS_ARROW_SIGNED, 4};
    const int64_t n_texts = metadata ? 2 * rs_arrow_integer(word, metadata, 0) : 0;
    for (int64_t k = 0, at = 4; k < n_texts; k++) {
        const rs_span text = {metadata + at + 4, (size_t)rs_arrow_integer(word, metadata + at, 0)};
        if (k % 2 == 0 && rs_spans_equal(text, rs_span_of("ARROW:extension:name")))
            return true;
        at += 4 + (int64_t)text.length;
    }
    return false;
}

rs_column rs_column_of(const struct ArrowSchema *schema)
{
    rs_column column = {schema->name ? schema->name : "", schema->dictionary ? schema->dictionary : schema};
    column.type = type_of(column.schema->format);
    if (schema->dictionary)
        column.key_type = type_of(schema->format);
    const bool has_keys = column.key_type.kind == RS_ARROW_SIGNED || column.key_type.kind == RS_ARROW_UNSIGNED;
    const bool is_code =
        column.type.kind >= RS_ARROW_SIGNED && is_extension(column.schema->metadata); /* as of a month */
    if (is_code || column.schema->dictionary || (schema->dictionary && !has_keys))
        column.type.kind = RS_ARROW_OTHER;
    return column;
}

static bool has_buffers(const struct ArrowArray *array, rs_arrow_kind kind)
{
    const int64_t needed = kind == RS_ARROW_STRING || kind == RS_ARROW_VIEW ? 3 : 2;
    return array->offset >= 0 && array->length >= 0 && array->n_children == (kind == RS_ARROW_LIST) &&
           (kind == RS_ARROW_NULL || (array->n_buffers >= needed && (array->length == 0 || array->buffers[1])));
}

recsys_status rs_column_attach(rs_column *column, const struct ArrowArray *table, const struct ArrowArray *array)
{
    const bool has_keys = column->key_type.kind != RS_ARROW_OTHER;
    column->table = table;
    column->array = array;
    column->values = has_keys ? array->dictionary : array;
    if (column->type.kind == RS_ARROW_OTHER ||
        (column->values && has_buffers(column->values, column->type.kind) &&
         (has_keys ? has_buffers(array, column->key_type.kind) : !array->dictionary) &&
         (!table || array->length >= table->offset + table->length)))
        return RECSYS_OK;
    return rs_fail(RECSYS_ERROR_ARGUMENT, "the array of column \"%.60s\" is not laid out as its type and length say",
                   column->name);
}

recsys_status rs_column_refuse(const rs_column *column, const char *what)
{
    return rs_fail(RECSYS_ERROR_FORMAT, "column \"%.60s\" has %sthe Arrow type \"%.40s\", which cannot hold %s",
                   column->name, is_extension(column->schema->metadata) ? "an extension of " : "",
                   column->schema->format, what);
}

recsys_status rs_column_blame(const rs_column *column, int64_t row, recsys_status status)
{
    return rs_fail(status, "column \"%.60s\", row %" PRId64 ": %s", column->name, row, recsys_last_error());
}

static double float_at(int32_t width, const void *buffer, int64_t at)
{
    if (width == 2) {
        const int64_t bits = rs_arrow_integer((rs_arrow_type){RS_ARROW_UNSIGNED, 2}, buffer, at);
        const int exponent = (int)(bits >> 10 & 31), fraction = (int)(bits & 1023);
        const double size = exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
        return exponent == 31 ? NAN : bits >> 15 ? -size : size;
    }
    float single = 0;
    double number = 0;
    if (width == 4)
        memcpy(&single, (const char *)buffer + 4 * at, 4);
    else
        memcpy(&number, (const char *)buffer + 8 * at, 8);
    return width == 4 ? single : number;
}

/* Two's complement, in words of 32 bits from the least. */
static double decimal_at(int32_t width, const void *buffer, int64_t at)
{
    const int64_t first = at * (width / 4), last = first + width / 4 - 1;
    double number = (double)rs_arrow_integer((rs_arrow_type){RS_ARROW_SIGNED, 4}, buffer, last);
    for (int64_t word = last - 1; word >= first; word--)
        number = 0x1p32 * number + (double)rs_arrow_integer((rs_arrow_type){RS_ARROW_UNSIGNED, 4}, buffer, word);
    return number;
}

double rs_cell_number(const rs_column *column, int64_t at)
{
    const rs_arrow_type type = column->type;
    const void *buffer = column->values->buffers[1];
    switch (type.kind) {
    case RS_ARROW_FLOAT:
        return float_at(type.width, buffer, at);
    case RS_ARROW_BOOLEAN:
        return rs_arrow_bit(buffer, at);
    case RS_ARROW_DECIMAL:
        return decimal_at(type.width, buffer, at) / type.unit;
    case RS_ARROW_UNSIGNED:
        return (double)(uint64_t)rs_arrow_integer(type, buffer, at);
    default: {
        const double count = (double)rs_arrow_integer(type, buffer, at);
        return type.unit > 0 ? count / type.unit : count * -type.unit;
    }
    }
}

static rs_span print_integer(int64_t number, bool is_signed, char buffer[RS_CELL_SIZE])
{
    const bool is_negative = is_signed && number < 0;
    uint64_t rest = is_negative ? -(uint64_t)number : (uint64_t)number;
    char *start = buffer + RS_CELL_SIZE;
    do {
        *--start = (char)('0' + rest % 10);
        rest /= 10;
    } while (rest > 0);
    if (is_negative)
        *--start = '-';
    return (rs_span){start, (size_t)(buffer + RS_CELL_SIZE - start)};
}

static rs_span print_uuid(const uint8_t *bytes, char buffer[RS_CELL_SIZE])
{
    char *end = buffer;
    for (int k = 0; k < 16; k++) {
        if (k >= 4 && k <= 10 && k % 2 == 0)
            *end++ = '-';
        *end++ = "0123456789abcdef"[bytes[k] >> 4];
        *end++ = "0123456789abcdef"[bytes[k] & 15];
    }
    return (rs_span){buffer, (size_t)(end - buffer)};
}

rs_span rs_cell_print(const rs_column *column, int64_t at, char buffer[RS_CELL_SIZE])
{
    const rs_arrow_type type = column->type;
    const uint8_t *bytes = column->values->buffers[1];
    if (type.kind == RS_ARROW_SIGNED || type.kind == RS_ARROW_UNSIGNED)
        return print_integer(rs_arrow_integer(type, bytes, at), type.kind == RS_ARROW_SIGNED, buffer);
    if (type.kind == RS_ARROW_UUID)
        return print_uuid(bytes + 16 * at, buffer);
    const double number = rs_cell_number(column, at);
    if (type.kind == RS_ARROW_BOOLEAN)
        return rs_span_of(number != 0 ? "true" : "false");
    if (!isfinite(number))
        return rs_span_of("");
    if (number == floor(number) && fabs(number) < 0x1p63)
        return print_integer((int64_t)number, true, buffer);
    const char *end = rs_print_number(buffer, number, type.kind == RS_ARROW_FLOAT && type.width < 8);
    return (rs_span){buffer, (size_t)(end - buffer)};
}
