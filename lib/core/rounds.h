/* A parallel pass over much data, which breaks off now and then so that the progress callback may cancel it. */
#ifndef RS_CORE_ROUNDS_H
#define RS_CORE_ROUNDS_H

#include "core/parallel.h"
#include "core/run.h"

enum { RS_MAX_ROUNDS = 256 };

/* What to report at each break: the arguments of rs_run_report. */
typedef struct {
    const rs_run *run;
    int64_t done, total;
    bool *stop;
} rs_checkpoint;

/* The data is cut into n_shares x n_rounds consecutive pieces. Each share of n_rounds pieces has its own thread. */
typedef struct {
    int32_t n_shares, n_rounds;
    const rs_checkpoint *checkpoint; /* may be NULL */
} rs_rounds;

/* Rounds that take a fraction of a second, even if every entry misses the cache. */
rs_rounds rs_plan_rounds(int32_t n_shares, int64_t n_entries, const rs_checkpoint *checkpoint);

/* Calls `function` with each piece as its task, and that piece's share as its worker. A share's pieces go in order. */
recsys_status rs_run_rounds(const rs_rounds *rounds, rs_task_fn function, void *context);

#endif
