/* The progress of some work. The calling thread, worker 0, reports it, and all threads hear of a stop or a cancel. */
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
    double next_report; /* by rs_clock; 0 until the clock has started */
} rs_watch;

/* As rs_parallel_for, but the calling thread goes on reporting while it waits for the others. */
recsys_status rs_watched_for(rs_watch *watch, int32_t threads, int64_t n_tasks, rs_task_fn function, void *context);

/* These fail after a cancel. The first follows a visit to about `work` entries; where that is 0, for not known, it
 * reports twice a second. The second follows `count` more of the total, and reports at once. */
recsys_status rs_watch_work(rs_watch *watch, int32_t worker, int64_t work);
recsys_status rs_watch_done(rs_watch *watch, int32_t worker, int64_t count);

/* Reports `done` and the objective, which may be NaN, at once. For the calling thread only. */
recsys_status rs_watch_report(rs_watch *watch, int64_t done, double objective);

/* Reports that all is done. Only a cancel ends the work that follows, such as putting the result together. */
recsys_status rs_watch_finish(rs_watch *watch, double objective);

#endif
