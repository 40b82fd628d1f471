#include "elasticnet/gram_matrix.h"

#include "core/parallel.h"
#include "core/top_k.h"

#include <math.h>
#include <string.h>

enum { BAND = 32, TYPICAL_HISTORY = 256 };

/* With few users even a whole sweep of the residuals costs next to nothing. With many they leave the cache. */
enum { FEW_USERS = 256, MANY_USERS = 1 << 17 };
enum { WHOLE_BYTES_PER_RATING = 160, PART_BYTES_PER_RATING = 16 };
#define MOST_BYTES 3.2e9

typedef struct {
    const rs_gram *ratings;
    rs_watch *watch;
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
    return rs_is_interrupted(job->watch, worker, work);
}

static recsys_status take_column(const building *job, int32_t worker, rs_gram_column **out)
{
    *out = &job->columns[worker];
    return (*out)->items ? RECSYS_OK : rs_gram_column_alloc(job->ratings->by_item->n_rows, *out);
}

/* Moves the sums, up to the diagonal, into the item's row. */
static void store_lower_row(const rs_gram_matrix *gram, int32_t item, float *sums)
{
    char *row = rs_gram_row(gram, item);
    const int64_t cell_size = rs_gram_cell_size(gram->is_narrow);
    if (gram->is_narrow)
        for (int32_t k = 0; k <= item; k++)
            ((uint16_t *)row)[k] = (uint16_t)sums[k];
    else
        memcpy(row, sums, ((size_t)item + 1) * sizeof *sums);
    memset(row + gram->size * cell_size, 0, (size_t)((gram->stride - gram->size) * cell_size));
    memset(sums, 0, ((size_t)item + 1) * sizeof *sums);
}

static recsys_status count_lower_band(void *context, int64_t band, int32_t worker)
{
    const building *job = context;
    rs_gram_column *column = NULL;
    RS_TRY(take_column(job, worker, &column));
    const int64_t end = rs_min(job->gram->size, (band + 1) * BAND);
    for (int32_t item = (int32_t)band * BAND; item < end && !is_interrupted_before(job, worker, item); item++) {
        rs_gram_add_triangle(job->ratings, item, column->sums);
        store_lower_row(job->gram, item, column->sums);
    }
    return RECSYS_OK;
}

static inline void mirror_cells(rs_gram_matrix gram, int64_t band, int64_t cell_size)
{
    char *cells = gram.cells;
    for (int64_t first = band * BAND; first < gram.size; first += BAND)
        for (int64_t row = band * BAND; row < (band + 1) * BAND; row++)
            for (int64_t column = rs_max(first, row + 1); column < rs_min(gram.size, first + BAND); column++)
                memcpy(cells + (row * gram.stride + column) * cell_size,
                       cells + (column * gram.stride + row) * cell_size, (size_t)cell_size);
}

static recsys_status mirror_band(void *context, int64_t band, int32_t worker)
{
    const building *job = context;
    if (rs_is_interrupted(job->watch, worker, (int64_t)BAND * job->gram->size))
        return RECSYS_OK;
    if (job->gram->is_narrow)
        mirror_cells(*job->gram, band, sizeof(uint16_t));
    else
        mirror_cells(*job->gram, band, sizeof(float));
    return RECSYS_OK;
}

static recsys_status build_whole(building *job, int32_t n_workers)
{
    const int64_t n_bands = rs_blocks(job->gram->size, BAND);
    RS_TRY(rs_parallel_for(n_workers, n_bands, count_lower_band, job));
    return rs_parallel_for(n_workers, n_bands, mirror_band, job);
}

static recsys_status count_popular_row(void *context, int64_t index, int32_t worker)
{
    const building *job = context;
    const rs_gram_matrix *gram = job->gram;
    const int32_t item = rs_top_k_index(&job->popular, (int32_t)index);
    if (is_interrupted_before(job, worker, item))
        return RECSYS_OK;
    rs_gram_column *column = NULL;
    RS_TRY(take_column(job, worker, &column));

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

static bool counts_are_narrow(const rs_csr *by_item)
{
    bool fit = !by_item->values;
    for (int32_t item = 0; fit && item < by_item->n_rows; item++)
        fit = rs_csr_row_length(by_item, item) <= UINT16_MAX;
    return fit;
}

recsys_status rs_gram_matrix_build(const rs_gram *ratings, int32_t size, int32_t threads, rs_watch *watch,
                                   rs_gram_matrix *gram)
{
    gram->size = size;
    gram->stride = rs_gram_stride(size);
    const bool is_whole = size == ratings->by_item->n_rows;
    gram->is_narrow = is_whole && counts_are_narrow(ratings->by_item);
    gram->cells = rs_alloc((int64_t)size * gram->stride, (size_t)rs_gram_cell_size(gram->is_narrow));
    if (!gram->cells)
        return RECSYS_ERROR_MEMORY;

    building job = {ratings, watch, gram};
    RS_TRY(RS_CALLOC(job.columns, threads));
    const recsys_status status = is_whole ? build_whole(&job, threads) : build_popular(&job, threads);
    for (int32_t worker = 0; worker < threads; worker++)
        rs_gram_column_free(&job.columns[worker]);
    rs_free(job.columns);
    rs_free(job.popular.keys);
    return status;
}
