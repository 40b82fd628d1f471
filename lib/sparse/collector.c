/* The columns lie wherever their threads left them, and can be tens of times the size of the ratings. So they are dealt
 * straight into rows, without the copies that lining them up for rs_csr_transpose would take.
 *
 * Each column is stored in pieces, one for each *band* of rows. A thread deals a whole band, whose rows are few enough
 * to stay in its cache, and then gives its memory back. So only the bands in hand are held twice. */
#include "sparse/collector.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <math.h>

enum { MOST_BANDS = 16, NARROWEST_BAND_BITS = 9, ENTRIES_PER_THREAD = 1 << 16 };

/* A piece is a header and then its entries. */
typedef union {
    struct {
        int32_t column, count;
    } header;
    struct {
        int32_t row;
        float value;
    };
} entry;

/* Blocks grow with their arena, until it has filled two huge pages; from then on they are whole pages. */
enum { FIRST_BLOCK = 1 << 8, GROWTH = 8, PAGE_BLOCK = RS_HUGE_PAGE / sizeof(entry) };

typedef struct {
    entry *entries;
    int64_t count, capacity;
} block;

/* The pieces that one worker has put in one band, in blocks that never move. */
typedef struct {
    _Alignas(RS_CACHE_LINE) block *blocks;
    int64_t n_blocks, blocks_capacity;
    int64_t n_entries; /* without the headers */
} arena;

struct rs_collector {
    int32_t size, n_workers;
    int32_t band_bits, n_bands; /* a row's band is row >> band_bits */
    arena *arenas;              /* bands x workers */
    double most_bytes;
    _Atomic int64_t n_in_full_blocks;
};

typedef struct {
    rs_collector *collector;
    rs_watch *watch;
    int64_t band_starts[MOST_BANDS + 1];
    rs_csr result;
} dealing;

typedef struct {
    int32_t first_row, n_rows;
    const entry **pieces; /* of each column, or NULL */
    int64_t *cursors;     /* for each of its rows */
} band_in_hand;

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
    if (RS_CALLOC(collector->arenas, n_bands * n_workers) != RECSYS_OK) {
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

static void empty_band(rs_collector *collector, int64_t band)
{
    for (int32_t worker = 0; worker < collector->n_workers; worker++) {
        arena *each = arena_of(collector, band, worker);
        for (int64_t k = 0; k < each->n_blocks; k++)
            rs_free_whole_pages(each->blocks[k].entries, each->blocks[k].capacity, sizeof(entry));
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
    rs_free(collector);
}

void rs_collector_limit(rs_collector *collector, double bytes)
{
    collector->most_bytes = bytes;
}

static recsys_status check_limit(const rs_collector *collector, int64_t n_entries)
{
    if (2 * sizeof(entry) * (double)n_entries <= collector->most_bytes)
        return RECSYS_OK;
    return rs_fail(
        RECSYS_ERROR_MEMORY,
        "the weights outgrow the %.3g GB of memory left for them: keep fewer with top_k, or raise memory_limit",
        collector->most_bytes / 1e9);
}

static recsys_status add_block(rs_collector *collector, arena *own, int64_t at_least)
{
    const int64_t n_filled = own->n_blocks > 0 ? own->blocks[own->n_blocks - 1].count : 0;
    RS_TRY(check_limit(collector, atomic_fetch_add(&collector->n_in_full_blocks, n_filled) + n_filled));
    const bool is_paged = own->n_entries >= 2 * (int64_t)PAGE_BLOCK;
    /* A small block takes a whole number of such pieces, so that little is left over. */
    const int64_t capacity = is_paged ? rs_max(PAGE_BLOCK, at_least)
                                      : rs_max(1, rs_max(own->n_entries / GROWTH, FIRST_BLOCK) / at_least) * at_least;
    RS_TRY(rs_reserve(&own->blocks, &own->blocks_capacity, own->n_blocks + 1, sizeof *own->blocks));
    entry *entries = is_paged ? rs_alloc_whole_pages(capacity, sizeof *entries) : rs_alloc(capacity, sizeof *entries);
    if (!entries)
        return RECSYS_ERROR_MEMORY;
    own->blocks[own->n_blocks++] = (block){entries, 0, capacity};
    return RECSYS_OK;
}

/* Writes a header, and gives the room after it. */
static recsys_status start_piece(rs_collector *collector, arena *own, int32_t column, int32_t count, entry **room)
{
    if (own->n_blocks == 0 || own->blocks[own->n_blocks - 1].count + count >= own->blocks[own->n_blocks - 1].capacity)
        RS_TRY(add_block(collector, own, (int64_t)count + 1));
    block *last = &own->blocks[own->n_blocks - 1];
    last->entries[last->count] = (entry){.header = {column, count}};
    *room = last->entries + last->count + 1;
    last->count += count + 1;
    own->n_entries += count;
    return RECSYS_OK;
}

recsys_status rs_collector_put(rs_collector *collector, int32_t worker, int32_t column, int32_t count,
                               const int32_t *rows, const float *values)
{
    const int32_t bits = collector->band_bits;
    int32_t counts[MOST_BANDS] = {0};
    for (int32_t k = 0; k < count; k++)
        counts[rows[k] >> bits]++;
    entry *next[MOST_BANDS] = {0};
    for (int32_t band = 0; band < collector->n_bands; band++)
        if (counts[band] > 0)
            RS_TRY(start_piece(collector, arena_of(collector, band, worker), column, counts[band], &next[band]));
    for (int32_t k = 0; k < count; k++)
        *next[rows[k] >> bits]++ = (entry){.row = rows[k], .value = values[k]};
    return RECSYS_OK;
}

/* Finds the block's pieces, and counts each row's entries in its cursor. */
static recsys_status survey_block(const dealing *job, int32_t worker, block from, band_in_hand band)
{
    for (const entry *piece = from.entries; piece < from.entries + from.count; piece += piece->header.count + 1) {
        band.pieces[piece->header.column] = piece;
        for (int32_t k = 1; k <= piece->header.count; k++)
            band.cursors[piece[k].row - band.first_row]++;
        RS_TRY(rs_watch_work(job->watch, worker, RS_SCATTER_WORK * (int64_t)piece->header.count));
    }
    return RECSYS_OK;
}

static recsys_status survey_band(const dealing *job, int64_t index, int32_t worker, band_in_hand band)
{
    const arena *arenas = arena_of(job->collector, index, 0);
    for (const arena *each = arenas; each < arenas + job->collector->n_workers; each++)
        for (int64_t k = 0; k < each->n_blocks; k++)
            RS_TRY(survey_block(job, worker, each->blocks[k], band));
    int64_t end = job->band_starts[index];
    for (int32_t row = 0; row < band.n_rows; row++) {
        end += band.cursors[row];
        band.cursors[row] = end - band.cursors[row];
        job->result.offsets[band.first_row + row + 1] = end;
    }
    return RECSYS_OK;
}

static recsys_status fill_rows(const dealing *job, int32_t worker, band_in_hand band)
{
    enum { PIECES_AHEAD = 4, LINE = RS_CACHE_LINE / sizeof(entry), FETCHED = 32 * LINE, AHEAD = 2 * LINE };
    const rs_csr result = job->result;
    int32_t n_pieces = 0;
    for (int32_t column = 0; column < result.n_columns; column++) {
        band.pieces[n_pieces] = band.pieces[column];
        n_pieces += band.pieces[column] != NULL;
    }
    for (int64_t index = 0; index < n_pieces; index++) {
        const entry *piece = band.pieces[index], *soon = band.pieces[rs_min(index + PIECES_AHEAD, n_pieces - 1)];
        __builtin_prefetch(band.pieces[rs_min(index + 2 * (int64_t)PIECES_AHEAD, n_pieces - 1)]);
        for (int64_t k = LINE; k < rs_min(soon->header.count + LINE, FETCHED); k += LINE)
            __builtin_prefetch(soon + k);
        const int32_t column = piece->header.column, count = piece->header.count;
        for (int32_t k = 1; k <= count; k++) {
            const int64_t to = band.cursors[piece[k].row - band.first_row]++;
            __builtin_prefetch(result.columns + to + AHEAD, 1, 2);
            __builtin_prefetch(result.values + to + AHEAD, 1, 2);
            result.columns[to] = column;
            result.values[to] = piece[k].value;
        }
        RS_TRY(rs_watch_work(job->watch, worker, RS_SCATTER_WORK * (int64_t)count));
    }
    return RECSYS_OK;
}

static recsys_status deal_band(void *context, int64_t index, int32_t worker)
{
    const dealing *job = context;
    rs_collector *collector = job->collector;
    band_in_hand band = {(int32_t)index << collector->band_bits};
    band.n_rows = (int32_t)rs_min((int64_t)1 << collector->band_bits, collector->size - band.first_row);
    band.pieces = rs_calloc(collector->size, sizeof(const entry *));
    band.cursors = rs_calloc(band.n_rows, sizeof *band.cursors);
    recsys_status status = band.pieces && band.cursors ? survey_band(job, index, worker, band) : RECSYS_ERROR_MEMORY;
    if (status == RECSYS_OK)
        status = fill_rows(job, worker, band);
    rs_free((void *)band.pieces);
    rs_free(band.cursors);
    empty_band(collector, index);
    return status;
}

recsys_status rs_collector_to_csr(rs_collector *collector, rs_watch *watch, rs_csr *out)
{
    dealing job = {collector, watch};
    for (int32_t band = 0; band < collector->n_bands; band++) {
        job.band_starts[band + 1] = job.band_starts[band];
        for (int32_t worker = 0; worker < collector->n_workers; worker++)
            job.band_starts[band + 1] += arena_of(collector, band, worker)->n_entries;
    }
    const int64_t n_entries = job.band_starts[collector->n_bands];
    RS_TRY(check_limit(collector, n_entries));
    RS_TRY(rs_csr_alloc(collector->size, collector->size, n_entries, true, &job.result));
    const int32_t threads = rs_workers(collector->n_workers, n_entries / ENTRIES_PER_THREAD);
    const recsys_status status = rs_watched_for(watch, threads, collector->n_bands, deal_band, &job);
    if (status == RECSYS_OK)
        *out = job.result;
    else
        rs_csr_free(&job.result);
    return status;
}

/* At worst all the bands are in hand at once. */
double rs_collector_bytes(int32_t size, int32_t n_workers, double n_entries)
{
    const double n_bands = count_bands(size), n_each = n_entries / n_workers;
    const double unfilled = n_workers * (n_each >= 2 * PAGE_BLOCK ? fmin(n_bands * PAGE_BLOCK, n_each / 2)
                                                                  : fmax(n_bands * FIRST_BLOCK, n_each / GROWTH));
    const double per_column = sizeof(int64_t) * (2 + fmin(n_workers, n_bands));
    return sizeof(entry) * (2 * n_entries + fmin(n_entries, n_bands * size) + unfilled) + size * per_column;
}
