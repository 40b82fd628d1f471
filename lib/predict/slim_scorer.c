/* Scores by an item-item model: the sum, over the history, of rating times that item's row of weights. */
#include "core/memory.h"
#include "kernels/scores.h"
#include "model/algorithm.h"
#include "predict/nearest.h"
#include "predict/popular.h"
#include "predict/scorer.h"
#include "slim/slim.h"

#include <math.h>
#include <string.h>

enum {
    ITEMS_PER_REVISIT = 4,   /* scanning so many scores costs as much as going back to one through its row */
    WEIGHTS_PER_SEARCH = 24, /* adding so many weights costs as much as searching a row for one */
    ROWS_AHEAD = 8,          /* how early a row is fetched, into the L2 cache */
    FETCHED_WEIGHTS = 256,   /* how much of it; the kernel fetches the rest as it goes */
};

typedef struct {
    rs_scorer base;
    recsys_slim *model;
    const rs_scores_kernels *kernels;
    rs_nearest nearest; /* only for kNN */
} slim_scorer;

typedef struct {
    const slim_scorer *scorer;
    const rs_csr *weights;
    float *scores; /* all RS_UNSCORED between queries */
    float *terms;  /* of a short history, and then its scores; likewise */
    int32_t *term_items;
} slim_scratch;

static void clear_scores(float *scores, int64_t n)
{
    for (int64_t k = 0; k < n; k++)
        scores[k] = RS_UNSCORED;
}

static bool is_unscored(float score)
{
    uint32_t bits = 0;
    memcpy(&bits, &score, sizeof bits);
    return bits == UINT32_C(1) << 31;
}

/* What the row of entry k of the history is multiplied by. */
static float rating_of(const rs_subject *subject, int32_t k)
{
    return subject->fades ? rs_subject_value(subject, k) * subject->fades[k] : rs_subject_value(subject, k);
}

/* A rating of 0 is no evidence. */
static void add_row(const slim_scratch *scratch, int32_t item, float rating)
{
    const rs_scores_kernels *kernels = scratch->scorer->kernels;
    const rs_csr *weights = scratch->weights;
    const float *values = weights->values + weights->offsets[item];
    const int32_t length = rs_csr_row_length(weights, item);
    if (rating == 0)
        return;
    if (length < weights->n_columns - 1) {
        kernels->add_sparse(scratch->scores, length, weights->columns + weights->offsets[item], values, rating);
        return;
    }
    /* Every weight but the diagonal's, as in EASE: two dense runs. */
    kernels->add_dense(scratch->scores, item, values, rating);
    kernels->add_dense(scratch->scores + item + 1, length - item, values + item, rating);
}

/* Starts to load the rows that will be wanted soon after row k of the history, since in a large model waiting for a
 * short row takes longer than adding it. Inlined by force: GCC drops a call of a function that only prefetches. */
__attribute__((always_inline)) static inline void fetch_rows(const rs_csr *weights, const rs_subject *subject,
                                                             int32_t k)
{
    for (int32_t row = k == 0 ? 0 : k + ROWS_AHEAD; row <= k + ROWS_AHEAD && row < subject->n_rated; row++) {
        const int64_t *offsets = weights->offsets + subject->items[row];
        for (int64_t entry = offsets[0] & ~15; entry < rs_min(offsets[1], offsets[0] + FETCHED_WEIGHTS); entry += 16) {
            __builtin_prefetch(weights->columns + entry, 0, 2);
            __builtin_prefetch(weights->values + entry, 0, 2);
        }
    }
}

static void add_history(const slim_scratch *scratch, const rs_subject *subject)
{
    for (int32_t k = 0; k < subject->n_rated; k++) {
        fetch_rows(scratch->weights, subject, k);
        add_row(scratch, subject->items[k], rating_of(subject, k));
    }
}

/* Lays the history's terms end to end: copying overlaps cache misses best, and later loops need not stop at rows. */
static int32_t collect_terms(const slim_scratch *scratch, const rs_subject *subject)
{
    const rs_csr *weights = scratch->weights;
    int32_t count = 0;
    for (int32_t k = 0; k < subject->n_rated; k++) {
        fetch_rows(weights, subject, k);
        const float rating = rating_of(subject, k);
        const int64_t first = weights->offsets[subject->items[k]];
        const int32_t length = rating != 0 ? rs_csr_row_length(weights, subject->items[k]) : 0;
        float *terms = scratch->terms + count;
        memcpy(scratch->term_items + count, weights->columns + first, length * sizeof *weights->columns);
        memcpy(terms, weights->values + first, length * sizeof *terms);
        if (rating != 1)
            for (int32_t term = 0; term < length; term++)
                terms[term] *= rating;
        count += length;
    }
    return count;
}

static int64_t count_weights(const rs_csr *weights, const rs_subject *subject)
{
    int64_t count = 0;
    for (int32_t k = 0; k < subject->n_rated; k++)
        count += rs_csr_row_length(weights, subject->items[k]);
    return count;
}

static bool is_short(const slim_scratch *scratch, const rs_subject *subject)
{
    return count_weights(scratch->weights, subject) < scratch->weights->n_columns / ITEMS_PER_REVISIT;
}

/* Sums the history into scratch->scores. Returns the number of terms if it listed them, and otherwise -1. */
static int32_t sum_scores(const slim_scratch *scratch, const rs_subject *subject)
{
    if (!is_short(scratch, subject)) {
        add_history(scratch, subject);
        return -1;
    }
    const int32_t n_terms = collect_terms(scratch, subject);
    scratch->scorer->kernels->add_sparse(scratch->scores, n_terms, scratch->term_items, scratch->terms, 1);
    return n_terms;
}

/* Spares the list most of the scores that would enter it only to be displaced. Under caps no floor is sure, so the
 * scores that reach a likely one go in first. Every score must be allowed. */
static void look_ahead(const rs_scores_kernels *kernels, float *scores, int64_t n_words, const int32_t *items,
                       rs_selection *selection)
{
    rs_top_k *top = &selection->top;
    const float floor = kernels->anticipate(scores, n_words, top->capacity + (selection->caps ? top->capacity / 4 : 0));
    const float sure = top->threshold;
    if (!(floor > 0 && floor > sure))
        return;
    if (!selection->caps) {
        rs_top_k_raise(top, floor);
        return;
    }
    top->threshold = floor;
    kernels->skim(scores, n_words, items, top, rs_insert_under_caps);
    top->threshold = top->count == top->capacity ? rs_top_k_score(top, 0) : sure;
}

/* Listed terms lead back to their scores, so that the cost does not follow the size of the catalogue. */
static void drain_terms(const slim_scratch *scratch, int32_t n_terms, rs_selection *selection)
{
    const rs_scores_kernels *kernels = scratch->scorer->kernels;
    const rs_adjustment *adjustment = selection->adjustment;
    if (adjustment && adjustment->priors)
        rs_offer_trending(selection, scratch->scores);
    for (int32_t k = 0; k < selection->n_excluded; k++)
        scratch->scores[selection->excluded[k]] = RS_UNSCORED;
    kernels->take(scratch->scores, n_terms, scratch->term_items, selection->allowed, scratch->terms);
    if (adjustment)
        kernels->adjust_listed(scratch->terms, n_terms, scratch->term_items, adjustment->priors, adjustment->gains);
    look_ahead(kernels, scratch->terms, rs_bits_words(n_terms), scratch->term_items, selection);
    kernels->drain(scratch->terms, rs_bits_words(n_terms), NULL, scratch->term_items, &selection->top,
                   rs_selection_inserter(selection));
}

/* Offers the summed scores, and clears them for the next query. */
static void drain_scores(const slim_scratch *scratch, int32_t n_terms, rs_selection *selection)
{
    if (n_terms >= 0) {
        drain_terms(scratch, n_terms, selection);
        return;
    }
    const rs_scores_kernels *kernels = scratch->scorer->kernels;
    const int64_t n_words = rs_bits_words(scratch->weights->n_columns);
    if (selection->adjustment)
        kernels->adjust(scratch->scores, n_words, selection->adjustment->priors, selection->adjustment->gains);
    for (int32_t k = 0; k < selection->n_excluded; k++)
        scratch->scores[selection->excluded[k]] = RS_UNSCORED;
    if (!selection->allowed)
        look_ahead(kernels, scratch->scores, n_words, NULL, selection);
    kernels->drain(scratch->scores, n_words, selection->allowed, NULL, &selection->top,
                   rs_selection_inserter(selection));
}

static void discard_scores(const slim_scratch *scratch, int32_t n_terms)
{
    drain_scores(scratch, n_terms, &(rs_selection){.top = rs_top_k_start(NULL, 0)});
}

static recsys_status select_items(void *scratch, int32_t n_queries, rs_query *queries)
{
    for (rs_query *query = queries; query < queries + n_queries; query++)
        drain_scores(scratch, sum_scores(scratch, &query->subject), &query->selection);
    return RECSYS_OK;
}

static recsys_status score_all(void *state, const rs_subject *subject, float *scores)
{
    const slim_scratch *scratch = state;
    const int32_t n_terms = sum_scores(scratch, subject);
    for (int32_t item = 0; item < scratch->weights->n_columns; item++)
        scores[item] = is_unscored(scratch->scores[item]) ? -INFINITY : scratch->scores[item];
    discard_scores(scratch, n_terms);
    return RECSYS_OK;
}

/* The term of entry k of the history in the score of `item`. */
static float contribution(const rs_csr *weights, const rs_subject *subject, int32_t k, int32_t item)
{
    const int64_t entry = rs_csr_find(weights, subject->items[k], item);
    return entry < 0 ? 0 : rating_of(subject, k) * weights->values[entry];
}

static float score_by_search(const rs_csr *weights, const rs_subject *subject, int32_t item)
{
    float score = 0;
    for (int32_t k = 0; k < subject->n_rated; k++)
        score += contribution(weights, subject, k, item);
    return score;
}

static recsys_status score_some(void *state, const rs_subject *subject, int32_t n, const int32_t *items, float *scores)
{
    const slim_scratch *scratch = state;
    if ((int64_t)n * subject->n_rated * WEIGHTS_PER_SEARCH < count_weights(scratch->weights, subject)) {
        for (int32_t k = 0; k < n; k++)
            scores[k] = score_by_search(scratch->weights, subject, items[k]);
        return RECSYS_OK;
    }
    const int32_t n_terms = sum_scores(scratch, subject);
    for (int32_t k = 0; k < n; k++)
        scores[k] = items[k] < 0 ? 0 : scratch->scores[items[k]] + 0.0F; /* -0 + 0 = +0 */
    discard_scores(scratch, n_terms);
    return RECSYS_OK;
}

static recsys_status list_contributions(void *state, const rs_subject *subject, int32_t item, float *contributions)
{
    const slim_scratch *scratch = state;
    for (int32_t k = 0; k < subject->n_rated; k++)
        contributions[k] = contribution(scratch->weights, subject, k, item);
    return RECSYS_OK;
}

static void similar_items(void *state, int32_t item, rs_selection *selection)
{
    const slim_scratch *scratch = state;
    const rs_csr *weights = scratch->weights;
    if (scratch->scorer->nearest.columns.offsets) {
        rs_nearest_select((rs_nearest *)&scratch->scorer->nearest, weights, item, selection);
        return;
    }
    for (int64_t k = weights->offsets[item]; k < weights->offsets[item + 1]; k++)
        rs_selection_offer(selection, weights->columns[k], weights->values[k]);
}

static void free_scratch(void *state)
{
    slim_scratch *scratch = state;
    rs_free(scratch->scores);
    rs_free(scratch->terms);
    rs_free(scratch->term_items);
    rs_free(scratch);
}

static recsys_status new_scratch(const rs_scorer *base, void **out)
{
    slim_scratch *scratch = NULL;
    RS_TRY(RS_CALLOC(scratch, 1));
    *out = scratch;
    scratch->scorer = (const slim_scorer *)base;
    scratch->weights = &scratch->scorer->model->weights;
    const int64_t width = rs_round_up(base->items.count, 64), most_terms = rs_round_up(width / ITEMS_PER_REVISIT, 64);
    RS_TRY(RS_ALLOC(scratch->scores, width));
    RS_TRY(RS_ALLOC(scratch->terms, most_terms));
    RS_TRY(RS_CALLOC(scratch->term_items, most_terms));
    clear_scores(scratch->scores, width);
    clear_scores(scratch->terms, most_terms);
    return RECSYS_OK;
}

static void free_scorer(rs_scorer *base)
{
    slim_scorer *scorer = (slim_scorer *)base;
    recsys_slim_free(scorer->model);
    rs_csr_free(&scorer->nearest.columns);
    rs_free(scorer);
}

static const rs_scorer_methods methods = {
    .free_scorer = free_scorer,
    .new_scratch = new_scratch,
    .free_scratch = free_scratch,
    .select = select_items,
    .score_all = score_all,
    .score_some = score_some,
    .contributions = list_contributions,
    .similar_items = similar_items,
};

/* A model whose options name no algorithm of this version is served by its rows. */
static recsys_status reserve_nearest(slim_scorer *scorer)
{
    const recsys_model *model = &scorer->model->base;
    const rs_algorithm *algorithm = NULL;
    recsys_options *options = NULL;
    recsys_status status = recsys_options_parse(model->options, &options);
    if (status == RECSYS_OK)
        status = rs_algorithm_choose(model->kind, options, &algorithm);
    recsys_options_free(options);
    if (status != RECSYS_OK || !algorithm->keeps_nearest)
        return status == RECSYS_ERROR_MEMORY ? status : RECSYS_OK;
    return rs_csr_alloc(model->n_items, model->n_items, rs_csr_n_entries(&scorer->model->weights), true,
                        &scorer->nearest.columns);
}

recsys_status rs_slim_scorer_new(const recsys_model *model, int32_t simd, rs_scorer **out)
{
    slim_scorer *scorer = NULL;
    RS_TRY(RS_CALLOC(scorer, 1));
    *out = &scorer->base;
    scorer->base = (rs_scorer){
        .methods = &methods,
        .items = rs_model_items(model),
        .popularity = model->popularity,
        .min_score = model->predicts_ratings ? model->min_rating : -INFINITY,
        .max_score = model->predicts_ratings ? model->max_rating : INFINITY,
        .adjusts = true,
        .tile = 1,
    };
    scorer->model = rs_model_retain(model);
    scorer->kernels = rs_scores_kernels_for(simd);
    RS_TRY(reserve_nearest(scorer));
    return scorer->model->item_means ? rs_centred_scorer_wrap(scorer->model->item_means, out) : RECSYS_OK;
}
