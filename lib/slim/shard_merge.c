/* Checking that shards make up one model, and joining them. */
#include <recsys/shards.h>

#include "core/numbers.h"
#include "core/text.h"
#include "slim/shard.h"
#include "slim/unrated.h"

#include <math.h>
#include <string.h>

static recsys_status check_one_fit(int32_t n_shards, recsys_slim *const *shards)
{
    for (int32_t k = 0; k < n_shards; k++) {
        char name[RS_NUMBER_SIZE];
        rs_format(name, sizeof name, "shards[%d]", k);
        if (!shards[k])
            return rs_fail(RECSYS_ERROR_ARGUMENT, "%s is NULL", name);
        RS_TRY(rs_slim_check_same_fit(shards[k], name, shards[0]->base.shard.count, &shards[0]->part,
                                      shards[0]->base.options, "shards[0]"));
        if (shards[k]->base.n_items != shards[0]->base.n_items)
            return rs_fail(RECSYS_ERROR_DATA, "%s has other items than shards[0]", name);
    }
    return RECSYS_OK;
}

/* If any shard is missing, one of 0 to n_shards is: `is_given` is room for those, zeroed. */
static recsys_status check_each_once(int32_t n_shards, recsys_slim *const *shards, bool *is_given)
{
    const int32_t count = shards[0]->base.shard.count;
    for (int32_t k = 0; k < n_shards; k++) {
        const int32_t index = shards[k]->base.shard.index;
        if (index > n_shards)
            continue;
        if (is_given[index])
            return rs_fail(RECSYS_ERROR_DATA, "shard %d of %d is given twice", index, count);
        is_given[index] = true;
    }
    for (int32_t index = 0; index < count; index++)
        if (!is_given[index])
            return rs_fail(RECSYS_ERROR_DATA, "shard %d of %d is missing", index, count);
    return RECSYS_OK;
}

static recsys_status check_shards(int32_t n_shards, recsys_slim *const *shards)
{
    RS_TRY(check_one_fit(n_shards, shards));
    bool *is_given = NULL;
    RS_TRY(RS_CALLOC(is_given, (int64_t)n_shards + 1));
    const recsys_status status = check_each_once(n_shards, shards, is_given);
    rs_free(is_given);
    return status;
}

/* The objective is added up in item order, as one process does it. */
static recsys_status merge_reports(int32_t n_shards, recsys_slim *const *shards, recsys_slim *model)
{
    rs_fit_report *report = &model->base.report;
    *report = (rs_fit_report){.objective = isnan(shards[0]->base.report.objective) ? NAN : 0};
    int64_t n_unconverged = 0;
    for (int32_t k = 0; k < n_shards; k++) {
        report->n_iterations = (int32_t)rs_max(report->n_iterations, shards[k]->base.report.n_iterations);
        n_unconverged += shards[k]->n_unconverged;
    }
    report->converged = n_unconverged == 0;
    model->n_unconverged = (int32_t)rs_min(n_unconverged, shards[0]->base.n_items);

    for (int32_t item = 0; item < shards[0]->base.n_items; item++) {
        int32_t n_owners = 0;
        for (int32_t k = 0; k < n_shards; k++)
            if (!isnan(shards[k]->part.objectives[item])) {
                report->objective += shards[k]->part.objectives[item];
                n_owners++;
            }
        if (n_owners != 1)
            return rs_fail(RECSYS_ERROR_DATA, "item %d is a target of %d shards, not of one: fit all with one build",
                           item, n_owners);
    }
    return RECSYS_OK;
}

/* Part of a row, with its columns ascending. */
typedef struct {
    int32_t *columns;
    float *values;
    int64_t count;
} run;

static run run_from(run whole, int64_t first)
{
    return (run){whole.columns + first, whole.values + first, whole.count - first};
}

static run row_of(const rs_csr *matrix, int32_t row)
{
    return run_from((run){matrix->columns, matrix->values, matrix->offsets[row + 1]}, matrix->offsets[row]);
}

static void copy_run(run from, run to)
{
    memcpy(to.columns, from.columns, (size_t)from.count * sizeof *to.columns);
    memcpy(to.values, from.values, (size_t)from.count * sizeof *to.values);
}

/* Without a branch, which would be mispredicted half the time. */
static void merge_two(run a, run b, run to)
{
    int64_t i = 0, j = 0;
    while (i < a.count && j < b.count) {
        const bool takes_b = b.columns[j] < a.columns[i];
        const float values[] = {a.values[i], b.values[j]};
        to.columns[i + j] = (int32_t)rs_min(a.columns[i], b.columns[j]);
        to.values[i + j] = values[takes_b];
        i += !takes_b;
        j += takes_b;
    }
    copy_run(i < a.count ? run_from(a, i) : run_from(b, j), run_from(to, i + j));
}

/* A merge sort of the shards' parts of one row, into `to`; returns their total length. `spare` has the same room. */
static int64_t merge_row(int32_t n_shards, recsys_slim *const *shards, int32_t row, run to, run spare)
{
    if (n_shards == 1) {
        copy_run(row_of(&shards[0]->weights, row), to);
        return rs_csr_row_length(&shards[0]->weights, row);
    }
    const int32_t half = n_shards / 2;
    run first = spare;
    first.count = merge_row(half, shards, row, first, to);
    run second = run_from(spare, first.count);
    second.count = merge_row(n_shards - half, shards + half, row, second, to);
    merge_two(first, second, to);
    return first.count + second.count;
}

static recsys_status merge_weights(int32_t n_shards, recsys_slim *const *shards, rs_csr *merged)
{
    const int32_t n_items = shards[0]->base.n_items;
    int64_t n_weights = 0;
    for (int32_t k = 0; k < n_shards; k++)
        n_weights += rs_csr_n_entries(&shards[k]->weights);
    RS_TRY(rs_csr_alloc(n_items, n_items, n_weights, true, merged));
    rs_csr spare;
    RS_TRY(rs_csr_alloc(1, n_items, n_items, true, &spare));
    for (int32_t row = 0; row < n_items; row++) {
        const int64_t length = merge_row(n_shards, shards, row, row_of(merged, row), row_of(&spare, 0));
        merged->offsets[row + 1] = merged->offsets[row] + length;
    }
    rs_csr_free(&spare);
    return RECSYS_OK;
}

static recsys_status merge(int32_t n_shards, recsys_slim *const *shards, recsys_slim *model)
{
    RS_TRY(merge_reports(n_shards, shards, model));
    RS_TRY(rs_model_describe_as(&model->base, &shards[0]->base));
    model->base.predicts_ratings = shards[0]->base.predicts_ratings;
    model->base.min_rating = shards[0]->base.min_rating;
    model->base.max_rating = shards[0]->base.max_rating;
    RS_TRY(rs_slim_set_item_means(model, shards[0]->item_means));
    RS_TRY(merge_weights(n_shards, shards, &model->weights));
    RS_TRY(rs_feature_evidence_copy(&shards[0]->evidence, model->base.n_items, model->base.features, &model->evidence));
    rs_run alone = {.threads = 1};
    RS_TRY(rs_run_prepare(&alone, NULL));
    return rs_slim_link_unrated(model, &model->weights, alone);
}

recsys_status recsys_slim_merge(int32_t n_shards, recsys_slim *const *shards, recsys_slim **out)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(shards);
    RS_REQUIRE(out);
    if (n_shards < 1)
        return rs_fail(RECSYS_ERROR_ARGUMENT, "n_shards is %d: expected at least 1", n_shards);
    RS_TRY(check_shards(n_shards, shards));
    recsys_slim *model = NULL;
    RS_TRY(rs_model_new(&rs_slim_kind, &model));
    return rs_model_finish(model, merge(n_shards, shards, model), out);
}
