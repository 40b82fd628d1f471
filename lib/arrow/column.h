/* One column of an Arrow table: its type, and its cells as text or as numbers. */
#ifndef RS_ARROW_COLUMN_H
#define RS_ARROW_COLUMN_H

#include <recsys/arrow.h>

#include "urm/ids.h"

enum { RS_CELL_SIZE = 40 };

/* Those from RS_ARROW_SIGNED on are numbers. */
typedef enum {
    RS_ARROW_OTHER,
    RS_ARROW_NULL,
    RS_ARROW_LIST,
    RS_ARROW_STRING,
    RS_ARROW_VIEW,
    RS_ARROW_UUID,
    RS_ARROW_SIGNED,
    RS_ARROW_UNSIGNED,
    RS_ARROW_FLOAT,
    RS_ARROW_DECIMAL,
    RS_ARROW_BOOLEAN,
    RS_ARROW_DURATION,
    RS_ARROW_CLOCK,
    RS_ARROW_DATE
} rs_arrow_kind;

typedef struct {
    rs_arrow_kind kind;
    int32_t width; /* the bytes of a number, or of an offset */
    double unit;   /* how many of a stored integer make one, or one second; negative: minus the seconds in one */
} rs_arrow_type;

typedef struct {
    const char *name;
    const struct ArrowSchema *schema; /* of the values */
    rs_arrow_type type;               /* likewise */
    rs_arrow_type key_type;           /* RS_ARROW_OTHER unless there is a dictionary */

    const struct ArrowArray *table; /* the record batch around it, or NULL */
    const struct ArrowArray *array;
    const struct ArrowArray *values; /* the array, or its dictionary */
} rs_column;

/* Borrows the schema. A type that is not known is RS_ARROW_OTHER. */
rs_column rs_column_of(const struct ArrowSchema *schema);

/* Borrows the cells, after checking that they are laid out as the type says. */
recsys_status rs_column_attach(rs_column *column, const struct ArrowArray *table, const struct ArrowArray *array);

/* Fails, saying that the column's type cannot hold `what`. */
recsys_status rs_column_refuse(const rs_column *column, const char *what);

/* Puts the column's name and `row` before the last error. */
recsys_status rs_column_blame(const rs_column *column, int64_t row, recsys_status status);

static inline bool rs_is_text(const rs_column *column)
{
    return column->type.kind >= RS_ARROW_STRING && column->type.kind <= RS_ARROW_UUID;
}

static inline bool rs_arrow_bit(const void *bits, int64_t at)
{
    return ((const uint8_t *)bits)[at / 8] >> at % 8 & 1;
}

/* A count of -1 is not known. */
static inline bool rs_arrow_has_nulls(const struct ArrowArray *array)
{
    return array->null_count != 0 && array->buffers[0];
}

static inline bool rs_arrow_is_null(const struct ArrowArray *array, int64_t at)
{
    return rs_arrow_has_nulls(array) && !rs_arrow_bit(array->buffers[0], at);
}

/* Buffers need not be aligned. An unsigned integer of 8 bytes comes back with its bits unchanged. */
static inline int64_t rs_arrow_integer(rs_arrow_type type, const void *buffer, int64_t at)
{
    const char *bytes = (const char *)buffer + at * type.width;
    const bool is_signed = type.kind != RS_ARROW_UNSIGNED;
    union {
        int64_t i64;
        int32_t i32;
        int16_t i16;
    } word;
    switch (type.width) {
    case 8:
        memcpy(&word, bytes, 8);
        return word.i64;
    case 4:
        memcpy(&word, bytes, 4);
        return is_signed ? word.i32 : (int64_t)(uint32_t)word.i32;
    case 2:
        memcpy(&word, bytes, 2);
        return is_signed ? word.i16 : (uint16_t)word.i16;
    default:
        return is_signed ? (int8_t)*bytes : (uint8_t)*bytes;
    }
}

/* Where a row's cell is in the buffers of column->values, or -1 for a null. So is a key that the dictionary lacks. */
static inline int64_t rs_cell_at(const rs_column *column, int64_t row)
{
    const struct ArrowArray *table = column->table, *array = column->array, *values = column->values;
    row += table ? table->offset : 0;
    const int64_t at = array->offset + row;
    if (column->type.kind == RS_ARROW_NULL || (table && rs_arrow_is_null(table, row)) || rs_arrow_is_null(array, at))
        return -1;
    if (values == array)
        return at;
    const int64_t key = rs_arrow_integer(column->key_type, array->buffers[1], at);
    return key < 0 || key >= values->length || rs_arrow_is_null(values, values->offset + key) ? -1
                                                                                              : values->offset + key;
}

/* A cell of a column of numbers. A duration, a time of day or a date is in seconds. */
double rs_cell_number(const rs_column *column, int64_t at);

/* A number or a UUID, written in `buffer`. */
rs_span rs_cell_print(const rs_column *column, int64_t at, char buffer[RS_CELL_SIZE]);

/* Any cell but a list or one of an unknown type, as a file would spell it. */
static inline rs_span rs_cell_text(const rs_column *column, int64_t at, char buffer[RS_CELL_SIZE])
{
    const void *const *buffers = column->values->buffers;
    if (column->type.kind == RS_ARROW_STRING) {
        const int64_t start = rs_arrow_integer(column->type, buffers[1], at);
        const int64_t length = rs_arrow_integer(column->type, buffers[1], at + 1) - start;
        return (rs_span){length > 0 ? (const char *)buffers[2] + start : "", (size_t)length};
    }
    if (column->type.kind != RS_ARROW_VIEW)
        return rs_cell_print(column, at, buffer);
    /* A view is a length, and then up to 12 bytes, or else their start, their buffer and their offset in it. */
    const char *view = (const char *)buffers[1] + 16 * at;
    int32_t words[4];
    memcpy(words, view, sizeof words);
    return (rs_span){words[0] <= 12 ? view + 4 : (const char *)buffers[2 + words[2]] + words[3], (size_t)words[0]};
}

#endif
