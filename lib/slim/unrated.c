#include "slim/unrated.h"

#include "core/budget.h"
#include "core/top_k.h"
#include "sparse/gram.h"
#include "sparse/targets.h"

#include <math.h>

/* Chosen on the sets of slim/features.c, with a tenth of the training items hidden. */
enum { NEIGHBOURS = 30, TOP_K = 200 };
#define DIRECT_FACTOR 2.0F
#define COSINE_SHRINKAGE 0.5F

/* A feature that the ratings do not vouch for still links items, but weakly. */
#define LEAST_WEIGHT 0.01F
#define NORM_SHRINKAGE 0.25F

enum { COLUMNS, ROWS, N_SIDES };

typedef struct {
    int32_t count;
    int32_t items[NEIGHBOURS];
    float shares[NEIGHBOURS];
} neighbours;

typedef struct {
    const recsys_slim *model;
    const rs_csr *features;
    const uint8_t *is_rated;
    rs_run run;
    rs_watch watch;
    rs_targets targets;

    float *feature_weights;
    rs_csr members;        /* of each feature, the most popular */
    float *inverse_norms;  /* of each item's weighted features */
    const rs_csr *weights; /* as given */
    rs_csr transposed;
    float *peaks[N_SIDES]; /* the largest weight in each rated item's column and row; the mean of those for the rest */
    rs_gram_column *scratch; /* for each worker */
    rs_csr found[N_SIDES];   /* by rows, each with the unrated items as its columns */
    rs_csr new_rows, merged;
} linking;

/* `order` has the items by falling popularity. */
static recsys_status list_members(linking *job, const int32_t *order)
{
    const rs_csr *features = job->features;
    rs_csr *members = &job->members;
    RS_TRY(rs_csr_alloc(features->n_columns, features->n_rows, rs_csr_n_entries(features), false, members));
    int64_t *ends = members->offsets + 1;
    for (int64_t k = 0; k < rs_csr_n_entries(features); k++)
        ends[features->columns[k]] += ends[features->columns[k]] < RS_MOST_FEATURE_ITEMS;
    rs_lengths_to_offsets(members->offsets, members->n_rows);
    int64_t *next = rs_copy(members->offsets, members->n_rows, sizeof *next);
    if (!next)
        return RECSYS_ERROR_MEMORY;
    for (int32_t rank = 0; rank < features->n_rows; rank++) {
        const int32_t item = order[rank];
        float squares = NORM_SHRINKAGE;
        for (int64_t k = features->offsets[item]; k < features->offsets[item + 1]; k++) {
            const int32_t feature = features->columns[k];
            squares += job->feature_weights[feature];
            if (next[feature] < ends[feature])
                members->columns[next[feature]++] = item;
        }
        job->inverse_norms[item] = 1 / sqrtf(squares);
    }
    rs_free(next);
    return RECSYS_OK;
}

static recsys_status index_features(linking *job)
{
    RS_TRY(RS_ALLOC(job->feature_weights, job->features->n_columns));
    for (int32_t feature = 0; feature < job->features->n_columns; feature++)
        job->feature_weights[feature] = fmaxf(job->model->evidence.weights[feature], LEAST_WEIGHT);
    int32_t *order = NULL;
    RS_TRY(RS_ALLOC(job->inverse_norms, job->features->n_rows));
    RS_TRY(RS_ALLOC(order, job->features->n_rows));
    recsys_status status = rs_order_by_score(job->features->n_rows, job->model->base.popularity, order);
    if (status == RECSYS_OK)
        status = list_members(job, order);
    rs_free(order);
    return status;
}

static const rs_csr *weights_by(const linking *job, int side)
{
    return side == ROWS ? job->weights : &job->transposed;
}

static recsys_status find_peaks(linking *job, int side)
{
    const rs_csr *weights = weights_by(job, side);
    RS_TRY(RS_CALLOC(job->peaks[side], job->features->n_rows));
    float *peaks = job->peaks[side];
    double sum = 0, count = 0;
    for (int32_t item = 0; item < weights->n_rows; item++) {
        for (int64_t k = weights->offsets[item]; job->is_rated[item] && k < weights->offsets[item + 1]; k++)
            if (job->is_rated[weights->columns[k]] && weights->values[k] > peaks[item])
                peaks[item] = weights->values[k];
        sum += peaks[item];
        count += peaks[item] > 0;
    }
    for (int32_t item = 0; item < job->features->n_rows; item++)
        if (peaks[item] == 0)
            peaks[item] = count > 0 ? (float)(sum / count) : 1;
    return RECSYS_OK;
}

/* From the products of `item` with others, those that are `rated` or not. */
static neighbours nearest(const linking *job, int32_t item, const rs_gram_column *products, bool rated)
{
    rs_rank_key keys[NEIGHBOURS];
    rs_top_k best = rs_top_k_start(keys, NEIGHBOURS);
    for (int32_t k = 0; k < products->count; k++) {
        const int32_t other = products->items[k];
        const float cosine = products->values[k] * job->inverse_norms[other] * job->inverse_norms[item];
        if (job->is_rated[other] == rated && other != item && cosine >= best.threshold)
            rs_top_k_insert(&best, other, cosine);
    }
    neighbours found = {best.count};
    float total = COSINE_SHRINKAGE;
    for (int32_t k = 0; k < found.count; k++) {
        found.items[k] = rs_top_k_index(&best, k);
        found.shares[k] = rs_top_k_score(&best, k);
        total += found.shares[k];
    }
    for (int32_t k = 0; k < found.count; k++)
        found.shares[k] /= total;
    return found;
}

/* Adds the second term of s_j to the listed `column`. */
static void add_direct_weights(const neighbours *some, const float *peaks, rs_gram_column *column)
{
    for (int32_t k = 0; k < some->count; k++)
        column->sums[some->items[k]] = DIRECT_FACTOR * some->shares[k] * peaks[some->items[k]];
    for (int32_t k = 0; k < column->count; k++) {
        column->values[k] += column->sums[column->items[k]];
        column->sums[column->items[k]] = 0;
    }
    for (int32_t k = 0; k < some->count; k++)
        if (column->sums[some->items[k]] != 0) {
            column->items[column->count] = some->items[k];
            column->values[column->count++] = column->sums[some->items[k]];
            column->sums[some->items[k]] = 0;
        }
}

static recsys_status link_item(void *context, int64_t task, int32_t worker)
{
    linking *job = context;
    const int32_t item = (int32_t)task, n_features = rs_csr_row_length(job->features, item);
    if (job->is_rated[item] || n_features == 0)
        return RECSYS_OK;
    rs_gram_column *column = &job->scratch[worker];
    const rs_gram by_feature = {&job->members, job->features, job->feature_weights};
    rs_gram_column_of(&by_feature, item, column);
    const neighbours rated = nearest(job, item, column, true), unrated = nearest(job, item, column, false);

    for (int side = 0; side < N_SIDES; side++) {
        rs_gram_combine(weights_by(job, side), rated.count, rated.items, rated.shares, column);
        for (int32_t k = 0; k < column->count; k++)
            column->values[k] *= (float)job->is_rated[column->items[k]];
        add_direct_weights(&rated, job->peaks[side], column);
        if (side == COLUMNS)
            add_direct_weights(&unrated, job->peaks[side], column);
        RS_TRY(rs_keep_weights(&job->targets, side, worker, item, column->count, column->items, column->values));
        RS_TRY(rs_watch_work(&job->watch, worker, column->work));
    }
    return RECSYS_OK;
}

static recsys_status give_objective(void *context, double *objective)
{
    *objective = ((const linking *)context)->model->base.report.objective;
    return RECSYS_OK;
}

/* A row has its weights to rated items, old or new, and new ones to unrated items. */
static recsys_status merge_rows(linking *job)
{
    const rs_csr *to_unrated = &job->found[COLUMNS];
    const int64_t room =
        rs_csr_n_entries(job->weights) + rs_csr_n_entries(&job->new_rows) + rs_csr_n_entries(to_unrated);
    RS_TRY(rs_csr_alloc(to_unrated->n_rows, to_unrated->n_rows, room, true, &job->merged));
    const rs_csr merged = job->merged;
    int64_t to = 0;
    for (int32_t item = 0; item < merged.n_rows; merged.offsets[++item] = to) {
        const rs_csr *to_rated = job->is_rated[item] ? job->weights : &job->new_rows;
        int64_t a = to_rated->offsets[item], b = to_unrated->offsets[item];
        for (const int64_t a_end = to_rated->offsets[item + 1], b_end = to_unrated->offsets[item + 1];
             a < a_end || b < b_end;) {
            const bool takes_a = b == b_end || (a < a_end && to_rated->columns[a] < to_unrated->columns[b]);
            merged.columns[to] = takes_a ? to_rated->columns[a] : to_unrated->columns[b];
            merged.values[to] = takes_a ? to_rated->values[a++] : to_unrated->values[b++];
            to += !takes_a || job->is_rated[merged.columns[to]];
        }
    }
    return RECSYS_OK;
}

static recsys_status claim_memory(linking *job)
{
    const int32_t n_items = job->features->n_rows;
    double n_unrated = 0;
    for (int32_t item = 0; item < n_items; item++)
        n_unrated += !job->is_rated[item];
    const double n_new = n_unrated * fmin(TOP_K, n_items);
    const double shared = 2 * rs_csr_transpose_bytes(rs_csr_size_of(job->weights), job->run.threads) +
                          rs_csr_bytes(rs_csr_size_of(job->features)) +
                          3 * rs_collector_bytes(n_items, job->run.threads, n_new);
    return rs_claim_memory(&job->run, (rs_memory_need){shared, 12.0 * n_items, "linking the unrated items"});
}

static recsys_status link_items(linking *job)
{
    const int32_t n_items = job->features->n_rows;
    RS_TRY(claim_memory(job));
    RS_TRY(index_features(job));
    RS_TRY(rs_watched_transpose(&job->watch, job->weights, &job->transposed));
    for (int side = 0; side < N_SIDES; side++)
        RS_TRY(find_peaks(job, side));
    RS_TRY(RS_CALLOC(job->scratch, job->run.threads));
    for (int32_t worker = 0; worker < job->run.threads; worker++)
        RS_TRY(rs_gram_column_alloc(n_items, &job->scratch[worker]));
    job->targets =
        (rs_targets){&job->watch, n_items, TOP_K, N_SIDES, job->run.threads, n_items, link_item, give_objective, job};
    RS_TRY(rs_solve_targets(&job->targets, job->found));
    rs_csr_free(&job->transposed);
    RS_TRY(rs_watched_transpose(&job->watch, &job->found[ROWS], &job->new_rows));
    return merge_rows(job);
}

recsys_status rs_slim_link_unrated(recsys_slim *model, const rs_csr *weights, rs_run run)
{
    if (!model->base.features)
        return RECSYS_OK;
    const int32_t n_items = model->base.n_items;
    linking job = {model, &model->base.features->matrix, model->evidence.is_rated, run, .weights = weights};
    job.run.threads = rs_workers(run.threads, rs_blocks(n_items, TOP_K));
    job.watch = (rs_watch){&job.run, n_items, .may_stop = true, .done = n_items};
    const recsys_status status = link_items(&job);
    if (status == RECSYS_OK) {
        rs_csr_free(&model->weights);
        model->weights = job.merged;
    }
    for (int32_t worker = 0; job.scratch && worker < job.run.threads; worker++)
        rs_gram_column_free(&job.scratch[worker]);
    for (int side = 0; side < N_SIDES; side++) {
        rs_free(job.peaks[side]);
        rs_csr_free(&job.found[side]);
    }
    rs_free(job.scratch);
    rs_free(job.feature_weights);
    rs_free(job.inverse_norms);
    rs_csr_free(&job.members);
    rs_csr_free(&job.transposed);
    rs_csr_free(&job.new_rows);
    return status;
}
