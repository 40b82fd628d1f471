/* memory_limit: the most that a fit may allocate, its model included, and by default what the machine or container has
 * left. Work that cannot fit is refused before it starts, since the system would kill the process midway. */
#ifndef RS_CORE_BUDGET_H
#define RS_CORE_BUDGET_H

#include "core/run.h"

/* An upper bound on what some work allocates, in bytes. tests/hardening/test_memory.c holds each to the truth. */
typedef struct {
    double shared, per_thread;
    const char *work;   /* for the refusal: "finding neighbours" */
    const char *advice; /* what to do besides raising the limit: "keep fewer with top_k"; may be NULL */
} rs_memory_need;

/* The bytes that the run may still allocate. */
double rs_memory_left(const rs_run *run);

/* Lowers run->threads until the work fits, and counts it as held. Fails, with what one thread needs, if it cannot. */
recsys_status rs_claim_memory(rs_run *run, rs_memory_need need);

#endif
