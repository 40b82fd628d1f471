#include "core/run.h"

#include <inttypes.h>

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

recsys_status rs_run_report(const rs_run *run, int64_t done, int64_t total, double objective, bool *stop)
{
    const int32_t answer = run->progress ? run->progress(run->progress_context, done, total, objective) : 0;
    if (answer == RECSYS_CONTINUE)
        return RECSYS_OK;
    if (answer == RECSYS_STOP && stop) {
        *stop = true;
        return RECSYS_OK;
    }
    return rs_fail(RECSYS_ERROR_CANCELLED, "%s by the progress callback at step %" PRId64 " of %" PRId64,
                   answer == RECSYS_STOP ? "stopped, with nothing usable to keep," : "cancelled", done, total);
}
