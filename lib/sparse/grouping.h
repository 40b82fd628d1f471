/* Deals the targets into groups of similar items. Solved together, one in each SIMD lane, those share most of their
 * work. */
#ifndef RS_SPARSE_GROUPING_H
#define RS_SPARSE_GROUPING_H

#include "sparse/gram.h"

enum { RS_LARGEST_GROUP = 32 };

typedef struct {
    int32_t count;
    int32_t items[RS_LARGEST_GROUP];
} rs_group;

/* The groups get steadily cheaper, so they go to the shards there and back: 0, 1, 2, 2, 1, 0, 0, ... */
typedef struct {
    int32_t index, count; /* a count of 0 is as 1 */
} rs_shard;

/* Whether the shard takes the group, or single target, that has this place in falling order of cost. */
bool rs_shard_owns(rs_shard shard, int64_t group);

typedef struct rs_grouping rs_grouping;

/* For groups of `size`. `is_target` may be NULL, for every item. */
recsys_status rs_grouping_new(rs_gram ratings, int32_t size, const bool *is_target, rs_grouping **out);
void rs_grouping_free(rs_grouping *grouping);

int32_t rs_grouping_n_targets(const rs_grouping *grouping);

/* A group of targets that are evenly spaced in cost. It deals none of them. */
rs_group rs_grouping_sample(const rs_grouping *grouping);

/* The next group, full unless it is the last; they come in falling order of cost.
 * Threads take turns, and the sequence is the same whichever asks. */
rs_group rs_grouping_next(rs_grouping *grouping);

/* The same two for one shard, which passes over the groups of the others. */
int32_t rs_grouping_n_targets_of(const rs_grouping *grouping, rs_shard shard);
rs_group rs_grouping_next_of(rs_grouping *grouping, rs_shard shard);

#endif
