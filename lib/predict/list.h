/* From a query to the list that the caller gets. */
#ifndef RS_PREDICT_LIST_H
#define RS_PREDICT_LIST_H

#include "predict/predictor.h"
#include "predict/ranking.h"

/* Where the caller wants lists of n: `items` and `scores` (may be NULL) have a row for each, `counts` one number. */
typedef struct {
    int32_t n;
    int32_t *items;
    float *scores;
    int32_t *counts;
} rs_output;

recsys_status rs_check_output(const rs_output *output, int32_t n_lists);

/* Fails if a list of a stored user's would have to leave out items that the predictor cannot know. */
recsys_status rs_check_seen_is_known(const rs_serving *serving, const recsys_filter *filter);

/* An empty selection, in `keys`, of the best n out of `n_indices` that `filter` (may be NULL) allows. */
rs_selection rs_start_selection(const recsys_filter *filter, int32_t n, int32_t n_indices, rs_rank_key *keys);

/* How many keys a query for a list of n takes. */
int32_t rs_query_capacity(const rs_workspace *workspace, int32_t n);

/* The same for items under the workspace's rules, leaving out the subject's own unless the filter includes them. */
rs_query rs_start_query(const rs_workspace *workspace, rs_subject subject, const recsys_filter *filter, int32_t n,
                        rs_rank_key *keys);

/* Fills the queries' selections, in the quickest way that the scorer has. */
recsys_status rs_select_items(rs_workspace *workspace, int32_t n_queries, rs_query *queries);

/* Fills one from every item's adjusted score, which it leaves in per_item, with NaN for those that are not eligible. */
recsys_status rs_select_from_all(rs_workspace *workspace, rs_query *query);

/* Sorts a selection into the workspace's list. */
rs_ranking rs_take_list(rs_workspace *workspace, rs_selection *selection);

/* Completes that list with popular items, if the predictor is to, and cuts it to its caps. */
void rs_complete_list(rs_workspace *workspace, rs_query *query, rs_ranking *list);

/* rs_take_list, clipping and rs_complete_list. */
rs_ranking rs_finish_query(rs_workspace *workspace, rs_query *query);

/* Copies a list to its row of the output, and pads it. */
void rs_write_list(const rs_output *output, const rs_ranking *list);

/* One subject's list, and one score's reasons, with the arguments still to be checked. */
recsys_status rs_recommend(rs_workspace *workspace, rs_subject subject, const recsys_filter *filter,
                           const rs_output *output);
recsys_status rs_explain(rs_workspace *workspace, const rs_subject *subject, int32_t item, const rs_output *output,
                         float *remainder);

#endif
