/* The predictor: what its clones share, and each thread's scratch memory. */
#ifndef RS_PREDICT_PREDICTOR_H
#define RS_PREDICT_PREDICTOR_H

#include "core/run.h"
#include "predict/popular.h"
#include "predict/scorer.h"
#include "predict/stream.h"

typedef struct {
    bool backfill, clip, fold_in;
    int32_t duplicates; /* an rs_duplicates; auto is last */
    rs_run run;
} rs_predictor_settings;

/* Never changes once made. */
typedef struct {
    rs_references references;
    rs_predictor_settings settings;
    const recsys_model *model; /* which the scorer keeps alive */
    rs_scorer *scorer;
    recsys_urm *histories; /* in the model's item indices; may be NULL */
    rs_axis users;
    int32_t n_items;
    int32_t *model_users; /* each user's index in the model, or -1; NULL where the model's users play no part */
    rs_popular popular;   /* only with backfill */
} rs_serving;

enum { RS_MIN_KEYS = 16384 };

/* All that one thread's queries need. The arrays are as long as any query could want, but touched only as used. */
typedef struct {
    const rs_serving *serving;
    void *scratch; /* the scorer's */
    rs_query *queries;
    rs_rank_key *keys;
    int64_t n_keys;       /* at least RS_MIN_KEYS, and enough for any one list */
    uint64_t *marks;      /* a set of items, empty between uses */
    uint64_t *candidates; /* likewise */
    int32_t *places;      /* the candidates as a list, or else for rs_popular_select */
    float *per_item;      /* a value for each item */
    int32_t *history_items, *list_items;
    float *history_values, *list_scores;
} rs_workspace;

struct recsys_predictor {
    rs_serving *serving;
    rs_workspace *workspaces; /* the first is the calling thread's; a batch on threads adds the others */
    int64_t n_workspaces, capacity;
};

/* Sees that there are at least `count` workspaces. */
recsys_status rs_reserve_workspaces(recsys_predictor *predictor, int32_t count);
void rs_free_workspaces(recsys_predictor *predictor);

/* Fails unless `index` is from -1 to limit - 1. */
recsys_status rs_check_index(const char *name, int32_t index, int32_t limit);

/* Fails if the predictor has no histories, saying that it therefore cannot do `what`. */
recsys_status rs_require_histories(const rs_serving *serving, const char *what);

/* A stored user, or -1 for someone with no history. */
rs_subject rs_stored_subject(const rs_serving *serving, int32_t user);

/* Checks a user and later events, which the caller's signature calls `name`, and merges them into one history. It
 * lasts until the workspace's next merge. */
recsys_status rs_merged_subject(rs_workspace *workspace, int32_t user, const char *name, int32_t n_events,
                                const int32_t *events, const float *values, rs_subject *subject);

/* A score as it is served. */
static inline float rs_clip(const rs_serving *serving, float score)
{
    const rs_scorer *scorer = serving->scorer;
    if (!serving->settings.clip)
        return score;
    if (score < scorer->min_score)
        return scorer->min_score;
    return score > scorer->max_score ? scorer->max_score : score;
}

#endif
