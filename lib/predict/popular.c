#include "predict/popular.h"

#include "core/memory.h"

recsys_status rs_popular_init(rs_popular *popular, int32_t n_items, const float *popularity, int32_t simd)
{
    *popular = (rs_popular){n_items, popularity, .kernels = rs_bits_kernels_for(simd)};
    RS_TRY(RS_ALLOC(popular->order, n_items));
    return rs_order_by_score(n_items, popularity, popular->order);
}

void rs_popular_free(rs_popular *popular)
{
    rs_free(popular->order);
}

/* Goes down the order for at most `n_steps`. True if that settles the selection. */
static bool walk_order(const rs_popular *popular, rs_selection *selection, int32_t n_steps)
{
    const rs_top_k *top = &selection->top;
    for (int32_t rank = 0; rank < n_steps && top->count < top->capacity; rank++)
        rs_selection_offer(selection, popular->order[rank], popular->popularity[popular->order[rank]]);
    return top->count == top->capacity || n_steps == popular->n_items;
}

static void offer_each(const rs_popular *popular, rs_selection *selection, int32_t n, const int32_t *items)
{
    for (int32_t k = 0; k < n; k++)
        rs_selection_offer(selection, items[k], popular->popularity[items[k]]);
}

/* The walk is given up once it has cost as much as looking at every allowed item would. */
void rs_popular_select(const rs_popular *popular, rs_selection *selection, int32_t *places)
{
    if (selection->listed) {
        offer_each(popular, selection, selection->n_listed, selection->listed);
        return;
    }
    const int64_t n_words = rs_bits_words(popular->n_items);
    const rs_top_k empty = selection->top;
    if (walk_order(popular, selection,
                   selection->allowed ? popular->kernels->count(selection->allowed, n_words) : popular->n_items))
        return;
    selection->top = empty;
    offer_each(popular, selection, popular->kernels->list(selection->allowed, n_words, places), places);
}
