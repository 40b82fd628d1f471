#include "core/budget.h"

#include "core/text.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* The number after `label` at the start of a line of a file; infinity if there is none. */
static double read_number(const char *path, const char *label)
{
    double number = INFINITY;
    FILE *file = fopen(path, "re");
    if (!file)
        return number;
    char line[256];
    while (isinf(number) && fgets(line, sizeof line, file))
        if (strncmp(line, label, strlen(label)) == 0) {
            char *end = NULL;
            const double value = rs_strtod(line + strlen(label), &end);
            number = end > line + strlen(label) ? value : number;
        }
    fclose(file);
    return number;
}

double rs_memory_budget(int64_t limit)
{
    if (limit >= 0)
        return (double)limit;
    const double container = read_number("/sys/fs/cgroup/memory.max", "");
    const double in_use = isinf(container) ? 0 : read_number("/sys/fs/cgroup/memory.stat", "anon ");
    return fmin(1024 * read_number("/proc/meminfo", "MemAvailable:"), container - (isinf(in_use) ? 0 : in_use));
}

recsys_status rs_require_memory(double needed, double budget, const char *work, const char *advice)
{
    if (needed <= budget)
        return RECSYS_OK;
    return rs_fail(RECSYS_ERROR_MEMORY, "%s needs %.3g GB of memory, and may use %.3g GB: %s", work, needed / 1e9,
                   budget / 1e9, advice);
}
