#include "als/half.h"

#include "core/parallel.h"
#include "kernels/dense.h"

#include <string.h>

typedef struct {
    const rs_half *half;
    rs_block_fn visit;
    const void *context;
    rs_half_scratch *scratch; /* by worker */
    rs_half_sums *sums;       /* by block */
} visit_job;

static int64_t longest_row(const rs_csr *ratings)
{
    int64_t longest = 0;
    for (int32_t row = 0; row < ratings->n_rows; row++)
        longest = rs_max(longest, rs_csr_row_length(ratings, row));
    return longest;
}

static recsys_status allocate_scratch(const rs_half *half, int64_t n_entries, rs_half_scratch *scratch)
{
    const int64_t stride = half->fixed->stride, room = rs_round_up(n_entries + RS_ENTRY_GROUP, RS_CACHE_LINE);
    rs_row_problem *row = &scratch->row;
    *row = (rs_row_problem){.stride = stride, .mean_squares = half->mean_squares};
    row->width = rs_round_up(half->fixed->n_factors, rs_dense_kernels_for(half->run->simd)->lanes);
    row->base = rs_base_confidence(half->loss);
    RS_TRY(RS_ALLOC(row->vectors, room + RS_ENTRIES_AHEAD));
    const int64_t block_rows = rs_max(RS_BLOCK_ROWS, half->needs_system ? stride : 0);
    RS_TRY(RS_ALLOC(scratch->block, (block_rows + 5) * stride + 4 * room));
    row->vector_scratch = scratch->block + block_rows * stride;
    row->diagonal = row->vector_scratch + 4 * stride;
    row->entry_scratch = row->diagonal + stride;
    row->weights = row->entry_scratch + 2 * room;
    row->goals = row->weights + room;
    if (!half->needs_exact_solver)
        return RECSYS_OK;
    return rs_exact_new(half->loss, half->fixed, half->run->simd, &scratch->exact);
}

static void free_scratch(rs_half_scratch *scratch)
{
    rs_free(scratch->row.vectors);
    rs_free(scratch->block);
    rs_exact_free(scratch->exact);
}

static recsys_status visit_block(void *context, int64_t block, int32_t worker)
{
    const visit_job *job = context;
    const rs_half *half = job->half;
    RS_TRY(rs_watch_work(&half->convergence->watch, worker, 0));
    const int64_t first = block * RS_BLOCK_ROWS, end = rs_min(first + RS_BLOCK_ROWS, half->side->factors.n_rows);

    /* Copies, so that no two threads keep writing to one cache line. */
    rs_half_scratch scratch = job->scratch[worker];
    rs_half_sums sums = {0};
    RS_TRY(job->visit(half, job->context, &scratch, (int32_t)first, (int32_t)end, &sums));
    job->sums[block] = sums;
    return RECSYS_OK;
}

static recsys_status visit_blocks(visit_job *job, int32_t n_workers, int64_t n_blocks, rs_half_sums *sums)
{
    const int64_t longest = longest_row(job->half->side->ratings);
    for (int32_t worker = 0; worker < n_workers; worker++)
        RS_TRY(allocate_scratch(job->half, longest, &job->scratch[worker]));
    RS_TRY(RS_ALLOC(job->sums, n_blocks));
    RS_TRY(rs_parallel_for(n_workers, n_blocks, visit_block, job));
    *sums = (rs_half_sums){0};
    for (int64_t block = 0; block < n_blocks; block++) {
        sums->total += job->sums[block].total;
        sums->penalty += job->sums[block].penalty;
    }
    return RECSYS_OK;
}

recsys_status rs_half_visit(const rs_half *half, rs_block_fn visit, const void *context, rs_half_sums *sums)
{
    const rs_csr *ratings = half->side->ratings;
    const int64_t n_blocks = rs_blocks(ratings->n_rows, RS_BLOCK_ROWS);
    const double work = 8.0 * (half->fixed->stride + 32) * (rs_csr_n_entries(ratings) + 8.0 * ratings->n_rows);
    const int32_t n_workers = rs_workers(rs_threads_for(half->run, work), n_blocks);
    visit_job job = {half, visit, context};
    RS_TRY(RS_CALLOC(job.scratch, n_workers));

    const recsys_status status = visit_blocks(&job, n_workers, n_blocks, sums);
    for (int32_t worker = 0; worker < n_workers; worker++)
        free_scratch(&job.scratch[worker]);
    rs_free(job.scratch);
    rs_free(job.sums);
    return status;
}

/* The spare vectors, and those to prefetch, are the ones that follow in the matrix. */
static void list_vectors(const rs_csr *ratings, int32_t row, const rs_factors *fixed, int64_t n, const float **vectors)
{
    const int32_t *columns = ratings->columns + ratings->offsets[row];
    const int64_t n_known = rs_min(n, rs_csr_n_entries(ratings) - ratings->offsets[row]), stride = fixed->stride;
    const float *values = fixed->values;
    for (int64_t i = 0; i < n_known; i++)
        vectors[i] = values + columns[i] * stride;
    for (int64_t i = n_known; i < n; i++)
        vectors[i] = values;
}

float *rs_half_open_row(const rs_half *half, int32_t row, rs_row_problem *problem)
{
    const rs_entries entries = rs_row_entries(half->side->ratings, row);
    const rs_factors *solved = &half->side->factors;
    problem->n_entries = rs_round_up(entries.count, RS_ENTRY_GROUP);
    const float penalty = (float)(half->loss->l2 * half->side->weights[row]);
    for (int64_t j = 0; j < solved->stride; j++)
        problem->diagonal[j] = half->spectrum[j] + penalty;
    list_vectors(half->side->ratings, row, half->fixed, problem->n_entries + RS_ENTRIES_AHEAD, problem->vectors);
    memset(problem->weights + entries.count, 0, RS_ENTRY_GROUP * sizeof(float));
    memset(problem->goals + entries.count, 0, RS_ENTRY_GROUP * sizeof(float));
    rs_entry_terms(half->loss, entries, half->fixed->biases, problem->weights, problem->goals);

    float *x = rs_factors_row(solved, row);
    if (solved->biases) {
        x[solved->n_factors] = solved->biases[row];
        problem->diagonal[solved->n_factors] = rs_bias_penalty(half->loss, penalty);
    }
    return x;
}

void rs_half_close_row(const rs_half *half, int32_t row, double objective, rs_half_sums *sums)
{
    const rs_factors *solved = &half->side->factors;
    float *x = rs_factors_row(solved, row);
    const bool is_bias_apart = half->loss->bias_l2 > 0;
    const int32_t n_alike = is_bias_apart ? solved->n_factors : (int32_t)solved->stride;
    const float square = rs_dense_kernels_for(half->run->simd)->dot(n_alike, x, x);
    sums->total += objective;
    sums->penalty += half->loss->l2 / 2 * half->side->weights[row] * square;
    if (solved->biases) {
        solved->biases[row] = x[solved->n_factors];
        x[solved->n_factors] = 1;
        sums->penalty += half->loss->bias_l2 / 2 * solved->biases[row] * solved->biases[row];
    }
}
