#include "predict/popular.h"

#include "core/memory.h"
#include "kernels/scores.h"

/* So many steps cost less than counting what a filter allows. */
enum { FREE_STEPS = 256 };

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

typedef struct {
    const rs_popular *popular;
    rs_selection *selection;
    const uint64_t *taken;
    float *own_scores; /* NULL: popularity is the score */
} walk;

static void offer(const walk *along, int32_t item)
{
    const rs_adjustment *adjustment = along->selection->adjustment;
    if (along->own_scores && rs_is_trending(adjustment, item)) {
        rs_selection_offer(along->selection, item, rs_adjust(adjustment, item, along->own_scores[item]));
        along->own_scores[item] = RS_UNSCORED;
    } else if (!along->own_scores && !(along->taken && rs_bits_has(along->taken, item))) {
        rs_selection_offer(along->selection, item, along->popular->popularity[item]);
    }
}

/* Goes down the order from `first` to `end`. True if no later item could enter by its popularity. */
static bool walk_order(const walk *along, int64_t first, int64_t end)
{
    const rs_popular *popular = along->popular;
    const rs_top_k *top = &along->selection->top;
    for (int64_t rank = first; rank < rs_min(end, popular->n_items); rank++) {
        const int32_t item = popular->order[rank];
        if (!rs_selection_allows(along->selection, item))
            continue;
        const float score = popular->popularity[item];
        if (!(score >= top->threshold) || (along->own_scores && score == 0) ||
            (top->count == top->capacity && score == top->threshold && item > rs_rank_index(top->keys[0])))
            return true;
        offer(along, item);
    }
    return end >= popular->n_items;
}

static void offer_allowed_after(const walk *along, int32_t last)
{
    const float *popularity = along->popular->popularity;
    for (int64_t word = 0; word < rs_bits_words(along->popular->n_items); word++)
        for (uint64_t bits = along->selection->allowed[word]; bits != 0; bits &= bits - 1) {
            const int32_t item = (int32_t)word * 64 + __builtin_ctzll(bits);
            if (popularity[item] < popularity[last] || (popularity[item] == popularity[last] && item > last))
                offer(along, item);
        }
}

/* The walk is given up once it has cost as much as looking at every allowed item would. */
static void offer_enough(const walk *along)
{
    const rs_selection *selection = along->selection;
    const rs_popular *popular = along->popular;
    for (int32_t k = 0; k < selection->n_listed; k++)
        offer(along, selection->listed[k]);
    if (selection->listed || walk_order(along, 0, selection->allowed ? FREE_STEPS : popular->n_items))
        return;
    const int64_t end =
        (int64_t)FREE_STEPS + popular->kernels->count(selection->allowed, rs_bits_words(popular->n_items));
    if (!walk_order(along, FREE_STEPS, end))
        offer_allowed_after(along, popular->order[end - 1]);
}

void rs_popular_select(const rs_popular *popular, rs_selection *selection, const uint64_t *taken)
{
    offer_enough(&(walk){selection->adjustment ? selection->adjustment->popular : popular, selection, taken});
}

void rs_offer_trending(rs_selection *selection, float *scores)
{
    offer_enough(&(walk){selection->adjustment->trending, selection, .own_scores = scores});
}
