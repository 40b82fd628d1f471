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
