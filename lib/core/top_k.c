#include "core/top_k.h"

#include "core/memory.h"

#include <float.h>
#include <math.h>

typedef union {
    float value;
    uint32_t bits;
} float_bits;

enum { FEW_KEYS = 32 };

static const uint32_t SIGN = UINT32_C(1) << 31;

/* Floats order as integers once the sign bit of a positive one, and every bit of a negative one, is flipped. */
rs_rank_key rs_rank_key_of(int32_t index, float score)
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
    rs_rank_key key = rs_rank_key_of(index, score);
    if (top->count < top->capacity) {
        top->keys[top->count++] = key;
        if (top->count < top->capacity)
            return;
        make_heap(top->keys, top->count);
    } else if (key > top->keys[0]) {
        sink(top->keys, top->count, 0, key);
    }
    const float worst = score_of(top->keys[0]);
    top->threshold = worst > top->threshold ? worst : top->threshold;
}

void rs_top_k_raise(rs_top_k *top, float floor)
{
    if (!(floor > top->threshold))
        return;
    const rs_rank_key least = rs_rank_key_of(INT32_MAX, floor);
    int32_t n_kept = 0;
    for (int32_t k = 0; k < top->count; k++) {
        top->keys[n_kept] = top->keys[k];
        n_kept += top->keys[k] >= least;
    }
    top->count = n_kept;
    top->threshold = floor;
}

/* Each key's place is the number of better ones, and of equal ones before it. No branch depends on them. */
static void sort_few(rs_rank_key *keys, int32_t count)
{
    rs_rank_key sorted[FEW_KEYS];
    uint8_t n_equal[FEW_KEYS] = {0};
    for (int32_t k = 0; k < count; k++) {
        int32_t n_better = 0;
#pragma GCC unroll 4
        for (int32_t other = 0; other < count; other++)
            n_better += keys[other] > keys[k];
        sorted[n_better + n_equal[n_better]++] = keys[k];
    }
    for (int32_t k = 0; k < count; k++)
        keys[k] = sorted[k];
}

void rs_top_k_sort(rs_top_k *top)
{
    if (top->count <= FEW_KEYS) {
        sort_few(top->keys, top->count);
        return;
    }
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
    return rs_rank_index(top->keys[rank]);
}

float rs_top_k_score(const rs_top_k *top, int32_t rank)
{
    return score_of(top->keys[rank]);
}

/* One stable pass of a radix sort, highest byte value first. */
static void sort_by_byte(const rs_rank_key *from, int32_t n, int shift, rs_rank_key *to)
{
    int32_t next[UINT8_MAX + 1] = {0};
    for (int32_t k = 0; k < n; k++)
        next[(uint8_t)(from[k] >> shift)]++;
    for (int32_t byte = 0, start = n; byte <= UINT8_MAX; byte++) {
        start -= next[byte];
        next[byte] = start;
    }
    for (int32_t k = 0; k < n; k++)
        to[next[(uint8_t)(from[k] >> shift)]++] = from[k];
}

recsys_status rs_order_by_score(int32_t n, const float *scores, int32_t *order)
{
    rs_rank_key *keys = NULL;
    RS_TRY(RS_ALLOC(keys, 2 * (int64_t)n));
    for (int32_t k = 0; k < n; k++)
        keys[k] = rs_rank_key_of(k, scores[k]);
    for (int shift = 32; shift < 64; shift += 16) {
        sort_by_byte(keys, n, shift, keys + n);
        sort_by_byte(keys + n, n, shift + 8, keys);
    }
    for (int32_t k = 0; k < n; k++)
        order[k] = rs_rank_index(keys[k]);
    rs_free(keys);
    return RECSYS_OK;
}
