/* The items go by in blocks. The kernel bounds each score from above, and only an item whose bound reaches a list's
 * threshold is scored. Where the blocks come by falling norm, a list is closed once |x| |y| + b falls short of it. */
#include "predict/item_search.h"

#include "kernels/scores.h"

#include <float.h>
#include <math.h>

/* Taking an item from a filter's list, in no useful order, costs as much as passing over so many by rank. */
enum { RANKS_PER_LISTED_ITEM = 8 };

/* One taste's search. The probe comes first, so that the kernel's list of probes is also the list of these. */
typedef struct {
    rs_probe probe;
    rs_taste taste;
    float norm;
    rs_selection *selection;
} seeker;

struct rs_item_search {
    const rs_item_index *index;
    const rs_screen_kernels *kernels;
    const rs_scores_kernels *bit_kernels;
    seeker *seekers;
    int8_t *codes;
    uint32_t *panel;
    int32_t *listed; /* the items that a narrow filter allows */

    rs_measure measure;
    rs_probe **open; /* of the seekers whose lists may still change */
    int32_t n_open;
    int32_t ranks[RS_SCREEN_BLOCK]; /* the current block */
    float weights[RS_SCREEN_BLOCK], biases[RS_SCREEN_BLOCK];
};

static int64_t code_length(const rs_item_index *index)
{
    return rs_round_up(index->factors->n_factors, RS_CODE_PADDING);
}

recsys_status rs_item_search_new(const rs_item_index *index, int32_t capacity, int32_t simd, rs_item_search **out)
{
    RS_TRY(RS_CALLOC(*out, 1));
    rs_item_search *search = *out;
    search->index = index;
    search->kernels = rs_screen_kernels_for(simd);
    search->bit_kernels = rs_scores_kernels_for(simd);
    RS_TRY(RS_ALLOC(search->seekers, capacity));
    RS_TRY(RS_CALLOC(search->codes, capacity * code_length(index)));
    RS_TRY(RS_ALLOC(search->panel, RS_SCREEN_BLOCK * code_length(index) / 4));
    RS_TRY(RS_ALLOC(search->listed, (int64_t)index->factors->n_rows + RS_LIST_BITS_SLACK));
    search->open = rs_alloc(capacity, sizeof(rs_probe *));
    return search->open ? RECSYS_OK : RECSYS_ERROR_MEMORY;
}

void rs_item_search_free(rs_item_search *search)
{
    if (!search)
        return;
    rs_free(search->seekers);
    rs_free(search->codes);
    rs_free(search->panel);
    rs_free(search->listed);
    rs_free((void *)search->open);
    rs_free(search);
}

float rs_cosine(const rs_item_index *index, const float *unit, const float *vector, float norm)
{
    if (norm == 0)
        return -INFINITY;
    const float cosine = index->dense->dot(index->factors->n_factors, unit, vector) / norm;
    return fabsf(cosine) > 1 ? copysignf(1, cosine) : cosine;
}

/* The list's threshold in the kernel's terms, lowered by more than adding the bias and the offset can round up. */
static void update_cutoff(const rs_item_search *search, seeker *each)
{
    const float threshold = each->selection->top.threshold, offset = each->taste.offset;
    const float margin = 8 * FLT_EPSILON * (fabsf(threshold) + fabsf(offset) + search->index->max_bias_size) + FLT_MIN;
    each->probe.cutoff = threshold - offset - margin;
}

static void score_survivors(const rs_item_search *search, seeker *each, uint64_t survivors)
{
    const rs_item_index *index = search->index;
    for (; survivors != 0; survivors &= survivors - 1) {
        const int32_t rank = search->ranks[__builtin_ctzll(survivors)], item = index->items[rank];
        const float score =
            search->measure == RS_BY_SCORE
                ? rs_item_score(index, &each->taste, item)
                : rs_cosine(index, each->taste.vector, rs_factors_row(index->factors, item), index->norms[rank]);
        rs_selection_offer(each->selection, item, score);
    }
    update_cutoff(search, each);
}

/* The block of search->ranks. Where they are consecutive, the index's own arrays serve. */
static rs_screen_block gather_block(rs_item_search *search, bool is_consecutive)
{
    const rs_item_index *index = search->index;
    const int32_t *ranks = search->ranks;
    rs_screen_block block = {index->factors->n_factors, index->code_stride, index->codes, ranks,
                             search->weights,           search->biases,     search->panel};
    if (search->measure == RS_BY_COSINE) {
        for (int32_t k = 0; k < RS_SCREEN_BLOCK; k++) {
            search->weights[k] = index->scales[ranks[k]] / index->norms[ranks[k]];
            search->biases[k] = 0;
        }
    } else if (is_consecutive) {
        block.weights = index->scales + ranks[0];
        block.biases = index->biases + ranks[0];
    } else {
        for (int32_t k = 0; k < RS_SCREEN_BLOCK; k++) {
            search->weights[k] = index->scales[ranks[k]];
            search->biases[k] = index->biases[ranks[k]];
        }
    }
    return block;
}

/* Offers the first `count` of search->ranks to every open list. The rest of the block may hold any valid ranks. */
static void search_block(rs_item_search *search, int32_t count, bool is_consecutive)
{
    const rs_screen_block block = gather_block(search, is_consecutive);
    const uint64_t in_block = count < RS_SCREEN_BLOCK ? (UINT64_C(1) << count) - 1 : UINT64_MAX;
    search->kernels->screen(&block, search->n_open, search->open);
    for (int32_t k = 0; k < search->n_open; k++)
        if (search->open[k]->survivors & in_block)
            score_survivors(search, (seeker *)search->open[k], search->open[k]->survivors & in_block);
}

/* Closes the lists that no item from `rank` on can enter. The factor covers the rounding of norms and products. */
static void close_lists(rs_item_search *search, int32_t rank)
{
    if (search->measure == RS_BY_COSINE)
        return;
    const float norm = 1.001F * search->index->norms[rank], bias = search->index->best_biases[rank];
    int32_t n_kept = 0;
    for (int32_t k = 0; k < search->n_open; k++) {
        const seeker *each = (const seeker *)search->open[k];
        search->open[n_kept] = search->open[k];
        n_kept += !(each->norm * norm + bias < each->probe.cutoff);
    }
    search->n_open = n_kept;
}

static void search_all(rs_item_search *search)
{
    const int32_t n_ranked = search->index->n_ranked;
    for (int64_t first = 0; first < n_ranked && search->n_open > 0; first += RS_SCREEN_BLOCK) {
        for (int32_t k = 0; k < RS_SCREEN_BLOCK; k++)
            search->ranks[k] = (int32_t)rs_min(first + k, n_ranked);
        search_block(search, (int32_t)rs_min(RS_SCREEN_BLOCK, n_ranked - first), true);
        close_lists(search, search->ranks[RS_SCREEN_BLOCK - 1]);
    }
}

static void search_allowed_by_rank(rs_item_search *search, const uint64_t *allowed)
{
    const rs_item_index *index = search->index;
    for (int32_t rank = 0; rank < index->n_ranked && search->n_open > 0;) {
        int32_t count = 0;
        for (; rank < index->n_ranked && count < RS_SCREEN_BLOCK; rank++) {
            search->ranks[count] = rank;
            count += rs_bits_has(allowed, index->items[rank]);
        }
        search_block(search, count, false);
        close_lists(search, rank);
    }
}

static void search_allowed_by_item(rs_item_search *search, const uint64_t *allowed)
{
    const rs_item_index *index = search->index;
    const int32_t n_listed =
        search->bit_kernels->list_bits(allowed, rs_bits_words(index->factors->n_rows), search->listed);
    for (int32_t k = 0; k < n_listed;) {
        int32_t count = 0;
        for (; k < n_listed && count < RS_SCREEN_BLOCK; k++) {
            const int32_t rank = index->ranks[search->listed[k]];
            search->ranks[count] = rank < 0 ? 0 : rank;
            count += rank >= 0;
        }
        search_block(search, count, false);
    }
}

static bool is_narrow(const rs_item_search *search, const uint64_t *allowed)
{
    const int32_t n_items = search->index->factors->n_rows;
    const int64_t n_allowed = search->bit_kernels->count_bits(allowed, rs_bits_words(n_items));
    return n_allowed * search->n_open * RANKS_PER_LISTED_ITEM < n_items;
}

void rs_item_search_run(rs_item_search *search, rs_measure measure, int32_t n_tastes, const rs_taste *tastes,
                        rs_selection *const *selections)
{
    if (n_tastes == 0)
        return;
    search->measure = measure;
    search->n_open = n_tastes;
    for (int32_t k = 0; k < n_tastes; k++) {
        seeker *each = &search->seekers[k];
        *each = (seeker){.taste = tastes[k], rs_vector_norm(search->index, tastes[k].vector), selections[k]};
        rs_aim_probe(search->index, tastes[k].vector, each->norm, search->codes + k * code_length(search->index),
                     &each->probe);
        update_cutoff(search, each);
        search->open[k] = &each->probe;
    }

    const uint64_t *allowed = selections[0]->allowed;
    if (!allowed)
        search_all(search);
    else if (is_narrow(search, allowed))
        search_allowed_by_item(search, allowed);
    else
        search_allowed_by_rank(search, allowed);
}
