/* The objective of a factor model (see recsys/mf.h), as it bears on one row. */
#ifndef RS_ALS_LOSS_H
#define RS_ALS_LOSS_H

#include "als/constants.h"
#include "sparse/csr.h"

#include <stddef.h>

typedef struct {
    bool is_implicit;
    bool has_biases; /* never with implicit feedback */
    float mean;      /* 0 without biases */
    double alpha, l2, l2_exponent;
    double bias_l2;                   /* 0: a bias has the penalty of its row's factors */
    double item_exponent, item_scale; /* see rs_item_weight */
} rs_loss;

/* One user's or one item's ratings. */
typedef struct {
    int32_t count;
    const int32_t *indices; /* rows of the other side, all valid and distinct */
    const float *values;    /* NULL: all 1 */
    const float *weights;   /* for every row of the other side, what multiplies an entry's alpha; NULL: all 1 */
    const float *fades;     /* NULL: all 1. As one falls to 0, its cell turns into one that is not rated */
} rs_entries;

static inline rs_entries rs_row_entries(const rs_csr *ratings, int32_t row)
{
    const int64_t first = ratings->offsets[row];
    return (rs_entries){rs_csr_row_length(ratings, row), ratings->columns + first,
                        ratings->values ? ratings->values + first : NULL};
}

/* The confidence that every cell has, rated or not. */
static inline float rs_base_confidence(const rs_loss *loss)
{
    return loss->is_implicit ? 1.0F : 0.0F;
}

static inline float rs_bias_penalty(const rs_loss *loss, float factor_penalty)
{
    return loss->bias_l2 > 0 ? (float)loss->bias_l2 : factor_penalty;
}

/* What multiplies alpha for an item with this many entries, where item_exponent is not 0. */
float rs_item_weight(const rs_loss *loss, double n_entries);

/* False where the best row is 0 whatever the other side is: it has no entries, or no positive implicit one. */
bool rs_has_goal(const rs_loss *loss, rs_entries entries);

/* The sum of the confidence over a row's `n_cells` cells. */
double rs_total_confidence(const rs_loss *loss, rs_entries entries, int32_t n_cells);

/* The w in the row's penalty l2/2 w |row|^2. */
double rs_penalty_weight(const rs_loss *loss, rs_entries entries, int32_t n_cells);

/* For each entry, its confidence beyond the base and the value that the row's own part of the score should have. */
void rs_entry_terms(const rs_loss *loss, rs_entries entries, const float *other_biases, float *weights, float *goals);

#endif
