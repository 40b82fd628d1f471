#include "predict/item_index.h"

#include "core/top_k.h"

#include <float.h>
#include <math.h>
#include <string.h>

bool rs_has_evidence(int32_t n_factors, const float *vector, float bias)
{
    for (int32_t k = 0; k < n_factors; k++)
        if (vector[k] != 0)
            return true;
    return bias != 0;
}

float rs_vector_norm(const rs_item_index *index, const float *vector)
{
    const int32_t n_factors = index->factors->n_factors;
    const float square = index->dense->dot(n_factors, vector, vector);
    if (square > FLT_MIN / FLT_EPSILON && square < FLT_MAX)
        return sqrtf(square);
    double wide_square = 0;
    for (int32_t k = 0; k < n_factors; k++)
        wide_square += (double)vector[k] * vector[k];
    return (float)fmin(sqrt(wide_square), FLT_MAX);
}

/* Compared as integers, which order alike and which compilers vectorise. */
static float largest_size(int32_t n, const float *vector)
{
    int32_t largest = 0;
    for (int32_t k = 0; k < n; k++) {
        int32_t bits = 0;
        memcpy(&bits, vector + k, sizeof bits);
        largest = (bits & INT32_MAX) > largest ? bits & INT32_MAX : largest;
    }
    float size = 0;
    memcpy(&size, &largest, sizeof size);
    return size;
}

typedef struct {
    float scale;
    float error; /* |vector / scale - code| */
} rounding;

/* The finest code within the kernels' limits: elements up to `limit`, and a norm, to which rounding adds at most
 * sqrt(n) / 2, up to RS_CODE_NORM. Each byte is the element plus `zero`, modulo 256. */
static rounding encode(const rs_item_index *index, const float *vector, float norm, float limit, int32_t zero,
                       uint8_t *restrict code)
{
    const int32_t n = index->factors->n_factors;
    const float by_norm = norm / (RS_CODE_NORM - sqrtf((float)n) / 2), by_element = largest_size(n, vector) / limit;
    const float scale = fmaxf(fmaxf(by_norm, by_element), 0x1p-110F), gain = 1 / scale;
    float errors[RS_MAX_FACTORS];
    for (int32_t k = 0; k < n; k++) {
        const int32_t nearest = (int32_t)(vector[k] * gain + (RS_CODE_ZERO + 0.5F)) - RS_CODE_ZERO;
        errors[k] = vector[k] * gain - (float)nearest;
        code[k] = (uint8_t)(nearest + zero);
    }
    return (rounding){scale, sqrtf(index->dense->dot(n, errors, errors))};
}

/* With x = s (p + d) and y = t (q + e):  x . y / (s t) = p . q + d . (q + e) + p . e, and Cauchy-Schwarz bounds the
 * last two terms. A float inner product errs by at most n eps |x| |y|, which for RS_MAX_FACTORS is under 16 such units.
 */
void rs_aim_probe(const rs_item_index *index, const float *vector, float norm, int8_t *code, rs_probe *probe)
{
    const rounding rounded = encode(index, vector, norm, RS_PROBE_CODE_LIMIT, 0, (uint8_t *)code);
    const float code_norm = norm / rounded.scale + rounded.error;
    *probe = (rs_probe){code, .slack = rounded.error * RS_CODE_NORM + code_norm * index->max_error + 16,
                        .scale = rounded.scale};
    int32_t sum = 0;
    for (int32_t k = 0; k < index->factors->n_factors; k++)
        sum += code[k];
    probe->code_sum = sum;
}

static recsys_status allocate(rs_item_index *index)
{
    const int64_t n_items = index->factors->n_rows, room = n_items + RS_SCREEN_BLOCK;
    RS_TRY(RS_CALLOC(index->items, room));
    RS_TRY(RS_ALLOC(index->ranks, n_items));
    RS_TRY(RS_CALLOC(index->norms, room));
    RS_TRY(RS_CALLOC(index->biases, room));
    RS_TRY(RS_CALLOC(index->best_biases, room));
    RS_TRY(RS_CALLOC(index->scales, room));
    RS_TRY(RS_CALLOC(index->unit_scales, room));
    return RS_CALLOC(index->codes, room * index->code_stride + RS_CODE_PADDING);
}

static float gain_of(const rs_adjustment *adjustment, int32_t item)
{
    return adjustment ? adjustment->gains[item] : 1;
}

/* Items without evidence get the norm -1, which puts them last. */
static recsys_status rank_items(rs_item_index *index, const rs_adjustment *adjustment)
{
    const rs_factors *factors = index->factors;
    float *norms = NULL;
    RS_TRY(RS_ALLOC(norms, factors->n_rows));
    for (int32_t item = 0; item < factors->n_rows; item++) {
        const float *vector = rs_factors_row(factors, item);
        const bool is_known =
            rs_has_evidence(factors->n_factors, vector, rs_bias_of(factors, item)) || rs_is_trending(adjustment, item);
        norms[item] = is_known ? gain_of(adjustment, item) * rs_vector_norm(index, vector) : -1;
        index->n_ranked += is_known;
        index->ranks[item] = -1;
    }
    const recsys_status status = rs_order_by_score(factors->n_rows, norms, index->items);
    for (int32_t rank = 0; status == RECSYS_OK && rank < index->n_ranked; rank++) {
        index->ranks[index->items[rank]] = rank;
        index->norms[rank] = norms[index->items[rank]];
    }
    rs_free(norms);
    return status;
}

static void encode_items(rs_item_index *index, const rs_adjustment *adjustment)
{
    for (int32_t item = 0; item < index->factors->n_rows; item++) {
        const int32_t rank = index->ranks[item];
        if (rank < 0)
            continue;
        const float *vector = rs_factors_row(index->factors, item);
        const rounding rounded = encode(index, vector, adjustment ? rs_vector_norm(index, vector) : index->norms[rank],
                                        RS_ROW_CODE_LIMIT, RS_CODE_ZERO, index->codes + rank * index->code_stride);
        index->scales[rank] = gain_of(adjustment, item) * rounded.scale;
        index->unit_scales[rank] = index->norms[rank] > 0 ? index->scales[rank] / index->norms[rank] : 0;
        index->max_error = fmaxf(index->max_error, rounded.error);
    }
}

static void copy_biases(rs_item_index *index, const rs_adjustment *adjustment)
{
    float best = -FLT_MAX;
    for (int32_t rank = index->n_ranked - 1; rank >= 0; rank--) {
        const int32_t item = index->items[rank];
        const float bias = rs_bias_of(index->factors, item);
        const float size = rs_adjust(adjustment, item, fabsf(bias) + fabsf(index->mean));
        index->max_bias_size = size > index->max_bias_size ? size : index->max_bias_size;
        index->biases[rank] = rs_adjust(adjustment, item, bias + index->mean);
        best = index->biases[rank] > best ? index->biases[rank] : best;
        index->best_biases[rank] = best;
    }
}

static recsys_status bundle_items(rs_item_index *index)
{
    const int64_t n_windows = rs_blocks(index->factors->n_rows, RS_WINDOW_BITS);
    struct {
        int32_t bundle, n_items;
    } *filling = NULL; /* by window */
    RS_TRY(RS_CALLOC(index->bundles, n_windows * (RS_WINDOW_BITS / RS_BUNDLE_SIZE)));
    RS_TRY(RS_CALLOC(filling, n_windows));
    for (int32_t rank = 0; rank < index->n_ranked; rank++) {
        const int32_t window = index->items[rank] / RS_WINDOW_BITS, k = filling[window].n_items++ % RS_BUNDLE_SIZE;
        if (k == 0)
            filling[window].bundle = index->n_bundles++;
        rs_bundle *bundle = &index->bundles[filling[window].bundle];
        bundle->window = window;
        bundle->used |= 1U << k;
        bundle->places[k] = index->items[rank] % RS_WINDOW_BITS;
        bundle->labels[k] = rank;
    }
    rs_free(filling);
    return RECSYS_OK;
}

recsys_status rs_item_index_build(const rs_factors *factors, const rs_adjustment *adjustment, float mean, int32_t simd,
                                  rs_item_index *index)
{
    index->factors = factors;
    index->mean = mean;
    index->dense = rs_dense_kernels_for(simd);
    index->kernels = rs_screen_kernels_for(simd);
    index->bits = rs_bits_kernels_for(simd);
    index->code_stride = rs_round_up(factors->n_factors, 16);
    RS_TRY(allocate(index));
    RS_TRY(rank_items(index, adjustment));
    encode_items(index, adjustment);
    copy_biases(index, adjustment);
    return bundle_items(index);
}

void rs_item_index_free(rs_item_index *index)
{
    rs_free(index->items);
    rs_free(index->ranks);
    rs_free(index->norms);
    rs_free(index->biases);
    rs_free(index->best_biases);
    rs_free(index->scales);
    rs_free(index->unit_scales);
    rs_free(index->codes);
    rs_free(index->bundles);
}
