/* The baseline: an item's score is its popularity, whoever asks. An item that nobody has is no evidence. */
#include "predict/popular.h"
#include "predict/scorer.h"

#include <math.h>
#include <string.h>

typedef struct {
    rs_scorer base;
    recsys_model *model;
    rs_popular popular;
} popularity_scorer;

static recsys_status select_items(void *state, int32_t n_queries, rs_query *queries)
{
    for (rs_query *query = queries; query < queries + n_queries; query++) {
        if (query->selection.top.capacity == 0)
            continue;
        query->selection.top.threshold = fmaxf(query->selection.top.threshold, FLT_TRUE_MIN);
        rs_popular_select(state, &query->selection, NULL);
    }
    return RECSYS_OK;
}

static recsys_status score_all(void *state, const rs_subject *subject, float *scores)
{
    const rs_popular *popular = state;
    (void)subject;
    for (int32_t item = 0; item < popular->n_items; item++)
        scores[item] = popular->popularity[item] > 0 ? popular->popularity[item] : -INFINITY;
    return RECSYS_OK;
}

static recsys_status score_some(void *state, const rs_subject *subject, int32_t n, const int32_t *items, float *scores)
{
    const rs_popular *popular = state;
    (void)subject;
    for (int32_t k = 0; k < n; k++)
        scores[k] = items[k] < 0 ? 0 : popular->popularity[items[k]];
    return RECSYS_OK;
}

static recsys_status list_contributions(void *state, const rs_subject *subject, int32_t item, float *contributions)
{
    (void)state;
    (void)item;
    memset(contributions, 0, subject->n_rated * sizeof *contributions);
    return RECSYS_OK;
}

/* Nothing is written to it, so all threads share one. */
static recsys_status new_scratch(const rs_scorer *base, void **out)
{
    *out = &((popularity_scorer *)base)->popular;
    return RECSYS_OK;
}

static void free_scratch(void *state)
{
    (void)state;
}

static void free_scorer(rs_scorer *base)
{
    popularity_scorer *scorer = (popularity_scorer *)base;
    rs_popular_free(&scorer->popular);
    recsys_model_free(scorer->model);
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
};

recsys_status rs_popularity_scorer_new(const recsys_model *model, int32_t simd, rs_scorer **out)
{
    popularity_scorer *scorer = NULL;
    RS_TRY(RS_CALLOC(scorer, 1));
    *out = &scorer->base;
    scorer->base = (rs_scorer){
        &methods, .min_score = -INFINITY, .max_score = INFINITY, .ignores_histories = true, .adjusts = true, .tile = 1};
    scorer->model = rs_model_retain(model);
    scorer->base.items = rs_model_items(model);
    scorer->base.popularity = model->popularity;
    return rs_popular_init(&scorer->popular, model->n_items, model->popularity, simd);
}
