/* Dividing the ratings, and making a worker of one share. */
#include "mf/worker.h"

#include <string.h>

/* Besides its entries, a row costs about as much as this many more. */
enum { ROW_COST = 16 };

static void divide_rows(const int64_t *offsets, int32_t n_rows, int32_t n_workers, int32_t *starts)
{
    const double share = ((double)offsets[n_rows] + (double)ROW_COST * n_rows) / n_workers;
    int32_t row = 0;
    for (int32_t worker = 0; worker < n_workers; worker++) {
        while (row < n_rows && (double)offsets[row] + (double)ROW_COST * row < share * worker)
            row++;
        starts[worker] = row;
    }
    starts[n_workers] = n_rows;
}

recsys_status recsys_als_divide(const recsys_urm *ratings, int32_t n_workers, int32_t *user_starts,
                                int32_t *item_starts)
{
    RS_REQUIRE(ratings);
    RS_REQUIRE(user_starts);
    RS_REQUIRE(item_starts);
    if (n_workers < 1)
        return rs_fail(RECSYS_ERROR_ARGUMENT, "n_workers is %d: expected at least 1", n_workers);
    const rs_csr *matrix = &ratings->ratings;
    int64_t *item_offsets = NULL;
    RS_TRY(RS_CALLOC(item_offsets, (int64_t)matrix->n_columns + 1));
    for (int64_t k = 0, end = rs_csr_n_entries(matrix); k < end; k++)
        item_offsets[matrix->columns[k] + 1]++;
    rs_lengths_to_offsets(item_offsets, matrix->n_columns);
    divide_rows(matrix->offsets, matrix->n_rows, n_workers, user_starts);
    divide_rows(item_offsets, matrix->n_columns, n_workers, item_starts);
    rs_free(item_offsets);
    return RECSYS_OK;
}

static recsys_status copy_starts(const char *name, const int32_t *starts, int32_t n_workers, int32_t n_rows,
                                 int32_t **out)
{
    if (starts[0] != 0 || starts[n_workers] != n_rows)
        return rs_fail(RECSYS_ERROR_ARGUMENT, "%s runs from %d to %d: expected 0 to %d", name, starts[0],
                       starts[n_workers], n_rows);
    for (int32_t worker = 0; worker < n_workers; worker++)
        if (starts[worker] > starts[worker + 1])
            return rs_fail(RECSYS_ERROR_ARGUMENT, "%s falls from %d to %d", name, starts[worker], starts[worker + 1]);
    *out = rs_copy(starts, (int64_t)n_workers + 1, sizeof *starts);
    return *out ? RECSYS_OK : RECSYS_ERROR_MEMORY;
}

/* The first entry of `row` in or after `column`. */
static int64_t entry_from(const rs_csr *matrix, int32_t row, int32_t column)
{
    int64_t low = matrix->offsets[row];
    for (int64_t high = matrix->offsets[row + 1]; low < high;) {
        const int64_t middle = low + (high - low) / 2;
        if (matrix->columns[middle] < column)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Rows rows[0] to rows[1] - 1 and likewise of the columns, each numbered from 0. */
static recsys_status copy_block(const rs_csr *matrix, const int32_t rows[2], const int32_t columns[2], rs_csr *block)
{
    *block = (rs_csr){rows[1] - rows[0], columns[1] - columns[0]};
    RS_TRY(RS_ALLOC(block->offsets, (int64_t)block->n_rows + 1));
    for (int32_t row = rows[0]; row < rows[1]; row++)
        block->offsets[row - rows[0] + 1] = entry_from(matrix, row, columns[1]) - entry_from(matrix, row, columns[0]);
    const int64_t n_entries = rs_lengths_to_offsets(block->offsets, block->n_rows);
    RS_TRY(RS_ALLOC(block->columns, n_entries));
    if (matrix->values)
        RS_TRY(RS_ALLOC(block->values, n_entries));

    for (int32_t row = 0; row < block->n_rows; row++) {
        const int64_t from = entry_from(matrix, rows[0] + row, columns[0]), to = block->offsets[row];
        const int32_t length = rs_csr_row_length(block, row);
        for (int32_t k = 0; k < length; k++)
            block->columns[to + k] = matrix->columns[from + k] - columns[0];
        if (matrix->values)
            memcpy(block->values + to, matrix->values + from, (size_t)length * sizeof *block->values);
    }
    return RECSYS_OK;
}

static recsys_status copy_ratings(recsys_als_worker *worker, const rs_csr *matrix)
{
    rs_worker_side *users = &worker->sides[RECSYS_ALS_USERS], *items = &worker->sides[RECSYS_ALS_ITEMS];
    rs_csr columns;
    recsys_status status = copy_block(matrix, (int32_t[]){0, matrix->n_rows}, items->starts + worker->index, &columns);
    if (status == RECSYS_OK)
        status = rs_csr_transpose(&columns, worker->settings.run.threads, &items->ratings);
    rs_csr_free(&columns);
    RS_TRY(status);
    return copy_block(matrix, users->starts + worker->index, (int32_t[]){0, matrix->n_columns}, &users->ratings);
}

/* What is "auto" must wait for the summary of all the ratings. */
static recsys_status read_options(recsys_als_worker *worker, const recsys_options *options)
{
    RS_TRY(rs_options_read(options, recsys_mf_fit_options(), &worker->settings));
    RS_TRY(rs_options_refuse(options, "warm_start", "a fit on many workers"));
    if (worker->settings.solver != RS_MF_ALS)
        return rs_fail(RECSYS_ERROR_OPTION, "option solver=%s moves all rows at once: many workers need als",
                       recsys_options_get(options, "solver"));
    RS_TRY(rs_run_prepare(&worker->settings.run, options));
    return recsys_options_copy(options, &worker->options);
}

static recsys_status fill(recsys_als_worker *worker, const recsys_urm *ratings, const int32_t *user_starts,
                          const int32_t *item_starts, const recsys_options *options)
{
    RS_TRY(copy_starts("user_starts", user_starts, worker->n_workers, ratings->ratings.n_rows,
                       &worker->sides[RECSYS_ALS_USERS].starts));
    RS_TRY(copy_starts("item_starts", item_starts, worker->n_workers, ratings->ratings.n_columns,
                       &worker->sides[RECSYS_ALS_ITEMS].starts));
    RS_TRY(read_options(worker, options));
    RS_TRY(copy_ratings(worker, &ratings->ratings));
    RS_TRY(rs_mf_new(&worker->model));
    return rs_worker_summarise(worker, ratings);
}

recsys_status recsys_als_worker_create(const recsys_urm *ratings, int32_t index, int32_t n_workers,
                                       const int32_t *user_starts, const int32_t *item_starts,
                                       const recsys_options *options, recsys_als_worker **out)
{
    RS_REQUIRE(ratings);
    RS_REQUIRE(user_starts);
    RS_REQUIRE(item_starts);
    RS_REQUIRE(out);
    if (index < 0 || index >= n_workers)
        return rs_fail(RECSYS_ERROR_ARGUMENT, "index is %d and n_workers is %d: expected 0 <= index < n_workers", index,
                       n_workers);
    recsys_als_worker *worker = NULL;
    RS_TRY(RS_ALLOC(worker, 1));
    *worker = (recsys_als_worker){index, n_workers, RS_SUMMARY};
    const recsys_status status = fill(worker, ratings, user_starts, item_starts, options);
    if (status == RECSYS_OK)
        *out = worker;
    else
        recsys_als_worker_free(worker);
    return status;
}

void recsys_als_worker_free(recsys_als_worker *worker)
{
    if (!worker)
        return;
    for (rs_worker_side *side = worker->sides; side < worker->sides + RS_COUNT(worker->sides); side++) {
        rs_free(side->starts);
        rs_csr_free(&side->ratings);
        rs_factors_free(&side->all);
    }
    rs_free(worker->fit.users.weights);
    rs_free(worker->fit.items.weights);
    rs_als_free(&worker->als);
    rs_free(worker->sums);
    recsys_mf_free(worker->model);
    recsys_options_free(worker->options);
    rs_free(worker);
}
