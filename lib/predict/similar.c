/* The items most like an item, and the users most like a user. */
#include "predict/filter.h"
#include "predict/list.h"

static recsys_status find_items(rs_workspace *workspace, int32_t item, const recsys_filter *filter,
                                const rs_output *output)
{
    const rs_serving *serving = workspace->serving;
    RS_TRY(rs_check_filter(filter, serving->n_items, serving->item_numbering, "items"));
    RS_TRY(rs_check_output(output, 1));
    RS_TRY(rs_check_index("item", item, serving->n_items));
    rs_query query = rs_start_query(workspace, (rs_subject){0}, filter, output->n, workspace->keys);
    query.selection.adjustment = NULL;
    query.selection.n_excluded = 1;
    query.selection.excluded = &item;
    if (item >= 0)
        serving->scorer->methods->similar_items(workspace->scratch, item, &query.selection);
    rs_ranking list = rs_take_list(workspace, &query.selection);
    rs_complete_list(workspace, &query, &list);
    rs_write_list(output, &list);
    return RECSYS_OK;
}

static recsys_status find_users(rs_workspace *workspace, int32_t user, const recsys_filter *filter,
                                const rs_output *output)
{
    const rs_serving *serving = workspace->serving;
    RS_TRY(rs_check_filter(filter, serving->users.count, serving->user_numbering, "users"));
    RS_TRY(rs_check_output(output, 1));
    RS_TRY(rs_check_index("user", user, serving->users.count));
    rs_selection selection = rs_start_selection(filter, output->n, serving->users.count, workspace->keys);
    selection.n_excluded = 1;
    selection.excluded = &user;
    const rs_subject subject = rs_stored_subject(serving, user);
    RS_TRY(serving->scorer->methods->similar_users(workspace->scratch, &subject, serving->users.count,
                                                   serving->model_users, &selection));
    const rs_ranking list = rs_take_list(workspace, &selection);
    rs_write_list(output, &list);
    return RECSYS_OK;
}

recsys_status recsys_similar_items(recsys_predictor *predictor, int32_t item, int32_t n, const recsys_filter *filter,
                                   int32_t *items, float *scores, int32_t *count)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(predictor);
    if (!predictor->serving->scorer->methods->similar_items)
        return rs_fail(RECSYS_ERROR_ARGUMENT, "a predictor by popularity has no similar items");
    return find_items(predictor->workspaces, item, filter, &(rs_output){n, items, scores, count});
}

recsys_status recsys_similar_users(recsys_predictor *predictor, int32_t user, int32_t n, const recsys_filter *filter,
                                   int32_t *users, float *scores, int32_t *count)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(predictor);
    if (!predictor->serving->model_users)
        return rs_fail(RECSYS_ERROR_ARGUMENT, "similar users need a factor model's stored user factors, and this "
                                              "predictor has another kind of model or the option fold_in");
    return find_users(predictor->workspaces, user, filter, &(rs_output){n, users, scores, count});
}
