/* Writing a URM as CSV or Matrix Market. */
#include "core/text.h"
#include "formats/numbers.h"
#include "formats/read.h"
#include "formats/record.h"
#include "store/replace.h"
#include "urm/events.h"

#include <inttypes.h>

enum { FORMAT_AUTO, FORMAT_CSV, FORMAT_MATRIX_MARKET };

typedef struct {
    int32_t format;
    bool escape_formulas;
    const recsys_urm *urm;
    rs_events events; /* a row for each */
} writer;

static const rs_option rows[] = {
    {"format", RS_CHOICE, offsetof(writer, format), "auto",
     "The layout; auto is matrix_market for .mtx, and otherwise csv", .choices = "auto|csv|matrix_market"},
    {"escape_formulas", RS_BOOLEAN, offsetof(writer, escape_formulas), "true", RS_ESCAPE_HELP},
};
static const recsys_option_table table = {"recsys_urm_write", rows, RS_COUNT(rows)};

const recsys_option_table *recsys_urm_write_options(void)
{
    return &table;
}

char *rs_put_id(char *at, const rs_ids *ids, int32_t index, bool escapes_formulas)
{
    if (!ids)
        return rs_print_number(at, index, false);
    const rs_span id = rs_span_of(rs_ids_name(ids, index));
    int64_t ignored = 0;
    const bool is_negative = id.bytes[0] == '-' && rs_read_count((rs_span){id.bytes + 1, id.length - 1}, &ignored);
    /* Quotes also keep an id from being read as a comment, a byte-order mark, the header or a missing id. */
    const bool is_quoted = strpbrk(id.bytes, ",;\"\t") || strchr(" #%\xEF", id.bytes[0]) ||
                           rs_has_suffix(id.bytes, " ") || strcmp(id.bytes, "user") == 0 || rs_is_na(id, NULL);
    /* In quotes, an apostrophe of the id's own would be taken for the guard. */
    const bool is_guarded =
        rs_is_formula(id) && !is_negative && (escapes_formulas || (is_quoted && id.bytes[0] == '\''));
    if (!is_quoted && !is_guarded)
        return mempcpy(at, id.bytes, id.length);
    at = stpcpy(at, is_guarded ? "\"'" : "\"");
    for (const char *c = id.bytes; *c; c++) {
        if (*c == '"')
            *at++ = '"';
        *at++ = *c;
    }
    return stpcpy(at, "\"");
}

static void write_user(FILE *stream, const writer *output, int32_t user)
{
    const recsys_urm *urm = output->urm;
    const rs_csr *entries = &output->events.rows;
    const bool is_csv = output->format == FORMAT_CSV;
    const char separator = is_csv ? ',' : ' ';
    char line[RS_LINE_SIZE];
    char *after_user = rs_put_id(line, is_csv ? urm->user_ids : NULL, user + !is_csv, output->escape_formulas);
    *after_user++ = separator;
    for (int64_t k = entries->offsets[user]; k < entries->offsets[user + 1]; k++) {
        char *at = rs_put_id(after_user, is_csv ? urm->item_ids : NULL, entries->columns[k] + !is_csv,
                             output->escape_formulas);
        *at++ = separator;
        at = rs_print_number(at, rs_csr_value(entries, k), true);
        if (is_csv && urm->times) {
            *at++ = separator;
            at = rs_print_number(at, output->events.times[k], false);
        }
        *at++ = '\n';
        fwrite_unlocked(line, 1, (size_t)(at - line), stream);
    }
}

static recsys_status write_entries(FILE *stream, const void *context)
{
    const writer *output = context;
    const rs_csr *ratings = &output->urm->ratings;
    const rs_duplicates rule = output->urm->events.rows.offsets ? output->urm->duplicates : RS_DUPLICATES_LAST;
    const char *unsummed = rule == RS_DUPLICATES_MAX ? "max_value" : "value";
    if (output->format == FORMAT_CSV) /* the name of the values tells the reader how to merge them */
        fprintf(stream, "user,item,%s%s\n", rule == RS_DUPLICATES_SUM ? "count" : unsummed,
                output->urm->times ? ",epoch_seconds" : "");
    else
        fprintf(stream, "%%%%MatrixMarket matrix coordinate real general\n%d %d %" PRId64 "\n", ratings->n_rows,
                ratings->n_columns, rs_csr_n_entries(ratings));
    for (int32_t user = 0; user < ratings->n_rows && !ferror(stream); user++)
        write_user(stream, output, user);
    return RECSYS_OK;
}

recsys_status rs_check_text_path(const char *path)
{
    RS_REQUIRE(path);
    if (rs_has_suffix(path, ".gz"))
        return rs_fail(RECSYS_ERROR_ARGUMENT, "path %.300s ends in .gz, but the text would not be compressed", path);
    return RECSYS_OK;
}

recsys_status recsys_urm_write(const recsys_urm *urm, const char *path, const recsys_options *options)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(urm);
    RS_TRY(rs_check_text_path(path));
    writer output = {.urm = urm};
    RS_TRY(rs_options_read(options, &table, &output));
    if (output.format == FORMAT_AUTO)
        output.format = rs_has_suffix(path, ".mtx") ? FORMAT_MATRIX_MARKET : FORMAT_CSV;
    if (output.format == FORMAT_MATRIX_MARKET || !rs_urm_has_order(urm)) {
        output.events.rows = urm->ratings;
        return rs_replace_file(path, write_entries, &output);
    }
    recsys_status status = rs_urm_timeline(urm, &output.events);
    if (status == RECSYS_OK)
        status = rs_replace_file(path, write_entries, &output);
    rs_events_free(&output.events);
    return status;
}
