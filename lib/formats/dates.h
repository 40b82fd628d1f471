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

#endif
