#include "predict/rules.h"

#include <math.h>
#include <stdlib.h>

/* A smaller prior might be served as 0. */
#define MIN_PRIOR 1e-22

rs_rules rs_rules_retain(const rs_rules *rules)
{
    if (rules->emphasis)
        rs_retain(&rules->emphasis->references);
    if (rules->caps)
        rs_retain(&rules->caps->references);
    return *rules;
}

void rs_rules_release(rs_rules *rules)
{
    if (rules->caps && rs_release(&rules->caps->references))
        rs_free(rules->caps);
    rs_emphasis *emphasis = rules->emphasis;
    if (!emphasis || !rs_release(&emphasis->references))
        return;
    rs_trend_free(&emphasis->trend);
    rs_free(emphasis->boosts);
    rs_free(emphasis->adjustment.gains);
    rs_free(emphasis->adjustment.priors);
    if (emphasis->adjustment.prepared)
        emphasis->adjustment.free_prepared(emphasis->adjustment.prepared);
    rs_free(emphasis->trending_scores);
    rs_free(emphasis->popular_scores);
    rs_popular_free(&emphasis->trending);
    rs_popular_free(&emphasis->popular);
    rs_free(emphasis);
}

/* An item is served  score x lift + weight x mean value x its share of the recent events.  Its lift is its recent
 * events over those that its lifetime would lead one to expect, with one event more on each side to steady it. */
static void follow_trend(const rs_trend *trend, double weight, int32_t n_items, const rs_adjustment *adjustment)
{
    double recent = 0, lifetime = 0;
    for (int32_t item = 0; item < n_items; item++) {
        recent += trend->recent[item];
        lifetime += trend->lifetime[item];
    }
    for (int32_t item = 0; item < n_items && recent > 0 && lifetime > 0; item++) {
        const double lift = (trend->recent[item] + 1.0) / (trend->lifetime[item] * recent / lifetime + 1);
        const double prior = weight * trend->mean_value * trend->recent[item] / recent / lift;
        adjustment->gains[item] *= (float)lift;
        adjustment->priors[item] = prior >= MIN_PRIOR ? (float)prior : -0.0F;
    }
}

static recsys_status find_gains(rs_emphasis *emphasis, double weight, int32_t n_items)
{
    rs_adjustment *adjustment = &emphasis->adjustment;
    const int64_t room = rs_round_up(n_items, 64);
    RS_TRY(RS_ALLOC(adjustment->gains, room));
    for (int64_t item = 0; item < room; item++)
        adjustment->gains[item] = emphasis->boosts && item < n_items ? emphasis->boosts[item] : 1;
    if (emphasis->trend.recent) {
        RS_TRY(RS_ALLOC(adjustment->priors, room));
        for (int64_t item = 0; item < room; item++)
            adjustment->priors[item] = -0.0F;
        follow_trend(&emphasis->trend, weight, n_items, adjustment);
    }
    adjustment->min_gain = adjustment->max_gain = 1;
    for (int32_t item = 0; item < n_items; item++) {
        adjustment->min_gain = fminf(adjustment->min_gain, adjustment->gains[item]);
        adjustment->max_gain = fmaxf(adjustment->max_gain, adjustment->gains[item]);
    }
    return RECSYS_OK;
}

/* Orders the items by what they are served for `scores`, which is NULL for zeros. */
static recsys_status order_served(const rs_adjustment *adjustment, int32_t n_items, const float *scores, int32_t simd,
                                  float **served, rs_popular *order)
{
    RS_TRY(RS_ALLOC(*served, n_items));
    for (int32_t item = 0; item < n_items; item++)
        (*served)[item] = rs_adjust(adjustment, item, scores ? scores[item] : 0);
    return rs_popular_init(order, n_items, *served, simd);
}

static recsys_status fill_emphasis(rs_emphasis *emphasis, const rs_scorer *scorer, int32_t simd, const rs_trend *trend,
                                   double weight, const float *boosts)
{
    const int32_t n_items = scorer->items.count;
    rs_adjustment *adjustment = &emphasis->adjustment;
    if (trend)
        RS_TRY(rs_trend_copy(trend, n_items, n_items, &emphasis->trend));
    if (boosts) {
        RS_TRY(RS_ALLOC(emphasis->boosts, n_items));
        memcpy(emphasis->boosts, boosts, n_items * sizeof *boosts);
    }
    RS_TRY(find_gains(emphasis, weight, n_items));
    adjustment->trending = &emphasis->trending;
    adjustment->popular = &emphasis->popular;
    if (trend)
        RS_TRY(order_served(adjustment, n_items, NULL, simd, &emphasis->trending_scores, &emphasis->trending));
    RS_TRY(order_served(adjustment, n_items, scorer->popularity, simd, &emphasis->popular_scores, &emphasis->popular));
    return scorer->methods->prepare ? scorer->methods->prepare(scorer, adjustment) : RECSYS_OK;
}

recsys_status rs_rules_set_emphasis(rs_rules *rules, const rs_scorer *scorer, int32_t simd, const rs_trend *trend,
                                    double weight, const float *boosts)
{
    rs_emphasis *made = NULL;
    recsys_status status = RECSYS_OK;
    if (trend || boosts) {
        RS_TRY(RS_CALLOC(made, 1));
        status = fill_emphasis(made, scorer, simd, trend, weight, boosts);
    }
    rs_rules_release(&(rs_rules){status == RECSYS_OK ? rules->emphasis : made});
    if (status == RECSYS_OK)
        rules->emphasis = made;
    return status;
}

static int compare_pairs(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

/* Names each group by its first item. */
static recsys_status number_groups(int32_t n_items, const int32_t *groups, rs_caps *caps)
{
    int64_t *pairs = NULL;
    RS_TRY(RS_ALLOC(pairs, n_items));
    for (int32_t item = 0; item < n_items; item++)
        pairs[item] = groups[item] * (INT64_C(1) << 32) + item;
    qsort(pairs, n_items, sizeof *pairs, compare_pairs);
    for (int32_t k = 0, first = 0; k < n_items; k++) {
        const int32_t item = (int32_t)(pairs[k] & INT32_MAX);
        first = pairs[k] >> 32 == pairs[first] >> 32 ? first : k;
        caps->groups[item] = groups[item] < 0 ? -1 : (int32_t)(pairs[first] & INT32_MAX);
        caps->longest += groups[item] < 0 || k - first < caps->limit;
    }
    rs_free(pairs);
    return RECSYS_OK;
}

recsys_status rs_rules_set_caps(rs_rules *rules, int32_t n_items, const int32_t *groups, int32_t limit)
{
    rs_caps *made = NULL;
    recsys_status status = RECSYS_OK;
    if (groups) {
        made = rs_calloc(1, sizeof *made + n_items * sizeof *groups);
        if (!made)
            return RECSYS_ERROR_MEMORY;
        made->limit = limit;
        status = number_groups(n_items, groups, made);
    }
    rs_rules_release(&(rs_rules){.caps = status == RECSYS_OK ? rules->caps : made});
    if (status == RECSYS_OK)
        rules->caps = made;
    return status;
}
