#include "tune/space.h"

#include "urm/timing.h"

#include <string.h>

/* A value outside the range, such as a default of 0, counts as the nearest bound. */
static double to_scale(const rs_dimension *dimension, double value)
{
    value = fmin(fmax(value, dimension->low), dimension->high);
    return dimension->low > 0 ? log(value) : value;
}

static double to_three_digits(double value)
{
    char digits[RS_NUMBER_SIZE];
    rs_format(digits, sizeof digits, "%.3g", value);
    return rs_strtod(digits, NULL);
}

double rs_dimension_move(const rs_dimension *dimension, double value, double distance)
{
    const double low = to_scale(dimension, dimension->low), high = to_scale(dimension, dimension->high);
    const double place = (isnan(value) ? (low + high) / 2 : to_scale(dimension, value)) + distance;
    if (place + distance / 4 >= high || place + distance / 4 <= low) /* leave no sliver to waste a trial on */
        return distance > 0 ? dimension->high : dimension->low;
    value = dimension->low > 0 ? exp(place) : place;
    if (fabs(value) < 1e-9 * fabs(distance) && dimension->low <= 0)
        return 0;
    value = dimension->is_integer ? round(value) : to_three_digits(value);
    return fmin(fmax(value, dimension->low), dimension->high);
}

double rs_dimension_value(const rs_dimension *dimension, const rs_recipe *recipe)
{
    const rs_ingredient *member = &recipe->members[dimension->member];
    if (dimension->effect == RS_WEIGHT)
        return member->weight;
    if (dimension->effect != RS_TIMING)
        return rs_options_number(member->options, dimension->name, NAN);
    const double value = rs_recipe_timing(recipe, dimension->name);
    return value > 0 || dimension->low <= 0 ? value : NAN;
}

rs_point rs_space_locate(const rs_space *space, const rs_recipe *recipe)
{
    rs_point point = {.score = recipe->score.value};
    for (int32_t k = 0; k < space->n_dimensions; k++)
        point.values[k] = rs_dimension_value(&space->dimensions[k], recipe);
    return point;
}

static bool are_alike(const rs_dimension *dimension, double a, double b)
{
    if (isnan(a) || isnan(b))
        return isnan(a) && isnan(b);
    return a == b || fabs(dimension->low > 0 ? log(a / b) : a - b) <= fabs(dimension->step) / 8;
}

const rs_point *rs_space_recall(const rs_space *space, const rs_point *point)
{
    for (const rs_point *each = space->visited; each < space->visited + rs_min(space->n_visited, RS_REMEMBERED_POINTS);
         each++) {
        int32_t k = 0;
        while (k < space->n_dimensions && are_alike(&space->dimensions[k], each->values[k], point->values[k]))
            k++;
        if (k == space->n_dimensions)
            return each;
    }
    return NULL;
}

static void add(rs_space *space, const rs_tuner *tuner, rs_dimension dimension)
{
    for (const rs_dimension *each = space->dimensions; each < space->dimensions + space->n_dimensions; each++)
        if (each->member == dimension.member && strcmp(each->name, dimension.name) == 0)
            return;
    if (!rs_options_find(tuner->fixed, dimension.name) && space->n_dimensions < RS_MAX_DIMENSIONS)
        space->dimensions[space->n_dimensions++] = dimension;
}

static rs_effect effect_of(const rs_tuner *tuner, const rs_algorithm *algorithm, const char *name)
{
    if (rs_find_word(RS_TIMING_OPTION_NAMES, name) >= 0)
        return RS_TIMING;
    if (rs_options_number(tuner->fixed, "popularity_half_life", 0) > 0) /* popularity is then no degree */
        return RS_FITTING;
    for (const rs_tuning_range *range = algorithm->ranges; range && range->name; range++)
        if (strcmp(range->name, name) == 0 && (range->scales_sources || range->scales_targets))
            return range->scales_sources ? RS_SOURCE_SCALES : RS_TARGET_SCALES;
    return RS_FITTING;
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

static recsys_status add_range(rs_space *space, const rs_tuner *tuner, const rs_algorithm *algorithm,
                               const rs_option_entry *range)
{
    const rs_option *row = rs_option_named(algorithm->table(), range->name);
    if (!row || !rs_option_is_number(row))
        return rs_fail(RECSYS_ERROR_OPTION, "option ranges: '%.64s' is not a number that %s takes", range->name,
                       algorithm->table()->call);
    if (rs_options_find(tuner->fixed, row->name))
        return rs_fail(RECSYS_ERROR_OPTION, "option ranges: %s is also among the fixed options", row->name);
    rs_dimension dimension = {row->name, .is_integer = row->type != RS_REAL,
                              .effect = effect_of(tuner, algorithm, row->name)};
    if (!parse_bounds(range->text, &dimension.low, &dimension.high) || dimension.low < row->minimum ||
        dimension.high > row->maximum ||
        (dimension.is_integer && (dimension.low != floor(dimension.low) || dimension.high != floor(dimension.high))))
        return rs_fail(RECSYS_ERROR_OPTION,
                       "option ranges: %s=%.64s: expected LOW..HIGH, two rising %snumbers from %.10g to %.10g",
                       row->name, range->text, dimension.is_integer ? "whole " : "", row->minimum, row->maximum);
    const double width = to_scale(&dimension, dimension.high) - to_scale(&dimension, dimension.low);
    /* Among a few whole numbers, rounding would undo a smaller step. */
    dimension.step = dimension.is_integer && dimension.high - dimension.low < 8 ? width / 2 : width / 4;
    add(space, tuner, dimension);
    return RECSYS_OK;
}

recsys_status rs_space_add_ranges(rs_space *space, const rs_tuner *tuner, const rs_algorithm *algorithm)
{
    if (tuner->ranges->n_entries > RS_MAX_RANGES)
        return rs_fail(RECSYS_ERROR_LIMIT, "option ranges: at most %d can be given", RS_MAX_RANGES);
    for (int64_t k = 0; k < tuner->ranges->n_entries; k++)
        RS_TRY(add_range(space, tuner, algorithm, &tuner->ranges->entries[k]));
    return RECSYS_OK;
}

void rs_space_add_trend(rs_space *space, const rs_tuner *tuner)
{
    add(space, tuner, (rs_dimension){"trend", 0.03, 300, log(3)});
}

recsys_status rs_space_add_timing(rs_space *space, const rs_tuner *tuner)
{
    const recsys_urm *train = tuner->validation.train;
    if (!tuner->validation.follows_order || rs_metric_is_error(tuner->validation.metric))
        return RECSYS_OK;
    add(space, tuner, (rs_dimension){"recency", 0.5, 128, log(2.5)});
    if (!train->times)
        return RECSYS_OK;
    rs_trend trend = {0};
    const recsys_status status = rs_trend_count(&trend, train, &(rs_treatment){RS_VALUES_RAW}, NAN);
    const double low = to_three_digits(trend.half_life / 100), high = to_three_digits(trend.half_life * 100);
    rs_trend_free(&trend);
    rs_space_add_trend(space, tuner);
    add(space, tuner, (rs_dimension){"trend_half_life", low, high, -log(3), .needs = "trend"});
    add(space, tuner, (rs_dimension){"recency_half_life", low, high, log(8)});
    return status;
}

static void add_range_of(rs_space *space, const rs_tuner *tuner, int32_t index, const rs_tuning_range *range)
{
    const rs_ingredient *member = &tuner->best.members[index];
    const double start = rs_options_number(member->options, range->name, NAN);
    if (isnan(start) || (range->beside && !rs_options_find(member->options, range->beside)))
        return;
    const double unit = range->is_relative && start > 0 ? start : 1;
    add(space, tuner,
        (rs_dimension){.name = range->name,
                       .low = to_three_digits(range->low * unit),
                       .high = to_three_digits(range->high * unit),
                       .step = range->low > 0 ? log(range->first_move) : range->first_move,
                       .is_integer = rs_option_named(member->algorithm->table(), range->name)->type != RS_REAL,
                       .effect = effect_of(tuner, member->algorithm, range->name),
                       .member = index});
}

recsys_status rs_space_add_built_in(rs_space *space, const rs_tuner *tuner)
{
    const rs_recipe *best = &tuner->best;
    RS_TRY(rs_space_add_timing(space, tuner));
    for (int32_t k = 1; k < best->n_members; k++)
        add(space, tuner, (rs_dimension){"weight", 0.01, 100, log(2), .effect = RS_WEIGHT, .member = k});
    /* Each member's in turn, so that none is left out when the budget ends. */
    const rs_tuning_range *next[RECSYS_MAX_MEMBERS] = {0};
    for (int32_t k = 0; k < best->n_members; k++)
        next[k] = best->members[k].algorithm->ranges;
    for (int32_t turn = 0; turn < RS_MAX_DIMENSIONS; turn++)
        for (int32_t k = 0; k < best->n_members; k++)
            if (next[k] && next[k]->name)
                add_range_of(space, tuner, k, next[k]++);
    return RECSYS_OK;
}
