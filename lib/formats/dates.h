/* Dates and times of day, as seconds since 1970 in UTC. A time without a zone is taken to be in UTC. */
#ifndef RS_FORMATS_DATES_H
#define RS_FORMATS_DATES_H

#include "formats/input.h"

enum { RS_DAY = 86400 };

typedef enum {
    RS_ORDER_UNKNOWN,
    RS_DAY_FIRST,
    RS_MONTH_FIRST,
    RS_YEAR_FIRST,
    RS_EITHER_FIRST,
    RS_N_ORDERS
} rs_date_order;

typedef struct {
    double seconds;
    /* What a date such as 1/2/2024 shows about the order, if that was unknown. */
    rs_date_order shows;
    /* With RS_EITHER_FIRST, `seconds` has the month first, and the day first is this many days later. */
    int32_t swap_days;
    /* For a date such as 24/01/31, a bit for its first number and one for its last. If the year cannot be first, as in
     * 01/31/24, all the first bits. */
    uint32_t firsts, lasts;
} rs_date;

/* Reads 2024-01-31, 2024/01/31, 31.01.2024, 1/31/2024, 31/01/24, 31 Jan 2024 or Jan 31, 2024, with any weekday before
 * it and any clock after it; or 20240131T140509Z, or Wed Jan 31 14:05:09 +0000 2024. */
bool rs_read_date(rs_span text, rs_date_order order, rs_date *date);

/* Reads 14:05, 14:05:09.25 or 2:05 PM, and any zone after it: Z, UTC, GMT, +01, +0100 or +01:00. */
bool rs_read_clock(rs_span text, double *seconds);

/* The number 20240131, with any hour, minute and second after it, as a date from 1900 to 2099. */
bool rs_date_from_digits(double number, double *seconds);

/* What dates such as 1/2/2024 have shown so far. It starts zeroed, and its user frees `swaps`. */
typedef struct {
    int64_t lines[RS_N_ORDERS]; /* the first that shows each order, from 1; or 0 */
    uint32_t firsts, lasts;     /* those of all the dates */
    struct rs_date_swap {
        int64_t entry, days; /* its time is so much later if dates have the day first */
    } * swaps;
    int64_t n_swaps, capacity;
} rs_date_evidence;

recsys_status rs_add_swap(rs_date_evidence *dates, int64_t entry, int64_t days);

static inline recsys_status rs_note_date(rs_date_evidence *dates, const rs_date *date, int64_t line, int64_t entry)
{
    if (!dates->lines[date->shows])
        dates->lines[date->shows] = line;
    dates->firsts |= date->firsts;
    dates->lasts |= date->lasts;
    return date->shows == RS_EITHER_FIRST ? rs_add_swap(dates, entry, date->swap_days) : RECSYS_OK;
}

/* Adds the evidence of a later stretch, whose lines and entries count from its start. */
recsys_status rs_merge_dates(rs_date_evidence *all, const rs_date_evidence *own, int64_t line, int64_t entry);

/* One date such as 31/01/2024, anywhere, settles them all, and *order. */
recsys_status rs_settle_dates(const rs_date_evidence *dates, double *times, int32_t *order);

#endif
