/* The columns lie wherever their threads left them, and can be tens of times the size of the ratings. So they are dealt
 * straight into rows, without the copies that lining them up for rs_csr_transpose would take. */
#include "sparse/collector.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <math.h>

enum { FIRST_BLOCK = 1 << 10, LARGEST_BLOCK = 1 << 20, GROWTH = 8, MAX_SHARES = 8, ENTRIES_PER_SHARE = 1 << 16 };

typedef struct {
    int32_t row;
    float value;
} entry;

/* What one worker has put, in blocks that never move. */
typedef struct {
    _Alignas(RS_CACHE_LINE) void **blocks;
    int64_t n_blocks, blocks_capacity;
    entry *next;
    int64_t room, count;
} arena;

typedef struct {
    const entry *entries;
    int32_t count;
} place;

struct rs_collector {
    int32_t size, n_workers;
    arena *arenas;
    place *places; /* of each column */
    double most_bytes;
    _Atomic int64_t capacity; /* of all the blocks */
};

/* The columns are cut into consecutive shares, one a thread. */
typedef struct {
    const place *places;
    rs_watch *watch;
    int32_t first_column[MAX_SHARES + 1]; /* of each share, and then the end */
    int64_t *cursors;                     /* shares x rows */
    rs_csr result;
} dealing;

recsys_status rs_collector_new(int32_t size, int32_t n_workers, rs_collector **out)
{
    rs_collector *collector = NULL;
    RS_TRY(RS_CALLOC(collector, 1));
    if (RS_CALLOC(collector->arenas, n_workers) != RECSYS_OK || RS_CALLOC(collector->places, size) != RECSYS_OK) {
        rs_collector_free(collector);
        return RECSYS_ERROR_MEMORY;
    }
    collector->size = size;
    collector->most_bytes = INFINITY;
    collector->n_workers = n_workers;
    *out = collector;
    return RECSYS_OK;
}

static void empty_arenas(rs_collector *collector)
{
    for (int32_t worker = 0; worker < collector->n_workers; worker++) {
        arena *each = &collector->arenas[worker];
        for (int64_t k = 0; k < each->n_blocks; k++)
            rs_free(each->blocks[k]);
        rs_free(each->blocks);
        *each = (arena){0};
    }
}

void rs_collector_free(rs_collector *collector)
{
    if (!collector)
        return;
    empty_arenas(collector);
    rs_free(collector->arenas);
    rs_free(collector->places);
    rs_free(collector);
}

void rs_collector_limit(rs_collector *collector, double bytes)
{
    collector->most_bytes = bytes;
}

static recsys_status add_block(rs_collector *collector, arena *own, int64_t at_least)
{
    /* A whole number of such columns, so that little is left over. */
    const int64_t wanted = rs_min(rs_max(own->count / GROWTH, FIRST_BLOCK), LARGEST_BLOCK);
    const int64_t room = rs_max(1, wanted / at_least) * at_least;
    const int64_t capacity = atomic_fetch_add(&collector->capacity, room) + room;
    if (2 * sizeof(entry) * (double)capacity > collector->most_bytes)
        return rs_fail(
            RECSYS_ERROR_MEMORY,
            "the weights outgrow the %.3g GB of memory left for them: keep fewer with top_k, or raise memory_limit",
            collector->most_bytes / 1e9);
    RS_TRY(rs_reserve(&own->blocks, &own->blocks_capacity, own->n_blocks + 1, sizeof *own->blocks));
    RS_TRY(RS_ALLOC(own->next, room));
    own->blocks[own->n_blocks++] = own->next;
    own->room = room;
    return RECSYS_OK;
}

recsys_status rs_collector_put(rs_collector *collector, int32_t worker, int32_t column, int32_t count,
                               const int32_t *rows, const float *values)
{
    arena *own = &collector->arenas[worker];
    if (count == 0)
        return RECSYS_OK;
    if (count > own->room)
        RS_TRY(add_block(collector, own, count));
    for (int32_t k = 0; k < count; k++)
        own->next[k] = (entry){rows[k], values[k]};
    collector->places[column] = (place){own->next, count};
    own->next += count;
    own->room -= count;
    own->count += count;
    return RECSYS_OK;
}

static void cut_shares(dealing *job, int32_t n_shares, int32_t n_columns, int64_t n_entries)
{
    int64_t passed = 0;
    for (int32_t share = 0, column = 0; share < n_shares; share++) {
        while (passed < n_entries * share / n_shares)
            passed += job->places[column++].count;
        job->first_column[share] = column;
    }
    job->first_column[n_shares] = n_columns;
}

static recsys_status count_share(void *context, int64_t share, int32_t worker)
{
    const dealing *job = context;
    int64_t *counts = job->cursors + share * job->result.n_rows;
    for (int32_t column = job->first_column[share]; column < job->first_column[share + 1]; column++) {
        const place from = job->places[column];
        for (int32_t k = 0; k < from.count; k++)
            counts[from.entries[k].row]++;
        RS_TRY(rs_watch_work(job->watch, worker, RS_SCATTER_WORK * from.count));
    }
    return RECSYS_OK;
}

static recsys_status deal_share(void *context, int64_t share, int32_t worker)
{
    enum { AHEAD = 16 };
    const dealing *job = context;
    const rs_csr result = job->result;
    int64_t *cursors = job->cursors + share * result.n_rows;
    for (int32_t column = job->first_column[share]; column < job->first_column[share + 1]; column++) {
        const place from = job->places[column];
        for (int32_t k = 0; k < from.count; k++) {
            const int64_t soon = cursors[from.entries[k + AHEAD < from.count ? k + AHEAD : k].row];
            __builtin_prefetch(result.columns + soon, 1);
            __builtin_prefetch(result.values + soon, 1);
            const int64_t to = cursors[from.entries[k].row]++;
            result.columns[to] = column;
            result.values[to] = from.entries[k].value;
        }
        RS_TRY(rs_watch_work(job->watch, worker, RS_SCATTER_WORK * from.count));
    }
    return RECSYS_OK;
}

static recsys_status deal(const rs_collector *collector, dealing *job)
{
    int64_t n_entries = 0;
    for (int32_t worker = 0; worker < collector->n_workers; worker++)
        n_entries += collector->arenas[worker].count;
    const int32_t n_shares = rs_workers(collector->n_workers, rs_min(MAX_SHARES, n_entries / ENTRIES_PER_SHARE));
    cut_shares(job, n_shares, collector->size, n_entries);

    RS_TRY(rs_csr_alloc(collector->size, collector->size, n_entries, true, &job->result));
    RS_TRY(RS_CALLOC(job->cursors, (int64_t)n_shares * collector->size));
    RS_TRY(rs_watched_for(job->watch, n_shares, n_shares, count_share, job));
    rs_csr_place_shares(&job->result, n_shares, job->cursors);
    return rs_watched_for(job->watch, n_shares, n_shares, deal_share, job);
}

recsys_status rs_collector_to_csr(rs_collector *collector, rs_watch *watch, rs_csr *out)
{
    dealing job = {collector->places, watch};
    const recsys_status status = deal(collector, &job);
    rs_free(job.cursors);
    empty_arenas(collector);
    if (status == RECSYS_OK)
        *out = job.result;
    else
        rs_csr_free(&job.result);
    return status;
}

double rs_collector_bytes(int32_t size, int32_t n_workers, double n_entries)
{
    const double unfilled = n_workers * fmax(FIRST_BLOCK, fmin(n_entries / n_workers / GROWTH, LARGEST_BLOCK));
    const double per_column = sizeof(place) + sizeof(int64_t) * (1 + fmin(n_workers, MAX_SHARES));
    return sizeof(entry) * (2 * n_entries + unfilled) + size * per_column;
}
