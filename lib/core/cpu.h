/* What this machine offers. */
#ifndef RS_CORE_CPU_H
#define RS_CORE_CPU_H

#include <stdint.h>

/* In rising order: a CPU that runs one set runs those before it. The baseline is SSE2 on x86-64 and NEON on Arm. */
enum { RS_SIMD_AUTO, RS_SIMD_BASELINE, RS_SIMD_AVX2, RS_SIMD_AVX512 };
#define RS_SIMD_CHOICES "auto|baseline|avx2|avx512"

int32_t rs_best_simd(void);
const char *rs_simd_name(int32_t simd);

/* The CPUs that this process may run on, or its container's quota if that is less. */
int32_t rs_available_cpus(void);

/* The seconds since some fixed moment. */
double rs_clock(void);

#endif
