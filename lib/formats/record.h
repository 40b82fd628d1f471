/* Splitting delimited text into fields, with quotes as spreadsheets read them. Nothing is copied. */
#ifndef RS_FORMATS_RECORD_H
#define RS_FORMATS_RECORD_H

#include "formats/input.h"
#include "urm/ids.h"

enum { RS_MAX_COLUMNS = 1024, RS_MAX_QUOTED = 1 << 20 };

typedef enum {
    RS_RECORD_WHOLE,
    RS_RECORD_UNCLOSED, /* a quote is never closed; the record ends with the line where it opens */
    RS_RECORD_CUT       /* a quoted field runs past the window */
} rs_record_state;

/* A field has no blanks or quotes around it, unless it is "raw": then it starts with its quote, and needs decoding. */
typedef struct {
    rs_record_state state;
    int32_t n_fields;
    int32_t n_filled; /* up to the last field that is not empty; it may exceed RS_MAX_COLUMNS, as n_fields may */
    int64_t n_lines;
    const char *next;                   /* where the next record starts */
    rs_span fields[RS_MAX_COLUMNS + 1]; /* the last takes any surplus */
} rs_record;

/* Splits the record that starts at `at` in the window. The separator " " stands for any run of spaces and tabs. With
 * `is_one_line`, as for what may be a comment, quotes cannot reach past the line. */
void rs_record_split(const rs_input *input, rs_span separator, const char *at, bool is_one_line, rs_record *record);

/* Whether the lines of the record at `at` would be rows of its own width, were its quotes plain text. */
bool rs_record_hides_rows(rs_span separator, const char *at, const rs_record *record);
#define RS_UNCLOSED "a quote is not closed (if quotes are plain text, set quotes=false)"
#define RS_HIDDEN_ROWS "a quote encloses lines that look like rows; set quotes=false if they are, or else quotes=true"

/* Whether a field is a word that programs write for no value, such as NA. Quotes make it text, unless all have them. */
bool rs_is_na(rs_span field, const rs_record *record);

/* Empty if there is no such column. */
static inline rs_span rs_record_field(const rs_record *record, int32_t column)
{
    return column >= 0 && column < record->n_fields && column < RS_MAX_COLUMNS ? record->fields[column]
                                                                               : (rs_span){"", 0};
}

static inline bool rs_field_is_raw(rs_span field, char quote)
{
    return field.length > 0 && field.bytes[0] == quote;
}

/* A field's text, which is in `buffer` if the field is raw. It is cut one byte past the longest id. */
rs_span rs_field_text(rs_span field, char quote, char buffer[RS_MAX_ID_LENGTH + 1]);

/* Whether a spreadsheet would take this text, less any apostrophes at its start, for a formula. An apostrophe before
 * such a text, in quotes, keeps it text, and is not part of it. */
bool rs_is_formula(rs_span text);

/* Writes the id, or without ids the index, so that it reads back as it is. Returns the end of what it wrote. */
char *rs_put_id(char *at, const rs_ids *ids, int32_t index, bool escapes_formulas);
enum { RS_LINE_SIZE = 4 * RS_MAX_ID_LENGTH + 2 * RS_NUMBER_SIZE + 12 }; /* two ids and two numbers */
#define RS_ESCAPE_HELP "Put an apostrophe before an id that a spreadsheet would run as a formula"

/* Refuses a name that promises compressed text. */
recsys_status rs_check_text_path(const char *path);

#endif
