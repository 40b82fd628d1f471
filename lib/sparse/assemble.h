/* From entries in any order to compressed rows, in two steps: group them by row, then sort each row and merge its
 * repeats. An entry may carry a time, in an array beside the values. */
#ifndef RS_SPARSE_ASSEMBLE_H
#define RS_SPARSE_ASSEMBLE_H

#include "sparse/csr.h"

/* Starts zeroed, but for the two flags. */
typedef struct {
    bool has_values, has_times;
    int64_t count, capacity;
    int32_t *rows, *columns;
    float *values;
    double *times;
} rs_triplets;

/* Makes room for `extra` entries after `count`. */
recsys_status rs_triplets_reserve(rs_triplets *triplets, int64_t extra);

void rs_triplets_free(rs_triplets *triplets);

/* Fills the arrays of `matrix`, whose shape is set, and *times. A row's entries keep their order. The triplets' arrays
 * are freed or taken over one at a time, to keep the peak low. Whether or not it fails, the caller frees all three. */
recsys_status rs_group_by_row(rs_triplets *triplets, int32_t threads, rs_csr *matrix, double **times);

/* Sorts each row by column, in place; equal columns keep their order. `times` may be NULL. */
recsys_status rs_sort_rows(rs_csr *matrix, double *times, int32_t threads);

/* What a repeated cell's value becomes. LAST is the latest by time, and among equal times by position. */
typedef enum { RS_KEEP_LAST, RS_KEEP_SUM, RS_KEEP_MAX, RS_KEEP_NONE } rs_repeat_rule;

typedef struct {
    int32_t row, column;
} rs_cell;

/* Merges the repeats in sorted rows, in place; a cell takes its latest time. RS_KEEP_SUM needs `values`. Returns false,
 * with the matrix spoilt and *fault set, at a repeat under RS_KEEP_NONE or a sum that is too large for a float. */
bool rs_merge_repeats(rs_csr *matrix, double *times, rs_repeat_rule rule, rs_cell *fault);

#endif
