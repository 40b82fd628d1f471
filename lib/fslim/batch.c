/* Counting one block from the ratings would read all the users of its popular members. Instead each item's products
 * with the items before it are counted once, and dealt to every block of the batch that has the item as a member. */
#include "fslim/batch.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "fslim/tuning.h"

#include <math.h>
#include <string.h>

enum { ITEMS_IN_A_TASK = 32, SPARE_CELLS = 16, USES_BETWEEN_REPORTS = 1024 };

typedef struct {
    const rs_batch *batch;
    const rs_products *gram;
    const rs_blocks_kernels *kernels;
    rs_csr uses;     /* for each item, the blocks that have it, and its place in each */
    float *products; /* for each worker, one for each item and as much scratch: zero between items */
    rs_watch *watch;
} counting;

static int64_t count_members(int32_t n_neighbours)
{
    return n_neighbours > 0 ? n_neighbours + 1 : 0;
}

double rs_batch_bytes(int32_t n_neighbours)
{
    const int64_t n_members = count_members(n_neighbours);
    return (double)(sizeof(int16_t) * rs_triangle_cells(n_members) + 4 * sizeof(float) * n_members +
                    4 * sizeof(int64_t));
}

double rs_batch_room(const rs_csr *ratings, double n_neighbours)
{
    double n_products = PRODUCTS_PER_ENTRY * (double)rs_csr_n_entries(ratings);
    for (int32_t user = 0; user < ratings->n_rows; user++)
        n_products += (double)rs_csr_row_length(ratings, user) * rs_csr_row_length(ratings, user);
    const double n_entries = (double)rs_csr_n_entries(ratings) + n_neighbours;
    return fmin(fmax(n_products, SMALL_BATCH_BYTES), fmax(BATCH_BYTES_PER_ENTRY * n_entries, LARGE_BATCH_BYTES));
}

static void list_members(const rs_csr *neighbours, int32_t target, int32_t *members, float *places)
{
    const int32_t count = rs_csr_row_length(neighbours, target);
    const int32_t *items = neighbours->columns + neighbours->offsets[target];
    int32_t n_before = 0;
    for (int32_t k = 0; k < count; k++)
        n_before += items[k] < target;
    for (int32_t place = 0; place < count_members(count); place++) {
        members[place] = place == n_before ? target : items[place - (place > n_before)];
        places[place] = (float)place;
    }
}

static recsys_status lay_out(rs_batch *batch, const rs_csr *neighbours, double bytes)
{
    batch->first = batch->end;
    int64_t n_members = 0;
    for (; batch->end < neighbours->n_rows; batch->end++) {
        bytes -= rs_batch_bytes(rs_csr_row_length(neighbours, batch->end));
        if (bytes < 0 && batch->end > batch->first)
            break;
        n_members += count_members(rs_csr_row_length(neighbours, batch->end));
    }

    const int32_t n_targets = batch->end - batch->first;
    rs_csr *members = &batch->members;
    rs_csr_free(members);
    rs_free(batch->starts);
    RS_TRY(RS_CALLOC(batch->starts, n_targets + 1));
    RS_TRY(rs_csr_alloc(n_targets, neighbours->n_columns, n_members, true, members));
    for (int32_t row = 0; row < n_targets; row++) {
        const int64_t count = count_members(rs_csr_row_length(neighbours, batch->first + row));
        const int64_t offset = members->offsets[row];
        list_members(neighbours, batch->first + row, members->columns + offset, members->values + offset);
        members->offsets[row + 1] = offset + count;
        batch->starts[row + 1] = batch->starts[row] + rs_triangle_cells(count);
    }

    const int64_t n_cells = batch->starts[n_targets] + SPARE_CELLS;
    if (n_cells > batch->capacity) {
        rs_free(batch->cells);
        batch->capacity = n_cells;
        RS_TRY(RS_ALLOC(batch->cells, n_cells));
    }
    memset(batch->cells + n_cells - SPARE_CELLS, 0, SPARE_CELLS * sizeof *batch->cells);
    return RECSYS_OK;
}

/* The row of a block that one use of an item fills. */
typedef struct {
    const int32_t *members;
    int16_t *cells;
    int32_t count;
} block_row;

static inline block_row row_of(const counting *job, int64_t use)
{
    const rs_batch *batch = job->batch;
    const int32_t block = job->uses.columns[use], place = (int32_t)job->uses.values[use];
    return (block_row){batch->members.columns + batch->members.offsets[block],
                       batch->cells + batch->starts[block] + rs_triangle_cells(place), place};
}

/* The rows lie all over the batch, so each is fetched a few turns ahead, and its offsets before that. */
__attribute__((always_inline)) static inline void prefetch_rows(const counting *job, int64_t use)
{
    enum { AHEAD = 4, LINE = RS_CACHE_LINE / sizeof(int32_t) };
    if (use + 3 * (int64_t)AHEAD >= rs_csr_n_entries(&job->uses))
        return;
    const int32_t later = job->uses.columns[use + 3 * (int64_t)AHEAD];
    __builtin_prefetch(job->batch->members.offsets + later);
    __builtin_prefetch(job->batch->starts + later);
    const block_row soon = row_of(job, use + AHEAD);
    for (int32_t k = 0; k < soon.count + LINE; k += LINE)
        __builtin_prefetch(soon.members + k);
    for (int32_t k = 0; k < soon.count + 2 * LINE; k += 2 * LINE)
        __builtin_prefetch(soon.cells + k, 1);
}

static recsys_status deal_items(void *context, int64_t task, int32_t worker)
{
    const counting *job = context;
    const rs_products *gram = job->gram;
    const int32_t n_items = job->uses.n_rows, end = (int32_t)rs_min(n_items, (task + 1) * ITEMS_IN_A_TASK);
    float *products = job->products + 2 * (int64_t)worker * n_items;
    for (int32_t item = (int32_t)task * ITEMS_IN_A_TASK; item < end && !job->watch->is_stopped; item++) {
        if (rs_csr_row_length(&job->uses, item) == 0)
            continue;
        gram->sum(gram->source, item, worker, products, products + n_items);
        for (int64_t use = job->uses.offsets[item]; use < job->uses.offsets[item + 1]; use++) {
            if (use % USES_BETWEEN_REPORTS == 0) /* a popular item alone may touch every page of the batch */
                RS_TRY(rs_watch_work(job->watch, worker, 0));
            prefetch_rows(job, use);
            const block_row row = row_of(job, use);
            job->kernels->pack_row(products, row.members, row.count, rs_batch_unit(gram, item), row.cells);
        }
        gram->clear(gram->source, item, worker, products);
    }
    return rs_watch_work(job->watch, worker, 0);
}

static recsys_status count_blocks(counting *job)
{
    const int32_t n_items = job->batch->members.n_columns, threads = job->watch->run->threads;
    RS_TRY(rs_watched_transpose(job->watch, &job->batch->members, &job->uses));
    RS_TRY(RS_CALLOC(job->products, 2 * (int64_t)threads * n_items));
    return rs_watched_for(job->watch, threads, rs_blocks(n_items, ITEMS_IN_A_TASK), deal_items, job);
}

recsys_status rs_batch_next(rs_batch *batch, const rs_products *gram, const rs_csr *neighbours, double bytes,
                            rs_watch *watch)
{
    RS_TRY(lay_out(batch, neighbours, bytes));
    counting job = {batch, gram, rs_blocks_kernels_for(watch->run->simd), .watch = watch};
    const recsys_status status = count_blocks(&job);
    rs_csr_free(&job.uses);
    rs_free(job.products);
    return status;
}

void rs_batch_free(rs_batch *batch)
{
    rs_csr_free(&batch->members);
    rs_free(batch->starts);
    rs_free(batch->cells);
    *batch = (rs_batch){0};
}
