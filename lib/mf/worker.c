/* Making a worker from its share of the ratings. */
#include "mf/worker.h"

#include "core/budget.h"

#include <math.h>
#include <string.h>

static int32_t count_own(const recsys_als_worker *worker, int32_t count)
{
    return count / worker->n_workers + (worker->index < count % worker->n_workers);
}

static rs_csr_size size_of_own_rows(const recsys_als_worker *worker, const rs_csr *matrix)
{
    rs_csr_size size = {count_own(worker, matrix->n_rows), matrix->n_columns, 0, matrix->values};
    for (int64_t row = worker->index; row < matrix->n_rows; row += worker->n_workers)
        size.n_entries += rs_csr_row_length(matrix, (int32_t)row);
    return size;
}

static rs_csr_size size_of_own_columns(const recsys_als_worker *worker, const rs_csr *matrix)
{
    rs_csr_size size = {matrix->n_rows, count_own(worker, matrix->n_columns), 0, matrix->values};
    for (int64_t k = 0; k < rs_csr_n_entries(matrix); k++)
        size.n_entries += matrix->columns[k] % worker->n_workers == worker->index;
    return size;
}

static recsys_status copy_own_rows(const recsys_als_worker *worker, const rs_csr *matrix, rs_csr_size size, rs_csr *own)
{
    RS_TRY(rs_csr_alloc(size.n_rows, size.n_columns, size.n_entries, size.has_values, own));
    for (int32_t row = 0; row < own->n_rows; row++) {
        const rs_entries entries = rs_row_entries(matrix, row * worker->n_workers + worker->index);
        own->offsets[row + 1] = own->offsets[row] + entries.count;
        memcpy(own->columns + own->offsets[row], entries.indices, (size_t)entries.count * sizeof *own->columns);
        if (entries.values)
            memcpy(own->values + own->offsets[row], entries.values, (size_t)entries.count * sizeof *own->values);
    }
    return RECSYS_OK;
}

/* Without a branch, which would often be mispredicted: every entry is written, and another's is then written over. */
static recsys_status copy_own_columns(const recsys_als_worker *worker, const rs_csr *matrix, rs_csr_size size,
                                      rs_csr *own)
{
    const int32_t n_workers = worker->n_workers, index = worker->index;
    RS_TRY(rs_csr_alloc(size.n_rows, size.n_columns, size.n_entries + 1, size.has_values, own));
    int64_t next = 0;
    for (int32_t row = 0; row < matrix->n_rows; row++) {
        for (int64_t k = matrix->offsets[row]; k < matrix->offsets[row + 1]; k++) {
            const int32_t column = matrix->columns[k];
            own->columns[next] = column / n_workers;
            if (matrix->values)
                own->values[next] = matrix->values[k];
            next += column % n_workers == index;
        }
        own->offsets[row + 1] = next;
    }
    return RECSYS_OK;
}

/* The entries stay in their order, so a row's sums are rounded as in one process. */
static void point_at_places(const recsys_als_worker *worker, const rs_csr *own, const rs_worker_side *other)
{
    for (int64_t k = 0; k < rs_csr_n_entries(own); k++)
        own->columns[k] = rs_worker_place(worker, other, own->columns[k]);
}

static recsys_status copy_ratings(recsys_als_worker *worker, const rs_csr *matrix)
{
    rs_worker_side *users = &worker->sides[RS_USERS], *items = &worker->sides[RS_ITEMS];
    if (rs_round_up(rs_max(matrix->n_rows, matrix->n_columns), worker->n_workers) > INT32_MAX)
        return rs_fail(RECSYS_ERROR_LIMIT, "%d equal blocks would hold more than %d rows", worker->n_workers,
                       INT32_MAX);
    *users = (rs_worker_side){matrix->n_rows, (int32_t)rs_blocks(matrix->n_rows, worker->n_workers)};
    *items = (rs_worker_side){matrix->n_columns, (int32_t)rs_blocks(matrix->n_columns, worker->n_workers)};

    /* The columns are copied, transposed and freed before the rows are copied. */
    const rs_csr_size rows = size_of_own_rows(worker, matrix), columns = size_of_own_columns(worker, matrix);
    const int32_t threads = worker->settings.run.threads;
    worker->ratings_bytes = rs_csr_transpose_bytes(columns, threads) + fmax(rs_csr_bytes(rows), rs_csr_bytes(columns));
    if (!matrix->values && worker->settings.loss.item_exponent != 0) /* it may yet need values */
        worker->ratings_bytes += sizeof(float) * (double)(rows.n_entries + columns.n_entries);
    rs_run trial = worker->settings.run; /* the claim itself waits for the number of factors */
    RS_TRY(rs_claim_memory(&trial, (rs_memory_need){worker->ratings_bytes, 0,
                                                    "before any factors, this worker's share of the ratings",
                                                    "take more workers"}));
    rs_csr by_user = {0};
    RS_TRY(copy_own_columns(worker, matrix, columns, &by_user));
    const recsys_status status = rs_csr_transpose(&by_user, threads, &items->ratings);
    rs_csr_free(&by_user);
    RS_TRY(status);
    RS_TRY(copy_own_rows(worker, matrix, rows, &users->ratings));
    point_at_places(worker, &users->ratings, items);
    point_at_places(worker, &items->ratings, users);
    return RECSYS_OK;
}

/* What is "auto" must wait for the summary of all the ratings, but for the treatment, which the summary compares. */
static recsys_status fill(recsys_als_worker *worker, const recsys_urm *ratings, const recsys_options *options)
{
    const rs_algorithm *algorithm = NULL;
    RS_TRY(rs_algorithm_choose(&rs_mf_kind, options, &algorithm));
    RS_TRY(rs_options_refuse(options, "warm_start|trend|catalogue", "a fit on many workers"));
    if (!((const rs_mf_algorithm *)algorithm)->has_workers)
        return rs_fail(RECSYS_ERROR_OPTION, "option solver=%s runs on one machine: many workers need als",
                       algorithm->solver);
    RS_TRY(recsys_options_copy(options, &worker->options));
    recsys_urm *treated = NULL;
    RS_TRY(rs_mf_read_settings(algorithm, options, ratings, &worker->settings, &treated));
    const recsys_status status = copy_ratings(worker, &treated->ratings);
    recsys_urm_free(treated);
    RS_TRY(status);
    RS_TRY(rs_model_new(&rs_mf_kind, &worker->model));
    return rs_worker_summarise(worker, ratings);
}

recsys_status recsys_als_worker_create(const recsys_urm *ratings, int32_t index, int32_t n_workers,
                                       const recsys_options *options, recsys_als_worker **out)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(ratings);
    RS_REQUIRE(out);
    if (index < 0 || index >= n_workers)
        return rs_fail(RECSYS_ERROR_ARGUMENT, "index is %d and n_workers is %d: expected 0 <= index < n_workers", index,
                       n_workers);
    recsys_als_worker *worker = NULL;
    RS_TRY(RS_ALLOC(worker, 1));
    *worker = (recsys_als_worker){index, n_workers, RS_SUMMARY};
    const recsys_status status = fill(worker, ratings, options);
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
        rs_csr_free(&side->ratings);
        rs_factors_free(&side->all);
    }
    rs_free(worker->fit.users.weights);
    rs_free(worker->fit.items.weights);
    rs_als_free(&worker->als);
    rs_free(worker->item_weights);
    rs_free(worker->sums);
    recsys_mf_free(worker->model);
    recsys_options_free(worker->options);
    rs_free(worker);
}
