#include "formats/dates.h"

#include <inttypes.h>
#include <math.h>

typedef struct {
    const char *at, *end;
} cursor;

static bool take(cursor *text, char wanted)
{
    const bool found = text->at < text->end && *text->at == wanted;
    text->at += found;
    return found;
}

/* Takes up to `most` digits, and returns how many there were. */
static int take_digits(cursor *text, int most, int *value)
{
    int count = 0;
    for (*value = 0; count < most && text->at < text->end && rs_is_digit(*text->at); count++)
        *value = 10 * *value + (*text->at++ - '0');
    return count;
}

/* Takes a word if it is in `list` ("a|b|c"), and returns its position or -1. */
static int32_t take_word(cursor *text, const char *list)
{
    size_t length = 0;
    while (text->at + length < text->end && rs_is_letter(text->at[length]))
        length++;
    const int32_t position = length > 0 ? rs_find_bytes(list, text->at, length) : -1;
    text->at += position < 0 ? 0 : length;
    return position;
}

static bool is_date(int year, int month, int day)
{
    static const int lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    const bool is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    return year >= 1 && month >= 1 && month <= 12 && day >= 1 && day <= lengths[month - 1] + (month == 2 && is_leap);
}

/* Years are counted from March, so that a leap day comes last, and five months then always have 153 days. */
static int days_since_1970(int year, int month, int day)
{
    const int years = year - (month <= 2);
    const int months = (month + 9) % 12;
    return 365 * years + years / 4 - years / 100 + years / 400 + (153 * months + 2) / 5 + day - 719469;
}

static bool take_zone(cursor *text, double *seconds)
{
    take(text, ' ');
    take_word(text, "z|utc|gmt");
    take(text, ' ');
    const bool is_east = take(text, '+');
    if (!is_east && !take(text, '-'))
        return true;
    int hours = 0;
    int minutes = 0;
    const int n_digits = take_digits(text, 2, &hours);
    take(text, ':');
    const bool is_valid = n_digits > 0 && take_digits(text, 2, &minutes) != 1 && hours <= 14 && minutes < 60;
    *seconds += (is_east ? -60 : 60) * (60 * hours + minutes);
    take(text, ' ');
    take_word(text, "utc");
    return is_valid;
}

static double take_fraction(cursor *text)
{
    int digits = 0;
    if (!take(text, '.') && !take(text, ','))
        return 0;
    const int count = take_digits(text, 9, &digits);
    while (text->at < text->end && rs_is_digit(*text->at))
        text->at++;
    return digits / pow(10, count);
}

/* After the T of ISO 8601, the colons may be left out. */
static bool take_clock(cursor *text, bool needs_colons, double *seconds)
{
    int hour = 0;
    int minute = 0;
    int second = 0;
    if (take_digits(text, 2, &hour) == 0 || (!take(text, ':') && needs_colons) || take_digits(text, 2, &minute) != 2)
        return false;
    const bool has_seconds = take(text, ':') || (!needs_colons && text->at < text->end && rs_is_digit(*text->at));
    if (has_seconds && take_digits(text, 2, &second) != 2)
        return false;
    const double fraction = has_seconds ? take_fraction(text) : 0;
    take(text, ' ');
    const int32_t half = take_word(text, "am|pm");
    if (hour > (half < 0 ? 23 : 12) || minute > 59 || second > 60)
        return false;
    if (half >= 0)
        hour = hour % 12 + 12 * half;
    *seconds = 3600 * hour + 60 * minute + second + fraction;
    return take_zone(text, seconds);
}

bool rs_read_clock(rs_span text, double *seconds)
{
    cursor rest = {text.bytes, text.bytes + text.length};
    return take_clock(&rest, true, seconds) && rest.at == rest.end;
}

/* One of a date's three parts. */
typedef struct {
    int value;
    int n_digits; /* 0 for a month's name */
} part;

static bool take_part(cursor *text, part *out)
{
    out->n_digits = take_digits(text, 4, &out->value);
    if (out->n_digits > 0)
        return out->n_digits != 3;
    const int32_t position = take_word(text, "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|january|february|march|"
                                             "april|may|june|july|august|september|october|november|december");
    out->value = position < 0 ? 9 : position % 12 + 1;
    return position >= 0 || take_word(text, "sept") == 0;
}

/* Takes what stands between two parts, and returns it, or 0. */
static char take_divider(cursor *text)
{
    for (const char *divider = "-/., "; *divider; divider++) {
        if (take(text, *divider)) {
            take(text, ' ');
            return *divider;
        }
    }
    return 0;
}

static bool set_day(rs_date *date, int year, int month, int day)
{
    if (!is_date(year, month, day))
        return false;
    date->seconds = (double)days_since_1970(year, month, day) * RS_DAY;
    return true;
}

static bool set_day_in_order(rs_date *date, int year, int first, int second, rs_date_order order)
{
    if (order == RS_ORDER_UNKNOWN && first != second) {
        date->shows = second > 12 ? RS_MONTH_FIRST : RS_EITHER_FIRST;
        order = date->shows = first > 12 ? RS_DAY_FIRST : date->shows;
    }
    if (order == RS_EITHER_FIRST)
        date->swap_days = days_since_1970(year, second, first) - days_since_1970(year, first, second);
    return order == RS_DAY_FIRST ? set_day(date, year, second, first) : set_day(date, year, first, second);
}

/* Two digits run from 1969, as in POSIX. */
static int full_year(part year)
{
    return year.n_digits == 4 ? year.value : 1969 + (year.value + 31) % 100;
}

static bool set_parts(rs_date *date, const part parts[3], char divider, rs_date_order order)
{
    const bool has_name = parts[0].n_digits == 0 || parts[1].n_digits == 0;
    if (parts[1].n_digits == 4 || parts[2].n_digits == 0 || (!has_name && !strchr("-/.", divider)))
        return false;
    if (parts[0].n_digits == 4)
        return set_day(date, parts[0].value, parts[1].value, parts[2].value);

    if (order == RS_YEAR_FIRST && !has_name)
        return parts[0].n_digits == 2 && parts[2].n_digits < 4 &&
               set_day(date, full_year(parts[0]), parts[1].value, parts[2].value);

    /* In 21-03-15 the year is as likely first as last. */
    if (parts[2].n_digits == 1 || (parts[2].n_digits == 2 && !has_name && divider == '-'))
        return false;
    const int year = full_year(parts[2]);
    if (order == RS_ORDER_UNKNOWN && !has_name && parts[2].n_digits == 2) {
        const bool may_lead = parts[0].n_digits == 2 && is_date(full_year(parts[0]), parts[1].value, parts[2].value);
        date->firsts = may_lead ? 1U << parts[0].value % 32 : UINT32_MAX;
        date->lasts = may_lead ? 1U << parts[2].value : 0;
    }
    if (has_name)
        order = parts[0].n_digits == 0 ? RS_MONTH_FIRST : RS_DAY_FIRST;
    else if (divider == '.' && order == RS_ORDER_UNKNOWN)
        order = RS_DAY_FIRST;
    return set_day_in_order(date, year, parts[0].value, parts[1].value, order);
}

/* Three parts with dividers, where a clock may stand before the year; or eight digits. */
static bool take_parts(cursor *text, part parts[3], char *divider, double *clock)
{
    if (!take_part(text, &parts[0]))
        return false;
    *divider = take_divider(text);
    if (!*divider) {
        parts[1].n_digits = take_digits(text, 2, &parts[1].value);
        parts[2].n_digits = take_digits(text, 2, &parts[2].value);
        return parts[0].n_digits == 4 && parts[2].n_digits == 2;
    }
    if (!take_part(text, &parts[1]) || !take_divider(text))
        return false;
    const bool has_clock = parts[0].n_digits == 0 && text->end - text->at > 2 && text->at[2] == ':';
    return (!has_clock || take_clock(text, true, clock)) && take_part(text, &parts[2]);
}

bool rs_read_date(rs_span text, rs_date_order order, rs_date *date)
{
    cursor rest = {text.bytes, text.bytes + text.length};
    part parts[3];
    char divider = 0;
    double clock = 0;
    *date = (rs_date){0};
    if (take_word(&rest, "mon|tue|wed|thu|fri|sat|sun|monday|tuesday|wednesday|thursday|friday|saturday|sunday") >= 0)
        take_divider(&rest);
    if (!take_parts(&rest, parts, &divider, &clock) || !set_parts(date, parts, divider, order))
        return false;
    const bool is_iso = take(&rest, 'T') || take(&rest, 't');
    if ((is_iso || take_divider(&rest)) && !take_clock(&rest, !is_iso && divider, &clock))
        return false;
    date->seconds += clock;
    return rest.at == rest.end;
}

bool rs_date_from_digits(double number, double *seconds)
{
    while (number >= 19e6 && number < 1e13 && number == floor(number))
        number *= 100;
    if (number < 19e12 || number >= 21e12 || number != floor(number))
        return false;
    const int day = (int)((int64_t)number / 1000000);
    const int clock = (int)((int64_t)number % 1000000);
    const int hour = clock / 10000;
    const int minute = clock / 100 % 100;
    *seconds = (double)days_since_1970(day / 10000, day / 100 % 100, day % 100) * RS_DAY + 3600 * hour + 60 * minute +
               clock % 100;
    return is_date(day / 10000, day / 100 % 100, day % 100) && hour < 24 && minute < 60 && clock % 100 <= 60;
}

recsys_status rs_add_swap(rs_date_evidence *dates, int64_t entry, int64_t days)
{
    RS_TRY(rs_reserve(&dates->swaps, &dates->capacity, dates->n_swaps + 1, sizeof *dates->swaps));
    dates->swaps[dates->n_swaps++] = (struct rs_date_swap){entry, days};
    return RECSYS_OK;
}

recsys_status rs_merge_dates(rs_date_evidence *all, const rs_date_evidence *own, int64_t line, int64_t entry)
{
    for (rs_date_order order = 0; order < RS_N_ORDERS; order++)
        if (!all->lines[order] && own->lines[order])
            all->lines[order] = line + own->lines[order] - 1;
    all->firsts |= own->firsts;
    all->lasts |= own->lasts;
    for (int64_t k = 0; k < own->n_swaps && !all->lines[RS_MONTH_FIRST]; k++)
        RS_TRY(rs_add_swap(all, entry + own->swaps[k].entry, own->swaps[k].days));
    return RECSYS_OK;
}

recsys_status rs_settle_dates(const rs_date_evidence *dates, double *times, int32_t *order)
{
    const int64_t *lines = dates->lines;
    if (__builtin_popcount(dates->lasts) > __builtin_popcount(dates->firsts)) /* more years than days */
        return rs_refuse("the dates have years of two digits, which could come first or last; set date_order to "
                         "year_first, day_first or month_first");
    if (lines[RS_DAY_FIRST] && lines[RS_MONTH_FIRST])
        return rs_refuse("the date on line %" PRId64 " has the day first, but that on line %" PRId64
                         " the month; set date_order",
                         lines[RS_DAY_FIRST], lines[RS_MONTH_FIRST]);
    if (lines[RS_EITHER_FIRST] && !lines[RS_DAY_FIRST] && !lines[RS_MONTH_FIRST])
        return rs_refuse("line %" PRId64 ": the date could have the day or the month first, and no other shows which; "
                         "set date_order=day_first or date_order=month_first",
                         lines[RS_EITHER_FIRST]);
    for (int64_t k = 0; lines[RS_DAY_FIRST] && k < dates->n_swaps; k++)
        times[dates->swaps[k].entry] += (double)dates->swaps[k].days * RS_DAY;
    if (lines[RS_DAY_FIRST] || lines[RS_MONTH_FIRST])
        *order = lines[RS_DAY_FIRST] ? RS_DAY_FIRST : RS_MONTH_FIRST;
    return RECSYS_OK;
}
