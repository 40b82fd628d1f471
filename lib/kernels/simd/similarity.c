#include "kernels/similarity.h"

#include "kernels/simd/row_times.h"

enum { BATCH = 1024 };

static void correlate(const rs_rows *by_item, int32_t first_item, int32_t end_item, const uint32_t *targets,
                      float *dots)
{
    const int32_t n_items = by_item->n_rows;
    for (int32_t item = first_item; item < end_item; item++) {
        const rs_vector sums = rs_row_times(by_item, item, by_item->offsets[item], (const rs_vector *)targets);
        for (int64_t lane = 0; lane < RS_LANES; lane++)
            dots[lane * n_items + item] = sums[lane];
    }
}

typedef uint32_t words __attribute__((vector_size(sizeof(rs_vector))));

typedef struct {
    rs_vector high, low;
} pair;

RS_INLINE void add_pair(pair *sums, float value, words packed)
{
    sums->high += value * (rs_vector)(packed & 0xffff0000U);
    sums->low += value * (rs_vector)(packed << 16);
}

RS_INLINE pair sum_pairs(const int32_t *users, const float *values, int64_t count, const words *targets)
{
    pair sums[RS_ROW_SUMS] = {0};
    int64_t k = 0;
    for (; k + RS_ROW_SUMS <= count; k += RS_ROW_SUMS) {
        RS_UNROLL
        for (int i = 0; i < RS_ROW_SUMS; i++)
            add_pair(&sums[i], values ? values[k + i] : 1, targets[users[k + i]]);
    }
    for (; k < count; k++)
        add_pair(&sums[0], values ? values[k] : 1, targets[users[k]]);
    return (pair){(sums[0].high + sums[1].high) + (sums[2].high + sums[3].high),
                  (sums[0].low + sums[1].low) + (sums[2].low + sums[3].low)};
}

static void correlate_pairs(const rs_rows *by_item, int32_t first_item, int32_t end_item, const uint32_t *targets,
                            float *dots)
{
    const int32_t n_items = by_item->n_rows;
    for (int32_t item = first_item; item < end_item; item++) {
        const int64_t end = by_item->offsets[item + 1];
        pair sums = {0};
        for (int64_t first = by_item->offsets[item]; first < end; first += RS_ROW_STRETCH) {
            const int64_t count = rs_stretch_length(first, end);
            const int32_t *users = by_item->columns + first;
            const pair part = by_item->values ? sum_pairs(users, by_item->values + first, count, (const words *)targets)
                                              : sum_pairs(users, NULL, count, (const words *)targets);
            sums = (pair){sums.high + part.high, sums.low + part.low};
        }
        for (int64_t lane = 0; lane < RS_LANES; lane++) {
            dots[lane * n_items + item] = sums.high[lane];
            dots[(RS_LANES + lane) * n_items + item] = sums.low[lane];
        }
    }
}

RS_INLINE rs_vector similarities(rs_similarity_formula formula, rs_vector dots, rs_vector terms)
{
    const rs_vector ratio = dots / (formula.scale * terms + formula.offset + formula.slope * dots);
    const rs_vector held = rs_lesser(rs_greater(ratio, rs_splat(formula.least)), rs_splat(formula.most));
    return rs_select((dots != 0) & (terms >= 0), held, (rs_vector){0});
}

/* A batch's terms are looked up first, so that the arithmetic runs on whole vectors. -1 marks the target. */
static void normalise(const rs_similarity_formula *given, int32_t count, const int32_t *items, float *values)
{
    const rs_similarity_formula formula = *given;
    float terms[BATCH + RS_LANES];
    for (int64_t first = 0; first < count; first += BATCH) {
        const int64_t size = count - first < BATCH ? count - first : BATCH;
        float *dots = values + first;
        int64_t k = 0;
        for (; k < size; k++)
            terms[k] = items[first + k] == formula.target ? -1 : formula.item_terms[items[first + k]];
        rs_store(terms + size, (rs_vector){0});
        for (k = 0; k + RS_LANES <= size; k += RS_LANES)
            rs_store(dots + k, similarities(formula, rs_load(dots + k), rs_load(terms + k)));
        if (k < size) {
            rs_vector rest = {0};
            memcpy(&rest, dots + k, (size_t)(size - k) * sizeof *dots);
            rest = similarities(formula, rest, rs_load(terms + k));
            memcpy(dots + k, &rest, (size_t)(size - k) * sizeof *dots);
        }
    }
}

/* Sifts the `size` items from `first` on, which fit in a vector. */
RS_INLINE int32_t sift_vector(rs_similarity_formula formula, int32_t first, size_t size, float *dots, float bar,
                              int32_t *items, float *values)
{
    rs_vector sums = {0}, terms = {0};
    memcpy(&sums, dots + first, size * sizeof *dots);
    memcpy(&terms, formula.item_terms + first, size * sizeof *dots);
    memset(dots + first, 0, size * sizeof *dots);
    const rs_vector found = similarities(formula, sums, terms);
    uint32_t lanes = rs_mask_bits(rs_magnitude(found) > bar);
#if defined(__AVX512F__)
    if (size == RS_LANES) {
        const rs_mask all = first + (rs_mask){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
        _mm512_storeu_si512(items, _mm512_maskz_compress_epi32((__mmask16)lanes, (__m512i)all));
        rs_store(values, _mm512_maskz_compress_ps((__mmask16)lanes, found));
        return __builtin_popcount(lanes);
    }
#endif
    int32_t count = 0;
    for (; lanes; lanes &= lanes - 1) {
        items[count] = first + __builtin_ctz(lanes);
        values[count++] = found[__builtin_ctz(lanes)];
    }
    return count;
}

static int32_t sift(const rs_similarity_formula *given, int32_t first_item, int32_t end_item, float *dots, float bar,
                    int32_t *items, float *values)
{
    const rs_similarity_formula formula = *given;
    int32_t count = 0, first = first_item;
    for (; first <= end_item - RS_LANES; first += RS_LANES)
        count += sift_vector(formula, first, RS_LANES, dots, bar, items + count, values + count);
    return count + sift_vector(formula, first, (size_t)(end_item - first), dots, bar, items + count, values + count);
}

const rs_similarity_kernels RS_KERNEL_TABLE(similarity) = {RS_LANES, correlate, correlate_pairs, normalise, sift};
