#include "sparse/collector.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "core/parallel.h"

#include <string.h>

enum { COLUMNS_PER_TASK = 1024 };

typedef struct {
    int32_t row;
    float value;
} entry;

/* What one worker has put, end to end. */
typedef struct {
    _Alignas(RS_CACHE_LINE) entry *entries;
    int64_t count, capacity;
} pile;

typedef struct {
    int64_t first;
    int32_t count, worker;
} place;

struct rs_collector {
    int32_t size, n_workers;
    pile *piles;
    place *places; /* of each column */
    rs_csr by_columns;
};

recsys_status rs_collector_new(int32_t size, int32_t n_workers, rs_collector **out)
{
    rs_collector *collector = NULL;
    RS_TRY(RS_CALLOC(collector, 1));
    if (RS_CALLOC(collector->piles, n_workers) != RECSYS_OK || RS_CALLOC(collector->places, size) != RECSYS_OK) {
        rs_collector_free(collector);
        return RECSYS_ERROR_MEMORY;
    }
    collector->size = size;
    collector->n_workers = n_workers;
    *out = collector;
    return RECSYS_OK;
}

static void empty_piles(rs_collector *collector)
{
    for (int32_t worker = 0; worker < collector->n_workers; worker++) {
        rs_free(collector->piles[worker].entries);
        collector->piles[worker] = (pile){0};
    }
}

void rs_collector_free(rs_collector *collector)
{
    if (!collector)
        return;
    empty_piles(collector);
    rs_csr_free(&collector->by_columns);
    rs_free(collector->piles);
    rs_free(collector->places);
    rs_free(collector);
}

recsys_status rs_collector_put(rs_collector *collector, int32_t worker, int32_t column, int32_t count,
                               const int32_t *rows, const float *values)
{
    pile *own = &collector->piles[worker];
    RS_TRY(rs_reserve(&own->entries, &own->capacity, own->count + count, sizeof *own->entries));
    for (int32_t k = 0; k < count; k++)
        own->entries[own->count + k] = (entry){rows[k], values[k]};
    collector->places[column] = (place){own->count, count, worker};
    own->count += count;
    return RECSYS_OK;
}

static recsys_status line_up(void *context, int64_t task, int32_t worker)
{
    (void)worker;
    const rs_collector *collector = context;
    const rs_csr *matrix = &collector->by_columns;
    const int64_t end = rs_min(collector->size, (task + 1) * COLUMNS_PER_TASK);
    for (int64_t column = task * COLUMNS_PER_TASK; column < end; column++) {
        const place from = collector->places[column];
        const entry *entries = collector->piles[from.worker].entries;
        const int64_t to = matrix->offsets[column];
        for (int32_t k = 0; k < from.count; k++) {
            matrix->columns[to + k] = entries[from.first + k].row;
            matrix->values[to + k] = entries[from.first + k].value;
        }
    }
    return RECSYS_OK;
}

recsys_status rs_collector_finish(rs_collector *collector, rs_csr *out)
{
    rs_csr *matrix = &collector->by_columns;
    int64_t n_entries = 0;
    for (int32_t worker = 0; worker < collector->n_workers; worker++)
        n_entries += collector->piles[worker].count;
    RS_TRY(rs_csr_alloc(collector->size, collector->size, n_entries, true, matrix));
    for (int32_t column = 0; column < collector->size; column++)
        matrix->offsets[column + 1] = matrix->offsets[column] + collector->places[column].count;

    RS_TRY(rs_parallel_for(collector->n_workers, rs_blocks(collector->size, COLUMNS_PER_TASK), line_up, collector));
    empty_piles(collector);
    return rs_csr_transpose(matrix, collector->n_workers, out);
}
