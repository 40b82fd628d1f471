#include "predict/batches.h"

#include "core/memory.h"
#include "core/numbers.h"

/* A batch fills a few megabytes at most, and keeps each thread for under a second. */
enum { PLACES_PER_BATCH = 1 << 18, SCORES_PER_THREAD = 1 << 27 };

static recsys_status make_lists(rs_batches *batches)
{
    const int32_t n = batches->n;
    if (batches->kind == RS_RECOMMENDATIONS)
        return recsys_recommend(batches->predictor, batches->n_lists, batches->subjects, n, batches->filter,
                                batches->items, batches->scores, batches->counts);
    for (int64_t k = 0; k < batches->n_lists; k++)
        RS_TRY(recsys_similar_items(batches->predictor, batches->subjects[k], n, batches->filter,
                                    batches->items + k * n, batches->scores + k * n, batches->counts + k));
    return RECSYS_OK;
}

recsys_status rs_batches_open(rs_batches *batches, recsys_predictor *predictor, rs_list_kind kind, int32_t n_subjects,
                              const int32_t *subjects, int32_t n, const recsys_filter *filter)
{
    const bool is_for_users = kind == RS_RECOMMENDATIONS;
    const rs_axis items = rs_predictor_items(predictor), axis = is_for_users ? rs_predictor_users(predictor) : items;
    if (subjects)
        RS_TRY(rs_axis_check(axis, is_for_users ? "users" : "items", n_subjects, subjects));
    else if (is_for_users && axis.count == 0)
        return rs_fail(RECSYS_ERROR_ARGUMENT, "the predictor has no users to make lists for: give it histories");

    *batches = (rs_batches){axis,
                            items,
                            .n = (int32_t)rs_min(n, items.count),
                            .predictor = predictor,
                            .filter = filter,
                            .kind = kind,
                            .given = subjects,
                            .n_subjects = subjects ? n_subjects : axis.count};
    const int64_t threads = is_for_users ? rs_predictor_threads(predictor) : 1, length = rs_max(batches->n, 1);
    const int64_t most = rs_min(PLACES_PER_BATCH / length, threads * SCORES_PER_THREAD / rs_max(items.count, 1));
    batches->capacity = (int32_t)rs_max(rs_min(rs_max(most, threads), batches->n_subjects), 1);
    RS_TRY(RS_ALLOC(batches->subjects, batches->capacity));
    RS_TRY(RS_ALLOC(batches->counts, batches->capacity));
    RS_TRY(RS_ALLOC(batches->items, batches->capacity * length));
    RS_TRY(RS_ALLOC(batches->scores, batches->capacity * length));

    /* No list at all, or that of no item, checks the other arguments. */
    batches->n_lists = !is_for_users;
    batches->subjects[0] = -1;
    return make_lists(batches);
}

recsys_status rs_batches_next(rs_batches *batches)
{
    batches->n_lists = (int32_t)rs_min(batches->capacity, batches->n_subjects - batches->n_done);
    for (int32_t k = 0; k < batches->n_lists; k++)
        batches->subjects[k] = batches->given ? batches->given[batches->n_done + k] : batches->n_done + k;
    batches->n_done += batches->n_lists;
    return make_lists(batches);
}

void rs_batches_close(rs_batches *batches)
{
    rs_free(batches->subjects);
    rs_free(batches->counts);
    rs_free(batches->items);
    rs_free(batches->scores);
}
