/* The memory that a fit with loss=observed takes, besides the ratings and the weights. */
#ifndef RS_ELASTICNET_OBSERVED_MEMORY_H
#define RS_ELASTICNET_OBSERVED_MEMORY_H

#include "elasticnet/observed.h"

/* Lowers *threads to keep within the problem's memory_limit, and fails with what one thread needs if that is not
 * enough. O(ratings). */
recsys_status rs_observed_fit_in_memory(const rs_elasticnet_problem *problem, rs_observed_method method,
                                        int32_t n_points, int32_t *threads);

#endif
