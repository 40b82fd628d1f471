#include "kernels/scores.h"

#include "kernels/vector.h"

enum { WORD = 64, WORD_VECTORS = WORD / RS_LANES, LINE = 16 /* floats in a cache line */, FETCH_DISTANCE = 256 };

/* Scalar on purpose: gather and scatter instructions are slower than this. */
static void add_sparse(float *scores, int32_t n, const int32_t *columns, const float *weights, float factor)
{
    int64_t k = 0;
    for (; k + LINE <= n; k += LINE) {
        const int64_t ahead = k + FETCH_DISTANCE < n ? k + FETCH_DISTANCE : k;
        __builtin_prefetch(columns + ahead);
        __builtin_prefetch(weights + ahead);
        RS_UNROLL
        for (int64_t j = 0; j < LINE; j++)
            scores[columns[k + j]] += factor * weights[k + j];
    }
    for (; k < n; k++)
        scores[columns[k]] += factor * weights[k];
}

static void add_dense(float *scores, int32_t n, const float *weights, float factor)
{
    int32_t k = 0;
    for (; k + RS_LANES <= n; k += RS_LANES)
        rs_store(scores + k, rs_load(scores + k) + factor * rs_load(weights + k));
    for (; k < n; k++)
        scores[k] += factor * weights[k];
}

/* The filter picks from an array, because a branch on it would be mispredicted. */
static void take(float *scores, int32_t n, const int32_t *columns, const uint64_t *allowed, float *taken)
{
#pragma GCC unroll 4
    for (int32_t k = 0; k < n; k++) {
        const uint32_t column = (uint32_t)columns[k];
        if (allowed) {
            const float choices[2] = {RS_UNSCORED, scores[column]};
            taken[k] = choices[allowed[column / WORD] >> column % WORD & 1];
        } else {
            taken[k] = scores[column];
        }
        scores[column] = RS_UNSCORED;
    }
}

/* Deals the scores into 64 groups. If n groups reach a value, so do n scores: so the nth largest of the groups' maxima
 * is a floor, and for n well below 64 a close one. That saves most of the insertions, which are mispredicted. */
static void anticipate(const float *scores, int64_t n_words, rs_top_k *top)
{
    if (top->capacity == 0 || top->capacity > WORD)
        return;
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
        floor = rs_greater(rs_select(n_reaching >= top->capacity, maxima[v], floor), floor);
    }
    for (int lane = 0; lane < RS_LANES; lane++)
        top->threshold = floor[lane] > 0 && floor[lane] > top->threshold ? floor[lane] : top->threshold;
}

/* Bit k: score k of the word was reached, and is at least `threshold`. */
RS_INLINE uint64_t reaching(const float *scores, float threshold)
{
    uint64_t bits = 0;
    RS_UNROLL
    for (int64_t v = 0; v < WORD_VECTORS; v++) {
        const rs_vector vector = rs_load(scores + v * RS_LANES);
        bits |= (uint64_t)rs_mask_bits((vector >= threshold) & ((rs_mask)vector != INT32_MIN)) << (v * RS_LANES);
    }
    return bits;
}

static void drain(float *scores, int64_t n_words, const uint64_t *allowed, const int32_t *items, rs_top_k *top)
{
    for (int64_t word = 0; word < n_words; word++, scores += WORD) {
        uint64_t bits = reaching(scores, top->threshold) & (allowed ? allowed[word] : UINT64_MAX);
        for (; bits != 0; bits &= bits - 1) {
            const int64_t place = word * WORD + __builtin_ctzll(bits);
            rs_top_k_offer(top, items ? items[place] : (int32_t)place, scores[place % WORD]);
        }
        RS_UNROLL
        for (int64_t v = 0; v < WORD_VECTORS; v++)
            rs_store(scores + v * RS_LANES, rs_splat(RS_UNSCORED));
    }
}

const rs_scores_kernels RS_KERNEL_TABLE(scores) = {add_sparse, add_dense, take, anticipate, drain};
