#include "core/cpu.h"

#include "core/cgroup.h"
#include "core/numbers.h"

#include <recsys/core.h>

#include <math.h>
#include <sched.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

/* The features tested here are those that lib/CMakeLists.txt compiles each set with. */
int32_t rs_best_simd(void)
{
#if defined(__x86_64__)
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") || !__builtin_cpu_supports("bmi") ||
        !__builtin_cpu_supports("bmi2"))
        return RS_SIMD_BASELINE;
    if (!__builtin_cpu_supports("avx512f") || !__builtin_cpu_supports("avx512bw") ||
        !__builtin_cpu_supports("avx512dq") || !__builtin_cpu_supports("avx512vl"))
        return RS_SIMD_AVX2;
    return RS_SIMD_AVX512;
#else
    return RS_SIMD_BASELINE;
#endif
}

const char *rs_simd_name(int32_t simd)
{
    static const char *const names[] = {"auto", "baseline", "avx2", "avx512"};
    return names[simd];
}

const char *recsys_simd(void)
{
    return rs_simd_name(rs_best_simd());
}

int32_t rs_available_cpus(void)
{
    static _Atomic int32_t quota; /* read once, as that takes longer than a small call */
    if (quota == 0)
        quota = (int32_t)fmax(1, fmin(ceil(rs_cgroup_cpus("")), INT32_MAX));
    cpu_set_t allowed;
    const long count =
        sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : sysconf(_SC_NPROCESSORS_ONLN);
    return (int32_t)rs_max(1, rs_min(count, quota));
}

double rs_clock(void)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
