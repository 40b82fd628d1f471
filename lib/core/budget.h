/* Refusing work that cannot fit in memory before it starts, since the system would kill the process midway. */
#ifndef RS_CORE_BUDGET_H
#define RS_CORE_BUDGET_H

#include "core/status.h"

/* The bytes that work may use: `limit`, or where that is negative what the machine and the container have left. */
double rs_memory_budget(int64_t limit);

/* Fails unless `needed` is within `budget`, saying what `work` would need, and then `advice`. */
recsys_status rs_require_memory(double needed, double budget, const char *work, const char *advice);

#endif
