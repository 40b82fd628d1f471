#include "core/top_k.h"

#include <float.h>
#include <math.h>

typedef union {
    float value;
    uint32_t bits;
} float_bits;

static const uint32_t SIGN = UINT32_C(1) << 31;

/* Floats order as integers once the sign bit of a positive one, and every bit of a negative one, is flipped. */
static rs_rank_key key_of(int32_t index, float score)
{
    uint32_t bits = (float_bits){.value = score + 0.0F}.bits; /* -0 + 0 = +0: the two zeros tie */
    uint32_t ordered = bits ^ (bits & SIGN ? UINT32_MAX : SIGN);
    return (rs_rank_key)ordered << 32 | ~(uint32_t)index;
}

static float score_of(rs_rank_key key)
{
    uint32_t ordered = (uint32_t)(key >> 32);
    return (float_bits){.bits = ordered ^ (ordered & SIGN ? SIGN : UINT32_MAX)}.value;
}

/* Puts `key` in the heap of `count` keys, at the vacant place `hole` or below it. */
static void sink(rs_rank_key *keys, int64_t count, int64_t hole, rs_rank_key key)
{
    for (int64_t child = 2 * hole + 1; child < count; child = 2 * hole + 1) {
        int64_t sibling = child + 1 < count ? child + 1 : child;
        child += keys[sibling] < keys[child];
        if (key <= keys[child])
            break;
        keys[hole] = keys[child];
        hole = child;
    }
    keys[hole] = key;
}

static void make_heap(rs_rank_key *keys, int32_t count)
{
    for (int32_t parent = count / 2 - 1; parent >= 0; parent--)
        sink(keys, count, parent, keys[parent]);
}

rs_top_k rs_top_k_start(rs_rank_key *keys, int32_t k)
{
    return (rs_top_k){.keys = keys, .capacity = k, .threshold = k > 0 ? -FLT_MAX : NAN}; /* no score reaches NaN */
}

void rs_top_k_insert(rs_top_k *top, int32_t index, float score)
{
    rs_rank_key key = key_of(index, score);
    if (top->count < top->capacity) {
        top->keys[top->count++] = key;
        if (top->count < top->capacity)
            return;
        make_heap(top->keys, top->count);
    } else if (key > top->keys[0]) {
        sink(top->keys, top->count, 0, key);
    }
    top->threshold = score_of(top->keys[0]);
}

void rs_top_k_sort(rs_top_k *top)
{
    if (top->count < top->capacity)
        make_heap(top->keys, top->count);
    for (int32_t last = top->count - 1; last > 0; last--) {
        rs_rank_key displaced = top->keys[last];
        top->keys[last] = top->keys[0];
        sink(top->keys, last, 0, displaced);
    }
}

int32_t rs_top_k_index(const rs_top_k *top, int32_t rank)
{
    return (int32_t) ~(uint32_t)top->keys[rank];
}

float rs_top_k_score(const rs_top_k *top, int32_t rank)
{
    return score_of(top->keys[rank]);
}
