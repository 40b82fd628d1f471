/* Exact top-N over item factors, for many vectors at once. */
#ifndef RS_PREDICT_ITEM_SEARCH_H
#define RS_PREDICT_ITEM_SEARCH_H

#include "predict/item_index.h"
#include "predict/selection.h"

/* Someone to score: item i gets vector . y_i + b_i + offset. */
typedef struct rs_embedding {
    const float *vector;
    float offset;
    bool is_unknown; /* has no evidence, and so gets only what is trending */
} rs_embedding;

/* The scores of some items, to the bit as a search finds them. Item -1 gets the offset. */
void rs_score_items(const rs_item_index *index, const rs_embedding *embedding, int32_t n, const int32_t *items,
                    float *scores);

/* The cosine between a unit vector and one of the given norm, from their inner product; -infinity if the norm is 0. */
float rs_cosine(float product, float norm);

typedef enum { RS_BY_SCORE, RS_BY_COSINE /* of a unit vector, without biases or offset */ } rs_measure;

/* One thread's scratch memory. */
typedef struct rs_item_search rs_item_search;

/* For up to `capacity` embeddings at once. *out is to be freed even after a failure. */
recsys_status rs_item_search_new(const rs_item_index *index, int32_t capacity, rs_item_search **out);
void rs_item_search_free(rs_item_search *search);

/* Fills each embedding's selection as offering it every item with evidence would. The selections share their allowed
 * set and their adjustment, which is none by cosine, and has an index made for it as its `prepared`. */
void rs_item_search_run(rs_item_search *search, rs_measure measure, int32_t n_embeddings,
                        const rs_embedding *embeddings, rs_selection *const *selections);

#endif
