/* Progress of a parallel loop whose tasks may be long: worker 0 reports, and all hear of a stop or a cancel. */
#ifndef RS_CORE_WATCH_H
#define RS_CORE_WATCH_H

#include "core/parallel.h"
#include "core/run.h"

#include <stdatomic.h>

/* Entries visited between two reports: a fraction of a second, even if each misses the cache. */
enum { RS_WORK_BETWEEN_REPORTS = 1 << 24 };

/* The caller sets the first three, and zeroes the rest. */
typedef struct {
    const rs_run *run;
    int64_t total;
    bool may_stop; /* false: there would be nothing usable to keep, so a stop is a cancel */

    atomic_bool is_stopped, is_cancelled;
    _Atomic int64_t done;
    int64_t unreported_work;
} rs_watch;

/* As rs_parallel_for, but the calling thread goes on reporting while it waits for the others. */
recsys_status rs_watched_for(rs_watch *watch, int32_t threads, int64_t n_tasks, rs_task_fn function, void *context);

/* Within a task, after visiting about `work` entries. Fails after a cancel. */
recsys_status rs_watch_work(rs_watch *watch, int32_t worker, int64_t work);

/* Within a task, after finishing `count` more of the total. Fails after a cancel. */
recsys_status rs_watch_done(rs_watch *watch, int32_t worker, int64_t count);

#endif
