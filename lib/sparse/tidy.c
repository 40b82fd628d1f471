/* Sorting each row's entries, and merging its repeats. */
#include "sparse/assemble.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "core/parallel.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { ENTRIES_PER_TASK = 1 << 16, SHORT_ROW = 20, DIGIT_BITS = 8 };

/* A key is an entry's column in the high half, and its position within the row in the low half. */
typedef struct {
    uint64_t *keys; /* two arrays of a row's length */
    int64_t capacity;
} scratch;

typedef struct {
    rs_csr *matrix;
    double *times;
    int column_bits;
    int64_t rows_per_task;
    scratch *workers;
} sorting;

static void insertion_sort(uint64_t *keys, int64_t count)
{
    for (int64_t k = 1; k < count; k++) {
        const uint64_t key = keys[k];
        int64_t at = k;
        for (; at > 0 && keys[at - 1] > key; at--)
            keys[at] = keys[at - 1];
        keys[at] = key;
    }
}

/* One stable counting pass, on the `bits` bits from `shift` up. */
static void sort_by_digit(const uint64_t *keys, int64_t count, int shift, int bits, uint64_t *sorted)
{
    const uint32_t mask = (1U << bits) - 1;
    uint32_t starts[1 << DIGIT_BITS];
    memset(starts, 0, ((size_t)mask + 1) * sizeof *starts);
    for (int64_t k = 0; k < count; k++)
        starts[keys[k] >> shift & mask]++;
    for (uint32_t digit = 0, total = 0; digit <= mask; digit++) {
        const uint32_t length = starts[digit];
        starts[digit] = total;
        total += length;
    }
    for (int64_t k = 0; k < count; k++)
        sorted[starts[keys[k] >> shift & mask]++] = keys[k];
}

/* Leaves the sorted keys in *keys, which may trade places with *spare. */
static void sort_keys(uint64_t **keys, uint64_t **spare, int64_t count, int column_bits)
{
    if (count <= SHORT_ROW) {
        insertion_sort(*keys, count);
        return;
    }
    const int bits = (int)rs_blocks(column_bits, rs_blocks(column_bits, DIGIT_BITS));
    for (int shift = 0; shift < column_bits; shift += bits) {
        uint64_t *sorted = *spare;
        sort_by_digit(*keys, count, 32 + shift, bits, sorted);
        *spare = *keys;
        *keys = sorted;
    }
}

static inline void permute(void *elements, size_t width, const uint64_t *keys, int64_t count, void *spare)
{
    memcpy(spare, elements, (size_t)count * width);
    for (int64_t k = 0; k < count; k++)
        memcpy((char *)elements + (size_t)k * width, (const char *)spare + (uint32_t)keys[k] * width, width);
}

static bool ascends(const int32_t *columns, int64_t count)
{
    int falls = 0;
    for (int64_t k = 1; k < count; k++)
        falls |= columns[k] < columns[k - 1];
    return !falls;
}

static recsys_status sort_row(const sorting *sort, int64_t row, scratch *work)
{
    const int64_t first = sort->matrix->offsets[row];
    const int64_t count = sort->matrix->offsets[row + 1] - first;
    int32_t *columns = sort->matrix->columns + first;
    if (ascends(columns, count))
        return RECSYS_OK;
    if (count > UINT32_MAX)
        return rs_fail(RECSYS_ERROR_LIMIT, "row %" PRId64 " has more entries than the limit of 2^32 - 1", row);
    RS_TRY(rs_reserve(&work->keys, &work->capacity, 2 * count, sizeof *work->keys));

    uint64_t *keys = work->keys;
    uint64_t *spare = keys + count;
    for (int64_t k = 0; k < count; k++)
        keys[k] = (uint64_t)columns[k] << 32 | (uint64_t)k;
    sort_keys(&keys, &spare, count, sort->column_bits);
    for (int64_t k = 0; k < count; k++)
        columns[k] = (int32_t)(keys[k] >> 32);
    if (sort->matrix->values)
        permute(sort->matrix->values + first, sizeof(float), keys, count, spare);
    if (sort->times)
        permute(sort->times + first, sizeof(double), keys, count, spare);
    return RECSYS_OK;
}

static recsys_status sort_task(void *context, int64_t task, int32_t worker)
{
    const sorting *sort = context;
    const int64_t end = rs_min((task + 1) * sort->rows_per_task, sort->matrix->n_rows);
    for (int64_t row = task * sort->rows_per_task; row < end; row++)
        RS_TRY(sort_row(sort, row, &sort->workers[worker]));
    return RECSYS_OK;
}

recsys_status rs_sort_rows(rs_csr *matrix, double *times, int32_t threads)
{
    if (rs_csr_n_entries(matrix) == 0)
        return RECSYS_OK;
    sorting sort = {.matrix = matrix, .column_bits = 32 - __builtin_clz((uint32_t)(matrix->n_columns - 1) | 1)};
    sort.times = times;
    sort.rows_per_task = rs_blocks(matrix->n_rows, rs_blocks(rs_csr_n_entries(matrix), ENTRIES_PER_TASK));
    const int64_t n_tasks = rs_blocks(matrix->n_rows, sort.rows_per_task);
    const int32_t n_workers = rs_workers(threads, n_tasks);
    RS_TRY(RS_CALLOC(sort.workers, n_workers));
    const recsys_status status = rs_parallel_for(threads, n_tasks, sort_task, &sort);
    for (int32_t worker = 0; worker < n_workers; worker++)
        rs_free(sort.workers[worker].keys);
    rs_free(sort.workers);
    return status;
}

/* The value of the cell whose entries are `first` to `end - 1`, of which `latest` is the latest. */
static float merged_value(const float *values, int64_t first, int64_t end, int64_t latest, rs_repeat_rule rule)
{
    if (rule == RS_KEEP_LAST)
        return values[latest];
    double merged = values[first];
    for (int64_t k = first + 1; k < end; k++)
        merged = rule == RS_KEEP_SUM ? merged + values[k] : fmax(merged, values[k]);
    return (float)merged;
}

/* Writes the cell whose entries are `first` to `end - 1` at `to`. False if it cannot be merged. */
static bool merge_cell(rs_csr *matrix, double *times, int64_t first, int64_t end, rs_repeat_rule rule, int64_t to)
{
    int64_t latest = first;
    for (int64_t k = first + 1; k < end; k++)
        if (!times || times[k] >= times[latest])
            latest = k;
    matrix->columns[to] = matrix->columns[first];
    if (times)
        times[to] = times[latest];
    if (matrix->values)
        matrix->values[to] = merged_value(matrix->values, first, end, latest, rule);
    return end - first == 1 || (rule != RS_KEEP_NONE && isfinite(rs_csr_value(matrix, to)));
}

static bool has_repeat(const int32_t *columns, int64_t count)
{
    int repeats = 0;
    for (int64_t k = 1; k < count; k++)
        repeats |= columns[k] == columns[k - 1];
    return repeats;
}

static void move_entries(rs_csr *matrix, double *times, int64_t first, int64_t count, int64_t to)
{
    if (to == first)
        return;
    memmove(matrix->columns + to, matrix->columns + first, (size_t)count * sizeof *matrix->columns);
    if (matrix->values)
        memmove(matrix->values + to, matrix->values + first, (size_t)count * sizeof *matrix->values);
    if (times)
        memmove(times + to, times + first, (size_t)count * sizeof *times);
}

bool rs_merge_repeats(rs_csr *matrix, double *times, rs_repeat_rule rule, rs_cell *fault)
{
    int64_t kept = 0;
    int64_t next = 0;
    for (int32_t row = 0; row < matrix->n_rows; row++) {
        const int64_t row_end = matrix->offsets[row + 1];
        if (!has_repeat(matrix->columns + next, row_end - next)) {
            move_entries(matrix, times, next, row_end - next, kept);
            kept += row_end - next;
            next = row_end;
        }
        while (next < row_end) {
            const int64_t first = next;
            while (next < row_end && matrix->columns[next] == matrix->columns[first])
                next++;
            if (!merge_cell(matrix, times, first, next, rule, kept++)) {
                *fault = (rs_cell){row, matrix->columns[first]};
                return false;
            }
        }
        matrix->offsets[row + 1] = kept;
    }
    return true;
}
