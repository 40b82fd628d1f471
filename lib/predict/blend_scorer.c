/* Scores by a blend: the sum of its parts' scores, each times a positive factor.
 *
 * Exact lists come from the threshold algorithm (Fagin, Lotem and Naor, 2001). Each part lists its own best items, and
 * those are scored in full. An item that no part listed has at most the sum of the lists' last scores, and if that
 * could enter, the lists are made longer. The last part is only asked for items that could make up what the others
 * leave missing, which are few. */
#include "model/blend.h"
#include "predict/scorer.h"

#include <string.h>

enum {
    LEAST_DEPTH = 64, /* of a part's first list, which is otherwise three times the query's */
    DEEPENING = 8,    /* from one round to the next, and from the others' lists to a last one that is cut */
};

/* Of a bound, for the rounding of the sums. */
static const float margin = 1e-5F;

typedef struct {
    rs_scorer base;
    rs_scorer_methods methods;
    rs_blend *model;
    int32_t n_parts;
    rs_scorer *parts[RECSYS_MAX_MEMBERS];
    int32_t with_users; /* the first part that has any; -1 if none has */
} blend_scorer;

typedef struct {
    const rs_scorer_methods *methods;
    void *scratch;
    float factor;
    rs_query *queries; /* its own, for a tile of the blend's */
    rs_rank_key *keys; /* for their lists */
    rs_adjustment adjustment;
} part;

typedef struct {
    const blend_scorer *scorer;
    int32_t n_parts, n_items;
    part parts[RECSYS_MAX_MEMBERS];
    int64_t n_keys;
    rs_top_k *empty_lists; /* each query's, as it came */
    bool *is_settled;
    uint64_t *marks; /* empty between uses */
    int32_t *items;  /* these four have room for every item */
    float *listed_scores, *terms, *sums;
} blend_scratch;

static void add_terms(int32_t n, float factor, const float *terms, float *sums)
{
    for (int32_t k = 0; k < n; k++)
        sums[k] += factor * terms[k];
}

/* Each part's scores are multiplied by the gains, and the priors are added to the leader's alone. */
static rs_adjustment share_of(const blend_scorer *scorer, int32_t p, rs_adjustment adjustment)
{
    if (p != scorer->model->leader) {
        adjustment.priors = NULL;
        adjustment.trending = NULL;
    }
    return adjustment;
}

static recsys_status prepare(const rs_scorer *base, rs_adjustment *adjustment)
{
    const blend_scorer *scorer = (const blend_scorer *)base;
    if (!base->adjusts || scorer->with_users < 0)
        return RECSYS_OK;
    const rs_scorer *factors = scorer->parts[scorer->with_users];
    rs_adjustment share = share_of(scorer, scorer->with_users, *adjustment);
    const recsys_status status = factors->methods->prepare(factors, &share);
    adjustment->prepared = share.prepared;
    adjustment->free_prepared = share.free_prepared;
    return status;
}

static const rs_top_k *list_of(const blend_scratch *scratch, int32_t p, int32_t query)
{
    return &scratch->parts[p].queries[query].selection.top;
}

/* The most that the first `n_parts` add to the score of an item that none of them listed. Without evidence it is 0. */
static float bound_unlisted(const blend_scratch *scratch, int32_t n_parts, int32_t query)
{
    float bound = 0;
    for (int32_t p = 0; p < n_parts; p++) {
        const rs_top_k *list = list_of(scratch, p, query);
        bound += list->count == list->capacity ? scratch->parts[p].factor * fmaxf(list->threshold, 0) : 0;
    }
    return bound * (1 + margin);
}

/* The least score that the last part must give an item which the others did not list; not positive if any will do. */
static float least_useful(const blend_scratch *scratch, int32_t query, const rs_selection *selection)
{
    const int32_t last = scratch->n_parts - 1;
    const float missing = selection->top.threshold * (1 - margin) - bound_unlisted(scratch, last, query);
    return missing / scratch->parts[last].factor;
}

static void mark_earlier_lists(const blend_scratch *scratch, int32_t p, int32_t query, bool is_marked)
{
    for (int32_t earlier = 0; earlier < p; earlier++) {
        const rs_top_k *list = list_of(scratch, earlier, query);
        for (int32_t k = 0; k < list->count; k++)
            (is_marked ? rs_bits_add : rs_bits_remove)(scratch->marks, rs_top_k_index(list, k));
    }
}

/* Offers, with their whole scores, the items that part p is the first to list. */
static recsys_status offer_list(const blend_scratch *scratch, int32_t p, int32_t query, rs_selection *selection)
{
    const rs_top_k *list = list_of(scratch, p, query);
    if (list->count == 0)
        return RECSYS_OK;
    int32_t n = 0;
    mark_earlier_lists(scratch, p, query, true);
    for (int32_t k = 0; k < list->count; k++) {
        scratch->items[n] = rs_top_k_index(list, k);
        scratch->listed_scores[n] = rs_top_k_score(list, k);
        n += !rs_bits_has(scratch->marks, scratch->items[n]);
    }
    mark_earlier_lists(scratch, p, query, false);

    memset(scratch->sums, 0, n * sizeof *scratch->sums);
    for (const part *each = scratch->parts; n > 0 && each < scratch->parts + scratch->n_parts; each++) {
        const bool has_listed = each == &scratch->parts[p];
        if (!has_listed)
            RS_TRY(each->methods->score_some(each->scratch, &each->queries[query].subject, n, scratch->items,
                                             scratch->terms));
        for (int32_t k = 0; !has_listed && selection->adjustment && k < n; k++)
            scratch->terms[k] = rs_adjust(&each->adjustment, scratch->items[k], scratch->terms[k]);
        add_terms(n, each->factor, has_listed ? scratch->listed_scores : scratch->terms, scratch->sums);
    }
    for (int32_t k = 0; k < n; k++)
        rs_selection_offer(selection, scratch->items[k], scratch->sums[k]);
    return RECSYS_OK;
}

/* Whether no item outside the parts' lists can enter the query's. `was_cut`: the last list began at least_useful. */
static bool is_settled(const blend_scratch *scratch, int32_t query, const rs_selection *selection, bool was_cut)
{
    const int32_t last = scratch->n_parts - 1;
    const rs_top_k *last_list = list_of(scratch, last, query);
    if (was_cut && last_list->count < last_list->capacity)
        return true;
    bool has_more = false;
    for (int32_t p = 0; p <= last; p++) {
        const rs_top_k *list = list_of(scratch, p, query);
        has_more |= list->count == list->capacity && list->capacity < scratch->n_items;
    }
    return !has_more || bound_unlisted(scratch, last + 1, query) < selection->top.threshold;
}

static int32_t deeper(const blend_scratch *scratch, int32_t depth)
{
    return (int32_t)rs_min((int64_t)depth * DEEPENING, scratch->n_items);
}

/* A list of `depth`, with keys for `room`. */
static recsys_status start_list(const part *each, int32_t query, const rs_query *whole, int32_t depth, int64_t room)
{
    const rs_selection *all = &whole->selection;
    rs_query *own = &each->queries[query];
    *own = (rs_query){whole->subject,
                      {rs_top_k_start(each->keys + query * room, depth), all->allowed, all->n_listed, all->listed,
                       all->n_excluded, all->excluded, all->adjustment ? &each->adjustment : NULL},
                      depth};
    return each->methods->fold_in ? each->methods->fold_in(each->scratch, query, &own->subject) : RECSYS_OK;
}

/* One round, with lists of `depth`, for queries whose selections are empty. Tells which of them it has settled. */
static recsys_status search(const blend_scratch *scratch, int32_t n_queries, rs_query *queries, int32_t depth,
                            bool *settled)
{
    for (int32_t p = 0; p < scratch->n_parts; p++)
        for (int32_t query = 0; query < n_queries; query++)
            RS_TRY(start_list(&scratch->parts[p], query, &queries[query], depth, deeper(scratch, depth)));

    for (int32_t p = 0; p < scratch->n_parts; p++) {
        const part *each = &scratch->parts[p];
        for (int32_t query = 0; p == scratch->n_parts - 1 && query < n_queries; query++) {
            const float least = least_useful(scratch, query, &queries[query].selection);
            settled[query] = least > 0;
            rs_top_k *list = &each->queries[query].selection.top;
            if (least > 0)
                *list = (rs_top_k){list->keys, deeper(scratch, depth), .threshold = least};
        }
        RS_TRY(each->methods->select(each->scratch, n_queries, each->queries));
        for (int32_t query = 0; query < n_queries; query++)
            RS_TRY(offer_list(scratch, p, query, &queries[query].selection));
    }
    for (int32_t query = 0; query < n_queries; query++)
        settled[query] = is_settled(scratch, query, &queries[query].selection, settled[query]);
    return RECSYS_OK;
}

static recsys_status select_items(void *state, int32_t n_queries, rs_query *queries)
{
    blend_scratch *scratch = state;
    const int32_t length = queries->selection.top.capacity;
    const int32_t first_depth = (int32_t)rs_min(rs_max(LEAST_DEPTH, 3 * (int64_t)length), scratch->n_items);
    if (length == 0)
        return RECSYS_OK;
    for (int32_t p = 0; queries->selection.adjustment && p < scratch->n_parts; p++)
        scratch->parts[p].adjustment = share_of(scratch->scorer, p, *queries->selection.adjustment);
    for (int32_t query = 0; query < n_queries; query++)
        scratch->empty_lists[query] = queries[query].selection.top;

    const int32_t step = (int32_t)rs_min(n_queries, scratch->n_keys / deeper(scratch, first_depth));
    for (int32_t first = 0; first < n_queries; first += step)
        RS_TRY(search(scratch, (int32_t)rs_min(step, n_queries - first), queries + first, first_depth,
                      scratch->is_settled + first));

    for (int32_t query = 0; query < n_queries; query++)
        for (int32_t depth = first_depth; !scratch->is_settled[query];) {
            depth = deeper(scratch, depth);
            queries[query].selection.top = scratch->empty_lists[query];
            RS_TRY(search(scratch, 1, &queries[query], depth, &scratch->is_settled[query]));
        }
    return RECSYS_OK;
}

static recsys_status score_all(void *state, const rs_subject *subject, float *scores)
{
    const blend_scratch *scratch = state;
    for (int32_t item = 0; item < scratch->n_items; item++)
        scores[item] = -INFINITY;
    for (const part *each = scratch->parts; each < scratch->parts + scratch->n_parts; each++) {
        RS_TRY(each->methods->score_all(each->scratch, subject, scratch->terms));
        for (int32_t item = 0; item < scratch->n_items; item++)
            if (scratch->terms[item] > -INFINITY)
                scores[item] = (scores[item] > -INFINITY ? scores[item] : 0) + each->factor * scratch->terms[item];
    }
    return RECSYS_OK;
}

static recsys_status score_some(void *state, const rs_subject *subject, int32_t n, const int32_t *items, float *scores)
{
    const blend_scratch *scratch = state;
    memset(scores, 0, n * sizeof *scores);
    for (const part *each = scratch->parts; each < scratch->parts + scratch->n_parts; each++)
        for (int64_t first = 0; first < n; first += scratch->n_keys) {
            const int32_t count = (int32_t)rs_min(n - first, scratch->n_keys);
            RS_TRY(each->methods->score_some(each->scratch, subject, count, items + first, scratch->terms));
            add_terms(count, each->factor, scratch->terms, scores + first);
        }
    return RECSYS_OK;
}

static recsys_status list_contributions(void *state, const rs_subject *subject, int32_t item, float *contributions)
{
    const blend_scratch *scratch = state;
    memset(contributions, 0, subject->n_rated * sizeof *contributions);
    for (const part *each = scratch->parts; each < scratch->parts + scratch->n_parts; each++) {
        RS_TRY(each->methods->contributions(each->scratch, subject, item, scratch->terms));
        add_terms(subject->n_rated, each->factor, scratch->terms, contributions);
    }
    return RECSYS_OK;
}

static void similar_items(void *state, int32_t item, rs_selection *selection)
{
    const blend_scratch *scratch = state;
    for (const part *each = scratch->parts; each < scratch->parts + scratch->n_parts; each++)
        if (each->methods->similar_items) {
            each->methods->similar_items(each->scratch, item, selection);
            return;
        }
}

static bool knows_user(const rs_scorer *base, int32_t model_user)
{
    const blend_scorer *scorer = (const blend_scorer *)base;
    const rs_scorer *factors = scorer->parts[scorer->with_users];
    return factors->methods->knows_user(factors, model_user);
}

static recsys_status similar_users(void *state, const rs_subject *subject, int32_t n, const int32_t *model_users,
                                   rs_selection *selection)
{
    const blend_scratch *scratch = state;
    const part *factors = &scratch->parts[scratch->scorer->with_users];
    return factors->methods->similar_users(factors->scratch, subject, n, model_users, selection);
}

static void free_scratch(void *state)
{
    blend_scratch *scratch = state;
    for (const part *each = scratch->parts; each < scratch->parts + scratch->n_parts; each++) {
        if (each->scratch)
            each->methods->free_scratch(each->scratch);
        rs_free(each->queries);
        rs_free(each->keys);
    }
    rs_free(scratch->empty_lists);
    rs_free(scratch->is_settled);
    rs_free(scratch->marks);
    rs_free(scratch->items);
    rs_free(scratch->listed_scores);
    rs_free(scratch->terms);
    rs_free(scratch->sums);
    rs_free(scratch);
}

static recsys_status new_scratch(const rs_scorer *base, void **out)
{
    const blend_scorer *scorer = (const blend_scorer *)base;
    blend_scratch *scratch = NULL;
    RS_TRY(RS_CALLOC(scratch, 1));
    *out = scratch;
    *scratch = (blend_scratch){scorer, scorer->n_parts, base->items.count};
    scratch->n_keys = rs_max(scratch->n_items, (int64_t)base->tile * LEAST_DEPTH * DEEPENING);
    for (int32_t p = 0; p < scorer->n_parts; p++) {
        part *each = &scratch->parts[p];
        *each = (part){scorer->parts[p]->methods, .factor = scorer->model->parts[p].factor};
        RS_TRY(RS_ALLOC(each->queries, base->tile));
        RS_TRY(RS_ALLOC(each->keys, scratch->n_keys));
        RS_TRY(each->methods->new_scratch(scorer->parts[p], &each->scratch));
    }
    RS_TRY(RS_ALLOC(scratch->empty_lists, base->tile));
    RS_TRY(RS_ALLOC(scratch->is_settled, base->tile));
    RS_TRY(RS_CALLOC(scratch->marks, rs_bits_words(scratch->n_items)));
    RS_TRY(RS_ALLOC(scratch->items, scratch->n_items));
    RS_TRY(RS_ALLOC(scratch->listed_scores, scratch->n_items));
    RS_TRY(RS_ALLOC(scratch->terms, scratch->n_keys));
    return RS_ALLOC(scratch->sums, scratch->n_items);
}

static void free_scorer(rs_scorer *base)
{
    blend_scorer *scorer = (blend_scorer *)base;
    for (int32_t p = 0; p < scorer->n_parts; p++)
        if (scorer->parts[p])
            scorer->parts[p]->methods->free_scorer(scorer->parts[p]);
    recsys_model_free(&scorer->model->base);
    rs_free(scorer);
}

recsys_status rs_blend_scorer_new(const recsys_model *model, int32_t simd, rs_scorer **out)
{
    blend_scorer *scorer = NULL;
    RS_TRY(RS_CALLOC(scorer, 1));
    *out = &scorer->base;
    scorer->methods = (rs_scorer_methods){.free_scorer = free_scorer,
                                          .new_scratch = new_scratch,
                                          .free_scratch = free_scratch,
                                          .select = select_items,
                                          .prepare = prepare,
                                          .score_all = score_all,
                                          .score_some = score_some,
                                          .contributions = list_contributions,
                                          .similar_items = similar_items};
    scorer->base = (rs_scorer){.methods = &scorer->methods,
                               .items = rs_model_items(model),
                               .popularity = model->popularity,
                               .min_score = -INFINITY,
                               .max_score = INFINITY,
                               .ignores_histories = true,
                               .adjusts = true,
                               .tile = 1};
    scorer->model = rs_model_retain(model);
    scorer->n_parts = scorer->model->n_parts;
    scorer->with_users = -1;
    for (int32_t p = 0; p < scorer->n_parts; p++) {
        RS_TRY(rs_scorer_new(scorer->model->parts[p].model, simd, &scorer->parts[p]));
        const rs_scorer *each = scorer->parts[p];
        scorer->base.ignores_histories &= each->ignores_histories;
        scorer->base.tile = (int32_t)rs_max(scorer->base.tile, each->tile);
        /* An adjustment is prepared for one factor model, and its order of popularity includes the priors. */
        if (each->ignores_histories ? p != scorer->model->leader : each->methods->prepare && scorer->with_users >= 0)
            scorer->base.adjusts = false;
        if (each->methods->knows_user && scorer->with_users < 0) {
            scorer->with_users = p;
            scorer->base.users = each->users;
            scorer->methods.knows_user = knows_user;
            scorer->methods.similar_users = similar_users;
        }
    }
    return RECSYS_OK;
}
