#include "predict/list.h"

#include "predict/filter.h"

#include <math.h>

/* Inserting under caps takes time in proportion to the list's length, so a longer one is cut from the whole ranking. */
enum { MAX_CAPPED_LENGTH = 128 };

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

static int32_t list_length(const rs_workspace *workspace, int32_t n)
{
    return (int32_t)rs_min(n, workspace->rules->caps ? workspace->rules->caps->longest : workspace->serving->n_items);
}

int32_t rs_query_capacity(const rs_workspace *workspace, int32_t n)
{
    const int32_t length = list_length(workspace, n);
    return workspace->rules->caps && length > MAX_CAPPED_LENGTH ? workspace->serving->n_items : length;
}

rs_query rs_start_query(const rs_workspace *workspace, rs_subject subject, const recsys_filter *filter, int32_t n,
                        rs_rank_key *keys)
{
    const int32_t capacity = rs_query_capacity(workspace, n);
    rs_query query = {subject, rs_start_selection(filter, capacity, capacity, keys), list_length(workspace, n)};
    rs_selection *selection = &query.selection;
    selection->adjustment = rs_rules_adjustment(workspace->rules);
    selection->caps = query.length <= MAX_CAPPED_LENGTH ? workspace->rules->caps : NULL;
    if (subject.has_dislikes && capacity > 0)
        selection->top.threshold = FLT_TRUE_MIN;
    if (!filter || !filter->includes_seen) {
        selection->n_excluded = subject.n_seen;
        selection->excluded = subject.items;
    }
    return query;
}

/* A trend is evidence for an item that the model has none for. */
static recsys_status score_trending(rs_workspace *workspace, const rs_query *query, float *scores)
{
    int32_t n = 0;
    for (int32_t item = 0; item < workspace->serving->n_items; item++)
        if (scores[item] == -INFINITY && rs_is_trending(query->selection.adjustment, item))
            workspace->list_items[n++] = item;
    RS_TRY(workspace->serving->scorer->methods->score_some(workspace->scratch, &query->subject, n,
                                                           workspace->list_items, workspace->list_scores));
    for (int32_t k = 0; k < n; k++)
        scores[workspace->list_items[k]] = workspace->list_scores[k];
    return RECSYS_OK;
}

recsys_status rs_select_from_all(rs_workspace *workspace, rs_query *query)
{
    rs_selection *selection = &query->selection;
    float *scores = workspace->per_item;
    RS_TRY(workspace->serving->scorer->methods->score_all(workspace->scratch, &query->subject, scores));
    if (selection->adjustment && selection->adjustment->priors)
        RS_TRY(score_trending(workspace, query, scores));
    for (int32_t k = 0; k < selection->n_excluded; k++)
        scores[selection->excluded[k]] = NAN;
    for (int32_t item = 0; item < workspace->serving->n_items; item++) {
        const float score = rs_adjust(selection->adjustment, item, scores[item]);
        scores[item] = query->subject.has_dislikes && score <= 0 ? -INFINITY : score;
        if (!rs_selection_allows(selection, item))
            scores[item] = NAN;
        if (scores[item] >= selection->top.threshold)
            rs_selection_inserter(selection)(&selection->top, item, scores[item]);
    }
    return RECSYS_OK;
}

recsys_status rs_select_items(rs_workspace *workspace, int32_t n_queries, rs_query *queries)
{
    const rs_scorer *scorer = workspace->serving->scorer;
    if (scorer->methods->select && (scorer->adjusts || !queries->selection.adjustment))
        return scorer->methods->select(workspace->scratch, n_queries, queries);
    for (int32_t k = 0; k < n_queries; k++)
        RS_TRY(rs_select_from_all(workspace, &queries[k]));
    return RECSYS_OK;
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

/* The list's own items go first in a new selection, where they take up their room and count against the caps. */
static void backfill(rs_workspace *workspace, rs_selection *selection, rs_ranking *list)
{
    rs_top_k *top = &selection->top;
    const int32_t n_own = list->count;
    *top = rs_top_k_start(top->keys, top->capacity);
    for (int32_t k = 0; k < n_own; k++) {
        rs_bits_add(workspace->marks, list->items[k]);
        rs_selection_inserter(selection)(top, list->items[k], INFINITY);
    }
    rs_popular_select(&workspace->serving->popular, selection, workspace->marks);
    for (int32_t k = 0; k < n_own; k++)
        rs_bits_remove(workspace->marks, list->items[k]);

    rs_top_k_sort(top);
    for (; list->count < top->count; list->count++) {
        workspace->list_items[list->count] = rs_top_k_index(top, list->count);
        workspace->list_scores[list->count] = -INFINITY;
    }
}

/* The selection's keys, one for each item, are free by now to count the groups' members. */
static void cut_to_caps(rs_workspace *workspace, const rs_query *query, rs_ranking *list)
{
    const rs_caps *caps = workspace->rules->caps;
    rs_rank_key *n_members = query->selection.top.keys;
    memset(n_members, 0, workspace->serving->n_items * sizeof *n_members);
    int32_t n_kept = 0;
    for (int32_t rank = 0; rank < list->count && n_kept < query->length; rank++) {
        const int32_t group = caps->groups[list->items[rank]];
        workspace->list_items[n_kept] = list->items[rank];
        workspace->list_scores[n_kept] = list->scores[rank];
        n_kept += group < 0 || n_members[group]++ < (rs_rank_key)caps->limit;
    }
    list->count = n_kept;
}

void rs_complete_list(rs_workspace *workspace, rs_query *query, rs_ranking *list)
{
    if (workspace->serving->settings.backfill && list->count < query->selection.top.capacity)
        backfill(workspace, &query->selection, list);
    if (workspace->rules->caps && !query->selection.caps)
        cut_to_caps(workspace, query, list);
}

int32_t recsys_is_backfill(float score)
{
    return score == -INFINITY;
}

rs_ranking rs_finish_query(rs_workspace *workspace, rs_query *query)
{
    rs_ranking list = rs_take_list(workspace, &query->selection);
    for (int32_t rank = 0; !query->selection.adjustment && rank < list.count; rank++)
        workspace->list_scores[rank] = rs_clip(workspace->serving, list.scores[rank]);
    rs_complete_list(workspace, query, &list);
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
