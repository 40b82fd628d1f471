#include "core/cpu.h"

#include <recsys/core.h>

#include <sched.h>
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
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return CPU_COUNT(&allowed);
    const long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 1 ? (int32_t)online : 1;
}

double rs_clock(void)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
