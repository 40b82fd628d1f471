#include "core/run.h"

recsys_status rs_run_prepare(rs_run *run, const recsys_options *options)
{
    if (run->threads < 1)
        run->threads = rs_available_cpus();
    if (run->simd == RS_SIMD_AUTO)
        run->simd = rs_best_simd();
    if (run->simd > rs_best_simd())
        return rs_fail(RECSYS_ERROR_OPTION, "option simd=%s: the best that this CPU runs is %s",
                       rs_simd_name(run->simd), recsys_simd());
    if (!rs_options_find(options, "memory_limit"))
        run->memory_limit = RS_AUTO;
    run->memory_held = 0;
    run->progress = options ? options->progress : NULL;
    run->progress_context = options ? options->progress_context : NULL;
    return RECSYS_OK;
}

int32_t rs_run_ask(const rs_run *run, int64_t done, int64_t total, double objective)
{
    if (!run->progress)
        return RECSYS_CONTINUE;
    const int32_t answer = run->progress(run->progress_context, done, total, objective);
    return answer == RECSYS_CONTINUE && run->owes_stop ? RECSYS_STOP : answer;
}

static int32_t report_none_done(void *context, int64_t done, int64_t total, double objective)
{
    (void)done;
    rs_run *run = context;
    const int32_t answer = rs_run_ask(run, 0, total, objective);
    run->owes_stop = answer == RECSYS_STOP;
    return run->owes_stop ? RECSYS_CONTINUE : answer;
}

rs_run rs_run_for_set_up(rs_run *run)
{
    rs_run set_up = *run;
    set_up.progress = run->progress ? report_none_done : NULL;
    set_up.progress_context = run;
    set_up.owes_stop = false;
    return set_up;
}
