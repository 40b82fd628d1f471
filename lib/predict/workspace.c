/* Each thread's scratch memory. */
#include "predict/predictor.h"

/* Enough for a whole tile of lists of up to this length; longer lists make smaller tiles. */
enum { TILED_LIST_LENGTH = 128 };

recsys_status rs_history_alloc(rs_history *history, int32_t n_items)
{
    RS_TRY(RS_ALLOC(history->items, n_items));
    RS_TRY(RS_ALLOC(history->values, n_items));
    return RS_ALLOC(history->fades, n_items);
}

void rs_history_free(rs_history *history)
{
    rs_free(history->items);
    rs_free(history->values);
    rs_free(history->fades);
}

static void free_workspace(rs_workspace *workspace)
{
    if (workspace->scratch)
        workspace->serving->scorer->methods->free_scratch(workspace->scratch);
    rs_free(workspace->queries);
    rs_free(workspace->keys);
    rs_free(workspace->marks);
    rs_free(workspace->candidates);
    rs_free(workspace->places);
    rs_free(workspace->per_item);
    rs_history_free(&workspace->history);
    rs_free(workspace->list_items);
    rs_free(workspace->list_scores);
}

static recsys_status fill_workspace(rs_workspace *workspace)
{
    const rs_serving *serving = workspace->serving;
    const rs_scorer *scorer = serving->scorer;
    const int64_t n_items = serving->n_items;
    const int64_t longest_list = rs_max(n_items, serving->model_users ? serving->users.count : 0);
    workspace->n_keys = rs_max(rs_max(longest_list, RS_MIN_KEYS), (int64_t)scorer->tile * TILED_LIST_LENGTH);

    RS_TRY(RS_ALLOC(workspace->queries, scorer->tile));
    RS_TRY(RS_ALLOC(workspace->keys, workspace->n_keys));
    RS_TRY(RS_CALLOC(workspace->marks, rs_bits_words(serving->n_items)));
    RS_TRY(RS_CALLOC(workspace->candidates, rs_bits_room(serving->n_items)));
    RS_TRY(RS_ALLOC(workspace->places, n_items));
    RS_TRY(RS_ALLOC(workspace->per_item, n_items));
    RS_TRY(rs_history_alloc(&workspace->history, serving->n_items));
    RS_TRY(RS_ALLOC(workspace->list_items, longest_list));
    RS_TRY(RS_ALLOC(workspace->list_scores, longest_list));
    return scorer->methods->new_scratch(scorer, &workspace->scratch);
}

recsys_status rs_reserve_workspaces(recsys_predictor *predictor, int32_t count)
{
    RS_TRY(rs_reserve(&predictor->workspaces, &predictor->capacity, count, sizeof *predictor->workspaces));
    while (predictor->n_workspaces < count) {
        rs_workspace workspace = {predictor->serving, &predictor->rules};
        const recsys_status status = fill_workspace(&workspace);
        if (status != RECSYS_OK) {
            free_workspace(&workspace);
            return status;
        }
        predictor->workspaces[predictor->n_workspaces++] = workspace;
    }
    return RECSYS_OK;
}

void rs_free_workspaces(recsys_predictor *predictor)
{
    for (int64_t k = 0; k < predictor->n_workspaces; k++)
        free_workspace(&predictor->workspaces[k]);
    rs_free(predictor->workspaces);
}
