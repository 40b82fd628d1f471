/* Sorting each row's entries, and merging its repeats. */
#include "sparse/assemble.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "core/parallel.h"
#include "core/random.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { ENTRIES_PER_TASK = 1 << 16, SHORT_ROW = 20, DIGIT_BITS = 8 };

/* A key is an entry's column in the high half, and its position within the row in the low half. */
typedef struct {
    uint64_t *keys; /* two arrays of a row's length */
    int64_t capacity;
} scratch;

typedef struct sorting {
    rs_events *events;
    recsys_status (*visit)(struct sorting *sort, int64_t first, int64_t count, scratch *work); /* a row */
    atomic_bool needs_places;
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

static bool is_strictly_monotone(const double *times, int64_t count)
{
    int64_t rises = 0, falls = 0;
    for (int64_t k = 1; k < count; k++) {
        rises += times[k] > times[k - 1];
        falls += times[k] < times[k - 1];
    }
    return rises == count - 1 || falls == count - 1;
}

/* By a hash table of 2^bits slots, each 0 or 1 + a position. */
static bool has_tie(const double *times, int64_t count, uint32_t *slots, int bits)
{
    const uint64_t mask = (UINT64_C(1) << bits) - 1;
    memset(slots, 0, (mask + 1) * sizeof *slots);
    for (int64_t k = 0; k < count; k++) {
        const double time = times[k] + 0.0; /* -0 becomes 0 */
        rs_random mixer;
        memcpy(&mixer.state, &time, sizeof time);
        uint64_t at = rs_random_bits(&mixer) & mask;
        for (; slots[at]; at = (at + 1) & mask)
            if (times[slots[at] - 1] == time)
                return true;
        slots[at] = (uint32_t)k + 1;
    }
    return false;
}

/* Sorting loses a row's order if it moves events that their times do not tell apart. */
static recsys_status inspect_row(sorting *sort, int64_t first, int64_t count, scratch *work)
{
    const double *times = sort->events->times;
    if (sort->needs_places || ascends(sort->events->rows.columns + first, count) ||
        (times && is_strictly_monotone(times + first, count)))
        return RECSYS_OK;
    const int bits = 66 - __builtin_clzll((uint64_t)count);
    RS_TRY(rs_reserve(&work->keys, &work->capacity, INT64_C(1) << (bits - 1), sizeof *work->keys));
    if (!times || has_tie(times + first, count, (uint32_t *)work->keys, bits))
        sort->needs_places = true;
    return RECSYS_OK;
}

static recsys_status sort_row(sorting *sort, int64_t first, int64_t count, scratch *work)
{
    const rs_events *events = sort->events;
    for (int64_t k = 0; sort->needs_places && k < count; k++)
        events->places[first + k] = (uint32_t)k;
    int32_t *columns = events->rows.columns + first;
    if (ascends(columns, count))
        return RECSYS_OK;
    RS_TRY(rs_reserve(&work->keys, &work->capacity, 2 * count, sizeof *work->keys));

    uint64_t *keys = work->keys;
    uint64_t *spare = keys + count;
    for (int64_t k = 0; k < count; k++)
        keys[k] = (uint64_t)columns[k] << 32 | (uint64_t)k;
    sort_keys(&keys, &spare, count, sort->column_bits);
    for (int64_t k = 0; k < count; k++)
        columns[k] = (int32_t)(keys[k] >> 32);
    if (events->rows.values)
        permute(events->rows.values + first, sizeof(float), keys, count, spare);
    if (events->times)
        permute(events->times + first, sizeof(double), keys, count, spare);
    if (events->places)
        permute(events->places + first, sizeof(uint32_t), keys, count, spare);
    return RECSYS_OK;
}

static recsys_status visit_rows(void *context, int64_t task, int32_t worker)
{
    sorting *sort = context;
    const rs_csr *rows = &sort->events->rows;
    const int64_t end = rs_min((task + 1) * sort->rows_per_task, rows->n_rows);
    for (int64_t row = task * sort->rows_per_task; row < end; row++) {
        const int64_t count = rows->offsets[row + 1] - rows->offsets[row];
        if (count > INT32_MAX)
            return rs_fail(RECSYS_ERROR_LIMIT, "row %" PRId64 " has more entries than the limit of 2^31 - 1", row);
        RS_TRY(sort->visit(sort, rows->offsets[row], count, &sort->workers[worker]));
    }
    return RECSYS_OK;
}

static recsys_status run_passes(sorting *sort, bool keeps_order, int32_t threads, int64_t n_tasks)
{
    sort->visit = inspect_row;
    if (keeps_order && !sort->events->places)
        RS_TRY(rs_parallel_for(threads, n_tasks, visit_rows, sort));
    if (sort->needs_places)
        RS_TRY(RS_ALLOC(sort->events->places, rs_csr_n_entries(&sort->events->rows)));
    sort->visit = sort_row;
    return rs_parallel_for(threads, n_tasks, visit_rows, sort);
}

recsys_status rs_sort_events(rs_events *events, bool keeps_order, int32_t threads)
{
    const rs_csr *rows = &events->rows;
    if (rs_csr_n_entries(rows) == 0)
        return RECSYS_OK;
    sorting sort = {.events = events, .column_bits = 32 - __builtin_clz((uint32_t)(rows->n_columns - 1) | 1)};
    sort.rows_per_task = rs_blocks(rows->n_rows, rs_blocks(rs_csr_n_entries(rows), ENTRIES_PER_TASK));
    const int64_t n_tasks = rs_blocks(rows->n_rows, sort.rows_per_task);
    const int32_t n_workers = rs_workers(threads, n_tasks);
    RS_TRY(RS_CALLOC(sort.workers, n_workers));
    const recsys_status status = run_passes(&sort, keeps_order, threads, n_tasks);
    for (int32_t worker = 0; worker < n_workers; worker++)
        rs_free(sort.workers[worker].keys);
    rs_free(sort.workers);
    return status;
}

recsys_status rs_sort_rows(rs_csr *matrix, double *times, int32_t threads)
{
    return rs_sort_events(&(rs_events){*matrix, times}, false, threads);
}

void rs_events_free(rs_events *events)
{
    rs_csr_free(&events->rows);
    rs_free(events->times);
    rs_free(events->places);
    *events = (rs_events){0};
}

static int32_t count_repeats(const int32_t *columns, int64_t count)
{
    int32_t repeats = 0;
    for (int64_t k = 1; k < count; k++)
        repeats += columns[k] == columns[k - 1];
    return repeats;
}

int64_t rs_count_repeats(const rs_csr *matrix)
{
    int64_t repeats = 0;
    for (int32_t row = 0; row < matrix->n_rows; row++)
        repeats += count_repeats(matrix->columns + matrix->offsets[row], rs_csr_row_length(matrix, row));
    return repeats;
}

/* The value of the cell whose events are `first` to `end - 1`, of which `latest` is the latest. */
static float merged_value(const rs_csr *rows, int64_t first, int64_t end, int64_t latest, rs_repeat_rule rule)
{
    if (rule == RS_KEEP_LAST)
        return rs_csr_value(rows, latest);
    double merged = rs_csr_value(rows, first);
    for (int64_t k = first + 1; k < end; k++)
        merged = rule == RS_KEEP_SUM ? merged + rs_csr_value(rows, k) : fmax(merged, rs_csr_value(rows, k));
    return (float)merged;
}

bool rs_merge_events(const rs_events *events, rs_repeat_rule rule, rs_csr *cells, double *times, rs_cell *fault)
{
    const rs_csr *rows = &events->rows;
    int64_t to = 0;
    int64_t next = 0;
    for (int32_t row = 0; row < rows->n_rows; row++) {
        for (const int64_t end = rows->offsets[row + 1]; next < end; to++) {
            const int64_t first = next++;
            int64_t latest = first;
            for (; next < end && rows->columns[next] == rows->columns[first]; next++)
                if (!times || events->times[next] >= events->times[latest])
                    latest = next;
            cells->columns[to] = rows->columns[first];
            if (times)
                times[to] = events->times[latest];
            if (cells->values)
                cells->values[to] = merged_value(rows, first, next, latest, rule);
            if (next - first > 1 && (rule == RS_KEEP_NONE || !isfinite(rs_csr_value(cells, to)))) {
                *fault = (rs_cell){row, cells->columns[to]};
                return false;
            }
        }
        cells->offsets[row + 1] = to;
    }
    return true;
}
