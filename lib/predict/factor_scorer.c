/* Scores by a factor model: mean + b_u + b_i + x_u . y_i, with x_u and b_u stored or folded in from the history. */
#include "als/exact.h"
#include "mf/mf.h"
#include "predict/item_search.h"
#include "predict/scorer.h"

#include <math.h>

/* Enough users that rearranging each block of items for them costs little, and few enough to stay in the cache. */
enum { TILE = 256 };

typedef struct {
    rs_scorer base;
    recsys_mf *model;
    int32_t simd;
    rs_item_index index;
} factor_scorer;

typedef struct {
    const recsys_mf *model;
    const rs_item_index *index;
    rs_exact_solver *solver;
    rs_item_search *search;
    float *vectors; /* for each query of a tile, room to fold it in */
    rs_embedding embeddings[TILE], folded[TILE];
    rs_selection *selections[TILE];
} factor_scratch;

static rs_entries entries_of(const rs_subject *subject)
{
    return (rs_entries){subject->n_rated, subject->items, subject->values, .fades = subject->fades};
}

static bool is_trained(const rs_factors *users, int32_t user)
{
    return user >= 0 && rs_has_evidence(users->n_factors, rs_factors_row(users, user), rs_bias_of(users, user));
}

static bool knows_user(const rs_scorer *scorer, int32_t model_user)
{
    return is_trained(&((const factor_scorer *)scorer)->model->users, model_user);
}

static void prefetch_pair(const rs_scorer *scorer, int32_t model_user, int32_t item)
{
    const recsys_mf *model = ((const factor_scorer *)scorer)->model;
    if (model_user < 0 || item < 0)
        return;
    for (int32_t k = 0; k < model->items.n_factors; k += RS_CACHE_LINE / sizeof(float)) {
        __builtin_prefetch(rs_factors_row(&model->users, model_user) + k);
        __builtin_prefetch(rs_factors_row(&model->items, item) + k);
    }
}

/* A user who had no ratings in training is as unknown as one who was not there. `room` is for a folded-in vector. */
static recsys_status find_embedding(const factor_scratch *scratch, const rs_subject *subject, float *room,
                                    rs_embedding *embedding)
{
    if (subject->embedding) {
        *embedding = *subject->embedding;
        return RECSYS_OK;
    }
    const recsys_mf *model = scratch->model;
    const bool is_stored = is_trained(&model->users, subject->model_user);
    float bias = rs_bias_of(&model->users, subject->model_user);
    if (!is_stored)
        RS_TRY(rs_exact_solve(scratch->solver, entries_of(subject), room, &bias));
    embedding->vector = is_stored ? rs_factors_row(&model->users, subject->model_user) : room;
    embedding->offset = model->loss.mean + bias;
    embedding->is_unknown = !is_stored && !rs_has_evidence(model->items.n_factors, room, bias);
    return RECSYS_OK;
}

static recsys_status fold_in(void *state, int32_t slot, rs_subject *subject)
{
    factor_scratch *scratch = state;
    float *room = scratch->vectors + (int64_t)slot * scratch->model->items.n_factors;
    RS_TRY(find_embedding(scratch, subject, room, &scratch->folded[slot]));
    subject->embedding = &scratch->folded[slot];
    return RECSYS_OK;
}

static recsys_status select_items(void *state, int32_t n_queries, rs_query *queries)
{
    factor_scratch *scratch = state;
    int32_t n_embeddings = 0;
    for (rs_query *query = queries; query < queries + n_queries; query++) {
        float *room = scratch->vectors + (int64_t)n_embeddings * scratch->model->items.n_factors;
        RS_TRY(find_embedding(scratch, &query->subject, room, &scratch->embeddings[n_embeddings]));
        scratch->selections[n_embeddings] = &query->selection;
        const rs_adjustment *adjustment = query->selection.adjustment;
        const bool has_evidence = !scratch->embeddings[n_embeddings].is_unknown || (adjustment && adjustment->priors);
        n_embeddings += has_evidence && query->selection.top.capacity > 0;
    }
    rs_item_search_run(scratch->search, RS_BY_SCORE, n_embeddings, scratch->embeddings, scratch->selections);
    return RECSYS_OK;
}

static void free_index(void *index)
{
    rs_item_index_free(index);
    rs_free(index);
}

/* An index of its own, since a search ends early only if the items come in order of their adjusted norms. */
static recsys_status prepare(const rs_scorer *base, rs_adjustment *adjustment)
{
    const factor_scorer *scorer = (const factor_scorer *)base;
    rs_item_index *index = NULL;
    RS_TRY(RS_CALLOC(index, 1));
    adjustment->prepared = index;
    adjustment->free_prepared = free_index;
    return rs_item_index_build(scorer->index.factors, adjustment, scorer->model->loss.mean, scorer->simd, index);
}

static recsys_status score_all(void *state, const rs_subject *subject, float *scores)
{
    const factor_scratch *scratch = state;
    const rs_item_index *index = scratch->index;
    rs_embedding embedding;
    RS_TRY(find_embedding(scratch, subject, scratch->vectors, &embedding));
    for (int64_t first = 0; first < index->factors->n_rows; first += TILE) {
        const int32_t count = (int32_t)rs_min(TILE, index->factors->n_rows - first);
        int32_t items[TILE];
        for (int32_t k = 0; k < count; k++)
            items[k] = (int32_t)first + k;
        rs_score_items(index, &embedding, count, items, scores + first);
    }
    for (int32_t rank = embedding.is_unknown ? 0 : index->n_ranked; rank < index->factors->n_rows; rank++)
        scores[index->items[rank]] = -INFINITY;
    return RECSYS_OK;
}

static recsys_status score_some(void *state, const rs_subject *subject, int32_t n, const int32_t *items, float *scores)
{
    const factor_scratch *scratch = state;
    rs_embedding embedding;
    RS_TRY(find_embedding(scratch, subject, scratch->vectors, &embedding));
    rs_score_items(scratch->index, &embedding, n, items, scores);
    return RECSYS_OK;
}

static recsys_status list_contributions(void *state, const rs_subject *subject, int32_t item, float *contributions)
{
    const factor_scratch *scratch = state;
    return rs_exact_contributions(scratch->solver, entries_of(subject), item, contributions);
}

/* Puts vector / |vector| in the scratch's first vector. False if it has no direction. */
static bool find_direction(const factor_scratch *scratch, const float *vector)
{
    const float norm = rs_vector_norm(scratch->index, vector);
    for (int32_t k = 0; norm > 0 && k < scratch->model->items.n_factors; k++)
        scratch->vectors[k] = vector[k] / norm;
    return norm > 0;
}

static void similar_items(void *state, int32_t item, rs_selection *selection)
{
    const factor_scratch *scratch = state;
    if (find_direction(scratch, rs_factors_row(&scratch->model->items, item)))
        rs_item_search_run(scratch->search, RS_BY_COSINE, 1, &(rs_embedding){.vector = scratch->vectors}, &selection);
}

static recsys_status similar_users(void *state, const rs_subject *subject, int32_t n, const int32_t *model_users,
                                   rs_selection *selection)
{
    const factor_scratch *scratch = state;
    rs_embedding embedding;
    RS_TRY(find_embedding(scratch, subject, scratch->vectors, &embedding));
    if (!find_direction(scratch, embedding.vector))
        return RECSYS_OK;
    for (int32_t user = 0; user < n; user++) {
        if (model_users[user] < 0 || !rs_selection_admits(selection, user))
            continue;
        const float *vector = rs_factors_row(&scratch->model->users, model_users[user]);
        const float product = scratch->index->dense->dot(scratch->model->users.n_factors, scratch->vectors, vector);
        rs_selection_offer(selection, user, rs_cosine(product, rs_vector_norm(scratch->index, vector)));
    }
    return RECSYS_OK;
}

static void free_scratch(void *state)
{
    factor_scratch *scratch = state;
    rs_exact_free(scratch->solver);
    rs_item_search_free(scratch->search);
    rs_free(scratch->vectors);
    rs_free(scratch);
}

static recsys_status new_scratch(const rs_scorer *base, void **out)
{
    const factor_scorer *scorer = (const factor_scorer *)base;
    const recsys_mf *model = scorer->model;
    factor_scratch *scratch = NULL;
    RS_TRY(RS_CALLOC(scratch, 1));
    *out = scratch;
    scratch->model = model;
    scratch->index = &scorer->index;
    RS_TRY(rs_exact_new(&model->loss, &model->items, scorer->simd, &scratch->solver));
    RS_TRY(rs_item_search_new(scratch->index, TILE, &scratch->search));
    return RS_ALLOC(scratch->vectors, (int64_t)TILE * model->items.n_factors);
}

static void free_scorer(rs_scorer *base)
{
    factor_scorer *scorer = (factor_scorer *)base;
    rs_item_index_free(&scorer->index);
    recsys_mf_free(scorer->model);
    rs_free(scorer);
}

static const rs_scorer_methods methods = {
    .free_scorer = free_scorer,
    .new_scratch = new_scratch,
    .free_scratch = free_scratch,
    .select = select_items,
    .prepare = prepare,
    .score_all = score_all,
    .score_some = score_some,
    .contributions = list_contributions,
    .similar_items = similar_items,
    .fold_in = fold_in,
    .knows_user = knows_user,
    .prefetch = prefetch_pair,
    .similar_users = similar_users,
};

recsys_status rs_factor_scorer_new(const recsys_model *model, int32_t simd, rs_scorer **out)
{
    const recsys_mf *mf = recsys_model_as_mf(model);
    factor_scorer *scorer = NULL;
    RS_TRY(RS_CALLOC(scorer, 1));
    *out = &scorer->base;
    scorer->base = (rs_scorer){
        .methods = &methods,
        .users = rs_mf_users(mf),
        .items = rs_mf_items(mf),
        .popularity = model->popularity,
        .min_score = mf->loss.is_implicit ? -INFINITY : model->min_rating,
        .max_score = mf->loss.is_implicit ? INFINITY : model->max_rating,
        .adjusts = true,
        .tile = TILE,
    };
    scorer->model = rs_model_retain(mf);
    scorer->simd = simd;
    return rs_item_index_build(&mf->items, NULL, 0, simd, &scorer->index);
}
