/* The metrics' names and definitions. */
#ifndef RS_EVALUATE_METRICS_H
#define RS_EVALUATE_METRICS_H

#include "evaluate/evaluation.h"

/* Those up to RS_COVERAGE take a cut-off. */
typedef enum {
    RS_PRECISION,
    RS_RECALL,
    RS_HIT_RATE,
    RS_MAP,
    RS_MRR,
    RS_NDCG,
    RS_COVERAGE,
    RS_AUC,
    RS_RMSE,
    RS_MAE
} rs_metric_kind;

typedef struct {
    rs_metric_kind kind;
    int32_t k; /* 0 where the name gives none */
} rs_metric;

/* Every metric but coverage is sum(total) / sum(weight) over the users; RMSE is the root of that. */
typedef struct {
    double total, weight;
} rs_share;

/* Whether it measures predicted ratings, and so is better when lower. */
static inline bool rs_metric_is_error(rs_metric metric)
{
    return metric.kind == RS_RMSE || metric.kind == RS_MAE;
}

recsys_status rs_metric_parse(const char *name, rs_metric *metric);

/* Parses a metric that has a value for each user, checks that `evaluation` can give it, and settles its k. */
recsys_status rs_metric_find_per_user(const recsys_evaluation *evaluation, const char *name, rs_metric *metric);

rs_share rs_metric_row_share(const recsys_evaluation *evaluation, rs_metric metric, int32_t row);
rs_share rs_metric_whole_share(const recsys_evaluation *evaluation, rs_metric metric);
double rs_metric_value(rs_metric metric, rs_share share);

#endif
