/* Greedy: the dearest item not yet dealt brings along the others that share most users with it. Those tend to be dear
 * too, so a dear target does not make a group of cheap ones dear. An item is dear if its users' rows are long in all,
 * and a shared user counts for more the longer its row, since it brings both targets the same other items. */
#include "sparse/grouping.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "core/top_k.h"

#include <math.h>
#include <pthread.h>

/* Co-occurrence is estimated from this many of a seed's users, since threads wait for each other here. */
enum { SAMPLED_USERS = 128 };

struct rs_grouping {
    rs_gram ratings;
    int32_t size;
    pthread_mutex_t turn;
    int32_t *by_cost; /* the targets */
    int32_t n_targets, next_rank;
    int64_t n_groups; /* dealt so far */
    bool *is_waiting; /* for each item, whether it is a target that has not been dealt */
    rs_gram_column counts;
};

static recsys_status order_by_cost(const rs_csr *by_user, int32_t *order)
{
    const int32_t n_items = by_user->n_columns;
    int64_t *n_products = NULL;
    float *costs = NULL;
    recsys_status status = RECSYS_ERROR_MEMORY;
    if (RS_CALLOC(n_products, n_items) == RECSYS_OK && RS_ALLOC(costs, n_items) == RECSYS_OK) {
        rs_gram_count_products(by_user, n_products);
        for (int32_t item = 0; item < n_items; item++)
            costs[item] = (float)n_products[item];
        status = rs_order_by_score(n_items, costs, order);
    }
    rs_free(n_products);
    rs_free(costs);
    return status;
}

static recsys_status rank_targets(rs_grouping *grouping, const bool *is_target)
{
    const rs_csr *by_item = grouping->ratings.by_item;
    RS_TRY(RS_ALLOC(grouping->by_cost, by_item->n_rows));
    RS_TRY(RS_ALLOC(grouping->is_waiting, by_item->n_rows));
    RS_TRY(order_by_cost(grouping->ratings.by_user, grouping->by_cost));
    for (int32_t rank = 0; rank < by_item->n_rows; rank++) {
        const int32_t item = grouping->by_cost[rank];
        grouping->is_waiting[item] = !is_target || is_target[item];
        if (grouping->is_waiting[item])
            grouping->by_cost[grouping->n_targets++] = item;
    }
    return rs_gram_column_alloc(by_item->n_rows, &grouping->counts);
}

recsys_status rs_grouping_new(rs_gram ratings, int32_t size, const bool *is_target, rs_grouping **out)
{
    rs_grouping *grouping = NULL;
    RS_TRY(RS_ALLOC(grouping, 1));
    *grouping = (rs_grouping){.ratings = ratings, .size = size, .turn = PTHREAD_MUTEX_INITIALIZER};
    const recsys_status status = rank_targets(grouping, is_target);
    if (status == RECSYS_OK)
        *out = grouping;
    else
        rs_grouping_free(grouping);
    return status;
}

void rs_grouping_free(rs_grouping *grouping)
{
    if (!grouping)
        return;
    pthread_mutex_destroy(&grouping->turn);
    rs_free(grouping->by_cost);
    rs_free(grouping->is_waiting);
    rs_gram_column_free(&grouping->counts);
    rs_free(grouping);
}

int32_t rs_grouping_n_targets(const rs_grouping *grouping)
{
    return grouping->n_targets;
}

rs_group rs_grouping_sample(const rs_grouping *grouping)
{
    const int64_t n_targets = rs_grouping_n_targets(grouping);
    rs_group sample = {.count = (int32_t)rs_min(grouping->size, n_targets)};
    for (int32_t k = 0; k < sample.count; k++)
        sample.items[k] = grouping->by_cost[(2 * k + 1) * n_targets / 2 / sample.count];
    return sample;
}

static void deal(rs_grouping *grouping, int32_t item, rs_group *targets)
{
    grouping->is_waiting[item] = false;
    targets->items[targets->count++] = item;
}

static void count_co_occurrences(rs_grouping *grouping, int32_t seed)
{
    const rs_csr *by_item = grouping->ratings.by_item;
    const int64_t n_users = rs_csr_row_length(by_item, seed);
    const int32_t n_sampled = (int32_t)rs_min(n_users, SAMPLED_USERS);
    rs_csr pattern = *grouping->ratings.by_user;
    pattern.values = NULL;
    int32_t sample[SAMPLED_USERS];
    float weights[SAMPLED_USERS];
    for (int32_t k = 0; k < n_sampled; k++) {
        sample[k] = by_item->columns[by_item->offsets[seed] + k * n_users / n_sampled];
        weights[k] = sqrtf((float)rs_csr_row_length(&pattern, sample[k]));
    }
    rs_gram_combine(&pattern, n_sampled, sample, weights, &grouping->counts);
}

static void deal_neighbours(rs_grouping *grouping, int32_t seed, rs_group *targets)
{
    count_co_occurrences(grouping, seed);
    const rs_gram_column *counts = &grouping->counts;
    rs_rank_key keys[RS_LARGEST_GROUP];
    rs_top_k nearest = rs_top_k_start(keys, grouping->size - targets->count);
    for (int32_t k = 0; k < counts->count; k++) {
        const float shared = counts->values[k] * (float)grouping->is_waiting[counts->items[k]];
        if (shared >= nearest.threshold && shared > 0)
            rs_top_k_insert(&nearest, counts->items[k], shared);
    }
    for (int32_t rank = 0; rank < nearest.count; rank++)
        deal(grouping, rs_top_k_index(&nearest, rank), targets);
}

static rs_group deal_group(rs_grouping *grouping)
{
    rs_group targets = {0};
    while (targets.count < grouping->size && grouping->next_rank < grouping->n_targets) {
        const int32_t seed = grouping->by_cost[grouping->next_rank++];
        if (!grouping->is_waiting[seed])
            continue;
        deal(grouping, seed, &targets);
        if (targets.count < grouping->size)
            deal_neighbours(grouping, seed, &targets);
    }
    return targets;
}

bool rs_shard_owns(rs_shard shard, int64_t group)
{
    if (shard.count <= 1)
        return true;
    const int64_t turn = group % (2 * (int64_t)shard.count);
    return rs_min(turn, 2 * (int64_t)shard.count - 1 - turn) == shard.index;
}

int32_t rs_grouping_n_targets_of(const rs_grouping *grouping, rs_shard shard)
{
    const int32_t n_targets = rs_grouping_n_targets(grouping);
    int64_t count = 0;
    for (int64_t first = 0; first < n_targets; first += grouping->size)
        count += rs_shard_owns(shard, first / grouping->size) * rs_min(grouping->size, n_targets - first);
    return (int32_t)count;
}

rs_group rs_grouping_next_of(rs_grouping *grouping, rs_shard shard)
{
    pthread_mutex_lock(&grouping->turn);
    rs_group targets = deal_group(grouping);
    while (!rs_shard_owns(shard, grouping->n_groups++) && targets.count > 0)
        targets = deal_group(grouping);
    pthread_mutex_unlock(&grouping->turn);
    return targets;
}

rs_group rs_grouping_next(rs_grouping *grouping)
{
    return rs_grouping_next_of(grouping, (rs_shard){0});
}
