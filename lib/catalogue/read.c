/* Reading a catalogue from delimited text. Its layout and its rows are found as those of ratings are, with the column
 * of ids standing for both the user and the item. */
#include "catalogue/builder.h"
#include "formats/row.h"
#include "store/system_error.h"

typedef struct {
    rs_reader reader; /* first, with its settings first in it, for the table's offsets and for take_columns */
    rs_catalogue_builder builder;
    rs_layout layout;
    int32_t places[RS_MAX_COLUMNS]; /* of the catalogue's columns in the file */
    rs_record record;
} catalogue_file;

static const rs_option rows[] = {
    RS_SPLITTING_OPTIONS,
    {"item_column", RS_TEXT, RS_FIELD(columns[RS_ITEM]), "auto", "The ids' column: its name, or its number from 1"},
    RS_KIND_OPTIONS(offsetof(catalogue_file, builder.settings)),
};
static const recsys_option_table table = {"recsys_catalogue_read", rows, RS_COUNT(rows)};

const recsys_option_table *recsys_catalogue_read_options(void)
{
    return &table;
}

/* Under a header, a column without a name only numbers the rows. */
static recsys_status take_columns(rs_reader *reader, rs_sample *sample, int32_t top, rs_layout *layout)
{
    catalogue_file *file = (catalogue_file *)reader;
    rs_span *names = sample->scratch.fields;
    const char *given = reader->settings.columns[RS_ITEM];
    if (!layout->header && !given && reader->settings.header == RS_GUESS &&
        !rs_mostly(sample->profiles, sample->profiles[0].with_digits))
        return rs_refuse(RS_SPAN " could be a header or a row; set header=true or header=false",
                         RS_SHOW(rs_sample_line(sample, top)));
    for (int32_t place = 0; place < layout->width && !layout->header; place++)
        names[place].length = 0;
    int32_t ids = 0;
    RS_TRY(rs_find_id_column(names, layout->width, given, &ids));
    layout->columns[RS_USER] = layout->columns[RS_ITEM] = ids;
    for (rs_role role = RS_VALUE; role < RS_N_ROLES; role++)
        layout->columns[role] = RS_NO_COLUMN;

    RS_TRY(rs_builder_start(&file->builder, layout->width));
    for (int32_t place = 0; place < layout->width; place++) {
        char buffer[RS_MAX_ID_LENGTH + 1];
        rs_format(buffer, sizeof buffer, "%d", place + 1);
        const rs_span name =
            layout->header ? rs_field_text(names[place], reader->input.quote, buffer) : rs_span_of(buffer);
        if (place == ids || name.length == 0)
            continue;
        file->places[file->builder.catalogue->n_columns] = place;
        RS_TRY(rs_builder_add_column(&file->builder, name, RS_KIND_UNKNOWN));
    }
    return RECSYS_OK;
}

/* A note or a sum under the table would become an item. Editors drop blanks at a line's end, but no other separator. */
static recsys_status add_row(catalogue_file *file, rs_span id)
{
    const bool is_note = file->record.n_fields == 1 && !rs_is_blank(file->layout.separator.bytes[0]);
    if (is_note || rs_find_span("total|totals|total:|grand total", id) >= 0) {
        file->builder.catalogue->n_skipped++;
        return file->reader.settings.skip_bad_rows
                   ? RECSYS_OK
                   : rs_at_line(file->reader.input.line,
                                rs_refuse(RS_SPAN
                                          " is a note or a total, not an item; skip_bad_rows=true leaves such rows out",
                                          RS_SHOW(id)));
    }
    const char quote = file->reader.input.quote;
    char buffer[RS_MAX_ID_LENGTH + 1];
    int32_t item = 0;
    RS_TRY(rs_ids_add(file->builder.catalogue->item_ids, rs_field_text(id, quote, buffer), &item));
    for (int32_t column = 0; column < file->builder.catalogue->n_columns; column++) {
        const rs_span field = rs_record_field(&file->record, file->places[column]);
        if (file->reader.settings.keep_na_ids || !rs_is_na(field, &file->record))
            RS_TRY(rs_builder_add_text(&file->builder, item, column, rs_field_text(field, quote, buffer)));
    }
    return RECSYS_OK;
}

static recsys_status read_rows(catalogue_file *file, const char *path)
{
    rs_input *input = &file->reader.input;
    RS_TRY(rs_reader_open(&file->reader, path));
    RS_TRY(rs_layout_find(&file->reader, take_columns, &file->layout));
    while (input->next < input->end || !input->is_last) {
        rs_row row = {0};
        const rs_verdict verdict =
            input->next < input->end ? rs_row_read(input, &file->layout, input->next, &file->record, &row) : RS_ROW_CUT;
        if (verdict == RS_ROW_CUT) {
            RS_TRY(rs_input_refill(input));
            continue;
        }
        if (verdict == RS_ROW_ENTRY)
            RS_TRY(add_row(file, row.ids[RS_ITEM]));
        else if (rs_is_bad_row(verdict) && file->reader.settings.skip_bad_rows)
            file->builder.catalogue->n_skipped++;
        else if (verdict != RS_ROW_IGNORED)
            return rs_row_fail(input, &file->layout, input->next, input->line);
        input->next = file->record.next;
        input->line += file->record.n_lines;
    }
    return RECSYS_OK;
}

recsys_status recsys_catalogue_read(const char *path, const recsys_options *options, recsys_catalogue **out)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(path);
    RS_REQUIRE(out);
    catalogue_file *file = NULL;
    RS_TRY(RS_CALLOC(file, 1));
    rs_read_settings *settings = &file->reader.settings;
    recsys_status status = rs_read_settings_read(options, &table, settings);
    if (status == RECSYS_OK) {
        settings->is_catalogue = true;
        file->builder.settings.decimal = settings->decimal;
        file->builder.settings.date_order = settings->date_order;
        status = read_rows(file, path);
        rs_input_close(&file->reader.input);
        status = rs_in_file(path, rs_builder_finish(&file->builder, status, out));
    }
    rs_free(file->layout.header);
    rs_free(file);
    return status;
}
