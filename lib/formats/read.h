/* Reading a URM from text: the settings, and the state that the readers of every format fill. */
#ifndef RS_FORMATS_READ_H
#define RS_FORMATS_READ_H

#include "formats/input.h"
#include "urm/build.h"
#include "urm/kinds.h"

typedef enum { RS_USER, RS_ITEM, RS_VALUE, RS_TIME, RS_EVENT, RS_N_ROLES } rs_role;

typedef enum { RS_GUESS, RS_YES, RS_NO } rs_answer;
#define RS_ANSWERS "auto|true|false"

enum { RS_NAME_SIZE = 64 };

typedef enum {
    RS_TIME_AUTO,
    RS_TIME_SECONDS,
    RS_TIME_MILLISECONDS,
    RS_TIME_MICROSECONDS,
    RS_TIME_NANOSECONDS,
    RS_TIME_SPREADSHEET,
    RS_TIME_YYYYMMDD
} rs_time_format;

/* A text is NULL where the reader decides. */
typedef struct {
    int32_t format;
    const char *encoding;
    int64_t skip_lines;
    bool skip_bad_rows;
    const char *separator;
    const char *comment;
    int32_t quotes, header; /* each an rs_answer */
    bool keep_na_ids;
    const char *columns[RS_N_ROLES];
    const char *event_weights;
    rs_event_kinds kinds; /* those weights, read */
    int32_t decimal;      /* an rs_decimal */
    int32_t time_format;
    int32_t date_order; /* an rs_date_order */
    rs_build_settings build;
    bool is_catalogue; /* a header need name no users */
} rs_read_settings;

/* The table rows that say how any delimited text is split and spelt. */
/* clang-format off */
#define RS_FIELD(name) offsetof(rs_read_settings, name)
#define RS_SPLITTING_OPTIONS                                                                                           \
    {"encoding", RS_TEXT, RS_FIELD(encoding), NULL, "An encoding to convert to UTF-8, by its iconv name"},             \
    {"skip_lines", RS_INT64, RS_FIELD(skip_lines), "0", "Lines to ignore at the top", .maximum = 1e18},                \
    {"skip_bad_rows", RS_BOOLEAN, RS_FIELD(skip_bad_rows), "false", "Leave out and count unreadable rows"},            \
    {"separator", RS_TEXT, RS_FIELD(separator), "auto", "comma, semicolon, tab, space, or the separator itself"},      \
    {"comment", RS_TEXT, RS_FIELD(comment), "auto", "The characters that start a comment line, or none"},              \
    {"quotes", RS_CHOICE, RS_FIELD(quotes), "auto", "Whether quotes enclose fields", .choices = RS_ANSWERS},           \
    {"keep_na_ids", RS_BOOLEAN, RS_FIELD(keep_na_ids), "false", "Take NA, NULL and the like for ids, not gaps"},       \
    {"header", RS_CHOICE, RS_FIELD(header), "auto", "Whether a row names the columns", .choices = RS_ANSWERS},         \
    {"decimal", RS_CHOICE, RS_FIELD(decimal), "auto", "The decimal mark, which settles 1.234 and 1,234",               \
     .choices = "auto|point|comma"},                                                                                   \
    {"date_order", RS_CHOICE, RS_FIELD(date_order), "auto", "How to read 01/02/2024 or 01/02/24",                      \
     .choices = "auto|day_first|month_first|year_first"}
/* clang-format on */

/* Reads a table whose offsets count from `settings`. */
recsys_status rs_read_settings_read(const recsys_options *options, const recsys_option_table *known,
                                    rs_read_settings *settings);

/* A reader adds the triplets, gives the URM its ids or its shape, and puts what it has decided in the settings. */
typedef struct {
    rs_read_settings settings;
    char column_names[RS_N_ROLES][RS_NAME_SIZE];
    rs_input input;
    rs_triplets triplets;
    recsys_urm *urm;
} rs_reader;

/* Opens the input, past `skip_lines`. The caller closes it whether or not this fails. */
recsys_status rs_reader_open(rs_reader *reader, const char *path);

recsys_status rs_read_table(rs_reader *reader);
recsys_status rs_read_matrix_market(rs_reader *reader);
recsys_status rs_read_adjacency(rs_reader *reader);
recsys_status rs_read_baskets(rs_reader *reader);
recsys_status rs_read_csr(rs_reader *reader);
recsys_status rs_read_cluto(rs_reader *reader);

/* Whether the window starts with Matrix Market's banner. */
bool rs_is_matrix_market(const rs_input *input);

/* Adds one line's entries. RECSYS_ERROR_FORMAT marks a bad row. */
typedef recsys_status (*rs_line_fn)(rs_reader *reader, rs_span line, void *context);

/* Reads every remaining line that does not start with %. It numbers a failure, or undoes and counts a skipped row. */
recsys_status rs_read_lines(rs_reader *reader, rs_line_fn read_line, void *context);

/* Takes the next word off the front of `line`; empty at its end. */
static inline rs_span rs_take_word(rs_span *line)
{
    const char *start = line->bytes;
    const char *end = start + line->length;
    while (start < end && rs_is_blank(*start))
        start++;
    const char *stop = start;
    while (stop < end && !rs_is_blank(*stop))
        stop++;
    *line = (rs_span){stop, (size_t)(end - stop)};
    return (rs_span){start, (size_t)(stop - start)};
}

/* Whether an option's text is `word`, in any case. */
static inline bool rs_says(const char *text, const char *word)
{
    return text && rs_find_word(word, text) >= 0;
}

/* Whether `path` ends in `suffix`, in any case. */
static inline bool rs_has_suffix(const char *path, const char *suffix)
{
    return strlen(path) >= strlen(suffix) && rs_says(path + strlen(path) - strlen(suffix), suffix);
}

#endif
