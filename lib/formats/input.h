/* A text file, plain or gzipped, as a moving window of whole lines in UTF-8 or any other superset of ASCII. */
#ifndef RS_FORMATS_INPUT_H
#define RS_FORMATS_INPUT_H

#include "core/run.h"
#include "urm/span.h"

#include <iconv.h>
#include <zlib.h>

enum { RS_MAX_LINE = 16 << 20 };

typedef struct {
    /* The lines not yet used. The last has its line end, and eight more bytes may be read after it. */
    const char *next, *end;
    int64_t line; /* the number of the line at `next`; whoever moves `next` keeps it so */
    bool is_last; /* nothing follows `end` */
    char quote;   /* what may enclose a field: '"', or NUL for nothing */

    char *buffer;
    int64_t filled, capacity;
    int64_t n_used; /* the bytes before the buffer */
    const rs_run *run;
    int descriptor;
    int64_t file_size, n_read;
    z_stream stream;
    Bytef *packed;     /* bytes read but not yet unpacked; NULL unless the file is gzipped */
    iconv_t converter; /* or NULL */
    char *raw;         /* bytes read but not yet converted */
    size_t n_raw;
} rs_input;

/* Opens `path` and fills the first window. `encoding` is an iconv name or NULL. The caller closes the input whether or
 * not this fails. */
recsys_status rs_input_open(rs_input *input, const char *path, const char *encoding, const rs_run *run);
void rs_input_close(rs_input *input);

/* Drops what is before `next` and reads on. Pointers into the window go stale. */
recsys_status rs_input_refill(rs_input *input);

/* Takes the next line, without its line end or a byte-order mark. At the end of the text line->bytes is NULL. */
recsys_status rs_input_line(rs_input *input, rs_span *line);

/* Fails because of what the file holds. */
#define rs_refuse(...) rs_fail(RECSYS_ERROR_FORMAT, __VA_ARGS__)

/* Adds a line's number to a failure. */
recsys_status rs_at_line(int64_t line, recsys_status status);

static inline bool rs_is_line_end(char c)
{
    return c == '\n' || c == '\r';
}

static inline bool rs_is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static inline bool rs_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool rs_is_letter(char c)
{
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

/* As rs_find_word. */
static inline int32_t rs_find_span(const char *list, rs_span word)
{
    return rs_find_bytes(list, word.bytes, word.length);
}

/* These take a place in a window. */

static inline const char *rs_line_end(const char *at)
{
    return at + strcspn(at, "\r\n");
}

static inline const char *rs_past_line_end(const char *line_end)
{
    return line_end + 1 + (line_end[0] == '\r' && line_end[1] == '\n');
}

/* Any line may start with a byte-order mark, since files get joined. */
static inline const char *rs_past_mark(const char *line)
{
    return memcmp(line, "\xEF\xBB\xBF", 3) == 0 ? line + 3 : line;
}

int64_t rs_count_line_ends(const char *from, const char *to);

#endif
