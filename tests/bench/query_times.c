/* Times single queries from C, without a binding's overhead. serving.py compiles and loads it. */
#include <recsys/predict.h>
#include <time.h>

enum { LIST_LENGTH = 20 };

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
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
        const double start = now();
        status = offsets ? recsys_recommend_for_history(predictor, offsets[user + 1] - offsets[user],
                                                        histories + offsets[user], NULL, LIST_LENGTH, filter, items,
                                                        scores, &count)
                         : recsys_recommend(predictor, 1, &user, LIST_LENGTH, filter, items, scores, &count);
        seconds[k] = now() - start;
    }
    return status;
}
