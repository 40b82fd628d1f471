/* What differs between the ratings before and after some events, which is what an update must fit again. */
#ifndef RS_URM_CHANGES_H
#define RS_URM_CHANGES_H

#include "urm/urm.h"

/* Ascending indices. */
typedef struct {
    int32_t count;
    int32_t *indices;
} rs_index_list;

/* The users and the items with an entry that was added, removed or given another value. */
typedef struct {
    rs_index_list users, items;
} rs_changes;

/* Fails unless `after` starts with the users and items of `before`. O(entries), at the speed of memcmp. */
recsys_status rs_urm_changes(const recsys_urm *before, const recsys_urm *after, rs_changes *out);

void rs_changes_free(rs_changes *changes);

/* Fails unless a model's users or items (`what`) are those of `before`, at the same indices. */
recsys_status rs_check_model_axis(rs_axis model, rs_axis before, const char *what);

#endif
