#include "kernels/scores.h"

#include "kernels/vector.h"

#include <float.h>

enum { WORD = 64, WORD_VECTORS = WORD / RS_LANES };

/* Scalar on purpose: gather and scatter instructions are slower than this. */
static void add_sparse(float *scores, int32_t n, const int32_t *columns, const float *weights, float factor)
{
    int32_t k = 0;
    for (; k + 4 <= n; k += 4) {
        float sums[4];
        RS_UNROLL
        for (int j = 0; j < 4; j++)
            sums[j] = scores[columns[k + j]] + factor * weights[k + j];
        RS_UNROLL
        for (int j = 0; j < 4; j++)
            scores[columns[k + j]] = sums[j];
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

static void drain(float *scores, int64_t n_words, const uint64_t *allowed, rs_top_k *top)
{
    for (int64_t word = 0; word < n_words; word++, scores += WORD) {
        uint64_t bits = reaching(scores, top->threshold) & (allowed ? allowed[word] : UINT64_MAX);
        for (; bits != 0; bits &= bits - 1)
            rs_top_k_offer(top, (int32_t)(word * WORD + __builtin_ctzll(bits)), scores[__builtin_ctzll(bits)]);
        RS_UNROLL
        for (int64_t v = 0; v < WORD_VECTORS; v++)
            rs_store(scores + v * RS_LANES, rs_splat(RS_UNSCORED));
    }
}

static int32_t count_bits(const uint64_t *bits, int64_t n_words)
{
    int32_t count = 0;
    for (int64_t word = 0; word < n_words; word++)
        count += __builtin_popcountll(bits[word]);
    return count;
}

/* Takes bits eight at a time, whether or not there are so many, because a loop over single bits is mispredicted. */
static int32_t list_bits(const uint64_t *bits, int64_t n_words, int32_t *places)
{
    int32_t count = 0;
    for (int64_t word = 0; word < n_words; word++) {
        int32_t *next = places + count;
        count += __builtin_popcountll(bits[word]);
        for (uint64_t rest = bits[word]; rest != 0; next += RS_LIST_BITS_SLACK) {
            RS_UNROLL
            for (int k = 0; k < RS_LIST_BITS_SLACK; k++, rest &= rest - 1)
                next[k] = (int32_t)(word * WORD + __builtin_ctzll(rest | UINT64_C(1) << 63));
        }
    }
    return count;
}

const rs_scores_kernels RS_KERNEL_TABLE(scores) = {add_sparse, add_dense, drain, count_bits, list_bits};
