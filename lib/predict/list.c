#include "predict/list.h"

#include "predict/filter.h"

#include <math.h>

recsys_status rs_check_output(const rs_output *output, int32_t n_lists)
{
    if (output->n < 0)
        return rs_fail(RECSYS_ERROR_ARGUMENT, "n is %d, which is negative", output->n);
    if (n_lists > 0 && output->n > 0 && !output->items)
        return rs_fail(RECSYS_ERROR_ARGUMENT, "the array for the list's items is NULL");
    if (n_lists > 0 && !output->counts)
        return rs_fail(RECSYS_ERROR_ARGUMENT, "the place for the list's count is NULL");
    return RECSYS_OK;
}

recsys_status rs_check_seen_is_known(const rs_serving *serving, const recsys_filter *filter)
{
    if (filter && filter->includes_seen)
        return RECSYS_OK;
    return rs_require_histories(serving, "leave out what a user has rated: give it histories, pass a history with the "
                                         "query, or use a filter that includes what was seen");
}

rs_selection rs_start_selection(const recsys_filter *filter, int32_t n, int32_t n_indices, rs_rank_key *keys)
{
    return (rs_selection){rs_top_k_start(keys, (int32_t)rs_min(n, n_indices)),
                          .allowed = filter ? filter->allowed : NULL};
}

rs_query rs_start_query(const rs_serving *serving, rs_subject subject, const recsys_filter *filter, int32_t n,
                        rs_rank_key *keys)
{
    rs_query query = {subject, rs_start_selection(filter, n, serving->n_items, keys)};
    if (!filter || !filter->includes_seen) {
        query.selection.n_excluded = subject.n_rated;
        query.selection.excluded = subject.items;
    }
    return query;
}

rs_ranking rs_take_list(rs_workspace *workspace, rs_selection *selection)
{
    rs_top_k *top = &selection->top;
    rs_top_k_sort(top);
    for (int32_t rank = 0; rank < top->count; rank++) {
        workspace->list_items[rank] = rs_top_k_index(top, rank);
        workspace->list_scores[rank] = rs_top_k_score(top, rank);
    }
    return (rs_ranking){.count = top->count, .items = workspace->list_items, .scores = workspace->list_scores};
}

/* The n most popular are enough: whichever of them are in the list already take up none of its room. */
void rs_backfill(rs_workspace *workspace, rs_selection *selection, rs_ranking *list)
{
    rs_top_k *top = &selection->top;
    const int32_t n_own = list->count;
    if (!workspace->serving->settings.backfill || n_own == top->capacity)
        return;
    *top = rs_top_k_start(top->keys, top->capacity);
    rs_popular_select(&workspace->serving->popular, selection, workspace->places);
    rs_top_k_sort(top);

    for (int32_t k = 0; k < n_own; k++)
        rs_bits_add(workspace->marks, list->items[k]);
    for (int32_t rank = 0; rank < top->count && list->count < top->capacity; rank++)
        if (!rs_bits_has(workspace->marks, rs_top_k_index(top, rank))) {
            workspace->list_items[list->count] = rs_top_k_index(top, rank);
            workspace->list_scores[list->count++] = -INFINITY;
        }
    for (int32_t k = 0; k < n_own; k++)
        rs_bits_remove(workspace->marks, list->items[k]);
}

int32_t recsys_is_backfill(float score)
{
    return score == -INFINITY;
}

rs_ranking rs_finish_query(rs_workspace *workspace, rs_query *query)
{
    rs_ranking list = rs_take_list(workspace, &query->selection);
    for (int32_t rank = 0; rank < list.count; rank++)
        workspace->list_scores[rank] = rs_clip(workspace->serving, list.scores[rank]);
    rs_backfill(workspace, &query->selection, &list);
    return list;
}

void rs_write_list(const rs_output *output, const rs_ranking *list)
{
    const int64_t start = (int64_t)list->row * output->n;
    for (int32_t rank = 0; rank < output->n; rank++) {
        output->items[start + rank] = rank < list->count ? list->items[rank] : -1;
        if (output->scores)
            output->scores[start + rank] = rank < list->count ? list->scores[rank] : NAN;
    }
    output->counts[list->row] = list->count;
}
