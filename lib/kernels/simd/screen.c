#include "kernels/screen.h"

#include "kernels/vector.h"

/* Each 32-bit lane holds four codes, or two 16-bit partial sums of their products. */
typedef uint16_t halves __attribute__((vector_size(4 * RS_LANES)));
typedef int16_t signed_halves __attribute__((vector_size(4 * RS_LANES)));
typedef uint32_t lanes __attribute__((vector_size(4 * RS_LANES)));

enum {
    VECTOR_BYTES = 4 * RS_LANES,
    BLOCK_VECTORS = RS_SCREEN_BLOCK / RS_LANES,
    STRIP_VECTORS = BLOCK_VECTORS < 8 ? BLOCK_VECTORS : 8, /* as many sums as stay in registers */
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

/* The survivors among the rows of one vector of sums, at their places in the block. */
RS_INLINE uint64_t find_survivors(const rs_screen_block *block, const rs_probe *probe, int64_t first, halves sums)
{
    const uint32_t zero_point = (uint32_t)probe->code_sum * RS_CODE_ZERO << 16;
    const rs_mask products = (rs_mask)((lanes)sums + ((lanes)sums << 16) - zero_point) >> 16;
    const rs_vector scaled = __builtin_convertvector(products, rs_vector) * probe->scale + probe->slack * probe->scale;
    const rs_vector bounds = scaled * rs_load(block->weights + first) + rs_load(block->biases + first);
    return (uint64_t)(rs_mask_bits(bounds < probe->cutoff) ^ ((1U << RS_LANES) - 1)) << first;
}

/* The sums of four rows, each taken along its length. */
RS_INLINE void sum_four_rows(const rs_screen_block *block, const int32_t *rows, const int8_t *code, uint32_t *out)
{
    typedef uint16_t group __attribute__((vector_size(16)));
    halves sums[4] = {0};
    for (int64_t k = 0; k < block->n_factors; k += VECTOR_BYTES) {
        RS_UNROLL
        for (int r = 0; r < 4; r++)
            sums[r] += multiply_codes(load_halves(block->codes + rows[r] * block->stride + k), load_halves(code + k));
    }
    const union {
        halves whole;
        group groups[RS_LANES / 4];
    } parts = {add_neighbours(add_neighbours(sums[0], sums[1]), add_neighbours(sums[2], sums[3]))};
    group total = parts.groups[0];
    RS_UNROLL
    for (int g = 1; g < RS_LANES / 4; g++)
        total += parts.groups[g];
    memcpy(out, &total, sizeof total);
}

static uint64_t screen_rows(const rs_screen_block *block, const rs_probe *probe)
{
    uint32_t sums[RS_SCREEN_BLOCK];
    for (int64_t first = 0; first < RS_SCREEN_BLOCK; first += 4)
        sum_four_rows(block, block->rows + first, probe->code, sums + first);
    uint64_t survivors = 0;
    RS_UNROLL
    for (int64_t first = 0; first < RS_SCREEN_BLOCK; first += RS_LANES)
        survivors |= find_survivors(block, probe, first, load_halves(sums + first));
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

RS_INLINE uint64_t screen_panel(const rs_screen_block *block, const rs_probe *probe)
{
    uint64_t survivors = 0;
    for (int64_t first = 0; first < RS_SCREEN_BLOCK; first += (int64_t)STRIP_VECTORS * RS_LANES) {
        halves sums[STRIP_VECTORS] = {0};
        const uint32_t *panel = block->panel + first;
        for (int64_t k = 0; k < block->n_factors; k += 4, panel += RS_SCREEN_BLOCK) {
            uint32_t four_codes = 0;
            memcpy(&four_codes, probe->code + k, sizeof four_codes);
            RS_UNROLL
            for (int64_t v = 0; v < STRIP_VECTORS; v++)
                sums[v] += multiply_codes(load_halves(panel + v * RS_LANES), (halves)(four_codes + (lanes){0}));
        }
        RS_UNROLL
        for (int64_t v = 0; v < STRIP_VECTORS; v++)
            survivors |= find_survivors(block, probe, first + v * RS_LANES, sums[v]);
    }
    return survivors;
}

static void screen(const rs_screen_block *block, int32_t n_probes, rs_probe *const *probes)
{
    if (n_probes < MIN_PROBES_TO_PACK) {
        for (int32_t k = 0; k < n_probes; k++)
            probes[k]->survivors = screen_rows(block, probes[k]);
        return;
    }
    pack_panel(block);
    for (int32_t k = 0; k < n_probes; k++)
        probes[k]->survivors = screen_panel(block, probes[k]);
}

const rs_screen_kernels RS_KERNEL_TABLE(screen) = {screen};
