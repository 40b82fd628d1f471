/* How a delimited file is laid out, found from a sample of it: the separator, then the header, then the columns. */
#ifndef RS_FORMATS_LAYOUT_H
#define RS_FORMATS_LAYOUT_H

#include "formats/dates.h"
#include "formats/numbers.h"
#include "formats/read.h"
#include "formats/record.h"

enum { RS_NO_COLUMN = -1, RS_NO_HEADER = -1, RS_SAMPLE_SIZE = 400, RS_MAX_PREAMBLE = 50 };

typedef struct {
    rs_span separator;
    const char *comment_marks;
    char *header; /* its line, to know it when it comes again; or NULL */
    size_t header_length;
    int32_t width;               /* no row fills more fields */
    int32_t columns[RS_N_ROLES]; /* or RS_NO_COLUMN */
    bool has_row_names;          /* the header has no field above the first column */
    int32_t clock_column;        /* the time of day, where that stands apart from the date */
    rs_decimal decimal;
    const rs_read_settings *settings;
} rs_layout;

/* The separator that `given` names; for NULL, the commonest in the window, or else blanks. */
recsys_status rs_basket_separator(const rs_input *input, const char *given, rs_span *separator);

/* A record that is not empty. */
typedef struct {
    const char *start; /* past a comment's mark */
    int64_t line;
    int32_t n_fields, n_filled;
    bool is_comment;
} rs_sampled;

/* Counts of a column's fields. */
typedef struct {
    int32_t filled, with_digits, lists, rounded; /* the last as in 9.78031E+12 */
    int32_t dates, clocks, numbers, truths;
    int32_t epochs, digit_dates, serials, years; /* numbers that could be times */
    int32_t recent_epochs;                       /* from 2001 to 2039, in seconds or milliseconds */
    int32_t styles[RS_NUMBER_COMMA + 1];
    int32_t round_thousands;             /* such as 11.690 */
    int32_t fractions, above_ten, rises; /* a rise is over the number before */
    double last;
} rs_profile;

typedef struct {
    const rs_input *input;
    rs_read_settings *settings;
    rs_span separator;
    const char *comment_marks;
    int32_t count;
    int32_t n_rows;                      /* the records that are not comments */
    int32_t n_split;                     /* the rows with two fields or more */
    int32_t width;                       /* the most common n_fields among those */
    int32_t n_usual;                     /* the rows of that width */
    int32_t n_profiled, n_short, n_long; /* the profiled rows, and those that fill fewer or more columns */
    rs_sampled records[RS_SAMPLE_SIZE];
    rs_profile profiles[RS_MAX_COLUMNS];
    rs_record scratch;
} rs_sample;

/* Takes the sample under `separator`. The input and the settings are set. */
void rs_sample_take(rs_sample *sample, rs_span separator);

/* The fields of record `index`, which last until the next call. */
const rs_record *rs_sample_record(rs_sample *sample, int32_t index);

/* Its text, up to the first line end. */
rs_span rs_sample_line(const rs_sample *sample, int32_t index);

/* Fills the profiles of `n_columns` from the rows `first` on. */
void rs_sample_profile(rs_sample *sample, int32_t first, int32_t n_columns);

/* Adds one field to a profile. */
void rs_profile_add(rs_profile *profile, rs_span field);

/* Nine in ten, which allows for some bad rows. */
static inline bool rs_mostly(const rs_profile *profile, int32_t count)
{
    return count > 0 && 10 * count >= 9 * profile->filled;
}

typedef enum { RS_NO_COMMENT, RS_COMMENT, RS_PERHAPS_COMMENT } rs_comment_kind;

/* Unless the caller named the marks, "#1001" could as well be an id. */
static inline rs_comment_kind rs_comment_at(const char *line, const char *marks, bool are_named)
{
    const char *mark = marks;
    while (*mark && *mark != line[0])
        mark++;
    if (!*mark)
        return RS_NO_COMMENT;
    return are_named || rs_is_blank(line[1]) || line[1] == line[0] ? RS_COMMENT : RS_PERHAPS_COMMENT;
}

/* Leaves the sample taken under the file's separator. */
recsys_status rs_find_separator(rs_sample *sample);

/* The record that names a user and an item column, or RS_NO_HEADER. */
int32_t rs_find_named_header(rs_sample *sample);

/* Sets the records that are the header and the first row. */
recsys_status rs_find_header(rs_sample *sample, int32_t *header, int32_t *first_row);

/* Sets the columns and how their numbers read. The rows are profiled, the width is set, and the sample's scratch holds
 * the fields of `top`, which is the header or else the first row. */
typedef recsys_status rs_columns_fn(rs_reader *reader, rs_sample *sample, int32_t top, rs_layout *layout);
rs_columns_fn rs_find_columns;

/* Leaves the input at the first row, and what was decided in the settings. The caller frees layout->header, whether or
 * not this fails. */
recsys_status rs_layout_find(rs_reader *reader, rs_columns_fn *find_columns, rs_layout *layout);

#endif
