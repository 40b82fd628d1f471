/* Lists as an Arrow stream. A consumer may move any column out of its batch, so each owns its buffers. */
#include <recsys/arrow.h>

#include "core/memory.h"
#include "core/option_table.h"
#include "core/parallel.h"
#include "predict/batches.h"
#include "predict/filter.h"

#include <errno.h>

enum { SUBJECT, RANK, ITEM, SCORE, N_COLUMNS };
enum { STRING, INTEGER };
enum { MIN_ROWS_FOR_THREADS = 1 << 14 };

typedef struct {
    int32_t user_type, item_type;
} list_settings;

static const rs_option rows[] = {
    {"user_type", RS_CHOICE, offsetof(list_settings, user_type), "string", "The type of the column of users' ids",
     .choices = "string|integer"},
    {"item_type", RS_CHOICE, offsetof(list_settings, item_type), "string", "The type of the columns of items' ids",
     .choices = "string|integer"},
};
static const recsys_option_table table = {"lists as an Arrow stream", rows, RS_COUNT(rows)};

const recsys_option_table *recsys_arrow_list_options(void)
{
    return &table;
}

typedef struct {
    recsys_predictor *predictor;
    recsys_filter *filter;
    int32_t *subjects;
    rs_batches batches;
    bool is_text[N_COLUMNS];
    int error; /* of the first failure, which every later batch repeats */
    char message[RS_MESSAGE_SIZE];
} list_stream;

/* What a schema, or a batch, points to. */
typedef struct {
    struct ArrowSchema fields[N_COLUMNS], *children[N_COLUMNS];
} schema_parts;

typedef struct {
    struct ArrowArray columns[N_COLUMNS], *children[N_COLUMNS];
    const void *no_nulls;
} batch_parts;

static void release_schema(struct ArrowSchema *schema)
{
    rs_free(schema->private_data);
    schema->release = NULL;
}

static void release_column(struct ArrowArray *column)
{
    for (int64_t k = 0; k < column->n_buffers; k++)
        rs_free((void *)column->buffers[k]);
    rs_free((void *)column->buffers);
    column->release = NULL;
}

static void release_batch(struct ArrowArray *batch)
{
    for (int64_t k = 0; k < N_COLUMNS; k++)
        if (batch->children[k]->release)
            batch->children[k]->release(batch->children[k]);
    rs_free(batch->private_data);
    batch->release = NULL;
}

/* Gives a column its buffer number `k`, and returns it. NULL for want of memory. */
static void *add_buffer(struct ArrowArray *column, int64_t k, int64_t count, size_t width)
{
    void *buffer = rs_alloc(count, width);
    column->buffers[k] = buffer;
    return buffer;
}

static bool is_utf8(rs_span text)
{
    for (const uint8_t *at = (const uint8_t *)text.bytes; *at;) {
        const int n_more = *at < 0x80 ? 0 : *at < 0xE0 ? 1 : *at < 0xF0 ? 2 : 3;
        if (n_more > 0 && (*at < 0xC2 || *at > 0xF4))
            return false;
        uint32_t code = *at++ & 0x3FU >> n_more;
        for (int k = 0; k < n_more; k++) {
            if ((*at & 0xC0) != 0x80)
                return false;
            code = code << 6 | (*at++ & 0x3FU);
        }
        if (n_more == 2 ? code < 0x800 || code >> 11 == 0x1B : n_more == 3 && (code < 0x10000 || code > 0x10FFFF))
            return false;
    }
    return true;
}

static recsys_status put_strings(const rs_ids *ids, const int32_t *indices, struct ArrowArray *column)
{
    int64_t *offsets = add_buffer(column, 1, column->length + 1, sizeof *offsets);
    if (!offsets)
        return RECSYS_ERROR_MEMORY;
    rs_ids_measure(ids, column->length, indices, offsets);
    const int64_t size = offsets[column->length];
    char *bytes = add_buffer(column, 2, size + RS_ID_SLACK, 1);
    if (!bytes)
        return RECSYS_ERROR_MEMORY;
    rs_ids_gather(ids, column->length, indices, offsets, bytes);

    uint8_t all_bits = 0;
    for (int64_t k = 0; k < size; k++)
        all_bits |= (uint8_t)bytes[k];
    for (int64_t row = 0; all_bits >= 0x80 && row < column->length; row++) {
        const rs_span id = rs_ids_span(ids, indices[row]);
        if (!is_utf8(id))
            return rs_fail(RECSYS_ERROR_DATA,
                           "the id " RS_SPAN " is not UTF-8; read its file with an option such as encoding=latin1",
                           RS_SHOW(id));
    }
    return RECSYS_OK;
}

/* Only as an integer is printed, so that no two ids give one number. */
static bool read_integer(rs_span id, int64_t *number)
{
    const bool is_negative = id.bytes[0] == '-';
    if (id.length == is_negative || (id.bytes[is_negative] == '0' && id.length > 1))
        return false;
    *number = 0;
    for (size_t k = is_negative; k < id.length; k++) {
        const int digit = id.bytes[k] - '0';
        if (digit < 0 || digit > 9 || __builtin_mul_overflow(*number, 10, number) ||
            __builtin_add_overflow(*number, is_negative ? -digit : digit, number))
            return false;
    }
    return true;
}

static recsys_status put_integers(const rs_ids *ids, const int32_t *indices, struct ArrowArray *column)
{
    int64_t *numbers = add_buffer(column, 1, column->length, sizeof *numbers);
    if (!numbers)
        return RECSYS_ERROR_MEMORY;
    for (int64_t row = 0; row < column->length; row++) {
        const rs_span id = rs_ids_span(ids, indices[row]);
        numbers[row] = indices[row];
        if (id.length > 0 && !read_integer(id, &numbers[row]))
            return rs_fail(RECSYS_ERROR_DATA, "the id " RS_SPAN " is not an integer of 64 bits, as its column must be",
                           RS_SHOW(id));
    }
    return RECSYS_OK;
}

static recsys_status put_ids(const rs_ids *ids, const int32_t *indices, bool is_text, struct ArrowArray *column)
{
    int64_t n_nulls = 0;
    for (int64_t row = 0; row < column->length; row++)
        n_nulls += indices[row] < 0;
    column->null_count = n_nulls;
    if (n_nulls > 0) {
        uint8_t *valid = add_buffer(column, 0, rs_blocks(column->length, 8), 1);
        if (!valid)
            return RECSYS_ERROR_MEMORY;
        memset(valid, 0, (size_t)rs_blocks(column->length, 8));
        for (int64_t row = 0; row < column->length; row++)
            valid[row / 8] |= (uint8_t)((indices[row] >= 0) << row % 8);
    }
    return is_text ? put_strings(ids, indices, column) : put_integers(ids, indices, column);
}

/* The two halves of a batch: whom each row is for and its rank, and its item and score. */
typedef struct {
    const list_stream *stream;
    struct ArrowArray *columns;
    int32_t *indices; /* room for two in each row */
} filling;

static recsys_status fill_half(void *context, int64_t is_second, int32_t worker)
{
    (void)worker;
    const filling *job = context;
    const rs_batches *lists = &job->stream->batches;
    struct ArrowArray *columns = job->columns + 2 * is_second;
    int32_t *indices = job->indices + is_second * columns->length;
    int32_t *words = add_buffer(&columns[1], 1, columns->length, sizeof *words);
    if (!words)
        return RECSYS_ERROR_MEMORY;
    for (int64_t list = 0, row = 0; list < lists->n_lists; row += lists->counts[list++]) {
        const int32_t count = lists->counts[list], subject = lists->subjects[list];
        if (is_second) {
            memcpy(indices + row, lists->items + list * lists->n, (size_t)count * sizeof *indices);
            memcpy(words + row, lists->scores + list * lists->n, (size_t)count * sizeof *words);
        }
        for (int32_t rank = 0; rank < count && !is_second; rank++) {
            indices[row + rank] = subject;
            words[row + rank] = rank + 1;
        }
    }
    const rs_axis axis = is_second ? lists->item_axis : lists->subject_axis;
    return put_ids(axis.ids, indices, job->stream->is_text[2 * is_second], columns);
}

static recsys_status fill_columns(filling *job, int64_t n_rows)
{
    for (int32_t k = 0; k < N_COLUMNS; k++) {
        struct ArrowArray *column = &job->columns[k];
        RS_TRY(RS_CALLOC(column->buffers, 3));
        column->length = n_rows;
        column->n_buffers = job->stream->is_text[k] ? 3 : 2;
        column->release = release_column;
    }
    RS_TRY(RS_ALLOC(job->indices, 2 * n_rows));
    return rs_parallel_for(n_rows < MIN_ROWS_FOR_THREADS ? 1 : rs_predictor_threads(job->stream->predictor), 2,
                           fill_half, job);
}

/* Leaves *out released at the end of the stream. */
static recsys_status next_batch(list_stream *stream, struct ArrowArray *out)
{
    RS_TRY(rs_batches_next(&stream->batches));
    if (stream->batches.n_lists == 0)
        return RECSYS_OK;
    int64_t n_rows = 0;
    for (int32_t list = 0; list < stream->batches.n_lists; list++)
        n_rows += stream->batches.counts[list];

    batch_parts *parts = NULL;
    RS_TRY(RS_CALLOC(parts, 1));
    for (int32_t k = 0; k < N_COLUMNS; k++)
        parts->children[k] = &parts->columns[k];
    *out = (struct ArrowArray){.length = n_rows,
                               .n_buffers = 1,
                               .n_children = N_COLUMNS,
                               .buffers = &parts->no_nulls,
                               .children = parts->children,
                               .release = release_batch,
                               .private_data = parts};
    filling job = {stream, parts->columns};
    const recsys_status status = fill_columns(&job, n_rows);
    rs_free(job.indices);
    if (status != RECSYS_OK)
        release_batch(out);
    return status;
}

/* Arrow's callbacks return an errno. Bindings decode the message as UTF-8, which a quoted id may not be. */
static int note_failure(list_stream *stream, recsys_status status)
{
    const int length = rs_format(stream->message, sizeof stream->message, "%s", recsys_last_error());
    const bool is_valid = is_utf8(rs_span_of(stream->message));
    for (int k = 0; k < length && !is_valid; k++)
        if ((uint8_t)stream->message[k] >= 0x80)
            stream->message[k] = '?';
    return stream->error = status == RECSYS_ERROR_MEMORY ? ENOMEM : EINVAL;
}

static int get_next(struct ArrowArrayStream *self, struct ArrowArray *out)
{
    list_stream *stream = self->private_data;
    *out = (struct ArrowArray){0};
    const recsys_status status = stream->error ? RECSYS_OK : next_batch(stream, out);
    return status == RECSYS_OK ? stream->error : note_failure(stream, status);
}

static int get_schema(struct ArrowArrayStream *self, struct ArrowSchema *out)
{
    static const char *const names[][N_COLUMNS] = {[RS_RECOMMENDATIONS] = {"user", "rank", "item", "score"},
                                                   [RS_SIMILAR_ITEMS] = {"item", "rank", "similar", "score"}};
    static const char *const number_formats[] = {"l", "i", "l", "f"};
    list_stream *stream = self->private_data;
    schema_parts *parts = NULL;
    if (RS_CALLOC(parts, 1) != RECSYS_OK)
        return note_failure(stream, RECSYS_ERROR_MEMORY);
    for (int32_t k = 0; k < N_COLUMNS; k++) {
        parts->fields[k] =
            (struct ArrowSchema){stream->is_text[k] ? "U" : number_formats[k], names[stream->batches.kind][k],
                                 .flags = ARROW_FLAG_NULLABLE, .release = release_schema};
        parts->children[k] = &parts->fields[k];
    }
    *out = (struct ArrowSchema){"+s",
                                "",
                                .n_children = N_COLUMNS,
                                .children = parts->children,
                                .release = release_schema,
                                .private_data = parts};
    return 0;
}

static const char *get_last_error(struct ArrowArrayStream *self)
{
    const list_stream *stream = self->private_data;
    return stream->error ? stream->message : NULL;
}

static void release_stream(struct ArrowArrayStream *self)
{
    list_stream *stream = self->private_data;
    rs_batches_close(&stream->batches);
    recsys_predictor_free(stream->predictor);
    recsys_filter_free(stream->filter);
    rs_free(stream->subjects);
    rs_free(stream);
    self->release = NULL;
}

static recsys_status start(list_stream *stream, const recsys_predictor *predictor, rs_list_kind kind,
                           int32_t n_subjects, const int32_t *subjects, int32_t n, const recsys_filter *filter)
{
    RS_TRY(recsys_predictor_clone(predictor, &stream->predictor));
    if (filter)
        RS_TRY(rs_filter_copy(filter, &stream->filter));
    if (subjects && !(stream->subjects = rs_copy(subjects, rs_max(n_subjects, 0), sizeof *subjects)))
        return RECSYS_ERROR_MEMORY;
    return rs_batches_open(&stream->batches, stream->predictor, kind, n_subjects, stream->subjects, n, stream->filter);
}

static recsys_status open_stream(const recsys_predictor *predictor, rs_list_kind kind, int32_t n_subjects,
                                 const int32_t *subjects, int32_t n, const recsys_filter *filter,
                                 const recsys_options *options, struct ArrowArrayStream *out)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(predictor);
    RS_REQUIRE(out);
    list_settings settings = {0};
    RS_TRY(rs_options_read(options, &table, &settings));
    list_stream *stream = NULL;
    RS_TRY(RS_CALLOC(stream, 1));
    struct ArrowArrayStream made = {get_schema, get_next, get_last_error, release_stream, stream};
    const recsys_status status = start(stream, predictor, kind, n_subjects, subjects, n, filter);
    if (status != RECSYS_OK) {
        release_stream(&made);
        return status;
    }
    const int32_t subject_type = kind == RS_RECOMMENDATIONS ? settings.user_type : settings.item_type;
    stream->is_text[SUBJECT] = stream->batches.subject_axis.ids && subject_type == STRING;
    stream->is_text[ITEM] = stream->batches.item_axis.ids && settings.item_type == STRING;
    *out = made;
    return RECSYS_OK;
}

recsys_status recsys_recommend_arrow(const recsys_predictor *predictor, int32_t n_users, const int32_t *users,
                                     int32_t n, const recsys_filter *filter, const recsys_options *options,
                                     struct ArrowArrayStream *out)
{
    return open_stream(predictor, RS_RECOMMENDATIONS, n_users, users, n, filter, options, out);
}

recsys_status recsys_similar_items_arrow(const recsys_predictor *predictor, int32_t n_items, const int32_t *items,
                                         int32_t n, const recsys_filter *filter, const recsys_options *options,
                                         struct ArrowArrayStream *out)
{
    return open_stream(predictor, RS_SIMILAR_ITEMS, n_items, items, n, filter, options, out);
}
