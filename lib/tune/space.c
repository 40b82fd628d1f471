#include "tune/space.h"

#include <math.h>
#include <string.h>

/* A value outside the range, such as a default of 0, counts as the nearest bound. */
static double to_scale(const rs_dimension *dimension, double value)
{
    value = fmin(fmax(value, dimension->low), dimension->high);
    return dimension->low > 0 ? log(value) : value;
}

double rs_dimension_distance(const rs_dimension *dimension, double from, double to)
{
    return to_scale(dimension, to) - to_scale(dimension, from);
}

static double to_three_digits(double value)
{
    char digits[RS_NUMBER_SIZE];
    rs_format(digits, sizeof digits, "%.3g", value);
    return rs_strtod(digits, NULL);
}

double rs_dimension_move(const rs_dimension *dimension, double value, double distance)
{
    if (distance == 0)
        return value;
    const double bound = distance > 0 ? dimension->high : dimension->low;
    if (rs_dimension_distance(dimension, value, bound) / distance < 1.25) /* leave no sliver to waste a trial on */
        return bound;
    const double place = to_scale(dimension, value) + distance;
    value = dimension->low > 0 ? exp(place) : place;
    value = dimension->is_integer ? round(value) : to_three_digits(value);
    return fmin(fmax(value, dimension->low), dimension->high);
}

bool rs_space_are_alike(const rs_space *space, const rs_point *a, const rs_point *b)
{
    for (int32_t k = 0; k < space->n_dimensions; k++) {
        const rs_dimension *dimension = &space->dimensions[k];
        if (fabs(rs_dimension_distance(dimension, a->values[k], b->values[k])) > dimension->step / 16)
            return false;
    }
    return true;
}

static bool has_dimension(const rs_space *space, const char *name)
{
    for (int32_t k = 0; k < space->n_dimensions; k++)
        if (strcmp(space->dimensions[k].name, name) == 0)
            return true;
    return false;
}

static recsys_status add_dimension(rs_space *space, rs_dimension dimension, double start)
{
    if (space->n_dimensions == RS_MAX_DIMENSIONS)
        return rs_fail(RECSYS_ERROR_LIMIT, "option ranges: at most %d options can be searched", RS_MAX_DIMENSIONS);
    space->start.values[space->n_dimensions] = start;
    space->dimensions[space->n_dimensions++] = dimension;
    return RECSYS_OK;
}

static bool parse_bounds(const char *text, double *low, double *high)
{
    const char *dots = strstr(text, "..");
    if (!dots || dots == text || dots - text >= RS_NUMBER_SIZE || dots[2] == '.')
        return false;
    char first[RS_NUMBER_SIZE]; /* apart, or strtod would take the first dot for a decimal point */
    rs_format(first, sizeof first, "%.*s", (int)(dots - text), text);
    char *first_end = NULL, *end = NULL;
    *low = rs_strtod(first, &first_end);
    *high = rs_strtod(dots + 2, &end);
    return *first_end == '\0' && *end == '\0' && end != dots + 2 && *low < *high;
}

static recsys_status add_range(rs_space *space, const rs_option_entry *range, const recsys_option_table *table,
                               const recsys_options *fixed)
{
    const rs_option *row = rs_option_named(table, range->name);
    if (!row || !rs_option_is_number(row))
        return rs_fail(RECSYS_ERROR_OPTION, "option ranges: '%.64s' is not a number that %s takes", range->name,
                       table->call);
    if (rs_options_find(fixed, row->name))
        return rs_fail(RECSYS_ERROR_OPTION, "option ranges: %s is also among the fixed options", row->name);
    rs_dimension dimension = {row->name, .is_integer = row->type != RS_REAL};
    if (!parse_bounds(range->text, &dimension.low, &dimension.high) || dimension.low < row->minimum ||
        dimension.high > row->maximum ||
        (dimension.is_integer && (dimension.low != floor(dimension.low) || dimension.high != floor(dimension.high))))
        return rs_fail(RECSYS_ERROR_OPTION,
                       "option ranges: %s=%.64s: expected LOW..HIGH, two rising %snumbers from %.10g to %.10g",
                       row->name, range->text, dimension.is_integer ? "whole " : "", row->minimum, row->maximum);
    const double width = rs_dimension_distance(&dimension, dimension.low, dimension.high);
    dimension.step = width / 4;
    if (dimension.is_integer && dimension.high - dimension.low < 8) /* or rounding would undo every move */
        dimension.step = width / 2;
    return add_dimension(space, dimension, rs_dimension_move(&dimension, dimension.low, width / 2));
}

recsys_status rs_space_add_ranges(rs_space *space, const char *ranges, const recsys_option_table *table,
                                  const recsys_options *fixed)
{
    recsys_options *pairs = NULL;
    recsys_status status = recsys_options_parse(ranges, &pairs);
    if (status == RECSYS_ERROR_OPTION)
        rs_set_error("option ranges: %s", recsys_last_error());
    for (int64_t k = 0; status == RECSYS_OK && k < pairs->n_entries; k++)
        status = add_range(space, &pairs->entries[k], table, fixed);
    recsys_options_free(pairs);
    return status;
}

static recsys_status add_built_in(rs_space *space, const rs_tuning_range *range, const recsys_option_table *table,
                                  const recsys_options *used)
{
    const char *text = recsys_options_get(used, range->name);
    if (!text || (range->beside && !rs_options_find(used, range->beside)))
        return RECSYS_OK;
    const double start = rs_strtod(text, NULL), unit = range->is_relative && start > 0 ? start : 1;
    const rs_dimension dimension = {
        .name = range->name,
        .low = to_three_digits(range->low * unit),
        .high = to_three_digits(range->high * unit),
        .step = range->low > 0 ? log(range->first_move) : range->first_move,
        .is_integer = rs_option_named(table, range->name)->type != RS_REAL,
    };
    return add_dimension(space, dimension, start);
}

recsys_status rs_space_add_built_in(rs_space *space, const rs_tuning_range *ranges, const recsys_option_table *table,
                                    const recsys_options *fixed, const char *options_used)
{
    recsys_options *used = NULL;
    recsys_status status = recsys_options_parse(options_used, &used);
    for (const rs_tuning_range *range = ranges; status == RECSYS_OK && range && range->name; range++)
        if (!rs_options_find(fixed, range->name) && !has_dimension(space, range->name))
            status = add_built_in(space, range, table, used);
    recsys_options_free(used);
    return status;
}

recsys_status rs_space_describe(const rs_space *space, const rs_point *point, rs_text *text)
{
    RS_TRY(rs_text_append(text, "%s", ""));
    for (int32_t k = 0; k < space->n_dimensions; k++) {
        char digits[RS_NUMBER_SIZE];
        rs_format_number(point->values[k], digits);
        RS_TRY(rs_text_append(text, "%s%s=%s", k > 0 ? " " : "", space->dimensions[k].name, digits));
    }
    return RECSYS_OK;
}
