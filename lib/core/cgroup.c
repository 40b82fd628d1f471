#include "core/cgroup.h"

#include "core/format.h"

#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static FILE *open_in(const char *folder, const char *name)
{
    char path[PATH_MAX];
    return rs_format(path, sizeof path, "%s/%s", folder, name) < PATH_MAX ? fopen(path, "re") : NULL;
}

/* The number after `label`, or with `is_second` the next one. NaN if there is none, or it is "max" or negative. */
static double read_number(const char *folder, const char *name, const char *label, bool is_second)
{
    FILE *file = open_in(folder, name);
    char line[256];
    bool is_found = false;
    while (file && !is_found && fgets(line, sizeof line, file))
        is_found = strncmp(line, label, strlen(label)) == 0;
    if (file)
        fclose(file);
    if (!is_found)
        return NAN;
    char *start = line + strlen(label), *end = NULL;
    start += is_second ? strcspn(start, " ") : 0;
    const double number = rs_strtod(start, &end);
    return end > start && number >= 0 ? number : NAN;
}

/* Cached files are not counted as in use, since the kernel drops them. */
static double memory_left(const char *group, bool is_v2)
{
    const double limit = read_number(group, is_v2 ? "memory.max" : "memory.limit_in_bytes", "", false);
    if (!(limit < 0x1p62)) /* version 1 writes no limit as about 2^63 */
        return NAN;
    return limit - fmax(0, read_number(group, "memory.stat", is_v2 ? "anon " : "total_rss ", false));
}

static double cpu_quota(const char *group, bool is_v2)
{
    return read_number(group, is_v2 ? "cpu.max" : "cpu.cfs_quota_us", "", false) /
           read_number(group, is_v2 ? "cpu.max" : "cpu.cfs_period_us", "", is_v2);
}

/* /proc/self/cgroup has lines such as "4:cpu,cpuacct:/a/b" for version 1, and "0::/a/b" for version 2. A container
 * may see its own group at the top, and so lack the folders below. */
static double tightest(const char *root, const char *controller, double (*limit_of)(const char *group, bool is_v2))
{
    double least = INFINITY;
    FILE *groups = open_in(root, "proc/self/cgroup");
    char line[PATH_MAX], group[PATH_MAX];
    while (groups && fgets(line, sizeof line, groups)) {
        char *rest = line;
        strsep(&rest, ":");
        char *names = strsep(&rest, ":");
        const char *path = strsep(&rest, "\n"), *name = strsep(&names, ",");
        const bool is_v2 = path && !*name;
        while (names && strcmp(name, controller) != 0)
            name = strsep(&names, ",");
        if (!path || (!is_v2 && strcmp(name, controller) != 0))
            continue;
        const int top = rs_format(NULL, 0, "%s/sys/fs/cgroup/%s", root, name);
        rs_format(group, sizeof group, "%s/sys/fs/cgroup/%s%s/", root, name, path[1] ? path : "");
        for (char *slash = strrchr(group, '/'); slash && slash - group >= top; slash = strrchr(group, '/')) {
            *slash = '\0';
            least = fmin(least, limit_of(group, is_v2));
        }
    }
    if (groups)
        fclose(groups);
    return least;
}

double rs_cgroup_memory(const char *root)
{
    return fmin(1024 * read_number(root, "proc/meminfo", "MemAvailable:", false),
                tightest(root, "memory", memory_left));
}

double rs_cgroup_cpus(const char *root)
{
    return tightest(root, "cpu", cpu_quota);
}
