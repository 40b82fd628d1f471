#include "formats/layout.h"

/* Widens the window until it holds a fair sample, whatever the length of the lines. */
static recsys_status take_sample(rs_input *input, rs_sample *sample)
{
    for (;;) {
        rs_sample_take(sample, rs_span_of(","));
        if (sample->n_rows >= 2 * RS_MAX_PREAMBLE || input->is_last || input->end - input->next >= RS_MAX_LINE / 4)
            break;
        RS_TRY(rs_input_refill(input));
    }
    if (sample->n_rows == 0)
        return rs_fail(RECSYS_ERROR_FORMAT, input->is_last ? "the file has no entries" : "the first 4 MiB hold no row");
    return rs_find_separator(sample);
}

/* Profiles the rows. Without a header, a column that they leave empty has no meaning, so no later row may fill it. */
static recsys_status set_width(rs_sample *sample, int32_t header, int32_t first_row, rs_layout *layout)
{
    const bool has_header = header != RS_NO_HEADER;
    if (sample->records[has_header ? header : first_row].n_filled > RS_MAX_COLUMNS)
        return rs_fail(RECSYS_ERROR_LIMIT, "there are more columns than the limit of %d", RS_MAX_COLUMNS);
    layout->width = (int32_t)rs_min(has_header ? sample->records[header].n_fields : sample->width, RS_MAX_COLUMNS);
    rs_sample_profile(sample, first_row, layout->width);
    while (!has_header && layout->width > 2 && sample->profiles[layout->width - 1].filled == 0)
        layout->width--;
    return RECSYS_OK;
}

static recsys_status keep_header(const rs_sample *sample, int32_t header, rs_layout *layout)
{
    if (header == RS_NO_HEADER)
        return RECSYS_OK;
    const rs_span line = rs_sample_line(sample, header);
    layout->header = rs_copy(line.bytes, (int64_t)line.length, 1);
    layout->header_length = line.length;
    return layout->header ? RECSYS_OK : RECSYS_ERROR_MEMORY;
}

/* Moves past the header or the title. Comments stay, since one that reads as a row must be questioned. */
static void skip_preamble(rs_input *input, rs_sample *sample, int32_t header, int32_t first_row)
{
    int32_t last = first_row - 1;
    while (last >= 0 && last != header && sample->records[last].is_comment)
        last--;
    if (last < 0)
        return;
    const rs_record *record = rs_sample_record(sample, last);
    input->line = sample->records[last].line + record->n_lines;
    input->next = record->next;
}

static recsys_status find(rs_input *input, rs_sample *sample, rs_layout *layout)
{
    int32_t header = RS_NO_HEADER;
    int32_t first_row = 0;
    RS_TRY(take_sample(input, sample));
    RS_TRY(rs_find_header(sample, &header, &first_row));
    RS_TRY(set_width(sample, header, first_row, layout));
    layout->separator = sample->separator;
    layout->comment_marks = sample->comment_marks;
    RS_TRY(rs_find_columns(sample, header, layout));
    RS_TRY(keep_header(sample, header, layout));
    skip_preamble(input, sample, header, first_row);
    return RECSYS_OK;
}

/* Excel's first line "sep=;" says nothing that the rows do not. */
static recsys_status skip_separator_hint(rs_input *input)
{
    if (input->next == input->end)
        return RECSYS_OK;
    const char *start = rs_past_mark(input->next);
    rs_span line;
    return strncmp(start, "sep=", 4) == 0 && rs_line_end(start) - start <= 5 ? rs_input_line(input, &line) : RECSYS_OK;
}

/* Commas split JSON too, into fields that would pass for ids. */
static bool is_json(const rs_input *input)
{
    const char *start = rs_past_mark(input->next);
    const size_t opening = strspn(start, "[{ \t\r\n");
    return start[opening] == '"' && strcspn(start, "[{") < opening;
}

recsys_status rs_layout_find(rs_input *input, const rs_read_settings *settings, rs_layout *layout)
{
    *layout = (rs_layout){
        .are_marks_named = settings->comment != NULL,
        .decimal = (rs_decimal)settings->decimal,
        .time_format = (rs_time_format)settings->time_format,
        .date_order = (rs_date_order)settings->date_order,
    };
    if (!settings->separator && is_json(input))
        return rs_fail(RECSYS_ERROR_FORMAT,
                       "the file looks like JSON; convert it to CSV, or set separator if it is not");
    RS_TRY(skip_separator_hint(input));
    rs_sample *sample = NULL;
    RS_TRY(RS_ALLOC(sample, 1));
    sample->input = input;
    sample->settings = settings;
    const recsys_status status = find(input, sample, layout);
    rs_free(sample);
    return status;
}
