/* The first records of a delimited file, and what each of their columns holds. */
#include "formats/layout.h"

#include <math.h>

/* Comments count only at the top, where one may be the header. Returns how many rows might be comments. */
static int32_t collect(rs_sample *sample)
{
    const rs_input *input = sample->input;
    int32_t n_doubtful = 0;
    sample->count = sample->n_rows = 0;
    int64_t line = input->line;
    for (const char *at = input->next; at < input->end && sample->count < RS_SAMPLE_SIZE;) {
        at = rs_past_mark(at);
        const rs_comment_kind kind = rs_comment_at(at, sample->comment_marks, sample->settings->comment != NULL);
        const bool is_comment = kind != RS_NO_COMMENT;
        rs_record *record = &sample->scratch;
        rs_record_split(input, sample->separator, at + is_comment, is_comment, record);
        if (record->state == RS_RECORD_CUT)
            break;
        if (is_comment && sample->n_rows == 0 && sample->count == RS_MAX_PREAMBLE / 2)
            sample->count--;
        if (record->n_filled > 0 && (!is_comment || sample->n_rows == 0)) {
            sample->records[sample->count++] =
                (rs_sampled){at + is_comment, line, record->n_fields, record->n_filled, is_comment};
            sample->n_rows += !is_comment;
        }
        n_doubtful += kind == RS_PERHAPS_COMMENT;
        line += record->n_lines;
        at = record->next;
    }
    return n_doubtful;
}

static void find_width(rs_sample *sample)
{
    int32_t counts[RS_MAX_COLUMNS + 2] = {0};
    sample->n_split = sample->width = sample->n_usual = 0;
    for (const rs_sampled *record = sample->records; record < sample->records + sample->count; record++) {
        if (record->is_comment || record->n_filled < 2)
            continue;
        const int32_t width = (int32_t)rs_min(record->n_fields, RS_MAX_COLUMNS + 1);
        sample->n_split++;
        if (++counts[width] >= sample->n_usual) {
            sample->width = width;
            sample->n_usual = counts[width];
        }
    }
}

void rs_sample_take(rs_sample *sample, rs_span separator)
{
    const char *named = sample->settings->comment;
    sample->separator = separator;
    sample->comment_marks = named ? named : "#%";
    if (rs_says(named, "none"))
        sample->comment_marks = "";
    if (collect(sample) > sample->n_rows) { /* then "#" starts the ids */
        sample->comment_marks = "";
        collect(sample);
    }
    find_width(sample);
}

const rs_record *rs_sample_record(rs_sample *sample, int32_t index)
{
    const rs_sampled *wanted = &sample->records[index];
    rs_record_split(sample->input, sample->separator, wanted->start, wanted->is_comment, &sample->scratch);
    return &sample->scratch;
}

rs_span rs_sample_line(const rs_sample *sample, int32_t index)
{
    const char *start = sample->records[index].start;
    return (rs_span){start, (size_t)(rs_line_end(start) - start)};
}

static void add_number(rs_profile *profile, rs_span field, rs_number_style style, double number)
{
    double ignored = 0;
    profile->rises += profile->numbers++ == 0 || number > profile->last;
    profile->last = number;
    profile->fractions += number != floor(number);
    profile->above_ten += number > 10;
    profile->styles[style]++;
    profile->round_thousands += style == RS_NUMBER_AMBIGUOUS && field.bytes[field.length - 1] == '0';
    profile->epochs += number >= 1e8; /* from 1973 */
    profile->recent_epochs += (number >= 1e9 && number < 2.2e9) || (number >= 1e12 && number < 2.2e12);
    profile->serials += number >= 25569 && number < 6e4; /* a spreadsheet's days from 1970 to 2064 */
    profile->years += style == RS_NUMBER_WHOLE && number >= 1900 && number < 2100;
    profile->digit_dates += rs_date_from_digits(number, &ignored);
}

void rs_profile_add(rs_profile *profile, rs_span field)
{
    size_t at = 0;
    while (at < field.length && !rs_is_digit(field.bytes[at]))
        at++;
    double number = 0;
    const bool has_commas = memchr(field.bytes, ',', field.length) != memrchr(field.bytes, ',', field.length);
    profile->filled += field.length > 0;
    profile->lists += memchr(field.bytes, '|', field.length) ||
                      (has_commas && (*field.bytes == '[' || !memchr(field.bytes, ' ', field.length)));
    profile->rounded += at == 0 && memmem(field.bytes, field.length, "E+", 2);
    if (at == field.length) {
        profile->truths += rs_find_span(RS_TRUTHS, field) >= 0;
        return;
    }
    profile->with_digits++;

    rs_date date;
    const rs_number_style style = rs_read_number(field, RS_DECIMAL_UNKNOWN, &number);
    if (style != RS_NOT_A_NUMBER)
        add_number(profile, field, style, number);
    else if (rs_read_date(field, RS_ORDER_UNKNOWN, &date))
        profile->dates++;
    else
        profile->clocks += rs_read_clock(field, &number);
}

void rs_sample_profile(rs_sample *sample, int32_t first, int32_t n_columns)
{
    memset(sample->profiles, 0, (size_t)n_columns * sizeof *sample->profiles);
    sample->n_profiled = sample->n_short = sample->n_long = 0;
    for (int32_t index = first; index < sample->count; index++) {
        const rs_sampled *row = &sample->records[index];
        sample->n_profiled += !row->is_comment;
        sample->n_short += !row->is_comment && row->n_filled < n_columns;
        sample->n_long += !row->is_comment && row->n_filled > n_columns;
        if (row->is_comment || row->n_filled < 2 || row->n_filled > n_columns)
            continue;
        const rs_record *record = rs_sample_record(sample, index);
        if (first > 0 && rs_spans_equal(rs_sample_line(sample, index), rs_sample_line(sample, first - 1)))
            continue; /* the header again */
        for (int32_t column = 0; column < record->n_filled; column++)
            rs_profile_add(&sample->profiles[column], record->fields[column]);
    }
}
