/* The query handle: a clone of a predictor with rules of its own, and someone to answer for. */
#include "predict/filter.h"
#include "predict/list.h"

#include <recsys/query.h>

struct recsys_query {
    recsys_predictor *predictor;
    int32_t user;
    rs_subject subject;
    rs_history history;
};

recsys_status recsys_query_create(const recsys_predictor *predictor, recsys_query **out)
{
    RS_REQUIRE(predictor);
    RS_REQUIRE(out);
    recsys_query *query = NULL;
    RS_TRY(RS_CALLOC(query, 1));
    query->user = query->subject.model_user = -1;
    recsys_status status = recsys_predictor_clone(predictor, &query->predictor);
    if (status == RECSYS_OK)
        status = rs_history_alloc(&query->history, predictor->serving->n_items);
    if (status == RECSYS_OK)
        *out = query;
    else
        recsys_query_free(query);
    return status;
}

void recsys_query_free(recsys_query *query)
{
    if (!query)
        return;
    recsys_predictor_free(query->predictor);
    rs_history_free(&query->history);
    rs_free(query);
}

recsys_predictor *recsys_query_predictor(recsys_query *query)
{
    return query ? query->predictor : NULL;
}

recsys_status recsys_query_set_boosts(recsys_query *query, int32_t n, const int32_t *items, const float *boosts)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(query);
    const rs_serving *serving = query->predictor->serving;
    RS_TRY(rs_check_indices("items", n, items, serving->n_items));
    if (n > 0)
        RS_REQUIRE(boosts);
    float *by_item = query->predictor->workspaces->per_item;
    for (int32_t item = 0; item < serving->n_items; item++)
        by_item[item] = 1;
    for (int32_t k = 0; k < n; k++) {
        if (!rs_is_boost(boosts[k]))
            return rs_fail(RECSYS_ERROR_DATA, "boosts[%d] is %g: " RS_BOOST_ADVICE, k, boosts[k]);
        if (items[k] >= 0)
            by_item[items[k]] = boosts[k];
    }
    return rs_set_emphasis(query->predictor, rs_predictor_trend(query->predictor), n > 0 ? by_item : NULL);
}

recsys_status recsys_query_set_cap(recsys_query *query, int32_t n, const int32_t *groups, int32_t limit)
{
    RS_REQUIRE(query);
    const int32_t n_items = query->predictor->serving->n_items;
    if (groups && n != n_items)
        return rs_fail(RECSYS_ERROR_ARGUMENT, "there are groups for %d items, but the predictor has %d", n, n_items);
    if (groups && limit < 1)
        return rs_fail(RECSYS_ERROR_ARGUMENT, "limit is %d: expected 1 or more", limit);
    return rs_rules_set_caps(&query->predictor->rules, n_items, groups, limit);
}

recsys_status recsys_query_set_history(recsys_query *query, int32_t user, int32_t n_events, const int32_t *events,
                                       const float *values, const double *times)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(query);
    query->user = -1;
    query->subject = (rs_subject){.model_user = -1};
    RS_TRY(rs_merged_subject(query->predictor->workspaces,
                             &(rs_activity){"events", user, n_events, events, values, times}, &query->history,
                             &query->subject));
    query->user = user;
    return RECSYS_OK;
}

recsys_status recsys_query_recommend(recsys_query *query, int32_t n, const recsys_filter *filter, int32_t *items,
                                     float *scores, int32_t *count)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(query);
    if (query->user >= 0)
        RS_TRY(rs_check_seen_is_known(query->predictor->serving, filter));
    return rs_recommend(query->predictor->workspaces, query->subject, filter, &(rs_output){n, items, scores, count});
}

recsys_status recsys_query_explain(recsys_query *query, int32_t item, int32_t n, int32_t *reasons, float *contributions,
                                   int32_t *count, float *remainder)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(query);
    if (query->user >= 0)
        RS_TRY(rs_require_histories(query->predictor->serving, "explain a stored user's score"));
    return rs_explain(query->predictor->workspaces, &query->subject, item,
                      &(rs_output){n, reasons, contributions, count}, remainder);
}
