/* Filters, and the checks on the lists of indices that callers pass. */
#ifndef RS_PREDICT_FILTER_H
#define RS_PREDICT_FILTER_H

#include <recsys/predict.h>

#include <stdbool.h>

struct recsys_filter {
    int32_t n_items;
    bool includes_seen;
    uint64_t *allowed;
    uint64_t *spare; /* room to turn an allow list into bits without allocating */
};

/* Fails, naming the argument, unless `indices` holds n >= 0 values from -1 to limit - 1. */
recsys_status rs_check_indices(const char *name, int64_t n, const int32_t *indices, int32_t limit);

/* Fails unless `filter` is NULL or was made for `count` of `what` ("items" or "users"). */
recsys_status rs_check_filter(const recsys_filter *filter, int32_t count, const char *what);

#endif
