/* The options that a search moves, and their ranges. */
#ifndef RS_TUNE_SPACE_H
#define RS_TUNE_SPACE_H

#include "model/algorithm.h"

enum { RS_MAX_DIMENSIONS = 12 };

/* Its scale is logarithmic if low > 0, else linear. */
typedef struct {
    const char *name;
    double low, high;
    double step; /* the first move, on that scale */
    bool is_integer;
} rs_dimension;

typedef struct {
    double values[RS_MAX_DIMENSIONS];
} rs_point;

typedef struct {
    int32_t n_dimensions;
    rs_dimension dimensions[RS_MAX_DIMENSIONS];
    rs_point start;
} rs_space;

/* Adds the caller's `ranges` ("l1=0.1..10 l2=1..1000") of the options in `table`, starting from their middles. */
recsys_status rs_space_add_ranges(rs_space *space, const char *ranges, const recsys_option_table *table,
                                  const recsys_options *fixed);

/* Adds those of `ranges` (NULL, or ended by a NULL name) that apply to a model fitted with `options_used`, starting
 * from its values. Options that are fixed, or in the space already, are left alone. */
recsys_status rs_space_add_built_in(rs_space *space, const rs_tuning_range *ranges, const recsys_option_table *table,
                                    const recsys_options *fixed, const char *options_used);

/* The value `distance` away from `value`, within the range and rounded to read well. */
double rs_dimension_move(const rs_dimension *dimension, double value, double distance);
double rs_dimension_distance(const rs_dimension *dimension, double from, double to);

/* Whether two points differ by much less than any step, as rounding makes them. */
bool rs_space_are_alike(const rs_space *space, const rs_point *a, const rs_point *b);

/* Appends "l1=0.5 l2=150". */
recsys_status rs_space_describe(const rs_space *space, const rs_point *point, rs_text *text);

#endif
