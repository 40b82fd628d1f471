#include "formats/lines.h"

#include "formats/numbers.h"

#include <inttypes.h>
#include <math.h>

enum { MAX_SPARE = 10000000 };
static const int64_t MAX_ENTRIES = 1000000000000;

/* Adds the number of the line just taken to a failure. */
static recsys_status at_line(const rs_reader *reader, recsys_status status)
{
    if (status == RECSYS_OK)
        return status;
    return rs_fail(status, "line %" PRId64 ": %s", reader->input.line - 1, recsys_last_error());
}

static recsys_status next_line(rs_reader *reader, rs_span *line)
{
    do
        RS_TRY(rs_input_line(&reader->input, line));
    while (line->length > 0 && line->bytes[0] == '%');
    return RECSYS_OK;
}

recsys_status rs_read_lines(rs_reader *reader, rs_line_fn read_line, void *context)
{
    for (;;) {
        rs_span line;
        RS_TRY(next_line(reader, &line));
        if (!line.bytes)
            return RECSYS_OK;
        const int64_t count = reader->triplets.count;
        const recsys_status status = read_line(reader, line, context);
        if (status == RECSYS_ERROR_FORMAT && reader->settings.skip_bad_rows) {
            reader->triplets.count = count;
            reader->urm->n_skipped++;
        } else if (status != RECSYS_OK) {
            return at_line(reader, status);
        }
    }
}

recsys_status rs_read_index(rs_span word, int32_t base, int32_t count, const char *what, int32_t *index)
{
    int64_t number = 0;
    if (!rs_read_count(word, &number) || number < base || number - base >= count)
        return rs_fail(RECSYS_ERROR_FORMAT, "the %s " RS_SPAN " is not a whole number from %d to %d", what,
                       RS_SHOW(word), base, count - 1 + base);
    *index = (int32_t)(number - base);
    return RECSYS_OK;
}

recsys_status rs_read_value(rs_span word, float *value)
{
    double number = 0;
    if (word.length == 0)
        return rs_fail(RECSYS_ERROR_FORMAT, "the last value is missing");
    if (rs_read_number(word, RS_DECIMAL_LIKELY_POINT, &number) <= RS_NUMBER_AMBIGUOUS || !isfinite((float)number))
        return rs_fail(RECSYS_ERROR_FORMAT, "the value " RS_SPAN " is not a finite number", RS_SHOW(word));
    *value = (float)number;
    return RECSYS_OK;
}

recsys_status rs_add_entry(rs_triplets *triplets, int32_t row, int32_t column, float value)
{
    if (triplets->count == triplets->capacity)
        RS_TRY(rs_triplets_reserve(triplets, 1));
    triplets->rows[triplets->count] = row;
    triplets->columns[triplets->count] = column;
    if (triplets->has_values)
        triplets->values[triplets->count] = value;
    triplets->count++;
    return RECSYS_OK;
}

recsys_status rs_check_shape(int64_t n_users, int64_t n_items, int64_t n_entries)
{
    if (n_entries > MAX_ENTRIES)
        return rs_fail(RECSYS_ERROR_LIMIT, "%" PRId64 " entries are past the limit of 10^12", n_entries);
    const int64_t limit = rs_min(n_entries + MAX_SPARE, INT32_MAX);
    if (n_users <= limit && n_items <= limit)
        return RECSYS_OK;
    return rs_fail(RECSYS_ERROR_LIMIT,
                   "%" PRId64 " users by %" PRId64 " items is past the limit of %" PRId64 " each for %" PRId64
                   " entries",
                   n_users, n_items, limit, n_entries);
}

static recsys_status parse_sizes(rs_span line, rs_csr *shape, int64_t *n_entries)
{
    rs_span rest = line;
    int64_t n_rows = 0;
    int64_t n_columns = 0;
    if (!rs_read_count(rs_take_word(&rest), &n_rows) || !rs_read_count(rs_take_word(&rest), &n_columns) ||
        !rs_read_count(rs_take_word(&rest), n_entries) || rs_take_word(&rest).length > 0)
        return rs_fail(RECSYS_ERROR_FORMAT, RS_SPAN " is not the numbers of rows, columns and entries", RS_SHOW(line));
    RS_TRY(rs_check_shape(n_rows, n_columns, *n_entries));
    shape->n_rows = (int32_t)n_rows;
    shape->n_columns = (int32_t)n_columns;
    return RECSYS_OK;
}

recsys_status rs_read_sizes(rs_reader *reader, int64_t *n_entries)
{
    for (;;) {
        rs_span line;
        RS_TRY(next_line(reader, &line));
        if (!line.bytes)
            return rs_fail(RECSYS_ERROR_FORMAT, "the file has no entries");
        rs_span rest = line;
        if (rs_take_word(&rest).length > 0)
            return at_line(reader, parse_sizes(line, &reader->urm->ratings, n_entries));
    }
}

recsys_status rs_check_declared(int64_t declared, int64_t found, const char *what)
{
    if (found == declared)
        return RECSYS_OK;
    return rs_fail(RECSYS_ERROR_FORMAT, "the file declares %" PRId64 " %s, but has %" PRId64, declared, what, found);
}
