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

/* Adds one entry, without a time. */
recsys_status rs_triplets_add(rs_triplets *triplets, int32_t row, int32_t column, float value);

void rs_triplets_free(rs_triplets *triplets);

/* Fills the arrays of `matrix`, whose shape is set, and *times. A row's entries keep their order. The triplets' arrays
 * are freed or taken over one at a time, to keep the peak low. Whether or not it fails, the caller frees all three. */
recsys_status rs_group_by_row(rs_triplets *triplets, int32_t threads, rs_csr *matrix, double **times);

/* Rows in which a column may come more than once. A row's events happened in the order of their times, then of their
 * places, and then of their positions in the row. */
typedef struct {
    rs_csr rows;
    double *times;    /* or NULL */
    uint32_t *places; /* or NULL */
} rs_events;

/* Frees the arrays and zeroes the struct. */
void rs_events_free(rs_events *events);

/* Sorts each row by column, in place; equal columns keep their order. With `keeps_order` it first adds places, if the
 * order in which the events happened would be lost without them. */
recsys_status rs_sort_events(rs_events *events, bool keeps_order, int32_t threads);

/* The same for a matrix, whose order means nothing. `times` may be NULL. */
recsys_status rs_sort_rows(rs_csr *matrix, double *times, int32_t threads);

/* What a repeated cell's value becomes. LAST is the latest by time, and among equal times by position. */
typedef enum { RS_KEEP_LAST, RS_KEEP_SUM, RS_KEEP_MAX, RS_KEEP_NONE } rs_repeat_rule;

typedef struct {
    int32_t row, column;
} rs_cell;

/* How many entries of sorted rows repeat the one before. */
int64_t rs_count_repeats(const rs_csr *matrix);

/* Merges sorted events into `cells` and their latest `times`, which have room for them and may be the events' own
 * arrays. RS_KEEP_SUM needs the cells to have values. Returns false, with *fault set, at a repeat under RS_KEEP_NONE or
 * a sum that is too large for a float. */
bool rs_merge_events(const rs_events *events, rs_repeat_rule rule, rs_csr *cells, double *times, rs_cell *fault);

static inline bool rs_merge_repeats(rs_csr *matrix, double *times, rs_repeat_rule rule, rs_cell *fault)
{
    return rs_merge_events(&(rs_events){*matrix, times}, rule, matrix, times, fault);
}

#endif
