#include "kernels/screen.h"

#include "kernels/vector.h"

/* Each 32-bit lane holds four codes, or two 16-bit partial sums of their products. */
typedef uint16_t halves __attribute__((vector_size(4 * RS_LANES)));
typedef int16_t signed_halves __attribute__((vector_size(4 * RS_LANES)));
typedef uint32_t lanes __attribute__((vector_size(4 * RS_LANES)));

enum {
    VECTOR_BYTES = 4 * RS_LANES,
    STRIP_VECTORS = 4, /* a strip's sums, for a group of probes, fill half of the registers */
    GROUP_PROBES = RS_REGISTERS / 2 / STRIP_VECTORS,
    MIN_PROBES_TO_PACK = 8
};

RS_INLINE halves load_halves(const void *from)
{
    halves vector;
    memcpy(&vector, from, sizeof vector);
    return vector;
}

/* Multiplies unsigned by signed bytes, and adds the products in pairs. */
RS_INLINE halves multiply_codes(halves row, halves probe)
{
#if defined(__AVX512BW__)
    return (halves)_mm512_maddubs_epi16((__m512i)row, (__m512i)probe);
#elif defined(__AVX2__)
    return (halves)_mm256_maddubs_epi16((__m256i)row, (__m256i)probe);
#else
    return (row & UINT8_MAX) * (halves)((signed_halves)(probe << 8) >> 8) +
           (row >> 8) * (halves)((signed_halves)probe >> 8);
#endif
}

/* In each group of four lanes: a0 + a1, a2 + a3, b0 + b1, b2 + b3. */
RS_INLINE halves add_neighbours(halves a, halves b)
{
#ifdef RS_X86
    return (halves)RS_X86(shuffle_ps)((rs_vector)a, (rs_vector)b, 0x88) +
           (halves)RS_X86(shuffle_ps)((rs_vector)a, (rs_vector)b, 0xdd);
#else
    const lanes x = (lanes)a, y = (lanes)b;
    return (halves)(lanes){x[0], x[2], y[0], y[2]} + (halves)(lanes){x[1], x[3], y[1], y[3]};
#endif
}

/* What to add to a lane's sums to take away the part that is due to RS_CODE_ZERO. */
RS_INLINE halves zero_correction(const rs_probe *probe)
{
    return (halves)(((uint32_t)-probe->code_sum * RS_CODE_ZERO << 16) + (lanes){0});
}

/* What the bounds of one vector of rows need besides their codes. */
typedef struct {
    rs_vector weights, biases;
} row_terms;

RS_INLINE rs_vector load_by_row(const rs_screen_block *block, const float *values, int64_t first)
{
    if (!block->next_rows)
        return rs_load(values + block->rows[first]);
    float gathered[RS_LANES];
    RS_UNROLL
    for (int lane = 0; lane < RS_LANES; lane++)
        gathered[lane] = values[block->rows[first + lane]];
    return rs_load(gathered);
}

RS_INLINE row_terms load_terms(const rs_screen_block *block, int64_t first)
{
    return (row_terms){load_by_row(block, block->weights, first),
                       block->biases ? load_by_row(block, block->biases, first) : rs_splat(0)};
}

/* The survivors among the rows of one vector of corrected sums, at their places in the block. The two halves are added
 * in the upper one; what stays in the lower can only raise a bound, and by less than 1. */
RS_INLINE uint64_t find_survivors(row_terms terms, const rs_probe *probe, int64_t first, halves sums)
{
    const rs_vector products = __builtin_convertvector((rs_mask)((lanes)sums + ((lanes)sums << 16)), rs_vector);
    const rs_vector scaled = products * (probe->scale * 0x1p-16F) + probe->slack * probe->scale;
    const rs_vector bounds = scaled * terms.weights + terms.biases;
    return (uint64_t)rs_mask_bits(~(bounds < probe->cutoff)) << first;
}

/* Group g of the result is the sum of the groups of four lanes in vectors[g]. */
RS_INLINE halves add_groups(const halves *vectors)
{
#if defined(__AVX512F__)
    halves tree[7] = {vectors[0], vectors[1], vectors[2], vectors[3]};
    RS_UNROLL
    for (int64_t k = 0; k < 3; k++) {
        const __m512i a = (__m512i)tree[2 * k], b = (__m512i)tree[2 * k + 1];
        tree[4 + k] = (halves)_mm512_shuffle_i32x4(a, b, 0x88) + (halves)_mm512_shuffle_i32x4(a, b, 0xdd);
    }
    return tree[6];
#elif defined(__AVX2__)
    const __m256i a = (__m256i)vectors[0], b = (__m256i)vectors[1];
    return (halves)_mm256_permute2x128_si256(a, b, 0x20) + (halves)_mm256_permute2x128_si256(a, b, 0x31);
#else
    return vectors[0];
#endif
}

/* Four rows from `first` on, each taken along its length. Each group of four lanes has a part of their sums. */
RS_INLINE halves sum_four_rows(const rs_screen_block *block, int64_t first, const int8_t *code)
{
    const uint8_t *rows[4];
    halves sums[4];
    RS_UNROLL
    for (int r = 0; r < 4; r++) {
        rows[r] = block->codes + block->rows[first + r] * block->stride;
        sums[r] = multiply_codes(load_halves(rows[r]), load_halves(code));
    }
    for (int64_t k = VECTOR_BYTES; k < block->n_factors; k += VECTOR_BYTES) {
        RS_UNROLL
        for (int r = 0; r < 4; r++)
            sums[r] += multiply_codes(load_halves(rows[r] + k), load_halves(code + k));
    }
    if (block->next_rows) {
        RS_UNROLL
        for (int r = 0; r < 4; r++)
            __builtin_prefetch(block->codes + block->next_rows[first + r] * block->stride);
    }
    return add_neighbours(add_neighbours(sums[0], sums[1]), add_neighbours(sums[2], sums[3]));
}

static uint64_t screen_rows(const rs_screen_block *block, const rs_probe *probe)
{
    uint64_t survivors = 0;
    for (int64_t first = 0; first < RS_SCREEN_BLOCK; first += RS_LANES) {
        halves sums[RS_LANES / 4];
        RS_UNROLL
        for (int64_t g = 0; g < RS_LANES / 4; g++)
            sums[g] = sum_four_rows(block, first + 4 * g, probe->code);
        survivors |= find_survivors(load_terms(block, first), probe, first, add_groups(sums) + zero_correction(probe));
    }
    return survivors;
}

/* Transposes the block by fours of codes, so that each lane is one row's and no sum has to cross lanes. */
static void pack_panel(const rs_screen_block *block)
{
    uint32_t *restrict panel = block->panel;
    const int64_t n_factors = block->n_factors;
    for (int64_t r = 0; r < RS_SCREEN_BLOCK; r++) {
        const uint8_t *row = block->codes + block->rows[r] * block->stride;
        for (int64_t k = 0; k < n_factors; k += 16) {
            RS_UNROLL
            for (int64_t step = 0; step < 4; step++)
                memcpy(panel + (k / 4 + step) * RS_SCREEN_BLOCK + r, row + k + 4 * step, sizeof *panel);
        }
    }
}

RS_INLINE void screen_strip(const rs_screen_block *block, const row_terms *terms, int64_t first, rs_probe *const *group,
                            uint64_t *survivors)
{
    halves sums[GROUP_PROBES][STRIP_VECTORS];
    RS_UNROLL
    for (int k = 0; k < GROUP_PROBES * STRIP_VECTORS; k++)
        sums[k / STRIP_VECTORS][k % STRIP_VECTORS] = zero_correction(group[k / STRIP_VECTORS]);
    const uint32_t *panel = block->panel + first;
    for (int64_t k = 0; k < block->n_factors; k += 4, panel += RS_SCREEN_BLOCK) {
        RS_UNROLL
        for (int p = 0; p < GROUP_PROBES; p++) {
            uint32_t four_codes = 0;
            memcpy(&four_codes, group[p]->code + k, sizeof four_codes);
            RS_UNROLL
            for (int64_t v = 0; v < STRIP_VECTORS; v++)
                sums[p][v] += multiply_codes(load_halves(panel + v * RS_LANES), (halves)(four_codes + (lanes){0}));
        }
    }
    RS_UNROLL
    for (int p = 0; p < GROUP_PROBES; p++) {
        RS_UNROLL
        for (int64_t v = 0; v < STRIP_VECTORS; v++)
            survivors[p] |= find_survivors(terms[first / RS_LANES + v], group[p], first + v * RS_LANES, sums[p][v]);
    }
}

static void screen_panel(const rs_screen_block *block, const row_terms *terms, rs_probe *const *group)
{
    uint64_t survivors[GROUP_PROBES] = {0};
    for (int64_t first = 0; first < RS_SCREEN_BLOCK; first += (int64_t)STRIP_VECTORS * RS_LANES)
        screen_strip(block, terms, first, group, survivors);
    RS_UNROLL
    for (int p = 0; p < GROUP_PROBES; p++)
        group[p]->survivors = survivors[p];
}

static void screen(const rs_screen_block *block, int32_t n_probes, rs_probe *const *probes)
{
    int32_t k = 0;
    if (n_probes >= MIN_PROBES_TO_PACK) {
        row_terms terms[RS_SCREEN_BLOCK / RS_LANES];
        for (int64_t first = 0; first < RS_SCREEN_BLOCK; first += RS_LANES)
            terms[first / RS_LANES] = load_terms(block, first);
        pack_panel(block);
        for (; k + GROUP_PROBES <= n_probes; k += GROUP_PROBES)
            screen_panel(block, terms, probes + k);
    }
    for (; k < n_probes; k++)
        probes[k]->survivors = screen_rows(block, probes[k]);
}

/* The last vector is loaded to end with the row, and its lanes that were counted before are masked out. */
RS_INLINE float multiply_long_pair(int64_t n, const float *x, const float *y, rs_mask is_new)
{
    rs_vector sums = (rs_vector)((rs_mask)rs_load(x + n - RS_LANES) & is_new) * rs_load(y + n - RS_LANES);
    for (int64_t k = 0; k < n - RS_LANES; k += RS_LANES)
        sums += rs_load(x + k) * rs_load(y + k);
    return rs_sum(sums);
}

RS_INLINE float multiply_short_pair(int64_t n, const float *x, const float *y)
{
    float sum = 0;
    for (int64_t k = 0; k < n; k++)
        sum += x[k] * y[k];
    return sum;
}

static void multiply_pairs(int32_t n_factors, int32_t n_pairs, const float *const *left, const float *const *right,
                           float *products)
{
    static const int32_t lane_numbers[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    const rs_mask is_new = (rs_mask)load_halves(lane_numbers) >= (-n_factors & (RS_LANES - 1));
    for (int32_t k = 0; k < n_pairs; k++)
        products[k] = n_factors < RS_LANES ? multiply_short_pair(n_factors, left[k], right[k])
                                           : multiply_long_pair(n_factors, left[k], right[k], is_new);
}

const rs_screen_kernels RS_KERNEL_TABLE(screen) = {screen, multiply_pairs};
