/* From a query to the list that the caller gets. */
#ifndef RS_PREDICT_LIST_H
#define RS_PREDICT_LIST_H

#include "predict/predictor.h"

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

/* The same for items, leaving out the subject's own unless the filter includes them. */
rs_query rs_start_query(const rs_serving *serving, rs_subject subject, const recsys_filter *filter, int32_t n,
                        rs_rank_key *keys);

/* Sorts a selection into the workspace's list. */
rs_ranking rs_take_list(rs_workspace *workspace, rs_selection *selection);

/* Completes that list with popular items, if the predictor is to. */
void rs_backfill(rs_workspace *workspace, rs_selection *selection, rs_ranking *list);

/* rs_take_list, clipping and back-fill. */
rs_ranking rs_finish_query(rs_workspace *workspace, rs_query *query);

/* Copies a list to its row of the output, and pads it. */
void rs_write_list(const rs_output *output, const rs_ranking *list);

#endif
