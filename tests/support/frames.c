#include "support/frames.h"

#include "core/status.h"
#include "core/text.h"
#include "support/check.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_COLUMNS = 8, MAX_CELLS = 64, MAX_BLOCKS = 256, OFFSET = 3 };

static struct {
    struct ArrowSchema *types[MAX_COLUMNS];
    struct ArrowArray *arrays[MAX_COLUMNS];
    int64_t n_columns, batch_rows, next_row, n_open;
    void *blocks[MAX_BLOCKS];
    int32_t n_blocks;
} made;

static void *block(size_t size)
{
    assert_true(made.n_blocks < MAX_BLOCKS);
    return made.blocks[made.n_blocks++] = calloc(size + !size, 1);
}

static void close_schema(struct ArrowSchema *schema)
{
    schema->release = NULL;
    made.n_open--;
}

static void close_array(struct ArrowArray *array)
{
    array->release = NULL;
    made.n_open--;
}

static size_t width_of(const char *format)
{
    if (format[0] == 'd' || format[0] == 'w' || format[0] == 'v')
        return 16;
    if (format[0] == 't')
        return strcmp(format, "tdD") == 0 || strcmp(format, "tts") == 0 ? 4 : 8;
    return strchr("cC", format[0]) ? 1 : strchr("sSe", format[0]) ? 2 : strchr("iIfu+", format[0]) ? 4 : 8;
}

static void put_number(const char *format, const char *cell, char *to)
{
    const double real = strtod(cell, NULL);
    const float single = (float)real;
    const uint64_t words[2] = {strtoull(cell, NULL, 10), cell[0] == '-' ? UINT64_MAX : 0};
    memcpy(to,
           format[0] == 'g'   ? (const void *)&real
           : format[0] == 'f' ? (const void *)&single
                              : words,
           width_of(format));
}

static void put_texts(const char *format, char **cells, int64_t n, const void **buffers)
{
    size_t size = 0;
    for (int64_t k = 0; k < n; k++)
        size += strlen(cells[k]);
    const size_t width = width_of(format);
    char *places = block((size_t)(OFFSET + n + (format[0] != 'v')) * width), *bytes = block(size);
    for (int64_t k = 0, end = 0; k < n; k++) {
        const int32_t length = (int32_t)strlen(cells[k]), view[4] = {length, 0, 1, (int32_t)end};
        char *place = places + (size_t)(OFFSET + k) * width;
        memcpy(bytes + end, cells[k], (size_t)length);
        end += length;
        if (format[0] != 'v') {
            memcpy(place + width, &end, width);
            continue;
        }
        memcpy(place, view, sizeof view);
        memcpy(place + 4, cells[k], length <= 12 ? (size_t)length : 4);
    }
    buffers[1] = places;
    buffers[format[0] == 'v' ? 3 : 2] = bytes;
}

static void make_plain(const char *format, char **cells, int64_t n, struct ArrowSchema **type,
                       struct ArrowArray **array)
{
    const void **buffers = (const void **)block(5 * sizeof *buffers);
    *type = block(sizeof **type);
    *array = block(sizeof **array);
    **type = (struct ArrowSchema){format, .release = close_schema};
    **array = (struct ArrowArray){n, 0, OFFSET, 2, .buffers = buffers, .release = close_array};
    uint8_t *valid = block((size_t)(OFFSET + n + 7) / 8);
    char *data = block(format[0] == 'b' ? (size_t)(OFFSET + n + 7) / 8 : (size_t)(OFFSET + n) * width_of(format));
    for (int64_t at = OFFSET; at < OFFSET + n; at++) {
        const char *cell = cells[at - OFFSET];
        valid[at / 8] |= (uint8_t)((cell[0] != '?') << at % 8);
        (*array)->null_count = cell[0] == '?' ? -1 : (*array)->null_count;
        if (format[0] == 'b')
            data[at / 8] = (char)(data[at / 8] | (cell[0] == '1') << at % 8);
        else
            put_number(format, cell, data + (size_t)at * width_of(format));
    }
    buffers[0] = (*array)->null_count ? valid : NULL;
    buffers[1] = data;
    if (strchr("uUv", format[0])) {
        (*array)->n_buffers = format[0] == 'v' ? 5 : 3;
        put_texts(format, cells, n, buffers);
    }
}

static void make_encoded(char *format, char **cells, int64_t n, struct ArrowSchema **type, struct ArrowArray **array)
{
    char *words[MAX_CELLS + 1] = {"0"};
    for (int64_t k = 0; k < n; k++)
        words[n - k] = cells[k];
    format[1] = '\0';
    make_plain(format, (char *[MAX_CELLS]){0}, 0, type, array);
    char *keys = block((size_t)(OFFSET + n) * width_of(format));
    for (int64_t k = 0; k < n; k++) {
        int64_t key = 1;
        while (strcmp(words[key], cells[k]) != 0)
            key++;
        memcpy(keys + (size_t)(OFFSET + k) * width_of(format), &key, width_of(format));
    }
    (*array)->length = n;
    (*array)->buffers[1] = keys;
    make_plain(format + 2, words, n + 1, &(*type)->dictionary, &(*array)->dictionary);
}

static void make_lists(char **cells, int64_t n, struct ArrowSchema **type, struct ArrowArray **array)
{
    make_plain("+l", cells, n, type, array);
    char *elements[MAX_CELLS];
    int32_t *ends = block((size_t)(OFFSET + n + 1) * sizeof *ends), count = 0;
    for (int64_t k = 0; k < n; k++) {
        while (cells[k])
            elements[count++] = strsep(&cells[k], "|");
        ends[OFFSET + k + 1] = count;
    }
    (*array)->buffers[1] = ends;
    (*type)->n_children = (*array)->n_children = 1;
    (*type)->children = (struct ArrowSchema **)block(sizeof(void *));
    (*array)->children = (struct ArrowArray **)block(sizeof(void *));
    make_plain("u", elements, count, (*type)->children, (*array)->children);
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out)
{
    (void)stream;
    *out = (struct ArrowSchema){"+s", .n_children = made.n_columns, .children = made.types, .release = close_schema};
    made.n_open++;
    return 0;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out)
{
    static const void *no_nulls;
    (void)stream;
    const int64_t first = made.next_row < 0 ? 0 : made.next_row, left = made.arrays[0]->length - first;
    if (made.next_row >= 0 && left == 0) {
        out->release = NULL;
        return made.batch_rows < 0 ? EIO : 0;
    }
    const int64_t length = made.next_row < 0 ? 0 : left < llabs(made.batch_rows) ? left : llabs(made.batch_rows);
    *out = (struct ArrowArray){length, 0, first, 1, made.n_columns, &no_nulls, made.arrays, .release = close_array};
    made.next_row = first + length;
    made.n_open++;
    return 0;
}

static const char *get_last_error(struct ArrowArrayStream *stream)
{
    (void)stream;
    return "the disk is gone";
}

static void keep_stream(struct ArrowArrayStream *stream)
{
    (void)stream;
    fail_msg("the library released a stream that it had borrowed");
}

struct ArrowArrayStream *frame_again(void)
{
    static struct ArrowArrayStream stream = {get_schema, get_next, get_last_error, keep_stream};
    assert_int_equal(made.n_open, 0);
    made.next_row = -1;
    return &stream;
}

struct ArrowArrayStream *frame(const char *columns, int64_t batch_rows)
{
    while (made.n_blocks > 0)
        free(made.blocks[--made.n_blocks]);
    char *rest = memcpy(block(strlen(columns) + 1), columns, strlen(columns) + 1);
    for (made.n_columns = 0; rest; made.n_columns++) {
        char *text = strsep(&rest, ";"), *name = strsep(&text, ":"), *format = strsep(&text, "="), *cells[MAX_CELLS];
        int64_t n = 0;
        while (text)
            cells[n++] = strsep(&text, ",");
        struct ArrowSchema **type = &made.types[made.n_columns];
        struct ArrowArray **array = &made.arrays[made.n_columns];
        if (format[1] == '>')
            make_encoded(format, cells, n, type, array);
        else if (strcmp(format, "+l") == 0)
            make_lists(cells, n, type, array);
        else
            make_plain(format, cells, n, type, array);
        (*type)->name = name;
    }
    made.batch_rows = batch_rows;
    return frame_again();
}

const struct ArrowSchema *frame_type(int32_t column)
{
    return made.types[column];
}

const struct ArrowArray *frame_array(int32_t column)
{
    return made.arrays[column];
}

static size_t spell_cell(const char *format, const struct ArrowArray *column, int64_t row, char *text, size_t room)
{
    const int64_t *numbers = column->buffers[1];
    if (column->null_count && !(((const uint8_t *)column->buffers[0])[row / 8] >> row % 8 & 1))
        return (size_t)rs_format(text, room, "?");
    if (format[0] == 'U')
        return (size_t)rs_format(text, room, "%.*s", (int)(numbers[row + 1] - numbers[row]),
                                 (const char *)column->buffers[2] + numbers[row]);
    return (size_t)rs_format(text, room, format[0] == 'l' ? "#%" PRId64 : "%" PRId64,
                             format[0] == 'l' ? numbers[row] : ((const int32_t *)numbers)[row]);
}

recsys_status read_lists(struct ArrowArrayStream *stream, const char **text)
{
    static char spelt[1024];
    struct ArrowSchema schema = {0};
    struct ArrowArray batch = {0};
    int error = stream->get_schema(stream, &schema);
    size_t length = 0;
    for (int64_t k = 0; k < schema.n_children; k++)
        length +=
            (size_t)rs_format(spelt + length, sizeof spelt - length, "%s%s", k ? "," : "", schema.children[k]->name);
    while (!error && !(error = stream->get_next(stream, &batch)) && batch.release) {
        for (int64_t cell = 0; cell < 3 * batch.length; cell++) {
            assert_true(length + 64 < sizeof spelt);
            spelt[length++] = cell % 3 ? ',' : ' ';
            length +=
                spell_cell(schema.children[cell % 3]->format, batch.children[cell % 3], cell / 3, spelt + length, 60);
        }
        batch.release(&batch);
    }
    if (error)
        rs_set_error("%s", stream->get_last_error(stream));
    if (schema.release)
        schema.release(&schema);
    stream->release(stream);
    *text = spelt;
    return !error ? RECSYS_OK : error == ENOMEM ? RECSYS_ERROR_MEMORY : RECSYS_ERROR_DATA;
}
