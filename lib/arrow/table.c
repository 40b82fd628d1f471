#include "arrow/table.h"

#include "core/memory.h"
#include "core/watch.h"
#include "formats/record.h"

#include <errno.h>
#include <math.h>

enum { MAX_BATCH = 1 << 18 };

static recsys_status check_call(struct ArrowArrayStream *stream, int error)
{
    if (error == 0)
        return RECSYS_OK;
    const char *message = stream->get_last_error(stream);
    return rs_fail(error == ENOMEM ? RECSYS_ERROR_MEMORY : RECSYS_ERROR_IO, "the Arrow stream failed with error %d: %s",
                   error, message ? message : "it gives no reason");
}

recsys_status rs_table_open(rs_table *table, struct ArrowArrayStream *stream, const rs_run *run)
{
    if (!stream->release)
        return rs_fail(RECSYS_ERROR_ARGUMENT, "the Arrow stream has been released");
    table->stream = stream;
    table->run = run;
    struct ArrowSchema schema = {0};
    RS_TRY(check_call(stream, stream->get_schema(stream, &schema)));
    table->schema = schema;
    if (strcmp(schema.format, "+s") != 0 || schema.n_children == 0)
        return rs_fail(RECSYS_ERROR_FORMAT, "the Arrow stream, of type \"%.40s\", is no table with columns",
                       schema.format);
    if (schema.n_children > RS_MAX_COLUMNS)
        return rs_fail(RECSYS_ERROR_LIMIT, "there are more columns than the limit of %d", RS_MAX_COLUMNS);

    table->n_columns = (int32_t)schema.n_children;
    RS_TRY(RS_ALLOC(table->columns, table->n_columns));
    RS_TRY(RS_ALLOC(table->names, table->n_columns));
    for (int32_t k = 0; k < table->n_columns; k++) {
        static const char pandas_index[] = "__index_level_";
        table->columns[k] = rs_column_of(schema.children[k]);
        const char *name = table->columns[k].name;
        table->names[k] = rs_span_of(strncmp(name, pandas_index, sizeof pandas_index - 1) == 0 ? "" : name);
    }
    RS_TRY(rs_table_next(table));
    return table->batch.length > 0 ? RECSYS_OK : rs_fail(RECSYS_ERROR_DATA, "the table has no rows");
}

static void drop_given(rs_table *table)
{
    if (table->given.release)
        table->given.release(&table->given);
    table->given = (struct ArrowArray){0};
}

static recsys_status take_given(rs_table *table)
{
    do {
        drop_given(table);
        struct ArrowArray next = {0};
        RS_TRY(check_call(table->stream, table->stream->get_next(table->stream, &next)));
        if (!next.release)
            return RECSYS_OK;
        table->given = next;
    } while (table->given.length == 0);

    const struct ArrowArray *given = &table->given;
    if (given->n_children != table->n_columns || given->n_buffers < 1 || given->length < 0 || given->offset < 0)
        return rs_fail(RECSYS_ERROR_ARGUMENT, "a batch of the Arrow stream is not laid out as its schema says");
    table->n_ahead = given->length;
    return RECSYS_OK;
}

recsys_status rs_table_next(rs_table *table)
{
    struct ArrowArray *batch = &table->batch;
    table->n_before += batch->length;
    table->n_ahead -= batch->length;
    if (table->n_ahead == 0)
        RS_TRY(take_given(table));
    *batch = table->given;
    batch->offset += batch->length - table->n_ahead;
    batch->length = rs_min(table->n_ahead, MAX_BATCH);
    for (int32_t k = 0; batch->release && k < table->n_columns; k++)
        RS_TRY(rs_column_attach(&table->columns[k], batch, batch->children[k]));
    return rs_watch_report(&(rs_watch){table->run, table->n_before + table->n_ahead}, table->n_before, NAN);
}

void rs_table_close(rs_table *table)
{
    drop_given(table);
    if (table->schema.release)
        table->schema.release(&table->schema);
    rs_free(table->columns);
    rs_free(table->names);
}
