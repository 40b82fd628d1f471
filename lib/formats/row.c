#include "formats/row.h"

#include <inttypes.h>
#include <math.h>

enum { SPREADSHEET_DAYS_TO_1970 = 25569 };

static const char *id_fault(const rs_layout *layout, const rs_record *record, rs_span field)
{
    char buffer[RS_MAX_ID_LENGTH + 1];
    if (!layout->settings->keep_na_ids && rs_is_na(field, record))
        return "stands for a missing id (if it is a real one, set keep_na_ids=true)";
    return rs_id_fault(rs_field_text(field, layout->settings->quotes == RS_NO ? '\0' : '"', buffer));
}

/* Only a raw field can hold a line break, and a word for no value is short and does not end in a digit. */
static inline bool is_id(const rs_layout *layout, const rs_record *record, rs_span field)
{
    const bool is_plain = field.length > 0 && field.length <= RS_MAX_ID_LENGTH && field.bytes[0] != '"' &&
                          (rs_is_digit(field.bytes[field.length - 1]) || !rs_is_na(field, record));
    return is_plain || !id_fault(layout, record, field);
}

inline bool rs_number_to_seconds(double number, rs_time_format format, double *seconds)
{
    static const double per_second[] = {1, 1, 1e3, 1e6, 1e9};
    *seconds = number;
    if (format == RS_TIME_AUTO && fabs(number) < 1e11)
        return true;
    if (format == RS_TIME_YYYYMMDD)
        return rs_date_from_digits(number, seconds);
    if (format == RS_TIME_AUTO)
        format = RS_TIME_MILLISECONDS + (fabs(number) >= 1e14) + (fabs(number) >= 1e17);
    if (format == RS_TIME_SPREADSHEET)
        *seconds = round((number - SPREADSHEET_DAYS_TO_1970) * RS_DAY);
    else
        *seconds = number / per_second[format];
    return isfinite(*seconds);
}

static inline bool read_time(const rs_layout *layout, const rs_record *record, rs_date *time)
{
    const rs_span field = rs_record_field(record, layout->columns[RS_TIME]);
    const bool starts_as_date = field.length >= 10 && field.bytes[4] == '-';
    double number = 0;
    *time = (rs_date){0};
    if (!starts_as_date && rs_read_number(field, RS_DECIMAL_LIKELY_POINT, &number) > RS_NUMBER_AMBIGUOUS) {
        if (!rs_number_to_seconds(number, layout->settings->time_format, &time->seconds))
            return false;
    } else if (!rs_read_date(field, layout->settings->date_order, time)) {
        return false;
    }
    if (layout->clock_column < 0)
        return true;
    double clock = 0;
    if (!rs_read_clock(rs_record_field(record, layout->clock_column), &clock))
        return false;
    time->seconds += clock;
    return true;
}

/* Where events add up, one that has a kind needs no quantity. */
inline rs_verdict rs_row_read_event(const rs_layout *layout, const rs_record *record, rs_row *row)
{
    const rs_read_settings *settings = layout->settings;
    const rs_span field = rs_record_field(record, layout->columns[RS_VALUE]);
    const rs_span kind = rs_record_field(record, layout->columns[RS_EVENT]);
    const bool is_quantity = settings->event_weights || settings->build.duplicates == RS_DUPLICATES_SUM;
    double value = 1;
    if (layout->columns[RS_VALUE] >= 0) {
        const rs_number_style style = rs_read_number(field, layout->decimal, &value);
        row->fault = RS_VALUE;
        if (style == RS_NUMBER_AMBIGUOUS)
            return RS_ROW_AMBIGUOUS_NUMBER;
        if (style == RS_NOT_A_NUMBER && is_quantity && kind.length > 0 && (!field.length || rs_is_na(field, NULL)))
            value = 1;
        else if (style == RS_NOT_A_NUMBER)
            value = rs_find_span(RS_TRUTHS, field);
        if (style == RS_NOT_A_NUMBER ? value < 0 : !isfinite((float)value))
            return RS_ROW_BAD_FIELD;
    }
    row->value = (float)value;
    if (settings->event_weights || (is_quantity && kind.length > 0 && value != 0)) {
        row->fault = RS_EVENT;
        row->value = rs_event_value(&settings->kinds, kind, row->value);
        if (!isfinite(row->value))
            return kind.length > 0 && isnan(row->value) ? RS_ROW_UNWEIGHED : RS_ROW_BAD_FIELD;
        if (row->value == 0)
            return RS_ROW_IGNORED;
    }
    row->fault = RS_TIME;
    return layout->columns[RS_TIME] < 0 || read_time(layout, record, &row->time) ? RS_ROW_ENTRY : RS_ROW_BAD_FIELD;
}

#define IS_IN_HEADER(id) ((id).length > 3 && memmem(layout->header, layout->header_length, (id).bytes, (id).length))

static inline rs_verdict judge(const rs_layout *layout, const char *at, const rs_record *record, rs_row *row)
{
    if (record->state != RS_RECORD_WHOLE)
        return record->state == RS_RECORD_CUT ? RS_ROW_CUT : RS_ROW_UNCLOSED;
    const size_t length = layout->header_length;
    const bool fits_header = length > 0 && (size_t)(record->next - at) > length && rs_is_line_end(at[length]);
    if (record->n_filled == 0 || (fits_header && memcmp(at, layout->header, length) == 0))
        return RS_ROW_IGNORED;
    if (record->n_lines > 1 && layout->settings->quotes == RS_GUESS &&
        rs_record_hides_rows(layout->separator, at, record))
        return RS_ROW_AMBIGUOUS_QUOTE;
    if (record->n_filled == 1 && !layout->header && record->fields[0].bytes[record->fields[0].length - 1] == ':')
        return RS_ROW_HEADING;
    if (record->n_filled > layout->width)
        return RS_ROW_TOO_WIDE;
    for (row->fault = RS_USER; row->fault <= RS_ITEM; row->fault++) {
        row->ids[row->fault] = rs_record_field(record, layout->columns[row->fault]);
        if (!is_id(layout, record, row->ids[row->fault]))
            return RS_ROW_BAD_FIELD;
    }
    if (fits_header && IS_IN_HEADER(row->ids[RS_USER]) && IS_IN_HEADER(row->ids[RS_ITEM]))
        return RS_ROW_NEW_HEADER;
    return rs_row_read_event(layout, record, row);
}

rs_verdict rs_row_read(const rs_input *input, const rs_layout *layout, const char *at, rs_record *record, rs_row *row)
{
    at = rs_past_mark(at);
    const rs_comment_kind comment = rs_comment_at(at, layout->comment_marks, layout->settings->comment != NULL);
    rs_record_split(input, layout->separator, at, comment != RS_NO_COMMENT, record);
    const rs_verdict verdict = judge(layout, at, record, row);
    if (comment == RS_NO_COMMENT)
        return verdict;
    return comment == RS_PERHAPS_COMMENT && verdict == RS_ROW_ENTRY ? RS_ROW_AMBIGUOUS_COMMENT : RS_ROW_IGNORED;
}

static recsys_status fail_field(const rs_layout *layout, const rs_record *record, rs_role role)
{
    static const char *const nouns[] = {"user id", "item id", "value", "time", "kind of event"};
    const int32_t column = layout->columns[role];
    const rs_span field = rs_record_field(record, column);
    if (field.length == 0)
        return rs_refuse("the %s, in column %d, is missing", nouns[role], column + 1);
    if (role == RS_VALUE || role == RS_EVENT)
        return rs_refuse("the value " RS_SPAN " is not a finite number (see value_column)",
                         RS_SHOW(rs_record_field(record, layout->columns[RS_VALUE])));
    if (role == RS_TIME)
        return rs_refuse("the time " RS_SPAN " is not a number or a date%s (see time_column)", RS_SHOW(field),
                         layout->clock_column >= 0 ? " followed by a time of day" : "");
    return rs_fail(field.length > RS_MAX_ID_LENGTH ? RECSYS_ERROR_LIMIT : RECSYS_ERROR_FORMAT, "the %s " RS_SPAN " %s",
                   nouns[role], RS_SHOW(field), id_fault(layout, record, field));
}

static recsys_status fail_row(const rs_layout *layout, const rs_record *record, const rs_row *row, rs_verdict verdict)
{
    switch (verdict) {
    case RS_ROW_TOO_WIDE:
        return rs_refuse("there are %d fields, not %d", record->n_filled, layout->width);
    case RS_ROW_BAD_FIELD:
        return fail_field(layout, record, layout->settings->is_catalogue ? RS_ITEM : row->fault);
    case RS_ROW_HEADING:
        return rs_refuse(RS_SPAN " heads a block of rows; put its id in each of those rows",
                         RS_SHOW(record->fields[0]));
    case RS_ROW_NEW_HEADER:
        return rs_refuse("the header comes again in another order; read the parts as separate files");
    case RS_ROW_UNWEIGHED:
        return rs_fail_to_weigh(&layout->settings->kinds, record->fields[layout->columns[RS_EVENT]]);
    case RS_ROW_AMBIGUOUS_QUOTE:
        return rs_refuse(RS_HIDDEN_ROWS);
    case RS_ROW_AMBIGUOUS_NUMBER:
        return rs_refuse("the value " RS_SPAN
                         " could have a decimal mark or a thousands mark; set decimal=point or decimal=comma",
                         RS_SHOW(record->fields[layout->columns[RS_VALUE]]));
    case RS_ROW_AMBIGUOUS_COMMENT:
        return rs_refuse(RS_SPAN " could start a row or a comment; set comment=none or comment=%c",
                         RS_SHOW(record->fields[0]), record->fields[0].bytes[0]);
    default:
        return rs_refuse(RS_UNCLOSED);
    }
}

recsys_status rs_row_fail(const rs_input *input, const rs_layout *layout, const char *at, int64_t line)
{
    rs_record record;
    rs_row row = {0};
    const rs_verdict verdict = rs_row_read(input, layout, at, &record, &row);
    const recsys_status status = fail_row(layout, &record, &row, verdict);
    return rs_fail(status, "line %" PRId64 ": %s%s", line, recsys_last_error(),
                   rs_is_bad_row(verdict) ? "; skip_bad_rows=true leaves such rows out" : "");
}
