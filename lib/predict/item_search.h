/* Exact top-N over item factors, for many vectors at once. */
#ifndef RS_PREDICT_ITEM_SEARCH_H
#define RS_PREDICT_ITEM_SEARCH_H

#include "predict/item_index.h"
#include "predict/selection.h"

/* Someone to score: item i gets vector . y_i + b_i + offset. */
typedef struct {
    const float *vector;
    float offset;
} rs_taste;

/* Every score comes from here, so all calls agree to the bit. */
static inline float rs_item_score(const rs_item_index *index, const rs_taste *taste, int32_t item)
{
    const rs_factors *factors = index->factors;
    return index->dense->dot(factors->n_factors, taste->vector, rs_factors_row(factors, item)) +
           rs_bias_of(factors, item) + taste->offset;
}

/* The cosine between a unit vector and one of the given norm; -infinity if that is 0. */
float rs_cosine(const rs_item_index *index, const float *unit, const float *vector, float norm);

typedef enum { RS_BY_SCORE, RS_BY_COSINE /* of a unit vector, without biases or offset */ } rs_measure;

/* One thread's scratch memory. */
typedef struct rs_item_search rs_item_search;

/* For up to `capacity` tastes at once. *out is to be freed even after a failure. */
recsys_status rs_item_search_new(const rs_item_index *index, int32_t capacity, int32_t simd, rs_item_search **out);
void rs_item_search_free(rs_item_search *search);

/* Fills each taste's selection as offering it every item with evidence would. The selections share their allowed set.
 */
void rs_item_search_run(rs_item_search *search, rs_measure measure, int32_t n_tastes, const rs_taste *tastes,
                        rs_selection *const *selections);

#endif
