/* Which column holds what: by the caller's word first, then by name, then by position and content. */
#include "formats/layout.h"
#include "formats/names.h"

enum { UNDECIDED = -2 };

static const char role_names[RS_N_ROLES][8] = {"user", "item", "value", "time", "event"};

typedef struct {
    const rs_profile *profiles;
    rs_read_settings *settings;
    const rs_record *header; /* or NULL */
    rs_span top_line;        /* the header, or else the first row */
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
                             holds_small_numbers(&table->profiles[column]);
    return is_duration ? (rs_meaning){RS_N_ROLES} : meaning;
}

static bool is_free(const search *table, int32_t column)
{
    for (rs_role role = 0; role < RS_N_ROLES; role++)
        if (table->layout->columns[role] == column)
            return false;
    return true;
}

static recsys_status fail_between(const search *table, rs_role role, int32_t first, int32_t second)
{
    return rs_refuse("column " RS_SPAN " or " RS_SPAN " could hold the %ss; set %s_column",
                     RS_SHOW(table->header->fields[first]), RS_SHOW(table->header->fields[second]), role_names[role],
                     role_names[role]);
}

static recsys_status assign_given(const search *table, rs_role role)
{
    const char *given = table->settings->columns[role];
    if (!given || (role >= RS_VALUE && rs_says(given, "none"))) {
        table->layout->columns[role] = given ? RS_NO_COLUMN : UNDECIDED;
        return RECSYS_OK;
    }
    int64_t number = 0;
    const bool is_place = rs_read_count(rs_span_of(given), &number) && number >= 1 && number <= table->layout->width;
    int32_t column = is_place ? (int32_t)number - 1 : UNDECIDED;
    const char *fault = NULL;
    if (table->header && rs_find_name(table->header->fields, table->layout->width, given, &column) > 1)
        fault = "several columns have that name, so give a number";
    else if (column == UNDECIDED)
        fault = "there is no such column";
    else if (is_place && column != number - 1)
        fault = "that is one column's name and another's number, so drop the header with skip_lines";
    else if (!is_free(table, column))
        fault = "that column has another use";
    table->layout->columns[role] = column;
    return !fault ? RECSYS_OK
                  : rs_fail(RECSYS_ERROR_OPTION,
                            "option %s_column=%.64s: %s; the %d columns count from 1, and have %s " RS_SPAN,
                            role_names[role], given, fault, table->layout->width,
                            table->header ? "the header" : "no header above", RS_SHOW(table->top_line));
}

/* A time column that is empty, or has only times of day, is passed over. */
static recsys_status assign_by_name(const search *table, rs_role role)
{
    int32_t best = UNDECIDED;
    int32_t tied = UNDECIDED;
    int best_rank = INT32_MAX;
    for (int32_t column = 0; column < table->layout->width; column++) {
        const rs_meaning meaning = meaning_of(table, column);
        const rs_profile *profile = &table->profiles[column];
        if (meaning.role != role || meaning.rank > best_rank || !is_free(table, column) ||
            (role == RS_TIME && (profile->filled == 0 || rs_mostly(profile, profile->clocks))))
            continue;
        tied = meaning.rank == best_rank ? best : UNDECIDED;
        best = column;
        best_rank = meaning.rank;
    }
    table->layout->columns[role] = best;
    return tied == UNDECIDED ? RECSYS_OK : fail_between(table, role, tied, best);
}

/* What a column could hold, by its content alone. */
static bool could_hold(const rs_profile *profile, rs_role role)
{
    if (role == RS_VALUE)
        return 2 * (profile->numbers + profile->truths) >= profile->filled && !holds_times(profile);
    return role == RS_TIME ? holds_times(profile)
                           : 2 * (profile->dates + profile->clocks + profile->fractions) <= profile->filled;
}

/* Counts the free columns of unknown name that could hold `role`, and gives the first two. */
static int32_t find_unexplained(const search *table, rs_role role, int32_t found[2])
{
    int32_t count = 0;
    found[0] = RS_NO_COLUMN;
    for (int32_t column = 0; column < table->layout->width; column++) {
        const rs_meaning meaning = meaning_of(table, column);
        if (is_free(table, column) && table->profiles[column].filled > 0 && meaning.role == RS_N_ROLES &&
            !meaning.is_other && (meaning.is_id ? role <= RS_ITEM : could_hold(&table->profiles[column], role)) &&
            count++ < 2)
            found[count - 1] = column;
    }
    return count;
}

/* Past the first column there are only ratings, or ones and zeros, and most are under names that mean nothing. */
static bool is_wide(const search *table)
{
    int32_t found[2];
    for (int32_t column = 1; column < table->layout->width; column++)
        if (column != table->layout->columns[RS_USER] &&
            (table->profiles[column].above_ten > 0 || !could_hold(&table->profiles[column], RS_VALUE)))
            return false;
    return !table->settings->columns[RS_ITEM] && table->layout->columns[RS_VALUE] < 0 &&
           find_unexplained(table, RS_VALUE, found) > 1;
}

/* A column of unknown name holds ids only if it is the last one left, and is called an id or has its usual place in a
 * log, which a catalogue of items is not. It never holds the values unasked. */
static recsys_status assign_under_header(const search *table)
{
    int32_t *columns = table->layout->columns;
    int32_t found[2];
    for (rs_role role = 0; role < RS_EVENT; role++)
        if (columns[role] == UNDECIDED)
            RS_TRY(assign_by_name(table, role));
    if (is_wide(table))
        return rs_refuse(
            "the header " RS_SPAN
            " seems to have a column for each item; reshape such a wide table to a row for each user and item",
            RS_SHOW(table->top_line));
    for (rs_role role = RS_USER; role <= RS_ITEM; role++) {
        if (columns[role] != UNDECIDED)
            continue;
        const bool is_log = columns[RS_VALUE] >= 0 || columns[RS_TIME] >= 0;
        if (find_unexplained(table, role, found) != 1 || columns[RS_ITEM - role] < 0 ||
            !(meaning_of(table, found[0]).is_id ||
              (is_log && found[0] - columns[RS_ITEM - role] == (role == RS_USER ? -1 : 1))))
            return rs_refuse(
                "the header " RS_SPAN
                " has no usual name for the %ss; set user_column and item_column, if one column holds each",
                RS_SHOW(table->top_line), role_names[role]);
        columns[role] = found[0];
    }
    for (int32_t column = 0; column < table->layout->width && columns[RS_EVENT] == UNDECIDED; column++)
        if (is_free(table, column) && meaning_of(table, column).is_event)
            columns[RS_EVENT] = column;
    if (columns[RS_TIME] == UNDECIDED) {
        if (find_unexplained(table, RS_TIME, found) > 1)
            return fail_between(table, RS_TIME, found[0], found[1]);
        columns[RS_TIME] = found[0];
    }
    if (columns[RS_VALUE] == UNDECIDED && find_unexplained(table, RS_VALUE, found) > 0)
        return rs_refuse("column " RS_SPAN " may or may not hold the values; set value_column to that name or to none",
                         RS_SHOW(table->header->fields[found[0]]));
    return RECSYS_OK;
}

/* Without a header the user comes first, then the item, and then a value, a time or both. A role that is set to none
 * may still have its column there. Other columns are passed over only where the caller has placed the ids. These two
 * return why the layout is not such, or NULL. */
static const char *assign_plain_rest(const search *table, bool are_ids_given)
{
    int32_t *columns = table->layout->columns;
    const rs_profile *users = &table->profiles[columns[RS_USER]];
    int32_t counts[RS_N_ROLES] = {0};
    for (int32_t column = 0; column < table->layout->width; column++) {
        const rs_profile *profile = &table->profiles[column];
        const rs_role role = holds_times(profile) ? RS_TIME : RS_VALUE;
        const bool is_clock = column > 0 && rs_mostly(profile, profile->clocks) && holds_times(profile - 1);
        if (!is_free(table, column) || profile->filled == 0 || is_clock ||
            (are_ids_given && table->settings->columns[role]))
            continue;
        if (counts[role]++ > 0 || columns[role] >= 0 || (role == RS_VALUE && columns[RS_EVENT] >= 0) ||
            (column < columns[RS_ITEM] && (role == RS_VALUE || !are_ids_given)))
            return "there are other columns";
        if (role == RS_VALUE && !table->settings->columns[RS_USER] && users->rises == users->filled &&
            users->filled > 3 && (profile->above_ten > 0 || profile->numbers == 0))
            return "the first column could number the rows";
        if (columns[role] == UNDECIDED &&
            (!could_hold(profile, role) || rs_mostly(profile, profile->serials + profile->years)))
            return "words or what could be dates stand where the values belong";
        columns[role] = columns[role] == UNDECIDED ? column : RS_NO_COLUMN;
    }
    return NULL;
}

static const char *assign_plain(const search *table, bool are_ids_given)
{
    int32_t *columns = table->layout->columns;
    int32_t n_digits = 0;
    bool could_be_times = false;
    for (int32_t role = RS_USER, column = 0; role <= RS_ITEM; role++) {
        if (columns[role] != UNDECIDED)
            continue;
        while (column < table->layout->width &&
               (!is_free(table, column) || (columns[RS_USER] < 0 && table->profiles[column].filled == 0)))
            column++;
        const rs_profile *ids = &table->profiles[column];
        if (column == table->layout->width || !could_hold(ids, RS_USER))
            return "times, fractions or nothing stand where the ids belong";
        columns[role] = column;
        n_digits += rs_mostly(ids, ids->with_digits);
        could_be_times |= rs_mostly(ids, ids->recent_epochs + ids->digit_dates) && !table->settings->columns[RS_TIME];
    }
    const char *doubt = assign_plain_rest(table, are_ids_given);
    if (doubt || are_ids_given || columns[RS_TIME] >= 0)
        return doubt;
    if (could_be_times && table->layout->width > 2)
        return "the ids could be times";
    const bool is_prose = n_digits == 0 && columns[RS_VALUE] < 0 && table->layout->separator.bytes[0] == ' ';
    return is_prose && !table->settings->separator ? "it could be any text" : NULL;
}

/* A few rows of another width are bad rows. Many, or any among mere words, show that this is no table. */
static bool is_ragged(const rs_sample *sample, bool has_header)
{
    const int32_t n_odd = sample->n_long + (has_header ? 0 : sample->n_short);
    const bool is_words =
        !has_header && sample->width == 2 && sample->profiles[0].with_digits + sample->profiles[1].with_digits == 0;
    return n_odd > !is_words && 10 * n_odd > sample->n_profiled;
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
    const rs_profile *times = &table->profiles[column];
    const bool is_named_date = table->header && rs_names_date(table->header->fields[column]);
    if (table->header && rs_names_match(table->header->fields[column], "epoch_seconds"))
        table->settings->time_format = RS_TIME_SECONDS;
    else if (rs_mostly(times, times->digit_dates))
        table->settings->time_format = RS_TIME_YYYYMMDD;
    else if (rs_mostly(times, times->serials) && is_named_date)
        table->settings->time_format = RS_TIME_SPREADSHEET;
    else if (rs_mostly(times, times->serials))
        return rs_refuse("the times in column %d could be a spreadsheet's day numbers or seconds; set "
                         "time_format=spreadsheet or time_format=seconds",
                         column + 1);
    else if (is_named_date && holds_small_numbers(times)) /* such as 31012024, which would sort wrongly */
        return rs_refuse(
            "the numbers in column " RS_SPAN
            " are not dates in a known form; set time_format=seconds to take them as they are, or time_column=none",
            RS_SHOW(table->header->fields[column]));
    return RECSYS_OK;
}

static recsys_status find_spellings(const search *table)
{
    rs_layout *layout = table->layout;
    const rs_profile *profiles = table->profiles;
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
    return table->settings->time_format == RS_TIME_AUTO ? find_time_format(table, time) : RECSYS_OK;
}

/* Puts each choice in the settings, by name where that finds it again. */
static void record_choices(const search *table, rs_reader *reader)
{
    const int32_t *columns = table->layout->columns;
    for (rs_role role = 0; role < RS_N_ROLES; role++) {
        char *text = reader->column_names[role];
        const rs_span name =
            table->header && columns[role] >= 0 ? table->header->fields[columns[role]] : rs_span_of("");
        int32_t found = RS_NO_COLUMN;
        rs_format(text, RS_NAME_SIZE, "%.*s", RS_SHOW(name));
        if (name.length == 0 || rs_find_name(table->header->fields, table->layout->width, text, &found) != 1 ||
            found != columns[role])
            rs_format(text, RS_NAME_SIZE, columns[role] < 0 ? "none" : "%d", columns[role] + 1);
        reader->settings.columns[role] = text;
        if (role == RS_VALUE && reader->settings.build.duplicates == RS_DUPLICATES_AUTO)
            reader->settings.build.duplicates =
                reader->settings.event_weights ? RS_DUPLICATES_SUM : rs_name_duplicates(name);
    }
    if (table->layout->decimal != RS_DECIMAL_LIKELY_POINT)
        reader->settings.decimal = table->layout->decimal;
}

recsys_status rs_find_columns(rs_reader *reader, rs_sample *sample, int32_t top, rs_layout *layout)
{
    const search table = {sample->profiles, sample->settings, layout->header ? &sample->scratch : NULL,
                          rs_sample_line(sample, top), layout};
    for (rs_role role = 0; role < RS_N_ROLES; role++)
        layout->columns[role] = UNDECIDED;
    for (rs_role role = 0; role < RS_N_ROLES; role++)
        RS_TRY(assign_given(&table, role));
    const bool are_ids_given = layout->columns[RS_USER] >= 0 && layout->columns[RS_ITEM] >= 0;
    const bool has_headings =
        sample->records[top].n_filled == 1 && table.top_line.bytes[table.top_line.length - 1] == ':';
    if (!are_ids_given && !has_headings && is_ragged(sample, layout->header != NULL))
        return rs_refuse("the lines from " RS_SPAN
                         " on have different numbers of fields, so this is no table of users and items. If a line "
                         "lists items, set format=baskets; if a user and then items, format=adjacency; if items and "
                         "values, format=csr or cluto. If it is a table with bad rows, set user_column and item_column",
                         RS_SHOW(table.top_line));
    const char *doubt = layout->header ? NULL : assign_plain(&table, are_ids_given);
    if (doubt)
        return rs_refuse("there is no header, and " RS_SPAN
                         " is not plainly a user, an item, and a value or a time: %s. Set all of user_column, "
                         "item_column, value_column and time_column, counting from 1 (the last two may be none), or "
                         "format=baskets if a line lists items",
                         RS_SHOW(table.top_line), doubt);
    if (layout->header)
        RS_TRY(assign_under_header(&table));
    for (rs_role role = RS_USER; role <= RS_ITEM; role++) {
        const rs_profile *ids = &sample->profiles[layout->columns[role]];
        if (!sample->settings->columns[role] && 2 * (ids->rounded + (role == RS_ITEM) * ids->lists) > ids->filled)
            return rs_refuse("column %d holds lists, which need a row for each id, or ids that a spreadsheet has "
                             "rounded; if its cells are whole ids, set %s_column",
                             layout->columns[role] + 1, role_names[role]);
    }
    if (reader->settings.event_weights && layout->columns[RS_EVENT] < 0)
        return rs_refuse(RS_SPAN " names no kinds of event to weigh; set event_column", RS_SHOW(table.top_line));
    RS_TRY(find_spellings(&table));
    record_choices(&table, reader);
    return RECSYS_OK;
}
