#include "core/budget.h"

#include "core/cgroup.h"

#include <math.h>

double rs_memory_left(const rs_run *run)
{
    return run->memory_limit < 0 ? rs_cgroup_memory("") : (double)run->memory_limit - run->memory_held;
}

recsys_status rs_claim_memory(rs_run *run, rs_memory_need need)
{
    const double left = rs_memory_left(run), least = need.shared + need.per_thread;
    if (least > left)
        return rs_fail(RECSYS_ERROR_MEMORY, "%s needs %.3g GB of memory, and may use %.3g GB: %s%sraise memory_limit",
                       need.work, (run->memory_held + least) / 1e9, (run->memory_held + left) / 1e9,
                       need.advice ? need.advice : "", need.advice ? ", or " : "");
    if (need.shared + run->threads * need.per_thread > left)
        run->threads = (int32_t)fmax(1, (left - need.shared) / need.per_thread);
    run->memory_held += need.shared + run->threads * need.per_thread;
    return RECSYS_OK;
}
