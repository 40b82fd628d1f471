#include "kernels/scores.h"

#include "kernels/vector.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the first of a pair is the low half of a word");

enum { WORD = 64, WORD_VECTORS = WORD / RS_LANES, LINE = 16 /* floats in a cache line */, FETCH_DISTANCE = 256 };

/* The loops over columns wait on the number of loads and stores, so they move neighbours together where they can.
 * Gather and scatter instructions are slower. */
RS_INLINE void load_pair(const int32_t *columns, uint32_t *pair)
{
    uint64_t both = 0;
    memcpy(&both, columns, sizeof both);
    pair[0] = (uint32_t)both;
    pair[1] = (uint32_t)(both >> 32);
}

RS_INLINE void add_four(float *scores, const int32_t *columns, const float *weights, float factor)
{
    float __attribute__((vector_size(16))) terms;
    uint32_t places[4];
    memcpy(&terms, weights, sizeof terms);
    terms *= factor;
    load_pair(columns, places);
    load_pair(columns + 2, places + 2);
    RS_UNROLL
    for (int k = 0; k < 4; k++)
        scores[places[k]] += terms[k];
}

static void add_sparse(float *scores, int32_t n, const int32_t *columns, const float *weights, float factor)
{
    int64_t k = 0;
    for (; k + LINE <= n; k += LINE) {
        const int64_t ahead = k + FETCH_DISTANCE < n ? k + FETCH_DISTANCE : k;
        __builtin_prefetch(columns + ahead);
        __builtin_prefetch(weights + ahead);
        RS_UNROLL
        for (int64_t j = 0; j < LINE; j += 4)
            add_four(scores, columns + k + j, weights + k + j, factor);
    }
    for (; k < n; k++) {
        const volatile float term = factor * weights[k]; /* rounded like the others, not fused: equal items must tie */
        scores[columns[k]] += term;
    }
}

static void add_dense(float *scores, int32_t n, const float *weights, float factor)
{
    int32_t k = 0;
    for (; k + RS_LANES <= n; k += RS_LANES)
        rs_store(scores + k, rs_load(scores + k) + factor * rs_load(weights + k));
    for (; k < n; k++)
        scores[k] += factor * weights[k];
}

/* The bits of a score. The filter picks by a mask, because a branch on it would be mispredicted. */
RS_INLINE uint64_t take_one(float *scores, uint32_t column, const uint64_t *allowed)
{
    const uint32_t unscored = UINT32_C(1) << 31;
    uint32_t score = 0;
    memcpy(&score, scores + column, sizeof score);
    memcpy(scores + column, &unscored, sizeof unscored);
    return allowed ? unscored ^ ((score ^ unscored) & -(uint32_t)(allowed[column / WORD] >> column % WORD & 1)) : score;
}

/* Backwards, since the last scores to be added are the likeliest to be still in the cache. */
static void take(float *scores, int32_t n, const int32_t *columns, const uint64_t *allowed, float *taken)
{
#pragma GCC unroll 4
    for (int64_t k = n - 2; k >= 0; k -= 2) {
        uint32_t pair[2];
        load_pair(columns + k, pair);
        const uint64_t first = take_one(scores, pair[0], allowed);
        const uint64_t both = first | take_one(scores, pair[1], allowed) << 32;
        memcpy(taken + k, &both, sizeof both);
    }
    if (n % 2 != 0)
        memcpy(taken, &(uint32_t){(uint32_t)take_one(scores, (uint32_t)columns[0], allowed)}, sizeof *taken);
}

static void adjust(float *scores, int64_t n_words, const float *priors, const float *gains)
{
#pragma GCC unroll 4
    for (int64_t k = 0; k < n_words * WORD; k += RS_LANES)
        rs_store(scores + k,
                 (priors ? rs_load(scores + k) + rs_load(priors + k) : rs_load(scores + k)) * rs_load(gains + k));
}

RS_INLINE rs_vector look_up(const float *table, const int32_t *items)
{
    rs_vector values = {0};
    RS_UNROLL
    for (int lane = 0; lane < RS_LANES; lane++)
        values[lane] = table[items[lane]];
    return values;
}

/* The last vector may run past n, where the scores are unreached and the items are left over from earlier. */
static void adjust_listed(float *scores, int32_t n, const int32_t *items, const float *priors, const float *gains)
{
    for (int64_t k = 0; k < n; k += RS_LANES) {
        rs_vector own = rs_load(scores + k);
        if (priors)
            own = rs_select((rs_mask)own == INT32_MIN, own, own + look_up(priors, items + k));
        rs_store(scores + k, own * look_up(gains, items + k));
    }
}

/* Deals the scores into 64 groups. If n groups reach a value, so do n scores: so the nth largest of the groups' maxima
 * is a floor, and for n well below 64 a close one. That saves most of the insertions, which are mispredicted. */
static float anticipate(const float *scores, int64_t n_words, int32_t n)
{
    if (n == 0 || n > WORD)
        return 0;
    rs_vector maxima[WORD_VECTORS] = {0}, floor = {0};
    for (int64_t word = 0; word < n_words; word++) {
        RS_UNROLL
        for (int64_t v = 0; v < WORD_VECTORS; v++)
            maxima[v] = rs_greater(rs_load(scores + word * WORD + v * RS_LANES), maxima[v]);
    }
    float values[WORD];
    memcpy(values, maxima, sizeof values);
    for (int v = 0; v < WORD_VECTORS; v++) {
        rs_mask n_reaching = {0};
        for (int k = 0; k < WORD; k++)
            n_reaching -= values[k] >= maxima[v];
        floor = rs_greater(rs_select(n_reaching >= n, maxima[v], floor), floor);
    }
    float highest = 0;
    for (int lane = 0; lane < RS_LANES; lane++)
        highest = floor[lane] > highest ? floor[lane] : highest;
    return highest;
}

/* Bit k: score k of the word was reached, and is at least `threshold`. */
RS_INLINE uint64_t reaching(const float *scores, float threshold)
{
    uint64_t bits = 0;
    RS_UNROLL
    for (int64_t v = 0; v < WORD_VECTORS; v++)
        bits |= (uint64_t)rs_mask_bits(rs_load(scores + v * RS_LANES) >= threshold) << (v * RS_LANES);
    if (threshold > 0)
        return bits;
    RS_UNROLL
    for (int64_t v = 0; v < WORD_VECTORS; v++)
        bits &= ~((uint64_t)rs_mask_bits((rs_mask)rs_load(scores + v * RS_LANES) == INT32_MIN) << (v * RS_LANES));
    return bits;
}

static void drain(float *scores, int64_t n_words, const uint64_t *allowed, const int32_t *items, rs_top_k *top,
                  rs_inserter insert)
{
    for (int64_t word = 0; word < n_words; word++, scores += WORD) {
        uint64_t bits = reaching(scores, top->threshold) & (allowed ? allowed[word] : UINT64_MAX);
        for (; bits != 0; bits &= bits - 1) {
            const int64_t place = word * WORD + __builtin_ctzll(bits);
            if (scores[place % WORD] >= top->threshold)
                insert(top, items ? items[place] : (int32_t)place, scores[place % WORD]);
        }
        RS_UNROLL
        for (int64_t v = 0; v < WORD_VECTORS; v++)
            rs_store(scores + v * RS_LANES, rs_splat(RS_UNSCORED));
    }
}

static void skim(float *scores, int64_t n_words, const int32_t *items, rs_top_k *top, rs_inserter insert)
{
    for (int64_t word = 0; word < n_words; word++)
        for (uint64_t bits = reaching(scores + word * WORD, top->threshold); bits != 0; bits &= bits - 1) {
            const int64_t place = word * WORD + __builtin_ctzll(bits);
            insert(top, items ? items[place] : (int32_t)place, scores[place]);
            scores[place] = RS_UNSCORED;
        }
}

const rs_scores_kernels RS_KERNEL_TABLE(scores) = {add_sparse,    add_dense,  take,  adjust,
                                                   adjust_listed, anticipate, drain, skim};
