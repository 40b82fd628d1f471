/* Item factors prepared for exact search: sorted by norm, so that a search can end early, and rounded to 8-bit codes
 * that rule out most items before their score is computed. */
#ifndef RS_PREDICT_ITEM_INDEX_H
#define RS_PREDICT_ITEM_INDEX_H

#include "als/factors.h"
#include "kernels/bits.h"
#include "kernels/dense.h"
#include "kernels/screen.h"
#include "predict/selection.h"

/* An item's rank is its place by falling norm. Arrays by rank have a whole block of room after the last.
 * Under an adjustment the norms, scales and biases are adjusted too:
 *     (x . y + b + mean + prior) gain = x . (gain y) + (b + mean + prior) gain. */
typedef struct {
    const rs_factors *factors; /* borrowed */
    const rs_dense_kernels *dense;
    const rs_screen_kernels *kernels;
    const rs_bits_kernels *bits;
    int32_t n_ranked;    /* the items with factors, a bias or a prior; the others are no evidence */
    int32_t *items;      /* by rank, and then the others */
    int32_t *ranks;      /* by item; -1 for no evidence */
    float *norms;        /* by rank */
    float *biases;       /* by rank; 0 where the model has none */
    float *best_biases;  /* by rank: the largest from there on */
    float *scales;       /* by rank: the vector is scale * (code + error) */
    float *unit_scales;  /* by rank: scale / norm */
    uint8_t *codes;      /* by rank */
    int64_t code_stride; /* in bytes */
    float max_error;     /* of any error's norm */
    float max_bias_size; /* of the terms of any bias */
    float mean;          /* the part of an embedding's offset that is in the biases */

    /* For walking a filter, which is by item, nearly by rank: the items of each window in order of rank, labelled with
     * it and cut into bundles. These come in the order of their first ranks. */
    rs_bundle *bundles;
    int32_t n_bundles;
} rs_item_index;

/* O(items x factors). *index starts zeroed, and is to be freed even after a failure. `adjustment` may be NULL. */
recsys_status rs_item_index_build(const rs_factors *factors, const rs_adjustment *adjustment, float mean, int32_t simd,
                                  rs_item_index *index);
void rs_item_index_free(rs_item_index *index);

/* Whether a vector or its bias is anything but 0. */
bool rs_has_evidence(int32_t n_factors, const float *vector, float bias);

static inline float rs_bias_of(const rs_factors *factors, int32_t row)
{
    return factors->biases && row >= 0 ? factors->biases[row] : 0;
}

/* |vector|, at any magnitude. */
float rs_vector_norm(const rs_item_index *index, const float *vector);

/* Sets all of a probe but its cutoff, so that its bounds hold for `vector`. The padding of `code` stays as it is. */
void rs_aim_probe(const rs_item_index *index, const float *vector, float norm, int8_t *code, rs_probe *probe);

#endif
