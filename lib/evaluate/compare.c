/* A paired confidence interval for the difference between two models. */
#include "evaluate/metrics.h"

#include <inttypes.h>
#include <math.h>

/* P(|T| <= sqrt(freedom) tan(angle)) for Student's T: a finite series in cos(angle), as `freedom` is whole. */
static double t_probability(double angle, int32_t freedom)
{
    const bool is_odd = freedom % 2 == 1;
    const double cosine = cos(angle);
    double term = is_odd ? cosine : 1, sum = 0;
    for (int32_t power = is_odd; power <= freedom - 2 && term > 1e-18 * sum; power += 2) {
        sum += term;
        term *= cosine * cosine * (power + 1) / (power + 2);
    }
    return is_odd ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

/* The t with P(|T| <= t) = confidence, by bisection. */
static double t_quantile(double confidence, int32_t freedom)
{
    double low = 0, high = M_PI_2;
    while (high - low > 1e-12 * high) {
        const double middle = (low + high) / 2;
        if (t_probability(middle, freedom) < confidence)
            low = middle;
        else
            high = middle;
    }
    return sqrt(freedom) * tan(high);
}

/* How far one user pulls the metric, to first order. For a plain mean it is (the user's value - the mean) / users; in
 * this form it also serves MAE and RMSE, whose errors are correlated within a user. */
static double influence(const recsys_evaluation *evaluation, rs_metric metric, rs_share whole, int32_t row)
{
    const rs_share share = rs_metric_row_share(evaluation, metric, row);
    const double mean = whole.total / whole.weight;
    const double slope = metric.kind == RS_RMSE && mean > 0 ? 0.5 / sqrt(mean) : 1;
    return slope * (share.total - mean * share.weight) / whole.weight;
}

static recsys_status check_paired(const recsys_evaluation *first, const recsys_evaluation *second)
{
    const rs_held_out *a = &first->held_out, *b = &second->held_out;
    if (a->fingerprint == b->fingerprint && a->entries.n_rows == b->entries.n_rows)
        return RECSYS_OK;
    return rs_fail(RECSYS_ERROR_ARGUMENT,
                   "the two evaluations did not score the same test entries (%" PRId64 " and %" PRId64
                   "): give both one test matrix, and the same options",
                   a->counts[RECSYS_COUNT_ENTRIES], b->counts[RECSYS_COUNT_ENTRIES]);
}

recsys_status recsys_evaluation_compare(const recsys_evaluation *first, const recsys_evaluation *second,
                                        const char *metric, double confidence, double *difference, double *low,
                                        double *high)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(first);
    RS_REQUIRE(second);
    RS_REQUIRE(difference);
    RS_REQUIRE(low);
    RS_REQUIRE(high);
    if (!(confidence >= 0.001 && confidence < 1))
        return rs_fail(RECSYS_ERROR_ARGUMENT, "confidence is %g: expected a share under 1, such as 0.95", confidence);
    rs_metric found, found_second;
    RS_TRY(rs_metric_find_per_user(first, metric, &found));
    RS_TRY(rs_metric_find_per_user(second, metric, &found_second));
    if (found.k != found_second.k && found.kind != RS_AUC)
        return rs_fail(RECSYS_ERROR_ARGUMENT, "the two evaluations have different cut-offs: name one, as in %.64s@%d",
                       metric, (int)rs_min(found.k, found_second.k));
    RS_TRY(check_paired(first, second));

    const int32_t n_users = first->held_out.entries.n_rows;
    const rs_share whole = rs_metric_whole_share(first, found), whole_second = rs_metric_whole_share(second, found);
    double squares = 0;
    for (int32_t row = 0; row < n_users; row++) {
        const double pull = influence(first, found, whole, row) - influence(second, found, whole_second, row);
        squares += pull * pull;
    }
    const double margin =
        n_users > 1 ? t_quantile(confidence, n_users - 1) * sqrt(squares * n_users / (n_users - 1)) : INFINITY;
    *difference = rs_metric_value(found, whole) - rs_metric_value(found, whole_second);
    *low = *difference - margin;
    *high = *difference + margin;
    return RECSYS_OK;
}
