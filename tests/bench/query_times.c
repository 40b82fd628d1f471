/* Times single queries from C, without a binding's overhead. serving.py and rules.py compile and load it. */
#include <recsys/query.h>
#include <time.h>

enum { LIST_LENGTH = 20 };

static double now(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* The seconds that each user's top-20 takes: as a stored user or, given the rows of a CSR matrix, from the history.
 * The queries take the filters, which may be NULL, in turn. */
recsys_status time_queries(recsys_predictor *predictor, int32_t n_users, const int32_t *users, const int32_t *offsets,
                           const int32_t *histories, int32_t n_filters, const recsys_filter *const *filters,
                           double *seconds)
{
    int32_t items[LIST_LENGTH], count = 0;
    float scores[LIST_LENGTH];
    recsys_status status = RECSYS_OK;
    for (int32_t k = 0; k < n_users && status == RECSYS_OK; k++) {
        const int32_t user = users[k];
        const recsys_filter *filter = filters[k % n_filters];
        const double start = now(CLOCK_MONOTONIC);
        status = offsets ? recsys_recommend_for_history(predictor, offsets[user + 1] - offsets[user],
                                                        histories + offsets[user], NULL, LIST_LENGTH, filter, items,
                                                        scores, &count)
                         : recsys_recommend(predictor, 1, &user, LIST_LENGTH, filter, items, scores, &count);
        seconds[k] = now(CLOCK_MONOTONIC) - start;
    }
    return status;
}

/* The CPU seconds that all these stored users' top-20s take through a query handle, each after a row of `events`. */
recsys_status time_handle(recsys_query *query, int32_t n_users, const int32_t *users, int32_t n_events,
                          const int32_t *events, double *seconds)
{
    int32_t items[LIST_LENGTH], count = 0;
    float scores[LIST_LENGTH];
    recsys_status status = RECSYS_OK;
    const double start = now(CLOCK_THREAD_CPUTIME_ID);
    for (int32_t k = 0; k < n_users && status == RECSYS_OK; k++) {
        status = recsys_query_set_history(query, users[k], n_events, events + (int64_t)k * n_events, NULL, NULL);
        if (status == RECSYS_OK)
            status = recsys_query_recommend(query, LIST_LENGTH, NULL, items, scores, &count);
    }
    *seconds = now(CLOCK_THREAD_CPUTIME_ID) - start;
    return status;
}
