/* The calls that give top-N lists. */
#include "predict/filter.h"
#include "predict/list.h"
#include "predict/stream.h"

static void write_ranking(void *output, int32_t worker, const rs_ranking *ranking)
{
    (void)worker;
    rs_write_list(output, ranking);
}

static recsys_status recommend_batch(recsys_predictor *predictor, const rs_batch *batch, rs_output *output)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(predictor);
    RS_TRY(rs_check_output(output, batch->n_users));
    return rs_predictor_stream(predictor, rs_predictor_threads(predictor), batch, write_ranking, output);
}

recsys_status recsys_recommend(recsys_predictor *predictor, int32_t n_users, const int32_t *users, int32_t n,
                               const recsys_filter *filter, int32_t *items, float *scores, int32_t *counts)
{
    return recommend_batch(predictor, &(rs_batch){n_users, users, n, .filter = filter},
                           &(rs_output){n, items, scores, counts});
}

recsys_status recsys_rerank(recsys_predictor *predictor, int32_t n_users, const int32_t *users, const int64_t *offsets,
                            const int32_t *candidates, int32_t n, const recsys_filter *filter, int32_t *items,
                            float *scores, int32_t *counts)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(offsets);
    return recommend_batch(predictor, &(rs_batch){n_users, users, n, filter, offsets, .candidates = candidates},
                           &(rs_output){n, items, scores, counts});
}

recsys_status rs_recommend(rs_workspace *workspace, rs_subject subject, const recsys_filter *filter,
                           const rs_output *output)
{
    const rs_serving *serving = workspace->serving;
    RS_TRY(rs_check_output(output, 1));
    RS_TRY(rs_check_filter(filter, serving->n_items, serving->item_numbering, "items"));
    rs_query query = rs_start_query(workspace, subject, filter, output->n, workspace->keys);
    RS_TRY(rs_select_items(workspace, 1, &query));
    const rs_ranking list = rs_finish_query(workspace, &query);
    rs_write_list(output, &list);
    return RECSYS_OK;
}

recsys_status recsys_recommend_for_history(recsys_predictor *predictor, int32_t n_history, const int32_t *history,
                                           const float *values, int32_t n, const recsys_filter *filter, int32_t *items,
                                           float *scores, int32_t *count)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(predictor);
    rs_subject subject;
    RS_TRY(rs_merged_subject(predictor->workspaces, &(rs_activity){"history", -1, n_history, history, values},
                             &predictor->workspaces->history, &subject));
    return rs_recommend(predictor->workspaces, subject, filter, &(rs_output){n, items, scores, count});
}

recsys_status recsys_recommend_with_events(recsys_predictor *predictor, int32_t user, int32_t n_events,
                                           const int32_t *events, const float *values, int32_t n,
                                           const recsys_filter *filter, int32_t *items, float *scores, int32_t *count)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(predictor);
    if (user >= 0)
        RS_TRY(rs_check_seen_is_known(predictor->serving, filter));
    rs_subject subject;
    RS_TRY(rs_merged_subject(predictor->workspaces, &(rs_activity){"events", user, n_events, events, values},
                             &predictor->workspaces->history, &subject));
    return rs_recommend(predictor->workspaces, subject, filter, &(rs_output){n, items, scores, count});
}
