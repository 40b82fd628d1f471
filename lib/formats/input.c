#include "formats/input.h"

#include "core/watch.h"
#include "store/system_error.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FIRST_WINDOW = 1 << 16, NARROW_WINDOW = 1 << 20, WIDE_WINDOW = 4 << 20, RAW_SIZE = 1 << 15, PADDING = 16 };

int64_t rs_count_line_ends(const char *from, const char *to)
{
    int64_t count = 0;
    for (; from < to; from++)
        count += from[0] == '\n' || (from[0] == '\r' && from[1] != '\n');
    return count;
}

recsys_status rs_at_line(int64_t line, recsys_status status)
{
    return status == RECSYS_OK ? status : rs_fail(status, "line %" PRId64 ": %s", line, recsys_last_error());
}

/* These three read `size` bytes, or fewer at the end of the input. */
static recsys_status read_file(rs_input *input, void *target, size_t size, size_t *count)
{
    ssize_t step = 1;
    for (*count = 0; *count < size && step != 0; *count += (size_t)rs_max(step, 0)) {
        step = read(input->descriptor, (char *)target + *count, size - *count);
        if (step < 0 && errno != EINTR)
            return rs_system_error("cannot read the file");
    }
    input->n_read += (int64_t)*count;
    return RECSYS_OK;
}

/* Whatever follows a gzip member must be another. inflateReset zeroes total_in, so the file may end only there. */
static recsys_status unpack(rs_input *input, char *target, size_t size, size_t *count)
{
    z_stream *stream = &input->stream;
    stream->next_out = (Bytef *)target;
    stream->avail_out = (uInt)size;
    while (stream->avail_out > 0) {
        if (stream->avail_in == 0) {
            RS_TRY(read_file(input, input->packed, RAW_SIZE, count));
            stream->next_in = input->packed;
            stream->avail_in = (uInt)*count;
        }
        if (stream->avail_in == 0 && stream->total_in == 0)
            break;
        const int code = inflate(stream, Z_NO_FLUSH);
        if (code == Z_MEM_ERROR)
            return rs_fail(RECSYS_ERROR_MEMORY, "not enough memory to unpack the file");
        if ((code == Z_STREAM_END ? inflateReset(stream) : code) != Z_OK)
            return rs_refuse("the gzip data is damaged, cut short or followed by something else");
    }
    *count = size - stream->avail_out;
    return RECSYS_OK;
}

static recsys_status read_bytes(rs_input *input, char *target, size_t size, size_t *count)
{
    return input->packed ? unpack(input, target, size, count) : read_file(input, target, size, count);
}

static recsys_status fill_converted(rs_input *input)
{
    for (;;) {
        size_t count = 0;
        RS_TRY(read_bytes(input, input->raw + input->n_raw, RAW_SIZE - input->n_raw, &count));
        input->n_raw += count;
        input->is_last = input->n_raw == 0;

        char *from = input->raw;
        char *to = input->buffer + input->filled;
        size_t room = (size_t)(input->capacity - input->filled);
        const int error = iconv(input->converter, &from, &input->n_raw, &to, &room) == (size_t)-1 ? errno : 0;
        memmove(input->raw, from, input->n_raw);
        input->filled = to - input->buffer;
        *to = '\0';
        if (error == E2BIG || input->is_last)
            return RECSYS_OK;
        if (error == EILSEQ || (error == EINVAL && count == 0 && from == input->raw))
            return rs_refuse("line %" PRId64 " is not valid in the file's encoding",
                             input->line + rs_count_line_ends(input->buffer, to));
    }
}

static recsys_status fill_plain(rs_input *input)
{
    memcpy(input->buffer + input->filled, input->raw, input->n_raw);
    input->filled += (int64_t)input->n_raw;
    input->n_raw = 0;
    const size_t room = (size_t)(input->capacity - input->filled);
    size_t count = 0;
    RS_TRY(read_bytes(input, input->buffer + input->filled, room, &count));
    input->filled += (int64_t)count;
    input->is_last = count < room;
    return RECSYS_OK;
}

/* Moves the unused bytes to the front. The buffer doubles for long lines, and otherwise while it is small beside what
 * has been read: a wide window gives threads more to share, but its pages cost a short file more than that gains. */
static recsys_status make_room(rs_input *input)
{
    if (input->buffer) {
        input->n_used += input->next - input->buffer;
        input->filled -= input->next - input->buffer;
        memmove(input->buffer, input->next, (size_t)input->filled);
    }
    if (input->filled > RS_MAX_LINE)
        return rs_fail(RECSYS_ERROR_LIMIT, "line %" PRId64 " is longer than the limit of 16 MiB", input->line);
    const int64_t wanted = rs_min(rs_max(input->n_used / 16, NARROW_WINDOW), WIDE_WINDOW);
    if (input->buffer && input->capacity >= wanted && input->filled < input->capacity / 2)
        return RECSYS_OK;
    const int64_t capacity = rs_min(rs_max(2 * input->capacity, FIRST_WINDOW), RS_MAX_LINE + PADDING);
    char *buffer = rs_realloc(input->buffer, capacity + PADDING, 1);
    if (!buffer)
        return RECSYS_ERROR_MEMORY;
    input->buffer = buffer;
    input->capacity = capacity;
    return RECSYS_OK;
}

/* Ends the window after the last whole line. A final CR may be half of a CR LF, so it waits. */
static void close_window(rs_input *input)
{
    char *end = input->buffer + input->filled;
    memset(end, 0, PADDING);
    if (input->is_last && input->filled > 0 && !rs_is_line_end(end[-1]))
        *end++ = '\n';
    if (!input->is_last && end[-1] == '\r')
        end--;
    while (end > input->buffer && !rs_is_line_end(end[-1]))
        end--;
    input->next = input->buffer;
    input->end = end;
}

recsys_status rs_input_refill(rs_input *input)
{
    if (input->buffer)
        RS_TRY(
            rs_watch_report(&(rs_watch){input->run, input->file_size}, rs_min(input->n_read, input->file_size), NAN));
    do {
        RS_TRY(make_room(input));
        RS_TRY(input->converter ? fill_converted(input) : fill_plain(input));
        close_window(input);
        const char *nul = memchr(input->buffer, '\0', (size_t)input->filled);
        if (nul)
            return rs_refuse("line %" PRId64
                             " holds a NUL byte: this is not a text file (workbooks, Parquet and archives other than "
                             "gzip cannot be read), or it needs an option such as encoding=UTF-16LE",
                             input->line + rs_count_line_ends(input->buffer, nul));
    } while (input->next == input->end && !input->is_last);
    return RECSYS_OK;
}

/* Leaves the text's first two bytes in `raw`. */
static recsys_status open_file(rs_input *input, const char *path)
{
    do
        input->descriptor = open(path, O_RDONLY | O_CLOEXEC);
    while (input->descriptor < 0 && errno == EINTR);
    if (input->descriptor < 0)
        return rs_system_error("cannot open the file");
    struct stat facts;
    input->file_size = fstat(input->descriptor, &facts) == 0 ? facts.st_size : 0;
    RS_TRY(RS_ALLOC(input->raw, RAW_SIZE));
    RS_TRY(read_file(input, input->raw, 2, &input->n_raw));
    if (input->n_raw < 2 || memcmp(input->raw, "\x1F\x8B", 2) != 0)
        return RECSYS_OK;
    RS_TRY(RS_ALLOC(input->packed, RAW_SIZE));
    input->stream = (z_stream){.next_in = memcpy(input->packed, input->raw, 2), .avail_in = 2};
    if (inflateInit2(&input->stream, 16 + MAX_WBITS) != Z_OK)
        return rs_fail(RECSYS_ERROR_MEMORY, "not enough memory to unpack the file");
    return unpack(input, input->raw, 2, &input->n_raw);
}

recsys_status rs_input_open(rs_input *input, const char *path, const char *encoding, const rs_run *run)
{
    *input = (rs_input){.line = 1, .quote = '"', .run = run};
    RS_TRY(open_file(input, path));
    const rs_span start = {input->raw, input->n_raw};
    if (!encoding && (rs_spans_equal(start, rs_span_of("\xFF\xFE")) || rs_spans_equal(start, rs_span_of("\xFE\xFF"))))
        encoding = "UTF-16";
    iconv_t converter = encoding ? iconv_open("UTF-8", encoding) : NULL;
    if ((intptr_t)converter == -1)
        return errno == ENOMEM
                   ? rs_fail(RECSYS_ERROR_MEMORY, "not enough memory to convert from %.64s", encoding)
                   : rs_fail(RECSYS_ERROR_OPTION, "option encoding=%.64s: iconv does not know it", encoding);
    input->converter = converter;
    return rs_input_refill(input);
}

void rs_input_close(rs_input *input)
{
    if (input->descriptor >= 0)
        close(input->descriptor);
    inflateEnd(&input->stream);
    if (input->converter)
        iconv_close(input->converter);
    rs_free(input->buffer);
    rs_free(input->raw);
    rs_free(input->packed);
}

recsys_status rs_input_line(rs_input *input, rs_span *line)
{
    *line = (rs_span){0};
    if (input->next == input->end && !input->is_last)
        RS_TRY(rs_input_refill(input));
    if (input->next == input->end)
        return RECSYS_OK;
    const char *start = rs_past_mark(input->next);
    const char *end = rs_line_end(start);
    *line = (rs_span){start, (size_t)(end - start)};
    input->next = rs_past_line_end(end);
    input->line++;
    return RECSYS_OK;
}
