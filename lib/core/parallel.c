#include "core/parallel.h"

#include "core/format.h"
#include "core/memory.h"
#include "core/numbers.h"

#include <pthread.h>
#include <time.h>

typedef struct {
    rs_task_fn function;
    void *context;
    int64_t n_tasks;
    rs_idler idler;
    _Atomic int64_t next_task;
} shared_loop;

typedef struct {
    shared_loop *loop;
    int32_t index;
    pthread_t thread;
    recsys_status status;
    int64_t failed_task;
    char message[RS_MESSAGE_SIZE];
} worker;

int32_t rs_workers(int32_t threads, int64_t n_tasks)
{
    return (int32_t)rs_max(1, rs_min(threads, n_tasks));
}

static void note_outcome(worker *self, int64_t task, recsys_status status)
{
    if (status == RECSYS_OK)
        return;
    self->loop->next_task = self->loop->n_tasks;
    self->status = status;
    self->failed_task = task;
    rs_format(self->message, sizeof self->message, "%s", recsys_last_error());
}

static void *work(void *argument)
{
    worker *self = argument;
    shared_loop *loop = self->loop;
    for (int64_t task = loop->next_task++; task < loop->n_tasks; task = loop->next_task++)
        note_outcome(self, task, loop->function(loop->context, task, self->index));
    return NULL;
}

static bool joins_soon(pthread_t thread)
{
    enum { SECOND = 1000000000 };
    struct timespec now = {0};
    clock_gettime(CLOCK_REALTIME, &now);
    const long end = now.tv_nsec + SECOND / 10;
    return pthread_timedjoin_np(thread, NULL, &(struct timespec){now.tv_sec + end / SECOND, end % SECOND}) == 0;
}

static void wait_for(pthread_t thread, worker *caller)
{
    const rs_idler idler = caller->loop->idler;
    while (idler.function && caller->status == RECSYS_OK) {
        if (joins_soon(thread))
            return;
        note_outcome(caller, -1, idler.function(idler.context));
    }
    pthread_join(thread, NULL);
}

static recsys_status first_failure(const worker *workers, int32_t n_workers)
{
    const worker *first = NULL;
    for (const worker *each = workers; each < workers + n_workers; each++)
        if (each->status != RECSYS_OK && (!first || each->failed_task < first->failed_task))
            first = each;
    return first ? rs_fail(first->status, "%s", first->message) : RECSYS_OK;
}

static recsys_status run_on_threads(shared_loop *loop, int32_t n_workers)
{
    worker *workers = NULL;
    RS_TRY(RS_ALLOC(workers, n_workers));
    for (int32_t k = 0; k < n_workers; k++)
        workers[k] = (worker){.loop = loop, .index = k};

    int32_t n_started = 1;
    while (n_started < n_workers && pthread_create(&workers[n_started].thread, NULL, work, &workers[n_started]) == 0)
        n_started++;
    work(&workers[0]);
    for (int32_t k = 1; k < n_started; k++)
        wait_for(workers[k].thread, &workers[0]);

    const recsys_status status = first_failure(workers, n_started);
    rs_free(workers);
    return status;
}

recsys_status rs_parallel_for(int32_t threads, int64_t n_tasks, rs_task_fn function, void *context)
{
    return rs_parallel_for_idling(threads, n_tasks, function, context, (rs_idler){0});
}

recsys_status rs_parallel_for_idling(int32_t threads, int64_t n_tasks, rs_task_fn function, void *context,
                                     rs_idler idler)
{
    const int32_t n_workers = rs_workers(threads, n_tasks);
    if (n_workers > 1)
        return run_on_threads(&(shared_loop){function, context, n_tasks, idler, 0}, n_workers);
    for (int64_t task = 0; task < n_tasks; task++)
        RS_TRY(function(context, task, 0));
    return RECSYS_OK;
}
