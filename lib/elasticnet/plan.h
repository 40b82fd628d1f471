/* How a fit spends its memory. */
#ifndef RS_ELASTICNET_PLAN_H
#define RS_ELASTICNET_PLAN_H

#include "elasticnet/columns.h"
#include "elasticnet/elasticnet.h"

typedef struct {
    int32_t
        gram_size; /* see rs_gram_matrix_size; never depends on the threads, since the result's last bits do on it */
    int32_t threads;
    rs_value_form values;
} rs_plan;

/* Fails, with what it would need, if not even one thread fits in the problem's memory_limit. */
recsys_status rs_plan_fit(const rs_elasticnet_problem *problem, int32_t threads, rs_plan *plan);

#endif
