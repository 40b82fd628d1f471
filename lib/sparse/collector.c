/* The columns lie wherever their threads left them, and can be tens of times the size of the ratings. So they are dealt
 * straight into rows, without the copies that lining them up for rs_csr_transpose would take.
 *
 * Each column is stored in pieces, one for each *band* of rows. A band's rows are few enough to stay in the cache while
 * it is dealt, and its memory is then given back, so only one band at a time is held twice. */
#include "sparse/collector.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <math.h>

enum { MOST_BANDS = 16, NARROWEST_BAND_BITS = 11, MAX_SHARES = 8, ENTRIES_PER_SHARE = 1 << 16 };

typedef struct {
    int32_t row;
    float value;
} entry;

/* Blocks grow with their arena, until it has filled two huge pages; from then on they are whole pages. */
enum { FIRST_BLOCK = 1 << 8, GROWTH = 8, PAGE_BLOCK = RS_HUGE_PAGE / sizeof(entry) };

typedef struct {
    entry *entries;
    int64_t count;
} span;

/* What one worker has put in one band, in blocks that never move. */
typedef struct {
    _Alignas(RS_CACHE_LINE) span *blocks;
    int64_t n_blocks, blocks_capacity;
    span room;
    int64_t count;
} arena;

struct rs_collector {
    int32_t size, n_workers;
    int32_t band_bits, n_bands; /* a row's band is row >> band_bits */
    arena *arenas;              /* bands x workers */
    span *pieces;               /* bands x columns */
    double most_bytes;
    _Atomic int64_t n_entries;
};

/* Of one band. The columns are cut into consecutive shares, one a thread. */
typedef struct {
    const span *pieces;
    rs_watch *watch;
    int32_t first_column[MAX_SHARES + 1]; /* of each share, and then the end */
    int32_t first_row;
    int64_t *cursors; /* shares x rows of the band */
    rs_csr rows;      /* those rows of the result */
} dealing;

static int32_t band_bits_for(int32_t size)
{
    int32_t bits = NARROWEST_BAND_BITS;
    while ((int64_t)MOST_BANDS << bits < size)
        bits++;
    return bits;
}

static int32_t count_bands(int32_t size)
{
    return (int32_t)rs_blocks(size, (int64_t)1 << band_bits_for(size));
}

recsys_status rs_collector_new(int32_t size, int32_t n_workers, rs_collector **out)
{
    rs_collector *collector = NULL;
    RS_TRY(RS_CALLOC(collector, 1));
    const int64_t n_bands = count_bands(size);
    if (RS_CALLOC(collector->arenas, n_bands * n_workers) != RECSYS_OK ||
        RS_CALLOC(collector->pieces, n_bands * size) != RECSYS_OK) {
        rs_collector_free(collector);
        return RECSYS_ERROR_MEMORY;
    }
    collector->size = size;
    collector->n_workers = n_workers;
    collector->band_bits = band_bits_for(size);
    collector->n_bands = (int32_t)n_bands;
    collector->most_bytes = INFINITY;
    *out = collector;
    return RECSYS_OK;
}

static arena *arena_of(const rs_collector *collector, int64_t band, int32_t worker)
{
    return &collector->arenas[band * collector->n_workers + worker];
}

static void empty_band(rs_collector *collector, int32_t band)
{
    for (int32_t worker = 0; worker < collector->n_workers; worker++) {
        arena *each = arena_of(collector, band, worker);
        for (int64_t k = 0; k < each->n_blocks; k++)
            rs_free_whole_pages(each->blocks[k].entries, each->blocks[k].count, sizeof(entry));
        rs_free(each->blocks);
        *each = (arena){0};
    }
}

void rs_collector_free(rs_collector *collector)
{
    if (!collector)
        return;
    for (int32_t band = 0; band < collector->n_bands; band++)
        empty_band(collector, band);
    rs_free(collector->arenas);
    rs_free(collector->pieces);
    rs_free(collector);
}

void rs_collector_limit(rs_collector *collector, double bytes)
{
    collector->most_bytes = bytes;
}

static recsys_status add_block(arena *own, int64_t at_least)
{
    const bool is_paged = own->count >= 2 * (int64_t)PAGE_BLOCK;
    /* A small block takes a whole number of such pieces, so that little is left over. */
    const int64_t room = is_paged ? rs_max(PAGE_BLOCK, at_least)
                                  : rs_max(1, rs_max(own->count / GROWTH, FIRST_BLOCK) / at_least) * at_least;
    RS_TRY(rs_reserve(&own->blocks, &own->blocks_capacity, own->n_blocks + 1, sizeof *own->blocks));
    entry *block = is_paged ? rs_alloc_whole_pages(room, sizeof *block) : rs_alloc(room, sizeof *block);
    if (!block)
        return RECSYS_ERROR_MEMORY;
    own->room = own->blocks[own->n_blocks++] = (span){block, room};
    return RECSYS_OK;
}

static recsys_status take_room(arena *own, int64_t count, span *piece)
{
    if (count > own->room.count)
        RS_TRY(add_block(own, count));
    *piece = (span){own->room.entries, count};
    own->room = (span){own->room.entries + count, own->room.count - count};
    own->count += count;
    return RECSYS_OK;
}

recsys_status rs_collector_put(rs_collector *collector, int32_t worker, int32_t column, int32_t count,
                               const int32_t *rows, const float *values)
{
    if (2 * sizeof(entry) * (double)(atomic_fetch_add(&collector->n_entries, count) + count) > collector->most_bytes)
        return rs_fail(
            RECSYS_ERROR_MEMORY,
            "the weights outgrow the %.3g GB of memory left for them: keep fewer with top_k, or raise memory_limit",
            collector->most_bytes / 1e9);
    const int32_t bits = collector->band_bits;
    int32_t counts[MOST_BANDS] = {0};
    for (int32_t k = 0; k < count; k++)
        counts[rows[k] >> bits]++;
    entry *next[MOST_BANDS] = {0};
    for (int64_t band = 0; band < collector->n_bands; band++) {
        span *piece = &collector->pieces[band * collector->size + column];
        if (counts[band] > 0)
            RS_TRY(take_room(arena_of(collector, band, worker), counts[band], piece));
        next[band] = piece->entries;
    }
    for (int32_t k = 0; k < count; k++)
        *next[rows[k] >> bits]++ = (entry){rows[k], values[k]};
    return RECSYS_OK;
}

static void cut_shares(dealing *job, int32_t n_shares, int32_t n_columns, int64_t n_entries)
{
    int64_t passed = 0;
    for (int32_t share = 0, column = 0; share < n_shares; share++) {
        while (passed < n_entries * share / n_shares)
            passed += job->pieces[column++].count;
        job->first_column[share] = column;
    }
    job->first_column[n_shares] = n_columns;
}

/* The piece of `column`, with a later one on its way. */
static inline span fetch_piece(const dealing *job, int32_t column, int32_t end)
{
    enum { AHEAD = 4, LINE = RS_CACHE_LINE / sizeof(entry), FETCHED = 32 * LINE };
    const span later = job->pieces[rs_min((int64_t)column + AHEAD, end - 1)];
    for (int64_t k = 0; k < rs_min(later.count, FETCHED); k += LINE)
        __builtin_prefetch(later.entries + k);
    return job->pieces[column];
}

static recsys_status count_share(void *context, int64_t share, int32_t worker)
{
    const dealing *job = context;
    int64_t *counts = job->cursors + share * job->rows.n_rows;
    const int32_t first_row = job->first_row, end = job->first_column[share + 1];
    for (int32_t column = job->first_column[share]; column < end; column++) {
        const span from = fetch_piece(job, column, end);
        for (int64_t k = 0; k < from.count; k++)
            counts[from.entries[k].row - first_row]++;
        RS_TRY(rs_watch_work(job->watch, worker, RS_SCATTER_WORK * from.count + 1));
    }
    return RECSYS_OK;
}

static recsys_status deal_share(void *context, int64_t share, int32_t worker)
{
    enum { AHEAD = RS_CACHE_LINE / sizeof(float) };
    const dealing *job = context;
    const rs_csr rows = job->rows;
    int64_t *cursors = job->cursors + share * rows.n_rows;
    const int32_t first_row = job->first_row, end = job->first_column[share + 1];
    for (int32_t column = job->first_column[share]; column < end; column++) {
        const span from = fetch_piece(job, column, end);
        for (int64_t k = 0; k < from.count; k++) {
            const int64_t to = cursors[from.entries[k].row - first_row]++;
            __builtin_prefetch(rows.columns + to + AHEAD, 1, 2);
            __builtin_prefetch(rows.values + to + AHEAD, 1, 2);
            rows.columns[to] = column;
            rows.values[to] = from.entries[k].value;
        }
        RS_TRY(rs_watch_work(job->watch, worker, RS_SCATTER_WORK * from.count + 1));
    }
    return RECSYS_OK;
}

static recsys_status deal_band(const rs_collector *collector, int32_t band, rs_watch *watch, const rs_csr *result)
{
    dealing job = {collector->pieces + (int64_t)band * collector->size, watch,
                   .first_row = band << collector->band_bits, .rows = *result};
    job.rows.n_rows = (int32_t)rs_min((int64_t)1 << collector->band_bits, collector->size - job.first_row);
    job.rows.offsets += job.first_row;
    int64_t n_entries = 0;
    for (int32_t worker = 0; worker < collector->n_workers; worker++)
        n_entries += arena_of(collector, band, worker)->count;
    const int32_t n_shares = rs_workers(collector->n_workers, rs_min(MAX_SHARES, n_entries / ENTRIES_PER_SHARE));
    cut_shares(&job, n_shares, collector->size, n_entries);

    RS_TRY(RS_CALLOC(job.cursors, (int64_t)n_shares * job.rows.n_rows));
    recsys_status status = rs_watched_for(watch, n_shares, n_shares, count_share, &job);
    if (status == RECSYS_OK) {
        rs_csr_place_shares(&job.rows, n_shares, job.cursors);
        status = rs_watched_for(watch, n_shares, n_shares, deal_share, &job);
    }
    rs_free(job.cursors);
    return status;
}

recsys_status rs_collector_to_csr(rs_collector *collector, rs_watch *watch, rs_csr *out)
{
    rs_csr result = {0};
    recsys_status status = rs_csr_alloc(collector->size, collector->size, collector->n_entries, true, &result);
    for (int32_t band = 0; band < collector->n_bands; band++) {
        if (status == RECSYS_OK)
            status = deal_band(collector, band, watch, &result);
        empty_band(collector, band);
    }
    if (status == RECSYS_OK)
        *out = result;
    else
        rs_csr_free(&result);
    return status;
}

/* At worst all the entries are in one band. Where they are not, that makes up for the other bands' unfilled pages. */
double rs_collector_bytes(int32_t size, int32_t n_workers, double n_entries)
{
    const double n_bands = count_bands(size);
    const double n_each = n_entries / n_workers;
    const double unfilled =
        n_workers * (n_each >= 2 * PAGE_BLOCK ? PAGE_BLOCK : fmax(n_bands * FIRST_BLOCK, n_each / GROWTH));
    const double per_column = n_bands * sizeof(span) + sizeof(int64_t) * (1 + fmin(n_workers, MAX_SHARES));
    return sizeof(entry) * (2 * n_entries + unfilled) + size * per_column;
}
