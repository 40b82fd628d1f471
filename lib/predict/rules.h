/* What a predictor does to its model's lists: a trend, boosts and caps. They never change, and clones share them. */
#ifndef RS_PREDICT_RULES_H
#define RS_PREDICT_RULES_H

#include "predict/popular.h"
#include "predict/scorer.h"

/* A trend and boosts, either of which may be missing, and the adjustment that they come to. */
typedef struct {
    rs_references references;
    rs_trend trend;
    float *boosts;
    rs_adjustment adjustment;
    float *trending_scores, *popular_scores;
    rs_popular trending, popular;
} rs_emphasis;

/* Either may be NULL. */
typedef struct {
    rs_emphasis *emphasis;
    rs_caps *caps;
} rs_rules;

#define RS_BOOST_ADVICE "a boost is from 1e-6 to 1e6, and a filter leaves an item out"

static inline bool rs_is_boost(double boost)
{
    return boost >= 1e-6F && boost <= 1e6;
}

rs_rules rs_rules_retain(const rs_rules *rules);
void rs_rules_release(rs_rules *rules);

static inline const rs_adjustment *rs_rules_adjustment(const rs_rules *rules)
{
    return rules->emphasis ? &rules->emphasis->adjustment : NULL;
}

/* Each of these replaces a part of the rules, or on failure leaves them as they were. */

/* Copies a trend, which is worth `weight` entries of a history, and each item's boost. Either may be NULL. */
recsys_status rs_rules_set_emphasis(rs_rules *rules, const rs_scorer *scorer, int32_t simd, const rs_trend *trend,
                                    double weight, const float *boosts);

/* Copies each item's group, any number or a negative one for none. NULL takes the caps away. */
recsys_status rs_rules_set_caps(rs_rules *rules, int32_t n_items, const int32_t *groups, int32_t limit);

#endif
