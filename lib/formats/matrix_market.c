/* Matrix Market's coordinate format: a banner, the sizes, then "row column value" from 1. */
#include "formats/lines.h"

enum { GENERAL, SYMMETRIC, SKEW_SYMMETRIC };

typedef struct {
    int32_t symmetry;
    int64_t n_entries; /* lines, whether mirrored or skipped */
} market;

/* Takes the next word, and gives its position in `list` or -1. */
static int32_t take_keyword(rs_span *line, const char *list)
{
    return rs_find_span(list, rs_take_word(line));
}

static bool take_magic(rs_span *line)
{
    return take_keyword(line, "%%MatrixMarket|%MatrixMarket") >= 0;
}

bool rs_is_matrix_market(const rs_input *input)
{
    if (input->next == input->end)
        return false;
    const char *start = rs_past_mark(input->next);
    start += strspn(start, " \t\r\n");
    return start < input->end && take_magic(&(rs_span){start, (size_t)(rs_line_end(start) - start)});
}

static recsys_status read_banner(rs_reader *reader, market *file)
{
    if (!rs_is_matrix_market(&reader->input))
        return rs_fail(RECSYS_ERROR_FORMAT,
                       "the file does not start with %%%%MatrixMarket; if it is only rows of user, "
                       "item and value, set format=delimited");
    rs_span line;
    do
        RS_TRY(rs_input_line(&reader->input, &line));
    while (!take_magic(&line));

    const rs_span kind = line;
    const bool is_sparse = take_keyword(&line, "matrix") == 0 && take_keyword(&line, "coordinate") == 0;
    const int32_t field = take_keyword(&line, "pattern|real|integer|double|unsigned-integer");
    file->symmetry = take_keyword(&line, "general|symmetric|skew-symmetric");
    if (!is_sparse || field < 0 || file->symmetry < 0 || (field == 0 && file->symmetry == SKEW_SYMMETRIC))
        return rs_fail(RECSYS_ERROR_FORMAT,
                       "the banner says%.*s, but only a coordinate matrix of real, integer or "
                       "pattern entries can be read",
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
    RS_TRY(rs_read_index(first, 1, shape->n_rows, "row", &row));
    RS_TRY(rs_read_index(rs_take_word(&line), 1, shape->n_columns, "column", &column));
    if (reader->triplets.has_values)
        RS_TRY(rs_read_value(rs_take_word(&line), &value));
    const rs_span extra = rs_take_word(&line);
    if (extra.length > 0)
        return rs_fail(RECSYS_ERROR_FORMAT, RS_SPAN " is a field too many", RS_SHOW(extra));

    RS_TRY(rs_add_entry(&reader->triplets, row, column, value));
    if (file->symmetry == GENERAL || row == column)
        return RECSYS_OK;
    return rs_add_entry(&reader->triplets, column, row, file->symmetry == SYMMETRIC ? value : -value);
}

recsys_status rs_read_matrix_market(rs_reader *reader)
{
    market file = {0};
    int64_t declared = 0;
    const rs_csr *shape = &reader->urm->ratings;
    RS_TRY(read_banner(reader, &file));
    RS_TRY(rs_read_sizes(reader, &declared));
    if (file.symmetry != GENERAL && shape->n_rows != shape->n_columns)
        return rs_fail(RECSYS_ERROR_FORMAT, "a symmetric matrix cannot be %d by %d", shape->n_rows, shape->n_columns);
    RS_TRY(rs_read_lines(reader, read_entry, &file));
    return rs_check_declared(declared, file.n_entries, "entries");
}
