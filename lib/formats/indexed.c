/* The formats of numbered users and items: Matrix Market, and the CSR and CLUTO files of Karypis's programs. */
#include "formats/numbers.h"
#include "formats/read.h"

#include <inttypes.h>
#include <math.h>

enum { MAX_SPARE = 10000000 };
static const int64_t MAX_ENTRIES = 1000000000000;

recsys_status rs_read_lines(rs_reader *reader, rs_line_fn read_line, void *context)
{
    for (;;) {
        rs_span line;
        RS_TRY(rs_input_line(&reader->input, &line));
        if (!line.bytes)
            return RECSYS_OK;
        const int64_t count = reader->triplets.count;
        const recsys_status status = line.bytes[0] == '%' ? RECSYS_OK : read_line(reader, line, context);
        if (status == RECSYS_ERROR_FORMAT && reader->settings.skip_bad_rows) {
            reader->triplets.count = count;
            reader->urm->n_skipped++;
        } else if (status != RECSYS_OK) {
            return rs_at_line(reader->input.line - 1, status);
        }
    }
}

static recsys_status read_index(rs_span word, int32_t base, int32_t count, const char *what, int32_t *index)
{
    int64_t number = 0;
    if (!rs_read_count(word, &number) || number < base || number - base >= count)
        return rs_refuse("the %s " RS_SPAN " is not a whole number from %d to %d", what, RS_SHOW(word), base,
                         count - 1 + base);
    *index = (int32_t)(number - base);
    return RECSYS_OK;
}

static recsys_status read_value(rs_span word, float *value)
{
    double number = 0;
    if (word.length == 0)
        return rs_refuse("the last value is missing");
    if (rs_read_number(word, RS_DECIMAL_LIKELY_POINT, &number) <= RS_NUMBER_AMBIGUOUS || !isfinite((float)number))
        return rs_refuse("the value " RS_SPAN " is not a finite number", RS_SHOW(word));
    *value = (float)number;
    return RECSYS_OK;
}

/* Refuses a shape far larger than the entries could fill, since memory would be spent on it. */
static recsys_status check_shape(int64_t n_users, int64_t n_items, int64_t n_entries)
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

/* Reads the line "rows columns entries" into the URM's shape and sizes[2]. Nothing is allocated on its word. */
static recsys_status read_sizes(rs_reader *reader, int64_t sizes[3])
{
    rs_span line;
    do
        RS_TRY(rs_input_line(&reader->input, &line));
    while (line.bytes && (line.bytes[0] == '%' || strspn(line.bytes, " \t") == line.length));
    if (!line.bytes)
        return rs_refuse("the file has no entries");
    rs_span rest = line;
    recsys_status status = RECSYS_OK;
    for (int k = 0; k < 3; k++)
        if (!rs_read_count(rs_take_word(&rest), &sizes[k]) || (k == 2 && rs_take_word(&rest).length > 0))
            status = rs_refuse(RS_SPAN " is not the numbers of rows, columns and entries", RS_SHOW(line));
    reader->urm->ratings = (rs_csr){.n_rows = (int32_t)sizes[0], .n_columns = (int32_t)sizes[1]};
    return rs_at_line(reader->input.line - 1, status == RECSYS_OK ? check_shape(sizes[0], sizes[1], sizes[2]) : status);
}

static recsys_status check_declared(int64_t declared, int64_t found, const char *what)
{
    if (found == declared)
        return RECSYS_OK;
    return rs_refuse("the file declares %" PRId64 " %s, but has %" PRId64, declared, what, found);
}

#define MAGIC "%%MatrixMarket|%MatrixMarket"
enum { GENERAL, SYMMETRIC, SKEW_SYMMETRIC };

/* A banner, the sizes, then "row column value" from 1. */
typedef struct {
    int32_t symmetry;
    int64_t n_entries; /* lines, whether mirrored or skipped */
} market;

/* Takes the next word, and gives its position in `list` or -1. */
static int32_t take_keyword(rs_span *line, const char *list)
{
    return rs_find_span(list, rs_take_word(line));
}

bool rs_is_matrix_market(const rs_input *input)
{
    const char *start = rs_past_mark(input->next);
    start += strspn(start, " \t\r\n");
    return start < input->end && take_keyword(&(rs_span){start, (size_t)(rs_line_end(start) - start)}, MAGIC) >= 0;
}

static recsys_status read_banner(rs_reader *reader, market *file)
{
    if (!rs_is_matrix_market(&reader->input))
        return rs_refuse("the file does not start with %%%%MatrixMarket; if it is only rows of user, item and value, "
                         "set format=delimited");
    rs_span line;
    do
        RS_TRY(rs_input_line(&reader->input, &line));
    while (take_keyword(&line, MAGIC) < 0);

    const rs_span kind = line;
    const bool is_sparse = take_keyword(&line, "matrix") == 0 && take_keyword(&line, "coordinate") == 0;
    const int32_t field = take_keyword(&line, "pattern|real|integer|double|unsigned-integer");
    file->symmetry = take_keyword(&line, "general|symmetric|skew-symmetric");
    if (!is_sparse || field < 0 || file->symmetry < 0 || (field == 0 && file->symmetry == SKEW_SYMMETRIC))
        return rs_refuse(
            "the banner says%.*s, but only a coordinate matrix of real, integer or pattern entries can be read",
            RS_SHOW(kind));
    reader->triplets.has_values = field > 0;
    return RECSYS_OK;
}

static recsys_status read_entry(rs_reader *reader, rs_span line, void *context)
{
    market *file = context;
    const rs_csr *shape = &reader->urm->ratings;
    const rs_span first = rs_take_word(&line);
    if (first.length == 0)
        return RECSYS_OK;
    file->n_entries++;
    int32_t row = 0;
    int32_t column = 0;
    float value = 1;
    RS_TRY(read_index(first, 1, shape->n_rows, "row", &row));
    RS_TRY(read_index(rs_take_word(&line), 1, shape->n_columns, "column", &column));
    if (reader->triplets.has_values)
        RS_TRY(read_value(rs_take_word(&line), &value));
    const rs_span extra = rs_take_word(&line);
    if (extra.length > 0)
        return rs_refuse(RS_SPAN " is a field too many", RS_SHOW(extra));

    RS_TRY(rs_triplets_add(&reader->triplets, row, column, value));
    if (file->symmetry == GENERAL || row == column)
        return RECSYS_OK;
    return rs_triplets_add(&reader->triplets, column, row, file->symmetry == SYMMETRIC ? value : -value);
}

recsys_status rs_read_matrix_market(rs_reader *reader)
{
    market file = {0};
    int64_t declared[3] = {0};
    const rs_csr *shape = &reader->urm->ratings;
    RS_TRY(read_banner(reader, &file));
    RS_TRY(read_sizes(reader, declared));
    if (file.symmetry != GENERAL && shape->n_rows != shape->n_columns)
        return rs_refuse("a symmetric matrix cannot be %d by %d", shape->n_rows, shape->n_columns);
    RS_TRY(rs_read_lines(reader, read_entry, &file));
    return check_declared(declared[2], file.n_entries, "entries");
}

/* Lines of "item value item value ...". An empty line is a user with no entries. */
typedef struct {
    int32_t base, n_items; /* the first index, and how many there may be */
    int64_t n_lines;
    int64_t n_filled; /* up to the last line that is not empty */
} pair_lines;

static recsys_status read_pairs(rs_reader *reader, rs_span line, void *context)
{
    pair_lines *file = context;
    RS_TRY(check_shape(++file->n_lines, 0, reader->triplets.count));
    for (rs_span word = rs_take_word(&line); word.length > 0; word = rs_take_word(&line)) {
        int32_t item = 0;
        float value = 1;
        file->n_filled = file->n_lines;
        RS_TRY(read_index(word, file->base, file->n_items, "item", &item));
        if (reader->triplets.has_values)
            RS_TRY(read_value(rs_take_word(&line), &value));
        RS_TRY(rs_triplets_add(&reader->triplets, (int32_t)file->n_lines - 1, item, value));
    }
    return RECSYS_OK;
}

recsys_status rs_read_csr(rs_reader *reader)
{
    const char *value_column = reader->settings.columns[RS_VALUE];
    if (value_column && !rs_says(value_column, "none"))
        return rs_fail(RECSYS_ERROR_OPTION, "option value_column=%.64s: format=csr takes only none", value_column);
    rs_triplets *entries = &reader->triplets;
    entries->has_values = !value_column;
    pair_lines file = {.base = 0, .n_items = INT32_MAX};
    RS_TRY(rs_read_lines(reader, read_pairs, &file));

    rs_csr *shape = &reader->urm->ratings;
    shape->n_rows = (int32_t)file.n_lines;
    for (int64_t k = 0; k < entries->count; k++)
        shape->n_columns = (int32_t)rs_max(shape->n_columns, entries->columns[k] + 1);
    return check_shape(shape->n_rows, shape->n_columns, entries->count);
}

recsys_status rs_read_cluto(rs_reader *reader)
{
    const rs_csr *shape = &reader->urm->ratings;
    int64_t declared[3] = {0};
    RS_TRY(read_sizes(reader, declared));
    reader->triplets.has_values = true;
    pair_lines file = {.base = 1, .n_items = shape->n_columns};
    RS_TRY(rs_read_lines(reader, read_pairs, &file));

    /* Spare empty lines are harmless. */
    const int64_t n_rows = rs_max(file.n_filled, rs_min(file.n_lines, shape->n_rows));
    RS_TRY(check_declared(shape->n_rows, n_rows, "rows"));
    if (reader->urm->n_skipped > 0)
        return check_shape(shape->n_rows, shape->n_columns, reader->triplets.count);
    return check_declared(declared[2], reader->triplets.count, "entries");
}
