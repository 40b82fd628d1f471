/* Scores by an item-item model of centred ratings (slim/centring.h): the plain scorer is given the history's
 * remainders, and the means are added back. */
#include "core/memory.h"
#include "predict/scorer.h"
#include "slim/centring.h"

#include <math.h>

typedef struct {
    rs_scorer base;
    rs_scorer *plain; /* which keeps the model alive */
    const float *item_means;
    float unknown_mean; /* for an item that the model lacks */
} centred_scorer;

typedef struct {
    const centred_scorer *scorer;
    const rs_scorer_methods *plain;
    void *plain_scratch;
    float *remainders;
} centred_scratch;

typedef struct {
    rs_subject subject;
    float bias;
} centred_subject;

static centred_subject centre(const centred_scratch *scratch, const rs_subject *subject)
{
    centred_subject centred = {*subject, rs_centre_history(scratch->scorer->item_means, subject->n_rated,
                                                           subject->items, subject->values, scratch->remainders)};
    centred.subject.values = scratch->remainders;
    return centred;
}

/* An item's mean is evidence, if anybody has rated it. */
static recsys_status score_all(void *state, const rs_subject *subject, float *scores)
{
    const centred_scratch *scratch = state;
    const centred_scorer *scorer = scratch->scorer;
    const centred_subject centred = centre(scratch, subject);
    RS_TRY(scratch->plain->score_all(scratch->plain_scratch, &centred.subject, scores));
    for (int32_t item = 0; item < scorer->base.items.count; item++)
        if (scores[item] != -INFINITY || (subject->n_rated > 0 && scorer->base.popularity[item] > 0))
            scores[item] = (scores[item] == -INFINITY ? 0 : scores[item]) + (scorer->item_means[item] + centred.bias);
    return RECSYS_OK;
}

static recsys_status score_some(void *state, const rs_subject *subject, int32_t n, const int32_t *items, float *scores)
{
    const centred_scratch *scratch = state;
    const centred_scorer *scorer = scratch->scorer;
    const centred_subject centred = centre(scratch, subject);
    RS_TRY(scratch->plain->score_some(scratch->plain_scratch, &centred.subject, n, items, scores));
    for (int32_t k = 0; k < n; k++)
        scores[k] += (items[k] < 0 ? scorer->unknown_mean : scorer->item_means[items[k]]) + centred.bias;
    return RECSYS_OK;
}

static recsys_status list_contributions(void *state, const rs_subject *subject, int32_t item, float *contributions)
{
    const centred_scratch *scratch = state;
    const centred_subject centred = centre(scratch, subject);
    return scratch->plain->contributions(scratch->plain_scratch, &centred.subject, item, contributions);
}

static void similar_items(void *state, int32_t item, rs_selection *selection)
{
    const centred_scratch *scratch = state;
    scratch->plain->similar_items(scratch->plain_scratch, item, selection);
}

static void free_scratch(void *state)
{
    centred_scratch *scratch = state;
    if (scratch->plain_scratch)
        scratch->plain->free_scratch(scratch->plain_scratch);
    rs_free(scratch->remainders);
    rs_free(scratch);
}

static recsys_status new_scratch(const rs_scorer *base, void **out)
{
    centred_scratch *scratch = NULL;
    RS_TRY(RS_CALLOC(scratch, 1));
    *out = scratch;
    scratch->scorer = (const centred_scorer *)base;
    scratch->plain = scratch->scorer->plain->methods;
    RS_TRY(RS_ALLOC(scratch->remainders, base->items.count));
    return scratch->plain->new_scratch(scratch->scorer->plain, &scratch->plain_scratch);
}

static void free_scorer(rs_scorer *base)
{
    centred_scorer *scorer = (centred_scorer *)base;
    scorer->plain->methods->free_scorer(scorer->plain);
    rs_free(scorer);
}

static const rs_scorer_methods methods = {
    .free_scorer = free_scorer,
    .new_scratch = new_scratch,
    .free_scratch = free_scratch,
    .score_all = score_all,
    .score_some = score_some,
    .contributions = list_contributions,
    .similar_items = similar_items,
};

recsys_status rs_centred_scorer_wrap(const float *item_means, rs_scorer **scorer)
{
    centred_scorer *wrapper = NULL;
    RS_TRY(RS_ALLOC(wrapper, 1));
    const int32_t n_items = (*scorer)->items.count;
    double sum = 0;
    for (int32_t item = 0; item < n_items; item++)
        sum += item_means[item];
    *wrapper = (centred_scorer){**scorer, *scorer, item_means, (float)(sum / fmax(n_items, 1))};
    wrapper->base.methods = &methods;
    wrapper->base.adjusts = false;
    *scorer = &wrapper->base;
    return RECSYS_OK;
}
