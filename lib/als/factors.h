/* The vectors of all the users, or of all the items, or of any block of them. */
#ifndef RS_ALS_FACTORS_H
#define RS_ALS_FACTORS_H

#include "als/loss.h"
#include "core/run.h"

enum { RS_MAX_FACTORS = 4096 };

/* What Gibbs sampling has learned about a row that is solved against some factors, in place of the loss's penalties.
 * With n entries, the row is drawn towards the sum of their implicit factors over sqrt(n). Zeroed, there is none. */
typedef struct {
    double penalty, bias_penalty;
    float *implicit;   /* n_rows x (n_factors + 1), tight; NULL stands for zeros */
    float *covariance; /* n_factors x n_factors: how uncertain these factors are, at the mean entry */
} rs_learned_prior;

/* A model's rows are tight: stride = n_factors. While a fit runs they are padded to whole SIMD vectors, with zeros but
 * for a 1 after the factors if there are biases. A row that is being solved for puts its bias in that column, so that
 * to the kernels a bias is one more factor. */
typedef struct {
    int32_t n_rows, n_factors;
    int64_t stride;
    float *values;
    float *biases;  /* n_rows, or NULL */
    float *gram;    /* values'values, n_factors x n_factors and tight; NULL with explicit feedback */
    float *weights; /* each rs_item_weight, for a model's items where the loss has them; else NULL */
    rs_learned_prior learned;
} rs_factors;

static inline float *rs_factors_row(const rs_factors *factors, int64_t row)
{
    return factors->values + row * factors->stride;
}

/* The arrays that `loss` calls for, with rows padded to a multiple of `lanes` (1 for tight), and not filled in. */
recsys_status rs_factors_alloc(const rs_loss *loss, int32_t n_rows, int32_t n_factors, int32_t lanes, rs_factors *out);

/* Zeroed values of the same width and stride as those of `shape`, and no other arrays. */
recsys_status rs_factors_alloc_like(const rs_factors *shape, int32_t n_rows, rs_factors *out);

/* Copies the padded `rows` to the first of such values, with each bias in the column after its factors. */
void rs_factors_copy_rows(const rs_factors *rows, const rs_factors *to);

/* Frees the arrays and zeroes the struct, which may be zeroed already. */
void rs_factors_free(rs_factors *factors);

/* A tight copy of the tight `factors`, with zero rows added to make n_rows. An array that is NULL counts as zeros.
 * *out, which starts zeroed, is to be freed even after a failure. */
recsys_status rs_factors_extend(const rs_loss *loss, const rs_factors *factors, int32_t n_rows, rs_factors *out);

/* Copies what was learned of a side as a whole, without the implicit factors of its rows. */
recsys_status rs_factors_take_prior(const rs_factors *from, rs_factors *to);

/* Drops the padding, in place. */
void rs_factors_tighten(rs_factors *factors);

/* How many threads are worth starting for this many multiply-adds. */
int32_t rs_threads_for(const rs_run *run, double work);

#endif
