/* A column's cells as ids. */
#ifndef RS_ARROW_IDS_H
#define RS_ARROW_IDS_H

#include "arrow/column.h"

/* Rows of the current array. */
typedef struct {
    int64_t count;
    const int64_t *listed; /* NULL for the first `count` */
    int64_t n_before;      /* in earlier arrays, for messages */
} rs_rows;

static inline int64_t rs_row_number(const rs_rows *rows, int64_t k)
{
    return rows->listed ? rows->listed[k] : k;
}

/* Fails unless the column's type can hold ids. */
recsys_status rs_column_check_ids(const rs_column *column);

/* The id at a place that rs_cell_at gave, or an error that says why there is none. */
recsys_status rs_cell_id(const rs_column *column, int64_t at, bool keeps_na, char buffer[RS_CELL_SIZE], rs_span *id);

/* The index of each row's id, which is added to `ids` if it is new. */
recsys_status rs_column_number_ids(const rs_column *column, const rs_rows *rows, bool keeps_na, rs_ids *ids,
                                   int32_t *indices);

#endif
