/* Reading an evaluation. */
#ifndef TEST_SUPPORT_METRIC_H
#define TEST_SUPPORT_METRIC_H

#include "support/check.h"

#include <recsys/evaluate.h>

/* One metric, such as "ndcg@10". */
static inline double metric_of(const recsys_evaluation *evaluation, const char *metric)
{
    double value = 0;
    assert_ok(recsys_evaluation_metric(evaluation, metric, &value));
    return value;
}

#endif
