/* A target's dot products come from its users' rows, at a cost of their total length. For a popular target that is a
 * good part of all the ratings, so those go a panel at a time, one in each SIMD lane, through one pass over them all.
 */
#include "similarity/comparison.h"

#include "core/budget.h"
#include "core/memory.h"
#include "core/numbers.h"
#include "kernels/prune.h"
#include "sparse/targets.h"

#include <math.h>
#include <string.h>

/* A panel with more floats than CACHED_FLOATS leaves the cache, and its pass slows by about UNCACHED_COST. */
enum { CACHED_FLOATS = 1 << 18, UNCACHED_COST = 4 };

/* A scan of this many items costs as much as listing one entry. */
enum { ITEMS_PER_LISTED_ENTRY = 6 };

enum { STRETCH_GROWTH = 8 };

typedef struct {
    rs_gram_column column;
    uint32_t *panel; /* users x lanes: the bits of the targets' values */
    float *dots;     /* width x items */
} workspace;

typedef struct {
    const rs_neighbour_problem *problem;
    rs_run run;
    const rs_similarity_kernels *kernels;
    const rs_prune_kernels *prune;
    int64_t *n_products; /* of each item: the cost of finding its dot products singly */
    double mean_products;
    rs_comparison compared;
    int32_t width; /* targets in a panel: one or two for each lane */
    int32_t n_targets, n_in_panels;
    int32_t *targets; /* those in panels first */
    workspace *workspaces;
    rs_targets found;
    rs_watch watch;
} search;

/* The bits of an entry of by_item, times its user's weight. */
static inline uint32_t weighted_bits(const rs_gram *gram, int64_t entry)
{
    const float weight = gram->user_weights ? gram->user_weights[gram->by_item->columns[entry]] : 1;
    const float value = weight * rs_csr_value(gram->by_item, entry);
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* Ones, stars, half stars and counts up to 256 lie wholly in the high half of a float. */
static bool has_short_values(const rs_gram *gram)
{
    const int64_t end = gram->by_item->values || gram->user_weights ? rs_csr_n_entries(gram->by_item) : 0;
    for (int64_t k = 0; k < end; k++)
        if (weighted_bits(gram, k) & UINT16_MAX)
            return false;
    return true;
}

int32_t rs_grown_top_k(int32_t top_k, double growth, double p)
{
    if (growth == 0)
        return top_k;
    return (int32_t)fmin(INT32_MAX, ceil(top_k * fmin(RS_MOST_GROWTH, fmax(1.0 / RS_MOST_GROWTH, pow(p, growth)))));
}

recsys_status rs_count_cooccurrences(const rs_csr *ratings, int64_t **counts, double *mean)
{
    RS_TRY(RS_CALLOC(*counts, ratings->n_columns));
    rs_gram_count_products(ratings, *counts);
    double total = 0, n_rated = 0;
    for (int32_t item = 0; item < ratings->n_columns; item++) {
        total += (double)(*counts)[item];
        n_rated += (*counts)[item] > 0;
    }
    *mean = n_rated > 0 ? total / n_rated : 1;
    return RECSYS_OK;
}

static int32_t top_k_of(const search *job, int32_t target)
{
    const double p = (double)job->n_products[target] / job->mean_products;
    return rs_grown_top_k(job->problem->top_k, job->problem->growth, p);
}

static bool is_target(const search *job, int32_t item)
{
    return !job->problem->is_target || job->problem->is_target[item];
}

static bool suits_panel(const search *job, int32_t target, int32_t width)
{
    const rs_csr *ratings = job->problem->ratings.by_user;
    const bool is_cached = (int64_t)ratings->n_rows * job->kernels->lanes <= CACHED_FLOATS;
    const int64_t pass = rs_csr_n_entries(ratings) * (is_cached ? 1 : UNCACHED_COST);
    return job->n_products[target] > (pass + ratings->n_rows) / width + ratings->n_columns;
}

/* A target has no more neighbours than products, so the result's size is bounded before any is found. */
static recsys_status claim_memory(search *job)
{
    const rs_neighbour_problem *problem = job->problem;
    const int32_t n_items = job->found.n_items, threads = job->run.threads;
    int64_t n_kept = 0;
    bool may_use_panels = false;
    for (int32_t item = 0; item < n_items; item++) {
        const int64_t most_kept = problem->top_k > 0 ? rs_min(top_k_of(job, item), n_items) : n_items;
        n_kept += is_target(job, item) ? rs_min(most_kept, job->n_products[item]) : 0;
        may_use_panels |= suits_panel(job, item, 2 * job->kernels->lanes);
    }
    const double panel_floats = job->kernels->lanes * (problem->ratings.by_user->n_rows + 2.0 * n_items);
    const double shared = (sizeof *job->n_products + sizeof *job->targets) * (double)n_items +
                          rs_comparison_bytes(problem, threads) + rs_collector_bytes(n_items, 1, (double)n_kept);
    const double per_thread = sizeof(float) * (3.0 * n_items + (may_use_panels ? panel_floats : 0)) +
                              rs_collector_bytes(n_items, 2, 0) - rs_collector_bytes(n_items, 1, 0);
    return rs_claim_memory(
        &job->run, (rs_memory_need){shared, per_thread, "finding neighbours", "keep fewer with top_k or neighbours"});
}

static recsys_status list_targets(search *job)
{
    const int32_t n_items = job->found.n_items;
    RS_TRY(RS_ALLOC(job->targets, n_items));
    int32_t first_single = n_items;
    for (int32_t item = n_items - 1; item >= 0; item--)
        if (is_target(job, item))
            job->targets[suits_panel(job, item, job->width) ? job->n_in_panels++ : --first_single] = item;
    memmove(job->targets + job->n_in_panels, job->targets + first_single,
            (size_t)(n_items - first_single) * sizeof *job->targets);
    job->n_in_panels -= job->n_in_panels % job->width;
    return RECSYS_OK;
}

/* For a target that shares users with few items. */
static recsys_status search_by_list(const search *job, int32_t worker, int32_t target)
{
    rs_gram_column found = job->workspaces[worker].column;
    rs_gram_column_of(&job->compared.gram, target, &found);
    const rs_similarity_formula formula = rs_comparison_formula(&job->compared, target);
    job->kernels->normalise(&formula, found.count, found.items, found.values);
    const int32_t count = job->prune->keep_largest(found.items, found.values, found.count, top_k_of(job, target));
    return rs_keep_weights(&job->found, 0, worker, target, count, found.items, found.values);
}

static float least_size(const float *values, int32_t count)
{
    float least = INFINITY;
    for (int32_t k = 0; k < count; k++)
        least = fabsf(values[k]) < least ? fabsf(values[k]) : least;
    return least;
}

/* `dots` has one for every item, and is left zero. The items are scanned in stretches of growing length, and each must
 * beat the top_k of the stretches before it, so that few are ever listed. */
static recsys_status keep_nearest(const search *job, int32_t worker, int32_t target, float *dots)
{
    const rs_similarity_formula formula = rs_comparison_formula(&job->compared, target);
    const int32_t n_items = job->found.n_items, top_k = top_k_of(job, target);
    int32_t *items = job->workspaces[worker].column.items, count = 0;
    float *values = job->workspaces[worker].column.values;
    dots[target] = 0;
    for (int32_t first = 0, end = 0; first < n_items; first = end) {
        const float bar = top_k > 0 && count == top_k ? least_size(values, count) : 0;
        end = (int32_t)rs_min(n_items, top_k > 0 ? STRETCH_GROWTH * rs_max(first, top_k) : n_items);
        count += job->kernels->sift(&formula, first, end, dots, bar, items + count, values + count);
        count = job->prune->keep_largest(items, values, count, top_k);
    }
    return rs_keep_weights(&job->found, 0, worker, target, count, items, values);
}

static recsys_status search_by_scan(const search *job, int32_t worker, int32_t target)
{
    const rs_gram_column *column = &job->workspaces[worker].column;
    rs_gram_sum_column(&job->compared.gram, target, job->found.n_items - 1, column->sums, column->values);
    return keep_nearest(job, worker, target, column->sums);
}

static recsys_status search_singly(search *job, int32_t worker, const int32_t *targets, int32_t count)
{
    for (const int32_t *target = targets; target < targets + count; target++) {
        const bool has_few = job->n_products[*target] < job->found.n_items / ITEMS_PER_LISTED_ENTRY;
        RS_TRY(has_few ? search_by_list(job, worker, *target) : search_by_scan(job, worker, *target));
        RS_TRY(rs_watch_work(&job->watch, worker, job->n_products[*target]));
    }
    return RECSYS_OK;
}

static recsys_status correlate_panel(search *job, int32_t worker)
{
    const rs_csr *by_item = job->compared.gram.by_item;
    const workspace *space = &job->workspaces[worker];
    for (int32_t first = 0, end = 0; first < by_item->n_rows; first = end) {
        end = rs_csr_row_from(by_item, by_item->offsets[first] + RS_WORK_BETWEEN_REPORTS);
        if (job->width > job->kernels->lanes)
            job->kernels->correlate_pairs(&RS_ROWS_OF(by_item), first, end, space->panel, space->dots);
        else
            job->kernels->correlate(&RS_ROWS_OF(by_item), first, end, space->panel, space->dots);
        RS_TRY(rs_watch_work(&job->watch, worker, by_item->offsets[end] - by_item->offsets[first]));
    }
    return RECSYS_OK;
}

static recsys_status search_panel(search *job, int32_t worker, const int32_t *targets)
{
    const rs_csr *by_item = job->compared.gram.by_item;
    const int64_t lanes = job->kernels->lanes;
    uint32_t *panel = job->workspaces[worker].panel;
    float *dots = job->workspaces[worker].dots;
    memset(panel, 0, (size_t)(by_item->n_columns * lanes) * sizeof *panel);
    for (int32_t place = 0; place < job->width; place++) {
        const int64_t lane = place % lanes, shift = place / lanes * 16;
        for (int64_t k = by_item->offsets[targets[place]]; k < by_item->offsets[targets[place] + 1]; k++)
            panel[by_item->columns[k] * lanes + lane] |= weighted_bits(&job->compared.gram, k) >> shift;
    }
    RS_TRY(correlate_panel(job, worker));
    for (int64_t place = 0; place < job->width; place++)
        RS_TRY(keep_nearest(job, worker, targets[place], dots + place * by_item->n_rows));
    return RECSYS_OK;
}

static recsys_status search_group(void *context, int64_t group, int32_t worker)
{
    search *job = context;
    const int32_t first = (int32_t)group * job->width;
    const int32_t count = (int32_t)rs_min(job->width, job->n_targets - first);
    RS_TRY(first < job->n_in_panels ? search_panel(job, worker, job->targets + first)
                                    : search_singly(job, worker, job->targets + first, count));
    return rs_watch_done(&job->watch, worker, count);
}

static recsys_status run_search(search *job, rs_csr *out)
{
    const rs_csr *ratings = job->problem->ratings.by_user;
    const int32_t n_items = ratings->n_columns;
    for (int32_t item = 0; item < n_items; item++)
        job->n_targets += is_target(job, item);
    job->watch = (rs_watch){&job->run, job->n_targets};
    job->found = (rs_targets){&job->watch, n_items, .n_models = 1, .solve = search_group, .context = job};
    RS_TRY(rs_count_cooccurrences(ratings, &job->n_products, &job->mean_products));
    RS_TRY(claim_memory(job));
    RS_TRY(rs_comparison_init(&job->compared, job->problem, &job->watch));
    job->width = job->kernels->lanes * (has_short_values(&job->compared.gram) ? 2 : 1);
    RS_TRY(list_targets(job));

    job->found.n_tasks = rs_blocks(job->n_targets, job->width);
    job->found.n_workers = rs_workers(job->run.threads, job->found.n_tasks);
    RS_TRY(RS_CALLOC(job->workspaces, job->found.n_workers));
    for (workspace *space = job->workspaces; space < job->workspaces + job->found.n_workers; space++) {
        RS_TRY(rs_gram_column_alloc(n_items, &space->column));
        if (job->n_in_panels > 0) {
            RS_TRY(RS_ALLOC(space->panel, (int64_t)ratings->n_rows * job->kernels->lanes));
            RS_TRY(RS_ALLOC(space->dots, (int64_t)job->width * n_items));
        }
    }
    return rs_solve_targets(&job->found, out);
}

recsys_status rs_find_neighbours(const rs_neighbour_problem *problem, const rs_run *run, rs_csr *out)
{
    search job = {problem, *run, rs_similarity_kernels_for(run->simd), rs_prune_kernels_for(run->simd)};
    const recsys_status status = run_search(&job, out);
    for (int32_t worker = 0; job.workspaces && worker < job.found.n_workers; worker++) {
        rs_gram_column_free(&job.workspaces[worker].column);
        rs_free(job.workspaces[worker].panel);
        rs_free(job.workspaces[worker].dots);
    }
    rs_free(job.workspaces);
    rs_free(job.targets);
    rs_free(job.n_products);
    rs_comparison_free(&job.compared);
    return status;
}

recsys_status rs_list_neighbours(const rs_neighbour_problem *problem, rs_run *run, rs_csr *out)
{
    const rs_run set_up = rs_run_for_set_up(run);
    rs_csr similar = {0};
    RS_TRY(rs_find_neighbours(problem, &set_up, &similar));
    rs_free(similar.values);
    similar.values = NULL;
    const recsys_status status = rs_watched_transpose(&(rs_watch){&set_up, similar.n_rows}, &similar, out);
    rs_csr_free(&similar);
    return status;
}
