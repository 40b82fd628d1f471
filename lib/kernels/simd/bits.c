#include "kernels/bits.h"

#include "kernels/vector.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "words are also read as bytes and halves, the low one first");

#if defined(__AVX2__) && !defined(__AVX512F__)
/* For each byte, the places of its set bits, one to a byte of the entry. */
#define PLACE(x, bit) ((uint64_t)(((x) >> (bit)&1) * (bit)) << 8 * __builtin_popcount((x) % (1 << (bit))))
#define PLACES(x) (PLACE(x, 1) | PLACE(x, 2) | PLACE(x, 3) | PLACE(x, 4) | PLACE(x, 5) | PLACE(x, 6) | PLACE(x, 7))
#define PLACES_4(x) PLACES(x), PLACES((x) + 1), PLACES((x) + 2), PLACES((x) + 3)
#define PLACES_16(x) PLACES_4(x), PLACES_4((x) + 4), PLACES_4((x) + 8), PLACES_4((x) + 12)
#define PLACES_64(x) PLACES_16(x), PLACES_16((x) + 16), PLACES_16((x) + 32), PLACES_16((x) + 48)
static const uint64_t set_bits[256] = {PLACES_64(0), PLACES_64(64), PLACES_64(128), PLACES_64(192)};
#endif

static int32_t count(const uint64_t *bits, int64_t n_words)
{
    int32_t total = 0;
    for (int64_t word = 0; word < n_words; word++)
        total += __builtin_popcountll(bits[word]);
    return total;
}

/* Puts the labels of the bundle's members at the start of a bundle's worth of `labels`, and returns how many. */
RS_INLINE int32_t pick_from_bundle(const uint64_t *window, const rs_bundle *bundle, int32_t *labels)
{
    int32_t n_members = 0;
#if defined(__AVX512F__)
    const __m512i places = _mm512_cvtepu8_epi32(_mm_loadu_epi8(bundle->places));
    const __m512i halves =
        _mm512_permutexvar_epi32(_mm512_srli_epi32(places, 5), _mm512_maskz_loadu_epi32(0xFF, window));
    const __mmask16 members =
        _mm512_mask_test_epi32_mask(bundle->used, _mm512_rorv_epi32(halves, places), _mm512_set1_epi32(1));
    const __m512i all = _mm512_loadu_si512(bundle->labels);
    _mm512_storeu_si512(labels, _mm512_mask_compress_epi32(all, members, all));
    n_members = __builtin_popcount(members);
#elif defined(__AVX2__)
    RS_UNROLL
    for (int first = 0; first < RS_BUNDLE_SIZE; first += 8) {
        const rs_mask places = (rs_mask)_mm256_cvtepu8_epi32(_mm_loadu_si64(bundle->places + first));
        const __m256i halves =
            _mm256_permutevar8x32_epi32(_mm256_loadu_si256((const __m256i *)window), (__m256i)(places >> 5));
        const uint32_t members =
            rs_mask_bits((rs_mask)_mm256_sllv_epi32(halves, (__m256i)(~places & 31))) & bundle->used >> first;
        const __m256i all = _mm256_loadu_si256((const __m256i *)(bundle->labels + first));
        const __m256i order = _mm256_cvtepu8_epi32(_mm_loadu_si64(&set_bits[members]));
        _mm256_storeu_si256((__m256i *)(labels + n_members), _mm256_permutevar8x32_epi32(all, order));
        n_members += __builtin_popcount(members);
    }
#else
    RS_UNROLL
    for (int k = 0; k < RS_BUNDLE_SIZE; k++) {
        labels[n_members] = bundle->labels[k];
        n_members += (int32_t)(window[bundle->places[k] / 64] >> bundle->places[k] % 64 & bundle->used >> k & 1);
    }
#endif
    return n_members;
}

static int32_t pick(const uint64_t *bits, const rs_bundle **next, const rs_bundle *end, int32_t room, int32_t *labels)
{
    const rs_bundle *bundle = *next;
    int32_t total = 0;
    for (; bundle < end && total + RS_BUNDLE_SIZE <= room; bundle++)
        total += pick_from_bundle(bits + (int64_t)bundle->window * (RS_WINDOW_BITS / 64), bundle, labels + total);
    *next = bundle;
    return total;
}

const rs_bits_kernels RS_KERNEL_TABLE(bits) = {count, pick};
