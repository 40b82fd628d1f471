/* The first records of a delimited file, and what each of their columns holds. */
#ifndef RS_FORMATS_SAMPLE_H
#define RS_FORMATS_SAMPLE_H

#include "formats/numbers.h"
#include "formats/read.h"
#include "formats/record.h"

enum { RS_SAMPLE_SIZE = 400, RS_MAX_PREAMBLE = 50 };

/* A record that is not empty. */
typedef struct {
    const char *start; /* past a comment's mark */
    int64_t line;
    int32_t n_fields, n_filled;
    bool is_comment;
    bool follows_gap; /* an empty row comes before it */
} rs_sampled;

/* Counts of a column's fields. */
typedef struct {
    int32_t filled, with_digits;
    int32_t dates, clocks, numbers, truths;
    int32_t epochs, digit_dates, serials, years; /* numbers that could be times */
    int32_t recent_epochs;                       /* from 2001 to 2039, in seconds or milliseconds */
    int32_t styles[RS_NUMBER_COMMA + 1];
    int32_t round_thousands; /* such as 11.690 */
} rs_profile;

typedef struct {
    const rs_input *input;
    const rs_read_settings *settings;
    rs_span separator;
    const char *comment_marks;
    int32_t count;
    int32_t n_rows;  /* the records that are not comments */
    int32_t n_split; /* the rows with two fields or more */
    int32_t width;   /* the most common n_fields among those */
    int32_t n_usual; /* the rows of that width */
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

#endif
