/* Threads share models, matrices, filters and options, as a server's do. CI runs this under ThreadSanitizer. */
#include "support/check.h"
#include "support/saved.h"

#include <recsys/recsys.h>

#include <pthread.h>
#include <stdio.h>
#include <string.h>

enum { N_THREADS = 4, N_USERS = 80, N_ITEMS = 60, TOP = 5 };

typedef struct {
    any_handle model;
    recsys_urm *histories;
    recsys_predictor *original;
    recsys_filter *filter;
    const recsys_options *options;
} shared_state;

/* CMocka's assertions work only on the main thread, so a thread only records what it saw. */
typedef struct {
    const shared_state *shared;
    int32_t number;
    recsys_predictor *clone;
    int32_t n_failures;
    struct {
        int32_t items[N_USERS][4][TOP], counts[N_USERS][4];
        float scores[N_USERS][4][TOP + 1];
        int64_t saved_size;
    } seen;
} worker;

static void ask_about(worker *self, int32_t user)
{
    const recsys_filter *filter = self->shared->filter;
    int32_t(*items)[TOP] = self->seen.items[user], *counts = self->seen.counts[user];
    float(*scores)[TOP + 1] = self->seen.scores[user];
    const int32_t item = user % N_ITEMS;
    self->n_failures +=
        recsys_recommend(self->clone, 1, &user, TOP, filter, items[0], scores[0], &counts[0]) ||
        recsys_recommend_for_history(self->clone, 1, &item, NULL, TOP, filter, items[1], scores[1], &counts[1]) ||
        recsys_similar_items(self->clone, item, TOP, filter, items[2], scores[2], &counts[2]) ||
        recsys_explain(self->clone, user, 0, NULL, NULL, item, TOP, items[3], scores[3], &counts[3], &scores[3][TOP]) ||
        recsys_predictor_item_index(self->clone, recsys_predictor_item_id(self->clone, item)) != item;

    char name[32];
    snprintf(name, sizeof name, "%d", 1000 + self->number);
    float score = 0;
    self->n_failures += recsys_predict(self->clone, 1, &(int32_t){1000 + self->number}, &item, &score) == RECSYS_OK ||
                        !strstr(recsys_last_error(), name);
}

/* Makes new handles from the shared ones, and saves to one path. */
static void derive(worker *self)
{
    const shared_state *shared = self->shared;
    any_handle fitted = {0};
    recsys_predictor *predictor = NULL;
    if (shared->model.slim)
        self->n_failures += recsys_slim_fit(shared->histories, shared->options, &fitted.slim) ||
                            recsys_predictor_from_slim(shared->model.slim, shared->histories, NULL, &predictor) ||
                            recsys_slim_save_buffer(fitted.slim, NULL, 0, NULL, &self->seen.saved_size);
    else
        self->n_failures += recsys_mf_fit(shared->histories, shared->options, &fitted.mf) ||
                            recsys_predictor_from_mf(shared->model.mf, shared->histories, NULL, &predictor) ||
                            recsys_mf_save_buffer(fitted.mf, NULL, 0, NULL, &self->seen.saved_size);
    recsys_predictor_free(predictor);
    predictor = NULL;
    self->n_failures +=
        any_save(shared->model, NULL, "model") || recsys_predictor_open("model", NULL, NULL, &predictor);
    recsys_predictor_free(predictor);
    any_free(fitted);
}

static void *work(void *argument)
{
    worker *self = argument;
    self->n_failures += recsys_predictor_clone(self->shared->original, &self->clone) != RECSYS_OK;
    derive(self);
    for (int32_t user = 0; user < N_USERS; user++)
        ask_about(self, user);
    return NULL;
}

static void *free_clone(void *argument)
{
    worker *self = argument;
    ask_about(self, 0);
    recsys_predictor_free(self->clone);
    return NULL;
}

static void on_threads(void *(*function)(void *), worker *workers)
{
    pthread_t threads[N_THREADS];
    for (int k = 0; k < N_THREADS; k++)
        assert_int_equal(pthread_create(&threads[k], NULL, function, &workers[k]), 0);
    for (int k = 0; k < N_THREADS; k++)
        pthread_join(threads[k], NULL);
}

static void check_sharing(int32_t kind)
{
    shared_state shared = {.histories = sample_urm(N_USERS, N_ITEMS, 0.2, false, 1),
                           .options = with("threads=2 max_iterations=3")};
    shared.model = any_fit(kind, shared.histories, shared.options);
    assert_ok(shared.model.slim
                  ? recsys_predictor_from_slim(shared.model.slim, shared.histories, NULL, &shared.original)
                  : recsys_predictor_from_mf(shared.model.mf, shared.histories, NULL, &shared.original));
    assert_ok(recsys_filter_create(N_ITEMS, &shared.filter));
    assert_ok(recsys_filter_deny(shared.filter, 2, (int32_t[]){1, 2}));

    static worker workers[N_THREADS + 1];
    for (int32_t k = 0; k <= N_THREADS; k++)
        workers[k] = (worker){&shared, k};
    on_threads(work, workers);
    worker *alone = &workers[N_THREADS];
    work(alone);
    free_clone(alone);

    /* The clones now keep the rest alive, and the last to go frees it. */
    any_free(shared.model);
    recsys_urm_free(shared.histories);
    recsys_predictor_free(shared.original);
    on_threads(free_clone, workers);
    recsys_filter_free(shared.filter);
    for (int k = 0; k < N_THREADS; k++) {
        assert_int_equal(workers[k].n_failures, 0);
        assert_memory_equal(&workers[k].seen, &alone->seen, sizeof alone->seen);
    }
}

TEST(threads_share_a_slim_model)
{
    check_sharing(RECSYS_FILE_SLIM);
}

TEST(threads_share_a_factor_model)
{
    check_sharing(RECSYS_FILE_MF);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_share_a_slim_model),
        cmocka_unit_test(threads_share_a_factor_model),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
