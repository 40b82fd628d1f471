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

/* Numbers a column's ids by first appearance, in two steps for each batch: any number of threads find those that are
 * known, and then one adds the rest in order. Its user sets the first three, and frees `of_key`. */
typedef struct {
    const rs_column *column;
    rs_ids *ids;
    bool keeps_na;
    int32_t *of_key; /* the index of each word of the dictionary, or -1 until a row has it; or NULL */
} rs_numbering;

/* For each new array, which has `n_rows`. */
recsys_status rs_numbering_start(rs_numbering *numbering, int64_t n_rows);

/* Sets indices[first] to indices[end - 1], with -1 for an id that is not known. */
void rs_numbering_find(const rs_numbering *numbering, const rs_rows *rows, int64_t first, int64_t end,
                       int32_t *indices);

/* Replaces each -1. */
recsys_status rs_numbering_add(const rs_numbering *numbering, const rs_rows *rows, int32_t *indices);

#endif
