#include "core/watch.h"

#include <math.h>

static recsys_status report(void *context)
{
    rs_watch *watch = context;
    watch->unreported_work = 0;
    if (watch->is_stopped)
        return RECSYS_OK;
    bool stop = false;
    const recsys_status status =
        rs_run_report(watch->run, watch->done, watch->total, NAN, watch->may_stop ? &stop : NULL);
    if (stop)
        watch->is_stopped = true;
    if (status != RECSYS_OK)
        watch->is_cancelled = true;
    return status;
}

recsys_status rs_watched_for(rs_watch *watch, int32_t threads, int64_t n_tasks, rs_task_fn function, void *context)
{
    const rs_idler idler = {watch->run->progress ? report : NULL, watch};
    return rs_parallel_for_idling(threads, n_tasks, function, context, idler);
}

recsys_status rs_watch_work(rs_watch *watch, int32_t worker, int64_t work)
{
    if (watch->is_cancelled)
        return rs_fail(RECSYS_ERROR_CANCELLED, "cancelled by the progress callback");
    if (worker != 0 || !watch->run->progress)
        return RECSYS_OK;
    watch->unreported_work += work;
    return watch->unreported_work < RS_WORK_BETWEEN_REPORTS ? RECSYS_OK : report(watch);
}

recsys_status rs_watch_done(rs_watch *watch, int32_t worker, int64_t count)
{
    watch->done += count;
    return rs_watch_work(watch, worker, RS_WORK_BETWEEN_REPORTS);
}
