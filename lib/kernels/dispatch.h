/* Choosing kernels at run time.
 *
 * A family of kernels has a header, kernels/<family>.h, with its table of function pointers, and one source,
 * kernels/simd/<family>.c, that the build compiles once for each instruction set:
 *
 *     typedef struct { ... } rs_panel_kernels;                        in the header
 *     RS_DECLARE_KERNELS(panel)                                       in the header
 *     const rs_panel_kernels RS_KERNEL_TABLE(panel) = { ... };        in the source; all else there is static
 *     const rs_panel_kernels *kernels = rs_panel_kernels_for(run->simd);
 */
#ifndef RS_KERNELS_DISPATCH_H
#define RS_KERNELS_DISPATCH_H

#include "core/cpu.h"

#if defined(__x86_64__)
#define RS_PICK_KERNELS(table, simd)                                                                                   \
    ((simd) == RS_SIMD_AVX512 ? &table##_avx512 : (simd) == RS_SIMD_AVX2 ? &table##_avx2 : &table##_baseline)
#else
#define RS_PICK_KERNELS(table, simd) ((void)(simd), &table##_baseline)
#endif

#define RS_DECLARE_KERNELS(family)                                                                                     \
    extern const rs_##family##_kernels rs_##family##_baseline, rs_##family##_avx2, rs_##family##_avx512;               \
    static inline const rs_##family##_kernels *rs_##family##_kernels_for(int32_t simd)                                 \
    {                                                                                                                  \
        return RS_PICK_KERNELS(rs_##family, simd);                                                                     \
    }

/* The build defines RS_SIMD_SET as baseline, avx2 or avx512. */
#define RS_PASTE_TABLE(family, set) rs_##family##_##set
#define RS_EXPAND_TABLE(family, set) RS_PASTE_TABLE(family, set)
#define RS_KERNEL_TABLE(family) RS_EXPAND_TABLE(family, RS_SIMD_SET)

#endif
