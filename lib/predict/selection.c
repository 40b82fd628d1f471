/* Lists under caps form a matroid, so the best one can be kept up as items stream by: a newcomer displaces the worst of
 * its own group if that is full, and otherwise the worst of all. The keys stay in ascending order, which is a heap. */
#include "predict/selection.h"

/* The place of the worst of the item's group if that is full; else -1. */
static int32_t find_rival(const rs_top_k *top, const rs_caps *caps, int32_t item)
{
    const int32_t group = caps->groups[item];
    int32_t worst = -1, n_members = 0;
    for (int32_t place = top->count - 1; group >= 0 && place >= 0; place--) {
        const bool is_member = caps->groups[rs_rank_index(top->keys[place])] == group;
        worst = is_member ? place : worst;
        n_members += is_member;
    }
    return n_members >= caps->limit ? worst : -1;
}

void rs_insert_under_caps(rs_top_k *top, int32_t item, float score)
{
    const rs_rank_key key = rs_rank_key_of(item, score);
    rs_rank_key *keys = top->keys;
    int32_t place = find_rival(top, ((const rs_selection *)top)->caps, item);
    if (place < 0 && top->count < top->capacity) {
        for (place = top->count++; place > 0 && keys[place - 1] > key; place--)
            keys[place] = keys[place - 1];
    } else {
        place = place < 0 ? 0 : place;
        if (key < keys[place])
            return;
        for (; place + 1 < top->count && keys[place + 1] < key; place++)
            keys[place] = keys[place + 1];
    }
    keys[place] = key;
    if (top->count == top->capacity && rs_top_k_score(top, 0) > top->threshold)
        top->threshold = rs_top_k_score(top, 0);
}
