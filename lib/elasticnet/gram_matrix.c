#include "elasticnet/gram_matrix.h"

#include "core/parallel.h"
#include "core/top_k.h"

#include <math.h>
#include <string.h>

enum { BAND = 16, TYPICAL_HISTORY = 256 };

/* With few users even a whole sweep of the residuals costs next to nothing. With many they leave the cache. */
enum { FEW_USERS = 256, MANY_USERS = 1 << 17 };
enum { WHOLE_BYTES_PER_RATING = 160, PART_BYTES_PER_RATING = 16 };
#define MOST_BYTES 3.2e9

typedef struct {
    const rs_gram *ratings;
    rs_interruption interruption;
    rs_gram_matrix *gram;
    rs_top_k popular;
    rs_gram_column *columns; /* of each worker */
} building;

int32_t rs_gram_matrix_size(const rs_csr *ratings, double most_bytes)
{
    const double n_entries = (double)rs_csr_n_entries(ratings);
    most_bytes = fmin(most_bytes, MOST_BYTES);
    if (ratings->n_rows <= FEW_USERS)
        return 0;
    if (rs_gram_bytes(ratings->n_columns) <= fmin(most_bytes, WHOLE_BYTES_PER_RATING * n_entries))
        return ratings->n_columns;
    const double side = sqrt(fmin(most_bytes, PART_BYTES_PER_RATING * n_entries) / sizeof(float));
    return ratings->n_rows < MANY_USERS ? 0 : (int32_t)fmax(side - 2 * RS_GRAM_PADDING, 0);
}

void rs_gram_matrix_free(rs_gram_matrix *gram)
{
    rs_free(gram->cells);
    rs_free(gram->index_of);
}

static bool is_interrupted_before(const building *job, int32_t worker, int32_t item)
{
    const int64_t work = (int64_t)TYPICAL_HISTORY * rs_csr_row_length(job->ratings->by_item, item);
    return rs_is_interrupted(job->interruption, worker, work);
}

static recsys_status count_lower_band(void *context, int64_t band, int32_t worker)
{
    const building *job = context;
    const rs_gram_matrix *gram = job->gram;
    const int64_t end = rs_min(gram->size, (band + 1) * BAND);
    for (int32_t item = (int32_t)band * BAND; item < end && !is_interrupted_before(job, worker, item); item++) {
        float *row = rs_gram_row(gram, item);
        memset(row, 0, ((size_t)item + 1) * sizeof *row);
        memset(row + gram->size, 0, (size_t)(gram->stride - gram->size) * sizeof *row);
        rs_gram_add_triangle(job->ratings, item, row);
    }
    return RECSYS_OK;
}

static recsys_status mirror_band(void *context, int64_t band, int32_t worker)
{
    const building *job = context;
    const rs_gram_matrix gram = *job->gram;
    if (rs_is_interrupted(job->interruption, worker, (int64_t)BAND * gram.size))
        return RECSYS_OK;
    for (int64_t first = band * BAND; first < gram.size; first += BAND)
        for (int64_t row = band * BAND; row < (band + 1) * BAND; row++)
            for (int64_t column = rs_max(first, row + 1); column < rs_min(gram.size, first + BAND); column++)
                gram.cells[row * gram.stride + column] = gram.cells[column * gram.stride + row];
    return RECSYS_OK;
}

static recsys_status count_popular_row(void *context, int64_t index, int32_t worker)
{
    const building *job = context;
    const rs_gram_matrix *gram = job->gram;
    const int32_t item = rs_top_k_index(&job->popular, (int32_t)index);
    rs_gram_column *column = &job->columns[worker];
    if (is_interrupted_before(job, worker, item))
        return RECSYS_OK;
    if (!column->items)
        RS_TRY(rs_gram_column_alloc(job->ratings->by_item->n_rows, column));

    rs_gram_column_of(job->ratings, item, column);
    float *row = memset(rs_gram_row(gram, (int32_t)index), 0, (size_t)gram->stride * sizeof *row);
    for (int32_t k = 0; k < column->count; k++)
        if (gram->index_of[column->items[k]] >= 0)
            row[gram->index_of[column->items[k]]] = column->values[k];
    return RECSYS_OK;
}

static recsys_status build_popular(building *job, int32_t n_workers)
{
    const rs_csr *by_item = job->ratings->by_item;
    rs_gram_matrix *gram = job->gram;
    RS_TRY(RS_CALLOC(job->columns, n_workers));
    RS_TRY(RS_ALLOC(gram->index_of, by_item->n_rows));
    RS_TRY(RS_ALLOC(job->popular.keys, gram->size));
    job->popular = rs_top_k_start(job->popular.keys, gram->size);
    for (int32_t item = 0; item < by_item->n_rows; item++) {
        gram->index_of[item] = -1;
        rs_top_k_offer(&job->popular, item, (float)rs_csr_row_length(by_item, item));
    }
    rs_top_k_sort(&job->popular);
    for (int32_t index = 0; index < gram->size; index++)
        gram->index_of[rs_top_k_index(&job->popular, index)] = index;
    return rs_parallel_for(n_workers, gram->size, count_popular_row, job);
}

recsys_status rs_gram_matrix_build(const rs_gram *ratings, int32_t size, int32_t threads, rs_interruption interruption,
                                   rs_gram_matrix *gram)
{
    gram->size = size;
    gram->stride = rs_gram_stride(size);
    RS_TRY(RS_ALLOC(gram->cells, (int64_t)size * gram->stride));
    building job = {ratings, interruption, gram};
    if (size == ratings->by_item->n_rows) {
        RS_TRY(rs_parallel_for(threads, rs_blocks(size, BAND), count_lower_band, &job));
        return rs_parallel_for(threads, rs_blocks(size, BAND), mirror_band, &job);
    }

    const recsys_status status = build_popular(&job, threads);
    for (int32_t worker = 0; job.columns && worker < threads; worker++)
        rs_gram_column_free(&job.columns[worker]);
    rs_free(job.columns);
    rs_free(job.popular.keys);
    return status;
}
