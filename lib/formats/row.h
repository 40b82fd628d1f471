/* One record of a delimited file as a user, an item, a value and a time. */
#ifndef RS_FORMATS_ROW_H
#define RS_FORMATS_ROW_H

#include "formats/layout.h"

typedef enum {
    RS_ROW_ENTRY,
    RS_ROW_IGNORED, /* empty, a comment, or the header again */
    RS_ROW_CUT,     /* it runs past the window */
    /* Bad rows, which the caller may skip. */
    RS_ROW_UNCLOSED,
    RS_ROW_TOO_WIDE,
    RS_ROW_BAD_FIELD,
    /* Doubts about the whole file. */
    RS_ROW_HEADING,
    RS_ROW_NEW_HEADER,
    RS_ROW_UNWEIGHED,
    RS_ROW_AMBIGUOUS_QUOTE,
    RS_ROW_AMBIGUOUS_NUMBER,
    RS_ROW_AMBIGUOUS_COMMENT
} rs_verdict;

#define rs_is_bad_row(verdict) ((verdict) >= RS_ROW_UNCLOSED && (verdict) <= RS_ROW_BAD_FIELD)

typedef struct {
    rs_span ids[2]; /* the user's and the item's fields, which may be raw */
    float value;
    rs_date time;
    rs_role fault; /* of a bad field */
} rs_row;

/* Reads the record at `at`. Sets no message, and changes only `record` and `row`, so threads can share the rest. */
rs_verdict rs_row_read(const rs_input *input, const rs_layout *layout, const char *at, rs_record *record, rs_row *row);

/* The same for the value and the time alone, from a record that is already split. */
rs_verdict rs_row_read_event(const rs_layout *layout, const rs_record *record, rs_row *row);

/* Left to itself, an epoch number is in the first unit that puts it before the year 5138. */
bool rs_number_to_seconds(double number, rs_time_format format, double *seconds);

/* Fails, saying what is wrong with the record at `at`. */
recsys_status rs_row_fail(const rs_input *input, const rs_layout *layout, const char *at, int64_t line);

#endif
