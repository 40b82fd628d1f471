/* An Arrow stream of record batches, read one batch at a time. */
#ifndef RS_ARROW_TABLE_H
#define RS_ARROW_TABLE_H

#include "arrow/column.h"
#include "core/run.h"

/* The options of reading that are about a file's layout. */
#define RS_FILE_OPTIONS "format|encoding|skip_lines|separator|comment|quotes|header"

typedef struct {
    struct ArrowArrayStream *stream;
    struct ArrowSchema schema;
    const rs_run *run;
    struct ArrowArray given;   /* the stream's latest batch */
    struct ArrowArray batch;   /* a slice of that, short enough to stay in the cache; its length is 0 after the last */
    int64_t n_before, n_ahead; /* the rows of earlier batches, and those of `given` from `batch` on */
    int32_t n_columns;
    rs_column *columns; /* attached to the batch */
    rs_span *names;     /* empty for a data frame's unnamed index */
} rs_table;

/* Reads the schema and the first batch; a table without rows is an error. `table` starts zeroed, and is to be closed
 * even after a failure. */
recsys_status rs_table_open(rs_table *table, struct ArrowArrayStream *stream, const rs_run *run);

/* Reports progress, and moves to the next batch that has rows. */
recsys_status rs_table_next(rs_table *table);

void rs_table_close(rs_table *table);

#endif
