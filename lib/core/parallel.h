/* The library's one parallel loop.
 *
 * Its threads last for one loop (tens of microseconds to start), so none is left over to break a fork, no environment
 * variable steers them, and one that cannot start only leaves more work to the others.
 *
 * For results that do not depend on the thread count, cut the work into tasks by the data, give each task its own
 * output, and add those up afterwards in task order. */
#ifndef RS_CORE_PARALLEL_H
#define RS_CORE_PARALLEL_H

#include "core/status.h"

/* Does task number `task`. `worker`, below rs_workers(), picks scratch memory; worker 0 is the calling thread, and so
 * the one that may report progress. */
typedef recsys_status (*rs_task_fn)(void *context, int64_t task, int32_t worker);

int32_t rs_workers(int32_t threads, int64_t n_tasks);

/* Hands out tasks 0 to n_tasks - 1 in order, until one fails, and returns the status and message of the lowest that
 * failed. With one worker it allocates nothing. */
recsys_status rs_parallel_for(int32_t threads, int64_t n_tasks, rs_task_fn function, void *context);

/* What the calling thread does ten times a second once it is out of tasks, until the others are done or this fails. */
typedef struct {
    recsys_status (*function)(void *context); /* may be NULL */
    void *context;
} rs_idler;

recsys_status rs_parallel_for_idling(int32_t threads, int64_t n_tasks, rs_task_fn function, void *context,
                                     rs_idler idler);

#endif
