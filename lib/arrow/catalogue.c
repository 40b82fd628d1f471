/* A catalogue from an Arrow table. Its cells go to the builder as a file's would, but for dates and lists. */
#include "arrow/ids.h"
#include "arrow/table.h"
#include "catalogue/builder.h"
#include "catalogue/labels.h"
#include "formats/names.h"
#include "formats/record.h"

typedef struct {
    rs_read_settings settings; /* first, for the table's offsets */
    rs_catalogue_builder builder;
    rs_table table;
    int32_t ids;
    int32_t places[RS_MAX_COLUMNS]; /* of the catalogue's columns in the table; -1 if ignored */
} catalogue_reader;

static const rs_option rows[] = {
    RS_SPLITTING_OPTIONS,
    {"item_column", RS_TEXT, RS_FIELD(columns[RS_ITEM]), "auto"},
    RS_KIND_OPTIONS(offsetof(catalogue_reader, builder.settings)),
};
static const recsys_option_table option_table = {"recsys_catalogue_from_arrow", rows, RS_COUNT(rows)};

/* A list's elements are labels as they stand. Lists of fractions, such as embeddings, are not. */
static bool holds_features(const rs_column *column)
{
    if (column->type.kind != RS_ARROW_LIST)
        return column->type.kind != RS_ARROW_OTHER;
    const rs_arrow_kind kind = rs_column_of(column->schema->children[0]).type.kind;
    return kind == RS_ARROW_NULL || (kind >= RS_ARROW_STRING && kind <= RS_ARROW_UNSIGNED);
}

static bool is_ignored(const catalogue_reader *job, int32_t place)
{
    for (rs_span names = rs_span_of(job->builder.settings.names[RS_IGNORED]); names.length > 0;) {
        char name[RS_NAME_SIZE];
        const rs_span part = rs_take_part(&names, ',');
        rs_format(name, sizeof name, "%.*s", RS_SHOW(part));
        int32_t found = -1;
        if (rs_find_name(job->table.names, job->table.n_columns, name, &found) == 1 && found == place)
            return true;
    }
    return false;
}

static recsys_status take_columns(catalogue_reader *job)
{
    const rs_table *table = &job->table;
    RS_TRY(rs_find_id_column(table->names, table->n_columns, job->settings.columns[RS_ITEM], &job->ids));
    RS_TRY(rs_column_check_ids(&table->columns[job->ids]));
    RS_TRY(rs_builder_start(&job->builder, table->n_columns));
    for (int32_t place = 0; place < table->n_columns; place++) {
        const rs_column *column = &table->columns[place];
        const int32_t own = job->builder.catalogue->n_columns;
        if (place == job->ids || table->names[place].length == 0)
            continue;
        const rs_column_kind kind = column->type.kind == RS_ARROW_LIST    ? RS_CATEGORY
                                    : column->type.kind >= RS_ARROW_CLOCK ? RS_NUMBERS
                                                                          : RS_KIND_UNKNOWN;
        RS_TRY(rs_builder_add_column(&job->builder, table->names[place], kind));
        job->places[own] = is_ignored(job, place) ? -1 : place;
        if (job->places[own] >= 0 && !holds_features(column))
            return rs_column_refuse(column, "features; the option ignore leaves it out");
    }
    return RECSYS_OK;
}

static recsys_status add_cell(catalogue_reader *job, int32_t item, int32_t own, const rs_column *column, int64_t at)
{
    if (at < 0)
        return RECSYS_OK;
    if (column->type.kind >= RS_ARROW_CLOCK || column->type.kind == RS_ARROW_FLOAT ||
        column->type.kind == RS_ARROW_DECIMAL)
        return rs_builder_add_number(&job->builder, item, own, rs_cell_number(column, at));
    char buffer[RS_CELL_SIZE];
    const rs_span text = rs_cell_text(column, at, buffer);
    if (!job->settings.keep_na_ids && rs_is_na(text, NULL))
        return RECSYS_OK;
    return rs_builder_add_text(&job->builder, item, own, text);
}

/* `items` has each row's item, or -1. */
static recsys_status add_column(catalogue_reader *job, int32_t own, const int32_t *items)
{
    const rs_column *column = &job->table.columns[job->places[own]];
    const bool is_list = column->type.kind == RS_ARROW_LIST;
    rs_column elements = {0};
    if (is_list) {
        elements = rs_column_of(column->schema->children[0]);
        RS_TRY(rs_column_attach(&elements, NULL, column->values->children[0]));
    }
    for (int64_t row = 0; row < job->table.batch.length; row++) {
        const int64_t at = items[row] < 0 ? -1 : rs_cell_at(column, row);
        if (!is_list || at < 0) {
            RS_TRY(add_cell(job, items[row], own, column, at));
            continue;
        }
        const int64_t end = rs_arrow_integer(column->type, column->values->buffers[1], at + 1);
        for (int64_t k = rs_arrow_integer(column->type, column->values->buffers[1], at); k < end; k++)
            RS_TRY(add_cell(job, items[row], own, &elements, rs_cell_at(&elements, k)));
    }
    return RECSYS_OK;
}

static recsys_status add_batch(catalogue_reader *job, int32_t *items)
{
    recsys_catalogue *catalogue = job->builder.catalogue;
    const rs_column *ids = &job->table.columns[job->ids];
    for (int64_t row = 0; row < job->table.batch.length; row++) {
        char buffer[RS_CELL_SIZE];
        rs_span id;
        const recsys_status status = rs_cell_id(ids, rs_cell_at(ids, row), job->settings.keep_na_ids, buffer, &id);
        items[row] = -1;
        if (status == RECSYS_OK)
            RS_TRY(rs_ids_add(catalogue->item_ids, id, &items[row]));
        else if (job->settings.skip_bad_rows)
            catalogue->n_skipped++;
        else
            return rs_column_blame(ids, job->table.n_before + row, status);
    }
    for (int32_t own = 0; own < catalogue->n_columns; own++)
        if (job->places[own] >= 0)
            RS_TRY(add_column(job, own, items));
    return RECSYS_OK;
}

static recsys_status read_table(catalogue_reader *job, struct ArrowArrayStream *stream, const recsys_options *options)
{
    RS_TRY(rs_read_settings_read(options, &option_table, &job->settings));
    RS_TRY(rs_options_refuse(options, RS_FILE_OPTIONS, "an Arrow table"));
    job->builder.settings.decimal = job->settings.decimal;
    job->builder.settings.date_order = job->settings.date_order;
    RS_TRY(rs_table_open(&job->table, stream, &job->settings.build.run));
    RS_TRY(take_columns(job));
    while (job->table.batch.length > 0) {
        int32_t *items = NULL;
        RS_TRY(RS_ALLOC(items, job->table.batch.length));
        const recsys_status status = add_batch(job, items);
        rs_free(items);
        RS_TRY(status);
        RS_TRY(rs_table_next(&job->table));
    }
    return RECSYS_OK;
}

recsys_status recsys_catalogue_from_arrow(struct ArrowArrayStream *table, const recsys_options *options,
                                          recsys_catalogue **out)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(table);
    RS_REQUIRE(out);
    catalogue_reader *job = NULL;
    RS_TRY(RS_CALLOC(job, 1));
    const recsys_status status = rs_builder_finish(&job->builder, read_table(job, table, options), out);
    rs_table_close(&job->table);
    rs_free(job);
    return status;
}
