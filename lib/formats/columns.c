/* Which column holds what: by the caller's word first, then by name, then by position and content. */
#include "formats/layout.h"
#include "formats/names.h"

enum { UNDECIDED = -2 };

static const char role_names[RS_N_ROLES][8] = {"user", "item", "value", "time"};

typedef struct {
    const rs_sample *sample;
    const rs_record *header; /* or NULL */
    rs_span header_line;
    rs_layout *layout;
} search;

static bool holds_times(const rs_profile *profile)
{
    return rs_mostly(profile, profile->dates + (int32_t)rs_max(profile->epochs, profile->digit_dates));
}

/* Numbers that would be no date in any of the usual spellings. */
static bool holds_small_numbers(const rs_profile *profile)
{
    return rs_mostly(profile, profile->numbers) && !holds_times(profile) && !rs_mostly(profile, profile->serials);
}

/* A name such as listening_time, above small numbers, is that of a duration. */
static rs_meaning meaning_of(const search *table, int32_t column)
{
    if (!table->header)
        return (rs_meaning){RS_N_ROLES};
    const rs_span name = rs_record_field(table->header, column);
    const rs_meaning meaning = rs_name_meaning(name);
    const bool is_duration = meaning.role == RS_TIME && meaning.is_guess && !rs_names_date(name) &&
                             holds_small_numbers(&table->sample->profiles[column]);
    return is_duration ? (rs_meaning){RS_N_ROLES} : meaning;
}

static bool is_free(const search *table, int32_t column)
{
    for (rs_role role = 0; role < RS_N_ROLES; role++)
        if (table->layout->columns[role] == column)
            return false;
    return true;
}

/* Free, not empty, and with no name that says what it is. */
static bool is_unexplained(const search *table, int32_t column)
{
    if (!is_free(table, column) || table->sample->profiles[column].filled == 0)
        return false;
    const rs_meaning meaning = meaning_of(table, column);
    return meaning.role == RS_N_ROLES && !meaning.is_other;
}

static recsys_status fail_between(const search *table, rs_role role, int32_t first, int32_t second)
{
    if (!table->header)
        return rs_fail(RECSYS_ERROR_FORMAT,
                       "there is no header, and column %d or %d could hold the %ss; set %s_column"
                       "%s",
                       first + 1, second + 1, role_names[role], role_names[role],
                       role == RS_VALUE ? ", and time_column if the other holds times" : "");
    return rs_fail(RECSYS_ERROR_FORMAT, "column " RS_SPAN " or " RS_SPAN " could hold the %ss; set %s_column",
                   RS_SHOW(table->header->fields[first]), RS_SHOW(table->header->fields[second]), role_names[role],
                   role_names[role]);
}

/* The column with this name, or UNDECIDED. The exact name comes before a loose match. */
static recsys_status find_name(const search *table, rs_role role, const char *name, int32_t *found)
{
    *found = UNDECIDED;
    for (int pass = 0; table->header && pass < 2 && *found == UNDECIDED; pass++) {
        for (int32_t column = 0; column < table->layout->width; column++) {
            const rs_span field = table->header->fields[column];
            if (pass == 0 ? !rs_spans_equal(field, rs_span_of(name)) : !rs_names_match(field, name))
                continue;
            if (*found != UNDECIDED)
                return fail_between(table, role, *found, column);
            *found = column;
        }
    }
    return RECSYS_OK;
}

static recsys_status assign_given(const search *table, rs_role role)
{
    const char *given = table->sample->settings->columns[role];
    if (!given || (role >= RS_VALUE && rs_says(given, "none"))) {
        table->layout->columns[role] = given ? RS_NO_COLUMN : UNDECIDED;
        return RECSYS_OK;
    }
    int32_t column = UNDECIDED;
    int64_t number = 0;
    RS_TRY(find_name(table, role, given, &column));
    if (column == UNDECIDED && rs_read_count(rs_span_of(given), &number) && number >= 1 &&
        number <= table->layout->width)
        column = (int32_t)number - 1;
    if (column == UNDECIDED)
        return rs_fail(RECSYS_ERROR_OPTION,
                       "option %s_column=%.64s: no such column among the %d, which count from 1 "
                       "and have %s " RS_SPAN,
                       role_names[role], given, table->layout->width, table->header ? "the header" : "no header above",
                       RS_SHOW(table->header_line));
    if (!is_free(table, column))
        return rs_fail(RECSYS_ERROR_OPTION, "option %s_column=%.64s: that column has another use", role_names[role],
                       given);
    table->layout->columns[role] = column;
    return RECSYS_OK;
}

/* A time column that is empty, or has only times of day, is passed over. */
static bool suits(const search *table, rs_role role, int32_t column)
{
    const rs_profile *profile = &table->sample->profiles[column];
    return role != RS_TIME || (profile->filled > 0 && !rs_mostly(profile, profile->clocks));
}

static recsys_status assign_by_name(const search *table, rs_role role)
{
    int32_t best = UNDECIDED;
    int32_t tied = UNDECIDED;
    int best_rank = INT32_MAX;
    for (int32_t column = 0; column < table->layout->width; column++) {
        const rs_meaning meaning = meaning_of(table, column);
        if (meaning.role != role || meaning.rank > best_rank || !is_free(table, column) || !suits(table, role, column))
            continue;
        tied = meaning.rank == best_rank ? best : UNDECIDED;
        best = column;
        best_rank = meaning.rank;
    }
    table->layout->columns[role] = best;
    return tied == UNDECIDED ? RECSYS_OK : fail_between(table, role, tied, best);
}

typedef bool (*column_test)(const rs_profile *profile, rs_meaning meaning);

/* Counts the unexplained columns that pass `test`, and gives the first two. */
static int32_t find_unexplained(const search *table, column_test test, int32_t found[2])
{
    int32_t count = 0;
    for (int32_t column = 0; column < table->layout->width; column++)
        if (is_unexplained(table, column) && test(&table->sample->profiles[column], meaning_of(table, column)) &&
            count++ < 2)
            found[count - 1] = column;
    return count;
}

static bool could_hold_ids(const rs_profile *profile, rs_meaning meaning)
{
    return meaning.is_id || !rs_mostly(profile, profile->dates);
}

/* Without a header the user comes first, and then the item. Under one, order means nothing: a column of unknown
 * name is taken only if it is the last one left, and is an id or stands beside values or times, which a catalogue of
 * items would lack. */
static recsys_status assign_ids_by_position(const search *table, rs_role role)
{
    int32_t found[2] = {0};
    const int32_t count = find_unexplained(table, could_hold_ids, found);
    const int32_t *columns = table->layout->columns;
    const bool is_log = columns[RS_VALUE] >= 0 || columns[RS_TIME] >= 0;
    const bool is_other_known = columns[role == RS_USER ? RS_ITEM : RS_USER] >= 0;
    if (table->header && !(count == 1 && is_other_known && (is_log || meaning_of(table, found[0]).is_id)))
        return rs_fail(RECSYS_ERROR_FORMAT,
                       "the header " RS_SPAN " has no usual name for the %ss; set user_column and "
                       "item_column, or header=false if it is a row",
                       RS_SHOW(table->header_line), role_names[role]);
    if (count == 0)
        return rs_fail(RECSYS_ERROR_FORMAT, "no column is left for the %ss; set %s_column", role_names[role],
                       role_names[role]);
    const bool skips_empty = !table->header && role == RS_ITEM && found[0] > columns[RS_USER] + 1 &&
                             table->sample->profiles[columns[RS_USER] + 1].filled == 0;
    table->layout->columns[role] = skips_empty ? columns[RS_USER] + 1 : found[0];
    return RECSYS_OK;
}

static bool could_hold_times(const rs_profile *profile, rs_meaning meaning)
{
    return !meaning.is_id && holds_times(profile);
}

static recsys_status assign_time_by_content(const search *table)
{
    int32_t found[2] = {RS_NO_COLUMN};
    if (find_unexplained(table, could_hold_times, found) > 1)
        return fail_between(table, RS_TIME, found[0], found[1]);
    table->layout->columns[RS_TIME] = found[0];
    return RECSYS_OK;
}

static bool holds_no_times(const rs_profile *profile, rs_meaning meaning)
{
    return !meaning.is_id && !holds_times(profile) && !rs_mostly(profile, profile->clocks);
}

static bool could_hold_values(const rs_profile *profile, rs_meaning meaning)
{
    return 2 * (profile->numbers + profile->truths) >= profile->filled && holds_no_times(profile, meaning);
}

/* Without a header, the one column of plain numbers holds the values, if nothing else could be meant. */
static recsys_status check_unnamed_values(const search *table, int32_t column, int32_t first_other)
{
    const rs_profile *profile = &table->sample->profiles[column];
    if (rs_mostly(profile, profile->serials + profile->years))
        return rs_fail(RECSYS_ERROR_FORMAT,
                       "there is no header, and the numbers in column %d could be values or dates; "
                       "set value_column=%d or time_column=%d",
                       column + 1, column + 1, column + 1);
    if (first_other < column && !table->sample->settings->columns[RS_ITEM])
        return fail_between(table, RS_ITEM, table->layout->columns[RS_ITEM], first_other);
    return RECSYS_OK;
}

static recsys_status assign_value_by_content(const search *table)
{
    int32_t numbers[2] = {RS_NO_COLUMN};
    int32_t others[2] = {RS_NO_COLUMN};
    const int32_t count = find_unexplained(table, could_hold_values, numbers);
    if (count > 0 && table->header)
        return rs_fail(RECSYS_ERROR_FORMAT,
                       "column " RS_SPAN " may or may not hold the values; set "
                       "value_column to that name or to none",
                       RS_SHOW(table->header->fields[numbers[0]]));
    if (count > 1)
        return fail_between(table, RS_VALUE, numbers[0], numbers[1]);
    if (!table->header)
        find_unexplained(table, holds_no_times, others);
    /* Words where the values belong may be mistyped values, so the rows get to report them. */
    table->layout->columns[RS_VALUE] = count == 1 ? numbers[0] : others[0];
    return count == 1 ? check_unnamed_values(table, numbers[0], others[0]) : RECSYS_OK;
}

/* A log may start each row with its time, which as a number looks like a user's id. */
static recsys_status check_unnamed_users(const search *table)
{
    const int32_t *columns = table->layout->columns;
    const rs_read_settings *settings = table->sample->settings;
    const rs_profile *users = &table->sample->profiles[columns[RS_USER]];
    if (table->header || settings->columns[RS_USER] || settings->columns[RS_TIME] || columns[RS_TIME] >= 0 ||
        columns[RS_VALUE] < 0 || !rs_mostly(users, users->recent_epochs))
        return RECSYS_OK;
    return rs_fail(RECSYS_ERROR_FORMAT,
                   "there is no header, and the numbers in column %d could be users or times; set user_column=%d or "
                   "time_column=%d",
                   columns[RS_USER] + 1, columns[RS_USER] + 1, columns[RS_USER] + 1);
}

/* The sample's other values settle 1.234. Where they cannot, a semicolon or 11.690 beside 297 raises a doubt. */
static rs_decimal find_decimal(const rs_profile *values, char separator)
{
    const bool has_points = values->styles[RS_NUMBER_POINT] > 0;
    const bool has_commas = values->styles[RS_NUMBER_COMMA] > 0;
    if (has_points != has_commas)
        return has_points ? RS_DECIMAL_POINT : RS_DECIMAL_COMMA;
    const bool looks_grouped = values->round_thousands > 0 && values->styles[RS_NUMBER_WHOLE] > 0;
    return has_points || separator == ';' || (looks_grouped && separator != ',') ? RS_DECIMAL_UNKNOWN
                                                                                 : RS_DECIMAL_LIKELY_POINT;
}

static recsys_status find_time_format(const search *table, int32_t column)
{
    const rs_profile *times = &table->sample->profiles[column];
    const bool is_named_date = table->header && rs_names_date(table->header->fields[column]);
    if (table->header && rs_names_match(table->header->fields[column], "epoch_seconds"))
        table->layout->time_format = RS_TIME_SECONDS;
    else if (rs_mostly(times, times->digit_dates))
        table->layout->time_format = RS_TIME_YYYYMMDD;
    else if (rs_mostly(times, times->serials) && is_named_date)
        table->layout->time_format = RS_TIME_SPREADSHEET;
    else if (rs_mostly(times, times->serials))
        return rs_fail(RECSYS_ERROR_FORMAT,
                       "the times in column %d could be a spreadsheet's day numbers or seconds; "
                       "set time_format=spreadsheet or time_format=seconds",
                       column + 1);
    else if (is_named_date && holds_small_numbers(times)) /* such as 31012024, which would sort wrongly */
        return rs_fail(RECSYS_ERROR_FORMAT,
                       "the numbers in column " RS_SPAN " are not dates in a known form; set time_format=seconds "
                       "to take them as they are, or time_column=none",
                       RS_SHOW(table->header->fields[column]));
    return RECSYS_OK;
}

static recsys_status find_spellings(const search *table)
{
    rs_layout *layout = table->layout;
    const rs_profile *profiles = table->sample->profiles;
    const int32_t time = layout->columns[RS_TIME];
    if (layout->columns[RS_VALUE] >= 0 && layout->decimal == RS_DECIMAL_UNKNOWN)
        layout->decimal = find_decimal(&profiles[layout->columns[RS_VALUE]], layout->separator.bytes[0]);
    layout->clock_column = RS_NO_COLUMN;
    if (time < 0)
        return RECSYS_OK;
    if (time + 1 < layout->width && is_free(table, time + 1) &&
        rs_mostly(&profiles[time + 1], profiles[time + 1].clocks) &&
        (!table->header || meaning_of(table, time + 1).role == RS_TIME))
        layout->clock_column = time + 1;
    return layout->time_format == RS_TIME_AUTO ? find_time_format(table, time) : RECSYS_OK;
}

recsys_status rs_find_columns(rs_sample *sample, int32_t header, rs_layout *layout)
{
    const bool has_header = header != RS_NO_HEADER;
    const search table = {sample, has_header ? rs_sample_record(sample, header) : NULL,
                          rs_sample_line(sample, has_header ? header : sample->count - sample->n_rows), layout};
    int32_t *columns = layout->columns;
    for (rs_role role = 0; role < RS_N_ROLES; role++)
        columns[role] = UNDECIDED;
    for (rs_role role = 0; role < RS_N_ROLES; role++)
        RS_TRY(assign_given(&table, role));
    for (rs_role role = 0; role < RS_N_ROLES; role++)
        if (columns[role] == UNDECIDED)
            RS_TRY(assign_by_name(&table, role));
    for (rs_role role = RS_USER; role <= RS_ITEM; role++)
        if (columns[role] == UNDECIDED)
            RS_TRY(assign_ids_by_position(&table, role));
    if (columns[RS_TIME] == UNDECIDED)
        RS_TRY(assign_time_by_content(&table));
    if (columns[RS_VALUE] == UNDECIDED)
        RS_TRY(assign_value_by_content(&table));
    RS_TRY(check_unnamed_users(&table));
    return find_spellings(&table);
}
