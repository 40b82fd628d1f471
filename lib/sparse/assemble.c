/* Grouping triplets by row, with CXSparse. */
#include "sparse/assemble.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "core/parallel.h"

#include <string.h>

#define NCOMPLEX
#include <cs.h>

enum { MIN_BLOCK = 1 << 19, MAX_BLOCK = 1 << 30, ROWS_PER_TASK = 1024 };

recsys_status rs_triplets_reserve(rs_triplets *triplets, int64_t extra)
{
    const int64_t count = rs_max(triplets->count + extra, 1);
    if (count <= triplets->capacity)
        return RECSYS_OK;
    const int64_t old = triplets->capacity;
    int64_t capacities[] = {old, old, old, old};
    RS_TRY(rs_reserve(&triplets->rows, &capacities[0], count, sizeof *triplets->rows));
    RS_TRY(rs_reserve(&triplets->columns, &capacities[1], count, sizeof *triplets->columns));
    if (triplets->has_values)
        RS_TRY(rs_reserve(&triplets->values, &capacities[2], count, sizeof *triplets->values));
    if (triplets->has_times)
        RS_TRY(rs_reserve(&triplets->times, &capacities[3], count, sizeof *triplets->times));
    triplets->capacity = capacities[0];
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

static recsys_status compress_blocks(grouping *group, int32_t threads)
{
    const int64_t size = rs_min(group->block_size, group->count);
    RS_TRY(RS_ALLOC(group->positions, size));
    for (int32_t k = 0; k < size; k++)
        group->positions[k] = k;
    return rs_parallel_for(threads, group->n_blocks, compress_block, group);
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
        for (int64_t row = 0; row < n_rows; row++)
            for (int k = starts[row], end = starts[row + 1]; k < end; k++)
                memcpy(target + (size_t)ends[row]++ * width, source + (size_t)positions[k] * width, width);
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

/* Replaces an array, given by the address of its pointer, with its elements in row order. */
static recsys_status gather(grouping *group, int32_t threads, void *array, size_t width)
{
    char *source = NULL;
    memcpy(&source, array, sizeof source);
    if (!source)
        return RECSYS_OK;
    group->source = source;
    group->width = width;
    group->target = rs_alloc(group->count, width);
    if (!group->target)
        return RECSYS_ERROR_MEMORY;
    memcpy(array, &group->target, sizeof group->target);
    const recsys_status status =
        rs_parallel_for(threads, rs_blocks(group->matrix->n_rows, ROWS_PER_TASK), gather_task, group);
    rs_free(source);
    return status;
}

static recsys_status reorder_with(grouping *group, rs_triplets *triplets, int32_t threads)
{
    RS_TRY(compress_blocks(group, threads));
    rs_free(triplets->rows);
    triplets->rows = NULL;
    RS_TRY(gather(group, threads, &triplets->columns, sizeof *triplets->columns));
    RS_TRY(gather(group, threads, &triplets->values, sizeof *triplets->values));
    return gather(group, threads, &triplets->times, sizeof *triplets->times);
}

static recsys_status reorder(rs_triplets *triplets, const rs_csr *matrix, int32_t threads)
{
    /* A block costs O(rows) besides its entries, so it holds several entries for each row. */
    const int64_t block_size = rs_min(rs_max(MIN_BLOCK, 8 * (int64_t)matrix->n_rows), MAX_BLOCK);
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

/* Adds each row's length to lengths[row], and tells whether the rows ascend already. */
static bool count_rows(const int32_t *rows, int64_t count, int64_t *lengths)
{
    bool ascend = true;
    for (int64_t first = 0, end = 0; first < count; first = end) {
        while (end < count && rows[end] == rows[first])
            end++;
        lengths[rows[first]] += end - first;
        ascend &= end == count || rows[end] > rows[first];
    }
    return ascend;
}

recsys_status rs_group_by_row(rs_triplets *triplets, int32_t threads, rs_csr *matrix, double **times)
{
    RS_TRY(rs_triplets_reserve(triplets, 0));
    RS_TRY(RS_CALLOC(matrix->offsets, (int64_t)matrix->n_rows + 1));
    const bool is_grouped = count_rows(triplets->rows, triplets->count, matrix->offsets + 1);
    rs_lengths_to_offsets(matrix->offsets, matrix->n_rows);
    if (!is_grouped)
        RS_TRY(reorder(triplets, matrix, threads));
    matrix->columns = triplets->columns;
    matrix->values = triplets->values;
    *times = triplets->times;
    rs_free(triplets->rows);
    *triplets = (rs_triplets){0};
    return RECSYS_OK;
}
