/* The scores of (user, item) pairs. */
#include "core/parallel.h"
#include "predict/filter.h"
#include "predict/lookup.h"
#include "predict/predictor.h"

enum {
    PAIRS_PER_TASK = RS_MIN_KEYS / 2,
    PAIRS_AHEAD = 8,  /* how early a pair is prefetched */
    MAX_CLASSES = 64, /* see score_class */
    MAX_RUN = 1024    /* of one user's regrouped pairs, scored together */
};

typedef struct {
    recsys_predictor *predictor;
    int64_t n_pairs;
    const int32_t *users, *items;
    float *scores;
    int32_t n_classes; /* a power of 2 */
} pairs;

/* One user's pairs share the work of summing, or folding in, the history. */
static recsys_status score_run(const rs_workspace *workspace, int32_t user, int32_t n, const int32_t *items,
                               float *scores)
{
    const rs_serving *serving = workspace->serving;
    const rs_subject subject = rs_stored_subject(serving, user);
    RS_TRY(serving->scorer->methods->score_some(workspace->scratch, &subject, n, items, scores));
    for (int32_t k = 0; k < n; k++)
        scores[k] = rs_serve(workspace, items[k], scores[k]);
    return RECSYS_OK;
}

/* In two steps, since finding the model's user may miss the cache too. */
static void prefetch_after(const pairs *job, int64_t pair)
{
    const rs_serving *serving = job->predictor->serving;
    const int64_t soon = pair + PAIRS_AHEAD, later = soon + PAIRS_AHEAD;
    if (!serving->model_users || later >= job->n_pairs || job->users[soon] < 0 || job->users[later] < 0)
        return;
    __builtin_prefetch(serving->model_users + job->users[later]);
    serving->scorer->methods->prefetch(serving->scorer, serving->model_users[job->users[soon]], job->items[soon]);
}

static recsys_status score_in_order(void *context, int64_t task, int32_t worker)
{
    const pairs *job = context;
    const int64_t end = rs_min((task + 1) * PAIRS_PER_TASK, job->n_pairs);
    for (int64_t first = task * PAIRS_PER_TASK, next = first; first < end; first = next) {
        while (next < end && job->users[next] == job->users[first])
            next++;
        prefetch_after(job, next);
        RS_TRY(score_run(&job->predictor->workspaces[worker], job->users[first], (int32_t)(next - first),
                         job->items + first, job->scores + first));
    }
    return RECSYS_OK;
}

/* Scores the pairs whose places after `start` are in `by_user`, and empties it. */
static recsys_status score_by_user(const pairs *job, const rs_workspace *workspace, int64_t start, rs_top_k *by_user)
{
    rs_top_k_sort(by_user);
    for (int32_t first = 0, n = 0; first < by_user->count; first += n) {
        const int32_t user = job->users[start + rs_top_k_index(by_user, first)];
        int32_t items[MAX_RUN];
        float scores[MAX_RUN];
        for (n = 0; n < MAX_RUN && first + n < by_user->count; n++) {
            const int64_t pair = start + rs_top_k_index(by_user, first + n);
            if (job->users[pair] != user)
                break;
            items[n] = job->items[pair];
        }
        RS_TRY(score_run(workspace, user, n, items, scores));
        for (int32_t k = 0; k < n; k++)
            job->scores[start + rs_top_k_index(by_user, first + k)] = scores[k];
    }
    *by_user = rs_top_k_start(by_user->keys, by_user->capacity);
    return RECSYS_OK;
}

/* Brings users' pairs together in fixed memory: of n_classes tasks' worth of pairs, each task takes those whose user is
 * in its residue class. */
static recsys_status score_class(void *context, int64_t task, int32_t worker)
{
    const pairs *job = context;
    const rs_workspace *workspace = &job->predictor->workspaces[worker];
    const int32_t mask = job->n_classes - 1, residue = (int32_t)(task & mask);
    const int64_t start = (task - residue) * PAIRS_PER_TASK;
    const int64_t count = rs_min((int64_t)job->n_classes * PAIRS_PER_TASK, job->n_pairs - start);
    rs_top_k by_user = rs_top_k_start(workspace->keys, RS_MIN_KEYS);
    for (int32_t k = 0; k < count; k++) {
        if ((job->users[start + k] & mask) != residue)
            continue;
        rs_top_k_offer(&by_user, k, (float)job->users[start + k]);
        if (by_user.count == by_user.capacity)
            RS_TRY(score_by_user(job, workspace, start, &by_user));
    }
    return score_by_user(job, workspace, start, &by_user);
}

static bool is_scattered(const pairs *job)
{
    int64_t n_changes = 0;
    for (int64_t k = 1; k < job->n_pairs; k++)
        n_changes += job->users[k] != job->users[k - 1];
    return n_changes > job->n_pairs / 8;
}

/* Regrouping pays only where users are scored from their histories. */
static recsys_status score_pairs(pairs *job)
{
    const rs_serving *serving = job->predictor->serving;
    const bool regroups =
        (!serving->model_users || serving->histories.fades) && !serving->scorer->ignores_histories && is_scattered(job);
    const int64_t n_blocks = rs_blocks(job->n_pairs, PAIRS_PER_TASK);
    while (regroups && job->n_classes < rs_min(n_blocks, MAX_CLASSES))
        job->n_classes *= 2;
    const int64_t n_tasks = rs_round_up(n_blocks, job->n_classes);
    const int32_t threads = rs_predictor_threads(job->predictor);
    RS_TRY(rs_reserve_workspaces(job->predictor, rs_workers(threads, n_tasks)));
    return rs_parallel_for(threads, n_tasks, regroups ? score_class : score_in_order, job);
}

recsys_status recsys_predict(recsys_predictor *predictor, int64_t n_pairs, const int32_t *users, const int32_t *items,
                             float *scores)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(predictor);
    const rs_serving *serving = predictor->serving;
    if (!serving->model_users)
        RS_TRY(rs_require_histories(serving, "score a user with this kind of model"));
    RS_TRY(rs_check_indices("users", n_pairs, users, serving->users.count));
    RS_TRY(rs_check_indices("items", n_pairs, items, serving->n_items));
    if (n_pairs > 0)
        RS_REQUIRE(scores);
    return score_pairs(&(pairs){predictor, n_pairs, users, items, scores, .n_classes = 1});
}
