/* A stretch of a delimited file, parsed by one thread. The id tables are only read meanwhile. */
#ifndef RS_FORMATS_PIECE_H
#define RS_FORMATS_PIECE_H

#include "formats/row.h"

typedef struct {
    rs_span field;
    int32_t index; /* once the piece is entered */
} rs_new_id;

/* The ids that were not in the table, in order. An entry refers to number k as -1 - k. */
typedef struct {
    rs_new_id *ids;
    int64_t count, capacity;
} rs_new_ids;

/* An entry whose time is `days` later if dates have the day first. */
typedef struct {
    int64_t entry;
    int32_t days;
} rs_swap;

/* What dates such as 1/2/2024 have shown so far. */
typedef struct {
    int64_t lines[RS_N_ORDERS]; /* the first that shows each order, from 1; or 0 */
    uint32_t firsts, lasts;     /* those of all the dates */
    rs_swap *swaps;
    int64_t n_swaps, capacity;
} rs_date_evidence;

/* Lines and entries count from the piece's start. A piece keeps its memory from one window to the next. */
typedef struct {
    const char *start, *limit; /* it takes the records that start between these */
    const char *stop;          /* where the next record starts */
    int64_t n_lines;           /* before `stop` */
    rs_verdict verdict;        /* why it stopped early, or RS_ROW_ENTRY */
    int64_t n_skipped;
    rs_triplets entries;
    rs_new_ids new_ids[2];
    rs_date_evidence dates;
    bool is_entered; /* its entries wait to be copied to `place` among the file's */
    int64_t place;
} rs_piece;

/* Fails only for want of memory. */
recsys_status rs_piece_parse(rs_piece *piece, const rs_reader *reader, const rs_layout *layout);

/* Numbers the new ids, sets aside room for the entries, and moves the reader past the piece. Pieces must be entered one
 * at a time, in order. */
recsys_status rs_piece_enter(rs_piece *piece, rs_reader *reader);

/* Copies the entries to their room, if any wait. Any number of pieces may do so at once. */
void rs_piece_unload(rs_piece *piece, const rs_triplets *all);

void rs_piece_free(rs_piece *piece);

recsys_status rs_date_evidence_add(rs_date_evidence *dates, rs_swap swap);

#endif
