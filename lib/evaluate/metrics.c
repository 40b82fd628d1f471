#include "evaluate/metrics.h"

#include "core/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* In the order of rs_metric_kind. */
static const char names[] = "precision|recall|hit_rate|map|mrr|ndcg|coverage|auc|rmse|mae";

recsys_status rs_metric_parse(const char *name, rs_metric *metric)
{
    char word[16];
    const size_t length = strcspn(name, "@");
    rs_format(word, sizeof word, "%.*s", (int)rs_min((int64_t)length, sizeof word), name);
    const int32_t kind = rs_find_word(names, word);
    if (kind < 0)
        return rs_fail(RECSYS_ERROR_ARGUMENT, "unknown metric '%.64s': expected %s", name, names);
    *metric = (rs_metric){(rs_metric_kind)kind, 0};
    if (name[length] == '\0')
        return RECSYS_OK;

    if (kind > RS_COVERAGE)
        return rs_fail(RECSYS_ERROR_ARGUMENT, "metric '%.64s': %s takes no cut-off", name, word);
    char *end = NULL;
    const long long k = strtoll(name + length + 1, &end, 10);
    if (*end != '\0' || k < 1 || k > INT32_MAX)
        return rs_fail(RECSYS_ERROR_ARGUMENT, "metric '%.64s': expected a positive whole number after the @", name);
    metric->k = (int32_t)k;
    return RECSYS_OK;
}

static recsys_status find_metric(const recsys_evaluation *evaluation, const char *metric, rs_metric *found)
{
    RS_REQUIRE(evaluation);
    RS_REQUIRE(metric);
    RS_TRY(rs_metric_parse(metric, found));
    if (rs_metric_is_error(*found) != (evaluation->squared_errors != NULL))
        return rs_fail(RECSYS_ERROR_ARGUMENT, "metric '%.64s' needs %s", metric,
                       rs_metric_is_error(*found) ? "recsys_evaluate_ratings" : "an evaluation of lists, not ratings");
    if (found->kind == RS_AUC && !evaluation->auc)
        return rs_fail(RECSYS_ERROR_ARGUMENT, "metric '%.64s' needs an evaluation with the option auc=true", metric);
    if (found->k > evaluation->cutoff)
        return rs_fail(RECSYS_ERROR_ARGUMENT, "metric '%.64s' is beyond this evaluation's option cutoff=%" PRId32,
                       metric, evaluation->cutoff);
    if (found->k == 0)
        found->k = evaluation->cutoff;
    return RECSYS_OK;
}

recsys_status rs_metric_find_per_user(const recsys_evaluation *evaluation, const char *name, rs_metric *metric)
{
    RS_TRY(find_metric(evaluation, name, metric));
    if (metric->kind == RS_COVERAGE)
        return rs_fail(RECSYS_ERROR_ARGUMENT, "metric '%.64s' is a share of the items, with no value per user", name);
    return RECSYS_OK;
}

static double sum_of_precisions(int32_t n_hits, const int32_t *ranks)
{
    double sum = 0;
    for (int32_t hit = 0; hit < n_hits; hit++)
        sum += (hit + 1.0) / (ranks[hit] + 1.0);
    return sum;
}

static double dcg(int32_t n_hits, const int32_t *ranks)
{
    double sum = 0;
    for (int32_t hit = 0; hit < n_hits; hit++)
        sum += 1 / log2(ranks[hit] + 2.0);
    return sum;
}

static double list_metric(const recsys_evaluation *evaluation, rs_metric metric, int32_t row)
{
    const rs_csr *entries = &evaluation->held_out.entries;
    const int32_t n_relevant = rs_csr_row_length(entries, row);
    const int32_t *ranks = evaluation->hit_ranks + entries->offsets[row];
    int32_t n_hits = 0;
    while (n_hits < n_relevant && ranks[n_hits] < metric.k)
        n_hits++;

    switch (metric.kind) {
    case RS_PRECISION:
        return (double)n_hits / metric.k;
    case RS_RECALL:
        return (double)n_hits / n_relevant;
    case RS_HIT_RATE:
        return n_hits > 0;
    case RS_MAP:
        return sum_of_precisions(n_hits, ranks) / n_relevant;
    case RS_MRR:
        return n_hits > 0 ? 1 / (ranks[0] + 1.0) : 0;
    default:
        return dcg(n_hits, ranks) / evaluation->ideal_dcg[rs_min(n_relevant, metric.k)];
    }
}

static double coverage(const recsys_evaluation *evaluation, int32_t k)
{
    const int32_t n_items = evaluation->held_out.entries.n_columns;
    int32_t n_listed = 0;
    for (int32_t item = 0; item < n_items; item++)
        n_listed += evaluation->first_ranks[item] < k;
    return (double)n_listed / (double)rs_max(n_items, 1);
}

rs_share rs_metric_row_share(const recsys_evaluation *evaluation, rs_metric metric, int32_t row)
{
    if (!rs_metric_is_error(metric))
        return (rs_share){metric.kind == RS_AUC ? evaluation->auc[row] : list_metric(evaluation, metric, row), 1};
    const double *errors = metric.kind == RS_RMSE ? evaluation->squared_errors : evaluation->absolute_errors;
    return (rs_share){errors[row], rs_csr_row_length(&evaluation->held_out.entries, row)};
}

rs_share rs_metric_whole_share(const recsys_evaluation *evaluation, rs_metric metric)
{
    rs_share whole = {0, 0};
    for (int32_t row = 0; row < evaluation->held_out.entries.n_rows; row++) {
        const rs_share share = rs_metric_row_share(evaluation, metric, row);
        whole.total += share.total;
        whole.weight += share.weight;
    }
    return whole;
}

double rs_metric_value(rs_metric metric, rs_share share)
{
    const double mean = share.total / share.weight;
    return metric.kind == RS_RMSE ? sqrt(mean) : mean;
}

recsys_status recsys_evaluation_metric(const recsys_evaluation *evaluation, const char *metric, double *value)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(value);
    rs_metric found;
    RS_TRY(find_metric(evaluation, metric, &found));
    *value = found.kind == RS_COVERAGE ? coverage(evaluation, found.k)
                                       : rs_metric_value(found, rs_metric_whole_share(evaluation, found));
    return RECSYS_OK;
}

recsys_status recsys_evaluation_per_user(const recsys_evaluation *evaluation, const char *metric, double *values)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(values);
    rs_metric found;
    RS_TRY(rs_metric_find_per_user(evaluation, metric, &found));
    const rs_held_out *held_out = &evaluation->held_out;
    for (int32_t user = 0; user < held_out->n_test_users; user++)
        values[user] = NAN;
    for (int32_t row = 0; row < held_out->entries.n_rows; row++)
        values[held_out->test_users[row]] = rs_metric_value(found, rs_metric_row_share(evaluation, found, row));
    return RECSYS_OK;
}
