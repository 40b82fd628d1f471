/* How a piece of work runs: its threads, instruction set, seed, progress callback and memory. */
#ifndef RS_CORE_RUN_H
#define RS_CORE_RUN_H

#include "core/cpu.h"
#include "core/option_table.h"

enum { RS_MAX_THREADS = 4096 };

typedef struct {
    int32_t threads;
    int32_t simd;
    int64_t seed;
    recsys_progress_fn progress;
    void *progress_context;
    int64_t memory_limit; /* core/budget.h; RS_AUTO unless the option is given */
    double memory_held;   /* the bytes of that which are allocated or claimed */
    bool owes_stop;       /* the callback asked for one while the work was being set up */
} rs_run;

/* Table rows for the rs_run called `member` in the struct `type`. */
/* clang-format off */
#define RS_THREADS_OPTION(type, member, default_text)                                                                  \
    {"threads", RS_INT32, offsetof(type, member) + offsetof(rs_run, threads), default_text,                            \
     "Threads to use; auto or 0 is one for each CPU that the process may use", .maximum = RS_MAX_THREADS,              \
     .is_transient = true, .takes_auto = true}
#define RS_SIMD_OPTION(type, member)                                                                                   \
    {"simd", RS_CHOICE, offsetof(type, member) + offsetof(rs_run, simd), "auto",                                       \
     "Instruction set; auto is the best that the CPU has", .choices = RS_SIMD_CHOICES, .is_transient = true}
#define RS_SEED_OPTION(type, member)                                                                                   \
    {"seed", RS_INT64, offsetof(type, member) + offsetof(rs_run, seed), "0",                                           \
     "Seed of the random numbers", .maximum = (double)INT64_MAX}
#define RS_MEMORY_OPTION(type, member)                                                                                 \
    {"memory_limit", RS_INT64, offsetof(type, member) + offsetof(rs_run, memory_limit), "auto",                        \
     "Bytes that the fit may allocate, its model included; auto is what the machine or container has left",            \
     .maximum = (double)INT64_MAX, .is_transient = true}
#define RS_RUN_OPTIONS(type, member)                                                                                   \
    RS_THREADS_OPTION(type, member, "auto"), RS_SIMD_OPTION(type, member), RS_SEED_OPTION(type, member)
/* clang-format on */

/* Follows rs_options_read, or starts from a zeroed run: settles what is "auto" and takes the callback. */
recsys_status rs_run_prepare(rs_run *run, const recsys_options *options);

/* The callback's answer, or a stop that is owed. */
int32_t rs_run_ask(const rs_run *run, int64_t done, int64_t total, double objective);

/* A run for setting up the work of `run`. Its progress stays at 0, and a stop is left for `run` to make. */
rs_run rs_run_for_set_up(rs_run *run);

#endif
