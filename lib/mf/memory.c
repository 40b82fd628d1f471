#include "mf/memory.h"

#include "als/half.h"
#include "core/budget.h"
#include "kernels/dense.h"

#include <math.h>

/* A row's weight, bias, units and place in a warm start, and an item's popularity, weight and count. */
enum { FLOATS_BESIDE_ROW = 9 };

/* A pointer, a weight, a goal, an error and a slope. */
enum { SCRATCH_BYTES_PER_ENTRY = 24 };

static double thread_bytes(double longest_row, const rs_mf_settings *settings, double stride)
{
    const double exact_rows = settings->row_solver == RS_ROWS_CHOLESKY ? 2 * stride + RS_GATHERED_ENTRIES
                              : settings->algorithm->bytes             ? stride
                                                                       : 0;
    return SCRATCH_BYTES_PER_ENTRY * longest_row + sizeof(float) * (RS_BLOCK_ROWS + 5 + exact_rows) * stride;
}

/* Both Gram matrices, the rotation and its eigenvectors, and the partial sums of rs_find_gram. */
static double gram_bytes(double n_rows, double stride)
{
    return sizeof(float) * stride * (5 * stride + fmin(32 * stride, n_rows / 4));
}

/* The model's features and a weighted transpose, the items' deviations, and the map as it is fitted and as it is kept.
 */
static double feature_bytes(rs_csr_size features, double stride, int32_t threads)
{
    features.has_values = true;
    const double n_rows = features.n_rows + 2.0 * features.n_columns;
    return features.n_columns == 0 ? 0
                                   : rs_csr_bytes(features) + rs_csr_transpose_bytes(features, threads) +
                                         sizeof(float) * n_rows * (stride + 3);
}

recsys_status rs_mf_claim_memory(rs_csr_size ratings, double for_ratings, rs_mf_settings *settings)
{
    const int32_t width = settings->factors + settings->loss.has_biases;
    const double stride = (double)rs_round_up(width, rs_dense_kernels_for(settings->run.simd)->lanes);
    const double n_rows = (double)ratings.n_rows + ratings.n_columns;
    const double row_bytes =
        sizeof(float) * (stride + FLOATS_BESIDE_ROW) + sizeof(double) * settings->algorithm->doubles * width;
    const double gram = settings->loss.is_implicit ? gram_bytes(n_rows, stride) : 0;
    const double own = settings->algorithm->bytes ? settings->algorithm->bytes(n_rows, (double)ratings.n_entries,
                                                                               settings->features.n_columns, stride)
                                                  : 0;
    const char *advice = settings->algorithm->doubles == 0 ? "take fewer factors" : "take solver=als or fewer factors";
    return rs_claim_memory(&settings->run,
                           (rs_memory_need){for_ratings + n_rows * row_bytes + gram + own +
                                                feature_bytes(settings->features, stride, settings->run.threads),
                                            thread_bytes(fmax(ratings.n_rows, ratings.n_columns), settings, stride),
                                            "this fit of factors", advice});
}
