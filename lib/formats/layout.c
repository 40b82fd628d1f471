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
        return rs_refuse(input->is_last ? "the file has no entries" : "the first 4 MiB hold no row");
    return rs_find_separator(sample);
}

/* R's write.table numbers the rows, and has no name for that column. */
static bool has_row_names(rs_sample *sample, int32_t first_row, const rs_layout *layout)
{
    if (sample->width != layout->width + 1 || sample->width > RS_MAX_COLUMNS ||
        !(rs_is_blank(sample->separator.bytes[0]) || layout->header[0] == '"'))
        return false;
    rs_sample_profile(sample, first_row, sample->width);
    return sample->n_short == 0 && sample->profiles[0].rises == sample->n_profiled && sample->n_profiled > 2;
}

/* Profiles the rows. Without a header, a column that they leave empty has no meaning, so no later row may fill it. */
static recsys_status set_width(rs_sample *sample, int32_t top, int32_t first_row, rs_layout *layout)
{
    if (sample->records[top].n_filled > RS_MAX_COLUMNS)
        return rs_fail(RECSYS_ERROR_LIMIT, "there are more columns than the limit of %d", RS_MAX_COLUMNS);
    layout->width = (int32_t)rs_min(layout->header ? sample->records[top].n_fields : sample->width, RS_MAX_COLUMNS);
    layout->has_row_names = layout->header && has_row_names(sample, first_row, layout);
    layout->width += layout->has_row_names;
    rs_sample_profile(sample, first_row, layout->width);
    while (!layout->header && layout->width > 2 && sample->profiles[layout->width - 1].filled == 0)
        layout->width--;
    rs_sample_profile(sample, first_row, layout->width);
    return RECSYS_OK;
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

static recsys_status find(rs_reader *reader, rs_sample *sample, rs_columns_fn *find_columns, rs_layout *layout)
{
    int32_t header = RS_NO_HEADER;
    int32_t first_row = 0;
    RS_TRY(take_sample(&reader->input, sample));
    RS_TRY(rs_find_header(sample, &header, &first_row));
    const int32_t top = header == RS_NO_HEADER ? first_row : header;
    if (header != RS_NO_HEADER) {
        layout->header_length = rs_sample_line(sample, top).length;
        RS_TRY(RS_CALLOC(layout->header, (int64_t)layout->header_length + 1));
        memcpy(layout->header, sample->records[top].start, layout->header_length);
    }
    RS_TRY(set_width(sample, top, first_row, layout));
    layout->separator = sample->separator;
    layout->comment_marks = sample->comment_marks;
    rs_span *names = (rs_span *)rs_sample_record(sample, top)->fields;
    if (layout->has_row_names) {
        memmove(names + 1, names, (size_t)sample->scratch.n_fields++ * sizeof *names);
        names[0].length = 0;
    }
    RS_TRY(find_columns(reader, sample, top, layout));
    reader->settings.separator = layout->separator.bytes;
    reader->settings.header = layout->header ? RS_YES : RS_NO;
    skip_preamble(&reader->input, sample, header, first_row);
    return RECSYS_OK;
}

/* Commas split JSON too, into fields that would pass for ids. Excel's line "sep=;" adds nothing to the rows. */
static recsys_status check_start(rs_input *input, bool is_separator_given)
{
    const char *start = rs_past_mark(input->next);
    const size_t opening = strspn(start, "[{ \t\r\n");
    if (!is_separator_given && start[opening] == '"' && strcspn(start, "[{") < opening)
        return rs_refuse("the file looks like JSON; convert it to CSV");
    if (strncmp(start, "version https://git-lfs", strlen("version https://git-lfs")) == 0)
        return rs_refuse("the file is only a Git LFS pointer; fetch its contents with git lfs pull");
    const bool has_hint = strncmp(start, "sep=", 4) == 0 && rs_line_end(start) - start <= 5;
    return has_hint ? rs_input_line(input, &(rs_span){0}) : RECSYS_OK;
}

recsys_status rs_layout_find(rs_reader *reader, rs_columns_fn *find_columns, rs_layout *layout)
{
    *layout = (rs_layout){.settings = &reader->settings, .decimal = (rs_decimal)reader->settings.decimal};
    RS_TRY(check_start(&reader->input, reader->settings.separator != NULL));
    rs_sample *sample = NULL;
    RS_TRY(RS_ALLOC(sample, 1));
    sample->input = &reader->input;
    sample->settings = &reader->settings;
    const recsys_status status = find(reader, sample, find_columns, layout);
    rs_free(sample);
    return status;
}
