#include "mf/memory.h"

#include "als/half.h"
#include "core/budget.h"
#include "kernels/dense.h"

#include <math.h>

/* A row's weight, bias, units and place in a warm start, and an item's popularity. */
enum { FLOATS_BESIDE_ROW = 6 };

/* A pointer, a weight, a goal, an error and a slope. */
enum { SCRATCH_BYTES_PER_ENTRY = 24 };

static double thread_bytes(double longest_row, const rs_mf_settings *settings, double stride)
{
    const double exact_rows = settings->row_solver == RS_ROWS_CHOLESKY ? 2 * stride + RS_BLOCK_ROWS : 0;
    return SCRATCH_BYTES_PER_ENTRY * longest_row + sizeof(float) * (RS_BLOCK_ROWS + 4 + exact_rows) * stride;
}

/* Both Gram matrices, the rotation and its eigenvectors, and the partial sums of rs_find_gram. */
static double gram_bytes(double n_rows, double stride)
{
    return sizeof(float) * stride * (5 * stride + fmin(32 * stride, n_rows / 4));
}

recsys_status rs_mf_require_memory(int32_t n_users, int32_t n_items, double for_ratings, const rs_mf_settings *settings)
{
    const int32_t width = settings->factors + settings->loss.has_biases, threads = settings->run.threads;
    const double stride = (double)rs_round_up(width, rs_dense_kernels_for(settings->run.simd)->lanes);
    const double n_rows = (double)n_users + n_items;
    const double row_bytes =
        sizeof(float) * (stride + FLOATS_BESIDE_ROW) + sizeof(double) * settings->algorithm->doubles * width;
    const double needed = for_ratings + n_rows * row_bytes +
                          rs_workers(threads, rs_blocks((int64_t)n_rows, RS_BLOCK_ROWS)) *
                              thread_bytes(fmax(n_users, n_items), settings, stride) +
                          (settings->loss.is_implicit ? gram_bytes(n_rows, stride) : 0);
    return rs_require_memory(needed, rs_memory_budget(settings->memory_limit), "this fit of factors",
                             settings->algorithm->doubles == 0
                                 ? "take fewer factors, or raise memory_limit"
                                 : "take solver=als or fewer factors, or raise memory_limit");
}
