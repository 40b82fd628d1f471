/* Moving the best recipe, one number at a time. */
#ifndef RS_TUNE_SEARCH_H
#define RS_TUNE_SEARCH_H

#include "tune/space.h"

/* Tries the first trial's model under other treatments of the values, and fixes the best one for all that follows.
 * `base` and `text` are as they were for rs_recipe_add_new. */
recsys_status rs_search_treatments(rs_tuner *tuner, const recsys_options *base, const char *text);

/* Goes once along each dimension that needs no fit. */
recsys_status rs_search_without_fits(rs_tuner *tuner, rs_space *space);

/* Goes along all of them, those that need no fit first, until none helps; and then again with steps half as long. */
recsys_status rs_search(rs_tuner *tuner, rs_space *space);

#endif
