#include "elasticnet/gram_matrix.h"

#include "core/parallel.h"

#include <string.h>

enum { BAND = 16, BYTES_PER_RATING = 160, TYPICAL_HISTORY = 256 };
#define MOST_BYTES 3.2e9

typedef struct {
    const rs_gram *ratings;
    rs_interruption interruption;
    rs_gram_matrix *gram;
} building;

bool rs_gram_matrix_is_small(const rs_csr *ratings)
{
    const double bytes = (double)ratings->n_columns * ratings->n_columns * sizeof(float);
    return bytes <= MOST_BYTES && bytes <= BYTES_PER_RATING * (double)rs_csr_n_entries(ratings);
}

static recsys_status count_lower_band(void *context, int64_t band, int32_t worker)
{
    const building *job = context;
    const rs_gram_matrix *gram = job->gram;
    for (int32_t item = (int32_t)band * BAND; item < rs_min(gram->n_items, (band + 1) * BAND); item++) {
        const int64_t work = (int64_t)TYPICAL_HISTORY * rs_csr_row_length(job->ratings->by_item, item);
        if (rs_is_interrupted(job->interruption, worker, work))
            break;
        float *row = gram->cells + (int64_t)item * gram->stride;
        memset(row, 0, ((size_t)item + 1) * sizeof *row);
        memset(row + gram->n_items, 0, (size_t)(gram->stride - gram->n_items) * sizeof *row);
        rs_gram_add_triangle(job->ratings, item, row);
    }
    return RECSYS_OK;
}

static recsys_status mirror_band(void *context, int64_t band, int32_t worker)
{
    const building *job = context;
    const rs_gram_matrix gram = *job->gram;
    if (rs_is_interrupted(job->interruption, worker, (int64_t)BAND * gram.n_items))
        return RECSYS_OK;
    for (int64_t first = band * BAND; first < gram.n_items; first += BAND)
        for (int64_t row = band * BAND; row < (band + 1) * BAND; row++)
            for (int64_t column = rs_max(first, row + 1); column < rs_min(gram.n_items, first + BAND); column++)
                gram.cells[row * gram.stride + column] = gram.cells[column * gram.stride + row];
    return RECSYS_OK;
}

recsys_status rs_gram_matrix_build(const rs_gram *ratings, int32_t threads, rs_interruption interruption,
                                   rs_gram_matrix *gram)
{
    gram->n_items = ratings->by_item->n_rows;
    gram->stride = rs_gram_stride(gram->n_items);
    RS_TRY(RS_ALLOC(gram->cells, (int64_t)gram->n_items * gram->stride));
    building job = {ratings, interruption, gram};
    RS_TRY(rs_parallel_for(threads, rs_blocks(gram->n_items, BAND), count_lower_band, &job));
    return rs_parallel_for(threads, rs_blocks(gram->n_items, BAND), mirror_band, &job);
}
