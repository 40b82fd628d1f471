/* Gauss-Jordan elimination by blocks, in its symmetric form. A step takes a block k of rows, and with A_kk = L L':
 *
 *     P = the rows k of A, but with -I in the columns k        W = L^-1 P
 *     A = A with zeros in the rows and columns k, less W'W
 *
 * After the last step A holds minus its inverse. That takes n^3 operations, as inverting through a whole Cholesky
 * factor does, but here they are all in W'W, whose bands of rows are independent. */
#include "ease/elimination.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "kernels/dense.h"

#include <math.h>

/* A band is a few strips of rows: wider ones run faster, but threads need many. */
enum { BLOCK = 128, STRIP = 96, ENOUGH_BANDS = 16, MOST_STRIPS = 6, TILE = 32 };

typedef struct {
    rs_watch *watch;
    int32_t n;
    rs_matrix matrix;
    int64_t band;
    int32_t first, size; /* the rows k */
    double *factor;      /* L^-1 up to the diagonal, and L' beyond it */
    rs_matrix solver;    /* the transpose of L^-1 */
    rs_matrix pivots;    /* P */
    rs_matrix solved;    /* W */
} elimination;

static size_t cell_size(rs_matrix matrix)
{
    return matrix.is_double ? sizeof(double) : sizeof(float);
}

static rs_matrix part_from(rs_matrix matrix, int64_t row, int64_t column)
{
    matrix.cells = (char *)matrix.cells + (size_t)(row * matrix.stride + column) * cell_size(matrix);
    return matrix;
}

/* out = left' right, or out -= left' right. */
static void multiply(const elimination *job, rs_matrix left, rs_matrix right, int32_t n_rows, int32_t n_columns,
                     bool subtracts, rs_matrix out)
{
    const int32_t simd = job->watch->run->simd;
    const rs_product product = {n_rows,
                                n_columns,
                                job->size,
                                .left = {left.cells, 1, left.stride},
                                .right = {right.cells, right.stride, 1},
                                subtracts ? -1 : 1,
                                out.cells,
                                out.stride,
                                subtracts};
    (out.is_double ? rs_double_kernels_for(simd)->multiply : rs_dense_kernels_for(simd)->multiply)(&product);
}

static void subtract_scaled(int64_t begin, int64_t end, double scale, const double *restrict x, double *restrict y)
{
    for (int64_t k = begin; k < end; k++)
        y[k] -= scale * x[k];
}

/* The row operations that turn A_kk into L' turn I into L^-1, so one square holds both. */
static recsys_status invert_factor(const elimination *job, int32_t *dependent)
{
    const int64_t size = job->size;
    for (int64_t row = 0; row < size; row++)
        for (int64_t column = 0; column < size; column++)
            job->factor[row * size + column] =
                column < row ? 0 : rs_matrix_get(job->matrix, job->first + column, job->first + row);
    for (int64_t k = 0; k < size; k++) {
        double *pivot_row = job->factor + k * size;
        if (!(pivot_row[k] > 0)) {
            *dependent = job->first + (int32_t)k;
            return rs_fail(RECSYS_ERROR_NUMERIC, "the matrix is not positive definite at row %d", *dependent);
        }
        const double scale = 1 / sqrt(pivot_row[k]);
        pivot_row[k] = 1;
        for (int64_t column = 0; column < size; column++) {
            pivot_row[column] *= scale;
            rs_matrix_set(job->solver, column, k, column <= k ? pivot_row[column] : 0);
        }
        for (int64_t row = k + 1; row < size; row++) {
            subtract_scaled(0, k + 1, pivot_row[row], pivot_row, job->factor + row * size);
            subtract_scaled(row, size, pivot_row[row], pivot_row, job->factor + row * size);
        }
    }
    return RECSYS_OK;
}

static double take(rs_matrix matrix, int64_t row, int64_t column)
{
    const double value = rs_matrix_get(matrix, row, column);
    rs_matrix_set(matrix, row, column, 0);
    return value;
}

/* Moves some columns of the rows k out of A, and finds those columns of W. */
static recsys_status solve_band(void *context, int64_t band, int32_t worker)
{
    (void)worker;
    const elimination job = *(elimination *)context;
    const int64_t begin = band * job.band, end = rs_min(begin + job.band, job.n);
    const int64_t after = job.first + job.size;
    for (int64_t k = 0; k < job.size; k++) {
        for (int64_t column = begin; column < rs_min(end, job.first); column++)
            rs_matrix_set(job.pivots, k, column, take(job.matrix, job.first + k, column));
        for (int64_t column = rs_max(begin, job.first); column < rs_min(end, after); column++) {
            rs_matrix_set(job.pivots, k, column, -(column == job.first + k));
            rs_matrix_set(job.matrix, job.first + k, column, 0);
        }
    }
    for (int64_t column = rs_max(begin, after); column < end; column++)
        for (int64_t k = 0; k < job.size; k++)
            rs_matrix_set(job.pivots, k, column, take(job.matrix, column, job.first + k));
    multiply(&job, job.solver, part_from(job.pivots, 0, begin), job.size, (int32_t)(end - begin), false,
             part_from(job.solved, 0, begin));
    return RECSYS_OK;
}

static void update(const elimination *job, int64_t first_row, int64_t end_row, int64_t first_column, int64_t end_column)
{
    multiply(job, part_from(job->solved, 0, first_row), part_from(job->solved, 0, first_column),
             (int32_t)(end_row - first_row), (int32_t)(end_column - first_column), true,
             part_from(job->matrix, first_row, first_column));
}

/* The longest bands go first. Each ends in a triangle, which strips cover with little waste. */
static recsys_status update_band(void *context, int64_t task, int32_t worker)
{
    const elimination *job = context;
    const int64_t begin = (rs_blocks(job->n, job->band) - 1 - task) * job->band;
    const int64_t end = rs_min(begin + job->band, job->n);
    update(job, begin, end, 0, begin);
    for (int64_t row = begin; row < end; row += STRIP)
        update(job, row, rs_min(row + STRIP, end), begin, rs_min(row + STRIP, end));
    return rs_watch_done(job->watch, worker, 0);
}

/* An odd number of cache lines, so that a column spreads over the whole cache. */
static recsys_status alloc_rows(const elimination *job, int32_t n_columns, rs_matrix *out)
{
    const int64_t line = RS_CACHE_LINE / (int64_t)cell_size(job->matrix);
    *out = (rs_matrix){NULL, (rs_blocks(n_columns, line) | 1) * line, job->matrix.is_double};
    out->cells = rs_alloc(job->size * out->stride, cell_size(*out));
    return out->cells ? RECSYS_OK : RECSYS_ERROR_MEMORY;
}

static recsys_status take_steps(elimination *job, int32_t *dependent)
{
    RS_TRY(RS_ALLOC(job->factor, (int64_t)job->size * job->size));
    RS_TRY(alloc_rows(job, job->size, &job->solver));
    RS_TRY(alloc_rows(job, job->n, &job->pivots));
    RS_TRY(alloc_rows(job, job->n, &job->solved));
    const int32_t threads = job->watch->run->threads;
    for (; job->first < job->n; job->first += job->size) {
        job->size = (int32_t)rs_min(BLOCK, job->n - job->first);
        RS_TRY(rs_watch_report(job->watch, job->first, NAN));
        RS_TRY(invert_factor(job, dependent));
        RS_TRY(rs_parallel_for(threads, rs_blocks(job->n, job->band), solve_band, job));
        RS_TRY(rs_parallel_for(threads, rs_blocks(job->n, job->band), update_band, job));
    }
    return RECSYS_OK;
}

recsys_status rs_eliminate(rs_matrix matrix, int32_t n, rs_watch *watch, int32_t *dependent)
{
    const int64_t n_strips = rs_min(MOST_STRIPS, 2 + n / (STRIP * ENOUGH_BANDS));
    elimination job = {watch, n, matrix, n_strips * STRIP, .size = (int32_t)rs_min(BLOCK, n)};
    const recsys_status status = take_steps(&job, dependent);
    rs_free(job.factor);
    rs_free(job.solver.cells);
    rs_free(job.pivots.cells);
    rs_free(job.solved.cells);
    return status;
}

typedef struct {
    rs_matrix negated;
    int64_t n;
    rs_watch *watch;
    float *inverse;
} mirror;

/* Copies a band of the lower triangle to both triangles of the result. */
static recsys_status mirror_rows(void *context, int64_t tile, int32_t worker)
{
    const mirror job = *(mirror *)context;
    const int64_t end = rs_min(job.n, (tile + 1) * TILE);
    for (int64_t column = 0; column < end; column++)
        for (int64_t row = rs_max(column, tile * TILE); row < end; row++)
            job.inverse[column * job.n + row] = job.inverse[row * job.n + column] =
                (float)-rs_matrix_get(job.negated, row, column);
    return rs_watch_work(job.watch, worker, TILE * end);
}

recsys_status rs_write_inverse(rs_matrix negated, int32_t n, rs_watch *watch, float *inverse)
{
    return rs_parallel_for(watch->run->threads, rs_blocks(n, TILE), mirror_rows, &(mirror){negated, n, watch, inverse});
}

double rs_elimination_bytes(int32_t n)
{
    return sizeof(double) * 2 * fmin(BLOCK, n) * (n + 2.0 * BLOCK);
}
