/* A host may have made invalid operations, division by zero and overflow raise SIGFPE. The library counts on NaN and
 * infinity instead, so a public call that computes starts with RS_MASK_TRAPS. Threads that it starts inherit that. */
#ifndef RS_CORE_TRAPS_H
#define RS_CORE_TRAPS_H

#if defined(__x86_64__)
/* <fenv.h> would save the x87 unit too, which the library never uses, at a cost that a small query would feel. */
typedef unsigned rs_host_traps;
enum { RS_TRAP_MASKS = 0x1f80 }; /* in the register MXCSR */

static inline rs_host_traps rs_mask_traps(void)
{
    const unsigned host = __builtin_ia32_stmxcsr();
    if (~host & RS_TRAP_MASKS)
        __builtin_ia32_ldmxcsr(host | RS_TRAP_MASKS);
    return host;
}

static inline void rs_restore_traps(const rs_host_traps *host)
{
    if (~*host & RS_TRAP_MASKS)
        __builtin_ia32_ldmxcsr(*host);
}
#else
#include <fenv.h>

typedef fenv_t rs_host_traps;

static inline rs_host_traps rs_mask_traps(void)
{
    fenv_t host;
    feholdexcept(&host);
    return host;
}

static inline void rs_restore_traps(const rs_host_traps *host)
{
    fesetenv(host);
}
#endif

/* Until the enclosing block is left. */
#define RS_MASK_TRAPS __attribute__((cleanup(rs_restore_traps), unused)) const rs_host_traps rs_traps = rs_mask_traps()

#endif
