/* Counts the cells of a design's Gram matrix, once that is laid out. */
#ifndef RS_ELASTICNET_GRAM_COUNT_H
#define RS_ELASTICNET_GRAM_COUNT_H

#include "elasticnet/design.h"

/* In the units of costs.h. */
double rs_cost_of_gram(const rs_design *design);

/* Takes a panel's memory for each thread meanwhile. An interruption leaves the cells incomplete. */
recsys_status rs_gram_count(rs_design *design, int32_t threads, rs_watch *watch);

#endif
