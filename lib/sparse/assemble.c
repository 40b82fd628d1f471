/* Grouping triplets by row, with CXSparse. */
#include "sparse/assemble.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "core/parallel.h"

#include <string.h>

#define NCOMPLEX
#include <cs.h>

enum { MIN_BLOCK = 1 << 19, MAX_BLOCK = 1 << 30, ROWS_PER_TASK = 1024, LOOK_AHEAD = 32 };

/* Moves an array, given by the address of its pointer, to a larger block. Unlike realloc, that gets huge pages. */
static recsys_status regrow(void *array, int64_t count, int64_t capacity, size_t width)
{
    void *old = NULL;
    memcpy(&old, array, sizeof old);
    void *block = rs_alloc(capacity, width);
    if (!block)
        return RECSYS_ERROR_MEMORY;
    if (old)
        memcpy(block, old, (size_t)count * width);
    rs_free(old);
    memcpy(array, &block, sizeof block);
    return RECSYS_OK;
}

recsys_status rs_triplets_reserve(rs_triplets *triplets, int64_t extra)
{
    const int64_t count = triplets->count;
    if (triplets->capacity > 0 && extra <= triplets->capacity - count)
        return RECSYS_OK;
    const int64_t capacity = rs_max(count + extra, 2 * triplets->capacity + 1);
    RS_TRY(regrow(&triplets->rows, count, capacity, sizeof *triplets->rows));
    RS_TRY(regrow(&triplets->columns, count, capacity, sizeof *triplets->columns));
    if (triplets->has_values)
        RS_TRY(regrow(&triplets->values, count, capacity, sizeof *triplets->values));
    if (triplets->has_times)
        RS_TRY(regrow(&triplets->times, count, capacity, sizeof *triplets->times));
    triplets->capacity = capacity;
    return RECSYS_OK;
}

void rs_triplets_free(rs_triplets *triplets)
{
    rs_free(triplets->rows);
    rs_free(triplets->columns);
    rs_free(triplets->values);
    rs_free(triplets->times);
    *triplets = (rs_triplets){0};
}

/* CXSparse holds doubles, and its compact form counts to 2^31. So it is given no values, only the pattern of a
 * positions x rows matrix for each block of triplets. Compressed, column r lists the positions of row r's entries, and
 * every array is gathered by those lists. */
typedef struct {
    const rs_csr *matrix;
    int32_t *rows;
    int64_t count, block_size, n_blocks;
    int32_t *positions; /* 0, 1, 2 ... */
    cs_di **blocks;
    const char *source; /* the array being gathered */
    char *target;
    size_t width;
} grouping;

static recsys_status compress_block(void *context, int64_t block, int32_t worker)
{
    (void)worker;
    const grouping *group = context;
    const int64_t first = block * group->block_size;
    const int count = (int)rs_min(group->block_size, group->count - first);
    const cs_di pattern = {.nzmax = count,
                           .m = count,
                           .n = group->matrix->n_rows,
                           .p = group->rows + first,
                           .i = group->positions,
                           .nz = count};
    group->blocks[block] = cs_di_compress(&pattern);
    return group->blocks[block] ? RECSYS_OK : rs_fail(RECSYS_ERROR_MEMORY, "no memory to assemble %d entries", count);
}

/* Also sets the matrix's offsets, which are the sums of the blocks'. */
static recsys_status compress_blocks(grouping *group, int32_t threads)
{
    const int64_t size = rs_min(group->block_size, group->count);
    RS_TRY(RS_ALLOC(group->positions, size));
    for (int32_t k = 0; k < size; k++)
        group->positions[k] = k;
    RS_TRY(rs_parallel_for(threads, group->n_blocks, compress_block, group));
    for (int64_t row = 0; row <= group->matrix->n_rows; row++) {
        int64_t offset = 0;
        for (int64_t block = 0; block < group->n_blocks; block++)
            offset += group->blocks[block]->p[row];
        group->matrix->offsets[row] = offset;
    }
    return RECSYS_OK;
}

static inline void gather_rows(const grouping *group, int64_t first_row, int64_t n_rows, size_t width)
{
    int64_t ends[ROWS_PER_TASK];
    memcpy(ends, group->matrix->offsets + first_row, (size_t)n_rows * sizeof *ends);
    char *target = group->target;
    for (int64_t block = 0; block < group->n_blocks; block++) {
        const int *starts = group->blocks[block]->p + first_row;
        const int *positions = group->blocks[block]->i;
        const char *source = group->source + (size_t)(block * group->block_size) * width;
        const int last = starts[n_rows] - 1;
        for (int64_t row = 0; row < n_rows; row++) {
            char *to = target + (size_t)ends[row] * width;
            ends[row] += starts[row + 1] - starts[row];
            for (int k = starts[row], end = starts[row + 1]; k < end; k++, to += width) {
                __builtin_prefetch(source + (size_t)positions[rs_min(k + LOOK_AHEAD, last)] * width);
                memcpy(to, source + (size_t)positions[k] * width, width);
            }
        }
    }
}

static recsys_status gather_task(void *context, int64_t task, int32_t worker)
{
    (void)worker;
    const grouping *group = context;
    const int64_t first_row = task * ROWS_PER_TASK;
    const int64_t n_rows = rs_min(ROWS_PER_TASK, group->matrix->n_rows - first_row);
    if (group->width == sizeof(double)) /* a constant width makes each copy one move */
        gather_rows(group, first_row, n_rows, sizeof(double));
    else
        gather_rows(group, first_row, n_rows, sizeof(int32_t));
    return RECSYS_OK;
}

static recsys_status gather(grouping *group, int32_t threads, const void *source, void *target, size_t width)
{
    group->source = source;
    group->target = target;
    group->width = width;
    return rs_parallel_for(threads, rs_blocks(group->matrix->n_rows, ROWS_PER_TASK), gather_task, group);
}

/* Each array of four-byte elements is gathered into the one before it, whose contents are spent. */
static recsys_status reorder_with(grouping *group, rs_triplets *triplets, int32_t threads)
{
    RS_TRY(compress_blocks(group, threads));
    RS_TRY(gather(group, threads, triplets->columns, triplets->rows, sizeof(int32_t)));
    void *spent = triplets->columns;
    triplets->columns = triplets->rows;
    triplets->rows = spent;
    if (triplets->has_values) {
        RS_TRY(gather(group, threads, triplets->values, spent, sizeof(float)));
        triplets->rows = (void *)triplets->values;
        triplets->values = spent;
    }
    rs_free(triplets->rows);
    triplets->rows = NULL;
    if (!triplets->has_times)
        return RECSYS_OK;
    double *old_times = triplets->times;
    recsys_status status = RS_ALLOC(triplets->times, group->count);
    if (status == RECSYS_OK)
        status = gather(group, threads, old_times, triplets->times, sizeof(double));
    rs_free(old_times);
    return status;
}

static recsys_status reorder(rs_triplets *triplets, const rs_csr *matrix, int32_t threads)
{
    /* A block costs O(rows) besides its entries, so it holds several entries for each row. */
    const int64_t block_size = rs_min(rs_max(MIN_BLOCK, 4 * (int64_t)matrix->n_rows), MAX_BLOCK);
    grouping group = {matrix, triplets->rows, triplets->count, block_size, rs_blocks(triplets->count, block_size)};
    group.blocks = rs_calloc(group.n_blocks, sizeof(cs_di *));
    if (!group.blocks)
        return RECSYS_ERROR_MEMORY;
    const recsys_status status = reorder_with(&group, triplets, threads);
    for (int64_t block = 0; block < group.n_blocks; block++)
        cs_di_spfree(group.blocks[block]);
    rs_free(group.blocks);
    rs_free(group.positions);
    return status;
}

/* Sets each row's length, if the rows ascend already. */
static bool measure_runs(const int32_t *rows, int64_t count, int64_t *lengths)
{
    for (int64_t first = 0, end = 0; first < count; first = end) {
        while (end < count && rows[end] == rows[first])
            end++;
        if (end < count && rows[end] < rows[first])
            return false;
        lengths[rows[first]] = end - first;
    }
    return true;
}

recsys_status rs_group_by_row(rs_triplets *triplets, int32_t threads, rs_csr *matrix, double **times)
{
    RS_TRY(rs_triplets_reserve(triplets, 0));
    RS_TRY(RS_CALLOC(matrix->offsets, (int64_t)matrix->n_rows + 1));
    if (measure_runs(triplets->rows, triplets->count, matrix->offsets + 1))
        rs_lengths_to_offsets(matrix->offsets, matrix->n_rows);
    else
        RS_TRY(reorder(triplets, matrix, threads));
    matrix->columns = triplets->columns;
    matrix->values = triplets->values;
    *times = triplets->times;
    rs_free(triplets->rows);
    *triplets = (rs_triplets){0};
    return RECSYS_OK;
}

recsys_status rs_triplets_add(rs_triplets *triplets, int32_t row, int32_t column, float value)
{
    if (triplets->count == triplets->capacity)
        RS_TRY(rs_triplets_reserve(triplets, 1));
    triplets->rows[triplets->count] = row;
    triplets->columns[triplets->count] = column;
    if (triplets->has_values)
        triplets->values[triplets->count] = value;
    triplets->count++;
    return RECSYS_OK;
}
