/* Transposition by CXSparse, a band of rows at a time. CXSparse holds values as doubles and counts in ints: bands keep
 * the widened copies small and in cache, lift the limit of 2^31 entries, and let threads share the work. */
#include "sparse/csr.h"

#include "core/memory.h"
#include "core/numbers.h"

#define NCOMPLEX
#include <cs.h>

/* A band costs O(columns) besides its entries, so it has at least ENTRIES_PER_COLUMN for each. */
enum { MIN_BAND = 1 << 16, MAX_BAND = 1 << 30, ENTRIES_PER_COLUMN = 4, MAX_SHARES = 8 };

/* The rows are dealt into consecutive shares, one a thread. */
typedef struct {
    const rs_csr *matrix;
    int64_t band_entries;
    int32_t n_shares;
    rs_watch *watch;
    int64_t *cursors; /* shares x columns */
    rs_csr result;
} transposition;

static int32_t first_row_of_share(const transposition *job, int64_t share)
{
    return rs_csr_row_from(job->matrix, rs_csr_n_entries(job->matrix) * share / job->n_shares);
}

static recsys_status count_share(void *context, int64_t share, int32_t worker)
{
    const transposition *job = context;
    const rs_csr *matrix = job->matrix;
    int64_t *counts = job->cursors + share * matrix->n_columns;
    const int64_t last = matrix->offsets[first_row_of_share(job, share + 1)];
    for (int64_t k = matrix->offsets[first_row_of_share(job, share)]; k < last;) {
        for (const int64_t end = rs_min(last, k + MIN_BAND); k < end; k++)
            counts[matrix->columns[k]]++;
        RS_TRY(rs_watch_work(job->watch, worker, RS_SCATTER_WORK * MIN_BAND));
    }
    return RECSYS_OK;
}

/* Rows first to end - 1, transposed; NULL if there is no memory. Our rows are CXSparse's columns. */
static cs_di *transpose_band(const rs_csr *matrix, int32_t first, int32_t end)
{
    const int64_t base = matrix->offsets[first];
    cs_di band = {.nzmax = (int)(matrix->offsets[end] - base),
                  .m = matrix->n_columns,
                  .n = end - first,
                  .i = matrix->columns + base,
                  .nz = -1};
    cs_di *transposed = NULL;
    if (RS_ALLOC(band.p, (int64_t)band.n + 1) == RECSYS_OK &&
        (!matrix->values || RS_ALLOC(band.x, band.nzmax) == RECSYS_OK)) {
        for (int64_t row = 0; row <= band.n; row++)
            band.p[row] = (int)(matrix->offsets[first + row] - base);
        for (int k = 0; matrix->values && k < band.nzmax; k++)
            band.x[k] = matrix->values[base + k];
        transposed = cs_di_transpose(&band, band.x != NULL);
    }
    rs_free(band.p);
    rs_free(band.x);
    return transposed;
}

static void append_band(const cs_di *band, int32_t first_row, int64_t *cursors, const rs_csr *result)
{
    for (int32_t column = 0; column < band->n; column++) {
        const int begin = band->p[column];
        const int end = band->p[column + 1];
        const int64_t shift = cursors[column] - begin;
        for (int k = begin; k < end; k++)
            result->columns[shift + k] = first_row + band->i[k];
        for (int k = begin; band->x && k < end; k++)
            result->values[shift + k] = (float)band->x[k];
        cursors[column] = shift + end;
    }
}

static recsys_status transpose_share(void *context, int64_t share, int32_t worker)
{
    const transposition *job = context;
    const rs_csr *matrix = job->matrix;
    const int32_t share_end = first_row_of_share(job, share + 1);
    for (int32_t first = first_row_of_share(job, share), end = 0; first < share_end; first = end) {
        end = (int32_t)rs_min(share_end, rs_csr_row_from(matrix, matrix->offsets[first] + job->band_entries));
        if (matrix->offsets[end] - matrix->offsets[first] > INT32_MAX)
            end--; /* one row always fits */
        cs_di *band = transpose_band(matrix, first, end);
        if (!band)
            return rs_fail(RECSYS_ERROR_MEMORY, "not enough memory to transpose a %d x %d matrix", matrix->n_rows,
                           matrix->n_columns);
        append_band(band, first, job->cursors + share * matrix->n_columns, &job->result);
        cs_di_spfree(band);
        RS_TRY(rs_watch_work(job->watch, worker, RS_SCATTER_WORK * (matrix->offsets[end] - matrix->offsets[first])));
    }
    return RECSYS_OK;
}

/* Turns each share's count for a row of the result into the place of its first entry there. */
static void place_shares(const transposition *job)
{
    const rs_csr *result = &job->result;
    int64_t next = 0;
    for (int32_t row = 0; row < result->n_rows; row++) {
        for (int64_t share = 0; share < job->n_shares; share++) {
            int64_t *cursor = &job->cursors[share * result->n_rows + row];
            const int64_t count = *cursor;
            *cursor = next;
            next += count;
        }
        result->offsets[row + 1] = next;
    }
}

static recsys_status fill_result(transposition *job)
{
    const rs_csr *matrix = job->matrix;
    RS_TRY(rs_csr_alloc(matrix->n_columns, matrix->n_rows, rs_csr_n_entries(matrix), matrix->values, &job->result));
    RS_TRY(RS_CALLOC(job->cursors, (int64_t)job->n_shares * matrix->n_columns));
    RS_TRY(rs_watched_for(job->watch, job->n_shares, job->n_shares, count_share, job));
    place_shares(job);
    return rs_watched_for(job->watch, job->n_shares, job->n_shares, transpose_share, job);
}

static int64_t band_entries(rs_csr_size size)
{
    return rs_min(MAX_BAND, rs_max(MIN_BAND, (int64_t)ENTRIES_PER_COLUMN * size.n_columns));
}

static int32_t count_shares(rs_csr_size size, int32_t threads)
{
    return rs_workers(threads, rs_min(MAX_SHARES, size.n_entries / band_entries(size)));
}

recsys_status rs_watched_transpose(rs_watch *watch, const rs_csr *matrix, rs_csr *out)
{
    const rs_csr_size size = rs_csr_size_of(matrix);
    transposition job = {matrix, band_entries(size), count_shares(size, watch->run->threads), watch};
    const recsys_status status = fill_result(&job);
    rs_free(job.cursors);
    if (status == RECSYS_OK)
        *out = job.result;
    else
        rs_csr_free(&job.result);
    return status;
}

recsys_status rs_csr_transpose(const rs_csr *matrix, int32_t threads, rs_csr *out)
{
    return rs_watched_transpose(&(rs_watch){&(rs_run){threads}}, matrix, out);
}

double rs_csr_transpose_bytes(rs_csr_size size, int32_t threads)
{
    const rs_csr_size result = {size.n_columns, size.n_rows, size.n_entries, size.has_values};
    const int64_t band = rs_min(size.n_entries, band_entries(size) + size.n_columns);
    /* A share has its cursors, CXSparse's two counts for each column, and its band both ways round. */
    const double share = 16.0 * size.n_columns + 4.0 * size.n_rows + (size.has_values ? 20.0 : 4.0) * (double)band;
    return rs_csr_bytes(result) + count_shares(size, threads) * share;
}
