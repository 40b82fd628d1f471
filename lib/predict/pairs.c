/* The scores of (user, item) pairs. */
#include "core/parallel.h"
#include "predict/filter.h"
#include "predict/predictor.h"

enum { PAIRS_PER_TASK = 8192 };

typedef struct {
    recsys_predictor *predictor;
    int64_t n_pairs;
    const int32_t *users, *items;
    float *scores;
} pairs;

/* Adjacent pairs of one user share the work of summing, or folding in, the history. */
static recsys_status score_task(void *context, int64_t task, int32_t worker)
{
    const pairs *job = context;
    const rs_serving *serving = job->predictor->serving;
    const int64_t end = rs_min((task + 1) * PAIRS_PER_TASK, job->n_pairs);
    for (int64_t first = task * PAIRS_PER_TASK, next = first; first < end; first = next) {
        while (next < end && job->users[next] == job->users[first])
            next++;
        const rs_subject subject = rs_stored_subject(serving, job->users[first]);
        RS_TRY(serving->scorer->methods->score_some(job->predictor->workspaces[worker].scratch, &subject,
                                                    (int32_t)(next - first), job->items + first, job->scores + first));
        for (int64_t k = first; k < next; k++)
            job->scores[k] = rs_clip(serving, job->scores[k]);
    }
    return RECSYS_OK;
}

recsys_status recsys_predict(recsys_predictor *predictor, int64_t n_pairs, const int32_t *users, const int32_t *items,
                             float *scores)
{
    RS_REQUIRE(predictor);
    const rs_serving *serving = predictor->serving;
    if (!serving->model_users)
        RS_TRY(rs_require_histories(serving, "score a user with this kind of model"));
    RS_TRY(rs_check_indices("users", n_pairs, users, serving->users.count));
    RS_TRY(rs_check_indices("items", n_pairs, items, serving->n_items));
    if (n_pairs > 0)
        RS_REQUIRE(scores);

    const int32_t threads = rs_predictor_threads(predictor);
    const int64_t n_tasks = rs_blocks(n_pairs, PAIRS_PER_TASK);
    RS_TRY(rs_reserve_workspaces(predictor, rs_workers(threads, n_tasks)));
    return rs_parallel_for(threads, n_tasks, score_task, &(pairs){predictor, n_pairs, users, items, scores});
}
