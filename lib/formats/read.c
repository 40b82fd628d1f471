/* The reader's options, and the choice of format. */
#include "formats/read.h"

#include "store/system_error.h"

enum { AUTO, DELIMITED, MATRIX_MARKET, ADJACENCY, CSR, CLUTO, BASKETS };

static const rs_option rows[] = {
    {"format", RS_CHOICE, RS_FIELD(format), "auto", "The layout; auto tells delimited text from Matrix Market",
     .choices = "auto|delimited|matrix_market|adjacency|csr|cluto|baskets"},
    RS_SPLITTING_OPTIONS,
    {"user_column", RS_TEXT, RS_FIELD(columns[RS_USER]), "auto", "The users' column: its name, or its number from 1"},
    {"item_column", RS_TEXT, RS_FIELD(columns[RS_ITEM]), "auto", "The items' column: its name, or its number from 1"},
    {"value_column", RS_TEXT, RS_FIELD(columns[RS_VALUE]), "auto", "The values' column: its name, its number, or none"},
    {"time_column", RS_TEXT, RS_FIELD(columns[RS_TIME]), "auto", "The times' column: its name, its number, or none"},
    {"event_column", RS_TEXT, RS_FIELD(columns[RS_EVENT]), "auto",
     "The column of kinds: its name, its number, or none"},
    {"event_weights", RS_TEXT, RS_FIELD(event_weights), NULL, "What each kind of event weighs, as in view=1 refund=-5"},
    {"time_format", RS_CHOICE, RS_FIELD(time_format), "auto", "What a time that is a plain number means",
     .choices = "auto|seconds|milliseconds|microseconds|nanoseconds|spreadsheet|yyyymmdd"},
    RS_DUPLICATES_OPTION(RS_FIELD(build.duplicates)),
    RS_THREADS_OPTION(rs_read_settings, build.run, "auto"),
};
static const recsys_option_table table = {"recsys_urm_read", rows, RS_COUNT(rows)};

#define COLUMN_OPTIONS "comment|user_column|item_column|time_column|event_column|decimal|time_format|date_order"
#define TABLE_OPTIONS COLUMN_OPTIONS "|event_weights|separator|quotes|header"

static const struct {
    const char *name;
    recsys_status (*read)(rs_reader *reader);
    const char *refused_options;
} formats[] = {
    [DELIMITED] = {"delimited text", rs_read_table, ""},
    [MATRIX_MARKET] = {"Matrix Market", rs_read_matrix_market, TABLE_OPTIONS "|value_column"},
    [ADJACENCY] = {"format=adjacency", rs_read_adjacency, TABLE_OPTIONS "|value_column"},
    [CSR] = {"format=csr", rs_read_csr, TABLE_OPTIONS},
    [CLUTO] = {"format=cluto", rs_read_cluto, TABLE_OPTIONS "|value_column"},
    [BASKETS] = {"format=baskets", rs_read_baskets, COLUMN_OPTIONS "|event_weights|value_column"},
};

const recsys_option_table *recsys_urm_read_options(void)
{
    return &table;
}

recsys_status rs_read_settings_read(const recsys_options *options, const recsys_option_table *known,
                                    rs_read_settings *settings)
{
    RS_TRY(rs_options_read(options, known, settings));
    for (int32_t k = 0; k < known->n_rows; k++) {
        const char **text = (const char **)((char *)settings + known->rows[k].offset);
        if (known->rows[k].type == RS_TEXT && rs_says(*text, "auto"))
            *text = NULL;
    }
    RS_TRY(rs_event_kinds_read(settings->event_weights, &settings->kinds));
    return rs_run_prepare(&settings->build.run, options);
}

recsys_status rs_reader_open(rs_reader *reader, const char *path)
{
    const rs_read_settings *settings = &reader->settings;
    RS_TRY(rs_input_open(&reader->input, path, settings->encoding, &settings->build.run));
    reader->input.quote = settings->quotes == RS_NO ? '\0' : '"';
    rs_span line = rs_span_of("");
    for (int64_t k = 0; k < settings->skip_lines && line.bytes; k++)
        RS_TRY(rs_input_line(&reader->input, &line));
    return RECSYS_OK;
}

static recsys_status read_entries(rs_reader *reader, const char *path, const recsys_options *options)
{
    rs_read_settings *settings = &reader->settings;
    RS_TRY(rs_reader_open(reader, path));
    int32_t format = settings->format;
    if (format == AUTO) {
        const bool is_named_so = rs_has_suffix(path, ".mtx") || rs_has_suffix(path, ".mtx.gz");
        format = is_named_so || rs_is_matrix_market(&reader->input) ? MATRIX_MARKET : DELIMITED;
    }
    RS_TRY(rs_options_refuse(options, formats[format].refused_options, formats[format].name));
    RS_TRY(formats[format].read(reader));
    if (reader->triplets.count == 0)
        return rs_refuse(reader->urm->n_skipped ? "every row is bad" : "the file has no entries");
    settings->format = format;
    if (settings->build.duplicates == RS_DUPLICATES_AUTO && format == MATRIX_MARKET)
        settings->build.duplicates = RS_DUPLICATES_SUM;
    return rs_options_describe(&table, settings, formats[format].refused_options, &reader->urm->read_with);
}

recsys_status recsys_urm_read(const char *path, const recsys_options *options, recsys_urm **out)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(path);
    RS_REQUIRE(out);
    rs_reader reader = {0};
    RS_TRY(rs_read_settings_read(options, &table, &reader.settings));
    RS_TRY(rs_urm_new(&reader.urm));
    recsys_status status = read_entries(&reader, path, options);
    rs_input_close(&reader.input);
    if (status == RECSYS_OK)
        status = rs_urm_assemble(reader.urm, &reader.triplets, &reader.settings.build);
    rs_triplets_free(&reader.triplets);
    return rs_urm_finish(reader.urm, rs_in_file(path, status), out);
}
