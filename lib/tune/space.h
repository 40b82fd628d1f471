/* The numbers that a search moves, and their ranges. */
#ifndef RS_TUNE_SPACE_H
#define RS_TUNE_SPACE_H

#include "tune/tuner.h"

enum { RS_MAX_RANGES = 12, RS_MAX_DIMENSIONS = 48, RS_REMEMBERED_POINTS = 128 };

/* What a move changes. Only the last needs a fit. */
typedef enum { RS_TIMING, RS_WEIGHT, RS_SOURCE_SCALES, RS_TARGET_SCALES, RS_FITTING } rs_effect;

/* Its scale is logarithmic if low > 0, else linear. */
typedef struct {
    const char *name;
    double low, high;
    double step; /* the next move, on that scale; its sign is the way to try first */
    bool is_integer;
    rs_effect effect;
    int32_t member;
    const char *needs; /* NULL, or a timing option without which this one does nothing */
} rs_dimension;

typedef struct {
    double values[RS_MAX_DIMENSIONS];
    double score;
} rs_point;

typedef struct {
    int32_t n_dimensions;
    rs_dimension dimensions[RS_MAX_DIMENSIONS];
    int64_t n_visited;
    rs_point visited[RS_REMEMBERED_POINTS]; /* the latest, in a ring */
} rs_space;

/* Adds the caller's ranges, which are of the options of `algorithm`. */
recsys_status rs_space_add_ranges(rs_space *space, const rs_tuner *tuner, const rs_algorithm *algorithm);

/* Adds the trend's weight alone. */
void rs_space_add_trend(rs_space *space, const rs_tuner *tuner);

/* Adds recency and the trend, where the validation part can tell whether they help. */
recsys_status rs_space_add_timing(rs_space *space, const rs_tuner *tuner);

/* Adds those and all other built-in ranges of the best recipe. Options that are fixed, or in the space already, are
 * left alone. */
recsys_status rs_space_add_built_in(rs_space *space, const rs_tuner *tuner);

/* Where the recipe is: NaN for a timing option that is off, or unset. */
double rs_dimension_value(const rs_dimension *dimension, const rs_recipe *recipe);

/* The value `distance` away from `value`, or from the middle for NaN, within the range and rounded to read well. */
double rs_dimension_move(const rs_dimension *dimension, double value, double distance);

rs_point rs_space_locate(const rs_space *space, const rs_recipe *recipe);

/* A visited point that differs from this one by much less than any step, as rounding makes it; or NULL. */
const rs_point *rs_space_recall(const rs_space *space, const rs_point *point);

static inline void rs_space_visit(rs_space *space, const rs_point *point)
{
    space->visited[space->n_visited++ % RS_REMEMBERED_POINTS] = *point;
}

#endif
