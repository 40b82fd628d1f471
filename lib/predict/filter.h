/* Filters, and the checks on the lists of indices that callers pass. */
#ifndef RS_PREDICT_FILTER_H
#define RS_PREDICT_FILTER_H

#include <recsys/predict.h>

#include "core/memory.h"
#include "urm/ids.h"

/* The rs_numbering that a filter's indices refer to, or 0 while that is not known. A filter without ids learns it from
 * the first predictor that uses it once it is narrowed, or uses a filter that it was joined into. */
typedef struct {
    rs_references references;
    _Atomic uint64_t numbering;
} rs_filter_tag;

enum { RS_MAX_FILTER_TAGS = 8 };

struct recsys_filter {
    int32_t n_items;
    bool includes_seen;
    uint64_t *allowed;
    uint64_t *spare;             /* room to turn an allow list into bits without allocating */
    bool knows_items;            /* it was made for a predictor... */
    rs_ids *ids;                 /* ...with these, or NULL */
    recsys_catalogue *catalogue; /* NULL, or the last that narrowed it... */
    int32_t *rows;               /* ...and each item's row there */
    bool is_narrowed;
    int32_t n_tags;
    rs_filter_tag *tags[RS_MAX_FILTER_TAGS]; /* its own, and then those of joined filters that have yet to learn */
};

/* A fingerprint of which id has which index; 0 if there are no ids. O(their length). */
uint64_t rs_numbering(rs_axis axis);

/* NULL gives NULL. */
recsys_status rs_filter_copy(const recsys_filter *filter, recsys_filter **out);

/* Fails, naming the argument, unless `indices` holds n >= 0 values from -1 to limit - 1. */
recsys_status rs_check_indices(const char *name, int64_t n, const int32_t *indices, int32_t limit);

/* Fails unless `filter` is NULL or was made for `count` of `what` ("items" or "users"), so numbered. */
recsys_status rs_check_filter(const recsys_filter *filter, int32_t count, uint64_t numbering, const char *what);

#endif
