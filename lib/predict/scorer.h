/* What a kind of model has to provide. The rest of the module knows models only through this table. */
#ifndef RS_PREDICT_SCORER_H
#define RS_PREDICT_SCORER_H

#include <recsys/predict.h>

#include "model/model.h"
#include "predict/selection.h"

/* Whom to score: a history of valid, ascending, distinct items. */
typedef struct {
    int32_t n_rated;
    const int32_t *items;
    const float *values; /* treated; NULL: all 1 */
    int32_t model_user;  /* the model's own user, to take in place of the history; else -1 */
    const float *fades;  /* how much recency leaves of each entry, within (0, 1]; NULL: all 1 */
    int32_t n_seen;      /* how many `items` there are: n_rated, unless that is 0 because they are no evidence */
    bool has_dislikes;   /* so that only a positive score is evidence */
    const struct rs_embedding *embedding; /* NULL, or what fold_in has made of the rest */
} rs_subject;

static inline float rs_subject_value(const rs_subject *subject, int32_t k)
{
    return subject->values ? subject->values[k] : 1.0F;
}

typedef struct {
    rs_subject subject;
    rs_selection selection;
    int32_t length; /* of the list, which under caps may be cut out of a longer selection */
} rs_query;

typedef struct rs_scorer rs_scorer;

/* `scratch` is one thread's state, which also leads back to the scorer. Only new_scratch and prepare allocate. */
typedef struct {
    void (*free_scorer)(rs_scorer *scorer);
    recsys_status (*new_scratch)(const rs_scorer *scorer, void **scratch);
    void (*free_scratch)(void *scratch);

    /* Brings each query's selection to the best items that have evidence. The queries share their allowed set
     * and their adjustment. With NULL, the predictor selects from score_all. */
    recsys_status (*select)(void *scratch, int32_t n_queries, rs_query *queries);
    /* Makes an adjustment's `prepared`, if select needs it; else NULL. The scores below are never adjusted. */
    recsys_status (*prepare)(const rs_scorer *scorer, rs_adjustment *adjustment);
    /* Every item's score; -infinity where there is no evidence. */
    recsys_status (*score_all)(void *scratch, const rs_subject *subject, float *scores);
    /* The scores of some items, evidence or not. An item may be -1. */
    recsys_status (*score_some)(void *scratch, const rs_subject *subject, int32_t n, const int32_t *items,
                                float *scores);
    /* What each entry of the history adds to the score of `item`. */
    recsys_status (*contributions)(void *scratch, const rs_subject *subject, int32_t item, float *contributions);
    /* Selects by likeness to `item`. NULL where the model has no such notion. */
    void (*similar_items)(void *scratch, int32_t item, rs_selection *selection);

    /* The rest are NULL where the model has no users. */
    /* Sets the subject's embedding, so that the calls which follow need not each work it out. It lasts while every
     * subject that they are given has one, and until `slot`, which is below the scorer's tile, is used again. */
    recsys_status (*fold_in)(void *scratch, int32_t slot, rs_subject *subject);
    bool (*knows_user)(const rs_scorer *scorer, int32_t model_user);
    /* Starts to load what score_some will need for one pair. Either may be -1. */
    void (*prefetch)(const rs_scorer *scorer, int32_t model_user, int32_t item);
    /* Selects among n users, given as the model's own or -1, by likeness. */
    recsys_status (*similar_users)(void *scratch, const rs_subject *subject, int32_t n, const int32_t *model_users,
                                   rs_selection *selection);
} rs_scorer_methods;

/* The first member of each kind's own struct. It never changes, and keeps its model alive. */
struct rs_scorer {
    const rs_scorer_methods *methods;
    rs_axis users; /* none, for a model that scores histories alone */
    rs_axis items;
    const float *popularity;
    float min_score, max_score; /* the range of a predicted rating; infinite where scores are not ratings */
    bool ignores_histories;
    bool adjusts; /* whether select applies an adjustment: if not, it is never given one */
    int32_t tile; /* how many queries it gains from taking together */
};

/* These, like new_scratch, may set their output and then fail: the caller frees it either way. */
recsys_status rs_scorer_new(const recsys_model *model, int32_t simd, rs_scorer **out);
recsys_status rs_slim_scorer_new(const recsys_model *model, int32_t simd, rs_scorer **out);
recsys_status rs_factor_scorer_new(const recsys_model *model, int32_t simd, rs_scorer **out);
recsys_status rs_blend_scorer_new(const recsys_model *model, int32_t simd, rs_scorer **out);
recsys_status rs_popularity_scorer_new(const recsys_model *model, int32_t simd, rs_scorer **out);

/* Puts a scorer of item-item weights inside one that centres the ratings. On failure it is left as it was. */
recsys_status rs_centred_scorer_wrap(const float *item_means, rs_scorer **scorer);

#endif
