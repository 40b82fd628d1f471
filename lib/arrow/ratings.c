/* A URM from an Arrow table. The reader of files finds the columns, and reads whatever values and times are text. */
#include "arrow/ids.h"
#include "arrow/table.h"
#include "core/parallel.h"
#include "formats/row.h"

#include <math.h>

enum { FIELD_SIZE = 256, PADDING = 16, PIECE = 1 << 13 };

typedef struct {
    rs_reader reader; /* its settings, its triplets and its URM */
    rs_table table;
    const rs_column *columns[RS_N_ROLES], *clock; /* NULL where there is none */

    /* The cells that are read as text make a record, in which each role's field has the role's number. */
    rs_layout spelt;
    bool has_spelt;
    rs_record record;
    char fields[RS_N_ROLES][FIELD_SIZE + PADDING];
    rs_date_evidence dates;

    rs_numbering numberings[2]; /* of the users and the items */
    rs_rows rows;               /* those of the batch that are entries */
    int64_t *kept;              /* room to list them */
    int64_t kept_capacity;
} arrow_reader;

/* A copy that ends in zeros, as the reader's own text does. A null is empty. */
static rs_span spell(const rs_column *column, int64_t row, char field[FIELD_SIZE + PADDING])
{
    char buffer[RS_CELL_SIZE];
    const int64_t at = rs_cell_at(column, row);
    const rs_span text = at < 0 ? rs_span_of("") : rs_cell_text(column, at, buffer);
    const size_t length = (size_t)rs_min((int64_t)text.length, FIELD_SIZE);
    memcpy(field, text.bytes, length);
    memset(field + length, 0, PADDING);
    return (rs_span){field, length};
}

/* From rows spread over the batch. */
static void profile_column(const rs_column *column, int64_t n_rows, rs_profile *profile)
{
    const rs_arrow_kind kind = column->type.kind;
    if (kind == RS_ARROW_OTHER || kind == RS_ARROW_LIST || kind >= RS_ARROW_CLOCK) {
        *profile = (rs_profile){.filled = 1, .dates = kind == RS_ARROW_DATE, .clocks = kind == RS_ARROW_CLOCK};
        return;
    }
    char field[FIELD_SIZE + PADDING];
    for (int64_t row = 0; row < n_rows; row += rs_blocks(n_rows, RS_SAMPLE_SIZE))
        rs_profile_add(profile, spell(column, row, field));
}

/* Presents the table as a file with a header. */
static recsys_status find_layout(arrow_reader *job, rs_sample *sample, rs_text *header, rs_layout *layout)
{
    const rs_table *table = &job->table;
    sample->settings = &job->reader.settings;
    sample->scratch.n_fields = sample->scratch.n_filled = table->n_columns;
    for (int32_t k = 0; k < table->n_columns; k++) {
        RS_TRY(rs_text_append(header, "%s%s", k ? "," : "", table->columns[k].name));
        sample->scratch.fields[k] = table->names[k];
        profile_column(&table->columns[k], table->batch.length, &sample->profiles[k]);
    }
    RS_TRY(rs_text_append(header, "\n%*s", PADDING, ""));
    sample->records[0].start = header->bytes;
    *layout = (rs_layout){.separator = rs_span_of(","),
                          .header = header->bytes,
                          .width = table->n_columns,
                          .decimal = (rs_decimal)sample->settings->decimal,
                          .settings = sample->settings};
    return rs_find_columns(&job->reader, sample, 0, layout);
}

static bool suits(const rs_column *column, rs_role role)
{
    const rs_arrow_kind kind = column->type.kind;
    const bool is_plain = kind == RS_ARROW_NULL || (kind >= RS_ARROW_STRING && kind <= RS_ARROW_DECIMAL);
    if (role == RS_TIME)
        return is_plain || kind == RS_ARROW_DATE;
    return is_plain || kind == RS_ARROW_BOOLEAN || (role == RS_VALUE && kind == RS_ARROW_DURATION);
}

static recsys_status take_columns(arrow_reader *job, const rs_layout *layout)
{
    static const char *const contents[] = {[RS_VALUE] = "values", [RS_TIME] = "times", [RS_EVENT] = "kinds of event"};
    job->spelt = (rs_layout){.clock_column = RS_NO_COLUMN, .decimal = layout->decimal, .settings = layout->settings};
    job->record.n_fields = RS_N_ROLES;
    job->clock = layout->clock_column < 0 ? NULL : &job->table.columns[layout->clock_column];
    for (rs_role role = 0; role < RS_N_ROLES; role++) {
        const rs_column *column = layout->columns[role] < 0 ? NULL : &job->table.columns[layout->columns[role]];
        job->columns[role] = column;
        if (column && role <= RS_ITEM)
            RS_TRY(rs_column_check_ids(column));
        else if (column && !suits(column, role))
            return rs_column_refuse(column, contents[role]);
        const bool is_spelt =
            column && role > RS_ITEM && (rs_is_text(column) || (role != RS_TIME && layout->columns[RS_EVENT] >= 0));
        job->spelt.columns[role] = is_spelt ? (int32_t)role : RS_NO_COLUMN;
        job->has_spelt |= is_spelt;
    }
    if (job->columns[RS_VALUE] && !rs_is_text(job->columns[RS_VALUE]))
        job->spelt.decimal = RS_DECIMAL_POINT;
    job->reader.triplets.has_values = job->columns[RS_VALUE] || layout->settings->event_weights;
    job->reader.triplets.has_times = job->columns[RS_TIME] != NULL;
    return RECSYS_OK;
}

static recsys_status find_columns(arrow_reader *job)
{
    rs_sample *sample = NULL;
    RS_TRY(RS_CALLOC(sample, 1));
    rs_text header = {0};
    rs_layout layout;
    const recsys_status status = find_layout(job, sample, &header, &layout);
    rs_free(header.bytes);
    rs_free(sample);
    return status == RECSYS_OK ? take_columns(job, &layout) : status;
}

/* NaN for a null. */
static double number_in(const rs_column *column, int64_t row)
{
    const int64_t at = rs_cell_at(column, row);
    return at < 0 ? NAN : rs_cell_number(column, at);
}

static double time_of_day(const rs_column *column, int64_t row)
{
    if (!rs_is_text(column))
        return column->type.kind == RS_ARROW_CLOCK ? number_in(column, row) : NAN;
    char field[FIELD_SIZE + PADDING];
    double seconds = 0;
    return rs_read_clock(spell(column, row, field), &seconds) ? seconds : NAN;
}

/* A row's value and time. Sets no message. */
static rs_verdict read_event(arrow_reader *job, int64_t row, rs_row *event)
{
    if (job->has_spelt) {
        for (rs_role role = RS_VALUE; role < RS_N_ROLES; role++)
            if (job->spelt.columns[role] >= 0)
                job->record.fields[role] = spell(job->columns[role], row, job->fields[role]);
        const rs_verdict verdict = rs_row_read_event(&job->spelt, &job->record, event);
        if (verdict != RS_ROW_ENTRY)
            return verdict;
    }
    const rs_column *values = job->columns[RS_VALUE], *times = job->columns[RS_TIME];
    event->fault = RS_VALUE;
    if (values && job->spelt.columns[RS_VALUE] < 0)
        event->value = (float)number_in(values, row);
    if (!isfinite(event->value))
        return RS_ROW_BAD_FIELD;

    double *seconds = &event->time.seconds;
    event->fault = RS_TIME;
    if (times && job->spelt.columns[RS_TIME] < 0) {
        *seconds = number_in(times, row);
        if (times->type.kind != RS_ARROW_DATE &&
            !(isfinite(*seconds) && rs_number_to_seconds(*seconds, job->reader.settings.time_format, seconds)))
            return RS_ROW_BAD_FIELD;
    }
    *seconds += job->clock ? time_of_day(job->clock, row) : 0;
    return isfinite(*seconds) ? RS_ROW_ENTRY : RS_ROW_BAD_FIELD;
}

static recsys_status fail_event(arrow_reader *job, int64_t row, rs_verdict verdict, rs_role role)
{
    static const char *const nouns[] = {[RS_VALUE] = "value", [RS_TIME] = "time", [RS_EVENT] = "kind of event"};
    const bool is_clock = role == RS_TIME && job->clock && isnan(time_of_day(job->clock, row));
    const rs_column *column = is_clock ? job->clock : job->columns[role];
    const rs_span text = spell(column, row, job->fields[role]);
    recsys_status status = RECSYS_ERROR_DATA;
    if (verdict == RS_ROW_UNWEIGHED)
        status = rs_fail_to_weigh(&job->reader.settings.kinds, text);
    else if (verdict == RS_ROW_AMBIGUOUS_NUMBER)
        status =
            rs_fail(RECSYS_ERROR_FORMAT, "the value " RS_SPAN " needs decimal=point or decimal=comma", RS_SHOW(text));
    else if (text.length == 0)
        rs_set_error("the %s is null or not finite", nouns[role]);
    else
        rs_set_error(RS_SPAN " cannot be used as a %s", RS_SHOW(text), nouns[role]);
    return rs_column_blame(column, job->table.n_before + row, status);
}

static bool has_ids(const arrow_reader *job, int64_t row)
{
    for (rs_role role = RS_USER; role <= RS_ITEM; role++) {
        const rs_column *column = job->columns[role];
        char buffer[RS_CELL_SIZE];
        rs_span id;
        if (rs_cell_id(column, rs_cell_at(column, row), job->reader.settings.keep_na_ids, buffer, &id) != RECSYS_OK)
            return false;
    }
    return true;
}

/* Stores the batch's values and times. With `kept`, it lists the rows that are entries, and counts them in `rows`. */
static recsys_status read_events(arrow_reader *job, int64_t *kept)
{
    const rs_triplets *entries = &job->reader.triplets;
    const bool skips = job->reader.settings.skip_bad_rows;
    int64_t entry = entries->count;
    for (int64_t row = 0; row < job->table.batch.length; row++) {
        rs_row event = {.value = 1};
        const rs_verdict verdict = skips && !has_ids(job, row) ? RS_ROW_BAD_FIELD : read_event(job, row, &event);
        if (verdict != RS_ROW_ENTRY) {
            if (skips && rs_is_bad_row(verdict))
                job->reader.urm->n_skipped++;
            else if (verdict != RS_ROW_IGNORED)
                return fail_event(job, row, verdict, event.fault);
            continue;
        }
        if (entries->has_values)
            entries->values[entry] = event.value;
        if (entries->has_times)
            entries->times[entry] = event.time.seconds;
        if (job->spelt.columns[RS_TIME] >= 0)
            RS_TRY(rs_note_date(&job->dates, &event.time, job->table.n_before + row + 1, entry));
        if (kept)
            kept[entry - entries->count] = row;
        entry++;
    }
    if (kept)
        job->rows = (rs_rows){entry - entries->count, kept, job->table.n_before};
    return RECSYS_OK;
}

static int32_t *indices_of(const arrow_reader *job, int64_t role)
{
    const rs_triplets *entries = &job->reader.triplets;
    return (role == RS_USER ? entries->rows : entries->columns) + entries->count;
}

/* Task 0 reads the values and times, unless that is done. Each of the others finds the ids of a piece of a column. */
static recsys_status find_task(void *context, int64_t task, int32_t worker)
{
    (void)worker;
    arrow_reader *job = context;
    const rs_triplets *entries = &job->reader.triplets;
    if (task == 0)
        return !job->kept && (entries->has_values || entries->has_times) ? read_events(job, NULL) : RECSYS_OK;
    const int64_t n_pieces = rs_blocks(job->rows.count, PIECE), role = (task - 1) / n_pieces;
    const int64_t first = (task - 1) % n_pieces * PIECE;
    rs_numbering_find(&job->numberings[role], &job->rows, first, rs_min(first + PIECE, job->rows.count),
                      indices_of(job, role));
    return RECSYS_OK;
}

static recsys_status add_task(void *context, int64_t role, int32_t worker)
{
    (void)worker;
    const arrow_reader *job = context;
    return rs_numbering_add(&job->numberings[role], &job->rows, indices_of(job, role));
}

/* Where rows may be left out they are found first, so that their ids are not numbered. */
static recsys_status read_batch(arrow_reader *job)
{
    const rs_read_settings *settings = &job->reader.settings;
    const rs_table *table = &job->table;
    const int64_t n_rows = table->batch.length;
    RS_TRY(rs_triplets_reserve(&job->reader.triplets, table->n_ahead));
    for (rs_role role = RS_USER; role <= RS_ITEM && table->n_ahead == table->given.length; role++)
        RS_TRY(rs_numbering_start(&job->numberings[role], table->n_ahead));
    job->rows = (rs_rows){n_rows, NULL, table->n_before};
    if (settings->skip_bad_rows || job->columns[RS_EVENT]) {
        RS_TRY(rs_reserve(&job->kept, &job->kept_capacity, n_rows, sizeof *job->kept));
        RS_TRY(read_events(job, job->kept));
    }
    const int32_t threads = (int32_t)rs_min(settings->build.run.threads, rs_blocks(n_rows, PIECE));
    RS_TRY(rs_parallel_for(threads, 1 + 2 * rs_blocks(job->rows.count, PIECE), find_task, job));
    RS_TRY(rs_parallel_for(threads, 2, add_task, job));
    job->reader.triplets.count += job->rows.count;
    return RECSYS_OK;
}

static recsys_status read_table(arrow_reader *job, struct ArrowArrayStream *stream, const recsys_options *options)
{
    rs_reader *reader = &job->reader;
    RS_TRY(rs_read_settings_read(options, recsys_urm_read_options(), &reader->settings));
    RS_TRY(rs_options_refuse(options, RS_FILE_OPTIONS, "an Arrow table"));
    RS_TRY(rs_urm_new(&reader->urm));
    RS_TRY(rs_ids_new(&reader->urm->user_ids));
    RS_TRY(rs_ids_new(&reader->urm->item_ids));
    RS_TRY(rs_table_open(&job->table, stream, &reader->settings.build.run));
    RS_TRY(find_columns(job));
    const bool keeps_na = reader->settings.keep_na_ids;
    job->numberings[RS_USER] = (rs_numbering){job->columns[RS_USER], reader->urm->user_ids, keeps_na};
    job->numberings[RS_ITEM] = (rs_numbering){job->columns[RS_ITEM], reader->urm->item_ids, keeps_na};
    while (job->table.batch.length > 0) {
        RS_TRY(read_batch(job));
        RS_TRY(rs_table_next(&job->table));
    }
    if (reader->triplets.count == 0)
        return rs_fail(RECSYS_ERROR_DATA, "every row of the table is left out");
    RS_TRY(rs_settle_dates(&job->dates, reader->triplets.times, &reader->settings.date_order));
    RS_TRY(rs_options_describe(recsys_urm_read_options(), &reader->settings, RS_FILE_OPTIONS, &reader->urm->read_with));
    return rs_urm_assemble(reader->urm, &reader->triplets, &reader->settings.build);
}

recsys_status recsys_urm_from_arrow(struct ArrowArrayStream *table, const recsys_options *options, recsys_urm **out)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(table);
    RS_REQUIRE(out);
    arrow_reader *job = NULL;
    RS_TRY(RS_CALLOC(job, 1));
    const recsys_status status = read_table(job, table, options);
    recsys_urm *urm = job->reader.urm;
    rs_table_close(&job->table);
    rs_triplets_free(&job->reader.triplets);
    rs_free(job->dates.swaps);
    rs_free(job->kept);
    rs_free(job->numberings[RS_USER].of_key);
    rs_free(job->numberings[RS_ITEM].of_key);
    rs_free(job);
    return rs_urm_finish(urm, status, out);
}
