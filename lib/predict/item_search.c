/* The items go by in blocks. The kernel bounds each score from above, and only an item whose bound reaches a list's
 * threshold is scored. The blocks come by falling norm, or nearly, and a list is closed once |x| |y| + b falls short of
 * it. */
#include "predict/item_search.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum {
    MAX_PAIRS = 256,                   /* scored together */
    PICKED_RANKS = 8 * RS_SCREEN_BLOCK /* out of a filter, at a time */
};

/* One embedding's search. The probe comes first, so that the kernel's list of probes is also the list of these. */
typedef struct {
    rs_probe probe;
    rs_embedding embedding;
    float norm;
    rs_selection *selection;
} seeker;

/* Survivors that wait for their scores. */
typedef struct {
    int32_t count;
    seeker *seekers[MAX_PAIRS];
    int32_t ranks[MAX_PAIRS];
    const float *left[MAX_PAIRS], *right[MAX_PAIRS];
} pair_queue;

struct rs_item_search {
    const rs_item_index *plain_index;
    seeker *seekers;
    int8_t *codes;
    uint32_t *panel;

    const rs_item_index *index;
    rs_measure measure;
    rs_probe **open; /* of the seekers whose lists may still change */
    int32_t n_open;
    pair_queue queue;
};

static int64_t code_length(const rs_item_index *index)
{
    return rs_round_up(index->factors->n_factors, RS_CODE_PADDING);
}

recsys_status rs_item_search_new(const rs_item_index *index, int32_t capacity, rs_item_search **out)
{
    RS_TRY(RS_CALLOC(*out, 1));
    rs_item_search *search = *out;
    search->plain_index = index;
    RS_TRY(RS_ALLOC(search->seekers, capacity));
    RS_TRY(RS_CALLOC(search->codes, capacity * code_length(index)));
    RS_TRY(RS_ALLOC(search->panel, RS_SCREEN_BLOCK * code_length(index) / 4));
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
    rs_free((void *)search->open);
    rs_free(search);
}

float rs_cosine(float product, float norm)
{
    if (norm == 0)
        return -INFINITY;
    return fabsf(product) > norm ? copysignf(1, product) : product / norm;
}

static float add_biases(float product, float item_bias, const rs_embedding *embedding)
{
    return product + item_bias + embedding->offset;
}

void rs_score_items(const rs_item_index *index, const rs_embedding *embedding, int32_t n, const int32_t *items,
                    float *scores)
{
    const rs_factors *factors = index->factors;
    const float *left[MAX_PAIRS], *right[MAX_PAIRS];
    for (int64_t first = 0; first < n; first += MAX_PAIRS, items += MAX_PAIRS, scores += MAX_PAIRS) {
        const int32_t count = (int32_t)rs_min(MAX_PAIRS, n - first);
        for (int32_t k = 0; k < count; k++) {
            left[k] = embedding->vector;
            right[k] = items[k] < 0 ? embedding->vector : rs_factors_row(factors, items[k]);
        }
        index->kernels->multiply_pairs(factors->n_factors, count, left, right, scores);
        for (int32_t k = 0; k < count; k++)
            scores[k] = add_biases(items[k] < 0 ? 0 : scores[k], rs_bias_of(factors, items[k]), embedding);
    }
}

/* The list's threshold in the kernel's terms, lowered by more than adding the bias and the offset can round up. */
static void update_cutoff(const rs_item_search *search, seeker *each)
{
    const rs_adjustment *adjustment = each->selection->adjustment;
    const float threshold = each->selection->top.threshold;
    float offset = each->embedding.offset - search->index->mean;
    if (adjustment)
        offset *= offset > 0 ? adjustment->max_gain : adjustment->min_gain;
    const float margin = 8 * FLT_EPSILON * (fabsf(threshold) + fabsf(offset) + search->index->max_bias_size) + FLT_MIN;
    each->probe.cutoff = threshold - offset - margin;
}

static void offer(rs_selection *selection, const rs_embedding *embedding, int32_t item, float score)
{
    if (!embedding->is_unknown || rs_is_trending(selection->adjustment, item))
        rs_selection_offer(selection, item, rs_adjust(selection->adjustment, item, score));
}

static void offer_queue(rs_item_search *search)
{
    const rs_item_index *index = search->index;
    pair_queue *queue = &search->queue;
    float products[MAX_PAIRS];
    index->kernels->multiply_pairs(index->factors->n_factors, queue->count, queue->left, queue->right, products);
    for (int32_t k = 0; k < queue->count; k++) {
        seeker *each = queue->seekers[k];
        const int32_t rank = queue->ranks[k], item = index->items[rank];
        offer(each->selection, &each->embedding, item,
              search->measure == RS_BY_SCORE
                  ? add_biases(products[k], rs_bias_of(index->factors, item), &each->embedding)
                  : rs_cosine(products[k], index->norms[rank]));
        update_cutoff(search, each);
    }
    queue->count = 0;
}

static void queue_survivors(rs_item_search *search, seeker *each, const int32_t *ranks, uint64_t survivors)
{
    const rs_item_index *index = search->index;
    pair_queue *queue = &search->queue;
    if (queue->count > MAX_PAIRS - RS_SCREEN_BLOCK)
        offer_queue(search);
    const uint64_t *allowed = each->selection->allowed;
    int32_t count = queue->count;
    for (; survivors != 0; survivors &= survivors - 1) {
        const int32_t rank = ranks[__builtin_ctzll(survivors)], item = index->items[rank];
        queue->seekers[count] = each;
        queue->ranks[count] = rank;
        queue->left[count] = each->embedding.vector;
        queue->right[count] = rs_factors_row(index->factors, item);
        count += !allowed || rs_bits_has(allowed, item);
    }
    queue->count = count;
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

/* Offers the first `count` of a block of ranks to every open list. `next_ranks` is as in rs_screen_block. */
static void search_block(rs_item_search *search, const int32_t *ranks, int32_t count, const int32_t *next_ranks)
{
    const rs_item_index *index = search->index;
    const bool by_score = search->measure == RS_BY_SCORE;
    const rs_screen_block block = {
        .n_factors = index->factors->n_factors,
        .stride = index->code_stride,
        .codes = index->codes,
        .weights = by_score ? index->scales : index->unit_scales,
        .biases = by_score && index->max_bias_size > 0 ? index->biases : NULL,
        .rows = ranks,
        .next_rows = next_ranks,
        .panel = search->panel,
    };
    index->kernels->screen(&block, search->n_open, search->open);

    const uint64_t in_block = UINT64_MAX >> (RS_SCREEN_BLOCK - count);
    for (int32_t k = 0; k < search->n_open; k++)
        if (search->open[k]->survivors & in_block)
            queue_survivors(search, (seeker *)search->open[k], ranks, search->open[k]->survivors & in_block);
    if (search->queue.count > 0)
        offer_queue(search);
}

static void search_every_rank(rs_item_search *search)
{
    const int32_t n_ranked = search->index->n_ranked;
    for (int64_t first = 0; first < n_ranked && search->n_open > 0; first += RS_SCREEN_BLOCK) {
        const int32_t count = (int32_t)rs_min(RS_SCREEN_BLOCK, n_ranked - first);
        int32_t ranks[RS_SCREEN_BLOCK];
        for (int32_t k = 0; k < RS_SCREEN_BLOCK; k++)
            ranks[k] = (int32_t)first + k;
        search_block(search, ranks, count, NULL);
        close_lists(search, ranks[count - 1]);
    }
}

/* The places in `ranks` past those picked are screened or prefetched too, so they always hold some rank. */
static void search_allowed_ranks(rs_item_search *search, const uint64_t *allowed)
{
    const rs_item_index *index = search->index;
    const rs_bundle *next = index->bundles, *end = next + index->n_bundles;
    int32_t ranks[PICKED_RANKS + RS_SCREEN_BLOCK] = {0};
    while (next < end && search->n_open > 0) {
        const int32_t count = index->bits->pick(allowed, &next, end, PICKED_RANKS, ranks);
        for (int32_t first = 0; first < count; first += RS_SCREEN_BLOCK)
            search_block(search, ranks + first, (int32_t)rs_min(count - first, RS_SCREEN_BLOCK),
                         ranks + first + RS_SCREEN_BLOCK);
        if (next < end)
            close_lists(search, next->labels[0]);
    }
}

/* For one embedding and a wide filter, it is cheaper to screen the denied items too than to pick out the others. */
static void search_catalogue(rs_item_search *search, const uint64_t *allowed)
{
    const int32_t n_items = search->index->factors->n_rows;
    const int64_t n_denied = allowed ? n_items - search->index->bits->count(allowed, rs_bits_words(n_items)) : 0;
    if (n_denied * search->n_open <= n_items / 2)
        search_every_rank(search);
    else
        search_allowed_ranks(search, allowed);
}

/* So few that scoring them all costs less than picking them out of the catalogue. */
static bool has_few_listed(const rs_item_index *index, const rs_selection *selection)
{
    return selection->listed && selection->n_listed <= MAX_PAIRS + index->n_ranked / 64;
}

static void offer_listed(const rs_item_index *index, const rs_embedding *embedding, rs_selection *selection)
{
    for (int32_t first = 0; first < selection->n_listed; first += MAX_PAIRS) {
        const int32_t count = (int32_t)rs_min(MAX_PAIRS, selection->n_listed - first);
        const int32_t *items = selection->listed + first;
        float scores[MAX_PAIRS];
        rs_score_items(index, embedding, count, items, scores);
        for (int32_t k = 0; k < count; k++)
            if (index->ranks[items[k]] >= 0)
                offer(selection, embedding, items[k], scores[k]);
    }
}

void rs_item_search_run(rs_item_search *search, rs_measure measure, int32_t n_embeddings,
                        const rs_embedding *embeddings, rs_selection *const *selections)
{
    if (n_embeddings == 0)
        return;
    search->index = selections[0]->adjustment ? selections[0]->adjustment->prepared : search->plain_index;
    if (n_embeddings == 1 && measure == RS_BY_SCORE && has_few_listed(search->index, selections[0])) {
        offer_listed(search->index, embeddings, selections[0]);
        return;
    }
    search->measure = measure;
    search->n_open = n_embeddings;
    for (int32_t k = 0; k < n_embeddings; k++) {
        seeker *each = &search->seekers[k];
        *each =
            (seeker){.embedding = embeddings[k], rs_vector_norm(search->index, embeddings[k].vector), selections[k]};
        rs_aim_probe(search->index, embeddings[k].vector, each->norm, search->codes + k * code_length(search->index),
                     &each->probe);
        update_cutoff(search, each);
        search->open[k] = &each->probe;
    }
    search_catalogue(search, selections[0]->allowed);
}
