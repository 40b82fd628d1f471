#include "core/watch.h"

#include <inttypes.h>
#include <math.h>

static const double seconds_between_reports = 0.5;

static recsys_status tell_caller(rs_watch *watch, double objective)
{
    const int64_t done = watch->done;
    watch->unreported_work = 0;
    watch->next_report = 0;
    const int32_t answer = rs_run_ask(watch->run, done, watch->total, objective);
    if (answer == RECSYS_CONTINUE)
        return RECSYS_OK;
    if (answer == RECSYS_STOP && watch->may_stop) {
        watch->is_stopped = true;
        return RECSYS_OK;
    }
    watch->is_cancelled = true;
    return rs_fail(RECSYS_ERROR_CANCELLED, "%s by the progress callback at step %" PRId64 " of %" PRId64,
                   answer == RECSYS_STOP ? "stopped, with nothing usable to keep," : "cancelled", done, watch->total);
}

static recsys_status report_unless_stopped(void *context)
{
    rs_watch *watch = context;
    return watch->is_stopped ? RECSYS_OK : tell_caller(watch, NAN);
}

recsys_status rs_watched_for(rs_watch *watch, int32_t threads, int64_t n_tasks, rs_task_fn function, void *context)
{
    const rs_idler idler = {watch->run->progress ? report_unless_stopped : NULL, watch};
    return rs_parallel_for_idling(threads, n_tasks, function, context, idler);
}

static bool is_time_to_report(rs_watch *watch)
{
    if (watch->next_report == 0)
        watch->next_report = rs_clock() + seconds_between_reports;
    return rs_clock() >= watch->next_report;
}

recsys_status rs_watch_work(rs_watch *watch, int32_t worker, int64_t work)
{
    if (watch->is_cancelled)
        return rs_fail(RECSYS_ERROR_CANCELLED, "cancelled by the progress callback");
    if (worker != 0 || !watch->run->progress)
        return RECSYS_OK;
    watch->unreported_work += work;
    const bool is_due = work > 0 ? watch->unreported_work >= RS_WORK_BETWEEN_REPORTS : is_time_to_report(watch);
    return is_due ? report_unless_stopped(watch) : RECSYS_OK;
}

recsys_status rs_watch_done(rs_watch *watch, int32_t worker, int64_t count)
{
    watch->done += count;
    return rs_watch_work(watch, worker, RS_WORK_BETWEEN_REPORTS);
}

recsys_status rs_watch_report(rs_watch *watch, int64_t done, double objective)
{
    watch->done = done;
    return tell_caller(watch, objective);
}

recsys_status rs_watch_finish(rs_watch *watch, double objective)
{
    watch->may_stop = true;
    return watch->is_stopped ? RECSYS_OK : rs_watch_report(watch, watch->total, objective);
}
