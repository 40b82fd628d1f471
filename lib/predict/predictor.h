/* The predictor: what its clones share, and each thread's scratch memory. */
#ifndef RS_PREDICT_PREDICTOR_H
#define RS_PREDICT_PREDICTOR_H

#include "core/run.h"
#include "predict/histories.h"
#include "predict/rules.h"

typedef struct {
    bool backfill, clip, fold_in;
    int32_t duplicates; /* an rs_duplicates */
    rs_timing timing;
    rs_run run;
} rs_predictor_settings;

/* Never changes once made. */
typedef struct {
    rs_references references;
    rs_predictor_settings settings;
    const recsys_model *model; /* which the scorer keeps alive */
    rs_scorer *scorer;
    rs_histories histories;
    rs_axis users;
    int32_t n_items;
    uint64_t item_numbering, user_numbering; /* see rs_numbering */
    int32_t *model_users; /* each user's index in the model, or -1; NULL where the model's users play no part */
    rs_popular popular;   /* only with backfill */
} rs_serving;

/* Room for a history of every item. */
typedef struct {
    int32_t *items;
    float *values, *fades;
} rs_history;

/* *history starts zeroed, and is to be freed even after a failure. */
recsys_status rs_history_alloc(rs_history *history, int32_t n_items);
void rs_history_free(rs_history *history);

enum { RS_MIN_KEYS = 16384 };

/* All that one thread's queries need. The arrays are as long as any query could want, but touched only as used. */
typedef struct {
    const rs_serving *serving;
    const rs_rules *rules; /* the predictor's */
    void *scratch;         /* the scorer's */
    rs_query *queries;
    rs_rank_key *keys;
    int64_t n_keys;       /* at least RS_MIN_KEYS, and enough for any one list */
    uint64_t *marks;      /* a set of items, empty between uses */
    uint64_t *candidates; /* likewise */
    int32_t *places;      /* the candidates as a list */
    float *per_item;      /* a value for each item */
    rs_history history;
    int32_t *list_items;
    float *list_scores;
} rs_workspace;

struct recsys_predictor {
    rs_serving *serving;
    rs_rules rules;
    rs_workspace *workspaces; /* the first is the calling thread's; a batch on threads adds the others */
    int64_t n_workspaces, capacity;
};

/* NULL if the predictor follows none. */
const rs_trend *rs_predictor_trend(const recsys_predictor *predictor);

/* As rs_rules_set_emphasis, under the predictor's settings. */
recsys_status rs_set_emphasis(recsys_predictor *predictor, const rs_trend *trend, const float *boosts);

/* Sees that there are at least `count` workspaces. */
recsys_status rs_reserve_workspaces(recsys_predictor *predictor, int32_t count);
void rs_free_workspaces(recsys_predictor *predictor);

/* Fails unless `index` is from -1 to limit - 1. */
recsys_status rs_check_index(const char *name, int32_t index, int32_t limit);

/* Fails if the predictor has no histories, saying that it therefore cannot do `what`. */
recsys_status rs_require_histories(const rs_serving *serving, const char *what);

/* A stored user, or -1 for someone with no history. */
rs_subject rs_stored_subject(const rs_serving *serving, int32_t user);

/* A stored user, or -1, and later events, as a caller gave them. */
typedef struct {
    const char *name; /* of `items`, in the caller's signature */
    int32_t user, n_events;
    const int32_t *items;
    const float *values;
    const double *times;
} rs_activity;

/* Checks them, and merges them into one history in `room`. *subject is set only on success. */
recsys_status rs_merged_subject(rs_workspace *workspace, const rs_activity *activity, const rs_history *room,
                                rs_subject *subject);

/* A score as it is served, if it is not adjusted: one that is, is no longer a rating. */
static inline float rs_clip(const rs_serving *serving, float score)
{
    const rs_scorer *scorer = serving->scorer;
    if (!serving->settings.clip)
        return score;
    if (score < scorer->min_score)
        return scorer->min_score;
    return score > scorer->max_score ? scorer->max_score : score;
}

/* A scorer's score as it is served. */
static inline float rs_serve(const rs_workspace *workspace, int32_t item, float score)
{
    const rs_adjustment *adjustment = rs_rules_adjustment(workspace->rules);
    return adjustment ? rs_adjust(adjustment, item, score) : rs_clip(workspace->serving, score);
}

#endif
