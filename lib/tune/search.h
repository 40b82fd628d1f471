/* Pattern search (Hooke and Jeeves, 1961). Each trial is next to the best so far, which suits warm starts, and a
 * smooth score in two to four options needs few of them. */
#ifndef RS_TUNE_SEARCH_H
#define RS_TUNE_SEARCH_H

#include "tune/space.h"

typedef enum { RS_NO_BETTER, RS_BEST_SO_FAR, RS_SEARCH_OVER } rs_trial_verdict;

/* Tries a point. It may be given one again. */
typedef rs_trial_verdict (*rs_trial_fn)(void *context, const rs_point *point);

/* Searches from space->start, which has been tried, until the steps are small or a trial ends it. */
void rs_search(const rs_space *space, rs_trial_fn try_point, void *context);

#endif
