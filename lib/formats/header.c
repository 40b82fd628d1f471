/* Telling a delimited file's title and header from its rows. */
#include "formats/layout.h"
#include "formats/names.h"

#include <inttypes.h>

/* Whether a field names this role: by the caller's name for it, if there is one, or else by a usual name. */
static bool names_role(const rs_sample *sample, const rs_record *record, rs_role role)
{
    const bool is_catalogue = sample->settings->is_catalogue;
    role = is_catalogue ? RS_ITEM : role;
    const char *given = sample->settings->columns[role];
    int64_t number = 0;
    const bool is_name = given && !rs_read_count(rs_span_of(given), &number);
    for (int32_t column = 0; column < rs_min(record->n_filled, RS_MAX_COLUMNS); column++) {
        const rs_span field = record->fields[column];
        if (is_name ? rs_names_match(field, given)
                    : rs_name_meaning(field).role == role || (is_catalogue && rs_names_match(field, "id")))
            return true;
    }
    return false;
}

static bool has_number(const rs_record *record)
{
    rs_profile fields = {0};
    for (int32_t column = 0; column < rs_min(record->n_filled, RS_MAX_COLUMNS); column++)
        rs_profile_add(&fields, record->fields[column]);
    return fields.numbers + fields.dates > 0;
}

/* A comment can be the header, if there is no other. Prose can hold the words "user" and "item", so a comment or a line
 * split at spaces must also have the width of the rows, less any column of row numbers. */
int32_t rs_find_named_header(rs_sample *sample)
{
    int32_t found = RS_NO_HEADER;
    int64_t n_fields = 0;
    for (int32_t index = 0; index < rs_min(sample->count, RS_MAX_PREAMBLE) && n_fields < 2 * (int64_t)RS_MAX_COLUMNS;
         index++) {
        const rs_sampled *candidate = &sample->records[index];
        n_fields += candidate->n_filled;
        const bool could_be_prose = candidate->is_comment || sample->separator.bytes[0] == ' ';
        const int32_t n_lacking = sample->width - candidate->n_fields;
        if (sample->settings->header == RS_NO ||
            (could_be_prose && n_lacking != 0 && n_lacking != !candidate->is_comment))
            continue;
        const rs_record *record = rs_sample_record(sample, index);
        if (has_number(record) || !names_role(sample, record, RS_USER) || !names_role(sample, record, RS_ITEM))
            continue;
        found = index;
        if (!candidate->is_comment)
            break;
    }
    return found;
}

typedef enum { UNLIKE = -1, NO_EVIDENCE, ALIKE } likeness;

/* Rows have digits where names seldom do. */
static likeness compare_field(rs_span field, const rs_profile *column)
{
    if (field.length == 0 || !rs_mostly(column, column->with_digits))
        return NO_EVIDENCE;
    rs_profile own = {0};
    rs_profile_add(&own, field);
    const bool breaks_numbers = column->numbers == column->filled && (rs_is_letter(field.bytes[0]) || own.dates);
    return own.with_digits && !breaks_numbers ? ALIKE : UNLIKE;
}

/* How the first `n_columns` of a record compare with the profiled rows. One field that is alike decides. */
static likeness compare_record(rs_sample *sample, int32_t index, int32_t n_columns)
{
    const rs_record *record = rs_sample_record(sample, index);
    likeness result = NO_EVIDENCE;
    for (int32_t column = 0; column < n_columns && result != ALIKE; column++) {
        const likeness field = compare_field(rs_record_field(record, column), &sample->profiles[column]);
        result = field == NO_EVIDENCE ? result : field;
    }
    return result;
}

/* The fields that most rows fill, up to the last. */
static int32_t usual_filled(const rs_sample *sample, int32_t width)
{
    int32_t count = width;
    while (count > 2 && 2 * sample->profiles[count - 1].filled <= sample->profiles[0].filled)
        count--;
    return count;
}

/* A title is of another width than the rows, and is a phrase or unlike them. Above an empty line, its start decides. */
static bool is_title(rs_sample *sample, int32_t index, int32_t width)
{
    const rs_sampled *line = &sample->records[index];
    const rs_span first = rs_sample_record(sample, index)->fields[0];
    const bool is_phrase =
        line->n_filled == 1 && rs_is_letter(first.bytes[0]) && memchr(first.bytes, ' ', first.length);
    const bool is_odd =
        line->n_filled < usual_filled(sample, width) || (sample->separator.bytes[0] == ' ' && line->n_fields > width);
    const likeness evidence = compare_record(sample, index, line[1].line > line->line + 1 ? 1 : width);
    return is_odd && (is_phrase || evidence == UNLIKE);
}

/* Lines above a header are dropped, so they must not be rows. */
static recsys_status check_above(rs_sample *sample, int32_t header, int32_t width)
{
    if (header == 0 || sample->records[header - 1].is_comment)
        return RECSYS_OK;
    rs_sample_profile(sample, header + 1, width);
    const rs_sampled *above = &sample->records[header - 1];
    if (above->n_filled < usual_filled(sample, width) || above->n_filled > width)
        return RECSYS_OK;
    const likeness user = compare_record(sample, header - 1, 1);
    const likeness whole = compare_record(sample, header - 1, width);
    if (user == UNLIKE || whole == UNLIKE || (user == NO_EVIDENCE && above[1].line > above->line + 1))
        return RECSYS_OK;
    return rs_refuse("line %" PRId64
                     " looks like a header, but the line above it looks like a row; set skip_lines or header=false",
                     sample->records[header].line);
}

/* pandas calls unnamed columns 0, 1, 2. That gives the headers "user,item,0" and "0,1,2", which read as rows too. */
static bool has_numbered_columns(const rs_sample *sample, const rs_record *record)
{
    const bool ids_are_words = sample->profiles[0].filled > 0 && sample->profiles[0].numbers == 0;
    if (rs_spans_equal(record->fields[0], rs_span_of("0")))
        return ids_are_words && rs_spans_equal(rs_record_field(record, 1), rs_span_of("1"));
    return record->fields[0].length > 1 && names_role(sample, record, RS_USER) && names_role(sample, record, RS_ITEM);
}

/* Without two usual names, a header shows by being unlike the rows. */
static recsys_status is_header(rs_sample *sample, int32_t index, int32_t width, bool *answer)
{
    *answer = sample->settings->header == RS_YES;
    if (sample->settings->header != RS_GUESS)
        return RECSYS_OK;
    const likeness evidence = compare_record(sample, index, width);
    const rs_record *record = rs_sample_record(sample, index);
    const bool has_name = names_role(sample, record, RS_USER) || names_role(sample, record, RS_ITEM);
    *answer = evidence == UNLIKE && !has_number(record);
    if (has_number(record) ? has_numbered_columns(sample, record) : evidence == NO_EVIDENCE && has_name)
        return rs_refuse("line %" PRId64 ": " RS_SPAN " could be a header or a row; set header=true or header=false",
                         sample->records[index].line, RS_SHOW(rs_sample_line(sample, index)));
    return RECSYS_OK;
}

/* The rows below the first record of the usual width are the standard that the top is held to. */
static int32_t skip_titles(rs_sample *sample, int32_t width)
{
    const int32_t top = sample->count - sample->n_rows;
    int32_t index = top;
    while (sample->records[index].n_fields < width || sample->records[index].n_filled < 2)
        index++;
    rs_sample_profile(sample, index + 1, width);
    for (index = top; index + 1 < rs_min(sample->count, RS_MAX_PREAMBLE) && is_title(sample, index, width);)
        index++;
    if (index + 1 < sample->count)
        rs_sample_profile(sample, index + 1, width);
    return index;
}

recsys_status rs_find_header(rs_sample *sample, int32_t *header, int32_t *first_row)
{
    const int32_t width = (int32_t)rs_min(sample->width, RS_MAX_COLUMNS);
    *header = rs_find_named_header(sample);
    if (*header != RS_NO_HEADER) {
        /* Database shells and Markdown underline the header, as in "----+-----". */
        const rs_span below = rs_sample_line(sample, (int32_t)rs_min(*header + 1, sample->count - 1));
        *first_row = *header + 1 +
                     (strspn(below.bytes, "-+|:,; \t") == below.length && memmem(below.bytes, below.length, "---", 3));
        return check_above(sample, *header, width);
    }
    const int32_t first = skip_titles(sample, width);
    bool found = false;
    RS_TRY(is_header(sample, first, width, &found));
    *header = found ? first : RS_NO_HEADER;
    *first_row = first + found;
    return RECSYS_OK;
}
